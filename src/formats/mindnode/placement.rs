//! Finds positions for new and moved nodes, and moves no other node to make room.
//!
//! The app reads order and sides from positions too: a main node's children run down its right side
//! and then up its left, and deeper children run downward.

use std::collections::HashSet;

use super::node::{font, location};
use crate::document::geometry::{Lifted, Occupied, Rect};
use crate::document::slots::Value;
use crate::document::text::width_in_ems;
use crate::document::{Document, Node, NodeId, Parent, Result};

const ROW_GAP: f64 = 20.0;
const COLUMN_GAP: f64 = 60.0;
const MIN_SIZE: [f64; 2] = [140.0, 46.0];
/// After this many obstacles, a block goes beyond everything.
const MAX_TRIES: usize = 200;

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Left,
    Right,
}

#[derive(Clone, Copy)]
enum Push {
    Up,
    Down,
    Outward(Side),
}

/// Nodes laid out relative to each other.
type Block = Vec<(NodeId, Rect)>;

/// A guess at the space that the app gives it.
pub fn rect_of(node: &Node) -> Rect {
    let size = font(node).size;
    let limit = node
        .slots
        .at(&["title", "maxWidth"])
        .and_then(Value::as_real)
        .unwrap_or(300.0)
        .clamp(50.0, 2000.0);
    let (mut width, mut rows) = (0.0f64, 0.0);
    for line in node.title().split('\n').map(|line| width_in_ems(line) * size) {
        width = width.max(line.min(limit));
        rows += (line / limit).ceil().max(1.0);
    }
    let image =
        node.slots.at(&["attachment", "size"]).and_then(Value::as_numbers).unwrap_or([0.0; 2]);
    let [image_width, image_height] = image.map(|side| side.clamp(0.0, 4000.0));
    let [x, y] = location(node);
    let height = (rows * size * 1.3 + image_height + 16.0).clamp(MIN_SIZE[1], 50_000.0);
    Rect {
        x,
        y,
        width: (width.max(image_width) + 24.0).max(MIN_SIZE[0]).ceil(),
        height: height.ceil(),
    }
}

/// Whether the node is on the left of its main node.
pub fn is_on_the_left(document: &Document, node: &Node) -> bool {
    document.lineage(node.id).last().is_some_and(|main| location(node)[0] < location(main)[0])
}

fn side_of(document: &Document, node: &Node) -> Side {
    if is_on_the_left(document, node) { Side::Left } else { Side::Right }
}

/// Places each of the `unplaced` nodes with all that is below it.
pub fn place(document: &mut Document, unplaced: &HashSet<NodeId>) -> Result<()> {
    if unplaced.is_empty() {
        return Ok(());
    }
    let Lifted { parents, mut occupied } =
        Lifted::from(document, unplaced, |node| Some(rect_of(node)));
    for parent in parents {
        let children = document.children(parent).to_vec();
        let mut index = 0;
        for run in children.chunk_by(|a, b| unplaced.contains(a) == unplaced.contains(b)) {
            if unplaced.contains(&run[0]) {
                let previous = children[..index].last().copied();
                let next = children.get(index + run.len()).copied();
                place_run(document, parent, run, [previous, next], unplaced, &mut occupied)?;
            }
            index += run.len();
        }
    }
    occupied.remember_for(document);
    Ok(())
}

/// Places siblings that follow each other, between the two that have a position.
fn place_run(
    document: &mut Document,
    parent: Parent,
    run: &[NodeId],
    neighbours: [Option<NodeId>; 2],
    unplaced: &HashSet<NodeId>,
    occupied: &mut Occupied,
) -> Result<()> {
    let [previous, next] = neighbours.map(|id| document.get(id?));
    let parent = parent.map(|id| document.node(id)).transpose()?;
    let is_first_level = parent.is_some_and(|parent| parent.parent.is_none());
    let model = if is_first_level { previous.or(next) } else { parent };
    let side = model.map_or(Side::Right, |node| side_of(document, node));
    let runs_upward = is_first_level && side == Side::Left;

    let mut order = run.to_vec();
    if runs_upward {
        order.reverse();
    }
    let mut block = stack(document, &order, unplaced)?;
    if side == Side::Left {
        block.iter_mut().for_each(|(_, rect)| rect.x = -rect.right());
    }
    let size = bounds(&block);
    let beside =
        previous.or(next).filter(|node| parent.is_none() || side_of(document, node) == side);
    let x = match (side, beside.map(rect_of), parent.map(rect_of)) {
        (Side::Right, Some(sibling), _) => sibling.x,
        (Side::Left, Some(sibling), _) => sibling.right(),
        (Side::Right, None, Some(parent)) => parent.right() + COLUMN_GAP,
        (Side::Left, None, Some(parent)) => parent.x - COLUMN_GAP,
        (_, None, None) => 0.0,
    };
    let next = next.filter(|node| !is_first_level || side_of(document, node) == side);
    let (top, push) = match (previous.map(rect_of), next.map(rect_of)) {
        (Some(a), Some(b)) => ((a.y + b.y) / 2.0, Push::Outward(side)),
        (Some(last), None) if !runs_upward => (last.bottom() + ROW_GAP, Push::Down),
        (None, Some(first)) if runs_upward => (first.bottom() + ROW_GAP, Push::Down),
        (Some(other), None) | (None, Some(other)) => (other.y - ROW_GAP - size.height, Push::Up),
        (None, None) => {
            (parent.map_or(0.0, |p| rect_of(p).centre()[1] - size.height / 2.0), Push::Down)
        }
    };
    block.iter_mut().for_each(|(_, rect)| *rect = rect.moved(x, top - size.y));
    let [dx, dy] = find_room(&block, push, occupied);
    for (id, rect) in block {
        let [x, y] = [rect.x + dx, rect.y + dy].map(|at| at.round() + 0.0);
        let keys = document.slots_mut(id)?;
        keys.set("location", Value::pair(x, y));
        if keys.get("isLeftAligned").is_some() {
            keys.set("isLeftAligned", side == Side::Left);
        }
        occupied.add(Rect { x, y, ..rect });
    }
    Ok(())
}

/// Branches one below the other, growing to the right from x = 0 and down from y = 0.
fn stack(document: &Document, tops: &[NodeId], unplaced: &HashSet<NodeId>) -> Result<Block> {
    let mut stacked = Block::new();
    let mut y = 0.0;
    for &top in tops {
        let branch = arrange(document, document.node(top)?, unplaced)?;
        let size = bounds(&branch);
        stacked.extend(branch.into_iter().map(|(id, rect)| (id, rect.moved(0.0, y - size.y))));
        y += size.height + ROW_GAP;
    }
    Ok(stacked)
}

/// One branch, with its top at x = 0. One that moves whole and grows rightward keeps its shape.
fn arrange(document: &Document, top: &Node, unplaced: &HashSet<NodeId>) -> Result<Block> {
    let own = rect_of(top);
    let mut below = document.walk(Some(top.id)).skip(1);
    if below.all(|(_, node)| !unplaced.contains(&node.id) && location(node)[0] > own.x) {
        let below = document.walk(Some(top.id)).skip(1).map(|(_, node)| (node.id, rect_of(node)));
        let branch = std::iter::once((top.id, own)).chain(below);
        return Ok(branch.map(|(id, rect)| (id, rect.moved(-own.x, -own.y))).collect());
    }
    let mut block = stack(document, top.children(), unplaced)?;
    let y = (bounds(&block).height - own.height) / 2.0;
    block.iter_mut().for_each(|(_, rect)| rect.x += own.width + COLUMN_GAP);
    block.push((top.id, Rect { x: 0.0, y, ..own }));
    Ok(block)
}

fn bounds(block: &Block) -> Rect {
    block.iter().map(|(_, rect)| *rect).reduce(Rect::union).unwrap_or_default()
}

/// How far the block must be pushed to overlap nothing.
fn find_room(block: &Block, push: Push, occupied: &Occupied) -> [f64; 2] {
    let clear = |rect: Rect, obstacle: Rect| match push {
        Push::Down => [0.0, obstacle.bottom() + ROW_GAP - rect.y],
        Push::Up => [0.0, obstacle.y - ROW_GAP - rect.bottom()],
        Push::Outward(Side::Right) => [obstacle.right() + ROW_GAP - rect.x, 0.0],
        Push::Outward(Side::Left) => [obstacle.x - ROW_GAP - rect.right(), 0.0],
    };
    let [mut dx, mut dy] = [0.0; 2];
    for _ in 0..MAX_TRIES {
        let mut moved = block.iter().map(|(_, rect)| rect.moved(dx, dy));
        match moved.find_map(|rect| Some(clear(rect, occupied.obstacle(rect)?))) {
            Some([x, y]) => (dx, dy) = (dx + x, dy + y),
            None => return [dx, dy],
        }
    }
    clear(bounds(block), occupied.bounds().unwrap_or_default())
}
