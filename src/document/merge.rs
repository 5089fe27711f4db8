//! The three-way merge behind undo and reapply.
//!
//! It makes the changes that lead from one version to another in a third, the current one. Where
//! both changed what people see, differently, that is a conflict. Where both changed a style or a
//! position, the current one wins.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use super::diff::{self, Aspect, Difference};
use super::format::Fact;
use super::text::excerpt;
use super::{Document, Ends, Error, Node, NodeId, Parent, Part, Result, Style, Tag, Tasks, Touch};

struct Merge<'a> {
    from: &'a Document,
    to: &'a Document,
    current: &'a Document,
    /// Nodes that are left as they are now.
    pinned: &'a HashSet<NodeId>,
    conflicts: Vec<String>,
    /// The nodes that would have to be pinned for the result to be a sound map.
    in_the_way: Vec<NodeId>,
}

impl Document {
    pub(super) fn merge(&mut self, from: &Document, to: &Document) -> Result<()> {
        let (current, pinned) = (self.clone(), HashSet::new());
        let mut merge = Merge::new(from, to, &current, &pinned);
        let outcome = merge.run(self);
        merge.conflicts.into_iter().next().map_or(outcome, |first| Err(Error::Conflict(first)))
    }

    /// The merge without what is in conflict, and the conflicts.
    pub fn partly_merged(&self, from: &Document, to: &Document) -> Result<(Self, Vec<String>)> {
        let (mut pinned, mut conflicts) = (HashSet::new(), BTreeSet::new());
        loop {
            let (mut result, mut merge) = (self.clone(), Merge::new(from, to, self, &pinned));
            let outcome = merge.run(&mut result);
            let Merge { conflicts: found, in_the_way, .. } = merge;
            conflicts.extend(found);
            if in_the_way.is_empty() {
                return outcome.map(|()| (result, conflicts.into_iter().collect()));
            } else if in_the_way.iter().all(|id| pinned.contains(id)) {
                return Err(Error::Conflict(conflicts.pop_first().unwrap_or_default()));
            }
            pinned.extend(in_the_way);
        }
    }
}

impl<'a> Merge<'a> {
    fn new(
        from: &'a Document,
        to: &'a Document,
        current: &'a Document,
        pinned: &'a HashSet<NodeId>,
    ) -> Self {
        Self { from, to, current, pinned, conflicts: Vec::new(), in_the_way: Vec::new() }
    }

    fn run(&mut self, result: &mut Document) -> Result<()> {
        if self.from.capabilities != self.to.capabilities {
            return Err(Error::Conflict(
                "the map's format version was changed, and it has been edited since".into(),
            ));
        }
        let differences = diff::between(self.from, self.to);
        self.tags(result);
        self.nodes(result)?;
        self.structure(result, &differences)?;
        self.connections(result, &differences)?;
        self.tags_in_use(result)?;
        match self.current.roots.first().and_then(|id| self.current.nodes.get(id)) {
            Some(main) if result.roots.is_empty() && result.blank.is_none() => {
                result.leave_blank_like(main)
            }
            _ => Ok(()),
        }
    }

    fn name(&self, id: NodeId) -> String {
        let known = [self.current, self.from, self.to]
            .into_iter()
            .find(|document| document.get(id).is_some());
        known.map_or_else(String::new, |d| {
            format!("{:?} [{}]", excerpt(d.title(id), 60), d.short_id(id))
        })
    }

    fn conflict(&mut self, id: NodeId, what: &str) {
        self.conflicts.push(format!("{} {what}", self.name(id)));
    }

    fn tags(&self, result: &mut Document) {
        let merged = self.current.tags().iter().map(|tag| {
            let unchanged = self.from.tags.with_id(tag.id()) == Some(tag);
            self.to.tags.with_id(tag.id()).filter(|_| unchanged).unwrap_or(tag)
        });
        let is_new = |tag: &&Tag| {
            self.from.tags.with_id(tag.id()).or(self.current.tags.with_id(tag.id())).is_none()
        };
        let added = self
            .to
            .tags()
            .iter()
            .filter(is_new)
            .filter(|tag| self.current.tag(tag.name()).is_none());
        result.tags = Arc::new(merged.chain(added).cloned().collect());
    }

    /// Defines the tags that merged nodes brought along, and drops those that went with a change.
    fn tags_in_use(&self, result: &mut Document) -> Result<()> {
        let lacks_a_tag =
            |node: &&Arc<Node>| node.tag_ids().any(|id| result.tags.with_id(id).is_none());
        let lacking: Vec<_> = result.nodes.values().filter(lacks_a_tag).cloned().collect();
        for node in lacking {
            let mut ids = Vec::new();
            for id in node.tag_ids() {
                ids.push(
                    match self.to.tags.with_id(id).filter(|_| result.tags.with_id(id).is_none()) {
                        Some(tag) => result.define_tag(tag.name(), Some(tag.colour()))?,
                        None => id.into(),
                    },
                );
            }
            result.set_tag_ids(node.id, ids)?;
        }
        let in_use = result.nodes.tags.clone();
        let went = |tag: &Tag| {
            self.from.tags.with_id(tag.id()).is_some() && self.to.tags.with_id(tag.id()).is_none()
        };
        result.retain_tags(|tag| in_use.contains(tag.id()) || !went(tag));
        Ok(())
    }

    fn nodes(&mut self, result: &mut Document) -> Result<()> {
        let aspects = |a: (&Document, &Node), b: (&Document, &Node)| {
            Aspect::ALL.into_iter().find(|x| x.differs(a, b))
        };
        for Touch { id, old, new: to } in
            self.to.touched_since(self.from).filter(|touch| !self.pinned.contains(&touch.id))
        {
            let Some(from) = old else {
                if let Some(to) = to.filter(|_| self.current.get(id).is_none()) {
                    let mut node = Node { children: Vec::new(), ..to.clone() };
                    if self.to.capabilities != result.capabilities {
                        result.format.arrive(result, &mut node, self.to)?;
                    }
                    result.nodes.insert(node);
                }
                continue;
            };
            match (to, self.current.get(id)) {
                (None, None) => {}
                (None, Some(current)) => {
                    if let Some(aspect) = aspects((self.from, from), (self.current, current)) {
                        self.conflict(
                            id,
                            &format!("would be removed, but its {} has changed", aspect.word()),
                        );
                        self.in_the_way.push(id);
                    }
                    result.nodes.remove(&id);
                }
                (Some(to), None) => {
                    if to.parent != from.parent
                        || aspects((self.from, from), (self.to, to)).is_some()
                    {
                        self.conflict(id, "has been deleted");
                    }
                }
                (Some(to), Some(_)) if to.slots == from.slots => {}
                (Some(to), Some(current)) => self.node(result, from, to, current)?,
            }
        }
        Ok(())
    }

    /// Takes each slot that only the change touched, and then sets the facts that this did not bring.
    fn node(
        &mut self,
        result: &mut Document,
        from: &Node,
        to: &Node,
        current: &Node,
    ) -> Result<()> {
        let (mut wanted, mut keeps_its_tags) = (Vec::new(), false);
        for aspect in Aspect::ALL
            .into_iter()
            .filter(|aspect| aspect.differs((self.from, from), (self.to, to)))
        {
            if !aspect.differs((self.from, from), (self.current, current)) {
                wanted.push(aspect);
            } else if aspect.differs((self.to, to), (self.current, current)) {
                self.conflict(from.id, &format!("has had its {} changed", aspect.word()));
                keeps_its_tags |= matches!(aspect, Aspect::Task | Aspect::Tags);
            }
        }
        let (mut node, id) = (current.clone(), current.id);
        let keys: BTreeSet<_> =
            from.slots.iter().chain(to.slots.iter()).map(|(key, _)| key).collect();
        for key in keys.into_iter().filter(|key| current.slots.get(key) == from.slots.get(key)) {
            node.slots.set_or_remove(key, to.slots.get(key).cloned());
        }
        node.facts = result.format.facts(&node.slots)?;
        for aspect in wanted {
            let fact = match aspect {
                Aspect::Title if !node.has_text_of(to, Part::Title) => {
                    Fact::Text(Part::Title, to.title())
                }
                Aspect::Note if !node.has_text_of(to, Part::Note) => {
                    Fact::Text(Part::Note, to.note())
                }
                Aspect::Task if node.facts.task != to.facts.task => Fact::Task(to.facts.task),
                Aspect::Image if node.image() != to.image() => {
                    to.image().map_or(Fact::Image(None), Fact::ImageOfModel)
                }
                _ => continue,
            };
            result.set_in(&mut node, fact, Some(to))?;
        }
        result.nodes.insert(node);
        self.styles(result, [from, to, current])?;
        let [had, has, gets] = [from, current, to].map(|node| &node.facts.tags);
        if keeps_its_tags {
            return result.set_tag_ids(id, has.to_vec());
        } else if has == had {
            return result.set_tag_ids(id, gets.to_vec());
        }
        // Tags may hold the task's state too, so each side may have changed a different thing.
        let kept = has.iter().filter(|id| gets.contains(id) || !had.contains(id));
        result.set_tag_ids(
            id,
            kept.chain(gets.iter().filter(|id| !had.contains(id))).cloned().collect(),
        )
    }

    /// Sets the styles that only the change touched, where they share a slot with what others did.
    fn styles(&self, result: &mut Document, nodes: [&Node; 3]) -> Result<()> {
        let [from, to, current] = nodes.map(|node| {
            let look = result.look(node);
            let marks = |part| Style::Marks(part, result.marks(node, part));
            [
                Style::Folded(look.is_folded),
                Style::Colour(look.branch),
                marks(Part::Title),
                marks(Part::Note),
            ]
        });
        let id = nodes[2].id;
        for ((from, to), current) in from.into_iter().zip(to).zip(current) {
            let fits = match to {
                Style::Marks(part, _) => result.node(id)?.text(part) == nodes[1].text(part),
                _ => true,
            };
            if from != to && from == current && fits {
                result.restyle_if_held(id, &to)?;
            }
        }
        Ok(())
    }

    fn structure(&mut self, result: &mut Document, differences: &[Difference]) -> Result<()> {
        let mut movers = HashSet::new();
        let mut parents = BTreeSet::<Parent>::new();
        for difference in differences {
            let (Difference::Added(id) | Difference::Removed(id) | Difference::Moved(id)) =
                *difference
            else {
                continue;
            };
            let [from, to, current] =
                [self.from, self.to, self.current].map(|d| d.get(id).map(|node| node.parent));
            parents.extend(current.into_iter().chain(to));
            match to {
                _ if self.pinned.contains(&id) => {}
                Some(_) if result.get(id).is_none() || from.is_none() && current.is_some() => {}
                Some(_) if from == to && current != from => {}
                _ if current.is_some() && current != from && current != to => {
                    self.conflict(id, "has been moved");
                    self.in_the_way.extend(to.is_none().then_some(id));
                }
                Some(parent) => {
                    let mut node = result.node(id)?.clone();
                    let left = std::mem::replace(&mut node.parent, parent);
                    if left != parent {
                        result.format.reparent(result, &mut node, left, self.to.get(id))?;
                        result.nodes.insert(node);
                    }
                    movers.insert(id);
                }
                None => {}
            }
        }
        for parent in parents
            .into_iter()
            .filter(|parent| parent.is_none_or(|id| result.get(id).is_some()))
            .collect::<Vec<_>>()
        {
            let belongs = |id: &NodeId| result.get(*id).is_some_and(|node| node.parent == parent);
            let current: Vec<_> =
                self.current.children(parent).iter().copied().filter(belongs).collect();
            let wanted: Vec<_> = self.to.children(parent).iter().copied().filter(belongs).collect();
            *result.children_mut(parent)? =
                diff::interleave(&current, &wanted, &movers, diff::Trailing::AfterPrevious);
        }
        let reached: HashSet<_> = result.walk(None).map(|(_, node)| node.id).collect();
        for lost in result.nodes.values().filter(|node| !reached.contains(&node.id)) {
            // Either its parent is being removed, or it is being put where it cannot go.
            let removed = lost.parent.filter(|&parent| {
                result.get(parent).is_none() && self.current.get(parent).is_some()
            });
            if removed.is_some() || movers.contains(&lost.id) {
                self.conflict(lost.id, "would be left without its parent");
                self.in_the_way.push(removed.unwrap_or(lost.id));
            }
        }
        if result.roots.iter().any(|&main| result.is_too_deep(main)) {
            return Err(Error::TooDeep);
        }
        let is_task_with_children = |node: &Node| {
            result.capabilities.tasks == Tasks::OpenOrClosedOnLeaves
                && !node.is_leaf()
                && node.facts.task.is_some()
        };
        for node in result.touched_since(self.current).filter_map(|touch| touch.new) {
            if is_task_with_children(node)
                && !self.current.get(node.id).is_some_and(is_task_with_children)
            {
                self.conflict(node.id, "would have both a task and children");
                self.in_the_way.extend(
                    node.children.iter().filter(|id| movers.contains(id)).chain([&node.id]),
                );
            }
        }
        Ok(())
    }

    fn conflict_between(&mut self, ends: Ends, what: &str) {
        self.conflicts.push(format!(
            "the connection from {} to {} {what}",
            self.name(ends.start),
            self.name(ends.end)
        ));
    }

    fn connections(&mut self, result: &mut Document, differences: &[Difference]) -> Result<()> {
        for difference in differences {
            let (Difference::Connected(ends)
            | Difference::Disconnected(ends)
            | Difference::Relabelled(ends)) = *difference
            else {
                continue;
            };
            let [from, to, current] =
                [self.from, self.to, self.current].map(|document| document.connection(ends));
            let said = [from, to, current].map(|c| c.map(|c| (c.label(), c.arrows())));
            let is_of_a_pinned_node = to.is_none()
                && [ends.start, ends.end].iter().any(|id| self.pinned.contains(id))
                && [ends.start, ends.end].iter().all(|&id| result.get(id).is_some());
            if said[2] == said[1] || is_of_a_pinned_node {
                continue;
            } else if said[2] != said[0] {
                self.conflict_between(ends, "has been changed");
            } else if to.is_some() && result.get(ends.start).and(result.get(ends.end)).is_none() {
                self.conflict_between(ends, "has lost an end");
            } else {
                let new = to
                    .map(|to| result.new_connection(Some(to), ends, to.label(), to.arrows()))
                    .transpose()?;
                result.connections.replace(ends, new);
            }
        }
        let is_cut = |ends: &Ends| {
            result.connections.get(*ends).is_some() && result.connection(*ends).is_none()
        };
        for ends in
            self.current.connections().iter().map(|connection| connection.ends).filter(is_cut)
        {
            self.conflict_between(ends, "would lose an end");
            self.in_the_way
                .extend([ends.start, ends.end].into_iter().filter(|&id| result.get(id).is_none()));
        }
        Ok(())
    }
}
