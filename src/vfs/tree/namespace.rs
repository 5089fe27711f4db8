//! The owners of names and numbers, and one request's hold on them.

use std::ops::Deref;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant, SystemTime};

use parking_lot::{ArcMutexGuard, RawMutex};

use super::folders::Folders;
use super::inodes::{Inode, Inodes, Place};
use super::leases::Leases;
use super::maps::{Maps, OpenMap, Slot, Usage};
use super::new_folders::NewFolders;
use super::transients::{Deadline, Transient, Transients};
use crate::document::{Document, NodeId};
use crate::library::{self, Library, Map, Room, Snapshot};
use crate::vfs::attr::{Ino, Stale, Ttl};
use crate::vfs::caller::Caller;
use crate::vfs::error::{Error, Result};
use crate::vfs::error_log::{ErrorLog, Line};
use crate::vfs::habits::{self, Habits};

pub struct Namespace {
    pub library: Library,
    pub habits: Habits,
    pub root: Ino,
    /// For the tree of a name or a draft, the folder of another tree that its root is in.
    pub above: Option<Ino>,
    pub inodes: Inodes,
    pub transients: Transients,
    pub new_folders: NewFolders,
    pub folders: Folders,
    pub maps: Maps,
    pub leases: Leases,
    /// How many rounds of upkeep there have been.
    pub rounds: AtomicUsize,
    pub errors: ErrorLog,
    /// Rises whenever any map or folder changes.
    pub generation: AtomicU64,
    pub started: SystemTime,
    pub on_stale: OnceLock<Box<dyn Fn(Stale) + Send + Sync>>,
}

struct Turn {
    map: Ino,
    slot: Arc<Slot>,
    open: ArcMutexGuard<RawMutex, OpenMap>,
}

/// The namespace with the turns of a request's maps: none, one, or two for a move. When it is
/// dropped, it lets go of them and then tells the kernel what is stale.
pub struct Tree<'a> {
    pub namespace: &'a Namespace,
    turns: Vec<Turn>,
    pub stale: Stale,
}

impl Namespace {
    pub fn new(library: Library, habits: Habits, root: Ino, above: Option<Ino>) -> Self {
        let inodes = Inodes::below(root);
        let folders = Folders::default();
        let maps = Maps::default();
        folders.ino(library.root(), !library.is_one_map(), || root);
        if library.is_one_map() {
            inodes.set(root, Inode::Map { parent: root });
            maps.add(root, library.map(library.root()), None);
        } else {
            inodes.set(root, Inode::Folder { parent: root });
        }
        Self {
            started: library.clock().now(),
            library,
            habits,
            root,
            above,
            inodes,
            transients: Transients::default(),
            new_folders: NewFolders::default(),
            folders,
            maps,
            leases: Leases::default(),
            rounds: AtomicUsize::new(0),
            errors: ErrorLog::default(),
            generation: AtomicU64::new(0),
            on_stale: OnceLock::new(),
        }
    }

    pub fn now(&self) -> Instant {
        self.library.clock().instant()
    }

    /// Takes the turns of the maps that the inodes are in, waiting at most `limit`, and reads nothing.
    pub fn lock(&self, inos: &[Ino], limit: Option<Duration>) -> Result<Tree<'_>> {
        let maps_of = || {
            let mut maps: Vec<_> =
                inos.iter().filter_map(|&ino| Some(self.inodes.place(ino)?.map)).collect();
            maps.sort();
            maps.dedup();
            maps
        };
        loop {
            let mut turns = Vec::new();
            for map in maps_of() {
                let slot = self.maps.get(map)?;
                let open = match limit {
                    None => slot.turn.lock_arc(),
                    Some(limit) => slot.turn.try_lock_arc_for(limit).ok_or(library::Error::Slow)?,
                };
                turns.push(Turn { map, slot, open });
            }
            // The branch may have moved to another map meanwhile.
            if turns.iter().map(|turn| turn.map).eq(maps_of()) {
                return Ok(Tree { namespace: self, turns, stale: Stale::default() });
            }
        }
    }

    /// How long the kernel may keep an answer about the inode that holds until it is told otherwise.
    pub fn lease(&self, ino: Ino) -> Ttl {
        if self.above.is_some() {
            return Ttl::Zero;
        }
        self.inodes
            .place(ino)
            .map_or(Ttl::Brief, |place| Ttl::Lease(self.leases.grant(place.map, self.now())))
    }

    pub fn place(&self, ino: Ino) -> Result<Place> {
        self.inodes.place(ino).ok_or(Error::Gone)
    }

    /// The map and the node that the inode is, is in or is about.
    pub fn node_at(&self, ino: Ino) -> Result<(Ino, NodeId)> {
        let Place { map, node } = self.place(ino)?;
        Ok((map, node.ok_or(Error::Gone)?))
    }

    pub fn report(&self, path: String, error: &Error) {
        self.errors.push(self.line(path, error));
    }

    /// Reports content that was accepted and could not be saved, and puts it in `lost+found/`. The
    /// zeros that a truncation pads with are no content.
    pub fn keep_lost(&self, path: String, bytes: &[u8], error: &Error) {
        let bytes = &bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)];
        if bytes.is_empty() {
            return self.report(path, error);
        }
        let outcome = match self.library.keep_lost(&path, bytes) {
            Ok(kept) => format!("what was written is in {}", kept.display()),
            Err(failure) => format!("what was written could not be kept either ({failure})"),
        };
        log::warn!("{path}: {error}; {outcome}");
        self.errors.push(Line { cause: format!("{error}; {outcome}"), ..self.line(path, error) });
    }

    pub fn line(&self, path: String, error: &Error) -> Line {
        let time = self.library.clock().timestamp();
        Line { path, time, cause: error.to_string(), hint: error.advice().hint.into() }
    }
}

impl Deref for Tree<'_> {
    type Target = Namespace;

    fn deref(&self) -> &Namespace {
        self.namespace
    }
}

impl Drop for Tree<'_> {
    fn drop(&mut self) {
        self.turns.clear();
        let (mut stale, inodes) = (std::mem::take(&mut self.stale), &self.inodes);
        let Some(tell) =
            self.on_stale.get().filter(|_| !(stale.inodes.is_empty() && stale.names.is_empty()))
        else {
            return;
        };
        let twins =
            |inos: &[Ino]| inos.iter().flat_map(|&ino| inodes.twins(ino)).collect::<Vec<_>>();
        stale.inodes.extend(twins(&stale.inodes));
        stale.urgent.iter_mut().for_each(|locked| locked.extend(twins(locked)));
        for (dir, name) in stale.names.clone() {
            stale.names.extend(inodes.twins(dir).into_iter().map(|twin| (twin, name.clone())));
        }
        tell(stale);
    }
}

impl Tree<'_> {
    pub fn held_maps(&self) -> Vec<Ino> {
        self.turns.iter().map(|turn| turn.map).collect()
    }

    pub fn slot(&self, map: Ino) -> Result<&Arc<Slot>> {
        self.turns.iter().find(|turn| turn.map == map).map(|turn| &turn.slot).ok_or(Error::Gone)
    }

    pub fn open_map(&mut self, map: Ino) -> Result<&mut OpenMap> {
        self.turns
            .iter_mut()
            .find(|turn| turn.map == map)
            .map(|turn| &mut *turn.open)
            .ok_or(Error::Gone)
    }

    pub fn snapshot(&mut self, map: Ino) -> Result<Arc<Snapshot>> {
        self.open_map(map)?.snapshot()
    }

    pub fn document(&mut self, map: Ino) -> Result<Arc<Document>> {
        Ok(self.snapshot(map)?.document.clone())
    }

    /// The map, unless it is of a kind that cannot be changed.
    pub fn writable(&mut self, map: Ino) -> Result<Arc<Map>> {
        self.library.policy().check_may_write()?;
        if self.slot(map)?.past.is_some() {
            return Err(Error::InThePast);
        }
        self.snapshot(map)?.document.capabilities().check_writable()?;
        Ok(self.slot(map)?.map.clone())
    }

    /// Refuses what the disk would refuse later.
    pub fn check_room(&mut self, map: Ino, bytes: usize) -> Result<Room> {
        Ok(self.writable(map)?.check_writable(&*self.snapshot(map)?, bytes as u64)?)
    }

    pub fn node_ino(&mut self, map: Ino, id: NodeId) -> Result<Ino> {
        let (document, inodes) = (self.document(map)?, &self.namespace.inodes);
        let open = self.open_map(map)?;
        if !open.inos.contains_key(&id) {
            // GNU `cp` copies in the order of inodes, so siblings get theirs together, in document order.
            for &id in document.children(document.node(id)?.parent) {
                open.inos.entry(id).or_insert_with(|| inodes.add(Inode::Node { map, id }));
            }
        }
        open.inos.get(&id).copied().ok_or(Error::Gone)
    }

    /// The folder of a map that the inode is or is in, and those above it up to the map's own.
    pub fn lineage(&mut self, ino: Ino) -> Vec<Ino> {
        let Some(Place { map, node }) = self.inodes.place(ino) else { return Vec::new() };
        let (Ok(document), Ok(open)) = (self.document(map), self.open_map(map)) else {
            return Vec::new();
        };
        let nodes = node.into_iter().flat_map(|id| document.lineage(id));
        nodes.filter_map(|node| open.inos.get(&node.id).copied()).chain([map]).collect()
    }

    /// Puts off, for the folder and those above it, what lasts until writes there pause.
    pub fn note_write(&mut self, ino: Ino) {
        let (dirs, now) = (self.lineage(ino), self.now());
        self.transients.note_write(&dirs, now);
        self.new_folders.note_write(&dirs, now);
    }

    /// Whether the caller may be copying a tree into this folder, for all that is known.
    pub fn may_be_copying(&mut self, dir: Ino, caller: &Caller) -> bool {
        let process = caller.process();
        let dirs = self.lineage(dir);
        process.as_ref().is_some_and(habits::is_copier)
            || self.new_folders.may_be_copying(&dirs, process.as_ref(), self.now())
    }

    /// Moves the time of a file or folder whose content has changed.
    pub fn touch(&mut self, ino: Ino) {
        self.inodes.set_modified(ino, self.library.clock().now());
        self.stale.inodes.push(ino);
    }

    pub fn transient(&self, dir: Ino, name: &str) -> Option<Transient> {
        self.transients.get(dir, name, self.now())
    }

    pub fn set_transient(&mut self, dir: Ino, name: &str, what: Transient, deadline: Deadline) {
        self.transients.set(dir, name, what, deadline, self.now());
        self.touch(dir);
    }

    pub fn take_transient(&mut self, dir: Ino, name: &str) -> Option<Transient> {
        self.transients.take(dir, name, self.now()).inspect(|_| self.touch(dir))
    }

    /// Frees what can be read again of a map. Names and inodes stay, since paths must hold.
    pub fn unload(&mut self, map: Ino) -> Result<()> {
        let (slot, open) = (self.slot(map)?.clone(), self.open_map(map)?);
        open.shown = None;
        slot.versions.lock().take();
        if slot.past.is_none() {
            slot.map.unload();
        }
        *slot.usage.lock() = Usage::Dropped;
        Ok(())
    }

    /// Drops all that the tables have on a folder which is gone.
    pub fn forget_folder(&mut self, dir: Ino) {
        for ino in self.inodes.remove_folder(dir) {
            self.transients.end_folder(ino);
            self.stale.inodes.push(ino);
        }
    }
}
