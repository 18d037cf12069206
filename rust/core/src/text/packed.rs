//! Texts stored back to back, as Arrow stores them.

use crate::sets::Invalid;

/// Text `i` is `bytes[offsets[i]..offsets[i + 1]]`.
pub struct Packed {
    pub offsets: Vec<i64>,
    pub bytes: Vec<u8>,
}

impl Default for Packed {
    fn default() -> Self {
        Self { offsets: vec![0], bytes: Vec::new() }
    }
}

impl Packed {
    pub fn push(&mut self, text: &[u8]) {
        self.bytes.extend_from_slice(text);
        self.offsets.push(self.bytes.len() as i64);
    }

    pub fn get(&self, at: usize) -> &[u8] {
        &self.bytes[self.offsets[at] as usize..self.offsets[at + 1] as usize]
    }
}

/// The texts of a [`Packed`]'s two parts.
pub fn unpack<'a>(offsets: &[i64], bytes: &'a [u8]) -> Result<Vec<&'a str>, Invalid> {
    let texts = || {
        let (&first, &last) = (offsets.first()?, offsets.last()?);
        let all = simdutf8::basic::from_utf8(bytes.get(first as usize..last as usize)?).ok()?;
        let at = |offset: i64| offset.wrapping_sub(first) as usize;
        let mut texts = Vec::with_capacity(offsets.len());
        for ends in offsets.windows(2) {
            texts.push(all.get(at(ends[0])..at(ends[1]))?);
        }
        Some(texts)
    };
    texts().ok_or(Invalid("the texts are not valid UTF-8"))
}

pub fn is_utf8(bytes: &[u8]) -> bool {
    simdutf8::basic::from_utf8(bytes).is_ok()
}
