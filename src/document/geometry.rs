//! Rectangles, and finding room among many of them.

use std::collections::{BTreeSet, HashSet};

use foldhash::HashMap;

use super::{Document, Node, NodeId, Parent};

/// The side of a square of the grid.
const CELL: f64 = 256.0;

/// A rectangle by its top-left corner, with y downward.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rect {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

impl Rect {
    pub fn right(self) -> f64 {
        self.x + self.width
    }

    pub fn bottom(self) -> f64 {
        self.y + self.height
    }

    pub fn centre(self) -> [f64; 2] {
        [self.x + self.width / 2.0, self.y + self.height / 2.0]
    }

    pub fn moved(self, dx: f64, dy: f64) -> Self {
        Self { x: self.x + dx, y: self.y + dy, ..self }
    }

    pub fn grown(self, margin: f64) -> Self {
        let (width, height) = (self.width + 2.0 * margin, self.height + 2.0 * margin);
        Self { x: self.x - margin, y: self.y - margin, width, height }
    }

    pub fn union(self, other: Self) -> Self {
        let (x, y) = (self.x.min(other.x), self.y.min(other.y));
        let (right, bottom) = (self.right().max(other.right()), self.bottom().max(other.bottom()));
        Self { x, y, width: right - x, height: bottom - y }
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.x < other.right()
            && other.x < self.right()
            && self.y < other.bottom()
            && other.y < self.bottom()
    }

    fn cells(self) -> impl Iterator<Item = (i64, i64)> {
        let span = |low: f64, high: f64| (low / CELL).floor() as i64..=(high / CELL).floor() as i64;
        span(self.y, self.bottom())
            .flat_map(move |row| span(self.x, self.right()).map(move |column| (column, row)))
    }
}

/// The space that is taken. Each rectangle is expected to be about the size of a node.
#[derive(Default)]
pub struct Occupied {
    grid: HashMap<(i64, i64), Vec<Rect>>,
}

impl Occupied {
    pub fn add(&mut self, rect: Rect) {
        rect.cells().for_each(|cell| self.grid.entry(cell).or_default().push(rect));
    }

    pub fn remove(&mut self, rect: Rect) {
        for cell in rect.cells() {
            if let Some(rects) = self.grid.get_mut(&cell)
                && let Some(index) = rects.iter().position(|other| *other == rect)
            {
                rects.swap_remove(index);
            }
        }
    }

    /// The topmost of what is in the way of `rect`.
    pub fn obstacle(&self, rect: Rect) -> Option<Rect> {
        rect.cells()
            .filter_map(|cell| self.grid.get(&cell))
            .flatten()
            .copied()
            .filter(|other| other.overlaps(rect))
            .min_by(|a, b| a.y.total_cmp(&b.y).then(a.x.total_cmp(&b.x)))
    }

    /// Spares the next [`Lifted`] a look at each node. It must be the space that all of them take.
    pub fn remember_for(self, document: &Document) {
        document.remember(Taken { by: document.without_memo(), occupied: self });
    }

    /// The rectangle around everything.
    pub fn bounds(&self) -> Option<Rect> {
        self.grid.values().flatten().copied().reduce(Rect::union)
    }
}

/// The space that the nodes of one version take.
struct Taken {
    by: Document,
    occupied: Occupied,
}

/// A map without the branches that are to be placed.
pub struct Lifted {
    /// Those that have such a branch, and are in none.
    pub parents: BTreeSet<Parent>,
    pub occupied: Occupied,
}

impl Lifted {
    /// It is worked out from the version that was last placed in, if there is one.
    pub fn from(
        document: &Document,
        unplaced: &HashSet<NodeId>,
        rect_of: impl Fn(&Node) -> Option<Rect>,
    ) -> Self {
        let is_topmost = |node: &&Node| {
            !document.lineage(node.id).skip(1).any(|above| unplaced.contains(&above.id))
        };
        let (mut parents, mut lifted) = (BTreeSet::new(), HashSet::new());
        for top in unplaced.iter().filter_map(|&id| document.get(id)).filter(is_topmost) {
            lifted.extend(document.walk(Some(top.id)).map(|(_, node)| node.id));
            parents.insert(top.parent);
        }
        let Some(Taken { by, mut occupied }) = document.recall() else {
            let mut occupied = Occupied::default();
            let standing = document.walk(None).filter(|(_, node)| !lifted.contains(&node.id));
            standing.filter_map(|(_, node)| rect_of(node)).for_each(|rect| occupied.add(rect));
            return Self { parents, occupied };
        };
        for touch in document.touched_since(&by) {
            touch.old.and_then(&rect_of).into_iter().for_each(|rect| occupied.remove(rect));
            let standing = touch.new.filter(|node| !lifted.remove(&node.id));
            standing.and_then(&rect_of).into_iter().for_each(|rect| occupied.add(rect));
        }
        let untouched = lifted.into_iter().filter_map(|id| rect_of(document.get(id)?));
        untouched.for_each(|rect| occupied.remove(rect));
        Self { parents, occupied }
    }
}
