//! Records of bytes that a program has written and that are not in their map yet.
//!
//! A record is a file in the state folder: one line that says where the bytes belong, and then the
//! bytes. Its process holds a lock on it, so a record that can be locked is one that a kill left behind.

use std::fs::File;
use std::io::Read;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use super::error::Doing;
use super::{Result, StateFolder, files};

const FOLDER: &str = "unsaved";

pub struct Record {
    path: PathBuf,
    file: File,
    /// Where the bytes start.
    start: u64,
}

/// A record whose process has gone.
pub struct Abandoned {
    pub record: Record,
    pub heading: Vec<u8>,
    pub bytes: Vec<u8>,
}

impl StateFolder {
    /// A new record with no bytes yet. The heading must be one line.
    pub fn begin_record(&self, heading: &[u8]) -> Result<Record> {
        let folder = self.path.join(FOLDER);
        files::make_private_folders(&folder)?;
        // The names sort by age, so that two records of one file are saved in their order.
        let now = jiff::Timestamp::now().as_nanosecond();
        let path = folder.join(format!("{now:020}-{}", uuid::Uuid::new_v4()));
        let record = Record {
            file: files::create(&path, 0o600, None)?,
            path,
            start: heading.len() as u64 + 1,
        };
        let written = record
            .file
            .lock()
            .and_then(|()| record.file.write_all_at(&[heading, b"\n"].concat(), 0));
        match written.doing("write", &record.path) {
            Ok(()) => Ok(record),
            Err(error) => record.remove().and(Err(error)),
        }
    }

    /// The oldest comes first. No other process gets them until they are dropped.
    pub fn abandoned_records(&self) -> Result<Vec<Abandoned>> {
        let mut paths: Vec<_> =
            files::list(&self.path.join(FOLDER))?.map(|file| file.path()).collect();
        paths.sort();
        let take = |path: PathBuf| {
            let mut file = File::open(&path).ok()?;
            file.try_lock().ok()?;
            let mut heading = Vec::new();
            // Its process may have removed it since it was opened here.
            file.read_to_end(&mut heading).ok().filter(|_| path.exists())?;
            // Without a whole heading, its process has yet to lock it.
            let end = memchr::memchr(b'\n', &heading)?;
            let bytes = heading.split_off(end + 1);
            Some(Abandoned { record: Record { path, file, start: end as u64 + 1 }, heading, bytes })
        };
        Ok(paths.into_iter().filter_map(take).collect())
    }
}

impl Record {
    /// Makes it hold these bytes, of which it has the first `known` already.
    pub fn update(&self, bytes: &[u8], known: usize) -> Result<()> {
        let new = bytes.get(known..).unwrap_or_default();
        let written = self.file.write_all_at(new, self.start + known as u64);
        written
            .and_then(|()| self.file.set_len(self.start + bytes.len() as u64))
            .doing("write", &self.path)
    }

    /// Makes it outlast a loss of power too.
    pub fn sync(&self) -> Result<()> {
        files::sync(&self.file).doing("sync", &self.path)?;
        files::sync_folder(files::parent(&self.path))
    }

    pub fn remove(self) -> Result<()> {
        files::remove(&self.path)
    }
}
