//! The trees of names and of drafts: `.mindfs/as/NAME/` and `.mindfs/drafts/NAME/`.
//!
//! Each is a whole tree like the mount's own, over the same maps in memory. An inode number says which
//! tree it is of. The kernel keeps nothing of these trees, so only the mount's own has to be told of
//! their changes.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::attr::{Entry, Ino, Ttl};
use super::error::{Error, Result};
use super::habits::{self, Habits};
use super::request::{Listed, Request};
use super::timing;
use super::tree::inodes::{Inode, Part};
use super::tree::maps::{Slot, Usage};
use super::tree::namespace::{Namespace, Tree};
use super::tree::{control, invalidate, library};
use super::whole::Vfs;
use crate::library::{Author, Library};
use crate::views::safe_name;

/// How many names and drafts one mount can show. A tree lasts as long as its mount.
const MOST: usize = 10_000;

/// The name that a folder in `as/` or `drafts/` stands for. Finder and git probe for dot files.
pub fn name_of_folder(folder: &str) -> Result<Author> {
    match habits::is_probe(folder) {
        true => Err(Error::StrayFolder(folder.into())),
        false => Ok(Author::new(&safe_name::to_title(folder))?),
    }
}

/// The folder in `as/` or `drafts/` that stands for a name.
pub fn folder_of_name(name: &Author) -> String {
    let folder = safe_name::cleaned(name.as_str());
    if habits::is_probe(&folder) { format!("@{folder}") } else { folder }
}

impl Vfs {
    /// Shows what another tree has changed in these maps and folders.
    fn follow(&self, paths: &[PathBuf]) -> Result<()> {
        let namespace = &self.namespace;
        for path in paths {
            let known = namespace.folders.find(path);
            let ino = known.map_or_else(|| library::locate(namespace, path), Ok)?;
            let mut tree = namespace.lock(&[ino], Some(timing::BUSY_MAP))?;
            tree.stale.urgent = Some(Vec::new());
            if namespace.folders.listing(ino).is_ok() {
                library::refresh(&mut tree, ino)?;
            } else {
                invalidate::catch_up(&mut tree, ino, timing::BUSY_MAP)?;
                invalidate::mark_used(&mut tree, ino)?;
            }
        }
        Ok(())
    }
}

impl<'a> Request<'a> {
    /// The same caller, in the tree that an inode is of.
    pub fn at(&self, ino: Ino) -> Self {
        Self { vfs: self.top.tree_of(ino), ..self.clone() }
    }

    /// Which part a folder is, if it is one that holds trees.
    pub(super) fn holds_trees(&self, dir: Ino) -> Option<Part> {
        match self.vfs.namespace.inodes.get(dir) {
            Ok(Inode::Control { part: part @ (Part::Names | Part::Drafts), .. }) => Some(part),
            _ => None,
        }
    }

    /// The root of the tree that has this name in `dir`, if there is one.
    pub(super) fn root_in(&self, dir: Ino, folder: &str) -> Result<Option<Ino>> {
        let Some(part) = self.holds_trees(dir) else { return Ok(None) };
        let (Ok(name), own) = (name_of_folder(folder), self.vfs.library()) else { return Ok(None) };
        let (trees, key) = (&self.top.trees, (dir, folder.to_owned()));
        let mut by_name = trees.by_name.lock();
        let known = by_name.get(&key).map(|&index| &trees.all[index]);
        let library = match (known, part) {
            (Some(tree), _) => tree.library().clone(),
            (None, Part::Names) => own.as_author(Some(name)),
            (None, _) => own.in_draft(name),
        };
        if part == Part::Drafts && !library.draft().is_some_and(|draft| draft.is_open()) {
            return Ok(None);
        } else if let Some(tree) = known {
            return Ok(Some(tree.namespace.root));
        } else if by_name.len() >= MOST {
            return Err(Error::TooManyTrees);
        }
        let index =
            trees.all.push_with(|index| self.tree_over(library, index, (dir, part, folder)));
        by_name.insert(key, index);
        Ok(Some(trees.all[index].namespace.root))
    }

    fn tree_over(&self, library: Library, index: usize, at: (Ino, Part, &str)) -> Vfs {
        let (dir, part, folder) = at;
        let own_roots = self.vfs.roots.iter();
        let own_roots =
            own_roots.map(|root| root.join(control::NAME).join(part.name()).join(folder));
        // A link whose target starts at the mount point means the same node in this tree.
        let roots = own_roots.chain(self.vfs.roots.iter().cloned()).collect();
        let habits = Habits { takes_invalidation: false, ..self.vfs.habits() };
        let namespace = Namespace::new(library, habits, Ino::root_of_tree(index + 1), Some(dir));
        Vfs::over(namespace, String::new(), roots)
    }

    pub(super) fn entry_of_root(&self, root: Ino) -> Result<Entry> {
        Ok(Entry { attr: self.at(root).getattr(root)?, name_ttl: Ttl::Zero })
    }

    /// Whether it is a map or a library folder whose listing the kernel may have, and will go on using
    /// unless the folder's time moves. Then that time has to be up to date.
    pub(super) fn goes_by_time(&self, ino: Ino) -> bool {
        let namespace = &self.vfs.namespace;
        let is_in_memory = |slot: Arc<Slot>| matches!(*slot.usage.lock(), Usage::Loaded { .. });
        namespace.above.is_some()
            && (namespace.maps.get(ino).is_ok_and(is_in_memory)
                || namespace.folders.listing(ino).is_ok_and(|listing| listing.lock().was_made))
    }

    /// As [`Self::readdir`], for `drafts/`.
    pub(super) fn list_drafts(
        &self,
        dir: Ino,
        after: u64,
        mut take: impl FnMut(Listed<'_>) -> bool,
    ) -> Result<()> {
        let mut rows = vec![(1, ".".to_owned(), dir), (2, "..".into(), self.parent(dir)?)];
        for name in self.vfs.library().draft_names()? {
            let folder = folder_of_name(&name);
            let root = self.root_in(dir, &folder)?;
            rows.extend(root.map(|root| (2 + root.tree() as u64, folder, root)));
        }
        rows.sort();
        for (cookie, name, ino) in rows.into_iter().filter(|(cookie, ..)| *cookie > after) {
            if take(Listed { name: &name, cookie, entry: self.entry_of_root(ino)? }) {
                break;
            }
        }
        Ok(())
    }

    pub(super) fn begin_draft(&self, dir: Ino, folder: &str) -> Result<Ino> {
        self.vfs.library().in_draft(name_of_folder(folder)?).begin_draft()?;
        self.root_in(dir, folder)?.ok_or(Error::Gone)
    }

    /// Only a draft that changes nothing goes in this way.
    pub(super) fn remove_draft(&self, folder: &str) -> Result<()> {
        Ok(self.vfs.library().in_draft(name_of_folder(folder)?).drop_empty_draft()?)
    }

    /// Ends a request that may have changed something at these inodes. When this returns, the mount's
    /// own tree shows that too. `generation` is this tree's from before the request.
    pub(super) fn end_change(&self, tree: Tree<'_>, inos: &[Ino], generation: u64) {
        if tree.above.is_none() || tree.generation.load(Ordering::Relaxed) == generation {
            return;
        }
        let holder = |&ino: &Ino| tree.inodes.place(ino).map_or(ino, |place| place.map);
        let path = |ino| match tree.maps.get(ino) {
            Ok(slot) => Some(slot.map.path()),
            Err(_) => tree.folders.path(ino).ok(),
        };
        let paths: Vec<_> = inos.iter().map(holder).filter_map(path).collect();
        drop(tree);
        // What a draft has made is not there, and upkeep sees to a map that is busy.
        self.top.follow(&paths).unwrap_or_else(|error| log::debug!("{error}"));
    }
}
