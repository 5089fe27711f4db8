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
}

#[derive(Clone, Debug, Default)]
pub struct Base {
    pub(super) rows: HashMap<NodeId, Row>,
    pub(super) children: HashMap<Parent, Vec<NodeId>>,
    /// The short IDs as the outline showed them.
    pub(super) ids: HashMap<String, NodeId>,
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

    /// Whether `outline` has most of the lines by which this base differs from `base`. Then it is
    /// a later state of the same text, as from an editor that saves twice without reading again.
    pub fn is_continued_by(&self, base: &Self, outline: &Outline) -> bool {
        fn line(row: &Row) -> (&str, Option<&str>, &[String]) {
            (&row.title, row.task.map(Task::word), &row.tags)
        }
        let items = outline.entries.iter().map(|entry| &entry.item);
        let written: HashSet<_> =
            items.map(|item| (&*item.title, item.task.map(Task::word), &*item.tags)).collect();
        let read: HashSet<_> = base.rows.values().map(line).collect();
        let own: Vec<_> =
            self.rows.values().map(line).filter(|line| !read.contains(line)).collect();
        2 * own.iter().filter(|line| written.contains(line)).count() > own.len()
    }

    pub(super) fn push(&mut self, id: NodeId, row: Row) {
        self.children.entry(row.parent).or_default().push(id);
        self.rows.insert(id, row);
    }

    pub(super) fn children(&self, parent: Parent) -> &[NodeId] {
        self.children.get(&parent).map_or(&[], Vec::as_slice)
    }
}
