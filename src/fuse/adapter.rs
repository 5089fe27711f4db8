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
use crate::transport::threads::{self, survive};
use crate::transport::{Call, Transport};
use crate::vfs::{self, Caller, Entry, Fh, Ino, Listed, Ttl};

pub struct Adapter {
    transport: Arc<Transport>,
    replies: Replies,
    /// How many threads read requests.
    readers: usize,
    /// How many of the reading threads are busy with a request.
    busy: AtomicUsize,
    /// The kernel can do without opening folders, and then keeps their listings.
    skips_opendir: bool,
    umask: u32,
    linger: Linger,
    is_over: Arc<AtomicBool>,
}

impl Adapter {
    pub fn new(
        transport: Arc<Transport>,
        invalidation: Invalidation,
        readers: usize,
        linger: Linger,
        is_over: Arc<AtomicBool>,
    ) -> Self {
        Self {
            transport,
            replies: Replies::new(invalidation),
            readers,
            busy: AtomicUsize::new(0),
            skips_opendir: false,
            umask: crate::transport::own_umask(),
            linger,
            is_over,
        }
    }

    /// Answers on this thread, unless it is the last one free to read: any request may have to wait
    /// for a slow map, and those for other maps must still get through.
    fn serve(
        &self,
        request: &Request,
        ino: INodeNo,
        answer: impl FnOnce(&Call<'_>, Replies) + Send + 'static,
    ) {
        let transport = self.transport.clone();
        let replies = self.replies;
        let is_named = request.pid() != 0 && transport.vfs().habits().names_callers;
        let caller = if is_named { Caller::Thread(request.pid()) } else { Caller::Unknown };
        let answer = move || survive(|| answer(&transport.call(caller).at(Ino(ino.0)), replies));
        if self.busy.fetch_add(1, Ordering::AcqRel) + 1 < self.readers {
            answer();
        } else {
            // If this fails, the reply is dropped, and fuser answers EIO.
            threads::spawn("request", answer);
        }
        self.busy.fetch_sub(1, Ordering::AcqRel);
    }

    /// As [`Self::serve`], for a request about a name in a folder.
    fn serve_name(
        &self,
        request: &Request,
        dir: INodeNo,
        name: &OsStr,
        answer: impl FnOnce(&Call<'_>, Replies, vfs::Result<(Ino, &str)>) + Send + 'static,
    ) {
        let (dir, name) = (Ino(dir.0), name.to_owned());
        self.serve(request, INodeNo(dir.0), move |vfs, replies| {
            let name = text(&name).map_err(|error| vfs.refuse(dir, &name.to_string_lossy(), error));
            answer(vfs, replies, name.map(|name| (dir, name)));
        });
    }

    fn unsupported(&self, request: &Request, dir: INodeNo, name: &OsStr, reply: ReplyEntry) {
        self.serve_name(request, dir, name, |vfs, replies, at| {
            replies.entry(at.and_then(|(dir, name)| Err(vfs.refuse_special(dir, name))), reply)
        });
    }
}

impl Filesystem for Adapter {
    fn init(&mut self, _: &Request, config: &mut KernelConfig) -> io::Result<()> {
        // Linux can be asked to behave like either kind of back end.
        #[cfg(target_os = "linux")]
        {
            let (habits, mut wanted) =
                (self.transport.vfs().habits(), InitFlags::FUSE_PARALLEL_DIROPS);
            wanted.set(InitFlags::FUSE_ATOMIC_O_TRUNC, !habits.truncates_apart);
            wanted.set(InitFlags::FUSE_DONT_MASK, !habits.masks_modes);
            if self.replies.invalidation == Invalidation::On {
                // With the second, it asks before it uses a listing or a page whose lease has ended.
                wanted |= InitFlags::FUSE_DO_READDIRPLUS | InitFlags::FUSE_AUTO_INVAL_DATA;
                self.skips_opendir =
                    config.capabilities().contains(InitFlags::FUSE_NO_OPENDIR_SUPPORT);
            }
            config
                .add_capabilities(wanted & config.capabilities())
                .map_err(|refused| io::Error::other(format!("{refused:?}")))?;
        }
        // Each reading thread keeps the pages that its largest request touched.
        config.set_max_write(vfs::MAX_WRITE as u32).map(drop).unwrap_or_default();
        Ok(())
    }

    fn destroy(&self) {
        self.is_over.store(true, Ordering::Relaxed);
    }

    fn lookup(&self, request: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEntry) {
        self.serve_name(request, parent, name, |vfs, replies, at| {
            replies.entry(at.and_then(|(dir, name)| vfs.lookup(dir, name)), reply)
        });
    }

    fn forget(&self, _: &Request, ino: INodeNo, _: u64) {
        self.transport.vfs().forget(Ino(ino.0));
    }

    fn getattr(&self, request: &Request, ino: INodeNo, _: Option<FileHandle>, reply: ReplyAttr) {
        self.serve(request, ino, move |vfs, replies| replies.attr(vfs.getattr(Ino(ino.0)), reply));
    }

    /// Modes, owners and times are accepted and not stored.
    fn setattr(
        &self,
        request: &Request,
        ino: INodeNo,
        mode: Option<u32>,
        _: Option<u32>,
        _: Option<u32>,
        size: Option<u64>,
        _: Option<TimeOrNow>,
        modified: Option<TimeOrNow>,
        _: Option<SystemTime>,
        fh: Option<FileHandle>,
        _: Option<SystemTime>,
        _: Option<SystemTime>,
        _: Option<SystemTime>,
        _: Option<BsdFileFlags>,
        _: bool,
        reply: ReplyAttr,
    ) {
        self.serve(request, ino, move |vfs, replies| {
            let (ino, fh) = (Ino(ino.0), fh.map(|fh| Fh(fh.0)));
            if let Some(TimeOrNow::SpecificTime(_)) = modified {
                vfs.note_times_set(ino);
            }
            if mode.is_some() {
                vfs.note_mode_set(ino);
            }
            replies.attr(
                size.map_or_else(|| vfs.getattr(ino), |size| vfs.truncate(ino, fh, size)),
                reply,
            )
        });
    }

    fn readlink(&self, request: &Request, ino: INodeNo, reply: ReplyData) {
        self.serve(request, ino, move |vfs, _| match vfs.readlink(Ino(ino.0)) {
            Ok(target) => reply.data(target.as_bytes()),
            Err(error) => reply.error(errno(&error)),
        });
    }

    fn mknod(
        &self,
        request: &Request,
        parent: INodeNo,
        name: &OsStr,
        _: u32,
        _: u32,
        _: u32,
        _: Owner,
        reply: ReplyEntry,
    ) {
        self.unsupported(request, parent, name, reply);
    }

    fn link(
        &self,
        request: &Request,
        _: INodeNo,
        parent: INodeNo,
        name: &OsStr,
        reply: ReplyEntry,
    ) {
        self.unsupported(request, parent, name, reply);
    }

    fn mkdir(
        &self,
        request: &Request,
        parent: INodeNo,
        name: &OsStr,
        mode: u32,
        umask: u32,
        _: Owner,
        reply: ReplyEntry,
    ) {
        let umask = if umask == 0 { self.umask } else { umask };
        self.serve_name(request, parent, name, move |vfs, replies, at| {
            replies.entry(at.and_then(|(dir, name)| vfs.mkdir(dir, name, mode, umask)), reply)
        });
    }

    fn unlink(&self, request: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEmpty) {
        self.serve_name(request, parent, name, |vfs, _, at| {
            empty(at.and_then(|(dir, name)| vfs.unlink(dir, name)), reply)
        });
    }

    fn rmdir(&self, request: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEmpty) {
        self.serve_name(request, parent, name, |vfs, _, at| {
            empty(at.and_then(|(dir, name)| vfs.rmdir(dir, name)), reply)
        });
    }

    fn symlink(
        &self,
        request: &Request,
        parent: INodeNo,
        name: &OsStr,
        target: &Path,
        _: Owner,
        reply: ReplyEntry,
    ) {
        let target = target.to_string_lossy().into_owned();
        self.serve_name(request, parent, name, move |vfs, replies, at| {
            replies.entry(at.and_then(|(dir, name)| vfs.symlink(dir, name, &target)), reply)
        });
    }

    fn rename(
        &self,
        request: &Request,
        parent: INodeNo,
        name: &OsStr,
        new_parent: INodeNo,
        new_name: &OsStr,
        flags: RenameFlags,
        _: Option<Owner>,
        reply: ReplyEmpty,
    ) {
        let new_name = new_name.to_owned();
        self.serve_name(request, parent, name, move |vfs, _, from| {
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

    fn open(&self, request: &Request, ino: INodeNo, flags: OpenFlags, _: bool, reply: ReplyOpen) {
        let opening = opening(flags.0);
        self.serve(request, ino, move |vfs, replies| match vfs.open(Ino(ino.0), opening) {
            Ok((fh, ttl)) => reply.opened(FileHandle(fh.0), replies.open_flags(ttl, opening)),
            Err(error) => reply.error(errno(&error)),
        });
        if !opening.writes {
            self.linger.for_next_request();
        }
    }

    fn create(
        &self,
        request: &Request,
        parent: INodeNo,
        name: &OsStr,
        mode: u32,
        _: u32,
        flags: i32,
        _: bool,
        _: Owner,
        reply: ReplyCreate,
    ) {
        let opening = vfs::Opening { writes: true, mode: Some(mode & 0o777), ..opening(flags) };
        self.serve_name(request, parent, name, move |vfs, replies, at| {
            match at.and_then(|(dir, name)| vfs.create(dir, name, opening)) {
                Ok((Entry { attr, .. }, fh)) => {
                    let (ttl, flags) =
                        (replies.ttl(Ttl::Zero), replies.open_flags(Ttl::Zero, opening));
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
        request: &Request,
        ino: INodeNo,
        fh: FileHandle,
        offset: u64,
        size: u32,
        _: OpenFlags,
        _: Option<LockOwner>,
        reply: ReplyData,
    ) {
        self.serve(request, ino, move |vfs, _| {
            match vfs.read(Ino(ino.0), Fh(fh.0), offset, size as usize) {
                Ok(bytes) => reply.data(&bytes),
                Err(error) => reply.error(errno(&error)),
            }
        });
    }

    fn write(
        &self,
        request: &Request,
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
        self.serve(request, ino, move |vfs, _| {
            match vfs.write(Ino(ino.0), Fh(fh.0), offset, &data) {
                Ok(()) => reply.written(data.len() as u32),
                Err(error) => reply.error(errno(&error)),
            }
        });
    }

    fn flush(
        &self,
        request: &Request,
        ino: INodeNo,
        fh: FileHandle,
        _: LockOwner,
        reply: ReplyEmpty,
    ) {
        self.serve(request, ino, move |vfs, _| empty(vfs.flush(Ino(ino.0), Fh(fh.0)), reply));
    }

    fn fsync(&self, request: &Request, ino: INodeNo, fh: FileHandle, _: bool, reply: ReplyEmpty) {
        self.serve(request, ino, move |vfs, _| empty(vfs.fsync(Ino(ino.0), Fh(fh.0)), reply));
    }

    fn release(
        &self,
        request: &Request,
        ino: INodeNo,
        fh: FileHandle,
        _: OpenFlags,
        _: Option<LockOwner>,
        _: bool,
        reply: ReplyEmpty,
    ) {
        if self.transport.vfs().release_if_idle(Ino(ino.0), Fh(fh.0)) {
            reply.ok();
            return self.linger.for_next_request();
        }
        self.serve(request, ino, move |vfs, _| empty(vfs.release(Ino(ino.0), Fh(fh.0)), reply));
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
        request: &Request,
        ino: INodeNo,
        _: FileHandle,
        offset: u64,
        mut reply: ReplyDirectory,
    ) {
        self.serve(request, ino, move |vfs, _| {
            let add = |Listed { name, cookie, entry }: Listed<'_>| {
                reply.add(
                    INodeNo(entry.attr.ino.0),
                    cookie,
                    replies::file_type(entry.attr.kind),
                    name,
                )
            };
            match vfs.readdir(Ino(ino.0), offset, add) {
                Ok(()) => reply.ok(),
                Err(error) => reply.error(errno(&error)),
            }
        });
    }

    fn readdirplus(
        &self,
        request: &Request,
        ino: INodeNo,
        _: FileHandle,
        offset: u64,
        mut reply: ReplyDirectoryPlus,
    ) {
        self.serve(request, ino, move |vfs, replies| {
            let add = |Listed { name, cookie, entry: Entry { attr, name_ttl } }: Listed<'_>| {
                let (attr_ttl, name_ttl) = (replies.ttl(attr.ttl), replies.ttl(name_ttl));
                reply.add_with_ttls(
                    INodeNo(attr.ino.0),
                    cookie,
                    name,
                    &attr_ttl,
                    &name_ttl,
                    &replies.file_attr(&attr),
                    GENERATION,
                )
            };
            match vfs.readdir(Ino(ino.0), offset, add) {
                Ok(()) => reply.ok(),
                Err(error) => reply.error(errno(&error)),
            }
        });
    }

    /// Every change is durable already.
    fn fsyncdir(&self, _: &Request, _: INodeNo, _: FileHandle, _: bool, reply: ReplyEmpty) {
        reply.ok();
    }

    fn statfs(&self, request: &Request, ino: INodeNo, reply: ReplyStatfs) {
        self.serve(request, ino, move |vfs, _| match vfs.vfs.library().space() {
            Ok(space) => {
                let [total, free] = [space.total, space.free].map(|bytes| bytes / u64::from(BLOCK));
                reply.statfs(total, free, free, total, free, BLOCK, 255, BLOCK);
            }
            Err(error) => reply.error(errno(&error.into())),
        });
    }

    fn access(&self, request: &Request, ino: INodeNo, mask: AccessFlags, reply: ReplyEmpty) {
        let (writes, executes) =
            (mask.contains(AccessFlags::W_OK), mask.contains(AccessFlags::X_OK));
        self.serve(request, ino, move |vfs, _| {
            empty(vfs.access(Ino(ino.0), writes, executes), reply)
        });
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
