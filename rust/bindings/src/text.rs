//! `evenhand._core.text`.

use evenhand_core::parallel;
use evenhand_core::text::{edit, packed, phrases, quotes, terms, tokens};
use numpy::{IntoPyArray, PyArray1, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyList, PyString};

use crate::convert::{Rows, Texts};

type Packed<'py> = (Bound<'py, PyArray1<i64>>, Bound<'py, PyArray1<u8>>);

#[pyfunction]
fn tokenize(text: &str) -> Vec<String> {
    tokens::terms(text)
}

/// The texts of a list in Arrow's layout, or `None` if it holds anything but valid strings.
#[pyfunction]
fn pack<'py>(texts: &Bound<'py, PyList>) -> Option<Packed<'py>> {
    let py = texts.py();
    let mut offsets = Vec::with_capacity(texts.len() + 1);
    offsets.push(0);
    let mut end = 0;
    for text in texts {
        end += text.cast::<PyString>().ok()?.to_str().ok()?.len();
        offsets.push(end as i64);
    }
    // numpy asks for huge pages, which makes filling a large buffer several times as quick.
    let content = PyArray1::zeros(py, end, false);
    let mut writer = content.readwrite();
    let mut rest = writer.as_slice_mut().ok()?;
    for text in texts {
        let text = text.cast::<PyString>().ok()?.to_str().ok()?;
        rest.split_off_mut(..text.len())?.copy_from_slice(text.as_bytes());
    }
    Some((offsets.into_pyarray(py), content))
}

#[pyfunction]
fn term_index<'py>(
    py: Python<'py>,
    texts: Texts,
) -> PyResult<(Packed<'py>, Bound<'py, PyArray1<i64>>, Rows<'py>)> {
    let terms::TermIndex { terms, holders, starts, ids } = texts.with(py, terms::index_terms)?;
    let terms = (terms.offsets.into_pyarray(py), terms.bytes.into_pyarray(py));
    Ok((terms, holders.into_pyarray(py), (starts.into_pyarray(py), ids.into_pyarray(py))))
}

#[pyfunction]
fn without_terms(py: Python, texts: Texts, terms: Vec<Vec<String>>) -> PyResult<Vec<String>> {
    texts.with(py, |texts| {
        let edited = |(text, terms): (&&str, &Vec<String>)| {
            let keys: Vec<_> = terms.iter().map(|term| tokens::key_of(term.as_bytes())).collect();
            edit::without_terms(text, &keys)
        };
        let jobs = texts.chunks(1_024).zip(terms.chunks(1_024));
        let parts = parallel::map(jobs, |(texts, terms)| {
            texts.iter().zip(terms).map(edited).collect::<Vec<_>>()
        });
        parts.into_iter().flatten().collect()
    })
}

#[pyfunction]
fn csv_rows(
    py: Python,
    block: &[u8],
    delimiter: u8,
) -> (usize, usize, bool, Option<usize>, Option<usize>) {
    let rows = py.detach(|| quotes::rows(block, delimiter));
    (rows.end, rows.lines, rows.quoted, rows.stray, rows.open)
}

#[pyfunction]
fn is_utf8(py: Python, block: &[u8], end: usize) -> bool {
    py.detach(|| block.get(..end).is_some_and(packed::is_utf8))
}

#[pyclass(frozen, module = "evenhand._core.text")]
pub struct Phrases(pub phrases::Phrases);

#[pymethods]
impl Phrases {
    #[new]
    fn new(phrases: Vec<String>) -> Self {
        Self(phrases::Phrases::new(&phrases))
    }

    fn find(&self, text: &str) -> Vec<(u32, usize, usize)> {
        let mut places = Places::new(text);
        let found = self.0.find(text).into_iter();
        found.map(|m| (m.phrase, places.at(m.span.start), places.at(m.span.end))).collect()
    }

    fn find_all<'py>(&self, py: Python<'py>, texts: Texts) -> PyResult<Rows<'py>> {
        let (starts, ids) = texts.with(py, |texts| self.0.find_all(texts))?;
        Ok((starts.into_pyarray(py), ids.into_pyarray(py)))
    }
}

/// Turns byte offsets into the character offsets that Python uses. Quick when they come in order.
pub struct Places<'a> {
    text: &'a str,
    byte: usize,
    char: usize,
}

impl<'a> Places<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, byte: 0, char: 0 }
    }

    pub fn at(&mut self, byte: usize) -> usize {
        let between = self.text[self.byte.min(byte)..self.byte.max(byte)].chars().count();
        self.char = if byte < self.byte { self.char - between } else { self.char + between };
        self.byte = byte;
        self.char
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(tokenize, module)?)?;
    module.add_function(wrap_pyfunction!(without_terms, module)?)?;
    module.add_function(wrap_pyfunction!(csv_rows, module)?)?;
    module.add_function(wrap_pyfunction!(is_utf8, module)?)?;
    module.add_function(wrap_pyfunction!(pack, module)?)?;
    module.add_function(wrap_pyfunction!(term_index, module)?)?;
    module.add_class::<Phrases>()
}
