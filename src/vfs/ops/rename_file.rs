//! Renaming files. Onto a file of a map it is a save; away from one it changes nothing.
//!
//! The inode travels with the name, as the kernel assumes, and takes on the role of its new place.

use super::create::{self, Purpose};
use super::file::{self, Opening};
use super::files::{self, Files};
use super::{move_image, reading};
use crate::document::Edit;
use crate::vfs::attr::Ino;
use crate::vfs::caller::Caller;
use crate::vfs::error::{Error, Result};
use crate::vfs::habits::Class;
use crate::vfs::timing;
use crate::vfs::tree::control::listed_tag;
use crate::vfs::tree::inodes::{File, Inode, Role};
use crate::vfs::tree::invalidate;
use crate::vfs::tree::lookup::{self, Name};
use crate::vfs::tree::namespace::Tree;
use crate::vfs::tree::transients::{Deadline, Removed, Transient};
use crate::vfs::write::handles::Open;
use crate::vfs::write::scratch::ScratchFile;
use crate::vfs::write::writer::{Progress, Writer};
use crate::views::{names, safe_name};

/// A file on its way to another name.
struct Move<'a> {
    from: Name<'a>,
    to: Name<'a>,
    ino: Ino,
    role: Role,
    purpose: Purpose,
    content: ScratchFile,
    /// It is open for writing.
    is_open: bool,
    /// The file at the new name gets the old one.
    is_exchanged: bool,
}

impl<'a> Move<'a> {
    fn new(
        tree: &mut Tree<'_>,
        files: &Files,
        (from, ino): (Name<'a>, Ino),
        to: Name<'a>,
        caller: &Caller,
    ) -> Result<Self> {
        let file = tree.inodes.file(ino)?;
        if file.role != Role::Scratch {
            files::check_may_remove(tree, &file)?;
        }
        let purpose = match (&file.role, create::purpose(tree, to, Opening::default(), caller)) {
            (Role::Tag(_), Ok(Purpose::Scratch(_)))
                if from.dir == to.dir && !to.name.starts_with(['.']) && !to.name.ends_with('~') =>
            {
                Purpose::Saved(Role::Tag(to.name.into()))
            }
            (_, purpose) => purpose?,
        };
        let content = match files.scratch.get(ino) {
            Some(content) => content,
            None => {
                let bytes = reading::written(tree, files, ino)?;
                let is_backed_up = *files.contents.read(tree, &file)?.bytes == bytes;
                ScratchFile { bytes, is_backed_up, ..ScratchFile::default() }
            }
        };
        let is_open = files.handles.on(ino).iter().any(Open::may_write);
        Ok(Self { from, to, ino, role: file.role, purpose, content, is_open, is_exchanged: false })
    }

    /// Saves the bytes as the file at the new name, and gives the writer for those who have it open.
    /// A refusal leaves both files as they were.
    fn deliver(
        &self,
        tree: &mut Tree<'_>,
        files: &Files,
        caller: &Caller,
    ) -> Result<Option<Writer>> {
        let role = match &self.purpose {
            Purpose::Saved(role) => role.clone(),
            Purpose::Scratch(class) => {
                return files.check_may_scratch(tree, self.to.dir, *class).map(|()| None);
            }
        };
        let removed = files::take_removed(tree, self.to);
        let mut writer =
            Writer::new(tree, &files.contents, File { dir: self.to.dir, role }, caller, removed)?;
        match self.content.bytes.is_empty() {
            // A file that is renamed while it is still open and empty is about to be written.
            true if self.is_open => writer.resize(tree, &files.contents, 0)?,
            // An unset field has no value to bring.
            true if matches!(self.role, Role::Field(_) | Role::Property(_)) => {}
            _ if matches!((&self.role, &writer.file().role), (Role::Image(_), Role::Image(_)))
                && !self.is_exchanged =>
            {
                move_image::between(tree, self.from.dir, writer.file(), &self.content.bytes)?
            }
            _ => writer.replace(
                tree,
                &files.contents,
                &self.content.bytes,
                self.content.author.clone(),
            )?,
        }
        Ok(Some(writer))
    }

    /// Frees the old name. If the map has a file of that name, it is back after a moment.
    fn vacate(&self, tree: &mut Tree<'_>, files: &Files) {
        let Name { dir, name } = self.from;
        tree.inodes.unbind(self.ino);
        files.scratch.remove(self.ino);
        match tree.transient(dir, name) {
            Some(Transient::Scratch { .. }) => drop(tree.take_transient(dir, name)),
            Some(_) if !names::is_image_name(name) => drop(tree.take_transient(dir, name)),
            _ => files::mark_removed(tree, self.from, Removed::default()),
        }
    }

    /// Gives the inode its new name and role. Whoever has it open goes on writing to it there.
    fn arrive(self, tree: &mut Tree<'_>, files: &Files, writer: Option<Writer>) -> Result<()> {
        let (Name { dir, name }, ino) = (self.to, self.ino);
        match self.purpose {
            Purpose::Scratch(class) => {
                tree.inodes.set(ino, Inode::File(File { dir, role: Role::Scratch }));
                files.scratch.insert(ino, self.content);
                files::name_scratch(tree, self.to, ino, class);
            }
            Purpose::Saved(role) => {
                let transient = match writer.as_ref().map(Writer::progress) {
                    Some(Progress::Begun) => Transient::Created(ino),
                    _ => Transient::Alias(ino),
                };
                match role {
                    Role::Image(_) => {
                        tree.set_transient(dir, name, transient, Deadline::After(timing::PAUSE))
                    }
                    _ => drop(tree.take_transient(dir, name)),
                }
                tree.inodes.bind(ino, Inode::File(File { dir, role }));
            }
        }
        files.handles.redirect_writers(ino, writer);
        tree.touch(ino);
        // The kernel has moved the name with the lifetime that it had in its old role.
        tree.stale.names.push((dir, name.into()));
        Ok(())
    }
}

pub fn rename(
    tree: &mut Tree<'_>,
    files: &Files,
    (from, ino): (Name<'_>, Ino),
    (to, there): (Name<'_>, Option<Ino>),
    caller: &Caller,
) -> Result<()> {
    let moving = Move::new(tree, files, (from, ino), to, caller)?;
    match (&moving.role, &moving.purpose) {
        (Role::Image(_), Purpose::Saved(Role::Image(_))) if from.dir == to.dir => {
            tree.set_transient(
                to.dir,
                to.name,
                Transient::Alias(ino),
                Deadline::After(timing::PAUSE),
            );
            return Ok(());
        }
        (Role::Tag(_), Purpose::Saved(role @ Role::Tag(_))) if from.dir == to.dir => {
            return rename_tag(tree, from, ino, role);
        }
        _ => {}
    }
    there.map(|there| files.pin(tree, there)).transpose()?;
    let writer = moving.deliver(tree, files, caller)?;
    moving.vacate(tree, files);
    if let Some(there) = there {
        file::cancel_begun(files, there);
        if files.scratch.size(there).is_some() {
            files.drop_scratch(tree, there);
        }
    }
    moving.arrive(tree, files, writer)
}

pub fn exchange(
    tree: &mut Tree<'_>,
    files: &Files,
    (from, ino): (Name<'_>, Ino),
    (to, there): (Name<'_>, Ino),
    caller: &Caller,
) -> Result<()> {
    let first = Move { is_exchanged: true, ..Move::new(tree, files, (from, ino), to, caller)? };
    let mut second =
        Move { is_exchanged: true, ..Move::new(tree, files, (to, there), from, caller)? };
    // If it was a plain rename, no one expects the old value under the temporary name.
    if tree.habits.exchanges_on_rename && second.content.is_backed_up {
        second.purpose = Purpose::Scratch(Class::Backup);
    }
    let mut writer = first.deliver(tree, files, caller)?;
    let other = second.deliver(tree, files, caller).inspect_err(|_| {
        // It is what the file had a moment ago, so only the disk could refuse it.
        if let Some(Err(error)) = writer.as_mut().map(|writer| {
            writer.replace(tree, &files.contents, &second.content.bytes, Default::default())
        }) {
            let path = lookup::path_of(tree, to.dir, Some(to.name));
            tree.keep_lost(path, &second.content.bytes, &error);
        }
    })?;
    first.vacate(tree, files);
    second.vacate(tree, files);
    first.arrive(tree, files, writer)?;
    second.arrive(tree, files, other)
}

fn rename_tag(tree: &mut Tree<'_>, from: Name<'_>, ino: Ino, role: &Role) -> Result<()> {
    invalidate::commit(tree, from.dir, |now| {
        let name = listed_tag(&now.document, from.name).ok_or(Error::NotFound)?.name().into();
        Ok(Edit::RenameTag { name, to: safe_name::to_title(role.name()) }.into())
    })?;
    tree.inodes.unbind(ino);
    tree.inodes.bind(ino, Inode::File(File { dir: from.dir, role: role.clone() }));
    Ok(())
}
