//! Reading an open file. One open reads one text from start to end, and no one else's unsaved bytes.

use super::files::Files;
use crate::library::outlines::Program;
use crate::vfs::attr::{Ino, Ttl};
use crate::vfs::caller::Caller;
use crate::vfs::error::Result;
use crate::vfs::read::echoes::Content;
use crate::vfs::read::seen;
use crate::vfs::tree::inodes::{File, Role};
use crate::vfs::tree::lookup;
use crate::vfs::tree::namespace::Tree;
use crate::vfs::write::handles::{Fh, Handle, Open};
use crate::vfs::write::unsaved::Input;

/// Gives a handle, and how long the kernel may keep what is read through it.
pub fn open(tree: &mut Tree<'_>, files: &Files, ino: Ino, caller: &Caller) -> Result<(Fh, Ttl)> {
    let file = tree.inodes.file(ino)?;
    if tree.on_stale.get().is_some() && tree.inodes.is_steady(ino) {
        return Ok((files.handles.add(ino, Handle::CachedReader, caller), tree.lease(ino)));
    }
    files.contents.echoes.begin_reading(&file, tree.now());
    seen::note_if_empty(tree, &file);
    // A program may ask for the size first, and then read no more than that.
    let keeps_its_size = (caller.is_known() || is_note_of_a_name(tree, &file))
        && matches!(file.role, Role::Field(_) | Role::Property(_) | Role::Outline(_));
    let text = keeps_its_size.then(|| files.contents.read(tree, &file)).transpose()?;
    let fh = files.handles.add(ino, Handle::Reader, caller);
    files.handles.keep_text(ino, fh, text);
    Ok((fh, Ttl::Zero))
}

/// Below a name there is one reader, so what it is told of a note holds until it closes that.
fn is_note_of_a_name(tree: &Tree<'_>, file: &File) -> bool {
    tree.library.signer().is_some() && file.role.is_note()
}

/// Runs `work` on what is saved and what follows it, if a handle has unsaved bytes.
fn with_unsaved<T>(
    tree: &mut Tree<'_>,
    files: &Files,
    open: &Open,
    work: impl FnOnce(&[u8], &[u8]) -> T,
) -> Option<T> {
    let writer = open.writer()?.lock();
    Some(match writer.input()? {
        Input::Whole(bytes) => work(&[], bytes),
        Input::Appended(tail) => work(&files.contents.read(tree, writer.file()).ok()?.bytes, tail),
    })
}

/// All that a file of a map holds for whoever is writing it.
pub fn written(tree: &mut Tree<'_>, files: &Files, ino: Ino) -> Result<Vec<u8>> {
    let opens = files.handles.on(ino);
    let unsaved = |open| with_unsaved(tree, files, open, |saved, new| [saved, new].concat());
    match opens.iter().rev().find_map(unsaved) {
        Some(bytes) => Ok(bytes),
        None => Ok(files.contents.read(tree, &tree.inodes.file(ino)?)?.bytes.to_vec()),
    }
}

/// The size of a file for this caller, if it has the file open and sees other bytes than are saved.
/// Where callers cannot be told apart, they share one cache, and all see the size of unsaved bytes.
pub fn size_for(tree: &mut Tree<'_>, files: &Files, ino: Ino, caller: &Caller) -> Option<u64> {
    let is_kept = tree.inodes.file(ino).is_ok_and(|file| is_note_of_a_name(tree, &file));
    let size_in = |open: &Open| {
        let is_own = || open.opener().is(caller);
        match with_unsaved(tree, files, open, |saved, new| saved.len() + new.len()) {
            Some(size) => (!open.opener().is_known() || is_own()).then_some(size),
            None => open
                .text()
                .filter(|_| open.is_cached() || is_own() || is_kept)
                .map(|text| text.bytes.len()),
        }
    };
    let size =
        files.scratch.size(ino).or_else(|| files.handles.on(ino).iter().rev().find_map(size_in));
    size.map(|size| size as u64)
}

pub fn read(
    tree: &mut Tree<'_>,
    files: &Files,
    (ino, fh): (Ino, Fh),
    offset: u64,
    size: usize,
    caller: &Caller,
) -> Result<Vec<u8>> {
    let start = usize::try_from(offset).unwrap_or(usize::MAX);
    let part = |bytes: &[u8]| {
        bytes.get(start..).map_or(&[][..], |rest| &rest[..size.min(rest.len())]).to_vec()
    };
    if let Some(bytes) = files.scratch.read(ino, part) {
        return Ok(bytes);
    }
    let open = files.handles.get(ino, fh)?;
    let own = |saved: &[u8], new: &[u8]| {
        if saved.is_empty() { part(new) } else { part(&[saved, new].concat()) }
    };
    if let Some(bytes) = with_unsaved(tree, files, &open, own) {
        return Ok(bytes);
    }
    let file = tree.inodes.file(ino)?;
    if open.is_cached() {
        let content = open.text().cloned().map_or_else(|| files.contents.read(tree, &file), Ok)?;
        return Ok(part(&content.bytes));
    }
    let content = text_to_read(tree, files, &file, &open, start)?;
    if start == 0 {
        note_reading(tree, &file, &content, caller)?;
    }
    let bytes = part(&content.bytes);
    if !bytes.is_empty() {
        seen::note_reading(tree, &file, &content, start + bytes.len());
    }
    files.handles.note_read(ino, fh, content);
    Ok(bytes)
}

/// Notes that a program has read this from the start of a file.
pub fn note_reading(
    tree: &mut Tree<'_>,
    file: &File,
    content: &Content,
    caller: &Caller,
) -> Result<()> {
    let Some(text) = &content.text else { return Ok(()) };
    let reader = Program { process: caller.process(), swap: lookup::swap_beside(tree, file) };
    tree.new_folders.note_outline_read();
    let place = tree.place(file.dir)?;
    tree.slot(place.map)?.map.note_reading(place.node, text, reader);
    Ok(())
}

fn text_to_read(
    tree: &mut Tree<'_>,
    files: &Files,
    file: &File,
    open: &Open,
    start: usize,
) -> Result<Content> {
    match open.text() {
        // A read at the start begins another reading, unless it is the first since the file was opened.
        Some(text) if start == 0 && !open.has_read() || (1..text.bytes.len()).contains(&start) => {
            Ok(text.clone())
        }
        // At the end of a text, only what has been appended since may follow.
        Some(text) if start > 0 => {
            let now = files.contents.read(tree, file).ok();
            Ok(now.filter(|now| now.bytes.starts_with(&text.bytes)).unwrap_or_else(|| text.clone()))
        }
        _ => {
            files.contents.echoes.begin_reading(file, tree.now());
            files.contents.read(tree, file)
        }
    }
}
