//! Tasks. A parent's is the sum of those below it.

use std::sync::Arc;

use super::format::Fact;
use super::{Document, Error, Node, NodeId, Parent, Result, Tag, TagId, Tasks};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    Todo,
    Doing,
    Done,
    Dropped,
}

impl Task {
    pub const ALL: [Self; 4] = [Self::Todo, Self::Doing, Self::Done, Self::Dropped];

    pub fn word(self) -> &'static str {
        match self {
            Self::Todo => "todo",
            Self::Doing => "doing",
            Self::Done => "done",
            Self::Dropped => "dropped",
        }
    }

    /// How an outline shows it.
    pub fn check_box(self) -> &'static str {
        match self {
            Self::Todo => "[ ]",
            Self::Doing => "[/]",
            Self::Done => "[x]",
            Self::Dropped => "[-]",
        }
    }

    pub fn is_open(self) -> bool {
        matches!(self, Self::Todo | Self::Doing)
    }

    fn needs_tag(self) -> bool {
        matches!(self, Self::Doing | Self::Dropped)
    }
}

/// How many of the tasks in a branch are closed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Progress {
    pub closed: usize,
    pub total: usize,
}

impl Progress {
    pub fn of(task: Task) -> Self {
        Self { closed: usize::from(!task.is_open()), total: 1 }
    }

    /// What a parent with these tasks below it reads.
    pub fn sum(self) -> Option<Task> {
        (self.total > 0).then_some(if self.closed == self.total { Task::Done } else { Task::Todo })
    }
}

impl std::ops::Add for Progress {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { closed: self.closed + other.closed, total: self.total + other.total }
    }
}

impl Document {
    /// What the node stores, if that counts.
    fn stored_task(&self, node: &Node) -> Option<Task> {
        let has_none_below =
            || self.walk(Some(node.id)).skip(1).all(|(_, below)| below.facts.task.is_none());
        (node.facts.task)
            .filter(|_| node.is_leaf() || self.capabilities.tasks == Tasks::Any && has_none_below())
    }

    /// The tag that is making a node's task `doing` or `dropped`.
    pub(super) fn state_tag<'a>(&'a self, node: &'a Node) -> Option<&'a Tag> {
        let stored = self
            .stored_task(node)
            .filter(|_| self.capabilities.tasks == Tasks::OpenOrClosedOnLeaves)?;
        let state = if stored.is_open() { Task::Doing } else { Task::Dropped };
        self.all_tags_of(node).find(|tag| tag.name().eq_ignore_ascii_case(state.word()))
    }

    /// The task of a leaf or, in a format that allows it, of a parent with no task below it.
    pub fn own_task(&self, node: &Node) -> Option<Task> {
        Some(match (self.stored_task(node)?, self.state_tag(node)) {
            (task, None) => task,
            (Task::Todo, Some(_)) => Task::Doing,
            (_, Some(_)) => Task::Dropped,
        })
    }

    /// The task of a leaf, or the sum of the tasks below a parent.
    pub fn task(&self, node: &Node) -> Option<Task> {
        if node.is_leaf() || self.stored_task(node).is_some() {
            return self.own_task(node);
        }
        let mut tasks =
            self.walk(Some(node.id)).filter_map(|(_, node)| self.stored_task(node)).peekable();
        tasks.peek()?;
        Some(if tasks.any(Task::is_open) { Task::Todo } else { Task::Done })
    }

    pub fn progress(&self, branch: Parent) -> Progress {
        let tasks = self.walk(branch).filter_map(|(_, node)| self.stored_task(node));
        tasks.map(Progress::of).fold(Progress::default(), std::ops::Add::add)
    }

    /// Whether a node added here joins a list of tasks, and so should be one.
    pub fn has_only_task_children(&self, parent: Parent) -> bool {
        let children = self.children(parent);
        parent.is_some()
            && !children.is_empty()
            && children
                .iter()
                .all(|&id| self.get(id).is_some_and(|node| self.stored_task(node).is_some()))
    }

    pub(super) fn set_task(
        &mut self,
        id: NodeId,
        task: Option<Task>,
        assignee: Option<&str>,
    ) -> Result<()> {
        let node = self.node(id)?;
        if node.is_leaf() || self.stored_task(node).is_some() {
            return self.set_own_task(id, task, assignee);
        }
        if assignee.is_some() || task.is_some_and(Task::needs_tag) {
            return Err(Error::NotALeaf);
        }
        if self.task(node) == task {
            return Ok(());
        }
        let has_tasks = self.task(node).is_some();
        // A parent's own task is hidden by those below it, but the app shows it.
        let is_affected = |node: &&Node| match node.facts.task {
            None => node.is_leaf() && !has_tasks,
            Some(_) if !node.is_leaf() && self.capabilities.tasks != Tasks::Any => false,
            Some(stored) => Some(stored.is_open()) != task.map(Task::is_open),
        };
        let branch = self.walk(Some(id)).map(|(_, node)| node);
        let affected: Vec<_> = branch.filter(is_affected).map(|n| (n.id, n.is_leaf())).collect();
        affected.into_iter().try_for_each(|(id, is_leaf)| match is_leaf {
            true => self.set_own_task(id, task, None),
            false => self.set(id, Fact::Task(task), None),
        })
    }

    pub(super) fn set_own_task(
        &mut self,
        id: NodeId,
        task: Option<Task>,
        assignee: Option<&str>,
    ) -> Result<()> {
        let node = self.node(id)?;
        assignee.map_or(Ok(()), |name| self.check_claim(node, task, name))?;
        let new_owner = assignee.filter(|name| !self.is_assigned_to(node, name));
        let current = self.own_task(node);
        // A claim leaves one owner, or else a second assignee could claim the task as well.
        let is_claim = assignee.is_some() && task == Some(Task::Doing) && current != task;
        if current == task && new_owner.is_none() {
            return Ok(());
        }
        let has_state_tags = self.capabilities.tasks == Tasks::OpenOrClosedOnLeaves;
        let is_replaced = |tag: &Tag| {
            let name = tag.name();
            let is_state = ["doing", "dropped"].iter().any(|word| name.eq_ignore_ascii_case(word));
            has_state_tags && is_state && task.or(current).is_some()
                || name.starts_with('@') && (is_claim || new_owner.is_some())
        };
        let kept = node.tag_ids().filter(|id| !self.tags.with_id(id).is_some_and(is_replaced));
        let mut ids: Vec<TagId> = kept.map(Into::into).collect();
        let state = task.filter(|task| has_state_tags && task.needs_tag());
        for name in assignee.into_iter().chain(state.map(Task::word)) {
            ids.push(self.define_tag(name, None)?);
        }
        self.set_tag_ids(id, ids)?;
        self.set(id, Fact::Task(task), None)
    }

    /// Passes the task of a leaf that is about to gain `child` to it, unless that has tasks already.
    pub(super) fn hand_down_task(&mut self, parent: NodeId, child: NodeId) -> Result<()> {
        if self.capabilities.tasks == Tasks::Any {
            return Ok(());
        }
        let node = self.node(parent)?.clone();
        let Some(task) = self.own_task(&node) else { return Ok(()) };
        let goes_along = |id: &&TagId| {
            self.tags.with_id(id).is_some_and(|tag| {
                Some(tag) == self.state_tag(&node)
                    || task == Task::Doing && tag.name().starts_with('@')
            })
        };
        let handed: Vec<_> = node.facts.tags.iter().filter(goes_along).cloned().collect();
        // The parent keeps its claimant, whose later subtasks are then known as theirs.
        let state = self.state_tag(&node).map(Tag::id);
        let kept = node.tag_ids().filter(|id| Some(*id) != state).map(Into::into).collect();
        let heir = self.walk(Some(child)).find(|(_, node)| node.is_leaf()).map(|(_, node)| node.id);
        if let Some(heir) = heir.filter(|_| self.progress(Some(child)).total == 0) {
            self.inherit_task(heir, &node, &handed)?;
        }
        self.set(parent, Fact::Task(None), None)?;
        self.set_tag_ids(parent, kept)?;
        self.node_mut(parent)?.before_children = Some(Arc::new((node, handed)));
        Ok(())
    }

    /// Gives a node that has just lost its last child the task that it had handed down.
    pub(super) fn take_back_task(&mut self, id: NodeId) -> Result<()> {
        let node = self.node(id)?;
        let Some(before) = node.before_children.clone().filter(|_| node.is_leaf()) else {
            return Ok(());
        };
        self.node_mut(id)?.before_children = None;
        self.inherit_task(id, &before.0, &before.1)
    }

    fn inherit_task(&mut self, id: NodeId, from: &Node, tags: &[TagId]) -> Result<()> {
        let defined = tags.iter().filter(|id| self.tags.with_id(id).is_some());
        self.set_tag_ids(id, self.node(id)?.facts.tags.iter().chain(defined).cloned().collect())?;
        self.set(id, Fact::Task(from.facts.task), Some(from))
    }
}
