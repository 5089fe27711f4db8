//! Copying a branch or a map as one change, which no system call can ask for.

use super::create::check_folder_name;
use crate::library::{Library, OnLoss, Original};
use crate::vfs::attr::Ino;
use crate::vfs::error::{Error, Result};
use crate::vfs::tree::inodes::{Inode, Place};
use crate::vfs::tree::invalidate;
use crate::vfs::tree::lookup::{self, Name};
use crate::vfs::tree::namespace::{Namespace, Tree};
use crate::views::safe_name;

/// What a copy of a node or a map is made from.
pub fn original(tree: &mut Tree<'_>, source: Ino) -> Result<Original> {
    let (Inode::Node { .. } | Inode::Map { .. }) = tree.inodes.get(source)? else {
        return Err(Error::NoBranch);
    };
    let Place { map, node: top } = tree.place(source)?;
    let slot = tree.slot(map)?.clone();
    Ok(Original::of(&slot.map, slot.past.as_ref(), &*tree.snapshot(map)?, top)?)
}

/// Copies a node or a map into a folder. Without a name, the copy has that of its original.
pub fn copy(
    namespace: &Namespace,
    source: Ino,
    dir: Ino,
    name: Option<&str>,
    on_loss: OnLoss,
) -> Result<()> {
    let tree = &mut invalidate::enter(namespace, &[source, dir], None)?;
    let original = original(tree, source)?;
    let own = lookup::path_of(tree, source, None);
    match tree.inodes.get(dir)? {
        Inode::Node { .. } | Inode::Map { .. } => {
            name.map(|name| check_folder_name(tree, Name { dir, name })).transpose()?;
            let Place { map, node: parent } = tree.place(dir)?;
            let applied = original.copy_into(
                &*tree.writable(map)?,
                parent,
                name.map(safe_name::to_title).as_deref(),
                on_loss,
            )?;
            invalidate::show(tree, map, Ok(applied.after))
        }
        Inode::Folder { .. } => {
            let name = name.or(own.rsplit('/').next()).unwrap_or_default();
            check_folder_name(tree, Name { dir, name })?;
            let target = tree.library.map(&Library::map_path(&tree.folders.path(dir)?, name));
            if target.exists() {
                Err(Error::Exists)
            } else {
                Ok(original.copy_as(&target, on_loss)?)
            }
        }
        Inode::File(_) | Inode::Link { .. } => Err(Error::Exists),
        _ => Err(Error::Generated),
    }
}
