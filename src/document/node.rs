//! One node: what it says, and the slots that this was read from.

use std::sync::Arc;

use super::format::Fact;
use super::slots::Dict;
use super::{Deadline, Document, Error, NodeId, Parent, Result, TagId, Task, limits};

/// One of the two texts of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    Title,
    Note,
}

/// What a node says. It always equals what the format reads from the node's slots.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Facts {
    /// It need be neither a UUID nor unique, and is empty if the node has none.
    pub stored_id: Arc<str>,
    pub title: Arc<str>,
    pub note: Arc<str>,
    /// The targets of the links in its title and note.
    pub urls: Box<[(Part, String)]>,
    pub task: Option<Task>,
    pub tags: Box<[TagId]>,
    /// The name of its image among the package's attachments.
    pub image: Option<Arc<str>>,
    pub plan: Option<Box<Plan>>,
}

/// What the app's own planner says of a task. It counts in the queues, beside tags and connections.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Plan {
    pub due: Option<Deadline>,
    /// The tasks that must end before it starts. They need not be in the map.
    pub waits_for: Vec<NodeId>,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub id: NodeId,
    pub parent: Parent,
    pub(super) children: Vec<NodeId>,
    pub(super) facts: Facts,
    /// Everything that is stored for the node but its children.
    pub slots: Dict,
    /// What is stored around a main node, such as the layout of its tree.
    pub frame: Option<Dict>,
    pub(super) repeats_an_id: bool,
    /// The node as it was before its first child took its task, and the tags that went along. This is
    /// not stored; it lets a child that was added by mistake be removed without taking the task along.
    pub(super) before_children: Option<Arc<(Node, Vec<TagId>)>>,
}

impl Part {
    pub fn check_length(self, text: &str) -> Result<()> {
        match self {
            Self::Title if text.len() > limits::TITLE_BYTES => Err(Error::TITLE_TOO_LONG),
            Self::Note if text.len() > limits::NOTE_BYTES => Err(Error::NOTE_TOO_LONG),
            _ => Ok(()),
        }
    }
}

impl Node {
    pub fn new(id: NodeId, parent: Parent, facts: Facts, slots: Dict) -> Self {
        let (children, frame, repeats_an_id, before_children) = Default::default();
        Self { id, parent, children, facts, slots, frame, repeats_an_id, before_children }
    }

    pub fn title(&self) -> &str {
        &self.facts.title
    }

    pub fn note(&self) -> &str {
        &self.facts.note
    }

    pub fn children(&self) -> &[NodeId] {
        &self.children
    }

    pub fn is_leaf(&self) -> bool {
        self.children.is_empty()
    }

    pub fn stored_id(&self) -> &str {
        &self.facts.stored_id
    }

    pub fn image(&self) -> Option<&str> {
        self.facts.image.as_deref()
    }

    /// The targets of the links in its title and note.
    pub fn urls(&self) -> Vec<String> {
        let mut urls: Vec<_> = self.facts.urls.iter().map(|(_, url)| url.clone()).collect();
        urls.dedup();
        urls
    }

    /// What it waits for by its [`Plan`].
    pub fn waits_for(&self) -> &[NodeId] {
        self.facts.plan.as_ref().map_or(&[], |plan| &plan.waits_for)
    }

    pub fn is_stored_like(&self, other: &Self) -> bool {
        self.slots == other.slots && self.children == other.children && self.frame == other.frame
    }
}

impl Document {
    /// Makes a node say a fact, keeping the styles of `model` or else its own.
    pub(super) fn set(&mut self, id: NodeId, fact: Fact<'_>, model: Option<&Node>) -> Result<()> {
        let mut node = self.node(id)?.clone();
        self.set_in(&mut node, fact, model)?;
        self.nodes.insert(node);
        Ok(())
    }

    /// The same for a node that is not in the map yet.
    pub(super) fn set_in(
        &self,
        node: &mut Node,
        fact: Fact<'_>,
        model: Option<&Node>,
    ) -> Result<()> {
        if let Fact::Text(part, text) = fact {
            part.check_length(text)?;
        }
        let mut slots = node.slots.clone();
        // A model from before the app converted the map has slots that mean nothing here.
        let model = model.filter(|model| self.format.facts(&model.slots).is_ok());
        self.editing().set(self, &mut slots, fact, model.unwrap_or(node))?;
        // What it says can no longer tell which node this is.
        if node.stored_id().is_empty() {
            self.editing().set(self, &mut slots, Fact::Id(node.id), node)?;
        }
        (node.facts, node.slots) = (self.format.facts(&slots)?, slots);
        Ok(())
    }

    /// For a format, to change slots that hold no fact, such as a position.
    pub fn slots_mut(&mut self, id: NodeId) -> Result<&mut Dict> {
        Ok(&mut self.node_mut(id)?.slots)
    }

    /// For a format, to give a node other slots, which may say something else.
    pub fn rewrite(&mut self, id: NodeId, slots: Dict) -> Result<()> {
        if self.node(id)?.slots != slots {
            let facts = self.format.facts(&slots)?;
            self.nodes.insert(Node { facts, slots, ..self.node(id)?.clone() });
        }
        Ok(())
    }

    /// For a format, to change what is stored around a main node.
    pub fn set_frame(&mut self, id: NodeId, frame: Option<Dict>) -> Result<()> {
        if self.node(id)?.frame != frame {
            self.node_mut(id)?.frame = frame;
        }
        Ok(())
    }

    /// For a format, to put children in the only order that it can store.
    pub fn sort_children<K: Ord>(
        &mut self,
        parent: Parent,
        key: impl Fn(&Node) -> K,
    ) -> Result<()> {
        let mut order = self.children(parent).to_vec();
        order.sort_by_cached_key(|&id| self.get(id).map(&key));
        if order != self.children(parent) {
            *self.children_mut(parent)? = order;
        }
        Ok(())
    }
}
