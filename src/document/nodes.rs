//! The nodes of a map, by ID. A clone shares all that neither side changes, so it costs nothing, and
//! what an edit touched is found without a look at the rest.

use std::sync::Arc;

use imbl::OrdMap;
use imbl::ordmap::DiffItem;

use super::{Node, NodeId};

/// Two of these are equal only if they are one node in memory.
#[derive(Clone, Debug)]
struct Shared(Arc<Node>);

impl PartialEq for Shared {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// How many nodes use each name.
#[derive(Clone, Debug, Default)]
pub struct Uses(OrdMap<Arc<str>, usize>);

#[derive(Clone, Debug, Default)]
pub struct Nodes {
    by_id: OrdMap<NodeId, Shared>,
    pub tags: Uses,
    pub images: Uses,
    /// How many nodes repeat another's stored ID.
    pub repeats: usize,
}

/// A node that may differ between two versions.
#[derive(Clone, Copy)]
pub struct Touch<'a> {
    pub id: NodeId,
    pub old: Option<&'a Node>,
    pub new: Option<&'a Node>,
}

impl Uses {
    pub fn contains(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(|name| &**name)
    }

    fn count(&mut self, name: &Arc<str>, step: isize) {
        match self.0.get(name).unwrap_or(&0).saturating_add_signed(step) {
            0 => self.0.remove(name),
            count => self.0.insert(name.clone(), count),
        };
    }
}

impl Nodes {
    pub fn len(&self) -> usize {
        self.by_id.len()
    }

    pub fn ids(
        &self,
        range: impl std::ops::RangeBounds<NodeId>,
    ) -> impl DoubleEndedIterator<Item = NodeId> {
        self.by_id.range(range).map(|(id, _)| *id)
    }

    pub fn get(&self, id: &NodeId) -> Option<&Arc<Node>> {
        self.by_id.get(id).map(|shared| &shared.0)
    }

    /// Not for changing its facts, which are counted. It is copied first if another document shares it.
    pub fn get_mut(&mut self, id: &NodeId) -> Option<&mut Node> {
        self.by_id.get_mut(id).map(|shared| Arc::make_mut(&mut shared.0))
    }

    /// In no useful order.
    pub fn values(&self) -> impl Iterator<Item = &Arc<Node>> {
        self.by_id.values().map(|shared| &shared.0)
    }

    /// Says whether the ID was free.
    pub fn insert(&mut self, node: Node) -> bool {
        self.count(&node, 1);
        let old = self.by_id.insert(node.id, Shared(Arc::new(node)));
        old.inspect(|old| self.count(&old.0, -1)).is_none()
    }

    pub fn remove(&mut self, id: &NodeId) -> Option<Arc<Node>> {
        self.by_id.remove(id).map(|old| old.0).inspect(|old| self.count(old, -1))
    }

    fn count(&mut self, node: &Node, step: isize) {
        node.facts.tags.iter().for_each(|tag| self.tags.count(tag, step));
        node.facts.image.iter().for_each(|name| self.images.count(name, step));
        self.repeats =
            self.repeats.saturating_add_signed(if node.repeats_an_id { step } else { 0 });
    }

    pub fn touched_since<'a>(&'a self, old: &'a Self) -> impl Iterator<Item = Touch<'a>> {
        old.by_id.diff(&self.by_id).map(|item| match item {
            DiffItem::Add(&id, new) => Touch { id, old: None, new: Some(&new.0) },
            DiffItem::Remove(&id, old) => Touch { id, old: Some(&old.0), new: None },
            DiffItem::Update { old: (&id, old), new: (_, new) } => {
                Touch { id, old: Some(&old.0), new: Some(&new.0) }
            }
        })
    }
}

#[cfg(test)]
#[test]
fn what_was_touched_is_what_a_comparison_of_every_node_finds() {
    use std::collections::BTreeSet;

    for seed in crate::cases(30) {
        let (mut random, mut versions) = (fastrand::Rng::with_seed(seed), vec![Nodes::default()]);
        for _ in 0..30 {
            let mut next =
                versions[random.usize(versions.len().saturating_sub(3)..versions.len())].clone();
            for _ in 0..1 << random.u8(..9) {
                let id = NodeId::from_bits(random.u128(..1500));
                match random.u8(..5) {
                    0 => drop(next.remove(&id)),
                    1 => drop(next.get_mut(&id)),
                    _ => drop(next.insert(Node::new(
                        id,
                        None,
                        Default::default(),
                        Default::default(),
                    ))),
                }
            }
            let old = &versions[random.usize(..versions.len())];
            let differs =
                |id: &NodeId| old.get(id).map(Arc::as_ptr) != next.get(id).map(Arc::as_ptr);
            let expected: BTreeSet<_> = old.ids(..).chain(next.ids(..)).filter(differs).collect();
            assert!(next.touched_since(old).map(|touch| touch.id).eq(expected), "seed {seed}");
            versions.push(next);
        }
    }
}
