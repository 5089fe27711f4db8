//! Between the bytes of a file and its text.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::{slot, within_limit, xml};
use crate::document::slots::{Dict, Value};
use crate::document::{Document, More, Node, Result};

/// The slots of an envelope: how the file is encoded or, if it is only read, its very bytes.
const ENCODING: &str = "encoding";
const BOM: &str = "bom";
const BYTES: &str = "bytes";
/// Says where the file has bytes that are not of its encoding.
const FAULT: &str = "fault";

pub const NOT_UTF8: &str = "the file has bytes that are not of its encoding; convert it to UTF-8, or copy it with `mindfs cp`";

pub struct Decoded<'a> {
    pub text: Cow<'a, str>,
    /// What [`encode`] needs.
    pub envelope: Dict,
    /// The text gives the bytes back.
    pub is_exact: bool,
}

/// By its byte order mark, or else by its XML declaration, or else as UTF-8.
pub fn decode(bytes: &[u8]) -> Decoded<'_> {
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(200)]);
    let declaration = start.trim_start().split("?>").next().filter(|tag| tag.starts_with("<?xml"));
    let label = declaration.and_then(|tag| xml::attribute(tag, "encoding"));
    let declared = label.and_then(|label| Encoding::for_label(label.as_bytes()));
    // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    let (text, encoding, has_errors) =
        declared.map_or(UTF_8, Encoding::output_encoding).decode(bytes);
    let mut envelope = Dict::default();
    envelope.set_or_remove(ENCODING, (encoding != UTF_8).then(|| encoding.name().into()));
    envelope.set_or_remove(BOM, Encoding::for_bom(bytes).map(|_| true.into()));
    let gives_back = || encode(&envelope, text.to_string()).is_ok_and(|again| again == bytes);
    let is_exact = !has_errors && (encoding == UTF_8 || gives_back());
    if !is_exact {
        keep_bytes(&mut envelope, bytes);
    }
    if let Some(at) = has_errors.then(|| text.find(char::REPLACEMENT_CHARACTER)).flatten() {
        let fault = format!(
            "bytes that are not {}, the first on line {}",
            encoding.name(),
            text[..at].matches('\n').count() + 1
        );
        envelope.set(FAULT, &*fault);
    }
    Decoded { text, envelope, is_exact }
}

/// The letters of a node that could not be read, if it has any.
pub fn garbled(document: &Document, node: &Node) -> Option<More> {
    let fault = document.envelope.text(FAULT)?;
    let is_garbled = |(_, value): (&str, &Value)| {
        value.as_text().is_some_and(|text| text.contains(char::REPLACEMENT_CHARACTER))
    };
    node.slots
        .iter()
        .any(is_garbled)
        .then(|| More::new(format!("letters in another encoding ({fault})"), ""))
}

/// Whether the bytes of the file are those of its text.
pub fn is_plain_utf8(envelope: &Dict) -> bool {
    envelope.get(ENCODING).or(envelope.get(BOM)).is_none()
}

/// For a map that is only read.
pub fn keep_bytes(envelope: &mut Dict, bytes: &[u8]) {
    envelope.set(BYTES, Value::Data(bytes.into()));
}

pub fn kept_bytes(envelope: &Dict) -> Option<Vec<u8>> {
    if let Value::Data(bytes) = envelope.get(BYTES)? { Some(bytes.to_vec()) } else { None }
}

/// A character that the encoding lacks becomes a reference.
pub fn encode(envelope: &Dict, mut text: String) -> Result<Vec<u8>> {
    if envelope.get(BOM).is_some() {
        text.insert(0, '\u{feff}');
    }
    within_limit(match Encoding::for_label(slot(envelope, ENCODING).as_bytes()) {
        None => text.into_bytes(),
        Some(wide) if wide == UTF_16LE => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        Some(wide) if wide == UTF_16BE => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        Some(other) => match other.encode(&text) {
            (bytes, _, false) => bytes.into_owned(),
            _ => other.encode(&with_surrogates(&text)).0.into_owned(),
        },
    })
}

/// Freeplane cuts a reference to 16 bits, so a wider character takes two.
fn with_surrogates(text: &str) -> String {
    let mut narrow = String::with_capacity(text.len());
    for c in text.chars() {
        match c.encode_utf16(&mut [0; 2]) {
            [high, low] => narrow += &format!("&#x{high:x};&#x{low:x};"),
            _ => narrow.push(c),
        }
    }
    narrow
}
