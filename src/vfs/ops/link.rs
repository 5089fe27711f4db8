//! Making and renaming symlinks: connections, and scratch links.

use std::path::{Path, PathBuf};

use super::files::{self, Files};
use crate::document::{Arrows, Connection, Edit, Ends, NodeId};
use crate::vfs::attr::Ino;
use crate::vfs::caller::Caller;
use crate::vfs::error::{Error, Result};
use crate::vfs::habits::{self, Class};
use crate::vfs::timing;
use crate::vfs::tree::inodes::{Inode, Target};
use crate::vfs::tree::invalidate;
use crate::vfs::tree::lookup::{self, Name};
use crate::vfs::tree::namespace::{Namespace, Tree};
use crate::vfs::tree::transients::{Deadline, Transient};
use crate::views::{names, safe_name};

/// A link's target, and what it leads to.
pub struct Resolved {
    path: String,
    end: Result<Ino>,
}

/// Follows a target from `dir`. It may pass through other maps, so this comes before any turn is
/// taken. An absolute one must start with one of the `roots`.
pub fn resolve(namespace: &Namespace, roots: &[PathBuf], dir: Ino, target: &str) -> Resolved {
    let end =
        match roots.iter().find_map(|root| Path::new(target).strip_prefix(root).ok()?.to_str()) {
            Some(path) => lookup::walk(namespace, namespace.root, path),
            None if target.starts_with('/') => Err(Error::BadTarget(target.into())),
            None => lookup::walk(namespace, dir, target),
        };
    let end = end.map_err(|error| match error {
        Error::NotFound | Error::NotAFolder => Error::NoTarget(target.into()),
        other => other,
    });
    Resolved { path: target.into(), end }
}

impl Resolved {
    fn last_name(&self) -> &str {
        self.path.trim_end_matches('/').rsplit('/').next().unwrap_or_default()
    }

    /// The node that it is, if a link in `dir` may lead there.
    fn node(&self, tree: &mut Tree<'_>, dir: Ino) -> Result<NodeId> {
        let Inode::Node { map, .. } = tree.inodes.get(dir)? else {
            return Err(Error::LinkOutsideNode);
        };
        tree.writable(map)?;
        match tree.inodes.get(self.end.clone()?)? {
            Inode::Node { map: own, id } if own == map => Ok(id),
            _ => Err(Error::BadTarget(self.path.clone())),
        }
    }

    /// Whether a link of this name is part of a copy that has yet to bring its target.
    fn may_wait(&self, tree: &mut Tree<'_>, at: Name<'_>, caller: &Caller) -> bool {
        let is_copier = || caller.process().as_ref().is_some_and(habits::is_copier);
        matches!(self.node(tree, at.dir), Err(Error::NoTarget(_)))
            && (is_copier() || at.name.contains('@') && tree.may_be_copying(at.dir, caller))
    }
}

pub fn symlink(
    tree: &mut Tree<'_>,
    files: &Files,
    at: Name<'_>,
    target: &Resolved,
    caller: &Caller,
) -> Result<Ino> {
    if lookup::find(tree, at)?.is_some() {
        return Err(Error::Exists);
    }
    // A copy's outline has made this link already.
    if tree.new_folders.reveal(at.dir, at.name, tree.now())
        && let Some(found) = lookup::find(tree, at)?
    {
        return lookup::link(tree, found.ino).map(|_| found.ino).map_err(|_| Error::Exists);
    }
    let has_links = lookup::links_in(tree, at.dir).is_ok_and(|links| !links.is_empty());
    let class = habits::scratch_link(at.name, has_links)
        .or_else(|| target.may_wait(tree, at, caller).then_some(Class::WaitingLink));
    let Some(class) = class else { return connect(tree, at, target, None, None) };
    files.check_may_scratch(tree, at.dir, class)?;
    let ino = tree
        .inodes
        .add(Inode::Link { dir: at.dir, target: Target::Path(target.path.as_str().into()) });
    files::name_scratch(tree, at, ino, class);
    Ok(ino)
}

/// `target` is that of a scratch link, as seen from its new folder. `there` has the new name now.
pub fn rename(
    tree: &mut Tree<'_>,
    files: &Files,
    (from, ino): (Name<'_>, Ino),
    (to, there): (Name<'_>, Option<Ino>),
    target: Option<Resolved>,
    caller: &Caller,
) -> Result<()> {
    let is_scratch = |ino: &Ino| {
        matches!(tree.inodes.get(*ino), Ok(Inode::Link { target: Target::Path(_), .. }))
    };
    let displaced = there.filter(is_scratch);
    let (target, moved) = match (tree.inodes.get(ino)?, target) {
        (Inode::Link { target: Target::Connection(end), .. }, _) => {
            let end = tree.node_ino(tree.place(ino)?.map, end);
            (Resolved { path: lookup::link(tree, ino)?.target, end }, Some(ino))
        }
        (_, Some(target)) => (target, None),
        _ => return Err(Error::Generated),
    };
    let stays_scratch = match moved {
        None if to.name.starts_with(".#") => Some(Class::Swap),
        None if there.is_none() && target.may_wait(tree, to, caller) => Some(Class::WaitingLink),
        _ => None,
    };
    if let Some(class) = stays_scratch {
        tree.inodes.set(ino, Inode::Link { dir: to.dir, target: Target::Path(target.path.into()) });
        files::name_scratch(tree, to, ino, class);
    } else {
        let connection = connect(tree, to, &target, moved, there)?;
        carry(tree, to, ino, connection)?;
    }
    if (from.dir, from.name) != (to.dir, to.name) {
        tree.take_transient(from.dir, from.name);
    }
    displaced.into_iter().for_each(|there| files.drop_scratch(tree, there));
    Ok(())
}

/// Has the number that the kernel knows a link by stand for the connection that it has become.
fn carry(tree: &mut Tree<'_>, at: Name<'_>, ino: Ino, connection: Ino) -> Result<()> {
    let inode = tree.inodes.get(connection)?;
    tree.inodes.unbind(ino);
    tree.inodes.bind(ino, inode);
    if let Some(Transient::Alias(_)) = tree.transient(at.dir, at.name) {
        tree.set_transient(at.dir, at.name, Transient::Alias(ino), Deadline::After(timing::PAUSE));
    }
    Ok(())
}

/// Makes the connections of the links whose targets have come.
pub fn connect_waiting(namespace: &Namespace, roots: &[PathBuf]) {
    for (dir, name, ino) in namespace.transients.scratch(|class| class == Class::WaitingLink) {
        let Ok(Inode::Link { target: Target::Path(path), .. }) = namespace.inodes.get(ino) else {
            continue;
        };
        let (at, target) = (Name { dir, name: &name }, resolve(namespace, roots, dir, &path));
        let Some(mut tree) =
            target.end.is_ok().then(|| invalidate::enter(namespace, &[dir], None).ok()).flatten()
        else {
            continue;
        };
        let Some(Transient::Scratch { path, .. }) = tree.take_transient(dir, &name) else {
            continue;
        };
        // The outline of the copy may have made the connection meanwhile.
        let made = lookup::find_in_map(&mut tree, dir, &name).ok().flatten();
        if let Err(error) = connect(&mut tree, at, &target, None, made)
            .and_then(|connection| carry(&mut tree, at, ino, connection))
        {
            tree.report(path, &error);
            tree.inodes.remove(ino);
        }
    }
}

/// The label that a link's name asks for.
fn label_for(
    tree: &mut Tree<'_>,
    Name { dir, name }: Name<'_>,
    target: &Resolved,
    end: NodeId,
) -> Result<String> {
    if let Some(Transient::Removed(removed)) = tree.transient(dir, name)
        && let Some(label) = removed.label
    {
        return Ok(label);
    }
    let map = tree.place(dir)?.map;
    let document = tree.document(map)?;
    let (listed, short_id) =
        (tree.open_map(map)?.names.name(&document, end).to_owned(), document.short_id(end));
    let spellings = [
        format!("{listed}~{short_id}"),
        listed,
        safe_name::from_title(document.title(end)),
        short_id,
    ];
    let label = spellings.iter().find_map(|target| {
        name.strip_suffix(target)
            .and_then(|rest| rest.strip_suffix('@').or(rest.is_empty().then_some("")))
    });
    // The target may be named by an old name.
    let label = label.or_else(|| name.strip_suffix(target.last_name())?.strip_suffix('@'));
    Ok(safe_name::to_title(label.unwrap_or(name)))
}

/// Makes a link lead to the target. It is the connection `moved`, if that is given, and takes the
/// place of the link `replaced`.
fn connect(
    tree: &mut Tree<'_>,
    at @ Name { dir, name }: Name<'_>,
    target: &Resolved,
    moved: Option<Ino>,
    replaced: Option<Ino>,
) -> Result<Ino> {
    let end = target.node(tree, dir)?;
    let (map, start) = tree.node_at(dir)?;
    if name.starts_with('.') || names::is_file_name(Some(start), name) {
        return Err(Error::StrayFile(name.into()));
    }
    let mut existing = |ino: Option<Ino>| {
        let link = lookup::link(tree, ino?).ok()?;
        let ends = Ends { start: tree.node_at(ino?).ok()?.1, end: link.end };
        Some((
            tree.document(map).ok()?.connection(ends)?.clone(),
            [link.name, link.label].iter().any(|own| own == name),
        ))
    };
    let (moved, replaced) = (existing(moved), existing(replaced));
    // A name cannot hold every label, so one that stays under its name stays as it is.
    let kept = [&moved, &replaced].into_iter().flatten().find(|(_, has_this_name)| *has_this_name);
    let label = kept.map_or_else(
        || label_for(tree, at, target, end),
        |(connection, _)| Ok(connection.label().into()),
    )?;
    let old = moved.as_ref().or(replaced.as_ref()).map(|(connection, _)| connection);
    let (ends, arrows) = (Ends { start, end }, old.map_or(Arrows::FORWARD, Connection::arrows));
    let displaced = replaced
        .as_ref()
        .filter(|_| moved.is_some())
        .map(|(connection, _)| Edit::Disconnect { ends: connection.ends });
    let edits: Vec<_> = displaced
        .into_iter()
        .chain([Edit::Connect { old: old.map(|old| old.ends), ends, label, arrows }])
        .collect();
    invalidate::commit(tree, dir, |_| Ok(edits.clone().into()))?;
    let ino = tree.inodes.number(Inode::Link { dir, target: Target::Connection(end) });
    let listed = lookup::link(tree, ino)?.name;
    tree.new_folders.reveal(dir, &listed, tree.now());
    tree.take_transient(dir, name);
    if lookup::find(tree, at)?.is_none() {
        // These names must stay free: for the next dependency, and for a move of the target to here.
        let is_reserved = Connection::is_graph_label(name)
            || ["", name].contains(&&*lookup::link(tree, ino)?.label);
        let what = if is_reserved { Transient::Unresolved } else { Transient::Alias(ino) };
        tree.set_transient(dir, name, what, Deadline::After(timing::PAUSE));
    }
    Ok(ino)
}
