//! Making trees of the graph. A node hangs below its first parent. Every other edge is a connection:
//! one that runs sideways, comes from a second parent, would close a cycle or would nest too deep.

use std::borrow::Cow;
use std::collections::HashMap;

use crate::document::limits;
use crate::formats::shared::Item;

/// What an edge is in the trees. Nodes go by their index.
#[derive(Clone, Copy)]
pub enum Course {
    /// It leads to this child.
    Branch(usize),
    Upright,
    /// It runs sideways, or lacks an end.
    Other,
}

pub struct Forest {
    /// Each node with its parent, every parent before its children.
    pub order: Vec<(usize, Option<usize>)>,
    /// That of each edge.
    pub courses: Vec<Course>,
}

fn handles(edge: Item<'_>) -> [Cow<'_, str>; 2] {
    [("sourceHandle", "bottom"), ("targetHandle", "top")]
        .map(|(key, usual)| edge.get(&[key]).unwrap_or(usual.into()))
}

/// The IDs of the nodes that an edge leads from and to.
pub fn ends_of(edge: Item<'_>) -> Option<[Cow<'_, str>; 2]> {
    let (source, target) = (edge.get(&["source"])?, edge.get(&["target"])?);
    // Dragging from a parent down to a child saves the edge this way round.
    Some(if handles(edge) == ["top", "bottom"] { [target, source] } else { [source, target] })
}

/// The top of a node's tree so far. `above` leads towards it, and is shortened on the way.
fn top_of(above: &mut [usize], mut node: usize) -> usize {
    while above[node] != node {
        above[node] = above[above[node]];
        node = above[node];
    }
    node
}

impl Forest {
    pub fn of(ids: &[Cow<'_, str>], edges: &[Item<'_>]) -> Self {
        let indexes: HashMap<_, _> =
            ids.iter().enumerate().rev().map(|(index, id)| (&**id, index)).collect();
        let mut above: Vec<_> = (0..ids.len()).collect();
        let (mut children, mut courses) = (vec![Vec::new(); ids.len()], Vec::new());
        for &edge in edges {
            let ends = ends_of(edge)
                .and_then(|[from, to]| Some((*indexes.get(&*from)?, *indexes.get(&*to)?)));
            let is_sideways =
                handles(edge).iter().all(|handle| handle == "left" || handle == "right");
            courses.push(match ends.filter(|_| !is_sideways) {
                Some((from, to)) if above[to] == to && top_of(&mut above, from) != to => {
                    above[to] = from;
                    children[from].push((to, courses.len()));
                    Course::Branch(to)
                }
                Some(_) => Course::Upright,
                None => Course::Other,
            });
        }
        let tops = (0..ids.len()).rev().filter(|&node| above[node] == node);
        let (mut stack, mut order): (Vec<_>, _) =
            (tops.map(|top| (top, None, 1)).collect(), Vec::new());
        while let Some((node, mut branch, mut level)) = stack.pop() {
            if let Some((_, edge)) = branch.take_if(|_| level > limits::LEVELS) {
                (courses[edge], level) = (Course::Upright, 1);
            }
            order.push((node, branch.map(|(parent, _)| parent)));
            stack.extend(
                children[node]
                    .iter()
                    .rev()
                    .map(|&(child, edge)| (child, Some((node, edge)), level + 1)),
            );
        }
        Self { order, courses }
    }
}
