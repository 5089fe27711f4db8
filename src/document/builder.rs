//! Putting a document together as its format reads it.

use std::collections::HashMap;
use std::sync::Arc;

use super::slots::Dict;
use super::{Capabilities, Connection, Document, Error, Format, Node, NodeId, Result, Tag, limits};

/// A node that has been added, to add its children to.
#[derive(Clone, Copy)]
pub struct Added {
    pub id: NodeId,
    index: usize,
    level: usize,
}

pub struct Builder {
    document: Document,
    /// In document order.
    nodes: Vec<Node>,
    /// How often each stored ID has come, by the ID of its first node.
    seen: HashMap<NodeId, u64>,
}

impl Builder {
    /// `envelope` is all that is stored around the nodes, connections and tags.
    pub fn new(format: &'static dyn Format, capabilities: Capabilities, envelope: Dict) -> Self {
        let (nodes, roots, blank, connections, tags, memo) = Default::default();
        let capabilities = Arc::new(capabilities);
        let document = Document {
            format,
            capabilities,
            envelope,
            nodes,
            roots,
            blank,
            connections,
            tags,
            remarks: Arc::default(),
            memo,
        };
        Self { document, nodes: Vec::new(), seen: HashMap::new() }
    }

    /// Adds a node as the last child.
    pub fn add(
        &mut self,
        parent: Option<Added>,
        slots: Dict,
        frame: Option<Dict>,
    ) -> Result<Added> {
        let level = parent.map_or(1, |parent| parent.level + 1);
        if level > limits::LEVELS {
            return Err(Error::TooDeep);
        } else if self.nodes.len() == limits::NODES {
            return Err(Error::TooManyNodes);
        }
        let facts = self.document.format.facts(&slots)?;
        let first = self.document.format.id_of(&facts.stored_id);
        let repeat = *self.seen.entry(first).and_modify(|count| *count += 1).or_default();
        let mut id = if repeat == 0 { first } else { NodeId::hashed(&facts.stored_id, repeat) };
        // A node may have been stored under the very ID that this repeat would get.
        while id != first && self.seen.insert(id, 0).is_some() {
            let next = self.seen.entry(first).and_modify(|count| *count += 1).or_default();
            id = NodeId::hashed(&facts.stored_id, *next);
        }
        let parent = parent.map(|parent| &mut self.nodes[parent.index]);
        let node = Node::new(id, parent.as_ref().map(|parent| parent.id), facts, slots);
        parent.map_or(&mut self.document.roots, |parent| &mut parent.children).push(id);
        let repeats_an_id = id != first && !node.stored_id().is_empty();
        self.nodes.push(Node { frame, repeats_an_id, ..node });
        Ok(Added { id, index: self.nodes.len() - 1, level })
    }

    pub fn connect(&mut self, connection: Connection) {
        self.document.connections.push(connection);
    }

    pub fn define(&mut self, tag: Tag) {
        Arc::make_mut(&mut self.document.tags).push(tag);
    }

    /// A sole node that says nothing stands for no node at all, if the format agrees that it `is_blank`.
    pub fn finish(mut self, is_blank: impl Fn(&Node) -> bool) -> Document {
        if let [only] = &self.nodes[..]
            && only.title().is_empty()
            && only.note().is_empty()
            && is_blank(only)
        {
            self.document.roots.clear();
            self.document.blank = self.nodes.pop().map(Arc::new);
        }
        let all_have_ids = self.nodes.iter().all(|node| !node.stored_id().is_empty());
        self.nodes.into_iter().for_each(|node| _ = self.document.nodes.insert(node));
        self.document.list_inline_tags();
        if all_have_ids { self.document } else { self.document.with_ids_by_title() }
    }
}
