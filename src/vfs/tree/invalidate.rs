//! Moving the tree from one snapshot of a map to the next, whoever made the change.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, SystemTime};

use super::inodes::{File, Inode, Role, Target};
use super::maps::{Shown, Usage};
use super::namespace::{Namespace, Tree};
use super::transients::{Deadline, Transient};
use crate::document::diff::{self, Aspect, Difference};
use crate::document::{Document, NodeId, Parent};
use crate::library::{Applied, Change, Snapshot};
use crate::vfs::attr::Ino;
use crate::vfs::error::Result;
use crate::vfs::habits::Class;
use crate::vfs::timing;
use crate::views::fields::Field;
use crate::views::names::{Link, Names};

/// Takes the turns of the maps that the inodes are in, and brings those up to date. With a `limit`,
/// it gives up on a map that keeps it waiting for longer.
pub fn enter<'a>(
    namespace: &'a Namespace,
    inos: &[Ino],
    limit: Option<Duration>,
) -> Result<Tree<'a>> {
    let mut tree = namespace.lock(inos, limit)?;
    for map in tree.held_maps() {
        let slot = tree.slot(map)?;
        // An image that arrives by itself is left for upkeep to notice.
        match slot.past.is_none().then(|| slot.map.snapshot_if_it_seems_unchanged()).flatten() {
            Some(snapshot) => show(&mut tree, map, Ok(snapshot))?,
            None => catch_up(&mut tree, map, limit.unwrap_or(timing::LOAD))?,
        }
        mark_used(&mut tree, map)?;
    }
    Ok(tree)
}

pub fn mark_used(tree: &mut Tree<'_>, map: Ino) -> Result<()> {
    let nodes = tree.snapshot(map).map_or(0, |snapshot| snapshot.document.node_count());
    *tree.slot(map)?.usage.lock() = Usage::Loaded { nodes, used: tree.now() };
    Ok(())
}

pub fn catch_up(tree: &mut Tree<'_>, map: Ino, patience: Duration) -> Result<()> {
    let slot = tree.slot(map)?.clone();
    match &slot.past {
        Some(_) if tree.snapshot(map).is_ok() => Ok(()),
        Some(entry) => show(tree, map, slot.map.past(entry)),
        None => show(tree, map, slot.map.snapshot(patience)),
    }
}

/// Saves a change that is made at or in `ino`, and shows it.
pub fn commit(
    tree: &mut Tree<'_>,
    ino: Ino,
    plan: impl FnMut(&Snapshot) -> Result<Change>,
) -> Result<Applied> {
    commit_and_name(tree, ino, plan, |_| {})
}

/// As [`commit`], with a say in the names before the result is shown.
pub fn commit_and_name(
    tree: &mut Tree<'_>,
    ino: Ino,
    plan: impl FnMut(&Snapshot) -> Result<Change>,
    name: impl FnOnce(&mut Names),
) -> Result<Applied> {
    let map = tree.place(ino)?.map;
    // However long the commit takes, that is no pause in the writes.
    tree.note_write(ino);
    let applied = tree.writable(map)?.apply(plan)?;
    name(&mut tree.open_map(map)?.names);
    show(tree, map, Ok(applied.after.clone()))?;
    tree.note_write(ino);
    Ok(applied)
}

/// Takes back changes, the last first.
pub fn take_back(tree: &mut Tree<'_>, ino: Ino, changes: &[Applied]) -> Result<()> {
    let edits: Vec<_> = changes.iter().rev().map(Applied::reverse).collect();
    if edits.is_empty() {
        Ok(())
    } else {
        commit(tree, ino, |_| Ok(edits.clone().into())).map(drop)
    }
}

pub fn show(tree: &mut Tree<'_>, map: Ino, new: Shown) -> Result<()> {
    let open = tree.open_map(map)?;
    let old = match (open.shown.replace(new.clone()), &new) {
        (Some(Ok(old)), Ok(new)) if Arc::ptr_eq(&old, new) => return Ok(()),
        (Some(Err(_)), Err(_)) => return Ok(()),
        (old, _) => old,
    };
    let revision =
        std::mem::replace(&mut open.revision, new.as_ref().ok().map(|new| new.revision()));
    match (old, new) {
        (None, Ok(new)) if revision.is_none() && open.generation == 0 => {
            (open.modified, open.generation) = (Some(new.modified), 1);
            Ok(())
        }
        (None, Ok(_)) if revision == open.revision => Ok(()),
        (Some(Ok(old)), Ok(new)) => {
            // Sync may bring an image after the map that names it.
            if Arc::ptr_eq(&old.document, &new.document) {
                for (_, node) in new.document.walk(None) {
                    if node.image().is_some_and(|name| old.image_size(name) != new.image_size(name))
                    {
                        touch_folder(tree, map, Some(node.id))?;
                    }
                }
            }
            follow(tree, map, &old.document, &new)
        }
        (_, new) => start_over(tree, map, new.ok()),
    }
}

fn follow(tree: &mut Tree<'_>, map: Ino, old: &Document, shown: &Snapshot) -> Result<()> {
    let new = &*shown.document;
    let mut folders = HashSet::<Parent>::new();
    let mut summed = HashSet::<NodeId>::new();
    for difference in diff::between(old, new) {
        let (id, aspect) = match difference {
            Difference::Added(id) | Difference::Removed(id) | Difference::Moved(id) => (id, None),
            Difference::Changed(id, aspect) => (id, Some(aspect)),
            Difference::Connected(ends)
            | Difference::Disconnected(ends)
            | Difference::Relabelled(ends) => {
                touch_folder(tree, map, Some(ends.start))?;
                continue;
            }
            Difference::TagChanged(_) => continue,
        };
        match aspect.map(|aspect| Field::named(aspect.word())) {
            Some(Some(field)) => touch_field(tree, map, id, field)?,
            Some(None) => touch_folder(tree, map, Some(id))?,
            None => folders.extend(new.get(id).is_none().then_some(Some(id))),
        }
        if aspect.is_some() {
            date_fields(tree, map, id, shown.times.of(id))?;
        }
        // Whatever else happens below a parent, the sum of its tasks stays.
        let is_about_tasks = aspect == Some(Aspect::Task)
            || aspect.is_none()
                && [old, new].iter().any(|document| {
                    document.get(id).is_some_and(|node| document.task(node).is_some())
                });
        for document in [old, new] {
            if matches!(aspect, None | Some(Aspect::Title)) {
                folders.extend(document.get(id).map(|node| node.parent));
            }
            if is_about_tasks {
                summed.extend(document.lineage(id).skip(1).map(|above| above.id));
            }
        }
    }
    for id in summed {
        if old.get(id).zip(new.get(id)).is_some_and(|(was, is)| old.task(was) != new.task(is)) {
            touch_field(tree, map, id, Field::Task)?;
        }
    }
    if !folders.is_empty() || !new.has_the_connections_of(old) {
        return relist(tree, map, new, folders);
    }
    note_change(tree, map)
}

/// Makes the views of the map and of the library out of date.
fn note_change(tree: &mut Tree<'_>, map: Ino) -> Result<()> {
    tree.generation.fetch_add(1, Ordering::Relaxed);
    // The map's folder has the time of its file, and `tar` fails if that moves while it reads.
    tree.stale.inodes.push(map);
    tree.open_map(map).map(|open| open.generation += 1)
}

/// With nothing to compare with, everything that the kernel was told counts as changed.
fn start_over(tree: &mut Tree<'_>, map: Ino, shown: Option<Arc<Snapshot>>) -> Result<()> {
    let now = tree.library.clock().now();
    let open = tree.open_map(map)?;
    let nodes: Vec<_> = open.inos.keys().copied().collect();
    let mut folders: HashSet<_> = open.names.listed().into_iter().collect();
    (open.modified, open.generation) = (Some(now), open.generation + 1);
    touch_folder(tree, map, None)?;
    for id in nodes {
        touch_folder(tree, map, Some(id))?;
        Field::ALL.into_iter().try_for_each(|field| touch_field(tree, map, id, field))?;
        if let Some(shown) = &shown {
            date_fields(tree, map, id, shown.times.of(id))?;
        }
        folders.insert(Some(id));
    }
    if let Some(shown) = shown {
        return relist(tree, map, &shown.document, folders);
    }
    let mains = tree.open_map(map)?.names.last_listed(None);
    tree.stale.names.extend(mains.into_iter().map(|name| (map, name)));
    Ok(())
}

/// Works out anew the names in these folders, and the links that may mention them.
pub fn relist(
    tree: &mut Tree<'_>,
    map: Ino,
    document: &Document,
    folders: HashSet<Parent>,
) -> Result<()> {
    note_change(tree, map)?;
    let gone: Vec<_> =
        folders.iter().flatten().copied().filter(|&id| document.get(id).is_none()).collect();
    for parent in folders {
        let dir = tree.open_map(map)?.ino_of(map, parent);
        let mut reserved = dir.map(|dir| old_names(tree, dir)).unwrap_or_default();
        reserved.retain(|(_, id)| document.get(*id).is_some_and(|node| node.parent == parent));
        let stale = tree.open_map(map)?.names.refresh(document, parent, &reserved);
        if let Some(dir) = dir {
            tree.stale.names.extend(stale.into_iter().map(|name| (dir, name)));
            tree.touch(dir);
        }
    }
    for (start, old) in std::mem::take(&mut tree.open_map(map)?.links) {
        if tree.open_map(map)?.links(document, start) != old {
            touch_folder(tree, map, Some(start))?;
            let dangling = old.iter().filter(|link| document.get(link.end).is_none());
            dangling.into_iter().try_for_each(|link| leave_dangling(tree, map, start, link))?;
        }
    }
    for id in gone {
        if let Some(ino) = tree.open_map(map)?.inos.remove(&id) {
            tree.forget_folder(ino);
        }
    }
    Ok(())
}

/// The old names that nodes still answer to in a folder.
fn old_names(tree: &Tree<'_>, dir: Ino) -> Vec<(String, NodeId)> {
    let of_node = |(name, what)| match what {
        Transient::Alias(ino) => match tree.inodes.get(tree.inodes.original(ino)) {
            Ok(Inode::Node { id, .. }) => Some((name, id)),
            _ => None,
        },
        _ => None,
    };
    tree.transients.in_folder(dir, tree.now()).into_iter().filter_map(of_node).collect()
}

/// `rm -r` has listed the link, and would fail if it were gone.
fn leave_dangling(tree: &mut Tree<'_>, map: Ino, start: NodeId, link: &Link) -> Result<()> {
    let Some(dir) = tree.open_map(map)?.ino_of(map, Some(start)) else { return Ok(()) };
    let ino = tree.inodes.number(Inode::Link { dir, target: Target::Connection(link.end) });
    tree.inodes.unbind(ino);
    tree.inodes.set(ino, Inode::Link { dir, target: Target::Path(link.target.as_str().into()) });
    let what = Transient::Scratch { ino, class: Class::DanglingLink, path: String::new() };
    tree.set_transient(dir, &link.name, what, Deadline::AfterQuiet(timing::PAUSE, map));
    Ok(())
}

fn touch_folder(tree: &mut Tree<'_>, map: Ino, parent: Parent) -> Result<()> {
    tree.open_map(map)?.ino_of(map, parent).into_iter().for_each(|ino| tree.touch(ino));
    Ok(())
}

fn touch_field(tree: &mut Tree<'_>, map: Ino, id: NodeId, field: Field) -> Result<()> {
    if let Some(dir) = tree.open_map(map)?.ino_of(map, Some(id)) {
        let ino = tree.inodes.number(Inode::File(File { dir, role: Role::Field(field) }));
        tree.inodes.make_volatile(ino);
        tree.touch(ino);
    }
    Ok(())
}

/// Gives all the fields of a node the time at which it changed.
fn date_fields(tree: &mut Tree<'_>, map: Ino, id: NodeId, time: SystemTime) -> Result<()> {
    if let Some(dir) = tree.open_map(map)?.ino_of(map, Some(id)) {
        for field in Field::ALL {
            let ino = tree.inodes.number(Inode::File(File { dir, role: Role::Field(field) }));
            tree.inodes.set_modified(ino, time);
            tree.stale.inodes.push(ino);
        }
    }
    Ok(())
}
