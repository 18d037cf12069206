//! Takes a subspace out of every row and renormalises, while the row is in cache.

use pulp::{Arch, Simd, WithSimd};

use super::simd::{self, Directions};
use super::{Error, NOT_FINITE, rows_per_job};
use crate::parallel;

/// A row left shorter than this share of its length lay inside the subspace: the rest is rounding.
const VANISHED: f32 = 1e-5;

/// For a unit row x: `y = x − Σ_k (x·readout_k − offset_k) basis_k`, then `y / ‖y‖`.
///
/// With no directions, it only makes rows unit length. Zero rows stay zero.
pub struct Projection {
    basis: Directions,
    readout: Directions,
    offsets: Vec<f32>,
    dims: usize,
}

impl Projection {
    pub fn new(
        basis: &[f32],
        readout: &[f32],
        offsets: &[f32],
        dims: usize,
    ) -> Result<Self, Error> {
        if dims == 0 || basis.len() != offsets.len() * dims || readout.len() != basis.len() {
            return Err(Error::Invalid("the subspace does not fit the rows".into()));
        }
        let (basis, readout) = (Directions::new(basis, dims), Directions::new(readout, dims));
        Ok(Self { basis, readout, offsets: offsets.to_vec(), dims })
    }

    /// Writes the projected rows of `source` to `rows`, or with no source works in place.
    pub fn apply(&self, source: Option<&[f32]>, rows: &mut [f32]) -> Result<(), Error> {
        if !rows.len().is_multiple_of(self.dims) || source.is_some_and(|s| s.len() != rows.len()) {
            return Err(Error::Invalid("the rows do not fit the output".into()));
        }
        // Two jobs seldom share a huge page of the output, so neither waits for the other's fault.
        let size = 4 * rows_per_job(self.dims);
        let jobs = rows.chunks_mut(size * self.dims).enumerate();
        let done = parallel::map(jobs, |(job, rows)| {
            let source = source.map(|all| &all[job * size * self.dims..][..rows.len()]);
            Arch::new()
                .dispatch(Job { projection: self, source, rows })
                .map_err(|row| Error::in_row(job * size + row, NOT_FINITE))
        });
        done.into_iter().collect()
    }
}

struct Job<'a> {
    projection: &'a Projection,
    source: Option<&'a [f32]>,
    rows: &'a mut [f32],
}

impl WithSimd for Job<'_> {
    /// The error is the first row that is not finite.
    type Output = Result<(), usize>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Self::Output {
        let Projection { basis, readout, offsets, dims } = self.projection;
        let mut weights = vec![0.0; offsets.len()];
        let batch = (1 << 16) / dims + 1;
        for at in 0..self.rows.len() / dims {
            // A batch stays in cache, and is copied much faster than its rows one by one.
            if let Some(source) = self.source.filter(|_| at % batch == 0) {
                let part = at * dims..source.len().min((at + batch) * dims);
                self.rows[part.clone()].copy_from_slice(&source[part]);
            }
            let row = &mut self.rows[at * dims..][..*dims];
            let mut before = simd::dots(simd, row, readout, &mut weights);
            if !simd::is_ordinary(before) {
                simd::rescue(row).ok_or(at)?;
                before = simd::dots(simd, row, readout, &mut weights);
            }
            // The row keeps its length until the last step, so the offsets are scaled to it.
            let length = before.sqrt();
            for (weight, offset) in weights.iter_mut().zip(offsets) {
                *weight = offset * length - *weight;
            }
            let after = simd::add(simd, row, basis, &weights).sqrt();
            if !after.is_finite() {
                return Err(at);
            } else if after > VANISHED * length {
                simd::scale(simd, row, after.recip());
            } else {
                row.fill(0.0);
            }
        }
        Ok(())
    }
}
