//! Why a document could not be read or an edit not be made.

use super::merge::Conflict;
use super::{Losses, limits};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("the document is damaged: {0}")]
    Damaged(String),
    #[error("{cause}")]
    Unsupported { cause: String, hint: &'static str },
    #[error("{format} is read-only")]
    ReadOnly { format: String, hint: &'static str },
    #[error("{format} has no home for {what}")]
    NoHome { what: String, format: String, hint: &'static str },
    #[error("this would drop {}", losses.summary(format))]
    WouldLose { format: String, losses: Losses },
    #[error("the map expands past the limit of 256 MiB")]
    TooLarge,
    #[error("the map is nested past the limit of {} levels", limits::LEVELS)]
    TooDeep,
    #[error("the map is past the limit of 200,000 nodes")]
    TooManyNodes,
    #[error("the {what} is past the limit of {limit}")]
    TooLong { what: &'static str, limit: &'static str },
    #[error("the node is no longer in the map")]
    NodeGone,
    #[error("the connection is no longer in the map")]
    ConnectionGone,
    #[error("a node cannot move into its own branch")]
    MoveIntoItself,
    #[error("a node cannot be connected to itself")]
    SelfConnection,
    #[error("{start:?} is already connected to {end:?}")]
    AlreadyConnected { start: String, end: String },
    #[error("this dependency would deadlock: {0}")]
    Deadlock(String),
    #[error("{0:?} is not a date")]
    BadDeadline(String),
    #[error("{0:?} cannot be the name of a tag")]
    BadTagName(String),
    #[error("there is no tag {0:?}")]
    NoSuchTag(String),
    #[error("the tag {0:?} exists already")]
    TagExists(String),
    #[error("only a leaf can be `doing`, `dropped` or claimed")]
    NotALeaf,
    #[error("the task is already `doing` for {owners}")]
    Claimed { owners: String },
    #[error("the task is already `{state}`, so it cannot be claimed")]
    Closed { state: &'static str },
    #[error("the task is assigned to {owners}")]
    Assigned { owners: String },
    #[error("the bytes are not a PNG, JPEG, PDF or SVG image")]
    NotAnImage,
    #[error("the move would cut the connection from {start:?} to {end:?}")]
    WouldCutConnection { start: String, end: String },
    #[error("conflict with a later change: {0}")]
    Conflict(String),
    /// The first conflict of a merge that was to refuse them.
    #[error("conflict with a later change: {cause}")]
    Merge { conflict: Conflict, cause: String },
}

impl Error {
    pub const TITLE_TOO_LONG: Self = Self::TooLong { what: "title", limit: "64 KiB" };
    pub const NOTE_TOO_LONG: Self = Self::TooLong { what: "note", limit: "1 MiB" };
    pub const IMAGE_TOO_LONG: Self = Self::TooLong { what: "image", limit: "64 MiB" };

    pub fn damaged(cause: impl ToString) -> Self {
        Self::Damaged(cause.to_string())
    }
}
