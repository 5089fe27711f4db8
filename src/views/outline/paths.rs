//! Finds the target of a `~` line that is named by its path.

use std::collections::HashMap;

use crate::document::text::fold;
use crate::document::{NodeId, Parent};
use crate::views::safe_name;

/// The map as it will be, by folded title.
#[derive(Default)]
pub struct Paths {
    parents: HashMap<NodeId, Parent>,
    children: HashMap<(Parent, String), Vec<NodeId>>,
}

/// The form in which a step of a path is compared with a title.
pub fn key_of(step: &str) -> String {
    fold(safe_name::to_title(step).trim())
}

impl Paths {
    pub fn add(&mut self, id: NodeId, parent: Parent, folded_title: &str) {
        self.parents.insert(id, parent);
        self.children.entry((parent, folded_title.into())).or_default().push(id);
    }

    /// Where the steps lead from each of these places.
    pub fn follow(&self, mut places: Vec<Parent>, steps: &[&str]) -> Vec<NodeId> {
        for &step in steps {
            let key = key_of(step);
            let next = |place: Parent| match step.trim() {
                "" | "." => vec![place],
                ".." => Vec::from_iter(place.and_then(|id| self.parents.get(&id).copied())),
                _ => self
                    .children
                    .get(&(place, key.clone()))
                    .into_iter()
                    .flatten()
                    .copied()
                    .map(Some)
                    .collect(),
            };
            places = places.into_iter().flat_map(next).collect();
            places.sort_unstable();
            places.dedup();
        }
        places.into_iter().flatten().collect()
    }
}
