//! What must be put right, or refused, once the edits of a change are made.

use std::collections::{BTreeSet, HashSet};

use super::codec::kind_of;
use super::names::NAMESPACES;
use super::{DETACHED, LISTS, XMind, list_of, ranges, sheets};
use crate::document::{Deadline, Document, Format, Node, NodeId, Parent, Result};
use crate::formats::shared::{Item, SOURCE, Source, Syntax, holes, slot};

/// Sorts children into the only order that can be stored. New ones just take their place in it, but
/// it is refused if those that were there were meant to have another.
pub fn sort<K: Ord>(
    document: &mut Document,
    before: &Document,
    parent: Parent,
    place: impl Fn(&Node) -> K,
    what: &str,
) -> Result<()> {
    let is_old = |node: &&Node| {
        before.get(node.id).is_some_and(|old| {
            old.parent == parent && list_of(old) == list_of(node) && old.frame == node.frame
        })
    };
    let old = document.children(parent).iter().filter_map(|&id| document.get(id)).filter(is_old);
    if !old.map(&place).is_sorted() {
        return Err(document
            .capabilities()
            .refusal(what, "leave those nodes in the order that they had"));
    }
    document.sort_children(parent, place)
}

/// In a matrix, the labels of a cell name its column. So an assignee or a deadline would move the cell.
fn check_stays_in_its_column(document: &Document, before: &Document, id: NodeId) -> Result<()> {
    let (Some(old), Some(new)) = (before.get(id), document.get(id)) else { return Ok(()) };
    let is_new_and_no_column = |name: &str| {
        (name.starts_with('@') || Deadline::text_in(name).is_some())
            && !old.tag_ids().any(|own| own == name)
    };
    let is_a_matrix = |top: &Node| slot(&top.slots, SOURCE).contains("\"org.xmind.ui.spreadsheet");
    if new.tag_ids().any(is_new_and_no_column)
        && document.lineage(id).nth(2).is_some_and(is_a_matrix)
    {
        let hint = "its labels are its column; put the task in a topic below the cell";
        return Err(document
            .capabilities()
            .refusal("an assignee or a deadline on a cell of a matrix", hint));
    }
    Ok(())
}

impl XMind {
    pub(super) fn put_right(&self, document: &mut Document, before: &Document) -> Result<()> {
        let (mut touched, mut removed) = (BTreeSet::new(), HashSet::new());
        for touch in document.touched_since(before) {
            match touch.new {
                Some(node) => touched.extend([node.id].into_iter().chain(node.parent)),
                None => drop(removed.insert(touch.id)),
            }
        }
        let has_moved = |id: &NodeId| {
            before
                .get(*id)
                .zip(document.get(*id))
                .is_some_and(|(old, new)| old.parent != new.parent)
        };
        if touched.iter().any(has_moved) {
            // An end that repeats an ID of another sheet may now share a sheet with that.
            let ends: Vec<_> =
                document.connections().iter().flat_map(|c| [c.ends.start, c.ends.end]).collect();
            for id in ends {
                let node = document.node(id)?;
                touched.extend(node.parent.filter(|_| self.id_of(node.stored_id()) != id));
                document.make_id_unique(id)?;
            }
        }
        self.assign_sheets(document, before)?;
        self.place_floating(document, before)?;
        let mains: Vec<_> = document.stored_mains().collect();
        let sheets = mains.chunk_by(|a, b| sheets::key(a) == sheets::key(b));
        let with_floating: HashSet<_> =
            sheets.filter(|mains| mains.len() > 1).map(|mains| mains[0].id).collect();
        touched.extend(document.children(None));
        for &id in &touched {
            self.keep_ranges_right(document, before, id)?;
            let rank = |child: &Node| {
                LISTS.iter().position(|list| *list == list_of(child)).unwrap_or(LISTS.len())
            };
            sort(document, before, Some(id), rank, "a summary or a callout before other children")?;
            self.settle(document, before, id, with_floating.contains(&id))?;
        }
        self.forget(document, before, &removed)?;
        self.follow_layers(document, before)?;
        touched.iter().try_for_each(|&id| check_stays_in_its_column(document, before, id))?;
        self.fit_relationships(document, before)?;
        self.declare_prefixes(document, &touched)
    }

    /// Fits a topic's lists to its children, and takes its position if it has stopped floating.
    fn settle(
        &self,
        document: &mut Document,
        before: &Document,
        id: NodeId,
        has_floating: bool,
    ) -> Result<()> {
        let node = document.node(id)?;
        let children = node.children().iter().filter_map(|&id| document.get(id));
        let needed: BTreeSet<_> =
            children.map(list_of).chain(has_floating.then_some(DETACHED)).collect();
        let present: BTreeSet<_> = holes::labels(slot(&node.slots, SOURCE)).collect();
        let was_elsewhere =
            before.get(id).is_some_and(|old| old.parent != node.parent || sheets::is_floating(old));
        let has_landed =
            was_elsewhere && !sheets::is_floating(node) && list_of(node) == super::ATTACHED;
        if needed == present && !has_landed {
            return Ok(());
        }
        let mut topic = self.source(&node.slots);
        if has_landed {
            topic.put_item(&["position"], None)?;
        }
        needed.difference(&present).try_for_each(|kind| self.add_list(&mut topic, kind))?;
        for kind in present.difference(&needed) {
            topic.remove(&["children"], |list| {
                holes::labels(list.raw()).any(|label| label == *kind)
            })?;
            topic.prune(&["children"])?;
        }
        self.rewrite(document, id, |own| {
            *own = topic;
            Ok(())
        })
    }

    fn add_list(&self, topic: &mut Source, kind: &str) -> Result<()> {
        let hole = holes::hole(kind);
        let list = match self.0 {
            Syntax::Json => format!("\"{kind}\":[{hole}]"),
            Syntax::Xml => format!("<topics type=\"{kind}\">{hole}</topics>"),
        };
        topic.make(&["children"], "{}")?;
        topic.remove(&["children"], |empty: Item<'_>| {
            kind_of(empty) == kind && !empty.raw().contains('\0')
        })?;
        topic.append(&["children"], &[list])
    }

    /// Removes the links, the dependencies and the relationships that led to what is gone.
    fn forget(
        &self,
        document: &mut Document,
        before: &Document,
        removed: &HashSet<NodeId>,
    ) -> Result<()> {
        if removed.is_empty() {
            return Ok(());
        }
        for range in removed
            .iter()
            .filter_map(|&id| before.get(id))
            .flat_map(|old| ranges::ids_of(self, old))
        {
            if document.get(range).is_none() {
                document.disconnect_all_at(range);
            }
        }
        let dangles = |node: &Node| self.link_target(node).is_some_and(|id| removed.contains(&id));
        let may_wait = |node: &Node| slot(&node.slots, SOURCE).contains("dependencies");
        let nodes = document
            .walk(None)
            .map(|(_, node)| node)
            .filter(|node| dangles(node) || may_wait(node));
        for (id, dangles) in nodes.map(|node| (node.id, dangles(node))).collect::<Vec<_>>() {
            self.rewrite(document, id, |topic| {
                if dangles {
                    topic.put(self.names().link, None)?;
                }
                self.forget_dependencies(topic, removed)
            })?;
        }
        Ok(())
    }

    /// A converter declares only the prefixes that it used.
    fn declare_prefixes(&self, document: &mut Document, touched: &BTreeSet<NodeId>) -> Result<()> {
        for (prefix, namespace) in NAMESPACES.into_iter().filter(|_| self.0 == Syntax::Xml) {
            let (attribute, used) = (format!("@xmlns:{prefix}"), format!("{prefix}:"));
            let uses = |&id: &NodeId| {
                document.get(id).is_some_and(|node| slot(&node.slots, SOURCE).contains(&used))
            };
            if self.source(&document.envelope).get(&[&attribute]).is_none()
                && touched.iter().any(uses)
            {
                self.edit(&mut document.envelope, |root| root.put(&[&attribute], Some(namespace)))?;
            }
        }
        Ok(())
    }
}
