//! The handles of open files.

use std::collections::HashMap;

use super::content::Bytes;
use super::{Error, Ino, Result};
use crate::library::Applied;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fh(pub u64);

#[derive(Default)]
pub struct Handle {
    pub writes: bool,
    /// It truncated the file and has not written since.
    pub starts_afresh: bool,
    /// How many writes it has made.
    pub count: usize,
    /// The value when it was opened or last saved through this file, if it writes in place.
    pub expects: Option<String>,
    /// What it has appended and is not saved. This is its own, so that appenders cannot lose each other's lines.
    pub tail: Vec<u8>,
    /// Once a write is refused, the rest of that value is too.
    pub refusal: Option<Error>,
    /// The saves that it made on the way, to be taken back if a later write is refused.
    pub landed: Vec<Applied>,
    /// What it is in the middle of reading.
    pub reading: Option<Bytes>,
}

#[derive(Default)]
pub struct Handles {
    by_file: HashMap<Ino, Vec<(Fh, Handle)>>,
    last: u64,
}

impl Handles {
    pub fn add(&mut self, ino: Ino, handle: Handle) -> Fh {
        self.last += 1;
        self.by_file.entry(ino).or_default().push((Fh(self.last), handle));
        Fh(self.last)
    }

    pub fn get(&mut self, ino: Ino, fh: Fh) -> Result<&mut Handle> {
        self.by_file
            .get_mut(&ino)
            .into_iter()
            .flatten()
            .find(|(own, _)| *own == fh)
            .map(|(_, handle)| handle)
            .ok_or(Error::BadHandle)
    }

    pub fn on(&self, ino: Ino) -> impl Iterator<Item = &Handle> {
        self.by_file.get(&ino).into_iter().flatten().map(|(_, handle)| handle)
    }

    pub fn on_mut(&mut self, ino: Ino) -> impl Iterator<Item = &mut Handle> {
        self.by_file.get_mut(&ino).into_iter().flatten().map(|(_, handle)| handle)
    }

    pub fn is_open(&self, ino: Ino) -> bool {
        self.by_file.contains_key(&ino)
    }

    pub fn writers(&self, ino: Ino) -> usize {
        self.on(ino).filter(|handle| handle.writes).count()
    }

    pub fn all(&self) -> Vec<(Ino, Fh)> {
        self.by_file
            .iter()
            .flat_map(|(ino, handles)| handles.iter().map(|(fh, _)| (*ino, *fh)))
            .collect()
    }

    pub fn remove(&mut self, ino: Ino, fh: Fh) {
        if let Some(handles) = self.by_file.get_mut(&ino) {
            handles.retain(|(own, _)| *own != fh);
            if handles.is_empty() {
                self.by_file.remove(&ino);
            }
        }
    }
}
