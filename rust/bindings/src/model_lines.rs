//! Decisions as JSON Lines, for tables too large to go through Python one row at a time.

use std::fmt::Write;

use evenhand_core::model::explain::{Explainer, Reason, Tags};
use evenhand_core::model::scorer::Scorer;
use evenhand_core::parallel;
use pyo3::FromPyObject;

use crate::text::Places;

/// The threshold, the model's id as a JSON string, and the most reasons.
#[derive(FromPyObject)]
pub struct Format(f64, String, usize);

/// A line for each text: its row number, and then the fields of `Decision.to_dict`.
///
/// `tags` is empty or has each text's, with names that are escaped for JSON.
pub fn json_lines(
    scorer: Scorer,
    texts: &[&str],
    rows: &[i64],
    tags: &[Tags],
    format: &Format,
) -> Vec<u8> {
    let Format(threshold, model_id, most) = format;
    let parts = parallel::map(parallel::by_size(texts, 1 << 15), |places| {
        let (mut explainer, mut out, none) = (Explainer::default(), String::new(), Tags::default());
        for (at, row) in places.clone().zip(rows.iter().skip(places.start)) {
            let text = texts[at];
            let (score, reasons) =
                explainer.explain(scorer, text, tags.get(at).unwrap_or(&none), *most);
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
    for (at, Reason { name, change, spans }) in reasons.iter().enumerate() {
        // A term holds letters, digits and emoji alone, so it needs no escapes.
        let kind = if spans.is_empty() { "tag" } else { "term" };
        out.extend([comma(at), r#"{"name": ""#, name, r#"", "kind": ""#, kind]);
        _ = write!(out, r#"", "change": {change:?}, "spans": ["#);
        for (at, span) in spans.iter().enumerate() {
            _ = write!(out, "{}[{}, {}]", comma(at), places.at(span.start), places.at(span.end));
        }
        out.push_str("]}");
    }
}
