//! A map under its locks: reading what is really on disk, and recording that in history.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use jiff::SignedDuration;

use super::policy::Additions;
use super::{Map, Policy, Result, Seq, Shared, Snapshot};
use crate::document::diff::{self, Difference};
use crate::document::{Document, NodeId};
use crate::store::history::{Entry, History, Kind, Open};
use crate::store::{self, Contents, Digest, Intention, Lock, Package};
use crate::views::changes;

/// How long a file that cannot be read is taken to be still being written.
const RETRY_FOR: Duration = Duration::from_millis(1500);
/// How long after our change an outside save that lacks it is suspect.
const SUSPICION: SignedDuration = SignedDuration::from_hours(24);

/// What only one thread at a time may use.
pub(super) struct Writer {
    pub history: History,
    pub additions: Additions,
    /// The fingerprint under which the history was last signed.
    signed: Option<NodeId>,
    /// The last entry that went into the news.
    reported: Seq,
}

impl Writer {
    pub fn new(shared: &Shared, path: &Path) -> Self {
        let history = History::of(&shared.state, path);
        Self { history, additions: Additions::default(), signed: None, reported: Seq::default() }
    }
}

/// The map as it is on disk.
pub(super) struct Current {
    pub snapshot: Arc<Snapshot>,
    pub contents: Contents,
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
        let current = self.read_current(&package, lock.is_some());
        let fingerprint =
            current.as_ref().ok().and_then(|current| current.snapshot.document.fingerprint());
        if let Some(fingerprint) = fingerprint.filter(|_| !writer.history.exists()) {
            writer.history.adopt(&self.shared.state, &package.path, fingerprint.bits())?;
        }
        let Writer { history, additions, reported, .. } = writer;
        let size = history.uncompacted();
        let history = history.open(&package.path)?;
        let mut session = Session { map: self, history, package, lock, current, additions, began };
        let result = session.observe().and_then(|()| {
            self.loaded.lock().is_recorded = true;
            work(&mut session)
        });
        self.add_news(session.history.entries(), reported);
        drop(session);
        self.note_history(writer, size, fingerprint);
        result
    }

    /// Notes that the history has grown from `size`, and signs it with the map's fingerprint.
    fn note_history(&self, writer: &mut Writer, size: u64, fingerprint: Option<NodeId>) {
        let (mut loaded, grown) = (self.loaded.lock(), writer.history.uncompacted());
        if grown != size && grown > 0 {
            loaded.uncompacted = Some((self.shared.clock.instant(), grown));
            self.shared.has_grown.store(true, Ordering::Relaxed);
        }
        let latest = loaded.snapshot.as_ref().and_then(|snapshot| snapshot.document.fingerprint());
        drop(loaded);
        if let Some(new) =
            latest.or(fingerprint).filter(|&new| writer.signed.replace(new) != Some(new))
        {
            let signed = writer.history.sign(&self.shared.state, new.bits());
            signed.unwrap_or_else(|error| log::warn!("{error}"));
        }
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
                let snapshot = Snapshot::of(package, &contents, known.as_deref())?;
                if known.is_some() || self.loaded.lock().stamp.is_none() {
                    self.publish(Some((snapshot.clone(), contents.stamp)));
                }
                snapshot
            }
        };
        Ok(Arc::new(Current { snapshot, contents }))
    }

    fn add_news(&self, entries: &[Entry], reported: &mut Seq) {
        /// Nothing need ever collect the news.
        const KEPT: usize = 1000;
        let is_fresh = |entry: &&Entry| entry.seq > *reported && entry.time >= self.shared.opened;
        let fresh = entries.iter().rev().take_while(is_fresh).count();
        *reported = entries.last().map_or(*reported, |last| last.seq);
        let mut news = self.news.lock();
        news.extend_from_slice(&entries[entries.len() - fresh..]);
        let excess = news.len().saturating_sub(KEPT);
        news.drain(..excess);
    }

    /// The entries that history gained since this was last called, in this process or another.
    pub fn take_news(&self) -> Vec<Entry> {
        std::mem::take(&mut self.news.lock())
    }

    /// Takes the map, which has been moved there, and its history to a new path.
    pub(super) fn follow(&self, writer: &mut Writer, to: &Path) {
        // If this fails, the history is found again by its fingerprint.
        if let Err(error) = writer.history.follow(&self.shared.state, to, true) {
            log::warn!("{error}");
            writer.history = History::of(&self.shared.state, to);
        }
        writer.signed = None;
        self.set_path(to.into());
        self.loaded.lock().is_unsettled = true;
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

    pub fn document(&self, entry: &Entry) -> Result<Arc<Document>> {
        match &self.current {
            Ok(current) if current.snapshot.digest == entry.contents => {
                Ok(current.snapshot.document.clone())
            }
            _ => Ok(Arc::new(self.map.decode(&self.history.get(entry.contents)?)?)),
        }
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
            .entries()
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
        for Contents { bytes, .. } in earlier {
            let digest = Digest::of(&bytes);
            if digest != current.snapshot.digest && !self.has_version(digest) {
                self.record_seen(&bytes, &self.map.decode(&bytes)?, manifest)?;
            }
        }
        self.record_seen(&current.contents.bytes, &current.snapshot.document, manifest)
    }

    fn has_version(&self, digest: Digest) -> bool {
        self.history.entries().iter().any(|entry| entry.contents == digest)
    }

    /// Looks at what an unfinished commit left, and says whether there was anything. If that is
    /// another program's save, it goes into history and, unless a later one has come, back in place.
    fn keep_displaced(&mut self) -> Result<bool> {
        let (Ok(current), Some(lock)) = (self.current(), &self.lock) else { return Ok(false) };
        let container = current.contents.container;
        let Some(leftover) = self.package.leftover(lock, container) else { return Ok(false) };
        let intended = self.history.intent().map(|intent| intent.entry.contents);
        let digest = Digest::of(&leftover.bytes);
        if Some(digest) == intended || self.has_version(digest) {
            return Ok(true);
        }
        // What is no document is the start of our own file, or of an image.
        let Ok(document) = self.map.decode(&leftover.bytes) else { return Ok(true) };
        let is_ours_in_place = intended == Some(current.snapshot.digest) && self.may_clean();
        if let Some(lock) = self.lock.as_mut().filter(|_| is_ours_in_place) {
            self.package.reinstate_leftover(lock, container)?;
            self.current = self.map.read_current(&self.package, true);
            return Ok(true);
        }
        self.settle_intent()?;
        let manifest = self.history.put_members(&self.package, &current.contents)?;
        self.record_seen(&leftover.bytes, &document, manifest)?;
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
                !name.strip_prefix(store::RESOURCES).is_some_and(|name| images.contains(name))
            };
            self.package.remove_members(
                if landed { &intent.removed } else { &intent.added }.iter().filter(is_orphan),
            );
        }
        Ok(self.history.end(landed.then_some(intent.entry.time))?)
    }

    pub fn record_seen(
        &mut self,
        bytes: &[u8],
        document: &Document,
        manifest: Digest,
    ) -> Result<()> {
        let last = self.history.entries().last().cloned();
        let kind = if last.is_some() { Kind::Outside } else { Kind::First };
        let contents = self.history.put(bytes)?;
        let mut entry =
            self.history.draft(kind, self.map.shared.clock.timestamp(), contents, manifest);
        entry.summary = "first seen".into();
        // A damaged entry must not keep the new one out.
        if let Some((last, before)) =
            last.as_ref().and_then(|last| Some((last, self.document(last).ok()?)))
        {
            entry.summary = changes::summary(&before, document, &diff::between(&before, document));
            let is_recent = last.kind.is_ours()
                && !last.deleted
                && entry.time.duration_since(last.time) < SUSPICION;
            entry.overwrote =
                (is_recent && self.lacks_our_changes(&before, document)).then(|| last.revision());
        }
        Ok(self.history.record(entry)?)
    }

    /// Whether `outside` has none of our changes since some earlier version, as a save of a stale
    /// copy would. It tries the last few versions, and the one that our changes began from.
    fn lacks_our_changes(&self, ours: &Document, outside: &Document) -> bool {
        const RECENT: usize = 6;
        let Some((_, earlier)) = self.history.entries().split_last() else { return false };
        let run = &earlier[earlier.iter().rposition(|entry| !entry.kind.is_ours()).unwrap_or(0)..];
        let candidates = run.iter().skip(1).rev().take(RECENT).chain(run.first());
        candidates.filter_map(|entry| self.document(entry).ok()).any(|base| {
            let kept: HashSet<_> = diff::between(&base, outside).into_iter().collect();
            // A change that went with a node which was there before is no sign of a stale copy.
            let went_with_node = |difference: &Difference| matches!(difference, Difference::Changed(id, _) if outside.get(*id).is_none());
            let made = diff::between(&base, ours);
            !made.is_empty() && made.iter().all(|difference| !kept.contains(difference) && !went_with_node(difference))
        })
    }
}
