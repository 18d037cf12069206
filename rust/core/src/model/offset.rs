//! Takes off a logit what the identity terms of its text unfairly added.

use super::features::{Table, pair, word};
use crate::parallel;
use crate::sets::Invalid;
use crate::text::phrases::{Match, Phrases};
use crate::text::tokens::{Key, scan};

/// The limits of a text's shift, and how it fades with a logit's distance from `pivot`.
#[derive(Clone, Copy)]
pub struct Shape {
    pub least: f64,
    pub most: f64,
    pub pivot: f64,
    pub reach: f64,
}

pub struct Offset {
    pub phrases: Phrases,
    pairs: Table<()>,
    /// For each phrase, its group and its own shift.
    terms: Vec<(u32, f64)>,
    groups: Vec<f64>,
    shape: Shape,
}

impl Offset {
    pub fn new(
        phrases: &[String],
        terms: Vec<(u32, f64)>,
        groups: Vec<f64>,
        shape: Shape,
    ) -> Result<Self, Invalid> {
        let Shape { least, most, pivot, reach } = shape;
        let shifts = terms.iter().map(|&(_, shift)| shift).chain(groups.iter().copied());
        let usual = shifts.chain([least, most, pivot, reach]).all(|number| number.abs() < 1e12);
        let grouped = terms.iter().all(|&(group, _)| (group as usize) < groups.len());
        // A shift within the reach keeps higher logits higher.
        let ordered = -reach < least && least <= 0.0 && 0.0 <= most && most < reach;
        if !(usual && grouped && ordered && phrases.len() == terms.len()) {
            return Err(Invalid("the offsets do not fit their terms or their limits"));
        }
        let mut pairs = Table::default();
        for phrase in phrases {
            let mut words = Vec::new();
            scan(phrase, |token| words.push(word(token.key)));
            pairs.extend(words.windows(2).map(|two| (pair(two[0], two[1]), ())));
        }
        Ok(Self { phrases: Phrases::new(phrases), pairs, terms, groups, shape })
    }

    /// Whether some phrase has the one term right after the other.
    pub fn joins(&self, first: Key, second: Key) -> bool {
        self.pairs.contains_key(&pair(word(first), word(second)))
    }

    /// The capped sum over the distinct phrases and groups that were found.
    pub fn shift(&self, found: &[Match]) -> f64 {
        let ids = found.iter().map(|found| (self.terms[found.phrase as usize].0, found.phrase));
        let mut ids: Vec<_> = ids.collect();
        ids.sort_unstable();
        ids.dedup();
        let of_group = |same: &[(u32, u32)]| {
            let own = same.iter().map(|&(_, phrase)| self.terms[phrase as usize].1);
            self.groups[same[0].0 as usize] + own.sum::<f64>()
        };
        let total: f64 = ids.chunk_by(|a, b| a.0 == b.0).map(of_group).sum();
        total.clamp(self.shape.least, self.shape.most)
    }

    /// The whole shift applies where it decides which side of the pivot a logit falls on.
    pub fn moved(&self, logit: f64, shift: f64) -> f64 {
        if shift == 0.0 {
            return logit;
        }
        let beyond = (logit - self.shape.pivot - shift / 2.0).abs() - shift.abs() / 2.0;
        logit - shift * (-beyond.max(0.0) / self.shape.reach).exp()
    }

    pub fn apply(&self, texts: &[&str], logits: &[f64]) -> Vec<f64> {
        let one =
            |(text, &logit): (&&str, &f64)| self.moved(logit, self.shift(&self.phrases.find(text)));
        let jobs = texts.chunks(2_048).zip(logits.chunks(2_048));
        parallel::map(jobs, |(texts, logits)| texts.iter().zip(logits).map(one).collect::<Vec<_>>())
            .concat()
    }
}
