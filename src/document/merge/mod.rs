//! The three-way merge. An outline's save, undo and every other joining of two versions call it.
//!
//! It makes the changes that lead from the base to one side in the other side, the winner. A change
//! that is in conflict with one of the winner's is left out and listed. Nodes match by ID.
//!
//! Some conflicts show only in the result, such as a node without its parent. The merge then marks
//! the changes that caused them, and starts again without those.

mod conflict;
mod connections;
mod extras;
mod lines;
mod nodes;
mod structure;
mod tags;

use std::collections::{BTreeSet, HashSet};

pub use conflict::{Conflict, Side, Thing};
pub use extras::Extra;

use super::diff::{self, Trailing};
use super::edit::Pending;
use super::{Document, Ends, Error, NodeId, Result};

/// What a caller wants done about conflicts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OnConflict {
    Refuse,
    Prefer(Side),
}

/// The result of a merge. It has the winner's value wherever there is a conflict.
pub struct Merged {
    pub document: Document,
    pub conflicts: Vec<Conflict>,
}

/// Changes of the losing side that are not to be made.
#[derive(Clone, Default, PartialEq)]
struct LeftOut {
    nodes: HashSet<NodeId>,
    connections: HashSet<Ends>,
}

/// One attempt at the result.
struct Attempt<'a> {
    base: &'a Document,
    winner: &'a Document,
    loser: &'a Document,
    winning_side: Side,
    trailing: Trailing,
    left_out: &'a LeftOut,
    /// What the next attempt is to leave out. If that is no more than this one did, it is the last.
    next_left_out: LeftOut,
    conflicts: BTreeSet<Conflict>,
    result: Document,
    /// The nodes that the loser added or moved, and that the result has in the loser's place.
    movers: HashSet<NodeId>,
}

/// Joins what `ours` and `theirs` have each changed since `base`.
pub fn merge(
    base: &Document,
    ours: &Document,
    theirs: &Document,
    winning_side: Side,
) -> Result<Merged> {
    match winning_side {
        Side::Ours => merge_into(ours, base, theirs, winning_side, Trailing::Last),
        Side::Theirs => merge_into(theirs, base, ours, winning_side, Trailing::Last),
    }
}

impl Document {
    /// This document as "ours" in a merge.
    pub(super) fn merged(&self, base: &Self, theirs: &Self, choice: OnConflict) -> Result<Self> {
        match choice {
            OnConflict::Prefer(side) => Ok(merge(base, self, theirs, side)?.document),
            OnConflict::Refuse => {
                merge(base, self, theirs, Side::Ours)?.unless_in_conflict([self, base, theirs])
            }
        }
    }

    /// This document without the change that led from `before` to `after`.
    pub(super) fn without_change(&self, before: &Self, after: &Self) -> Result<Self> {
        merge_into(self, after, before, Side::Ours, Trailing::AfterPrevious)?
            .unless_in_conflict([self, after, before])
    }
}

impl Merged {
    fn unless_in_conflict(self, versions: [&Document; 3]) -> Result<Document> {
        match self.conflicts.into_iter().next() {
            Some(conflict) => Err(Error::Merge { cause: conflict.describe(versions), conflict }),
            None => Ok(self.document),
        }
    }
}

fn merge_into(
    winner: &Document,
    base: &Document,
    loser: &Document,
    winning_side: Side,
    trailing: Trailing,
) -> Result<Merged> {
    if winner == base {
        return Ok(Merged { document: loser.clone(), conflicts: Vec::new() });
    }
    if loser == base || loser == winner {
        return Ok(Merged { document: winner.clone(), conflicts: Vec::new() });
    }
    check_formats(winner, base, loser)?;
    let mut left_out = LeftOut::default();
    let mut conflicts = BTreeSet::new();
    loop {
        let mut attempt = Attempt {
            base,
            winner,
            loser,
            winning_side,
            trailing,
            left_out: &left_out,
            next_left_out: left_out.clone(),
            conflicts,
            result: winner.clone(),
            movers: HashSet::new(),
        };
        attempt.run()?;
        if attempt.next_left_out == left_out {
            return attempt.finish();
        }
        conflicts = attempt.conflicts;
        left_out = attempt.next_left_out;
    }
}

/// The slots of one format or version mean nothing in another.
fn check_formats(winner: &Document, base: &Document, loser: &Document) -> Result<()> {
    let cause = if !winner.is_of_format_of(base) || !winner.is_of_format_of(loser) {
        "the app has converted the map to another format"
    } else if base.capabilities != loser.capabilities {
        "the map has been edited since its format was upgraded"
    } else {
        return Ok(());
    };
    Err(Error::Conflict(cause.into()))
}

impl Attempt<'_> {
    fn run(&mut self) -> Result<()> {
        let differences = diff::between(self.base, self.loser);
        self.merge_settings()?;
        self.merge_tag_list();
        self.merge_nodes()?;
        self.merge_structure(&differences)?;
        self.merge_connections()?;
        if self.next_left_out == *self.left_out {
            self.check_deadlocks();
        }
        Ok(())
    }

    /// Gives the result the checks and the placement that any other change gets.
    fn finish(mut self) -> Result<Merged> {
        self.check_all_are_reached()?;
        self.define_tags_in_use()?;
        let pending = Pending::placing(self.crowded_movers());
        if let Some(main) = self.winner.roots.first().and_then(|&id| self.winner.get(id))
            && self.result.roots.is_empty()
            && self.result.blank.is_none()
        {
            self.result.leave_blank_like(main)?;
        }
        self.result.tidy(self.winner, pending)?;
        Ok(Merged { document: self.result, conflicts: self.conflicts.into_iter().collect() })
    }

    fn report(&mut self, conflict: Conflict) {
        self.conflicts.insert(conflict);
    }
}
