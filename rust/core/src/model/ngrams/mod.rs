//! The logit of a text from the weights of its distinct words and pairs of words.
//!
//! Weights are summed as integers, so a sum is the same however it was reached.

mod removal;

use std::ops::Range;

use super::features::{self, Table};
use crate::sets::Invalid;
use crate::text::tokens::Token;

const ONE: f64 = 65_536.0;
const MOST_WEIGHT: f64 = 255.0;
const MOST_TOKENS: usize = 4_096;

/// A text's features are scaled by its count of distinct words to this power.
pub const LENGTH_POWER: f64 = -0.3;
pub const INPUTS: usize = 7;

/// Turns the sums of a text's weights into its logit.
#[derive(Clone)]
pub struct Head {
    pub bias: f64,
    pub slopes: [f64; INPUTS],
    /// A text of more tokens gets the logit of its worst window, less `penalty` × ln(windows).
    pub long: usize,
    pub window: usize,
    pub penalty: f64,
}

pub struct Ngrams {
    /// A word's weight includes those of its character n-grams.
    words: Table<i32>,
    pairs: Table<i32>,
    grams: Table<i32>,
    head: Head,
    /// The scale and the logarithm for each count of distinct words.
    lengths: Vec<(f64, f64)>,
}

/// A token as its word's place in [`Features`], and that of the pair which it ends.
#[derive(Clone, Copy)]
pub struct Step {
    pub word: u32,
    pub pair: u32,
}

/// The place of a feature that weighs nothing.
const NOTHING: u32 = 0;

#[derive(Clone, Copy, Default)]
struct Feature {
    hash: u64,
    weight: i32,
    /// How often the window holds it.
    held: u32,
}

/// The distinct features of one text. It is reused from text to text.
#[derive(Default)]
pub struct Features {
    places: Table<u32>,
    all: Vec<Feature>,
    pub steps: Vec<Step>,
    /// Those of a text that is not long.
    sums: Sums,
    /// For each size, the logit and the start of a long text's windows; the worst first if ranked.
    windows: [Vec<(f64, usize)>; 2],
    ranked: [bool; 2],
    /// Room for a removal: the counts that it changed, and the steps that it leaves.
    changed: Vec<(u32, i32)>,
    spliced: Vec<Step>,
}

impl Features {
    pub fn clear(&mut self) {
        // Clearing costs time in proportion to the longest text so far.
        if self.places.capacity() > 4_096 {
            self.places = Table::default();
        }
        self.places.clear();
        self.places.reserve(100);
        self.all.clear();
        self.all.reserve(100);
        self.all.push(Feature::default());
        self.steps.clear();
        self.steps.reserve(64);
    }

    fn sum(&mut self) -> Sums {
        self.sums = Sums::default();
        self.sums.change_all(&mut self.all, &self.steps, 1);
        self.sums
    }

    #[inline]
    fn place(&mut self, hash: u64, weight: impl FnOnce() -> i32) -> u32 {
        *self.places.entry(hash).or_insert_with(|| {
            self.all.push(Feature { hash, weight: weight(), held: 0 });
            self.all.len() as u32 - 1
        })
    }
}

#[derive(Clone, Copy, Default)]
struct Sums {
    up: i64,
    down: i64,
    squares: i64,
    words: i64,
}

impl Sums {
    /// Counts a feature once more (`by` is 1) or once less (-1).
    #[inline]
    fn change(&mut self, feature: &mut Feature, by: i32, is_word: bool) {
        let before = feature.held;
        feature.held = before.wrapping_add_signed(by);
        let sign = i64::from(feature.held != 0) - i64::from(before != 0);
        let (up, down) = (i64::from(feature.weight.max(0)), i64::from(feature.weight.min(0)));
        self.up += sign * up;
        self.down += sign * down;
        self.squares += sign * up * up;
        self.words += sign * i64::from(is_word);
    }

    fn change_all(&mut self, all: &mut [Feature], steps: &[Step], by: i32) {
        for (at, step) in steps.iter().enumerate() {
            self.change(&mut all[step.word as usize], by, true);
            self.change(&mut all[if at > 0 { step.pair } else { NOTHING } as usize], by, false);
        }
    }
}

fn table((hashes, weights): (&[u64], &[f32])) -> Result<Table<i32>, Invalid> {
    if hashes.len() != weights.len() || !weights.iter().all(|weight| weight.is_finite()) {
        return Err(Invalid("each n-gram needs one finite weight"));
    }
    Ok(hashes.iter().zip(weights).map(|(&hash, &w)| (hash, fixed(f64::from(w) * ONE))).collect())
}

fn fixed(units: f64) -> i32 {
    units.clamp(-MOST_WEIGHT * ONE, MOST_WEIGHT * ONE).round() as i32
}

impl Ngrams {
    /// `tables` has the hashes and the weights of words, of pairs and of character n-grams.
    pub fn new(tables: [(&[u64], &[f32]); 3], head: Head) -> Result<Self, Invalid> {
        let numbers = [head.bias, head.penalty].into_iter().chain(head.slopes);
        if !numbers.into_iter().all(|number| number.abs() < 1e6) {
            return Err(Invalid("a coefficient is not a number of a usual size"));
        }
        if head.window < 2 || head.window > head.long || head.long > MOST_TOKENS {
            return Err(Invalid("the window is out of range"));
        }
        let length = |words| (words as f64).max(1.0).powf(LENGTH_POWER);
        let lengths = (0..=head.long).map(|n| (length(n), (n as f64).ln_1p())).collect();
        let [words, pairs, grams] = tables.map(table);
        Ok(Self { words: words?, pairs: pairs?, grams: grams?, head, lengths })
    }

    /// Adds the text's next token.
    #[inline]
    pub fn push(&self, features: &mut Features, token: &Token) {
        let hash = features::word(token.key);
        let known = || self.words.get(&hash).copied().unwrap_or_else(|| self.spelt(token.term));
        let word = features.place(hash, known);
        let before = features.steps.last().map(|step| step.word);
        let pair = before.map_or(NOTHING, |before| self.pair(features, before, word));
        features.steps.push(Step { word, pair });
    }

    #[inline(never)]
    fn spelt(&self, term: &[u8]) -> i32 {
        let mut sum = 0;
        let add = |gram| sum += self.grams.get(&gram).map_or(0, |&weight| i64::from(weight));
        let share = features::grams(term, add);
        fixed(sum as f64 * share)
    }

    /// The place of the pair of two words.
    #[inline]
    pub fn pair(&self, features: &mut Features, first: u32, second: u32) -> u32 {
        let hash_of = |word: u32| features.all[word as usize].hash;
        let hash = features::pair(hash_of(first), hash_of(second));
        self.pairs.get(&hash).map_or(NOTHING, |&weight| features.place(hash, || weight))
    }

    fn inputs(&self, sums: Sums) -> [f64; INPUTS] {
        let (scale, log) = self.lengths[sums.words as usize];
        let (up, down) = (sums.up as f64 / ONE, sums.down as f64 / ONE);
        // The root of the squares lets one strong word count for more than many weak ones.
        let peak = (sums.squares as f64).sqrt() / ONE;
        [up * scale, down * scale, peak * scale, up, down, peak, log]
    }

    fn logit_of(&self, sums: Sums) -> f64 {
        let terms = std::iter::zip(self.inputs(sums), self.head.slopes);
        terms.fold(self.head.bias, |logit, (input, slope)| logit + input * slope)
    }

    pub fn is_long(&self, tokens: usize) -> bool {
        tokens > self.head.long
    }

    /// What the head multiplies, for a text that was just read and is not long.
    pub fn head_inputs(&self, features: &mut Features) -> Option<[f64; INPUTS]> {
        let short = !self.is_long(features.steps.len());
        short.then(|| self.inputs(features.sum()))
    }

    /// The logit of the steps that were just read, and those of them that it rests on.
    pub fn logit(&self, features: &mut Features) -> (f64, Range<usize>) {
        let count = features.steps.len();
        if !self.is_long(count) {
            return (self.logit_of(features.sum()), 0..count);
        }
        let Features { all, steps, windows, ranked, .. } = features;
        let mut worst = (f64::NEG_INFINITY, 0..0);
        *ranked = [false; 2];
        for (size, windows) in self.sizes().into_iter().zip(windows) {
            let toll = self.toll(count, size);
            windows.clear();
            self.slide(all, steps, size, |logit| {
                let start = windows.len();
                windows.push((logit, start));
                if logit - toll > worst.0 {
                    worst = (logit - toll, start..start + size);
                }
            });
        }
        worst
    }

    /// The half window finds a short insult that harmless neighbours would water down.
    fn sizes(&self) -> [usize; 2] {
        [self.head.window, self.head.window / 2]
    }

    fn toll(&self, tokens: usize, size: usize) -> f64 {
        self.head.penalty * (tokens as f64 / size as f64).ln()
    }

    /// Gives each window's logit in turn. No feature is held before, or after.
    fn slide(&self, all: &mut [Feature], steps: &[Step], size: usize, mut each: impl FnMut(f64)) {
        let Some(last) = steps.len().checked_sub(size) else { return };
        let mut sums = Sums::default();
        sums.change_all(all, &steps[..size], 1);
        each(self.logit_of(sums));
        for (start, next) in steps[size..].iter().enumerate() {
            sums.change(&mut all[next.pair as usize], 1, false);
            sums.change(&mut all[steps[start + 1].pair as usize], -1, false);
            sums.change(&mut all[steps[start].word as usize], -1, true);
            sums.change(&mut all[next.word as usize], 1, true);
            each(self.logit_of(sums));
        }
        for step in &steps[last..] {
            all[step.word as usize].held = 0;
            all[step.pair as usize].held = 0;
        }
        all[NOTHING as usize].held = 0;
    }
}
