//! Ending transient names and copies. Whatever may hold an edit is saved, or kept and reported.

use std::time::{Duration, Instant};

use crate::vfs::attr::Ino;
use crate::vfs::caller::Caller;
use crate::vfs::error::{Error, Result};
use crate::vfs::habits::Class;
use crate::vfs::ops::files::Files;
use crate::vfs::ops::{file, rename_node};
use crate::vfs::read::content;
use crate::vfs::timing;
use crate::vfs::tree::copies::Fresh;
use crate::vfs::tree::inodes::{File, Inode, Role, Target};
use crate::vfs::tree::invalidate;
use crate::vfs::tree::lookup::{self, Name};
use crate::vfs::tree::namespace::{Namespace, Tree};
use crate::vfs::tree::transients::{Removed, Transient};
use crate::vfs::write::handles::Fh;
use crate::vfs::write::parsing::parse;
use crate::vfs::write::sink::Moment;
use crate::vfs::write::writer::Writer;
use crate::views::fields::Field;
use crate::views::outline::Detail;

/// Work that has fallen due, and that may have to wait for its map.
pub enum Overdue {
    /// Of a truncation that no `open` followed.
    Release(Ino, Fh),
    /// Of a truncation on a shared handle that a reader keeps open.
    Truncation(Ino, Fh),
    Copy(Ino, Box<Fresh>),
}

/// Ends what is due or, without a time, everything.
pub fn run(namespace: &Namespace, files: &Files, now: Option<Instant>) -> Vec<Overdue> {
    for (dir, name) in namespace.transients.due(now) {
        // When the tree is going away, scratch must be put away even if its map hangs.
        let tree = namespace
            .lock(&[dir], Some(Duration::ZERO))
            .or_else(|error| if now.is_none() { namespace.lock(&[], None) } else { Err(error) });
        if let Ok(mut tree) = tree
            && let Some(what) =
                namespace.transients.expire(dir, &name, now, |ino| files.handles.is_open(ino))
        {
            end_name(&mut tree, files, Name { dir, name: &name }, what);
        }
    }
    let mut overdue = Vec::new();
    let is_due = |since: Instant| now.is_none_or(|now| since + timing::TRUNCATION <= now);
    for (ino, fh) in
        files.handles.find(|handle| !handle.may_write && handle.orphaned.is_some_and(is_due))
    {
        // From here on it is an open file that is about to be released, so no later round takes it.
        overdue.extend(
            files
                .handles
                .with(ino, fh, |handle| handle.may_write = true)
                .map(|()| Overdue::Release(ino, fh)),
        );
    }
    for (ino, fh) in files.handles.find(|handle| handle.left.is_some_and(is_due)) {
        overdue.extend(
            files
                .handles
                .with(ino, fh, |handle| handle.left = None)
                .map(|()| Overdue::Truncation(ino, fh)),
        );
    }
    overdue.extend(
        namespace
            .copies
            .end(now)
            .into_iter()
            .map(|(dir, fresh)| Overdue::Copy(dir, Box::new(fresh))),
    );
    overdue
}

fn end_name(tree: &mut Tree<'_>, files: &Files, at: Name<'_>, what: Transient) {
    if tree.inodes.get(at.dir).is_ok() {
        tree.touch(at.dir);
        tree.stale.names.push((at.dir, at.name.into()));
    }
    match what {
        Transient::Alias(ino)
            if matches!(tree.inodes.get(tree.inodes.original(ino)), Ok(Inode::Node { .. })) =>
        {
            // The names of a map that is not in memory are worked out when it next changes.
            drop(rename_node::end_old_name(tree, at));
        }
        Transient::Scratch { ino, class, path } => {
            let stray = Error::StrayFile(at.name.into());
            match (files.scratch.remove(ino), tree.inodes.get(ino), class) {
                (_, Ok(Inode::Link { target: Target::Path(target), .. }), Class::WaitingLink) => {
                    tree.report(path, &Error::TargetNeverCame(target.to_string()));
                }
                (Some(file), ..)
                    if !file.is_backed_up
                        && class != Class::Metadata
                        && (!file.bytes.is_empty() || class == Class::Placeholder) =>
                {
                    tree.keep_lost(path, &file.bytes, &stray);
                }
                _ => {}
            }
            files.drop_scratch(tree, ino);
        }
        _ => {}
    }
}

/// With a `limit`, it gives up on a map that keeps it waiting for longer.
pub fn save(namespace: &Namespace, files: &Files, overdue: Overdue, limit: Option<Duration>) {
    let (Overdue::Release(ino, _) | Overdue::Truncation(ino, _) | Overdue::Copy(ino, _)) = overdue;
    let saved = invalidate::enter(namespace, &[ino], limit).and_then(|mut tree| match &overdue {
        Overdue::Release(ino, fh) => file::release(&mut tree, files, *ino, *fh),
        Overdue::Truncation(ino, fh) => file::settle(&mut tree, files, *ino, *fh, Moment::Last),
        Overdue::Copy(dir, fresh) => end_copy(&mut tree, files, *dir, fresh),
    });
    match saved {
        // An `open` has taken the truncation over, or the copy has been deleted.
        Ok(()) | Err(Error::Reported(_) | Error::BadHandle | Error::Gone) => {}
        Err(error) => {
            let unsaved = match overdue {
                Overdue::Release(ino, fh) => files.handles.get(ino, fh).ok().and_then(|handle| {
                    Some(handle.writer?.try_lock()?.draft.input()?.bytes().to_vec())
                }),
                Overdue::Truncation(..) => None,
                Overdue::Copy(_, fresh) => fresh
                    .outline
                    .filter(|(_, applied)| applied.is_none())
                    .map(|(bytes, _)| bytes.to_vec()),
            };
            let path =
                namespace.lock(&[], None).map(|mut tree| lookup::path_of(&mut tree, ino, None));
            namespace.keep_lost(path.unwrap_or_default(), &unsaved.unwrap_or_default(), &error);
        }
    }
}

/// Shows a copy's hidden files, and sees that nothing is missing of what was held back.
fn end_copy(tree: &mut Tree<'_>, files: &Files, dir: Ino, fresh: &Fresh) -> Result<()> {
    tree.inodes.get(dir).map(|_| tree.touch(dir))?;
    let task = File { dir, role: Role::Field(Field::Task) };
    if let Some(written) = fresh.task.as_ref().filter(|&written| {
        content::value(tree, &task).is_ok_and(|sum| sum.as_ref() != Some(written))
    }) {
        let path = lookup::path_of(tree, dir, Some(task.role.name()));
        tree.report(path, &Error::TaskIsASum(written.trim().into()));
    }
    let Some((bytes, None)) = &fresh.outline else { return Ok(()) };
    let document = tree.document(dir)?;
    let outline = parse(bytes, Detail::Brief, &document)?;
    match outline.lines_not_in(&document) {
        0 => Ok(()),
        // No nodes followed it, so the outline itself is what was meant.
        missing if missing == outline.line_count() => {
            let file = File { dir, role: Role::Outline(Detail::Brief) };
            Writer::new(tree, &files.bases, file, &Caller::Unknown, Removed::default())?.replace(
                tree,
                &files.contents,
                bytes,
            )
        }
        missing => Err(Error::CopyIncomplete(missing)),
    }
}
