use evenhand_core::vectors::cosine;
use evenhand_core::vectors::permutation::Split;
use evenhand_core::vectors::project::Projection;
use numpy::{
    PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArray2, PyUntypedArrayMethods,
};
use pyo3::prelude::*;

use super::{raise, run};
use crate::convert::detached;

type Matrix<'py> = PyReadonlyArray2<'py, f32>;

#[pyfunction]
pub fn project(
    py: Python<'_>,
    source: Option<Matrix<'_>>,
    mut out: PyReadwriteArray2<'_, f32>,
    basis: Matrix<'_>,
    readout: Matrix<'_>,
    offsets: PyReadonlyArray1<'_, f32>,
) -> PyResult<()> {
    let (basis, readout, offsets) = (basis.as_slice()?, readout.as_slice()?, offsets.as_slice()?);
    let projection = Projection::new(basis, readout, offsets, out.shape()[1]).map_err(raise)?;
    let (source, out) = (source.as_ref().map(Matrix::as_slice).transpose()?, out.as_slice_mut()?);
    run(py, || projection.apply(source, out))
}

#[pyfunction]
pub fn unit_sums<'py>(
    py: Python<'py>,
    sets: Vec<Matrix<'py>>,
    dims: usize,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let sets = sets.iter().map(Matrix::as_slice).collect::<Result<Vec<_>, _>>()?;
    Ok(PyArray1::from_vec(py, run(py, || cosine::unit_sums(&sets, dims))?))
}

#[pyfunction]
pub fn unit_dots<'py>(
    py: Python<'py>,
    rows: Matrix<'py>,
    directions: Matrix<'py>,
) -> PyResult<Bound<'py, PyArray1<f32>>> {
    let (dims, rows, directions) = (rows.shape()[1], rows.as_slice()?, directions.as_slice()?);
    let dots = run(py, || cosine::unit_dots(rows, directions, dims))?;
    Ok(PyArray1::from_vec(py, dots))
}

#[pyfunction]
pub fn count_splits(
    py: Python<'_>,
    scores: PyReadonlyArray1<'_, f64>,
    size: usize,
    draws: Option<usize>,
    seed: u64,
) -> PyResult<(u64, u64, u64)> {
    let split = Split::new(scores.as_slice()?, size);
    let tally = detached(py, || draws.map_or_else(|| split.exact(), |n| split.sampled(n, seed)))?;
    Ok((tally.splits, tally.greater, tally.further))
}
