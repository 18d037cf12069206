//! Writes a vector file batch by batch. One thread writes the last batch while the others format.

use std::io::{self, Write};

use flate2::Compression;
use flate2::write::GzEncoder;

use super::{Error, Format, NOT_FINITE, all_finite};
use crate::parallel;

const VALUES_PER_JOB: usize = 1 << 15;

pub struct Writer<W> {
    sink: W,
    format: Format,
    gzip: bool,
    dims: usize,
    rows_written: usize,
    /// Formatted, and not yet written.
    waiting: Vec<Vec<u8>>,
    /// Written, and kept for their memory.
    spare: Vec<Vec<u8>>,
}

enum Job<'a, W> {
    Flush(&'a mut W),
    Format(usize, &'a mut Vec<u8>),
}

impl<W: Write + Send> Writer<W> {
    pub fn new(mut sink: W, format: Format, gzip: bool, shape: [usize; 2]) -> Result<Self, Error> {
        let [rows, dims] = shape;
        if dims == 0 {
            return Err(Error::Invalid("the rows have no columns".into()));
        }
        if format != Format::Glove {
            let header = format!("{rows} {dims}\n").into_bytes();
            sink.write_all(&if gzip { compressed(&header)? } else { header })?;
        }
        Ok(Self { sink, format, gzip, dims, rows_written: 0, waiting: vec![], spare: vec![] })
    }

    pub fn write(&mut self, words: &[impl AsRef<str> + Sync], rows: &[f32]) -> Result<(), Error> {
        let Self { format, gzip, dims, rows_written, .. } = *self;
        if words.len() * dims != rows.len() {
            return Err(Error::Invalid("there is not one word for each row".into()));
        }
        let size = VALUES_PER_JOB / dims + 1;
        self.spare.resize(words.len().div_ceil(size), Vec::new());
        let mut jobs = vec![Job::Flush(&mut self.sink)];
        jobs.extend(
            self.spare.iter_mut().enumerate().map(|(job, out)| Job::Format(job * size, out)),
        );
        let done = parallel::map(jobs.into_iter(), |job| match job {
            Job::Flush(sink) => {
                Ok(self.waiting.iter().try_for_each(|part| sink.write_all(part))?)
            }
            Job::Format(first, part) => {
                // Neighbouring parts' lengths share a cache line, so the work is done on a local.
                let mut out = std::mem::take(part);
                out.clear();
                for at in first..words.len().min(first + size) {
                    format_row(words[at].as_ref(), &rows[at * dims..][..dims], format, &mut out)
                        .map_err(|cause| Error::in_row(rows_written + at, cause))?;
                }
                *part = if gzip { compressed(&out)? } else { out };
                Ok(())
            }
        });
        std::mem::swap(&mut self.waiting, &mut self.spare);
        self.rows_written += words.len();
        done.into_iter().collect()
    }

    /// Writes what is still waiting.
    pub fn finish(&mut self) -> Result<(), Error> {
        self.write(&[""; 0], &[])?;
        Ok(self.sink.flush()?)
    }
}

fn format_row(
    word: &str,
    row: &[f32],
    format: Format,
    out: &mut Vec<u8>,
) -> Result<(), &'static str> {
    if word.bytes().any(|byte| byte.is_ascii_whitespace()) {
        return Err("has a space, tab or line break in its word, which readers take for the \
                    word's end; to replace them, pass spaces=\"_\" or --spaces _");
    }
    if !all_finite(row) {
        return Err(NOT_FINITE);
    }
    out.extend_from_slice(word.as_bytes());
    if format == Format::Binary {
        out.push(b' ');
        out.extend(row.iter().flat_map(|value| value.to_le_bytes()));
    } else {
        // The shortest digits that read back as the same float.
        let mut digits = zmij::Buffer::new();
        for &value in row {
            out.push(b' ');
            out.extend_from_slice(digits.format_finite(value).as_bytes());
        }
    }
    out.push(b'\n');
    Ok(())
}

/// One gzip member. A gzip file may be any number of them, so they can be made in parallel.
fn compressed(bytes: &[u8]) -> io::Result<Vec<u8>> {
    let mut member = GzEncoder::new(Vec::new(), Compression::new(2));
    member.write_all(bytes)?;
    member.finish()
}
