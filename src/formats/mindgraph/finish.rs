//! What must be put right, or refused, once the edits of a change are made.

use std::collections::{BTreeSet, HashSet};

use jiff::Timestamp;

use super::node::{self, SLUG};
use super::{EDGES, STRAYS, TARGET};
use crate::document::slots::Dict;
use crate::document::{Document, Feature, Node, NodeId, Result};
use crate::formats::shared::slot;

/// A vault has no order, so its nodes stand in that of their making.
pub fn rank(slots: &Dict) -> Option<(Option<Timestamp>, String)> {
    let page = node::page(slots).ok()?;
    Some((page.text("created").and_then(|time| time.parse().ok()), page.text("id")?))
}

pub fn finish(document: &mut Document, before: &Document) -> Result<()> {
    let touched: Vec<_> =
        document.touched_since(before).filter_map(|touch| Some(touch.new?.id)).collect();
    // The app drops such a deadline when it next saves the node.
    let has_a_lone_deadline = |document: &Document, id: NodeId| {
        document
            .get(id)
            .is_some_and(|node| document.own_task(node).is_none() && document.due(node).is_some())
    };
    if touched
        .iter()
        .any(|&id| has_a_lone_deadline(document, id) && !has_a_lone_deadline(before, id))
    {
        document.capabilities().check(Feature::DeadlineWithoutTask)?;
    }
    keep_order(document, before)?;
    let starts = document.connections_touched_since(before).into_iter().map(|ends| ends.start);
    for id in starts.chain(touched.iter().copied()).collect::<BTreeSet<_>>() {
        list_edges(document, id)?;
    }
    name_files(document, before, &touched)
}

fn keep_order(document: &mut Document, before: &Document) -> Result<()> {
    let (old, new) = (before.children(None), document.children(None));
    let touches = document.touched_since(before);
    let in_one: foldhash::HashSet<_> =
        touches.filter(|touch| touch.old.zip(touch.new).is_none()).map(|touch| touch.id).collect();
    let is_in_both = |id: &&NodeId| !in_one.contains(id);
    if !old.iter().filter(is_in_both).eq(new.iter().filter(is_in_both)) {
        let hint = "leave them in the order that they had";
        return Err(document.capabilities().refusal("an order of its nodes", hint));
    }
    let rank_of = |id: &NodeId| document.get(*id).and_then(|node| rank(&node.slots));
    let mut around_new = new.windows(2).filter(|pair| pair.iter().any(|id| in_one.contains(id)));
    if around_new.any(|pair| !pair.is_sorted_by_key(rank_of)) {
        document.sort_children(None, |node| rank(&node.slots))?;
    }
    Ok(())
}

fn list_edges(document: &mut Document, start: NodeId) -> Result<()> {
    let Some(mut slots) = document.get(start).map(|node| node.slots.clone()) else { return Ok(()) };
    for kind in EDGES {
        let edges =
            document.stored_connections_from(start).into_iter().filter(|edge| edge.label() == kind);
        let wanted: Vec<String> = edges
            .map(|edge| {
                document
                    .get(edge.ends.end)
                    .map_or(slot(&edge.slots, TARGET), Node::stored_id)
                    .into()
            })
            .collect();
        if BTreeSet::from_iter(&wanted) != BTreeSet::from_iter(&node::page(&slots)?.list(kind)) {
            node::edit(&mut slots, |page| page.with_list(kind, &wanted))?;
        }
    }
    document.rewrite(start, slots)
}

fn slug_of(title: &str) -> String {
    let is_kept = |c: &char| c.is_ascii_alphanumeric() || c.is_ascii_whitespace() || *c == '-';
    let kept: String = title.to_lowercase().chars().filter(is_kept).collect();
    let slug: String = kept
        .split_whitespace()
        .collect::<Vec<_>>()
        .join("-")
        .trim_matches('-')
        .chars()
        .take(60)
        .collect();
    if slug.is_empty() { "untitled".into() } else { slug }
}

/// How many nodes of one version have each name. They are in lower case, since a Mac's volumes ignore case.
struct Slugs {
    of: Document,
    counts: foldhash::HashMap<String, isize>,
}

impl Slugs {
    /// They are worked out from those that were last asked for, if any.
    fn of(document: &Document) -> Self {
        let mut own = Self { of: document.without_memo(), counts: Default::default() };
        let Some(Self { of, counts }) = document.recall() else {
            document.stored_mains().for_each(|node| own.count(node, 1));
            return own;
        };
        own.counts = counts;
        for touch in document.touched_since(&of) {
            touch.old.inspect(|old| own.count(old, -1));
            touch.new.inspect(|new| own.count(new, 1));
        }
        own
    }

    fn count(&mut self, node: &Node, step: isize) {
        *self.counts.entry(slot(&node.slots, SLUG).to_lowercase()).or_default() += step;
    }

    fn has(&self, slug: &str) -> bool {
        self.counts.get(slug).is_some_and(|&count| count > 0)
    }
}

/// Names the file of each node that is new or retitled as the app would. If the app had to rename
/// it, that would drop the keys that it does not know.
fn name_files(document: &mut Document, before: &Document, touched: &[NodeId]) -> Result<()> {
    let needs_one = |id: &NodeId| {
        before.get(*id).zip(document.get(*id)).is_none_or(|(old, new)| {
            slug_of(old.title()) != slug_of(new.title())
                || slot(&old.slots, SLUG) != slot(&new.slots, SLUG)
        })
    };
    let needy: HashSet<_> = touched.iter().copied().filter(needs_one).collect();
    if needy.is_empty() {
        return Ok(());
    }
    let mut slugs = Slugs::of(document);
    let in_order = document.children(None).iter().filter(|id| needy.contains(id));
    let needy: Vec<_> = in_order.filter_map(|&id| document.get(id)).collect();
    needy.iter().for_each(|node| slugs.count(node, -1));
    let strays = document.envelope.dict(STRAYS).into_iter().flat_map(Dict::keys);
    let mut taken: HashSet<_> = strays.map(str::to_lowercase).collect();
    let mut counts = std::collections::HashMap::<String, usize>::new();
    let mut named = Vec::new();
    for node in &needy {
        let (base, mut slots) = (slug_of(node.title()), node.slots.clone());
        let (count, mut slug) = (counts.entry(base.clone()).or_insert(1), base.clone());
        while slugs.has(&slug) || !taken.insert(slug.clone()) {
            *count += 1;
            slug = format!("{base}-{count}");
        }
        // Without the key, the title would follow the name.
        node::put(&mut slots, "title", Some(node.title()))?;
        slots.set(SLUG, &*slug);
        named.push((node.id, slots));
    }
    needy.iter().for_each(|node| slugs.count(node, 1));
    document.remember(slugs);
    named.into_iter().try_for_each(|(id, slots)| document.rewrite(id, slots))
}
