//! fuser's `Filesystem`, one call of the tree for each request.

use std::ffi::OsStr;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::SystemTime;

use fuser::*;

use super::Invalidation;
use super::linger::Linger;
use super::replies::{self, BLOCK, GENERATION, Replies, empty, errno, opening, text};
use crate::vfs::{self, Entry, Fh, FolderMode, Ino, Keep, Listed, Vfs};

/// How many threads read requests.
pub const THREADS: usize = 3;

pub struct Adapter {
    vfs: Arc<Vfs>,
    replies: Replies,
    /// How many of the reading threads are busy with a request.
    busy: AtomicUsize,
    /// The kernel can do without opening folders, and then keeps their listings.
    skips_opendir: bool,
    linger: Linger,
    is_over: Arc<AtomicBool>,
}

impl Adapter {
    pub fn new(
        vfs: Arc<Vfs>,
        invalidation: Invalidation,
        linger: Linger,
        is_over: Arc<AtomicBool>,
    ) -> Self {
        Self {
            vfs,
            replies: Replies::new(invalidation),
            busy: AtomicUsize::new(0),
            skips_opendir: false,
            linger,
            is_over,
        }
    }

    /// Answers on this thread, unless it is the last one free to read: any request may have to wait
    /// for a slow map, and those for other maps must still get through.
    fn serve(&self, answer: impl FnOnce(&Vfs, Replies) + Send + 'static) {
        if self.busy.fetch_add(1, Ordering::AcqRel) + 1 < THREADS {
            answer(&self.vfs, self.replies);
        } else {
            let (vfs, replies) = (self.vfs.clone(), self.replies);
            // If this fails, the reply is dropped, and fuser answers EIO.
            let spawned = std::thread::Builder::new()
                .name("request".into())
                .spawn(move || answer(&vfs, replies));
            spawned.map(drop).unwrap_or_else(|error| log::error!("cannot start a thread: {error}"));
        }
        self.busy.fetch_sub(1, Ordering::AcqRel);
    }

    /// As [`Self::serve`], for a request about a name in a folder.
    fn serve_name(
        &self,
        dir: INodeNo,
        name: &OsStr,
        answer: impl FnOnce(&Vfs, Replies, vfs::Result<(Ino, &str)>) + Send + 'static,
    ) {
        let (dir, name) = (Ino(dir.0), name.to_owned());
        self.serve(move |vfs, replies| {
            let name = text(&name).map_err(|error| vfs.refuse(dir, &name.to_string_lossy(), error));
            answer(vfs, replies, name.map(|name| (dir, name)));
        });
    }

    fn unsupported(&self, dir: INodeNo, name: &OsStr, reply: ReplyEntry) {
        self.serve_name(dir, name, |vfs, replies, at| {
            replies.entry(
                at.and_then(|(dir, name)| Err(vfs.refuse(dir, name, vfs::Error::Unsupported))),
                reply,
            )
        });
    }
}

impl Filesystem for Adapter {
    fn init(&mut self, _: &Request, config: &mut KernelConfig) -> io::Result<()> {
        // Elsewhere a truncation comes as a request of its own, and the tree copes with both.
        #[cfg(target_os = "linux")]
        {
            let mut wanted = InitFlags::FUSE_ATOMIC_O_TRUNC
                | InitFlags::FUSE_DONT_MASK
                | InitFlags::FUSE_PARALLEL_DIROPS;
            if self.replies.invalidation == Invalidation::On {
                wanted |= InitFlags::FUSE_DO_READDIRPLUS;
                self.skips_opendir =
                    config.capabilities().contains(InitFlags::FUSE_NO_OPENDIR_SUPPORT);
            }
            config
                .add_capabilities(wanted & config.capabilities())
                .map_err(|refused| io::Error::other(format!("{refused:?}")))?;
        }
        // Each reading thread keeps the pages that its largest request touched.
        config.set_max_write(1 << 20).map(drop).unwrap_or_default();
        Ok(())
    }

    fn destroy(&self) {
        self.is_over.store(true, Ordering::Relaxed);
    }

    fn lookup(&self, _: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEntry) {
        self.serve_name(parent, name, |vfs, replies, at| {
            replies.entry(at.and_then(|(dir, name)| vfs.lookup(dir, name)), reply)
        });
    }

    fn getattr(&self, _: &Request, ino: INodeNo, _: Option<FileHandle>, reply: ReplyAttr) {
        self.serve(move |vfs, replies| replies.attr(vfs.attr(Ino(ino.0)), reply));
    }

    /// Modes, owners and times are accepted and not stored.
    fn setattr(
        &self,
        _: &Request,
        ino: INodeNo,
        _: Option<u32>,
        _: Option<u32>,
        _: Option<u32>,
        size: Option<u64>,
        _: Option<TimeOrNow>,
        _: Option<TimeOrNow>,
        _: Option<SystemTime>,
        fh: Option<FileHandle>,
        _: Option<SystemTime>,
        _: Option<SystemTime>,
        _: Option<SystemTime>,
        _: Option<BsdFileFlags>,
        _: bool,
        reply: ReplyAttr,
    ) {
        let (ino, fh) = (Ino(ino.0), fh.map(|fh| Fh(fh.0)));
        self.serve(move |vfs, replies| {
            replies
                .attr(size.map_or_else(|| vfs.attr(ino), |size| vfs.truncate(ino, fh, size)), reply)
        });
    }

    fn readlink(&self, _: &Request, ino: INodeNo, reply: ReplyData) {
        self.serve(move |vfs, _| match vfs.readlink(Ino(ino.0)) {
            Ok(target) => reply.data(target.as_bytes()),
            Err(error) => reply.error(errno(&error)),
        });
    }

    fn mknod(
        &self,
        _: &Request,
        parent: INodeNo,
        name: &OsStr,
        _: u32,
        _: u32,
        _: u32,
        _: Owner,
        reply: ReplyEntry,
    ) {
        self.unsupported(parent, name, reply);
    }

    fn link(&self, _: &Request, _: INodeNo, parent: INodeNo, name: &OsStr, reply: ReplyEntry) {
        self.unsupported(parent, name, reply);
    }

    fn mkdir(
        &self,
        _: &Request,
        parent: INodeNo,
        name: &OsStr,
        mode: u32,
        _: u32,
        _: Owner,
        reply: ReplyEntry,
    ) {
        let mode = if cfg!(target_os = "linux") {
            FolderMode::BeforeUmask(mode)
        } else {
            FolderMode::AfterUmask(mode)
        };
        self.serve_name(parent, name, move |vfs, replies, at| {
            replies.entry(at.and_then(|(dir, name)| vfs.mkdir(dir, name, mode)), reply)
        });
    }

    fn unlink(&self, _: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEmpty) {
        self.serve_name(parent, name, |vfs, _, at| {
            empty(at.and_then(|(dir, name)| vfs.unlink(dir, name)), reply)
        });
    }

    fn rmdir(&self, _: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEmpty) {
        self.serve_name(parent, name, |vfs, _, at| {
            empty(at.and_then(|(dir, name)| vfs.rmdir(dir, name)), reply)
        });
    }

    fn symlink(
        &self,
        _: &Request,
        parent: INodeNo,
        name: &OsStr,
        target: &Path,
        _: Owner,
        reply: ReplyEntry,
    ) {
        let target = target.to_string_lossy().into_owned();
        self.serve_name(parent, name, move |vfs, replies, at| {
            replies.entry(at.and_then(|(dir, name)| vfs.symlink(dir, name, &target)), reply)
        });
    }

    fn rename(
        &self,
        _: &Request,
        parent: INodeNo,
        name: &OsStr,
        new_parent: INodeNo,
        new_name: &OsStr,
        flags: RenameFlags,
        _: Option<Owner>,
        reply: ReplyEmpty,
    ) {
        let new_name = new_name.to_owned();
        self.serve_name(parent, name, move |vfs, _, from| {
            empty(
                from.and_then(|from| {
                    vfs.rename(
                        from,
                        (Ino(new_parent.0), text(&new_name)?),
                        replies::replacing(flags)?,
                    )
                }),
                reply,
            );
        });
    }

    fn open(&self, _: &Request, ino: INodeNo, flags: OpenFlags, _: bool, reply: ReplyOpen) {
        let opening = opening(flags.0);
        self.serve(move |vfs, replies| match vfs.open(Ino(ino.0), opening) {
            Ok((fh, keep)) => reply.opened(FileHandle(fh.0), replies.open_flags(keep, opening)),
            Err(error) => reply.error(errno(&error)),
        });
        if !opening.writes {
            self.linger.for_next_request();
        }
    }

    fn create(
        &self,
        _: &Request,
        parent: INodeNo,
        name: &OsStr,
        _: u32,
        _: u32,
        flags: i32,
        _: bool,
        _: Owner,
        reply: ReplyCreate,
    ) {
        let opening = vfs::Opening { writes: true, ..opening(flags) };
        self.serve_name(parent, name, move |vfs, replies, at| {
            match at.and_then(|(dir, name)| vfs.create(dir, name, opening)) {
                Ok((Entry { attr, .. }, fh)) => {
                    let (ttl, flags) =
                        (replies.ttl(Keep::Never), replies.open_flags(Keep::Never, opening));
                    reply.created(
                        &ttl,
                        &replies.file_attr(&attr),
                        GENERATION,
                        FileHandle(fh.0),
                        flags,
                    );
                }
                Err(error) => reply.error(errno(&error)),
            }
        });
    }

    fn read(
        &self,
        _: &Request,
        ino: INodeNo,
        fh: FileHandle,
        offset: u64,
        size: u32,
        _: OpenFlags,
        _: Option<LockOwner>,
        reply: ReplyData,
    ) {
        self.serve(move |vfs, _| match vfs.read(Ino(ino.0), Fh(fh.0), offset, size as usize) {
            Ok(bytes) => reply.data(&bytes),
            Err(error) => reply.error(errno(&error)),
        });
    }

    fn write(
        &self,
        _: &Request,
        ino: INodeNo,
        fh: FileHandle,
        offset: u64,
        data: &[u8],
        _: WriteFlags,
        flags: OpenFlags,
        _: Option<LockOwner>,
        reply: ReplyWrite,
    ) {
        let (offset, data) = ((flags.0 & libc::O_APPEND == 0).then_some(offset), data.to_vec());
        self.serve(move |vfs, _| match vfs.write(Ino(ino.0), Fh(fh.0), offset, &data) {
            Ok(()) => reply.written(data.len() as u32),
            Err(error) => reply.error(errno(&error)),
        });
    }

    fn flush(&self, _: &Request, ino: INodeNo, fh: FileHandle, _: LockOwner, reply: ReplyEmpty) {
        self.serve(move |vfs, _| empty(vfs.flush(Ino(ino.0), Fh(fh.0)), reply));
    }

    fn fsync(&self, _: &Request, ino: INodeNo, fh: FileHandle, _: bool, reply: ReplyEmpty) {
        self.serve(move |vfs, _| empty(vfs.fsync(Ino(ino.0), Fh(fh.0)), reply));
    }

    fn release(
        &self,
        _: &Request,
        ino: INodeNo,
        fh: FileHandle,
        _: OpenFlags,
        _: Option<LockOwner>,
        _: bool,
        reply: ReplyEmpty,
    ) {
        if self.vfs.release_if_idle(Ino(ino.0), Fh(fh.0)) {
            reply.ok();
            return self.linger.for_next_request();
        }
        self.serve(move |vfs, _| empty(vfs.release(Ino(ino.0), Fh(fh.0)), reply));
    }

    fn opendir(&self, _: &Request, _: INodeNo, _: OpenFlags, reply: ReplyOpen) {
        if self.skips_opendir {
            reply.error(Errno::ENOSYS)
        } else {
            reply.opened(FileHandle(0), FopenFlags::empty())
        }
    }

    fn readdir(
        &self,
        _: &Request,
        ino: INodeNo,
        _: FileHandle,
        offset: u64,
        mut reply: ReplyDirectory,
    ) {
        self.serve(move |vfs, _| {
            let add = |Listed { name, place, entry }: Listed<'_>| {
                reply.add(
                    INodeNo(entry.attr.ino.0),
                    place,
                    replies::file_type(entry.attr.kind),
                    name,
                )
            };
            match vfs.list(Ino(ino.0), offset, add) {
                Ok(()) => reply.ok(),
                Err(error) => reply.error(errno(&error)),
            }
        });
    }

    fn readdirplus(
        &self,
        _: &Request,
        ino: INodeNo,
        _: FileHandle,
        offset: u64,
        mut reply: ReplyDirectoryPlus,
    ) {
        self.serve(move |vfs, replies| {
            let add = |Listed { name, place, entry: Entry { attr, keep_name } }: Listed<'_>| {
                let (attr_ttl, name_ttl) = (replies.ttl(attr.keep), replies.ttl(keep_name));
                reply.add_with_ttls(
                    INodeNo(attr.ino.0),
                    place,
                    name,
                    &attr_ttl,
                    &name_ttl,
                    &replies.file_attr(&attr),
                    GENERATION,
                )
            };
            match vfs.list(Ino(ino.0), offset, add) {
                Ok(()) => reply.ok(),
                Err(error) => reply.error(errno(&error)),
            }
        });
    }

    fn fsyncdir(&self, _: &Request, ino: INodeNo, _: FileHandle, _: bool, reply: ReplyEmpty) {
        self.serve(move |vfs, _| {
            vfs.sync_folder(Ino(ino.0));
            reply.ok();
        });
    }

    fn statfs(&self, _: &Request, _: INodeNo, reply: ReplyStatfs) {
        self.serve(move |vfs, _| match vfs.library().space() {
            Ok(space) => {
                let [total, free] = [space.total, space.free].map(|bytes| bytes / u64::from(BLOCK));
                reply.statfs(total, free, free, total, free, BLOCK, 255, BLOCK);
            }
            Err(error) => reply.error(errno(&error.into())),
        });
    }

    fn access(&self, _: &Request, ino: INodeNo, mask: AccessFlags, reply: ReplyEmpty) {
        let (writes, executes) =
            (mask.contains(AccessFlags::W_OK), mask.contains(AccessFlags::X_OK));
        self.serve(move |vfs, _| empty(vfs.access(Ino(ino.0), writes, executes), reply));
    }

    /// Extended attributes are accepted and not stored, so that Finder and `cp -a` finish.
    fn setxattr(
        &self,
        _: &Request,
        _: INodeNo,
        _: &OsStr,
        _: &[u8],
        _: i32,
        _: u32,
        reply: ReplyEmpty,
    ) {
        reply.ok();
    }

    fn getxattr(&self, _: &Request, _: INodeNo, _: &OsStr, _: u32, reply: ReplyXattr) {
        reply.error(Errno::NO_XATTR);
    }

    fn listxattr(&self, _: &Request, _: INodeNo, size: u32, reply: ReplyXattr) {
        if size == 0 { reply.size(0) } else { reply.data(&[]) }
    }

    fn removexattr(&self, _: &Request, _: INodeNo, _: &OsStr, reply: ReplyEmpty) {
        reply.ok();
    }
}
