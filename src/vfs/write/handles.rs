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

pub type SharedWriter = Arc<Mutex<Writer>>;

/// What a file is open for.
#[derive(Clone)]
pub enum Handle {
    Reader,
    /// Its reads go through the kernel's cache of the inode.
    CachedReader,
    /// It writes a file of a map.
    Writer(SharedWriter),
    /// It writes a scratch file, whose bytes all of its handles share.
    ScratchWriter,
}

/// One open of a file.
#[derive(Clone)]
pub struct Open {
    fh: Fh,
    handle: Handle,
    opener: Caller,
    /// The text that it is in the middle of reading.
    text: Option<Content>,
    has_read: bool,
    /// A `close` has left something unsaved, which the release is to save.
    due: Option<DueRelease>,
}

#[derive(Clone, Copy)]
struct DueRelease {
    closed: Instant,
    /// The file or the map that the release will change.
    changes: Ino,
}

#[derive(Default)]
pub struct Handles(Mutex<Table>);

#[derive(Default)]
struct Table {
    by_file: HashMap<Ino, Vec<Open>>,
    last: u64,
}

impl Open {
    pub fn fh(&self) -> Fh {
        self.fh
    }

    pub fn handle(&self) -> &Handle {
        &self.handle
    }

    pub fn opener(&self) -> &Caller {
        &self.opener
    }

    pub fn text(&self) -> Option<&Content> {
        self.text.as_ref()
    }

    pub fn has_read(&self) -> bool {
        self.has_read
    }

    pub fn writer(&self) -> Option<&SharedWriter> {
        if let Handle::Writer(writer) = &self.handle { Some(writer) } else { None }
    }

    pub fn may_write(&self) -> bool {
        matches!(self.handle, Handle::Writer(_) | Handle::ScratchWriter)
    }

    pub fn is_cached(&self) -> bool {
        matches!(self.handle, Handle::CachedReader)
    }
}

impl Handles {
    pub fn add(&self, ino: Ino, handle: Handle, opener: &Caller) -> Fh {
        let mut table = self.0.lock();
        table.last += 1;
        let open = Open {
            fh: Fh(table.last),
            handle,
            opener: opener.clone(),
            text: None,
            has_read: false,
            due: None,
        };
        let fh = open.fh;
        table.by_file.entry(ino).or_default().push(open);
        fh
    }

    /// A handle may have been released meanwhile, and then there is nothing to change.
    fn change(&self, ino: Ino, fh: Fh, change: impl FnOnce(&mut Open)) {
        let mut table = self.0.lock();
        let mut opens = table.by_file.get_mut(&ino).into_iter().flatten();
        opens.find(|open| open.fh == fh).map(change);
    }

    pub fn get(&self, ino: Ino, fh: Fh) -> Result<Open> {
        let table = self.0.lock();
        let mut opens = table.by_file.get(&ino).into_iter().flatten();
        opens.find(|open| open.fh == fh).cloned().ok_or(Error::BadHandle)
    }

    /// The opens of a file, oldest first.
    pub fn on(&self, ino: Ino) -> Vec<Open> {
        self.0.lock().by_file.get(&ino).cloned().unwrap_or_default()
    }

    pub fn all(&self) -> Vec<(Ino, Open)> {
        let table = self.0.lock();
        table
            .by_file
            .iter()
            .flat_map(|(ino, opens)| opens.iter().map(|open| (*ino, open.clone())))
            .collect()
    }

    pub fn is_open(&self, ino: Ino) -> bool {
        self.0.lock().by_file.contains_key(&ino)
    }

    /// Has the reads that follow go on in this text or, with none, start on the file as it is then.
    pub fn keep_text(&self, ino: Ino, fh: Fh, text: Option<Content>) {
        self.change(ino, fh, |open| open.text = text);
    }

    pub fn note_read(&self, ino: Ino, fh: Fh, text: Content) {
        self.change(ino, fh, |open| {
            open.text = Some(text);
            open.has_read = true;
        });
    }

    /// Has all who write a file go on with this writer or, with none, write it as a scratch file.
    pub fn redirect_writers(&self, ino: Ino, writer: Option<Writer>) {
        let handle = writer
            .map_or(Handle::ScratchWriter, |writer| Handle::Writer(Arc::new(Mutex::new(writer))));
        let mut table = self.0.lock();
        let opens = table.by_file.get_mut(&ino).into_iter().flatten();
        opens.filter(|open| open.may_write()).for_each(|open| open.handle = handle.clone());
    }

    /// Notes the file or the map that the release of a handle will change, if any.
    pub fn expect_release(&self, ino: Ino, fh: Fh, changes: Option<Ino>) {
        // This wait is for the kernel and not for a program, so it is in real time.
        let due = changes.map(|changes| DueRelease { closed: Instant::now(), changes });
        self.change(ino, fh, |open| open.due = due);
    }

    pub fn remove(&self, ino: Ino, fh: Fh) {
        let mut table = self.0.lock();
        let Some(opens) = table.by_file.get_mut(&ino) else { return };
        opens.retain(|open| open.fh != fh);
        if opens.is_empty() {
            table.by_file.remove(&ino);
        }
    }

    /// Gives a release that may be on its way, and would change one of these, the time to arrive.
    pub fn await_release(&self, inos: &[Ino]) {
        let is_awaited = |due: DueRelease| {
            inos.contains(&due.changes) && due.closed.elapsed() < timing::RELEASE_LAG
        };
        while self.0.lock().by_file.values().flatten().any(|open| open.due.is_some_and(is_awaited))
        {
            std::thread::sleep(timing::RELEASE_LAG / 200);
        }
    }
}
