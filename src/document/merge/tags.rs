//! Merging the tags of a node, as sets, and the list of tags that a map defines.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::nodes::{ChangedBy, Versions};
use super::{Attempt, Conflict, Thing};
use crate::document::diff::Aspect;
use crate::document::text::fold;
use crate::document::{Document, Node, Result, Tag, TagId};

/// The starts of the names of tags that together are one value: who has a task, and when it is due.
const ONE_VALUE: [&str; 2] = ["@", "due:"];

/// The folded names of those of a node's tags that start in this way.
fn names_with(document: &Document, node: &Node, start: &str) -> BTreeSet<String> {
    let names = document.tags_of(node).map(|tag| fold(tag.name()));
    names.filter(|name| name.starts_with(start)).collect()
}

impl Attempt<'_> {
    pub(super) fn merge_tags_of(&mut self, versions: Versions<'_>) -> Result<()> {
        let Versions { base, winner, loser } = versions;
        let [had, has, wanted] = [base, winner, loser].map(|node| &node.facts.tags);
        // The state of a task may be a tag, and its assignee goes with it.
        let mut disputed = match self.who_changed(Aspect::Task, versions) {
            ChangedBy::Both => vec!["@"],
            _ => Vec::new(),
        };
        let is_task_disputed = !disputed.is_empty();
        for start in ONE_VALUE {
            let changed_by = ChangedBy::of(
                names_with(self.base, base, start),
                names_with(self.winner, winner, start),
                names_with(self.loser, loser, start),
            );
            if changed_by == ChangedBy::Both {
                disputed.push(start);
                self.report(Conflict::Changed {
                    node: base.id,
                    thing: Thing::Aspect(Aspect::Tags),
                });
            }
        }
        let is_disputed = |id: &TagId| {
            let mut documents = [self.base, self.loser].into_iter();
            documents.find_map(|document| document.tags.with_id(id)).is_some_and(|tag| {
                let name = fold(tag.name());
                disputed.iter().any(|start| name.starts_with(start))
                    || is_task_disputed && (name == "doing" || name == "dropped")
            })
        };
        if has == had && disputed.is_empty() {
            return self.result.set_tag_ids(base.id, wanted.to_vec());
        }
        // A side may have dropped a tag with its last use, and defined it again under another ID.
        let in_base = |side: &Document, id: &TagId| {
            let new = side.tags.with_id(id).filter(|_| self.base.tags.with_id(id).is_none());
            let old = new.and_then(|tag| self.base.tag(tag.name()));
            old.filter(|old| side.tags.with_id(old.id()).is_none())
                .map_or_else(|| id.clone(), |old| old.id().into())
        };
        let still_wanted: Vec<_> = wanted.iter().map(|id| in_base(self.loser, id)).collect();
        let kept = has.iter().filter(|id| {
            let id = in_base(self.winner, id);
            still_wanted.contains(&id) || !had.contains(&id) || is_disputed(&id)
        });
        let added =
            wanted.iter().filter(|id| !had.contains(&in_base(self.loser, id)) && !is_disputed(id));
        let ids = kept.chain(added).cloned().collect();
        self.result.set_tag_ids(base.id, ids)
    }

    pub(super) fn merge_tag_list(&mut self) {
        let mut list = Vec::new();
        for tag in self.winner.tags() {
            let versions = self.base.tags.with_id(tag.id()).zip(self.loser.tags.with_id(tag.id()));
            let Some((base, loser)) = versions else {
                list.push(tag.clone());
                continue;
            };
            let changed_by = ChangedBy::of(base, tag, loser);
            let is_name_taken = loser.name() != base.name()
                && self.winner.tag(loser.name()).is_some_and(|other| other.id() != tag.id());
            if changed_by == ChangedBy::Both || changed_by == ChangedBy::Loser && is_name_taken {
                self.report(Conflict::Tag { name: base.name().into() });
            }
            let is_taken = changed_by == ChangedBy::Loser && !is_name_taken;
            list.push(if is_taken { loser } else { tag }.clone());
        }
        let is_new = |tag: &&Tag| {
            self.base.tags.with_id(tag.id()).or(self.winner.tags.with_id(tag.id())).is_none()
                && self.winner.tag(tag.name()).is_none()
        };
        list.extend(self.loser.tags().iter().filter(is_new).cloned());
        self.result.tags = Arc::new(list.into_iter().collect());
    }

    /// Defines the tags that the loser's nodes brought along, and drops those that it deleted.
    pub(super) fn define_tags_in_use(&mut self) -> Result<()> {
        let result = &mut self.result;
        let touched = result.touched_since(self.winner).filter_map(|touch| touch.new);
        let lacking: Vec<_> = touched
            .filter(|node| node.tag_ids().any(|id| result.tags.with_id(id).is_none()))
            .cloned()
            .collect();
        for node in lacking {
            let mut ids = Vec::new();
            for id in node.tag_ids() {
                let undefined =
                    self.loser.tags.with_id(id).filter(|_| result.tags.with_id(id).is_none());
                ids.push(match undefined {
                    Some(tag) => result.adopt_tag(tag)?,
                    None => id.into(),
                });
            }
            result.set_tag_ids(node.id, ids)?;
        }
        let in_use = result.nodes.tags.clone();
        let was_deleted = |tag: &Tag| {
            self.base.tags.with_id(tag.id()).is_some()
                && self.loser.tags.with_id(tag.id()).is_none()
        };
        result.retain_tags(|tag| in_use.contains(tag.id()) || !was_deleted(tag));
        Ok(())
    }
}
