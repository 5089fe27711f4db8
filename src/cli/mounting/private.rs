//! Keeping other users of a Mac out of a mount.
//!
//! macOS answers from its caches without asking mindfs who may read. Only a closed folder above the mount
//! keeps others out. So the mount is made below one, and the path that the user gave is a symlink to it.

use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64;

use crate::library::discovery;

/// The closed folder, which also holds the sockets of NFS mounts.
pub fn folder() -> io::Result<PathBuf> {
    Ok(discovery::home().map_err(io::Error::other)?.join(".mindfs-mounts"))
}

/// A short name that stands for a path.
pub fn key(path: &Path) -> String {
    format!("{:012x}", xxh3_64(path.as_os_str().as_encoded_bytes()) >> 16)
}

/// Has an empty folder become a symlink to one below the closed folder, and gives that one.
pub fn lead_inside(point: &Path) -> io::Result<PathBuf> {
    let closed = folder()?;
    // Finder calls a volume by the name of its folder.
    let inside = closed.join(key(point)).join(point.file_name().unwrap_or_default());
    DirBuilder::new().recursive(true).mode(0o700).create(&inside)?;
    fs::set_permissions(&closed, fs::Permissions::from_mode(0o700))?;
    let inside = inside.canonicalize()?;
    if inside != point && !point.starts_with(closed.canonicalize()?) {
        drop(fs::remove_file(point.join(".DS_Store")));
        fs::remove_dir(point)?;
        return symlink(&inside, point).map(|()| inside);
    }
    Ok(point.into())
}
