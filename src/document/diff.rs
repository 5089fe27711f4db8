//! What differs between two versions of a map, as people see it: styles and positions do not
//! count, but where its links lead is part of a text.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use super::{Colour, Connection, Document, Ends, Node, NodeId, Parent, Part, Tag, Touch};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Aspect {
    Title,
    Note,
    Task,
    Tags,
    Image,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Difference {
    Added(NodeId),
    Removed(NodeId),
    /// To another parent, or past its siblings.
    Moved(NodeId),
    Changed(NodeId, Aspect),
    Connected(Ends),
    Disconnected(Ends),
    /// Its label or its arrows.
    Relabelled(Ends),
    /// The tag with this ID was renamed, recoloured or deleted.
    TagChanged(String),
}

impl Difference {
    /// The node that it is about. That of a connection is its start.
    pub fn node(&self) -> Option<NodeId> {
        match *self {
            Self::Added(id) | Self::Removed(id) | Self::Moved(id) | Self::Changed(id, _) => {
                Some(id)
            }
            Self::Connected(ends) | Self::Disconnected(ends) | Self::Relabelled(ends) => {
                Some(ends.start)
            }
            Self::TagChanged(_) => None,
        }
    }
}

impl Aspect {
    pub const ALL: [Self; 5] = [Self::Title, Self::Note, Self::Task, Self::Tags, Self::Image];

    /// The name of its file.
    pub fn word(self) -> &'static str {
        match self {
            Self::Title => "text",
            Self::Note => "note",
            Self::Task => "task",
            Self::Tags => "tags",
            Self::Image => "image",
        }
    }

    pub fn differs(self, (old, a): (&Document, &Node), (new, b): (&Document, &Node)) -> bool {
        match self {
            Self::Title => !a.has_text_of(b, Part::Title),
            Self::Note => !a.has_text_of(b, Part::Note),
            Self::Task => old.own_task(a) != new.own_task(b),
            Self::Tags => old.tag_names(a) != new.tag_names(b),
            Self::Image => a.image() != b.image(),
        }
    }
}

impl Connection {
    pub fn says_the_same(&self, other: &Self) -> bool {
        self.label() == other.label() && self.arrows() == other.arrows()
    }
}

/// The differences, in no useful order.
pub fn between(old: &Document, new: &Document) -> Vec<Difference> {
    let mut found = Vec::new();
    let same_tags = Arc::ptr_eq(&old.tags, &new.tags) || old.tags() == new.tags();
    let reordered = |parent: Parent, found: &mut Vec<Difference>| {
        found.extend(
            out_of_order(old.children(parent), new.children(parent))
                .into_iter()
                .map(Difference::Moved),
        );
    };
    reordered(None, &mut found);
    let mut connections: BTreeSet<_> = new.connections.touched_since(&old.connections).collect();
    for Touch { id, old: a, new: b } in new.touched_since(old) {
        let Some((a, b)) = a.zip(b) else {
            found.push(if b.is_some() { Difference::Added(id) } else { Difference::Removed(id) });
            // A connection shows only while both of its ends are there.
            connections.extend(new.connections.at(id));
            continue;
        };
        if a.parent != b.parent {
            found.push(Difference::Moved(id));
        }
        reordered(Some(id), &mut found);
        if !same_tags || a.facts != b.facts || a.is_leaf() != b.is_leaf() {
            found.extend(changes((old, a), (new, b)));
        }
    }
    found.extend(connections.into_iter().filter_map(|ends| {
        match (old.connection(ends), new.connection(ends)) {
            (None, Some(_)) => Some(Difference::Connected(ends)),
            (Some(_), None) => Some(Difference::Disconnected(ends)),
            (was, is) => (!was?.says_the_same(is?)).then_some(Difference::Relabelled(ends)),
        }
    }));
    if same_tags {
        return found;
    }
    // A tag that gets another name changes the nodes that have it, without touching them.
    if old.tags().iter().any(|tag| {
        new.nodes.tags.contains(tag.id())
            && new.tags.with_id(tag.id()).map(Tag::name) != Some(tag.name())
    }) {
        let untouched = new
            .nodes
            .values()
            .filter(|node| old.nodes.get(&node.id).is_some_and(|was| Arc::ptr_eq(was, node)));
        found.extend(untouched.flat_map(|node| changes((old, node), (new, node))));
    }
    for tag in old.tags() {
        let now = new.tags.with_id(tag.id());
        // A transient tag goes by itself, with its last use.
        if now.map_or(!tag.is_transient(), |now| {
            now.name() != tag.name() || now.colour().hex() != tag.colour().hex()
        }) {
            found.push(Difference::TagChanged(tag.id().into()));
        }
    }
    found
}

/// The nodes that have another colour, or other bold and italics in a text that is the same.
pub fn restyled(old: &Document, new: &Document) -> Vec<NodeId> {
    let is_restyled = |(a, b): &(&Node, &Node)| {
        let is_remarked =
            |part| a.text(part) == b.text(part) && old.marks(a, part) != new.marks(b, part);
        a.slots != b.slots
            && (old.look(a).branch.map(Colour::hex) != new.look(b).branch.map(Colour::hex)
                || is_remarked(Part::Title)
                || is_remarked(Part::Note))
    };
    let kept = new.touched_since(old).filter_map(|touch| touch.old.zip(touch.new));
    kept.filter(is_restyled).map(|(node, _)| node.id).collect()
}

fn changes(old: (&Document, &Node), new: (&Document, &Node)) -> impl Iterator<Item = Difference> {
    let aspects = Aspect::ALL.into_iter().filter(move |aspect| aspect.differs(old, new));
    aspects.map(move |aspect| Difference::Changed(new.1.id, aspect))
}

/// The fewest of the nodes in both lists that must move to turn the old order into the new.
pub fn out_of_order(old: &[NodeId], new: &[NodeId]) -> Vec<NodeId> {
    if new.starts_with(old) || old.starts_with(new) {
        return Vec::new();
    }
    let places: HashMap<_, _> = old.iter().zip(0usize..).collect();
    let shared: Vec<_> = new.iter().filter_map(|id| Some((*id, *places.get(id)?))).collect();
    // The longest increasing subsequence stays. `ends[n]` ends the best one of length n + 1.
    let mut ends: Vec<usize> = Vec::new();
    let mut previous = Vec::with_capacity(shared.len());
    for (index, &(_, place)) in shared.iter().enumerate() {
        let length = ends.partition_point(|&end| shared[end].1 < place);
        previous.push(length.checked_sub(1).map(|shorter| ends[shorter]));
        match ends.get_mut(length) {
            Some(end) => *end = index,
            None => ends.push(index),
        }
    }
    let staying: HashSet<_> =
        std::iter::successors(ends.last().copied(), |&index| previous[index]).collect();
    shared
        .iter()
        .enumerate()
        .filter(|(index, _)| !staying.contains(index))
        .map(|(_, (id, _))| *id)
        .collect()
}

/// Where nodes go that have no sibling after them to go before.
#[derive(Clone, Copy, PartialEq)]
pub enum Trailing {
    /// They are new, so they follow even the siblings that are not mentioned.
    Last,
    /// They are coming back, so they go before the siblings that came meanwhile.
    AfterPrevious,
}

/// `current` with each of `movers` put where `wanted` has it: before the next node there that stays put.
pub fn interleave(
    current: &[NodeId],
    wanted: &[NodeId],
    movers: &HashSet<NodeId>,
    trailing: Trailing,
) -> Vec<NodeId> {
    let staying: HashSet<_> = current.iter().filter(|id| !movers.contains(id)).collect();
    let mut before = HashMap::new();
    let mut waiting = Vec::new();
    for id in wanted {
        if movers.contains(id) {
            waiting.push(*id);
        } else if staying.contains(id) {
            before.insert(id, std::mem::take(&mut waiting));
        }
    }
    let mut order = Vec::with_capacity(current.len());
    for id in current.iter().filter(|id| staying.contains(id)) {
        order.extend(before.remove(id).unwrap_or_default());
        order.push(*id);
    }
    let mentioned: HashSet<_> = wanted.iter().collect();
    let after_previous =
        || order.iter().rposition(|id| mentioned.contains(id)).map_or(0, |index| index + 1);
    let at = if trailing == Trailing::Last { order.len() } else { after_previous() };
    order.splice(at..at, waiting);
    order
}
