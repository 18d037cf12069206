//! What each character is to the tokeniser.

use std::sync::OnceLock;

use icu_normalizer::ComposingNormalizerBorrowed;
use icu_properties::props::{
    DefaultIgnorableCodePoint, EmojiModifier, ExtendedPictographic, GeneralCategory,
    GeneralCategoryGroup, LineBreak, RegionalIndicator, Script,
};
use icu_properties::{CodePointMapData, CodePointSetData};

pub const NFKC: ComposingNormalizerBorrowed = ComposingNormalizerBorrowed::new_nfkc();

#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    /// A letter or digit, with its lower-case form.
    Letter(char),
    /// Part of a word that may combine with the letter before it.
    Mark,
    /// A term by itself: an emoji, or a character of a script written without spaces.
    Alone,
    /// Half of a flag emoji.
    Flag,
    /// Invisible, so it neither joins nor splits a word.
    Ignored,
    /// Stands for other characters, as full-width letters and ligatures do.
    Compatibility,
    Separator,
}

/// The class of `c`. Classes are worked out 256 at a time, when first met.
pub fn class(c: char) -> Class {
    static PAGES: [OnceLock<Box<[Class; 256]>>; 0x1100] = [const { OnceLock::new() }; 0x1100];
    let code = c as u32;
    let page = PAGES[code as usize >> 8].get_or_init(|| {
        let at = |low: usize| char::from_u32(code & !0xff | low as u32);
        Box::new(std::array::from_fn(|low| at(low).map_or(Class::Separator, look_up)))
    });
    page[code as usize & 0xff]
}

fn look_up(c: char) -> Class {
    let category = CodePointMapData::<GeneralCategory>::new().get(c);
    let is = |group: GeneralCategoryGroup| group.contains(category);
    let letter = is(GeneralCategoryGroup::Letter) || is(GeneralCategoryGroup::Number);
    let mark = is(GeneralCategoryGroup::Mark);
    // The tatweel only stretches an Arabic word.
    if CodePointSetData::new::<DefaultIgnorableCodePoint>().contains(c) || c == '\u{640}' {
        Class::Ignored
    } else if CodePointSetData::new::<RegionalIndicator>().contains(c) {
        Class::Flag
    } else if CodePointSetData::new::<ExtendedPictographic>().contains(c)
        || CodePointSetData::new::<EmojiModifier>().contains(c)
    {
        Class::Alone
    } else if !NFKC.is_normalized(c.encode_utf8(&mut [0; 4])) {
        Class::Compatibility
    } else if !letter && !mark {
        Class::Separator
    } else if matches!(script(c), Script::Han | Script::Hiragana)
        || CodePointMapData::<LineBreak>::new().get(c) == LineBreak::ComplexContext
    {
        Class::Alone
    } else if mark || matches!(c, '\u{1160}'..='\u{11ff}') {
        // Hangul vowels and final consonants compose as marks do.
        Class::Mark
    } else {
        Class::Letter(if c == 'ς' { 'σ' } else { c.to_lowercase().next().unwrap_or(c) })
    }
}

fn script(c: char) -> Script {
    CodePointMapData::<Script>::new().get(c)
}

pub fn is_latin(c: char) -> bool {
    c.is_ascii_alphabetic() || !c.is_ascii() && script(c) == Script::Latin
}

pub fn is_greek_or_cyrillic(c: char) -> bool {
    matches!(c, '\u{370}'..='\u{52f}')
}

/// A mark that was left over after composition and only decorates, as in struck-through text.
pub fn is_decoration(c: char) -> bool {
    matches!(c, '\u{300}'..='\u{36f}' | '\u{1ab0}'..='\u{1aff}' | '\u{20d0}'..='\u{20ff}')
}

/// The Latin letter that a Cyrillic or Greek one cannot be told from.
pub fn twin(c: char) -> Option<char> {
    Some(match c {
        'а' | 'А' | 'Α' => 'a',
        'В' | 'Β' => 'b',
        'с' | 'С' => 'c',
        'ԁ' => 'd',
        'е' | 'Е' | 'Ε' => 'e',
        'һ' | 'Һ' | 'Н' | 'Η' => 'h',
        'і' | 'І' | 'Ӏ' | 'Ι' => 'i',
        'ј' | 'Ј' | 'ϳ' => 'j',
        'К' | 'Κ' => 'k',
        'ӏ' => 'l',
        'М' | 'Μ' => 'm',
        'Ν' => 'n',
        'о' | 'О' | 'ο' | 'Ο' => 'o',
        'р' | 'Р' | 'Ρ' => 'p',
        'ԛ' | 'Ԛ' => 'q',
        'ѕ' | 'Ѕ' => 's',
        'Т' | 'Τ' => 't',
        'ԝ' | 'Ԝ' => 'w',
        'х' | 'Х' | 'Χ' => 'x',
        'у' | 'У' | 'ү' | 'Ү' | 'Υ' => 'y',
        'Ζ' => 'z',
        _ => return None,
    })
}

/// The Latin letter that a Cyrillic or Greek one passes for inside a Latin word.
pub fn look_alike(c: char) -> Option<char> {
    twin(c).or(match c {
        'α' => Some('a'),
        'в' | 'ь' | 'β' => Some('b'),
        'ε' | 'є' => Some('e'),
        'н' => Some('h'),
        'ι' => Some('i'),
        'к' | 'κ' => Some('k'),
        'м' => Some('m'),
        'п' | 'η' => Some('n'),
        'ρ' => Some('p'),
        'г' => Some('r'),
        'т' | 'τ' => Some('t'),
        'υ' | 'μ' => Some('u'),
        'ν' | 'ѵ' => Some('v'),
        'ω' | 'ш' => Some('w'),
        'χ' => Some('x'),
        'γ' => Some('y'),
        _ => None,
    })
}
