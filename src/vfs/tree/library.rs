//! Listing and changing the folders of the library. Nothing here reads a map.

use std::path::Path;
use std::sync::atomic::Ordering;
use std::time::SystemTime;

use super::inodes::Inode;
use super::namespace::{Namespace, Tree};
use crate::document;
use crate::library::{Change, Kind, Library};
use crate::vfs::attr::Ino;
use crate::vfs::error::{Error, Result};
use crate::vfs::{guide, timing};

fn ino_of(namespace: &Namespace, parent: Ino, path: &Path, kind: Kind) -> Ino {
    // Through another tree, the map that had this path may have been moved and a new one made.
    let slot = namespace.folders.find(path).and_then(|ino| namespace.maps.get(ino).ok());
    if slot.is_some_and(|slot| slot.map.path() != path) {
        namespace.folders.free(path);
    }
    namespace.folders.ino(path, kind == Kind::Folder, || match kind {
        Kind::Folder => namespace.inodes.add(Inode::Folder { parent }),
        Kind::Map => {
            let ino = namespace.inodes.add(Inode::Map { parent });
            namespace.maps.add(ino, namespace.library.map(path), None);
            ino
        }
    })
}

/// The inode of a map or a folder, by its path on disk.
pub fn locate(namespace: &Namespace, path: &Path) -> Result<Ino> {
    let below = path.ancestors().take_while(|folder| *folder != namespace.library.root());
    let mut ino = namespace.root;
    for step in below.collect::<Vec<_>>().into_iter().rev() {
        refresh(&mut namespace.lock(&[], None)?, ino)?;
        ino = namespace.folders.find(step).ok_or(Error::NotFound)?;
    }
    Ok(ino)
}

/// Lists the folder again if it has changed.
pub fn refresh(tree: &mut Tree<'_>, dir: Ino) -> Result<()> {
    relist(tree, dir, None)
}

/// `given` is an entry that goes by the name that it was just given.
fn relist(tree: &mut Tree<'_>, dir: Ino, given: Option<(&str, Ino)>) -> Result<()> {
    let (namespace, listing) = (tree.namespace, tree.folders.listing(dir)?);
    let mut listing = listing.lock();
    let path = namespace.folders.path(dir)?;
    let stamp = namespace.library.folder_stamp(&path)?;
    if listing.stamp == Some(stamp) && given.is_none() {
        return Ok(());
    }
    let items = namespace.library.list(&path)?.into_iter().map(|item| {
        let ino = ino_of(namespace, dir, &item.path, item.kind);
        (item, ino)
    });
    let changed = listing.update(
        &items.collect::<Vec<_>>(),
        given,
        (dir == namespace.root).then_some(guide::NAME),
    );
    let is_settled =
        SystemTime::now().duration_since(stamp.1).map_or(true, |age| age > timing::RACY_STAMP);
    listing.stamp = is_settled.then_some(stamp);
    let was_made = std::mem::replace(&mut listing.was_made, true);
    let Some(stale) = changed else { return Ok(()) };
    for (name, ino) in stale {
        let has_moved = namespace.folders.path(ino).is_ok_and(|own| own.parent() != Some(&path));
        if listing.name_of(ino).is_none() && !has_moved {
            namespace.folders.note_missing(ino, namespace.now());
        }
        tree.stale.names.push((dir, name));
    }
    match tree.above {
        // The kernel is told nothing, and keeps a listing for as long as its folder's time stays.
        Some(_) if was_made => tree.touch(dir),
        _ => tree.stale.inodes.extend(was_made.then_some(dir)),
    }
    tree.generation.fetch_add(1, Ordering::Relaxed);
    Ok(())
}

/// Drops all that is known of a map or a folder that is gone, and of what was in it.
pub fn forget(tree: &mut Tree<'_>, ino: Ino) {
    let (listing, path) = tree.folders.remove(ino);
    let below =
        listing.map(|listing| std::mem::take(&mut listing.lock().entries)).unwrap_or_default();
    below.into_iter().for_each(|(_, ino)| forget(tree, ino));
    path.inspect(|path| tree.library.forget(path));
    // Whoever has the turn of a map that is gone is about to fail.
    let nodes = tree
        .maps
        .remove(ino)
        .and_then(|slot| Some(std::mem::take(&mut slot.turn.try_lock()?.inos)));
    nodes
        .into_iter()
        .flat_map(|nodes| nodes.into_values())
        .chain([ino])
        .for_each(|dir| tree.forget_folder(dir));
}

pub fn create_map(tree: &mut Tree<'_>, dir: Ino, name: &str) -> Result<Ino> {
    let path = Library::map_path(&tree.folders.path(dir)?, name);
    if tree.library.map(&path).exists() {
        return Err(Error::Exists);
    }
    // A map of that name that another program removed is not this one.
    tree.folders.find(&path).into_iter().for_each(|old| forget(tree, old));
    tree.library.map(&path).create(&Change::default())?;
    let ino = ino_of(tree, dir, &path, Kind::Map);
    relist(tree, dir, Some((name, ino))).map(|()| ino)
}

/// Removes a map without nodes, or a folder that is empty on disk.
pub fn remove(tree: &mut Tree<'_>, dir: Ino, ino: Ino) -> Result<()> {
    if tree.maps.get(ino).is_ok() {
        super::invalidate::enter(tree.namespace, &[ino], None)?.writable(ino)?.delete()?;
    } else {
        tree.library.remove_folder(&tree.folders.path(ino)?)?;
    }
    forget(tree, ino);
    tree.folders.listing(dir)?.lock().stamp = None;
    refresh(tree, dir)
}

/// Renames a map or a folder, or moves it to another folder.
pub fn rename(
    tree: &mut Tree<'_>,
    (from, old_name): (Ino, &str),
    ino: Ino,
    (to, name): (Ino, &str),
) -> Result<()> {
    let (old, folder, map) =
        (tree.folders.path(ino)?, tree.folders.path(to)?, tree.maps.get(ino).ok());
    let new = match map {
        // The listed name may be a safe or a unique form of the one on disk.
        _ if name == old_name => folder.join(old.file_name().unwrap_or_default()),
        Some(_) => Library::renamed_path(&old, &folder, name)?,
        None => folder.join(name),
    };
    // A look at either folder between the two steps would take it for another map.
    let listings = [from.min(to), from.max(to)].map(|dir| tree.folders.listing(dir));
    let mut held = Vec::new();
    for listing in listings.into_iter().take(if from == to { 1 } else { 2 }) {
        held.push(listing?.lock_arc());
    }
    match &map {
        Some(_) if new == old => {}
        Some(slot) => tree.library.move_map(&slot.map, &new)?,
        // It would be taken for a damaged map.
        None if Library::is_package_name(name) => return Err(Error::WrongLevel),
        None if new.starts_with(&old) => return Err(document::Error::MoveIntoItself.into()),
        None => tree.library.move_folder(&old, &new)?,
    }
    tree.folders.rename(&old, &new);
    tree.inodes.set(
        ino,
        if map.is_some() { Inode::Map { parent: to } } else { Inode::Folder { parent: to } },
    );
    held.into_iter().for_each(|mut listing| listing.stamp = None);
    relist(tree, to, Some((name, ino)))?;
    refresh(tree, from)
}

/// Every map at or below a folder, with its path from there, and the folders that could not be listed.
pub fn maps_below(tree: &mut Tree<'_>, dir: Ino, prefix: &str) -> Vec<(String, Result<Ino>)> {
    let mut entries = match refresh(tree, dir).and_then(|()| tree.folders.listing(dir)) {
        Ok(listing) => listing.lock().entries.clone(),
        Err(error) => return vec![(prefix.trim_end_matches('/').into(), Err(error))],
    };
    entries.sort();
    let below = |(name, ino): (String, Ino)| match tree.folders.listing(ino) {
        Ok(_) => maps_below(tree, ino, &format!("{prefix}{name}/")),
        Err(_) => vec![(format!("{prefix}{name}"), Ok(ino))],
    };
    entries.into_iter().flat_map(below).collect()
}
