//! `overview.md`: as much of the top of a map as fits in a small, fixed size.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::fmt::Write;

use jiff::Timestamp;

use super::table::{breaks_lines, count};
use crate::document::text::excerpt;
use crate::document::{Document, Node, NodeId, Parent};

pub const BUDGET: usize = 8000;
const TITLE_BYTES: usize = 80;
const GUIDE: &str = "How to read and edit maps here: .mindfs/README.md";
/// Room on each line for the count of what is hidden below it.
const COUNT_BYTES: usize = " (+200000)".len();

/// A node that could be shown next. The one that stands for the most nodes comes first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    claim: usize,
    order: Reverse<usize>,
    depth: usize,
    id: NodeId,
}

/// `notes` are sentences that go before the outline.
pub fn of_map(document: &Document, branch: Parent, name: &str, notes: &[String]) -> String {
    let nodes: Vec<_> = document.walk(branch).collect();
    let mut sizes: HashMap<Parent, usize> = HashMap::new();
    for (_, node) in nodes.iter().rev() {
        let size = *sizes.entry(Some(node.id)).and_modify(|size| *size += 1).or_insert(1);
        *sizes.entry(node.parent).or_default() += size;
    }
    let mut out = heading(document, branch, name, &nodes) + &paragraphs(notes);
    let footer = "\n(+N) counts the nodes hidden below a line. Open a branch: .mindfs/id/ID/.mindfs/overview.md\n";
    let mut room = BUDGET - out.len() - footer.len() - "- (+200000)\n".len();

    // Large branches get more lines than small ones, but the top levels are not starved for them.
    let mut queue = BinaryHeap::new();
    let mut seen = 0;
    let mut offer = |queue: &mut BinaryHeap<_>, ids: &[NodeId], depth: usize| {
        for &id in ids {
            seen += 1;
            let claim = if depth < 2 {
                usize::MAX - depth
            } else {
                sizes[&Some(id)] * 1000 / (depth * depth)
            };
            queue.push(Candidate { claim, order: Reverse(seen), depth, id });
        }
    };
    offer(&mut queue, &document.tops(branch), 0);
    let mut lines = HashMap::new();
    while let Some(Candidate { depth, id, .. }) = queue.pop() {
        let Some(node) = document.get(id) else { continue };
        let line = line(document, node, depth);
        let Some(left) =
            room.checked_sub(line.len() + 1 + if node.is_leaf() { 0 } else { COUNT_BYTES })
        else {
            break;
        };
        room = left;
        lines.insert(id, line);
        offer(&mut queue, node.children(), depth + 1);
    }

    let hidden = |ids: &[NodeId]| match ids
        .iter()
        .filter(|id| !lines.contains_key(id))
        .map(|&id| sizes[&Some(id)])
        .sum()
    {
        0usize => String::new(),
        hidden => format!(" (+{hidden})"),
    };
    for (line, node) in nodes.iter().filter_map(|(_, node)| Some((lines.get(&node.id)?, node))) {
        let _ = writeln!(out, "{line}{}", hidden(node.children()));
    }
    let hidden_mains = hidden(&document.tops(branch));
    if !hidden_mains.is_empty() {
        let _ = writeln!(out, "-{hidden_mains}");
    }
    if lines.len() < nodes.len() { out + footer } else { out }
}

fn heading(document: &Document, branch: Parent, name: &str, nodes: &[(usize, &Node)]) -> String {
    let levels = nodes.iter().map(|(depth, _)| depth + 1).max().unwrap_or(0);
    let notes = nodes.iter().filter(|(_, node)| !node.note().is_empty()).count();
    let connections =
        document.connections().iter().filter(|c| document.is_within(c.ends.start, branch)).count();
    let progress = document.progress(branch);
    let mut facts = vec![
        count(nodes.len(), "node"),
        count(levels, "level"),
        count(notes, "note"),
        count(connections, "connection"),
    ];
    facts.extend(
        (progress.total > 0)
            .then(|| format!("{} of {} closed", progress.closed, count(progress.total, "task"))),
    );
    format!("# {}\n\n{}\n{GUIDE}\n\n", short(name), facts.join(", "))
}

/// As many of the notes as fit in a quarter of the budget.
fn paragraphs(notes: &[String]) -> String {
    let mut out = String::new();
    for (index, note) in notes.iter().enumerate() {
        if out.len() + note.len() > BUDGET / 4 {
            let _ =
                write!(out, "`.mindfs/errors` has {} more such notes.\n\n", notes.len() - index);
            break;
        }
        let _ = write!(out, "{}\n\n", note.replace(breaks_lines, " "));
    }
    out
}

fn short(text: &str) -> String {
    excerpt(text, TITLE_BYTES).replace(breaks_lines, " ")
}

fn line(document: &Document, node: &Node, depth: usize) -> String {
    let check_box =
        document.own_task(node).map(|task| format!("{} ", task.check_box())).unwrap_or_default();
    let note = if node.note().is_empty() { "" } else { " ¶" };
    let title = match super::outline::escape_title(&short(node.title())) {
        title if title.is_empty() => node.image().map_or("(untitled)", |_| "(image)").into(),
        title => title,
    };
    format!("{}- {check_box}{title} [{}]{note}", "  ".repeat(depth), document.short_id(node.id))
}

/// What is known of a map without reading it.
pub struct Listed {
    pub path: String,
    pub modified: Timestamp,
    pub bytes: u64,
}

pub fn of_library(mut maps: Vec<Listed>, notes: &[String]) -> String {
    maps.sort_by(|a, b| b.modified.cmp(&a.modified).then_with(|| a.path.cmp(&b.path)));
    let mut out = format!("# {}, newest first\n\n{GUIDE}\n\n", count(maps.len(), "map"));
    out += &paragraphs(notes);
    for (index, Listed { path, modified, bytes }) in maps.iter().enumerate() {
        let line = format!(
            "- {path} ({}, {} KB)\n",
            modified.strftime("%Y-%m-%d %H:%M UTC"),
            bytes.div_ceil(1000)
        );
        if out.len() + line.len() > BUDGET - 50 {
            let _ = writeln!(out, "- (+{} older)", maps.len() - index);
            break;
        }
        out.push_str(&line);
    }
    out
}
