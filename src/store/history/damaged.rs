//! The folder where a history keeps what it cannot read. Nothing is ever deleted from there.

use std::fs;
use std::path::{Path, PathBuf};

use crate::store::error::Doing;
use crate::store::files::{self, TEMPORARY};
use crate::store::{Digest, Result};

pub fn folder(history: &Path) -> PathBuf {
    history.join("damaged")
}

pub fn set_aside(history: &Path, file: &Path) -> Result<()> {
    let place = place(history, file, &uuid::Uuid::new_v4().simple().to_string()[..12])?;
    fs::rename(file, place).doing("set aside", file)
}

/// For a file that is about to be replaced.
pub fn keep_copy(history: &Path, file: &Path) -> Result<()> {
    let bytes = fs::read(file).doing("read", file)?;
    let place = place(history, file, &Digest::of(&bytes).revision().to_string())?;
    files::install(&history.join(TEMPORARY), &place, 0o600, &bytes)?;
    files::sync_folder(&folder(history))
}

/// Leaves word of a file that is gone, before a new one takes its name.
pub fn note_missing(history: &Path, file: &Path) -> Result<()> {
    files::write_synced(&place(history, file, "missing")?, 0o600, &[])
}

fn place(history: &Path, file: &Path, mark: &str) -> Result<PathBuf> {
    files::make_private_folders(&folder(history))?;
    Ok(folder(history).join(format!("{mark}-{}", file.file_name().unwrap_or_default().display())))
}
