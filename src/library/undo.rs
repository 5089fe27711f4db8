//! Taking back changes. That adds a version and removes none.

use std::collections::HashSet;
use std::sync::Arc;

use super::apply::checked;
use super::commit::RecordAs;
use super::reach::Range;
use super::session::{Purpose, Session};
use super::touches::key;
use super::{Author, Entry, Error, Map, Reach, Result};
use crate::document::merge::take_back;
use crate::document::{self, Document, Edit, NodeId, Parent, diff};
use crate::store::history::Kind;

/// Entries that follow each other, by the version before them and the last of them.
struct Run {
    before: Entry,
    last: Entry,
}

/// An undo that has been tried.
struct Rehearsed {
    /// The newest comes first.
    runs: Vec<Run>,
    edits: Vec<Edit>,
    /// The map as it is, or as it last was.
    now: Arc<Document>,
    after: Document,
    /// The top of its branch, if it leaves out what the runs did elsewhere.
    within: Parent,
}

impl Map {
    /// Takes back changes, or what they did in a branch, and keeps all others. With an author, it takes
    /// back only theirs.
    pub fn undo(&self, branch: Parent, reach: Reach, by: Option<&Author>) -> Result<Option<Entry>> {
        self.going_back(|session| {
            // It is chosen first, since the merge of a stale save is not what its caller has in mind.
            let chosen = session.rehearse_undo(branch, reach, by)?;
            session.mend()?;
            let Rehearsed { runs, edits, after, within, .. } = chosen;
            let (Some(newest), Some(oldest)) = (runs.first(), runs.last()) else {
                return Err(Error::NothingToUndo);
            };
            let whole_runs = runs.iter().filter(|_| within.is_none());
            let parts = runs.iter().filter(|_| by.is_some() && runs.len() > 1);
            let record_as = RecordAs {
                parts: parts.map(|run| [run.before.seq.next(), run.last.seq]).collect(),
                undoes: Some([oldest.before.seq.next(), newest.last.seq]),
                aim: Some(session.past(&oldest.before)?),
                members: whole_runs
                    .filter_map(|run| session.member_changes(&run.last, &run.before))
                    .collect(),
                within: within.map(key),
                ..RecordAs::of(Kind::Undo)
            };
            match session.current() {
                Ok(current) => session.commit(&current, &edits.into(), &record_as).map(drop),
                Err(_) if runs.len() == 1 => session.bring_back(&oldest.before, None, &record_as),
                Err(_) => session.bring_back(&newest.before, Some(&after), &record_as),
            }
        })
    }

    /// The map as it is, and as that undo would leave it.
    pub fn preview_undo(
        &self,
        branch: Parent,
        reach: Reach,
        by: Option<&Author>,
    ) -> Result<(Arc<Document>, Document)> {
        self.session(Purpose::Look, |session| {
            session.rehearse_undo(branch, reach, by).map(|undo| (undo.now, undo.after))
        })
    }
}

impl Session<'_> {
    fn rehearse_undo(
        &self,
        branch: Parent,
        reach: Reach,
        by: Option<&Author>,
    ) -> Result<Rehearsed> {
        let Some(top) = branch else { return self.rehearse(self.ranges(reach, by)?, None) };
        let choices: Box<dyn Iterator<Item = Vec<Range>>> = match reach {
            Reach::Step | Reach::Change => {
                Box::new(self.ranges_in(top, reach, by)?.map(|range| vec![range]))
            }
            _ => Box::new([self.ranges(reach, by)?].into_iter()),
        };
        for ranges in choices {
            let undo = self.rehearse(ranges.clone(), branch)?;
            if undo.after != *undo.now {
                // If nothing was done elsewhere, it is an undo like any other.
                let is_all = |whole: &Rehearsed| {
                    let is_restyled = || !diff::restyled(&whole.after, &undo.after).is_empty();
                    diff::between(&whole.after, &undo.after).is_empty() && !is_restyled()
                };
                return Ok(self.rehearse(ranges, None).ok().filter(is_all).unwrap_or(undo));
            }
        }
        Err(Error::NothingToUndo)
    }

    fn run(&self, [first, last]: Range) -> Result<Run> {
        let entry = |seq| self.history.entry(seq)?.ok_or(Error::Thinned);
        Ok(Run { before: entry(first.previous())?, last: entry(last)? })
    }

    fn rehearse(&self, ranges: Vec<Range>, branch: Parent) -> Result<Rehearsed> {
        let runs = ranges.into_iter().map(|range| self.run(range)).collect::<Result<Vec<_>>>()?;
        let newest = &runs.first().ok_or(Error::NothingToUndo)?.last;
        let now = self.undone_from(newest)?;
        let reverse = |run: &Run| {
            if run.last.deleted && run.last == *newest {
                return Ok(Edit::Replace { with: self.document(&run.before)? });
            }
            let [before, after] = self.without_earlier_undos(run)?;
            let only = branch.map(|top| branch_nodes(top, &now, &before, &after));
            Ok(Edit::TakeBack { before, after, only })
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
            after => Ok(Rehearsed { after: after?, runs, edits, now, within: branch }),
        }
    }

    /// The document that an undo of this entry starts from: the map, or what it last held.
    fn undone_from(&self, newest: &Entry) -> Result<Arc<Document>> {
        match self.current() {
            Ok(current) if newest.deleted && current.snapshot.document.node_count() > 0 => {
                Err(Error::Vanished)
            }
            Ok(current) => Ok(self
                .plan_mend()
                .map_or(current.snapshot.document.clone(), |mended| mended.document)),
            Err(error) if self.package.exists() => Err(error),
            Err(_) if newest.deleted => self.document(newest),
            Err(_) => Err(Error::Vanished),
        }
    }

    /// The versions before and after a run, without the earlier steps that have been taken back since.
    /// Otherwise, taking back the run could bring those back.
    fn without_earlier_undos(&self, run: &Run) -> Result<[Arc<Document>; 2]> {
        let mut versions = [self.document(&run.before)?, self.document(&run.last)?];
        let mut ranges = self.undone_after(run.last.seq);
        ranges.retain(|[_, last]| *last <= run.before.seq);
        ranges.sort();
        let earlier = ranges.into_iter().rev().filter_map(|range| self.run(range).ok());
        // A longer run may hold outside saves, which were not taken back.
        for earlier in earlier.filter(|earlier| earlier.last.step <= earlier.before.seq.next()) {
            let (before, after) = (self.document(&earlier.before)?, self.document(&earlier.last)?);
            for version in &mut versions {
                if let Ok(merged) = take_back(version, &before, &after, None) {
                    *version = Arc::new(merged.document);
                }
            }
        }
        Ok(versions)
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
}

/// The nodes that are in a branch now, before a change or after it.
fn branch_nodes(
    top: NodeId,
    now: &Document,
    before: &Document,
    after: &Document,
) -> HashSet<NodeId> {
    let walks = [now, before, after].into_iter().flat_map(|document| document.walk(Some(top)));
    let mut nodes: HashSet<_> = walks.map(|(_, node)| node.id).collect();
    // A first child takes over the task of its parent, which has to get it back.
    let parent = after.get(top).and_then(|node| node.parent);
    nodes.extend(parent.filter(|&id| before.get(id).is_some_and(|node| node.is_leaf())));
    nodes
}
