//! The tree: inodes, the names in use, write buffers and scratch files. It knows nothing of fuser.
//!
//! Each request is an [`op::Op`]. It holds the lock of the map that it is about, from start to end,
//! and the lock of the tables except while it waits for the disk. So requests for one map take turns,
//! and a slow map holds up no other.

mod advice;
mod buffer;
mod content;
mod control;
mod create;
mod error;
mod file;
mod folders;
mod follow;
pub mod guide;
mod handles;
mod inode;
mod lending;
mod links;
mod lookup;
mod op;
mod open_map;
mod outline;
mod overlay;
mod paths;
mod refusals;
mod remove;
mod rename;
mod save;
mod scratch;
mod settle;
mod upkeep;

#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::SystemTime;

use parking_lot::Mutex;

pub use control::{MOUNT_FILE, NAME as CONTROL_FOLDER};
pub use create::{FOLDER_MODE, FolderMode};
pub use error::{Error, Result};
pub use file::Opening;
pub use handles::Fh;
pub use inode::Ino;
pub use lending::Lender;
pub use lookup::Listed;
pub use paths::Paths;
pub use rename::Replacing;

use crate::library::Library;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Folder,
    File,
    Link,
}

/// How long the kernel may keep an answer, if it can be told when that no longer holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keep {
    UntilTold,
    Briefly,
    Never,
}

#[derive(Clone, Copy, Debug)]
pub struct Attr {
    pub ino: Ino,
    pub kind: Kind,
    pub size: u64,
    pub modified: SystemTime,
    pub is_writable: bool,
    pub keep: Keep,
}

/// What a name leads to.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub attr: Attr,
    pub keep_name: Keep,
}

/// Answers that the kernel may have kept and that no longer hold.
#[derive(Debug, Default)]
pub struct Stale {
    pub inodes: Vec<Ino>,
    pub names: Vec<(Ino, String)>,
    /// Set when the caller will look at once. It lists the folders that the kernel has locked for
    /// the request, whose names cannot be dropped before the reply.
    pub urgent: Option<Vec<Ino>>,
}

#[derive(Default)]
struct State {
    inodes: inode::Inodes,
    folders: HashMap<Ino, folders::Folder>,
    /// The inode of each library folder and map, by its path on disk.
    places: HashMap<PathBuf, Ino>,
    maps: HashMap<Ino, open_map::Slot>,
    overlays: HashMap<Ino, overlay::Overlay>,
    files: HashMap<Ino, file::FileState>,
    handles: handles::Handles,
    /// For what has changed since its map was first read.
    modified: HashMap<Ino, SystemTime>,
    rendered: HashMap<Ino, content::Rendered>,
    refusals: refusals::Refusals,
    /// Rises whenever any map or folder changes.
    generation: u64,
    /// Rises whenever a request changes a library folder.
    folder_changes: u64,
    /// As the last round of upkeep left it.
    nodes_in_memory: usize,
}

/// What the tree knows of its own mount, if it has one.
#[derive(Default)]
pub struct Mounted {
    /// The mount point as given and as resolved, for symlinks with absolute targets.
    pub paths: Vec<PathBuf>,
    /// What [`MOUNT_FILE`] reads.
    pub description: String,
    /// For a tree with no mount: a mount of the same library, whose names it is to use.
    pub lender: Option<Lender>,
}

pub struct Vfs {
    library: Library,
    state: Mutex<State>,
    started: SystemTime,
    mounted: Mounted,
    on_stale: OnceLock<Box<dyn Fn(Stale) + Send + Sync>>,
}

impl Vfs {
    pub fn new(library: Library, mounted: Mounted) -> Self {
        let mut state = State::default();
        state.add_root(&library);
        Self {
            started: library.clock().now(),
            library,
            state: Mutex::new(state),
            mounted,
            on_stale: OnceLock::new(),
        }
    }

    pub fn library(&self) -> &Library {
        &self.library
    }

    /// Sets who is told of stale answers. It is called with no lock held.
    pub fn on_stale(&self, tell: impl Fn(Stale) + Send + Sync + 'static) {
        self.on_stale.get_or_init(|| Box::new(tell));
    }
}
