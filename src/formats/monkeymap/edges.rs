//! The edges: one from its parent for each node, and one for each connection.

use super::{MonkeyMap, node};
use crate::document::slots::{Dict, dict};
use crate::document::{Connection, Document, Ends, NodeId, Result};
use crate::formats::shared::{LEAD, SOURCE, set_slot, slot};

/// The slots of a node with the edge from its parent, which has no label there, and with its lead.
pub const BRANCH: &str = "branch";
pub const BRANCH_LEAD: &str = "branch lead";
/// The slot of a connection that says how its edge runs, unless that is sideways.
pub const COURSE: &str = "course";
/// It is the label of the edge from a parent to its child, and is written in that edge's place.
pub const LABEL_OF_A_BRANCH: &str = "label";
/// It would be a branch, but comes from a second parent or closes a cycle.
pub const UPRIGHT: &str = "upright";

const DOWN: [&str; 2] = ["bottom", "top"];
const SIDEWAYS: [&str; 2] = ["right", "left"];
const NEW: &str = r#"{"type":"smoothstep","data":{"originalType":"smoothstep"},"markerEnd":{"type":"arrowclosed","width":16,"height":16}}"#;

/// The stored IDs of the two nodes that the edge in a slot leads from and to.
fn ends_in(slots: &Dict, key: &str) -> Option<[String; 2]> {
    let ends = node::read(slots, key, |edge| {
        super::forest::ends_of(edge).map(|ends| ends.map(String::from))
    });
    ends.ok()?
}

fn stored_ends(document: &Document, Ends { start, end }: Ends) -> Result<[&str; 2]> {
    Ok([document.node(start)?.stored_id(), document.node(end)?.stored_id()])
}

impl MonkeyMap {
    /// Has the edge in a slot, or else a new one, run between these nodes.
    fn lay(
        self,
        slots: &mut Dict,
        key: &str,
        [from, to]: [&str; 2],
        [out, into]: [&str; 2],
    ) -> Result<()> {
        if slot(slots, key).is_empty() {
            slots.set(key, NEW);
        }
        let id = format!("xy-edge__{from}{out}-{to}{into}");
        let values = [
            ("id", &*id),
            ("source", from),
            ("sourceHandle", out),
            ("target", to),
            ("targetHandle", into),
        ];
        self.edit(slots, key, |edge| {
            values.iter().try_for_each(|(name, value)| edge.put(&[name], Some(value)))
        })
    }

    pub(super) fn edge_of_connection(
        self,
        document: &Document,
        model: Option<&Connection>,
        ends: Ends,
        label: &str,
    ) -> Result<Dict> {
        let mut slots =
            model.map_or_else(|| dict![LEAD => self.lead()], |model| model.slots.clone());
        let stored = stored_ends(document, ends)?;
        if ends_in(&slots, SOURCE).is_none_or(|own| own != stored) {
            slots.remove(COURSE);
            self.lay(&mut slots, SOURCE, stored, SIDEWAYS)?;
        }
        self.edit(&mut slots, SOURCE, |edge| {
            edge.put(&["label"], Some(label).filter(|label| !label.is_empty()))
        })?;
        Ok(slots)
    }

    /// Makes the edges give the tree and the connections that the document has.
    pub(super) fn keep_edges_right(self, document: &mut Document, before: &Document) -> Result<()> {
        let touched: Vec<NodeId> =
            document.touched_since(before).filter_map(|touch| Some(touch.new?.id)).collect();
        for id in touched {
            let node = document.node(id)?;
            let mut slots = node.slots.clone();
            match node
                .parent
                .map(|start| stored_ends(document, Ends { start, end: id }))
                .transpose()?
            {
                None => {
                    [BRANCH, BRANCH_LEAD].into_iter().for_each(|key| set_slot(&mut slots, key, ""))
                }
                Some(stored) if ends_in(&slots, BRANCH).is_some_and(|own| own == stored) => {}
                Some(stored) => {
                    set_slot(&mut slots, BRANCH_LEAD, self.lead());
                    self.lay(&mut slots, BRANCH, stored, DOWN)?;
                }
            }
            document.rewrite(id, slots)?;
        }
        let is_right = |document: &Document, edge: &Connection| {
            let Ends { start, end } = edge.ends;
            match (slot(&edge.slots, COURSE), document.get(start).and(document.get(end))) {
                (LABEL_OF_A_BRANCH, Some(child)) => {
                    child.parent == Some(start) && !edge.label().is_empty()
                }
                (UPRIGHT, Some(child)) => {
                    child.parent.is_some() || document.is_within(start, Some(end))
                }
                _ => true,
            }
        };
        let wrong =
            document.stored_connections().into_iter().filter(|edge| !is_right(document, edge));
        for Connection { ends, mut slots, .. } in wrong.cloned().collect::<Vec<_>>() {
            let old = slots.clone();
            slots.remove(COURSE);
            self.lay(&mut slots, SOURCE, stored_ends(document, ends)?, SIDEWAYS)?;
            document.rewrite_connection(ends, &old, slots);
        }
        Ok(())
    }
}
