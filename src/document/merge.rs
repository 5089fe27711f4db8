//! The three-way merge behind undo and reapply.
//!
//! It makes the changes that lead from one version to another in a third, the current one. Where
//! both changed what people see, differently, that is a conflict. Where both changed a style or a
//! position, the current one wins.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use super::diff::{self, Aspect, Difference};
use super::text::excerpt;
use super::value::Dict;
use super::{Document, Ends, Error, Node, NodeId, Parent, Result, Tag};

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
            result.node_mut(node.id)?.set_tag_ids(&ids);
        }
        let in_use = result.tag_ids_in_use();
        let went = |tag: &Tag| {
            self.from.tags.with_id(tag.id()).is_some() && self.to.tags.with_id(tag.id()).is_none()
        };
        let kept = result
            .tags()
            .iter()
            .filter(|tag| in_use.contains(tag.id()) || !went(tag))
            .cloned()
            .collect();
        result.tags = Arc::new(kept);
        Ok(())
    }

    fn nodes(&self, result: &mut Document) -> Result<()> {
        let aspects = |a: (&Document, &Node), b: (&Document, &Node)| {
            Aspect::ALL.into_iter().find(|x| x.differs(a, b))
        };
        for (&id, from) in self.from.nodes.iter() {
            match (self.to.get(id), self.current.get(id)) {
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
                (Some(to), Some(_)) if to.keys == from.keys => {}
                (Some(to), Some(current)) => {
                    result.node_mut(id)?.set_keys(self.keys(from, to, current)?)?
                }
            }
        }
        for (_, to) in self
            .to
            .nodes
            .iter()
            .filter(|(id, _)| self.from.get(**id).or(self.current.get(**id)).is_none())
        {
            let mut node = Node::clone(to);
            node.children.clear();
            if self.to.version != result.version {
                result.version.conform_node(&mut node.keys);
                result.version.conform_rank(&mut node, None);
            }
            result.nodes.insert(node);
        }
        Ok(())
    }

    fn keys(&self, from: &Node, to: &Node, current: &Node) -> Result<Dict> {
        let mut keys = current.keys.clone();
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
        let names: BTreeSet<_> =
            from.keys.iter().chain(to.keys.iter()).map(|(key, _)| key).collect();
        for key in names.into_iter().filter(|key| from.keys.get(key) != to.keys.get(key)) {
            let aspect = match key {
                "title" => Some(Aspect::Title),
                "note" => Some(Aspect::Note),
                "task" => Some(Aspect::Task),
                "attachment" => Some(Aspect::Image),
                _ => None,
            };
            if current.keys.get(key) == from.keys.get(key)
                || aspect.is_some_and(|aspect| wanted.contains(&aspect))
            {
                keys.set_or_remove(key, to.keys.get(key).cloned());
            } else if key == "tags" {
                // These hold the task's state too, so each side may have changed a different thing.
                let has = |node: &Node, id: &str| node.tag_ids().any(|own| own == id);
                let kept = current.tag_ids().filter(|id| has(to, id) || !has(from, id));
                let ids: Vec<_> = kept
                    .chain(to.tag_ids().filter(|id| !has(from, id)))
                    .map(String::from)
                    .collect();
                let mut merged = current.clone();
                merged.set_tag_ids(&ids);
                keys.set_or_remove(key, merged.keys.remove(key));
            }
        }
        Ok(keys)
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
                    let (version, node) = (result.version, result.node_mut(id)?);
                    if std::mem::replace(&mut node.parent, parent).is_none() != parent.is_none() {
                        version.conform_rank(node, self.to.get(id));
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
        if let Some(&lost) = result.nodes.ids().iter().find(|id| !reached.contains(id)) {
            return self.conflict(lost, "would be left without its parent");
        }
        if result.roots.iter().any(|&main| result.is_too_deep(main)) {
            return Err(Error::TooDeep);
        }
        let is_task_with_children =
            |node: &Node| !node.is_leaf() && node.keys.get("task").is_some();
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
            let new = to.map(|connection| result.aim(connection.keys.clone(), ends)).transpose()?;
            Arc::make_mut(&mut result.connections).replace(ends, new);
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
