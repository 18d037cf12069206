//! What kind of vector file this is, told from its first bytes and never from its name.

use std::cmp::Reverse;
use std::ops::Range;

use super::{Error, text};

pub const MAX_ROWS: usize = 100_000_000;
pub const MAX_DIMS: usize = 16_384;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// word2vec's binary format.
    Binary,
    /// word2vec's text format, which is also fastText's `.vec`.
    Text,
    /// Text with no header.
    Glove,
}

#[derive(Debug, Clone, Copy)]
pub struct Layout {
    pub format: Format,
    pub dims: usize,
    /// What the header says, if there is one.
    pub rows: Option<usize>,
}

const FASTTEXT: &str = "it is a fastText model, not a vector file; give the .vec file made with it";
const UTF16: &str = "it is UTF-16 text; save it as UTF-8";
const OTHER_FILES: [(&[u8], &str); 8] = [
    (b"\xba\x16\x4f\x2f", FASTTEXT),
    (b"PK\x03\x04", "it is a zip archive; unpack it first"),
    (b"BZh91AY", "it is compressed with bzip2; unpack it first"),
    (b"\xfd7zXZ", "it is compressed with xz; unpack it first"),
    (b"\x93NUMPY", "it is a NumPy array, which has no words; use Vectors(words, matrix)"),
    (b"\x80", "it is a pickle, which is never opened; use gensim's save_word2vec_format"),
    (b"\xff\xfe", UTF16),
    (b"\xfe\xff", UTF16),
];

fn refuse<T>(cause: impl Into<String>) -> Result<T, Error> {
    Err(Error::Invalid(cause.into()))
}

impl Layout {
    /// The layout, and where the first row starts.
    pub fn detect(start: &[u8]) -> Result<(Self, usize), Error> {
        if let Some((_, cause)) = OTHER_FILES.iter().find(|(magic, _)| start.starts_with(magic)) {
            return refuse(*cause);
        }
        // Older fastText models have no magic number. Their seventh and eighth fields are enums.
        if let Some([1..=4, 0, 0, 0, 1..=3, 0, 0, 0]) = start.get(24..32)
            && start[2..4] == [0, 0]
        {
            return refuse(FASTTEXT);
        }
        let body = start.strip_prefix(b"\xef\xbb\xbf").unwrap_or(start);
        let Some(first) = lines(body).next() else { return refuse("it is empty") };
        let Some((rows, dims)) = header(&body[first.clone()]) else {
            return match usual_count(body).0 {
                0 => refuse("its rows are not a word and then numbers, with spaces between them"),
                dims => Self::checked(Format::Glove, dims, None, start.len() - body.len()),
            };
        };
        let body = &body[first.end..];
        let body = body.strip_prefix(b"\r\n").or(body.get(1..)).unwrap_or_default();
        let (usual, agreeing) = usual_count(body);
        let first_fits = lines(body).next().is_some_and(|l| text::count_numbers(&body[l]) >= dims);
        let format = if first_fits || reads_as_text(body) { Format::Text } else { Format::Binary };
        if format == Format::Text && usual > dims && agreeing >= rows.clamp(1, 2) {
            return refuse(format!("the header says {dims} dimensions, but rows have {usual}"));
        }
        Self::checked(format, dims, Some(rows), start.len() - body.len())
    }

    fn checked(
        format: Format,
        dims: usize,
        rows: Option<usize>,
        start: usize,
    ) -> Result<(Self, usize), Error> {
        match rows {
            Some(rows) if rows > MAX_ROWS => {
                refuse(format!("the header claims {rows} rows; the limit is {MAX_ROWS}"))
            }
            _ if !(1..=MAX_DIMS).contains(&dims) => {
                refuse(format!("it has {dims} dimensions; there must be 1 to {MAX_DIMS}"))
            }
            _ => Ok((Self { format, dims, rows }, start)),
        }
    }

    /// The whole rows in `bytes`, and where the rest starts. At the `end` of a text file, the rest
    /// is a row too.
    pub fn split(&self, bytes: &[u8], end: bool) -> (Vec<Range<usize>>, usize) {
        if self.format != Format::Binary {
            let last_break = memchr::memrchr2(b'\n', b'\r', bytes);
            let whole = if end { bytes.len() } else { last_break.map_or(0, |at| at + 1) };
            return (lines(&bytes[..whole]).collect(), whole);
        }
        let (mut rows, mut at) = (Vec::new(), 0);
        loop {
            at += bytes[at..].iter().take_while(|&&byte| byte == b'\n').count();
            match memchr::memchr(b' ', &bytes[at..]).map(|word| at + word + 1 + 4 * self.dims) {
                Some(next) if next <= bytes.len() => {
                    rows.push(at..next);
                    at = next;
                }
                _ => return (rows, at),
            }
        }
    }
}

/// The lines that are not blank.
fn lines(bytes: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    memchr::memchr2_iter(b'\n', b'\r', bytes)
        .chain([bytes.len()])
        .map(move |end| std::mem::replace(&mut start, end + 1)..end)
        .filter(|line| !bytes[line.clone()].trim_ascii_start().is_empty())
}

fn header(line: &[u8]) -> Option<(usize, usize)> {
    let mut fields = str::from_utf8(line).ok()?.split_ascii_whitespace();
    let (rows, dims) = (fields.next()?.parse().ok()?, fields.next()?.parse().ok()?);
    fields.next().is_none().then_some((rows, dims))
}

/// The most common count of numbers in the first lines, and how many lines have it. One line alone
/// can mislead: it may be cut, or its word may be `route 66`.
fn usual_count(bytes: &[u8]) -> (usize, usize) {
    let counts: Vec<_> = lines(bytes).take(15).map(|l| text::count_numbers(&bytes[l])).collect();
    let votes = counts.iter().map(|&n| (n, counts.iter().filter(|&&other| other == n).count()));
    votes.min_by_key(|&(count, votes)| (count == 0, Reverse(votes))).unwrap_or((0, 0))
}

fn reads_as_text(bytes: &[u8]) -> bool {
    let sample = &bytes[..bytes.len().min(4096)];
    str::from_utf8(sample).map_or_else(|error| error.error_len().is_none(), |_| true)
        && !sample.iter().any(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace())
}
