//! Where the drafts of a library are kept. `docs/contributing/storage.md` gives the format.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::error::{Doing, if_there};
use super::folder::{self, FolderStamp};
use super::{Digest, Key, Lock, Result, StateFolder, files};

/// The folder with all the drafts of one library.
#[derive(Clone)]
pub struct Drafts(PathBuf);

/// Which drafts a ledger is among.
#[derive(Clone, Copy)]
pub enum Shelf {
    Open,
    Discarded,
}

/// The file that lists what one draft has changed. It is only ever replaced whole.
pub struct LedgerFile(pub PathBuf);

/// The folder with a draft's copy of one map, the history of that copy, and its base.
#[derive(Clone, PartialEq)]
pub struct CopyFolder(PathBuf);

impl StateFolder {
    pub fn drafts_of(&self, library: &Path) -> Drafts {
        let hash = Digest::of(library.as_os_str().as_encoded_bytes()).revision();
        Drafts(self.path.join("drafts").join(hash.to_string()))
    }
}

/// Makes private folders whose names outlast a loss of power.
fn make_durably(path: &Path) -> Result<()> {
    let missing: Vec<_> = path.ancestors().take_while(|folder| !folder.exists()).collect();
    files::make_private_folders(path)?;
    missing.into_iter().try_for_each(|folder| files::sync_folder(files::parent(folder)))
}

fn install(path: &Path, bytes: &[u8]) -> Result<()> {
    make_durably(files::parent(path))?;
    files::install(&path.with_extension("new"), path, 0o600, bytes)?;
    files::sync_folder(files::parent(path))
}

impl Drafts {
    fn shelf(&self, shelf: Shelf) -> PathBuf {
        self.0.join(match shelf {
            Shelf::Open => "open",
            Shelf::Discarded => "discarded",
        })
    }

    pub fn ledger(&self, shelf: Shelf, key: Digest) -> LedgerFile {
        LedgerFile(self.shelf(shelf).join(format!("{key}.json")))
    }

    pub fn ledgers(&self, shelf: Shelf) -> Result<Vec<LedgerFile>> {
        let paths = files::list(&self.shelf(shelf))?.map(|file| file.path());
        Ok(paths.filter(|path| path.extension() == Some("json".as_ref())).map(LedgerFile).collect())
    }

    /// Keeps other processes from changing the open draft with this key.
    pub fn lock(&self, key: Digest, patience: Duration) -> Result<Lock> {
        let path = self.0.join("locks").join(key.to_string());
        if !path.exists() {
            make_durably(files::parent(&path))?;
            File::options().append(true).create(true).open(&path).doing("create", &path)?;
        }
        Lock::wait_for(&path, patience)
    }

    pub fn copy(&self, id: Key) -> CopyFolder {
        CopyFolder(self.0.join("copies").join(id.to_string()))
    }
}

impl LedgerFile {
    /// Nothing if there is no such file.
    pub fn stamp(&self) -> Option<FolderStamp> {
        folder::stamp(&self.0).ok()
    }

    pub fn read(&self) -> Result<Option<Vec<u8>>> {
        if_there(fs::read(&self.0).doing("read", &self.0))
    }

    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        install(&self.0, bytes)
    }

    pub fn remove(&self) -> Result<()> {
        files::remove(&self.0).and_then(|()| files::sync_folder(files::parent(&self.0)))
    }

    /// Takes the place of another, in one step.
    pub fn move_to(&self, other: &Self) -> Result<()> {
        make_durably(files::parent(&other.0))?;
        fs::rename(&self.0, &other.0).doing("rename", &self.0)?;
        [other, self].into_iter().try_for_each(|file| files::sync_folder(files::parent(&file.0)))
    }
}

impl CopyFolder {
    pub fn make(&self) -> Result<()> {
        make_durably(&self.0)
    }

    /// Where the copy is, if its file has this name.
    pub fn map(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    /// What stands in for the state folder, as far as the copy's history goes.
    pub fn state(&self) -> StateFolder {
        StateFolder { path: self.0.clone() }
    }

    fn base(&self, digest: Digest) -> PathBuf {
        self.0.join(format!("base-{digest}"))
    }

    pub fn put_base(&self, bytes: &[u8]) -> Result<Digest> {
        let digest = Digest::of(bytes);
        match self.base(digest).exists() {
            true => Ok(digest),
            false => install(&self.base(digest), bytes).map(|()| digest),
        }
    }

    pub fn get_base(&self, digest: Digest) -> Result<Vec<u8>> {
        fs::read(self.base(digest)).doing("read", &self.base(digest))
    }

    /// One that stays takes only room.
    pub fn remove_base(&self, digest: Digest) {
        files::remove(&self.base(digest)).unwrap_or_else(|error| log::warn!("{error}"));
    }

    /// One that stays takes only room.
    pub fn remove(&self) {
        files::remove(&self.0).unwrap_or_else(|error| log::warn!("{error}"));
    }
}
