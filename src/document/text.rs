//! Comparing and measuring what people type.

use std::borrow::Cow;

use unicode_normalization::{UnicodeNormalization, is_nfc};
use unicode_width::UnicodeWidthChar;

pub fn nfc(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || is_nfc(text) {
        text.into()
    } else {
        text.nfc().collect::<String>().into()
    }
}

/// The form in which two texts are equal if they differ only in case or normalisation.
pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    nfc(&caseless::default_case_fold_str(&nfc(text))).into_owned()
}

/// The same without accents, for searching. Marks that make another letter, as in Japanese or Hindi, stay.
pub fn fold_accents(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let plain = |c: char| match c {
        // Those of Latin, Greek and Cyrillic, and the vowel points of Hebrew and Arabic.
        '\u{300}'..='\u{36f}'
        | '\u{591}'..='\u{5bd}'
        | '\u{5c1}'
        | '\u{5c2}'
        | '\u{64b}'..='\u{655}' => None,
        'ø' => Some('o'),
        'ł' => Some('l'),
        'đ' => Some('d'),
        'ħ' => Some('h'),
        'ı' => Some('i'),
        _ => Some(c),
    };
    fold(text)
        .replace('œ', "oe")
        .nfd()
        .filter_map(plain)
        .nfc()
        .collect::<String>()
        .replace('æ', "ae")
}

/// Whether its first letter is of a script that runs from right to left.
pub fn is_right_to_left(text: &str) -> bool {
    let first = text.chars().find(|&c| c.is_alphabetic() || matches!(c, '\u{200e}' | '\u{200f}'));
    matches!(
        first,
        Some(
            '\u{590}'..='\u{8ff}'
            | '\u{200f}'
            | '\u{fb1d}'..='\u{fdff}'
            | '\u{fe70}'..='\u{fefc}'
            | '\u{10800}'..='\u{10fff}'
            | '\u{1e800}'..='\u{1efff}',
        )
    )
}

/// Whether the character is double-width, as in the scripts that put no spaces between words.
pub fn is_wide(c: char) -> bool {
    c.width() == Some(2)
}

/// Whether the character continues a word in a script that has spaces.
pub fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() && !is_wide(c)
}

/// The longest start of `text` that has at most `bytes` bytes.
pub fn cut(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// `text` on one line and, if it has more than `bytes` bytes, cut with an ellipsis.
pub fn excerpt(text: &str, bytes: usize) -> String {
    let kept = cut(text, bytes);
    let line = kept.split_whitespace().collect::<Vec<_>>().join(" ");
    if kept.len() < text.len() { line + "…" } else { line }
}

/// A generous guess at the width of a line in a proportional font, in multiples of the font size.
pub fn width_in_ems(line: &str) -> f64 {
    let em = |c: char| match c {
        'i' | 'j' | 'l' | '.' | ',' | ':' | ';' | '\'' | '|' | '!' | ' ' | 'I' => 0.29,
        'f' | 't' | 'r' | '(' | ')' | '[' | ']' | '-' | '/' => 0.35,
        'm' | 'w' | 'M' | 'W' | '@' | '%' => 0.95,
        'A'..='Z' | '&' => 0.73,
        _ if c.is_ascii() => 0.57,
        '\u{1F000}'.. => 1.3,
        '\u{2000}'.. if c.width() != Some(0) => 1.02,
        _ => 0.7 * c.width().unwrap_or(0) as f64,
    };
    line.chars().map(em).sum()
}
