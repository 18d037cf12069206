//! The tokeniser. A term is a run of letters and digits, an emoji, or one character of a script
//! written without spaces, normalised so that disguised spellings meet the plain one.

use std::ops::Range;

use wide::u8x16;

use super::chars::{self, Class, NFKC};

/// Identifies a term: its own bytes if they fit, and a hash of them otherwise.
pub type Key = [u64; 2];

pub struct Token<'a> {
    pub key: Key,
    /// The normalised term, in UTF-8.
    pub term: &'a [u8],
    /// Where it stands in the original text, in bytes.
    pub span: Range<usize>,
}

pub fn key_of(term: &[u8]) -> Key {
    let pack = |bytes: &[u8]| {
        let mut padded = [0; 16];
        padded[..bytes.len()].copy_from_slice(bytes);
        u128::from_le_bytes(padded)
    };
    if term.len() <= 16 {
        return halves(pack(term));
    }
    let hash = term.chunks(16).fold(0, |hash: u128, chunk| {
        let mixed = (hash ^ pack(chunk)).wrapping_mul(0x2360_ed05_1fc6_5da4_4385_df64_9fcc_f645);
        mixed ^ mixed >> 61
    });
    // No UTF-8 holds the byte 0xff, so a hash never equals a short term.
    halves(hash | 0xff)
}

fn halves(packed: u128) -> Key {
    [packed as u64, (packed >> 64) as u64]
}

/// The normalised terms of `text`, in order.
pub fn terms(text: &str) -> Vec<String> {
    let mut terms = Vec::new();
    scan(text, |token| terms.push(String::from_utf8_lossy(token.term).into_owned()));
    terms
}

const BLOCK: usize = 64;

/// Calls `emit` with every token of `text`, in order.
///
/// Plain ASCII words are found 64 bytes at a time; any other word goes through [`General`].
#[inline]
pub fn scan(text: &str, mut emit: impl FnMut(Token)) {
    let bytes = text.as_bytes();
    let mut general = General::new(text);
    let mut lower = [0; BLOCK + 16];
    let mut next = 0;
    while next < bytes.len() {
        let base = next;
        next += BLOCK;
        let (mut words, odd) = classify(&bytes[base..], &mut lower);
        while words != 0 {
            let start = words.trailing_zeros() as usize;
            let rest = words & words.wrapping_add(1 << start);
            let word = words ^ rest;
            let end = BLOCK - word.leading_zeros() as usize;
            if end == BLOCK && start > 0 {
                next = base + start;
                break;
            }
            if end == BLOCK || word & odd != 0 {
                next = general.scan(base + start, &mut emit);
                break;
            }
            let term = &lower[start..end];
            let key = match lower[start..].first_chunk() {
                Some(&chunk) if term.len() <= 16 => {
                    halves(u128::from_le_bytes(chunk) & KEEP[term.len()])
                }
                _ => key_of(term),
            };
            emit(Token { key, term, span: base + start..base + end });
            words = rest;
        }
    }
}

/// Masks that keep the first 0 to 16 bytes.
const KEEP: [u128; 17] = {
    let mut masks = [u128::MAX; 17];
    let mut len = 0;
    while len < 16 {
        masks[len] = (1 << (8 * len)) - 1;
        len += 1;
    }
    masks
};

/// Lower-cases the next block. Returns one bit a byte for those that may be part of a word, and
/// for those of them that are not plain ASCII letters or digits.
#[inline]
fn classify(bytes: &[u8], lower: &mut [u8; BLOCK + 16]) -> (u64, u64) {
    let mut padded = [0; BLOCK];
    let block = bytes.first_chunk().unwrap_or_else(|| {
        padded[..bytes.len()].copy_from_slice(bytes);
        &padded
    });
    let (mut words, mut odd) = (0, 0);
    for (at, &lane) in block.as_chunks::<16>().0.iter().enumerate() {
        let raw = u8x16::new(lane);
        // Digits already have this bit.
        let folded = raw | u8x16::splat(0x20);
        let within = |bytes: u8x16, low: u8, high: u8| {
            bytes.max(u8x16::splat(low)).min(u8x16::splat(high)).simd_eq(bytes)
        };
        let plain = within(folded, b'a', b'z') | within(raw, b'0', b'9');
        let other = raw | raw.simd_eq(u8x16::splat(b'&'));
        words |= u64::from((plain | other).to_bitmask()) << (16 * at);
        odd |= u64::from(other.to_bitmask()) << (16 * at);
        lower[16 * at..][..16].copy_from_slice(folded.as_array());
    }
    (words, odd)
}

/// The tokeniser for any text, one character at a time.
struct General<'a> {
    text: &'a str,
    /// The word so far as it was written, and in lower case.
    written: String,
    term: String,
    span: Range<usize>,
    marks: bool,
    greek_or_cyrillic: bool,
    half_flag: bool,
    latin_text: Option<bool>,
}

impl<'a> General<'a> {
    fn new(text: &'a str) -> Self {
        Self {
            text,
            written: String::new(),
            term: String::new(),
            span: 0..0,
            marks: false,
            greek_or_cyrillic: false,
            half_flag: false,
            latin_text: None,
        }
    }

    /// Emits tokens from `at` up to a separator that plain ASCII follows, and returns that place.
    #[inline(never)]
    fn scan(&mut self, mut at: usize, emit: &mut dyn FnMut(Token)) -> usize {
        while let Some(c) = self.text[at..].chars().next() {
            let entity = if c == '&' { entity(&self.text[at..]) } else { None };
            let (c, len) = entity.unwrap_or((c, c.len_utf8()));
            self.push(c, at..at + len, emit);
            at += len;
            if self.term.is_empty() && self.text.as_bytes().get(at).is_some_and(u8::is_ascii) {
                break;
            }
        }
        self.flush(emit);
        at
    }

    fn push(&mut self, c: char, span: Range<usize>, emit: &mut dyn FnMut(Token)) {
        let class = chars::class(c);
        if self.half_flag && !matches!(class, Class::Flag | Class::Ignored) {
            self.flush(emit);
        }
        match class {
            Class::Letter(lower) => self.extend(c, lower, span),
            Class::Mark if self.term.is_empty() => {}
            Class::Mark => {
                self.marks = true;
                self.extend(c, c, span);
            }
            Class::Flag if self.half_flag => {
                self.extend(c, c, span);
                self.flush(emit);
            }
            Class::Flag => {
                self.flush(emit);
                self.extend(c, c, span);
                self.half_flag = true;
            }
            Class::Alone => {
                self.flush(emit);
                let mut buffer = [0; 4];
                let term = c.encode_utf8(&mut buffer).as_bytes();
                emit(Token { key: key_of(term), term, span });
            }
            Class::Compatibility => {
                for plain in NFKC.normalize_iter(std::iter::once(c)) {
                    self.push(plain, span.clone(), emit);
                }
            }
            Class::Ignored => {}
            Class::Separator => self.flush(emit),
        }
    }

    fn extend(&mut self, written: char, lower: char, span: Range<usize>) {
        self.span = if self.term.is_empty() { span } else { self.span.start..span.end };
        self.greek_or_cyrillic |= chars::is_greek_or_cyrillic(written);
        self.written.push(written);
        self.term.push(lower);
    }

    fn flush(&mut self, emit: &mut dyn FnMut(Token)) {
        if self.term.is_empty() {
            return;
        }
        if self.greek_or_cyrillic && self.is_disguised_latin() {
            let pairs = self.written.chars().zip(self.term.chars());
            self.term = pairs.map(|(c, lower)| chars::look_alike(c).unwrap_or(lower)).collect();
        }
        if self.marks {
            let composed = NFKC.normalize_iter(self.term.chars());
            self.term = composed.filter(|&c| !chars::is_decoration(c)).collect();
        }
        let term = self.term.as_bytes();
        emit(Token { key: key_of(term), term, span: self.span.clone() });
        self.written.clear();
        self.term.clear();
        (self.marks, self.greek_or_cyrillic, self.half_flag) = (false, false, false);
    }

    /// Whether the word is Latin with look-alikes in it. One made of look-alikes alone is taken
    /// for Latin only in a Latin text with no other Greek or Cyrillic letter.
    fn is_disguised_latin(&mut self) -> bool {
        let passes = |text: &str, latin: fn(char) -> Option<char>| {
            text.chars().all(|c| !chars::is_greek_or_cyrillic(c) || latin(c).is_some())
        };
        let has_latin = |text: &str| text.chars().any(chars::is_latin);
        let text = self.text;
        passes(&self.written, chars::look_alike)
            && (has_latin(&self.written)
                || passes(&self.written, chars::twin)
                    && *self
                        .latin_text
                        .get_or_insert_with(|| passes(text, chars::twin) && has_latin(text)))
    }
}

/// The character of the HTML entity that `text` starts with, and the entity's length.
fn entity(text: &str) -> Option<(char, usize)> {
    let len = 1 + text.bytes().take(34).position(|byte| byte == b';')?;
    let decoded = htmlize::unescape(&text[..len]);
    let mut chars = decoded.chars();
    chars.next().filter(|_| chars.next().is_none()).map(|c| (c, len))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn terms_are_normalised() {
        let cases = [
            ("Don't SHOUT, 007_agent", "don t shout 007 agent"),
            ("ｆｕｌｌ 𝐛𝐨𝐥𝐝 ﬁne", "full bold fine"),
            ("wo\u{200b}men so\u{ad}ft", "women soft"),
            ("а wоmаn ΝΑΖI", "a woman nazi"),
            ("Привет, а сор ok", "привет а сор ok"),
            ("مرحبا بالعالم", "مرحبا بالعالم"),
            ("你好world", "你 好 world"),
            ("ha😂&#128514;&#x1F602; ❤\u{fe0f}", "ha 😂 😂 😂 ❤"),
            ("🇫🇷🇩🇪👍🏿", "🇫🇷 🇩🇪 👍 🏿"),
            ("R&D &amp; caf&eacute; cafe\u{301}", "r d café café"),
            ("s\u{336}t\u{336}r\u{336}uck İyi", "struck iyi"),
        ];
        for (text, expected) in cases {
            assert_eq!(terms(text).join(" "), expected);
        }
    }

    type Found = Vec<(Key, Vec<u8>, Range<usize>)>;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_block_path_equals_the_general_one(
            text in "([a-zA-Z0-9]{1,9}|[a-z]{14,70}|[ -/:-@\\[-`{-~]| |&amp;|&#233;|\\PC){0,60}"
        ) {
            let (mut fast, mut slow): (Found, Found) = Default::default();
            scan(&text, |token| fast.push((token.key, token.term.to_vec(), token.span)));
            let (mut general, mut at) = (General::new(&text), 0);
            while at < text.len() {
                at = general.scan(at, &mut |token| {
                    slow.push((token.key, token.term.to_vec(), token.span));
                });
            }
            prop_assert!(fast.iter().all(|(_, _, span)| text.get(span.clone()).is_some()));
            prop_assert_eq!(fast, slow);
        }
    }
}
