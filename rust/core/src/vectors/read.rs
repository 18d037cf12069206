//! Reads a vector file block by block. One thread fetches the next block while the others parse.

use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;

use flate2::bufread::MultiGzDecoder;

use super::layout::{Layout, MAX_ROWS};
use super::{Error, Format, NOT_FINITE, all_finite, text};
use crate::parallel;

/// Bytes in a block, and so the most that one row may take.
const BLOCK: usize = 4 << 20;
const VALUES_PER_JOB: usize = 1 << 14;

type Source = Box<dyn Read + Send + Sync>;

#[derive(Debug, Clone, Copy, Default)]
pub struct Options {
    /// Stop after this many rows.
    pub limit: Option<usize>,
    /// Put U+FFFD for invalid UTF-8 in a word, where the default is an error.
    pub replace_invalid: bool,
}

#[derive(Default)]
struct Block {
    bytes: Vec<u8>,
    rows: Vec<Range<usize>>,
    /// Where the part of a row that the next block completes starts.
    rest: usize,
    last: bool,
}

impl Block {
    /// Refills the block with `start` and then as much of the source as fits.
    fn fill(&mut self, start: &[u8], source: &mut Source) -> Result<(), Error> {
        self.bytes.resize(BLOCK, 0);
        self.bytes[..start.len()].copy_from_slice(start);
        let mut len = start.len();
        self.last = false;
        while len < BLOCK && !self.last {
            match source.read(&mut self.bytes[len..]) {
                Ok(read) => (len, self.last) = (len + read, read == 0),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) if error.raw_os_error().is_some() => return Err(error.into()),
                Err(error) => {
                    return Err(Error::Invalid(format!("its gzip is cut or damaged ({error})")));
                }
            }
        }
        self.bytes.truncate(len);
        Ok(())
    }

    fn split(&mut self, layout: &Layout) {
        (self.rows, self.rest) = layout.split(&self.bytes, self.last);
    }
}

pub struct Reader {
    source: Source,
    gzip: bool,
    layout: Layout,
    options: Options,
    block: Block,
    spare: Block,
    rows_read: usize,
    finished: bool,
}

enum Job<'a> {
    Fetch(&'a mut Block, &'a mut Source),
    Parse(usize, &'a [Range<usize>], &'a mut [f32]),
}

impl Reader {
    pub fn new(source: impl Read + Send + Sync + 'static, options: Options) -> Result<Self, Error> {
        let mut source = BufReader::with_capacity(1 << 16, source);
        let gzip = source.fill_buf()?.starts_with(b"\x1f\x8b");
        let mut source: Source =
            if gzip { Box::new(MultiGzDecoder::new(source)) } else { Box::new(source) };
        let mut block = Block::default();
        block.fill(&[], &mut source)?;
        let (layout, start) = Layout::detect(&block.bytes)?;
        block.bytes.drain(..start);
        block.split(&layout);
        let spare = Block::default();
        Ok(Self { source, gzip, layout, options, block, spare, rows_read: 0, finished: false })
    }

    pub fn format(&self) -> Format {
        self.layout.format
    }

    pub fn dims(&self) -> usize {
        self.layout.dims
    }

    pub fn finished(&self) -> bool {
        self.finished
    }

    /// Before any row is read: a generous guess at the rows in a file of this size. A header is
    /// believed only as far as the file could hold its rows.
    pub fn expected_rows(&self, file_size: u64) -> usize {
        let per_byte = self.block.rows.len() as f64 / self.block.rest.max(1) as f64;
        let guess = per_byte * file_size as f64 * if self.gzip { 4.0 } else { 1.1 };
        let most = [self.layout.rows, self.options.limit].into_iter().flatten().min();
        (guess as usize).min(most.unwrap_or(MAX_ROWS))
    }

    /// How many rows the next `read` gives.
    pub fn pending(&self) -> usize {
        let allowed = self.options.limit.map_or(usize::MAX, |limit| limit - self.rows_read);
        if self.finished { 0 } else { self.block.rows.len().min(allowed) }
    }

    /// Writes the pending rows to the start of `out`, and returns their words.
    pub fn read(&mut self, out: &mut [f32]) -> Result<Vec<String>, Error> {
        let (count, Layout { dims, rows: claimed, .. }) = (self.pending(), self.layout);
        let total = self.rows_read + count;
        let Some(out) = out.get_mut(..count * dims) else {
            return Err(Error::Invalid("the output is too small".into()));
        };
        let stop = self.options.limit == Some(total);
        let (layout, options, rows_read) = (&self.layout, &self.options, self.rows_read);
        let (block, rest) = (&self.block, &self.block.bytes[self.block.rest..]);
        let size = VALUES_PER_JOB / dims + 1;
        let mut jobs = Vec::new();
        if !(block.last || stop) {
            jobs.push(Job::Fetch(&mut self.spare, &mut self.source));
        }
        let parts = block.rows[..count].chunks(size).zip(out.chunks_mut(size * dims)).enumerate();
        jobs.extend(parts.map(|(job, (rows, out))| Job::Parse(rows_read + job * size, rows, out)));
        let done = parallel::map(jobs.into_iter(), |job| match job {
            Job::Fetch(next, source) => {
                next.fill(rest, source)?;
                next.split(layout);
                Ok(Vec::new())
            }
            Job::Parse(first, rows, out) => (first..)
                .zip(rows.iter().zip(out.chunks_mut(dims)))
                .map(|(index, (row, out))| {
                    parse(&block.bytes[row.start..], row.len(), layout.format, options, out)
                        .map_err(|cause| Error::in_row(index, &cause))
                })
                .collect(),
        });
        let mut words = Vec::with_capacity(count);
        for part in done {
            words.extend(part?);
        }
        let fault = |index, cause: &str| Err(Error::in_row(index, cause));
        match claimed {
            Some(rows) if total > rows => {
                return fault(rows, &format!("is one more than the {rows} that the header claims"));
            }
            _ if total > MAX_ROWS => return fault(MAX_ROWS, "is past the limit"),
            _ if stop => {}
            _ if rest.len() == BLOCK => return fault(total, "is longer than the limit of 4 MiB"),
            _ if !block.last => {}
            _ if !rest.trim_ascii().is_empty() => return fault(total, "is cut short"),
            Some(rows) if total < rows => {
                return fault(total, &format!("is missing: the header claims {rows} rows"));
            }
            _ => {}
        }
        (self.rows_read, self.finished) = (total, stop || block.last);
        if !self.finished {
            std::mem::swap(&mut self.block, &mut self.spare);
        }
        Ok(words)
    }
}

/// Parses the row that takes the first `len` of `bytes`, and returns its word.
fn parse(
    bytes: &[u8],
    len: usize,
    format: Format,
    options: &Options,
    out: &mut [f32],
) -> Result<String, String> {
    let word = if format == Format::Binary {
        let (word, values) = bytes[..len].split_at(len - 4 * out.len());
        out.iter_mut().zip(values.as_chunks().0).for_each(|(x, &le)| *x = f32::from_le_bytes(le));
        &word[..word.len() - 1]
    } else {
        text::parse_row(bytes, len, out)?
    };
    if !all_finite(out) {
        return Err(NOT_FINITE.into());
    }
    match str::from_utf8(word) {
        Ok(word) => Ok(word.to_owned()),
        Err(_) if options.replace_invalid => Ok(String::from_utf8_lossy(word).into_owned()),
        Err(_) => Err("has invalid UTF-8 in its word; to read it with U+FFFD there, pass \
                       replace_invalid=True or --replace-invalid"
            .into()),
    }
}
