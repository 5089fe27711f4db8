//! Retitling and moving nodes, within a map and between two.

use std::collections::HashSet;

use crate::document::{Edit, NodeId, Parent};
use crate::library::Move;
use crate::vfs::attr::Ino;
use crate::vfs::error::Result;
use crate::vfs::tree::inodes::{Inode, Place};
use crate::vfs::tree::invalidate;
use crate::vfs::tree::lookup::{Found, Name};
use crate::vfs::tree::namespace::Tree;
use crate::views::safe_name;

/// The title that a node gets by a move. Under its present name it keeps its own, whatever that is.
fn new_title(from: Name<'_>, to: Name<'_>) -> Option<String> {
    (from.name != to.name).then(|| safe_name::to_title(to.name))
}

fn edits(id: NodeId, parent: Parent, from: Name<'_>, to: Name<'_>) -> Vec<Edit> {
    std::iter::once(Edit::Move { id, parent })
        .chain(new_title(from, to).map(|title| Edit::title(id, title)))
        .collect()
}

pub fn rename(
    tree: &mut Tree<'_>,
    from: Name<'_>,
    map: Ino,
    id: NodeId,
    to: Name<'_>,
) -> Result<()> {
    let target = tree.place(to.dir)?;
    if target.map != map {
        return transfer(tree, from, map, id, to);
    }
    rearrange(tree, to.dir, &edits(id, target.node, from, to), &[(id, to.name)])
}

pub fn exchange(
    tree: &mut Tree<'_>,
    from: Name<'_>,
    id: NodeId,
    to: Name<'_>,
    other: NodeId,
) -> Result<()> {
    let (here, there) = (tree.place(from.dir)?.node, tree.place(to.dir)?.node);
    let both = [edits(id, there, from, to), edits(other, here, to, from)].concat();
    rearrange(tree, to.dir, &both, &[(id, to.name), (other, from.name)])
}

/// After a node is moved from an old name, the kernel knows it by that name's number.
pub fn keep_number(tree: &mut Tree<'_>, from: Name<'_>, source: Found, to: Name<'_>) -> Result<()> {
    let is_node = matches!(tree.inodes.get(source.ino)?, Inode::Node { .. });
    if !is_node || source.is_listed || (from.dir, from.name) == (to.dir, to.name) {
        return Ok(());
    }
    tree.inodes.renumber(source.ino, Some(source.number));
    end_old_name(tree, from)
}

/// Frees an old name, which a sibling may have been waiting for.
pub fn end_old_name(tree: &mut Tree<'_>, at: Name<'_>) -> Result<()> {
    tree.take_transient(at.dir, at.name);
    let Place { map, node } = tree.place(at.dir)?;
    let document = tree.document(map)?;
    invalidate::relist(tree, map, &document, HashSet::from([node]))
}

/// Saves the edits, and gives each node the name that it was moved to.
fn rearrange(
    tree: &mut Tree<'_>,
    dir: Ino,
    edits: &[Edit],
    named: &[(NodeId, &str)],
) -> Result<()> {
    let applied = invalidate::commit_and_name(
        tree,
        dir,
        |_| Ok(edits.to_vec().into()),
        |names| {
            named.iter().for_each(|(id, name)| names.give(*id, name));
        },
    )?;
    // A name can change without the title changing, as from `a~3f9a1c` to `a`.
    let document = &applied.after.document;
    let parents = named.iter().filter_map(|(id, _)| Some(document.get(*id)?.parent)).collect();
    invalidate::relist(tree, tree.place(dir)?.map, document, parents)
}

fn transfer(tree: &mut Tree<'_>, from: Name<'_>, map: Ino, id: NodeId, to: Name<'_>) -> Result<()> {
    let Place { map: target_map, node: parent } = tree.place(to.dir)?;
    let source = tree.writable(map)?;
    let target = tree.writable(target_map)?;
    let title = new_title(from, to);
    let (branch, Move { in_source: removed, in_target: grafted }) =
        source.transfer(id, &target, parent, title.as_deref())?;
    // Another process may have changed the branch just before.
    let snapshot = removed.before;
    invalidate::show(tree, map, Ok(snapshot.clone()))?;
    // The kernel moves the folder's inode, and all that it knows below it under the same names.
    for (&old, &new) in &branch.ids {
        let open = tree.open_map(map)?;
        let name =
            if old == id { to.name } else { open.names.name(&snapshot.document, old) }.to_owned();
        let ino = open.inos.remove(&old);
        let open = tree.open_map(target_map)?;
        open.names.give(new, &name);
        if let Some(ino) = ino {
            open.inos.insert(new, ino);
            tree.inodes.set(ino, Inode::Node { map: target_map, id: new });
            tree.stale.inodes.push(ino);
        }
    }
    invalidate::show(tree, target_map, Ok(grafted.after))?;
    invalidate::show(tree, map, Ok(removed.after))?;
    tree.note_write(to.dir);
    Ok(())
}
