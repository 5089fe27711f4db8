//! What the formats that are text have in common.
//!
//! Their slots hold source: a node's own stretch of the file, with a hole where its children were.
//! An edit splices that stretch, and writing fills the holes, so all else keeps its bytes.

pub mod encoding;
mod extras;
pub mod holes;
pub mod html;
pub mod json;
pub mod marks;
pub mod nesting;
pub mod pieces;
mod source;
pub mod tokens;
mod tree;
pub mod wording;
pub mod writing;
pub mod xml;

pub use extras::{Extras, Unknown};
pub use source::Source;
pub use tree::{Item, Syntax, Tree, is_other_xml};

use crate::document::slots::Dict;
use crate::document::{Colour, Error, Result, TagId, limits};

/// The slot with the source of a node, a connection or all that is around them.
pub const SOURCE: &str = "source";
/// The slot with what stands between a node or a connection and the one before it.
pub const LEAD: &str = "lead";

/// The text in a slot, or none.
pub fn slot<'a>(slots: &'a Dict, key: &str) -> &'a str {
    slots.text(key).unwrap_or_default()
}

/// Sets a slot, which is left out if it is empty.
pub fn set_slot(slots: &mut Dict, key: &str, text: &str) {
    if slot(slots, key) != text {
        slots.set_or_remove(key, (!text.is_empty()).then(|| text.into()));
    }
}

/// The text with `\n` for each kind of line end, that of MindNode's exports among them.
pub fn with_newlines(text: &str) -> String {
    match memchr::memchr2(b'\r', 0xe2, text.as_bytes()) {
        None => text.into(),
        Some(_) => text.replace("\r\n", "\n").replace(['\r', '\u{2028}'], "\n"),
    }
}

/// The tags that these stored names stand for: each on one line, and once.
pub fn tags(names: impl IntoIterator<Item = impl AsRef<str>>) -> Box<[TagId]> {
    let mut seen = foldhash::HashSet::default();
    let names = names.into_iter().map(|name| name.as_ref().trim().replace(char::is_control, " "));
    names.filter(|name| !name.is_empty() && seen.insert(name.clone())).map(Into::into).collect()
}

/// Reads `#rrggbb`, and ignores an opacity after it.
pub fn colour(text: &str) -> Option<Colour> {
    Colour::from_hex(text.get(..7)?)
}

/// Refuses a file that could not be read back.
pub fn within_limit(bytes: Vec<u8>) -> Result<Vec<u8>> {
    if bytes.len() > limits::FILE_BYTES { Err(Error::TooLarge) } else { Ok(bytes) }
}
