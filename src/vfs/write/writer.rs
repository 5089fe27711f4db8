//! One handle's way from bytes to a change: its draft, its sink, and what happens if it is refused.
//!
//! Shells flush between truncating and writing, so a truncation alone is saved only at the release.

use std::sync::Arc;

use super::bases::{Author, Bases};
use super::copying;
use super::draft::{Draft, Input};
use super::field::ValueSink;
use super::image::ImageSink;
use super::outline::OutlineSink;
use super::sink::{Context, Due, Moment, Saved, Sink};
use super::special::{PictureSink, RemoverSink};
use crate::document::Part;
use crate::library::Applied;
use crate::vfs::caller::Caller;
use crate::vfs::error::{Error, Result};
use crate::vfs::habits::{self, Class};
use crate::vfs::read::content::{self, Contents};
use crate::vfs::read::echoes::{Content, Echo};
use crate::vfs::read::views::token_key;
use crate::vfs::timing;
use crate::vfs::tree::copies::Sign;
use crate::vfs::tree::inodes::{File, Inode, Role, View};
use crate::vfs::tree::namespace::Tree;
use crate::vfs::tree::transients::{Deadline, Removed, Transient};
use crate::vfs::tree::{invalidate, lookup, retitle};
use crate::views::fields::{Extent, Field};
use crate::views::properties::Property;
use crate::views::{names, outline};

/// How much a file may grow before the free space is checked again.
const ROOM_STEP: usize = 8 << 10;

pub struct Writer {
    pub file: File,
    pub draft: Draft,
    pub author: Author,
    sink: Box<dyn Sink>,
    /// Who opened it or wrote to it last.
    caller: Caller,
    /// The value when it was opened or last saved, unless it has truncated that away.
    expects: Option<String>,
    /// The changes on the way to this value, to be taken back if the rest of it is refused.
    landed: Vec<Applied>,
    has_written: bool,
    /// It has written any value, which another process may have done if the handle is shared.
    was_ever_written: bool,
    /// For reporting what was written to a file whose node has gone.
    path: String,
}

impl Writer {
    /// `removed` is what the file had before it was removed, if that was just now.
    pub fn new(
        tree: &mut Tree<'_>,
        bases: &Arc<Bases>,
        file: File,
        caller: &Caller,
        removed: Removed,
    ) -> Result<Self> {
        let is_copied_picture = |tree: &mut Tree<'_>| {
            file.role == Role::View(View::Picture)
                && tree.maps.get(file.dir).is_ok()
                && copying::may_be_copying(tree, file.dir, caller)
        };
        if matches!(file.role, Role::View(_) | Role::Search(_)) && !is_copied_picture(tree) {
            return Err(Error::Generated);
        }
        let place = tree.place(file.dir)?;
        tree.check_room(place.map, 0)?;
        let sink: Box<dyn Sink> = match (&file.role, place.node) {
            (Role::Image(name), Some(_))
                if !names::is_image_name(name) && lookup::image(tree, file.dir).is_some() =>
            {
                return Err(Error::HasImage);
            }
            (Role::Image(name), Some(node)) => {
                Box::new(ImageSink { node, may_replace: names::is_image_name(name) })
            }
            (Role::Outline(detail), _) => {
                Box::new(OutlineSink::new(place, *detail, token_key(tree, place)?, bases.clone()))
            }
            (Role::Field(_) | Role::Property(_) | Role::Tag(_), node) => {
                Box::new(ValueSink { node, role: file.role.clone(), model: removed.model })
            }
            (Role::Remover, Some(node)) => Box::new(RemoverSink(node)),
            (Role::View(_), _) => Box::new(PictureSink),
            _ => return Err(Error::Generated),
        };
        Ok(Self {
            draft: Draft::Clean(None),
            author: Author::default(),
            sink,
            caller: caller.clone(),
            expects: content::value(tree, &file)?,
            landed: removed.cleared.into_iter().collect(),
            has_written: false,
            was_ever_written: false,
            path: lookup::path_of(tree, file.dir, Some(file.role.name())),
            file,
        })
    }

    /// Runs `work` on the sink and the draft, with the map as it is now.
    fn with_sink<T>(
        &mut self,
        tree: &mut Tree<'_>,
        contents: &Contents,
        work: impl FnOnce(&mut dyn Sink, &Context<'_>, Input<'_>) -> Result<T>,
    ) -> Result<T> {
        let map = tree.place(self.file.dir)?.map;
        let (live, snapshot, echo) =
            (tree.writable(map)?, tree.snapshot(map)?, contents.echo(tree, &self.file));
        let context = Context {
            map: &live,
            snapshot: &snapshot,
            policy: tree.library.policy(),
            author: &self.author,
            echo: echo.as_ref().map(|echo| &*echo.bytes),
            expects: self.expects.as_deref(),
        };
        work(&mut *self.sink, &context, self.draft.input().unwrap_or(Input::Whole(&[])))
    }

    /// Begins another value. What was saved before is one of its own, but a removal that this file follows is not.
    fn start_over(&mut self, over: Option<String>) {
        if std::mem::take(&mut self.has_written) {
            self.landed.clear();
        }
        self.sink.start_over();
        (self.draft, self.expects) = (Draft::Truncated { over }, None);
    }

    pub fn truncate(
        &mut self,
        tree: &mut Tree<'_>,
        contents: &Contents,
        size: usize,
    ) -> Result<()> {
        if size > self.sink.capacity().0 {
            return Err(self.sink.capacity().1);
        }
        if size > 0 {
            let before = self.draft.input().map(|input| input.bytes().len());
            self.draft.resize(size, || Ok(contents.read(tree, &self.file)?.bytes.to_vec()))?;
            if self.draft.input().is_some_and(|input| Some(input.bytes().len()) != before) {
                self.sink.note_cut(size);
            }
            return Ok(());
        }
        self.with_sink(tree, contents, |sink, context, _| {
            sink.check_empty(context, Extent::SoFar)
        })?;
        self.start_over(content::value(tree, &self.file)?);
        Ok(())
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
        if self.file.role == Role::Field(Field::Task)
            && offset == Some(0)
            && (self.has_written || !self.is_stale(tree))
        {
            self.start_over(None);
        }
        if let Draft::Refused(error) = &self.draft {
            return Err(error.clone().reported());
        }
        (self.caller, self.has_written, self.was_ever_written) = (caller.clone(), true, true);
        let offset = offset.filter(|&offset| !self.is_shared_append(tree, contents, offset));
        if matches!(self.file.role, Role::Outline(_)) {
            self.author.note_write(caller);
        }
        unlocked
            .and_then(|()| self.accept(tree, contents, offset, data))
            .inspect_err(|error| self.refuse(tree, error))
    }

    /// Where no write says that it appends, one does that starts at the end of what is saved.
    fn is_shared_append(&self, tree: &mut Tree<'_>, contents: &Contents, offset: u64) -> bool {
        tree.habits.merges_opens
            && matches!(self.file.role, Role::Field(_) | Role::Property(_) | Role::Outline(_))
            && matches!(self.draft, Draft::Clean(None) | Draft::Appending(_))
            && contents
                .size(tree, &self.file)
                .is_ok_and(|size| size + self.draft.end_of(None, 0) as u64 == offset)
    }

    pub fn is_unused(&self) -> bool {
        !self.was_ever_written
    }

    /// Makes a shared handle ready for the next process, unless something is unsaved.
    pub fn hand_over(&mut self) {
        if self.draft.input().is_none() {
            self.start_over(None);
            self.draft = Draft::Clean(None);
        }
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
        if let (None, Role::Image(_), Draft::Clean(_)) = (offset, &self.file.role, &self.draft) {
            offset = Some(contents.size(tree, &self.file)?);
        }
        let (length, end) = (self.draft.end_of(None, 0), self.draft.end_of(offset, data.len()));
        if end > self.sink.capacity().0 {
            return Err(self.sink.capacity().1);
        }
        if length == 0 || end / ROOM_STEP > length / ROOM_STEP {
            tree.check_room(tree.place(self.file.dir)?.map, 2 * end)?;
        }
        tree.note_write(self.file.dir);
        let new = self
            .draft
            .write(offset, data, || Ok(contents.read(tree, &self.file)?.bytes.to_vec()))?;
        match self
            .with_sink(tree, contents, |sink, context, input| sink.check(context, input, new))?
        {
            Due::Later => Ok(()),
            Due::Now(length) => {
                if let Draft::Writing(bytes) = &mut self.draft {
                    bytes.truncate(length);
                }
                self.save(tree, contents, Moment::OpenersClose)
            }
        }
    }

    /// Saves what is due at this moment. After a failure it waits for more bytes, or gives these up.
    pub fn settle(
        &mut self,
        tree: &mut Tree<'_>,
        contents: &Contents,
        moment: Moment,
    ) -> Result<()> {
        if let Draft::Truncated { over } = &self.draft {
            // The next node of a copy may depend on this one having no task.
            let is_last = moment == Moment::Last
                || moment != Moment::Sync
                    && self.file.role == Role::Field(Field::Task)
                    && copying::is_copying(tree, self.file.dir, &self.caller);
            if !is_last {
                return match moment {
                    Moment::Sync => Ok(()),
                    // This may be a shell's flush, which hears nothing, or the close of `truncate`, which does.
                    _ => self.check_may_stay_empty(tree, contents).map_err(Error::reported),
                };
            }
            // On a disk, a save or a deletion that came after the truncation would stand too.
            let is_outlived = tree.inodes.get(self.file.dir).is_err()
                || content::value(tree, &self.file).is_ok_and(|value| value != *over);
            // A claimant whom the NFS client gave another's error has truncated, and never writes.
            let is_a_losers = tree.habits.merges_opens
                && self.was_ever_written
                && self.file.role == Role::Field(Field::Task)
                && over.as_deref() == Some("doing\n");
            if is_outlived || is_a_losers {
                self.draft = Draft::Clean(None);
            }
        }
        if self.draft.input().is_none() {
            return Ok(());
        }
        let Err(error) = self.save(tree, contents, moment) else { return Ok(()) };
        let bytes = self.draft.input().map_or(&[][..], Input::bytes);
        if moment != Moment::Last && self.sink.may_mend(&error, bytes) {
            return if moment == Moment::Sync { Ok(()) } else { Err(error.reported()) };
        }
        let is_saved_already = contents.read(tree, &self.file).is_ok_and(|saved| {
            bytes.strip_prefix(&*saved.bytes).is_some_and(|rest| rest.iter().all(|&byte| byte == 0))
        });
        tree.keep_lost(self.path.clone(), if is_saved_already { &[] } else { bytes }, &error);
        // The whole lines of an outline stand, even if what follows them is cut.
        if matches!(self.file.role, Role::Outline(_)) {
            self.landed.clear();
        }
        self.refuse(tree, &error);
        Err(error.reported())
    }

    pub fn check_may_stay_empty(&mut self, tree: &mut Tree<'_>, contents: &Contents) -> Result<()> {
        self.with_sink(tree, contents, |sink, context, _| sink.check_empty(context, Extent::Whole))
    }

    /// Saves a whole value at once, as a rename onto the file asks. A refusal keeps nothing of it.
    pub fn replace(
        &mut self,
        tree: &mut Tree<'_>,
        contents: &Contents,
        bytes: &[u8],
    ) -> Result<()> {
        self.start_over(None);
        self.draft = Draft::Writing(bytes.into());
        self.save(tree, contents, Moment::Last).inspect_err(|error| self.refuse(tree, error))?;
        self.landed.clear();
        Ok(())
    }

    /// Gives up the value that is being written: the old one stays, or comes back.
    fn refuse(&mut self, tree: &mut Tree<'_>, error: &Error) {
        self.draft = Draft::Refused(error.clone());
        if let Some(Transient::Created(_)) = tree.transient(self.file.dir, self.file.role.name()) {
            tree.take_transient(self.file.dir, self.file.role.name());
        }
        if let Err(error) =
            invalidate::take_back(tree, self.file.dir, &std::mem::take(&mut self.landed))
        {
            tree.report(self.path.clone(), &error);
        }
    }

    fn save(&mut self, tree: &mut Tree<'_>, contents: &Contents, moment: Moment) -> Result<()> {
        self.author.swap = swap_beside(tree, &self.file);
        let Some(length) = self.with_sink(tree, contents, |sink, context, input| {
            sink.complete_prefix(context, input, moment)
        })?
        else {
            return Ok(());
        };
        let (file, mut is_anothers_outline) = (self.file.clone(), false);
        if let Some(Input::Whole(bytes)) = self.draft.input().map(|input| input.prefix(length)) {
            is_anothers_outline = copying::is_anothers_outline(tree, &file, bytes, &self.caller)?;
            if is_anothers_outline
                && copying::hold_outline(tree, file.dir, bytes, &self.author, &self.caller)?
                || copying::hold_task(tree, &file, bytes, &self.caller)?
            {
                // Beside nodes, another map's outline would be edited in place of their own.
                let has_nodes = is_anothers_outline && tree.document(file.dir)?.node_count() > 0;
                let echo = (!has_nodes).then(|| Content { bytes: bytes.into(), text: None });
                set_echo(tree, contents, &file, echo)?;
                self.draft.mark_saved(length);
                return Ok(());
            }
        }
        tree.note_write(file.dir);
        let saved = self.with_sink(tree, contents, |sink, context, input| {
            sink.save(context, input.prefix(length))
        });
        // Its writer is told to read the outline again, which must then be as the map has it.
        if let Err(Error::OutlineGoesBack | Error::Outline(outline::Error::Conflict { .. })) = saved
        {
            set_echo(tree, contents, &file, None)?;
        }
        let saved = saved?;
        if let Some(Input::Whole(bytes)) = self.draft.input() {
            if is_anothers_outline {
                copying::note_outline(
                    tree,
                    file.dir,
                    &bytes[..length],
                    Some(saved.applied.clone()),
                );
            }
            // An append that is saved stands by itself, whatever becomes of the next.
            self.note_landed(&saved.applied);
        }
        // On a shared handle, what follows a complete value may be another process's.
        if tree.habits.merges_opens && !habits::is_piece(length) {
            self.landed.clear();
        }
        self.draft.mark_saved(length);
        self.show(tree, contents, saved)
    }

    fn note_landed(&mut self, applied: &Applied) {
        match self.landed.last_mut() {
            _ if !applied.changed() => {}
            Some(last) if last.after.revision() == applied.before.revision() => {
                last.after = applied.after.clone()
            }
            _ => self.landed.push(applied.clone()),
        }
    }

    fn show(
        &mut self,
        tree: &mut Tree<'_>,
        contents: &Contents,
        Saved { applied, echo, notices }: Saved,
    ) -> Result<()> {
        let (File { dir, role }, map) = (&self.file, tree.place(self.file.dir)?.map);
        match role {
            Role::Field(Field::Text) if applied.changed() => retitle::show(tree, *dir, &applied)?,
            Role::Property(Property::Marked(Part::Title)) if applied.changed() => {
                let node = lookup::parent(tree, *dir)?;
                retitle::show(tree, node, &applied)?
            }
            _ => invalidate::show(tree, map, Ok(applied.after))?,
        }
        for notice in notices {
            log::warn!("{}: {notice}", self.path);
            tree.report(self.path.clone(), &notice);
        }
        tree.note_write(*dir);
        match role {
            Role::Remover => return Ok(()),
            Role::View(_) => return copying::confirm(tree, *dir, &self.caller, Sign::Picture),
            Role::Image(name) => {
                lookup::image(tree, *dir)
                    .map(|(stored, _)| tree.take_transient(*dir, &names::image_name(&stored)));
                let ino = tree.inodes.number(Inode::File(self.file.clone()));
                tree.set_transient(
                    *dir,
                    name,
                    Transient::Alias(ino),
                    Deadline::After(timing::PAUSE),
                );
            }
            Role::Tag(name) => drop(tree.take_transient(*dir, name)),
            _ => {}
        }
        if self.expects.is_some() {
            self.expects = content::value(tree, &self.file)?;
        }
        set_echo(tree, contents, &self.file, echo)
    }
}

/// Has the file read as it was written. A title or a note does so until it changes.
fn set_echo(
    tree: &mut Tree<'_>,
    contents: &Contents,
    file: &File,
    content: Option<Content>,
) -> Result<()> {
    let lasts = matches!(
        file.role,
        Role::Field(Field::Text | Field::Note) | Role::Property(Property::Marked(_))
    );
    let (map, until) = (tree.place(file.dir)?.map, (!lasts).then(|| tree.now() + timing::PAUSE));
    if content.is_some() || contents.echo(tree, file).is_some() {
        tree.touch(tree.inodes.number(Inode::File(file.clone())));
    }
    let echo = content.map(|content| {
        Ok::<_, Error>(Echo { content, map, spells: content::fingerprint(tree, file)?, until })
    });
    contents.echoes.set(file, echo.transpose()?);
    Ok(())
}

/// The swap file that an editor keeps for an outline.
fn swap_beside(tree: &Tree<'_>, file: &File) -> Option<crate::vfs::attr::Ino> {
    let names = matches!(file.role, Role::Outline(_))
        .then(|| tree.transients.in_folder(file.dir, tree.now()))?;
    let swap = |(name, what): (String, Transient)| match what {
        Transient::Scratch { ino, class: Class::Swap, .. } if name.contains(file.role.name()) => {
            Some(ino)
        }
        _ => None,
    };
    let swaps: Vec<_> = names.into_iter().filter_map(swap).collect();
    // With two editors, either could be saving.
    swaps.iter().min().copied().filter(|_| swaps.len() == 1)
}
