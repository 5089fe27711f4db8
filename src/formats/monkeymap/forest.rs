//! Making trees of the graph. A node hangs below its first parent. Every other edge is a connection:
//! one that runs sideways, comes from a second parent, would close a cycle or would nest too deep.

use std::collections::HashMap;

use crate::document::limits;
use crate::formats::shared::Item;

/// Between two nodes, by their index.
pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub label: String,
}

pub struct Forest {
    /// Each node with its parent, every parent before its children.
    pub order: Vec<(usize, Option<usize>)>,
    pub connections: Vec<Edge>,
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
    pub fn of<'a>(nodes: &[Item<'_>], edges: impl Iterator<Item = Item<'a>>) -> Self {
        let ids = nodes.iter().enumerate().rev();
        let indexes: HashMap<_, _> =
            ids.filter_map(|(index, node)| Some((node.get(&["id"])?, index))).collect();
        let mut above: Vec<_> = (0..nodes.len()).collect();
        let (mut children, mut connections) = (vec![Vec::new(); nodes.len()], Vec::new());
        for edge in edges {
            let [source, target] =
                ["source", "target"].map(|end| indexes.get(&*edge.get(&[end])?).copied());
            let Some((source, target)) = source.zip(target) else { continue };
            let handles =
                ["sourceHandle", "targetHandle"].map(|end| edge.get(&[end]).unwrap_or_default());
            let is_sideways = handles.iter().all(|handle| handle == "left" || handle == "right");
            // Dragging from a parent down to a child saves the edge this way round.
            let (from, to) =
                if handles == ["top", "bottom"] { (target, source) } else { (source, target) };
            let label = edge.get(&["label"]).unwrap_or_default().into_owned();
            let is_branch = !is_sideways && above[to] == to && top_of(&mut above, from) != to;
            if is_branch {
                above[to] = from;
                children[from].push(to);
            }
            // A label on a branch has no other home.
            if !is_branch || !label.is_empty() {
                connections.push(Edge { from, to, label });
            }
        }
        let tops = (0..nodes.len()).rev().filter(|&node| above[node] == node);
        let (mut stack, mut order): (Vec<_>, _) =
            (tops.map(|top| (top, None, 1)).collect(), Vec::new());
        while let Some((node, mut parent, mut level)) = stack.pop() {
            if let Some(from) = parent.take_if(|_| level > limits::LEVELS) {
                connections.push(Edge { from, to: node, label: String::new() });
                level = 1;
            }
            order.push((node, parent));
            stack.extend(children[node].iter().rev().map(|&child| (child, Some(node), level + 1)));
        }
        Self { order, connections }
    }
}
