//! Turns what a back end sends about open files into the tree's begin, write and commit.
//!
//! Linux passes on each call as the program made it. A Mac's back ends truncate apart from the `open`,
//! open a new file twice, or share one handle among all processes. Each has an adapter that undoes this.

mod habits;
mod macfuse;
pub mod mount_point;
mod shared_handles;
mod streams;
pub mod threads;
mod truncations;

use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use crate::vfs::{
    Attr, Caller, Entry, Error, Fh, Habits, Ino, Moment, Opening, Replacing, Request, Result, TICK,
    Ttl, Vfs,
};
pub use streams::{Saving, Streams, Told};

/// The defaults are right for Linux.
trait Adapter: Send + Sync {
    fn open(&self, vfs: &Request<'_>, ino: Ino, opening: Opening) -> Result<(Fh, Ttl)> {
        vfs.open(ino, opening)
    }

    /// Notes a handle that `create` has opened, and gives the one that the kernel is to have.
    fn created(&self, _: &Request<'_>, _: Ino, fh: Fh) -> Result<Fh> {
        Ok(fh)
    }

    fn read(
        &self,
        vfs: &Request<'_>,
        ino: Ino,
        fh: Fh,
        offset: u64,
        size: usize,
    ) -> Result<Vec<u8>> {
        vfs.read(ino, fh, offset, size)
    }

    fn truncate(&self, vfs: &Request<'_>, ino: Ino, fh: Option<Fh>, size: u64) -> Result<()> {
        match fh {
            Some(fh) => vfs.resize(ino, fh, size),
            None => {
                truncations::through_own_handle(vfs, ino, size).and_then(|fh| vfs.release(ino, fh))
            }
        }
    }

    /// Without an offset, it appends.
    fn write(
        &self,
        vfs: &Request<'_>,
        ino: Ino,
        fh: Fh,
        offset: Option<u64>,
        data: &[u8],
    ) -> Result<()> {
        vfs.write(ino, fh, offset, data)
    }

    fn fsync(&self, vfs: &Request<'_>, ino: Ino, fh: Fh) -> Result<()> {
        vfs.commit(ino, fh, Moment::Sync)
    }

    fn flush(&self, vfs: &Request<'_>, ino: Ino, fh: Fh) -> Result<()> {
        vfs.commit(ino, fh, Moment::Close)
    }

    fn release(&self, vfs: &Request<'_>, ino: Ino, fh: Fh) -> Result<()> {
        vfs.release(ino, fh)
    }

    /// The files with a truncation that has waited long enough by `now` or, without a time, at all.
    fn overdue(&self, _now: Option<Instant>) -> Vec<Ino> {
        Vec::new()
    }

    /// Saves the truncations of a file that were found overdue.
    fn save_overdue(&self, _: &Request<'_>, _: Ino) {}
}

struct Linux;

impl Adapter for Linux {}

/// A tree, behind the adapter of its back end.
pub struct Transport {
    vfs: Arc<Vfs>,
    adapter: Box<dyn Adapter>,
    streams: Arc<Streams>,
}

/// A request of one caller. What no adapter has a say in goes straight to the tree.
#[derive(Clone)]
pub struct Call<'a> {
    request: Request<'a>,
    adapter: &'a dyn Adapter,
}

impl Transport {
    pub fn new(vfs: Arc<Vfs>) -> Self {
        let streams = Arc::new(Streams::default());
        let adapter: Box<dyn Adapter> = match vfs.habits() {
            Habits::MACFUSE => Box::new(macfuse::Macfuse::default()),
            Habits::NFS | Habits::KEXT => Box::new(shared_handles::SharedHandles::new(&streams)),
            _ => Box::new(Linux),
        };
        Self { vfs, adapter, streams }
    }

    /// For a back end that has no handles at all.
    pub fn streams(&self) -> &Streams {
        &self.streams
    }

    /// Runs upkeep on a thread of its own, until the mount is over.
    pub fn keep_up(self: &Arc<Self>, is_over: Arc<AtomicBool>) -> std::io::Result<()> {
        let transport = self.clone();
        let rounds = move || {
            while !is_over.load(Ordering::Relaxed) {
                let began = Instant::now();
                threads::survive(|| {
                    // A save may wait for its map's lock, and upkeep is for all the maps.
                    for ino in transport.tick() {
                        let transport = transport.clone();
                        threads::spawn("save", move || transport.save_overdue(ino));
                    }
                });
                // With many maps in use, a round takes long enough to be worth spacing out.
                std::thread::sleep((began.elapsed() * 500).clamp(TICK, 4 * TICK));
            }
        };
        std::thread::Builder::new().name("upkeep".into()).spawn(rounds).map(drop)
    }

    pub fn vfs(&self) -> &Vfs {
        &self.vfs
    }

    pub fn call(&self, caller: Caller) -> Call<'_> {
        Call { request: self.vfs.request(caller), adapter: &*self.adapter }
    }

    /// One round of upkeep. It waits for no map, so it gives the files that are to be saved now.
    pub fn tick(&self) -> Vec<Ino> {
        self.vfs.tick();
        self.adapter.overdue(Some(self.vfs.library().clock().instant()))
    }

    pub fn save_overdue(&self, ino: Ino) {
        self.adapter.save_overdue(&self.vfs.request(Caller::Unknown).at(ino), ino);
    }

    /// Saves what is open and keeps what is stray, for the tree is going away.
    pub fn close(&self) {
        self.vfs.close(&self.adapter.overdue(None));
    }
}

impl<'a> Deref for Call<'a> {
    type Target = Request<'a>;

    fn deref(&self) -> &Request<'a> {
        &self.request
    }
}

impl Call<'_> {
    /// The same caller, in the tree that an inode is of.
    pub fn at(&self, ino: Ino) -> Self {
        Self { request: self.request.at(ino), adapter: self.adapter }
    }

    pub fn open(&self, ino: Ino, opening: Opening) -> Result<(Fh, Ttl)> {
        self.adapter.open(self, ino, opening)
    }

    pub fn create(&self, dir: Ino, name: &str, opening: Opening) -> Result<(Entry, Fh)> {
        // The kernel asks to create a file that it has not looked up, although that may be there.
        if let Some(entry) = self
            .lookup(dir, name)
            .ok()
            .filter(|_| self.vfs.habits().truncates_apart && !opening.is_exclusive)
        {
            return Ok((entry, self.open(entry.attr.ino, opening)?.0));
        }
        let (entry, fh) = self.request.create(dir, name, opening)?;
        Ok((entry, self.adapter.created(self, entry.attr.ino, fh)?))
    }

    pub fn read(&self, ino: Ino, fh: Fh, offset: u64, size: usize) -> Result<Vec<u8>> {
        self.adapter.read(self, ino, fh, offset, size)
    }

    pub fn truncate(&self, ino: Ino, fh: Option<Fh>, size: u64) -> Result<Attr> {
        self.adapter.truncate(self, ino, fh, size)?;
        self.attr_as_written(ino)
    }

    /// Without an offset, it appends.
    pub fn write(&self, ino: Ino, fh: Fh, offset: Option<u64>, data: &[u8]) -> Result<()> {
        self.adapter.write(self, ino, fh, offset, data)
    }

    pub fn fsync(&self, ino: Ino, fh: Fh) -> Result<()> {
        self.adapter.fsync(self, ino, fh)
    }

    /// One of the descriptors of a handle is closed.
    pub fn flush(&self, ino: Ino, fh: Fh) -> Result<()> {
        self.adapter.flush(self, ino, fh)
    }

    pub fn release(&self, ino: Ino, fh: Fh) -> Result<()> {
        self.adapter.release(self, ino, fh)
    }

    /// Apple's NFS client would take EEXIST for the answer to a repeated call.
    pub fn symlink(&self, dir: Ino, name: &str, target: &str) -> Result<Entry> {
        self.request.symlink(dir, name, target).map_err(|error| match error {
            Error::Library(_) if self.is_nfs() && error.advice().errno == libc::EEXIST => {
                Error::WithErrno(libc::EPERM, error.into())
            }
            _ => error,
        })
    }

    /// Apple's NFS client would turn ENOENT into success.
    pub fn rename(&self, from: (Ino, &str), to: (Ino, &str), replacing: Replacing) -> Result<()> {
        self.request.rename(from, to, replacing).map_err(|error| match error {
            Error::NoTarget(_) if self.is_nfs() => Error::WithErrno(libc::EINVAL, error.into()),
            _ => error,
        })
    }

    fn is_nfs(&self) -> bool {
        self.vfs.habits() == Habits::NFS
    }
}

/// The umask of this process. It stands in for the caller's, which macOS does not pass on.
///
/// It can be read only by setting it, which is safe before any request is served.
pub fn own_umask() -> u32 {
    let umask = rustix::process::umask(rustix::fs::Mode::RWXG | rustix::fs::Mode::RWXO);
    rustix::process::umask(umask);
    umask.bits() as _
}
