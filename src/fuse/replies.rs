//! The tree's answers and the kernel's flags, each in the other's terms.

use std::ffi::OsStr;
use std::time::Duration;

use fuser::{
    Errno, FileAttr, FileType, FopenFlags, Generation, INodeNo, RenameFlags, ReplyAttr, ReplyEmpty,
    ReplyEntry,
};

use super::Invalidation;
use crate::vfs::{self, Attr, Entry, Kind, Opening, Replacing, Ttl};

/// Inode numbers are never used twice, so one generation does for all.
pub const GENERATION: Generation = Generation(0);
pub const BLOCK: u32 = 4096;

/// Has a Mac drop the bytes and the size that it has cached, since a saved outline reads back under
/// another token. With DIRECT_IO instead, Quick Look could not map the file.
#[cfg(target_os = "macos")]
const PURGE: FopenFlags = FopenFlags::FOPEN_PURGE_ATTR.union(FopenFlags::FOPEN_PURGE_UBC);
#[cfg(not(target_os = "macos"))]
const PURGE: FopenFlags = FopenFlags::empty();

#[derive(Clone, Copy)]
pub struct Replies {
    pub invalidation: Invalidation,
    uid: u32,
    gid: u32,
}

pub fn errno(error: &vfs::Error) -> Errno {
    Errno::from_i32(error.advice().errno)
}

pub fn text(name: &OsStr) -> vfs::Result<&str> {
    name.to_str().ok_or(vfs::Error::NameNotUtf8)
}

pub fn empty(result: vfs::Result<()>, reply: ReplyEmpty) {
    match result {
        Ok(()) => reply.ok(),
        Err(error) => reply.error(errno(&error)),
    }
}

pub fn file_type(kind: Kind) -> FileType {
    match kind {
        Kind::Folder => FileType::Directory,
        Kind::File => FileType::RegularFile,
        Kind::Link => FileType::Symlink,
    }
}

pub fn opening(flags: i32) -> Opening {
    Opening {
        reads: flags & libc::O_ACCMODE != libc::O_WRONLY,
        writes: flags & libc::O_ACCMODE != libc::O_RDONLY,
        truncates: flags & libc::O_TRUNC != 0,
        appends: flags & libc::O_APPEND != 0,
        is_exclusive: flags & libc::O_EXCL != 0,
        mode: None,
    }
}

pub fn replacing(flags: RenameFlags) -> vfs::Result<Replacing> {
    #[cfg(target_os = "linux")]
    let [refuse, exchange] = [RenameFlags::RENAME_NOREPLACE, RenameFlags::RENAME_EXCHANGE];
    #[cfg(target_os = "macos")]
    let [refuse, exchange] = [RenameFlags::RENAME_EXCL, RenameFlags::RENAME_SWAP];
    match flags {
        _ if flags.is_empty() => Ok(Replacing::Allowed),
        _ if flags == refuse => Ok(Replacing::Refused),
        _ if flags == exchange => Ok(Replacing::Exchanged),
        _ => Err(vfs::Error::CannotExchange),
    }
}

impl Replies {
    pub fn new(invalidation: Invalidation) -> Self {
        Self {
            invalidation,
            uid: rustix::process::getuid().as_raw(),
            gid: rustix::process::getgid().as_raw(),
        }
    }

    pub fn ttl(self, ttl: Ttl) -> Duration {
        match (self.invalidation, ttl) {
            (Invalidation::Off, _) | (_, Ttl::Zero) => Duration::ZERO,
            (_, Ttl::Brief) => Duration::from_millis(500),
            (_, Ttl::Lease(length)) => length,
        }
    }

    pub fn open_flags(self, ttl: Ttl, opening: Opening) -> FopenFlags {
        let caching = if self.ttl(ttl).is_zero() {
            FopenFlags::FOPEN_DIRECT_IO
        } else {
            FopenFlags::FOPEN_KEEP_CACHE
        };
        match (cfg!(target_os = "linux"), opening.writes) {
            (true, true) => caching,
            (true, false) => caching | FopenFlags::FOPEN_NOFLUSH,
            (false, _) => PURGE,
        }
    }

    pub fn file_attr(self, attr: &Attr) -> FileAttr {
        let perm = attr.mode() as u16;
        FileAttr {
            ino: INodeNo(attr.ino.0),
            size: attr.size,
            blocks: attr.size.div_ceil(512),
            atime: attr.modified,
            mtime: attr.modified,
            ctime: attr.modified,
            crtime: attr.modified,
            kind: file_type(attr.kind),
            perm,
            // For a folder, 1 tells `find` that the number of subfolders is unknown.
            nlink: 1,
            uid: self.uid,
            gid: self.gid,
            rdev: 0,
            blksize: BLOCK,
            flags: 0,
        }
    }

    pub fn entry(self, result: vfs::Result<Entry>, reply: ReplyEntry) {
        match result {
            Ok(Entry { attr, name_ttl }) => reply.entry_with_ttls(
                &self.ttl(attr.ttl),
                &self.ttl(name_ttl),
                &self.file_attr(&attr),
                GENERATION,
            ),
            Err(error) => reply.error(errno(&error)),
        }
    }

    pub fn attr(self, result: vfs::Result<Attr>, reply: ReplyAttr) {
        match result {
            Ok(attr) => reply.attr(&self.ttl(attr.ttl), &self.file_attr(&attr)),
            Err(error) => reply.error(errno(&error)),
        }
    }
}
