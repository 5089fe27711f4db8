//! The formats, one folder each: their bytes, rich text, styles and placement. They do no I/O, and
//! know nothing of each other.

mod freeplane;
mod mindgraph;
mod mindnode;
mod monkeymap;
mod opml;
mod shared;
mod xmind;

#[cfg(test)]
mod tests;

use crate::document::Format;

/// The format of a map that is made without naming one.
pub const DEFAULT: &dyn Format = MINDNODE;

pub const MINDNODE: &dyn Format = &mindnode::MindNode;
pub const XMIND: &dyn Format = &xmind::JSON;
pub const FREEPLANE: &dyn Format = &freeplane::Freeplane;
pub const OPML: &dyn Format = &opml::Opml;
pub const MONKEY_MAP: &dyn Format = &monkeymap::MonkeyMap::Folder;
pub const MONKEY_MAP_FILE: &dyn Format = &monkeymap::MonkeyMap::File;
pub const MINDGRAPH: &dyn Format = &mindgraph::MindGraph;
