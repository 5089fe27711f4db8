//! What can go wrong on disk.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {action} {}: {cause}", path.display())]
    Io { action: &'static str, path: PathBuf, cause: Arc<io::Error> },
    #[error("the package is damaged: {0}")]
    Damaged(String),
    #[error("{0} expands past the limit of 256 MiB")]
    TooLarge(String),
    #[error("the package is in MindNode Next's format")]
    NextFormat,
    #[error("the map is encrypted")]
    Encrypted,
    #[error("the map is in iCloud and has not been downloaded")]
    NotDownloaded,
    #[error("another program kept {} locked for too long", .0.display())]
    Locked(PathBuf),
    #[error("another program keeps saving the map")]
    Overtaken,
    #[error("the disk that holds {} is full", .0.display())]
    Full(PathBuf),
    #[error("the history in {} is damaged: {cause}", path.display())]
    HistoryDamaged { path: PathBuf, cause: String },
    #[error("the history in {} has format {format}, from a later mindfs", path.display())]
    HistoryTooNew { path: PathBuf, format: u32 },
}

impl Error {
    pub fn io_kind(&self) -> Option<io::ErrorKind> {
        if let Self::Io { cause, .. } = self { Some(cause.kind()) } else { None }
    }

    pub fn is_not_found(&self) -> bool {
        self.io_kind() == Some(io::ErrorKind::NotFound)
    }
}

/// Says what was being done, and to what, when the system reported an error.
pub(super) trait Doing<T> {
    fn doing(self, action: &'static str, path: &Path) -> Result<T>;
}

impl<T, E: Into<io::Error>> Doing<T> for Result<T, E> {
    fn doing(self, action: &'static str, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::Io { action, path: path.into(), cause: Arc::new(cause.into()) })
    }
}

/// Turns "not found" into `None`.
pub(super) fn if_there<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.is_not_found() => Ok(None),
        other => other.map(Some),
    }
}
