//! The records of a journal. Their JSON is a stored format: add to it, but change nothing.

use std::collections::BTreeMap;
use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::store::{Container, Digest, Revision};

/// The number of a version in its map's history. Thinning leaves gaps.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Seq(pub u64);

impl Seq {
    pub fn next(self) -> Self {
        Self(self.0.saturating_add(1))
    }

    pub fn previous(self) -> Self {
        Self(self.0.saturating_sub(1))
    }
}

/// How a version came about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// The map as mindfs first saw it.
    First,
    Outside,
    Created,
    Change,
    Undo,
    Restore,
    Reapply,
}

impl Kind {
    pub fn is_ours(self) -> bool {
        !matches!(self, Self::First | Self::Outside)
    }

    /// Who made the version, as reports say it.
    pub fn author(self) -> &'static str {
        if self.is_ours() { "ours" } else { "outside" }
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::First => "first",
            Self::Outside => "outside",
            Self::Created => "created",
            Self::Change => "change",
            Self::Undo => "undo",
            Self::Restore => "restore",
            Self::Reapply => "reapply",
        }
    }

    pub fn can_be_undone(self) -> bool {
        matches!(self, Self::Change | Self::Restore | Self::Reapply)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub seq: Seq,
    /// The first entry of its step.
    pub step: Seq,
    pub time: Timestamp,
    pub kind: Kind,
    pub contents: Digest,
    pub manifest: Digest,
    pub summary: String,
    /// The map was deleted, and this is what it last held.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub deleted: bool,
    /// The first and the last entry that an undo took back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub undoes: Option<[Seq; 2]>,
    /// Our version, whose changes this outside save seems to have dropped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub overwrote: Option<Revision>,
}

impl Entry {
    pub fn revision(&self) -> Revision {
        self.contents.revision()
    }
}

/// The members of a package other than its plist.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    pub container: Container,
    pub members: BTreeMap<String, Digest>,
}

/// A commit under way, with what it takes to finish or take back its changes to other members.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Intent {
    pub entry: Entry,
    pub added: Vec<String>,
    pub removed: Vec<String>,
}

/// One line of a journal.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Record {
    /// The first line. `file` differs for each rewrite of the journal, as its inode may not.
    Format {
        version: u32,
        #[serde(default)]
        file: String,
    },
    Map {
        path: String,
        moved_by_us: bool,
    },
    /// Followed by that many bytes and a newline.
    Blob {
        digest: Digest,
        size: u64,
    },
    Entry(Entry),
    Intent(Intent),
    Outcome {
        saved_at: Option<Timestamp>,
    },
    Thinned(Vec<Revision>),
}

impl Record {
    pub fn format() -> Self {
        Self::Format { version: super::journal::FORMAT, file: uuid::Uuid::new_v4().to_string() }
    }

    pub fn map(path: &Path, moved_by_us: bool) -> Self {
        Self::Map { path: path.to_string_lossy().into(), moved_by_us }
    }
}
