//! Keeping on disk what `close` or `fsync` has acknowledged and what cannot be saved yet, such as an
//! emptied field whose new value may still come. After a kill, the next start saves it.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::unsaved::Input;
use crate::library::{Author, Policy, Record};
use crate::vfs::error::{Error, Result};
use crate::vfs::read::content;
use crate::vfs::read::location::Location;
use crate::vfs::tree::control;
use crate::vfs::tree::inodes::{File, Inode, Part};
use crate::vfs::tree::namespace::Tree;

/// Where the bytes of a record belong.
#[derive(Serialize, Deserialize)]
pub struct Heading {
    /// Only a process with this policy may save them.
    pub policy: Policy,
    pub author: Option<Author>,
    pub draft: Option<Author>,
    pub folder: Location,
    /// The path of the file from that folder.
    pub name: String,
    pub appends: bool,
    /// A hash of the value that they replace, for a file that has one.
    pub replaces: Option<u64>,
}

/// The record of one open file.
#[derive(Default)]
pub struct Recorder {
    record: Option<Record>,
    /// How many bytes at the start of the input the record has as they are.
    known: usize,
    /// The record is of bytes that are appended.
    appends: bool,
}

pub fn hash_of(value: &[u8]) -> u64 {
    xxh3_64(value)
}

fn heading(tree: &mut Tree<'_>, file: &File, appends: bool) -> Result<Heading> {
    let name = match tree.inodes.get(file.dir)? {
        Inode::Control { part: Part::Top, .. } => format!("{}/{}", control::NAME, file.role.name()),
        Inode::Control { part, .. } => {
            format!("{}/{}/{}", control::NAME, part.name(), file.role.name())
        }
        _ => file.role.name().into(),
    };
    let value = content::value(tree, file)?.filter(|_| !appends);
    Ok(Heading {
        policy: tree.library.policy(),
        author: tree.library.author().cloned(),
        draft: tree.library.draft().map(|draft| draft.name().clone()),
        folder: Location::of(tree, file.dir)?,
        name,
        appends,
        replaces: value.map(|value| hash_of(value.as_bytes())),
    })
}

impl Recorder {
    /// Records the input. With `syncs`, the record outlasts a loss of power too.
    pub fn record(
        &mut self,
        tree: &mut Tree<'_>,
        file: &File,
        input: Input<'_>,
        syncs: bool,
    ) -> Result<()> {
        let appends = matches!(input, Input::Appended(_));
        if appends != self.appends {
            self.clear();
            self.appends = appends;
        }
        let record = match self.record.take() {
            Some(record) => record,
            None => {
                let heading = serde_json::to_vec(&heading(tree, file, appends)?);
                tree.library.begin_record(&heading.map_err(|_| Error::NameNotUtf8)?)?
            }
        };
        let record = self.record.insert(record);
        record.update(input.bytes(), self.known).map_err(crate::library::Error::from)?;
        self.known = input.bytes().len();
        Ok(if syncs { record.sync() } else { Ok(()) }.map_err(crate::library::Error::from)?)
    }

    /// Notes that the input has changed from this offset on.
    pub fn note_change(&mut self, offset: usize) {
        self.known = self.known.min(offset);
    }

    pub fn clear(&mut self) {
        self.known = 0;
        if let Some(Err(error)) = self.record.take().map(Record::remove) {
            log::warn!("{error}");
        }
    }
}
