//! Why a library refuses.

use std::path::PathBuf;
use std::sync::Arc;

use super::Revision;
use crate::views::outline;
use crate::{document, store};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Document(#[from] document::Error),
    /// The edit with this index was refused.
    #[error("{cause}")]
    Edit { index: usize, cause: document::Error },
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Outline(#[from] outline::Error),
    #[error("cannot open the library {}: {cause}", path.display())]
    NoLibrary { path: PathBuf, cause: Arc<std::io::Error> },
    #[error("the state folder {} is inside the library", .0.display())]
    StateInsideLibrary(PathBuf),
    #[error("{0:?} cannot be a name")]
    BadName(String),
    #[error("{0:?} is there already")]
    NameTaken(String),
    #[error("the folder is not empty")]
    FolderNotEmpty,
    #[error("a draft cannot keep a path that is not UTF-8")]
    PathNotUtf8,
    #[error("there is no draft {0:?}")]
    NoDraft(String),
    #[error("no draft {0:?} has been discarded")]
    NotDiscarded(String),
    #[error("there is a draft {0:?} already")]
    DraftExists(String),
    #[error("the draft has changes")]
    DraftNotEmpty,
    #[error("the draft in {} cannot be read: {cause}", path.display())]
    DraftUnreadable { path: PathBuf, cause: String },
    #[error("in the real map, {0}")]
    ClaimFailed(Box<Error>),
    #[error("the draft changes nothing there")]
    NothingToAccept,
    #[error("the real map changed while the draft was being accepted")]
    DraftOvertaken,
    #[error("the draft is accepted, but has not landed everywhere yet: {0}")]
    AcceptUnfinished(Box<Error>),
    #[error("there is no home folder")]
    NoHome,
    #[error("the library is mounted read-only")]
    ReadOnly,
    #[error("an append-only mount cannot {0}")]
    AppendOnly(String),
    #[error("the map is taking too long to load")]
    Slow,
    #[error("mindfs has a fault, which its log names")]
    Panicked,
    #[error("the name {0:?} stands for another format than the map has")]
    OtherFormat(String),
    #[error("the extension of {0:?} is not that of a format which mindfs can write")]
    CannotExport(String),
    #[error("the extension of {0:?} is not that of a format which mindfs can read")]
    CannotImport(String),
    #[error("{0}")]
    Markdown(String),
    #[error("{0}; a copy stays in the target, so it is in both maps")]
    CopyStays(Box<Error>),
    #[error("the map still has nodes")]
    NotEmpty,
    #[error("there is nothing to undo")]
    NothingToUndo,
    #[error(
        "the times in the history disagree on what has happened since then, since a clock was wrong"
    )]
    ClockWasWrong,
    #[error("a map in {0} cannot be merged with one in {1}")]
    MergeOtherFormat(String, String),
    #[error("the outline is of a conflict copy, and would take back newer changes of this map")]
    OutlineOfACopy,
    #[error("the version before that change is no longer in the history")]
    Thinned,
    #[error("the history has no revision {0:?}")]
    UnknownRevision(String),
    #[error("revision {0} is not one that mindfs saved or that overwrote one")]
    NotOurs(Revision),
    #[error("the map was deleted or replaced by another program")]
    Vanished,
}

impl Error {
    /// Whether it could be the passing state of a file that another program is writing.
    pub fn may_pass(&self) -> bool {
        match self {
            Self::Document(document::Error::Damaged(_)) => true,
            Self::Store(error) => {
                error.is_not_found()
                    || matches!(error, store::Error::Damaged(_) | store::Error::Overtaken)
            }
            _ => false,
        }
    }
}
