//! The data score's sums: what naive Bayes loses when one element is taken out of a row.

use crate::parallel;
use crate::sets::{Invalid, Sets};

/// For each element, over the used rows that hold it, the sums of d, d² and σ′(L), where
/// d = σ(L) − σ(L − r), r is the element's log ratio and L the row's sum of them.
///
/// An element whose ratio is NaN takes no part, and gets zeros.
pub fn sums(sets: Sets, used: &[bool], log_ratios: &[f64]) -> Result<Vec<[f64; 3]>, Invalid> {
    sets.check_rows(used.len())?;
    if log_ratios.len() != sets.width() {
        return Err(Invalid("one log ratio is needed for each element"));
    }
    // Most of a vocabulary is too rare to take part. It shares slot 0, so the tables stay small.
    let mut ratios = vec![(0.0, 1.0)];
    let slots: Vec<u32> = (log_ratios.iter())
        .map(|&ratio| {
            if ratio.is_nan() {
                return 0;
            }
            ratios.push((ratio, ratio.exp()));
            ratios.len() as u32 - 1
        })
        .collect();
    let parts = parallel::map(sets.parts(), |rows| {
        let mut sums = vec![[0.0; 3]; ratios.len()];
        for row in rows.filter(|&row| used[row]) {
            let held = sets.row(row).iter().map(|&id| slots[id as usize] as usize);
            let logit: f64 = held.clone().map(|slot| ratios[slot].0).sum();
            // σ(L − r) = 1 / (1 + e^−L e^r), so a row needs one exponential.
            let against = (-logit).exp();
            let with = 1.0 / (1.0 + against);
            for slot in held {
                let change = with - 1.0 / (1.0 + against * ratios[slot].1);
                add(&mut sums[slot], [change, change * change, with * (1.0 - with)]);
            }
        }
        sums
    });
    let total = |slot: u32| {
        let mut total = [0.0; 3];
        if slot != 0 {
            parts.iter().for_each(|part| add(&mut total, part[slot as usize]));
        }
        total
    };
    Ok(slots.into_iter().map(total).collect())
}

fn add(sums: &mut [f64; 3], terms: [f64; 3]) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
}
