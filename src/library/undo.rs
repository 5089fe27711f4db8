//! Going back in a map's history. That adds a version and removes none.

use std::sync::Arc;

use jiff::Timestamp;

use super::apply::{NewPackage, RecordAs, checked};
use super::session::{Purpose, Session};
use super::{Entry, Error, Map, Result, Revision, Seq};
use crate::document::{self, Document, Edit};
use crate::store::history::Kind;
use crate::store::{self, Intention};

/// What an undo takes back.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// Our last step that has not been taken back.
    Step,
    /// The last change of that step.
    Change,
    /// The change that made this revision.
    Revision(Revision),
    /// All of our changes from then on.
    Since(Timestamp),
}

/// Entries that follow each other, by the version before them and the last of them.
struct Run {
    before: Entry,
    last: Entry,
}

impl Map {
    /// Takes back changes, and keeps all others.
    pub fn undo(&self, reach: Reach) -> Result<Option<Entry>> {
        self.going_back(|session| {
            let runs = session.runs(reach)?;
            let [newest, oldest] =
                [runs.first(), runs.last()].map(|run| run.ok_or(Error::NothingToUndo));
            let (newest, oldest) = (newest?, oldest?);
            let record_as = RecordAs {
                kind: Kind::Undo,
                undoes: Some([oldest.before.seq.next(), newest.last.seq]),
                aim: Some((oldest.before.clone(), session.document(&oldest.before)?)),
            };
            let (_, edits, after) = session.rehearse_undo(&runs)?;
            match session.current() {
                Ok(current) => session.commit(&current, &edits.into(), &record_as).map(drop),
                Err(_) if runs.len() == 1 => session.bring_back(&oldest.before, None, &record_as),
                Err(_) => session.bring_back(&newest.before, Some(&after), &record_as),
            }
        })
    }

    /// The map as it is, and as that undo would leave it.
    pub fn preview_undo(&self, reach: Reach) -> Result<(Arc<Document>, Document)> {
        self.session(Purpose::Look, |session| {
            session.rehearse_undo(&session.runs(reach)?).map(|(now, _, after)| (now, after))
        })
    }

    /// Makes the map what it was, even if it is gone or can no longer be read.
    pub fn restore(&self, entry: &Entry) -> Result<Option<Entry>> {
        let mut has_waited = false;
        self.going_back(|session| {
            let with = session.document(entry)?;
            let record_as = RecordAs {
                kind: Kind::Restore,
                undoes: None,
                aim: Some((entry.clone(), with.clone())),
            };
            match session.current() {
                Ok(current) => {
                    session.commit(&current, &Edit::Replace { with }.into(), &record_as).map(drop)
                }
                // The app may be in the middle of a save.
                Err(error) if error.may_pass() && !std::mem::replace(&mut has_waited, true) => {
                    std::thread::sleep(std::time::Duration::from_millis(500));
                    Err(error)
                }
                Err(_) if !session.package.exists() => session.bring_back(entry, None, &record_as),
                Err(
                    Error::Document(_)
                    | Error::Store(store::Error::Damaged(_) | store::Error::TooLarge(_)),
                ) => {
                    let (path, now) =
                        (&session.package.path, session.began.strftime("%Y-%m-%d %H.%M.%S"));
                    let name = path.file_name().unwrap_or_default().to_string_lossy();
                    let shape = session.package.shape;
                    let aside = format!(
                        "{} (damaged {now}){}",
                        shape.stem(&name).unwrap_or(&name),
                        shape.extension
                    );
                    store::folder::rename(path, &path.with_file_name(aside))?;
                    session.bring_back(entry, None, &record_as)
                }
                Err(error) => Err(error),
            }
        })
    }

    /// Runs `work`, and gives the entry that it added, if any.
    pub(super) fn going_back(
        &self,
        mut work: impl FnMut(&mut Session<'_>) -> Result<()>,
    ) -> Result<Option<Entry>> {
        self.patiently(Intention::Change, |session| {
            let last = session.history.last().map(|entry| entry.seq);
            work(session)?;
            Ok(session.history.last().filter(|entry| Some(entry.seq) != last).cloned())
        })
    }
}

impl Session<'_> {
    /// What the undo takes back, the newest first.
    fn runs(&self, reach: Reach) -> Result<Vec<Run>> {
        let entries = self.history.newest_first();
        let ranges = match reach {
            Reach::Step | Reach::Change => last_not_undone(entries, reach).into_iter().collect(),
            Reach::Revision(revision) => {
                // An undo may have made the same bytes again, but it is seldom what is meant.
                let named = entries.filter(|entry| {
                    entry.revision() == revision
                        && !matches!(entry.kind, Kind::First | Kind::Created)
                });
                named
                    .min_by_key(|entry| !entry.kind.can_be_undone())
                    .map(|entry| [entry.seq; 2])
                    .into_iter()
                    .collect()
            }
            Reach::Since(time) => ours_since(entries, time)?,
        };
        let entry = |seq| self.history.entry(seq)?.ok_or(Error::Thinned);
        let run = |[first, last]: [Seq; 2]| {
            Ok(Run { before: entry(first.previous())?, last: entry(last)? })
        };
        ranges.into_iter().map(run).collect()
    }

    /// The map as it is or last was, the edits that take the runs back, and their result.
    fn rehearse_undo(&self, runs: &[Run]) -> Result<(Arc<Document>, Vec<Edit>, Document)> {
        let newest = &runs.first().ok_or(Error::NothingToUndo)?.last;
        let was_deleted =
            !self.package.exists() && self.history.last().is_some_and(|last| last.deleted);
        let now = match self.current() {
            Ok(current) if newest.deleted && current.snapshot.document.node_count() > 0 => {
                return Err(Error::Vanished);
            }
            Ok(current) => current.snapshot.document.clone(),
            Err(_) if newest.deleted && !self.package.exists() => self.document(newest)?,
            Err(_) if was_deleted || !self.package.exists() => return Err(Error::Vanished),
            Err(error) => return Err(error),
        };
        let reverse = |Run { before, last }: &Run| {
            Ok(match (last.deleted, self.document(before)?) {
                (true, with) if last == newest => Edit::Replace { with },
                (_, before) => Edit::TakeBack { before, after: self.document(last)? },
            })
        };
        let edits = runs.iter().map(reverse).collect::<Result<Vec<_>>>()?;
        match checked(&now, &edits) {
            Err(Error::Edit {
                index,
                cause: document::Error::Conflict(what) | document::Error::Merge { cause: what, .. },
            }) if index < runs.len() => {
                let later = self
                    .first_in_the_way(&runs[index].last, &edits[..=index])
                    .filter(|_| index == 0);
                let by = later.map_or_else(String::new, |later| {
                    format!(", by {} ({})", later.revision(), later.summary)
                });
                Err(document::Error::Conflict(what + &by).into())
            }
            after => Ok((now, edits, after?)),
        }
    }

    /// A version after `last` that is in conflict with the edits, where the one before it is not.
    fn first_in_the_way(&self, last: &Entry, edits: &[Edit]) -> Option<Entry> {
        let mut later: Vec<_> =
            self.history.newest_first().take_while(|entry| entry.seq > last.seq).collect();
        let is_in_conflict = |entry: &Entry| {
            self.document(entry).is_ok_and(|document| checked(&document, edits).is_err())
        };
        later.truncate(later.partition_point(is_in_conflict));
        later.pop()
    }

    /// Makes the package as it was in `entry`, or with an `edited` document.
    fn bring_back(
        &mut self,
        entry: &Entry,
        edited: Option<&Document>,
        record_as: &RecordAs,
    ) -> Result<()> {
        let manifest = self.history.manifest(entry.manifest)?;
        let members = manifest
            .members
            .into_iter()
            .map(|(name, digest)| Ok((name, self.history.get(digest)?)))
            .collect::<Result<Vec<_>>>()?;
        store::folder::create_all(self.package.path.parent().unwrap_or(&self.package.path))?;
        let bytes = edited.map_or_else(
            || self.bytes(entry),
            |document| Ok(document.format().encode(document)?),
        )?;
        let main = self.document(entry)?.format().main_member();
        let new = NewPackage { container: manifest.container, main, bytes, members };
        self.create(&new, record_as, "brought the map back".into())
    }
}

/// The first and the last entry of what the next undo takes back.
fn last_not_undone(entries: impl Iterator<Item = Entry>, reach: Reach) -> Option<[Seq; 2]> {
    let mut undone: Vec<[Seq; 2]> = Vec::new();
    for entry in entries {
        undone.retain(|[first, _]| *first <= entry.seq);
        let mut limit = entry.seq;
        while let Some([first, _]) = undone
            .iter()
            .find(|[first, last]| limit >= entry.step && (*first..=*last).contains(&limit))
        {
            limit = first.previous();
        }
        if entry.step > limit {
            continue;
        } else if entry.kind.can_be_undone() {
            return Some([if reach == Reach::Step { entry.step } else { limit }, limit]);
        }
        undone.extend(entry.undoes.filter(|[first, _]| *first > Seq::default()));
    }
    None
}

/// The first and the last entry of each run of ours from a time on, the newest first.
fn ours_since(entries: impl Iterator<Item = Entry>, time: Timestamp) -> Result<Vec<[Seq; 2]>> {
    let (mut runs, mut later) = (Vec::<[Seq; 2]>::new(), None::<Entry>);
    for entry in entries {
        let is_in_a_run =
            later.as_ref().zip(runs.last()).is_some_and(|(later, [first, _])| later.seq == *first);
        // Only within a step is it known whose the versions are that have been thinned.
        let has_gap = later
            .take()
            .is_some_and(|later| later.seq != entry.seq.next() && later.step != entry.step);
        if entry.time < time {
            break;
        } else if has_gap {
            return Err(Error::Thinned);
        }
        if entry.kind.is_ours() && entry.kind != Kind::Created {
            match runs.last_mut().filter(|_| is_in_a_run) {
                Some([first, _]) => *first = entry.seq,
                None => runs.push([entry.seq; 2]),
            }
        }
        later = Some(entry);
    }
    Ok(runs)
}
