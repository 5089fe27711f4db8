//! The folders of the library as they were last listed, and the inode of each path on disk.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;

use crate::document::text::fold;
use crate::library::{FolderStamp, Item};
use crate::vfs::attr::Ino;
use crate::vfs::error::{Error, Result};
use crate::vfs::timing;
use crate::views::safe_name;

#[derive(Default)]
pub struct Listing {
    /// Of the folder as it was listed, if that can be trusted.
    pub stamp: Option<FolderStamp>,
    pub was_made: bool,
    /// In the order of their inodes, so that a listing can be resumed.
    pub entries: Vec<(String, Ino)>,
    by_name: HashMap<String, Ino>,
}

#[derive(Default)]
pub struct Folders(Mutex<Table>);

#[derive(Default)]
struct Table {
    listings: HashMap<Ino, Arc<Mutex<Listing>>>,
    paths: HashMap<Ino, PathBuf>,
    inos: HashMap<PathBuf, Ino>,
    /// What is no longer in its folder, and since when.
    missing: HashMap<Ino, Instant>,
}

impl Listing {
    pub fn find(&self, name: &str) -> Option<Ino> {
        self.by_name.get(name).copied()
    }

    pub fn name_of(&self, ino: Ino) -> Option<&str> {
        let at = self.entries.binary_search_by_key(&ino, |(_, ino)| *ino).ok()?;
        Some(&self.entries[at].0)
    }

    /// Names the items, each as it was named before or is `given`, and none as `fixed`. If anything
    /// has changed, it gives the entries that no longer hold.
    pub fn update(
        &mut self,
        items: &[(Item, Ino)],
        given: Option<(&str, Ino)>,
        fixed: Option<&str>,
    ) -> Option<Vec<(String, Ino)>> {
        let known = |ino: Ino| {
            given.filter(|(_, own)| *own == ino).map(|(name, _)| name).or(self.name_of(ino))
        };
        let mut taken: HashSet<_> =
            items.iter().filter_map(|(_, ino)| known(*ino)).chain(fixed).map(fold).collect();
        let mut fresh = |item: &Item| {
            let name = safe_name::from_title(&item.stem);
            let id = xxhash_rust::xxh3::xxh3_64(
                item.path.file_name().unwrap_or_default().as_encoded_bytes(),
            ) >> 40;
            if taken.insert(fold(&name)) {
                name
            } else {
                safe_name::with_id(&name, &format!("{id:06x}"))
            }
        };
        let named = items
            .iter()
            .map(|(item, ino)| (known(*ino).map_or_else(|| fresh(item), String::from), *ino));
        let mut entries: Vec<_> = named.collect();
        entries.sort_by_key(|(_, ino)| *ino);
        (entries != self.entries).then(|| {
            self.by_name = entries.iter().cloned().collect();
            let old = std::mem::replace(&mut self.entries, entries);
            old.into_iter().filter(|(name, ino)| self.find(name) != Some(*ino)).collect()
        })
    }
}

impl Folders {
    /// The inode of a path, which `make` gives if it has none. It stays with the path while another
    /// program has that away for a moment.
    pub fn ino(&self, path: &Path, is_folder: bool, make: impl FnOnce() -> Ino) -> Ino {
        let mut table = self.0.lock();
        let known = table.inos.get(path).copied();
        let ino = known.unwrap_or_else(make);
        table.missing.remove(&ino);
        if known.is_none() {
            table.inos.insert(path.into(), ino);
            table.paths.insert(ino, path.into());
            table.listings.extend(is_folder.then(|| (ino, Arc::default())));
        }
        ino
    }

    pub fn find(&self, path: &Path) -> Option<Ino> {
        self.0.lock().inos.get(path).copied()
    }

    pub fn path(&self, ino: Ino) -> Result<PathBuf> {
        self.0.lock().paths.get(&ino).cloned().ok_or(Error::Gone)
    }

    pub fn listing(&self, ino: Ino) -> Result<Arc<Mutex<Listing>>> {
        self.0.lock().listings.get(&ino).cloned().ok_or(Error::Gone)
    }

    pub fn all(&self) -> Vec<(Ino, Arc<Mutex<Listing>>)> {
        self.0.lock().listings.iter().map(|(ino, listing)| (*ino, listing.clone())).collect()
    }

    /// Takes the inodes at and below a path along to another.
    pub fn rename(&self, old: &Path, new: &Path) {
        let mut table = self.0.lock();
        let moved: Vec<_> = table.inos.extract_if(|path, _| path.starts_with(old)).collect();
        for (path, ino) in moved {
            let path: PathBuf = new
                .components()
                .chain(path.strip_prefix(old).unwrap_or(&path).components())
                .collect();
            table.inos.insert(path.clone(), ino);
            table.paths.insert(ino, path);
        }
    }

    /// Takes a path from its inode, which goes on standing for what it did.
    pub fn free(&self, path: &Path) {
        self.0.lock().inos.remove(path);
    }

    pub fn note_missing(&self, ino: Ino, now: Instant) {
        self.0.lock().missing.entry(ino).or_insert(now);
    }

    pub fn long_missing(&self, now: Instant) -> Vec<Ino> {
        let table = self.0.lock();
        table
            .missing
            .iter()
            .filter(|(_, since)| **since + timing::MISSING <= now)
            .map(|(ino, _)| *ino)
            .collect()
    }

    /// Drops an inode, and gives the listing that it had, and its path unless another has that now.
    pub fn remove(&self, ino: Ino) -> (Option<Arc<Mutex<Listing>>>, Option<PathBuf>) {
        let mut table = self.0.lock();
        table.missing.remove(&ino);
        let path = table.paths.remove(&ino).filter(|path| table.inos.get(path) == Some(&ino));
        path.iter().for_each(|path| _ = table.inos.remove(path));
        (table.listings.remove(&ino), path)
    }
}
