//! The vector file parser: numbers are exact, and no input makes it panic.
//!
//! For a longer fuzz run: `PROPTEST_CASES=1000000 cargo test --test vector_files`.

use std::io::Cursor;

use evenhand_core::vectors::read::{Options, Reader};
use evenhand_core::vectors::write::Writer;
use evenhand_core::vectors::{Error, Format};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

fn read(bytes: &[u8], options: Options) -> Result<(Vec<String>, Vec<f32>), Error> {
    let mut reader = Reader::new(Cursor::new(bytes.to_vec()), options)?;
    let (mut words, mut values) = (Vec::new(), Vec::new());
    while !reader.finished() {
        let start = values.len();
        values.resize(start + reader.pending() * reader.dims(), 0.0);
        words.extend(reader.read(&mut values[start..])?);
    }
    assert_eq!(values.len(), words.len() * reader.dims());
    assert!(values.iter().all(|value| value.is_finite()));
    Ok((words, values))
}

/// A sound file, with its words and values.
fn file() -> impl Strategy<Value = (Vec<u8>, Vec<String>, Vec<f32>)> {
    let formats = select(vec![Format::Binary, Format::Text, Format::Glove]);
    let shape = (1..6usize, 1..9usize, formats, prop::bool::weighted(0.1));
    shape.prop_flat_map(|(rows, dims, format, gzip)| {
        // The bytes of one or two floats can spell text.
        let dims = if format == Format::Binary { dims + 4 } else { dims };
        let value = prop_oneof![-1f32..1.0, prop::num::f32::NORMAL | prop::num::f32::NEGATIVE];
        let words = prop::collection::vec("[a-zé0-9.\u{a0}#-]{1,5}", rows);
        (words, prop::collection::vec(value, rows * dims)).prop_map(move |(words, values)| {
            let mut bytes = Vec::new();
            let mut writer = Writer::new(&mut bytes, format, gzip, [rows, dims]).unwrap();
            writer.write(&words, &values).and_then(|()| writer.finish()).unwrap();
            (bytes, words, values)
        })
    })
}

/// Bytes that mean something to the parser, or any others.
fn piece() -> impl Strategy<Value = Vec<u8>> {
    let known = [" ", "\n", "\r", "\t", "-", ".", "e", "0", "99999999999", "nan", "\u{feff}", ""];
    let known = select(known.to_vec()).prop_map(|piece| piece.as_bytes().to_vec());
    prop_oneof![3 => known, 1 => prop::collection::vec(any::<u8>(), 1..5)]
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn what_is_written_reads_back((bytes, words, values) in file()) {
        prop_assert_eq!(read(&bytes, Options::default()).unwrap(), (words, values));
    }

    #[test]
    fn numbers_are_those_of_the_standard_parser(
        numbers in prop::collection::vec("-?[0-9]{1,2}\\.[0-9]{0,18}(e-?[0-9])?", 1..12),
    ) {
        let line = format!("word {}\n", numbers.join(" "));
        let (_, values) = read(line.as_bytes(), Options::default()).unwrap();
        let want = numbers.iter().map(|number| (number.parse::<f64>().unwrap() as f32).to_bits());
        prop_assert!(values.iter().map(|value| value.to_bits()).eq(want));
    }

    #[test]
    fn a_damaged_file_is_read_or_refused(
        (mut bytes, ..) in file(),
        edits in prop::collection::vec((any::<Index>(), 0..9usize, piece()), 1..5),
        limit in prop::option::of(1..4usize),
        replace_invalid: bool,
    ) {
        for (at, removed, piece) in edits {
            let at = at.index(bytes.len() + 1);
            bytes.splice(at..bytes.len().min(at + removed), piece);
        }
        let result = read(&bytes, Options { limit, replace_invalid });
        prop_assert!(!matches!(result, Err(Error::Io(_))));
    }

    #[test]
    fn noise_is_read_or_refused(pieces in prop::collection::vec(piece(), 0..60)) {
        prop_assert!(!matches!(read(&pieces.concat(), Options::default()), Err(Error::Io(_))));
    }
}
