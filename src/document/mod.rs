//! A map in memory, whatever its format: its nodes, connections and tags, and the typed edits that
//! change them.
//!
//! Every node keeps the slots that it was read from, and an edit touches only those that it is about,
//! so what mindfs does not understand is written back as it came.

mod branch;
mod builder;
mod capabilities;
mod claims;
pub mod colour;
mod connection;
mod crossing;
mod deadline;
pub mod dependencies;
pub mod diff;
mod edit;
mod error;
pub mod format;
pub mod geometry;
mod id;
pub mod image;
pub mod limits;
mod losses;
mod memo;
pub mod merge;
mod more;
mod node;
mod nodes;
mod recognise;
pub mod slots;
mod style;
mod tags;
mod tasks;
pub mod text;

use std::sync::Arc;

pub use branch::{Arrival, Branch};
pub use builder::{Added, Builder};
pub use capabilities::{Capabilities, Feature, Tagging, Tasks};
pub use colour::Colour;
pub use connection::{Arrows, Connection, Ends};
pub use deadline::Deadline;
pub use edit::Edit;
pub use error::{Error, Result};
pub use format::{Format, Look};
pub use id::{NodeId, new_uuid};
pub use losses::Losses;
pub use more::{More, Remarks};
pub use node::{Facts, Node, Part, Plan};
pub use nodes::Touch;
pub use style::{Mark, Style};
pub use tags::{Tag, TagId};
pub use tasks::{Progress, Task};

use connection::Connections;
use nodes::Nodes;
use slots::Dict;
use tags::Tags;

/// Where nodes hang: below a node or, for main nodes, on the map itself (`None`).
pub type Parent = Option<NodeId>;

/// One mind map.
#[derive(Clone, Debug)]
pub struct Document {
    format: &'static dyn Format,
    capabilities: Arc<Capabilities>,
    /// All that is stored around the nodes, connections and tags.
    pub envelope: Dict,
    nodes: Nodes,
    roots: Vec<NodeId>,
    /// What is stored in place of the main nodes while there are none.
    blank: Option<Arc<Node>>,
    connections: Connections,
    tags: Arc<Tags>,
    remarks: Arc<Remarks>,
    memo: Arc<memo::Memo>,
}

impl Document {
    pub fn format(&self) -> &'static dyn Format {
        self.format
    }

    /// The part of its format that changes a map.
    pub fn editing(&self) -> &'static dyn format::Editing {
        self.format.editing()
    }

    /// Whether the slots of the two mean the same.
    pub fn is_of_format_of(&self, other: &Self) -> bool {
        self.format.name() == other.format.name()
    }

    pub fn capabilities(&self) -> &Capabilities {
        &self.capabilities
    }

    /// The nodes that were added, removed or written to since `old`. If this document is an edit of
    /// that, it takes time only for those. If it was read by itself, they are all touched.
    pub fn touched_since<'a>(&'a self, old: &'a Self) -> impl Iterator<Item = Touch<'a>> {
        self.nodes.touched_since(&old.nodes)
    }

    /// The main nodes as they are stored, which without any is the blank one.
    pub fn stored_mains(&self) -> impl Iterator<Item = &Node> {
        let blank = self.blank.as_deref().filter(|_| self.roots.is_empty());
        self.roots.iter().filter_map(|&id| self.get(id)).chain(blank)
    }

    /// For a format, to make a new map with the main node that it cannot do without.
    pub fn with_blank(self, blank: Node) -> Self {
        Self { blank: Some(Arc::new(blank)), ..self }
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
        self.format.background(self).unwrap_or(Colour::WHITE)
    }

    pub fn look(&self, node: &Node) -> Look {
        self.format.look(node)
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
        let is_same =
            |touch: Touch<'_>| touch.old.zip(touch.new).is_some_and(|(a, b)| a.is_stored_like(b));
        let blanks = self.blank.iter().zip(&other.blank);
        self.envelope == other.envelope
            && self.roots == other.roots
            && self.touched_since(other).all(is_same)
            && (!self.roots.is_empty() || blanks.into_iter().all(|(a, b)| a.is_stored_like(b)))
            && (Arc::ptr_eq(&self.tags, &other.tags) || self.tags() == other.tags())
            && self.connections.is_stored_like(&other.connections)
    }
}
