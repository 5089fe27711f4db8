//! One request, with the locks that it holds.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use parking_lot::{ArcMutexGuard, MutexGuard, RawMutex};

use super::inode::Inode;
use super::open_map::OpenMap;
use super::{Error, Ino, Result, Stale, State, Vfs};
use crate::document::{Document, NodeId, Parent};
use crate::library::{self, Applied, Change, Map, Snapshot};

/// How long a request waits for its map to load.
const PATIENCE: Duration = Duration::from_secs(20);

pub struct Op<'a> {
    pub vfs: &'a Vfs,
    pub(super) state: MutexGuard<'a, State>,
    /// The maps whose turn it has: none, one, or two for a move.
    pub maps: Vec<ArcMutexGuard<RawMutex, OpenMap>>,
    pub now: SystemTime,
    pub stale: Stale,
    /// The error, if there is one, is not the last word, and so does not go into `errors`.
    pub is_provisional: bool,
}

/// A folder of a map: the map's own, or a node's.
#[derive(Clone, Copy)]
pub struct Place {
    pub map: Ino,
    pub node: Parent,
}

/// What a request that changes something is about.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    File(Ino),
    Entry(Ino, &'a str),
    Move((Ino, &'a str), Ino),
}

impl State {
    pub(super) fn inode(&self, ino: Ino) -> Result<Inode> {
        self.inodes.get(ino).ok_or(Error::Gone)
    }

    /// The inode, then what holds it, and so on up to a map or a library folder.
    pub(super) fn holders(&self, ino: Ino) -> impl Iterator<Item = (Ino, Inode)> {
        let with_inode = |ino| Some((ino, self.inodes.get(ino)?));
        std::iter::successors(with_inode(ino), move |(_, inode)| with_inode(inode.holder()?))
    }

    /// The folder of a map that the inode is, is in or is about.
    pub(super) fn place(&self, ino: Ino) -> Option<Place> {
        self.holders(ino).find_map(|(ino, inode)| match inode {
            Inode::Map { .. } => Some(Place { map: ino, node: None }),
            Inode::Node { map, id } => Some(Place { map, node: Some(id) }),
            _ => None,
        })
    }

    fn maps_of(&self, inos: &[Ino]) -> Vec<Ino> {
        let mut maps: Vec<_> = inos.iter().filter_map(|&ino| Some(self.place(ino)?.map)).collect();
        maps.sort();
        maps.dedup();
        maps
    }
}

impl Vfs {
    /// Runs `work` in the turn of the maps that the inodes are in, with those up to date.
    pub(super) fn run<T>(
        &self,
        inos: &[Ino],
        work: impl FnOnce(&mut Op<'_>) -> Result<T>,
    ) -> Result<T> {
        self.run_within(inos, None, work)
    }

    /// As [`Self::run`], but it gives up on a map that keeps it waiting for longer than `limit`.
    pub(super) fn run_within<T>(
        &self,
        inos: &[Ino],
        limit: Option<Duration>,
        work: impl FnOnce(&mut Op<'_>) -> Result<T>,
    ) -> Result<T> {
        let mut op = self.begin(inos, limit)?;
        let result = op.refresh(limit.unwrap_or(PATIENCE)).and_then(|()| work(&mut op));
        op.end();
        result
    }

    /// Takes the locks, and reads nothing.
    pub(super) fn begin(&self, inos: &[Ino], limit: Option<Duration>) -> Result<Op<'_>> {
        let mut state = self.state.lock();
        loop {
            let wanted = state.maps_of(inos);
            let turns: Vec<_> =
                wanted.iter().filter_map(|map| Some(state.maps.get(map)?.turn.clone())).collect();
            let take = |turn: &Arc<parking_lot::Mutex<OpenMap>>| match limit {
                None => Ok(turn.lock_arc()),
                Some(limit) => turn.try_lock_arc_for(limit).ok_or(library::Error::Slow),
            };
            let maps = match turns.iter().map(|turn| turn.try_lock_arc()).collect() {
                Some(maps) => maps,
                None => MutexGuard::unlocked(&mut state, || {
                    turns.iter().map(take).collect::<Result<_, _>>()
                })?,
            };
            // The branch may have moved to another map meanwhile.
            if state.maps_of(inos) == wanted {
                return Ok(Op {
                    vfs: self,
                    state,
                    maps,
                    now: self.library.clock().now(),
                    stale: Stale::default(),
                    is_provisional: false,
                });
            }
        }
    }

    /// Runs a request that changes something. A refusal goes into `errors`.
    pub(super) fn change<T>(
        &self,
        subject: Subject<'_>,
        work: impl FnOnce(&mut Op<'_>) -> Result<T>,
    ) -> Result<T> {
        let (inos, name, locked) = match subject {
            Subject::File(ino) => (vec![ino], None, vec![]),
            Subject::Entry(dir, name) => (vec![dir], Some(name), vec![dir]),
            Subject::Move((dir, name), to) => (vec![dir, to], Some(name), vec![dir, to]),
        };
        self.run(&inos, |op| {
            op.stale.urgent = Some(locked);
            work(op).inspect_err(|error| {
                if !op.is_provisional {
                    op.report(inos[0], name, error);
                }
            })
        })
    }
}

impl Op<'_> {
    /// Lets go of the locks, and then tells the kernel what is stale.
    pub fn end(self) {
        let Self { vfs, state, maps, stale, .. } = self;
        drop((state, maps));
        if let Some(tell) =
            vfs.on_stale.get().filter(|_| !(stale.inodes.is_empty() && stale.names.is_empty()))
        {
            tell(stale);
        }
    }

    /// Does something slow while requests for other maps go on.
    pub fn unlocked<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let result = MutexGuard::unlocked(&mut self.state, work);
        self.now = self.vfs.library.clock().now();
        result
    }

    pub fn place(&self, ino: Ino) -> Result<Place> {
        self.state.place(ino).ok_or(Error::Gone)
    }

    pub fn node_at(&self, ino: Ino) -> Result<(Ino, NodeId)> {
        let Place { map, node } = self.place(ino)?;
        Ok((map, node.ok_or(Error::Gone)?))
    }

    pub fn open_map(&mut self, map: Ino) -> Result<&mut OpenMap> {
        self.maps.iter_mut().find(|open| open.ino == map).map(|open| &mut **open).ok_or(Error::Gone)
    }

    pub fn snapshot(&mut self, map: Ino) -> Result<Arc<Snapshot>> {
        self.open_map(map)?.snapshot()
    }

    pub fn document(&mut self, map: Ino) -> Result<Arc<Document>> {
        Ok(self.snapshot(map)?.document.clone())
    }

    /// The map, unless it is of a kind that cannot be changed.
    pub fn writable(&mut self, map: Ino) -> Result<Arc<Map>> {
        self.vfs.library.policy().check_may_write()?;
        let open = self.open_map(map)?;
        if open.past.is_some() {
            return Err(Error::InThePast);
        }
        open.snapshot()?.document.version().check_writable()?;
        Ok(open.map.clone())
    }

    /// Refuses what the disk would refuse later.
    pub fn check_room(&mut self, map: Ino, bytes: usize) -> Result<()> {
        let (live, snapshot) = (self.writable(map)?, self.snapshot(map)?);
        Ok(self.unlocked(|| live.check_writable(&snapshot, bytes as u64))?)
    }

    /// Saves a change that is made at or in `ino`, and shows it.
    pub fn apply(
        &mut self,
        ino: Ino,
        plan: impl FnMut(&Snapshot) -> Result<Change>,
    ) -> Result<Applied> {
        self.apply_then(ino, plan, |_, _| {})
    }

    /// As [`Self::apply`], with a say in the names before the result is shown.
    pub fn apply_then(
        &mut self,
        ino: Ino,
        plan: impl FnMut(&Snapshot) -> Result<Change>,
        name: impl FnOnce(&mut OpenMap, &Applied),
    ) -> Result<Applied> {
        let place = self.place(ino)?;
        let live = self.writable(place.map)?;
        let applied = self.unlocked(|| live.apply(plan))?;
        name(self.open_map(place.map)?, &applied);
        self.show(place.map, Ok(applied.after.clone()))?;
        self.note_activity(place);
        Ok(applied)
    }

    /// Moves the time of a file or folder whose content has changed.
    pub fn touch(&mut self, ino: Ino) {
        self.state.modified.insert(ino, self.now);
        self.stale.inodes.push(ino);
    }
}
