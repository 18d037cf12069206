//! Mean cosines without a pairwise matrix: the mean cosine of t to a set is `t·mean(unit rows)/‖t‖`.
//!
//! A zero row has cosine 0 to everything.

use pulp::{Arch, Simd, WithSimd};

use super::simd::{self, Directions};
use super::{Error, NOT_FINITE, rows_per_job};
use crate::parallel;

/// For each set, the sum of its rows, each made unit length first: sets by dimensions.
pub fn unit_sums(sets: &[&[f32]], dims: usize) -> Result<Vec<f64>, Error> {
    let mut totals = vec![0.0; sets.len() * dims];
    for (set, sum) in sweep(sets, dims, None)? {
        let total = &mut totals[set * dims..][..dims];
        total.iter_mut().zip(sum).for_each(|(total, part)| *total += f64::from(part));
    }
    Ok(totals)
}

/// The dot product of each row, made unit length, with each direction: rows by directions.
pub fn unit_dots(rows: &[f32], directions: &[f32], dims: usize) -> Result<Vec<f32>, Error> {
    Ok(sweep(&[rows], dims, Some(directions))?.into_iter().flat_map(|(_, dots)| dots).collect())
}

/// Each job's set and result. The sets share one team of threads, which costs as much to start as
/// a thousand rows do to read.
fn sweep(
    sets: &[&[f32]],
    dims: usize,
    directions: Option<&[f32]>,
) -> Result<Vec<(usize, Vec<f32>)>, Error> {
    if dims == 0 {
        return Err(Error::Invalid("the rows have no columns".into()));
    }
    let summing = directions.is_none();
    let directions = &Directions::new(directions.unwrap_or_default(), dims);
    let size = rows_per_job(dims * (directions.len / 8 + 1));
    let mut jobs = Vec::new();
    for (set, rows) in sets.iter().enumerate() {
        jobs.extend(rows.chunks(size * dims).enumerate().map(|(at, rows)| (set, at * size, rows)));
    }
    let work = |(set, first, rows)| {
        let done = Arch::new().dispatch(Job { rows, dims, directions, summing });
        done.map(|out| (set, out)).map_err(|row| Error::in_row(first + row, NOT_FINITE))
    };
    if sets.iter().map(|rows| rows.len()).sum::<usize>() <= size * dims {
        return jobs.into_iter().map(work).collect();
    }
    parallel::map(jobs.into_iter(), work).into_iter().collect()
}

struct Job<'a> {
    rows: &'a [f32],
    dims: usize,
    directions: &'a Directions,
    summing: bool,
}

impl WithSimd for Job<'_> {
    /// The sum or the dot products, or the first row that is not finite.
    type Output = Result<Vec<f32>, usize>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Self::Output {
        let mut out = if self.summing { simd::zero_sum(self.dims) } else { Vec::new() };
        let mut dots = vec![0.0; self.directions.len];
        let mut rescued;
        for (at, mut row) in self.rows.chunks_exact(self.dims).enumerate() {
            let mut square = simd::dots(simd, row, self.directions, &mut dots);
            if !simd::is_ordinary(square) {
                rescued = row.to_vec();
                simd::rescue(&mut rescued).ok_or(at)?;
                (row, square) = (&rescued, 1.0);
                simd::dots(simd, row, self.directions, &mut dots);
            }
            let factor = square.sqrt().recip();
            if self.summing {
                simd::accumulate(simd, &mut out, row, factor);
            } else {
                out.extend(dots.iter().map(|dot| dot * factor));
            }
        }
        Ok(out)
    }
}
