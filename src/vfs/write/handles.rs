//! The handles of open files.

use std::sync::Arc;
use std::time::Instant;

use foldhash::HashMap;
use parking_lot::Mutex;

use super::writer::Writer;
use crate::vfs::attr::Ino;
use crate::vfs::caller::Caller;
use crate::vfs::error::{Error, Result};
use crate::vfs::read::echoes::Content;
use crate::vfs::timing;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fh(pub u64);

#[derive(Clone, Default)]
pub struct Handle {
    pub opener: Caller,
    pub may_write: bool,
    /// It was opened by creating the file.
    pub is_creator: bool,
    /// A scratch file has none.
    pub writer: Option<Arc<Mutex<Writer>>>,
    /// Its reads go through the kernel's cache of the inode.
    pub is_cached: bool,
    /// The value that it is in the middle of reading, and where its next read would start.
    pub reading: Option<(Content, u64)>,
    /// When it was closed with something unsaved, and the file or the map that this would change.
    pub closed: Option<(Instant, Ino)>,
    /// Since when no writer has had this shared handle, if the last one only truncated. A reader may
    /// put its release off for ever.
    pub left: Option<Instant>,
    /// Since when it stands in for a truncation that the kernel has no handle for.
    pub orphaned: Option<Instant>,
}

#[derive(Default)]
pub struct Handles(Mutex<Table>);

#[derive(Default)]
struct Table {
    by_file: HashMap<Ino, Vec<(Fh, Handle)>>,
    last: u64,
}

impl Handles {
    pub fn add(&self, ino: Ino, handle: Handle) -> Fh {
        let mut table = self.0.lock();
        table.last += 1;
        let fh = Fh(table.last);
        table.by_file.entry(ino).or_default().push((fh, handle));
        fh
    }

    pub fn with<T>(&self, ino: Ino, fh: Fh, work: impl FnOnce(&mut Handle) -> T) -> Result<T> {
        let mut table = self.0.lock();
        let handle = table.by_file.get_mut(&ino).into_iter().flatten().find(|(own, _)| *own == fh);
        handle.map(|(_, handle)| work(handle)).ok_or(Error::BadHandle)
    }

    pub fn get(&self, ino: Ino, fh: Fh) -> Result<Handle> {
        self.with(ino, fh, |handle| handle.clone())
    }

    /// The handles of a file, oldest first.
    pub fn on(&self, ino: Ino) -> Vec<(Fh, Handle)> {
        self.0.lock().by_file.get(&ino).cloned().unwrap_or_default()
    }

    pub fn is_open(&self, ino: Ino) -> bool {
        self.0.lock().by_file.contains_key(&ino)
    }

    pub fn find(&self, test: impl Fn(&Handle) -> bool) -> Vec<(Ino, Fh)> {
        let table = self.0.lock();
        let all = table
            .by_file
            .iter()
            .flat_map(|(ino, handles)| handles.iter().map(move |(fh, handle)| (*ino, *fh, handle)));
        all.filter(|(.., handle)| test(handle)).map(|(ino, fh, _)| (ino, fh)).collect()
    }

    pub fn remove(&self, ino: Ino, fh: Fh) {
        let mut table = self.0.lock();
        let Some(handles) = table.by_file.get_mut(&ino) else { return };
        handles.retain(|(own, _)| *own != fh);
        if handles.is_empty() {
            table.by_file.remove(&ino);
        }
    }

    /// Gives a release that may be on its way, and would change one of these, the time to arrive.
    pub fn await_release(&self, inos: &[Ino]) {
        let is_due = |handle: &Handle| {
            handle.closed.is_some_and(|(time, changes)| {
                inos.contains(&changes) && time.elapsed() < timing::RELEASE_LAG
            })
        };
        while !self.find(is_due).is_empty() {
            std::thread::sleep(timing::RELEASE_LAG / 200);
        }
    }
}
