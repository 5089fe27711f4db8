//! The `map.md` in a map's folder. The app writes it and never reads it, but agents do.

use std::fmt::Write;

use foldhash::HashSet;

use super::edges::COURSE;
use super::node;
use crate::document::{Connection, Document, Node, NodeId};
use crate::formats::shared::SOURCE;

fn write(
    out: &mut String,
    document: &Document,
    node: &Node,
    depth: usize,
    listed: &mut HashSet<NodeId>,
) {
    listed.insert(node.id);
    out.extend(std::iter::repeat_n("  ", depth).chain([
        "- ",
        node.title(),
        " [",
        node.stored_id(),
        "]\n",
    ]));
    for child in node.children().iter().filter_map(|&id| document.get(id)) {
        write(out, document, child, depth + 1, listed);
    }
    // The app names only those that it has not listed yet.
    let is_new =
        |edge: &&Connection| edge.slots.get(COURSE).is_none() && !listed.contains(&edge.ends.end);
    for end in document
        .connections_from(node.id)
        .into_iter()
        .filter(is_new)
        .filter_map(|edge| document.get(edge.ends.end))
    {
        let _ = writeln!(out, "{}  ~ {} [{}]", "  ".repeat(depth), end.title(), end.stored_id());
    }
}

pub fn render(document: &Document) -> String {
    let title = node::get(&document.envelope, SOURCE, &["meta", "title"]);
    let (mut out, mut listed) =
        (format!("# {}\n\n", title.as_deref().unwrap_or("Untitled")), HashSet::default());
    let is_linked =
        |main: &&Node| !main.is_leaf() || document.connections_at(main.id).next().is_some();
    let (linked, unlinked): (Vec<_>, Vec<_>) = document.stored_mains().partition(is_linked);
    linked.into_iter().for_each(|main| write(&mut out, document, main, 0, &mut listed));
    out.extend((!unlinked.is_empty()).then_some("\n## Unlinked\n\n"));
    unlinked.into_iter().for_each(|main| write(&mut out, document, main, 0, &mut listed));
    out
}
