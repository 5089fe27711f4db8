//! The values that are being written to one file, each through a handle of our own.

use std::time::{Duration, Instant};

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Saving;
use super::appending::{Sizes, Text, Told};
use crate::transport::truncations::{PATIENCE, has_only_begun, now, through_own_handle};
use crate::vfs::{Error, Fh, Ino, Moment, Opening, Progress, Request, Result, is_piece};

/// How long bytes that cannot be saved without more wait for those.
const STALL: Duration = Duration::from_secs(10);

/// How many values of one file may be under way at once.
const VALUES: usize = 16;

/// A handle of our own.
struct Stream {
    fh: Fh,
    /// Where its last write ended.
    end: u64,
    /// Its last write is likely to have more after it.
    is_unfinished: bool,
    /// A hash of its writes.
    digest: u64,
    used: Instant,
    /// When what it has not saved is to be saved as it stands.
    due: Option<Instant>,
}

pub struct File {
    pub ino: Ino,
    /// A truncation that no write has followed yet.
    begun: Option<Stream>,
    /// How many truncations still have their write at offset 0 to come.
    truncations: usize,
    /// The values that are written whole or in place, oldest first.
    values: Vec<Stream>,
    /// The mark of what the last of those saved.
    saved: Option<u64>,
    /// Appended bytes that wait for the rest of their line or character.
    tail: Option<Stream>,
    /// What was taken for an append at offset 0. If the file is then cut to its length, it was a new value.
    from_start: Option<Vec<u8>>,
    sizes: Sizes,
    last_refusal: Option<Instant>,
    used: Instant,
    /// It has not been used, or is the longest unused of too many.
    pub is_spare: bool,
    pub saving: Saving,
}

impl Stream {
    fn new(fh: Fh, now: Instant) -> Self {
        Self { fh, end: 0, is_unfinished: false, digest: 0, used: now, due: Some(now + PATIENCE) }
    }

    fn note_write(&mut self, offset: u64, data: &[u8], now: Instant) {
        self.end = offset.saturating_add(data.len() as u64);
        self.is_unfinished = is_piece(data.len());
        self.digest = xxh3_64_with_seed(data, self.digest);
        self.used = now;
        self.due = Some(now + if self.is_unfinished { STALL } else { PATIENCE });
    }

    fn is_due(&self, now: Instant) -> bool {
        self.due.is_some_and(|due| due <= now)
    }
}

impl File {
    pub fn new(ino: Ino, now: Instant) -> Self {
        Self {
            ino,
            begun: None,
            truncations: 0,
            values: Vec::new(),
            saved: None,
            tail: None,
            from_start: None,
            sizes: Sizes::default(),
            last_refusal: None,
            used: now,
            is_spare: true,
            saving: Saving::AtEachWrite,
        }
    }

    fn streams(&self) -> impl Iterator<Item = &Stream> {
        self.begun.iter().chain(&self.values).chain(&self.tail)
    }

    /// Whether nothing of it has to be remembered.
    pub fn is_blank(&self) -> bool {
        self.is_spare && self.streams().next().is_none()
    }

    pub fn last_use(&self) -> Instant {
        self.used
    }

    pub fn has_stalled(&self, now: Instant) -> bool {
        self.used + STALL <= now
    }

    pub fn is_due(&self, now: Instant) -> bool {
        self.streams().any(|stream| stream.is_due(now))
    }

    pub fn is_emptied(&self, vfs: &Request<'_>) -> bool {
        self.begun.as_ref().is_some_and(|begun| has_only_begun(vfs, self.ino, begun.fh))
    }

    fn note_use(&mut self, vfs: &Request<'_>) -> Instant {
        (self.used, self.is_spare) = (now(vfs), false);
        self.used
    }

    fn open(&self, vfs: &Request<'_>, appends: bool) -> Result<Stream> {
        let (fh, _) =
            vfs.open(self.ino, Opening { writes: true, appends, ..Opening::default() })?;
        Ok(Stream::new(fh, self.used))
    }

    /// The tree puts a refusal into `errors`, and here no program is there to hear it.
    fn release(&self, vfs: &Request<'_>, stream: &Stream) {
        drop(vfs.release(self.ino, stream.fh));
    }

    /// Saves all that a `close` would, although no release is to follow.
    fn commit(&self, vfs: &Request<'_>, fh: Fh) -> Result<()> {
        let committed = vfs.commit(self.ino, fh, Moment::Close);
        vfs.expect_no_release(self.ino, fh);
        committed
    }

    pub fn created(&mut self, vfs: &Request<'_>, fh: Fh) {
        if let Some(old) = self.begun.take() {
            vfs.cancel_begun(self.ino, old.fh);
            self.release(vfs, &old);
        }
        self.begin(vfs, fh);
    }

    fn begin(&mut self, vfs: &Request<'_>, fh: Fh) {
        // The file may not be allowed to stay empty, but a write may follow.
        drop(self.commit(vfs, fh));
        let now = self.note_use(vfs);
        self.sizes.note(0, now);
        self.truncations += 1;
        self.begun = Some(Stream::new(fh, now));
    }

    /// A handle with a value that is begun and not written.
    fn take_begun(&mut self, vfs: &Request<'_>) -> Result<Fh> {
        match self.begun.take() {
            Some(begun) if has_only_begun(vfs, self.ino, begun.fh) => Ok(begun.fh),
            Some(begun) => {
                let resized = vfs.resize(self.ino, begun.fh, 0);
                resized.map(|()| begun.fh).inspect_err(|_| self.release(vfs, &begun))
            }
            None => through_own_handle(vfs, self.ino, 0),
        }
    }

    pub fn empty(&mut self, vfs: &Request<'_>) -> Result<()> {
        self.tail.take().inspect(|tail| self.release(vfs, tail));
        // A value that waits for a better ending would be read in place of the new one.
        if self.saving == Saving::AtEachWrite {
            let is_stalled = |value: &&Stream| !value.is_unfinished && self.is_writing(vfs, value);
            for value in self.values.iter().filter(is_stalled) {
                drop(vfs.commit(self.ino, value.fh, Moment::Last));
            }
        }
        let fh = self.take_begun(vfs)?;
        self.begin(vfs, fh);
        Ok(())
    }

    /// Cuts or pads the file to a size other than 0.
    pub fn cut(&mut self, vfs: &Request<'_>, size: u64) -> Result<()> {
        let now = self.note_use(vfs);
        if let Some(value) = self.from_start.take().filter(|value| value.len() as u64 == size) {
            self.empty(vfs)?;
            return self.write(vfs, Some(0), &value, &Told::default());
        }
        // A program that makes room in a new file goes on to write all of it.
        if let Some(begun) = self.begun.as_mut().filter(|_| self.truncations > 0) {
            begun.due = Some(now + PATIENCE);
            return Ok(());
        }
        let is_meant = |last: &Stream| last.end == size || self.is_writing(vfs, last);
        let is_meant = self.values.last().is_some_and(is_meant);
        let stream = self.values.pop_if(|_| is_meant).map_or_else(|| self.open(vfs, false), Ok)?;
        vfs.resize(self.ino, stream.fh, size).and(vfs.release(self.ino, stream.fh))
    }

    fn is_writing(&self, vfs: &Request<'_>, stream: &Stream) -> bool {
        vfs.progress(self.ino, stream.fh) == Progress::Writing
    }

    pub fn write(
        &mut self,
        vfs: &Request<'_>,
        offset: Option<u64>,
        data: &[u8],
        told: &Told,
    ) -> Result<()> {
        let now = self.note_use(vfs);
        let written = self.route(vfs, offset, data, told);
        written.inspect_err(|_| self.last_refusal = Some(now))
    }

    fn route(
        &mut self,
        vfs: &Request<'_>,
        offset: Option<u64>,
        data: &[u8],
        told: &Told,
    ) -> Result<()> {
        let from_start = self.from_start.take();
        let Some(offset) = offset.or(self.is_emptied(vfs).then_some(0)) else {
            return self.append(vfs, data);
        };
        if offset == 0 && self.truncations > 0 {
            let stream = Stream::new(self.take_begun(vfs)?, self.used);
            // After a refusal, what its writer sends next is no change of the old value in place.
            return self.write_value(vfs, stream, 0, data).inspect(|()| self.truncations -= 1);
        }
        if let Some(stream) = self.value_that_ends_at(vfs, offset)? {
            return self.write_value(vfs, stream, offset, data);
        }
        if let Some(bytes) = vfs.text_to_append_to(self.ino)? {
            let (was_truncated, now) = (!self.values.is_empty(), self.used);
            let text = Text { bytes: &bytes, sizes: &self.sizes, told, was_truncated, now };
            if let Some(new) = text.appended(offset, data) {
                let start = offset + (data.len() - new.len()) as u64;
                if let Some(stream) = self.value_that_ends_at(vfs, start)? {
                    return self.write_value(vfs, stream, start, new);
                }
                self.sizes.note(bytes.len() as u64, now);
                self.sizes.note(offset.saturating_add(data.len() as u64), now);
                let before = if offset == 0 { Some(Vec::new()) } else { from_start };
                let before = before.filter(|before| before.len() as u64 == offset);
                self.from_start = before.map(|before| [&before, data].concat());
                return self.append(vfs, new);
            }
        }
        let unsaved = self.values.last().is_some_and(|last| self.is_writing(vfs, last));
        let stream = self.values.pop_if(|_| unsaved).map_or_else(|| self.open(vfs, false), Ok)?;
        self.write_value(vfs, stream, offset, data)
    }

    /// Takes out the value that a write at this offset goes on with.
    fn value_that_ends_at(&mut self, vfs: &Request<'_>, offset: u64) -> Result<Option<Stream>> {
        let ends_there = |value: &Stream| value.end == offset;
        if !self.values.iter().any(ends_there) {
            return Ok(None);
        }
        // To go on with a value is to save all of it again, which must undo no one else's change.
        if vfs.mark_of_value(self.ino)? != self.saved {
            self.forget_finished_values(vfs);
        }
        let is_awaited = |value: &&Stream| value.is_unfinished && value.due.is_some();
        let rivals: Vec<_> =
            self.values.iter().filter(|own| ends_there(own)).filter(is_awaited).collect();
        if rivals.iter().any(|rival| rival.digest != rivals[0].digest) {
            let error = Error::TwoValuesAtOnce;
            rivals.iter().rev().for_each(|rival| vfs.give_up(self.ino, rival.fh, &error));
            vfs.report(self.ino, &error);
        }
        Ok(self.values.iter().rposition(ends_there).map(|index| self.values.remove(index)))
    }

    fn forget_finished_values(&mut self, vfs: &Request<'_>) {
        for value in std::mem::take(&mut self.values) {
            if value.is_unfinished && value.due.is_some() || self.is_writing(vfs, &value) {
                self.values.push(value);
            } else {
                self.sizes.note(value.end, self.used);
                self.release(vfs, &value);
            }
        }
    }

    fn write_value(
        &mut self,
        vfs: &Request<'_>,
        mut stream: Stream,
        offset: u64,
        data: &[u8],
    ) -> Result<()> {
        stream.note_write(offset, data, self.used);
        let written = vfs.write(self.ino, stream.fh, Some(offset), data);
        let saved = written.and_then(|()| self.save(vfs, &mut stream, data));
        self.saved = vfs.mark_of_value(self.ino).unwrap_or_default();
        // The further pieces of a value that is refused may be on their way, and are refused too.
        if saved.is_err() && !stream.is_unfinished {
            self.release(vfs, &stream);
        } else {
            self.values.push(stream);
        }
        if self.values.len() > VALUES {
            let oldest = self.values.remove(0);
            self.release(vfs, &oldest);
        }
        saved
    }

    /// Saves a value after a write of `data`.
    fn save(&self, vfs: &Request<'_>, stream: &mut Stream, data: &[u8]) -> Result<()> {
        if self.saving == Saving::AtClose {
            return Ok(());
        } else if stream.is_unfinished {
            return vfs.commit(self.ino, stream.fh, Moment::Sync);
        }
        let committed = self.commit(vfs, stream.fh);
        if !self.is_writing(vfs, stream) {
            // What follows a complete value may be another process's, whose refusal must not take this back.
            vfs.keep_saved_parts(self.ino, stream.fh);
            return committed;
        }
        // More bytes could mend it. But a program that sends several whole lines has usually sent all.
        let has_several_lines = data.strip_suffix(b"\n").is_some_and(|own| own.contains(&b'\n'));
        match committed {
            Err(error) if has_several_lines => return Err(error),
            Err(_) => stream.due = Some(stream.used + STALL),
            Ok(()) => {}
        }
        vfs.commit(self.ino, stream.fh, Moment::Sync)
    }

    fn append(&mut self, vfs: &Request<'_>, data: &[u8]) -> Result<()> {
        // A value that waits for its `close` came first.
        if self.saving == Saving::AtClose {
            drop(self.commit_all(vfs, Moment::Sync, false));
        }
        self.forget_finished_values(vfs);
        let mut tail = self.tail.take().map_or_else(|| self.open(vfs, true), Ok)?;
        tail.note_write(0, data, self.used);
        let written = vfs.write(self.ino, tail.fh, None, data);
        let saved = written.and_then(|()| vfs.commit(self.ino, tail.fh, Moment::Sync));
        if self.is_writing(vfs, &tail) {
            self.tail = Some(tail);
            return saved;
        }
        saved.and(vfs.release(self.ino, tail.fh))
    }

    /// Saves an appended line that has no end, unless more of it is likely to come.
    pub fn end_line(&mut self, vfs: &Request<'_>) -> Result<()> {
        let tail = self.tail.take_if(|tail| !tail.is_unfinished);
        tail.map_or(Ok(()), |tail| vfs.release(self.ino, tail.fh))
    }

    pub fn commit_all(&mut self, vfs: &Request<'_>, moment: Moment, is_alone: bool) -> Result<()> {
        let saves = self.values.iter().any(|value| self.is_writing(vfs, value));
        let streams = self.begun.iter().filter(|_| is_alone).chain(&self.values).chain(&self.tail);
        let committed =
            streams.map(|stream| vfs.commit(self.ino, stream.fh, moment)).fold(Ok(()), Result::and);
        for value in self.values.iter().filter(|value| !value.is_unfinished && !is_alone) {
            vfs.keep_saved_parts(self.ino, value.fh);
        }
        if saves {
            self.saved = vfs.mark_of_value(self.ino).unwrap_or_default();
        }
        committed
    }

    pub fn finish(&mut self, vfs: &Request<'_>) -> Result<()> {
        self.spare_the_claim(vfs);
        let release = |stream: &Stream| vfs.release(self.ino, stream.fh);
        let finished = self.streams().map(release).fold(Ok(()), Result::and);
        *self = Self::new(self.ino, self.used);
        finished
    }

    /// A client gives the refusal of one process's claim to all who have the file open. Another of them
    /// has then truncated the task and never writes it, which must not clear the claim that won.
    fn spare_the_claim(&self, vfs: &Request<'_>) {
        let was_refused = self.last_refusal.is_some_and(|time| self.used < time + PATIENCE);
        if let Some(begun) = self.begun.as_ref().filter(|_| was_refused)
            && vfs.progress(self.ino, begun.fh) == Progress::BegunOverClaim
        {
            vfs.cancel_begun(self.ino, begun.fh);
        }
    }

    pub fn save_overdue(&mut self, vfs: &Request<'_>) {
        let now = now(vfs);
        if self.is_spare {
            return drop(self.finish(vfs));
        }
        if self.begun.as_ref().is_some_and(|begun| begun.is_due(now)) {
            self.spare_the_claim(vfs);
            self.begun.take().inspect(|begun| self.release(vfs, begun));
            self.forget_finished_values(vfs);
        }
        self.tail.take_if(|tail| tail.is_due(now)).inspect(|tail| self.release(vfs, tail));
        let is_text = matches!(vfs.text_to_append_to(self.ino), Ok(Some(_)));
        let (count, mut kept) = (self.values.len(), Vec::new());
        for (index, mut value) in std::mem::take(&mut self.values).into_iter().enumerate() {
            if value.is_due(now) {
                drop(vfs.commit(self.ino, value.fh, Moment::Last));
                let is_overtaken = index + 1 < count;
                // The writer of the newest text may go on with it after any pause.
                value.due = Some(value.used + STALL).filter(|&end| now < end);
                if value.due.is_none() && (is_overtaken || !is_text) {
                    self.release(vfs, &value);
                    continue;
                }
            }
            kept.push(value);
        }
        self.values = kept;
    }
}
