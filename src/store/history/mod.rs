//! Every version of a map that mindfs replaced or saw. `docs/contributing/storage.md` gives the format.
//!
//! A commit appends a patch and an entry to one file, the journal, and syncs once.

mod cap;
mod damaged;
mod entry;
mod fork;
mod format_1;
mod journal;
mod locate;
mod objects;
mod patch;
mod segment;
mod thin;
mod verify;
mod versions;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};

pub use cap::{Capped, enforce_cap};
pub use entry::{Accepted, Entry, Intent, Kind, Manifest, Mend, Seq, Times, Touches};
pub use verify::Health;
pub use versions::Known;

use super::error::Doing;
use super::package::MemberStamp;
use super::{Container, Digest, Lock, Package, Result, Revision, StateFolder, files};
use entry::Record;
use journal::Journal;
use objects::Objects;

/// Changes closer together than this are one step.
const STEP_GAP: SignedDuration = SignedDuration::from_secs(1);

/// The history of one map, remembered between uses so that it is read only when another has changed it.
pub struct History {
    folder: PathBuf,
    journal: Journal,
    objects: Objects,
    members: KnownMembers,
}

/// The members of the package as they were last read, so that only one that changes is read again.
type KnownMembers = HashMap<String, (MemberStamp, Digest)>;

/// A history that is up to date.
pub struct Open<'a> {
    folder: &'a Path,
    journal: &'a mut Journal,
    objects: &'a mut Objects,
    members: &'a mut KnownMembers,
    _lock: Option<Lock>,
}

impl History {
    pub fn of(state: &StateFolder, map: &Path) -> Self {
        Self::in_folder(locate::folder(state, map))
    }

    fn in_folder(folder: PathBuf) -> Self {
        Self {
            journal: Journal::of(&folder),
            objects: Objects::of(&folder),
            members: HashMap::new(),
            folder,
        }
    }

    pub fn exists(&self) -> bool {
        self.folder.is_dir()
    }

    /// How many bytes it has gained since this was last called.
    pub fn take_growth(&mut self) -> u64 {
        std::mem::take(&mut self.journal.added) + std::mem::take(&mut self.objects.added)
    }

    /// Whether any damage has been met with.
    pub fn is_damaged(&self) -> bool {
        self.objects.found_damaged + self.journal.segment.unreadable > 0
    }

    /// Locks it, and starts it if this is the first use.
    pub fn open(&mut self, map: &Path) -> Result<Open<'_>> {
        if !self.exists() {
            files::make_private_folders(&self.objects.folder())?;
        }
        let open = self.open_existing()?;
        if open.has_lost_its_journal()? {
            damaged::note_missing(open.folder, &open.journal.segment.path)?;
        }
        if open.journal.is_empty() {
            // Later commits sync only the journal, so the way to it must be durable first.
            open.folder.ancestors().skip(1).take(2).try_for_each(files::sync_folder)?;
            let map = map.to_string_lossy().into();
            open.journal.replace(&segment::Segment { map, ..open.journal.segment.clone() })?;
        } else if open.journal.segment.map.is_empty() {
            open.journal.append(vec![Record::map(map, false)])?;
        }
        Ok(open)
    }

    pub fn open_existing(&mut self) -> Result<Open<'_>> {
        let lock = Lock::wait(&self.folder)?;
        let open = self.glance()?;
        if format_1::is_its_format(&open.journal.segment) {
            format_1::migrate(open.folder, open.journal, open.objects)?;
        } else if open.journal.segment.format == Some(2) {
            // Format 3 only adds to it. The new number keeps away releases that would take the additions for damage.
            if open.journal.segment.unreadable > 0 {
                damaged::keep_copy(open.folder, &open.journal.segment.path)?;
            }
            open.journal.replace(&open.journal.segment.clone())?;
        }
        Ok(Open { _lock: Some(lock), ..open })
    }

    /// For reading without waiting for the lock. A history of format 1 seems empty.
    pub fn glance(&mut self) -> Result<Open<'_>> {
        self.journal.catch_up()?;
        Ok(Open {
            folder: &self.folder,
            journal: &mut self.journal,
            objects: &mut self.objects,
            members: &mut self.members,
            _lock: None,
        })
    }
}

impl Open<'_> {
    /// A journal is made before anything else of a history.
    fn has_lost_its_journal(&self) -> Result<bool> {
        Ok(self.journal.is_empty() && !self.objects.sizes()?.is_empty())
    }

    pub fn last(&self) -> Option<&Entry> {
        self.journal.segment.entries.last()
    }

    /// It takes time only for as many as are looked at.
    pub fn newest_first(&self) -> impl Iterator<Item = Entry> {
        self.journal.newest_first()
    }

    pub fn entry(&self, seq: Seq) -> Result<Option<Entry>> {
        match self.journal.segment.entry(seq) {
            Some(entry) => Ok(Some(entry.clone())),
            None => {
                Ok(self.journal.sealed_with(seq)?.and_then(|sealed| sealed.entry(seq).cloned()))
            }
        }
    }

    pub fn times(&self) -> Result<Times> {
        self.journal.times()
    }

    /// A commit that was begun and has not been marked as done or abandoned.
    pub fn intent(&self) -> Option<&Intent> {
        self.journal.segment.intent.as_ref()
    }

    pub fn was_thinned(&self, revision: Revision) -> bool {
        self.journal.segment.thinned.contains(&revision)
    }

    /// Whether the map got its present name through mindfs.
    pub fn was_moved_by_us(&self) -> bool {
        self.journal.segment.moved_by_us
    }

    /// The next entry, not yet recorded. It joins the last step if both are changes of one author, close in time.
    pub fn next_entry(
        &self,
        kind: Kind,
        author: Option<String>,
        now: Timestamp,
        contents: Digest,
        manifest: Digest,
    ) -> Entry {
        let seq = self.journal.segment.after.next();
        let continues = |last: &&Entry| {
            kind == Kind::Change
                && last.kind == kind
                && last.author == author
                && !last.deleted
                && now.duration_since(last.time).abs() < STEP_GAP
        };
        let step = self.last().filter(continues).map_or(seq, |last| last.step);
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
            touches: None,
            modified: None,
            author,
            modes: None,
            own_revision: None,
            base: None,
            mend: None,
            within: None,
            parts: Vec::new(),
            accepted: None,
        }
    }

    /// Stores bytes whole, unless they are already. They are durable after the next [`Self::begin`].
    pub fn put(&mut self, bytes: &[u8]) -> Result<Digest> {
        let digest = Digest::of(bytes);
        self.objects.put(digest, bytes).map(|()| digest)
    }

    pub fn put_manifest(&mut self, manifest: &Manifest) -> Result<Digest> {
        self.put(&serde_json::to_vec(manifest).doing("write", self.folder)?)
    }

    /// Stores every member of the map's package but its main one, unless it is there and whole.
    pub fn put_members(&mut self, package: &Package, container: Container) -> Result<Manifest> {
        let mut read = None;
        let mut members = BTreeMap::new();
        for (name, stamp) in package.member_stamps()? {
            let digest = match self.members.get(&name) {
                Some(&(known, digest)) if known == stamp && self.objects.is_whole(digest)? => {
                    digest
                }
                _ => {
                    let read = match &mut read {
                        Some(read) => read,
                        None => read.insert(package.reader()?),
                    };
                    self.put(&read(&name)?)?
                }
            };
            self.members.insert(name.clone(), (stamp, digest));
            members.insert(name, digest);
        }
        self.members.retain(|name, _| members.contains_key(name));
        Ok(Manifest { container, members })
    }

    /// The bytes of a member.
    pub fn get(&self, digest: Digest) -> Result<Vec<u8>> {
        self.objects.get(digest)
    }

    pub fn size_of(&self, digest: Digest) -> Result<u64> {
        self.objects.size_of(digest)
    }

    /// Records a version that is on disk already.
    pub fn record(&mut self, entry: Entry) -> Result<()> {
        self.objects.sync()?;
        self.journal.append(vec![Record::Entry(entry)])
    }

    /// Records a version that is about to be saved, and makes it and all before it durable.
    pub fn begin(&mut self, intent: Intent) -> Result<()> {
        self.objects.sync()?;
        self.journal.append(vec![Record::Intent(intent)])?;
        self.journal.sync()
    }

    /// Makes all that was recorded durable.
    pub fn sync(&mut self) -> Result<()> {
        self.objects.sync().and_then(|()| self.journal.sync())
    }

    /// Says whether the intended version was saved. If this is lost, the document itself tells.
    pub fn end(&mut self, saved_at: Option<Timestamp>) -> Result<()> {
        self.journal.append(vec![Record::Outcome { saved_at }])
    }

    /// All of its segments, oldest first.
    fn segments(&self) -> Result<impl Iterator<Item = Result<segment::Segment>> + use<>> {
        let sealed =
            self.journal.sealed()?.into_iter().map(|(_, path)| segment::Segment::read(&path));
        Ok(sealed.chain([Ok(self.journal.segment.clone())]))
    }
}
