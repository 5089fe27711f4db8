//! The identity of nodes that are stored without an ID.
//!
//! Read by itself, such a node gets an ID from its title, so that it keeps it when others come and
//! go. Where an earlier version is at hand, it takes the ID of the node that it most likely was.

use std::collections::{HashMap, HashSet, VecDeque};

use super::{Document, Ends, Node, NodeId, Parent, Result};

impl Document {
    fn without_ids(&self) -> impl Iterator<Item = &Node> {
        self.walk(None).map(|(_, node)| node).filter(|node| node.stored_id().is_empty())
    }

    /// Each title, with its node if only one has it.
    fn by_title(&self) -> HashMap<&str, Option<NodeId>> {
        let mut found = HashMap::new();
        for node in self.nodes.values() {
            found.entry(node.title()).and_modify(|id| *id = None).or_insert(Some(node.id));
        }
        found
    }

    pub(super) fn with_ids_by_title(self) -> Self {
        self.with_ids(&self.ids_by_title())
    }

    /// For a format, to store the ID of each node that would get another if the map were read by itself.
    pub fn pin_ids_by_title(&mut self) -> Result<()> {
        while self.nodes.values().any(|node| node.stored_id().is_empty()) {
            let mut strays = self.ids_by_title();
            strays.retain(|own, by_title| own != by_title);
            if strays.is_empty() {
                break;
            }
            strays.into_keys().try_for_each(|id| self.make_id_unique(id))?;
        }
        Ok(())
    }

    /// Where a title repeats, the parent's tells the nodes apart, and after that their order.
    fn ids_by_title(&self) -> HashMap<NodeId, NodeId> {
        let (titles, mut seen) = (self.by_title(), HashMap::<NodeId, u64>::new());
        let mut ids = HashMap::new();
        for node in self.without_ids() {
            let parent = node.parent.filter(|_| titles.get(node.title()) == Some(&None));
            let key = format!("\0{}\0{}", node.title(), parent.map_or("", |id| self.title(id)));
            let count = seen.entry(NodeId::hashed(&key, 0)).or_default();
            // A node that was edited has stored the ID that it had from its title.
            let free = (*count..).find(|&n| {
                self.get(NodeId::hashed(&key, n)).is_none_or(|own| own.stored_id().is_empty())
            });
            let number = free.unwrap_or_default();
            ids.insert(node.id, NodeId::hashed(&key, number));
            *count = number + 1;
        }
        ids
    }

    /// The same map, in which the nodes without IDs are known as they were in `known`.
    pub fn recognising(self, known: &Self) -> Self {
        if self.nodes.values().all(|node| !node.stored_id().is_empty()) {
            return self;
        }
        let mut matching = Matching {
            new: &self,
            old: known,
            titles: [self.by_title(), known.by_title()],
            ids: HashMap::new(),
            taken: HashSet::new(),
        };
        for node in self.nodes.values() {
            let was_stored = known.get(node.id).is_some_and(|was| !was.stored_id().is_empty());
            if was_stored || !node.stored_id().is_empty() {
                matching.pair(node.id, node.id);
            }
        }
        let parents = self.walk(None).filter(|(_, node)| !node.is_leaf());
        matching.children(None);
        parents.for_each(|(_, node)| matching.children(Some(node.id)));

        let Matching { mut ids, taken, .. } = matching;
        for node in self.without_ids().filter(|node| taken.contains(&node.id)) {
            ids.entry(node.id).or_insert_with(|| {
                let others = (0..).map(|n| NodeId::hashed(&node.id.bits().to_string(), n));
                let mut free = others.filter(|id| !taken.contains(id) && self.get(*id).is_none());
                free.next().unwrap_or(node.id)
            });
        }
        ids.retain(|own, new| own != new);
        if ids.is_empty() { self } else { self.with_ids(&ids) }
    }

    fn with_ids(&self, ids: &HashMap<NodeId, NodeId>) -> Self {
        let new = |id: NodeId| ids.get(&id).copied().unwrap_or(id);
        let all_new = |ids: &[NodeId]| ids.iter().copied().map(new).collect();
        let (nodes, connections) = Default::default();
        let mut document = Self { nodes, connections, roots: all_new(&self.roots), ..self.clone() };
        for node in self.nodes.values() {
            let (id, parent, children) =
                (new(node.id), node.parent.map(new), all_new(&node.children));
            document.nodes.insert(Node { id, parent, children, ..Node::clone(node) });
        }
        for mut connection in self.stored_connections().into_iter().cloned() {
            let Ends { start, end } = connection.ends;
            connection.ends = Ends { start: new(start), end: new(end) };
            document.connections.push(connection);
        }
        document
    }
}

struct Matching<'a> {
    new: &'a Document,
    old: &'a Document,
    titles: [HashMap<&'a str, Option<NodeId>>; 2],
    /// The old ID of each new node that has been recognised.
    ids: HashMap<NodeId, NodeId>,
    taken: HashSet<NodeId>,
}

/// What two nodes have in common if they are taken for one.
type Likeness = for<'a> fn(&'a Document, &'a Node) -> Option<Vec<&'a str>>;

fn note_and_children<'a>(document: &'a Document, node: &'a Node) -> Option<Vec<&'a str>> {
    let children = node.children.iter().map(|&id| document.title(id));
    let has_any = !node.note().is_empty() || !node.is_leaf();
    has_any.then(|| children.chain([node.note()]).collect())
}

fn everything<'a>(document: &'a Document, node: &'a Node) -> Option<Vec<&'a str>> {
    Some([note_and_children(document, node).unwrap_or_default(), vec![node.title()]].concat())
}

impl<'a> Matching<'a> {
    fn pair(&mut self, new: NodeId, old: NodeId) {
        self.ids.insert(new, old);
        self.taken.insert(old);
    }

    /// Recognises the children of a node, from the surest sign to the weakest.
    fn children(&mut self, parent: Parent) {
        let new = self.new.children(parent);
        let old = match parent.map(|id| self.ids.get(&id)) {
            None => self.old.children(None),
            Some(was) => was.map_or(&[][..], |&was| self.old.children(Some(was))),
        };
        self.by_likeness(new, old, everything);
        self.by_likeness(new, old, |_, node| Some(vec![node.title()]));
        for &id in new {
            if let Some(was) = self.moved(self.new.title(id))
                && !self.ids.contains_key(&id)
                && !self.taken.contains(&was)
            {
                self.pair(id, was);
            }
        }
        let is_here =
            |id: &NodeId| self.taken.contains(id) || self.moved(self.old.title(*id)).is_none();
        let old: Vec<_> = old.iter().copied().filter(is_here).collect();
        self.by_likeness(new, &old, note_and_children);
        self.by_place(new, &old);
    }

    /// The old node with a title that each version has once.
    fn moved(&self, title: &str) -> Option<NodeId> {
        let [new, old] = [0, 1].map(|version| self.titles[version].get(title).copied().flatten());
        new.and(old)
    }

    fn by_likeness(&mut self, new: &[NodeId], old: &[NodeId], likeness: Likeness) {
        let key = |document: &'a Document, id| likeness(document, document.get(id)?);
        let mut waiting = HashMap::<_, VecDeque<_>>::new();
        for &id in old.iter().filter(|id| !self.taken.contains(id)) {
            key(self.old, id)
                .into_iter()
                .for_each(|key| waiting.entry(key).or_default().push_back(id));
        }
        for &id in new {
            if !self.ids.contains_key(&id)
                && let Some(was) =
                    key(self.new, id).and_then(|key| waiting.get_mut(&key)?.pop_front())
            {
                self.pair(id, was);
            }
        }
    }

    /// Takes strangers for retitled nodes, where just as many are missing after the same sibling.
    fn by_place(&mut self, new: &[NodeId], old: &[NodeId]) {
        let gaps = |ids: &[NodeId], known: &dyn Fn(NodeId) -> Option<NodeId>| {
            let (mut gaps, mut after) = (HashMap::<_, Vec<_>>::new(), None);
            for &id in ids {
                match known(id) {
                    Some(known) => after = Some(known),
                    None => gaps.entry(after).or_default().push(id),
                }
            }
            gaps
        };
        let strangers = gaps(new, &|id| self.ids.get(&id).copied());
        let missing = gaps(old, &|id| self.taken.get(&id).copied());
        for (after, new) in strangers {
            if let Some(old) = missing.get(&after).filter(|old| old.len() == new.len()) {
                new.into_iter().zip(old).for_each(|(new, &old)| self.pair(new, old));
            }
        }
    }
}
