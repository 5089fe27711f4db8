//! What the tree remembers about one map.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;

use super::inode::Inode;
use super::op::{Op, Place};
use super::{Error, Ino, Result, State};
use crate::document::{Document, NodeId, Parent};
use crate::library::{self, Map, Revision, Snapshot};
use crate::views::names::{Link, Names};
use crate::views::outline::Base;
use crate::views::search::Index;

/// How long after the last write at or below a node its name catches up with its `text`.
const HOLD: Duration = Duration::from_secs(300);

/// A map as the tables know it, which is enough to list it.
pub struct Slot {
    pub map: Arc<Map>,
    pub turn: Arc<Mutex<OpenMap>>,
    /// For a past version, when it was made.
    pub past: Option<SystemTime>,
    pub usage: Usage,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Usage {
    Unvisited,
    Loaded {
        nodes: usize,
        used: SystemTime,
    },
    /// Dropped from memory, though the kernel may still have answers from it.
    Dropped,
}

pub type Shown = Result<Arc<Snapshot>, library::Error>;

pub struct OpenMap {
    pub ino: Ino,
    pub map: Arc<Map>,
    pub past: Option<library::Entry>,
    pub shown: Option<Shown>,
    /// Of the last snapshot that was shown, even if that has been dropped.
    pub revision: Option<Revision>,
    /// The time of every file and folder that has not changed since.
    pub modified: SystemTime,
    /// Rises with each change to its content or its names.
    pub generation: u64,
    pub names: Names,
    pub inos: HashMap<NodeId, Ino>,
    /// Nodes that keep their name after a write to `text`, and the last write at or below each.
    pub holds: HashMap<NodeId, SystemTime>,
    /// The links of the nodes that have any and have been looked into.
    pub links: HashMap<NodeId, Arc<[Link]>>,
    /// Links that went with their targets, by their start, and when the map last changed.
    pub ghosts: (Vec<(NodeId, Link)>, SystemTime),
    /// The documents behind the last few `map.md` files that were read, by their token.
    pub outlines: VecDeque<(String, Parent, Arc<Document>)>,
    /// The token of the last outline whose save changed the map, the result, and what it said.
    pub last_outline: Option<(String, Revision, Arc<Base>)>,
    pub index: Option<Arc<Index>>,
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

    /// The inode of a folder of the map, if the kernel has been told of it.
    pub fn ino_of(&self, parent: Parent) -> Option<Ino> {
        parent.map_or(Some(self.ino), |id| self.inos.get(&id).copied())
    }

    /// Frees what can be read again. Names and inodes stay, since paths must hold.
    pub fn unload(&mut self) {
        (self.shown, self.index, self.last_outline) = (None, None, None);
        self.outlines.clear();
        if self.past.is_none() {
            self.map.unload();
        }
    }
}

impl State {
    pub(super) fn add_map(&mut self, ino: Ino, map: Arc<Map>, past: Option<library::Entry>) {
        let time = past.as_ref().and_then(|entry| entry.time.try_into().ok());
        let open = OpenMap {
            ino,
            map: map.clone(),
            past,
            shown: None,
            revision: None,
            modified: SystemTime::UNIX_EPOCH,
            generation: 0,
            names: Names::default(),
            inos: HashMap::new(),
            holds: HashMap::new(),
            links: HashMap::new(),
            ghosts: (Vec::new(), SystemTime::UNIX_EPOCH),
            outlines: VecDeque::new(),
            last_outline: None,
            index: None,
        };
        self.maps.insert(
            ino,
            Slot { map, turn: Arc::new(Mutex::new(open)), past: time, usage: Usage::Unvisited },
        );
    }
}

impl Op<'_> {
    /// Brings the request's maps up to date, and counts them as in use.
    pub fn refresh(&mut self, patience: Duration) -> Result<()> {
        for index in 0..self.maps.len() {
            let map = self.maps[index].ino;
            self.catch_up(map, patience)?;
            self.mark_used(map, self.now)?;
        }
        Ok(())
    }

    pub fn mark_used(&mut self, map: Ino, used: SystemTime) -> Result<()> {
        let nodes = self.snapshot(map).map_or(0, |snapshot| snapshot.document.node_count());
        self.state.maps.get_mut(&map).ok_or(Error::Gone)?.usage = Usage::Loaded { nodes, used };
        Ok(())
    }

    pub fn catch_up(&mut self, map: Ino, patience: Duration) -> Result<()> {
        let open = self.open_map(map)?;
        let (live, past) = (open.map.clone(), open.past.clone());
        match past {
            Some(_) if open.snapshot().is_ok() => return Ok(()),
            Some(entry) => {
                let shown = self.unlocked(|| live.past(&entry));
                self.show(map, shown)?;
            }
            None => {
                let shown = self.unlocked(|| live.snapshot(patience));
                self.show(map, shown)?;
            }
        }
        let clock = self.vfs.library.clock();
        let open = self.open_map(map)?;
        let ended: Vec<_> = open
            .holds
            .extract_if(|_, written| clock.has_passed(HOLD, *written))
            .map(|(id, _)| id)
            .collect();
        ended.iter().for_each(|&id| open.names.release(id));
        match open.snapshot() {
            Ok(snapshot) if !ended.is_empty() => {
                let parents =
                    ended.iter().filter_map(|&id| Some(snapshot.document.get(id)?.parent));
                self.relist(map, &snapshot.document, parents.collect())
            }
            _ => Ok(()),
        }
    }

    pub fn node_ino(&mut self, map: Ino, id: NodeId) -> Result<Ino> {
        if let Some(&ino) = self.open_map(map)?.inos.get(&id) {
            return Ok(ino);
        }
        // GNU `cp` copies in the order of inodes, so siblings get theirs together, in document order.
        let document = self.document(map)?;
        let open = self.maps.iter_mut().find(|open| open.ino == map).ok_or(Error::Gone)?;
        for &id in document.children(document.node(id)?.parent) {
            open.inos.entry(id).or_insert_with(|| self.state.inodes.add(Inode::Node { map, id }));
        }
        open.inos.get(&id).copied().ok_or(Error::Gone)
    }

    /// Prolongs, for the folder and those above it, what lasts until writes there have stopped.
    pub fn note_activity(&mut self, Place { map, node }: Place) {
        let now = self.now;
        let (Ok(document), Some(open)) =
            (self.document(map), self.maps.iter_mut().find(|open| open.ino == map))
        else {
            return;
        };
        let lineage =
            node.into_iter().flat_map(|id| document.lineage(id)).map(|node| Some(node.id));
        for parent in lineage.chain([None]) {
            if let Some(written) = parent.and_then(|id| open.holds.get_mut(&id)) {
                *written = now;
            }
            if let Some(overlay) =
                open.ino_of(parent).and_then(|ino| self.state.overlays.get_mut(&ino))
            {
                overlay.prolong_copy(now);
            }
        }
    }
}
