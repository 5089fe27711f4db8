//! How like a document an outline is, for one that does not say what it was read from.

use std::collections::HashMap;

use super::{Detail, Outline, as_written};
use crate::document::{Document, NodeId, Parent, diff};

impl Outline {
    /// Whether most of its IDs are those of nodes in the branch.
    pub fn is_mostly_of(&self, document: &Document, branch: Parent) -> bool {
        let ids: Vec<_> =
            self.entries.iter().filter_map(|entry| entry.item.id.as_deref()).collect();
        let nodes = ids.iter().filter_map(|id| document.find(id));
        2 * nodes.filter(|node| document.is_within(node.id, branch)).count() > ids.len()
    }

    /// In how many ways the lines with IDs differ from the document. Nothing if it has none of them.
    pub fn distance_to(&self, document: &Document) -> Option<usize> {
        let node_of = |index: usize| document.find(self.entries[index].item.id.as_deref()?);
        let (mut distance, mut siblings) = (0, HashMap::<Parent, Vec<NodeId>>::new());
        for (index, entry) in self.entries.iter().enumerate() {
            let Some(node) = node_of(index) else {
                distance += usize::from(entry.item.id.is_some());
                continue;
            };
            let links = document.connections_from(node.id);
            let has_other_links = links.len() != entry.links.len()
                || links.iter().zip(&entry.links).any(|(link, line)| link.label() != line.label);
            let differences = [
                node.title() != entry.item.title,
                document.own_task(node) != entry.item.task,
                document.tag_names(node) != entry.item.tags,
                entry
                    .parent
                    .is_some_and(|above| node_of(above).map(|above| above.id) != node.parent),
                has_other_links,
                self.detail == Detail::Full
                    && entry.note.as_ref().is_some_and(|note| *note != as_written(node.note())),
            ];
            distance += differences.into_iter().filter(|differs| *differs).count();
            siblings.entry(node.parent).or_default().push(node.id);
        }
        let swapped = siblings
            .iter()
            .map(|(parent, ids)| diff::out_of_order(document.children(*parent), ids).len());
        (!siblings.is_empty()).then(|| distance + swapped.sum::<usize>())
    }
}
