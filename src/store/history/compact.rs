//! Compressing and thinning histories.

use std::collections::{HashMap, HashSet, hash_map};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;
use jiff::{SignedDuration, Timestamp};

use super::entry::{Entry, Record, Seq};
use super::journal::{Journal, write_line};
use super::{History, Open, locate};
use crate::store::error::{Doing, if_there};
use crate::store::files::{self, TEMPORARY};
use crate::store::{Digest, Lock, Result, StateFolder};

pub const OBJECTS: &str = "objects";
const RECENT_CHANGES: usize = 50;
const STEP_LIFETIME: SignedDuration = SignedDuration::from_hours(30 * 24);
/// How many thinned revisions are remembered by name, to tell an old `map.md` from a foreign one.
const THINNED_NAMES: usize = 2000;

pub fn object(folder: &Path, digest: Digest) -> PathBuf {
    folder.join(OBJECTS).join(format!("{digest}.gz"))
}

/// The entries that age has not thinned: the first, the recent ones, and the ends of young steps.
fn retained(entries: &[Entry], now: Timestamp) -> impl Iterator<Item = &Entry> {
    let is_kept = move |&(index, entry): &(usize, &Entry)| {
        // The end of one step is also where the next begins, and what undoing that one needs.
        let borders_young_step =
            |next: &Entry| next.step != entry.step && now.duration_since(next.time) < STEP_LIFETIME;
        index == 0
            || index + RECENT_CHANGES + 1 >= entries.len()
            || entries.get(index + 1).is_none_or(borders_young_step)
    };
    entries.iter().enumerate().filter(is_kept).map(|(_, entry)| entry)
}

/// Finds what entries need, reading each manifest once.
#[derive(Default)]
struct Needs(HashMap<Digest, Vec<Digest>>);

impl Needs {
    fn of(&mut self, open: &Open<'_>, entry: &Entry) -> Result<Vec<Digest>> {
        if let hash_map::Entry::Vacant(slot) = self.0.entry(entry.manifest) {
            slot.insert(open.manifest(entry.manifest)?.members.into_values().collect());
        }
        Ok([&[entry.contents, entry.manifest], &self.0[&entry.manifest][..]].concat())
    }

    /// The entries to keep, and all that they and a commit under way need.
    fn plan(
        &mut self,
        open: &Open<'_>,
        now: Timestamp,
        thin: &HashSet<Seq>,
    ) -> Result<(Vec<Entry>, HashSet<Digest>)> {
        let kept: Vec<_> = retained(open.entries(), now)
            .filter(|entry| !thin.contains(&entry.seq))
            .cloned()
            .collect();
        let mut needed = HashSet::new();
        for entry in kept.iter().chain(open.intent().map(|intent| &intent.entry)) {
            needed.extend(self.of(open, entry)?);
        }
        Ok((kept, needed))
    }
}

impl History {
    /// Thins the history by age and moves its versions out of the journal, compressed. Commits go
    /// on meanwhile.
    pub fn compact(&mut self, now: Timestamp) -> Result<()> {
        self.compact_without(now, &HashSet::new())
    }

    fn compact_without(&mut self, now: Timestamp, thin: &HashSet<Seq>) -> Result<()> {
        let objects = self.folder.join(OBJECTS);
        // While this is held no one else rewrites the journal, so its places stay good.
        let _compacting = Lock::wait(&objects)?;
        let mut needs = Needs::default();
        let (_, needed) = needs.plan(&self.open_existing()?, now, thin)?;
        for (&digest, &place) in
            self.journal.blobs.iter().filter(|(digest, _)| needed.contains(digest))
        {
            let mut encoder = GzEncoder::new(Vec::new(), Compression::new(2));
            let packed =
                encoder.write_all(&self.journal.read(place)?).and_then(|()| encoder.finish());
            files::install(
                &objects.join(TEMPORARY),
                &object(&self.folder, digest),
                0o600,
                &packed.doing("pack", &objects)?,
            )?;
        }
        files::sync_folder(&objects)?;

        let open = self.open_existing()?;
        let (kept, needed) = needs.plan(&open, now, thin)?;
        let journal = rewritten(open.journal, kept, &needed, open.folder)?;
        files::install(&open.folder.join(TEMPORARY), &open.journal.path, 0o600, &journal)?;
        files::sync_folder(open.folder)?;
        for (path, digest, _) in stored_objects(open.folder)? {
            if digest.is_none_or(|digest| !needed.contains(&digest)) {
                files::remove(&path)?;
            }
        }
        open.journal.catch_up()
    }
}

fn rewritten(
    journal: &Journal,
    kept: Vec<Entry>,
    needed: &HashSet<Digest>,
    folder: &Path,
) -> Result<Vec<u8>> {
    let stays: HashSet<_> = kept.iter().map(|entry| entry.seq).collect();
    let mut thinned = journal.thinned.clone();
    thinned.extend(
        journal.entries.iter().filter(|entry| !stays.contains(&entry.seq)).map(Entry::revision),
    );
    thinned.drain(..thinned.len().saturating_sub(THINNED_NAMES));

    let mut records =
        vec![Record::format(), Record::map(journal.map.as_ref(), journal.moved_by_us)];
    records.extend((!thinned.is_empty()).then_some(Record::Thinned(thinned)));
    records.extend(kept.into_iter().map(Record::Entry));
    records.extend(journal.intent.clone().map(Record::Intent));
    let mut bytes = Vec::new();
    records.iter().try_for_each(|record| write_line(&mut bytes, record)).doing("write", folder)?;
    // These came while the others were being compressed.
    for (&digest, &place) in
        journal.blobs.iter().filter(|(d, _)| needed.contains(d) && !object(folder, **d).exists())
    {
        write_line(&mut bytes, &Record::Blob { digest, size: place.size })
            .doing("write", folder)?;
        bytes.extend(journal.read(place)?);
        bytes.push(b'\n');
    }
    Ok(bytes)
}

/// Each file in `objects/`: its path, its digest unless it is a temporary file, and its size.
fn stored_objects(folder: &Path) -> Result<Vec<(PathBuf, Option<Digest>, u64)>> {
    let objects = folder.join(OBJECTS);
    let describe = |entry: fs::DirEntry| {
        let name = entry.file_name().into_string().ok()?;
        let digest = name.strip_suffix(".gz").and_then(|hex| hex.to_owned().try_into().ok());
        let size = entry.metadata().ok()?.len();
        (digest.is_some() || name == TEMPORARY).then(|| (entry.path(), digest, size))
    };
    Ok(fs::read_dir(&objects).doing("list", &objects)?.flatten().filter_map(describe).collect())
}

fn size(history: &History) -> u64 {
    let objects = stored_objects(&history.folder).unwrap_or_default();
    history.journal.size_on_disk() + objects.iter().map(|(_, _, size)| size).sum::<u64>()
}

/// Thins all histories together, oldest first, until they fit in `cap` bytes. A map's first version
/// stays, and so do its last two, so that its last change can be undone.
pub fn enforce_cap(state: &StateFolder, cap: u64, now: Timestamp) -> Result<()> {
    let root = locate::root(state);
    let Some(folders) = if_there(fs::read_dir(&root).doing("list", &root))? else { return Ok(()) };
    let mut histories: Vec<_> =
        folders.flatten().map(|entry| History::in_folder(entry.path())).collect();
    if histories.iter().map(size).sum::<u64>() <= cap {
        return Ok(());
    }
    let mut candidates = Vec::new();
    for (index, history) in histories.iter_mut().enumerate() {
        match savings(history, now) {
            Ok(found) => candidates
                .extend(found.into_iter().map(|(time, seq, bytes)| (time, seq, index, bytes))),
            Err(error) => log::warn!("{error}"),
        }
    }
    candidates.sort();
    let mut excess = histories.iter().map(size).sum::<u64>().saturating_sub(cap);
    let mut thin = HashMap::<usize, HashSet<Seq>>::new();
    for (_, seq, index, bytes) in candidates {
        if excess > 0 {
            excess = excess.saturating_sub(bytes);
            thin.entry(index).or_default().insert(seq);
        }
    }
    thin.into_iter().try_for_each(|(index, seqs)| histories[index].compact_without(now, &seqs))
}

/// The entries that may go, with the bytes that each frees once those before it have gone.
fn savings(history: &mut History, now: Timestamp) -> Result<Vec<(Timestamp, Seq, u64)>> {
    let has_aged = {
        let open = history.open_existing()?;
        retained(open.entries(), now).count() < open.entries().len()
    };
    if has_aged || history.uncompacted() > 0 {
        history.compact(now)?;
    }
    let open = history.open_existing()?;
    let objects = stored_objects(open.folder)?.into_iter();
    let mut sizes: HashMap<_, _> =
        objects.filter_map(|(_, digest, size)| Some((digest?, size))).collect();
    let mut needs = Needs::default();
    // Going backward, an object counts for the last entry that needs it.
    let mut claim = |entry: &Entry| {
        Ok(needs.of(&open, entry)?.iter().filter_map(|digest| sizes.remove(digest)).sum::<u64>())
    };
    let [first, middle @ .., before_last, last] = open.entries() else { return Ok(Vec::new()) };
    [first, before_last, last].into_iter().try_for_each(|entry| claim(entry).map(drop))?;
    middle.iter().rev().map(|entry| Ok((entry.time, entry.seq, claim(entry)?))).collect()
}
