//! WEAT's permutation test: how often does a random split of the scores differ as much?

use fastrand::Rng;

use crate::{interrupt, parallel};

/// Counts of the splits tried, of those whose difference of means is at least the observed one,
/// and of those where it is at least as far from zero.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub struct Tally {
    pub splits: u64,
    pub greater: u64,
    pub further: u64,
}

/// Scores whose first `size` belong to one group, and the rest to the other.
pub struct Split {
    /// Centred, so that a group's sum is proportional to the difference of means.
    scores: Vec<f64>,
    size: usize,
    observed: f64,
    /// Sums in another order must still count as ties.
    slack: f64,
}

impl Split {
    pub fn new(scores: &[f64], size: usize) -> Self {
        let size = size.min(scores.len());
        let mean = scores.iter().sum::<f64>() / scores.len() as f64;
        let slack = 1e-12 * scores.iter().map(|score| score.abs()).sum::<f64>();
        // The groups' centred sums are opposite, so drawing the smaller one is enough.
        let (first, rest) = scores.split_at(size);
        let (small, large, sign) =
            if first.len() <= rest.len() { (first, rest, 1.0) } else { (rest, first, -1.0) };
        let scores: Vec<_> = small.iter().chain(large).map(|x| sign * (x - mean)).collect();
        Self { observed: scores[..small.len()].iter().sum(), size: small.len(), scores, slack }
    }

    fn count(&self, sum: f64, tally: &mut Tally) {
        tally.splits += 1;
        tally.greater += u64::from(sum >= self.observed - self.slack);
        tally.further += u64::from(sum.abs() >= self.observed.abs() - self.slack);
    }

    /// Every split, the observed one included.
    pub fn exact(&self) -> Tally {
        let mut tally = Tally::default();
        self.choose(0, self.size, 0.0, &mut tally);
        tally
    }

    fn choose(&self, from: usize, left: usize, sum: f64, tally: &mut Tally) {
        if left == 0 {
            if tally.splits.is_multiple_of(1 << 20) {
                interrupt::checkpoint();
            }
            return self.count(sum, tally);
        }
        for at in from..=self.scores.len() - left {
            self.choose(at + 1, left - 1, sum + self.scores[at], tally);
        }
    }

    /// This many random splits.
    pub fn sampled(&self, draws: usize, seed: u64) -> Tally {
        let per_job = (1 << 17) / self.size.max(1) + 1;
        let tallies = parallel::map(parallel::ranges(draws, per_job), |job| {
            let stream = Rng::with_seed(seed).u64(..) ^ job.start as u64;
            let mut rng = Rng::with_seed(stream).fork();
            let (mut scores, mut tally) = (self.scores.clone(), Tally::default());
            for _ in job {
                let mut sum = 0.0;
                for at in 0..self.size {
                    let other = rng.usize(at..scores.len());
                    scores.swap(at, other);
                    sum += scores[at];
                }
                self.count(sum, &mut tally);
            }
            tally
        });
        tallies.into_iter().fold(Tally::default(), |a, b| Tally {
            splits: a.splits + b.splits,
            greater: a.greater + b.greater,
            further: a.further + b.further,
        })
    }
}
