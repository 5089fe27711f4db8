//! The files of a history that each hold some bytes whole: versions, members and manifests.

use std::collections::HashMap;
use std::fs::{self, File};
use std::hash::{Hash, Hasher};
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;

use super::damaged;
use crate::store::error::{Doing, if_there};
use crate::store::files::{self, TEMPORARY};
use crate::store::package::{FileStamp, MAX_MEMBER_BYTES};
use crate::store::{Digest, Error, Result};

const OBJECTS: &str = "objects";
/// A line for each object with the stamp that its file had when it was last known to be whole.
const VERIFIED: &str = "verified";

pub struct Objects {
    history: PathBuf,
    /// It is read on first use.
    verified: Option<HashMap<Digest, u64>>,
    /// Those that have been written or read through since the folder was synced.
    fresh: Vec<(Digest, u64)>,
    /// How many bytes have been added, and how many damaged files found, since someone last asked.
    pub added: u64,
    pub found_damaged: usize,
}

impl Objects {
    pub fn of(history: &Path) -> Self {
        Self {
            history: history.into(),
            verified: None,
            fresh: Vec::new(),
            added: 0,
            found_damaged: 0,
        }
    }

    pub fn folder(&self) -> PathBuf {
        self.history.join(OBJECTS)
    }

    pub fn path(&self, digest: Digest) -> PathBuf {
        self.folder().join(format!("{digest}.gz"))
    }

    pub fn get(&self, digest: Digest) -> Result<Vec<u8>> {
        let mut bytes =
            Vec::with_capacity(self.size_of(digest)?.min(MAX_MEMBER_BYTES) as usize + 1);
        match GzDecoder::new(self.open(digest)?).take(MAX_MEMBER_BYTES).read_to_end(&mut bytes) {
            Ok(_) if Digest::of(&bytes) == digest => Ok(bytes),
            Err(error) if error.raw_os_error().is_some() => {
                Err(error).doing("read", &self.path(digest))
            }
            _ => Err(self.damage(digest, "has other content")),
        }
    }

    /// The length of some bytes, without unpacking them: a gzip file ends with it.
    pub fn size_of(&self, digest: Digest) -> Result<u64> {
        let (mut file, mut size) = (self.open(digest)?, [0; 4]);
        let read = file.seek(SeekFrom::End(-4)).and_then(|_| file.read_exact(&mut size));
        read.map(|()| u32::from_le_bytes(size).into())
            .map_err(|_| self.damage(digest, "is cut short"))
    }

    /// Stores bytes unless they are there and whole. They are durable after [`Self::sync`].
    pub fn put(&mut self, digest: Digest, bytes: &[u8]) -> Result<()> {
        if self.is_whole(digest)? {
            return Ok(());
        }
        let (folder, mut encoder) =
            (self.folder(), GzEncoder::new(Vec::new(), Compression::new(2)));
        let packed =
            encoder.write_all(bytes).and_then(|()| encoder.finish()).doing("pack", &folder)?;
        files::make_private_folders(&folder)?;
        files::install(&folder.join(TEMPORARY), &self.path(digest), 0o600, &packed)?;
        self.added += packed.len() as u64;
        self.stamp(digest)?.into_iter().for_each(|stamp| self.trust(digest, stamp));
        Ok(())
    }

    pub fn was_verified(&mut self, digest: Digest) -> bool {
        self.verified().contains_key(&digest)
    }

    /// A file is read through only if it has changed since it last was.
    pub fn is_whole(&mut self, digest: Digest) -> Result<bool> {
        match self.stamp(digest)? {
            None => Ok(false),
            Some(stamp) if self.verified().get(&digest) == Some(&stamp) => Ok(true),
            Some(_) => self.verify(digest),
        }
    }

    /// Reads a file through, and sets it aside if it is damaged.
    pub fn verify(&mut self, digest: Digest) -> Result<bool> {
        let Some(stamp) = self.stamp(digest)? else { return Ok(false) };
        if self.get(digest).is_ok() {
            if self.verified().get(&digest) != Some(&stamp) {
                self.trust(digest, stamp);
            }
            return Ok(true);
        }
        self.found_damaged += 1;
        damaged::set_aside(&self.history, &self.path(digest)).map(|()| false)
    }

    pub fn sync(&mut self) -> Result<()> {
        if !self.fresh.is_empty() {
            files::sync_folder(&self.folder())?;
            let lines = listing(std::mem::take(&mut self.fresh));
            // Without it, they are only read through once more.
            files::append(&self.history.join(VERIFIED), lines.as_bytes())
                .unwrap_or_else(|error| log::warn!("{error}"));
        }
        Ok(())
    }

    /// The size on disk of each.
    pub fn sizes(&self) -> Result<HashMap<Digest, u64>> {
        let describe = |file: fs::DirEntry| {
            let digest =
                file.file_name().to_str()?.strip_suffix(".gz")?.to_owned().try_into().ok()?;
            Some((digest, file.metadata().ok()?.len()))
        };
        Ok(files::list(&self.folder())?.filter_map(describe).collect())
    }

    pub fn remove(&mut self, digests: impl IntoIterator<Item = Digest>) -> Result<()> {
        for digest in digests {
            files::remove(&self.path(digest))?;
            self.verified().remove(&digest);
        }
        let (path, lines) = (self.history.join(VERIFIED), listing(self.verified().clone()));
        files::remove(&path).and_then(|()| files::append(&path, lines.as_bytes()))
    }

    fn open(&self, digest: Digest) -> Result<File> {
        let path = self.path(digest);
        if_there(File::open(&path).doing("read", &path))?
            .ok_or_else(|| self.damage(digest, "is missing"))
    }

    fn damage(&self, digest: Digest, what: &str) -> Error {
        Error::HistoryDamaged { path: self.history.clone(), cause: format!("{digest} {what}") }
    }

    fn stamp(&self, digest: Digest) -> Result<Option<u64>> {
        let (path, mut hasher) = (self.path(digest), xxhash_rust::xxh3::Xxh3Default::new());
        let metadata = if_there(fs::metadata(&path).doing("inspect", &path))?;
        Ok(metadata
            .map(|metadata| FileStamp::of(&metadata).hash(&mut hasher))
            .map(|()| hasher.finish()))
    }

    fn trust(&mut self, digest: Digest, stamp: u64) {
        self.verified().insert(digest, stamp);
        self.fresh.push((digest, stamp));
    }

    fn verified(&mut self) -> &mut HashMap<Digest, u64> {
        let parse = |line: &str| {
            let (digest, stamp) = line.split_once(' ')?;
            Some((digest.to_owned().try_into().ok()?, stamp.parse().ok()?))
        };
        self.verified.get_or_insert_with(|| {
            let lines = fs::read(self.history.join(VERIFIED)).unwrap_or_default();
            String::from_utf8_lossy(&lines).lines().filter_map(parse).collect()
        })
    }
}

fn listing(stamps: impl IntoIterator<Item = (Digest, u64)>) -> String {
    stamps.into_iter().map(|(digest, stamp)| format!("{digest} {stamp}\n")).collect()
}
