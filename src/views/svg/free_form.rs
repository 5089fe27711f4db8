//! Keeps the main nodes of a free-form map where its author put them, as far as their trees allow.

use std::ops::Range;

use super::layout::{Placed, bounds, shift};
use crate::document::geometry::{Occupied, Rect};
use crate::document::{Document, Parent};

/// With fewer main nodes, where they stand says little.
const FEWEST_MAINS: usize = 3;
const GAP: f64 = 14.0;
/// An empty band across the whole picture is cut down to this.
const WIDEST_VOID: f64 = 160.0;
/// After this many obstacles, a tree goes below everything.
const MAX_TRIES: usize = 200;
/// Farther out than this, a position is a mistake, and would only cost time.
const FARTHEST: f64 = 1e7;

type Point = [f64; 2];

/// Those of the main nodes, if the map is a free-form one and has them.
pub fn positions(document: &Document, branch: Parent) -> Option<Vec<Point>> {
    let position = |&id| document.format().position(document.get(id)?);
    let positions: Vec<_> = document.tops(branch).iter().map(position).collect::<Option<_>>()?;
    let is_spread = positions.iter().any(|own| *own != positions[0]);
    let is_near = positions.iter().flatten().all(|coordinate| coordinate.abs() < FARTHEST);
    (positions.len() >= FEWEST_MAINS && is_spread && is_near).then_some(positions)
}

/// Large trees stand first, and each later one gives way by as little as it can.
pub fn arrange(nodes: &mut [Placed<'_>], trees: &[Range<usize>], positions: &[Point]) {
    let mut order: Vec<_> = trees.iter().zip(positions).collect();
    order.sort_by_key(|(tree, _)| std::cmp::Reverse(tree.len()));
    let mut occupied = Occupied::default();
    for (tree, &[x, y]) in order {
        let main = nodes[tree.start].rect;
        shift(&mut nodes[tree.clone()], x - main.x, y - main.y);
        let taken = footprint(nodes, tree);
        let [dx, dy] = find_room(&taken, &occupied);
        shift(&mut nodes[tree.clone()], dx, dy);
        taken.into_iter().for_each(|rect| occupied.add(rect.moved(dx, dy)));
    }
    close_voids(nodes, trees, |rect| rect.x..rect.right(), [1.0, 0.0]);
    close_voids(nodes, trees, |rect| rect.y..rect.bottom(), [0.0, 1.0]);
}

/// The nodes of a tree, the main node first, and the space that each one's line runs through.
fn footprint(nodes: &[Placed<'_>], tree: &Range<usize>) -> Vec<Rect> {
    let line = |node: &Placed<'_>| {
        let parent = &nodes[node.parent?];
        let (left, right) =
            (node.rect.right().min(parent.rect.right()), node.rect.x.max(parent.rect.x));
        let (y, height) = (node.joint().min(parent.joint()), (node.joint() - parent.joint()).abs());
        // The lines to the first and the last child enclose all the others.
        let is_outer = [parent.children.first(), parent.children.last()]
            .into_iter()
            .flatten()
            .any(|&child| nodes[child].id == node.id);
        (is_outer || parent.parent.is_none() && height < 4000.0).then_some(Rect {
            x: left,
            y,
            width: right - left,
            height,
        })
    };
    let own = &nodes[tree.clone()];
    own.iter().map(|node| node.rect).chain(own.iter().filter_map(line)).collect()
}

/// How far the rectangles must move to overlap nothing.
fn find_room(taken: &[Rect], occupied: &Occupied) -> Point {
    let meeting = |[dx, dy]: Point| {
        let mut moved = taken.iter().map(|rect| rect.moved(dx, dy).grown(GAP));
        moved.find_map(|rect| Some((rect, occupied.obstacle(rect)?)))
    };
    let escape = |[x, y]: Point| {
        let mut moved = [0.0; 2];
        for _ in 0..MAX_TRIES {
            let Some((rect, obstacle)) = meeting(moved) else { return Some(moved) };
            let [right, down] = [obstacle.right() - rect.x, obstacle.bottom() - rect.y];
            let [left, up] = [rect.right() - obstacle.x, rect.bottom() - obstacle.y];
            moved[0] += x * (if x > 0.0 { right } else { left } + 1.0);
            moved[1] += y * (if y > 0.0 { down } else { up } + 1.0);
        }
        None
    };
    let escapes = [[0.0, 1.0], [1.0, 0.0], [0.0, -1.0], [-1.0, 0.0]].into_iter().filter_map(escape);
    let distance = |[dx, dy]: &Point| dx.abs() + dy.abs();
    escapes.min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or_else(|| {
        let top = taken.iter().map(|rect| rect.y).fold(f64::INFINITY, f64::min);
        [0.0, occupied.bounds().unwrap_or_default().bottom() + GAP - top]
    })
}

/// Moves the trees together along one axis, wherever nothing at all is between them.
fn close_voids(
    nodes: &mut [Placed<'_>],
    trees: &[Range<usize>],
    extent: fn(Rect) -> Range<f64>,
    [x, y]: Point,
) {
    let mut extents: Vec<_> =
        trees.iter().map(|tree| (extent(bounds(&nodes[tree.clone()])), tree)).collect();
    extents.sort_by(|a, b| a.0.start.total_cmp(&b.0.start));
    let (mut reached, mut saved) = (extents.first().map_or(0.0, |(first, _)| first.start), 0.0);
    for (extent, tree) in extents {
        saved += (extent.start - reached - WIDEST_VOID).max(0.0);
        reached = reached.max(extent.end);
        shift(&mut nodes[tree.clone()], -saved * x, -saved * y);
    }
}
