//! What a format must supply, so that nothing else need know which one a map has.
//!
//! A node, a connection and a tag each hold what they say beside the slots that it was read from. The
//! format turns one into the other, and changes only the slots that an edit is about.

mod editing;
mod looks;
mod packaging;

pub use editing::{Editing, Fact};
pub use looks::{Look, Looks};
pub use packaging::{Member, Packaging, ReadMember};

use super::merge::Extra;
use super::slots::Dict;
use super::{Document, Facts, More, Node, NodeId, Result};

/// Reading a map's file, and writing it back.
pub trait Format: Looks + Packaging + Sync + std::fmt::Debug {
    /// Two formats with one name understand each other's slots.
    fn name(&self) -> &'static str;

    fn decode(&self, bytes: &[u8]) -> Result<Document>;

    /// The bytes of the map's own file. They are refused if they could not be read back.
    fn encode(&self, document: &Document) -> Result<Vec<u8>>;

    /// The same for an edit of `old`, which was read from or written as these bytes.
    fn encode_after(&self, document: &Document, _old: (&Document, &[u8])) -> Result<Vec<u8>> {
        self.encode(document)
    }

    /// The ID of the first node that is stored with this one.
    fn id_of(&self, stored: &str) -> NodeId;

    fn facts(&self, slots: &Dict) -> Result<Facts>;

    /// What a node holds that is no fact, style, position or bookkeeping.
    fn more(&self, document: &Document, node: &Node) -> Vec<More>;

    /// The same for what is stored around the nodes.
    fn more_of_map(&self, _: &Document) -> Vec<More> {
        Vec::new()
    }

    /// The extras in the slots of a node, of its frame or of the map's envelope.
    fn extras(&self, _: &Dict) -> Vec<Extra> {
        Vec::new()
    }

    /// The node of the same map that a node's own link leads to.
    fn link_target(&self, _: &Node) -> Option<NodeId> {
        None
    }

    /// Whether its apps drop the IDs that mindfs stores.
    fn apps_drop_ids(&self) -> bool {
        false
    }

    fn editing(&self) -> &dyn Editing;
}

impl dyn Format + '_ {
    /// A map with no nodes.
    pub fn blank(&self) -> Result<Document> {
        self.blank_named("Untitled")
    }

    pub fn blank_named(&self, name: &str) -> Result<Document> {
        self.editing().blank(name)
    }
}
