//! The bytes that gather in a file that is being written.
//!
//! Shells ignore errors from `close`, so whatever can be refused is refused in `write`.

use std::time::SystemTime;

use super::handles::Fh;
use super::inode::Role;
use super::op::Op;
use super::outline::Progress;
use super::settle::Moment;
use super::{Error, Ino, Result};
use crate::document::{self, limits};
use crate::views::fields::Field;

/// How much a file may grow before the free space is checked again.
const ROOM_STEP: usize = 8 << 10;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Pending {
    /// The bytes are saved, and are kept for a writer that goes on from where it was.
    #[default]
    Nothing,
    Truncation,
    Writes,
}

#[derive(Default)]
pub struct Buffer {
    pub bytes: Vec<u8>,
    pub pending: Pending,
    /// The value that the bytes are an edit of, if they were written in place.
    pub expects: Option<String>,
    pub last_writer: Option<Fh>,
    /// When it was truncated with no handle open, which a write may yet follow.
    pub orphaned: Option<SystemTime>,
    pub outline: Progress,
}

impl Role {
    /// The most bytes that may be written to it, however they are spelled, and the refusal of more.
    fn capacity(self) -> (usize, Error) {
        match self {
            // Every line may end in CRLF.
            Self::Field(field) => (2 * field.limit().0 + 8, field.limit().1.into()),
            Self::Image => (limits::IMAGE_BYTES, document::Error::IMAGE_TOO_LONG.into()),
            Self::Outline => (limits::PLIST_BYTES, Error::OutlineTooLong),
            Self::Scratch => (limits::PLIST_BYTES, Error::ScratchFull),
            _ => Self::Field(Field::Tags).capacity(),
        }
    }
}

impl Op<'_> {
    pub fn buffer(&mut self, ino: Ino) -> &mut Buffer {
        self.state.files.entry(ino).or_default().buffer.get_or_insert_default()
    }

    fn check_capacity(&mut self, ino: Ino, role: Role, size: usize) -> Result<()> {
        let (capacity, refusal) = role.capacity();
        if size > capacity {
            return Err(refusal);
        }
        let growth = size.saturating_sub(self.unsaved(ino).map_or(0, <[u8]>::len));
        if role == Role::Scratch && growth > 0 { self.make_scratch_room(growth) } else { Ok(()) }
    }

    /// Starts the buffer from the saved value, for a change in place.
    fn load_buffer(&mut self, ino: Ino) -> Result<()> {
        let (bytes, expects) = (self.saved(ino)?.to_vec(), self.value(ino)?);
        let predecessor = self.echoed_sheet(ino);
        *self.buffer(ino) = Buffer { bytes, expects, ..Buffer::default() };
        self.state.files.entry(ino).or_default().predecessor = predecessor;
        Ok(())
    }

    /// Empties the buffer. What another handle has written there is saved first, not lost.
    fn start_afresh(&mut self, ino: Ino, fh: Option<Fh>) {
        let buffer = self.buffer(ino);
        if let Some(other) = buffer
            .last_writer
            .filter(|other| buffer.pending == Pending::Writes && fh.is_some_and(|fh| fh != *other))
        {
            // A failure has been dealt with, and is the other's to hear of.
            if let Err(error) = self.settle(ino, Some(other), Moment::Sync) {
                self.state
                    .handles
                    .get(ino, other)
                    .map(|handle| handle.refusal = Some(error))
                    .unwrap_or_default();
            }
            self.is_provisional = false;
        }
        *self.buffer(ino) = Buffer { pending: Pending::Truncation, ..Buffer::default() };
    }

    pub fn truncate(&mut self, ino: Ino, fh: Option<Fh>, size: usize) -> Result<()> {
        let (_, role) = self.file(ino)?;
        self.check_capacity(ino, role, size)?;
        if role == Role::Scratch {
            let buffer = self.buffer(ino);
            buffer.bytes.resize(size, 0);
            buffer.pending = Pending::Writes;
            self.state.modified.insert(ino, self.now);
            return Ok(());
        }
        if size == 0 {
            self.check_may_empty(ino, role)?;
            self.start_afresh(ino, fh);
            let mut reset = |handle: &mut super::handles::Handle| {
                (handle.starts_afresh, handle.expects, handle.refusal) = (true, None, None);
                handle.tail.clear();
                // What was saved before is a value of its own. A removal that this file follows is not.
                if std::mem::take(&mut handle.count) > 0 {
                    handle.landed.clear();
                }
            };
            match fh {
                Some(fh) => reset(self.state.handles.get(ino, fh)?),
                None => self.state.handles.on_mut(ino).for_each(&mut reset),
            }
        } else {
            if self.unsaved(ino).is_none() && self.buffer(ino).last_writer.is_none() {
                self.load_buffer(ino)?;
            }
            let buffer = self.buffer(ino);
            if size != buffer.bytes.len() {
                buffer.bytes.resize(size, 0);
                buffer.outline = Progress::default();
                buffer.pending = if buffer.last_writer.is_some() {
                    Pending::Writes
                } else {
                    Pending::Truncation
                };
            }
        }
        if self.state.handles.writers(ino) == 0 {
            self.buffer(ino).orphaned = Some(self.now);
            let settled = if size == 0 {
                self.rehearse_buffer(ino)
            } else {
                self.settle(ino, None, Moment::Last)
            };
            if size > 0 || settled.is_err() {
                self.drop_buffer(ino);
            }
            return settled;
        }
        Ok(())
    }

    pub fn write(&mut self, ino: Ino, fh: Fh, offset: Option<u64>, data: &[u8]) -> Result<()> {
        let (dir, role) = self.file(ino)?;
        if role == Role::Detached {
            return Err(Error::Gone);
        }
        let handle = self.state.handles.get(ino, fh)?;
        if !handle.writes {
            return Err(Error::BadHandle);
        }
        let (is_first, expects) = (handle.count == 0, handle.expects.clone());
        // A task is one word, so a write at its start is the whole of a new one.
        let is_new_task = role == Role::Field(Field::Task) && offset == Some(0);
        if is_new_task && !is_first {
            handle.landed.clear();
        }
        let starts_afresh = std::mem::take(&mut handle.starts_afresh);
        handle.count += 1;
        if offset.is_some() && expects.is_some() && expects != self.value(ino)? {
            return Err(Error::ChangedSinceOpen);
        }
        if is_new_task
            || starts_afresh
                && role != Role::Scratch
                && offset == Some(0)
                && self.unsaved(ino) != Some(&[])
                && self.buffer(ino).last_writer.is_some()
        {
            self.start_afresh(ino, Some(fh));
        }
        if let Some(place) = self.state.place(dir) {
            self.note_activity(place);
        }
        if offset.is_none()
            && self.unsaved(ino).is_none()
            && role != Role::Scratch
            && role != Role::Image
        {
            return self.append(ino, fh, role, data);
        }
        if self.unsaved(ino).is_none() && (is_first || self.buffer(ino).last_writer != Some(fh)) {
            match (starts_afresh, offset) {
                (true, Some(0)) => self.start_afresh(ino, Some(fh)),
                _ => self.load_buffer(ino)?,
            }
        }
        let length = self.buffer(ino).bytes.len();
        let start = offset.map_or(length, |offset| usize::try_from(offset).unwrap_or(usize::MAX));
        let end = start.saturating_add(data.len());
        self.check_capacity(ino, role, end)?;
        if role != Role::Scratch && (is_first || end / ROOM_STEP > length / ROOM_STEP) {
            self.check_room(self.place(ino)?.map, 2 * end)?;
        }
        let buffer = self.buffer(ino);
        buffer.bytes.resize(end.max(length), 0);
        buffer.bytes[start..end].copy_from_slice(data);
        (buffer.pending, buffer.last_writer, buffer.orphaned) = (Pending::Writes, Some(fh), None);
        match self.state.files.get_mut(&ino).and_then(|file| file.scratch.as_mut()) {
            Some(scratch) => {
                scratch.is_written = true;
                self.state.modified.insert(ino, self.now);
                Ok(())
            }
            None => self.check_write(ino, fh, role, start.min(length)..end),
        }
    }

    fn append(&mut self, ino: Ino, fh: Fh, role: Role, data: &[u8]) -> Result<()> {
        let handle = self.state.handles.get(ino, fh)?;
        let (before, is_first) = (handle.tail.len(), handle.count == 1);
        handle.tail.extend_from_slice(if is_first {
            data.strip_prefix("\u{feff}".as_bytes()).unwrap_or(data)
        } else {
            data
        });
        let length = handle.tail.len();
        self.check_capacity(ino, role, length)?;
        if is_first || length / ROOM_STEP > before / ROOM_STEP {
            self.check_room(self.place(ino)?.map, 2 * length)?;
        }
        self.check_append(ino, fh, role, before)
    }
}
