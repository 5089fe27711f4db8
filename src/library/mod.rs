//! The open maps: finding, loading and reloading them, and the one way in which they change.

mod adopt;
mod ancestry;
mod apply;
mod archive;
mod author;
mod clock;
mod commit;
mod conflict_copies;
mod copy;
pub mod discovery;
pub mod drafts;
mod error;
mod git;
mod index;
mod kinds;
mod map;
mod members;
mod mend;
mod merging;
mod news;
mod observe;
pub mod outlines;
mod past;
mod policy;
mod process;
mod reach;
mod reapply;
mod rendering;
mod restore;
mod seen;
mod session;
mod since;
mod stale;
mod touches;
mod transfer;
mod undo;
mod versions;
pub mod warnings;
pub mod watch;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use jiff::Timestamp;
use parking_lot::Mutex;

pub use apply::{Applied, Change, Rehearsal, Room};
pub use author::Author;
pub use clock::Clock;
pub use copy::{OnLoss, Original};
pub use error::{Error, Result};
pub use index::{Extract, Named};
pub use map::{Map, Snapshot};
pub use merging::{MapFile, MergeOutcome, Settling};
pub use policy::Policy;
pub use process::Process;
pub use reach::Reach;
pub use transfer::Move;
pub use versions::{Span, Version};

pub use crate::store::folder::{FolderStamp, Item, Kind};
pub use crate::store::history::{Entry, Health, Kind as EntryKind, Seq};
pub use crate::store::{Abandoned, Record, Revision, Space, Stamp};

use crate::store::{self, StateFolder, folder};

/// How a library is opened.
pub struct Settings {
    /// A folder of maps, or one map.
    pub root: PathBuf,
    pub state: PathBuf,
    pub policy: Policy,
    /// The most bytes that all histories together should take.
    pub history_cap: u64,
    pub clock: Clock,
}

/// What all the maps of a library have in common.
struct Shared {
    root: PathBuf,
    state: StateFolder,
    policy: Policy,
    history_cap: u64,
    clock: Clock,
    opened: Timestamp,
    backlog: archive::Backlog,
    vanished: Mutex<Option<adopt::Vanished>>,
    mends_on_sight: AtomicBool,
    likenesses: conflict_copies::Likenesses,
    draft: Option<drafts::Draft>,
}

impl Shared {
    fn new(settings: Settings, state: StateFolder, draft: Option<drafts::Draft>) -> Self {
        let Settings { root, policy, history_cap, clock, .. } = settings;
        Self {
            opened: clock.timestamp(),
            root,
            state,
            policy,
            history_cap,
            clock,
            backlog: Default::default(),
            vanished: Default::default(),
            mends_on_sight: false.into(),
            likenesses: Default::default(),
            draft,
        }
    }

    fn for_draft(&self, draft: drafts::Draft) -> Self {
        let Self { root, state, policy, history_cap, clock, .. } = self;
        let settings = Settings {
            root: root.clone(),
            state: state.path.clone(),
            policy: *policy,
            history_cap: *history_cap,
            clock: clock.clone(),
        };
        Self::new(settings, state.clone(), Some(draft))
    }
}

/// A library, as one author uses it. All its clones share the maps that are in memory.
#[derive(Clone)]
pub struct Library {
    shared: Arc<Shared>,
    /// These have no author.
    maps: Arc<Mutex<HashMap<PathBuf, Arc<Map>>>>,
    archivists: Arc<archive::Archivists>,
    author: Option<Author>,
}

impl Library {
    pub fn open(Settings { root, state, policy, history_cap, clock }: Settings) -> Result<Self> {
        let root = root
            .canonicalize()
            .map_err(|cause| Error::NoLibrary { path: root, cause: cause.into() })?;
        if !root.is_dir() && !Self::is_map_path(&root) {
            let cause = std::io::Error::from(std::io::ErrorKind::NotADirectory).into();
            return Err(Error::NoLibrary { path: root, cause });
        }
        if resolved(&state).starts_with(&root) {
            return Err(Error::StateInsideLibrary(state));
        }
        let folder = StateFolder::open(&state)?;
        let settings = Settings { root, state, policy, history_cap, clock };
        Ok(Self::over(Shared::new(settings, folder, None)))
    }

    fn over(shared: Shared) -> Self {
        Self {
            shared: shared.into(),
            maps: Arc::default(),
            archivists: Arc::default(),
            author: None,
        }
    }

    /// The real library or one of its drafts, for an author or for none.
    pub fn seated(&self, author: Option<Author>, draft: Option<Author>) -> Self {
        draft.map_or_else(|| self.real(), |name| self.in_draft(name)).as_author(author)
    }

    /// The same library, for another author.
    pub fn as_author(&self, author: Option<Author>) -> Self {
        Self { author, ..self.clone() }
    }

    /// The name that its changes get: its author's, or else its draft's.
    pub fn signer(&self) -> Option<&Author> {
        self.author.as_ref().or(self.draft().map(|draft| draft.name()))
    }

    pub fn author(&self) -> Option<&Author> {
        self.author.as_ref()
    }

    pub fn root(&self) -> &Path {
        &self.shared.root
    }

    pub fn state_folder(&self) -> &Path {
        &self.shared.state.path
    }

    pub fn policy(&self) -> Policy {
        self.shared.policy
    }

    pub fn clock(&self) -> &Clock {
        &self.shared.clock
    }

    /// Whether the library is one map rather than a folder of them.
    pub fn is_one_map(&self) -> bool {
        Self::is_map_path(&self.shared.root)
    }

    /// The map at this path, which need not exist. Nothing is read until it is used.
    pub fn map(&self, path: &Path) -> Arc<Map> {
        let mut maps = self.maps.lock();
        let map =
            maps.entry(path.into()).or_insert_with(|| Map::new(self.shared.clone(), path.into()));
        if self.author.is_some() { map.as_author(self.author.clone()) } else { map.clone() }
    }

    /// Drops what is known of a map that is no longer at this path.
    pub fn forget(&self, path: &Path) {
        self.maps.lock().remove(path);
    }

    pub fn folder_stamp(&self, path: &Path) -> Result<FolderStamp> {
        self.draft().map_or_else(|| Ok(folder::stamp(path)?), |draft| draft.folder_stamp(path))
    }

    /// The maps and folders in a folder. It clears away what a killed process left there.
    pub fn list(&self, path: &Path) -> Result<Vec<Item>> {
        if let Some(draft) = self.draft() {
            return draft.list(path);
        }
        let (items, temporaries) = folder::list(path, &kinds::shapes())?;
        if self.policy() != Policy::ReadOnly {
            temporaries.iter().for_each(|temporary| folder::clear_if_abandoned(temporary));
        }
        Ok(items)
    }

    /// The paths of all the maps at or below a path. Folders that cannot be listed are left out.
    pub fn maps_below(&self, path: &Path) -> Result<Vec<PathBuf>> {
        if self.is_one_map() {
            return Ok(vec![self.shared.root.clone()]);
        }
        let below = |item: Item| match item.kind {
            Kind::Map => vec![item.path],
            Kind::Folder => self.maps_below(&item.path).unwrap_or_default(),
        };
        Ok(self.list(path)?.into_iter().flat_map(below).collect())
    }

    pub fn create_folders(&self, path: &Path) -> Result<()> {
        self.policy().check_may_write()?;
        self.draft()
            .map_or_else(|| Ok(folder::create_all(path)?), |draft| draft.create_folders(path))
    }

    pub fn remove_folder(&self, path: &Path) -> Result<()> {
        self.policy().check_may_rearrange("delete a folder", false)?;
        self.draft().map_or_else(|| Ok(folder::remove(path)?), |draft| draft.remove_folder(path))
    }

    /// Renames or moves a folder, and takes along the history of each map in it.
    pub fn move_folder(&self, from: &Path, to: &Path) -> Result<()> {
        self.policy().check_may_rearrange("move a folder", false)?;
        let maps = self.maps_below(from)?;
        match self.draft() {
            Some(draft) => draft.rename(from, to, Kind::Folder)?,
            None => store::coordinated_move(from, to, || folder::rename(from, to))?,
        }
        for old in maps {
            let (map, new) = (self.map(&old), to.join(old.strip_prefix(from).unwrap_or(&old)));
            map.follow(&mut map.writer.lock(), &new);
            self.rekey(&old, map);
        }
        Ok(())
    }

    pub fn move_map(&self, map: &Arc<Map>, to: &Path) -> Result<()> {
        let from = map.path();
        map.move_to(to)?;
        self.rekey(&from, map.clone());
        Ok(())
    }

    fn rekey(&self, old: &Path, map: Arc<Map>) {
        let mut maps = self.maps.lock();
        maps.remove(old);
        maps.insert(map.path(), if map.author.is_some() { map.as_author(None) } else { map });
    }

    /// Whether there is permission and room to write in the library, and in the state folder.
    pub fn check_room(&self) -> [Result<()>; 2] {
        [
            store::check_room(&self.shared.root, store::MARGIN),
            self.shared.state.check_room(store::MARGIN),
        ]
        .map(|result| Ok(result?))
    }

    pub fn space(&self) -> Result<Space> {
        Ok(store::space(&self.shared.root)?)
    }

    /// Where `lost+found` is, how many files it has, and their bytes.
    pub fn lost(&self) -> Result<(PathBuf, usize, u64)> {
        Ok(self.shared.state.lost()?)
    }

    /// Begins a record of bytes that cannot be saved yet. The heading must be one line.
    pub fn begin_record(&self, heading: &[u8]) -> Result<Record> {
        Ok(self.shared.state.begin_record(heading)?)
    }

    /// The records that killed processes have left, oldest first.
    pub fn abandoned_records(&self) -> Result<Vec<Abandoned>> {
        Ok(self.shared.state.abandoned_records()?)
    }

    /// Keeps content that was accepted but could not be saved, and says where.
    pub fn keep_lost(&self, label: &str, bytes: &[u8]) -> Result<PathBuf> {
        Ok(self.shared.state.keep_lost(label, bytes, self.clock().timestamp())?)
    }
}

/// An absolute path without symlinks, as far as it exists.
pub fn resolved(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let resolve = |start: &Path| {
        Some(
            start
                .canonicalize()
                .ok()?
                .components()
                .chain(path.strip_prefix(start).ok()?.components())
                .collect(),
        )
    };
    path.ancestors().find_map(resolve).unwrap_or_else(|| path.clone())
}
