//! One row of a text file: a word, then its numbers.
//!
//! Numbers are read as `f64` and then narrowed, which is what gensim does.

/// Parses the line at the start of `bytes` into `out`, and returns its word.
///
/// `bytes` may run on past the line's `len`, which lets numbers be loaded 16 bytes at a time.
pub fn parse_row<'a>(bytes: &'a [u8], len: usize, out: &mut [f32]) -> Result<&'a [u8], String> {
    let line = bytes[..len].trim_ascii_end();
    match parse_plain(bytes, line.len(), out) {
        Some(word) => Ok(word),
        None => parse_from_end(line, out),
    }
}

/// The usual row: a word with no spaces, and single spaces between the numbers.
fn parse_plain<'a>(bytes: &'a [u8], len: usize, out: &mut [f32]) -> Option<&'a [u8]> {
    let word = &bytes[..memchr::memchr(b' ', &bytes[..len])?];
    let mut at = word.len();
    for value in out {
        if at >= len || bytes[at] != b' ' {
            return None;
        }
        let rest = &bytes[at + 1..];
        let (number, used) = match rest.first_chunk().and_then(short_decimal) {
            Some(found) => found,
            None => fast_float2::parse_partial::<f64, _>(rest).ok()?,
        };
        *value = number as f32;
        at += 1 + used;
    }
    (at == len).then_some(word)
}

/// A number such as `-0.0123456`, with one digit before the point and at most 14 after it, and
/// its length. Nearly every number in a vector file has this form, and it needs no branch on the
/// sign or the length. The digits and the power of ten are exact, so the quotient is too.
#[inline(always)]
fn short_decimal(bytes: &[u8; 19]) -> Option<(f64, usize)> {
    const ONES: u64 = u64::MAX / 255;
    let negative = usize::from(bytes[0] == b'-');
    let whole = bytes[negative].wrapping_sub(b'0');
    let (halves, _) = bytes[negative + 2..][..16].as_chunks();
    let [high, low] = [0, 1].map(|half| u64::from_le_bytes(halves[half]) ^ (ONES * 0x30));
    // A byte's top bit is set where it is not a digit. Carries only disturb the bytes after it.
    let stops = |digits: u64| (digits.wrapping_add(ONES * 0x76) | digits) & (ONES * 0x80);
    let count = (u128::from(stops(low)) << 64 | u128::from(stops(high))).trailing_zeros() / 8;
    let len = negative + 2 + count as usize;
    if whole > 9 || bytes[negative + 1] != b'.' || count > 14 || bytes[len] > b' ' {
        return None;
    }
    let digits = (u128::from(low) << 64 | u128::from(high)) & ((1 << (8 * count)) - 1);
    // The last two of the 16 digits are zero; shifting them to the front divides by 100.
    let (high, low) = (eight_digits(digits as u64), eight_digits(((digits >> 64) as u64) << 16));
    let scaled = u64::from(whole) * 10u64.pow(14) + high * 10u64.pow(6) + low;
    let size = scaled as i64 as f64 / 1e14;
    Some((f64::from_bits(size.to_bits() | (negative as u64) << 63), len))
}

/// The number that eight digits spell, the first one being in the lowest byte.
#[inline(always)]
fn eight_digits(digits: u64) -> u64 {
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    fours.wrapping_mul(10_000 << 32 | 1) >> 32
}

/// Any other row: the last fields are the numbers, and all that comes before them is the word.
fn parse_from_end<'a>(line: &'a [u8], out: &mut [f32]) -> Result<&'a [u8], String> {
    let mut rest = line;
    for found in 0..out.len() {
        let Some((before, number)) = last_number(rest) else {
            let dims = out.len();
            return Err(if rest.trim_ascii().iter().any(u8::is_ascii_whitespace) {
                format!("has something other than a number as value {} of {dims}", dims - found)
            } else {
                format!("is cut short: it has {found} of {dims} numbers")
            });
        };
        out[out.len() - 1 - found] = number as f32;
        rest = before;
    }
    Ok(rest.trim_ascii())
}

/// The last field as a number, and what comes before it. The first field is never a number.
fn last_number(line: &[u8]) -> Option<(&[u8], f64)> {
    let gap = line.iter().rposition(u8::is_ascii_whitespace)?;
    Some((line[..gap].trim_ascii_end(), fast_float2::parse(&line[gap + 1..]).ok()?))
}

/// How many numbers the line ends with.
pub fn count_numbers(line: &[u8]) -> usize {
    let first = last_number(line.trim_ascii_end());
    std::iter::successors(first, |(before, _)| last_number(before)).count()
}
