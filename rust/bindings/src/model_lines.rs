//! Decisions as JSON Lines, for tables too large to go through Python one row at a time.

use std::fmt::Write;

use evenhand_core::model::explain::{Explainer, Reason};
use evenhand_core::model::scorer::Scorer;
use evenhand_core::parallel;
use pyo3::FromPyObject;

use crate::text::Places;

/// The threshold, the model's id as a JSON string, and the most reasons.
#[derive(FromPyObject)]
pub struct Format(f64, String, usize);

/// A line for each text: its row number, and then the fields of `Decision.to_dict`.
pub fn json_lines(scorer: Scorer, texts: &[&str], rows: &[i64], format: &Format) -> Vec<u8> {
    let Format(threshold, model_id, most) = format;
    let parts = parallel::map(texts.chunks(256).zip(rows.chunks(256)), |(texts, rows)| {
        let (mut explainer, mut out) = (Explainer::default(), String::new());
        for (text, row) in texts.iter().zip(rows) {
            let (score, reasons) = explainer.explain(scorer, text, 0.0, *most);
            let flagged = score >= *threshold;
            _ = write!(out, r#"{{"row": {row}, "score": {score:?}, "flagged": {flagged}, "#);
            out.push_str(r#""reasons": ["#);
            write_reasons(&mut out, text, &reasons);
            out.extend([r#"], "model_id": "#, model_id, "}\n"]);
        }
        out.into_bytes()
    });
    parts.concat()
}

fn write_reasons(out: &mut String, text: &str, reasons: &[Reason]) {
    let mut places = Places::new(text);
    let comma = |at: usize| if at > 0 { ", " } else { "" };
    for (at, Reason { term, change, spans }) in reasons.iter().enumerate() {
        // A term holds letters, digits and emoji alone, so it needs no escapes.
        out.extend([comma(at), r#"{"name": ""#, term, r#"", "kind": "term", "change": "#]);
        _ = write!(out, r#"{change:?}, "spans": ["#);
        for (at, span) in spans.iter().enumerate() {
            _ = write!(out, "{}[{}, {}]", comma(at), places.at(span.start), places.at(span.end));
        }
        out.push_str("]}");
    }
}
