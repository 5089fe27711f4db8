//! A kernel in which all processes share the handles of a file, as with macFUSE's kernel extension.
//!
//! A handle then says nothing of who writes, so the writes go to [`Streams`], as those of NFS do. A
//! handle says only that the file is open, and the last release that its writers are done.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;

use super::{Adapter, Saving, Streams, Told};
use crate::vfs::{Fh, Ino, Moment, Opening, Request, Result, Ttl};

pub struct SharedHandles {
    streams: Arc<Streams>,
    /// The kernel's handles that may write each file.
    writers: Mutex<HashMap<Ino, Vec<Fh>>>,
}

impl SharedHandles {
    pub fn new(streams: &Arc<Streams>) -> Self {
        Self { streams: streams.clone(), writers: Mutex::default() }
    }

    fn commit(&self, vfs: &Request<'_>, ino: Ino, fh: Fh, moment: Moment) -> Result<()> {
        let writers = self.writers.lock().get(&ino).cloned().unwrap_or_default();
        vfs.commit(ino, fh, moment)?;
        match writers.contains(&fh) {
            true => self.streams.commit(vfs, ino, moment, writers.len() == 1),
            false => Ok(()),
        }
    }

    fn is_open_to_write(&self, ino: Ino) -> bool {
        self.writers.lock().contains_key(&ino)
    }
}

impl Adapter for SharedHandles {
    fn open(&self, vfs: &Request<'_>, ino: Ino, opening: Opening) -> Result<(Fh, Ttl)> {
        if !opening.writes && !opening.truncates {
            return vfs.open(ino, opening);
        }
        let (fh, ttl) = vfs.open(ino, Opening { writes: true, ..Opening::default() })?;
        self.writers.lock().entry(ino).or_default().push(fh);
        if opening.truncates {
            self.truncate(vfs, ino, None, 0).inspect_err(|_| drop(self.release(vfs, ino, fh)))?;
        }
        Ok((fh, ttl))
    }

    fn created(&self, vfs: &Request<'_>, ino: Ino, fh: Fh) -> Result<Fh> {
        let opened = self.open(vfs, ino, Opening { writes: true, ..Opening::default() });
        self.streams.created(vfs, ino, fh)?;
        Ok(opened?.0)
    }

    /// A file reads as empty from the moment that a `truncate` with no open file has returned.
    fn read(
        &self,
        vfs: &Request<'_>,
        ino: Ino,
        fh: Fh,
        offset: u64,
        size: usize,
    ) -> Result<Vec<u8>> {
        if offset == 0 && !self.is_open_to_write(ino) && self.streams.is_emptied(vfs, ino) {
            return Ok(Vec::new());
        }
        vfs.read(ino, fh, offset, size)
    }

    fn truncate(&self, vfs: &Request<'_>, ino: Ino, _: Option<Fh>, size: u64) -> Result<()> {
        self.streams.truncate(vfs, ino, size)?;
        // No write is to come, so if the file may not stay empty, that can be said at once.
        if !self.is_open_to_write(ino)
            && self.streams.commit(vfs, ino, Moment::Close, true).is_err()
        {
            return self.streams.finish(vfs, ino);
        }
        Ok(())
    }

    fn write(
        &self,
        vfs: &Request<'_>,
        ino: Ino,
        _: Fh,
        offset: Option<u64>,
        data: &[u8],
    ) -> Result<()> {
        self.streams.write(vfs, ino, offset, data, &Told::default(), Saving::AtClose)
    }

    fn fsync(&self, vfs: &Request<'_>, ino: Ino, fh: Fh) -> Result<()> {
        self.commit(vfs, ino, fh, Moment::Sync)
    }

    fn flush(&self, vfs: &Request<'_>, ino: Ino, fh: Fh) -> Result<()> {
        self.commit(vfs, ino, fh, Moment::Close)
    }

    fn release(&self, vfs: &Request<'_>, ino: Ino, fh: Fh) -> Result<()> {
        let mut writers = self.writers.lock();
        let was_last = writers.get_mut(&ino).is_some_and(|all| {
            all.retain(|other| *other != fh);
            all.is_empty()
        });
        was_last.then(|| writers.remove(&ino));
        drop(writers);
        // Another may open the file meanwhile, and what it begins must stay.
        let finished = match was_last {
            true => self.streams.finish_unless(vfs, ino, || self.is_open_to_write(ino)),
            false => Ok(()),
        };
        finished.and(vfs.release(ino, fh))
    }

    fn overdue(&self, now: Option<Instant>) -> Vec<Ino> {
        let mut due = self.streams.overdue(now);
        due.retain(|&ino| !self.is_open_to_write(ino));
        due
    }

    fn save_overdue(&self, vfs: &Request<'_>, ino: Ino) {
        self.streams.save_overdue(vfs, ino);
    }
}
