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
use super::{Document, Ends, Error, Node, NodeId, Parent, Part, Result, Tag, Tasks, Touch};

struct Merge<'a> {
    from: &'a Document,
    to: &'a Document,
    current: &'a Document,
}

impl Document {
    pub(super) fn merge(&mut self, from: &Document, to: &Document) -> Result<()> {
        let current = self.clone();
        let merge = Merge { from, to, current: &current };
        let differences = diff::between(from, to);
        merge.tags(self);
        merge.nodes(self)?;
        merge.structure(self, &differences)?;
        merge.connections(self, &differences)?;
        merge.tags_in_use(self)?;
        match current.roots.first().and_then(|id| current.nodes.get(id)) {
            Some(main) if self.roots.is_empty() && self.blank.is_none() => {
                self.leave_blank_like(main)
            }
            _ => Ok(()),
        }
    }
}

impl Merge<'_> {
    fn name(&self, id: NodeId) -> String {
        let known = [self.current, self.from, self.to]
            .into_iter()
            .find(|document| document.get(id).is_some());
        known.map_or_else(String::new, |d| {
            format!("{:?} [{}]", excerpt(d.title(id), 60), d.short_id(id))
        })
    }

    fn conflict<T>(&self, id: NodeId, what: &str) -> Result<T> {
        Err(Error::Conflict(format!("{} {what}", self.name(id))))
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

    fn nodes(&self, result: &mut Document) -> Result<()> {
        let aspects = |a: (&Document, &Node), b: (&Document, &Node)| {
            Aspect::ALL.into_iter().find(|x| x.differs(a, b))
        };
        for Touch { id, old, new: to } in self.to.touched_since(self.from) {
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
                        return self.conflict(
                            id,
                            &format!("would be removed, but its {} has changed", aspect.word()),
                        );
                    }
                    result.nodes.remove(&id);
                }
                (Some(to), None) => {
                    if to.parent != from.parent
                        || aspects((self.from, from), (self.to, to)).is_some()
                    {
                        return self.conflict(id, "has been deleted");
                    }
                }
                (Some(to), Some(_)) if to.slots == from.slots => {}
                (Some(to), Some(current)) => self.node(result, from, to, current)?,
            }
        }
        Ok(())
    }

    /// Takes each slot that only the change touched, and then sets the facts that this did not bring.
    fn node(&self, result: &mut Document, from: &Node, to: &Node, current: &Node) -> Result<()> {
        let mut wanted = Vec::new();
        for aspect in Aspect::ALL
            .into_iter()
            .filter(|aspect| aspect.differs((self.from, from), (self.to, to)))
        {
            if !aspect.differs((self.from, from), (self.current, current)) {
                wanted.push(aspect);
            } else if aspect.differs((self.to, to), (self.current, current)) {
                return self.conflict(from.id, &format!("has had its {} changed", aspect.word()));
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
                Aspect::Title if node.title() != to.title() => Fact::Text(Part::Title, to.title()),
                Aspect::Note if node.note() != to.note() => Fact::Text(Part::Note, to.note()),
                Aspect::Task if node.facts.task != to.facts.task => Fact::Task(to.facts.task),
                Aspect::Image if node.image() != to.image() => {
                    to.image().map_or(Fact::Image(None), Fact::ImageOfModel)
                }
                _ => continue,
            };
            result.set_in(&mut node, fact, Some(to))?;
        }
        result.nodes.insert(node);
        let [had, has, gets] = [from, current, to].map(|node| &node.facts.tags);
        if has == had {
            return result.set_tag_ids(id, gets.to_vec());
        }
        // Tags may hold the task's state too, so each side may have changed a different thing.
        let kept = has.iter().filter(|id| gets.contains(id) || !had.contains(id));
        result.set_tag_ids(
            id,
            kept.chain(gets.iter().filter(|id| !had.contains(id))).cloned().collect(),
        )
    }

    fn structure(&self, result: &mut Document, differences: &[Difference]) -> Result<()> {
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
                Some(_) if result.get(id).is_none() || from.is_none() && current.is_some() => {}
                Some(_) if from == to && current != from => {}
                _ if current.is_some() && current != from && current != to => {
                    return self.conflict(id, "has been moved");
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
        if let Some(lost) = result.nodes.ids(..).find(|id| !reached.contains(id)) {
            return self.conflict(lost, "would be left without its parent");
        }
        if result.roots.iter().any(|&main| result.is_too_deep(main)) {
            return Err(Error::TooDeep);
        }
        let is_task_with_children = |node: &Node| {
            result.capabilities.tasks == Tasks::OpenOrClosedOnLeaves
                && !node.is_leaf()
                && node.facts.task.is_some()
        };
        match result.nodes.values().find(|n| {
            is_task_with_children(n) && !self.current.get(n.id).is_some_and(is_task_with_children)
        }) {
            Some(node) => self.conflict(node.id, "would have both a task and children"),
            None => Ok(()),
        }
    }

    fn connections(&self, result: &mut Document, differences: &[Difference]) -> Result<()> {
        let conflict = |ends: Ends, what: &str| {
            Err(Error::Conflict(format!(
                "the connection from {} to {} {what}",
                self.name(ends.start),
                self.name(ends.end)
            )))
        };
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
            if said[2] == said[1] {
                continue;
            } else if said[2] != said[0] {
                return conflict(ends, "has been changed");
            } else if to.is_some() && result.get(ends.start).and(result.get(ends.end)).is_none() {
                return conflict(ends, "has lost an end");
            }
            let new = to
                .map(|to| result.new_connection(Some(to), ends, to.label(), to.arrows()))
                .transpose()?;
            result.connections.replace(ends, new);
        }
        let is_cut = |ends: &Ends| {
            result.connections.get(*ends).is_some() && result.connection(*ends).is_none()
        };
        match self.current.connections().iter().map(|connection| connection.ends).find(is_cut) {
            Some(ends) => conflict(ends, "would lose an end"),
            None => Ok(()),
        }
    }
}
