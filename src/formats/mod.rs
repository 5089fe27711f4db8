//! The formats, one folder each: their bytes, rich text, styles and placement. They do no I/O, and
//! know nothing of each other.

mod mindnode;

use crate::document::Format;

/// The format of a map that is made without naming one.
pub const DEFAULT: &dyn Format = &mindnode::MindNode;
