//! The state folder: what mindfs keeps outside the library, where it is not synced.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::error::{Doing, if_there};
use super::{Digest, Result, files};

const LOST: &str = "lost+found";

#[derive(Clone, Debug)]
pub struct StateFolder {
    pub path: PathBuf,
}

impl StateFolder {
    /// Makes the folder if it is missing, and closes it to other users.
    pub fn open(path: &Path) -> Result<Self> {
        files::make_private_folders(path)?;
        let path = path.canonicalize().doing("open", path)?;
        let mode = fs::metadata(&path).doing("inspect", &path)?.permissions().mode();
        // A shared folder like /tmp is not ours to close. All that we put in it is private anyway.
        if mode & 0o077 != 0 && mode & 0o1000 == 0 {
            fs::set_permissions(&path, Permissions::from_mode(mode & 0o700))
                .doing("protect", &path)?;
        }
        Ok(Self { path })
    }

    pub fn check_room(&self, bytes: u64) -> Result<()> {
        files::check_room(&self.path, bytes)
    }

    /// Where `lost+found` is, how many files it has, and their bytes.
    pub fn lost(&self) -> Result<(PathBuf, usize, u64)> {
        let folder = self.path.join(LOST);
        let files = if_there(fs::read_dir(&folder).doing("list", &folder))?.into_iter().flatten();
        let sizes: Vec<_> =
            files.filter_map(|file| Some(file.ok()?.metadata().ok()?.len())).collect();
        Ok((folder, sizes.len(), sizes.iter().sum()))
    }

    /// Keeps content that could not be saved, under a name made from `label`, and says where.
    pub fn keep_lost(&self, label: &str, bytes: &[u8], now: Timestamp) -> Result<PathBuf> {
        let folder = self.path.join(LOST);
        files::make_private_folders(&folder)?;
        let label = label.replace(|c: char| c == '/' || c.is_control(), "_");
        let label = &label[label.ceil_char_boundary(label.len().saturating_sub(150))..];
        let name =
            format!("{}-{}-{label}", now.strftime("%Y%m%dT%H%M%SZ"), Digest::of(bytes).revision());
        let path = folder.join(name);
        files::install(
            &folder.join(format!("{}-{}", files::TEMPORARY, uuid::Uuid::new_v4())),
            &path,
            0o600,
            bytes,
        )?;
        files::sync_folder(&folder).map(|()| path)
    }
}
