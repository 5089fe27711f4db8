//! Looking for outside changes to what has been visited, so that the kernel can be told.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use parking_lot::Mutex;

use crate::library;
use crate::vfs::attr::Ino;
use crate::vfs::error::{Error, Result};
use crate::vfs::read::content::report_news;
use crate::vfs::timing;
use crate::vfs::tree::folders::Listing;
use crate::vfs::tree::maps::{Slot, Usage};
use crate::vfs::tree::namespace::{Namespace, Tree};
use crate::vfs::tree::{self, invalidate};

/// How many maps without a lease, and how many folders, are looked at in one round. No answer depends
/// on that. It gets their outside changes into history and into `errors`.
const SWEEP: usize = 8;

/// It looks at the maps that have a lease and at a few others, and passes over one that is busy.
pub fn look_in_passing(namespace: &Namespace) {
    let round = namespace.rounds.fetch_add(1, Ordering::Relaxed);
    let mut maps = namespace.leases.running(namespace.now());
    maps.extend(swept(namespace.maps.visited(), round).map(|(map, _)| map));
    maps.sort();
    maps.dedup();
    let folders = swept(namespace.folders.all(), round).collect();
    look(namespace, (folders, maps), None, Duration::ZERO, timing::LOAD_IN_PASSING);
}

/// For a command that has just changed the library, and has the folder `locked` in the kernel.
pub fn look_now(namespace: &Namespace, locked: Ino) {
    let all = (namespace.folders.all(), namespace.leases.running(namespace.now()));
    look(namespace, all, Some(locked), timing::BUSY_MAP, timing::BUSY_MAP);
}

/// The few whose turn it is.
fn swept<T>(all: Vec<T>, round: usize) -> impl Iterator<Item = T> {
    let rounds = all.len().div_ceil(SWEEP).max(1);
    all.into_iter().skip(round % rounds * SWEEP).take(SWEEP)
}

type Folder = (Ino, Arc<Mutex<Listing>>);

fn look(
    namespace: &Namespace,
    (folders, maps): (Vec<Folder>, Vec<Ino>),
    locked: Option<Ino>,
    for_turn: Duration,
    for_load: Duration,
) {
    let visit = |maps: &[Ino], work: &dyn Fn(&mut Tree<'_>) -> Result<()>| {
        let Ok(mut tree) = namespace.lock(maps, Some(for_turn)) else { return };
        tree.stale.urgent = locked.map(|locked| vec![locked]);
        match work(&mut tree) {
            // What has gone is about to be forgotten.
            Ok(()) | Err(Error::Gone) => {}
            Err(Error::Library(library::Error::Store(error))) if error.is_not_found() => {}
            Err(error) => namespace.errors.push_once(namespace.line(".".into(), &error)),
        }
    };
    for (folder, listing) in folders {
        if listing.try_lock_for(for_turn).is_some_and(|listing| listing.was_made) {
            visit(&[], &|tree| tree::library::refresh(tree, folder));
        }
    }
    let is_watched = |slot: Arc<Slot>| {
        *slot.usage.lock() != Usage::Unvisited && slot.past.is_none() && !slot.map.is_evicted()
    };
    for map in maps.into_iter().filter(|&map| namespace.maps.get(map).is_ok_and(is_watched)) {
        visit(&[map], &|tree| look_at_map(tree, map, for_load));
    }
}

fn look_at_map(tree: &mut Tree<'_>, map: Ino, patience: Duration) -> Result<()> {
    let slot = tree.slot(map)?.clone();
    let is_dropped = *slot.usage.lock() == Usage::Dropped;
    // A map that was dropped must not show as unreadable just because it is not back yet.
    if is_dropped
        && (!slot.map.has_changed()
            || matches!(slot.map.snapshot(patience), Err(library::Error::Slow)))
    {
        return Ok(());
    }
    invalidate::catch_up(tree, map, patience)?;
    if is_dropped {
        invalidate::mark_used(tree, map)?;
    }
    report_news(tree, map);
    Ok(())
}
