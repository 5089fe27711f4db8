//! `related`: what to read before starting on a node.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;

use super::Scope;
use super::fields::one_line;
use super::overview::BUDGET;
use super::table::count;
use crate::document::text::{cut, excerpt};
use crate::document::{Connection, Document, Node, NodeId};

/// Kept free for naming what did not fit.
const RESERVE: usize = 1200;
/// The least of a note that is worth showing.
const NOTE_SHARE: usize = 600;
/// How many connected nodes come before the ancestors.
const NEAREST: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Relation {
    Context,
    Dependency,
    Other,
}

struct Found<'a> {
    node: &'a Node,
    relation: Relation,
    through: &'a Connection,
}

/// The nodes within two connections, nearest first. Context and dependencies of an ancestor hold for
/// all below it, so they count as the node's own.
fn neighbours<'a>(document: &'a Document, id: NodeId) -> Vec<Found<'a>> {
    let mut adjacent = HashMap::<NodeId, Vec<(NodeId, Relation, &Connection)>>::new();
    for connection in document.connections() {
        let (start, end) = (connection.ends.start, connection.ends.end);
        let forward =
            if connection.is_dependency() { Relation::Dependency } else { Relation::Other };
        let backward = if connection.is_context() { Relation::Context } else { Relation::Other };
        adjacent.entry(start).or_default().push((end, forward, connection));
        adjacent.entry(end).or_default().push((start, backward, connection));
    }
    let around = |id: NodeId| adjacent.get(&id).into_iter().flatten().copied();
    let inherited = document
        .lineage(id)
        .skip(1)
        .flat_map(|node| around(node.id))
        .filter(|step| step.1 != Relation::Other);
    let mut ring: Vec<_> = around(id).chain(inherited).collect();
    let (mut seen, mut found) = (HashSet::from([id]), Vec::new());
    for _ in 0..2 {
        ring.sort_by_key(|(_, relation, _)| *relation);
        ring.retain(|(other, ..)| seen.insert(*other));
        found.extend(ring.iter().filter_map(|&(other, relation, through)| {
            Some(Found { node: document.get(other)?, relation, through })
        }));
        ring = ring.iter().flat_map(|(other, ..)| around(*other)).collect();
    }
    found
}

pub fn render<'a>(scope: &mut Scope<'a>, node: &Node) -> String {
    let document = scope.document;
    let mut ancestors: Vec<_> =
        document.lineage(node.id).skip(1).map(|node| excerpt(node.title(), 50)).collect();
    ancestors.reverse();
    let mut out = format!("# {}\n", headline(document, node));
    if !ancestors.is_empty() {
        let _ = writeln!(out, "In: {}", ancestors.join(" > "));
    }
    let found = neighbours(document, node.id);
    let is_found = |above: &Node| found.iter().any(|found| found.node.id == above.id);
    let above: Vec<_> = document
        .lineage(node.id)
        .skip(1)
        .filter(|above| has_more(above) && !is_found(above))
        .collect();
    let with_notes = 1 + above.len() + found.iter().filter(|found| has_more(found.node)).count();
    // A long note gets its share, not the room of all that follow it.
    let headings = 200 * (found.len() + above.len()).min(10);
    let share =
        (BUDGET.saturating_sub(RESERVE + out.len() + headings) / with_notes).max(NOTE_SHARE);
    out += &details(node, share, "");
    let connected = |found: &Found<'a>| (found.node, relation_of(document, found));
    // What an ancestor says holds for this node, but many of them must not push out its connections.
    let (own, others) = found.split_at(found.len().min(NEAREST));
    let sections =
        own.iter().map(connected).chain(above.into_iter().map(|node| (node, "Ancestor".into())));
    let mut left_out = Vec::new();
    for (other, relation) in sections.chain(others.iter().map(connected)) {
        if left_out.is_empty() {
            let path = scope.path(other.id);
            let section = format!("\n## {}\n{relation}\nPath: {path}\n", headline(document, other));
            let section = section + &details(other, share, &format!("{path}/"));
            if out.len() + section.len() <= BUDGET - RESERVE {
                out += &section;
                continue;
            }
        }
        left_out.push(format!(
            "- {} [{}]\n",
            excerpt(other.title(), 60),
            document.short_id(other.id)
        ));
    }
    if !left_out.is_empty() {
        let _ = writeln!(out, "\n## Left out: {}", count(left_out.len(), "node"));
    }
    for (index, line) in left_out.iter().enumerate() {
        if out.len() + line.len() > BUDGET - 30 {
            let _ = writeln!(out, "- and {} more", left_out.len() - index);
            break;
        }
        out += line;
    }
    out
}

fn relation_of(document: &Document, Found { relation, through, .. }: &Found<'_>) -> String {
    let [start, end] =
        [through.ends.start, through.ends.end].map(|id| excerpt(document.title(id), 40));
    let role = match relation {
        Relation::Context => "Context",
        Relation::Dependency => "Dependency",
        Relation::Other => "Connected",
    };
    let label =
        format!("{} {}", excerpt(through.label(), 40), super::outline::arrow(through.arrows()));
    format!("{role}: {start} ({}) {end}", label.trim_start())
}

fn has_more(node: &Node) -> bool {
    !node.note().is_empty() || !node.urls().is_empty()
}

/// A node's note and URLs, in about `room` bytes. `folder` is the way to its files.
fn details(node: &Node, room: usize, folder: &str) -> String {
    let (mut links, urls) = (String::new(), node.urls());
    for (index, url) in urls.iter().enumerate() {
        if links.len() + url.len() > room / 2 {
            let more = count(urls.len() - index, "more link");
            let _ = writeln!(links, "({more} in {folder}.mindfs/export.md)");
            break;
        }
        let _ = writeln!(links, "Link: {}", one_line(url));
    }
    quote(node.note(), room.saturating_sub(links.len()), &format!("{folder}note")) + &links
}

fn headline(document: &Document, node: &Node) -> String {
    let task = document.task(node).map(|task| format!(" ({})", task.word())).unwrap_or_default();
    format!("{} [{}]{task}", excerpt(node.title(), 200), document.short_id(node.id))
}

/// A note as a quotation of about `room` bytes at most.
fn quote(note: &str, room: usize, path: &str) -> String {
    let quoted: String = note.lines().map(|line| format!("> {line}\n")).collect();
    if quoted.len() <= room {
        quoted
    } else {
        format!("{}…\n(cut; the rest is in {path})\n", cut(&quoted, room))
    }
}
