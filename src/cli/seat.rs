//! Who a command works as, and in which draft.

use std::path::{Path, PathBuf};

use crate::library::{Author, Library};
use crate::vfs::{CONTROL_FOLDER, DRAFTS_FOLDER, NAMES_FOLDER, folder_of_name, name_of_folder};

#[derive(Clone, Default, PartialEq)]
pub struct Seat {
    pub author: Option<Author>,
    pub draft: Option<Author>,
}

/// The name that a path starts with in this folder of `.mindfs`, and the rest of the path.
fn split_off<'a>(path: &'a Path, part: &str) -> (Option<Author>, &'a Path) {
    let split = || {
        let mut rest = path.strip_prefix(CONTROL_FOLDER).ok()?.strip_prefix(part).ok()?.iter();
        Some((Some(name_of_folder(rest.next()?.to_str()?).ok()?), rest.as_path()))
    };
    split().unwrap_or((None, path))
}

impl Seat {
    /// The seat that a path from the root of a mount is in, and the path from the root of that seat's tree.
    pub fn split(path: &Path) -> (Self, &Path) {
        let (draft, rest) = split_off(path.strip_prefix(".").unwrap_or(path), DRAFTS_FOLDER);
        let (author, rest) = split_off(rest, NAMES_FOLDER);
        let is_top = author.is_none() && draft.is_none();
        (Self { author, draft }, if is_top { path } else { rest })
    }

    /// The path of its tree from the root of a mount.
    pub fn path(&self) -> PathBuf {
        let parts = [(DRAFTS_FOLDER, &self.draft), (NAMES_FOLDER, &self.author)].into_iter();
        let step = |(part, name): (&str, &Option<Author>)| {
            Some(Path::new(CONTROL_FOLDER).join(part).join(folder_of_name(name.as_ref()?)))
        };
        parts.filter_map(step).collect()
    }

    /// It takes what it lacks from another.
    pub fn or(self, other: &Self) -> Self {
        Self {
            author: self.author.or(other.author.clone()),
            draft: self.draft.or(other.draft.clone()),
        }
    }

    pub fn in_library(&self, library: &Library) -> Library {
        library.seated(self.author.clone(), self.draft.clone())
    }
}
