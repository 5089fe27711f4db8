//! One handle's way from bytes to a change. A value is begun, written and committed.
//!
//! For `echo x > note`, a shell opens and truncates, closes a copy of the descriptor, writes, and closes.
//! So a value that is begun and not written is saved, as an empty one, only at the release.

use std::collections::HashSet;

use super::recorder::Recorder;
use super::saved;
use super::sink::{Context, Due, Moment, Sink};
use super::sinks::sink_for;
use super::unsaved::{Input, Unsaved};
use crate::library::outlines::Program;
use crate::library::{Applied, Room};
use crate::vfs::caller::{Caller, SoleProcess};
use crate::vfs::error::{Error, Result};
use crate::vfs::read::content::{self, Contents};
use crate::vfs::tree::inodes::{File, Role};
use crate::vfs::tree::namespace::Tree;
use crate::vfs::tree::transients::{Removed, Transient};
use crate::vfs::tree::{invalidate, lookup};
use crate::views::fields::{Extent, Field};
use crate::views::outline;

/// How much a file may grow before the free space is checked again.
const ROOM_STEP: usize = 8 << 10;

pub struct Writer {
    file: File,
    unsaved: Unsaved,
    sink: Box<dyn Sink>,
    recorder: Recorder,
    /// The process that writes an outline, which may be an editor that has saved it before.
    author: SoleProcess,
    /// A write in place is an edit of this value, and is refused if the file has another by then.
    expects: Option<String>,
    /// The changes that parts of this value have made. They are taken back if the rest is refused.
    saved_parts: Vec<Applied>,
    /// Bytes of this value have come.
    has_written: bool,
    /// It has created the `task` of a new leaf. A copy's next `mkdir` depends on whether that is empty.
    creates_a_task: bool,
    room: Room,
    /// What the saves of this value have reported, which the save of its next part need not repeat.
    notices: HashSet<String>,
    /// For reporting what was written to a file whose node has gone.
    path: String,
}

/// How far a handle has come with its value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Progress {
    /// It has nothing to save.
    Idle,
    /// It has begun a value and written nothing, so its release would empty the file.
    Begun,
    /// The same, for a task that someone is doing.
    BegunOverClaim,
    Writing,
}

impl Writer {
    /// `removed` is what the file had before it was removed, if that was just now.
    pub fn new(
        tree: &mut Tree<'_>,
        contents: &Contents,
        file: File,
        caller: &Caller,
        removed: Removed,
    ) -> Result<Self> {
        let sink = sink_for(tree, contents, &file, caller, removed.model)?;
        let place = tree.place(file.dir)?;
        let is_a_leaf = tree.document(place.map)?.children(place.node).is_empty();
        Ok(Self {
            unsaved: Unsaved::Clean(None),
            sink,
            recorder: Recorder::default(),
            author: SoleProcess::default(),
            expects: content::value(tree, &file)?,
            saved_parts: removed.cleared.into_iter().collect(),
            has_written: false,
            notices: HashSet::new(),
            creates_a_task: removed.was_hidden
                && is_a_leaf
                && file.role == Role::Field(Field::Task),
            room: tree.check_room(place.map, 0)?,
            path: lookup::path_of(tree, file.dir, Some(file.role.name())),
            file,
        })
    }

    pub fn file(&self) -> &File {
        &self.file
    }

    pub fn input(&self) -> Option<Input<'_>> {
        self.unsaved.input()
    }

    fn is_task(&self) -> bool {
        self.file.role == Role::Field(Field::Task)
    }

    pub fn progress(&self) -> Progress {
        match &self.unsaved {
            Unsaved::Clean(_) | Unsaved::Refused(_) => Progress::Idle,
            Unsaved::Begun { over: Some(over) } if self.is_task() && over == "doing\n" => {
                Progress::BegunOverClaim
            }
            Unsaved::Begun { .. } => Progress::Begun,
            Unsaved::Writing(_) | Unsaved::Appending(_) => Progress::Writing,
        }
    }

    /// Runs `work` on the sink and the input, with the map as it is now.
    fn with_sink<T>(
        &mut self,
        tree: &mut Tree<'_>,
        contents: &Contents,
        work: impl FnOnce(&mut dyn Sink, &Context<'_>, Input<'_>) -> Result<T>,
    ) -> Result<T> {
        let map = tree.place(self.file.dir)?.map;
        let live = tree.writable(map)?;
        let snapshot = tree.snapshot(map)?;
        let echo = contents.echo(tree, &self.file);
        let program =
            Program { process: self.author.get(), swap: lookup::swap_beside(tree, &self.file) };
        let context = Context {
            map: &live,
            snapshot: &snapshot,
            policy: tree.library.policy(),
            program: &program,
            echo: echo.as_ref().map(|echo| &*echo.bytes),
            expects: self.expects.as_deref(),
        };
        work(&mut *self.sink, &context, self.unsaved.input().unwrap_or(Input::Whole(&[])))
    }

    /// Forgets the value so far. A removal that this file follows stays part of the next one.
    fn start_over(&mut self, unsaved: Unsaved) {
        if std::mem::take(&mut self.has_written) {
            self.saved_parts.clear();
        }
        self.sink.start_over();
        self.notices.clear();
        self.recorder.clear();
        self.unsaved = unsaved;
        self.expects = None;
    }

    /// Begins a new value or, with a size, cuts or pads the one that is there.
    pub fn resize(&mut self, tree: &mut Tree<'_>, contents: &Contents, size: usize) -> Result<()> {
        if size > self.sink.capacity().0 {
            return Err(self.sink.capacity().1);
        }
        if size == 0 {
            self.with_sink(tree, contents, |sink, context, _| {
                sink.check_empty(context, Extent::SoFar)
            })?;
            self.start_over(Unsaved::Begun { over: content::value(tree, &self.file)? });
            return Ok(());
        }
        let before = self.input().map(|input| input.bytes().len());
        self.unsaved.resize(size, || Ok(contents.read(tree, &self.file)?.bytes.to_vec()))?;
        if self.input().is_some_and(|input| Some(input.bytes().len()) != before) {
            self.sink.note_cut(size);
            self.recorder.note_change(size);
        }
        Ok(())
    }

    /// Gives up a value that was begun and not written, and says whether there was one.
    pub fn cancel_begun(&mut self) -> bool {
        let is_begun = matches!(self.unsaved, Unsaved::Begun { .. });
        if is_begun {
            self.unsaved = Unsaved::Clean(Some(Vec::new()));
            self.recorder.clear();
        }
        is_begun
    }

    /// Has what is saved so far stand, whatever becomes of the bytes that follow.
    pub fn keep_saved_parts(&mut self) {
        self.saved_parts.clear();
    }

    /// Without an offset, it appends. `unlocked` says whether the map could be locked just now.
    pub fn write(
        &mut self,
        tree: &mut Tree<'_>,
        contents: &Contents,
        caller: &Caller,
        offset: Option<u64>,
        data: &[u8],
        unlocked: Result<()>,
    ) -> Result<()> {
        // A task is one word, so a write at its start is the whole of a new one.
        if self.is_task() && offset == Some(0) && (self.has_written || !self.is_stale(tree)) {
            self.start_over(Unsaved::Begun { over: None });
        }
        match &self.unsaved {
            Unsaved::Refused(error) => return Err(error.clone().reported()),
            // If this process is killed now, the old value is better than none.
            Unsaved::Begun { .. } => self.recorder.clear(),
            _ => {}
        }
        self.has_written = true;
        if matches!(self.file.role, Role::Outline(_)) {
            self.author.note(caller);
        }
        unlocked
            .and_then(|()| self.accept(tree, contents, offset, data))
            .inspect_err(|error| self.refuse(tree, error))
    }

    fn is_stale(&self, tree: &mut Tree<'_>) -> bool {
        self.expects.is_some()
            && content::value(tree, &self.file).is_ok_and(|value| value != self.expects)
    }

    fn accept(
        &mut self,
        tree: &mut Tree<'_>,
        contents: &Contents,
        mut offset: Option<u64>,
        data: &[u8],
    ) -> Result<()> {
        if offset.is_some() && self.is_stale(tree) {
            return Err(Error::ChangedSinceOpen);
        }
        if let (None, Role::Image(_), Unsaved::Clean(_)) = (offset, &self.file.role, &self.unsaved)
        {
            offset = Some(contents.size(tree, &self.file)?);
        }
        let length = self.unsaved.end_of(None, 0);
        let end = self.unsaved.end_of(offset, data.len());
        if end > self.sink.capacity().0 {
            return Err(self.sink.capacity().1);
        }
        if length == 0 || end / ROOM_STEP > length / ROOM_STEP {
            self.room = tree.check_room(tree.place(self.file.dir)?.map, 2 * end)?;
        }
        tree.note_write(self.file.dir);
        let new = self
            .unsaved
            .write(offset, data, || Ok(contents.read(tree, &self.file)?.bytes.to_vec()))?;
        self.recorder.note_change(new.start);
        match self
            .with_sink(tree, contents, |sink, context, input| sink.check(context, input, new))?
        {
            Due::Now(length) => {
                self.unsaved.cut(length);
                self.save(tree, contents, Moment::Complete)
            }
            // Only a save can tell whether there is room, and a shell does not hear an error from `close`.
            Due::Later if self.room == Room::Tight => match self.save(tree, contents, Moment::Sync)
            {
                Err(error) if self.may_mend(&error) => Ok(()),
                outcome => outcome,
            },
            Due::Later => Ok(()),
        }
    }

    fn may_mend(&self, error: &Error) -> bool {
        self.sink.may_mend(error, self.input().map_or(&[], Input::bytes))
    }

    /// Saves what is due at this moment, and records the rest.
    pub fn commit(
        &mut self,
        tree: &mut Tree<'_>,
        contents: &Contents,
        moment: Moment,
    ) -> Result<()> {
        match &self.unsaved {
            Unsaved::Clean(_) | Unsaved::Refused(_) => return Ok(()),
            Unsaved::Begun { over }
                if moment == Moment::Last || moment != Moment::Sync && self.creates_a_task =>
            {
                // On a disk, a save or a deletion that came after the truncation would stand too.
                let is_outlived = tree.inodes.get(self.file.dir).is_err()
                    || content::value(tree, &self.file).is_ok_and(|value| value != *over);
                if is_outlived {
                    self.start_over(Unsaved::Clean(None));
                    return Ok(());
                }
                self.save_or_give_up(tree, contents, moment)?;
            }
            // Only a field or a property means anything when it is empty.
            Unsaved::Begun { over } => {
                let is_a_value = over.as_ref().is_some_and(|over| !over.is_empty());
                let allowed = self.with_sink(tree, contents, |sink, context, _| {
                    sink.check_empty(context, Extent::Whole)
                });
                if allowed.is_err() || !is_a_value {
                    // This may be a shell's close before its write, so a refusal is not for `errors`.
                    return if moment == Moment::Sync {
                        Ok(())
                    } else {
                        allowed.map_err(Error::reported)
                    };
                }
            }
            Unsaved::Writing(_) | Unsaved::Appending(_) => {
                self.save_or_give_up(tree, contents, moment)?
            }
        }
        match self.unsaved.input().filter(|_| moment != Moment::Last) {
            Some(input) => self.recorder.record(tree, &self.file, input, moment == Moment::Sync),
            None => {
                self.recorder.clear();
                Ok(())
            }
        }
    }

    /// After a failure it waits for more bytes or, if none could help, puts these into `lost+found`.
    fn save_or_give_up(
        &mut self,
        tree: &mut Tree<'_>,
        contents: &Contents,
        moment: Moment,
    ) -> Result<()> {
        let Err(error) = self.save(tree, contents, moment) else { return Ok(()) };
        if moment != Moment::Last && self.may_mend(&error) {
            return if moment == Moment::Sync { Ok(()) } else { Err(error.reported()) };
        }
        let bytes = self.input().map_or(&[][..], Input::bytes);
        let is_saved_already = contents.read(tree, &self.file).is_ok_and(|saved| {
            bytes.strip_prefix(&*saved.bytes).is_some_and(|rest| rest.iter().all(|&byte| byte == 0))
        });
        tree.keep_lost(self.path.clone(), if is_saved_already { &[] } else { bytes }, &error);
        // The whole lines of an outline stand, even if what follows them is cut.
        if matches!(self.file.role, Role::Outline(_)) {
            self.saved_parts.clear();
        }
        self.refuse(tree, &error);
        Err(error.reported())
    }

    /// Saves a whole value at once, as a rename onto the file asks. A refusal keeps nothing of it.
    pub fn replace(
        &mut self,
        tree: &mut Tree<'_>,
        contents: &Contents,
        bytes: &[u8],
        author: SoleProcess,
    ) -> Result<()> {
        self.start_over(Unsaved::Writing(bytes.into()));
        self.author = author;
        self.save(tree, contents, Moment::Last).inspect_err(|error| self.refuse(tree, error))?;
        self.saved_parts.clear();
        Ok(())
    }

    /// Gives up the value that is being written: the old one stays, or comes back.
    pub fn refuse(&mut self, tree: &mut Tree<'_>, error: &Error) {
        self.unsaved = Unsaved::Refused(error.clone());
        self.recorder.clear();
        if let Some(Transient::Created(_)) = tree.transient(self.file.dir, self.file.role.name()) {
            tree.take_transient(self.file.dir, self.file.role.name());
        }
        let parts = std::mem::take(&mut self.saved_parts);
        if let Err(error) = invalidate::take_back(tree, self.file.dir, &parts) {
            tree.report(self.path.clone(), &error);
        }
    }

    fn save(&mut self, tree: &mut Tree<'_>, contents: &Contents, moment: Moment) -> Result<()> {
        let due = self.with_sink(tree, contents, |sink, context, input| {
            sink.complete_prefix(context, input, moment)
        });
        let Some(length) = due? else { return Ok(()) };
        if let Some(Input::Whole(bytes)) = self.input()
            && saved::is_copied_sum(tree, &self.file, bytes)?
        {
            self.unsaved.mark_saved(length);
            return Ok(());
        }
        tree.note_write(self.file.dir);
        let outcome = self.with_sink(tree, contents, |sink, context, input| {
            sink.save(context, input.prefix(length))
        });
        // Its writer is told to read the outline again, which must then be as the map has it.
        if let Err(Error::Outline(outline::Error::GoesBack | outline::Error::Conflict { .. })) =
            outcome
        {
            saved::set_echo(tree, contents, &self.file, None)?;
        }
        let mut outcome = outcome?;
        outcome.notices.retain(|notice| self.notices.insert(notice.to_string()));
        // An append that is saved stands by itself, whatever becomes of the next.
        if let Some(Input::Whole(_)) = self.input() {
            self.note_saved_part(&outcome.applied);
        }
        self.unsaved.mark_saved(length);
        self.recorder.clear();
        saved::show(tree, contents, &self.file, &self.path, outcome)?;
        if self.expects.is_some() {
            self.expects = content::value(tree, &self.file)?;
        }
        Ok(())
    }

    fn note_saved_part(&mut self, applied: &Applied) {
        match self.saved_parts.last_mut() {
            _ if !applied.changed() => {}
            Some(last) if last.after.revision() == applied.before.revision() => {
                *last = Applied { before: last.before.clone(), after: applied.after.clone() }
            }
            _ => self.saved_parts.push(applied.clone()),
        }
    }
}
