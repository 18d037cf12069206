use std::fs::File;
use std::path::PathBuf;

use evenhand_core::vectors::{Format, read, write};
use numpy::{PyReadonlyArray2, PyReadwriteArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;

use super::{raise, run};

#[pyclass(module = "evenhand._core.vectors")]
pub struct Reader(read::Reader);

#[pymethods]
impl Reader {
    #[new]
    fn new(
        py: Python<'_>,
        path: PathBuf,
        limit: Option<usize>,
        replace_invalid: bool,
    ) -> PyResult<Self> {
        let options = read::Options { limit, replace_invalid };
        run(py, || read::Reader::new(File::open(path)?, options)).map(Self)
    }

    #[getter]
    fn format(&self) -> &'static str {
        match self.0.format() {
            Format::Binary => "binary",
            Format::Text => "text",
            Format::Glove => "glove",
        }
    }

    #[getter]
    fn dims(&self) -> usize {
        self.0.dims()
    }

    #[getter]
    fn pending(&self) -> usize {
        self.0.pending()
    }

    #[getter]
    fn finished(&self) -> bool {
        self.0.finished()
    }

    fn expected_rows(&self, file_size: u64) -> usize {
        self.0.expected_rows(file_size)
    }

    fn read(
        &mut self,
        py: Python<'_>,
        mut out: PyReadwriteArray2<'_, f32>,
    ) -> PyResult<Vec<String>> {
        let out = out.as_slice_mut()?;
        run(py, || self.0.read(out))
    }
}

#[pyclass(module = "evenhand._core.vectors")]
pub struct Writer(write::Writer<File>);

#[pymethods]
impl Writer {
    #[new]
    fn new(path: PathBuf, format: &str, gzip: bool, shape: [usize; 2]) -> PyResult<Self> {
        let format = match format {
            "binary" => Format::Binary,
            "text" => Format::Text,
            "glove" => Format::Glove,
            _ => return Err(PyValueError::new_err("the format must be binary, text or glove")),
        };
        write::Writer::new(File::create(path)?, format, gzip, shape).map(Self).map_err(raise)
    }

    fn write(
        &mut self,
        py: Python<'_>,
        words: Vec<PyBackedStr>,
        rows: PyReadonlyArray2<'_, f32>,
    ) -> PyResult<()> {
        let rows = rows.as_slice()?;
        run(py, || self.0.write(&words, rows))
    }

    fn finish(&mut self, py: Python<'_>) -> PyResult<()> {
        run(py, || self.0.finish())
    }
}
