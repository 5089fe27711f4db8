//! When a buffer is saved, and what happens if that is refused.
//!
//! Shells flush between truncating and writing, so a truncation alone is saved only at the last release.

use super::buffer::Pending;
use super::handles::Fh;
use super::inode::Role;
use super::op::Op;
use super::outline::whole_lines;
use super::save::Source;
use super::{Error, Ino, Result};
use crate::document::{self, image};
use crate::library::{self, Applied};
use crate::views::fields::{self, Extent};
use crate::views::outline;

/// Why the buffer is being looked at.
#[derive(Clone, Copy, PartialEq)]
pub enum Moment {
    /// Over NFS one follows every write, so it does not mean that the content is complete.
    Sync,
    /// Perhaps only of a child process's copy of the descriptor.
    Close,
    /// This handle will write no more, but another may.
    Release,
    Last,
}

impl Error {
    /// Whether more bytes could still mend it.
    pub(super) fn may_be_mended(&self, bytes: &[u8]) -> bool {
        match self {
            Self::Field(fields::Error::NotUtf8(_)) => {
                fields::check_text(bytes, Extent::SoFar).is_ok()
            }
            Self::Outline(outline::Error::NoTarget { .. }) => true,
            _ => {
                self.in_document() == Some(&document::Error::NotAnImage)
                    && image::check_start(bytes).is_ok()
            }
        }
    }
}

impl Op<'_> {
    /// Gives up the value that is being written: the old one stays, or comes back.
    pub fn refuse(&mut self, ino: Ino, fh: Fh, error: &Error) {
        let Ok(handle) = self.state.handles.get(ino, fh) else { return };
        handle.refusal = Some(error.clone());
        let (landed, has_appended) =
            (std::mem::take(&mut handle.landed), !std::mem::take(&mut handle.tail).is_empty());
        if self.has_role(ino, Role::Scratch) {
            return;
        }
        let buffer = self.buffer(ino);
        let is_anothers = buffer.pending == Pending::Writes && buffer.last_writer != Some(fh);
        if !has_appended && !is_anothers {
            self.drop_buffer(ino);
        }
        self.stale.inodes.push(ino);
        self.take_back(ino, &landed);
    }

    pub fn drop_buffer(&mut self, ino: Ino) {
        if let Some(file) = self.state.files.get_mut(&ino) {
            file.buffer = None;
        }
        self.stale.inodes.push(ino);
    }

    pub fn take_back(&mut self, ino: Ino, landed: &[Applied]) {
        if !landed.is_empty() {
            let edits: Vec<_> = landed.iter().rev().map(Applied::reverse).collect();
            if let Err(error) = self.apply(ino, |_| Ok(library::Change::from(edits.clone()))) {
                self.report(ino, None, &error);
            }
        }
    }

    /// Saves what is due at this moment.
    pub fn settle(&mut self, ino: Ino, fh: Option<Fh>, moment: Moment) -> Result<()> {
        if self.state.files.get(&ino).is_some_and(|file| file.scratch.is_some()) {
            return Ok(());
        }
        if let Some(fh) = fh {
            let tail = self.state.handles.get(ino, fh)?.tail.clone();
            if !tail.is_empty() {
                let saved = self.save_tail(ino, fh, &tail, moment);
                self.judge(ino, Some(fh), &tail, moment, saved)?;
            }
        }
        let is_image = self.has_role(ino, Role::Image);
        let is_copy = self.state.files.get(&ino).is_some_and(|file| file.is_copy);
        let Some(buffer) = self.state.files.get(&ino).and_then(|file| file.buffer.as_ref()) else {
            return Ok(());
        };
        match buffer.pending {
            Pending::Nothing => Ok(()),
            // `cp` closes each file once, and the next node may depend on this one being empty.
            Pending::Truncation if moment != Moment::Last && !is_copy => {
                // This may be a shell's flush, which hears nothing, or the close of `truncate`, which does.
                self.is_provisional = true;
                if moment == Moment::Close { self.rehearse_buffer(ino) } else { Ok(()) }
            }
            _ if moment == Moment::Sync && is_image && !image::is_complete(&buffer.bytes) => Ok(()),
            _ => {
                let bytes = buffer.bytes.clone();
                let moment = if moment == Moment::Release { Moment::Close } else { moment };
                let saved = self.save_buffer(ino, fh, &bytes, moment);
                self.judge(ino, fh, &bytes, moment, saved)
            }
        }
    }

    /// Decides what a failed save means: to wait for more bytes, or to give these up.
    fn judge(
        &mut self,
        ino: Ino,
        fh: Option<Fh>,
        bytes: &[u8],
        moment: Moment,
        saved: Result<()>,
    ) -> Result<()> {
        let Err(error) = saved else { return Ok(()) };
        self.is_provisional = true;
        let ends_inside_a_line = self.has_role(ino, Role::Outline)
            && whole_lines(bytes) < bytes.len()
            && matches!(error, Error::Outline(_));
        if matches!(moment, Moment::Sync | Moment::Close)
            && (ends_inside_a_line || error.may_be_mended(bytes))
        {
            return if moment == Moment::Sync { Ok(()) } else { Err(error) };
        }
        if bytes.is_empty() {
            self.report(ino, None, &error);
        } else {
            self.keep_lost(ino, None, bytes, &error);
        }
        if self.buffer(ino).bytes == bytes {
            self.drop_buffer(ino);
        }
        if let Some(fh) = fh {
            // The whole lines of an outline stand, even if what follows them is cut.
            if self.has_role(ino, Role::Outline) {
                self.state.handles.get(ino, fh)?.landed.clear();
            }
            self.refuse(ino, fh, &error);
        }
        Err(error)
    }

    pub fn save_buffer(
        &mut self,
        ino: Ino,
        fh: Option<Fh>,
        bytes: &[u8],
        moment: Moment,
    ) -> Result<()> {
        let (_, role) = self.file(ino)?;
        let applied = match role {
            Role::Outline => return self.save_outline_buffer(ino, fh, bytes, moment),
            _ => {
                let expects = self.buffer(ino).expects.clone();
                self.save(ino, Source::Whole { bytes, expects: expects.as_deref() })?
            }
        };
        let value = self.value(ino)?;
        let buffer = self.buffer(ino);
        buffer.pending = Pending::Nothing;
        buffer.expects = buffer.expects.take().and(value);
        self.note_landed(ino, fh, applied);
        Ok(())
    }

    pub fn save_tail(&mut self, ino: Ino, fh: Fh, tail: &[u8], moment: Moment) -> Result<()> {
        let is_outline = self.file(ino)?.1 == Role::Outline;
        let length = if is_outline && matches!(moment, Moment::Sync | Moment::Close) {
            whole_lines(tail)
        } else {
            tail.len()
        };
        if length > 0 {
            // An append that is saved stands by itself, whatever becomes of the next.
            self.save(ino, Source::Appended(&tail[..length]))?;
            self.state.handles.get(ino, fh)?.tail.drain(..length);
            self.stale.inodes.push(ino);
        }
        Ok(())
    }

    pub fn note_landed(&mut self, ino: Ino, fh: Option<Fh>, applied: Applied) {
        self.stale.inodes.push(ino);
        let Some(Ok(handle)) =
            fh.filter(|_| applied.changed()).map(|fh| self.state.handles.get(ino, fh))
        else {
            return;
        };
        match handle.landed.last_mut() {
            Some(last) if last.after.revision() == applied.before.revision() => {
                last.after = applied.after
            }
            _ => handle.landed.push(applied),
        }
    }
}
