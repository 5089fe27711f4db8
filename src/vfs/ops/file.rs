//! Writing to an open file. Each handle has unsaved bytes of its own, so two writers do not mix theirs.

use std::sync::Arc;

use parking_lot::Mutex;

use super::files::Files;
use crate::vfs::attr::Ino;
use crate::vfs::caller::Caller;
use crate::vfs::error::{Error, Result};
use crate::vfs::habits::Class;
use crate::vfs::timing;
use crate::vfs::tree::inodes::{File, Role};
use crate::vfs::tree::lookup;
use crate::vfs::tree::namespace::Tree;
use crate::vfs::tree::transients::{Removed, Transient};
use crate::vfs::write::handles::{Fh, Handle, Open};
use crate::vfs::write::sink::Moment;
use crate::vfs::write::writer::{Progress, Writer};
use crate::views::fields::Field;

/// The flags of `open` that matter here, and the mode if it creates the file.
#[derive(Clone, Copy, Debug, Default)]
pub struct Opening {
    pub reads: bool,
    pub writes: bool,
    pub truncates: bool,
    pub appends: bool,
    pub is_exclusive: bool,
    pub mode: Option<u32>,
}

/// `removed` is what the file had before it was removed, if it is being created again.
pub fn open_to_write(
    tree: &mut Tree<'_>,
    files: &Files,
    ino: Ino,
    opening: Opening,
    caller: &Caller,
    removed: Removed,
) -> Result<Fh> {
    let file = tree.inodes.file(ino)?;
    if file.role == Role::Scratch {
        if opening.truncates {
            resize_scratch(tree, files, ino, 0)?;
        }
        return Ok(files.handles.add(ino, Handle::ScratchWriter, caller));
    }
    // The kernel would empty its cache under those who are reading. On this error it looks the name
    // up again, and opens the same file under a new number.
    if opening.truncates
        && tree.inodes.is_steady(ino)
        && files.handles.on(ino).iter().any(Open::is_cached)
    {
        files.unbind(tree, ino)?;
        tree.inodes.make_volatile(ino);
        return Err(Error::Gone.reported());
    }
    // After `: > note`, an append may come before the release that would save the empty value.
    let appends_to_a_value = opening.appends && !matches!(file.role, Role::Outline(_));
    let mut writer = Writer::new(tree, &files.contents, file, caller, removed)?;
    if opening.truncates || appends_to_a_value && cancel_begun(files, ino) {
        cancel_begun(files, ino);
        writer.resize(tree, &files.contents, 0)?;
    }
    if tree.inodes.is_steady(ino) {
        tree.inodes.make_volatile(ino);
        tree.stale.inodes.push(ino);
    }
    Ok(files.handles.add(ino, Handle::Writer(Arc::new(Mutex::new(writer))), caller))
}

/// Gives up the values that were begun and not written, since a later one is to stand in their
/// place, and says whether there were any.
pub fn cancel_begun(files: &Files, ino: Ino) -> bool {
    let cancel = |open: &Open| {
        open.writer()
            .and_then(|writer| writer.try_lock())
            .is_some_and(|mut writer| writer.cancel_begun())
    };
    let cancelled: Vec<_> = files.handles.on(ino).into_iter().filter(cancel).collect();
    cancelled.iter().for_each(|open| files.handles.expect_release(ino, open.fh(), None));
    !cancelled.is_empty()
}

fn resize_scratch(tree: &mut Tree<'_>, files: &Files, ino: Ino, size: usize) -> Result<()> {
    if let Some(growth @ 1..) = size.checked_sub(files.scratch.size(ino).unwrap_or(0)) {
        files.make_scratch_room(tree, growth)?;
    }
    files.scratch.resize(ino, size)?;
    tree.inodes.set_modified(ino, tree.library.clock().now());
    tree.transients.renew(tree.inodes.file(ino)?.dir, ino, tree.now());
    Ok(())
}

/// The name and the class of a scratch file.
fn scratch_name(tree: &Tree<'_>, ino: Ino) -> Option<(String, Class)> {
    let names = tree.transients.in_folder(tree.inodes.file(ino).ok()?.dir, tree.now());
    names.into_iter().find_map(|(name, what)| match what {
        Transient::Scratch { ino: own, class, .. } if own == ino => Some((name, class)),
        _ => None,
    })
}

/// Without an offset, it appends.
pub fn write(
    tree: &mut Tree<'_>,
    files: &Files,
    (ino, fh): (Ino, Fh),
    offset: Option<u64>,
    data: &[u8],
    caller: &Caller,
    unlocked: Result<()>,
) -> Result<()> {
    files.handles.keep_text(ino, fh, None);
    files.handles.expect_release(ino, fh, None);
    match files.handles.get(ino, fh)?.handle() {
        Handle::Reader | Handle::CachedReader => Err(Error::BadHandle),
        Handle::Writer(writer) => {
            let mut writer = writer.lock();
            writer.write(tree, &files.contents, caller, offset, data, unlocked)?;
            cancel_begun(files, ino);
            Ok(())
        }
        Handle::ScratchWriter => {
            // `mv` from another disk begins as `tar` does with a link, but goes on to write.
            if let Some((name, Class::Placeholder)) = scratch_name(tree, ino)
                && !name.contains('@')
            {
                return Err(Error::StrayFile(name));
            }
            let length = files.scratch.size(ino).ok_or(Error::BadHandle)?;
            let start =
                offset.map_or(length, |offset| usize::try_from(offset).unwrap_or(usize::MAX));
            resize_scratch(tree, files, ino, start.saturating_add(data.len()).max(length))?;
            tree.note_write(ino);
            files.scratch.overwrite(ino, start, data, caller)
        }
    }
}

/// With a size of 0, it begins a new value.
pub fn resize(tree: &mut Tree<'_>, files: &Files, ino: Ino, fh: Fh, size: usize) -> Result<()> {
    match files.handles.get(ino, fh)?.handle() {
        Handle::Reader | Handle::CachedReader => Err(Error::BadHandle),
        Handle::ScratchWriter => resize_scratch(tree, files, ino, size),
        Handle::Writer(writer) => {
            if size == 0 {
                cancel_begun(files, ino);
            }
            writer.lock().resize(tree, &files.contents, size)
        }
    }
}

pub fn commit(tree: &mut Tree<'_>, files: &Files, ino: Ino, fh: Fh, moment: Moment) -> Result<()> {
    let open = files.handles.get(ino, fh)?;
    let Some(mut writer) = open.writer().map(|writer| writer.lock()) else {
        note_if_backed_up(tree, files, ino);
        return Ok(());
    };
    let committed = writer.commit(tree, &files.contents, moment);
    let changes = match writer.progress() {
        _ if moment == Moment::Sync => None,
        Progress::Idle => None,
        // Whether a node is a task decides what a `mkdir` beside or below it makes.
        Progress::Begun if writer.file().role != Role::Field(Field::Task) => Some(ino),
        _ => tree.inodes.place(ino).map(|place| place.map),
    };
    files.handles.expect_release(ino, fh, changes);
    committed
}

/// A backup that was written, not renamed, may yet be a copy of a file beside it.
fn note_if_backed_up(tree: &mut Tree<'_>, files: &Files, ino: Ino) {
    let Ok(File { dir, .. }) = tree.inodes.file(ino) else { return };
    if let Some((_, Class::Backup)) = scratch_name(tree, ino) {
        let roles = lookup::fixed_files(tree, dir).unwrap_or_default().into_iter();
        for role in roles.filter(|role| !matches!(role, Role::View(_))) {
            if let Ok(value) = files.contents.read(tree, &File { dir, role }) {
                files.scratch.note_saved_value(ino, &value.bytes);
            }
        }
    }
}

/// The last descriptor of a handle is closed. No program hears what this returns, but the command.
pub fn release(tree: &mut Tree<'_>, files: &Files, ino: Ino, fh: Fh) -> Result<()> {
    let may_write = files.handles.get(ino, fh)?.may_write();
    let committed = if may_write { commit(tree, files, ino, fh, Moment::Last) } else { Ok(()) };
    files.handles.remove(ino, fh);
    let now = tree.now();
    let Ok(file) = tree.inodes.file(ino) else {
        files.drop_scratch(tree, ino);
        return committed;
    };
    // What a program wrote, it checks once it has closed the file.
    files.contents.echoes.prolong(&file, now, now + timing::PAUSE);
    tree.transients.renew(file.dir, ino, now);
    if file.role == Role::Scratch && scratch_name(tree, ino).is_none() {
        files.drop_scratch(tree, ino);
    }
    committed
}
