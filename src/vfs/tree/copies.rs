//! Folders that have just been made, and so may be being copied into.
//!
//! A copy differs from other work in four ways. It creates files that every folder has already. It
//! brings links before their targets. It writes a parent's `task`, which is only a sum. And it brings
//! a map's nodes twice, once as `map.md`.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;

use crate::library::Applied;
use crate::vfs::attr::Ino;
use crate::vfs::caller::{Caller, Process};
use crate::vfs::{habits, timing};

/// A folder from its `mkdir` until writes at and below it pause.
#[derive(Clone)]
pub struct Fresh {
    maker: Option<Process>,
    has_copied_mode: bool,
    /// Its maker has shown itself to be copying.
    is_copy: bool,
    /// It was there before, and its "maker" has only brought it a map's outline or a parent's task.
    was_there: bool,
    written: Instant,
    /// The fixed files that it seems to lack, so that they can be created with `O_EXCL`.
    hidden: Vec<&'static str>,
    /// What the copy wrote as the task of this parent, to be compared with the sum at the end.
    pub task: Option<String>,
    /// Another map's outline that was written into this one, with the change unless it is held back.
    pub outline: Option<(Arc<[u8]>, Option<Applied>)>,
}

/// Something that only a copy does.
#[derive(Clone, Copy, PartialEq)]
pub enum Sign {
    /// It set the times of a file, as `cp -p` of one file does too.
    Times,
    /// It brought `map.svg`.
    Picture,
}

#[derive(Default)]
pub struct Copies(Mutex<HashMap<Ino, Fresh>>);

impl Fresh {
    fn is_made_by(&self, process: Option<&Process>) -> bool {
        habits::is_one_run(self.maker.as_ref(), process)
    }
}

impl Copies {
    /// `fixed` names the files that the new folder has by its nature.
    pub fn begin(
        &self,
        dir: Ino,
        maker: Option<Process>,
        has_copied_mode: bool,
        fixed: &[&'static str],
        now: Instant,
    ) {
        let has_copied_mode =
            has_copied_mode && !maker.as_ref().is_some_and(habits::only_makes_folders);
        let hides = has_copied_mode || maker.as_ref().is_some_and(habits::needs_empty_folders);
        let is_copy = maker.as_ref().map_or(has_copied_mode, habits::is_copier);
        let hidden = if hides { fixed.to_vec() } else { Vec::new() };
        let fresh = Fresh {
            maker,
            has_copied_mode,
            is_copy,
            was_there: false,
            written: now,
            hidden,
            task: None,
            outline: None,
        };
        self.0.lock().insert(dir, fresh);
    }

    /// Counts a folder as fresh from now, unless it is so already for this process.
    pub fn join(&self, dir: Ino, maker: Option<Process>, now: Instant) {
        let mut folders = self.0.lock();
        let old = folders.get(&dir).filter(|fresh| now < fresh.written + timing::PAUSE);
        // What has been held back in it must still be settled.
        if !old.is_some_and(|old| {
            old.is_made_by(maker.as_ref()) || matches!(old.outline, Some((_, None)))
        }) {
            let is_copy = maker.as_ref().is_some_and(habits::copies_only_trees);
            let (hidden, task, outline) = Default::default();
            folders.insert(
                dir,
                Fresh {
                    maker,
                    has_copied_mode: false,
                    is_copy,
                    was_there: true,
                    written: now,
                    hidden,
                    task,
                    outline,
                },
            );
        }
    }

    /// Runs `work` on a folder's record, if the folder is still fresh.
    pub fn with<T>(&self, dir: Ino, now: Instant, work: impl FnOnce(&mut Fresh) -> T) -> Option<T> {
        self.0.lock().get_mut(&dir).filter(|fresh| now < fresh.written + timing::PAUSE).map(work)
    }

    pub fn note_write(&self, dirs: &[Ino], now: Instant) {
        dirs.iter().for_each(|&dir| _ = self.with(dir, now, |fresh| fresh.written = now));
    }

    pub fn hides(&self, dir: Ino, name: &str, now: Instant) -> bool {
        self.with(dir, now, |fresh| fresh.hidden.contains(&name)) == Some(true)
    }

    /// Shows one hidden file or, without a name, all of them.
    pub fn reveal(&self, dir: Ino, name: Option<&str>, now: Instant) {
        self.with(dir, now, |fresh| {
            fresh.hidden.retain(|own| name.is_some_and(|name| *own != name))
        });
    }

    /// Notes that the caller did what only a copy does, in the folders that it made.
    pub fn confirm(&self, dirs: &[Ino], caller: &Caller, sign: Sign, now: Instant) {
        if self.any(dirs, now, |fresh| !fresh.is_copy) {
            let process = caller.process();
            for &dir in dirs {
                self.with(dir, now, |fresh| {
                    fresh.is_copy |= fresh.is_made_by(process.as_ref())
                        && (sign == Sign::Picture || !fresh.was_there);
                });
            }
        }
    }

    /// Whether the caller is copying into one of these folders.
    pub fn is_copying(&self, dirs: &[Ino], caller: &Caller, now: Instant) -> bool {
        self.any(dirs, now, |fresh| fresh.is_copy) && {
            let process = caller.process();
            self.any(dirs, now, |fresh| fresh.is_copy && fresh.is_made_by(process.as_ref()))
        }
    }

    /// Whether the caller could be, for all that is known yet.
    pub fn may_be_copying(&self, dirs: &[Ino], caller: &Caller, now: Instant) -> bool {
        let process = caller.process();
        self.any(dirs, now, |fresh| fresh.has_copied_mode || fresh.maker == process)
    }

    fn any(&self, dirs: &[Ino], now: Instant, test: impl Fn(&Fresh) -> bool) -> bool {
        dirs.iter().any(|&dir| self.with(dir, now, |fresh| test(fresh)) == Some(true))
    }

    /// Removes the folders in which writes have paused or, without a time, all. It gives those that
    /// have something left to show or to settle.
    pub fn end(&self, now: Option<Instant>) -> Vec<(Ino, Fresh)> {
        let mut folders = self.0.lock();
        let ended = folders
            .extract_if(|_, fresh| now.is_none_or(|now| fresh.written + timing::PAUSE <= now));
        ended
            .filter(|(_, fresh)| {
                !fresh.hidden.is_empty() || fresh.task.is_some() || fresh.outline.is_some()
            })
            .collect()
    }
}

#[cfg(test)]
#[test]
fn only_its_maker_is_taken_to_copy_into_a_folder_and_only_until_writes_pause() {
    let process = |id| Process { id, started: 0, program: "python3".into() };
    let (copies, now, dirs) = (Copies::default(), Instant::now(), [Ino(8)]);
    let [maker, other] = [1, 2].map(|id| Caller::Process(process(id)));
    copies.begin(dirs[0], Some(process(1)), true, &["note"], now);
    copies.confirm(&dirs, &other, Sign::Times, now);
    assert!(copies.hides(dirs[0], "note", now) && !copies.is_copying(&dirs, &maker, now));
    copies.confirm(&dirs, &maker, Sign::Times, now);
    assert!(copies.is_copying(&dirs, &maker, now) && !copies.is_copying(&dirs, &other, now));
    assert!(!copies.is_copying(&dirs, &maker, now + timing::PAUSE));
}
