//! `unlink` and `rmdir`.

use super::files::{self, Files};
use crate::document::{self, Edit, Ends, NodeId, Part};
use crate::library::{Change, Snapshot};
use crate::vfs::attr::Ino;
use crate::vfs::error::{Error, Result};
use crate::vfs::read::content;
use crate::vfs::tree::control::listed_tag;
use crate::vfs::tree::inodes::{File, Inode, Place, Role, Target};
use crate::vfs::tree::lookup::{self, Found, Name};
use crate::vfs::tree::namespace::Tree;
use crate::vfs::tree::transients::{Removed, Transient};
use crate::vfs::tree::{invalidate, library};
use crate::views::fields::Field;
use crate::views::properties::Property;

pub fn unlink(tree: &mut Tree<'_>, files: &Files, at: Name<'_>) -> Result<()> {
    let found = lookup::find(tree, at)?.ok_or(Error::NotFound)?;
    match tree.inodes.get(found.ino)? {
        Inode::File(File { role: Role::Scratch, .. })
        | Inode::Link { target: Target::Path(_), .. } => {
            tree.take_transient(at.dir, at.name);
            files.drop_scratch(tree, found.ino);
            // `tar` removes its placeholder to make a link, which the copy's outline may have made by now.
            match lookup::find(tree, at)?.filter(|under| under.is_listed) {
                Some(under) if lookup::link(tree, under.ino).is_ok() => unlink(tree, files, at),
                _ => Ok(()),
            }
        }
        Inode::File(file) => remove_file(tree, files, at, found, &file),
        Inode::Link { target: Target::Connection(end), .. } => disconnect(tree, at, found.ino, end),
        Inode::Link { .. } => Err(Error::Generated),
        _ => Err(Error::IsAFolder),
    }
}

pub fn rmdir(tree: &mut Tree<'_>, files: &Files, at @ Name { dir, name }: Name<'_>) -> Result<()> {
    let ino = lookup::find(tree, at)?.ok_or(Error::NotFound)?.ino;
    match tree.inodes.get(ino)? {
        Inode::Node { id, .. } => {
            let plan = |now: &Snapshot| {
                if now.document.node(id)?.is_leaf() {
                    Ok(Edit::Remove { id }.into())
                } else {
                    Err(Error::NotEmpty)
                }
            };
            invalidate::commit(tree, dir, plan).map(drop)
        }
        Inode::ScratchFolder { .. } => {
            tree.take_transient(dir, name);
            files.drop_scratch(tree, ino);
            Ok(())
        }
        Inode::Folder { .. } | Inode::Map { .. } if tree.folders.listing(dir).is_ok() => {
            library::remove(tree, dir, ino)
        }
        Inode::Map { .. } => Err(Error::InThePast),
        Inode::File(_) | Inode::Link { .. } => Err(Error::NotAFolder),
        Inode::Folder { .. } | Inode::Control { .. } => Err(Error::Generated),
    }
}

fn remove_file(
    tree: &mut Tree<'_>,
    files: &Files,
    at: Name<'_>,
    found: Found,
    file: &File,
) -> Result<()> {
    files::check_may_remove(tree, file)?;
    let Place { map, node } = tree.place(file.dir)?;
    let is_unsaved =
        !found.is_listed && matches!(tree.transient(at.dir, at.name), Some(Transient::Created(_)));
    let plan = |now: &Snapshot| {
        let document = &now.document;
        Ok(match (&file.role, node.map(|id| document.node(id)).transpose()?) {
            _ if is_unsaved => Change::default(),
            // `rm -r` removes these before the node itself, which may yet be refused.
            (Role::Field(Field::Text) | Role::Property(Property::Marked(Part::Title)), _) => {
                Change::default()
            }
            (Role::Field(Field::Task), Some(node)) if !node.is_leaf() => Change::default(),
            (Role::Field(field), Some(node)) => field.edit(document, node, "", None)?.into(),
            (Role::Property(property), Some(node)) => {
                property.write(document, node, "", None)?.edits.into()
            }
            (Role::Image(_), Some(node)) => Edit::SetImage { id: node.id, image: None }.into(),
            (Role::Tag(name), _) => Edit::DeleteTag {
                name: listed_tag(document, name).ok_or(Error::NotFound)?.name().into(),
            }
            .into(),
            _ => Change::default(),
        })
    };
    let shown = tree.snapshot(map)?;
    files.pin(tree, found.ino)?;
    // Most of what `rm -r` removes is empty, and is not worth the lock and a look at the disk.
    let is_idle = plan(&shown)?.edits.is_empty()
        || content::value(tree, file)?.is_some_and(|value| value.is_empty());
    let applied = (!is_idle).then(|| invalidate::commit(tree, file.dir, plan)).transpose()?;
    let model = node.and_then(|id| {
        applied.as_ref().map_or(&shown, |applied| &applied.before).document.get(id).cloned()
    });
    tree.inodes.unbind(found.ino);
    if matches!(file.role, Role::Tag(_)) || !found.is_listed {
        tree.take_transient(at.dir, at.name);
    } else {
        files::mark_removed(
            tree,
            at,
            Removed {
                model,
                cleared: applied.filter(|applied| applied.changed()),
                ..Removed::default()
            },
        );
    }
    Ok(())
}

fn disconnect(tree: &mut Tree<'_>, at: Name<'_>, ino: Ino, end: NodeId) -> Result<()> {
    let (map, start) = tree.node_at(at.dir)?;
    let ends = Ends { start, end };
    let label =
        tree.document(map)?.connection(ends).map(|connection| connection.label().to_owned());
    invalidate::commit(tree, at.dir, |snapshot| {
        snapshot.document.get(start).ok_or(document::Error::NodeGone)?;
        Ok(Edit::Disconnect { ends }.into())
    })?;
    tree.inodes.unbind(ino);
    files::mark_removed(tree, at, Removed { label, ..Removed::default() });
    Ok(())
}
