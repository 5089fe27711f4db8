//! Moving an image from one node to another. It is a thing rather than a value, so it leaves the first.

use crate::document::{Edit, NodeId};
use crate::library::{self, Change, Move, Snapshot};
use crate::vfs::attr::Ino;
use crate::vfs::error::Result;
use crate::vfs::tree::inodes::File;
use crate::vfs::tree::invalidate;
use crate::vfs::tree::namespace::Tree;
use crate::vfs::write::saved;

fn attach(snapshot: &Snapshot, id: NodeId, bytes: &[u8]) -> library::Result<Change> {
    let image = snapshot.document.attachment(bytes)?;
    let images = vec![(image.file_name.clone(), bytes.to_vec())];
    Ok(Change { images, ..Edit::SetImage { id, image: Some(image) }.into() })
}

/// Makes these bytes, which are the image of the node whose folder is `from`, the file `to`.
pub fn between(tree: &mut Tree<'_>, from: Ino, to: &File, bytes: &[u8]) -> Result<()> {
    let (source_map, source) = tree.node_at(from)?;
    let (target_map, target) = tree.node_at(to.dir)?;
    let detach = Edit::SetImage { id: source, image: None };
    if source_map == target_map {
        invalidate::commit(tree, to.dir, |now| {
            let Change { edits, images, .. } = attach(now, target, bytes)?;
            Ok(Change { images, ..[vec![detach.clone()], edits].concat().into() })
        })?;
    } else {
        let plan = |_: &Snapshot, now: &Snapshot| {
            Ok(Move { in_source: detach.clone().into(), in_target: attach(now, target, bytes)? })
        };
        let applied = tree.writable(source_map)?.move_into(&*tree.writable(target_map)?, plan)?;
        invalidate::show(tree, source_map, Ok(applied.in_source.after))?;
        invalidate::show(tree, target_map, Ok(applied.in_target.after))?;
    }
    saved::name_image(tree, to, to.role.name());
    Ok(())
}
