//! What the commands for files ask of a tree, and the tree that a command opens for itself.

use crate::vfs::{self, CONTROL_FOLDER, Kind, Paths, REMOVE_FILE, REMOVE_WORD};

/// Why a tree would not do something.
pub struct Refusal {
    pub errno: i32,
    pub cause: String,
    pub hint: String,
}

pub type Outcome<T = ()> = Result<T, Refusal>;

impl<E: Into<vfs::Error>> From<E> for Refusal {
    fn from(error: E) -> Self {
        let error = error.into();
        Self {
            errno: error.advice().errno,
            cause: error.to_string(),
            hint: error.advice().hint.into(),
        }
    }
}

/// Paths are from the root of the tree.
pub trait Tree {
    /// With `follows`, that of what a symlink at the end leads to.
    fn kind(&self, path: &str, follows: bool) -> Outcome<Kind>;
    fn list(&self, path: &str) -> Outcome<Vec<(String, Kind)>>;
    fn read_link(&self, path: &str) -> Outcome<String>;
    fn read(&self, path: &str) -> Outcome<Vec<u8>>;
    /// As `>` does or, with `appends`, `>>`.
    fn write(&self, path: &str, bytes: &[u8], appends: bool) -> Outcome;
    fn mkdir(&self, path: &str) -> Outcome;
    fn rename(&self, from: &str, to: &str) -> Outcome;
    fn symlink(&self, target: &str, path: &str) -> Outcome;
    /// Removes a file, a link, or a folder without children.
    fn remove(&self, path: &str) -> Outcome;

    /// The path itself or, if it is a folder, the entry in it that is named like the end of `source`.
    fn destination(&self, source: &str, path: &str) -> String {
        let name = source.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
        if self.kind(path, true).is_ok_and(|kind| kind == Kind::Folder) {
            format!("{path}/{name}")
        } else {
            path.into()
        }
    }

    /// As `rm -r` does, but a branch goes in one change.
    fn remove_all(&self, path: &str) -> Outcome {
        let has_name =
            !matches!(path.trim_end_matches('/').rsplit('/').next(), Some("" | "." | ".."));
        if has_name && self.kind(path, false)? == Kind::Folder {
            let remover = format!("{path}/{CONTROL_FOLDER}/{REMOVE_FILE}");
            if self.kind(&remover, false).is_ok() {
                return self.write(&remover, REMOVE_WORD, false);
            }
            let mut folders =
                self.list(path)?.into_iter().filter(|(_, kind)| *kind == Kind::Folder);
            folders.try_for_each(|(child, _)| self.remove_all(&format!("{path}/{child}")))?;
        }
        self.remove(path)
    }
}

impl Tree for Paths<'_> {
    fn kind(&self, path: &str, follows: bool) -> Outcome<Kind> {
        Ok(if follows { self.resolve(path) } else { self.inspect(path) }?.kind)
    }

    fn list(&self, path: &str) -> Outcome<Vec<(String, Kind)>> {
        Ok(self.list(path)?.into_iter().map(|(name, attr)| (name, attr.kind)).collect())
    }

    fn read_link(&self, path: &str) -> Outcome<String> {
        Ok(self.0.readlink(self.inspect(path)?.ino)?)
    }

    fn read(&self, path: &str) -> Outcome<Vec<u8>> {
        Ok(self.read(path)?)
    }

    fn write(&self, path: &str, bytes: &[u8], appends: bool) -> Outcome {
        Ok(self.write(path, bytes, appends)?)
    }

    fn mkdir(&self, path: &str) -> Outcome {
        Ok(self.mkdir(path)?)
    }

    fn rename(&self, from: &str, to: &str) -> Outcome {
        Ok(self.rename(from, to)?)
    }

    fn symlink(&self, target: &str, path: &str) -> Outcome {
        Ok(self.symlink(target, path)?)
    }

    fn remove(&self, path: &str) -> Outcome {
        Ok(self.remove(path)?)
    }
}
