//! Which readings below a name count as having seen a note.

use super::echoes::Content;
use crate::document::{Document, NodeId, Part};
use crate::library::Map;
use crate::vfs::error::Result;
use crate::vfs::tree::inodes::{File, Place, Role};
use crate::vfs::tree::namespace::Tree;
use crate::views::fields::Field;
use crate::views::outline::Detail;
use crate::views::properties::Property;

impl Role {
    /// Whether the file is a node's note, in either spelling.
    pub fn is_note(&self) -> bool {
        matches!(self, Self::Field(Field::Note) | Self::Property(Property::Marked(Part::Note)))
    }
}

/// Runs `work` for a file of a present map below a name.
fn with_map(
    tree: &mut Tree<'_>,
    file: &File,
    work: impl FnOnce(&Map, &Document, Option<NodeId>),
) -> Result<()> {
    if tree.library.signer().is_none() {
        return Ok(());
    }
    let Place { map, node } = tree.place(file.dir)?;
    let (document, slot) = (tree.document(map)?, tree.slot(map)?);
    slot.past.is_none().then(|| work(&slot.map, &document, node));
    Ok(())
}

/// Notes that a file has been read up to `end`. A program may stop at a size that it was told earlier.
pub fn note_reading(tree: &mut Tree<'_>, file: &File, content: &Content, end: usize) {
    drop(with_map(tree, file, |map, document, node| match (&file.role, node, &content.text) {
        (Role::Field(Field::Note), Some(id), _) => {
            map.note_seen([(id, &*String::from_utf8_lossy(&content.bytes[..end]))])
        }
        _ if end < content.bytes.len() => {}
        (role, Some(id), _) if role.is_note() => {
            map.note_seen(document.get(id).map(|node| (id, node.note())))
        }
        (Role::Outline(Detail::Full), branch, Some(text)) => {
            map.note_seen(text.document.walk(branch).map(|(_, node)| (node.id, node.note())))
        }
        _ => {}
    }));
}

/// A Mac's client reads nothing of a file that is empty, so to be told its size is to have seen it.
pub fn note_if_empty(tree: &mut Tree<'_>, file: &File) {
    drop(with_map(tree, file, |map, document, node| {
        let node = node.filter(|_| file.role.is_note()).and_then(|id| document.get(id));
        map.note_seen(node.filter(|node| node.note().is_empty()).map(|node| (node.id, "")))
    }));
}
