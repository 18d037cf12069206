//! Error counts and rank sums of every group, on the data and on Poisson resamples of it.
//!
//! The rows are ranked once. One pass up the ranking then serves sixteen resamples and all groups.

use multiversion::multiversion;

use super::random;
use crate::parallel;
use crate::sets::{Invalid, Sets};

/// What is returned for each group: its positives, its negatives, its flagged positives, its
/// flagged negatives, and the rightly ordered (positive, negative) pairs with both rows in the
/// group, with the positive in it, and with the negative in it. A tie counts half.
pub const SUMS: usize = 7;

const LANES: usize = 16;
type Lanes = [f64; LANES];

pub struct Rows<'a> {
    pub positive: &'a [bool],
    pub scores: &'a [f64],
    pub groups: Sets<'a>,
    /// Rows of one unit are drawn together. Two calls with the same units and seed draw the same
    /// resamples, which is what pairs two models.
    pub units: &'a [u32],
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Positive,
    Negative,
    /// A negative that ties with positives is met twice: half before them, and half after.
    HalfNegative,
}

struct Step {
    unit: u32,
    groups: u32,
    kind: Kind,
}

/// Steps in rising order of score, and their groups back to back.
#[derive(Default)]
struct Stretch {
    steps: Vec<Step>,
    groups: Vec<u32>,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    positives: Lanes,
    negatives: Lanes,
    pairs_within: Lanes,
    pairs_of_positives: Lanes,
    wrong_pairs_of_negatives: Lanes,
}

/// The sums as (1 + `resamples`) × (groups + 1) × [`SUMS`]. The data itself comes first, and the
/// last group is all rows. A row is flagged from `threshold` up.
pub fn sums(rows: &Rows, threshold: f64, resamples: usize, seed: u64) -> Result<Vec<f64>, Invalid> {
    for len in [rows.positive.len(), rows.scores.len(), rows.units.len()] {
        rows.groups.check_rows(len)?;
    }
    let stretches = rank(rows, threshold);
    let groups = rows.groups.width();
    let mut out = vec![0.0; (1 + resamples) * (groups + 1) * SUMS];
    parallel::map(out.chunks_mut(LANES * (groups + 1) * SUMS).enumerate(), |(batch, out)| {
        let mut tallies = vec![Tally::default(); groups + 1];
        let stream = random(seed, batch as u64);
        climb(&stretches[0], stream, batch == 0, &mut tallies);
        let unflagged = tallies.clone();
        climb(&stretches[1], stream, batch == 0, &mut tallies);
        for (at, out) in out.as_chunks_mut::<SUMS>().0.iter_mut().enumerate() {
            let (lane, group) = (at / (groups + 1), at % (groups + 1));
            let (tally, unflagged) = (&tallies[group], &unflagged[group]);
            let all_pairs = tally.negatives[lane] * tallies[groups].positives[lane];
            *out = [
                tally.positives[lane],
                tally.negatives[lane],
                tally.positives[lane] - unflagged.positives[lane],
                tally.negatives[lane] - unflagged.negatives[lane],
                tally.pairs_within[lane],
                tally.pairs_of_positives[lane],
                all_pairs - tally.wrong_pairs_of_negatives[lane],
            ];
        }
    });
    Ok(out)
}

/// The steps below the threshold, and those from it up.
fn rank(rows: &Rows, threshold: f64) -> [Stretch; 2] {
    let mut order: Vec<(f64, usize)> = rows.scores.iter().copied().zip(0..).collect();
    order.sort_unstable_by(|left, right| left.0.total_cmp(&right.0));
    let mut stretches = <[Stretch; 2]>::default();
    for tied in order.chunk_by(|left, right| left.0 == right.0) {
        let stretch = &mut stretches[usize::from(tied[0].0 >= threshold)];
        let kinds: &[Kind] = match tied.iter().any(|&(_, row)| rows.positive[row]) {
            true => &[Kind::HalfNegative, Kind::Positive, Kind::HalfNegative],
            false => &[Kind::Negative],
        };
        for &kind in kinds {
            for &(_, row) in tied {
                if rows.positive[row] == (kind == Kind::Positive) {
                    let groups = rows.groups.row(row);
                    stretch.groups.extend_from_slice(groups);
                    let (unit, groups) = (rows.units[row], groups.len() as u32);
                    stretch.steps.push(Step { unit, groups, kind });
                }
            }
        }
    }
    stretches
}

/// Every weight is a multiple of ½, so the sums are exact and the same on any processor.
#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2"))]
fn climb(stretch: &Stretch, stream: u64, with_data: bool, tallies: &mut [Tally]) {
    let Some((total, tallies)) = tallies.split_last_mut() else { return };
    let mut all = *total;
    let mut rest = &stretch.groups[..];
    for step in &stretch.steps {
        let groups;
        (groups, rest) = rest.split_at(step.groups as usize);
        let mut draws = poisson(stream, step.unit);
        if with_data {
            draws[0] = 1;
        }
        let share = if step.kind == Kind::HalfNegative { 0.5 } else { 1.0 };
        let weight = lanes(|lane| share * f64::from(draws[lane]));
        if step.kind == Kind::Positive {
            let pairs = lanes(|lane| weight[lane] * all.negatives[lane]);
            for &group in groups {
                let tally = &mut tallies[group as usize];
                let within = lanes(|lane| weight[lane] * tally.negatives[lane]);
                add(&mut tally.pairs_within, &within);
                add(&mut tally.pairs_of_positives, &pairs);
                add(&mut tally.positives, &weight);
            }
            add(&mut all.pairs_within, &pairs);
            add(&mut all.positives, &weight);
        } else {
            let wrong = lanes(|lane| weight[lane] * all.positives[lane]);
            for &group in groups {
                let tally = &mut tallies[group as usize];
                add(&mut tally.wrong_pairs_of_negatives, &wrong);
                add(&mut tally.negatives, &weight);
            }
            add(&mut all.wrong_pairs_of_negatives, &wrong);
            add(&mut all.negatives, &weight);
        }
    }
    *total = Tally { pairs_of_positives: all.pairs_within, ..all };
}

/// Sixteen Poisson(1) draws, each from one random byte.
#[inline(always)]
fn poisson(stream: u64, unit: u32) -> [u8; LANES] {
    let [low, high] = [0, 1].map(|half| u128::from(random(stream, 2 * u64::from(unit) + half)));
    let mut draws = (high << 64 | low).to_le_bytes();
    for byte in &mut draws {
        // 256 times the cumulative probabilities of 0, 1, 2, 3 and 4.
        *byte = [94, 188, 235, 251, 255].iter().map(|step| u8::from(*byte >= *step)).sum();
    }
    draws
}

#[inline(always)]
fn lanes(value: impl Fn(usize) -> f64) -> Lanes {
    let mut out = [0.0; LANES];
    (0..LANES).for_each(|lane| out[lane] = value(lane));
    out
}

#[inline(always)]
fn add(sums: &mut Lanes, terms: &Lanes) {
    *sums = lanes(|lane| sums[lane] + terms[lane]);
}
