//! A map under its locks, with what is really on disk.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::drafts::Source;
use super::policy::Additions;
use super::{Map, Result, Seq, Shared, Snapshot};
use crate::document::Document;
use crate::store::history::{Entry, History, Known, Manifest, Open};
use crate::store::{self, Contents, Digest, Intention, Lock, Package};

/// How long a file that cannot be read is taken to be still being written.
const RETRY_FOR: Duration = Duration::from_millis(1500);

/// What only one thread at a time may use.
pub(super) struct Writer {
    pub history: History,
    pub additions: Additions,
    /// The last entry that went into the news.
    reported: Seq,
    /// In a draft, the copy that the history is of.
    copy: Option<PathBuf>,
}

impl Writer {
    pub fn new(shared: &Shared, path: &Path) -> Self {
        let history = History::of(&shared.state, path);
        Self { history, additions: Additions::default(), reported: Seq::default(), copy: None }
    }
}

/// The map as it is on disk.
pub(super) struct Current {
    pub snapshot: Arc<Snapshot>,
    pub contents: Contents,
    /// It is what was last written, and has not been read. Only the files that a save replaces are
    /// checked, so nothing but a save may rest on it.
    pub is_assumed: bool,
}

impl Current {
    pub fn known(&self) -> Known<'_> {
        Known { digest: self.snapshot.digest, bytes: &self.contents.bytes }
    }
}

pub(super) struct Session<'a> {
    pub map: &'a Map,
    pub package: Package,
    /// A map that is not there has nothing to lock.
    pub lock: Option<Lock>,
    pub current: Result<Arc<Current>>,
    pub history: Open<'a>,
    /// The package's other members, once history has them as they are on disk.
    pub members: Option<Manifest>,
    pub additions: &'a mut Additions,
    /// Steps are told apart by the pauses between changes, not by how long each takes.
    pub began: jiff::Timestamp,
}

/// What a session is for.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    /// It leaves the document alone.
    Look,
    Write(Intention),
    /// A write that can do with a version that is assumed.
    Edit,
}

impl Map {
    /// Runs `work` under the locks, with the version on disk read and in history.
    pub(super) fn session<T>(
        &self,
        purpose: Purpose,
        work: impl FnOnce(&mut Session<'_>) -> Result<T>,
    ) -> Result<T> {
        match &self.shared.draft {
            Some(draft) => self.session_in(draft, purpose, work),
            None => self.own_session(purpose, work),
        }
    }

    /// The same for the map's own file. In a draft, that is its copy, which it must have.
    pub(super) fn own_session<T>(
        &self,
        purpose: Purpose,
        work: impl FnOnce(&mut Session<'_>) -> Result<T>,
    ) -> Result<T> {
        let mut writer = self.writer.lock();
        let package = self.package();
        if let Some((draft, source)) = self.source() {
            // An accept may have taken the copy away since the caller looked.
            let Source::Copy { map, .. } = &source else {
                return Err(store::Error::Overtaken.into());
            };
            if writer.copy.replace(map.clone()).as_ref() != Some(map) {
                writer.history = draft.history(source);
                self.loaded.lock().unrecorded.clear();
            }
        }
        let intention = match purpose {
            Purpose::Look => return self.locked(&mut writer, package, purpose, work),
            Purpose::Write(intention) => intention,
            Purpose::Edit => Intention::Change,
        };
        store::coordinated(&package.path.clone(), intention, || {
            self.locked(&mut writer, package, purpose, work)
        })?
    }

    /// As [`Self::session`], tried again while the file is half written or keeps being saved.
    pub(super) fn patiently<T>(
        &self,
        purpose: Purpose,
        mut work: impl FnMut(&mut Session<'_>) -> Result<T>,
    ) -> Result<T> {
        self.shared.policy.check_may_write()?;
        let deadline = Instant::now() + RETRY_FOR;
        let mut attempts = 0;
        loop {
            attempts += 1;
            match self.session(purpose, &mut work) {
                // One attempt at a large map may take all of the time.
                Err(error) if error.may_pass() && (attempts < 3 || Instant::now() < deadline) => {
                    std::thread::sleep(Duration::from_millis(25))
                }
                other => return other,
            }
        }
    }

    fn locked<T>(
        &self,
        writer: &mut Writer,
        package: Package,
        purpose: Purpose,
        work: impl FnOnce(&mut Session<'_>) -> Result<T>,
    ) -> Result<T> {
        let began = self.shared.clock.timestamp();
        self.loaded.lock().is_unsettled = false;
        let lock = match package.lock() {
            Err(error) if error.is_not_found() => None,
            other => Some(other?),
        };
        let may_assume = matches!(purpose, Purpose::Edit) && lock.is_some();
        let assumed = may_assume.then(|| self.assume_current(&package)).flatten();
        let mut current = assumed.map_or_else(|| self.read_current(&package, lock.is_some()), Ok);
        if let Ok(found) = &current
            && !writer.history.exists()
            && self.shared.draft.is_none()
            && self.adopt(&mut writer.history, &found.snapshot)?
        {
            // Its history knows when its nodes changed.
            self.publish(None);
            current = self.read_current(&package, true);
        }
        let Writer { history, additions, reported, .. } = writer;
        let history = history.open(&self.place())?;
        // Another process may have saved within the same tick of the folder's clock.
        let is_last = |own: &Current| {
            let last = history.last().filter(|_| history.intent().is_none());
            last.is_some_and(|last| last.contents == own.snapshot.digest)
        };
        if current.as_ref().is_ok_and(|own| own.is_assumed && !is_last(own)) {
            current = self.read_current(&package, true);
        }
        let mut session =
            Session { map: self, history, package, lock, current, members: None, additions, began };
        let result = session.observe().and_then(|()| {
            self.loaded.lock().is_recorded = true;
            work(&mut session)
        });
        self.add_news(&session.history, reported);
        if session.current.is_ok()
            && session.history.last().is_some_and(|last| self.is_about_to_mend(last))
        {
            self.unsettle(&mut self.loaded.lock());
        }
        drop(session);
        self.shared.backlog.note_growth(writer.history.take_growth());
        self.loaded.lock().has_damaged_history |= writer.history.is_damaged();
        result
    }

    /// What was last written, unless it is seen to have changed. It serves one attempt at a change.
    fn assume_current(&self, package: &Package) -> Option<Arc<Current>> {
        let (contents, snapshot) = {
            let mut loaded = self.loaded.lock();
            let contents = loaded.written.take().filter(|own| Some(own.stamp) == loaded.stamp)?;
            (contents, loaded.snapshot.clone().filter(|_| loaded.is_readable())?)
        };
        let holds = package.seems_to_have_file_of(contents.stamp)
            && snapshot.digest == Digest::of(&contents.bytes);
        holds.then(|| Arc::new(Current { snapshot, contents, is_assumed: true }))
    }

    /// The bytes are always read: a save within one tick of the file's clock can leave its stamp as it was.
    pub(super) fn read_current(&self, package: &Package, is_locked: bool) -> Result<Arc<Current>> {
        let contents = package.read()?;
        if !is_locked {
            return Err(store::Error::Overtaken.into());
        }
        let (known, stamp) = {
            let loaded = self.loaded.lock();
            (loaded.snapshot.clone(), loaded.stamp)
        };
        let snapshot = match known {
            Some(known)
                if stamp == Some(contents.stamp) && known.digest == Digest::of(&contents.bytes) =>
            {
                known
            }
            known => {
                let snapshot = self.snapshot_of(package, &contents, known.as_deref())?;
                if known.is_some() || self.loaded.lock().stamp.is_none() {
                    self.publish(Some((snapshot.clone(), contents.stamp)));
                }
                snapshot
            }
        };
        Ok(Arc::new(Current { snapshot, contents, is_assumed: false }))
    }

    fn add_news(&self, history: &Open<'_>, reported: &mut Seq) {
        /// Nothing need ever collect the news.
        const KEPT: usize = 1000;
        let Some(last) = history.last().map(|last| last.seq).filter(|last| last != reported) else {
            return;
        };
        let is_fresh = |entry: &Entry| entry.seq > *reported && entry.time >= self.shared.opened;
        let fresh: Vec<_> = history.newest_first().take_while(is_fresh).take(KEPT).collect();
        *reported = last;
        let mut news = self.news.lock();
        news.extend(fresh.into_iter().rev().map(|entry| Entry { touches: None, ..entry }));
        let excess = news.len().saturating_sub(KEPT);
        news.drain(..excess);
    }

    /// The entries that history gained since this was last called, in this process or another.
    pub fn take_news(&self) -> Vec<Entry> {
        let mut news = self.news.lock();
        // A stale save is told of together with its merge.
        // An author hears only of what concerns its own work.
        if self.author.is_some() || news.last().is_some_and(|last| self.is_about_to_mend(last)) {
            return Vec::new();
        }
        std::mem::take(&mut news)
    }

    /// Whether damage has been met with in its history since this was last called.
    pub fn take_damage(&self) -> bool {
        std::mem::take(&mut self.loaded.lock().has_damaged_history)
    }

    /// Takes the map, which has been moved there, and its history to a new path.
    pub(super) fn follow(&self, writer: &mut Writer, to: &Path) {
        // If this fails, the history is found again by its nodes. A draft's stays with its copy.
        if self.shared.draft.is_none()
            && let Err(error) = writer.history.follow(&self.shared.state, to, true)
        {
            log::warn!("{error}");
            writer.history = History::of(&self.shared.state, to);
        }

        self.set_path(to.into());
        self.unsettle(&mut self.loaded.lock());
    }

    pub(super) fn move_to(&self, to: &Path) -> Result<()> {
        let is_own = self.writer.lock().additions.is_whole_map;
        self.shared.policy.check_may_rearrange("move a map", is_own)?;
        if let Some(draft) = &self.shared.draft {
            return draft
                .rename(&self.path(), to, super::Kind::Map)
                .map(|()| self.set_path(to.into()));
        }
        let mut writer = self.writer.lock();
        let package = self.package();
        // A vault that has no extension on disk gets none.
        let place = if package.path == self.path() { to.into() } else { to.with_extension("") };
        Ok(store::coordinated_move(&package.path, &place, || {
            let _lock = package.lock()?;
            store::folder::rename(&package.path, &place)?;
            self.follow(&mut writer, to);
            Ok(())
        })?)
    }
}

impl Session<'_> {
    pub fn current(&self) -> Result<Arc<Current>> {
        self.current.clone()
    }

    /// The map as it is on disk after a commit of this session.
    pub fn read_again(&mut self) -> Result<Arc<Current>> {
        self.current = self.map.read_current(&self.package, self.lock.is_some());
        self.observe()?;
        self.current()
    }

    pub fn document(&self, entry: &Entry) -> Result<Arc<Document>> {
        match &self.current {
            Ok(current) if current.snapshot.digest == entry.contents => {
                Ok(current.snapshot.document.clone())
            }
            _ => Ok(Arc::new(self.map.decode(&self.bytes(entry)?)?)),
        }
    }

    pub fn bytes(&self, entry: &Entry) -> Result<Vec<u8>> {
        Ok(self.history.version(entry, self.known())?)
    }

    pub fn known(&self) -> Option<Known<'_>> {
        self.current.as_deref().ok().map(Current::known)
    }
}
