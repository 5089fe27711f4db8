//! The nodes of a map, by ID.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;

use super::{Node, NodeId};

/// A hash table for finding a node, and the IDs in order for finding what a short ID stands for.
#[derive(Clone, Debug, Default)]
pub struct Nodes {
    by_id: HashMap<NodeId, Arc<Node>>,
    ids: Arc<BTreeSet<NodeId>>,
}

impl Nodes {
    pub fn len(&self) -> usize {
        self.by_id.len()
    }

    pub fn ids(&self) -> &BTreeSet<NodeId> {
        &self.ids
    }

    pub fn get(&self, id: &NodeId) -> Option<&Arc<Node>> {
        self.by_id.get(id)
    }

    /// It is copied first if another document shares it.
    pub fn get_mut(&mut self, id: &NodeId) -> Option<&mut Node> {
        self.by_id.get_mut(id).map(Arc::make_mut)
    }

    /// In no useful order.
    pub fn values(&self) -> impl Iterator<Item = &Arc<Node>> {
        self.by_id.values()
    }

    /// In no useful order. Unlike [`Self::values`], this tells the IDs without a visit to each node.
    pub fn iter(&self) -> impl Iterator<Item = (&NodeId, &Arc<Node>)> {
        self.by_id.iter()
    }

    /// Says whether the ID was free.
    pub fn insert(&mut self, node: Node) -> bool {
        Arc::make_mut(&mut self.ids).insert(node.id);
        self.by_id.insert(node.id, Arc::new(node)).is_none()
    }

    pub fn remove(&mut self, id: &NodeId) -> Option<Arc<Node>> {
        Arc::make_mut(&mut self.ids).remove(id);
        self.by_id.remove(id)
    }
}
