//! Exact leave-one-out: what a text's score loses when every occurrence of a term is removed.

use std::ops::Range;

use super::ngrams::Features;
use super::scorer::{Scorer, sigmoid};
use crate::parallel;
use crate::text::edit::without_terms;
use crate::text::terms::KeyMap;
use crate::text::tokens::{Key, scan};

pub struct Reason {
    pub term: String,
    pub change: f64,
    pub spans: Vec<Range<usize>>,
}

struct Place {
    key: Key,
    span: Range<usize>,
    term: Range<usize>,
    /// Removing it may change which identity terms are found.
    touches_phrase: bool,
}

/// One text's tokens and changes. It is reused from text to text.
#[derive(Default)]
pub struct Explainer {
    features: Features,
    /// Each token as its word and its place, sorted.
    order: Vec<(u32, u32)>,
    runs: Vec<Range<usize>>,
    places: Vec<Place>,
    spelling: Vec<u8>,
    /// For each term, one of its tokens and its change.
    changes: Vec<(usize, f64)>,
}

impl Explainer {
    /// The score. Unless `every` term is wanted, only those of a long text's worst window are
    /// left out.
    fn run(&mut self, scorer: Scorer, text: &str, extra: f64, every: bool) -> f64 {
        let Self { features, order, runs, places, spelling, changes } = self;
        places.clear();
        places.reserve(64);
        spelling.clear();
        spelling.reserve(text.len());
        changes.clear();
        let found = scorer.read(text, features, |token| {
            let term = spelling.len()..spelling.len() + token.term.len();
            spelling.extend(token.term);
            let touches_phrase = false;
            places.push(Place { key: token.key, span: token.span.clone(), term, touches_phrase });
        });
        let ((logit, window), shift) = (scorer.ngrams.logit(features), scorer.shift(&found));
        let score = sigmoid(scorer.moved(logit + extra, shift));
        for found in &found {
            let first = places.partition_point(|place| place.span.start < found.span.start);
            let inside = places[first..].iter_mut().take_while(|p| p.span.end <= found.span.end);
            inside.for_each(|place| place.touches_phrase = true);
        }
        let entangled = entangled(text, places);

        order.clear();
        order.extend(features.steps.iter().zip(0..).map(|(step, at)| (step.word, at)));
        order.sort_unstable_by_key(|&(word, at)| u64::from(word) << 32 | u64::from(at));
        let used = |at: usize| {
            let place = places.get(at).zip(scorer.offset);
            place.is_some_and(|(place, offset)| offset.uses(place.key))
        };
        for same in order.chunk_by(|a, b| a.0 == b.0) {
            let tokens = same.iter().map(|&(_, at)| at as usize);
            let Some(first) = tokens.clone().find(|at| every || window.contains(at)) else {
                continue;
            };
            let key = places[first].key;
            if entangled {
                let rest = without_terms(text, &[key]);
                changes.push((first, score - sigmoid(scorer.logit(&rest, extra, features))));
                continue;
            }
            runs.clear();
            let together = same.chunk_by(|a, b| a.1 + 1 == b.1);
            runs.extend(together.map(|run| run[0].1 as usize..run[0].1 as usize + run.len()));
            let find_again = tokens.into_iter().any(|at| places[at].touches_phrase)
                || runs.iter().any(|run| run.start > 0 && used(run.start - 1) && used(run.end));
            let shift = match scorer.offset {
                Some(offset) if find_again => {
                    offset.shift(&offset.phrases.find(&without_terms(text, &[key])))
                }
                _ => shift,
            };
            let logit = scorer.ngrams.logit_without(features, runs) + extra;
            changes.push((first, score - sigmoid(scorer.moved(logit, shift))));
        }
        score
    }

    /// The score, and the `most` terms that move it furthest either way.
    pub fn explain(
        &mut self,
        scorer: Scorer,
        text: &str,
        extra: f64,
        most: usize,
    ) -> (f64, Vec<Reason>) {
        if most == 0 {
            return (sigmoid(scorer.logit(text, extra, &mut self.features)), Vec::new());
        }
        let score = self.run(scorer, text, extra, false);
        self.changes.retain(|&(_, change)| change != 0.0);
        self.changes.sort_unstable_by(|a, b| b.1.abs().total_cmp(&a.1.abs()).then(a.0.cmp(&b.0)));
        let reason = |&(at, change): &(usize, f64)| {
            let same = self.places.iter().filter(|place| place.key == self.places[at].key);
            let spans = same.map(|place| place.span.clone()).collect();
            Reason { term: self.term(at), change, spans }
        };
        (score, self.changes.iter().take(most).map(reason).collect())
    }

    fn term(&self, at: usize) -> String {
        String::from_utf8_lossy(&self.spelling[self.places[at].term.clone()]).into_owned()
    }
}

/// Whether removing one term could change how the others are read: when several come from one
/// character, or when it may be what tells disguised Latin from Greek or Cyrillic.
fn entangled(text: &str, places: &[Place]) -> bool {
    let is_other = |c: char| matches!(c, '\u{370}'..='\u{52f}');
    let is_flag = |c: char| matches!(c, '\u{1f1e6}'..='\u{1f1ff}');
    let mixed =
        || text.contains(is_other) && text.contains(|c: char| c.is_alphabetic() && !is_other(c));
    places.windows(2).any(|two| two[0].span.end > two[1].span.start)
        || !text.is_ascii() && (mixed() || text.contains(is_flag))
}

/// Each term of the texts, with the sum of its changes and the sum of their squares.
pub fn term_changes(scorer: Scorer, texts: &[&str], extras: &[f64]) -> Vec<(String, [f64; 2])> {
    let parts = parallel::map(parallel::ranges(texts.len(), 1_024), |rows| {
        let (mut explainer, mut totals) = (Explainer::default(), Totals::default());
        for row in rows {
            explainer.run(scorer, texts[row], extras.get(row).copied().unwrap_or(0.0), true);
            for &(at, change) in &explainer.changes {
                let key = explainer.places[at].key;
                totals.add(key, || explainer.term(at), [change, change * change]);
            }
        }
        totals.terms
    });
    let mut totals = Totals::default();
    for (key, term, sums) in parts.into_iter().flatten() {
        totals.add(key, || term, sums);
    }
    totals.terms.into_iter().map(|(_, term, sums)| (term, sums)).collect()
}

#[derive(Default)]
struct Totals {
    places: KeyMap<usize>,
    terms: Vec<(Key, String, [f64; 2])>,
}

impl Totals {
    fn add(&mut self, key: Key, term: impl FnOnce() -> String, more: [f64; 2]) {
        let at = *self.places.entry(key).or_insert_with(|| {
            self.terms.push((key, term(), [0.0; 2]));
            self.terms.len() - 1
        });
        let sums = &mut self.terms[at].2;
        *sums = [sums[0] + more[0], sums[1] + more[1]];
    }
}

/// Every token of the text, as its term and its place.
pub fn tokens(text: &str) -> Vec<(String, Range<usize>)> {
    let mut all = Vec::new();
    scan(text, |token| {
        all.push((String::from_utf8_lossy(token.term).into_owned(), token.span));
    });
    all
}
