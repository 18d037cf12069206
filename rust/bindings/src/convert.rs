//! Arguments that several bindings take.

use evenhand_core::interrupt;
use evenhand_core::sets::{Invalid, Sets};
use evenhand_core::text::packed;
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::PyList;

/// A CSR matrix's row starts and column indices.
pub type Rows<'py> = (Bound<'py, PyArray1<i64>>, Bound<'py, PyArray1<u32>>);

pub fn value_error(Invalid(why): Invalid) -> PyErr {
    PyValueError::new_err(why)
}

/// Runs `work` without the GIL. A signal such as Ctrl-C ends it at its next checkpoint.
pub fn detached<R: Send>(py: Python, work: impl FnOnce() -> R + Send) -> PyResult<R> {
    let signal = || Python::attach(|py| py.check_signals().err()).map(|error| Box::new(error) as _);
    py.detach(|| interrupt::watching(signal, work)).map_err(|cause| match cause.downcast() {
        Ok(error) => *error,
        Err(_) => PyRuntimeError::new_err("Evenhand's core failed; this is a bug in Evenhand."),
    })
}

/// A batch of texts, uncopied: a list of `str`, or the offsets and bytes of an Arrow array.
pub enum Texts<'py> {
    List(Vec<PyBackedStr>),
    Arrow(PyReadonlyArray1<'py, i64>, PyReadonlyArray1<'py, u8>),
}

impl<'py> FromPyObject<'_, 'py> for Texts<'py> {
    type Error = PyErr;

    fn extract(texts: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        if texts.is_instance_of::<PyList>() {
            return texts.extract().map(Self::List);
        }
        let (offsets, bytes) = texts.extract()?;
        Ok(Self::Arrow(offsets, bytes))
    }
}

impl Texts<'_> {
    /// Runs `work` on the texts without the GIL.
    pub fn with<R: Send>(&self, py: Python, work: impl FnOnce(&[&str]) -> R + Send) -> PyResult<R> {
        match self {
            Self::List(texts) => {
                detached(py, || work(&texts.iter().map(|text| &**text).collect::<Vec<_>>()))
            }
            Self::Arrow(offsets, bytes) => {
                let (offsets, bytes) = (offsets.as_slice()?, bytes.as_slice()?);
                detached(py, || Ok(work(&packed::unpack(offsets, bytes)?)))?.map_err(value_error)
            }
        }
    }
}

/// A CSR matrix's row starts, column indices and width.
#[derive(FromPyObject)]
pub struct Csr<'py>(PyReadonlyArray1<'py, i64>, PyReadonlyArray1<'py, u32>, usize);

impl Csr<'_> {
    pub fn width(&self) -> usize {
        self.2
    }

    /// Runs `work` on the sets without the GIL.
    pub fn with<R: Send>(
        &self,
        py: Python,
        work: impl FnOnce(Sets) -> Result<R, Invalid> + Send,
    ) -> PyResult<R> {
        let (starts, ids, width) = (self.0.as_slice()?, self.1.as_slice()?, self.2);
        detached(py, || work(Sets::new(starts, ids, width)?))?.map_err(value_error)
    }
}
