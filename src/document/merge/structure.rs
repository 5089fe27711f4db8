//! Merging where nodes hang, and in what order.

use std::collections::{BTreeSet, HashSet};

use super::{Attempt, Conflict, Thing};
use crate::document::diff::{self, Difference};
use crate::document::{Error, Node, NodeId, Parent, Result, Tasks};

/// The node that a difference adds, removes or moves.
fn rearranged(difference: &Difference) -> Option<NodeId> {
    match *difference {
        Difference::Added(id) | Difference::Removed(id) | Difference::Moved(id) => Some(id),
        _ => None,
    }
}

impl Attempt<'_> {
    /// `differences` are the loser's changes.
    pub(super) fn merge_structure(&mut self, differences: &[Difference]) -> Result<()> {
        let mut parents = BTreeSet::<Parent>::new();
        for id in differences.iter().filter_map(rearranged) {
            if !self.left_out.nodes.contains(&id) {
                self.merge_parent(id)?;
                let sides = [self.winner, self.loser].into_iter();
                parents.extend(sides.filter_map(|side| Some(side.get(id)?.parent)));
            }
        }
        for parent in parents {
            self.merge_order(parent)?;
        }
        self.find_orphans();
        self.find_tasks_with_children();
        Ok(())
    }

    fn merge_parent(&mut self, id: NodeId) -> Result<()> {
        let [base, winner, loser] =
            [self.base, self.winner, self.loser].map(|side| side.get(id).map(|node| node.parent));
        let has_winner_moved_it = winner.is_some() && winner != base;
        match loser {
            None if has_winner_moved_it => {
                let by = self.terms.winning_side.other();
                self.report(Conflict::Removed { node: id, by, thing: Thing::Parent });
                self.next_left_out.nodes.insert(id);
            }
            Some(_) if has_winner_moved_it && loser != base && loser != winner => {
                self.report(Conflict::Changed { node: id, thing: Thing::Parent });
            }
            Some(parent) if !has_winner_moved_it && self.result.get(id).is_some() => {
                let mut node = self.result.node(id)?.clone();
                let left = std::mem::replace(&mut node.parent, parent);
                if left != parent {
                    self.result.editing().reparent(
                        &self.result,
                        &mut node,
                        left,
                        self.loser.get(id),
                    )?;
                    self.result.nodes.insert(node);
                }
                self.movers.insert(id);
            }
            _ => {}
        }
        Ok(())
    }

    fn merge_order(&mut self, parent: Parent) -> Result<()> {
        if parent.is_some_and(|id| self.result.get(id).is_none()) {
            return Ok(());
        }
        let [current, wanted] = [self.winner, self.loser].map(|side| {
            let stays =
                |id: &NodeId| self.result.get(*id).is_some_and(|node| node.parent == parent);
            side.children(parent).iter().copied().filter(stays).collect::<Vec<_>>()
        });
        *self.result.children_mut(parent)? =
            diff::interleave(&current, &wanted, &self.movers, self.terms.trailing);
        Ok(())
    }

    /// The nodes of the result that no main node leads to.
    fn unreached(&self) -> Vec<&Node> {
        let reached: HashSet<_> = self.result.walk(None).map(|(_, node)| node.id).collect();
        let nodes = self.result.nodes.values().map(AsRef::as_ref);
        nodes.filter(|node| !reached.contains(&node.id)).collect()
    }

    /// Leaves out the removal of a parent that the winner needs, and a move to where a node cannot go.
    fn find_orphans(&mut self) {
        let unreached: Vec<_> =
            self.unreached().iter().filter_map(|node| Some((node.id, node.parent?))).collect();
        for (node, parent) in unreached {
            let is_gone = self.result.get(parent).is_none();
            let is_on_a_loop = self
                .result
                .lineage(parent)
                .take(self.result.node_count())
                .any(|above| above.id == node);
            if is_gone && self.keep_despite_removal(parent) {
                if !self.left_out.removals.contains(&node) {
                    self.report(Conflict::NoParent { node, parent });
                }
                continue;
            }
            let cause = if is_gone && self.winner.get(parent).is_some() {
                parent
            } else if self.movers.contains(&node) && (is_gone || is_on_a_loop) {
                node
            } else {
                continue;
            };
            self.report(Conflict::NoParent { node, parent });
            self.next_left_out.nodes.insert(cause);
        }
    }

    fn find_tasks_with_children(&mut self) {
        if self.result.capabilities.tasks != Tasks::OpenOrClosedOnLeaves {
            return;
        }
        let has_both = |node: &Node| !node.is_leaf() && node.facts.task.is_some();
        for node in self.result.touched_since(self.winner).filter_map(|touch| touch.new) {
            let mut sides = [self.winner, self.loser].into_iter();
            if has_both(node) && !sides.any(|side| side.get(node.id).is_some_and(has_both)) {
                self.conflicts.insert(Conflict::TaskWithChildren { node: node.id });
                let newcomers = node.children.iter().filter(|id| self.movers.contains(id));
                self.next_left_out.nodes.extend(newcomers.chain([&node.id]));
            }
        }
    }

    pub(super) fn check_all_are_reached(&self) -> Result<()> {
        if !self.unreached().is_empty() {
            return Err(Error::Conflict("the two versions cannot be made into one tree".into()));
        }
        if self.result.roots.iter().any(|&main| self.result.is_too_deep(main)) {
            return Err(Error::TooDeep);
        }
        Ok(())
    }

    /// The movers that need a new position, since the winner may have put other nodes where they are.
    pub(super) fn crowded_movers(&self) -> HashSet<NodeId> {
        let has_new_place = |difference: &Difference| {
            matches!(difference, Difference::Added(_) | Difference::Moved(_))
        };
        if self.movers.is_empty()
            || !diff::between(self.base, self.winner).iter().any(has_new_place)
        {
            return HashSet::new();
        }
        let has_other_mains = self.winner.roots != self.base.roots;
        // A main node stands where its author put it.
        let is_crowded = |id: &NodeId| {
            self.result.get(*id).is_some_and(|node| node.parent.is_some() || has_other_mains)
        };
        self.movers.iter().copied().filter(is_crowded).collect()
    }
}
