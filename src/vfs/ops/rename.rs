//! `rename`, which is how nodes move and how most programs save.

use super::files::{self, Files};
use super::link::{self, Resolved};
use super::{create, rename_file, rename_node};
use crate::vfs::attr::Ino;
use crate::vfs::caller::Caller;
use crate::vfs::error::{Error, Result};
use crate::vfs::habits::{self, Class};
use crate::vfs::tree::inodes::Inode;
use crate::vfs::tree::library;
use crate::vfs::tree::lookup::{self, Name};
use crate::vfs::tree::namespace::Tree;

/// What becomes of something that has the new name already.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Replacing {
    Allowed,
    Refused,
    /// It gets the old name.
    Exchanged,
}

/// `target` is that of a scratch link, as seen from its new folder.
pub fn rename(
    tree: &mut Tree<'_>,
    files: &Files,
    (from, to): (Name<'_>, Name<'_>),
    replacing: Replacing,
    target: Option<Resolved>,
    caller: &Caller,
) -> Result<()> {
    let source = lookup::find(tree, from)?.ok_or(Error::NotFound)?;
    let (ino, inode) = (source.ino, tree.inodes.get(source.ino)?);
    // `mv OLD NEW` after a write to `text` finds a folder at NEW, and asks for a move into it.
    if !source.is_listed && to.dir == ino && from.name == to.name {
        tree.stale.names.push((to.dir, to.name.into()));
        return rename_node::end_old_name(tree, from);
    }
    let mut there = lookup::find(tree, to)?;
    // Another node's old name gives way to a node that is to have it.
    if let Some(old) =
        there.filter(|old| !old.is_listed && old.ino != ino && matches!(inode, Inode::Node { .. }))
        && matches!(tree.inodes.get(old.ino)?, Inode::Node { .. })
    {
        rename_node::end_old_name(tree, to)?;
        there = lookup::find(tree, to)?;
    }
    let there = there.map(|found| found.ino);
    // Only a program that saves through a temporary file may mean the exchange, and go on to remove that.
    let is_meant = !tree.habits.exchanges_on_rename || files.scratch.size(ino).is_some();
    match (there, replacing) {
        (Some(there), _) if there == ino => {
            return rename_node::keep_number(tree, from, source, to);
        }
        (Some(_), Replacing::Refused) => return Err(Error::Exists),
        (Some(there), Replacing::Exchanged) if is_meant => {
            return exchange(tree, files, (from, ino), (to, there), caller);
        }
        _ => {}
    }
    match (inode, there.map(|there| tree.inodes.get(there)).transpose()?) {
        (Inode::File(_), None | Some(Inode::File(_))) => {
            rename_file::rename(tree, files, (from, ino), (to, there), caller)
        }
        (Inode::Link { .. }, None | Some(Inode::Link { .. })) => {
            link::rename(tree, files, (from, ino), (to, there), target, caller)
        }
        (Inode::File(_) | Inode::Link { .. }, Some(Inode::File(_) | Inode::Link { .. })) => {
            Err(Error::Exists)
        }
        (Inode::File(_) | Inode::Link { .. }, Some(_)) => Err(Error::IsAFolder),
        (_, Some(Inode::File(_) | Inode::Link { .. })) => Err(Error::NotAFolder),
        // Every node has files, so none is an empty folder that could be replaced.
        (_, Some(_)) => Err(Error::NameClash),
        (inode, None) => {
            rename_folder(tree, from, ino, &inode, to)?;
            rename_node::keep_number(tree, from, source, to)
        }
    }
}

fn rename_folder(
    tree: &mut Tree<'_>,
    from: Name<'_>,
    ino: Ino,
    inode: &Inode,
    to: Name<'_>,
) -> Result<()> {
    if let Inode::ScratchFolder { .. } = inode {
        let mut holders =
            std::iter::successors(Some(to.dir), |&dir| tree.inodes.get(dir).ok()?.holder());
        if !habits::is_scratch_folder(to.name) || holders.any(|holder| holder == ino) {
            return Err(Error::StrayFolder(from.name.into()));
        }
        tree.take_transient(from.dir, from.name);
        tree.inodes.set(ino, Inode::ScratchFolder { dir: to.dir });
        files::name_scratch(tree, to, ino, Class::Temporary);
        return Ok(());
    }
    create::check_folder_name(tree, to)?;
    let [is_from_library, is_to_library] =
        [from.dir, to.dir].map(|dir| tree.folders.listing(dir).is_ok());
    match *inode {
        Inode::Control { .. } => Err(Error::Generated),
        Inode::Node { map, id } if !is_to_library => rename_node::rename(tree, from, map, id, to),
        Inode::Map { .. } if !is_from_library => Err(Error::InThePast),
        Inode::Folder { .. } | Inode::Map { .. } if is_to_library => {
            library::rename(tree, (from.dir, from.name), ino, (to.dir, to.name))
        }
        _ => Err(Error::WrongLevel),
    }
}

fn exchange(
    tree: &mut Tree<'_>,
    files: &Files,
    (from, ino): (Name<'_>, Ino),
    (to, there): (Name<'_>, Ino),
    caller: &Caller,
) -> Result<()> {
    match (tree.inodes.get(ino)?, tree.inodes.get(there)?) {
        (Inode::File(_), Inode::File(_)) => {
            rename_file::exchange(tree, files, (from, ino), (to, there), caller)
        }
        (Inode::Node { map, id }, Inode::Node { map: other_map, id: other })
            if map == other_map =>
        {
            rename_node::exchange(tree, from, id, to, other)
        }
        _ => Err(Error::CannotExchange),
    }
}
