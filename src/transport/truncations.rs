//! Truncations that come apart from their `open`, as with FSKit.
//!
//! For `open(O_TRUNC)`, macOS sends a truncation that may name no handle, before or after the open. One
//! that comes before is made through a handle of our own, which the next open of that file takes over.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::vfs::{Fh, Ino, Moment, Opening, Progress, Request, Result, Ttl};

/// How long a truncation waits for the `open` or the write that may follow, before it is saved.
pub const PATIENCE: Duration = Duration::from_millis(700);

/// A handle that may write.
pub struct Writer {
    pub fh: Fh,
    /// Where its last write ended, if it has written.
    pub written_to: Option<u64>,
    pub was_created: bool,
    wait: Option<Wait>,
}

/// A value has been begun through a handle that the kernel does not know.
#[derive(Clone, Copy)]
struct Wait {
    /// With none, the wait is over and the truncation is about to be saved.
    since: Option<Instant>,
}

/// The handles that may write one file, oldest first.
#[derive(Default)]
pub struct Writers(Vec<Writer>);

/// The requests about one file take turns, since each may be several calls of the tree.
#[derive(Default)]
pub struct Truncations(Mutex<HashMap<Ino, Arc<Mutex<Writers>>>>);

pub fn now(vfs: &Request<'_>) -> Instant {
    vfs.vfs.library().clock().instant()
}

/// Resizes a file through a new handle, and gives that.
pub fn through_own_handle(vfs: &Request<'_>, ino: Ino, size: u64) -> Result<Fh> {
    let (fh, _) = vfs.open(ino, Opening { writes: true, ..Opening::default() })?;
    vfs.resize(ino, fh, size).map(|()| fh).inspect_err(|_| drop(vfs.release(ino, fh)))
}

/// Whether the release of the handle would empty its file.
pub fn has_only_begun(vfs: &Request<'_>, ino: Ino, fh: Fh) -> bool {
    matches!(vfs.progress(ino, fh), Progress::Begun | Progress::BegunOverClaim)
}

impl Truncations {
    pub fn with<T>(&self, ino: Ino, work: impl FnOnce(&mut Writers) -> T) -> T {
        let writers = self.0.lock().entry(ino).or_default().clone();
        let result = work(&mut writers.lock());
        let mut files = self.0.lock();
        // Apart from the table, only this request has it.
        if Arc::strong_count(&writers) == 2 && writers.lock().0.is_empty() {
            files.remove(&ino);
        }
        drop(writers);
        result
    }

    pub fn open(&self, vfs: &Request<'_>, ino: Ino, opening: Opening) -> Result<(Fh, Ttl)> {
        if !opening.writes && !opening.truncates {
            return vfs.open(ino, opening);
        }
        self.with(ino, |writers| {
            if let Some(waiting) = writers.0.iter_mut().find(|writer| writer.is_our_own()) {
                *waiting = Writer::new(waiting.fh);
                return Ok((waiting.fh, Ttl::Zero));
            }
            vfs.open(ino, opening).inspect(|(fh, _)| writers.0.push(Writer::new(*fh)))
        })
    }

    pub fn created(&self, ino: Ino, fh: Fh) {
        self.with(ino, |writers| writers.0.push(Writer { was_created: true, ..Writer::new(fh) }));
    }

    /// A file reads as empty from the moment that a truncation without a handle has returned.
    pub fn read(
        &self,
        vfs: &Request<'_>,
        ino: Ino,
        fh: Fh,
        offset: u64,
        size: usize,
    ) -> Result<Vec<u8>> {
        let own = |writers: &mut Writers| {
            writers.0.iter().find(|writer| writer.is_our_own()).map(|writer| writer.fh)
        };
        let emptied = (offset == 0).then(|| self.with(ino, own)).flatten();
        vfs.read(
            ino,
            emptied.filter(|&own| has_only_begun(vfs, ino, own)).unwrap_or(fh),
            offset,
            size,
        )
    }

    pub fn truncate(&self, vfs: &Request<'_>, ino: Ino, fh: Option<Fh>, size: u64) -> Result<()> {
        self.with(ino, |writers| {
            let mut meant: Vec<_> =
                writers.0.iter_mut().filter(|writer| fh.is_none_or(|fh| fh == writer.fh)).collect();
            // That of an `open` may be for any writer who has yet to write. On one who has written, it
            // would be saved at the release, over what was written.
            if size == 0 && meant.iter().any(|writer| writer.written_to.is_none()) {
                meant.retain(|writer| writer.written_to.is_none());
            } else {
                meant.drain(..meant.len().saturating_sub(1));
            }
            if meant.is_empty() {
                return writers.truncate_alone(vfs, ino, size);
            }
            meant.into_iter().try_for_each(|writer| vfs.resize(ino, writer.fh, size))
        })
    }

    pub fn overdue(&self, now: Option<Instant>) -> Vec<Ino> {
        let is_due = |since: &mut Instant| now.is_none_or(|now| *since + PATIENCE <= now);
        let mut due = Vec::new();
        for (&ino, writers) in self.0.lock().iter() {
            let mut writers = writers.try_lock();
            let waits = writers
                .iter_mut()
                .flat_map(|writers| &mut writers.0)
                .filter_map(|writer| writer.wait.as_mut());
            if waits.filter_map(|wait| wait.since.take_if(is_due)).count() > 0 {
                due.push(ino);
            }
        }
        due
    }

    pub fn save_overdue(&self, vfs: &Request<'_>, ino: Ino) {
        let is_overdue = |writer: &mut Writer| writer.wait.is_some_and(|wait| wait.since.is_none());
        self.with(ino, |writers| {
            // The tree has put a refusal into `errors`, and no program is there to hear it.
            writers.0.extract_if(.., is_overdue).for_each(|own| drop(vfs.release(ino, own.fh)))
        });
    }
}

impl Writer {
    fn new(fh: Fh) -> Self {
        Self { fh, written_to: None, was_created: false, wait: None }
    }

    fn is_our_own(&self) -> bool {
        self.wait.is_some()
    }

    pub fn note_write(&mut self, end: u64) {
        self.written_to = Some(end);
        self.wait = None;
    }

    /// Keeps the handle for the next open of its file, and has its truncation be saved if none comes.
    pub fn await_open(&mut self, vfs: &Request<'_>) {
        self.wait = Some(Wait { since: Some(now(vfs)) });
    }
}

impl Writers {
    pub fn get(&mut self, fh: Fh) -> Option<&mut Writer> {
        self.0.iter_mut().find(|writer| writer.fh == fh)
    }

    pub fn release(&mut self, vfs: &Request<'_>, ino: Ino, fh: Fh) -> Result<()> {
        self.0.retain(|writer| writer.fh != fh);
        vfs.release(ino, fh)
    }

    /// Truncates a file that no program has open for writing.
    fn truncate_alone(&mut self, vfs: &Request<'_>, ino: Ino, size: u64) -> Result<()> {
        let fh = through_own_handle(vfs, ino, size)?;
        // If the file may not stay empty, the release says why.
        if !has_only_begun(vfs, ino, fh) || vfs.commit(ino, fh, Moment::Close).is_err() {
            return vfs.release(ino, fh);
        }
        let mut writer = Writer::new(fh);
        writer.await_open(vfs);
        self.0.push(writer);
        Ok(())
    }
}
