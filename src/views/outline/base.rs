//! All that an outline shows of a map, by node. Bases are what the three-way merge compares.

use std::collections::{HashMap, HashSet};

use super::Outline;
use crate::document::{Arrows, Document, Node, NodeId, Parent, Task};

#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    pub label: String,
    pub arrows: Arrows,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub parent: Parent,
    pub title: String,
    pub task: Option<Task>,
    pub tags: Vec<String>,
    /// An outline shows no notes, but it can set one, and must not overwrite a newer one unseen.
    pub note: String,
    pub image: Option<String>,
    /// By their ends, in order.
    pub links: Vec<(NodeId, Link)>,
}

impl Row {
    pub fn of(document: &Document, node: &Node) -> Self {
        let links = document.connections_from(node.id).into_iter();
        Self {
            parent: node.parent,
            title: node.title().into(),
            task: document.own_task(node),
            tags: document.tag_names(node).into_iter().map(String::from).collect(),
            note: node.note().into(),
            image: node.image().map(String::from),
            links: links
                .map(|c| (c.ends.end, Link { label: c.label().into(), arrows: c.arrows() }))
                .collect(),
        }
    }

    /// What every outline shows of it.
    fn line(&self) -> (Parent, &str, Option<Task>, &[String], HashSet<NodeId>) {
        let ends = self.links.iter().map(|(end, _)| *end).collect();
        (self.parent, &self.title, self.task, &self.tags, ends)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Base {
    pub(super) rows: HashMap<NodeId, Row>,
    pub(super) children: HashMap<Parent, Vec<NodeId>>,
    /// The short IDs as the outline showed them.
    pub(super) ids: HashMap<String, NodeId>,
    /// The nodes whose lines were typed into this text and so have no ID, in the order of the lines.
    pub(super) typed: Vec<NodeId>,
}

/// The typed lines of other texts, which an outline may have inherited from one of them.
#[derive(Clone, Debug, Default)]
pub struct TypedLines(pub(super) HashMap<(Parent, String), (NodeId, Row)>);

/// What a saved outline is an edit of. With nothing, its lines are taken at their word.
#[derive(Clone, Copy, Default)]
pub struct Origin<'a> {
    pub base: Option<&'a Base>,
    /// The outline has its own closing comment, so a line that it lacks was removed.
    pub is_whole: bool,
    pub inherited: Option<&'a TypedLines>,
}

impl<'a> Origin<'a> {
    pub fn whole(base: &'a Base) -> Self {
        Self { base: Some(base), is_whole: true, inherited: None }
    }
}

impl TypedLines {
    pub fn add(&mut self, text: &Base) {
        for (id, row) in text.typed.iter().filter_map(|id| Some((*id, text.rows.get(id)?))) {
            self.0.insert((row.parent, row.title.clone()), (id, row.clone()));
        }
    }
}

impl Base {
    pub fn of(document: &Document, branch: Parent) -> Self {
        let mut base = Self::default();
        for (_, node) in document.walk(branch) {
            base.push(node.id, Row::of(document, node));
            base.ids.insert(document.short_id(node.id), node.id);
        }
        base
    }

    /// Whether the two say the same of every node.
    pub fn says_the_same(&self, other: &Self) -> bool {
        self.rows == other.rows && self.children == other.children
    }

    /// Whether `next` goes on with each change by which this text differs from `read`. Someone
    /// else's edit of `read` would have those lines as they were.
    pub fn is_continued_by(&self, read: &Self, next: &Self) -> bool {
        self.rows.iter().all(|(id, row)| match (read.rows.get(id), next.rows.get(id)) {
            (Some(was), now) => was == row || now != Some(was),
            (None, Some(now)) => now.title.chars().next() == row.title.chars().next(),
            (None, None) => false,
        })
    }

    /// The title of a line that this text changed in `read` and that `next` has as it was.
    pub fn change_not_in<'a>(&'a self, read: &Self, next: &Self) -> Option<&'a str> {
        let is_back = |(id, row): &(&NodeId, &Row)| {
            read.rows.get(id).is_some_and(|was| was != *row && next.rows.get(id) == Some(was))
        };
        self.rows.iter().filter(is_back).map(|(_, row)| &*row.title).min()
    }

    /// Whether the map has lines that this text lacks or has otherwise.
    pub fn is_behind(&self, document: &Document, branch: Parent) -> bool {
        let now = Self::of(document, branch);
        now.children != self.children
            || now.rows.iter().any(|(id, row)| self.rows.get(id).map(Row::line) != Some(row.line()))
    }

    /// The title of a line that was typed into this text and that `outline` lacks.
    pub fn typed_line_not_in(&self, outline: &Outline) -> Option<&str> {
        let titles: HashSet<_> = outline.entries.iter().map(|entry| &*entry.item.title).collect();
        let mut typed = self.typed.iter().filter_map(|id| Some(&*self.rows.get(id)?.title));
        typed.find(|title| !titles.contains(title))
    }

    pub(super) fn remove(&mut self, ids: &HashSet<NodeId>) {
        if !ids.is_empty() {
            self.rows.retain(|id, _| !ids.contains(id));
            self.children.values_mut().for_each(|children| children.retain(|id| !ids.contains(id)));
        }
    }

    /// Adds the nodes of `other` that this lacks.
    pub(super) fn fill_from(&mut self, other: &Self) {
        for id in other.children.values().flatten().filter(|id| !other.typed.contains(id)) {
            if !self.rows.contains_key(id) {
                self.push(*id, other.rows[id].clone());
            }
        }
    }

    pub(super) fn push(&mut self, id: NodeId, row: Row) {
        self.children.entry(row.parent).or_default().push(id);
        self.rows.insert(id, row);
    }

    pub(super) fn children(&self, parent: Parent) -> &[NodeId] {
        self.children.get(&parent).map_or(&[], Vec::as_slice)
    }
}
