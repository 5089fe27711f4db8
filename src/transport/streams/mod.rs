//! Writes that come with no open and no close, and do not say who makes them.
//!
//! `echo x > note` is a truncation and then a write at offset 0. Each truncation therefore stands for one
//! value, and each write at offset 0 begins one. A later write goes on with the value that ended where it
//! starts. Any other write appends if it starts where the file has ended, and else is made in place.

mod appending;
mod file;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

pub use appending::Told;
use file::File;
use parking_lot::Mutex;

use super::truncations::{now, through_own_handle};
use crate::vfs::{Fh, Ino, Moment, Opening, Request, Result};

/// How many files are remembered. `slow-command > note` may write long after it has truncated.
const FILES: usize = 256;

/// When a value that is written whole is saved.
#[derive(Clone, Copy, PartialEq)]
pub enum Saving {
    AtEachWrite,
    /// The back end tells of each `close`, so the value can be one change.
    AtClose,
}

/// The requests about one file take turns, since each is several calls of the tree.
#[derive(Default)]
pub struct Streams(Mutex<HashMap<Ino, Arc<Mutex<File>>>>);

impl Streams {
    fn with<T>(&self, vfs: &Request<'_>, ino: Ino, work: impl FnOnce(&mut File) -> T) -> T {
        let new = || Arc::new(Mutex::new(File::new(ino, now(vfs))));
        let file = self.0.lock().entry(ino).or_insert_with(new).clone();
        let result = work(&mut file.lock());
        let mut files = self.0.lock();
        // Apart from the table, only this request has it.
        if Arc::strong_count(&file) == 2 && file.lock().is_blank() {
            files.remove(&ino);
        }
        drop(file);
        result
    }

    /// Runs `work` on a file that is remembered, unless a request is at it, which may wait for a lock.
    fn peek<T>(&self, ino: Ino, work: impl FnOnce(&mut File) -> T) -> Option<T> {
        let file = self.0.lock().get(&ino).cloned()?;
        file.try_lock().map(|mut file| work(&mut file))
    }

    /// Takes over the handle with which a file has been created.
    pub fn created(&self, vfs: &Request<'_>, ino: Ino, fh: Fh) -> Result<()> {
        if vfs.vfs.is_scratch(ino) {
            return vfs.release(ino, fh);
        }
        self.with(vfs, ino, |file| file.created(vfs, fh));
        Ok(())
    }

    pub fn truncate(&self, vfs: &Request<'_>, ino: Ino, size: u64) -> Result<()> {
        if vfs.vfs.is_scratch(ino) {
            return through_own_handle(vfs, ino, size).and_then(|fh| vfs.release(ino, fh));
        }
        self.with(vfs, ino, |file| if size == 0 { file.empty(vfs) } else { file.cut(vfs, size) })
    }

    /// Without an offset, it appends.
    pub fn write(
        &self,
        vfs: &Request<'_>,
        ino: Ino,
        offset: Option<u64>,
        data: &[u8],
        told: &Told,
        saving: Saving,
    ) -> Result<()> {
        if vfs.vfs.is_scratch(ino) {
            let (fh, _) = vfs.open(ino, Opening { writes: true, ..Opening::default() })?;
            return vfs.write(ino, fh, offset, data).and(vfs.release(ino, fh));
        }
        self.with(vfs, ino, |file| {
            file.saving = saving;
            file.write(vfs, offset, data, told)
        })
    }

    /// Notes that a program is opening the file. It should find an unfinished last line saved.
    pub fn note_open(&self, vfs: &Request<'_>, ino: Ino) {
        // The tree has put a refusal into `errors`.
        drop(self.peek(ino, |file| file.end_line(vfs)));
    }

    /// Whether the file has been truncated and not written.
    pub(super) fn is_emptied(&self, vfs: &Request<'_>, ino: Ino) -> bool {
        self.peek(ino, |file| file.is_emptied(vfs)) == Some(true)
    }

    /// Saves what a `close` or an `fsync` asks for. A truncation counts only for the file's sole writer.
    pub(super) fn commit(
        &self,
        vfs: &Request<'_>,
        ino: Ino,
        moment: Moment,
        is_alone: bool,
    ) -> Result<()> {
        self.with(vfs, ino, |file| file.commit_all(vfs, moment, is_alone))
    }

    /// Saves all that waits, and forgets the file.
    pub(super) fn finish(&self, vfs: &Request<'_>, ino: Ino) -> Result<()> {
        self.finish_unless(vfs, ino, || false)
    }

    pub(super) fn finish_unless(
        &self,
        vfs: &Request<'_>,
        ino: Ino,
        is_in_use: impl FnOnce() -> bool,
    ) -> Result<()> {
        self.with(vfs, ino, |file| if is_in_use() { Ok(()) } else { file.finish(vfs) })
    }

    /// The files with something that has waited long enough by `now` or, without a time, all.
    pub(super) fn overdue(&self, now: Option<Instant>) -> Vec<Ino> {
        let files = self.0.lock();
        let Some(now) = now else { return files.keys().copied().collect() };
        let mut free: Vec<_> = files.values().filter_map(|file| file.try_lock()).collect();
        let spare = files.len().saturating_sub(FILES);
        if spare > 0 {
            free.sort_by_key(|file| file.last_use());
        }
        let due = |(index, file): (usize, &mut parking_lot::MutexGuard<'_, File>)| {
            file.is_spare = index < spare && file.has_stalled(now);
            (file.is_spare || file.is_due(now)).then_some(file.ino)
        };
        free.iter_mut().enumerate().filter_map(due).collect()
    }

    pub(super) fn save_overdue(&self, vfs: &Request<'_>, ino: Ino) {
        self.with(vfs, ino, |file| file.save_overdue(vfs));
    }
}
