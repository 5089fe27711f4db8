//! Where the library and the state folder are when the user does not say.

use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;

use super::{Change, Error, Library, Result};
use crate::formats;

use crate::views::outline::{self, Parser};

const WELCOME: &str = include_str!("welcome.md");

pub fn home() -> Result<PathBuf> {
    etcetera::home_dir().map_err(|_| Error::NoHome)
}

/// The system's folder for mindfs's data and, where that is another, for its state.
fn own_folders() -> Result<[PathBuf; 2]> {
    let base = etcetera::base_strategy::choose_native_strategy().map_err(|_| Error::NoHome)?;
    let data = base.data_dir().join("mindfs");
    let state = base.state_dir().map_or_else(|| data.join("state"), |state| state.join("mindfs"));
    Ok([data, state])
}

pub fn default_state() -> Result<PathBuf> {
    own_folders().map(|[_, state]| state)
}

/// The library for machines without MindNode. It need not exist yet.
pub fn welcome_library() -> Result<PathBuf> {
    own_folders().map(|[data, _]| data.join("library"))
}

/// MindNode Classic's folder in iCloud Drive. Lacking consent to look is an error, not its absence.
pub fn icloud_library(home: &Path) -> Result<Option<PathBuf>> {
    let drive = home.join("Library/Mobile Documents");
    let no_access = |path: &Path, cause: std::io::Error| Error::NoLibrary {
        path: path.into(),
        cause: cause.into(),
    };
    let containers = match std::fs::read_dir(&drive) {
        Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => return Ok(None),
        other => other.map_err(|cause| no_access(&drive, cause))?,
    };
    let containers = containers
        .flatten()
        .filter(|entry| entry.file_name().to_string_lossy().contains("com~mindnode"));
    let mut found: Vec<_> = containers.map(|entry| entry.path().join("Documents")).collect();
    found.sort();
    for documents in found {
        if documents.try_exists().map_err(|cause| no_access(&documents, cause))? {
            return Ok(Some(documents));
        }
    }
    Ok(None)
}

/// Whether MindNode Next has been used here. Its private library is never opened.
pub fn has_mindnode_next(home: &Path) -> bool {
    home.join("Library/Containers/com.ideasoncanvas.mindnode").exists()
}

impl Library {
    /// Adds the map that shows a newcomer around.
    pub fn add_welcome_map(&self) -> Result<()> {
        let mut parser = Parser::default();
        let blank = formats::DEFAULT.blank()?;
        parser.feed(WELCOME, &blank);
        let plan = parser.outline().and_then(|own| outline::plan_from_scratch(&blank, own));
        let edits = plan.map_err(|error| crate::document::Error::Damaged(error.to_string()))?.edits;
        self.map(&Self::map_path(self.root(), "Welcome")).create(&Change::from(edits))
    }
}
