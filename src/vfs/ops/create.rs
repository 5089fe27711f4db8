//! New files and folders, each judged by its name.

use super::file::{self, Opening};
use super::files::{self, Files};
use crate::document::{Edit, Task};
use crate::library::{Library, Snapshot};
use crate::vfs::attr::Ino;
use crate::vfs::caller::Caller;
use crate::vfs::error::{Error, Result};
use crate::vfs::habits::{self, Class};
use crate::vfs::timing;
use crate::vfs::tree::inodes::{File, Inode, Part, Place, Role, View};
use crate::vfs::tree::lookup::{self, Name};
use crate::vfs::tree::namespace::Tree;
use crate::vfs::tree::transients::{Deadline, Removed, Transient};
use crate::vfs::tree::{control, invalidate, library};
use crate::vfs::write::handles::Fh;
use crate::vfs::write::scratch::ScratchFile;
use crate::views::fields::Field;
use crate::views::outline::Detail;
use crate::views::{names, safe_name};

/// What a file of some name would be.
#[derive(Clone, PartialEq)]
pub enum Purpose {
    Saved(Role),
    Scratch(Class),
}

/// `opening` is how it is created, if it does not come by a rename.
pub fn purpose(
    tree: &mut Tree<'_>,
    Name { dir, name }: Name<'_>,
    opening: Opening,
    caller: &Caller,
) -> Result<Purpose> {
    let is_mkstemp =
        tree.habits.is_mkstemp(name, opening.is_exclusive && opening.reads, opening.mode);
    let (inode, scratch) = (tree.inodes.get(dir)?, habits::scratch_file(name, is_mkstemp));
    let role = match (&inode, name) {
        (Inode::ScratchFolder { .. }, _) => {
            return Ok(Purpose::Scratch(scratch.unwrap_or(Class::Temporary)));
        }
        (Inode::Map { .. }, names::OUTLINE) => Some(Role::Outline(Detail::Brief)),
        (Inode::Control { part: Part::Top, about }, _) => {
            let mut files = control::files(tree, *about).into_iter();
            files.find(|role| role.name() == name && !matches!(role, Role::View(_)))
        }
        (Inode::Map { .. }, names::PICTURE) => Some(Role::View(View::Picture)),
        (Inode::Node { .. }, _) => Field::named(name).map(Role::Field),
        // A tag can have any name, so only what is plainly made for saving another tag is scratch.
        (Inode::Control { part: Part::Tags, about }, _) => {
            let document = tree.document(*about)?;
            let is_for_another = document.tags().iter().any(|tag| {
                name.strip_prefix(&control::tag_file(tag))
                    .is_some_and(|rest| rest.starts_with(['.', '~']))
            });
            let is_scratch =
                scratch.is_some() && (is_mkstemp || is_for_another || name.starts_with('.'));
            (!is_scratch).then(|| Role::Tag(name.into()))
        }
        _ => None,
    };
    match (role, scratch, inode) {
        (Some(role), ..) => Ok(Purpose::Saved(role)),
        (_, Some(class), _) => Ok(Purpose::Scratch(class)),
        (_, _, Inode::Control { .. }) => Err(Error::Generated),
        (_, _, Inode::Node { .. }) if names::has_image_extension(name) => {
            Ok(Purpose::Saved(Role::Image(name.into())))
        }
        (_, _, Inode::Node { .. }) if is_placeholder(tree, dir, name, opening, caller) => {
            Ok(Purpose::Scratch(Class::Placeholder))
        }
        _ if Library::is_map_path(name.as_ref()) => Err(Error::PackageCopied(name.into())),
        _ => Err(Error::StrayFile(name.into())),
    }
}

/// `tar` makes one that no one may read, and `unzip` one that holds the target.
fn is_placeholder(
    tree: &mut Tree<'_>,
    dir: Ino,
    name: &str,
    opening: Opening,
    caller: &Caller,
) -> bool {
    let is_unzips = || {
        name.contains('@')
            && caller.process().is_none_or(|process| habits::needs_empty_folders(&process))
    };
    (opening.mode == Some(0) || is_unzips()) && tree.may_be_copying(dir, caller)
}

pub fn create(
    tree: &mut Tree<'_>,
    files: &Files,
    at @ Name { dir, name }: Name<'_>,
    opening: Opening,
    caller: &Caller,
) -> Result<(Ino, Fh)> {
    if let Some(found) = lookup::find(tree, at)? {
        let opening = (!opening.is_exclusive).then_some(opening).ok_or(Error::Exists)?;
        let mut open =
            |ino| file::open_to_write(tree, files, ino, opening, caller, Removed::default());
        return match open(found.ino) {
            // It has a new number, for the sake of its readers.
            Err(Error::Reported(_)) => create(tree, files, at, opening, caller),
            opened => Ok((found.ino, opened?)),
        };
    }
    let role = match purpose(tree, at, opening, caller)? {
        Purpose::Saved(role) => role,
        Purpose::Scratch(class) => return create_scratch(tree, files, at, class, caller),
    };
    let is_fixed = !matches!(role, Role::Image(_) | Role::Tag(_));
    let ino = tree.inodes.number(Inode::File(File { dir, role }));
    tree.inodes.make_volatile(ino);
    let removed = files::take_removed(tree, at);
    // `cp -R` and `tar` create each file with O_EXCL, and fail on a folder that is there already.
    if removed.was_hidden && opening.is_exclusive && name == names::OUTLINE {
        tree.new_folders.expect_folders(dir, caller.process().as_ref(), tree.now());
    }
    let fh = file::open_to_write(
        tree,
        files,
        ino,
        Opening { truncates: true, ..opening },
        caller,
        removed,
    )?;
    if !is_fixed {
        tree.set_transient(dir, name, Transient::Created(ino), Deadline::After(timing::PAUSE));
    }
    Ok((ino, fh))
}

fn create_scratch(
    tree: &mut Tree<'_>,
    files: &Files,
    at: Name<'_>,
    class: Class,
    caller: &Caller,
) -> Result<(Ino, Fh)> {
    files.check_may_scratch(tree, at.dir, class)?;
    let ino = tree.inodes.add(Inode::File(File { dir: at.dir, role: Role::Scratch }));
    files.scratch.insert(ino, ScratchFile::default());
    files::name_scratch(tree, at, ino, class);
    let fh = file::open_to_write(tree, files, ino, Opening::default(), caller, Removed::default())?;
    Ok((ino, fh))
}

/// Refuses a name that no node or map in this folder can go by.
pub fn check_folder_name(tree: &Tree<'_>, Name { dir, name }: Name<'_>) -> Result<()> {
    let is_fixed = match tree.inodes.get(dir)? {
        Inode::Folder { .. } => false,
        Inode::Map { .. } => names::is_file_name(None, name),
        Inode::Node { id, .. } => names::is_file_name(Some(id), name),
        _ => return Err(Error::Generated),
    };
    match name {
        _ if is_fixed => Err(Error::Exists),
        // Finder would move deleted nodes to `.Trashes`, and `Icon\r` is its own too.
        _ if habits::is_probe(name) || habits::is_scratch_folder(name) => {
            Err(Error::StrayFolder(name.into()))
        }
        _ => Ok(()),
    }
}

pub fn mkdir(
    tree: &mut Tree<'_>,
    files: &Files,
    at @ Name { dir, name }: Name<'_>,
    has_copied_mode: bool,
    caller: &Caller,
) -> Result<Ino> {
    // Another writer has made it since the kernel looked, which `mkdir -p` and `rsync` do not mind.
    if lookup::find(tree, at)?.is_some() {
        return Err(Error::Exists.reported());
    }
    let inode = tree.inodes.get(dir)?;
    if habits::is_scratch_folder(name) || matches!(inode, Inode::ScratchFolder { .. }) {
        files.check_may_scratch(tree, dir, Class::Temporary)?;
        let ino = tree.inodes.add(Inode::ScratchFolder { dir });
        files::name_scratch(tree, at, ino, Class::Temporary);
        return Ok(ino);
    }
    check_folder_name(tree, at)?;
    let maker = caller.process();
    // Its members would become nodes, and its document would be refused.
    if Library::is_hidden_extension(name) && !maker.as_ref().is_some_and(habits::only_makes_folders)
    {
        return Err(Error::PackageCopied(name.into()));
    }
    let is_unzips = maker.as_ref().is_some_and(habits::needs_empty_folders);
    let mut is_copied =
        is_unzips || has_copied_mode && !maker.as_ref().is_some_and(habits::only_makes_folders);
    let mut hidden: Vec<_> = Field::ALL.map(|field| field.name().to_owned()).into();
    let ino = if let Inode::Folder { .. } = inode {
        hidden = vec![names::OUTLINE.into(), names::PICTURE.into()];
        library::create_map(tree, dir, name)?
    } else if let Some(ino) = take_outlined(tree, at)? {
        is_copied = true;
        hidden.extend(names_below(tree, ino)?);
        ino
    } else {
        add_node(tree, at)?
    };
    tree.new_folders.begin(ino, maker.clone(), is_copied, hidden, tree.now());
    if is_unzips {
        tree.new_folders.expect_folders(ino, maker.as_ref(), tree.now());
    }
    Ok(ino)
}

/// The node that a copy's outline has made under this name, which is no longer hidden.
fn take_outlined(tree: &mut Tree<'_>, Name { dir, name }: Name<'_>) -> Result<Option<Ino>> {
    if !tree.new_folders.reveal(dir, name, tree.now()) {
        return Ok(None);
    }
    tree.note_write(dir);
    let found = lookup::find_in_map(tree, dir, name)?;
    Ok(found.filter(|&ino| matches!(tree.inodes.get(ino), Ok(Inode::Node { .. }))))
}

/// The names of a node's children and links.
fn names_below(tree: &mut Tree<'_>, dir: Ino) -> Result<Vec<String>> {
    let Place { map, node } = tree.place(dir)?;
    let document = tree.document(map)?;
    let children = tree.open_map(map)?.names.children(&document, node);
    let mut names: Vec<_> = children.iter().map(|child| child.name.to_string()).collect();
    names.extend(lookup::links_in(tree, dir)?.iter().map(|link| link.name.clone()));
    Ok(names)
}

fn add_node(tree: &mut Tree<'_>, Name { dir, name }: Name<'_>) -> Result<Ino> {
    let Place { map, node: parent } = tree.place(dir)?;
    let document = tree.document(map)?;
    // The copy of a twin has the ID in its name, by which the line in its map's outline finds it.
    let id = name.rsplit_once('~').and_then(|(_, short)| document.fresh_id_with(short));
    let id = id.unwrap_or_else(|| document.fresh_id());
    let title = safe_name::to_title(name);
    let plan = |snapshot: &Snapshot| {
        let task = snapshot
            .document
            .has_only_task_children(parent)
            .then(|| Edit::task(id, Some(Task::Todo)));
        Ok([Edit::Add { id, parent, title: title.clone() }]
            .into_iter()
            .chain(task)
            .collect::<Vec<_>>()
            .into())
    };
    invalidate::commit_and_name(tree, dir, plan, |names| names.give(id, name))?;
    let ino = tree.node_ino(map, id)?;
    tree.inodes.set_modified(ino, tree.library.clock().now());
    Ok(ino)
}
