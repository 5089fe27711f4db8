//! The tree with no mount: the requests that programs send, and what the disk has afterwards.

mod app;
mod append_only;
mod authors;
mod back_ends;
mod bases;
mod claims;
mod copying;
mod cutting;
mod drafts;
mod fields;
mod history;
mod images;
mod keeping;
mod library;
mod links;
mod many_files;
mod markdown;
mod merging;
mod model;
mod names;
mod outline;
mod outside;
mod plain_file;
mod properties;
mod recovery;
mod saving;
mod stale;
mod tasks;
mod undoing;
mod views;
mod whole_maps;

use std::fmt::Debug;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;
use plist::Value;

use super::*;
use crate::fixture;
use crate::library::{Author, Clock, Library, Map, Policy, Settings};
use crate::transport::{Call, Transport};

const IN_PLACE: Opening = Opening {
    reads: true,
    writes: true,
    truncates: false,
    appends: false,
    is_exclusive: false,
    mode: None,
};
const TRUNCATE: Opening = Opening { reads: false, truncates: true, ..IN_PLACE };
const EXCLUSIVE: Opening = Opening { reads: false, is_exclusive: true, ..IN_PLACE };

/// What [`fixture::sample`] holds.
const SHAPE: &str = "Main(A(A1 A2) B C)";

/// A library with the map `M`, a tree over it, and a clock that moves only when told.
struct Rig {
    vfs: Arc<Vfs>,
    transport: Transport,
    caller: Mutex<Caller>,
    time: Arc<Mutex<SystemTime>>,
    folder: Arc<tempfile::TempDir>,
}

/// An open file.
struct File<'a> {
    vfs: Call<'a>,
    ino: Ino,
    fh: Fh,
}

#[track_caller]
fn errno<T: Debug>(result: Result<T>) -> i32 {
    result.unwrap_err().advice().errno
}

impl Rig {
    fn new() -> Self {
        Self::with(fixture::Kind::Folder, fixture::sample(9))
    }

    fn with(kind: fixture::Kind, document: Value) -> Self {
        // Where there is a RAM disk, thousands of syncs cost nothing.
        let folder = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir()).unwrap();
        fixture::write(&folder.path().join("library/M.mindnode"), kind, document);
        // 2027-01-15, at noon in UTC.
        let time =
            Arc::new(Mutex::new(SystemTime::UNIX_EPOCH + Duration::from_secs(1_800_014_400)));
        Self::open(Arc::new(folder), time, Policy::ReadWrite, 1 << 30, Habits::LINUX)
    }

    /// A rig whose map `P` is made from an outline.
    fn planned(outline: &str) -> Self {
        let rig = Self::new();
        rig.paths().mkdir("P").unwrap();
        rig.put("P/map.md", outline);
        rig.wait(3.0);
        rig
    }

    fn open(
        folder: Arc<tempfile::TempDir>,
        time: Arc<Mutex<SystemTime>>,
        policy: Policy,
        history_cap: u64,
        habits: Habits,
    ) -> Self {
        let (start, began) = (*time.lock(), Instant::now());
        let (root, state, now) =
            (folder.path().join("library"), folder.path().join("state"), time.clone());
        let library = Library::open(Settings {
            root,
            state,
            policy,
            history_cap,
            clock: Clock::new(move || {
                let now = *now.lock();
                (now, began + now.duration_since(start).unwrap())
            }),
        })
        .unwrap();
        let mounted = Mounted { paths: vec!["/mnt".into()], description: String::new(), habits };
        let vfs = Arc::new(Vfs::new(library, mounted));
        Self { transport: Transport::new(vfs.clone()), vfs, caller: Mutex::default(), time, folder }
    }

    /// Another process on the same library and state folder.
    fn again(&self, policy: Policy) -> Self {
        Self::open(self.folder.clone(), self.time.clone(), policy, 1 << 30, Habits::LINUX)
    }

    /// The same through another back end.
    fn under(&self, habits: Habits) -> Self {
        Self::open(self.folder.clone(), self.time.clone(), Policy::ReadWrite, 1 << 30, habits)
    }

    /// The tree of a name or of a draft in the same process. An empty word stands for none.
    fn seat(&self, author: &str, draft: &str) -> Self {
        let [author, draft] = [author, draft].map(|name| Author::new(name).ok());
        let mounted =
            Mounted { paths: Vec::new(), description: String::new(), habits: self.vfs.habits() };
        let vfs = Arc::new(Vfs::new(self.vfs.library().seated(author, draft), mounted));
        let (time, folder) = (self.time.clone(), self.folder.clone());
        Self { transport: Transport::new(vfs.clone()), vfs, caller: Mutex::default(), time, folder }
    }

    /// Has the requests that follow come from a process.
    fn become_process(&self, id: u32, program: &str) {
        *self.caller.lock() =
            Caller::Process(crate::library::Process { id, started: 0, program: program.into() });
    }

    fn call(&self) -> Call<'_> {
        self.transport.call(self.caller.lock().clone())
    }

    /// Removes a branch in one change.
    fn remove_all(&self, path: &str) -> Result<()> {
        self.paths().write(&format!("{path}/{CONTROL_FOLDER}/{REMOVE_FILE}"), REMOVE_WORD, false)
    }

    fn paths(&self) -> Paths<'_> {
        Paths(Request::clone(&self.call()))
    }

    fn package(&self, name: &str) -> PathBuf {
        self.vfs.library().root().join(format!("{name}.mindnode"))
    }

    fn map(&self, name: &str) -> Arc<Map> {
        self.vfs.library().map(&self.package(name))
    }

    fn shape(&self, name: &str) -> String {
        fixture::shape(&self.package(name))
    }

    fn stored(&self) -> Value {
        fixture::load(&self.package("M"))
    }

    fn stored_node(&self, title: &str) -> Value {
        fixture::titled(&mut self.stored(), title).clone()
    }

    fn stored_note(&self, title: &str) -> String {
        fixture::stored_note(&self.package("M"), title)
    }

    /// How many changes have been saved to a map.
    fn changes(&self, name: &str) -> usize {
        self.map(name).entries().unwrap().iter().filter(|entry| entry.kind.can_be_undone()).count()
    }

    fn pass(&self, seconds: f64) {
        *self.time.lock() += Duration::from_secs_f64(seconds);
    }

    /// Lets time pass, with a round of upkeep at its end.
    fn wait(&self, seconds: f64) {
        self.pass(seconds);
        self.transport.tick().into_iter().for_each(|ino| self.transport.save_overdue(ino));
    }

    #[track_caller]
    fn read(&self, path: &str) -> String {
        let ino = self.paths().resolve(path).unwrap().ino;
        let (fh, _) = self.call().open(ino, Opening { reads: true, ..Opening::default() }).unwrap();
        let bytes = self.call().read(ino, fh, 0, usize::MAX).unwrap();
        self.call().release(ino, fh).unwrap();
        assert_eq!(
            self.paths().resolve(path).unwrap().size,
            bytes.len() as u64,
            "the size of {path}"
        );
        String::from_utf8(bytes).unwrap()
    }

    /// One column of a listing.
    fn column(&self, path: &str, index: usize) -> Vec<String> {
        self.read(path).lines().map(|line| line.split('\t').nth(index).unwrap().into()).collect()
    }

    /// The names in a folder, other than the four fields.
    #[track_caller]
    fn ls(&self, path: &str) -> Vec<String> {
        let names = self.paths().list(path).unwrap().into_iter().map(|(name, _)| name);
        names.filter(|name| crate::views::fields::Field::named(name).is_none()).collect()
    }

    fn has(&self, path: &str) -> bool {
        self.paths().inspect(path).is_ok()
    }

    fn ino(&self, path: &str) -> Ino {
        self.paths().inspect(path).unwrap().ino
    }

    fn try_open(&self, path: &str, opening: Opening) -> Result<File<'_>> {
        let (dir, name) = self.paths().split(path)?;
        let (entry, fh) = self.call().create(dir, name, opening)?;
        Ok(File { vfs: self.call(), ino: entry.attr.ino, fh })
    }

    /// As a shell's `>` arrives: open, truncate, flush, write, flush, release. Only errors from
    /// `open` and `write` count, as for a shell.
    fn echo(&self, path: &str, bytes: impl AsRef<[u8]>) -> Result<()> {
        let file = self.try_open(path, TRUNCATE)?;
        drop(file.flush());
        let written = if bytes.as_ref().is_empty() { Ok(()) } else { file.write(0, bytes) };
        drop(file.close());
        written
    }

    /// As `cat x > path` arrives, which notices an error from `close` too.
    fn save(&self, path: &str, bytes: impl AsRef<[u8]>) -> Result<()> {
        let file = self.try_open(path, TRUNCATE)?;
        file.write(0, bytes).and(file.close())
    }

    #[track_caller]
    fn put(&self, path: &str, bytes: impl AsRef<[u8]>) {
        self.save(path, bytes).unwrap();
    }

    fn append(&self, path: &str, text: &str) -> Result<()> {
        self.paths().write(path, text.as_bytes(), true)
    }

    fn rename(&self, from: &str, to: &str) -> Result<()> {
        self.rename_with(from, to, Replacing::Allowed)
    }

    fn rename_with(&self, from: &str, to: &str, replacing: Replacing) -> Result<()> {
        self.call().rename(self.paths().split(from)?, self.paths().split(to)?, replacing)
    }

    /// As `rm -r` arrives: the listing, and then each entry in turn.
    fn remove_tree(&self, path: &str) -> Result<()> {
        for (name, attr) in self.paths().list(path)? {
            let path = format!("{path}/{name}");
            if attr.kind == Kind::Folder {
                self.remove_tree(&path)
            } else {
                self.paths().remove(&path)
            }?;
        }
        self.paths().remove(path)
    }

    /// What is in `lost+found`.
    fn lost(&self) -> Vec<String> {
        let files = std::fs::read_dir(self.vfs.library().state_folder().join("lost+found"))
            .into_iter()
            .flatten();
        files
            .map(|file| {
                String::from_utf8_lossy(&std::fs::read(file.unwrap().path()).unwrap()).into()
            })
            .collect()
    }
}

impl File<'_> {
    fn write(&self, offset: usize, bytes: impl AsRef<[u8]>) -> Result<()> {
        self.vfs.write(self.ino, self.fh, Some(offset as u64), bytes.as_ref())
    }

    fn flush(&self) -> Result<()> {
        self.vfs.flush(self.ino, self.fh)
    }

    fn sync(&self) -> Result<()> {
        self.vfs.fsync(self.ino, self.fh)
    }

    fn truncate(&self, size: usize) -> Result<()> {
        self.vfs.truncate(self.ino, Some(self.fh), size as u64).map(drop)
    }

    /// What `close` returns. Nothing hears of the release that follows it.
    fn close(self) -> Result<()> {
        let flushed = self.flush();
        drop(self.vfs.release(self.ino, self.fh));
        flushed
    }
}

impl Debug for File<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.ino.fmt(f)
    }
}
