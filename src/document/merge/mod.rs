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
pub use extras::{Extra, unshown_changes};
pub use lines::{changed_half_lines, merge as merge_lines};

use super::diff::{self, Difference, Trailing};
use super::edit::Pending;
use super::{Document, Ends, Error, NodeId, Result, Touch};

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

/// Changes that are not to be made. Those of nodes and of connections are the loser's.
#[derive(Clone, Default, PartialEq)]
struct LeftOut {
    nodes: HashSet<NodeId>,
    connections: HashSet<Ends>,
    /// Nodes that stay although the winner removed them, as [`Removals::GiveWay`] has it.
    removals: BTreeSet<NodeId>,
}

/// What becomes of a node that the winner removed and the loser changed.
#[derive(Clone, Copy, PartialEq)]
enum Removals {
    Stand,
    GiveWay,
}

/// How a merge is to be made.
#[derive(Clone, Copy)]
struct Terms<'a> {
    winning_side: Side,
    trailing: Trailing,
    removals: Removals,
    /// The only nodes whose changes are to be made.
    only: Option<&'a HashSet<NodeId>>,
}

/// One attempt at the result.
struct Attempt<'a> {
    base: &'a Document,
    winner: &'a Document,
    loser: &'a Document,
    terms: Terms<'a>,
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
    merge_sides(base, ours, theirs, winning_side, Removals::Stand)
}

/// As [`merge`], but a node that either side changed outlives its removal by the other.
pub fn merge_keeping_changed_nodes(
    base: &Document,
    ours: &Document,
    theirs: &Document,
    winning_side: Side,
) -> Result<Merged> {
    merge_sides(base, ours, theirs, winning_side, Removals::GiveWay)
}

fn merge_sides(
    base: &Document,
    ours: &Document,
    theirs: &Document,
    winning_side: Side,
    removals: Removals,
) -> Result<Merged> {
    let terms = Terms { winning_side, trailing: Trailing::Last, removals, only: None };
    match winning_side {
        Side::Ours => merge_into(ours, base, theirs, terms),
        Side::Theirs => merge_into(theirs, base, ours, terms),
    }
}

/// `now` without the change that led from `before` to `after`, or without what it did to `only` some nodes.
pub fn take_back(
    now: &Document,
    before: &Document,
    after: &Document,
    only: Option<&HashSet<NodeId>>,
) -> Result<Merged> {
    let terms = Terms {
        winning_side: Side::Ours,
        trailing: Trailing::AfterPrevious,
        removals: Removals::Stand,
        only,
    };
    merge_into(now, after, before, terms)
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

    /// As [`take_back`], but a conflict is an error.
    pub(super) fn without_change(
        &self,
        before: &Self,
        after: &Self,
        only: Option<&HashSet<NodeId>>,
    ) -> Result<Self> {
        take_back(self, before, after, only)?.unless_in_conflict([self, after, before])
    }
}

impl LeftOut {
    /// All of the loser's changes but those of some nodes. A connection goes with its start, and with
    /// an end that comes or goes.
    fn all_but(only: &HashSet<NodeId>, base: &Document, loser: &Document) -> Self {
        let mut left_out = Self::default();
        let mut connections = HashSet::<Ends>::from_iter(loser.connections_touched_since(base));
        for Touch { id, .. } in loser.touched_since(base).filter(|touch| !only.contains(&touch.id))
        {
            left_out.nodes.insert(id);
            connections.extend(base.connections.at(id).chain(loser.connections.at(id)));
        }
        let comes_or_goes =
            |id: NodeId| only.contains(&id) && base.get(id).is_some() != loser.get(id).is_some();
        connections.retain(|ends| !only.contains(&ends.start) && !comes_or_goes(ends.end));
        Self { connections, ..left_out }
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
    terms: Terms<'_>,
) -> Result<Merged> {
    if winner == base && terms.only.is_none() {
        return Ok(Merged { document: loser.clone(), conflicts: Vec::new() });
    }
    if loser == base || loser == winner {
        return Ok(Merged { document: winner.clone(), conflicts: Vec::new() });
    }
    check_formats(winner, base, loser)?;
    let mut left_out =
        terms.only.map(|only| LeftOut::all_but(only, base, loser)).unwrap_or_default();
    let mut conflicts = BTreeSet::new();
    loop {
        let mut attempt = Attempt {
            base,
            winner,
            loser,
            terms,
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
        let mut differences = diff::between(self.base, self.loser);
        differences.extend(self.left_out.removals.iter().copied().map(Difference::Added));
        if self.terms.only.is_none() {
            self.merge_settings()?;
            self.merge_tag_list();
        }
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

    /// Has the next attempt keep a node that the winner removed, if the terms allow. It says whether they do.
    fn keep_despite_removal(&mut self, id: NodeId) -> bool {
        let is_kept = self.terms.removals == Removals::GiveWay
            && self.winner.get(id).is_none()
            && self.base.get(id).is_some()
            && self.loser.get(id).is_some()
            && !self.left_out.nodes.contains(&id);
        self.next_left_out.removals.extend(is_kept.then_some(id));
        is_kept
    }

    fn report(&mut self, conflict: Conflict) {
        self.conflicts.insert(conflict);
    }
}
