//! The arrows between nodes.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::look::{Colour, Look};
use super::node::{plain_text, retitle};
use super::value::{Dict, Value, dict};
use super::{Document, Error, NodeId, Result, limits, text, theme};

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
    pub(super) keys: Dict,
    label: Arc<str>,
}

impl Connection {
    pub(super) fn new(keys: Dict) -> Result<Self> {
        let points = keys.dict("endPoints").unwrap_or(&keys);
        let id = |key| NodeId::derive(points.text(key).unwrap_or_default(), 0);
        let label = keys.dict("title").map_or(Ok(Arc::default()), plain_text)?;
        Ok(Self { ends: Ends { start: id("startNodeID"), end: id("endNodeID") }, label, keys })
    }

    pub fn label(&self) -> &str {
        &self.label
    }

    pub fn arrows(&self) -> Arrows {
        let has =
            |key| self.keys.at(&["arrowStyle", key]).and_then(Value::as_int).unwrap_or(0) != 0;
        Arrows { at_start: has("startArrow"), at_end: has("endArrow") }
    }

    pub fn colour(&self) -> Option<Colour> {
        Colour::from_value(self.keys.at(&["pathStyle", "strokeStyle", "color"])?)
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
    by_ends: BTreeMap<(Ends, usize), Connection>,
    next: usize,
}

impl Connections {
    pub fn push(&mut self, connection: Connection) {
        self.by_ends.insert((connection.ends, self.next), connection);
        self.next += 1;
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
        match (old, new) {
            (Some((_, place)), Some(new)) => drop(self.by_ends.insert((new.ends, place), new)),
            (None, Some(new)) => self.push(new),
            (_, None) => {}
        }
    }

    pub fn retain(&mut self, keep: impl Fn(Ends) -> bool) {
        self.by_ends.retain(|(ends, _), _| keep(*ends));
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
        if label.len() > limits::TITLE_BYTES {
            return Err(Error::TITLE_TOO_LONG);
        }
        if old != Some(ends) && self.connections.get(ends).is_some() {
            let [start, end] = [ends.start, ends.end].map(|id| text::excerpt(self.title(id), 60));
            return Err(Error::AlreadyConnected { start, end });
        }
        let mut connection = match old {
            Some(old) => self.connections.get(old).ok_or(Error::ConnectionGone)?.clone(),
            None => Connection::new(self.new_connection_keys())?,
        };
        if connection.label() != label {
            let mut title = connection.keys.dict("title").cloned().unwrap_or_default();
            retitle(&mut title, label);
            connection.keys.set("title", title);
        }
        let had = connection.arrows();
        for (key, had, wanted) in
            [("startArrow", had.at_start, arrows.at_start), ("endArrow", had.at_end, arrows.at_end)]
        {
            if had != wanted {
                connection.keys.set_at(&["arrowStyle", key], i64::from(wanted));
            }
        }
        let connection = if old == Some(ends) {
            Connection::new(connection.keys)?
        } else {
            self.aim(connection.keys, ends)?
        };
        Arc::make_mut(&mut self.connections).replace(old.unwrap_or(ends), Some(connection));
        Ok(())
    }

    /// A connection of this map's version, with the given style and ends.
    pub(super) fn aim(&mut self, mut keys: Dict, ends: Ends) -> Result<Connection> {
        self.make_id_unique(ends.start)?;
        self.make_id_unique(ends.end)?;
        let (start, end) = (self.node(ends.start)?.stored_id(), self.node(ends.end)?.stored_id());
        self.version.conform_connection(&mut keys, start, end);
        Connection::new(keys)
    }

    fn new_connection_keys(&self) -> Dict {
        let mut keys = theme::connection();
        let mut look = theme::label_look();
        look.colour = look.colour.legible_on(self.background());
        if let Some(model) = self.connections.by_ends.values().next() {
            let mut style = dict![];
            style.set_or_remove("pathStyle", model.keys.get("pathStyle").cloned());
            style.fill_from(&keys);
            keys = style;
            look = model.keys.dict("title").map_or(look, Look::of);
        }
        keys.set("title", look.title("", 250.0));
        keys
    }
}
