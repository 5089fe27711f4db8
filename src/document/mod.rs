//! A map in memory: its nodes, connections and tags, and the typed edits that change them.
//!
//! Every node keeps the dictionary that it was read with, and an edit touches only the keys that it
//! is about, so what mindfs does not understand is written back as it came. Nodes are shared between
//! a document and its clones, which makes a clone cheap enough to take for every change.

mod branch;
mod census;
mod codec;
mod connection;
pub mod dependencies;
mod dialect;
pub mod diff;
mod edit;
mod error;
pub mod geometry;
mod id;
pub mod image;
pub mod limits;
mod look;
mod merge;
mod node;
mod nodes;
mod parse;
mod placement;
mod rich_text;
mod tags;
mod tasks;
pub mod text;
pub mod theme;
mod value;

#[cfg(test)]
pub mod tests;

use std::sync::Arc;

pub use branch::Branch;
pub use connection::{Arrows, Connection, Ends};
pub use dialect::Version;
pub use edit::Edit;
pub use error::{Error, Result};
pub use id::NodeId;
pub use look::Colour;
pub use node::Node;
pub use tags::Tag;
pub use tasks::{Progress, Task};

use connection::Connections;
use nodes::Nodes;
use tags::Tags;
use value::Dict;

/// Where nodes hang: below a node or, for main nodes, on the map itself (`None`).
pub type Parent = Option<NodeId>;

/// One mind map.
#[derive(Clone, Debug)]
pub struct Document {
    version: Version,
    /// The top-level dictionary without the nodes, connections and tags.
    shell: Dict,
    nodes: Nodes,
    roots: Vec<NodeId>,
    /// What is stored in place of the main nodes while there are none.
    blank: Option<Arc<Node>>,
    connections: Arc<Connections>,
    tags: Arc<Tags>,
}

impl Document {
    pub fn version(&self) -> Version {
        self.version
    }

    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    pub fn get(&self, id: NodeId) -> Option<&Node> {
        self.nodes.get(&id).map(Arc::as_ref)
    }

    /// The node, or the error for an edit that aims at a deleted one.
    pub fn node(&self, id: NodeId) -> Result<&Node> {
        self.get(id).ok_or(Error::NodeGone)
    }

    /// The title of a node, or nothing if it is not there.
    pub fn title(&self, id: NodeId) -> &str {
        self.get(id).map_or("", Node::title)
    }

    pub fn children(&self, parent: Parent) -> &[NodeId] {
        match parent {
            None => &self.roots,
            Some(id) => self.get(id).map_or(&[], Node::children),
        }
    }

    /// The node itself, then its parent, and so on up to its main node.
    pub fn lineage(&self, id: NodeId) -> impl Iterator<Item = &Node> {
        std::iter::successors(self.get(id), |node| self.get(node.parent?))
    }

    /// Whether the node is in the branch, which for `None` is the whole map.
    pub fn is_within(&self, id: NodeId, branch: Parent) -> bool {
        self.lineage(id).any(|node| branch.is_none_or(|top| node.id == top))
    }

    /// The nodes of a branch (or of the map) in document order, each with its depth from 0.
    pub fn walk(&self, branch: Parent) -> impl Iterator<Item = (usize, &Node)> {
        let mut stack: Vec<_> = self.tops(branch).into_iter().rev().map(|id| (0, id)).collect();
        std::iter::from_fn(move || {
            let (depth, id) = stack.pop()?;
            let node = self.get(id)?;
            stack.extend(node.children.iter().rev().map(|&child| (depth + 1, child)));
            Some((depth, node))
        })
    }

    /// Where a walk of the branch starts: at its node, or at every main node.
    pub fn tops(&self, branch: Parent) -> Vec<NodeId> {
        branch.map_or_else(|| self.roots.clone(), |id| vec![id])
    }

    pub fn background(&self) -> Colour {
        let colour = self.shell.at(&[self.version.board_key(), "color"]);
        colour.and_then(Colour::from_value).unwrap_or(Colour::WHITE)
    }

    /// An ID that outlives most edits, by which a map that was renamed elsewhere is recognised.
    pub fn fingerprint(&self) -> Option<NodeId> {
        self.roots.first().copied().or(self.blank.as_ref().map(|node| node.id))
    }

    fn node_mut(&mut self, id: NodeId) -> Result<&mut Node> {
        self.nodes.get_mut(&id).ok_or(Error::NodeGone)
    }

    fn children_mut(&mut self, parent: Parent) -> Result<&mut Vec<NodeId>> {
        match parent {
            None => Ok(&mut self.roots),
            Some(id) => Ok(&mut self.node_mut(id)?.children),
        }
    }
}

/// Two documents are equal when they would be saved with the same values.
impl PartialEq for Document {
    fn eq(&self, other: &Self) -> bool {
        let same_node = |(a, b): (&Arc<Node>, &Arc<Node>)| Arc::ptr_eq(a, b) || a.is_stored_like(b);
        self.shell == other.shell
            && self.roots == other.roots
            && self.nodes.len() == other.nodes.len()
            && self
                .nodes
                .iter()
                .all(|(id, a)| other.nodes.get(id).is_some_and(|b| same_node((a, b))))
            && (!self.roots.is_empty() || self.blank.iter().zip(&other.blank).all(same_node))
            && self.tags.all() == other.tags.all()
            && self.connections.in_order() == other.connections.in_order()
    }
}
