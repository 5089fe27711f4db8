//! After a write to `text`, a node is listed under its new name, and still answers to the old.

use super::inodes::{Inode, Target};
use super::namespace::Tree;
use super::transients::{Deadline, Transient};
use super::{invalidate, lookup};
use crate::library::Applied;
use crate::vfs::attr::Ino;
use crate::vfs::error::Result;
use crate::vfs::timing;
use crate::views::safe_name;

/// Shows a change to the title of the node whose folder is `dir`.
pub fn show(tree: &mut Tree<'_>, dir: Ino, applied: &Applied) -> Result<()> {
    let (map, id) = tree.node_at(dir)?;
    let (before, after, parent) =
        (tree.document(map)?, &applied.after.document, lookup::parent(tree, dir)?);
    let old = tree.open_map(map)?.names.name(&before, id).to_owned();
    // A copy names a twin as its source did, and has another folder to make under the plain name.
    if safe_name::suits(&old, after.title(id)) {
        tree.open_map(map)?.names.give(id, &old);
        return invalidate::show(tree, map, Ok(applied.after.clone()));
    }
    let deadline = Deadline::AfterQuiet(timing::OLD_NAME, dir);
    tree.set_transient(parent, &old, Transient::Alias(tree.inodes.listed(dir)), deadline);
    for start in before
        .connections()
        .iter()
        .filter(|connection| connection.ends.end == id)
        .map(|connection| connection.ends.start)
    {
        let (from, links) = (tree.node_ino(map, start)?, tree.open_map(map)?.links(&before, start));
        for link in links.iter().filter(|link| link.end == id) {
            let ino = tree.inodes.number(Inode::Link { dir: from, target: Target::Connection(id) });
            tree.set_transient(from, &link.name, Transient::Alias(ino), deadline);
        }
    }
    invalidate::show(tree, map, Ok(applied.after.clone()))?;
    let new = tree.open_map(map)?.names.name(after, id).to_owned();
    let again = match tree.transient(parent, &new) {
        Some(Transient::Alias(number)) if tree.inodes.original(number) == dir => {
            tree.take_transient(parent, &new).map(|_| number)
        }
        _ => None,
    };
    tree.inodes.renumber(dir, again);
    Ok(())
}
