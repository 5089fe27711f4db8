//! Freeing what can be read again, and forgetting what is gone.

use std::time::Duration;

use crate::vfs::attr::Ino;
use crate::vfs::ops::files::Files;
use crate::vfs::timing;
use crate::vfs::tree::inodes::{Inode, Role};
use crate::vfs::tree::library;
use crate::vfs::tree::maps::NODE_BUDGET;
use crate::vfs::tree::namespace::Namespace;

pub fn nodes_in_memory(namespace: &Namespace) -> usize {
    namespace.maps.loaded().iter().map(|(_, nodes, _)| nodes).sum()
}

pub fn run(namespace: &Namespace, files: &Files) {
    let (mut loaded, now) = (namespace.maps.loaded(), namespace.now());
    let (mut total, mut dropped) =
        (loaded.iter().map(|(_, nodes, _)| nodes).sum::<usize>(), Vec::new());
    if total > NODE_BUDGET {
        loaded.sort_unstable();
    }
    for (index, &(used, nodes, map)) in loaded.iter().enumerate() {
        // The last one used stays, even if it alone is over the budget.
        let is_spare =
            total > NODE_BUDGET && index + 1 < loaded.len() && used + timing::IDLE <= now;
        if (is_spare || used + timing::UNUSED <= now)
            && namespace
                .lock(&[map], Some(Duration::ZERO))
                .and_then(|mut tree| tree.unload(map))
                .is_ok()
        {
            dropped.push(map);
            total -= nodes;
        }
    }
    let is_shown = |map: Ino| !dropped.contains(&map) && namespace.maps.get(map).is_ok();
    files.contents.echoes.tidy(now, is_shown);
    // A `grep -r` leaves two views behind for every map.
    for file in files
        .contents
        .views
        .evict(|file, used| used + timing::VIEW <= now || dropped.contains(&file.dir))
    {
        // Any other back end goes on using the number until it forgets it.
        let search = (matches!(file.role, Role::Search(..)) && namespace.habits.takes_invalidation)
            .then(|| namespace.inodes.find(&Inode::File(file)))
            .flatten();
        search
            .filter(|ino| !files.handles.is_open(*ino))
            .inspect(|ino| namespace.inodes.remove(*ino));
    }
    for ino in namespace.folders.long_missing(now) {
        let is_in_use = loaded.iter().any(|(.., map)| *map == ino) && !dropped.contains(&ino);
        if let Some(mut tree) = namespace.lock(&[], None).ok().filter(|_| !is_in_use) {
            library::forget(&mut tree, ino);
        }
    }
}
