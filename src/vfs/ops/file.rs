//! The requests on an open file.
//!
//! Each handle has a draft of its own, and reads one value from start to end. So no one sees half of
//! another's write, and two writers do not mix their bytes.

use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;

use super::files::Files;
use crate::vfs::attr::{Ino, Ttl};
use crate::vfs::caller::Caller;
use crate::vfs::error::{Error, Result};
use crate::vfs::habits::Class;
use crate::vfs::read::echoes::Content;
use crate::vfs::timing;
use crate::vfs::tree::inodes::{File, Role};
use crate::vfs::tree::lookup;
use crate::vfs::tree::namespace::Tree;
use crate::vfs::tree::transients::{Removed, Transient};
use crate::vfs::write::draft::{Draft, Input};
use crate::vfs::write::handles::{Fh, Handle};
use crate::vfs::write::sink::Moment;
use crate::vfs::write::writer::Writer;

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

/// Gives a handle, and how long the kernel may keep what is read through it.
pub fn open_to_read(
    tree: &mut Tree<'_>,
    files: &Files,
    ino: Ino,
    caller: &Caller,
) -> Result<(Fh, Ttl)> {
    let (file, is_cached) =
        (tree.inodes.file(ino)?, tree.on_stale.get().is_some() && tree.inodes.is_steady(ino));
    // A program may ask for the size first, and then read no more than that.
    let is_pinned = caller.is_known()
        && !is_cached
        && matches!(file.role, Role::Field(_) | Role::Property(_) | Role::Outline(_));
    let reading = is_pinned
        .then(|| files.contents.read(tree, &file))
        .transpose()?
        .map(|content| (content, 0));
    let fh = files
        .handles
        .add(ino, Handle { opener: caller.clone(), is_cached, reading, ..Handle::default() });
    Ok((fh, if is_cached { tree.lease(ino) } else { Ttl::Zero }))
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
    let handle = Handle { opener: caller.clone(), may_write: true, ..Handle::default() };
    if file.role == Role::Scratch {
        if opening.truncates {
            resize_scratch(tree, files, ino, 0)?;
        }
        return Ok(files.handles.add(ino, handle));
    }
    // The kernel would empty its cache under those who are reading. On this error it looks the name
    // up again, and opens the same file under a new number.
    if opening.truncates
        && tree.inodes.is_steady(ino)
        && files.handles.on(ino).iter().any(|(_, other)| other.is_cached)
    {
        files.unbind(tree, ino)?;
        tree.inodes.make_volatile(ino);
        return Err(Error::Gone.reported());
    }
    // macOS may truncate first and open afterwards.
    let orphan = files.handles.on(ino).into_iter().find(|(_, other)| other.orphaned.is_some());
    let writer = match orphan.and_then(|(fh, orphan)| Some((fh, orphan.writer?))) {
        Some((fh, writer)) => {
            files.handles.remove(ino, fh);
            writer
        }
        None => {
            Arc::new(Mutex::new(Writer::new(tree, &files.bases, file.clone(), caller, removed)?))
        }
    };
    let takes_truncation = |file: &File| {
        opening.appends && !matches!(file.role, Role::Outline(_)) && cancel_truncations(files, ino)
    };
    if opening.truncates || takes_truncation(&file) {
        cancel_truncations(files, ino);
        writer.lock().truncate(tree, &files.contents, 0)?;
    }
    if tree.inodes.is_steady(ino) {
        tree.inodes.make_volatile(ino);
        tree.stale.inodes.push(ino);
    }
    Ok(files.handles.add(ino, Handle { writer: Some(writer), ..handle }))
}

/// Ends the truncations that wait for their release, since a later write is to stand in their
/// place, and says whether there were any.
pub fn cancel_truncations(files: &Files, ino: Ino) -> bool {
    let cancel = |(fh, handle): (Fh, Handle)| {
        let writer = handle.writer?;
        let mut writer =
            writer.try_lock().filter(|writer| matches!(writer.draft, Draft::Truncated { .. }))?;
        writer.draft = Draft::Clean(Some(Vec::new()));
        files.handles.with(ino, fh, |handle| handle.closed = None).ok()
    };
    files.handles.on(ino).into_iter().filter_map(cancel).count() > 0
}

/// Runs `work` on all that a handle's draft would have the file read, if that is not what is saved.
fn with_draft<T>(
    tree: &mut Tree<'_>,
    files: &Files,
    handle: &Handle,
    work: impl FnOnce(&[u8], &[u8]) -> T,
) -> Option<T> {
    let writer = handle.writer.as_ref()?.lock();
    Some(match writer.draft.input()? {
        Input::Whole(bytes) => work(&[], bytes),
        Input::Appended(tail) => work(&files.contents.read(tree, &writer.file).ok()?.bytes, tail),
    })
}

/// All that the file holds for whoever is writing it.
pub fn written(tree: &mut Tree<'_>, files: &Files, ino: Ino) -> Result<Vec<u8>> {
    let mut handles = files.handles.on(ino).into_iter().rev();
    match handles.find_map(|(_, handle)| {
        with_draft(tree, files, &handle, |saved, new| [saved, new].concat())
    }) {
        Some(bytes) => Ok(bytes),
        None if files.scratch.size(ino).is_some() => {
            files.scratch.with(ino, |file| file.bytes.clone())
        }
        None => Ok(files.contents.read(tree, &tree.inodes.file(ino)?)?.bytes.to_vec()),
    }
}

/// The size of a file for this caller, if it has the file open and sees more than what is saved.
/// Where callers cannot be told apart, they share one cache, and all see the size of a draft.
pub fn size_for(tree: &mut Tree<'_>, files: &Files, ino: Ino, caller: &Caller) -> Option<u64> {
    let size_in = |(_, handle): (Fh, Handle)| {
        let is_own = || handle.opener.is(caller);
        match with_draft(tree, files, &handle, |saved, new| saved.len() + new.len()) {
            Some(size) => {
                (!handle.opener.is_known() || handle.orphaned.is_some() || is_own()).then_some(size)
            }
            None => handle
                .reading
                .as_ref()
                .filter(|_| handle.is_cached || is_own())
                .map(|(content, _)| content.bytes.len()),
        }
    };
    files
        .scratch
        .size(ino)
        .or_else(|| files.handles.on(ino).into_iter().rev().find_map(size_in))
        .map(|size| size as u64)
}

pub fn read(
    tree: &mut Tree<'_>,
    files: &Files,
    ino: Ino,
    fh: Fh,
    offset: u64,
    size: usize,
    caller: &Caller,
) -> Result<Vec<u8>> {
    let start = usize::try_from(offset).unwrap_or(usize::MAX);
    let part = |bytes: &[u8]| {
        bytes.get(start..).map_or(&[][..], |rest| &rest[..size.min(rest.len())]).to_vec()
    };
    if let Ok(bytes) = files.scratch.with(ino, |file| part(&file.bytes)) {
        return Ok(bytes);
    }
    let handle = files.handles.get(ino, fh)?;
    for (own, other) in files.handles.on(ino).into_iter().rev() {
        let is_seen = |new: &[u8]| {
            own == fh || other.orphaned.is_some() || !other.opener.is_known() && !new.is_empty()
        };
        let drafted = |saved: &[u8], new: &[u8]| {
            is_seen(new)
                .then(|| if saved.is_empty() { part(new) } else { part(&[saved, new].concat()) })
        };
        if let Some(bytes) = with_draft(tree, files, &other, drafted).flatten() {
            return Ok(bytes);
        }
    }
    let file = tree.inodes.file(ino)?;
    let content = match handle.reading {
        Some((pinned, _)) if handle.is_cached => return Ok(part(&pinned.bytes)),
        Some((pinned, next))
            if next == offset
                && (start < pinned.bytes.len() || !matches!(file.role, Role::Field(_))) =>
        {
            pinned
        }
        // At the end of a value, only what has been appended since may follow.
        Some((pinned, next)) if next == offset => files
            .contents
            .read(tree, &file)
            .ok()
            .filter(|now| now.bytes.starts_with(&pinned.bytes))
            .unwrap_or(pinned),
        _ => files.contents.read(tree, &file)?,
    };
    if let Some(text) = content.text.as_ref().filter(|_| offset == 0) {
        files.bases.note_reading(tree.place(file.dir)?, text, caller.process());
    }
    let bytes = part(&content.bytes);
    let reading: Option<(Content, u64)> =
        (!bytes.is_empty() && !handle.is_cached).then(|| (content, offset + bytes.len() as u64));
    files.handles.with(ino, fh, |handle| handle.reading = reading)?;
    Ok(bytes)
}

fn resize_scratch(tree: &mut Tree<'_>, files: &Files, ino: Ino, size: usize) -> Result<()> {
    if let Some(growth @ 1..) = size.checked_sub(files.scratch.size(ino).unwrap_or(0)) {
        files.make_scratch_room(tree, growth)?;
    }
    files.scratch.with(ino, |file| {
        file.bytes.resize(size, 0);
        file.is_backed_up = false;
    })?;
    tree.inodes.set_modified(ino, tree.library.clock().now());
    tree.transients.renew(tree.inodes.file(ino)?.dir, ino, tree.now());
    Ok(())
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
    let handle = files.handles.with(ino, fh, |handle| {
        (handle.reading, handle.closed, handle.left) = (None, None, None);
        handle.clone()
    })?;
    if let Some(writer) = handle.writer {
        let mut writer = writer.lock();
        writer.write(tree, &files.contents, caller, offset, data, unlocked)?;
        cancel_truncations(files, ino);
        return Ok(());
    }
    let length = files.scratch.size(ino).filter(|_| handle.may_write).ok_or(Error::BadHandle)?;
    // `mv` from another disk begins as `tar` does with a link, but goes on to write.
    for (name, what) in tree.transients.in_folder(tree.inodes.file(ino)?.dir, tree.now()) {
        if matches!(what, Transient::Scratch { ino: own, class: Class::Placeholder, .. } if own == ino)
            && !name.contains('@')
        {
            return Err(Error::StrayFile(name));
        }
    }
    let start = offset.map_or(length, |offset| usize::try_from(offset).unwrap_or(usize::MAX));
    resize_scratch(tree, files, ino, start.saturating_add(data.len()).max(length))?;
    tree.note_write(ino);
    files.scratch.with(ino, |file| {
        file.bytes.iter_mut().skip(start).zip(data).for_each(|(old, new)| *old = *new);
        file.author.note_write(caller);
    })
}

pub fn truncate(
    tree: &mut Tree<'_>,
    files: &Files,
    ino: Ino,
    fh: Option<Fh>,
    size: usize,
    caller: &Caller,
) -> Result<()> {
    let file = tree.inodes.file(ino)?;
    if file.role == Role::Scratch {
        return resize_scratch(tree, files, ino, size);
    }
    let is_meant = |(own, handle): &(Fh, Handle)| {
        fh.map_or(tree.habits.truncates_apart, |fh| fh == *own) && handle.writer.is_some()
    };
    let mut meant: Vec<_> = (files.handles.on(ino).into_iter().filter(is_meant))
        .filter_map(|(fh, handle)| Some((fh, handle.writer?)))
        .collect();
    // An `open` that names no handle may be that of any writer who has yet to write. On one who has
    // written, it would be saved at the release, over what was written.
    let is_an_opens = size == 0 && meant.iter().any(|(_, writer)| writer.lock().is_unused());
    if is_an_opens {
        meant.retain(|(_, writer)| writer.lock().is_unused());
    } else {
        meant.drain(..meant.len().saturating_sub(1));
    }
    if !meant.is_empty() {
        if size == 0 {
            cancel_truncations(files, ino);
        }
        for (fh, writer) in meant {
            files.handles.with(ino, fh, |handle| handle.left = None)?;
            writer.lock().truncate(tree, &files.contents, size)?;
        }
        return Ok(());
    }
    let mut writer = Writer::new(tree, &files.bases, file, caller, Removed::default())?;
    tree.inodes.make_volatile(ino);
    writer.truncate(tree, &files.contents, size)?;
    writer
        .check_may_stay_empty(tree, &files.contents)
        .or_else(|error| if size == 0 { Err(error) } else { Ok(()) })?;
    if size > 0 || !tree.habits.truncates_apart {
        return writer.settle(tree, &files.contents, Moment::Last);
    }
    let orphan = Handle {
        writer: Some(Arc::new(Mutex::new(writer))),
        orphaned: Some(tree.now()),
        ..Handle::default()
    };
    files.handles.add(ino, orphan);
    Ok(())
}

pub fn settle(tree: &mut Tree<'_>, files: &Files, ino: Ino, fh: Fh, moment: Moment) -> Result<()> {
    let Some(writer) = files.handles.get(ino, fh)?.writer else {
        note_if_backed_up(tree, files, ino);
        return Ok(());
    };
    let mut writer = writer.lock();
    let settled = writer.settle(tree, &files.contents, moment);
    let changes = match writer.draft {
        _ if moment == Moment::Sync => None,
        Draft::Truncated { .. } => Some(ino),
        Draft::Writing(_) | Draft::Appending(_) => tree.inodes.place(ino).map(|place| place.map),
        Draft::Clean(_) | Draft::Refused(_) => None,
    };
    if tree.habits.merges_opens && moment != Moment::Sync {
        writer.hand_over();
        let left = matches!(writer.draft, Draft::Truncated { .. }).then(|| tree.now());
        files.handles.with(ino, fh, |handle| handle.left = left)?;
    }
    // This wait is for the kernel and not for a program, so it is in real time.
    files
        .handles
        .with(ino, fh, |handle| handle.closed = changes.map(|changes| (Instant::now(), changes)))?;
    settled
}

/// A backup that was written, not renamed, may yet be a copy of a file beside it.
fn note_if_backed_up(tree: &mut Tree<'_>, files: &Files, ino: Ino) {
    let Ok(File { dir, .. }) = tree.inodes.file(ino) else { return };
    let is_its = |(_, what): &(String, Transient)| matches!(what, Transient::Scratch { ino: own, class: Class::Backup, .. } if *own == ino);
    if tree.transients.in_folder(dir, tree.now()).iter().any(is_its) {
        let roles = lookup::fixed_files(tree, dir)
            .unwrap_or_default()
            .into_iter()
            .filter(|role| !matches!(role, Role::View(_)));
        let values: Vec<_> =
            roles.filter_map(|role| files.contents.read(tree, &File { dir, role }).ok()).collect();
        drop(files.scratch.with(ino, |file| {
            file.is_backed_up |= values.iter().any(|value| *value.bytes == file.bytes)
        }));
    }
}

/// The last descriptor of a handle is closed. No program hears what this returns, but the command.
pub fn release(tree: &mut Tree<'_>, files: &Files, ino: Ino, fh: Fh) -> Result<()> {
    let handle = files.handles.get(ino, fh)?;
    let is_unused = handle.is_creator
        && handle
            .writer
            .as_ref()
            .is_some_and(|writer| matches!(writer.lock().draft, Draft::Truncated { .. }));
    // The `open` that writes the file is still to come, and takes the truncation over.
    if is_unused && tree.habits.reopens_after_create {
        let orphan =
            Handle { writer: handle.writer, orphaned: Some(tree.now()), ..Handle::default() };
        return files.handles.with(ino, fh, |handle| *handle = orphan);
    }
    let writes = handle.may_write || handle.orphaned.is_some();
    let settled = if writes { settle(tree, files, ino, fh, Moment::Last) } else { Ok(()) };
    files.handles.remove(ino, fh);
    let (now, Ok(file)) = (tree.now(), tree.inodes.file(ino)) else {
        files.drop_scratch(tree, ino);
        return settled;
    };
    // What a program wrote, it checks once it has closed the file.
    files.contents.echoes.prolong(&file, now, now + timing::PAUSE);
    tree.transients.renew(file.dir, ino, now);
    let is_named =
        || tree.transients.in_folder(file.dir, now).iter().any(|(_, what)| what.ino() == Some(ino));
    if file.role == Role::Scratch && !is_named() {
        files.drop_scratch(tree, ino);
    }
    settled
}
