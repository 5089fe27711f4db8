//! Follows a line without an ID from one save of a text to the next, as its writer corrects it.

use std::collections::{HashMap, HashSet, VecDeque};

use super::{Origin, Outline};
use crate::document::{NodeId, Parent};

/// The lines that were typed into the base, until each is found among the lines of the outline.
#[derive(Default)]
pub struct Typed<'a> {
    all: HashSet<NodeId>,
    by_place: HashMap<(Parent, &'a str), VecDeque<NodeId>>,
    /// Those with a title that one typed line has in each text, so that it can be followed anywhere.
    by_title: HashMap<&'a str, NodeId>,
    /// Those whose title is on no line any more, in order.
    corrected: HashMap<Parent, VecDeque<NodeId>>,
}

impl<'a> Typed<'a> {
    /// `has_node` says of each line whether its ID names a node, and `claimed` has all those nodes.
    pub fn new(
        origin: Origin<'a>,
        outline: &Outline,
        has_node: &[bool],
        claimed: &HashSet<NodeId>,
    ) -> Self {
        let mut typed = Self::default();
        let base = &origin.base.lines;
        if base.typed.is_empty() {
            return typed;
        }
        let rows =
            || base.typed.iter().filter(|id| !claimed.contains(id)).map(|id| (*id, &base.rows[id]));
        let mut counts = HashMap::<&str, [usize; 2]>::new();
        rows().for_each(|(_, row)| counts.entry(&row.title).or_default()[0] += 1);
        for (entry, _) in outline.entries.iter().zip(has_node).filter(|(_, has_node)| !**has_node) {
            counts.entry(&entry.item.title).or_default()[1] += 1;
        }
        for (id, row) in rows() {
            typed.all.insert(id);
            match counts[&*row.title] {
                [1, 1] => drop(typed.by_title.insert(&row.title, id)),
                // In a text that is cut short, the line may just be missing.
                [_, 0] if origin.is_whole => {
                    typed.corrected.entry(row.parent).or_default().push_back(id)
                }
                _ => typed.by_place.entry((row.parent, &row.title)).or_default().push_back(id),
            }
        }
        typed
    }

    pub fn has(&self, id: NodeId) -> bool {
        self.all.contains(&id)
    }

    pub fn same_line(&mut self, parent: Parent, title: &'a str) -> Option<NodeId> {
        self.by_title.remove(title).or_else(|| self.by_place.get_mut(&(parent, title))?.pop_front())
    }

    pub fn corrected_line(&mut self, parent: Parent) -> Option<NodeId> {
        self.corrected.get_mut(&parent)?.pop_front()
    }
}
