//! A history that starts as a copy of another, and then goes its own way.

use std::fs;
use std::path::Path;

use super::{History, Open};
use crate::store::error::Doing;
use crate::store::{Result, files};

impl Open<'_> {
    /// Gives `other`, which does not exist yet, all of these versions.
    pub fn fork(&self, other: &History) -> Result<()> {
        copy_folder(self.folder, &other.folder, false)?;
        other.folder.ancestors().skip(1).take(2).try_for_each(files::sync_folder)
    }
}

/// The files in a history's subfolders are only ever replaced whole, so two histories can share them.
fn copy_folder(from: &Path, to: &Path, may_share: bool) -> Result<()> {
    files::make_private_folders(to)?;
    for entry in files::list(from)? {
        let (source, target) = (entry.path(), to.join(entry.file_name()));
        if source.is_dir() {
            copy_folder(&source, &target, true)?;
        } else if !may_share || fs::hard_link(&source, &target).is_err() {
            files::write_synced(&target, 0o600, &fs::read(&source).doing("read", &source)?)?;
        }
    }
    files::sync_folder(to)
}
