//! The unused stretches of a file's body.

use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
pub struct Holes {
    /// The size of each, by where it starts. No two touch.
    by_start: BTreeMap<usize, usize>,
    by_size: BTreeSet<(usize, usize)>,
}

impl Holes {
    /// Joins the stretch to those that it touches.
    pub fn add(&mut self, mut start: usize, mut size: usize) {
        size += self.remove(start + size).unwrap_or(0);
        if let Some(before) = self.take_ending_at(start) {
            (start, size) = (before, size + start - before);
        }
        if size > 0 {
            self.by_start.insert(start, size);
            self.by_size.insert((size, start));
        }
    }

    /// Takes room from the smallest hole that has it, and gives its start.
    pub fn take(&mut self, size: usize) -> Option<usize> {
        let &(room, start) = self.by_size.range((size, 0)..).next()?;
        self.remove(start);
        self.add(start + size, room - size);
        Some(start)
    }

    /// Takes a whole hole, and gives its start.
    pub fn take_ending_at(&mut self, end: usize) -> Option<usize> {
        let (&start, size) = self.by_start.range(..end).next_back()?;
        (start + size == end).then(|| self.remove(start))?.map(|_| start)
    }

    fn remove(&mut self, start: usize) -> Option<usize> {
        self.by_start.remove(&start).inspect(|&size| _ = self.by_size.remove(&(size, start)))
    }
}
