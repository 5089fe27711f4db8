//! Which entries of a history an undo takes back.

use std::collections::HashSet;

use jiff::Timestamp;

use super::session::Session;
use super::since::first_since;
use super::touches::{concerns, key};
use super::{Author, Entry, Error, Result, Revision, Seq};
use crate::document::NodeId;
use crate::store::Key;
use crate::store::history::Kind;

/// What an undo takes back.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// Our last step that has not been taken back.
    Step,
    /// The last change of that step.
    Change,
    /// The change that made this revision.
    Revision(Revision),
    /// Just this version, which may be an undo.
    Version(Seq),
    /// All of our changes from then on.
    Since(Timestamp),
}

fn is_by(author: Option<&Author>, entry: &Entry) -> bool {
    author.is_none_or(|author| author.has_made(entry))
}

/// The first and the last of entries that follow each other.
pub(super) type Range = [Seq; 2];

fn covers([first, last]: Range, seq: Seq) -> bool {
    (first..=last).contains(&seq)
}

impl Session<'_> {
    /// What an undo of the whole map takes back, the newest first. With an author, it is only theirs.
    pub(super) fn ranges(&self, reach: Reach, by: Option<&Author>) -> Result<Vec<Range>> {
        let entries = self.history.newest_first();
        Ok(match reach {
            Reach::Step | Reach::Change => {
                last_not_undone(entries, reach, by).into_iter().collect()
            }
            Reach::Revision(revision) => {
                let undos = self.undone_after(Seq::default());
                let is_undone = |entry: &Entry| undos.iter().any(|undo| covers(*undo, entry.seq));
                let named = entries.filter(|entry| {
                    entry.revision() == revision
                        && is_by(by, entry)
                        && !matches!(entry.kind, Kind::First | Kind::Created)
                });
                // An undo may have made the same bytes again, but it is seldom what is meant.
                let meant =
                    named.min_by_key(|entry| (!entry.kind.can_be_undone(), is_undone(entry)));
                meant.map(|entry| [entry.seq; 2]).into_iter().collect()
            }
            Reach::Version(seq) => vec![[seq; 2]],
            Reach::Since(time) => {
                let first = first_since(&self.history, time, self.began);
                if first.at_most < first.at_least {
                    return Err(Error::ClockWasWrong);
                }
                ours_since(entries, first.at_least, by)?
            }
        })
    }

    /// The steps or the changes that did something in a branch and have not been taken back there, the newest first.
    pub(super) fn ranges_in(
        &self,
        top: NodeId,
        reach: Reach,
        by: Option<&Author>,
    ) -> Result<impl Iterator<Item = Range>> {
        let document = self.current()?.snapshot.document.clone();
        let mut nodes: HashSet<Key> =
            document.walk(Some(top)).map(|(_, node)| key(node.id)).collect();
        let around: HashSet<Key> = document.lineage(top).map(|node| key(node.id)).collect();
        let mut undone = Vec::<Range>::new();
        Ok(self.history.newest_first().filter_map(move |entry| {
            let is_in_branch =
                self.touches_of(&entry).is_some_and(|touches| concerns(&touches, &mut nodes));
            undone.retain(|[first, _]| *first <= entry.seq);
            if undone.iter().any(|range| covers(*range, entry.seq)) {
                return None;
            }
            if entry.within.is_none_or(|top| around.contains(&top)) {
                undone.extend(entry.undone());
            }
            let first = if reach == Reach::Step { entry.step } else { entry.seq };
            (is_in_branch && entry.kind.can_be_undone() && is_by(by, &entry))
                .then_some([first, entry.seq])
        }))
    }

    /// What the undos after a version took back, unless they kept to a branch or were taken back themselves.
    pub(super) fn undone_after(&self, after: Seq) -> Vec<Range> {
        let mut undos = Vec::<Range>::new();
        for entry in self.history.newest_first().take_while(|entry| entry.seq > after) {
            if entry.within.is_none() && !undos.iter().any(|later| covers(*later, entry.seq)) {
                undos.extend(entry.undone());
            }
        }
        undos
    }
}

/// The first and the last entry of what the next undo takes back.
fn last_not_undone(
    entries: impl Iterator<Item = Entry>,
    reach: Reach,
    by: Option<&Author>,
) -> Option<Range> {
    let mut undone: Vec<Range> = Vec::new();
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
        } else if entry.kind.can_be_undone() && is_by(by, &entry) {
            return Some([if reach == Reach::Step { entry.step } else { limit }, limit]);
        }
        undone.extend(
            entry
                .undone()
                .iter()
                .filter(|[first, _]| *first > Seq::default() && entry.within.is_none()),
        );
    }
    None
}

/// The first and the last entry of each run of ours from an entry on, the newest first.
pub(super) fn ours_since(
    entries: impl Iterator<Item = Entry>,
    since: Seq,
    by: Option<&Author>,
) -> Result<Vec<Range>> {
    let (mut runs, mut later) = (Vec::<Range>::new(), None::<Entry>);
    for entry in entries {
        let is_in_a_run =
            later.as_ref().zip(runs.last()).is_some_and(|(later, [first, _])| later.seq == *first);
        // Only within a step is it known whose the versions are that have been thinned.
        let has_gap = later
            .take()
            .is_some_and(|later| later.seq != entry.seq.next() && later.step != entry.step);
        if entry.seq < since {
            break;
        } else if has_gap {
            return Err(Error::Thinned);
        }
        if entry.kind.is_ours() && entry.kind != Kind::Created && is_by(by, &entry) {
            match runs.last_mut().filter(|_| is_in_a_run) {
                Some([first, _]) => *first = entry.seq,
                None => runs.push([entry.seq; 2]),
            }
        }
        later = Some(entry);
    }
    Ok(runs)
}
