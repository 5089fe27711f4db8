//! Pure functions between a document and text. They know nothing of I/O or of inodes.

pub mod best;
pub mod canvas;
pub mod changes;
pub mod conflicts;
pub mod diagram;
pub mod export;
pub mod extract;
pub mod fields;
pub mod html;
pub mod images;
pub mod inline;
pub mod json;
pub mod names;
pub mod outline;
pub mod overview;
pub mod properties;
pub mod queue;
pub mod related;
pub mod safe_name;
pub mod search;
pub mod service;
pub mod suggestions;
pub mod svg;
pub mod table;
pub mod whole_text;

#[cfg(test)]
mod tests;

use crate::document::{Document, NodeId, Parent};
use names::Names;

/// A map or one branch of it, and the names that its nodes go by.
pub struct Scope<'a> {
    pub document: &'a Document,
    pub branch: Parent,
    pub names: &'a mut Names,
    /// What goes before each path: nothing, or the way from a library folder to the map and a slash.
    pub prefix: &'a str,
}

impl Scope<'_> {
    /// The path of a node from the folder that the view is about.
    pub fn path(&mut self, id: NodeId) -> String {
        format!("{}{}", self.prefix, self.names.path(self.document, self.branch, id))
    }
}
