//! Claims. A task is claimed while it is `doing` and has an assignee, who is its claimant.

use super::diff::{Aspect, Difference};
use super::text::fold;
use super::{Document, Error, Node, NodeId, Result, TagId, Task};

fn is_among(name: &str, names: &[&str]) -> bool {
    names.iter().any(|other| fold(other) == fold(name))
}

impl Document {
    /// The assignee of a task that is `doing`, with the `@`.
    pub fn claimant<'a>(&'a self, node: &'a Node) -> Option<&'a str> {
        let is_doing = self.own_task(node) == Some(Task::Doing);
        is_doing.then(|| self.assignees(node).first().copied())?
    }

    pub fn is_assigned_to(&self, node: &Node, name: &str) -> bool {
        is_among(name, &self.assignees(node))
    }

    /// The nodes that these differences from `old` have made `doing`, or have given another claimant.
    pub fn claimed_since(&self, old: &Self, differences: &[Difference]) -> Vec<NodeId> {
        let touched = differences.iter().filter_map(|difference| match *difference {
            Difference::Added(id) | Difference::Changed(id, Aspect::Task | Aspect::Tags) => {
                self.get(id)
            }
            _ => None,
        });
        let was_so = |node: &Node| {
            old.get(node.id).is_some_and(|was| {
                old.own_task(was) == Some(Task::Doing) && old.claimant(was) == self.claimant(node)
            })
        };
        let claimed =
            touched.filter(|node| self.own_task(node) == Some(Task::Doing) && !was_so(node));
        let mut ids: Vec<_> = claimed.map(|node| node.id).collect();
        ids.dedup();
        ids
    }

    /// Refuses to set a task for an assignee if that would take it from someone, or reopen it.
    pub(super) fn check_claim(&self, node: &Node, task: Option<Task>, name: &str) -> Result<()> {
        let owners = self.assignees(node);
        let is_anothers = !owners.is_empty() && !is_among(name, &owners);
        let is_claim = task == Some(Task::Doing);
        match self.own_task(node) {
            Some(Task::Doing) if is_anothers => Err(Error::Claimed { owners: owners.join(", ") }),
            // A claim from an old `ready` may come after the task has been finished.
            Some(state) if is_claim && !state.is_open() => {
                Err(Error::Closed { state: state.word() })
            }
            _ if is_claim && is_anothers => Err(Error::Assigned { owners: owners.join(", ") }),
            _ => Ok(()),
        }
    }

    /// Makes a task `todo`, for no one.
    pub(super) fn give_back(&mut self, id: NodeId) -> Result<()> {
        self.set_own_task(id, Some(Task::Todo), None)?;
        let node = self.node(id)?;
        let assignees = self.assignee_ids(node);
        let kept = node.facts.tags.iter().filter(|tag| !assignees.contains(tag));
        self.set_tag_ids(id, kept.cloned().collect())
    }

    fn assignee_ids(&self, node: &Node) -> Vec<TagId> {
        let assignees = self.tags_of(node).filter(|tag| tag.name().starts_with('@'));
        assignees.map(|tag| tag.id().into()).collect()
    }

    /// Whether a node is claimed or, since only a leaf is `doing`, has handed its claim down.
    /// Its assignee then has a task below it too.
    fn holds_a_claim(&self, node: &Node) -> bool {
        let Some(&name) = self.assignees(node).first() else { return false };
        let is_theirs =
            |below: &Node| self.own_task(below).is_some() && self.is_assigned_to(below, name);
        self.claimant(node).is_some()
            || self.walk(Some(node.id)).skip(1).any(|(_, below)| is_theirs(below))
    }

    /// Assigns each new task that has no assignee to the claimant of the task that it is a part of.
    pub(super) fn assign_subtasks(&mut self, before: &Self) -> Result<()> {
        let has_task = |document: &Self, node: &Node| document.own_task(node).is_some();
        let new_tasks = self.touched_since(before).filter_map(|touch| {
            let node = touch.new.filter(|node| self.own_task(node).is_some_and(Task::is_open))?;
            (!touch.old.is_some_and(|old| has_task(before, old))).then_some(node)
        });
        let mut claims = std::collections::HashMap::new();
        let mut assignment = |node: &Node| {
            let above = self.lineage(node.id).find(|above| !self.assignees(above).is_empty())?;
            let is_claimed = |top: &Node| {
                let held = || before.get(top.id).is_some_and(|old| before.holds_a_claim(old));
                self.assignees(top) == self.assignees(above)
                    && *claims.entry(top.id).or_insert_with(held)
            };
            let is_part = above.id != node.id && self.lineage(above.id).any(is_claimed);
            let tags = node.facts.tags.iter().cloned().chain(self.assignee_ids(above));
            is_part.then(|| (node.id, tags.collect()))
        };
        let assignments: Vec<_> = new_tasks.filter_map(&mut assignment).collect();
        assignments.into_iter().try_for_each(|(id, tags)| self.set_tag_ids(id, tags))
    }
}
