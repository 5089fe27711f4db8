//! What the tree shows once a file has been saved.

use super::sink::Saved;
use crate::document::{Parent, Part};
use crate::library::Applied;
use crate::vfs::error::{Error, Result};
use crate::vfs::read::content::{self, Contents};
use crate::vfs::read::echoes::{Echo, Spelling};
use crate::vfs::timing;
use crate::vfs::tree::inodes::{File, Inode, Role};
use crate::vfs::tree::namespace::Tree;
use crate::vfs::tree::transients::{Deadline, Transient};
use crate::vfs::tree::{invalidate, lookup, retitle};
use crate::views::fields::Field;
use crate::views::names;
use crate::views::properties::Property;

/// `path` is the file's, for the notices.
pub fn show(
    tree: &mut Tree<'_>,
    contents: &Contents,
    file: &File,
    path: &str,
    saved: Saved,
) -> Result<()> {
    let Saved { applied, echo, notices, is_anothers_outline } = saved;
    let dir = file.dir;
    match file.role {
        Role::Field(Field::Text) if applied.changed() => retitle::show(tree, dir, &applied)?,
        Role::Property(Property::Marked(Part::Title)) if applied.changed() => {
            let node = lookup::parent(tree, dir)?;
            retitle::show(tree, node, &applied)?
        }
        Role::Outline(_) if retitles(&applied, tree.place(dir)?.node) => {
            let node = lookup::parent(tree, dir)?;
            retitle::show(tree, node, &applied)?
        }
        _ => invalidate::show(tree, tree.place(dir)?.map, Ok(applied.after.clone()))?,
    }
    for notice in notices {
        log::warn!("{path}: {notice}");
        tree.report(path.into(), &notice);
    }
    tree.note_write(dir);
    match &file.role {
        Role::Remover | Role::View(_) => return Ok(()),
        Role::Field(Field::Task) => tree.new_folders.note_written(dir, Field::Task, tree.now()),
        Role::Outline(_) if is_anothers_outline && tree.maps.get(dir).is_ok() => {
            note_main_nodes(tree, file, &applied)?
        }
        Role::Image(name) => name_image(tree, file, name),
        Role::Tag(name) => drop(tree.take_transient(dir, name)),
        _ => {}
    }
    set_echo(tree, contents, file, echo)
}

/// Whether a change has given the top of a branch another title.
fn retitles(Applied { before, after }: &Applied, branch: Parent) -> bool {
    let nodes = branch.and_then(|top| before.document.get(top).zip(after.document.get(top)));
    nodes.is_some_and(|(old, new)| old.title() != new.title())
}

/// Has a node's image answer to the name that it was saved under, for a while.
pub fn name_image(tree: &mut Tree<'_>, file: &File, name: &str) {
    if let Some((stored, _)) = lookup::image(tree, file.dir) {
        tree.take_transient(file.dir, &names::image_name(&stored));
    }
    let ino = tree.inodes.number(Inode::File(file.clone()));
    tree.set_transient(file.dir, name, Transient::Alias(ino), Deadline::After(timing::PAUSE));
}

fn note_main_nodes(tree: &mut Tree<'_>, outline: &File, applied: &Applied) -> Result<()> {
    let namespace = tree.namespace;
    let names = &mut tree.open_map(outline.dir)?.names;
    let after = &applied.after.document;
    let added =
        after.children(None).iter().filter(|&&id| applied.before.document.get(id).is_none());
    let added = || added.map(|&id| names.name(after, id).to_owned()).collect();
    namespace.new_folders.note_outlined(outline.dir, added, namespace.now());
    Ok(())
}

/// Has the file read as it was written. A title or a note does so until it changes.
pub fn set_echo(
    tree: &mut Tree<'_>,
    contents: &Contents,
    file: &File,
    spelling: Option<Spelling>,
) -> Result<()> {
    let lasts = matches!(
        file.role,
        Role::Field(Field::Text | Field::Note) | Role::Property(Property::Marked(_))
    );
    let map = tree.place(file.dir)?.map;
    let until = (!lasts).then(|| tree.now() + timing::PAUSE);
    if spelling.is_some() || contents.echo(tree, file).is_some() {
        tree.touch(tree.inodes.number(Inode::File(file.clone())));
    }
    let echo = spelling.map(|spelling| {
        Ok::<_, Error>(Echo { spelling, map, spells: content::fingerprint(tree, file)?, until })
    });
    contents.echoes.set(file, echo.transpose()?);
    Ok(())
}

/// Whether these bytes for a parent's `task` are only the sum of a branch that is being copied.
///
/// A copy from a disk may bring that file after some of the children and before others. Saved then, it
/// would reopen the children that are done, or make tasks of those that are none.
pub fn is_copied_sum(tree: &mut Tree<'_>, file: &File, bytes: &[u8]) -> Result<bool> {
    if file.role != Role::Field(Field::Task) {
        return Ok(false);
    }
    let (map, id) = tree.node_at(file.dir)?;
    let document = tree.document(map)?;
    let sum = match (bytes, content::value(tree, file)?.as_deref()) {
        (b"todo\n", Some("done\n" | "")) => "todo\n",
        (b"done\n", Some("")) => "done\n",
        _ => return Ok(false),
    };
    let inos = &tree.open_map(map)?.inos;
    let children: Vec<_> =
        document.children(Some(id)).iter().filter_map(|id| inos.get(id).copied()).collect();
    Ok(tree.new_folders.take_as_sum(file.dir, &children, sum, tree.now()))
}
