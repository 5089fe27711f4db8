//! The typed edits. Every change to a map, by whatever route, is a list of these.

use std::collections::HashSet;
use std::sync::Arc;

use super::format::Fact;
use super::image::Attachment;
use super::merge::OnConflict;
use super::{
    Arrows, Branch, Colour, Document, Ends, Error, Feature, Mark, Node, NodeId, Parent, Part,
    Result, Style, Task, diff, limits,
};

#[derive(Clone, Debug)]
pub enum Edit {
    /// Adds a node as the last child.
    Add {
        id: NodeId,
        parent: Parent,
        title: String,
    },
    /// Makes a branch the last child of another parent.
    Move {
        id: NodeId,
        parent: Parent,
    },
    /// Puts children in this order. Those that are not named follow.
    Arrange {
        parent: Parent,
        order: Vec<NodeId>,
    },
    /// Removes a branch with its connections.
    Remove {
        id: NodeId,
    },
    /// Adds a branch from another map as the last child.
    Graft {
        parent: Parent,
        branch: Branch,
    },
    /// Adds a node as the last child, with all that it holds in another version but its children.
    Revive {
        id: NodeId,
        parent: Parent,
        from: Arc<Document>,
    },
    /// Adds a connection as another version has it.
    Reconnect {
        ends: Ends,
        from: Arc<Document>,
    },
    /// The styles come from `model`, an earlier state of the node, or else from the node as it is.
    SetTitle {
        id: NodeId,
        text: String,
        model: Option<Box<Node>>,
    },
    SetNote {
        id: NodeId,
        text: String,
        model: Option<Box<Node>>,
    },
    /// With an assignee (`@name`), this fails if someone else is doing the task. `doing` is then a claim,
    /// which also fails if the task is closed or is assigned to someone else.
    SetTask {
        id: NodeId,
        task: Option<Task>,
        assignee: Option<String>,
    },
    /// Makes a claimed task `todo`, and takes its claimant off.
    GiveBack {
        id: NodeId,
    },
    SetTags {
        id: NodeId,
        names: Vec<String>,
    },
    SetImage {
        id: NodeId,
        image: Option<Attachment>,
    },
    Restyle {
        id: NodeId,
        style: Style,
    },
    /// Makes links of stretches of a text, which keeps its other marks.
    Link {
        id: NodeId,
        part: Part,
        links: Vec<Mark>,
    },
    /// Brings the map to a later version of its format.
    Upgrade,
    /// Adds a connection or, with `old`, changes that one.
    Connect {
        old: Option<Ends>,
        ends: Ends,
        label: String,
        arrows: Arrows,
    },
    Disconnect {
        ends: Ends,
    },
    RecolourTag {
        name: String,
        colour: Colour,
    },
    RenameTag {
        name: String,
        to: String,
    },
    DeleteTag {
        name: String,
    },
    /// Makes the changes that lead from `base` to `theirs`, and keeps all others.
    Merge {
        base: Arc<Document>,
        theirs: Arc<Document>,
        on_conflict: OnConflict,
    },
    /// Takes back the change that led from `before` to `after`, and keeps all others.
    TakeBack {
        before: Arc<Document>,
        after: Arc<Document>,
        /// Only what the change did to these nodes is taken back.
        only: Option<HashSet<NodeId>>,
    },
    /// Becomes another version.
    Replace {
        with: Arc<Document>,
    },
}

impl Edit {
    pub fn title(id: NodeId, text: impl Into<String>) -> Self {
        Self::SetTitle { id, text: text.into(), model: None }
    }

    pub fn note(id: NodeId, text: impl Into<String>) -> Self {
        Self::SetNote { id, text: text.into(), model: None }
    }

    pub fn task(id: NodeId, task: Option<Task>) -> Self {
        Self::SetTask { id, task, assignee: None }
    }

    /// The merge that is refused if there is a conflict.
    pub fn merge(base: Arc<Document>, theirs: Arc<Document>) -> Self {
        Self::Merge { base, theirs, on_conflict: OnConflict::Refuse }
    }

    /// Whether it could close a cycle of dependencies. A merge sees to that by itself, and a graft
    /// has only the cycles that it had in its own map.
    pub fn may_deadlock(&self) -> bool {
        matches!(self, Self::Connect { .. } | Self::Reconnect { .. } | Self::Move { .. })
    }

    /// Whether its result may come from another version, and so from another kind of container.
    pub fn brings_a_version(&self) -> bool {
        self.restores() || matches!(self, Self::Merge { .. })
    }

    /// Whether it brings back an earlier state rather than making a new one.
    pub fn restores(&self) -> bool {
        matches!(self, Self::TakeBack { .. } | Self::Replace { .. })
    }
}

/// What is left to do once all the edits of a change are made.
#[derive(Default)]
pub(super) struct Pending {
    /// Branches that need a position.
    pub unplaced: HashSet<NodeId>,
    removed: HashSet<NodeId>,
    /// The main node that was removed last.
    last_main: Option<Arc<Node>>,
    /// The version that the map has become, which needs no finishing.
    replacement: Option<Document>,
}

impl Pending {
    pub fn placing(unplaced: HashSet<NodeId>) -> Self {
        Self { unplaced, ..Self::default() }
    }
}

impl Document {
    /// The document with all of the edits made, or the index of the one that failed and why. A
    /// fault in the result as a whole has the index after the last edit.
    pub fn edited(&self, edits: &[Edit]) -> Result<Self, (usize, Error)> {
        self.capabilities.check_writable().map_err(|error| (edits.len(), error))?;
        let mut document = self.clone();
        let mut pending = Pending::default();
        for (index, edit) in edits.iter().enumerate() {
            document.make(edit, &mut pending).map_err(|error| (index, error))?;
        }
        if !edits.iter().any(Edit::brings_a_version) {
            document.assign_subtasks(self).map_err(|error| (edits.len(), error))?;
        }
        document.tidy(self, pending).map_err(|error| (edits.len(), error))?;
        if !edits.iter().any(Edit::restores) {
            document.drop_abandoned_tags(self);
        }
        Ok(document)
    }

    fn make(&mut self, edit: &Edit, pending: &mut Pending) -> Result<()> {
        match edit {
            Edit::Add { id, parent, title } => self.add(*id, *parent, title, pending),
            Edit::Move { id, parent } => self.reparent(*id, *parent, pending),
            Edit::Arrange { parent, order } => self.arrange_children(*parent, order, pending),
            Edit::Remove { id } => self.remove(*id, pending),
            Edit::Graft { parent, branch } => self.graft(*parent, branch, pending),
            Edit::Revive { id, parent, from } => self.revive(*id, *parent, from, pending),
            Edit::Reconnect { ends, from } => self.reconnect(*ends, from),
            Edit::SetTitle { id, text, .. } if self.node(*id)?.title() == text => Ok(()),
            Edit::SetNote { id, text, .. } if self.node(*id)?.note() == text => Ok(()),
            Edit::SetTitle { id, text, model } => {
                self.set(*id, Fact::Text(Part::Title, text), model.as_deref())
            }
            Edit::SetNote { id, text, model } => {
                self.set(*id, Fact::Text(Part::Note, text), model.as_deref())
            }
            Edit::SetTask { id, task, assignee } => self.set_task(*id, *task, assignee.as_deref()),
            Edit::GiveBack { id } => self.give_back(*id),
            Edit::SetTags { id, names } => self.set_tags(*id, names),
            Edit::SetImage { id, image } => self.set_image(*id, image.as_ref()),
            Edit::Restyle { id, style } => self.restyle(*id, style),
            Edit::Link { id, part, links } => self.link(*id, *part, links),
            Edit::Upgrade => {
                *self = self.editing().upgrade(self)?;
                Ok(())
            }
            Edit::Connect { old, ends, label, arrows } => self.connect(*old, *ends, label, *arrows),
            Edit::Disconnect { ends } => {
                self.connections.replace(*ends, None);
                Ok(())
            }
            Edit::RecolourTag { name, colour } => self.recolour_tag(name, *colour),
            Edit::RenameTag { name, to } => self.rename_tag(name, to),
            Edit::DeleteTag { name } => self.delete_tag(name),
            Edit::Merge { base, theirs, on_conflict } => {
                self.replace_with(&self.merged(base, theirs, *on_conflict)?, pending)
            }
            Edit::TakeBack { before, after, only } => {
                self.replace_with(&self.without_change(before, after, only.as_ref())?, pending)
            }
            Edit::Replace { with } => self.replace_with(with, pending),
        }
    }

    fn replace_with(&mut self, version: &Self, pending: &mut Pending) -> Result<()> {
        *self = Self { memo: self.memo.clone(), remarks: self.remarks.clone(), ..version.clone() };
        pending.replacement = Some(version.clone());
        Ok(())
    }

    pub(super) fn add(
        &mut self,
        id: NodeId,
        parent: Parent,
        title: &str,
        pending: &mut Pending,
    ) -> Result<()> {
        Part::Title.check_length(title)?;
        // The exact limit holds for the result, which later edits may make smaller again.
        if self.nodes.len() >= 2 * limits::NODES {
            return Err(Error::TooManyNodes);
        }
        let node = self.editing().new_node(self, id, parent, title)?;
        self.nodes.insert(node);
        self.attach(id, parent, pending)
    }

    fn revive(
        &mut self,
        id: NodeId,
        parent: Parent,
        from: &Self,
        pending: &mut Pending,
    ) -> Result<()> {
        let old = from.node(id)?;
        let mut node = Node { parent, children: Vec::new(), before_children: None, ..old.clone() };
        if from.capabilities != self.capabilities {
            self.editing().arrive(self, &mut node, from)?;
        }
        if parent != old.parent {
            let model = self.roots.last().and_then(|&id| self.get(id));
            self.editing().reparent(self, &mut node, old.parent, model)?;
        }
        self.nodes.insert(node);
        let tags = from.all_tags_of(old).map(|tag| self.adopt_tag(tag)).collect::<Result<_>>()?;
        self.set_tag_ids(id, tags)?;
        self.attach(id, parent, pending)
    }

    pub(super) fn attach(
        &mut self,
        id: NodeId,
        parent: Parent,
        pending: &mut Pending,
    ) -> Result<()> {
        if let Some(parent) = parent {
            self.capabilities.check(Feature::Children)?;
            self.hand_down_task(parent, id)?;
        }
        self.children_mut(parent)?.push(id);
        pending.unplaced.insert(id);
        Ok(())
    }

    fn detach(&mut self, id: NodeId, pending: &mut Pending) -> Result<Parent> {
        let parent = self.node(id)?.parent;
        if parent.is_none() {
            pending.last_main = self.nodes.get(&id).cloned();
        }
        let siblings = self.children_mut(parent)?;
        if let Some(index) = siblings.iter().rposition(|&sibling| sibling == id) {
            siblings.remove(index);
        }
        Ok(parent)
    }

    fn reparent(&mut self, id: NodeId, parent: Parent, pending: &mut Pending) -> Result<()> {
        if self.node(id)?.parent == parent {
            return Ok(());
        }
        if parent.is_some_and(|parent| self.is_within(parent, Some(id))) {
            return Err(Error::MoveIntoItself);
        }
        let left = self.detach(id, pending)?;
        if let Some(left) = left {
            // The task goes along with the branch.
            self.node_mut(left)?.before_children = None;
        }
        let mut node = Node { parent, ..self.node(id)?.clone() };
        self.editing().reparent(
            self,
            &mut node,
            left,
            self.roots.last().and_then(|&id| self.get(id)),
        )?;
        self.nodes.insert(node);
        self.attach(id, parent, pending)
    }

    fn arrange_children(
        &mut self,
        parent: Parent,
        order: &[NodeId],
        pending: &mut Pending,
    ) -> Result<()> {
        let old = self.children(parent).to_vec();
        let mut unnamed: HashSet<_> = old.iter().copied().collect();
        let mut new: Vec<_> = order.iter().copied().filter(|id| unnamed.remove(id)).collect();
        new.extend(old.iter().filter(|id| unnamed.contains(id)));
        if new != old {
            let placed: Vec<_> =
                old.into_iter().filter(|id| !pending.unplaced.contains(id)).collect();
            // Main nodes stand wherever their author put them, in any order.
            pending
                .unplaced
                .extend(diff::out_of_order(&placed, &new).into_iter().filter(|_| parent.is_some()));
            *self.children_mut(parent)? = new;
        }
        Ok(())
    }

    fn remove(&mut self, id: NodeId, pending: &mut Pending) -> Result<()> {
        let branch: Vec<_> = self.walk(Some(id)).map(|(_, node)| node.id).collect();
        let parent = self.detach(id, pending)?;
        for id in branch {
            self.nodes.remove(&id);
            pending.unplaced.remove(&id);
            pending.removed.insert(id);
        }
        parent.map_or(Ok(()), |parent| self.take_back_task(parent))
    }

    pub(super) fn tidy(&mut self, before: &Self, pending: Pending) -> Result<()> {
        if self.nodes.len() > limits::NODES {
            return Err(Error::TooManyNodes);
        }
        if pending.unplaced.iter().any(|&id| self.is_too_deep(id)) {
            return Err(Error::TooDeep);
        }
        pending.removed.iter().for_each(|&id| self.connections.remove_all_at(id));
        if let Some(main) =
            pending.last_main.filter(|_| self.roots.is_empty() && self.blank.is_none())
        {
            self.leave_blank_like(&main)?;
        }
        // Before, so that the format sees the IDs that change, and after, since it may sort nodes.
        self.pin_repeated_ids()?;
        let before = pending.replacement.as_ref().unwrap_or(before);
        self.editing().finish(self, before, &pending.unplaced)?;
        self.list_inline_tags();
        self.pin_repeated_ids()
    }

    /// Whether the branch reaches below the last level.
    pub(super) fn is_too_deep(&self, id: NodeId) -> bool {
        let level = self.lineage(id).take(limits::LEVELS + 1).count();
        self.walk(Some(id)).any(|(depth, _)| level + depth > limits::LEVELS)
    }

    /// Makes the blank main node that stands in for `main`, the last one.
    pub(super) fn leave_blank_like(&mut self, main: &Node) -> Result<()> {
        if self.editing().needs_a_main() {
            self.blank = Some(Arc::new(self.editing().blank_like(self, main)?));
        }
        Ok(())
    }
}
