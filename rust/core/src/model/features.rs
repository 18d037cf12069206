//! Words, pairs of words and character n-grams, each known by a 64-bit hash.
//!
//! Model files hold these hashes, so nothing here may ever change them.

use foldhash::fast::RandomState;
use hashbrown::HashMap;

use crate::parallel;
use crate::text::tokens::{Key, scan};

pub type Table<V> = HashMap<u64, V, RandomState>;

#[inline]
fn mix(left: u64, right: u64) -> u64 {
    let stir = |x: u64| {
        let x = x.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        x ^ x >> 32
    };
    stir(stir(left ^ 0x243f_6a88_85a3_08d3) ^ right)
}

#[inline]
pub fn word(key: Key) -> u64 {
    mix(key[0], key[1])
}

#[inline]
pub fn pair(first: u64, second: u64) -> u64 {
    mix(first, second)
}

/// Emits every run of 2 to 5 characters of `<term>`, and returns what each of them counts for.
pub fn grams(term: &[u8], mut emit: impl FnMut(u64)) -> f64 {
    let term = String::from_utf8_lossy(term);
    let chars = std::iter::once('<').chain(term.chars()).chain(['>']);
    // The hashes of the runs of 1 to 5 characters that end here.
    let mut runs = [0; 5];
    let mut count = 0.0_f64;
    for (at, c) in chars.enumerate() {
        for len in (1..=at.min(4)).rev() {
            runs[len] = mix(runs[len - 1], c as u64);
            emit(runs[len]);
            count += 1.0;
        }
        runs[0] = c as u64;
    }
    // Past 64 runs the total stops growing, so that one endless word cannot outweigh a text.
    let counted = count.min(64.0);
    (16.0 / counted).sqrt().sqrt() * counted / count
}

/// A hash of each text's terms, which is the same for spellings that no model tells apart.
pub fn fingerprints(texts: &[&str]) -> Vec<u64> {
    let of = |text: &&str| {
        let mut hash = 0;
        scan(text, |token| hash = mix(hash, word(token.key)));
        hash
    };
    parallel::map(texts.chunks(4_096), |texts| texts.iter().map(of).collect::<Vec<_>>()).concat()
}

/// The features that some rows hold, as CSR rows with repeats, and the hash of each feature.
pub struct Held {
    pub hashes: Vec<u64>,
    pub starts: Vec<i64>,
    pub ids: Vec<u32>,
    places: Table<u32>,
}

impl Held {
    fn new() -> Self {
        Self { hashes: Vec::new(), starts: vec![0], ids: Vec::new(), places: Table::default() }
    }

    /// Adds a feature to the open row, and tells whether it is the first of its kind.
    fn push(&mut self, hash: u64) -> bool {
        let unused = self.hashes.len() as u32;
        let id = *self.places.entry(hash).or_insert(unused);
        self.ids.push(id);
        if id == unused {
            self.hashes.push(hash);
        }
        id == unused
    }

    fn close_row(&mut self) {
        self.starts.push(self.ids.len() as i64);
    }
}

/// What training needs to know of its texts.
pub struct Index {
    /// A row for each text.
    pub words: Held,
    pub pairs: Held,
    /// A row for each word, and what each of that word's n-grams counts for.
    pub grams: Held,
    pub shares: Vec<f64>,
}

pub fn index(texts: &[&str]) -> Index {
    let (mut words, mut pairs, mut pieces) = (Held::new(), Held::new(), Held::new());
    let mut shares = Vec::new();
    for text in texts {
        let mut before = None;
        scan(text, |token| {
            let hash = word(token.key);
            if words.push(hash) {
                shares.push(grams(token.term, |gram| _ = pieces.push(gram)));
                pieces.close_row();
            }
            if let Some(before) = before.replace(hash) {
                pairs.push(pair(before, hash));
            }
        });
        words.close_row();
        pairs.close_row();
    }
    Index { words, pairs, grams: pieces, shares }
}
