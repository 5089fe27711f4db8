//! Renaming files. Onto a file of a map it is a save; away from one it changes nothing.
//!
//! The inode travels with the name, as the kernel assumes, and takes on the role of its new place.

use super::Spot;
use crate::document::Edit;
use crate::vfs::buffer::{Buffer, Pending};
use crate::vfs::content::Bytes;
use crate::vfs::control::listed_tag;
use crate::vfs::create::Destiny;
use crate::vfs::file::FileState;
use crate::vfs::inode::{Inode, Key, Role};
use crate::vfs::op::Op;
use crate::vfs::overlay::{Extra, Prior};
use crate::vfs::save::Source;
use crate::vfs::{Error, Ino, Result};
use crate::views::safe_name;

impl Op<'_> {
    pub(super) fn rename_file(
        &mut self,
        from: Spot<'_>,
        ino: Ino,
        to: Spot<'_>,
        there: Option<Ino>,
    ) -> Result<()> {
        let (_, role) = self.file(ino)?;
        if role != Role::Scratch {
            self.check_may_remove(from.dir, role)?;
        }
        if role == Role::Image
            && from.dir == to.dir
            && crate::views::names::has_image_extension(to.name)
        {
            self.add_alias(to.dir, to.name, ino);
            return Ok(());
        }
        let destiny =
            self.destiny_at(to, there, role == Role::Scratch && from.name.starts_with('.'))?;
        if (role, destiny) == (Role::Tag, Destiny::Saved(Role::Tag)) && from.dir == to.dir {
            return self.rename_tag(from, ino, to);
        }
        let bytes = self.content(ino)?;
        let displaced = there.map(|there| (there, self.content_if_open(there)));
        let stand_in = self.deliver(ino, &bytes, to, destiny)?;
        if role == Role::Image && destiny == Destiny::Saved(Role::Image) {
            // An image is a thing rather than a value, so this is a move.
            let (_, id) = self.node_at(from.dir)?;
            self.apply(from.dir, |_| Ok(Edit::SetImage { id, image: None }.into()))?;
        }
        self.vacate(from, ino)?;
        if let Some((there, content)) = displaced {
            self.take_extra_of(to, there);
            self.detach(there, content)?;
        }
        self.settle_in(ino, role, &bytes, to, destiny, stand_in)
    }

    pub(super) fn exchange_files(
        &mut self,
        from: Spot<'_>,
        ino: Ino,
        to: Spot<'_>,
        there: Ino,
    ) -> Result<()> {
        let (roles, bytes) =
            ([self.file(ino)?.1, self.file(there)?.1], [self.content(ino)?, self.content(there)?]);
        let destinies =
            [self.destiny_at(to, Some(there), false)?, self.destiny_at(from, Some(ino), false)?];
        let first = self.deliver(ino, &bytes[0], to, destinies[0])?;
        let second = self.deliver(there, &bytes[1], from, destinies[1]).inspect_err(|_| {
            // It is what the file had a moment ago, so only the disk could refuse it.
            drop(self.deliver(there, &bytes[1], to, destinies[0]));
        })?;
        self.vacate(from, ino)?;
        self.vacate(to, there)?;
        self.settle_in(ino, roles[0], &bytes[0], to, destinies[0], first)?;
        self.settle_in(there, roles[1], &bytes[1], from, destinies[1], second)
    }

    fn destiny_at(&mut self, to: Spot<'_>, there: Option<Ino>, is_copier: bool) -> Result<Destiny> {
        match there.map(|there| self.file(there)).transpose()? {
            Some((_, Role::View(_) | Role::Search)) => Err(Error::Generated),
            _ => self.destiny(to.dir, to.name, false, is_copier),
        }
    }

    /// Saves the bytes as the file at `to`, through a stand-in, so that a refusal leaves both files
    /// as they were. Gives the state that the renamed file is to have there.
    fn deliver(
        &mut self,
        ino: Ino,
        bytes: &Bytes,
        to: Spot<'_>,
        destiny: Destiny,
    ) -> Result<FileState> {
        let Destiny::Saved(role) = destiny else {
            self.check_may_scratch(to.dir, destiny.class())?;
            return Ok(FileState::default());
        };
        self.writable(self.place(to.dir)?.map)?;
        let prior = match self.extra(to.dir, to.name) {
            Some(Extra::Absent { prior, .. }) => Prior::clone(prior),
            _ => Prior::default(),
        };
        let predecessor = self.state.files.get(&ino).and_then(|file| file.predecessor.clone());
        let state = FileState {
            name: to.name.into(),
            model: prior.model,
            is_copy: prior.is_copy,
            predecessor,
            ..FileState::default()
        };
        // A file that is renamed while it is still open and empty is about to be written.
        if bytes.is_empty() && self.state.handles.writers(ino) > 0 {
            return Ok(FileState {
                buffer: Some(Buffer { pending: Pending::Truncation, ..Buffer::default() }),
                ..state
            });
        }
        let stand_in = self.state.inodes.add(Inode::File { dir: to.dir, role });
        self.state.files.insert(stand_in, state);
        let saved = self.save(stand_in, Source::Whole { bytes, expects: None });
        let state = self.state.files.remove(&stand_in).unwrap_or_default();
        self.drop_file(stand_in);
        if saved.is_err() {
            self.take_prior(to.dir, to.name);
            self.take_back(to.dir, prior.cleared.as_slice());
        }
        saved.map(|_| FileState { is_copy: false, ..state })
    }

    /// Frees the old name. If the map has a file of that name, it is back after a moment.
    fn vacate(&mut self, from: Spot<'_>, ino: Ino) -> Result<()> {
        let (_, role) = self.file(ino)?;
        self.state.inodes.unbind(from.dir, &role.key(from.name), ino);
        if self.take_extra_of(from, ino) || role == Role::Scratch {
            return Ok(());
        }
        self.make_absent(from.dir, from.name, Prior::default());
        Ok(())
    }

    fn take_extra_of(&mut self, spot: Spot<'_>, ino: Ino) -> bool {
        let is_its = matches!(self.extra(spot.dir, spot.name), Some(Extra::Scratch { ino: own } | Extra::Alias { ino: own, .. }) if *own == ino);
        is_its && self.take_extra(spot.dir, spot.name).is_some()
    }

    /// Gives the inode its new name and role. Whoever has it open goes on writing to it there.
    fn settle_in(
        &mut self,
        ino: Ino,
        old_role: Role,
        bytes: &[u8],
        to: Spot<'_>,
        destiny: Destiny,
        mut state: FileState,
    ) -> Result<()> {
        let old = self.state.files.remove(&ino).unwrap_or_default();
        let (last_writer, was_unsaved) = old.buffer.map_or((None, false), |buffer| {
            (buffer.last_writer, buffer.pending != Pending::Nothing)
        });
        for handle in self.state.handles.on_mut(ino) {
            (handle.expects, handle.landed) = (None, Vec::new());
            handle.tail.clear();
        }
        self.touch(ino);
        // The kernel has moved the name with the lifetime that it had in its old role.
        self.stale.names.push((to.dir, to.name.into()));
        let Destiny::Saved(role) = destiny else {
            let buffer = Some(Buffer {
                bytes: bytes.into(),
                pending: Pending::Writes,
                last_writer,
                ..Buffer::default()
            });
            self.state
                .files
                .insert(ino, FileState { buffer, predecessor: old.predecessor, ..state });
            self.state.inodes.set(ino, Inode::File { dir: to.dir, role: Role::Scratch });
            self.become_scratch(to.dir, to.name, ino, destiny);
            if let Some(scratch) =
                self.state.files.get_mut(&ino).and_then(|file| file.scratch.as_mut())
            {
                scratch.is_written = if old_role == Role::Scratch {
                    old.scratch.is_some_and(|old| old.is_written)
                } else {
                    was_unsaved
                };
            }
            return Ok(());
        };
        if self.state.handles.writers(ino) > 0 {
            state.buffer.get_or_insert_with(|| Buffer {
                bytes: bytes.into(),
                last_writer,
                ..Buffer::default()
            });
        }
        self.state.files.insert(ino, state);
        self.take_prior(to.dir, to.name);
        // While the name was absent, a field may have kept its own number, which must now give way.
        let key = role.key(to.name);
        if let Some(unused) = self
            .state
            .inodes
            .find(to.dir, &key)
            .filter(|&unused| unused != ino && key != Key::File(Role::Image))
        {
            self.detach(unused, None)?;
        }
        self.state.inodes.set(ino, Inode::File { dir: to.dir, role });
        if role == Role::Image {
            self.add_alias(to.dir, to.name, ino);
        }
        if role != Role::Image || crate::views::names::is_image_name(to.name) {
            self.state.inodes.bind(to.dir, key, ino);
        }
        Ok(())
    }

    fn rename_tag(&mut self, from: Spot<'_>, ino: Ino, to: Spot<'_>) -> Result<()> {
        self.apply(from.dir, |now| {
            let name = listed_tag(&now.document, from.name).ok_or(Error::NotFound)?.name().into();
            Ok(Edit::RenameTag { name, to: safe_name::to_title(to.name) }.into())
        })?;
        self.state.inodes.unbind(from.dir, &Role::Tag.key(from.name), ino);
        self.state.inodes.bind(to.dir, Role::Tag.key(to.name), ino);
        self.state.files.entry(ino).or_default().name = to.name.into();
        Ok(())
    }
}
