//! Bringing back what went with a line that was cut, when the line is pasted with its ID.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use super::{Origin, Outline};
use crate::document::{Document, Edit, Ends, NodeId};

impl Outline {
    /// The short IDs in it that none of these documents has. Their nodes may have been cut.
    pub fn unknown_ids(&self, documents: [&Document; 2]) -> Vec<&str> {
        let of_nodes = self.entries.iter().map(|entry| &entry.item.id);
        let of_links = self.entries.iter().flat_map(|entry| &entry.links).map(|link| &link.id);
        let ids = of_nodes.chain(of_links).filter_map(Option::as_deref);
        ids.filter(|id| documents.iter().all(|document| document.find(id).is_none())).collect()
    }
}

impl<'a> Origin<'a> {
    /// The node with this short ID that has been removed from the map.
    pub(super) fn cut_node(&self, short: &str) -> Option<NodeId> {
        let id = self.before_cuts.iter().find_map(|version| version.find(short))?.id;
        self.is_absent(id).then_some(id)
    }

    fn is_absent(&self, id: NodeId) -> bool {
        self.base.document.get(id).or(self.current.get(id)).is_none()
    }

    /// The last version that had a node.
    pub(super) fn last_with(&self, id: NodeId) -> Option<&'a Arc<Document>> {
        self.before_cuts.iter().find(|version| version.get(id).is_some())
    }

    /// The edits that bring back the nodes that were below `top`, but for those in `pasted`.
    pub(super) fn revive_below(&self, top: NodeId, pasted: &mut HashSet<NodeId>) -> Vec<Edit> {
        let Some(version) = self.last_with(top) else { return Vec::new() };
        let mut branch = HashSet::from([top]);
        let mut edits = Vec::new();
        for (_, node) in version.walk(Some(top)).skip(1) {
            let has_its_parent = node.parent.is_some_and(|parent| branch.contains(&parent));
            if has_its_parent && self.is_absent(node.id) && pasted.insert(node.id) {
                branch.insert(node.id);
                edits.push(Edit::Revive {
                    id: node.id,
                    parent: node.parent,
                    from: version.clone(),
                });
            }
        }
        edits
    }

    /// The edits that bring back the connections of the `pasted` nodes, where the other end `stays`.
    pub(super) fn reconnect(
        &self,
        pasted: &HashSet<NodeId>,
        stays: impl Fn(NodeId) -> bool,
    ) -> Vec<Edit> {
        let mut seen = HashSet::new();
        let mut edits = Vec::new();
        for &id in BTreeSet::from_iter(pasted) {
            let Some(last) = self.last_with(id) else { continue };
            for version in self.before_cuts {
                for ends @ Ends { start, end } in version.connections_at(id) {
                    let other = if start == id { end } else { start };
                    // An older version has the connections that went earlier, with their other end.
                    let went_with_a_cut = Arc::ptr_eq(version, last) || last.get(other).is_none();
                    if went_with_a_cut
                        && (pasted.contains(&other) || stays(other))
                        && seen.insert(ends)
                    {
                        edits.push(Edit::Reconnect { ends, from: version.clone() });
                    }
                }
            }
        }
        edits
    }
}
