//! `evenhand._core.stats`.

use evenhand_core::stats::{bootstrap, leave_one_out, shuffle};
use numpy::{IntoPyArray, PyArray2, PyArray3, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::convert::{Csr, Rows};

#[pyfunction]
fn count<'py>(
    py: Python<'py>,
    sets: Csr,
    kind_of_row: PyReadonlyArray1<u8>,
    kinds: u8,
) -> PyResult<Bound<'py, PyArray2<i64>>> {
    let (kind_of_row, kinds) = (kind_of_row.as_slice()?, kinds.into());
    let counts = sets.with(py, |sets| sets.count(kind_of_row, kinds))?;
    counts.into_pyarray(py).reshape([kinds, sets.width()])
}

#[pyfunction]
fn relabel<'py>(py: Python<'py>, sets: Csr, targets: PyReadonlyArray1<i32>) -> PyResult<Rows<'py>> {
    let targets = targets.as_slice()?;
    let (starts, ids) = sets.with(py, |sets| sets.relabel(targets))?;
    Ok((starts.into_pyarray(py), ids.into_pyarray(py)))
}

#[pyfunction]
fn leave_one_out_sums<'py>(
    py: Python<'py>,
    sets: Csr,
    used: PyReadonlyArray1<bool>,
    log_ratios: PyReadonlyArray1<f64>,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let (used, log_ratios) = (used.as_slice()?, log_ratios.as_slice()?);
    let sums = sets.with(py, |sets| leave_one_out::sums(sets, used, log_ratios))?;
    sums.into_flattened().into_pyarray(py).reshape([sets.width(), 3])
}

#[pyfunction]
fn bootstrap_sums<'py>(
    groups: Csr,
    positive: PyReadonlyArray1<'py, bool>,
    scores: PyReadonlyArray1<f64>,
    units: PyReadonlyArray1<u32>,
    threshold: f64,
    resamples: usize,
    seed: u64,
) -> PyResult<Bound<'py, PyArray3<f64>>> {
    let py = positive.py();
    let (positive, scores, units) = (positive.as_slice()?, scores.as_slice()?, units.as_slice()?);
    let sums = groups.with(py, |groups| {
        let rows = bootstrap::Rows { positive, scores, groups, units };
        bootstrap::sums(&rows, threshold, resamples, seed)
    })?;
    sums.into_pyarray(py).reshape([1 + resamples, groups.width() + 1, bootstrap::SUMS])
}

#[pyfunction]
fn shuffled_counts<'py>(
    py: Python<'py>,
    groups: Csr,
    among: PyReadonlyArray1<bool>,
    flagged: u32,
    shuffles: usize,
    seed: u64,
) -> PyResult<Bound<'py, PyArray2<u32>>> {
    let among = among.as_slice()?;
    let counts = groups.with(py, |sets| shuffle::counts(sets, among, flagged, shuffles, seed))?;
    counts.into_pyarray(py).reshape([shuffles, groups.width()])
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(count, module)?)?;
    module.add_function(wrap_pyfunction!(relabel, module)?)?;
    module.add_function(wrap_pyfunction!(leave_one_out_sums, module)?)?;
    module.add_function(wrap_pyfunction!(bootstrap_sums, module)?)?;
    module.add_function(wrap_pyfunction!(shuffled_counts, module)?)
}
