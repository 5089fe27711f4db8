//! Ending transient names and new folders. Whatever may hold an edit is kept and reported.

use std::time::{Duration, Instant};

use crate::vfs::error::Error;
use crate::vfs::habits::Class;
use crate::vfs::ops::files::Files;
use crate::vfs::ops::rename_node;
use crate::vfs::read::content;
use crate::vfs::timing;
use crate::vfs::tree::inodes::{File, Inode, Role, Target};
use crate::vfs::tree::lookup::{self, Name};
use crate::vfs::tree::namespace::{Namespace, Tree};
use crate::vfs::tree::new_folders::Ended;
use crate::vfs::tree::transients::Transient;
use crate::views::fields::Field;

/// Ends what is due or, without a time, everything.
pub fn run(namespace: &Namespace, files: &Files, now: Option<Instant>) {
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
    for ended in namespace.new_folders.end(now) {
        // Only the check of a sum needs the map's turn.
        let turns = ended.copied_sum.as_ref().map(|_| ended.dir);
        if let Ok(mut tree) = namespace.lock(turns.as_slice(), Some(timing::BUSY_MAP)) {
            end_new_folder(&mut tree, ended);
        }
    }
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

/// Shows the names that a new folder hid, and reports a copied sum that its children did not bear out.
fn end_new_folder(tree: &mut Tree<'_>, Ended { dir, copied_sum }: Ended) {
    if tree.inodes.get(dir).is_ok() {
        tree.touch(dir);
    }
    let task = File { dir, role: Role::Field(Field::Task) };
    if let Some(copied) = copied_sum
        && content::value(tree, &task).is_ok_and(|sum| sum.as_ref() != Some(&copied))
    {
        let path = lookup::path_of(tree, dir, Some(task.role.name()));
        tree.report(path, &Error::TaskIsASum(copied.trim().into()));
    }
}
