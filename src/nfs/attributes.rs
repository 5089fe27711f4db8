//! What clients have been told of each inode.
//!
//! A client knows that a file has changed only by its time. So the time moves forward at every change of
//! content, and at no other. And a client reads as much as the size that it was told, so a read is
//! answered from the rendering which that size was of.

use std::collections::HashMap;
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;

use crate::transport::Told;
use crate::vfs::{Attr, Ino, Kind, Rendering, Request, Result};

/// No client says when it is done with a handle. Of those that were used longest ago, this many are
/// forgotten whenever there are twice as many.
const GENERATION: usize = if cfg!(test) { 500 } else { 100_000 };
/// How long a rendering is kept after its last use, and a size after it was last told.
const RECENT: Duration = Duration::from_secs(5);
/// The step by which a time moves if the tree's own has not.
const STEP: Duration = Duration::from_millis(1);

#[derive(Clone, Copy)]
struct Stamp {
    attr: Attr,
    mark: u64,
    /// For a picture, what it was drawn from.
    source: Option<u64>,
}

/// A file that is in use.
struct InUse {
    /// As it was last told, with its steady time. A write ends that.
    told: Option<Rendering>,
    /// A read of `told` has begun.
    is_begun: bool,
    /// It has been read since it was last empty.
    was_read: bool,
    /// Until then, `told` is told again whatever the file has become.
    held_until: Instant,
    former_sizes: Vec<(u64, Instant)>,
    used: Instant,
}

#[derive(Default)]
pub struct Attributes(Mutex<Table>);

#[derive(Default)]
struct Table {
    newer: HashMap<Ino, Stamp>,
    older: HashMap<Ino, Stamp>,
    in_use: HashMap<Ino, InUse>,
    next_sweep: Option<Instant>,
}

fn now(vfs: &Request<'_>) -> Instant {
    vfs.vfs.library().clock().instant()
}

impl Table {
    fn stamp(&self, ino: Ino) -> Option<Stamp> {
        self.newer.get(&ino).or_else(|| self.older.get(&ino)).copied()
    }

    /// Gives the rendering its steady time, and gives the inodes that there is no more room for.
    fn steady(&mut self, rendering: &mut Rendering, source: Option<u64>) -> Vec<Ino> {
        let Rendering { attr, mark, .. } = rendering;
        attr.modified = match self.stamp(attr.ino) {
            Some(old) if old.mark == *mark && old.attr.size == attr.size => old.attr.modified,
            Some(old) => attr.modified.max(old.attr.modified + STEP),
            None => attr.modified.max(SystemTime::UNIX_EPOCH),
        };
        self.older.remove(&attr.ino);
        self.newer.insert(attr.ino, Stamp { attr: *attr, mark: *mark, source });
        if self.newer.len() < GENERATION {
            return Vec::new();
        }
        std::mem::replace(&mut self.older, std::mem::take(&mut self.newer)).into_keys().collect()
    }

    fn note_told(&mut self, rendering: &Rendering, now: Instant) {
        if self.next_sweep.is_none_or(|next| next <= now) {
            self.in_use.retain(|_, file| now < file.used + RECENT);
            self.next_sweep = Some(now + RECENT);
        }
        let file = self.in_use.entry(rendering.attr.ino).or_insert_with(|| InUse {
            told: None,
            is_begun: false,
            was_read: false,
            held_until: now,
            former_sizes: Vec::new(),
            used: now,
        });
        let is_same = |old: &Rendering| old.attr.modified == rendering.attr.modified;
        if !file.told.as_ref().is_some_and(is_same) {
            file.retire();
            file.is_begun = false;
        }
        if file.told.is_none() || rendering.bytes().is_some() {
            file.told = Some(rendering.clone());
        }
        file.was_read &= rendering.attr.size > 0;
        file.used = now;
    }
}

impl InUse {
    fn retire(&mut self) -> Option<Rendering> {
        let (old, used) = (self.told.take()?, self.used);
        self.former_sizes.retain(|&(size, time)| size != old.attr.size && used < time + RECENT);
        self.former_sizes.push((old.attr.size, used));
        Some(old)
    }
}

impl Attributes {
    /// The attributes to tell a client now.
    pub fn tell(&self, vfs: &Request<'_>, ino: Ino) -> Result<Attr> {
        let (source, now) = (vfs.source_of_picture(ino), now(vfs));
        let table = self.0.lock();
        let held = table.in_use.get(&ino).filter(|file| now < file.held_until);
        let held = held.and_then(|file| Some(file.told.as_ref()?.attr));
        let drawn = table.stamp(ino).filter(|stamp| source.is_some() && stamp.source == source);
        drop(table);
        let known = held.or(drawn.map(|stamp| stamp.attr));
        known.map_or_else(|| Ok(self.render(vfs, ino, false)?.attr), Ok)
    }

    fn render(&self, vfs: &Request<'_>, ino: Ino, for_reading: bool) -> Result<Rendering> {
        let source = vfs.source_of_picture(ino);
        let mut rendering = vfs.render(ino, for_reading)?;
        let mut table = self.0.lock();
        let forgotten = table.steady(&mut rendering, source);
        if rendering.attr.kind == Kind::File {
            table.note_told(&rendering, now(vfs));
        }
        drop(table);
        forgotten.into_iter().for_each(|ino| vfs.at(ino).vfs.forget(ino));
        Ok(rendering)
    }

    /// The rendering that a read of up to `count` bytes is answered from.
    pub fn for_read(
        &self,
        vfs: &Request<'_>,
        ino: Ino,
        offset: u64,
        count: u32,
    ) -> Result<Rendering> {
        let now = now(vfs);
        let mut table = self.0.lock();
        let told =
            table.in_use.get_mut(&ino).filter(|file| now < file.used + RECENT).and_then(|file| {
                let told = file.told.clone().filter(|told| told.bytes().is_some())?;
                file.used = now;
                // A client that asks for more than there was does not go by the size.
                (offset > 0 || !file.is_begun && u64::from(count) <= told.attr.size).then_some(told)
            });
        drop(table);
        if offset == 0 {
            vfs.begin_reading(ino);
        }
        let rendering = told.map_or_else(|| self.render(vfs, ino, true), Ok)?;
        if offset == 0 {
            self.note_begun(vfs, &rendering)?;
        }
        Ok(rendering)
    }

    /// A saved outline reads differently once it is read. If no ACCESS has announced this reader, that
    /// has happened after it was told the size, and it must get to the end of the text that it has begun.
    fn note_begun(&self, vfs: &Request<'_>, rendering: &Rendering) -> Result<()> {
        const ONE_READING: Duration = Duration::from_millis(250);
        let ino = rendering.attr.ino;
        vfs.note_reading(rendering)?;
        let has_become_another =
            rendering.bytes().filter(|_| vfs.is_made_on_demand(ino)).is_some_and(|old| {
                vfs.render(ino, false)
                    .is_ok_and(|new| new.bytes().is_some_and(|new| !new.starts_with(old)))
            });
        if let Some(file) = self.0.lock().in_use.get_mut(&ino) {
            (file.is_begun, file.was_read) = (true, true);
            file.held_until = if has_become_another { now(vfs) + ONE_READING } else { now(vfs) };
        }
        Ok(())
    }

    /// What clients know of a file that is about to be written, and will then be out of date.
    pub fn before_write(&self, vfs: &Request<'_>, ino: Ino) -> Told {
        let (mut table, now) = (self.0.lock(), now(vfs));
        let Some(file) = table.in_use.get_mut(&ino) else { return Told::default() };
        let bytes = file.retire().and_then(|old| old.bytes().cloned());
        let recent = file.former_sizes.iter().filter(|&&(_, time)| now < time + RECENT);
        let sizes = recent.map(|&(size, _)| size).collect();
        Told { bytes: bytes.filter(|_| now < file.used + RECENT), sizes, was_read: file.was_read }
    }

    /// Has a file's time move, although it may read as before. The client has other bytes: those it wrote.
    pub fn note_written(&self, ino: Ino) {
        let mut table = self.0.lock();
        if let Some(stamp) = table.stamp(ino) {
            table
                .newer
                .insert(ino, Stamp { mark: stamp.mark.wrapping_add(1), source: None, ..stamp });
        }
    }

    #[cfg(test)]
    pub fn len(&self) -> usize {
        let table = self.0.lock();
        table.newer.len() + table.older.len()
    }
}
