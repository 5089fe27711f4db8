//! The segment that a history appends to, and the sealed ones before it. Its caller holds the lock.

use std::fs;
use std::path::{Path, PathBuf};

use super::entry::{Entry, Record, Seq, Times};
use super::segment::{self, Segment};
use crate::store::error::{Doing, if_there};
use crate::store::package::FileStamp;
use crate::store::{Result, files};

/// A journal is sealed at either size. That bounds both a chain of patches and what a write reads.
const MOST_ENTRIES: usize = 128;
const MOST_BYTES: u64 = 2 << 20;

const SEALED: &str = "sealed";
const TIMES: &str = "times";

/// The file is not kept open: a library may have thousands.
pub struct Journal {
    pub segment: Segment,
    /// Of the file as it was read or last written. After anyone else's change, it is read again.
    stamp: Option<FileStamp>,
    size: u64,
    /// How many bytes have been appended since someone last asked.
    pub added: u64,
}

impl Journal {
    pub fn of(history: &Path) -> Self {
        let segment = Segment { path: history.join("journal"), ..Segment::default() };
        Self { segment, stamp: None, size: 0, added: 0 }
    }

    fn history(&self) -> &Path {
        files::parent(&self.segment.path)
    }

    pub fn is_empty(&self) -> bool {
        self.size == 0
    }

    pub fn catch_up(&mut self) -> Result<()> {
        let path = self.segment.path.clone();
        let metadata = if_there(fs::metadata(&path).doing("inspect", &path))?;
        let stamp = metadata.as_ref().map(FileStamp::of);
        if stamp != self.stamp || stamp.is_none() {
            self.stamp = None;
            self.segment = Segment::read(&path)?;
            if self.segment.entries.is_empty() {
                let sealed = self.sealed()?.pop().map(|(last, _)| last).unwrap_or_default();
                self.segment.after = self.segment.after.max(sealed).max(self.kept_times()?.after);
            }
            (self.stamp, self.size) = (stamp, metadata.map_or(0, |metadata| metadata.len()));
        }
        Ok(())
    }

    /// Adds all of the records or none.
    pub fn append(&mut self, records: Vec<Record>) -> Result<()> {
        let path = &self.segment.path;
        let lines = segment::lines(&records).doing("write", path)?;
        self.stamp = None;
        files::append(path, &lines)?;
        let metadata = fs::metadata(path).doing("inspect", path)?;
        (self.stamp, self.size) = (Some(FileStamp::of(&metadata)), metadata.len());
        self.added += lines.len() as u64;
        records.into_iter().for_each(|record| self.segment.take_in(record));
        Ok(())
    }

    pub fn sync(&self) -> Result<()> {
        let path = &self.segment.path;
        fs::File::options()
            .append(true)
            .open(path)
            .and_then(|file| files::sync_data(&file))
            .doing("sync", path)
    }

    /// Writes `segment` in its place.
    pub fn replace(&mut self, segment: &Segment) -> Result<()> {
        self.stamp = None;
        segment.install().and_then(|()| self.catch_up())
    }

    pub fn is_full(&self) -> bool {
        let entries = self.segment.entries.len();
        entries >= MOST_ENTRIES || entries > 1 && self.size >= MOST_BYTES
    }

    /// Moves the records to a file of their own. The last entry stays here as well.
    pub fn seal(&mut self) -> Result<()> {
        let (old, folder) = (&self.segment, self.history().join(SEALED));
        let bytes = fs::read(&old.path).doing("read", &old.path)?;
        files::make_private_folders(&folder)?;
        files::install(
            &folder.join(files::TEMPORARY),
            &folder.join(format!("{:010}", old.after.0)),
            0o600,
            &bytes,
        )?;
        files::sync_folder(&folder)?;
        self.keep_times()?;
        let entries = old.entries.last().cloned().into_iter().collect();
        self.replace(&Segment { entries, links: Vec::new(), ..old.clone() })
    }

    /// The sealed segments, oldest first, each with the highest number that it can hold.
    pub fn sealed(&self) -> Result<Vec<(Seq, PathBuf)>> {
        let numbered =
            |file: fs::DirEntry| Some((Seq(file.file_name().to_str()?.parse().ok()?), file.path()));
        let mut sealed: Vec<_> =
            files::list(&self.history().join(SEALED))?.filter_map(numbered).collect();
        sealed.sort();
        Ok(sealed)
    }

    /// The sealed segment that would hold this entry.
    pub fn sealed_with(&self, seq: Seq) -> Result<Option<Segment>> {
        self.sealed()?
            .iter()
            .find(|(last, _)| *last >= seq)
            .map(|(_, path)| Segment::read(path))
            .transpose()
    }

    /// A segment is read only when its entries are reached.
    pub fn newest_first(&self) -> impl Iterator<Item = Entry> {
        let sealed = std::iter::once(()).flat_map(|()| or_nothing(self.sealed())).rev();
        let older =
            sealed.flat_map(|(_, path)| or_nothing(Segment::read(&path)).entries.into_iter().rev());
        let mut newer = Seq(u64::MAX);
        let entries = self.segment.entries.iter().rev().cloned().chain(older);
        entries.filter(move |entry| {
            entry.seq < newer && std::mem::replace(&mut newer, entry.seq) != entry.seq
        })
    }

    pub fn times(&self) -> Result<Times> {
        let mut times = self.kept_times()?.times.unwrap_or_default();
        times.advance(&self.segment.entries);
        Ok(times)
    }

    /// Saves what the journal's entries say of when nodes changed, before they leave it.
    pub fn keep_times(&self) -> Result<()> {
        let (path, after) = (self.history().join(TIMES), self.segment.after);
        Segment { path, after, times: Some(self.times()?), ..Segment::default() }.install()
    }

    fn kept_times(&self) -> Result<Segment> {
        Segment::read(&self.history().join(TIMES))
    }
}

/// A segment that the system will not let us read hides only its own versions. `doctor` names it.
fn or_nothing<T: Default>(result: Result<T>) -> T {
    result.inspect_err(|error| log::warn!("{error}")).unwrap_or_default()
}
