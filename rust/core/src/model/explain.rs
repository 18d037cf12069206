//! Exact leave-one-out: what a text's score loses when every occurrence of a term is removed.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::ngrams::Features;
use super::scorer::{Scorer, sigmoid};
use crate::parallel;
use crate::text::edit::without_terms;
use crate::text::terms::KeyMap;
use crate::text::tokens::{Key, scan};

/// How many bytes a call of [`term_changes`] may read again, for texts that need it.
const MOST_REREAD: usize = 4_000_000_000;

/// What a post's tags add to its logit: in all, and each with its name.
pub type Tags = (f64, Vec<(String, f64)>);

pub struct Reason {
    pub name: String,
    pub change: f64,
    /// A term's places. A tag has none.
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
    /// The text's own logit, and what its identity terms shift.
    parts: (f64, f64),
}

impl Explainer {
    /// The score. Only the terms of a long text's worst window are left out, unless there is a
    /// `reread` count, in which case all are while it stays within its limit.
    fn run(&mut self, scorer: Scorer, text: &str, extra: f64, reread: Option<&AtomicUsize>) -> f64 {
        let Self { features, order, runs, places, spelling, changes, parts } = self;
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
        *parts = (logit, shift);
        for found in &found {
            let first = places.partition_point(|place| place.span.start < found.span.start);
            let inside = places[first..].iter_mut().take_while(|p| p.span.end <= found.span.end);
            inside.for_each(|place| place.touches_phrase = true);
        }
        let entangled = entangled(text, places);

        order.clear();
        order.extend(features.steps.iter().zip(0..).map(|(step, at)| (step.word, at)));
        order.sort_unstable_by_key(|&(word, at)| u64::from(word) << 32 | u64::from(at));
        let joined = |run: &Range<usize>| {
            let sides = run.start.checked_sub(1).zip(places.get(run.end)).zip(scorer.offset);
            sides.is_some_and(|((at, after), offset)| offset.joins(places[at].key, after.key))
        };
        let (terms, every) = (order.chunk_by(|a, b| a.0 == b.0), reread.is_some());
        let too_much = |times: usize| {
            let bytes = times.saturating_mul(text.len()).min(MOST_REREAD + 1);
            reread.is_some_and(|all| all.fetch_add(bytes, Ordering::Relaxed) + bytes > MOST_REREAD)
        };
        if entangled && too_much(terms.clone().count()) {
            return score;
        }
        for same in terms {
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
            let find_again =
                tokens.into_iter().any(|at| places[at].touches_phrase) || runs.iter().any(joined);
            if find_again && too_much(1) {
                return score;
            }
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

    /// The score, and the `most` terms and tags that move it furthest either way.
    pub fn explain(
        &mut self,
        scorer: Scorer,
        text: &str,
        &(extra, ref tags): &Tags,
        most: usize,
    ) -> (f64, Vec<Reason>) {
        if most == 0 {
            return (sigmoid(scorer.logit(text, extra, &mut self.features)), Vec::new());
        }
        let score = self.run(scorer, text, extra, None);
        self.changes.retain(|&(_, change)| change != 0.0);
        self.changes.sort_unstable_by(|a, b| b.1.abs().total_cmp(&a.1.abs()).then(a.0.cmp(&b.0)));
        let reason = |&(at, change): &(usize, f64)| {
            let same = self.places.iter().filter(|place| place.key == self.places[at].key);
            let spans = same.map(|place| place.span.clone()).collect();
            Reason { name: self.term(at), change, spans }
        };
        let mut reasons: Vec<_> = self.changes.iter().take(most).map(reason).collect();
        let (logit, shift) = self.parts;
        for (name, part) in tags {
            let change = score - sigmoid(scorer.moved(logit + (extra - part), shift));
            reasons.push(Reason { name: name.clone(), change, spans: Vec::new() });
        }
        reasons.retain(|reason| reason.change != 0.0);
        reasons.sort_by(|a, b| b.change.abs().total_cmp(&a.change.abs()));
        reasons.truncate(most);
        (score, reasons)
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
///
/// `None` if too much of the text has to be read again for each of its terms.
pub fn term_changes(
    scorer: Scorer,
    texts: &[&str],
    extras: &[f64],
) -> Option<Vec<(String, [f64; 2])>> {
    let reread = AtomicUsize::new(0);
    let parts = parallel::map(parallel::by_size(texts, 1 << 17), |rows| {
        let (mut explainer, mut totals) = (Explainer::default(), Totals::default());
        for row in rows {
            explainer.run(
                scorer,
                texts[row],
                extras.get(row).copied().unwrap_or(0.0),
                Some(&reread),
            );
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
    let terms = totals.terms.into_iter().map(|(_, term, sums)| (term, sums));
    (reread.into_inner() <= MOST_REREAD).then(|| terms.collect())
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
