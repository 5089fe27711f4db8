//! A map as the page draws it: a card for each node, and what differs between two versions.

use std::collections::{BTreeSet, HashMap, HashSet};

use jiff::Timestamp;
use serde::Serialize;

use super::json::ClaimTimes;
use super::outline::arrow;
use super::queue;
use crate::document::{Colour, Connection, Document, Ends, More, Node, NodeId, Task};

/// A node's whole ID, as 32 hex digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, serde::Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Id(pub NodeId);

#[derive(PartialEq, Serialize)]
pub struct Card {
    pub id: Id,
    pub parent: Option<Id>,
    pub children: Vec<Id>,
    title: String,
    note: String,
    task: Option<&'static str>,
    tags: Vec<Tag>,
    due: Option<String>,
    claimed: Option<Timestamp>,
    waits_for: Vec<Id>,
    urls: Vec<String>,
    more: Vec<More>,
    image: Option<String>,
    colour: Option<String>,
    fill: Option<String>,
    ink: Option<String>,
    is_folded: bool,
    is_left: bool,
    position: Option<[f64; 2]>,
}

#[derive(PartialEq, Serialize)]
struct Tag {
    name: String,
    colour: String,
}

#[derive(PartialEq, Serialize)]
pub struct Link {
    start: Id,
    end: Id,
    label: String,
    direction: &'static str,
    colour: Option<String>,
}

/// All of a map, or what has changed in it.
#[derive(Serialize)]
pub struct Update {
    is_whole: bool,
    background: Option<String>,
    /// The main nodes, unless they are as before.
    pub mains: Option<Vec<Id>>,
    pub cards: Vec<Card>,
    removed: Vec<Id>,
    links: Vec<Link>,
    unlinked: Vec<[Id; 2]>,
}

/// One version, with what its cards say beside what its nodes hold.
pub struct Scene<'a> {
    pub document: &'a Document,
    pub claims: ClaimTimes<'a>,
    pub blockers: &'a Blockers,
}

/// What each blocked task waits for.
pub type Blockers = HashMap<NodeId, Vec<NodeId>>;

impl From<Id> for String {
    fn from(Id(id): Id) -> Self {
        format!("{:032x}", id.bits())
    }
}

impl TryFrom<String> for Id {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let bits = u128::from_str_radix(&text, 16).ok().filter(|_| text.len() == 32);
        bits.map(|bits| Self(NodeId::from_bits(bits))).ok_or_else(|| format!("{text:?} is no ID"))
    }
}

fn ids(nodes: &[NodeId]) -> Vec<Id> {
    nodes.iter().copied().map(Id).collect()
}

fn hex(colour: Option<Colour>) -> Option<String> {
    colour.filter(|colour| !colour.is_transparent()).map(Colour::hex)
}

impl Scene<'_> {
    pub fn blockers_in(document: &Document) -> Blockers {
        queue::blockers(document)
    }

    pub fn card(&self, node: &Node) -> Card {
        let (document, format) = (self.document, self.document.format());
        let (look, task) = (document.look(node), document.own_task(node));
        let is_below_a_main = node
            .parent
            .and_then(|id| document.get(id))
            .is_some_and(|parent| parent.parent.is_none());
        let tag = |tag: &crate::document::Tag| Tag {
            name: tag.name().into(),
            colour: tag.colour().hex(),
        };
        Card {
            id: Id(node.id),
            parent: node.parent.map(Id),
            children: ids(node.children()),
            title: node.title().into(),
            note: node.note().into(),
            task: task.map(Task::word),
            tags: document.tags_of(node).map(tag).collect(),
            due: document.due(node).map(|due| due.to_string()),
            claimed: (self.claims)(node.id).filter(|_| task == Some(Task::Doing)),
            waits_for: self.blockers.get(&node.id).map_or_else(Vec::new, |ends| ids(ends)),
            urls: node.urls(),
            more: document.more_to_show(node),
            image: node.image().map(String::from),
            colour: hex(look.branch),
            fill: hex(look.fill),
            ink: hex(look.ink),
            is_folded: look.is_folded,
            is_left: is_below_a_main && format.is_on_the_left(document, node),
            position: node.parent.is_none().then(|| format.position(node)).flatten(),
        }
    }

    fn link(&self, connection: &Connection) -> Link {
        Link {
            start: Id(connection.ends.start),
            end: Id(connection.ends.end),
            label: connection.label().into(),
            direction: arrow(connection.arrows()),
            colour: hex(self.document.format().connection_colour(connection)),
        }
    }

    pub fn whole(&self) -> Update {
        let document = self.document;
        Update {
            is_whole: true,
            background: hex(document.format().background(document)),
            mains: Some(ids(document.children(None))),
            cards: document.walk(None).map(|(_, node)| self.card(node)).collect(),
            removed: Vec::new(),
            links: document
                .connections()
                .into_iter()
                .map(|connection| self.link(connection))
                .collect(),
            unlinked: Vec::new(),
        }
    }

    /// It takes time for what was touched, and not for the rest of the map.
    pub fn since(&self, old: &Scene<'_>) -> Update {
        let (document, before) = (self.document, old.document);
        let mut suspects: BTreeSet<_> =
            document.touched_since(before).map(|touch| touch.id).collect();
        // Whether a parent has a task of its own depends on the tasks below it.
        let mut above = HashSet::new();
        suspects
            .iter()
            .for_each(|&id| _ = document.lineage(id).find(|node| !above.insert(node.id)));
        suspects.extend(above);
        let blocked = self.blockers.keys().chain(old.blockers.keys());
        suspects.extend(blocked.filter(|id| self.blockers.get(id) != old.blockers.get(id)));
        // A tag can be renamed or recoloured without a touch of its nodes.
        if before.tags().iter().any(|tag| !document.tags().contains(tag)) {
            suspects.extend(
                document
                    .walk(None)
                    .filter(|(_, node)| node.tag_ids().next().is_some())
                    .map(|(_, node)| node.id),
            );
        }
        let changed = |&id: &NodeId| {
            let card = self.card(document.get(id)?);
            Some(card).filter(|card| before.get(id).is_none_or(|node| old.card(node) != *card))
        };
        let (linked, unlinked): (Vec<Ends>, _) = document
            .connections_touched_since(before)
            .into_iter()
            .partition(|&ends| document.connection(ends).is_some());
        let link = |ends| {
            let link = self.link(document.connection(ends)?);
            Some(link)
                .filter(|link| before.connection(ends).is_none_or(|own| old.link(own) != *link))
        };
        Update {
            is_whole: false,
            background: hex(document.format().background(document)),
            mains: (document.children(None) != before.children(None))
                .then(|| ids(document.children(None))),
            cards: suspects.iter().filter_map(changed).collect(),
            removed: suspects
                .iter()
                .copied()
                .filter(|&id| document.get(id).is_none())
                .map(Id)
                .collect(),
            links: linked.into_iter().filter_map(link).collect(),
            unlinked: unlinked.into_iter().map(|ends| [Id(ends.start), Id(ends.end)]).collect(),
        }
    }

    /// All of this version, and in their old places the nodes that only `old` has.
    pub fn with_removed(&self, old: &Scene<'_>) -> Update {
        let mut update = self.whole();
        let is_gone = |id: NodeId| self.document.get(id).is_none();
        let gone = old.document.walk(None).map(|(_, node)| node).filter(|node| is_gone(node.id));
        update.cards.extend(gone.map(|node| Card { children: Vec::new(), ..old.card(node) }));
        let put_back = |parent, children: &mut Vec<Id>| {
            let earlier = old.document.children(parent).iter().enumerate();
            for (index, &id) in earlier.filter(|&(_, &id)| is_gone(id)) {
                children.insert(index.min(children.len()), Id(id));
            }
        };
        update.mains.iter_mut().for_each(|mains| put_back(None, mains));
        update.cards.iter_mut().for_each(|card| put_back(Some(card.id.0), &mut card.children));
        update
    }
}
