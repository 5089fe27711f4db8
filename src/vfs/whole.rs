//! A tree as a whole: making it, its upkeep, and putting it away.

use std::collections::HashMap;
use std::path::PathBuf;

use parking_lot::Mutex;

use super::attr::{Ino, Stale};
use super::habits::Habits;
use super::ops::files::Files;
use super::read::content::Contents;
use super::tree::namespace::Namespace;
use super::upkeep;
use super::write::handles::Fh;
use crate::library::Library;

/// What the tree knows of its own mount, if it has one.
pub struct Mounted {
    /// The mount point as given and as resolved, for symlinks with absolute targets.
    pub paths: Vec<PathBuf>,
    /// What the root's `.mindfs/.mount` reads.
    pub description: String,
    pub habits: Habits,
}

pub struct Vfs {
    pub(super) namespace: Namespace,
    pub(super) files: Files,
    pub(super) roots: Vec<PathBuf>,
    /// Only the mount's own tree has any.
    pub(super) trees: Trees,
}

/// The trees of names and of drafts.
#[derive(Default)]
pub(super) struct Trees {
    pub all: boxcar::Vec<Vfs>,
    /// The index of each, by the folder that it is in and its name there.
    pub by_name: Mutex<HashMap<(Ino, String), usize>>,
}

impl Vfs {
    pub fn new(library: Library, Mounted { paths, description, habits }: Mounted) -> Self {
        Self::over(Namespace::new(library, habits, Ino::ROOT, None), description, paths)
    }

    pub(super) fn over(namespace: Namespace, description: String, roots: Vec<PathBuf>) -> Self {
        let files = Files { contents: Contents::new(description), ..Files::default() };
        Self { namespace, files, roots, trees: Trees::default() }
    }

    pub fn library(&self) -> &Library {
        &self.namespace.library
    }

    pub fn habits(&self) -> Habits {
        self.namespace.habits
    }

    /// Sets who is told of stale answers, and so lets the kernel keep them. It is called with no lock held.
    pub fn on_stale(&self, tell: impl Fn(Stale) + Send + Sync + 'static) {
        self.namespace.on_stale.get_or_init(|| Box::new(tell));
    }

    /// The tree that an inode is of. For a number of none, it is this one, which knows it as gone.
    pub(super) fn tree_of(&self, ino: Ino) -> &Self {
        ino.tree().checked_sub(1).and_then(|index| self.trees.all.get(index)).unwrap_or(self)
    }

    /// The others, and then this one.
    fn all_trees(&self) -> impl Iterator<Item = &Self> {
        self.trees.all.iter().map(|(_, tree)| tree).chain([self])
    }

    /// One round of upkeep.
    pub fn tick(&self) {
        self.all_trees().for_each(|tree| upkeep::tick(&tree.namespace, &tree.files));
    }

    /// Saves what is open and keeps what is stray, for the tree is going away. Of the files that have
    /// been truncated and not written, only the `emptied` ones were meant to stay so.
    pub fn close(&self, emptied: &[Ino]) {
        self.all_trees().for_each(|tree| upkeep::close(&tree.namespace, &tree.files, emptied));
    }

    /// It falls when idle maps have been dropped.
    pub fn nodes_in_memory(&self) -> usize {
        self.all_trees().map(|tree| upkeep::evict::nodes_in_memory(&tree.namespace)).sum()
    }

    /// The kernel has no more use for a number.
    pub fn forget(&self, ino: Ino) {
        let tree = self.tree_of(ino);
        if !tree.files.handles.is_open(ino) {
            tree.namespace.inodes.forget(ino);
        }
    }

    /// Releases a handle if that takes no work, as for nearly all that only read, and says whether it did.
    pub fn release_if_idle(&self, ino: Ino, fh: Fh) -> bool {
        let files = &self.tree_of(ino).files;
        let is_idle = files.handles.get(ino, fh).is_ok_and(|open| !open.may_write())
            && files.scratch.size(ino).is_none();
        if is_idle {
            files.handles.remove(ino, fh);
        }
        is_idle
    }
}
