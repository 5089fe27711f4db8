//! The tree that a command works on, and what the paths of its command line mean there.

use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::Result;
use super::failure::Explain;
use crate::library::{self, Library, Map};
use crate::vfs::Paths;

pub struct Tree<'a> {
    pub paths: Paths<'a>,
    /// The working folder.
    pub here: PathBuf,
    /// The mount that the command's paths are in, if any.
    pub mount_point: Option<PathBuf>,
    /// Whether that mount keeps its history where this command does.
    pub shares_history: bool,
}

/// Refused if its path no longer leads to it, as when its node was retitled or its mount died.
/// A path meant from there would otherwise start at the root of a library.
pub fn working_folder() -> Result<PathBuf> {
    let identity = |path: &Path| path.metadata().map(|own| (own.dev(), own.ino()));
    let checked = |path: PathBuf| {
        match identity(&path).and_then(|named| Ok(named == identity(".".as_ref())?)) {
            Ok(true) => Ok(path),
            Ok(false) => Err(io::ErrorKind::NotFound.into()),
            // After `su`, it may be a folder that this user cannot enter.
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Ok(path),
            Err(error) => Err(error),
        }
    };
    std::env::current_dir().and_then(checked).explain(
        "the working folder was renamed or removed",
        "`cd` to a folder by its full path, then repeat the command",
    )
}

impl Tree<'_> {
    /// A path from the command line as one from the root of the tree.
    pub fn path(&self, given: &str) -> String {
        let path = Path::new(given);
        // A symlink at the end is itself what is meant.
        let full = path.file_name().zip(path.parent()).map_or_else(
            || library::resolved(&self.here.join(path)),
            |(name, parent)| library::resolved(&self.here.join(parent)).join(name),
        );
        let root = self
            .mount_point
            .as_deref()
            .or(path.is_absolute().then(|| self.paths.0.library().root()));
        root.and_then(|root| full.strip_prefix(root).ok()?.to_str()).unwrap_or(given).into()
    }

    /// The map that a name or a path stands for. It may have been deleted.
    pub fn map(&self, given: &str) -> Option<Arc<Map>> {
        let library = self.paths.0.library();
        let named = |folder: &Path, name: &str| {
            let path = Library::map_path(&library.root().join(folder), name.trim_end_matches('/'));
            Some(library.map(&path)).filter(|map| map.exists() || map.has_history())
        };
        let (path, here) = (self.path(given), self.path("."));
        let first = given.split('/').next().unwrap_or_default();
        // In a map, any name at all would be a path in that map.
        let is_another_maps = !library.is_one_map()
            && self.paths.map(&here).is_some()
            && self.paths.inspect(&self.path(first)).is_err();
        if is_another_maps {
            Path::new(&here).ancestors().find_map(|folder| named(folder, given))
        } else {
            self.paths.map(&path).or_else(|| named("".as_ref(), &path))
        }
    }

    /// A path of the tree as one in the mount, if there is one. Only the mount can remember a name
    /// that a folder is given, so it is asked first. If it refuses, the tree tells why.
    pub fn in_mount(&self, path: &str) -> Option<PathBuf> {
        let stays_inside =
            Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
        Some(self.mount_point.as_ref().filter(|_| self.shares_history && stays_inside)?.join(path))
    }
}
