//! The bytes of scratch files: what editors and Finder put beside the real ones. They live in memory.

use std::collections::HashMap;

use parking_lot::Mutex;

use crate::document::limits;
use crate::vfs::attr::Ino;
use crate::vfs::caller::{Caller, SoleProcess};
use crate::vfs::error::{Error, Result};

/// Room for the temporary copy of the largest image, and as much again.
const MAX_BYTES: usize = 2 * limits::IMAGE_BYTES;
pub const MAX_ENTRIES: usize = 4096;

#[derive(Clone, Default)]
pub struct ScratchFile {
    pub bytes: Vec<u8>,
    /// It holds a value that the map has had, and so its history has.
    pub is_backed_up: bool,
    pub author: SoleProcess,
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

    fn with<T>(&self, ino: Ino, work: impl FnOnce(&mut ScratchFile) -> T) -> Result<T> {
        self.0.lock().get_mut(&ino).map(work).ok_or(Error::Gone)
    }

    pub fn get(&self, ino: Ino) -> Option<ScratchFile> {
        self.0.lock().get(&ino).cloned()
    }

    pub fn read<T>(&self, ino: Ino, read: impl FnOnce(&[u8]) -> T) -> Option<T> {
        self.0.lock().get(&ino).map(|file| read(&file.bytes))
    }

    pub fn size(&self, ino: Ino) -> Option<usize> {
        self.read(ino, <[u8]>::len)
    }

    pub fn resize(&self, ino: Ino, size: usize) -> Result<()> {
        self.with(ino, |file| {
            file.bytes.resize(size, 0);
            file.is_backed_up = false;
        })
    }

    /// Writes over bytes that the file has already.
    pub fn overwrite(&self, ino: Ino, start: usize, data: &[u8], caller: &Caller) -> Result<()> {
        self.with(ino, |file| {
            file.bytes.iter_mut().skip(start).zip(data).for_each(|(old, new)| *old = *new);
            file.author.note(caller);
        })
    }

    /// Notes that a map has this value, which the file may be a backup of.
    pub fn note_saved_value(&self, ino: Ino, value: &[u8]) {
        drop(self.with(ino, |file| file.is_backed_up |= file.bytes == value));
    }

    pub fn has_room_for(&self, bytes: usize) -> bool {
        self.0.lock().values().map(|file| file.bytes.len()).sum::<usize>().saturating_add(bytes)
            <= MAX_BYTES
    }
}
