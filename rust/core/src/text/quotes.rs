//! Where the rows of a CSV block end, given that a quoted cell may hold line breaks.

use memchr::{memchr, memchr_iter, memrchr2};

#[derive(Debug, Default, PartialEq)]
pub struct Rows {
    /// The place after the last line break outside quotes.
    pub end: usize,
    /// The line feeds before `end`.
    pub lines: usize,
    /// Whether any cell is quoted as it should be.
    pub quoted: bool,
    /// The quote that opens a cell and closes before the cell's end, if there is one.
    pub stray: Option<usize>,
    /// The quote that opens a cell and has not closed when the block ends.
    pub open: Option<usize>,
}

/// Scans a block that starts at a row, up to its first stray or open quote.
pub fn rows(block: &[u8], delimiter: u8) -> Rows {
    let is_edge = |byte: &u8| [delimiter, b'\r', b'\n'].contains(byte);
    let next_quote = |from: usize| memchr(b'"', &block[from..]).map(|at| from + at);
    let (mut found, mut at) = (Rows::default(), 0);
    loop {
        let quote = next_quote(at);
        if let Some(line) = memrchr2(b'\n', b'\r', &block[at..quote.unwrap_or(block.len())]) {
            found.end = at + line + 1;
        }
        let Some(quote) = quote else { break };
        at = quote + 1;
        if !block[..quote].last().is_none_or(is_edge) {
            continue;
        }
        let mut close = next_quote(at);
        while let Some(doubled) = close.filter(|&close| block.get(close + 1) == Some(&b'"')) {
            close = next_quote(doubled + 2);
        }
        let Some(close) = close else {
            found.open = Some(quote);
            break;
        };
        at = close + 1;
        if !block[at..].iter().find(|&&byte| byte != b' ').is_none_or(is_edge) {
            found.stray = Some(quote);
            break;
        }
        found.quoted = true;
    }
    found.lines = memchr_iter(b'\n', &block[..found.end]).count();
    found
}
