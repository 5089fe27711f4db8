//! Deadlocks among `depends_on` connections.
//!
//! Each node has two moments, its start and its finish. It starts after its parent starts and after
//! what it depends on finishes, and it finishes after it starts and after its children finish. A
//! deadlock is a cycle among these moments, so it can run through parents and children.

use std::collections::{HashMap, HashSet, VecDeque};

use super::text::excerpt;
use super::{Document, Ends, Error, NodeId, Result};

/// Moment `2n` is the start of node `n`, and `2n + 1` its finish.
type Moment = usize;

struct Graph {
    ids: Vec<NodeId>,
    index: HashMap<NodeId, usize>,
    waits_for: Vec<Vec<Moment>>,
}

/// Those that connections make, and then those of planned tasks.
pub fn all(document: &Document) -> Vec<Ends> {
    let is_drawn = |ends: &Ends| document.connection(*ends).is_some_and(|own| own.is_dependency());
    let drawn = document.connections().into_iter().filter(|c| c.is_dependency()).map(|c| c.ends);
    drawn.chain(planned(document).filter(|ends| !is_drawn(ends))).collect()
}

pub(super) fn planned(document: &Document) -> impl Iterator<Item = Ends> {
    let all = document
        .nodes
        .values()
        .flat_map(|node| node.waits_for().iter().map(|&end| Ends { start: node.id, end }));
    all.filter(|ends| ends.start != ends.end && document.get(ends.end).is_some())
}

/// The dependencies that lie on a cycle.
pub fn deadlocked(document: &Document) -> HashSet<Ends> {
    let dependencies = all(document);
    if dependencies.is_empty() {
        return HashSet::new();
    }
    let graph = Graph::new(document, &dependencies);
    let component = graph.components();
    let on_a_cycle =
        |ends: &Ends| component[graph.start(ends.start)] == component[graph.start(ends.end) + 1];
    dependencies.into_iter().filter(on_a_cycle).collect()
}

/// The dependencies that lie on a cycle in `after` and did not in `before`, in document order.
pub fn newly_deadlocked(before: &Document, after: &Document) -> Vec<Ends> {
    if !may_close_a_cycle(before, after) {
        return Vec::new();
    }
    let now = deadlocked(after);
    if now.is_empty() {
        return Vec::new();
    }
    let known = deadlocked(before);
    all(after).into_iter().filter(|ends| now.contains(ends) && !known.contains(ends)).collect()
}

/// Refuses a deadlock that `before` did not have. One that was drawn in the app blocks no edit.
pub fn check(before: &Document, after: &Document) -> Result<()> {
    match newly_deadlocked(before, after).pop() {
        Some(ends) => Err(Error::Deadlock(Graph::new(after, &all(after)).spell_out(after, ends))),
        None => Ok(()),
    }
}

/// Only a dependency that is new can do that, or one at a branch that has moved.
fn may_close_a_cycle(before: &Document, after: &Document) -> bool {
    let moved = after
        .touched_since(before)
        .filter(|touch| touch.old.zip(touch.new).is_some_and(|(a, b)| a.parent != b.parent));
    let at_moved = moved
        .flat_map(|touch| after.walk(Some(touch.id)))
        .flat_map(|(_, node)| after.connections.at(node.id));
    let mut suspects = after.connections.touched_since(&before.connections).chain(at_moved);
    suspects.any(|ends| after.connection(ends).is_some_and(|connection| connection.is_dependency()))
}

impl Graph {
    fn new(document: &Document, dependencies: &[Ends]) -> Self {
        // Only the ends and their ancestors can be on a shortest cycle.
        let mut graph = Self { ids: Vec::new(), index: HashMap::new(), waits_for: Vec::new() };
        for node in dependencies
            .iter()
            .flat_map(|ends| [ends.start, ends.end])
            .flat_map(|id| document.lineage(id))
        {
            if !graph.index.contains_key(&node.id) {
                graph.index.insert(node.id, graph.ids.len());
                graph.ids.push(node.id);
                graph.waits_for.extend([vec![], vec![graph.start(node.id)]]);
            }
        }
        for (index, &id) in graph.ids.iter().enumerate() {
            if let Some(parent) = document.get(id).and_then(|node| node.parent) {
                let parent = 2 * graph.index[&parent];
                graph.waits_for[2 * index].push(parent);
                graph.waits_for[parent + 1].push(2 * index + 1);
            }
        }
        for ends in dependencies {
            let (start, finish) = (graph.start(ends.start), graph.start(ends.end) + 1);
            graph.waits_for[start].push(finish);
        }
        graph
    }

    fn start(&self, id: NodeId) -> Moment {
        2 * self.index[&id]
    }

    /// A number for each moment, shared by those that wait for each other (Kosaraju's algorithm).
    fn components(&self) -> Vec<Option<Moment>> {
        let count = self.waits_for.len();
        let mut awaited_by = vec![Vec::new(); count];
        let mut next_edge = vec![None; count];
        let mut finished = Vec::with_capacity(count);
        for root in 0..count {
            let mut stack = if next_edge[root].is_none() { vec![root] } else { continue };
            while let Some(&moment) = stack.last() {
                let edge = next_edge[moment].get_or_insert(0);
                let Some(&next) = self.waits_for[moment].get(*edge) else {
                    finished.extend(stack.pop());
                    continue;
                };
                *edge += 1;
                awaited_by[next].push(moment);
                stack.extend(next_edge[next].is_none().then_some(next));
            }
        }
        let mut component = vec![None; count];
        for &root in finished.iter().rev() {
            let mut stack = vec![root];
            while let Some(moment) = stack.pop() {
                if component[moment].is_none() {
                    component[moment] = Some(root);
                    stack.extend(&awaited_by[moment]);
                }
            }
        }
        component
    }

    /// The shortest cycle through a dependency, in words.
    fn spell_out(&self, document: &Document, ends: Ends) -> String {
        let (first, second) = (self.start(ends.start), self.start(ends.end) + 1);
        let mut came_from = HashMap::from([(second, second)]);
        let mut queue = VecDeque::from([second]);
        while let Some(moment) = queue.pop_front() {
            for &next in &self.waits_for[moment] {
                came_from.entry(next).or_insert_with(|| {
                    queue.push_back(next);
                    moment
                });
            }
        }
        let back = |moment: &Moment| came_from.get(moment).copied().filter(|_| *moment != second);
        let mut cycle: Vec<_> = std::iter::successors(Some(first), back).chain([first]).collect();
        cycle.reverse();
        let title =
            |moment: Moment| format!("{:?}", excerpt(document.title(self.ids[moment / 2]), 40));
        let steps = cycle.windows(2).filter(|pair| pair[0] / 2 != pair[1] / 2).map(|pair| {
            let relation = match (pair[0] % 2, pair[1] % 2) {
                (0, 0) => "is part of",
                (0, _) => "depends on",
                _ => "contains",
            };
            format!("{relation} {}", title(pair[1]))
        });
        format!("{} {}", title(first), steps.collect::<Vec<_>>().join(", which "))
    }
}
