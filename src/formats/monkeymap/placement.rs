//! Finding a place for each node that is new or has moved: below its parent, and on no other node.

use std::collections::{HashMap, HashSet};

use super::{MonkeyMap, node};
use crate::document::geometry::{Lifted, Occupied, Rect};
use crate::document::{Document, Node, NodeId, Result};
use crate::formats::shared::{Item, SOURCE};

/// What the app reckons for a node that it has not drawn yet, and leaves between siblings and between levels.
const SIZE: [f64; 2] = [180.0, 44.0];
const GAP: [f64; 2] = [80.0, 100.0];
/// Where the app puts the first node.
const ORIGIN: f64 = 250.0;
/// A node that is said to be larger is taken to be this large.
const LARGEST: f64 = 4000.0;

fn number(node: Item<'_>, path: &[&str]) -> Option<f64> {
    node.get(path)?.parse().ok().filter(|number: &f64| number.abs() < 1e9)
}

/// The app draws a title without wrapping it, so a long one needs more room.
fn size_of(node: &Node) -> [f64; 2] {
    let widest = node.title().lines().map(unicode_width::UnicodeWidthStr::width).max().unwrap_or(0);
    let lines = node.title().lines().count();
    let needed = [40.0 + 8.0 * widest as f64, 24.0 + 20.0 * lines as f64];
    let drawn = |item: Item<'_>| {
        ["width", "height"].map(|key| number(item, &[key]).or(number(item, &["measured", key])))
    };
    let drawn = node::read(&node.slots, SOURCE, drawn).unwrap_or_default();
    [0, 1].map(|axis| drawn[axis].unwrap_or(needed[axis]).clamp(SIZE[axis], LARGEST))
}

pub fn rect_of(node: &Node) -> Option<Rect> {
    let position =
        |item: Item<'_>| number(item, &["position", "x"]).zip(number(item, &["position", "y"]));
    let ((x, y), [width, height]) =
        (node::read(&node.slots, SOURCE, position).ok()??, size_of(node));
    Some(Rect { x, y, width, height })
}

struct Placing<'a> {
    document: &'a Document,
    occupied: Occupied,
    placed: HashMap<NodeId, Rect>,
    /// For each row, by its `y`, where the last node that was put in it ends.
    row_ends: HashMap<i64, f64>,
}

impl Placing<'_> {
    fn rect(&self, id: NodeId) -> Option<Rect> {
        self.placed.get(&id).copied().or_else(|| rect_of(self.document.get(id)?))
    }

    /// Puts a branch at or to the right of a point, with each parent above its children. It gives its right edge.
    fn branch(&mut self, node: &Node, x: f64, y: f64) -> f64 {
        let (document, [width, height]) = (self.document, size_of(node));
        let x = self.row_ends.get(&(y as i64)).map_or(x, |end| x.max(end + GAP[0]));
        let mut next = x;
        for child in node.children().iter().filter_map(|&id| document.get(id)) {
            next = self.branch(child, next, y + height + GAP[1]) + GAP[0];
        }
        let mut rect =
            Rect { x: x.max(((x + next - GAP[0] - width) / 2.0).round()), y, width, height };
        while let Some(obstacle) = self.occupied.obstacle(rect.grown(10.0)) {
            rect.x = (obstacle.right() + GAP[0]).ceil();
        }
        self.occupied.add(rect);
        self.placed.insert(node.id, rect);
        self.row_ends.insert(y as i64, rect.right());
        rect.right().max(next - GAP[0])
    }

    fn top(&mut self, node: &Node, previous: Option<NodeId>) {
        let above = node.parent.and_then(|id| self.rect(id));
        let (x, y) = match (previous.and_then(|id| self.rect(id)), above) {
            (Some(left), _) => (left.right() + GAP[0], left.y),
            (None, Some(above)) => (above.x, above.bottom() + GAP[1]),
            (None, None) => (ORIGIN, ORIGIN),
        };
        self.row_ends.clear();
        self.branch(node, x.round(), y.round());
    }
}

impl MonkeyMap {
    pub(super) fn place(
        self,
        document: &mut Document,
        before: &Document,
        unplaced: &HashSet<NodeId>,
    ) -> Result<()> {
        // One node without a position blanks the app's window.
        let without = document
            .touched_since(before)
            .filter_map(|touch| touch.new.filter(|node| rect_of(node).is_none()));
        let unplaced: HashSet<_> =
            without.map(|node| node.id).chain(unplaced.iter().copied()).collect();
        if unplaced.is_empty() {
            return Ok(());
        }
        let Lifted { parents, occupied } = Lifted::from(document, &unplaced, rect_of);
        let (placed, row_ends) = Default::default();
        let mut placing = Placing { document, occupied, placed, row_ends };
        for parent in parents {
            let children = document.children(parent);
            for (index, id) in children.iter().enumerate().filter(|(_, id)| unplaced.contains(id)) {
                placing.top(document.node(*id)?, children[..index].last().copied());
            }
        }
        let Placing { placed, occupied, .. } = placing;
        for (id, Rect { x, y, .. }) in placed {
            let position = format!(r#"{{"x":{x},"y":{y}}}"#);
            self.edit(document.slots_mut(id)?, SOURCE, |node| {
                node.put_item(&["position"], Some(&position))
            })?;
        }
        occupied.remember_for(document);
        Ok(())
    }
}
