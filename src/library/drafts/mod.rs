//! Drafts. A draft is a library whose maps are copied into the state folder at their first change.
//!
//! Its maps and folders have the paths that they have in the real library. Its ledger says which of them
//! it has changed, and all others are the real ones. A draft is open while it has a ledger.

mod accept;
mod claims;
mod copies;
mod folders;
mod landing;
mod ledger;
mod review;
mod settling;
mod shelves;

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

pub(super) use copies::Compared;
use ledger::{Ledger, Taken};
pub use ledger::{Part, Preferred};
use parking_lot::{Mutex, ReentrantMutex, ReentrantMutexGuard};
pub use review::{Landed, Review};
pub use shelves::Summary;

use super::{Author, Error, FolderStamp, Library, Result};
use crate::store::{self, CopyFolder, Digest, Drafts, LedgerFile, Lock, Shelf};

/// How long a change waits for another one in the same draft, or for an accept.
const PATIENCE: Duration = Duration::from_secs(30);

pub struct Draft {
    name: Author,
    /// It has no author.
    real: Library,
    drafts: Drafts,
    key: Digest,
    file: LedgerFile,
    known: Mutex<Known>,
    gate: ReentrantMutex<RefCell<Option<Lock>>>,
}

/// The ledger as it was last read or written.
struct Known {
    stamp: Option<FolderStamp>,
    digest: Option<Digest>,
    ledger: Arc<Ledger>,
}

/// The right to change a draft. One thread of one process has it at a time, and may take it again.
pub(super) struct Gate<'a> {
    held: ReentrantMutexGuard<'a, RefCell<Option<Lock>>>,
    is_outermost: bool,
}

/// What a draft has at a path.
#[derive(Clone, PartialEq)]
pub(super) enum Source {
    /// The real map with this path, which need not exist.
    Real(PathBuf),
    /// A copy, which need not exist either.
    Copy { folder: CopyFolder, map: PathBuf },
    /// The map that was here has been moved away.
    Nothing,
}

impl Drop for Gate<'_> {
    fn drop(&mut self) {
        self.held.borrow_mut().take_if(|_| self.is_outermost);
    }
}

impl Draft {
    pub(super) fn new(real: Library, name: Author) -> Self {
        let (drafts, key) = (real.drafts(), Digest::of(name.key().as_bytes()));
        let ledger = Arc::new(Ledger::new(name.clone(), real.clock().timestamp()));
        Self {
            file: drafts.ledger(Shelf::Open, key),
            known: Mutex::new(Known { stamp: None, digest: None, ledger }),
            gate: ReentrantMutex::default(),
            name,
            real,
            drafts,
            key,
        }
    }

    pub fn name(&self) -> &Author {
        &self.name
    }

    pub fn is_open(&self) -> bool {
        self.file.stamp().is_some()
    }

    pub(super) fn real(&self) -> &Library {
        &self.real
    }

    /// The real library, where what is done has the draft's name.
    fn real_as_draft(&self) -> Library {
        self.real.as_author(Some(self.name.clone()))
    }

    fn ledger(&self) -> Result<Arc<Ledger>> {
        let (stamp, known) = (self.file.stamp(), self.known.lock());
        if stamp == known.stamp && (stamp.is_some() || known.digest.is_none()) {
            return Ok(known.ledger.clone());
        }
        drop(known);
        self.read_ledger()
    }

    fn read_ledger(&self) -> Result<Arc<Ledger>> {
        let mut known = self.known.lock();
        let (stamp, bytes) = (self.file.stamp(), self.file.read()?);
        let digest = bytes.as_deref().map(Digest::of);
        if digest != known.digest {
            let empty = || Ok(Ledger::new(self.name.clone(), self.real.clock().timestamp()));
            let parse = |bytes: Vec<u8>| Ledger::parse(&self.file, &bytes);
            known.ledger = Arc::new(bytes.map_or_else(empty, parse)?);
        }
        (known.stamp, known.digest) = (stamp, digest);
        Ok(known.ledger.clone())
    }

    /// Changes the ledger durably, and so opens the draft. The caller has the gate.
    fn update(&self, change: impl FnOnce(&mut Ledger)) -> Result<()> {
        let mut ledger = Ledger::clone(&*self.ledger()?);
        if !self.is_open() {
            ledger.begun = self.real.clock().timestamp();
        }
        change(&mut ledger);
        let digest = Some(Digest::of(&ledger.write(&self.file)?));
        *self.known.lock() = Known { stamp: self.file.stamp(), digest, ledger: Arc::new(ledger) };
        Ok(())
    }

    /// Takes the gate, whatever state an accept has left the draft in.
    fn lock(&self, patience: Duration) -> Result<Gate<'_>> {
        let busy = || store::Error::Locked(self.file.0.clone());
        let held = self.gate.try_lock_for(patience).ok_or_else(busy)?;
        let is_outermost = held.borrow().is_none();
        let gate = Gate { held, is_outermost };
        if gate.is_outermost {
            gate.held.replace(Some(self.drafts.lock(self.key, patience)?));
            // Two changes within one tick of the file's clock can leave its stamp as it was.
            self.read_ledger()?;
            self.settle_bases()?;
        }
        Ok(gate)
    }

    /// Takes the gate, and first finishes an accept that was cut short.
    fn enter_within(&self, patience: Duration) -> Result<Gate<'_>> {
        let gate = self.lock(patience)?;
        if let Some(accepting) = self.ledger()?.accepting.as_ref().filter(|_| gate.is_outermost) {
            self.finish(accepting)?;
        }
        Ok(gate)
    }

    pub(super) fn enter(&self) -> Result<Gate<'_>> {
        self.real.policy().check_may_write()?;
        self.enter_within(PATIENCE)
    }

    /// A ledger that cannot be read hides every map. Listing a folder says why.
    pub(super) fn source(&self, path: &Path) -> Source {
        let Ok(ledger) = self.ledger() else { return Source::Nothing };
        match ledger.at(path) {
            Some(taken) => self.source_of(taken),
            None if ledger.has_origin(path) => Source::Nothing,
            None => Source::Real(path.into()),
        }
    }

    fn source_of(&self, taken: &Taken) -> Source {
        let folder = self.drafts.copy(taken.id);
        match (&taken.file, &taken.origin) {
            (Some(file), _) => Source::Copy { map: folder.map(file), folder },
            (None, Some(origin)) => Source::Real(origin.clone()),
            (None, None) => Source::Nothing,
        }
    }

    /// Where on disk a map of the draft is. For no map, it is a path that nothing has.
    pub(super) fn place(&self, source: Source) -> PathBuf {
        match source {
            Source::Real(map) | Source::Copy { map, .. } => map,
            Source::Nothing => self.drafts.copy(store::Key(0)).map("none"),
        }
    }

    /// Where the map is in the draft, unless it has been deleted.
    fn present_path<'a>(&self, taken: &'a Taken) -> Option<&'a Path> {
        let place = self.place(self.source_of(taken));
        taken
            .path
            .as_deref()
            .filter(|_| super::kinds::FileKind::of(&place).package(&place).exists())
    }
}

impl Library {
    pub fn draft(&self) -> Option<&Draft> {
        self.shared.draft.as_ref()
    }

    /// The real library, with no author.
    pub fn real(&self) -> Self {
        self.draft().map_or_else(|| self.as_author(None), |draft| draft.real.clone())
    }

    /// The draft with this name, for the same author. If it is not open, its first change opens it.
    pub fn in_draft(&self, name: Author) -> Self {
        let real = self.real();
        let shared = real.shared.for_draft(Draft::new(real.clone(), name));
        Self::over(shared).as_author(self.author.clone())
    }

    fn drafts(&self) -> Drafts {
        self.shared.state.drafts_of(self.root())
    }

    /// The draft that this is, if that is open.
    fn open_draft(&self) -> Result<&Draft> {
        let name = || self.draft().map(|draft| draft.name.to_string()).unwrap_or_default();
        self.draft().filter(|draft| draft.is_open()).ok_or_else(|| Error::NoDraft(name()))
    }
}
