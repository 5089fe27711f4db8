//! Merging connections, as a set, and keeping the result free of new deadlocks.

use std::collections::BTreeSet;

use super::nodes::ChangedBy;
use super::{Attempt, Conflict};
use crate::document::{Arrows, Connection, Ends, NodeId, Result, dependencies};

impl Attempt<'_> {
    pub(super) fn merge_connections(&mut self) -> Result<()> {
        let mut touched = BTreeSet::from_iter(self.loser.connections_touched_since(self.base));
        // A connection shows only while both of its ends are there.
        for touch in self.loser.touched_since(self.base) {
            if touch.old.is_none() || touch.new.is_none() {
                touched.extend(self.base.connections.at(touch.id));
                touched.extend(self.loser.connections.at(touch.id));
            }
        }
        for &id in &self.left_out.removals {
            touched.extend(self.loser.connections.at(id));
        }
        for ends in touched {
            if !self.left_out.connections.contains(&ends) {
                self.merge_connection(ends)?;
            }
        }
        self.find_cut_connections();
        Ok(())
    }

    /// The end of a connection that the result lacks.
    fn missing_end(&self, ends: Ends) -> Option<NodeId> {
        [ends.start, ends.end].into_iter().find(|&id| self.result.get(id).is_none())
    }

    fn merge_connection(&mut self, ends: Ends) -> Result<()> {
        let [base, winner, loser] =
            [self.base, self.winner, self.loser].map(|side| side.connection(ends));
        let is_as_it_was = |now: &Connection| base.is_some_and(|base| base.says_the_same(now));
        let Some(loser) = loser else {
            // The loser may have removed it only along with a node that stays after all.
            let went_with_a_node =
                [ends.start, ends.end].iter().any(|id| self.left_out.nodes.contains(id))
                    && [ends.start, ends.end].iter().any(|&id| self.loser.get(id).is_none())
                    && self.missing_end(ends).is_none();
            match winner.filter(|_| base.is_some() && !went_with_a_node) {
                Some(winner) if is_as_it_was(winner) => self.result.connections.replace(ends, None),
                Some(_) => self.report(Conflict::Connection { ends }),
                None => {}
            }
            return Ok(());
        };
        if let Some(end) = self.missing_end(ends) {
            if !is_as_it_was(loser) {
                self.report(Conflict::NoEnd { ends, end });
                self.keep_despite_removal(end);
            }
            return Ok(());
        }
        let stays_with_a_node =
            [ends.start, ends.end].iter().any(|id| self.left_out.removals.contains(id));
        match (base, winner) {
            (_, None) if base.is_none() || stays_with_a_node => {
                self.put(loser, loser.label(), loser.arrows())?
            }
            (Some(base), Some(winner)) => self.merge_parts(base, winner, loser)?,
            (None, Some(winner)) if winner.says_the_same(loser) => {}
            (Some(_), None) if is_as_it_was(loser) => {}
            _ => self.report(Conflict::Connection { ends }),
        }
        Ok(())
    }

    fn put(&mut self, model: &Connection, label: &str, arrows: Arrows) -> Result<()> {
        let new = self.result.new_connection(Some(model), model.ends, label, arrows)?;
        self.result.connections.replace(model.ends, Some(new));
        Ok(())
    }

    /// Takes the label, the arrows and the style from whichever side changed each.
    fn merge_parts(
        &mut self,
        base: &Connection,
        winner: &Connection,
        loser: &Connection,
    ) -> Result<()> {
        let label = ChangedBy::of(base.label(), winner.label(), loser.label());
        let arrows = ChangedBy::of(base.arrows(), winner.arrows(), loser.arrows());
        let style = ChangedBy::of(&base.slots, &winner.slots, &loser.slots);
        if label == ChangedBy::Both || arrows == ChangedBy::Both {
            self.report(Conflict::Connection { ends: base.ends });
        }
        if ![label, arrows, style].contains(&ChangedBy::Loser) {
            return Ok(());
        }
        let source = |changed_by| if changed_by == ChangedBy::Loser { loser } else { winner };
        self.put(source(style), source(label).label(), source(arrows).arrows())
    }

    /// Leaves out the removal of a node that one of the winner's connections needs.
    fn find_cut_connections(&mut self) {
        let removed = self.result.touched_since(self.winner).filter(|touch| touch.new.is_none());
        let at_removed = removed.flat_map(|touch| self.result.connections.at(touch.id));
        let cut: Vec<_> =
            at_removed.filter(|&ends| self.winner.connection(ends).is_some()).collect();
        for ends in cut {
            if let Some(end) = self.missing_end(ends) {
                self.report(Conflict::NoEnd { ends, end });
                self.next_left_out.nodes.insert(end);
            }
        }
    }

    /// Leaves out the dependencies, or else the moves, that close a cycle which neither side has.
    pub(super) fn check_deadlocks(&mut self) {
        let mut new = dependencies::newly_deadlocked(self.winner, &self.result);
        if !new.is_empty() {
            let known = dependencies::deadlocked(self.loser);
            new.retain(|ends| !known.contains(ends));
        }
        let is_the_losers =
            |ends: &&Ends| !self.winner.connection(**ends).is_some_and(Connection::is_dependency);
        if let Some(&ends) = new.iter().rfind(is_the_losers) {
            self.report(Conflict::Deadlock { ends });
            self.next_left_out.connections.insert(ends);
            return;
        }
        for ends in new {
            self.report(Conflict::Deadlock { ends });
            let above = [ends.start, ends.end].into_iter().flat_map(|id| self.result.lineage(id));
            let moved = above.map(|node| node.id).filter(|id| self.movers.contains(id));
            self.next_left_out.nodes.extend(moved);
        }
    }
}
