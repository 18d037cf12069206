//! Arguments that several bindings take.

use evenhand_core::sets::{Invalid, Sets};
use evenhand_core::text::packed;
use numpy::PyReadonlyArray1;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::PyList;

pub fn value_error(Invalid(why): Invalid) -> PyErr {
    PyValueError::new_err(why)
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
                Ok(py.detach(|| work(&texts.iter().map(|text| &**text).collect::<Vec<_>>())))
            }
            Self::Arrow(offsets, bytes) => {
                let (offsets, bytes) = (offsets.as_slice()?, bytes.as_slice()?);
                py.detach(|| Ok(work(&packed::unpack(offsets, bytes)?))).map_err(value_error)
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
        py.detach(|| work(Sets::new(starts, ids, width)?)).map_err(value_error)
    }
}
