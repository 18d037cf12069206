//! The n-gram model and its offset, in one pass over a text.

use super::ngrams::{Features, INPUTS, Ngrams};
use super::offset::Offset;
use crate::parallel;
use crate::text::phrases::Match;
use crate::text::tokens::{Token, scan};

const BYTES_PER_JOB: usize = 1 << 16;

#[derive(Clone, Copy)]
pub struct Scorer<'a> {
    pub ngrams: &'a Ngrams,
    pub offset: Option<&'a Offset>,
}

pub fn sigmoid(logit: f64) -> f64 {
    1.0 / (1.0 + (-logit).exp())
}

impl Scorer<'_> {
    /// Fills `features` from the text, and returns its identity terms.
    #[inline]
    pub fn read(
        &self,
        text: &str,
        features: &mut Features,
        mut also: impl FnMut(&Token),
    ) -> Vec<Match> {
        features.clear();
        let mut finder = self.offset.map(|offset| offset.phrases.finder());
        scan(text, |token| {
            self.ngrams.push(features, &token);
            also(&token);
            if let Some(finder) = &mut finder {
                finder.push(token.key, token.span);
            }
        });
        finder.map(|finder| finder.finish(text)).unwrap_or_default()
    }

    pub fn shift(&self, found: &[Match]) -> f64 {
        self.offset.map_or(0.0, |offset| offset.shift(found))
    }

    pub fn moved(&self, logit: f64, shift: f64) -> f64 {
        self.offset.map_or(logit, |offset| offset.moved(logit, shift))
    }

    /// `extra` is what the post's tags add to the logit.
    pub fn logit(&self, text: &str, extra: f64, features: &mut Features) -> f64 {
        let found = self.read(text, features, |_| {});
        self.moved(self.ngrams.logit(features).0 + extra, self.shift(&found))
    }

    /// `finish` of each text's logit. Missing `extras` are 0.
    pub fn logits(&self, texts: &[&str], extras: &[f64], finish: fn(f64) -> f64) -> Vec<f64> {
        each(texts, |at, features| {
            finish(self.logit(texts[at], extras.get(at).copied().unwrap_or(0.0), features))
        })
    }

    /// What the head multiplies for each text; NaN for a long one.
    pub fn head_inputs(&self, texts: &[&str]) -> Vec<[f64; INPUTS]> {
        each(texts, |at, features| {
            self.read(texts[at], features, |_| {});
            self.ngrams.head_inputs(features).unwrap_or([f64::NAN; INPUTS])
        })
    }
}

fn each<R: Clone + Send>(texts: &[&str], one: impl Fn(usize, &mut Features) -> R + Sync) -> Vec<R> {
    let parts = parallel::map(parallel::by_size(texts, BYTES_PER_JOB), |rows| {
        let mut features = Features::default();
        rows.map(|at| one(at, &mut features)).collect::<Vec<_>>()
    });
    parts.concat()
}
