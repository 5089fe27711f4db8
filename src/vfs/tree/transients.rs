//! Names that a folder has, or lacks, for a while, and that no document knows of.

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::document::Node;
use crate::library::Applied;
use crate::vfs::attr::Ino;
use crate::vfs::habits::Class;

#[derive(Clone)]
pub enum Transient {
    /// A file that the folder has by its nature is absent, or a link has just been removed.
    Removed(Box<Removed>),
    /// Another name for a node, a link or an image. It is not listed.
    Alias(Ino),
    /// A link was made under this name, which does not lead to it. A client that cannot be told so
    /// remembers the name until it sees the folder change.
    Unresolved,
    /// An image or a tag that has been created and not yet saved.
    Created(Ino),
    /// `path` is where it was made, for a report after its folder has gone.
    Scratch { ino: Ino, class: Class, path: String },
}

/// What a name that was removed needs if it is created again at once.
#[derive(Clone, Default)]
pub struct Removed {
    /// The node as it was, whose styles the new text keeps.
    pub model: Option<Node>,
    /// The change that cleared it, to be taken back if the new value is refused.
    pub cleared: Option<Applied>,
    /// Of a link, for an `ln -sf` that removes it and then makes the new one.
    pub label: Option<String>,
    /// It was not removed: its folder is new, and seemed to lack it.
    pub was_hidden: bool,
}

/// When a name ends.
#[derive(Clone, Copy)]
pub enum Deadline {
    Never,
    After(Duration),
    /// That long after the last write at or below a folder.
    AfterQuiet(Duration, Ino),
}

struct Row {
    what: Transient,
    since: Instant,
    deadline: Deadline,
}

#[derive(Default)]
pub struct Transients(Mutex<Table>);

#[derive(Default)]
struct Table {
    folders: HashMap<Ino, BTreeMap<String, Row>>,
    /// The last write at or below each folder that a deadline depends on.
    written: HashMap<Ino, Instant>,
}

impl Table {
    fn is_due(&self, row: &Row, now: Instant) -> bool {
        match row.deadline {
            Deadline::Never => false,
            Deadline::After(span) => row.since + span <= now,
            Deadline::AfterQuiet(span, dir) => {
                self.written.get(&dir).map_or(row.since, |&last| last.max(row.since)) + span <= now
            }
        }
    }

    /// Scratch may hold an edit, so it stays until upkeep has put that away.
    fn holds(&self, row: &Row, now: Instant) -> bool {
        let is_kept =
            matches!(row.what, Transient::Scratch { class, .. } if class != Class::DanglingLink);
        is_kept || !self.is_due(row, now)
    }

    fn rows(&self) -> impl Iterator<Item = (Ino, &String, &Row)> {
        self.folders.iter().flat_map(|(dir, rows)| rows.iter().map(|(name, row)| (*dir, name, row)))
    }
}

impl Transients {
    pub fn get(&self, dir: Ino, name: &str, now: Instant) -> Option<Transient> {
        let table = self.0.lock();
        let row = table.folders.get(&dir)?.get(name)?;
        table.holds(row, now).then(|| row.what.clone())
    }

    pub fn in_folder(&self, dir: Ino, now: Instant) -> Vec<(String, Transient)> {
        let table = self.0.lock();
        let rows =
            table.folders.get(&dir).into_iter().flatten().filter(|(_, row)| table.holds(row, now));
        rows.map(|(name, row)| (name.clone(), row.what.clone())).collect()
    }

    pub fn set(&self, dir: Ino, name: &str, what: Transient, deadline: Deadline, now: Instant) {
        let mut table = self.0.lock();
        if let Deadline::AfterQuiet(_, watched) = deadline {
            table.written.insert(watched, now);
        }
        table
            .folders
            .entry(dir)
            .or_default()
            .insert(name.into(), Row { what, since: now, deadline });
    }

    pub fn take(&self, dir: Ino, name: &str, now: Instant) -> Option<Transient> {
        let mut table = self.0.lock();
        let row = table.folders.get_mut(&dir)?.remove(name)?;
        table.holds(&row, now).then_some(row.what)
    }

    /// Starts afresh the time of the names that lead to a file, which has just been used.
    pub fn renew(&self, dir: Ino, used: Ino, now: Instant) {
        for row in self.0.lock().folders.get_mut(&dir).into_iter().flat_map(BTreeMap::values_mut) {
            if row.what.ino() == Some(used) {
                row.since = now;
            }
        }
    }

    /// Notes a write at or below each of these folders.
    pub fn note_write(&self, dirs: &[Ino], now: Instant) {
        let mut table = self.0.lock();
        dirs.iter().for_each(|dir| _ = table.written.get_mut(dir).map(|last| *last = now));
    }

    /// Ends the names in a folder that has gone. Its scratch is left for upkeep, due at once.
    pub fn end_folder(&self, dir: Ino) {
        if let Some(rows) = self.0.lock().folders.get_mut(&dir) {
            rows.retain(|_, row| matches!(row.what, Transient::Scratch { .. }));
            rows.values_mut().for_each(|row| row.deadline = Deadline::After(Duration::ZERO));
        }
    }

    /// The scratch entries of the classes that pass a test.
    pub fn scratch(&self, wanted: impl Fn(Class) -> bool) -> Vec<(Ino, String, Ino)> {
        let entry = |(dir, name, row): (Ino, &String, &Row)| match row.what {
            Transient::Scratch { ino, class, .. } if wanted(class) => {
                Some((dir, name.clone(), ino))
            }
            _ => None,
        };
        self.0.lock().rows().filter_map(entry).collect()
    }

    pub fn scratch_count(&self) -> usize {
        self.0
            .lock()
            .rows()
            .filter(|(.., row)| matches!(row.what, Transient::Scratch { .. }))
            .count()
    }

    /// The names whose deadline has come or, without a time, all of them.
    pub fn due(&self, now: Option<Instant>) -> Vec<(Ino, String)> {
        let mut table = self.0.lock();
        table.folders.retain(|_, rows| !rows.is_empty());
        let watched = table.rows().filter_map(|(.., row)| match row.deadline {
            Deadline::AfterQuiet(_, dir) => Some((dir, *table.written.get(&dir)?)),
            _ => None,
        });
        table.written = watched.collect();
        let due = table.rows().filter(|(.., row)| now.is_none_or(|now| table.is_due(row, now)));
        due.map(|(dir, name, _)| (dir, name.clone())).collect()
    }

    /// Removes a name if it is still due, unless `is_in_use` keeps what it leads to.
    pub fn expire(
        &self,
        dir: Ino,
        name: &str,
        now: Option<Instant>,
        is_in_use: impl Fn(Ino) -> bool,
    ) -> Option<Transient> {
        let mut table = self.0.lock();
        let row = table.folders.get(&dir)?.get(name)?;
        let is_over =
            now.is_none_or(|now| table.is_due(row, now) && !row.what.ino().is_some_and(is_in_use));
        is_over.then(|| Some(table.folders.get_mut(&dir)?.remove(name)?.what))?
    }
}

impl Transient {
    pub fn ino(&self) -> Option<Ino> {
        match *self {
            Self::Removed(_) | Self::Unresolved => None,
            Self::Alias(ino) | Self::Created(ino) | Self::Scratch { ino, .. } => Some(ino),
        }
    }
}

#[cfg(test)]
#[test]
fn a_name_ends_at_its_deadline_which_writes_put_off_but_scratch_waits_for_upkeep() {
    let (table, start, dir, span) =
        (Transients::default(), Instant::now(), Ino(8), Duration::from_secs(2));
    let at = |seconds| start + Duration::from_secs(seconds);
    let scratch = Transient::Scratch { ino: Ino(24), class: Class::Temporary, path: String::new() };
    table.set(dir, "fixed", Transient::Alias(Ino(16)), Deadline::After(span), start);
    table.set(dir, "sliding", Transient::Alias(Ino(16)), Deadline::AfterQuiet(span, dir), start);
    table.set(dir, "scratch", scratch, Deadline::After(span), start);
    table.note_write(&[dir], at(1));
    let names =
        |now| table.in_folder(dir, now).into_iter().map(|(name, _)| name).collect::<Vec<_>>();
    assert_eq!([names(at(2)), names(at(3))], [vec!["scratch", "sliding"], vec!["scratch"]]);
    assert_eq!(table.due(Some(at(2))).len(), 2);
    assert!(table.expire(dir, "scratch", Some(at(2)), |_| true).is_none());
    assert!(table.expire(dir, "scratch", Some(at(2)), |_| false).is_some());
}
