//! Why the tree refuses a request.

use crate::views::{fields, outline};
use crate::{document, library};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Library(library::Error),
    #[error(transparent)]
    Field(#[from] fields::Error),
    #[error(transparent)]
    Outline(outline::Error),
    #[error(transparent)]
    Notice(#[from] outline::Notice),
    /// It is in `errors` already, or is not the last word and does not belong there.
    #[error(transparent)]
    Reported(Box<Error>),
    /// The back end would not pass its usual errno on.
    #[error("{1}")]
    WithErrno(i32, Box<Error>),
    #[error("there is no such file or folder")]
    NotFound,
    #[error("that name is taken")]
    Exists,
    #[error("the path does not end in a name")]
    NoName,
    #[error("it is not a folder")]
    NotAFolder,
    #[error("it is a folder")]
    IsAFolder,
    #[error("the folder is not empty")]
    NotEmpty,
    #[error("the file or folder is no longer there")]
    Gone,
    #[error("the file is not open for that")]
    BadHandle,
    #[error("the name is longer than 255 bytes")]
    NameTooLong,
    #[error("the name is not UTF-8")]
    NameNotUtf8,
    #[error("the value changed after the file was opened")]
    ChangedSinceOpen,
    #[error(
        "two programs were writing it in pieces at once, and their pieces cannot be told apart"
    )]
    TwoValuesAtOnce,
    #[error("the copy brought the task {0:?} for a parent, whose tasks sum up to another")]
    TaskIsASum(String),
    #[error("the copy ended without {0:?}, so this link was dropped")]
    TargetNeverCame(String),
    #[error("{0:?} is a map's own file, which cannot be copied into a mount")]
    PackageCopied(String),
    #[error("saved without a link's title {0:?}")]
    LinkTitleDropped(String),
    #[error("the two paths are below different names or drafts")]
    OtherTree,
    #[error("the mount has shown its limit of 10,000 names and drafts")]
    TooManyTrees,
    #[error("saved, and kept the lines that others had added since you last read it: {0:?}")]
    KeptLines(String),
    #[error("a node or map of that name is there already")]
    NameClash,
    #[error("the map cannot be read: {0}")]
    Unreadable(library::Error),
    #[error("a past version cannot be changed")]
    InThePast,
    #[error("mindfs makes this file or folder, so it cannot be changed")]
    Generated,
    #[error("a map has no place for a file named {0:?}")]
    StrayFile(String),
    #[error("{0:?} cannot be a node or a map")]
    StrayFolder(String),
    #[error("the node has an image already")]
    HasImage,
    #[error("a connection needs a node to start from")]
    LinkOutsideNode,
    #[error("the target {0:?} does not exist")]
    NoTarget(String),
    #[error("the target {0:?} is not a node of the same map")]
    BadTarget(String),
    #[error("a node cannot become a map, nor a map a node")]
    WrongLevel,
    #[error("it is neither a node nor a map")]
    NoBranch,
    #[error("these two cannot be exchanged")]
    CannotExchange,
    #[error("hard links and special files have no meaning in a map")]
    Unsupported,
    #[error("temporary files have filled the room for them")]
    ScratchFull,
    #[error("the outline is past the limit of 256 MiB")]
    OutlineTooLong,
    #[error("there are too many levels of symlinks")]
    LinkLoop,
}

impl From<library::Error> for Error {
    fn from(error: library::Error) -> Self {
        match error {
            library::Error::Outline(cause) => cause.into(),
            other => Self::Library(other),
        }
    }
}

impl From<outline::Error> for Error {
    fn from(error: outline::Error) -> Self {
        match error {
            outline::Error::NotText(cause) => Self::Field(cause),
            other => Self::Outline(other),
        }
    }
}

impl From<document::Error> for Error {
    fn from(error: document::Error) -> Self {
        Self::Library(error.into())
    }
}

impl Error {
    pub(super) fn reported(self) -> Self {
        if let Self::Reported(_) = self { self } else { Self::Reported(Box::new(self)) }
    }

    /// What the document refused, on whichever route.
    pub fn in_document(&self) -> Option<&document::Error> {
        match self {
            Self::Library(library::Error::Document(cause) | library::Error::Edit { cause, .. })
            | Self::Outline(outline::Error::Refused { cause, .. }) => Some(cause),
            Self::Reported(error) => error.in_document(),
            _ => None,
        }
    }
}
