//! A text's logit with some tokens removed, at a cost that grows with them and not with the text.

use std::ops::Range;

use super::{Features, NOTHING, Ngrams, Step};

impl Ngrams {
    /// The logit without these runs of steps, which are in order and apart. It follows a call of
    /// [`Self::logit`], and leaves the features fit for another removal.
    pub fn logit_without(&self, features: &mut Features, runs: &[Range<usize>]) -> f64 {
        let count = features.steps.len();
        let left = count - runs.iter().map(Range::len).sum::<usize>();
        if !self.is_long(count) {
            return self.short_without(features, runs);
        }
        if !self.is_long(left) {
            self.splice(features, 0..count, runs);
            let mut logit = 0.0;
            self.slide(&mut features.all, &features.spliced, left, |whole| logit = whole);
            return logit;
        }
        let worst = |(which, size)| {
            self.worst_window_without(features, runs, which, size) - self.toll(left, size)
        };
        self.sizes().into_iter().enumerate().map(worst).fold(f64::NEG_INFINITY, f64::max)
    }

    fn short_without(&self, features: &mut Features, runs: &[Range<usize>]) -> f64 {
        let mut sums = features.sums;
        for run in runs {
            let bridge = self.bridge(features, run);
            let Features { all, steps, changed, .. } = features;
            let words = steps[run.clone()].iter().map(|step| (step.word, -1, true));
            let ended = &steps[run.start..steps.len().min(run.end + 1)];
            let pairs = ended.iter().map(|step| (step.pair, -1, false));
            for (place, by, is_word) in words.chain(pairs).chain([(bridge, 1, false)]) {
                sums.change(&mut all[place as usize], by, is_word);
                changed.push((place, by));
            }
        }
        for (place, by) in features.changed.drain(..) {
            let feature = &mut features.all[place as usize];
            feature.held = feature.held.wrapping_add_signed(-by);
        }
        self.logit_of(sums)
    }

    /// A window either held none of the runs, and keeps its logit, or lies across a new joint.
    fn worst_window_without(
        &self,
        features: &mut Features,
        runs: &[Range<usize>],
        which: usize,
        size: usize,
    ) -> f64 {
        if !std::mem::replace(&mut features.ranked[which], true) {
            features.windows[which].sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        }
        let untouched = |&&(_, start): &&(f64, usize)| {
            let next = runs.get(runs.partition_point(|run| run.end <= start));
            next.is_none_or(|run| run.start >= start + size)
        };
        let mut worst = features.windows[which].iter().find(untouched).map_or(f64::MIN, |w| w.0);
        let (reach, count) = (size - 1, features.steps.len());
        for near in runs.chunk_by(|a, b| b.start - a.end < reach) {
            let end = count.min(near[near.len() - 1].end + reach);
            self.splice(features, near[0].start.saturating_sub(reach)..end, near);
            self.slide(&mut features.all, &features.spliced, size, |logit| {
                worst = worst.max(logit)
            });
        }
        worst
    }

    /// Puts in `spliced` the steps of `span` that are outside the runs.
    fn splice(&self, features: &mut Features, span: Range<usize>, runs: &[Range<usize>]) {
        features.spliced.clear();
        features.spliced.extend(&features.steps[span.start..runs[0].start]);
        let ends = runs.iter().skip(1).map(|run| run.start).chain([span.end]);
        for (run, end) in runs.iter().zip(ends).filter(|(run, end)| run.end < *end) {
            let pair = self.bridge(features, run);
            features.spliced.push(Step { pair, ..features.steps[run.end] });
            features.spliced.extend(&features.steps[run.end + 1..end]);
        }
    }

    /// The pair of the words on either side of the run.
    fn bridge(&self, features: &mut Features, run: &Range<usize>) -> u32 {
        if run.start == 0 || run.end == features.steps.len() {
            return NOTHING;
        }
        self.pair(features, features.steps[run.start - 1].word, features.steps[run.end].word)
    }
}
