//! The loops over one row, for whichever instruction set `pulp` finds at run time.
//!
//! Everything is `inline(always)`: only inlined code is compiled for that instruction set.

use pulp::Simd;

/// Floats in a cache line, which is also the widest register.
const LINE: usize = 16;
/// Directions that one pass over a row handles, each in a register of its own.
const GROUP: usize = 6;

/// A few rows, each padded with zeros to whole, aligned cache lines.
pub struct Directions {
    values: Vec<f32>,
    start: usize,
    stride: usize,
    pub len: usize,
}

impl Directions {
    pub fn new(rows: &[f32], dims: usize) -> Self {
        let (len, stride) = (rows.len() / dims, (dims / LINE + 1) * LINE);
        let mut values = vec![0.0; len * stride + LINE];
        let start = values.as_ptr().align_offset(LINE * size_of::<f32>()).min(LINE);
        for (padded, row) in values[start..].chunks_mut(stride).zip(rows.chunks(dims)) {
            padded[..dims].copy_from_slice(row);
        }
        Self { values, start, stride, len }
    }

    /// `N` rows from `first` on, as `whole` registers and one more for the tail.
    #[inline(always)]
    fn group<S: Simd, const N: usize>(&self, first: usize, whole: usize) -> [&[S::f32s]; N] {
        let mut group = [&[][..]; N];
        for (k, row) in group.iter_mut().enumerate() {
            let padded = &self.values[self.start + (first + k) * self.stride..][..self.stride];
            *row = &S::as_simd_f32s(padded).0[..whole + 1];
        }
        group
    }
}

/// Calls a function that is generic over the size of a group.
macro_rules! sized {
    ($size:expr, $function:ident $arguments:tt) => {
        match $size {
            0 => $function::<S, 0> $arguments,
            1 => $function::<S, 1> $arguments,
            2 => $function::<S, 2> $arguments,
            3 => $function::<S, 3> $arguments,
            4 => $function::<S, 4> $arguments,
            5 => $function::<S, 5> $arguments,
            _ => $function::<S, GROUP> $arguments,
        }
    };
}

/// Writes the row's dot product with each direction to `out`, and returns its squared length.
#[inline(always)]
pub fn dots<S: Simd>(simd: S, row: &[f32], directions: &Directions, out: &mut [f32]) -> f32 {
    let mut first = 0;
    loop {
        let square = sized!(directions.len - first, dots_of(simd, row, directions, first, out));
        first += GROUP;
        if first >= directions.len {
            return square;
        }
    }
}

#[inline(always)]
fn dots_of<S: Simd, const N: usize>(
    simd: S,
    row: &[f32],
    directions: &Directions,
    first: usize,
    out: &mut [f32],
) -> f32 {
    let (head, tail) = S::as_simd_f32s(row);
    let group = directions.group::<S, N>(first, head.len());
    let last = simd.partial_load_f32s(tail);
    let mut square = simd.mul_f32s(last, last);
    let mut sums = [last; N];
    for k in 0..N {
        sums[k] = simd.mul_f32s(last, group[k][head.len()]);
    }
    for (at, &x) in head.iter().enumerate() {
        square = simd.mul_add_e_f32s(x, x, square);
        for k in 0..N {
            sums[k] = simd.mul_add_e_f32s(x, group[k][at], sums[k]);
        }
    }
    for k in 0..N {
        out[first + k] = simd.reduce_sum_f32s(sums[k]);
    }
    simd.reduce_sum_f32s(square)
}

/// Adds each direction, times its weight, to the row, and returns the new squared length.
#[inline(always)]
pub fn add<S: Simd>(simd: S, row: &mut [f32], directions: &Directions, weights: &[f32]) -> f32 {
    let mut first = 0;
    loop {
        let square = sized!(directions.len - first, add_of(simd, row, directions, first, weights));
        first += GROUP;
        if first >= directions.len {
            return square;
        }
    }
}

#[inline(always)]
fn add_of<S: Simd, const N: usize>(
    simd: S,
    row: &mut [f32],
    directions: &Directions,
    first: usize,
    weights: &[f32],
) -> f32 {
    let (head, tail) = S::as_mut_simd_f32s(row);
    let group = directions.group::<S, N>(first, head.len());
    let mut last = simd.partial_load_f32s(tail);
    let mut spread = [last; N];
    for k in 0..N {
        spread[k] = simd.splat_f32s(weights[first + k]);
        last = simd.mul_add_e_f32s(spread[k], group[k][head.len()], last);
    }
    simd.partial_store_f32s(tail, last);
    let mut square = simd.mul_f32s(last, last);
    for (at, x) in head.iter_mut().enumerate() {
        let mut sum = *x;
        for k in 0..N {
            sum = simd.mul_add_e_f32s(spread[k], group[k][at], sum);
        }
        square = simd.mul_add_e_f32s(sum, sum, square);
        *x = sum;
    }
    simd.reduce_sum_f32s(square)
}

#[inline(always)]
pub fn scale<S: Simd>(simd: S, row: &mut [f32], factor: f32) {
    let (head, tail) = S::as_mut_simd_f32s(row);
    let factor = simd.splat_f32s(factor);
    simd.partial_store_f32s(tail, simd.mul_f32s(simd.partial_load_f32s(tail), factor));
    for x in head {
        *x = simd.mul_f32s(*x, factor);
    }
}

/// Adds `factor` times the row to `sum`, which is at least a cache line longer than the row.
#[inline(always)]
pub fn accumulate<S: Simd>(simd: S, sum: &mut [f32], row: &[f32], factor: f32) {
    let (head, tail) = S::as_simd_f32s(row);
    let (sum, factor) = (S::as_mut_simd_f32s(sum).0, simd.splat_f32s(factor));
    sum[head.len()] = simd.mul_add_e_f32s(simd.partial_load_f32s(tail), factor, sum[head.len()]);
    for (sum, &x) in sum.iter_mut().zip(head) {
        *sum = simd.mul_add_e_f32s(x, factor, *sum);
    }
}

/// A sum for `accumulate`.
pub fn zero_sum(dims: usize) -> Vec<f32> {
    vec![0.0; dims + LINE]
}

/// Whether a squared length is far from both overflow and underflow. NaN is not.
#[inline(always)]
pub fn is_ordinary(square: f32) -> bool {
    (1e-24..1e24).contains(&square)
}

/// Brings a row that is not ordinary to unit length, unless it is zero. Returns the length that it
/// had, or `None` if it is not finite.
#[cold]
pub fn rescue(row: &mut [f32]) -> Option<f64> {
    let length = row.iter().map(|&x| f64::from(x).powi(2)).sum::<f64>().sqrt();
    if length > 0.0 {
        row.iter_mut().for_each(|x| *x = (f64::from(*x) / length) as f32);
    }
    length.is_finite().then_some(length)
}
