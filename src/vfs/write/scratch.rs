//! The bytes of scratch files: what editors and Finder put beside the real ones. They live in memory.

use std::collections::HashMap;

use parking_lot::Mutex;

use super::bases::Author;
use crate::document::limits;
use crate::vfs::attr::Ino;
use crate::vfs::error::{Error, Result};

/// Room for the temporary copy of the largest image, and as much again.
const MAX_BYTES: usize = 2 * limits::IMAGE_BYTES;
pub const MAX_ENTRIES: usize = 4096;

#[derive(Clone, Default)]
pub struct ScratchFile {
    pub bytes: Vec<u8>,
    /// It holds a value that the map has had, and so its history has.
    pub is_backed_up: bool,
    pub author: Author,
}

#[derive(Default)]
pub struct Scratch(Mutex<HashMap<Ino, ScratchFile>>);

impl Scratch {
    pub fn insert(&self, ino: Ino, file: ScratchFile) {
        self.0.lock().insert(ino, file);
    }

    pub fn remove(&self, ino: Ino) -> Option<ScratchFile> {
        self.0.lock().remove(&ino)
    }

    pub fn with<T>(&self, ino: Ino, work: impl FnOnce(&mut ScratchFile) -> T) -> Result<T> {
        self.0.lock().get_mut(&ino).map(work).ok_or(Error::Gone)
    }

    pub fn size(&self, ino: Ino) -> Option<usize> {
        self.0.lock().get(&ino).map(|file| file.bytes.len())
    }

    pub fn has_room_for(&self, bytes: usize) -> bool {
        self.0.lock().values().map(|file| file.bytes.len()).sum::<usize>().saturating_add(bytes)
            <= MAX_BYTES
    }
}
