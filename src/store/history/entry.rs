//! The records of a journal. Their JSON is a stored format: add to it, but change nothing.

use std::collections::BTreeMap;
use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::patch::Patch;
use crate::store::{Container, Digest, Key, Modes, Revision};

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
    /// Of a stale save with what it missed, or of another map or a draft with this one.
    Merge,
}

impl Kind {
    pub fn is_ours(self) -> bool {
        !matches!(self, Self::First | Self::Outside)
    }

    /// Whether mindfs made the version, as reports say it.
    pub fn side(self) -> &'static str {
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
            Self::Merge => "merge",
        }
    }

    pub fn can_be_undone(self) -> bool {
        matches!(self, Self::Change | Self::Restore | Self::Reapply | Self::Merge)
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
    /// With none, any node may have changed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub touches: Option<Box<Touches>>,
    /// When its file was saved, if mindfs only saw that later.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub modified: Option<Timestamp>,
    /// The name that its writer gave.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub author: Option<String>,
    /// The permissions of its files.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub modes: Option<Modes>,
    /// Its name, if it differs from an earlier version only in other members or in permissions.
    #[serde(default, rename = "revision", skip_serializing_if = "Option::is_none")]
    pub own_revision: Option<Revision>,
    /// The version that this outside save is an edit of, if it lacks changes that are to be merged back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base: Option<Seq>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mend: Option<Box<Mend>>,
    /// The top of the branch that an undo kept to, if the entries that it took back changed more.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub within: Option<Key>,
    /// The first and the last entry of each run that an undo took back, if it left what lies between them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<[Seq; 2]>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub accepted: Option<Box<Accepted>>,
}

/// How a draft was accepted or, in a draft's copy, took in the real map.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Accepted {
    /// It is the same in all the maps of one accept.
    pub id: Key,
    /// A sentence for each conflict that was settled, with both values.
    pub conflicts: Vec<String>,
}

/// How a stale save was merged with what it missed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mend {
    pub save: Revision,
    /// A sentence for each conflict, with the value that lost.
    pub conflicts: Vec<String>,
}

/// The nodes that a version differs in from the one before.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Touches {
    /// Those that are new or say something else.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changed: Vec<Key>,
    /// Those that were moved, connected or restyled, or changed in what mindfs does not show.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub involved: Vec<Key>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub removed: Vec<Key>,
    /// Each node that was removed from a parent or moved away, with that parent, the topmost first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub left: Vec<[Key; 2]>,
    /// A hash of each title, note, task, set of tags or image that was replaced. By these, the version
    /// that another copy of the map began as can be found without reading every version.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub replaced: Vec<u32>,
    /// Those whose task became `doing`, or got another claimant.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub claimed: Vec<Key>,
}

/// When each node last changed, as of one version.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Times {
    through: Seq,
    /// For every node that is not listed.
    pub others: Option<Timestamp>,
    pub nodes: BTreeMap<Key, Timestamp>,
    /// When each node was last claimed.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub claims: BTreeMap<Key, Timestamp>,
}

impl Times {
    /// Takes in those of the entries that came after its version.
    pub(super) fn advance(&mut self, entries: &[Entry]) {
        for entry in &entries[entries.partition_point(|entry| entry.seq <= self.through)..] {
            let time = entry.modified.unwrap_or(entry.time);
            self.through = entry.seq;
            let Some(touches) = &entry.touches else {
                (self.others, self.nodes) = (Some(time), BTreeMap::new());
                continue;
            };
            touches.removed.iter().for_each(|key| _ = self.nodes.remove(key));
            self.claims.extend(touches.claimed.iter().map(|&key| (key, time)));
            self.nodes.extend(touches.changed.iter().map(|&key| (key, time)));
        }
    }
}

/// How to get either of two versions from the other.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Link {
    pub from: Digest,
    pub to: Digest,
    pub patch: Patch,
}

impl Entry {
    pub fn revision(&self) -> Revision {
        self.own_revision.unwrap_or(self.contents.revision())
    }

    /// The runs of entries that it took back.
    pub fn undone(&self) -> &[[Seq; 2]] {
        if self.parts.is_empty() { self.undoes.as_slice() } else { &self.parts }
    }

    pub fn takes_back(&self, seq: Seq) -> bool {
        self.undone().iter().any(|&[first, last]| (first..=last).contains(&seq))
    }

    /// Whether another program changed only the other members, or the permissions.
    pub fn is_of_members_alone(&self) -> bool {
        self.kind == Kind::Outside && self.own_revision.is_some()
    }
}

/// The members of a package other than its main one.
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
    Format {
        version: u32,
    },
    Map {
        path: String,
        moved_by_us: bool,
    },
    /// No entry that is yet to come has this number or a lower one.
    After(Seq),
    Link(Link),
    Entry(Entry),
    Intent(Intent),
    Outcome {
        saved_at: Option<Timestamp>,
    },
    Thinned(Vec<Revision>),
    /// How many entries have been thinned in all.
    Gaps(u64),
    Times(Times),
}

impl Record {
    pub fn map(path: &Path, moved_by_us: bool) -> Self {
        Self::Map { path: path.to_string_lossy().into(), moved_by_us }
    }
}
