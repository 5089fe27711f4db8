//! Every version of a map that mindfs replaced or saw. `docs/history.md` gives the format.
//!
//! A commit appends to one file, the journal, and syncs once. Compressing the versions into
//! `objects/` and thinning them happen later, off the caller's time.

mod compact;
mod entry;
mod journal;
mod locate;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};

pub use compact::enforce_cap;
pub use entry::{Entry, Intent, Kind, Manifest, Seq};

use super::error::Doing;
use super::{Contents, Digest, Error, Lock, Package, Result, Revision, StateFolder, files};
use entry::Record;
use journal::Journal;

/// Changes closer together than this are one step.
const STEP_GAP: SignedDuration = SignedDuration::from_secs(1);

/// The history of one map, remembered between uses so that only what is new is read.
pub struct History {
    folder: PathBuf,
    journal: Journal,
}

/// A history that is locked and up to date.
pub struct Open<'a> {
    folder: &'a Path,
    journal: &'a mut Journal,
    _lock: Lock,
}

impl History {
    pub fn of(state: &StateFolder, map: &Path) -> Self {
        Self::in_folder(locate::folder(state, map))
    }

    fn in_folder(folder: PathBuf) -> Self {
        Self { journal: Journal::new(&folder), folder }
    }

    pub fn exists(&self) -> bool {
        self.folder.is_dir()
    }

    /// The bytes of the versions that are still uncompressed, when it was last open.
    pub fn uncompacted(&self) -> u64 {
        self.journal.blobs.values().map(|place| place.size).sum()
    }

    /// Opens it, and starts it if this is the first use.
    pub fn open(&mut self, map: &Path) -> Result<Open<'_>> {
        if !self.exists() {
            files::make_private_folders(&self.folder.join(compact::OBJECTS))?;
        }
        let open = self.open_existing()?;
        if open.journal.is_new() {
            // Later commits sync only the journal, so the way to it must be durable first.
            open.journal.create()?;
            open.folder.ancestors().take(3).try_for_each(files::sync_folder)?;
            open.journal.append(vec![Record::format(), Record::map(map, false)])?;
        }
        Ok(open)
    }

    fn open_existing(&mut self) -> Result<Open<'_>> {
        let lock = Lock::wait(&self.folder)?;
        self.journal.catch_up()?;
        Ok(Open { folder: &self.folder, journal: &mut self.journal, _lock: lock })
    }
}

impl Open<'_> {
    /// Oldest first.
    pub fn entries(&self) -> &[Entry] {
        &self.journal.entries
    }

    pub fn entry(&self, seq: Seq) -> Option<&Entry> {
        self.entries()
            .binary_search_by_key(&seq, |entry| entry.seq)
            .ok()
            .map(|index| &self.entries()[index])
    }

    /// A commit that was begun and has not been marked as done or abandoned.
    pub fn intent(&self) -> Option<&Intent> {
        self.journal.intent.as_ref()
    }

    pub fn was_thinned(&self, revision: Revision) -> bool {
        self.journal.thinned.contains(&revision)
    }

    /// Whether the map got its present name through mindfs.
    pub fn was_moved_by_us(&self) -> bool {
        self.journal.moved_by_us
    }

    /// The next entry, not yet recorded. It joins the last step if both are changes, close in time.
    pub fn draft(&self, kind: Kind, now: Timestamp, contents: Digest, manifest: Digest) -> Entry {
        let last = self.entries().last();
        let seq = last.map_or(Seq(1), |last| last.seq.next());
        let continues = |last: &&Entry| {
            kind == Kind::Change
                && last.kind == kind
                && !last.deleted
                && now.duration_since(last.time).abs() < STEP_GAP
        };
        let step = last.filter(continues).map_or(seq, |last| last.step);
        Entry {
            seq,
            step,
            time: now,
            kind,
            contents,
            manifest,
            summary: String::new(),
            deleted: false,
            undoes: None,
            overwrote: None,
        }
    }

    /// Stores bytes unless they are there already. They are durable after the next [`Self::begin`].
    pub fn put(&mut self, bytes: &[u8]) -> Result<Digest> {
        let digest = Digest::of(bytes);
        if !self.journal.blobs.contains_key(&digest)
            && !compact::object(self.folder, digest).exists()
        {
            self.journal.append_blob(digest, bytes)?;
        }
        Ok(digest)
    }

    pub fn put_manifest(&mut self, manifest: &Manifest) -> Result<Digest> {
        self.put(&serde_json::to_vec(manifest).doing("write", self.folder)?)
    }

    /// Stores every member of the package but its plist, and gives the digest of their manifest.
    pub fn put_members(&mut self, package: &Package, contents: &Contents) -> Result<Digest> {
        let mut read = package.reader()?;
        let mut members = BTreeMap::new();
        for name in package.members()?.into_keys() {
            let digest = self.put(&read(&name)?)?;
            members.insert(name, digest);
        }
        self.put_manifest(&Manifest { container: contents.container, members })
    }

    pub fn get(&self, digest: Digest) -> Result<Vec<u8>> {
        let bytes = match self.journal.blobs.get(&digest) {
            Some(&place) => self.journal.read(place)?,
            None => {
                let (path, mut bytes) = (compact::object(self.folder, digest), Vec::new());
                let file = File::open(&path)
                    .map_err(|error| self.damaged(format!("{digest}: {error}")))?;
                flate2::read::GzDecoder::new(file).read_to_end(&mut bytes).doing("read", &path)?;
                bytes
            }
        };
        if Digest::of(&bytes) == digest {
            Ok(bytes)
        } else {
            Err(self.damaged(format!("{digest} has other content")))
        }
    }

    /// The length of some bytes, without unpacking them: a gzip file ends with it.
    pub fn size_of(&self, digest: Digest) -> Result<u64> {
        if let Some(place) = self.journal.blobs.get(&digest) {
            return Ok(place.size);
        }
        let (path, mut size) = (compact::object(self.folder, digest), [0; 4]);
        let mut file =
            File::open(&path).map_err(|error| self.damaged(format!("{digest}: {error}")))?;
        file.seek(SeekFrom::End(-4))
            .and_then(|_| file.read_exact(&mut size))
            .doing("read", &path)?;
        Ok(u32::from_le_bytes(size).into())
    }

    pub fn manifest(&self, digest: Digest) -> Result<Manifest> {
        serde_json::from_slice(&self.get(digest)?).map_err(|error| self.damaged(error.to_string()))
    }

    /// Records a version that is on disk already.
    pub fn record(&mut self, entry: Entry) -> Result<()> {
        self.journal.append(vec![Record::Entry(entry)])
    }

    /// Records a version that is about to be saved, and makes it and all before it durable.
    pub fn begin(&mut self, intent: Intent) -> Result<()> {
        self.journal.append(vec![Record::Intent(intent)])?;
        self.journal.sync()
    }

    /// Makes all that was recorded durable.
    pub fn sync(&self) -> Result<()> {
        self.journal.sync()
    }

    /// Says whether the intended version was saved. If this is lost, the document itself tells.
    pub fn end(&mut self, saved_at: Option<Timestamp>) -> Result<()> {
        self.journal.append(vec![Record::Outcome { saved_at }])
    }

    fn damaged(&self, cause: String) -> Error {
        Error::HistoryDamaged { path: self.folder.into(), cause }
    }
}
