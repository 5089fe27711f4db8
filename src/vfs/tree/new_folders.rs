//! Folders that have just been made, and so may be being copied into.
//!
//! A copy creates each file and folder, and some copiers fail if one is there already. But a node has
//! its four files from the start, and a map's outline makes all of its nodes at once. So a new folder
//! may seem to lack those names, until they are created or the folder is listed.

use std::collections::{HashMap, HashSet};
use std::time::Instant;

use parking_lot::Mutex;

use crate::library::Process;
use crate::vfs::attr::Ino;
use crate::vfs::timing;
use crate::views::fields::Field;

/// A folder from its `mkdir` until writes at and below it pause.
struct NewFolder {
    maker: Option<Process>,
    /// It was made as only a copy makes one.
    is_copied: bool,
    last_write: Instant,
    hidden: HashSet<String>,
    /// The names of the main nodes that another map's outline has made in it.
    outlined: Vec<String>,
    /// That outline came with a copy of a whole map, so the folders of those nodes are to come too.
    expects_folders: bool,
    /// An outline of this mount has been read since it was made.
    may_be_from_here: bool,
    written: HashSet<Field>,
    /// The sum that a copy brought as the task of this parent.
    copied_sum: Option<String>,
}

#[derive(Default)]
pub struct NewFolders(Mutex<HashMap<Ino, NewFolder>>);

/// A folder in which writes have paused.
pub struct Ended {
    pub dir: Ino,
    pub copied_sum: Option<String>,
}

impl NewFolders {
    /// `hidden` has the names that it has already, and seems to lack if it `is_copied`.
    pub fn begin(
        &self,
        dir: Ino,
        maker: Option<Process>,
        is_copied: bool,
        hidden: Vec<String>,
        now: Instant,
    ) {
        let folder = NewFolder {
            maker,
            is_copied,
            last_write: now,
            hidden: hidden.into_iter().filter(|_| is_copied).collect(),
            outlined: Vec::new(),
            expects_folders: false,
            may_be_from_here: false,
            written: HashSet::new(),
            copied_sum: None,
        };
        self.0.lock().insert(dir, folder);
    }

    /// Runs `work` on a folder's record, if the folder is still new.
    fn with<T>(&self, dir: Ino, now: Instant, work: impl FnOnce(&mut NewFolder) -> T) -> Option<T> {
        self.0
            .lock()
            .get_mut(&dir)
            .filter(|folder| now < folder.last_write + timing::PAUSE)
            .map(work)
    }

    pub fn note_write(&self, dirs: &[Ino], now: Instant) {
        dirs.iter().for_each(|&dir| _ = self.with(dir, now, |folder| folder.last_write = now));
    }

    pub fn hides(&self, dir: Ino, name: &str, now: Instant) -> bool {
        self.with(dir, now, |folder| folder.hidden.contains(name)) == Some(true)
    }

    /// Notes that the folder lacked a name when it was looked up. `rsync` then makes that link, and fails
    /// if the outline, which another of its processes brings, has made the connection meanwhile.
    pub fn note_absent(&self, dir: Ino, name: &str, now: Instant) {
        if name.contains('@') {
            self.with(dir, now, |folder| folder.is_copied && folder.hidden.insert(name.into()));
        }
    }

    /// Shows a name, and says whether it was hidden.
    pub fn reveal(&self, dir: Ino, name: &str, now: Instant) -> bool {
        self.with(dir, now, |folder| folder.hidden.remove(name)) == Some(true)
    }

    pub fn reveal_all(&self, dir: Ino, now: Instant) {
        self.with(dir, now, |folder| folder.hidden.clear());
    }

    /// Notes the names of the main nodes that another map's outline has made.
    pub fn note_outlined(&self, map: Ino, names: impl FnOnce() -> Vec<String>, now: Instant) {
        self.with(map, now, |folder| {
            folder.outlined.extend(names());
            folder.hide_outlined();
        });
    }

    /// Notes that the program which made a map is copying another into it.
    pub fn expect_folders(&self, map: Ino, copier: Option<&Process>, now: Instant) {
        self.with(map, now, |folder| {
            folder.expects_folders |= folder.maker.as_ref() == copier;
            folder.hide_outlined();
        });
    }

    pub fn note_outline_read(&self) {
        self.0.lock().values_mut().for_each(|folder| folder.may_be_from_here = true);
    }

    /// Notes that a map's outline has had its times set. Python's `copytree` does that before it makes
    /// the next folder. From this mount it brings the folders first, so then none is to come.
    pub fn note_times_set(&self, map: Ino, caller: Option<&Process>, now: Instant) {
        if self.with(map, now, |folder| !folder.may_be_from_here) == Some(true) {
            self.expect_folders(map, caller, now);
        }
    }

    /// Whether the caller could be copying into one of these folders, for all that is known.
    pub fn may_be_copying(&self, dirs: &[Ino], caller: Option<&Process>, now: Instant) -> bool {
        let may_be = |folder: &mut NewFolder| folder.is_copied || folder.maker.as_ref() == caller;
        dirs.iter().any(|&dir| self.with(dir, now, may_be) == Some(true))
    }

    pub fn note_written(&self, dir: Ino, field: Field, now: Instant) {
        self.with(dir, now, |folder| folder.written.insert(field));
    }

    /// Takes a parent's first `task` as the sum of a branch that is being copied, if all four files of
    /// one of its `children` have been written since it was made. It says whether it did.
    pub fn take_as_sum(&self, dir: Ino, children: &[Ino], sum: &str, now: Instant) -> bool {
        let is_filled = |folder: &mut NewFolder| folder.written.len() == Field::ALL.len();
        let take = |folder: &mut NewFolder| {
            let is_first = !folder.written.contains(&Field::Task);
            folder.copied_sum = is_first.then(|| sum.into());
            is_first
        };
        children.iter().any(|&child| self.with(child, now, is_filled) == Some(true))
            && self.with(dir, now, take) == Some(true)
    }

    /// Removes the folders in which writes have paused or, without a time, all. It gives those that
    /// have something left to show or to check.
    pub fn end(&self, now: Option<Instant>) -> Vec<Ended> {
        let mut folders = self.0.lock();
        folders
            .extract_if(|_, folder| now.is_none_or(|now| folder.last_write + timing::PAUSE <= now))
            .filter(|(_, folder)| !folder.hidden.is_empty() || folder.copied_sum.is_some())
            .map(|(dir, folder)| Ended { dir, copied_sum: folder.copied_sum })
            .collect()
    }
}

impl NewFolder {
    fn hide_outlined(&mut self) {
        if self.expects_folders {
            self.hidden.extend(self.outlined.drain(..));
        }
    }
}
