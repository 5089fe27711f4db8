//! Open files, and the requests on them.

use std::sync::Arc;
use std::time::SystemTime;

use super::buffer::{Buffer, Pending};
use super::content::Bytes;
use super::handles::{Fh, Handle};
use super::inode::{Inode, Role};
use super::op::{Op, Subject};
use super::overlay::{Extra, GRACE};
use super::scratch::Scratch;
use super::settle::Moment;
use super::{Attr, Error, Ino, Keep, Result, Vfs};
use crate::document::Node;
use crate::library::Revision;
use crate::views::fields::Field;
use crate::views::names;
use crate::views::outline::Base;

/// The flags of `open` that matter here.
#[derive(Clone, Copy, Debug, Default)]
pub struct Opening {
    pub reads: bool,
    pub writes: bool,
    pub truncates: bool,
    pub is_exclusive: bool,
}

/// A value as it was spelled when it was written.
pub struct Echo {
    pub bytes: Bytes,
    /// Without one, it lasts until the value changes.
    pub until: Option<SystemTime>,
    /// The value that it spells, for a field or a tag.
    pub value: Option<String>,
    /// For an outline, the revision that it led to, and what it says.
    pub outline: Option<(Revision, Arc<Base>)>,
}

/// What a file has beyond what its map says. Most have nothing.
#[derive(Default)]
pub struct FileState {
    /// Where the role does not give it.
    pub name: String,
    /// For reporting what was written to a file whose node has gone.
    pub path_at_open: String,
    pub buffer: Option<Buffer>,
    pub echo: Option<Echo>,
    pub scratch: Option<Scratch>,
    /// The node whose styles the text keeps, however many saves it takes to write it.
    pub model: Option<Node>,
    /// It is being made by `cp`.
    pub is_copy: bool,
    /// The outline that this one is an edit of, if that is not what its closing comment names.
    pub predecessor: Option<Arc<Base>>,
    /// An image under a name of its own has become the attachment.
    pub is_attached: bool,
}

impl Vfs {
    /// Gives a handle, and whether the kernel may keep what is read through it.
    pub fn open(&self, ino: Ino, opening: Opening) -> Result<(Fh, Keep)> {
        if opening.writes || opening.truncates {
            return self.change(Subject::File(ino), |op| {
                Ok((op.open_to_write(ino, opening)?, Keep::Never))
            });
        }
        let mut state = self.state.lock();
        let keep = match state.inode(ino)? {
            Inode::File { role: Role::Field(_), .. } => Keep::UntilTold,
            Inode::File { .. } => Keep::Never,
            _ => return Err(Error::IsAFolder),
        };
        Ok((state.handles.add(ino, Handle::default()), keep))
    }

    pub fn read(&self, ino: Ino, fh: Fh, offset: u64, size: usize) -> Result<Vec<u8>> {
        self.run(&[ino], |op| {
            let part = |bytes: &[u8]| {
                bytes
                    .get(offset as usize..)
                    .unwrap_or_default()
                    .iter()
                    .take(size)
                    .copied()
                    .collect()
            };
            let is_field = matches!(op.file(ino), Ok((_, Role::Field(_))));
            if let Some(bytes) = op.unsaved(ino).filter(|_| !is_field) {
                return Ok(part(bytes));
            }
            // A view that changes while it is read stays as it was for that reader.
            let bytes = match op.state.handles.get(ino, fh)?.reading.clone().filter(|_| offset > 0)
            {
                Some(bytes) => bytes,
                None => op.content(ino)?,
            };
            op.state.handles.get(ino, fh)?.reading = (!is_field).then(|| bytes.clone());
            Ok(part(&bytes))
        })
    }

    /// Without an offset, it appends.
    pub fn write(&self, ino: Ino, fh: Fh, offset: Option<u64>, data: &[u8]) -> Result<()> {
        self.change(Subject::File(ino), |op| {
            if let Some(refusal) = op.state.handles.get(ino, fh)?.refusal.clone() {
                op.is_provisional = true;
                return Err(refusal);
            }
            op.write(ino, fh, offset, data).inspect_err(|error| op.refuse(ino, fh, error))
        })
    }

    pub fn truncate(&self, ino: Ino, fh: Option<Fh>, size: u64) -> Result<Attr> {
        self.change(Subject::File(ino), |op| {
            op.check_may_write(ino)?;
            op.truncate(ino, fh, usize::try_from(size).unwrap_or(usize::MAX))?;
            op.attr(ino)
        })
    }

    /// One of the descriptors of a handle is closed.
    pub fn flush(&self, ino: Ino, fh: Fh) -> Result<()> {
        self.settle(ino, fh, Moment::Close)
    }

    pub fn fsync(&self, ino: Ino, fh: Fh) -> Result<()> {
        self.settle(ino, fh, Moment::Sync)
    }

    fn settle(&self, ino: Ino, fh: Fh, moment: Moment) -> Result<()> {
        if !self.state.lock().handles.get(ino, fh)?.writes {
            return Ok(());
        }
        self.change(Subject::File(ino), |op| op.settle(ino, Some(fh), moment))
    }

    /// Releases a handle if that takes no work, as for nearly all that only read, and says whether it did.
    pub fn release_if_idle(&self, ino: Ino, fh: Fh) -> bool {
        let mut state = self.state.lock();
        let is_idle = state.handles.get(ino, fh).is_ok_and(|handle| !handle.writes)
            && !state.files.contains_key(&ino);
        if is_idle {
            state.handles.remove(ino, fh);
        }
        is_idle
    }

    /// The last descriptor of a handle is closed. No program hears what this returns, but the CLI.
    pub fn release(&self, ino: Ino, fh: Fh) -> Result<()> {
        if self.release_if_idle(ino, fh) {
            return Ok(());
        }
        self.change(Subject::File(ino), |op| {
            let is_last = op.state.handles.writers(ino) == 1;
            let writes = op.state.handles.get(ino, fh)?.writes;
            let settled = if writes {
                op.settle(ino, Some(fh), if is_last { Moment::Last } else { Moment::Release })
            } else {
                Ok(())
            };
            op.state.handles.remove(ino, fh);
            op.after_close(ino, writes && is_last);
            settled
        })
    }
}

impl Op<'_> {
    /// Refuses all that can be known before there is a value.
    pub fn check_may_write(&mut self, ino: Ino) -> Result<Role> {
        let (_, role) = self.file(ino)?;
        match role {
            Role::Scratch => {}
            Role::Detached => return Err(Error::Gone),
            Role::View(_) | Role::Search => return Err(Error::Generated),
            _ => self.check_room(self.place(ino)?.map, 0)?,
        }
        Ok(role)
    }

    pub fn open_to_write(&mut self, ino: Ino, opening: Opening) -> Result<Fh> {
        let role = self.check_may_write(ino)?;
        let file = self.state.files.get(&ino);
        if role == Role::Image
            && file.is_some_and(|file| file.is_attached && !names::is_image_name(&file.name))
        {
            return Err(Error::HasImage);
        }
        // macOS may truncate first and open afterwards.
        let was_truncated = file
            .and_then(|file| file.buffer.as_ref())
            .is_some_and(|buffer| buffer.pending == Pending::Truncation && buffer.bytes.is_empty());
        let (expects, path) = (self.value(ino)?, self.path_of(ino, None));
        self.state.files.entry(ino).or_default().path_at_open = path;
        let fh = self.state.handles.add(ino, Handle { writes: true, expects, ..Handle::default() });
        if opening.truncates || was_truncated && self.state.handles.writers(ino) == 1 {
            self.truncate(ino, Some(fh), 0).inspect_err(|_| self.state.handles.remove(ino, fh))?;
        }
        Ok(fh)
    }

    /// Frees what only an open file needs.
    fn after_close(&mut self, ino: Ino, was_last_writer: bool) {
        let (dir, role) = match self.file(ino) {
            Ok((dir, role)) if role != Role::Detached => (dir, role),
            _ => return self.drop_file(ino),
        };
        if role == Role::Scratch {
            if !matches!(self.extra(dir, &self.file_name(ino)), Some(Extra::Scratch { ino: own }) if *own == ino)
            {
                self.drop_file(ino);
            }
            return;
        }
        let Some(file) = self.state.files.get_mut(&ino).filter(|_| was_last_writer) else { return };
        (file.buffer, file.model, file.predecessor, file.is_copy) = (None, None, None, false);
        let (name, now) = (file.name.clone(), self.now);
        // What a program wrote, it checks once it has closed the file.
        if let Some(until) =
            file.echo.as_mut().and_then(|echo| echo.until.as_mut()).filter(|until| **until > now)
        {
            *until = now + GRACE;
        }
        if matches!(role, Role::Field(_)) && file.echo.is_none() {
            self.state.files.remove(&ino);
        }
        if matches!(self.extra(dir, &name), Some(Extra::Alias { until: None, .. })) {
            self.add_alias(dir, &name, ino);
        }
    }

    /// Forgets a file that has no name any more, once it is closed.
    pub fn drop_file(&mut self, ino: Ino) {
        if !self.state.handles.is_open(ino) {
            self.state.files.remove(&ino);
            self.state.modified.remove(&ino);
            self.state.rendered.remove(&ino);
            self.state.inodes.forget_file(ino);
        }
    }

    /// Takes a file of a map from its name. Those who have it open can still read it.
    pub fn detach(&mut self, ino: Ino, content: Option<Bytes>) -> Result<()> {
        let (dir, role) = self.file(ino)?;
        let key = role.key(&self.file_name(ino));
        self.state.inodes.unbind(dir, &key, ino);
        self.state.inodes.set(ino, Inode::File { dir, role: Role::Detached });
        let file = self.state.files.entry(ino).or_default();
        file.echo = content.map(|bytes| Echo { bytes, until: None, value: None, outline: None });
        if let Role::Field(field) = role {
            file.name = field.name().into();
        }
        self.drop_file(ino);
        Ok(())
    }

    /// What a file that is open reads, to be kept for its readers if it is detached.
    pub fn content_if_open(&mut self, ino: Ino) -> Option<Bytes> {
        self.state.handles.is_open(ino).then(|| self.saved(ino).ok()).flatten()
    }

    pub fn echo(&mut self, ino: Ino) -> Option<Bytes> {
        let echo = self
            .state
            .files
            .get(&ino)?
            .echo
            .as_ref()
            .filter(|echo| echo.until.is_none_or(|until| until > self.now))?;
        let (bytes, value, revision) = (
            echo.bytes.clone(),
            echo.value.clone(),
            echo.outline.as_ref().map(|(revision, _)| *revision),
        );
        let holds = match revision {
            Some(revision) => self.snapshot(self.place(ino).ok()?.map).ok()?.revision() == revision,
            None => value.is_none() || value == self.value(ino).ok()?,
        };
        holds.then_some(bytes)
    }

    /// Has the file read as `bytes`, which were just saved to it.
    pub fn set_echo(
        &mut self,
        ino: Ino,
        bytes: &[u8],
        outline: Option<(Revision, Arc<Base>)>,
    ) -> Result<()> {
        let lasts = matches!(self.file(ino)?.1, Role::Field(Field::Text | Field::Note));
        let (value, until) = (self.value(ino)?, (!lasts).then_some(self.now + GRACE));
        let differs = value.as_ref().is_none_or(|value| value.as_bytes() != bytes);
        for handle in self.state.handles.on_mut(ino).filter(|handle| handle.expects.is_some()) {
            handle.expects.clone_from(&value);
        }
        let echo = differs.then(|| Echo { bytes: bytes.into(), until, value, outline });
        let old = std::mem::replace(&mut self.state.files.entry(ino).or_default().echo, echo);
        if differs || old.is_some() {
            self.touch(ino);
        }
        Ok(())
    }
}
