//! A map under its locks: reading what is really on disk, and recording that in history.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::policy::Additions;
use super::touches::touches;
use super::{Map, Policy, Result, Seq, Shared, Snapshot};
use crate::document::{Document, diff};
use crate::store::history::{Entry, History, Kind, Known, Open};
use crate::store::{self, Contents, Digest, Intention, Lock, Package};
use crate::views::changes;

/// How long a file that cannot be read is taken to be still being written.
const RETRY_FOR: Duration = Duration::from_millis(1500);

/// What only one thread at a time may use.
pub(super) struct Writer {
    pub history: History,
    pub additions: Additions,
    /// The last entry that went into the news.
    reported: Seq,
}

impl Writer {
    pub fn new(shared: &Shared, path: &Path) -> Self {
        let history = History::of(&shared.state, path);
        Self { history, additions: Additions::default(), reported: Seq::default() }
    }
}

/// The map as it is on disk.
pub(super) struct Current {
    pub snapshot: Arc<Snapshot>,
    pub contents: Contents,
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
}

impl Map {
    /// Runs `work` under the locks, with the version on disk read and in history.
    pub(super) fn session<T>(
        &self,
        purpose: Purpose,
        work: impl FnOnce(&mut Session<'_>) -> Result<T>,
    ) -> Result<T> {
        let mut writer = self.writer.lock();
        let package = self.package();
        match purpose {
            Purpose::Look => self.locked(&mut writer, package, work),
            Purpose::Write(intention) => store::coordinated(&self.path(), intention, || {
                self.locked(&mut writer, package, work)
            })?,
        }
    }

    /// As [`Self::session`], tried again while the file is half written or keeps being saved.
    pub(super) fn patiently<T>(
        &self,
        intention: Intention,
        mut work: impl FnMut(&mut Session<'_>) -> Result<T>,
    ) -> Result<T> {
        self.shared.policy.check_may_write()?;
        let deadline = Instant::now() + RETRY_FOR;
        let mut attempts = 0;
        loop {
            attempts += 1;
            match self.session(Purpose::Write(intention), &mut work) {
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
        work: impl FnOnce(&mut Session<'_>) -> Result<T>,
    ) -> Result<T> {
        let began = self.shared.clock.timestamp();
        self.loaded.lock().is_unsettled = false;
        let lock = match package.lock() {
            Err(error) if error.is_not_found() => None,
            other => Some(other?),
        };
        let mut current = self.read_current(&package, lock.is_some());
        if let Ok(found) = &current
            && !writer.history.exists()
            && self.adopt(&mut writer.history, &found.snapshot)?
        {
            // Its history knows when its nodes changed.
            self.publish(None);
            current = self.read_current(&package, true);
        }
        let Writer { history, additions, reported } = writer;
        let history = history.open(&package.path)?;
        let mut session = Session { map: self, history, package, lock, current, additions, began };
        let result = session.observe().and_then(|()| {
            self.loaded.lock().is_recorded = true;
            work(&mut session)
        });
        self.add_news(&session.history, reported);
        drop(session);
        self.shared.backlog.note_growth(writer.history.take_growth());
        self.loaded.lock().has_damaged_history |= writer.history.is_damaged();
        result
    }

    /// The bytes are always read: a save within one tick of the file's clock can leave its stamp as it was.
    fn read_current(&self, package: &Package, is_locked: bool) -> Result<Arc<Current>> {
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
        Ok(Arc::new(Current { snapshot, contents }))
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
        std::mem::take(&mut self.news.lock())
    }

    /// Whether damage has been met with in its history since this was last called.
    pub fn take_damage(&self) -> bool {
        std::mem::take(&mut self.loaded.lock().has_damaged_history)
    }

    /// Takes the map, which has been moved there, and its history to a new path.
    pub(super) fn follow(&self, writer: &mut Writer, to: &Path) {
        // If this fails, the history is found again by its nodes.
        if let Err(error) = writer.history.follow(&self.shared.state, to, true) {
            log::warn!("{error}");
            writer.history = History::of(&self.shared.state, to);
        }

        self.set_path(to.into());
        self.unsettle(&mut self.loaded.lock());
    }

    pub(super) fn move_to(&self, to: &Path) -> Result<()> {
        let mut writer = self.writer.lock();
        self.shared.policy.check_may_rearrange("move a map", writer.additions.is_whole_map)?;
        let package = self.package();
        Ok(store::coordinated_move(&package.path, to, || {
            let _lock = package.lock()?;
            store::folder::rename(&package.path, to)?;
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

    /// Brings the history up to the version on disk.
    fn observe(&mut self) -> Result<()> {
        let was_interrupted = self.keep_displaced()? || self.history.intent().is_some();
        self.settle_intent()?;
        let Ok(current) = self.current() else { return Ok(()) };
        let (earlier, was_recorded) = {
            let mut loaded = self.map.loaded.lock();
            (std::mem::take(&mut loaded.unrecorded), std::mem::take(&mut loaded.is_recorded))
        };
        let is_last = self
            .history
            .last()
            .is_some_and(|last| !last.deleted && last.contents == current.snapshot.digest);
        let may_be_untidy = was_interrupted || !(was_recorded && is_last);
        if let Some(lock) = self.lock.as_ref().filter(|_| may_be_untidy && self.may_clean()) {
            self.package.clear_temporaries(lock);
        }
        if is_last {
            return Ok(());
        }
        let manifest = self.history.put_members(&self.package, &current.contents)?;
        for contents in earlier {
            let digest = Digest::of(&contents.bytes);
            if digest != current.snapshot.digest && !self.has_lately_had(digest) {
                self.record_seen(&contents, &self.map.decode(&contents.bytes)?, manifest)?;
            }
        }
        self.record_seen(&current.contents, &current.snapshot.document, manifest)
    }

    /// To record an old version once more costs only room.
    fn has_lately_had(&self, digest: Digest) -> bool {
        const LATELY: usize = 1000;

        self.history.newest_first().take(LATELY).any(|entry| entry.contents == digest)
    }

    /// Looks at what an unfinished commit left, and says whether there was anything. If that is
    /// another program's save, it goes into history and, unless a later one has come, back in place.
    fn keep_displaced(&mut self) -> Result<bool> {
        let (Ok(current), Some(lock)) = (self.current(), &self.lock) else { return Ok(false) };
        let container = current.contents.container;
        let Some(leftover) = self.package.leftover(lock, container) else { return Ok(false) };
        let intended = self.history.intent().map(|intent| intent.entry.contents);
        let digest = Digest::of(&leftover.bytes);
        if Some(digest) == intended || self.has_lately_had(digest) {
            return Ok(true);
        }
        // What is no document is the start of our own file, or of an image.
        let Ok(document) = self.map.decode(&leftover.bytes) else { return Ok(true) };
        let is_ours_in_place = intended == Some(current.snapshot.digest) && self.may_clean();
        if let Some(lock) = self.lock.as_mut().filter(|_| is_ours_in_place) {
            self.package.reinstate_leftover(lock, container)?;
            // A reader may have loaded our version meanwhile, which no other program saved.
            let is_anothers = |seen: &Contents| Some(Digest::of(&seen.bytes)) != intended;
            self.map.loaded.lock().unrecorded.retain(is_anothers);
            self.current = self.map.read_current(&self.package, true);
            return Ok(true);
        }
        self.settle_intent()?;
        let manifest = self.history.put_members(&self.package, &current.contents)?;
        self.record_seen(&leftover, &document, manifest)?;
        self.history.sync()?;
        Ok(true)
    }

    fn may_clean(&self) -> bool {
        self.map.shared.policy != Policy::ReadOnly
    }

    /// Settles a commit that failed or whose process died: the document tells whether it was saved.
    fn settle_intent(&mut self) -> Result<()> {
        let Some(intent) = self.history.intent().cloned() else { return Ok(()) };
        let landed = match &self.current {
            Ok(current) => {
                !intent.entry.deleted && current.snapshot.digest == intent.entry.contents
            }
            Err(_) if !self.package.exists() => intent.entry.deleted,
            Err(_) => false,
        };
        if let (Ok(current), Some(_), true) = (&self.current, &self.lock, self.may_clean()) {
            let images = current.snapshot.document.images();
            let is_orphan = |name: &&String| {
                !name
                    .strip_prefix(current.snapshot.document.format().attachments())
                    .is_some_and(|name| images.contains(name))
            };
            self.package.remove_members(
                if landed { &intent.removed } else { &intent.added }.iter().filter(is_orphan),
            );
        }
        Ok(self.history.end(landed.then_some(intent.entry.time))?)
    }

    pub fn record_seen(
        &mut self,
        contents: &Contents,
        document: &Document,
        manifest: Digest,
    ) -> Result<()> {
        let (last, version) = (self.history.last().cloned(), Known::of(&contents.bytes));
        let kind = if last.is_some() { Kind::Outside } else { Kind::First };
        let mut entry =
            self.history.draft(kind, self.map.shared.clock.timestamp(), version.digest, manifest);
        (entry.summary, entry.modified) =
            ("first seen".into(), contents.stamp.modified().try_into().ok());
        // A damaged entry must not keep the new one out.
        if let Some((last, before)) =
            last.as_ref().and_then(|last| Some((last, self.document(last).ok()?)))
        {
            let differences = diff::between(&before, document);
            entry.summary = changes::summary(&before, document, &differences);
            entry.touches = Some(touches(&before, document, &differences).into());
            entry.overwrote = self.seems_stale(last, &before, document).then(|| last.revision());
        }
        self.history.put_version(version, self.current.as_deref().ok().map(Current::known))?;
        Ok(self.history.record(entry)?)
    }
}
