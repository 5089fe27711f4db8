//! Works out which node each line of an outline is.

use std::collections::{HashMap, HashSet, VecDeque};

use super::parse::Entry;
use super::typed::Typed;
use super::{Error, Origin, Outline, ambiguous};
use crate::document::text::{fold, nfc};
use crate::document::{NodeId, Parent};
use crate::views::{names, safe_name};

const CUT_FIRST: &str =
    "to move a line, cut it first and then paste it, and to copy one, take the ID off";

#[derive(Clone, Copy, PartialEq)]
pub enum How {
    ById,
    /// Its ID is that of a node which has been removed.
    Pasted,
    /// It has no ID, and is a later state of a line that was typed into the base.
    AsTyped,
    ByTitle,
    New,
}

#[derive(Clone, Copy)]
pub struct Identity {
    pub id: NodeId,
    pub parent: Parent,
    pub how: How,
}

pub struct Context<'a> {
    pub branch: Parent,
    pub origin: Origin<'a>,
}

/// The children of one parent that no line has claimed yet, by title and in order.
type Namesakes = HashMap<String, VecDeque<NodeId>>;

impl Context<'_> {
    /// The node of this branch that had, or has, the short ID.
    pub fn known(&self, short: &str) -> Option<NodeId> {
        let Origin { base, current, .. } = self.origin;
        let now = || {
            current.find(short).map(|node| node.id).filter(|&id| current.is_within(id, self.branch))
        };
        base.lines.ids.get(short).copied().or_else(now)
    }

    /// For each line, the node that its ID names.
    fn named(&self, outline: &Outline) -> Result<Vec<Option<(NodeId, How)>>, Error> {
        let mut lines = HashMap::new();
        let mut named = Vec::new();
        for Entry { item, line, .. } in &outline.entries {
            let is_misplaced = |short: &&String| item.id.is_none() && self.known(short).is_some();
            if let Some(short) = item.inner_ids.iter().find(is_misplaced) {
                let cause = format!(
                    "there is text after the ID [{short}]; put the ID at the end of the line"
                );
                return ambiguous(*line, cause);
            }
            let node = item.id.as_deref().and_then(|short| match self.known(short) {
                Some(id) => Some((id, How::ById)),
                None => Some((self.origin.cut_node(short)?, How::Pasted)),
            });
            let is_in_the_map = |short: &str| self.origin.current.find(short).is_some();
            if node.is_none()
                && self.origin.is_whole
                && item.id.as_deref().is_some_and(is_in_the_map)
            {
                return ambiguous(*line, format!("its ID is in another branch too; {CUT_FIRST}"));
            }
            if let Some(first) = node.and_then(|(id, _)| lines.insert(id, *line)) {
                return ambiguous(*line, format!("its ID is on line {first} too; {CUT_FIRST}"));
            }
            named.push(node);
        }
        Ok(named)
    }

    /// One identity for each entry.
    pub fn nodes(&self, outline: &Outline) -> Result<Vec<Identity>, Error> {
        let document = &self.origin.base.document;
        let named = self.named(outline)?;
        let mut claimed: HashSet<_> = named.iter().flatten().map(|(id, _)| *id).collect();
        let has_node: Vec<_> = named.iter().map(Option::is_some).collect();
        let mut typed = Typed::new(self.origin, outline, &has_node, &claimed);
        let mut unclaimed = HashMap::<Parent, Namesakes>::new();
        let mut identities: Vec<Identity> = Vec::new();
        let mut new_ids = NewIds::new(self.origin, outline);
        for (entry, named) in outline.entries.iter().zip(named) {
            let title = nfc(&entry.item.title);
            // In a branch's outline, a line at the top is the branch's own node or else a child of it.
            let is_top = |top: &NodeId| match named {
                Some((id, _)) => id == *top,
                None => {
                    entry.parent.is_none()
                        && !claimed.contains(top)
                        && nfc(document.title(*top)) == title
                }
            };
            if let Some(top) = self.branch.filter(is_top) {
                if entry.parent.is_some() {
                    let cause = "this node is the top of the branch, so it cannot move within it";
                    return ambiguous(entry.line, cause);
                }
                claimed.insert(top);
                let how = if named.is_some() { How::ById } else { How::ByTitle };
                let parent = document.get(top).and_then(|node| node.parent);
                identities.push(Identity { id: top, parent, how });
                continue;
            }
            let parent = entry.parent.map_or(self.branch, |index| Some(identities[index].id));
            let mut found = named;
            found =
                found.or_else(|| Some((typed.same_line(parent, &entry.item.title)?, How::AsTyped)));
            found = found.or_else(|| {
                let namesakes = unclaimed.entry(parent).or_insert_with(|| self.children_of(parent));
                let mut take = |title: &str| {
                    let ids = namesakes.get_mut(title)?;
                    let is_free = |id: &NodeId| !claimed.contains(id) && !typed.has(*id);
                    std::iter::from_fn(|| ids.pop_front()).find(is_free)
                };
                // A copy of this line's folder has the title that its name spells, until its `text` comes.
                let as_copied = || safe_name::to_title(&safe_name::from_title(&title));
                let id = take(&title)
                    .or_else(|| entry.item.id.as_ref().and_then(|_| take(&as_copied())));
                Some((id?, How::ByTitle))
            });
            found = found.or_else(|| Some((typed.corrected_line(parent)?, How::AsTyped)));
            let (id, how) = found.unwrap_or_else(|| (new_ids.next(entry, parent), How::New));
            claimed.insert(id);
            identities.push(Identity { id, parent, how });
        }
        Ok(identities)
    }

    /// The children that the base has, and then those that have come since.
    fn children_of(&self, parent: Parent) -> Namesakes {
        let Origin { base: super::Base { document: base, .. }, current, .. } = self.origin;
        let read = base.children(parent).iter().map(|&id| (id, base.title(id)));
        let newer = current.children(parent).iter().filter(|&&id| base.get(id).is_none());
        let mut by_title = Namesakes::new();
        for (id, title) in read.chain(newer.map(|&id| (id, current.title(id)))) {
            by_title.entry(nfc(title).into()).or_default().push_back(id);
        }
        by_title
    }
}

/// Gives out the IDs of an outline's new nodes.
struct NewIds<'a> {
    origin: Origin<'a>,
    short_ids: HashSet<String>,
    /// In another map's outline, how many of the lines below each line have each folder name.
    names: HashMap<(Option<usize>, String), usize>,
}

impl<'a> NewIds<'a> {
    fn new(origin: Origin<'a>, outline: &Outline) -> Self {
        let mut names = HashMap::new();
        if outline.closing.is_some() && !origin.is_whole {
            outline
                .entries
                .iter()
                .for_each(|entry| *names.entry(Self::name(entry)).or_default() += 1);
        }
        Self { origin, short_ids: HashSet::new(), names }
    }

    fn name(entry: &Entry) -> (Option<usize>, String) {
        (entry.parent, fold(&safe_name::from_title(&entry.item.title)))
    }

    /// Where the name of a folder has its ID in it, the line of another map keeps its ID if that is
    /// free. A copy of that map then finds its folders under the names that it has for them.
    fn next(&mut self, entry: &Entry, parent: Parent) -> NodeId {
        let current = self.origin.current;
        let needs_its_id = |_: &&str| {
            let name = Self::name(entry);
            self.names
                .get(&name)
                .is_some_and(|&count| count > 1 || names::is_file_name(parent, &name.1))
        };
        let own = entry.item.id.as_deref().filter(needs_its_id);
        let own = own.and_then(|short| current.fresh_id_with(short));
        let fresh = std::iter::repeat_with(|| current.fresh_id());
        let mut ids = own.into_iter().chain(fresh);
        ids.find(|&id| self.short_ids.insert(current.short_id(id)))
            .unwrap_or_else(|| current.fresh_id())
    }
}
