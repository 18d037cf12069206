//! The audit's kernels against their definitions, on random inputs.

use std::collections::BTreeSet;

use evenhand_core::sets::Sets;
use evenhand_core::stats::{bootstrap, leave_one_out, shuffle};
use evenhand_core::text::phrases::Phrases;
use evenhand_core::text::{edit, packed, terms, tokens};
use proptest::collection::{btree_set, vec};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const WIDTH: usize = 4;
const TEXT: &str = "([a-cA-C]{1,2}|[ ,.'-]| |😂|好|é|&amp;|\u{200b}){0,30}";

fn layout<'a>(rows: impl Iterator<Item = &'a BTreeSet<u32>>) -> (Vec<i64>, Vec<u32>) {
    let (mut starts, mut ids) = (vec![0], Vec::new());
    for row in rows {
        ids.extend(row);
        starts.push(ids.len() as i64);
    }
    (starts, ids)
}

fn rows() -> impl Strategy<Value = Vec<(bool, u8, BTreeSet<u32>)>> {
    vec((any::<bool>(), 0..6u8, btree_set(0..WIDTH as u32, 0..WIDTH)), 0..40)
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn rank_sums_count_the_pairs(rows in rows()) {
        let (starts, ids) = layout(rows.iter().map(|row| &row.2));
        let positive: Vec<_> = rows.iter().map(|row| row.0).collect();
        let scores: Vec<_> = rows.iter().map(|row| f64::from(row.1)).collect();
        let units: Vec<_> = (0..rows.len() as u32).collect();
        let groups = Sets::new(&starts, &ids, WIDTH).unwrap();
        let data = bootstrap::Rows { positive: &positive, scores: &scores, groups, units: &units };
        let sums = bootstrap::sums(&data, 3.0, 20, 0).unwrap();
        for group in 0..=WIDTH {
            let inside = |at: usize| group == WIDTH || rows[at].2.contains(&(group as u32));
            let mut expected = [0.0; bootstrap::SUMS];
            for a in 0..rows.len() {
                let class = usize::from(!positive[a]);
                expected[class] += f64::from(inside(a));
                expected[2 + class] += f64::from(inside(a) && scores[a] >= 3.0);
                for b in (0..rows.len()).filter(|&b| positive[a] && !positive[b]) {
                    let right = (f64::from(scores[a] > scores[b]) + f64::from(scores[a] >= scores[b])) / 2.0;
                    expected[4] += right * f64::from(inside(a) && inside(b));
                    expected[5] += right * f64::from(inside(a));
                    expected[6] += right * f64::from(inside(b));
                }
            }
            prop_assert_eq!(&sums[group * bootstrap::SUMS..][..bootstrap::SUMS], &expected);
        }
    }

    #[test]
    fn leaving_one_out_equals_rescoring(rows in rows(), ratios in vec(-9.0..9.0f64, WIDTH)) {
        let (starts, ids) = layout(rows.iter().map(|row| &row.2));
        let used: Vec<_> = rows.iter().map(|row| row.0).collect();
        let sets = Sets::new(&starts, &ids, WIDTH).unwrap();
        let sums = leave_one_out::sums(sets, &used, &ratios).unwrap();
        let chance = |held: &BTreeSet<u32>, without: u32| {
            let kept = held.iter().filter(|&&id| id != without);
            1.0 / (1.0 + kept.map(|&id| (-ratios[id as usize]).exp()).product::<f64>())
        };
        for id in 0..WIDTH as u32 {
            let holders = rows.iter().filter(|row| row.0 && row.2.contains(&id));
            let expected: f64 = holders.map(|row| chance(&row.2, 99) - chance(&row.2, id)).sum();
            prop_assert!((sums[id as usize][0] - expected).abs() < 1e-9);
        }
    }

    #[test]
    fn a_shuffle_deals_every_decision_once(groups in vec(0..WIDTH as u32, 1..60), share in 0.0..=1.0f64) {
        let starts: Vec<_> = (0..=groups.len() as i64).collect();
        let flagged = (share * groups.len() as f64) as u32;
        let sets = Sets::new(&starts, &groups, WIDTH).unwrap();
        let counts = shuffle::counts(sets, &vec![true; groups.len()], flagged, 20, 0).unwrap();
        prop_assert!(counts.chunks(WIDTH).all(|counts| counts.iter().sum::<u32>() == flagged));
    }

    #[test]
    fn the_index_holds_each_texts_distinct_terms(texts in vec(TEXT, 0..8), copies in prop_oneof![9 => Just(1), 1 => Just(600)]) {
        let texts: Vec<&str> = texts.iter().flat_map(|text| [text.as_str()].repeat(copies)).collect();
        let index = terms::index_terms(&texts);
        let sets = Sets::new(&index.starts, &index.ids, index.holders.len()).unwrap();
        let names = packed::unpack(&index.terms.offsets, &index.terms.bytes).unwrap();
        prop_assert_eq!(&sets.count(&vec![0; texts.len()], 1).unwrap(), &index.holders);
        for (row, text) in texts.iter().enumerate().step_by(copies) {
            let mut found: Vec<_> = sets.row(row).iter().map(|&id| names[id as usize]).collect();
            found.sort();
            prop_assert_eq!(found, Vec::from_iter(BTreeSet::from_iter(tokens::terms(text))));
        }
    }

    #[test]
    fn relabelling_moves_drops_and_merges(rows in vec(vec(0u32..6, 0..8), 0..8), targets in vec(-2i32..4, 6)) {
        let ends = rows.iter().scan(0, |end, row| { *end += row.len() as i64; Some(*end) });
        let (starts, ids) = (Vec::from_iter([0].into_iter().chain(ends)), rows.concat());
        let (starts, ids) = Sets::new(&starts, &ids, 6).unwrap().relabel(&targets).unwrap();
        let moved = Sets::new(&starts, &ids, 4).unwrap();
        for (at, row) in rows.iter().enumerate() {
            let expected = row.iter().filter_map(|&id| u32::try_from(targets[id as usize]).ok());
            let mut found = moved.row(at).to_vec();
            found.sort();
            prop_assert_eq!(found, Vec::from_iter(BTreeSet::from_iter(expected)));
        }
    }

    #[test]
    fn removing_a_term_leaves_the_others(text in TEXT) {
        let all = tokens::terms(&text);
        for term in &all {
            let shorter = edit::without_terms(&text, &[tokens::key_of(term.as_bytes())]);
            let expected: Vec<_> = all.iter().filter(|&other| other != term).cloned().collect();
            prop_assert_eq!(tokens::terms(&shorter), expected);
        }
    }
}

#[test]
fn phrases_match_whole_terms_and_the_longest_wins() {
    let phrases = Phrases::new(&["black", "black people", "ass", "non-binary"]);
    let cases: [(&str, &[(u32, &str)]); 4] = [
        ("BLACK  People, black cats", &[(1, "BLACK  People"), (0, "black")]),
        ("black, people said", &[(0, "black")]),
        ("Cassandra passes", &[]),
        ("non binary", &[(3, "non binary")]),
    ];
    for (text, expected) in cases {
        let found = phrases.find(text).into_iter().map(|found| (found.phrase, &text[found.span]));
        assert_eq!(found.collect::<Vec<_>>(), expected);
    }
}
