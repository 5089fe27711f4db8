//! JSON as text: finding its values, and reading and writing those that have no parts.

use std::borrow::Cow;
use std::fmt;

use serde::Deserializer;
use serde::de::{IgnoredAny, Visitor};

use super::Tree;
use crate::document::{Error, Result};

pub(super) fn check(text: &str) -> Result<()> {
    let checked = serde_json::from_str::<IgnoredAny>(text);
    checked.map(drop).map_err(|error| Error::damaged(format!("it is not JSON: {error}")))
}

/// Finds the values of a text that has been checked. A hole passes for a number.
pub(super) fn scan(tree: &mut Tree<'_>) -> Result<()> {
    let (bytes, mut at, mut key) = (tree.text.as_bytes(), 0, None);
    while let Some(&byte) = bytes.get(at) {
        let start = at;
        at += 1;
        match byte {
            b' ' | b'\t' | b'\r' | b'\n' | b',' | b':' => {}
            b'{' | b'[' => tree.begin(key.take().unwrap_or(start), at)?,
            b'}' | b']' => tree.end(start, at),
            _ => {
                let is_after = |byte: &u8| b",]} \t\r\n".contains(byte);
                at = match byte {
                    b'"' => string_end(bytes, at),
                    _ => bytes[at..].iter().position(is_after).map_or(bytes.len(), |n| at + n),
                };
                if bytes[at..].trim_ascii_start().starts_with(b":") {
                    key = Some(start);
                } else {
                    tree.begin(key.take().unwrap_or(start), start)?;
                    tree.end(at, at);
                }
            }
        }
    }
    Ok(())
}

fn string_end(bytes: &[u8], mut at: usize) -> usize {
    while let Some(found) = bytes.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        if bytes[at + found] == b'"' {
            return at + found + 1;
        }
        at += found + 2;
    }
    bytes.len()
}

/// Takes a string as bytes, since JavaScript writes half of a surrogate pair where a text was cut.
struct AnyString;

impl Visitor<'_> for AnyString {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
        // Such a half comes as three bytes, of which only the first starts a character.
        let text = bytes.utf8_chunks().flat_map(|chunk| {
            [chunk.valid(), if chunk.invalid().first() == Some(&0xed) { "\u{fffd}" } else { "" }]
        });
        Ok(text.collect())
    }
}

pub(super) fn scalar(raw: &str) -> Option<Cow<'_, str>> {
    match raw.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        None => (raw != "null").then_some(raw.into()),
        Some(plain) if !plain.contains('\\') => Some(plain.into()),
        Some(_) => serde_json::Deserializer::from_str(raw)
            .deserialize_bytes(AnyString)
            .ok()
            .map(Cow::Owned),
    }
}

pub fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
