//! macFUSE through FSKit, from a published trace of version 5.5.
//!
//! It truncates apart from the `open`. And to create a file it sends CREATE, RELEASE and then OPEN, so
//! the handle that created a file is kept for the open that writes it.

use std::time::Instant;

use super::Adapter;
use super::truncations::{Truncations, has_only_begun};
use crate::vfs::{Fh, Ino, Opening, Request, Result, Ttl};

#[derive(Default)]
pub struct Macfuse(Truncations);

impl Adapter for Macfuse {
    fn open(&self, vfs: &Request<'_>, ino: Ino, opening: Opening) -> Result<(Fh, Ttl)> {
        self.0.open(vfs, ino, opening)
    }

    fn created(&self, _: &Request<'_>, ino: Ino, fh: Fh) -> Result<Fh> {
        self.0.created(ino, fh);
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
        self.0.read(vfs, ino, fh, offset, size)
    }

    fn truncate(&self, vfs: &Request<'_>, ino: Ino, fh: Option<Fh>, size: u64) -> Result<()> {
        self.0.truncate(vfs, ino, fh, size)
    }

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
            vfs.write(ino, fh, offset, data)
        })
    }

    fn release(&self, vfs: &Request<'_>, ino: Ino, fh: Fh) -> Result<()> {
        self.0.with(ino, |writers| match writers.get(fh) {
            Some(writer) if writer.was_created && has_only_begun(vfs, ino, fh) => {
                writer.await_open(vfs);
                Ok(())
            }
            _ => writers.release(vfs, ino, fh),
        })
    }

    fn overdue(&self, now: Option<Instant>) -> Vec<Ino> {
        self.0.overdue(now)
    }

    fn save_overdue(&self, vfs: &Request<'_>, ino: Ino) {
        self.0.save_overdue(vfs, ino);
    }
}
