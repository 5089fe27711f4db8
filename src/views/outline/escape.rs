//! Backslash escapes, with which any title fits on a line and reads back exactly.

use std::ops::Range;

use super::{ARROWS, NOTE_MARK};
use crate::document::NodeId;
use crate::views::table::breaks_lines;

/// The words of a line: runs between spaces that are not escaped. They are still escaped.
pub fn words(text: &str) -> Vec<Range<usize>> {
    let (mut words, mut start, mut after_backslash) = (Vec::new(), None, false);
    for (at, c) in text.char_indices() {
        if c.is_whitespace() && !(after_backslash && c == ' ') {
            words.extend(start.take().map(|start| start..at));
        } else {
            start.get_or_insert(at);
        }
        after_backslash = c == '\\' && !after_backslash;
    }
    words.extend(start.map(|start| start..text.len()));
    words
}

pub fn id_in(word: &str) -> Option<&str> {
    word.strip_prefix('[')?.strip_suffix(']').filter(|id| NodeId::is_short(id))
}

/// The name, still escaped, if the word is a tag. `#42` is a number, as in `issue #42`.
pub fn tag_in(word: &str) -> Option<&str> {
    word.strip_prefix('#').filter(|name| {
        name.starts_with(|c: char| c != '#' && !c.is_ascii_digit()) && has_substance(name)
            || is_numbered_name(name)
    })
}

fn has_substance(name: &str) -> bool {
    name.contains(|c: char| !c.is_ascii_punctuation() || c == '\\')
}

/// `#2fa` and `#2027-plan` are tags, but `#42`, `#42.` and `#1/2` are not.
fn is_numbered_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_digit()) && name.contains(char::is_alphabetic)
}

/// The character that an escape at the start of `text`, after its backslash, stands for, and its length.
fn escape_at(text: &str) -> Option<(char, usize)> {
    let c = text.chars().next()?;
    match c {
        'n' => Some(('\n', 1)),
        't' => Some(('\t', 1)),
        'r' => Some(('\r', 1)),
        'u' => {
            let hex = text.strip_prefix("u{")?;
            let hex = &hex[..hex.bytes().take(7).position(|byte| byte == b'}')?];
            Some((char::from_u32(u32::from_str_radix(hex, 16).ok()?)?, hex.len() + 3))
        }
        _ if c.is_ascii_punctuation() || c == ' ' || c == '¶' => Some((c, c.len_utf8())),
        _ => None,
    }
}

/// A backslash before anything else is itself, as in `C:\Users`.
pub fn unescape(text: &str) -> String {
    unescape_by(text, escape_at)
}

/// As in Markdown, where a backslash before any letter is itself, as in `C:\temp\new`.
pub fn unescape_marks(text: &str) -> String {
    unescape_by(text, |after| escape_at(after).filter(|_| !after.starts_with(char::is_alphabetic)))
}

fn unescape_by(text: &str, escape_at: impl Fn(&str) -> Option<(char, usize)>) -> String {
    let (mut out, mut rest) = (String::with_capacity(text.len()), text);
    while let Some((before, after)) = rest.split_once('\\') {
        let (c, length) = escape_at(after).unwrap_or(('\\', 0));
        out.push_str(before);
        out.push(c);
        rest = &after[length..];
    }
    out + rest
}

/// Escapes what would end the line or be trimmed from it, and the white space that `is_gap` picks.
fn characters(text: &str, is_gap: impl Fn(usize) -> bool) -> String {
    let mut out = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        match c {
            '\\' => out.push_str("\\\\"),
            '\n' => out.push_str("\\n"),
            '\t' => out.push_str("\\t"),
            '\r' => out.push_str("\\r"),
            ' ' if is_gap(at) => out.push_str("\\ "),
            _ if breaks_lines(c) || c == '\u{feff}' || c.is_whitespace() && is_gap(at) => {
                out.extend(c.escape_unicode())
            }
            _ => out.push(c),
        }
    }
    out
}

/// Escapes the text, and the first character of each word that `has_meaning`, given its place.
fn phrase(text: &str, has_meaning: impl Fn(&str, bool, bool) -> bool) -> String {
    let last = text.char_indices().next_back().map_or(0, |(at, _)| at);
    let line = characters(text, |at| at == 0 || at == last);
    let words = words(&line);
    let (mut out, mut copied) = (String::with_capacity(line.len()), 0);
    for (index, range) in words.iter().enumerate() {
        let word = &line[range.clone()];
        if id_in(word).is_some() || has_meaning(word, index == 0, index + 1 == words.len()) {
            out.extend([&line[copied..range.start], "\\"]);
            copied = range.start;
        }
    }
    out + &line[copied..]
}

pub fn title(text: &str) -> String {
    phrase(text, |word, is_first, is_last| {
        let may_be_a_box =
            word == "[" || word.starts_with('[') && word.ends_with(']') && word.len() <= 3;
        is_first && (may_be_a_box || word == "~")
            || is_last && (word == NOTE_MARK || tag_in(word).is_some())
    })
}

/// For either side of a connection's arrow.
pub fn label(text: &str) -> String {
    phrase(text, |word, _, _| ARROWS.iter().any(|(arrow, _)| *arrow == word))
}

pub fn tag(name: &str) -> String {
    let word = format!("#{}", characters(name, |_| true));
    match name.chars().next().filter(|_| tag_in(&word).is_none()) {
        Some(first) => format!(
            "#{}{}",
            first.escape_unicode(),
            characters(&name[first.len_utf8()..], |_| true)
        ),
        None => word,
    }
}
