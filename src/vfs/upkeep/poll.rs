//! Looking for outside changes to all that has been visited, so that the kernel can be told.

use std::time::Duration;

use crate::library;
use crate::vfs::attr::Ino;
use crate::vfs::error::{Error, Result};
use crate::vfs::read::content::report_news;
use crate::vfs::timing;
use crate::vfs::tree::maps::Usage;
use crate::vfs::tree::namespace::{Namespace, Tree};
use crate::vfs::tree::{self, invalidate};

/// It passes over a map that is busy.
pub fn look_in_passing(namespace: &Namespace) {
    look(namespace, None, Duration::ZERO, timing::LOAD_IN_PASSING);
}

/// For a command that has just changed the library, and has the folder `locked` in the kernel.
pub fn look_now(namespace: &Namespace, locked: Ino) {
    look(namespace, Some(locked), timing::BUSY_MAP, timing::BUSY_MAP);
}

fn look(namespace: &Namespace, locked: Option<Ino>, for_turn: Duration, for_load: Duration) {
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
    for (folder, listing) in namespace.folders.all() {
        if listing.try_lock_for(for_turn).is_some_and(|listing| listing.was_made) {
            visit(&[], &|tree| tree::library::refresh(tree, folder));
        }
    }
    for (map, _) in namespace
        .maps
        .visited()
        .into_iter()
        .filter(|(_, slot)| slot.past.is_none() && !slot.map.is_evicted())
    {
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
