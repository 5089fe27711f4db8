//! The list of what a draft has changed. Its JSON is a stored format: add to it, but change nothing.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::document::merge::Side;
use crate::library::members::Digests;
use crate::library::{Author, Error, Policy, Result};
use crate::store::{Digest, Key, LedgerFile};

const FORMAT: u32 = 1;

/// All of its paths are those that maps and folders have, or would have, in the real library.
#[derive(Clone, Serialize, Deserialize)]
pub struct Ledger {
    pub(super) format: u32,
    pub name: Author,
    pub begun: Timestamp,
    pub discarded: Option<Timestamp>,
    pub maps: Vec<Taken>,
    pub made_folders: BTreeSet<PathBuf>,
    pub removed_folders: BTreeSet<PathBuf>,
    /// It has been accepted, and may have landed only in part.
    pub accepting: Option<Accepting>,
}

/// A map that the draft has made, changed, moved or deleted.
#[derive(Clone, Serialize, Deserialize)]
pub struct Taken {
    /// It names the folder of its copy.
    pub id: Key,
    /// Where it is in the draft. A deleted map keeps its path until another one needs that.
    pub path: Option<PathBuf>,
    /// Where it is in the real library, unless the draft has made it.
    pub origin: Option<PathBuf>,
    /// When the history of the real map began.
    pub born: Option<Timestamp>,
    /// The name of its copy, which is gone if the map was deleted. A map that has only been moved has none.
    pub file: Option<String>,
    /// The real version that the copy is an edit of.
    pub base: Option<Base>,
    /// The base that the copy is about to take in. It counts once the copy has a version with this key.
    pub next_base: Option<(Key, Base)>,
    pub claims: Vec<Claim>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Base {
    pub contents: Digest,
    pub members: Digests,
}

/// A claim that the draft has made in the real map.
#[derive(Clone, Serialize, Deserialize)]
pub struct Claim {
    pub node: Key,
    /// With its `@`.
    pub claimant: String,
    /// The task was the claimant's before, and stays so when it is freed.
    pub was_assigned: bool,
}

/// What it takes to finish an accept.
#[derive(Clone, Serialize, Deserialize)]
pub struct Accepting {
    /// The versions that it has made have this, so none is made twice.
    pub id: Key,
    pub policy: Policy,
    pub prefer: Option<Preferred>,
    /// With none, it is all of the draft.
    pub parts: Vec<Part>,
}

/// Whose value stands in a conflict.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Preferred {
    Real,
    Draft,
}

/// A folder of maps, a map, or one branch of a map.
#[derive(Clone, Serialize, Deserialize)]
pub struct Part {
    pub path: PathBuf,
    pub(super) top: Option<Key>,
}

impl Preferred {
    /// In a merge into the real map.
    pub(super) fn side(self) -> Side {
        if self == Self::Real { Side::Ours } else { Side::Theirs }
    }
}

impl Part {
    pub fn new(path: PathBuf, branch: crate::document::Parent) -> Self {
        Self { path, top: branch.map(crate::library::touches::key) }
    }
}

pub fn new_key() -> Key {
    Key(uuid::Uuid::new_v4().as_u128())
}

impl Taken {
    pub fn new(path: &Path, origin: Option<PathBuf>) -> Self {
        let path = Some(path.into());
        Self {
            id: new_key(),
            path,
            origin,
            born: None,
            file: None,
            base: None,
            next_base: None,
            claims: Vec::new(),
        }
    }
}

impl Ledger {
    pub fn new(name: Author, begun: Timestamp) -> Self {
        Self {
            format: FORMAT,
            name,
            begun,
            discarded: None,
            maps: Vec::new(),
            made_folders: BTreeSet::new(),
            removed_folders: BTreeSet::new(),
            accepting: None,
        }
    }

    pub fn parse(file: &LedgerFile, bytes: &[u8]) -> Result<Self> {
        let unreadable = |cause: String| Error::DraftUnreadable { path: file.0.clone(), cause };
        match serde_json::from_slice::<Self>(bytes) {
            Ok(ledger) if ledger.format == FORMAT => Ok(ledger),
            Ok(ledger) => Err(unreadable(format!("it has format {}", ledger.format))),
            Err(error) => Err(unreadable(error.to_string())),
        }
    }

    pub fn write(&self, file: &LedgerFile) -> Result<Vec<u8>> {
        let bytes = serde_json::to_vec(self).map_err(|_| Error::PathNotUtf8)?;
        Ok(file.write(&bytes).map(|()| bytes)?)
    }

    pub fn is_empty(&self) -> bool {
        self.maps.is_empty() && self.made_folders.is_empty() && self.removed_folders.is_empty()
    }

    /// The map that has this path in the draft.
    pub fn at(&self, path: &Path) -> Option<&Taken> {
        self.maps.iter().find(|taken| taken.path.as_deref() == Some(path))
    }

    pub fn has_origin(&self, path: &Path) -> bool {
        self.maps.iter().any(|taken| taken.origin.as_deref() == Some(path))
    }

    /// Adds a map, or replaces what it has on it.
    pub fn put(&mut self, taken: Taken) {
        match self.maps.iter_mut().find(|own| own.id == taken.id) {
            Some(own) => *own = taken,
            None => self.maps.push(taken),
        }
    }
}
