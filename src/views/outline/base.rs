//! A text that can be edited: what each of its lines says, and the document that it is an outline of.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::document::text::fold;
use crate::document::{Arrows, Document, Node, NodeId, Parent, Task};
use crate::views::{names, safe_name};

#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    pub label: String,
    pub arrows: Arrows,
}

/// What a text says of one node.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub parent: Parent,
    pub title: String,
    pub task: Option<Task>,
    pub tags: Vec<String>,
    /// Where the text does not show the note, this is the note that the node had.
    pub note: String,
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
            links: links
                .map(|c| (c.ends.end, Link { label: c.label().into(), arrows: c.arrows() }))
                .collect(),
        }
    }
}

/// The lines of a text, by the node that each is.
#[derive(Clone, Debug, Default)]
pub struct Lines {
    pub(super) rows: HashMap<NodeId, Row>,
    pub(super) children: HashMap<Parent, Vec<NodeId>>,
    /// The short IDs as the text spells them.
    pub(super) ids: HashMap<String, NodeId>,
    /// The nodes whose lines were typed into this text and so have no ID, in the order of the lines.
    pub(super) typed: Vec<NodeId>,
    /// The end of each `~` line that has no ID, by its start and the title that it gives.
    pub(super) typed_targets: HashMap<(NodeId, String), NodeId>,
    /// The nodes whose notes were typed into this text as `>` lines.
    pub(super) with_notes: HashSet<NodeId>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Likeness {
    Same,
    /// The map has stored something in its own way, such as a parent's box on the leaves below it.
    SpelledOtherwise,
    /// The map has nodes or connections that the lines lack, or a folder name with an ID that they lack.
    Lacking,
}

/// What a saved outline is an edit of.
#[derive(Clone, Debug)]
pub struct Base {
    pub document: Arc<Document>,
    pub lines: Arc<Lines>,
}

/// All that an outline's lines are looked up in.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    pub base: &'a Base,
    /// The outline is an edit of all of the base, so a line that it lacks was removed.
    pub is_whole: bool,
    /// The map as it is now.
    pub current: &'a Arc<Document>,
    /// The versions from just before nodes were removed whose IDs the outline has, newest first.
    pub before_cuts: &'a [Arc<Document>],
    /// The text that was last saved as an edit of the same base, by this writer or another.
    pub last_saved: Option<&'a Lines>,
}

impl<'a> Origin<'a> {
    /// For an outline whose base is the map as it is.
    pub fn new(base: &'a Base, is_whole: bool) -> Self {
        Self { base, is_whole, current: &base.document, before_cuts: &[], last_saved: None }
    }
}

impl Base {
    /// The outline of a branch, as mindfs writes it.
    pub fn of(document: Arc<Document>, branch: Parent) -> Self {
        let mut lines = Lines::default();
        for (_, node) in document.walk(branch) {
            lines.push(node.id, Row::of(&document, node));
            lines.ids.insert(document.short_id(node.id), node.id);
        }
        Self { document, lines: Arc::new(lines) }
    }

    /// For an outline from scratch, whose writer has seen nothing of the document.
    pub fn unseen(document: Arc<Document>) -> Self {
        Self { document, lines: Arc::default() }
    }
}

impl Lines {
    /// Whether the two say the same of every node.
    pub fn say_the_same(&self, other: &Self) -> bool {
        self.rows == other.rows && self.children == other.children
    }

    /// Whether `next` goes on with each change by which this text differs from `read`. Someone
    /// else's edit of `read` would have those lines as they were.
    pub fn are_continued_by(&self, read: &Self, next: &Self) -> bool {
        let stays_cut = |id: &NodeId| self.rows.contains_key(id) || !next.rows.contains_key(id);
        let goes_on = |(id, row): (&NodeId, &Row)| match (read.rows.get(id), next.rows.get(id)) {
            (Some(was), now) => was == row || now != Some(was),
            (None, Some(now)) => {
                now.title.starts_with(&row.title) || row.title.starts_with(&now.title)
            }
            (None, None) => false,
        };
        let stays_sorted = |(parent, order): (&Parent, &Vec<NodeId>)| {
            read.children(*parent) == order || read.children(*parent) != next.children(*parent)
        };
        read.rows.keys().all(stays_cut)
            && self.rows.iter().all(goes_on)
            && self.children.iter().all(stays_sorted)
    }

    /// How these lines compare with the outline of a branch.
    pub fn compare(&self, document: &Document, branch: Parent) -> Likeness {
        if self.lack_the_id_of_a_twin() {
            return Likeness::Lacking;
        }
        let mut likeness = Likeness::Same;
        for (_, node) in document.walk(branch) {
            let stored = Row::of(document, node);
            let Some(row) = self.rows.get(&node.id) else { return Likeness::Lacking };
            let ends: HashSet<_> = row.links.iter().map(|(end, _)| end).collect();
            if stored.links.iter().any(|(end, _)| !ends.contains(end)) {
                return Likeness::Lacking;
            } else if *row != stored || self.children(Some(node.id)) != node.children() {
                likeness = Likeness::SpelledOtherwise;
            }
        }
        likeness
    }

    /// Whether a typed line has the title of a sibling, so that its folder's name has its ID in it.
    fn lack_the_id_of_a_twin(&self) -> bool {
        let typed: HashSet<_> = self.typed.iter().collect();
        let parents: HashSet<_> = typed.iter().map(|id| self.rows[id].parent).collect();
        parents.into_iter().any(|parent| {
            let mut names = HashSet::new();
            self.children(parent).iter().any(|id| {
                let name = fold(&safe_name::from_title(&self.rows[id].title));
                (names::is_file_name(parent, &name) || !names.insert(name)) && typed.contains(id)
            })
        })
    }

    pub(super) fn push(&mut self, id: NodeId, row: Row) {
        self.children.entry(row.parent).or_default().push(id);
        self.rows.insert(id, row);
    }

    pub(super) fn children(&self, parent: Parent) -> &[NodeId] {
        self.children.get(&parent).map_or(&[], Vec::as_slice)
    }
}
