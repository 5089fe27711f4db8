//! The append-only file of a history. Its caller holds the history's lock.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use super::entry::{Entry, Intent, Record};
use crate::store::error::{Doing, if_there};
use crate::store::{Digest, Error, Result, Revision, files};

pub const FORMAT: u32 = 1;

#[derive(Clone, Copy)]
pub struct Place {
    pub offset: u64,
    pub size: u64,
}

/// What the journal says, up to `length`. The file is not kept open: a library may have thousands.
#[derive(Default)]
pub struct Journal {
    pub path: PathBuf,
    /// The inode and first line of the file that was read. Compaction makes another.
    identity: Option<(u64, Vec<u8>)>,
    length: u64,
    pub map: String,
    pub moved_by_us: bool,
    pub entries: Vec<Entry>,
    pub intent: Option<Intent>,
    pub blobs: HashMap<Digest, Place>,
    pub thinned: Vec<Revision>,
}

impl Journal {
    pub fn new(folder: &Path) -> Self {
        Self { path: folder.join("journal"), ..Self::default() }
    }

    pub fn is_new(&self) -> bool {
        self.length == 0
    }

    pub fn create(&self) -> Result<()> {
        File::options()
            .append(true)
            .create(true)
            .mode(0o600)
            .open(&self.path)
            .map(drop)
            .doing("create", &self.path)
    }

    /// Reads what other processes have added. A record that a crash cut short is left unread.
    pub fn catch_up(&mut self) -> Result<()> {
        let Some(file) = if_there(File::open(&self.path).doing("read", &self.path))? else {
            self.forget();
            return Ok(());
        };
        let metadata = file.metadata().doing("inspect", &self.path)?;
        let mut reader = BufReader::with_capacity(256, &file);
        let mut first_line = Vec::new();
        reader.read_until(b'\n', &mut first_line).doing("read", &self.path)?;
        let identity = Some((metadata.ino(), first_line));
        if self.identity != identity || metadata.len() < self.length {
            self.forget();
            self.identity = identity;
        }
        if metadata.len() > self.length {
            let mut reader = BufReader::new(&file);
            reader.seek(SeekFrom::Start(self.length)).doing("read", &self.path)?;
            while self.read_record(&mut reader, metadata.len())? {}
        }
        Ok(())
    }

    fn forget(&mut self) {
        *self = Self { path: std::mem::take(&mut self.path), ..Self::default() };
    }

    fn read_record(&mut self, reader: &mut impl BufRead, file_size: u64) -> Result<bool> {
        let mut line = Vec::new();
        let mut end =
            self.length + reader.read_until(b'\n', &mut line).doing("read", &self.path)? as u64;
        if !line.ends_with(b"\n") {
            return Ok(false);
        }
        match serde_json::from_slice(&line) {
            Ok(Record::Format { version, .. }) if version > FORMAT => {
                return Err(Error::HistoryTooNew { path: self.path.clone(), format: version });
            }
            Ok(Record::Blob { size, .. }) if size >= file_size.saturating_sub(end) => {
                return Ok(false);
            }
            Ok(Record::Blob { digest, size }) => {
                let mut bytes = Vec::with_capacity(size as usize + 1);
                reader.by_ref().take(size + 1).read_to_end(&mut bytes).doing("read", &self.path)?;
                bytes.pop();
                // After a power cut, a blob that was never synced may hold anything.
                if Digest::of(&bytes) == digest {
                    self.blobs.insert(digest, Place { offset: end, size });
                }
                end += size + 1;
            }
            Ok(record) => self.take_in(record),
            Err(error) => log::warn!(
                "{}: skipping a line at byte {}: {error}",
                self.path.display(),
                self.length
            ),
        }
        self.length = end;
        Ok(true)
    }

    fn take_in(&mut self, record: Record) {
        match record {
            Record::Format { .. } | Record::Blob { .. } => {}
            Record::Map { path, moved_by_us } => (self.map, self.moved_by_us) = (path, moved_by_us),
            Record::Entry(entry) => self.entries.push(entry),
            Record::Intent(intent) => self.intent = Some(intent),
            Record::Outcome { saved_at } => {
                let saved = self.intent.take().zip(saved_at);
                self.entries.extend(saved.map(|(intent, time)| Entry { time, ..intent.entry }));
            }
            Record::Thinned(revisions) => self.thinned = revisions,
        }
    }

    pub fn append(&mut self, records: Vec<Record>) -> Result<()> {
        let mut lines = Vec::new();
        records
            .iter()
            .try_for_each(|record| write_line(&mut lines, record))
            .doing("write", &self.path)?;
        self.write(&[&lines])?;
        records.into_iter().for_each(|record| self.take_in(record));
        Ok(())
    }

    pub fn append_blob(&mut self, digest: Digest, bytes: &[u8]) -> Result<()> {
        let (mut line, size) = (Vec::new(), bytes.len() as u64);
        write_line(&mut line, &Record::Blob { digest, size }).doing("write", &self.path)?;
        let offset = self.length + line.len() as u64;
        self.write(&[&line, bytes, b"\n"])?;
        self.blobs.insert(digest, Place { offset, size });
        Ok(())
    }

    /// Adds whole records, over anything that was cut short, or adds nothing.
    fn write(&mut self, parts: &[&[u8]]) -> Result<()> {
        let mut file = File::options().append(true).open(&self.path).doing("write", &self.path)?;
        if file.metadata().doing("inspect", &self.path)?.len() > self.length {
            file.set_len(self.length).doing("repair", &self.path)?;
        }
        let written = parts.iter().try_for_each(|part| file.write_all(part));
        written.inspect_err(|_| drop(file.set_len(self.length))).doing("write", &self.path)?;
        self.length += parts.iter().map(|part| part.len() as u64).sum::<u64>();
        Ok(())
    }

    pub fn sync(&self) -> Result<()> {
        File::options()
            .append(true)
            .open(&self.path)
            .and_then(|file| files::sync_data(&file))
            .doing("sync", &self.path)
    }

    pub fn read(&self, place: Place) -> Result<Vec<u8>> {
        let mut bytes = vec![0; place.size as usize];
        File::open(&self.path)
            .and_then(|file| file.read_exact_at(&mut bytes, place.offset))
            .doing("read", &self.path)?;
        Ok(bytes)
    }

    pub fn size_on_disk(&self) -> u64 {
        fs::metadata(&self.path).map_or(0, |metadata| metadata.len())
    }
}

pub fn write_line(out: &mut Vec<u8>, record: &Record) -> std::io::Result<()> {
    serde_json::to_writer(&mut *out, record)?;
    out.write_all(b"\n")
}
