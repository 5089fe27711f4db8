//! The attributes of an inode.

use std::time::SystemTime;

use super::content::Contents;
use crate::library::Policy;
use crate::vfs::attr::{Attr, Ino, Kind, Ttl};
use crate::vfs::error::Result;
use crate::vfs::tree::inodes::{File, Inode, Role, View};
use crate::vfs::tree::lookup;
use crate::vfs::tree::namespace::Tree;
use crate::vfs::tree::transients::Transient;

/// `size` is that of a file, where it is not that of what is saved.
pub fn getattr(
    tree: &mut Tree<'_>,
    contents: &Contents,
    ino: Ino,
    size: Option<u64>,
) -> Result<Attr> {
    let inode = tree.inodes.get(ino)?;
    let (kind, size, ttl) = match &inode {
        Inode::Folder { .. } | Inode::Map { .. } if tree.above.is_some() => {
            (Kind::Folder, 0, Ttl::Zero)
        }
        Inode::Folder { .. } | Inode::Map { .. } => (Kind::Folder, 0, Ttl::Brief),
        Inode::Node { .. } => (Kind::Folder, 0, tree.lease(ino)),
        Inode::Control { .. } | Inode::ScratchFolder { .. } => (Kind::Folder, 0, Ttl::Zero),
        Inode::File(file) => {
            let size = size.map_or_else(|| contents.size(tree, file), Ok)?;
            (Kind::File, size, if tree.inodes.is_steady(ino) { tree.lease(ino) } else { Ttl::Zero })
        }
        Inode::Link { .. } => (Kind::Link, lookup::readlink(tree, ino)?.len() as u64, Ttl::Zero),
    };
    let is_writable = match inode {
        Inode::File(File { role: Role::View(_) | Role::Search(..), .. }) => false,
        Inode::Folder { .. } | Inode::Map { .. } => tree.library.policy() != Policy::ReadOnly,
        _ => tree.inodes.place(ino).is_none_or(|place| tree.writable(place.map).is_ok()),
    };
    Ok(Attr { ino, kind, size, modified: modified(tree, contents, ino, &inode), is_writable, ttl })
}

fn modified(tree: &mut Tree<'_>, contents: &Contents, ino: Ino, inode: &Inode) -> SystemTime {
    let (touched, map) = (tree.inodes.modified(ino), tree.inodes.place(ino).map(|place| place.map));
    let own = match inode {
        Inode::Folder { .. } => tree
            .folders
            .path(ino)
            .ok()
            .and_then(|path| Some(tree.library.folder_stamp(&path).ok()?.1)),
        Inode::Map { .. } => tree.maps.get(ino).ok().and_then(|slot| match &slot.past {
            Some(entry) => entry.time.try_into().ok(),
            None => Some(slot.map.shown_stamp()?.modified()),
        }),
        Inode::File(File { role: Role::View(View::Guide), .. }) => None,
        // Without invalidation, only a new time makes a client read these again.
        Inode::Control { .. }
        | Inode::File(File { role: Role::View(View::Errors | View::Unreadable), .. }) => {
            Some(tree.library.clock().now())
        }
        Inode::File(file @ File { role: Role::View(_) | Role::Search(..), .. }) => {
            contents.views.changed(file)
        }
        Inode::File(File {
            role: Role::Outline(_) | Role::Property(_) | Role::Tag(_) | Role::Image(_),
            ..
        }) => map.and_then(|map| Some(tree.snapshot(map).ok()?.modified)),
        Inode::Node { .. } if !tree.habits.takes_invalidation && has_unresolved_name(tree, ino) => {
            Some(tree.library.clock().now())
        }
        _ if touched.is_some() => None,
        Inode::File(File { role: Role::Field(_), .. }) => {
            tree.node_at(ino).ok().and_then(|(map, id)| Some(tree.snapshot(map).ok()?.times.of(id)))
        }
        _ => map.and_then(|map| tree.open_map(map).ok()?.modified),
    };
    own.max(touched).unwrap_or(tree.started)
}

fn has_unresolved_name(tree: &Tree<'_>, dir: Ino) -> bool {
    tree.transients
        .in_folder(dir, tree.now())
        .iter()
        .any(|(_, what)| matches!(what, Transient::Unresolved))
}
