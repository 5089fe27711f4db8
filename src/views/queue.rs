//! `ready`, `blocked` and `doing`: the open tasks, in the order in which to take them.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use jiff::ToSpan;
use jiff::civil::DateTime;

use super::Scope;
use super::table::row;
use crate::document::{Deadline, Document, Ends, Node, NodeId, Parent, Task, dependencies};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Queue {
    Ready,
    Blocked,
    Doing,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Urgency {
    Overdue,
    Soon,
    Later,
}

/// In a stored line, this stands wherever the way to the map is to go. No line has it otherwise.
const ANY_PREFIX: &str = "\u{1}";

/// The lines that [`stored`] gave for a map, as they are with this prefix.
pub fn with_prefix(lines: &str, prefix: &str) -> String {
    lines.replace(ANY_PREFIX, row(&[prefix]).trim_end_matches('\n'))
}

type Rank = (Urgency, std::cmp::Reverse<usize>, DateTime);

/// An open task that belongs in a queue.
#[derive(Clone, Copy)]
struct Queued<'a> {
    node: &'a Node,
    /// The earliest deadline at or above it.
    due: Option<Deadline>,
    /// How many open tasks wait on it.
    waiting: usize,
}

fn rank(due: Option<Deadline>, waiting: usize, now: DateTime) -> Rank {
    let urgency = match due {
        Some(Deadline(end)) if end < now => Urgency::Overdue,
        Some(Deadline(end)) if end.date() <= now.date().saturating_add(3.days()) => Urgency::Soon,
        _ => Urgency::Later,
    };
    (urgency, std::cmp::Reverse(waiting), due.map_or(DateTime::MAX, |due| due.0))
}

/// Sorts lines that are in document order into the queue. They may be those of several maps.
pub fn render(lines: &str, now: DateTime) -> String {
    let rank_of = |line: &str| {
        let mut cells = line.split('\t').skip(2);
        let due = cells.next().filter(|due| !due.is_empty()).and_then(Deadline::parse);
        rank(due, cells.nth(1).and_then(|waiting| waiting.parse().ok()).unwrap_or(0), now)
    };
    let mut sorted: Vec<_> = lines.split_inclusive('\n').collect();
    sorted.sort_by_cached_key(|line| rank_of(line));
    sorted.concat()
}

struct Graph<'a> {
    document: &'a Document,
    /// The open tasks below each node, as a range of all the open tasks in document order.
    open: HashMap<NodeId, Range<usize>>,
    depends_on: HashMap<NodeId, Vec<NodeId>>,
    dependents: HashMap<NodeId, Vec<NodeId>>,
    /// By the nearest node, at or above a task, that something depends on.
    waiting: HashMap<NodeId, usize>,
}

impl<'a> Graph<'a> {
    fn new(document: &'a Document) -> Self {
        let [depends_on, dependents] = Default::default();
        let mut graph = Self {
            document,
            open: HashMap::new(),
            depends_on,
            dependents,
            waiting: HashMap::new(),
        };
        let all = dependencies::all(document);
        if !all.is_empty() {
            document.children(None).iter().fold(0, |next, &main| graph.number(main, next));
        }
        for Ends { start, end } in
            all.into_iter().filter(|ends| !graph.open[&ends.end].is_empty()).collect::<Vec<_>>()
        {
            graph.depends_on.entry(start).or_default().push(end);
            graph.dependents.entry(end).or_default().push(start);
        }
        graph
    }

    fn number(&mut self, id: NodeId, first: usize) -> usize {
        let document = self.document;
        let own = usize::from(
            document.get(id).and_then(|node| document.own_task(node)).is_some_and(Task::is_open),
        );
        let end = document
            .children(Some(id))
            .iter()
            .fold(first + own, |next, &child| self.number(child, next));
        self.open.insert(id, first..end);
        end
    }

    /// The dependencies, of the node or of one above it, whose end has an open task.
    fn blockers(&self, id: NodeId) -> impl Iterator<Item = Ends> {
        let own = |node: &'a Node| {
            self.depends_on
                .get(&node.id)
                .into_iter()
                .flatten()
                .map(|&end| Ends { start: node.id, end })
        };
        self.document.lineage(id).flat_map(own)
    }

    /// The tasks of a queue, in document order.
    fn queued(&mut self, branch: Parent, queue: Queue) -> Vec<Queued<'a>> {
        let (document, mut found) = (self.document, Vec::new());
        for (_, node) in document.walk(branch) {
            let belongs = match (queue, document.own_task(node)) {
                (Queue::Ready, Some(Task::Todo)) => self.blockers(node.id).next().is_none(),
                (Queue::Blocked, Some(task)) => {
                    task.is_open() && self.blockers(node.id).next().is_some()
                }
                (Queue::Doing, task) => task == Some(Task::Doing),
                _ => false,
            };
            if belongs {
                // A deadline on a branch is one for each task in it.
                let due = document.lineage(node.id).filter_map(|node| document.due(node)).min();
                found.push(Queued { node, due, waiting: self.waiting_on(node.id) });
            }
        }
        found
    }

    /// How many open tasks have this one among their blockers.
    fn waiting_on(&mut self, id: NodeId) -> usize {
        let mut awaited = self
            .document
            .lineage(id)
            .filter(|node| self.dependents.contains_key(&node.id))
            .peekable();
        let Some(nearest) = awaited.peek().map(|node| node.id) else { return 0 };
        *self.waiting.entry(nearest).or_insert_with(|| {
            let mut ranges: Vec<_> = awaited
                .flat_map(|node| &self.dependents[&node.id])
                .map(|start| &self.open[start])
                .collect();
            ranges.sort_by_key(|range| range.start);
            let add = |(sum, done): (usize, usize), range: &Range<usize>| {
                (sum + range.end.saturating_sub(range.start.max(done)), done.max(range.end))
            };
            ranges.into_iter().fold((0, 0), add).0
        })
    }
}

pub fn rows(scope: &mut Scope<'_>, queue: Queue) -> String {
    with_prefix(&stored(scope, queue), scope.prefix)
}

/// The lines of a queue in document order, for any time and any prefix.
pub fn stored(scope: &mut Scope<'_>, queue: Queue) -> String {
    let (document, branch) = (scope.document, scope.branch);
    let mut graph = Graph::new(document);
    let deadlocked =
        if queue == Queue::Blocked { dependencies::deadlocked(document) } else { HashSet::new() };
    let mut path = |id: NodeId| {
        let own = row(&[&scope.names.path(document, branch, id)]);
        format!("{ANY_PREFIX}{}", own.trim_end_matches('\n'))
    };
    let mut out = String::new();
    for Queued { node, due, waiting } in graph.queued(branch, queue) {
        let (id, due) =
            (document.short_id(node.id), due.map(|date| date.to_string()).unwrap_or_default());
        let cells = row(&[
            &id,
            &due,
            &document.assignees(node).join(" "),
            &waiting.to_string(),
            node.title(),
        ]);
        out.extend([&path(node.id), "\t", cells.trim_end_matches('\n')]);
        if queue == Queue::Blocked {
            let mut seen = HashSet::new();
            let waits = graph.blockers(node.id).filter(|ends| seen.insert(ends.end)).map(|ends| {
                let cycle = if deadlocked.contains(&ends) { " (cycle)" } else { "" };
                format!("{} [{}]{cycle}", path(ends.end), document.short_id(ends.end))
            });
            out.extend(["\t", &waits.collect::<Vec<_>>().join(", ")]);
        }
        out.push('\n');
    }
    out
}

/// The tasks of one queue of a whole map, the best first.
pub fn in_order(document: &Document, queue: Queue, now: DateTime) -> impl Iterator<Item = NodeId> {
    let mut tasks = Graph::new(document).queued(None, queue);
    tasks.sort_by_key(|task| rank(task.due, task.waiting, now));
    tasks.into_iter().map(|task| task.node.id)
}

/// What each blocked task waits for.
pub fn blockers(document: &Document) -> HashMap<NodeId, Vec<NodeId>> {
    let graph = Graph::new(document);
    let below = graph.depends_on.keys().flat_map(|&start| document.walk(Some(start)));
    let open = below.filter(|(_, node)| document.own_task(node).is_some_and(Task::is_open));
    open.map(|(_, node)| (node.id, graph.blockers(node.id).map(|ends| ends.end).collect()))
        .collect()
}
