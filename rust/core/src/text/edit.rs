//! Variants of a text, with everything but the edited places left as it was written.

use std::ops::Range;

use super::tokens::{Key, scan};

/// `text` with each span replaced. The spans are in order. A place whose replacement is empty is
/// closed up without joining its neighbours into one word.
pub fn replace<'a>(text: &str, edits: impl IntoIterator<Item = (Range<usize>, &'a str)>) -> String {
    let mut out = String::with_capacity(text.len());
    let mut at = 0;
    for (span, new) in edits {
        // The terms that one ligature stands for share its span.
        out.push_str(&text[at..span.start.max(at)]);
        out.push_str(new);
        at = at.max(span.end);
        if new.is_empty() {
            let open = out.is_empty() || out.ends_with(char::is_whitespace);
            let rest = &text[at..];
            if open && rest.starts_with(' ') {
                at += 1;
            } else if rest.is_empty() {
                out.truncate(out.trim_end_matches(' ').len());
            } else if out.ends_with(is_spaced_letter) && rest.starts_with(is_spaced_letter) {
                out.push(' ');
            }
        }
    }
    out + &text[at..]
}

fn is_spaced_letter(c: char) -> bool {
    use super::chars::Class::{Compatibility, Ignored, Letter, Mark};
    c == '&'
        || c == ';'
        || matches!(super::chars::class(c), Letter(_) | Mark | Ignored | Compatibility)
}

/// `text` without any occurrence of the given terms.
pub fn without_terms(text: &str, terms: &[Key]) -> String {
    let mut spans = Vec::new();
    scan(text, |token| {
        if terms.contains(&token.key) {
            spans.push((token.span, ""));
        }
    });
    replace(text, spans)
}
