//! What search and the queues need of a map, as texts that can be stored and used without the map.

use serde::{Deserialize, Serialize};

use super::Scope;
use super::queue::{self, Queue};
use super::search::{self, Query};
use crate::document::text::fold_accents;
use crate::document::{NodeId, Progress};

/// Ends the record of a node, and each of its cells. Text that has them gets spaces instead.
const RECORD: char = '\0';
const CELL: char = '\u{1}';

/// The parts of an extract. Each is read only if it is needed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    Totals,
    Queue(Queue),
    /// For each node, its title and then all its other text, without case and accents.
    Folded,
    /// For each node in the same order: its path, its IDs, its title and its other text.
    Nodes,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Totals {
    pub nodes: usize,
    pub progress: Progress,
}

/// A node as [`Part::Folded`] has it.
pub struct Folded<'a> {
    pub title: &'a str,
    /// With the title.
    pub all: &'a str,
}

/// A node as [`Part::Nodes`] has it.
pub struct Listed<'a> {
    pub path: &'a str,
    pub id: NodeId,
    pub short_id: &'a str,
    pub title: &'a str,
    others: &'a str,
}

impl Part {
    pub const ALL: [Self; 6] = [
        Self::Totals,
        Self::Queue(Queue::Ready),
        Self::Queue(Queue::Blocked),
        Self::Queue(Queue::Doing),
        Self::Folded,
        Self::Nodes,
    ];
}

fn push(out: &mut String, cells: &[&str]) {
    for (index, cell) in cells.iter().enumerate() {
        out.extend((index > 0).then_some(CELL));
        out.extend(cell.chars().map(|c| if [RECORD, CELL].contains(&c) { ' ' } else { c }));
    }
    out.push(RECORD);
}

pub fn render(scope: &mut Scope<'_>, part: Part) -> String {
    let (document, branch, mut out) = (scope.document, scope.branch, String::new());
    match part {
        Part::Totals => {
            let totals = Totals {
                nodes: document.walk(branch).count(),
                progress: document.progress(branch),
            };
            out = serde_json::to_string(&totals).unwrap_or_default();
        }
        Part::Queue(queue) => out = queue::stored(scope, queue),
        Part::Folded => document.walk(branch).for_each(|(_, node)| {
            push(
                &mut out,
                &[&fold_accents(node.title()), &fold_accents(&search::others(document, node))],
            );
        }),
        Part::Nodes => document.walk(branch).for_each(|(_, node)| {
            let (id, short_id) = (node.id.bits().to_string(), document.short_id(node.id));
            push(
                &mut out,
                &[
                    &scope.path(node.id),
                    &id,
                    &short_id,
                    node.title(),
                    &search::others(document, node),
                ],
            );
        }),
    }
    out
}

/// The nodes of a [`Part::Folded`] that have the word, each with its number.
pub fn with_word<'a>(folded: &'a str, word: &'a str) -> impl Iterator<Item = (usize, Folded<'a>)> {
    let (bytes, finder) = (folded.as_bytes(), memchr::memmem::Finder::new(word));
    let (mut from, mut number) = (0, 0);
    std::iter::from_fn(move || {
        let at = from + finder.find(bytes.get(from..)?)?;
        let start = memchr::memrchr(0, &bytes[from..at]).map_or(from, |end| from + end + 1);
        let end = at + memchr::memchr(0, &bytes[at..])?;
        number += memchr::memchr_iter(0, &bytes[from..start]).count() + 1;
        from = end + 1;
        let all = &folded[start..end];
        Some((number - 1, Folded { title: all.split(CELL).next()?, all }))
    })
}

/// The numbers of the nodes of a [`Part::Folded`] that have all the terms.
pub fn matches(folded: &str, query: &Query) -> Vec<usize> {
    let candidates = query.terms().first().into_iter().flat_map(|term| with_word(folded, term));
    let has_all = |node: &Folded<'_>| query.terms().iter().all(|term| node.all.contains(term));
    candidates.filter(|(_, node)| has_all(node)).map(|(number, _)| number).collect()
}

/// The nodes of a [`Part::Nodes`] with these numbers, which rise.
pub fn listed(
    nodes: &str,
    numbers: impl IntoIterator<Item = usize>,
) -> impl Iterator<Item = Listed<'_>> {
    let mut records = nodes.split(RECORD).enumerate();
    numbers.into_iter().filter_map(move |number| {
        let mut cells = records.find(|(own, _)| *own == number)?.1.split(CELL);
        let [path, id, short_id, title, others] =
            std::array::from_fn(|_| cells.next().unwrap_or_default());
        Some(Listed { path, id: NodeId::from_bits(id.parse().ok()?), short_id, title, others })
    })
}

impl Listed<'_> {
    pub fn snippet(&self, query: &Query) -> String {
        search::snippet(self.title, self.others, query)
    }
}
