//! The arrows between nodes.

use std::sync::Arc;

use imbl::ordmap::DiffItem;
use imbl::{OrdMap, OrdSet};

use super::slots::Dict;
use super::{Document, Error, Feature, NodeId, Part, Result, text};

/// What identifies a connection: the app never has two with the same start and end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ends {
    pub start: NodeId,
    pub end: NodeId,
}

/// Which ends of a connection have a head.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Arrows {
    pub at_start: bool,
    pub at_end: bool,
}

impl Arrows {
    pub const FORWARD: Self = Self { at_start: false, at_end: true };
}

#[derive(Clone, Debug, PartialEq)]
pub struct Connection {
    pub ends: Ends,
    pub slots: Dict,
    label: Arc<str>,
    arrows: Arrows,
}

impl Connection {
    pub fn new(ends: Ends, label: &str, arrows: Arrows, slots: Dict) -> Self {
        Self { ends, slots, label: label.into(), arrows }
    }

    pub fn label(&self) -> &str {
        &self.label
    }

    pub fn arrows(&self) -> Arrows {
        self.arrows
    }

    /// Whether its start waits for its end.
    pub fn is_dependency(&self) -> bool {
        means(&self.label, "depends_on")
    }

    /// Whether its start is background for its end.
    pub fn is_context(&self) -> bool {
        means(&self.label, "context_for")
    }

    /// Whether connections with this label are part of the task graph.
    pub fn is_graph_label(label: &str) -> bool {
        means(label, "depends_on") || means(label, "context_for")
    }
}

fn means(label: &str, word: &str) -> bool {
    let label = label.trim();
    label.len() == word.len() && label.replace(' ', "_").eq_ignore_ascii_case(word)
}

/// All the connections, sorted by their ends and numbered in document order.
#[derive(Clone, Debug, Default)]
pub struct Connections {
    by_ends: OrdMap<(Ends, usize), Connection>,
    /// The end and the start of each.
    backward: OrdSet<(NodeId, NodeId)>,
    next: usize,
}

impl Connections {
    pub fn push(&mut self, connection: Connection) {
        self.insert(self.next, connection);
        self.next += 1;
    }

    fn insert(&mut self, place: usize, connection: Connection) {
        self.backward.insert((connection.ends.end, connection.ends.start));
        self.by_ends.insert((connection.ends, place), connection);
    }

    fn between(
        &self,
        low: Ends,
        high: Ends,
    ) -> impl Iterator<Item = (&(Ends, usize), &Connection)> {
        self.by_ends.range((low, 0)..=(high, usize::MAX))
    }

    pub fn get(&self, ends: Ends) -> Option<&Connection> {
        self.between(ends, ends).next().map(|(_, connection)| connection)
    }

    /// Puts a connection, or none, in the place of the one with these ends.
    pub fn replace(&mut self, ends: Ends, new: Option<Connection>) {
        let old = self.between(ends, ends).next().map(|(key, _)| *key);
        old.and_then(|key| self.by_ends.remove(&key));
        if self.get(ends).is_none() {
            self.backward.remove(&(ends.end, ends.start));
        }
        match (old, new) {
            (Some((_, place)), Some(new)) => self.insert(place, new),
            (None, Some(new)) => self.push(new),
            (_, None) => {}
        }
    }

    /// The ends of all that start or end at a node.
    pub fn at(&self, id: NodeId) -> impl Iterator<Item = Ends> {
        let [low, high] = [NodeId::MIN, NodeId::MAX].map(|end| Ends { start: id, end });
        let arriving = self.backward.range((id, NodeId::MIN)..=(id, NodeId::MAX));
        let leaving = self.between(low, high).map(|(_, connection)| connection.ends);
        leaving.chain(arriving.map(|&(end, start)| Ends { start, end }))
    }

    pub fn remove_all_at(&mut self, id: NodeId) {
        for ends in self.at(id).collect::<Vec<_>>() {
            while self.get(ends).is_some() {
                self.replace(ends, None);
            }
        }
    }

    /// The ends of those that may differ from `old`'s.
    pub fn touched_since<'a>(&'a self, old: &'a Self) -> impl Iterator<Item = Ends> {
        old.by_ends.diff(&self.by_ends).map(|item| match item {
            DiffItem::Add(key, _)
            | DiffItem::Remove(key, _)
            | DiffItem::Update { new: (key, _), .. } => key.0,
        })
    }

    pub fn is_stored_like(&self, other: &Self) -> bool {
        self.touched_since(other).next().is_none() || self.in_order() == other.in_order()
    }

    pub fn in_order(&self) -> Vec<&Connection> {
        sorted(self.by_ends.iter())
    }
}

fn sorted<'a>(
    found: impl Iterator<Item = (&'a (Ends, usize), &'a Connection)>,
) -> Vec<&'a Connection> {
    let mut found: Vec<_> = found.collect();
    found.sort_unstable_by_key(|((_, place), _)| *place);
    found.into_iter().map(|(_, connection)| connection).collect()
}

impl Document {
    /// The connections in document order. One that dangles, loops or repeats is kept but not shown.
    pub fn connections(&self) -> Vec<&Connection> {
        sorted(self.connections.by_ends.iter().filter(|(_, connection)| self.shows(connection)))
    }

    pub fn connections_from(&self, start: NodeId) -> Vec<&Connection> {
        let [low, high] = [NodeId::MIN, NodeId::MAX].map(|end| Ends { start, end });
        sorted(self.connections.between(low, high).filter(|(_, connection)| self.shows(connection)))
    }

    /// The ends of the connections that start or end at a node.
    pub fn connections_at(&self, id: NodeId) -> impl Iterator<Item = Ends> {
        self.connections.at(id).filter(|&ends| self.connection(ends).is_some())
    }

    pub fn connection(&self, ends: Ends) -> Option<&Connection> {
        self.connections.get(ends).filter(|connection| self.shows(connection))
    }

    fn shows(&self, connection: &Connection) -> bool {
        let Ends { start, end } = connection.ends;
        start != end
            && self.get(start).and(self.get(end)).is_some()
            && self
                .connections
                .get(connection.ends)
                .is_some_and(|first| std::ptr::eq(first, connection))
    }

    /// All the connections in document order, shown or not.
    pub fn stored_connections(&self) -> Vec<&Connection> {
        self.connections.in_order()
    }

    pub fn has_the_connections_of(&self, other: &Self) -> bool {
        self.connections.is_stored_like(&other.connections)
    }

    /// Those that start at a node, shown or not.
    pub fn stored_connections_from(&self, start: NodeId) -> Vec<&Connection> {
        let [low, high] = [NodeId::MIN, NodeId::MAX].map(|end| Ends { start, end });
        sorted(self.connections.between(low, high))
    }

    /// Those that start or end at something, which need not be a node.
    pub fn stored_connections_at(&self, id: NodeId) -> Vec<&Connection> {
        self.connections.at(id).filter_map(|ends| self.connections.get(ends)).collect()
    }

    /// The ends of the connections that may differ from `old`'s.
    pub fn connections_touched_since(&self, old: &Self) -> Vec<Ends> {
        self.connections.touched_since(&old.connections).collect()
    }

    /// For a format, to remove the connections of something that is no node, and is gone.
    pub fn disconnect_all_at(&mut self, id: NodeId) {
        self.connections.remove_all_at(id);
    }

    /// For a format, to give other slots to the connection that has these ends and these slots.
    pub fn rewrite_connection(&mut self, ends: Ends, old: &Dict, slots: Dict) {
        let found = self.connections.between(ends, ends).find(|(_, own)| own.slots == *old);
        if let Some((place, own)) = found.map(|((_, place), own)| (*place, own.clone())) {
            self.connections.insert(place, Connection { slots, ..own });
        }
    }

    /// One whose style a new one can take.
    pub fn any_connection(&self) -> Option<&Connection> {
        self.connections.by_ends.values().next()
    }

    /// Adds a connection or, with `old`, changes that one and keeps its style.
    pub(super) fn connect(
        &mut self,
        old: Option<Ends>,
        ends: Ends,
        label: &str,
        arrows: Arrows,
    ) -> Result<()> {
        if ends.start == ends.end {
            return Err(Error::SelfConnection);
        }
        Part::Title.check_length(label)?;
        if old != Some(ends) && self.connections.get(ends).is_some() {
            let [start, end] = [ends.start, ends.end].map(|id| text::excerpt(self.title(id), 60));
            return Err(Error::AlreadyConnected { start, end });
        }
        let model = old
            .map(|old| self.connections.get(old).cloned().ok_or(Error::ConnectionGone))
            .transpose()?;
        let connection = self.new_connection(model.as_ref(), ends, label, arrows)?;
        self.connections.replace(old.unwrap_or(ends), Some(connection));
        Ok(())
    }

    pub(super) fn reconnect(&mut self, ends: Ends, from: &Self) -> Result<()> {
        let old = from.connection(ends).ok_or(Error::ConnectionGone)?;
        let connection = self.new_connection(Some(old), ends, old.label(), old.arrows())?;
        self.connections.replace(ends, Some(connection));
        Ok(())
    }

    /// A connection for this map, in the style of `model`.
    pub(super) fn new_connection(
        &mut self,
        model: Option<&Connection>,
        ends: Ends,
        label: &str,
        arrows: Arrows,
    ) -> Result<Connection> {
        self.capabilities.check(Feature::Connections)?;
        let label = self.editing().label(label);
        self.make_id_unique(ends.start)?;
        self.make_id_unique(ends.end)?;
        Ok(Connection::new(
            ends,
            label,
            arrows,
            self.editing().connection(self, model, ends, label, arrows)?,
        ))
    }
}
