//! The system's NFS client, from the source of fuser's server.
//!
//! All processes share one handle of a file. It is flushed when the last writer closes, and a reader may
//! put its release off for ever. A sync follows every write, and no write says that it appends.

use std::time::Instant;

use super::Adapter;
use super::truncations::{Truncations, Writer, has_only_begun};
use crate::vfs::{Error, Fh, Ino, Moment, Opening, Progress, Request, Result, Ttl, is_piece};

#[derive(Default)]
pub struct Nfs(Truncations);

/// The client gives the refusal of one process's claim to all who have the file open. Another of them
/// has then truncated the task and never writes it, which must not clear the claim that won.
fn spare_the_claim(vfs: &Request<'_>, ino: Ino, writer: &Writer) {
    if writer.written_to.is_some() && vfs.progress(ino, writer.fh) == Progress::BegunOverClaim {
        vfs.cancel_begun(ino, writer.fh);
    }
}

impl Adapter for Nfs {
    fn open(&self, vfs: &Request<'_>, ino: Ino, opening: Opening) -> Result<(Fh, Ttl)> {
        self.0.open(vfs, ino, opening)
    }

    fn created(&self, ino: Ino, fh: Fh) {
        self.0.created(ino, fh);
    }

    fn read(
        &self,
        vfs: &Request<'_>,
        ino: Ino,
        fh: Fh,
        offset: u64,
        size: usize,
    ) -> Result<Vec<u8>> {
        self.0.read(vfs, ino, fh, offset, size)
    }

    fn truncate(&self, vfs: &Request<'_>, ino: Ino, fh: Option<Fh>, size: u64) -> Result<()> {
        self.0.truncate(vfs, ino, fh, size)
    }

    /// A write appends if it starts at the end of what is saved.
    fn write(
        &self,
        vfs: &Request<'_>,
        ino: Ino,
        fh: Fh,
        offset: Option<u64>,
        data: &[u8],
    ) -> Result<()> {
        self.0.with(ino, |writers| {
            if let Some(writer) = writers.get(fh) {
                writer.note_write(offset.unwrap_or(0) + data.len() as u64);
            }
            vfs.write(
                ino,
                fh,
                offset.filter(|&offset| vfs.append_offset(ino, fh) != Some(offset)),
                data,
            )
        })
    }

    fn fsync(&self, vfs: &Request<'_>, ino: Ino, fh: Fh) -> Result<()> {
        self.0.with(ino, |writers| {
            vfs.commit(ino, fh, Moment::Sync)?;
            // What follows a complete value may be another process's, whose refusal must not take this back.
            let end = writers.get(fh).and_then(|writer| writer.written_to);
            if end.is_some_and(|end| !is_piece(end as usize)) {
                vfs.keep_saved_parts(ino, fh);
            }
            Ok(())
        })
    }

    fn flush(&self, vfs: &Request<'_>, ino: Ino, fh: Fh) -> Result<()> {
        self.0.with(ino, |writers| {
            let committed = vfs.commit(ino, fh, Moment::Close);
            match writers.get(fh) {
                Some(writer) if has_only_begun(vfs, ino, fh) => writer.await_write(vfs),
                _ => vfs.reset(ino, fh),
            }
            committed
        })
    }

    fn release(&self, vfs: &Request<'_>, ino: Ino, fh: Fh) -> Result<()> {
        self.0.with(ino, |writers| {
            writers.get(fh).into_iter().for_each(|writer| spare_the_claim(vfs, ino, writer));
            writers.release(vfs, ino, fh)
        })
    }

    fn overdue(&self, now: Option<Instant>) -> Vec<Ino> {
        self.0.overdue(now)
    }

    fn save_overdue(&self, vfs: &Request<'_>, ino: Ino) {
        self.0.save_overdue(vfs, ino, |writer| spare_the_claim(vfs, ino, writer));
    }

    /// The client would turn EEXIST into ENOENT.
    fn symlink_refusal(&self, error: Error) -> Error {
        match error {
            Error::Library(_) if error.advice().errno == libc::EEXIST => {
                Error::WithErrno(libc::EPERM, error.into())
            }
            _ => error,
        }
    }

    /// The client would turn ENOENT into success.
    fn rename_refusal(&self, error: Error) -> Error {
        match error {
            Error::NoTarget(_) => Error::WithErrno(libc::EINVAL, error.into()),
            _ => error,
        }
    }
}
