//! The maps that the tree shows, and what it remembers about each.

use std::sync::Arc;
use std::time::{Instant, SystemTime};

use foldhash::HashMap;
use parking_lot::Mutex;

use crate::document::{Document, NodeId, Parent};
use crate::library::{self, Map, Revision, Snapshot};
use crate::vfs::attr::Ino;
use crate::vfs::error::{Error, Result};
use crate::views::names::{Link, Names};

/// How many nodes stay in memory, in all, while their maps are not in use.
pub const NODE_BUDGET: usize = 50_000;

/// A map as far as it is known without its turn, which is enough to list it.
pub struct Slot {
    pub map: Arc<Map>,
    /// For a past version, its entry.
    pub past: Option<library::Entry>,
    pub usage: Mutex<Usage>,
    pub turn: Arc<Mutex<OpenMap>>,
    pub versions: Mutex<Option<ListedVersions>>,
}

/// The last entry of a history, and the versions that `history/` listed then.
pub type ListedVersions = (Option<library::Seq>, Arc<[library::Entry]>);

#[derive(Clone, Copy, PartialEq)]
pub enum Usage {
    Unvisited,
    Loaded {
        nodes: usize,
        used: Instant,
    },
    /// Dropped from memory, though the kernel may still have answers from it.
    Dropped,
}

pub type Shown = Result<Arc<Snapshot>, library::Error>;

/// What only the holder of the map's turn may use.
#[derive(Default)]
pub struct OpenMap {
    pub shown: Option<Shown>,
    /// Of the last snapshot that was shown, even if that has been dropped.
    pub revision: Option<Revision>,
    /// The time of every file and folder that has not changed since.
    pub modified: Option<SystemTime>,
    /// Rises with each change to its content or its names.
    pub generation: u64,
    pub names: Names,
    pub inos: HashMap<NodeId, Ino>,
    /// The links of the nodes that have any and have been looked into.
    pub links: HashMap<NodeId, Arc<[Link]>>,
}

#[derive(Default)]
pub struct Maps(Mutex<HashMap<Ino, Arc<Slot>>>);

impl Slot {
    /// The bytes of an attachment.
    pub fn image(&self, name: &str) -> Result<Vec<u8>> {
        Ok(self
            .past
            .as_ref()
            .map_or_else(|| self.map.image(name), |entry| self.map.past_image(entry, name))?)
    }
}

impl OpenMap {
    pub fn snapshot(&self) -> Result<Arc<Snapshot>> {
        self.shown.clone().ok_or(Error::Gone)?.map_err(Error::Unreadable)
    }

    pub fn links(&mut self, document: &Document, start: NodeId) -> Arc<[Link]> {
        self.links.get(&start).cloned().unwrap_or_else(|| {
            let links = Arc::<[Link]>::from(self.names.links(document, start));
            self.links.extend((!links.is_empty()).then(|| (start, links.clone())));
            links
        })
    }

    /// The inode of a folder of this map, whose own is `map`, if the kernel has been told of it.
    pub fn ino_of(&self, map: Ino, parent: Parent) -> Option<Ino> {
        parent.map_or(Some(map), |id| self.inos.get(&id).copied())
    }
}

impl Maps {
    pub fn add(&self, ino: Ino, map: Arc<Map>, past: Option<library::Entry>) {
        let slot = Slot {
            map,
            past,
            usage: Mutex::new(Usage::Unvisited),
            turn: Arc::default(),
            versions: Mutex::default(),
        };
        self.0.lock().insert(ino, Arc::new(slot));
    }

    pub fn get(&self, ino: Ino) -> Result<Arc<Slot>> {
        self.0.lock().get(&ino).cloned().ok_or(Error::Gone)
    }

    pub fn remove(&self, ino: Ino) -> Option<Arc<Slot>> {
        self.0.lock().remove(&ino)
    }

    /// When each map that is in memory was last used, its nodes and its inode.
    pub fn loaded(&self) -> Vec<(Instant, usize, Ino)> {
        let loaded = |(ino, slot): (&Ino, &Arc<Slot>)| match *slot.usage.lock() {
            Usage::Loaded { nodes, used } => Some((used, nodes, *ino)),
            _ => None,
        };
        self.0.lock().iter().filter_map(loaded).collect()
    }

    pub fn visited(&self) -> Vec<(Ino, Arc<Slot>)> {
        let slots = self.0.lock();
        let visited = slots.iter().filter(|(_, slot)| *slot.usage.lock() != Usage::Unvisited);
        visited.map(|(ino, slot)| (*ino, slot.clone())).collect()
    }
}
