//! `evenhand._core.model`.

use std::ops::Range;

use evenhand_core::model::ngrams::{self, Head, INPUTS};
use evenhand_core::model::offset::{self, Shape};
use evenhand_core::model::scorer::{Scorer, sigmoid};
use evenhand_core::model::{explain, features};
use evenhand_core::text::edit;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::convert::{Texts, detached, value_error};
use crate::model_lines::{Format, json_lines};
use crate::text::{Phrases, Places};

type Array<'py, T> = Bound<'py, PyArray1<T>>;
type Held<'py> = (Array<'py, u64>, Array<'py, i64>, Array<'py, u32>);
type Weights<'py> = (PyReadonlyArray1<'py, u64>, PyReadonlyArray1<'py, f32>);
type Extras<'py> = Option<PyReadonlyArray1<'py, f64>>;
type Reason = (String, f64, Vec<(usize, usize)>);

/// A shorter text is done in less time than handing the GIL over and back can take.
const BYTES_WORTH_RELEASING: usize = 2_000;

fn slice<'a>(extras: &'a Extras) -> PyResult<&'a [f64]> {
    Ok(extras.as_ref().map(|extras| extras.as_slice()).transpose()?.unwrap_or_default())
}

fn in_chars(places: &mut Places, span: Range<usize>) -> (usize, usize) {
    (places.at(span.start), places.at(span.end))
}

#[pyfunction]
fn index<'py>(py: Python<'py>, texts: Texts) -> PyResult<([Held<'py>; 3], Array<'py, f64>)> {
    let index = texts.with(py, features::index)?;
    let held = [index.words, index.pairs, index.grams].map(|held| {
        (held.hashes.into_pyarray(py), held.starts.into_pyarray(py), held.ids.into_pyarray(py))
    });
    Ok((held, index.shares.into_pyarray(py)))
}

#[pyfunction]
fn fingerprints<'py>(py: Python<'py>, texts: Texts) -> PyResult<Array<'py, u64>> {
    Ok(texts.with(py, features::fingerprints)?.into_pyarray(py))
}

#[pyfunction]
fn tokens(py: Python, text: &str) -> PyResult<Vec<(String, (usize, usize))>> {
    detached(py, || {
        let mut places = Places::new(text);
        let all = explain::tokens(text).into_iter();
        all.map(|(term, span)| (term, in_chars(&mut places, span))).collect()
    })
}

#[pyfunction]
fn without_phrases(py: Python, texts: Texts, phrases: &Phrases) -> PyResult<Vec<String>> {
    let cut = |text: &&str| {
        let mut text = text.to_string();
        // Closing one gap can bring the words of another phrase together.
        for _ in 0..8 {
            let found = phrases.0.find(&text);
            if found.is_empty() {
                break;
            }
            text = edit::replace(&text, found.into_iter().map(|found| (found.span, "")));
        }
        text
    };
    texts.with(py, |texts| texts.iter().map(cut).collect())
}

#[pyclass(frozen, module = "evenhand._core.model")]
struct Offset(offset::Offset);

#[pymethods]
impl Offset {
    #[new]
    fn new(
        phrases: Vec<String>,
        terms: Vec<(u32, f64)>,
        groups: Vec<f64>,
        limits: (f64, f64),
        pivot: f64,
        reach: f64,
    ) -> PyResult<Self> {
        let shape = Shape { least: limits.0, most: limits.1, pivot, reach };
        offset::Offset::new(&phrases, terms, groups, shape).map(Self).map_err(value_error)
    }

    fn apply<'py>(
        &self,
        py: Python<'py>,
        texts: Texts,
        logits: PyReadonlyArray1<f64>,
    ) -> PyResult<Array<'py, f64>> {
        let logits = logits.as_slice()?;
        Ok(texts.with(py, |texts| self.0.apply(texts, logits))?.into_pyarray(py))
    }
}

#[pyclass(frozen, module = "evenhand._core.model")]
struct Ngrams(ngrams::Ngrams);

impl Ngrams {
    fn with<'a>(&'a self, offset: Option<&'a Offset>) -> Scorer<'a> {
        Scorer { ngrams: &self.0, offset: offset.map(|offset| &offset.0) }
    }
}

#[pymethods]
impl Ngrams {
    #[new]
    fn new(
        py: Python,
        tables: [Weights; 3],
        bias: f64,
        slopes: [f64; INPUTS],
        long: usize,
        window: usize,
        penalty: f64,
    ) -> PyResult<Self> {
        let table = |at: usize| PyResult::Ok((tables[at].0.as_slice()?, tables[at].1.as_slice()?));
        let tables = [table(0)?, table(1)?, table(2)?];
        let head = Head { bias, slopes, long, window, penalty };
        detached(py, || ngrams::Ngrams::new(tables, head))?.map(Self).map_err(value_error)
    }

    fn head_inputs<'py>(&self, py: Python<'py>, texts: Texts) -> PyResult<Array<'py, f64>> {
        let inputs = texts.with(py, |texts| self.with(None).head_inputs(texts))?;
        Ok(inputs.into_flattened().into_pyarray(py))
    }

    fn logits<'py>(
        &self,
        py: Python<'py>,
        texts: Texts,
        extras: Extras,
    ) -> PyResult<Array<'py, f64>> {
        let (scorer, extras) = (self.with(None), slice(&extras)?);
        Ok(texts.with(py, |texts| scorer.logits(texts, extras, |logit| logit))?.into_pyarray(py))
    }

    fn scores<'py>(
        &self,
        py: Python<'py>,
        texts: Texts,
        extras: Extras,
        offset: Option<&Offset>,
    ) -> PyResult<Array<'py, f64>> {
        let (scorer, extras) = (self.with(offset), slice(&extras)?);
        Ok(texts.with(py, |texts| scorer.logits(texts, extras, sigmoid))?.into_pyarray(py))
    }

    fn explain(
        &self,
        py: Python,
        text: &str,
        tags: explain::Tags,
        offset: Option<&Offset>,
        most: usize,
    ) -> PyResult<(f64, Vec<Reason>)> {
        let scorer = self.with(offset);
        let work = || {
            let (score, reasons) = explain::Explainer::default().explain(scorer, text, &tags, most);
            let mut places = Places::new(text);
            let plain = reasons.into_iter().map(|reason| {
                let spans = reason.spans.into_iter().map(|span| in_chars(&mut places, span));
                (reason.name, reason.change, spans.collect())
            });
            (score, plain.collect())
        };
        if text.len() < BYTES_WORTH_RELEASING { Ok(work()) } else { detached(py, work) }
    }

    fn json_lines(
        &self,
        py: Python,
        texts: Texts,
        rows: Vec<i64>,
        tags: Vec<explain::Tags>,
        offset: Option<&Offset>,
        format: Format,
    ) -> PyResult<Vec<u8>> {
        let scorer = self.with(offset);
        texts.with(py, |texts| json_lines(scorer, texts, &rows, &tags, &format))
    }

    fn term_changes<'py>(
        &self,
        py: Python<'py>,
        texts: Texts,
        extras: Extras,
        offset: Option<&Offset>,
    ) -> PyResult<Option<(Vec<String>, Array<'py, f64>)>> {
        let (scorer, extras) = (self.with(offset), slice(&extras)?);
        let changes = texts.with(py, |texts| explain::term_changes(scorer, texts, extras))?;
        Ok(changes.map(|changes| {
            let (terms, sums): (Vec<_>, Vec<_>) = changes.into_iter().unzip();
            (terms, sums.into_flattened().into_pyarray(py))
        }))
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("LENGTH_POWER", ngrams::LENGTH_POWER)?;
    module.add_function(wrap_pyfunction!(index, module)?)?;
    module.add_function(wrap_pyfunction!(fingerprints, module)?)?;
    module.add_function(wrap_pyfunction!(tokens, module)?)?;
    module.add_function(wrap_pyfunction!(without_phrases, module)?)?;
    module.add_class::<Offset>()?;
    module.add_class::<Ngrams>()
}
