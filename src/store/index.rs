//! The stored index of a library: a file for each map, with a few texts that were made from it.
//!
//! It is only a cache. A file starts with the key of what it was made from, and has the length and the
//! checksum of each text. One that is missing, old or damaged counts for nothing. Files are replaced
//! by rename and never synced, so any number of processes can share them.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use xxhash_rust::xxh3::{xxh3_64_with_seed, xxh3_128};

use super::{StateFolder, files};

/// Most searches need no more of a file than its first read gives.
const FIRST_READ: usize = 32 << 10;
const WORD: usize = 8;
/// A temporary file that is older was left by a process that died.
const ABANDONED: Duration = Duration::from_secs(600);

pub struct Index(PathBuf);

/// The file of one map, if it has the key that was asked for.
pub struct Indexed<const TEXTS: usize> {
    file: File,
    key: u64,
    start: Vec<u8>,
}

fn name_for(path: &Path) -> String {
    format!("{:032x}", xxh3_128(path.as_os_str().as_encoded_bytes()))
}

impl Index {
    pub fn of(state: &StateFolder, library: &Path) -> Self {
        Self(state.path.join("index").join(name_for(library)))
    }

    pub fn open<const TEXTS: usize>(&self, map: &Path, key: u64) -> Option<Indexed<TEXTS>> {
        let (file, mut start) = (File::open(self.0.join(name_for(map))).ok()?, vec![0; FIRST_READ]);
        let length = file.read_at(&mut start, 0).ok()?;
        start.truncate(length);
        Some(Indexed { file, key, start }).filter(|own| own.word(0) == Some(key))
    }

    pub fn put(&self, map: &Path, key: u64, texts: &[String]) -> io::Result<()> {
        files::make_private_folders(&self.0).map_err(io::Error::other)?;
        let words = texts
            .iter()
            .flat_map(|text| [text.len() as u64, xxh3_64_with_seed(text.as_bytes(), key)]);
        let mut bytes: Vec<u8> =
            [key].into_iter().chain(words).flat_map(u64::to_le_bytes).collect();
        texts.iter().for_each(|text| bytes.extend(text.as_bytes()));
        let mut file = tempfile::Builder::new().prefix(files::TEMPORARY).tempfile_in(&self.0)?;
        file.write_all(&bytes)?;
        Ok(file.persist(self.0.join(name_for(map))).map(drop)?)
    }

    pub fn forget(&self, map: &Path) {
        let _ = fs::remove_file(self.0.join(name_for(map)));
    }

    pub fn forget_all_but<'a>(&self, maps: impl Iterator<Item = &'a Path>) {
        let kept: HashSet<_> = maps.map(name_for).collect();
        for file in fs::read_dir(&self.0).into_iter().flatten().flatten() {
            let name = file.file_name().to_string_lossy().into_owned();
            let age = || file.metadata().ok()?.modified().ok()?.elapsed().ok();
            let is_being_written = name.starts_with(files::TEMPORARY) && age() < Some(ABANDONED);
            if !kept.contains(&name) && !is_being_written {
                let _ = fs::remove_file(file.path());
            }
        }
    }
}

impl<const TEXTS: usize> Indexed<TEXTS> {
    fn word(&self, number: usize) -> Option<u64> {
        self.start.as_chunks::<WORD>().0.get(number).copied().map(u64::from_le_bytes)
    }

    pub fn text(&self, number: usize) -> Option<String> {
        let length_of = |number: usize| usize::try_from(self.word(1 + 2 * number)?).ok();
        let offset = (0..number)
            .try_fold(WORD * (1 + 2 * TEXTS), |sum, own| sum.checked_add(length_of(own)?))?;
        let end = offset.checked_add(length_of(number)?)?;
        let bytes = match self.start.get(offset..end) {
            Some(bytes) => bytes.to_vec(),
            None if end as u64 > self.file.metadata().ok()?.len() => return None,
            None => {
                let mut bytes = vec![0; end - offset];
                self.file.read_exact_at(&mut bytes, offset as u64).ok().map(|()| bytes)?
            }
        };
        let is_whole = self.word(2 + 2 * number) == Some(xxh3_64_with_seed(&bytes, self.key));
        String::from_utf8(bytes).ok().filter(|_| is_whole)
    }
}
