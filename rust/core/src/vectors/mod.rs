//! Word vectors: files, projection and association tests.
//!
//! A matrix is a slice of `f32` in row order, with the length of a row beside it.

pub mod cosine;
mod layout;
pub mod permutation;
pub mod project;
pub mod read;
mod simd;
mod text;
pub mod write;

use std::io;

pub use layout::Format;

/// Why a file or a matrix cannot be used.
#[derive(Debug)]
pub enum Error {
    Io(io::Error),
    Invalid(String),
}

impl Error {
    /// A fault in the row at this index. People count rows from 1.
    fn in_row(index: usize, cause: &str) -> Self {
        Self::Invalid(format!("row {} {cause}", index + 1))
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

const NOT_FINITE: &str = "holds NaN, an infinity or a number too large for float32";

/// Rows in one job of a kernel: about a megabyte, whatever the thread count.
fn rows_per_job(dims: usize) -> usize {
    (1 << 18) / dims + 1
}

fn all_finite(values: &[f32]) -> bool {
    // Without an early exit, so that it is vectorised.
    values.iter().fold(true, |finite, value| finite & value.is_finite())
}
