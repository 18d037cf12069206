//! `evenhand._core.vectors`. Matrices are C-contiguous float32.

use evenhand_core::vectors::Error;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::convert::detached;

mod files;
mod kernels;

fn raise(error: Error) -> PyErr {
    match error {
        Error::Io(error) => error.into(),
        Error::Invalid(cause) => PyValueError::new_err(cause),
    }
}

fn run<R: Send>(py: Python, work: impl FnOnce() -> Result<R, Error> + Send) -> PyResult<R> {
    detached(py, work)?.map_err(raise)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<files::Reader>()?;
    module.add_class::<files::Writer>()?;
    module.add_function(wrap_pyfunction!(kernels::project, module)?)?;
    module.add_function(wrap_pyfunction!(kernels::unit_sums, module)?)?;
    module.add_function(wrap_pyfunction!(kernels::unit_dots, module)?)?;
    module.add_function(wrap_pyfunction!(kernels::count_splits, module)?)
}
