//! The writes of a copy that only repeat what its folders say: a parent's task, and a map's outline.
//!
//! Saved in the middle of the copy, they would change the nodes that have arrived and double those
//! that have not. So they are held back, and compared with the result when the copy has ended.

use super::bases::Author;
use super::parsing::{is_closed, parse};
use crate::library::Applied;
use crate::vfs::attr::Ino;
use crate::vfs::caller::Caller;
use crate::vfs::error::Result;
use crate::vfs::habits;
use crate::vfs::read::views::token_key;
use crate::vfs::tree::copies::Sign;
use crate::vfs::tree::inodes::{File, Role};
use crate::vfs::tree::invalidate;
use crate::vfs::tree::namespace::Tree;
use crate::views::fields::{self, Extent, Field};
use crate::views::outline::Detail;

pub fn is_copying(tree: &mut Tree<'_>, dir: Ino, caller: &Caller) -> bool {
    let dirs = tree.lineage(dir);
    tree.copies.is_copying(&dirs, caller, tree.now())
}

/// Whether the caller may be copying into the folder, for all that is known yet.
pub fn may_be_copying(tree: &mut Tree<'_>, dir: Ino, caller: &Caller) -> bool {
    let dirs = tree.lineage(dir);
    caller.process().as_ref().is_some_and(habits::is_copier)
        || tree.copies.is_copying(&dirs, caller, tree.now())
        || tree.copies.may_be_copying(&dirs, caller, tree.now())
}

/// Whether the bytes are another map's `map.md`, written to that of a map.
pub fn is_anothers_outline(
    tree: &mut Tree<'_>,
    file: &File,
    bytes: &[u8],
    caller: &Caller,
) -> Result<bool> {
    if !matches!(file.role, Role::Outline(_)) || tree.maps.get(file.dir).is_err() {
        return Ok(false);
    }
    // Just after a save, the original reads as it was written, which may be with no last line.
    if !is_closed(bytes) {
        return Ok(is_copying(tree, file.dir, caller));
    }
    let comment = bytes.trim_ascii_end().rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
    let named = parse(comment, Detail::Brief, &*tree.document(file.dir)?)?
        .token()
        .and_then(|token| token.to_owned().try_into().ok());
    let (key, map) = (token_key(tree, tree.place(file.dir)?)?, &tree.slot(file.dir)?.map);
    Ok(!named.map_or(Ok(false), |named: crate::library::Revision| map.has_had(named.keyed(key)))?)
}

/// Holds back another map's outline if a copy brings it, and says whether it did.
pub fn hold_outline(
    tree: &mut Tree<'_>,
    map: Ino,
    bytes: &[u8],
    author: &Author,
    caller: &Caller,
) -> Result<bool> {
    tree.copies.join(map, author.process.clone(), tree.now());
    let is_held = is_copying(tree, map, caller);
    if is_held {
        let document = tree.document(map)?;
        // If all its nodes have come, the map is free to be edited.
        match parse(bytes, Detail::Brief, &document)?.lines_not_in(&document) {
            0 => drop(tree.copies.with(map, tree.now(), |fresh| fresh.outline = None)),
            _ => note_outline(tree, map, bytes, None),
        }
    }
    Ok(is_held)
}

/// Remembers another map's outline, and the change that it made unless it is held back.
pub fn note_outline(tree: &Tree<'_>, map: Ino, bytes: &[u8], applied: Option<Applied>) {
    tree.copies.with(map, tree.now(), |fresh| fresh.outline = Some((bytes.into(), applied)));
}

/// Holds back the task that a copy brings for a parent, and says whether it did.
pub fn hold_task(tree: &mut Tree<'_>, file: &File, bytes: &[u8], caller: &Caller) -> Result<bool> {
    if file.role != Role::Field(Field::Task) {
        return Ok(false);
    }
    let (map, id) = tree.node_at(file.dir)?;
    let is_a_sum =
        matches!(bytes, b"" | b"todo\n" | b"done\n") && !tree.document(map)?.node(id)?.is_leaf();
    let is_held = is_a_sum && is_copying(tree, file.dir, caller);
    if is_held {
        let task = fields::decode(bytes, Extent::Whole)?;
        tree.copies.join(file.dir, caller.process(), tree.now());
        tree.copies.with(file.dir, tree.now(), |fresh| fresh.task = Some(task));
    }
    Ok(is_held)
}

/// Notes that the caller did what only a copy does. An outline that it has saved is held back after all.
pub fn confirm(tree: &mut Tree<'_>, ino: Ino, caller: &Caller, sign: Sign) -> Result<()> {
    let (dirs, now) = (tree.lineage(ino), tree.now());
    tree.copies.confirm(&dirs, caller, sign, now);
    let Some(&map) = dirs.last().filter(|&&map| tree.copies.is_copying(&[map], caller, now)) else {
        return Ok(());
    };
    let applied = tree.copies.with(map, now, |fresh| fresh.outline.as_mut()?.1.take()).flatten();
    invalidate::take_back(tree, map, applied.as_slice())
}
