//! One map: its latest snapshot, and keeping that in step with the disk.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::panic::AssertUnwindSafe;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::drafts::Compared;
use super::kinds::FileKind;
use super::outlines::Readings;
use super::seen::Recorded;
use super::session::Writer;
use super::touches::NodeTimes;
use super::{Author, Error, Result, Revision, Shared};
use crate::document::{Document, Format};
use crate::store::history::History;
use crate::store::{self, Contents, Digest, Package, Stamp};

/// How soon a file is tried again that the system would not let us read.
const RETRY_AFTER: Duration = Duration::from_millis(200);
/// How long the last good version is shown while the file cannot be read: it may be half written.
const LAST_GOOD: Duration = Duration::from_secs(3);

/// How often a load begins again because the map's files change under it.
const READS: usize = 100;

/// A map at one moment.
pub struct Snapshot {
    pub document: Arc<Document>,
    pub(super) digest: Digest,
    pub modified: SystemTime,
    pub times: NodeTimes,
    pub(super) file_size: u64,
    /// The size of each attachment.
    pub(super) images: Arc<BTreeMap<String, u64>>,
}

impl Snapshot {
    pub fn revision(&self) -> Revision {
        self.digest.revision()
    }

    /// Nothing if the package lacks the file, as a few do.
    pub fn image_size(&self, name: &str) -> Option<u64> {
        self.images.get(name).copied()
    }
}

impl Map {
    /// The snapshot of `contents`. It shares the document of `known` if that has the same bytes.
    pub(super) fn snapshot_of(
        &self,
        package: &Package,
        contents: &Contents,
        known: Option<&Snapshot>,
    ) -> Result<Arc<Snapshot>> {
        let digest = Digest::of(&contents.bytes);
        let (document, times) = match known {
            Some(known) if known.digest == digest => {
                let remarked = known.document.with_remarks(&mut |name| package.member(name).ok());
                (remarked.map_or_else(|| known.document.clone(), Arc::new), known.times.clone())
            }
            _ => {
                let document = decode_package(package, &contents.bytes)?;
                package.await_pieces(&document.format().half_saved(&document), contents.stamp)?;
                let document = match known {
                    Some(known) => document.recognising(&known.document),
                    None => self.with_dropped_ids(document, digest),
                };
                let times = self.node_times(&document, contents, digest, known);
                (Arc::new(document), times)
            }
        };
        let (images, modified) =
            (images_among(&document, package.members()?), contents.stamp.modified());
        Ok(Arc::new(Snapshot {
            document,
            digest,
            modified,
            times,
            file_size: contents.bytes.len() as u64,
            images,
        }))
    }
}

/// Reads the main member. If that fails, the other members may tell why.
pub(super) fn decode_package(package: &Package, bytes: &[u8]) -> Result<Document> {
    let format = FileKind::of_package(package).format;
    let read = &mut |name: &str| package.member(name).ok();
    let document =
        format.decode(bytes).map_err(|error| format.check_members(read).err().unwrap_or(error))?;
    Ok(document.with_remarks(read).unwrap_or(document))
}

pub(super) fn images_among(
    document: &Document,
    members: impl IntoIterator<Item = (String, u64)>,
) -> Arc<BTreeMap<String, u64>> {
    Arc::new(
        members
            .into_iter()
            .filter_map(|(name, size)| {
                Some((name.strip_prefix(document.format().attachments())?.into(), size))
            })
            .collect(),
    )
}

#[derive(Default)]
pub(super) struct Loaded {
    pub snapshot: Option<Arc<Snapshot>>,
    /// Of the file that was last read, with success or not.
    pub stamp: Option<Stamp>,
    /// What the last commit wrote, if that is too many files to read again for the next.
    pub written: Option<Contents>,
    /// When the last load ended.
    tried: Option<Instant>,
    /// When the load that is under way began.
    loading: Option<Instant>,
    /// Why the file could not be read, and since when.
    failure: Option<(Error, Instant)>,
    /// Rises with each snapshot from a commit, so that a load which began earlier is ignored.
    epoch: u64,
    /// Versions that were read and are not yet in history.
    pub unrecorded: Vec<Contents>,
    /// The history should be brought up to the version on disk.
    pub is_unsettled: bool,
    /// That has been done, with success, since the file was last read.
    pub is_recorded: bool,
    /// The last stale save that a merge was tried for, so that one which fails is not tried for ever.
    pub mend_was_tried: Option<super::Seq>,
    /// Damage has been met with in its history.
    pub has_damaged_history: bool,
    pub compared: Compared,
}

impl Loaded {
    pub fn is_readable(&self) -> bool {
        self.failure.is_none()
    }
}

/// A map, as one author uses it.
pub struct Map {
    core: Arc<Core>,
    pub(super) author: Option<Author>,
    pub(super) readings: Readings,
    pub(super) seen: Recorded,
}

/// What all the authors of a map share.
pub struct Core {
    pub(super) shared: Arc<Shared>,
    path: Mutex<PathBuf>,
    pub(super) loaded: Mutex<Loaded>,
    load_ended: Condvar,
    pub(super) writer: Mutex<Writer>,
    /// Entries that history gained and that no one has been told of.
    pub(super) news: Mutex<Vec<super::Entry>>,
}

impl Deref for Map {
    type Target = Core;

    fn deref(&self) -> &Core {
        &self.core
    }
}

impl Map {
    pub(super) fn new(shared: Arc<Shared>, path: PathBuf) -> Arc<Self> {
        let core = Core {
            writer: Mutex::new(Writer::new(&shared, &path)),
            shared,
            path: Mutex::new(path),
            loaded: Mutex::default(),
            load_ended: Condvar::new(),
            news: Mutex::default(),
        };
        Self::over(Arc::new(core), None)
    }

    fn over(core: Arc<Core>, author: Option<Author>) -> Arc<Self> {
        Arc::new(Self { core, author, readings: Readings::default(), seen: Recorded::default() })
    }

    pub(super) fn as_author(&self, author: Option<Author>) -> Arc<Self> {
        Self::over(self.core.clone(), author)
    }

    /// The name that its versions and its claims get: its author's, or else its draft's.
    pub fn signer(&self) -> Option<&Author> {
        self.author.as_ref().or(self.shared.draft.as_ref().map(|draft| draft.name()))
    }

    /// Its history, for reading without the writer's lock.
    pub(super) fn history(&self) -> History {
        match self.source() {
            Some((draft, source)) => draft.history(source),
            None => History::of(&self.shared.state, &self.path()),
        }
    }

    pub fn path(&self) -> PathBuf {
        self.path.lock().clone()
    }

    pub(super) fn set_path(&self, path: PathBuf) {
        *self.path.lock() = path;
    }

    pub(super) fn format(&self) -> &'static dyn Format {
        FileKind::of(&self.path()).format
    }

    /// Reads a version of the map's own file.
    pub(super) fn decode(&self, bytes: &[u8]) -> Result<Document> {
        let known = self.loaded.lock().snapshot.clone();
        let document = self.format().decode(bytes)?;
        // The nodes that have no IDs get those which they have in memory.
        Ok(match known {
            Some(known) => document.recognising(&known.document),
            None => document,
        })
    }

    /// Gives the nodes the IDs that they had when mindfs last wrote the map, if its app drops those.
    fn with_dropped_ids(&self, document: Document, digest: Digest) -> Document {
        let ours = || {
            let mut history = self.history();
            let history = history.glance().ok()?;
            let entry = history.newest_first().find(|entry| entry.kind.is_ours() && !entry.deleted);
            let bytes = history.version(&entry.filter(|own| own.contents != digest)?, None).ok()?;
            self.format().decode(&bytes).ok()
        };
        match document.format().apps_drop_ids().then(ours).flatten() {
            Some(ours) => document.recognising(&ours),
            None => document,
        }
    }

    pub(super) fn package(&self) -> Package {
        FileKind::of(&self.path()).package(&self.place())
    }

    /// Where it is on disk. In a draft, that need not be its path.
    pub fn place(&self) -> PathBuf {
        self.source().map_or_else(|| self.path(), |(draft, source)| draft.place(source))
    }

    pub fn exists(&self) -> bool {
        self.package().exists()
    }

    /// What the disk says of it now, without reading it.
    pub fn stamp(&self) -> Option<Stamp> {
        self.package().stamp().ok()
    }

    /// The same for a listing, which must not make the system fetch an evicted map.
    pub fn listed_stamp(&self) -> Option<Stamp> {
        self.package().listed_stamp().ok()
    }

    /// The same in a time that does not grow with a map that is in memory. It may lag as that does.
    pub fn shown_stamp(&self) -> Option<Stamp> {
        let known = {
            let loaded = self.loaded.lock();
            loaded.stamp.filter(|stamp| loaded.snapshot.is_some() && stamp.is_of_many_files())
        };
        let holds =
            |&stamp: &Stamp| !self.is_evicted() && self.package().seems_to_have_file_of(stamp);
        known.filter(holds).or_else(|| self.listed_stamp())
    }

    /// Whether the system has taken its content off this disk, and would download it for a look inside.
    pub fn is_evicted(&self) -> bool {
        self.package().is_evicted()
    }

    /// Tells it from every other map, even from a copy.
    pub fn key(&self) -> u128 {
        xxhash_rust::xxh3::xxh3_128(self.path().as_os_str().as_encoded_bytes())
    }

    /// Whether there is permission and room to save it.
    pub fn check_permission(&self) -> Result<()> {
        let package = self.package();
        Ok(package.check_room(package.stamp()?, store::MARGIN)?)
    }

    pub fn image(&self, name: &str) -> Result<Vec<u8>> {
        let package = self.package();
        let found = package
            .shape
            .attachments
            .iter()
            .map(|folder| package.member(&format!("{folder}{name}")));
        Ok(found
            .reduce(|first, next| first.or_else(|error| next.map_err(|_| error)))
            .ok_or(Error::Vanished)??)
    }

    /// The snapshot in memory, if the map's own file has not changed since. Images may have arrived.
    pub fn snapshot_if_unchanged(&self) -> Option<Arc<Snapshot>> {
        self.snapshot_if(Package::has_file_of)
    }

    /// The same, by a check that is quick for any map. [`Self::snapshot`] sees what it misses.
    pub fn snapshot_if_it_seems_unchanged(&self) -> Option<Arc<Snapshot>> {
        self.snapshot_if(Package::seems_to_have_file_of)
    }

    fn snapshot_if(&self, has_stamp: fn(&Package, Stamp) -> bool) -> Option<Arc<Snapshot>> {
        if let Some(real) = self.real() {
            return real.snapshot_if(has_stamp);
        }
        let (snapshot, stamp) = {
            let loaded = self.loaded.lock();
            // A load may be merging a stale save, which is not to be shown.
            let is_settled = loaded.is_readable() && loaded.loading.is_none();
            (loaded.snapshot.clone().filter(|_| is_settled)?, loaded.stamp?)
        };
        (has_stamp(&self.package(), stamp) && !self.is_behind()).then_some(snapshot)
    }

    /// The map as it is on disk. Reading happens on a thread of its own, and this waits only until
    /// that has taken `patience`, since an evicted file can block for minutes.
    pub fn snapshot(self: &Arc<Self>, patience: Duration) -> Result<Arc<Snapshot>> {
        self.catch_up();
        match self.real() {
            Some(real) => real.own_snapshot(patience),
            None => self.own_snapshot(patience),
        }
    }

    fn own_snapshot(self: &Arc<Self>, patience: Duration) -> Result<Arc<Snapshot>> {
        let clock = &self.shared.clock;
        let mut loaded = self.loaded.lock();
        // A load that is under way may have read the file before its last change.
        for _ in 0..=usize::from(loaded.loading.is_some()) {
            self.check(&mut loaded);
            while loaded.loading.is_some_and(|began| {
                !self.load_ended.wait_until(&mut loaded, began + patience).timed_out()
            }) {}
        }
        match (&loaded.snapshot, &loaded.failure) {
            (Some(snapshot), Some((error, since)))
                if error.may_pass() && !clock.has_passed(LAST_GOOD, *since) =>
            {
                Ok(snapshot.clone())
            }
            (_, Some((error, _))) => Err(error.clone()),
            (Some(snapshot), None) => Ok(snapshot.clone()),
            (None, None) => Err(Error::Slow),
        }
    }

    /// Has it read in the background, unless it is in memory.
    pub(super) fn begin_loading(self: &Arc<Self>) {
        self.check(&mut self.loaded.lock());
    }

    /// Waits until no process holds the map's lock. A map that cannot be locked at all is left for
    /// its commit to refuse.
    pub fn wait_until_unlocked(&self, patience: Option<Duration>) -> Result<()> {
        let package = self.package();
        match patience.map_or_else(|| package.lock(), |patience| package.lock_within(patience)) {
            Err(locked @ store::Error::Locked(_)) => Err(locked.into()),
            _ => Ok(()),
        }
    }

    /// Whether the disk has changed since the map was unloaded, or it has been read again.
    pub fn has_changed(&self) -> bool {
        if let Some(real) = self.real() {
            return real.has_changed();
        }
        let (stamp, is_behind) = (self.stamp(), self.is_behind());
        let loaded = self.loaded.lock();
        is_behind || loaded.stamp != stamp || loaded.snapshot.is_some()
    }

    /// Frees the document. The next use reads it again.
    pub fn unload(&self) {
        self.readings.unload();
        self.real().inspect(|real| real.unload());
        let mut loaded = self.loaded.lock();
        loaded.compared.unload();
        (loaded.snapshot, loaded.written) = (None, None);
        loaded.unrecorded.clear();
    }

    fn check(self: &Arc<Self>, loaded: &mut MutexGuard<'_, Loaded>) {
        let stamp = MutexGuard::unlocked(loaded, || self.stamp());
        let is_settled = match &loaded.failure {
            None => loaded.snapshot.is_some() && stamp.is_some(),
            // The system's refusals can end without the file changing.
            Some((Error::Store(error), _)) if error.io_kind().is_some() && stamp.is_some() => {
                loaded.tried.is_some_and(|tried| !self.shared.clock.has_passed(RETRY_AFTER, tried))
            }
            Some(_) => true,
        };
        if loaded.loading.is_some() || is_settled && stamp == loaded.stamp {
            return;
        }
        let (map, epoch, known) = (self.clone(), loaded.epoch, loaded.snapshot.clone());
        match std::thread::Builder::new()
            .name("load".into())
            .spawn(move || map.load(epoch, stamp, known))
        {
            Ok(_) => loaded.loading = Some(Instant::now()),
            Err(error) => log::error!("cannot start a thread: {error}"),
        }
    }

    fn load(&self, epoch: u64, stamp: Option<Stamp>, known: Option<Arc<Snapshot>>) {
        let package = self.package();
        let read = || {
            let contents = package.read()?;
            // A stale save is merged before anyone sees it. An agent would miss the nodes that it has just made.
            if self.mends_on_sight() && self.may_be_stale(Digest::of(&contents.bytes)) {
                self.mend().unwrap_or_else(|error| log::warn!("{error}"));
                if self.loaded.lock().epoch != epoch {
                    return Err(store::Error::Overtaken.into());
                }
            }
            Ok::<_, Error>((self.snapshot_of(&package, &contents, known.as_deref())?, contents))
        };
        let is_cut_short = |result: &Result<_>| {
            matches!(result, Err(Error::Store(store::Error::Overtaken)))
                && self.loaded.lock().epoch == epoch
        };
        let read =
            || (0..READS).map(|_| read()).find(|own| !is_cut_short(own)).unwrap_or_else(read);
        // Whoever waits for this load must hear of its end, whatever that is.
        let result =
            std::panic::catch_unwind(AssertUnwindSafe(read)).unwrap_or(Err(Error::Panicked));
        let mut loaded = self.loaded.lock();
        match result {
            _ if loaded.epoch != epoch => {}
            Ok((snapshot, contents)) => {
                (loaded.stamp, loaded.failure) = (Some(contents.stamp), None);
                loaded.is_recorded = false;
                self.unsettle(&mut loaded);
                if known.is_none_or(|known| known.digest != snapshot.digest) {
                    // If history cannot be written, these must not pile up.
                    loaded.unrecorded.truncate(4);
                    loaded.unrecorded.push(contents);
                }
                loaded.snapshot = Some(snapshot);
            }
            Err(error) => {
                let since = loaded
                    .failure
                    .take()
                    .map_or_else(|| self.shared.clock.instant(), |(_, since)| since);
                (loaded.stamp, loaded.failure) = (stamp, Some((error, since)));
            }
        }
        (loaded.loading, loaded.tried) = (None, Some(self.shared.clock.instant()));
        self.load_ended.notify_all();
    }

    /// Shows what a commit read or wrote. With nothing, the next use reads the disk.
    pub(super) fn publish(&self, new: Option<(Arc<Snapshot>, Stamp)>) {
        let mut loaded = self.loaded.lock();
        loaded.stamp = new.as_ref().map(|(_, stamp)| *stamp);
        let old = std::mem::replace(&mut loaded.snapshot, new.map(|(snapshot, _)| snapshot));
        loaded.failure = None;
        loaded.epoch += 1;
        drop(loaded);
        drop(old);
    }
}
