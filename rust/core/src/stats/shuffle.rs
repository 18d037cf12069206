//! What each group's count of flagged rows would be if decisions fell on rows by luck.

use multiversion::multiversion;

use super::random;
use crate::parallel;
use crate::sets::{Invalid, Sets};

const LANES: usize = 16;

/// Deals `flagged` decisions at random among the rows marked in `among`, `shuffles` times, and
/// counts those in each group: `shuffles` × groups.
pub fn counts(
    groups: Sets,
    among: &[bool],
    flagged: u32,
    shuffles: usize,
    seed: u64,
) -> Result<Vec<u32>, Invalid> {
    groups.check_rows(among.len())?;
    let rows = (0..among.len()).filter(|&row| among[row]).map(|row| groups.row(row));
    let total = rows.clone().count() as u32;
    // Rows in no group are dealt last, which is to say never.
    let members: Vec<&[u32]> = rows.filter(|held| !held.is_empty()).collect();
    let width = groups.width();
    let mut out = vec![0; shuffles * width];
    parallel::map(out.chunks_mut(LANES * width.max(1)).enumerate(), |(batch, out)| {
        let mut counts = vec![[0; LANES]; width];
        deal(&members, total, flagged, random(seed, batch as u64), &mut counts);
        for (at, out) in out.iter_mut().enumerate() {
            *out = counts[at % width][at / width];
        }
    });
    Ok(out)
}

/// Selection sampling: each row is flagged with probability decisions left / rows left.
#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2"))]
fn deal(members: &[&[u32]], total: u32, flagged: u32, stream: u64, counts: &mut [[u32; LANES]]) {
    let mut left = [flagged; LANES];
    for (dealt, &groups) in (0..).zip(members) {
        let rows_left = u64::from(total) - dealt;
        let mut hits = [0; LANES];
        for lane in 0..LANES {
            let draw = random(stream, dealt * LANES as u64 + lane as u64) >> 32;
            hits[lane] = u32::from((((draw * rows_left) >> 32) as u32) < left[lane]);
            left[lane] -= hits[lane];
        }
        for &group in groups {
            counts[group as usize].iter_mut().zip(hits).for_each(|(count, hit)| *count += hit);
        }
    }
}
