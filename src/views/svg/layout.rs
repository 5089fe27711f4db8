//! A tidy tree for each main node, with its branches on both sides, and the trees packed in rows
//! unless the map says where they stand.

use std::ops::Range;

use super::card::Card;
use super::free_form;
use crate::document::geometry::Rect;
use crate::document::{Document, NodeId, Parent};
use crate::views::images::Images;

const TREE_GAP: f64 = 90.0;
/// Past this height, a tree that is all on one side is shared between both.
const ONE_SIDED_HEIGHT: f64 = 520.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Left,
    Right,
}

/// The nodes are in document order, so those of a branch follow each other.
pub struct Placed<'a> {
    pub id: NodeId,
    pub parent: Option<usize>,
    pub card: Card<'a>,
    pub rect: Rect,
    pub side: Side,
    pub children: Vec<usize>,
    /// The index after the last node of its branch.
    end: usize,
    depth: usize,
}

impl Placed<'_> {
    /// The height at which branches meet it.
    pub fn joint(&self) -> f64 {
        if self.card.fill.is_some() { self.rect.centre()[1] } else { self.rect.bottom() }
    }
}

pub fn lay_out<'a>(document: &Document, branch: Parent, images: &'a Images) -> Vec<Placed<'a>> {
    let mut nodes: Vec<Placed<'a>> = Vec::new();
    let mut open: Vec<usize> = Vec::new();
    for (index, (depth, node)) in document.walk(branch).enumerate() {
        open.truncate(depth);
        open.iter().for_each(|&ancestor| nodes[ancestor].end = index + 1);
        let parent = open.last().copied();
        if let Some(parent) = parent {
            nodes[parent].children.push(index);
        }
        let card = Card::new(document, node, depth, images);
        let rect = Rect { x: 0.0, y: 0.0, width: card.size[0], height: card.size[1] };
        nodes.push(Placed {
            id: node.id,
            parent,
            card,
            rect,
            side: Side::Right,
            children: Vec::new(),
            end: index + 1,
            depth,
        });
        open.push(index);
    }
    let trees: Vec<_> = (0..nodes.len())
        .filter(|&index| nodes[index].depth == 0)
        .map(|top| top..nodes[top].end)
        .collect();
    let positions = free_form::positions(document, branch);
    let one_sided_height = if positions.is_some() { f64::INFINITY } else { ONE_SIDED_HEIGHT };
    for tree in &trees {
        let is_left = |node: &Placed<'_>| {
            branch.is_none()
                && document
                    .get(node.id)
                    .is_some_and(|node| document.format().is_on_the_left(document, node))
        };
        two_sided(&mut nodes, tree.start, one_sided_height, is_left);
    }
    match positions {
        Some(positions) => free_form::arrange(&mut nodes, &trees, &positions),
        None => pack(&mut nodes, &trees),
    }
    nodes
}

pub fn bounds(nodes: &[Placed<'_>]) -> Rect {
    nodes.iter().map(|node| node.rect).reduce(Rect::union).unwrap_or_default()
}

pub fn shift(nodes: &mut [Placed<'_>], dx: f64, dy: f64) {
    nodes.iter_mut().for_each(|node| node.rect = node.rect.moved(dx, dy));
}

fn branch_of<'n, 'a>(nodes: &'n mut [Placed<'a>], top: usize) -> &'n mut [Placed<'a>] {
    let end = nodes[top].end;
    &mut nodes[top..end]
}

/// Lays out the branch below a node, to its right.
fn grow(nodes: &mut [Placed<'_>], top: usize) {
    let children = nodes[top].children.clone();
    children.iter().for_each(|&child| grow(nodes, child));
    fan_out(nodes, top, &children);
}

/// Stacks branches that are laid out to the right of `top`, with their middle at its joint.
fn fan_out(nodes: &mut [Placed<'_>], top: usize, children: &[usize]) {
    let (Some(&first), Some(&last)) = (children.first(), children.last()) else { return };
    let mut y = 0.0;
    for &child in children {
        let gap = if nodes[child].depth == 1 {
            22.0
        } else if nodes[child].children.is_empty() {
            7.0
        } else {
            12.0
        };
        let branch = branch_of(nodes, child);
        let size = bounds(branch);
        shift(branch, 0.0, y - size.y);
        y += size.height + gap;
    }
    let (high, low) = (nodes[first].joint(), nodes[last].joint());
    // A tall fan needs more room to curve in.
    let reach = if nodes[top].depth == 0 { 64.0 } else { 30.0 } + ((low - high) / 12.0).min(160.0);
    let (dx, dy) = (nodes[top].rect.right() + reach, nodes[top].joint() - (high + low) / 2.0);
    children.iter().for_each(|&child| shift(branch_of(nodes, child), dx, dy));
}

fn two_sided(
    nodes: &mut [Placed<'_>],
    top: usize,
    one_sided_height: f64,
    is_left: impl Fn(&Placed<'_>) -> bool,
) {
    let children = nodes[top].children.clone();
    children.iter().for_each(|&child| grow(nodes, child));
    let (mut left, mut right): (Vec<_>, Vec<_>) =
        children.iter().partition(|&&child| is_left(&nodes[child]));
    let heights: Vec<_> =
        children.iter().map(|&child| bounds(branch_of(nodes, child)).height).collect();
    let total: f64 = heights.iter().sum();
    if (left.is_empty() || right.is_empty()) && total > one_sided_height {
        let mut above = 0.0;
        let is_in_first_half = |height: &&f64| {
            above += **height;
            above - **height / 2.0 <= total / 2.0
        };
        let (first, second) =
            children.split_at(heights.iter().take_while(is_in_first_half).count());
        (right, left) = (first.to_vec(), second.to_vec());
    }
    // Clockwise, as in the app.
    left.reverse();
    fan_out(nodes, top, &right);
    fan_out(nodes, top, &left);
    let width = nodes[top].rect.width;
    for child in left {
        for node in branch_of(nodes, child) {
            (node.rect.x, node.side) = (width - node.rect.right(), Side::Left);
        }
    }
}

/// Fills columns with the trees, in order, aiming at a page that is a little wider than high.
fn pack(nodes: &mut [Placed<'_>], trees: &[Range<usize>]) {
    let sizes: Vec<_> =
        trees.iter().map(|tree| bounds(&nodes[tree.clone()]).grown(TREE_GAP / 2.0)).collect();
    let area: f64 = sizes.iter().map(|size| size.width * size.height).sum();
    let page_height = sizes.iter().map(|size| size.height).fold(area.sqrt(), f64::max);
    let (mut x, mut y, mut column_width) = (0.0, 0.0, 0.0f64);
    for (tree, size) in trees.iter().zip(sizes) {
        if y > 0.0 && y + size.height > page_height {
            (x, y, column_width) = (x + column_width, 0.0, 0.0);
        }
        shift(&mut nodes[tree.clone()], x - size.x, y - size.y);
        y += size.height;
        column_width = column_width.max(size.width);
    }
}
