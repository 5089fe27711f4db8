//! Works out which node each line of an outline is, and which each connection leads to.

use std::collections::{HashMap, HashSet, VecDeque};

use super::line::LinkLine;
use super::paths::{self, Paths};
use super::typed::Typed;
use super::{Error, Origin, Outline, ambiguous};
use crate::document::text::{excerpt, fold, nfc};
use crate::document::{Document, NodeId, Parent};

#[derive(Clone, Copy, PartialEq)]
pub enum How {
    ById,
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
    pub document: &'a Document,
    pub branch: Parent,
    pub origin: Origin<'a>,
}

impl Context<'_> {
    /// The node of this branch that had, or has, the short ID.
    fn known(&self, short: &str) -> Option<NodeId> {
        let current = || {
            self.document
                .find(short)
                .map(|node| node.id)
                .filter(|&id| self.document.is_within(id, self.branch))
        };
        self.origin.base.and_then(|base| base.ids.get(short).copied()).or_else(current)
    }

    /// One identity for each entry.
    pub fn nodes(&self, outline: &Outline) -> Result<Vec<Identity>, Error> {
        let mut claimed = HashMap::new();
        let mut by_id = Vec::new();
        for entry in &outline.entries {
            if let Some(short) = entry
                .item
                .inner_ids
                .iter()
                .find(|short| entry.item.id.is_none() && self.known(short).is_some())
            {
                return ambiguous(
                    entry.line,
                    format!(
                        "there is text after the ID [{short}]; put the ID at the end of the line"
                    ),
                );
            }
            let id = entry.item.id.as_deref().and_then(|short| self.known(short));
            if let Some(first) = id.and_then(|id| claimed.insert(id, entry.line)) {
                return ambiguous(
                    entry.line,
                    format!("its ID is on line {first} too; take the ID off a copied line"),
                );
            }
            by_id.push(id);
        }
        let mut unclaimed = HashMap::<Parent, HashMap<String, VecDeque<NodeId>>>::new();
        let mut typed = Typed::new(self.origin, outline, &by_id, &claimed);
        let mut identities: Vec<Identity> = Vec::new();
        let mut new_short_ids = HashSet::new();
        for (entry, known) in outline.entries.iter().zip(by_id) {
            let title = nfc(&entry.item.title);
            // In a branch's outline, a line at the top is the branch's own node or else a child of it.
            let is_top = |top: &NodeId| match known {
                Some(id) => id == *top,
                None => {
                    entry.parent.is_none()
                        && !claimed.contains_key(top)
                        && nfc(self.document.title(*top)) == title
                }
            };
            if let Some(top) = self.branch.filter(is_top) {
                if entry.parent.is_some() {
                    return ambiguous(
                        entry.line,
                        "this node is the top of the branch, so it cannot move within it",
                    );
                }
                claimed.insert(top, entry.line);
                let how = if known.is_some() { How::ById } else { How::ByTitle };
                identities.push(Identity {
                    id: top,
                    parent: self.document.get(top).and_then(|node| node.parent),
                    how,
                });
                continue;
            }
            let parent = entry.parent.map_or(self.branch, |index| Some(identities[index].id));
            let mut found = known.map(|id| (id, How::ById));
            found =
                found.or_else(|| Some((typed.same_line(parent, &entry.item.title)?, How::AsTyped)));
            found = found.or_else(|| {
                let is_free = |id: &NodeId| !claimed.contains_key(id) && !typed.has(*id);
                let inherited = self.inherited(parent, &entry.item.title).filter(is_free);
                let namesakes =
                    unclaimed.entry(parent).or_insert_with(|| self.unclaimed(parent, &claimed));
                let mut namesake = || {
                    let ids = namesakes.get_mut(&*title)?;
                    std::iter::from_fn(|| ids.pop_front()).find(is_free)
                };
                Some((inherited.or_else(&mut namesake)?, How::ByTitle))
            });
            found = found.or_else(|| Some((typed.corrected_line(parent)?, How::AsTyped)));
            let (id, how) = found.unwrap_or_else(|| (self.fresh_id(&mut new_short_ids), How::New));
            claimed.insert(id, entry.line);
            identities.push(Identity { id, parent, how });
        }
        Ok(identities)
    }

    /// The node that such a line became when it was typed into another text, wherever that is now.
    fn inherited(&self, parent: Parent, title: &str) -> Option<NodeId> {
        let (id, _) = self.origin.inherited?.0.get(&(parent, title.into()))?;
        Some(self.document.get(*id)?.id)
    }

    fn unclaimed(
        &self,
        parent: Parent,
        claimed: &HashMap<NodeId, usize>,
    ) -> HashMap<String, VecDeque<NodeId>> {
        let mut by_title = HashMap::<String, VecDeque<NodeId>>::new();
        for &id in self.document.children(parent).iter().filter(|id| !claimed.contains_key(id)) {
            by_title.entry(nfc(self.document.title(id)).into()).or_default().push_back(id);
        }
        by_title
    }

    fn fresh_id(&self, short_ids: &mut HashSet<String>) -> NodeId {
        loop {
            let id = self.document.fresh_id();
            if short_ids.insert(self.document.short_id(id)) {
                return id;
            }
        }
    }
}

/// Finds the ends of `~` lines.
pub struct Targets<'a> {
    context: &'a Context<'a>,
    /// IDs from another map count for nothing there, but still say which line is meant.
    by_written_id: HashMap<&'a str, NodeId>,
    by_folded_title: HashMap<String, Vec<(NodeId, &'a str)>>,
    paths: Paths,
}

impl<'a> Targets<'a> {
    pub fn new(context: &'a Context<'a>, outline: &'a Outline, identities: &[Identity]) -> Self {
        let mut targets = Self {
            context,
            by_written_id: HashMap::new(),
            by_folded_title: HashMap::new(),
            paths: Paths::default(),
        };
        if outline.entries.iter().all(|entry| entry.links.is_empty()) {
            return targets;
        }
        let lines = || outline.entries.iter().zip(identities);
        targets.by_written_id = lines()
            .filter_map(|(entry, identity)| Some((entry.item.id.as_deref()?, identity.id)))
            .collect();
        let written: HashSet<_> = identities.iter().map(|identity| identity.id).collect();
        let whole = context.origin.base.filter(|_| context.origin.is_whole);
        let stays = |id: &NodeId| {
            !written.contains(id) && !whole.is_some_and(|base| base.rows.contains_key(id))
        };
        let others = context
            .document
            .walk(None)
            .filter(|(_, node)| stays(&node.id))
            .map(|(_, node)| (node.id, node.parent, node.title()));
        let own = lines()
            .map(|(entry, identity)| (identity.id, identity.parent, entry.item.title.as_str()));
        let mut links = outline.entries.iter().flat_map(|entry| &entry.links);
        let has_paths = links.any(|link| link.id.is_none() && link.title.contains('/'));
        for (id, parent, title) in own.chain(others) {
            let folded = fold(title.trim());
            if has_paths {
                targets.paths.add(id, parent, &folded);
            }
            targets.by_folded_title.entry(folded).or_default().push((id, title));
        }
        targets
    }

    /// A path starts at the node of its line if it starts with a dot. Any other starts at the top of
    /// the outline or of the map or, if it leads nowhere from there, at any node.
    fn by_path(&self, path: &str, start: NodeId) -> Vec<NodeId> {
        let steps: Vec<_> = path.split('/').collect();
        let Some((&first, rest)) = steps.split_first().filter(|(_, rest)| !rest.is_empty()) else {
            return Vec::new();
        };
        let starts = match first {
            "." | ".." => vec![Some(start)],
            _ => vec![self.context.branch, None],
        };
        let mut found = starts.into_iter().map(|place| self.paths.follow(vec![place], &steps));
        found.find(|ends| !ends.is_empty()).unwrap_or_else(|| {
            let named = self.by_folded_title.get(&paths::key_of(first)).into_iter().flatten();
            self.paths.follow(named.map(|(id, _)| Some(*id)).collect(), rest)
        })
    }

    pub fn find(&self, link: &LinkLine, start: NodeId) -> Result<NodeId, Error> {
        let Context { document, origin: Origin { base, .. }, .. } = self.context;
        let by_id = |short: &str| {
            let was_linked = || {
                let ends =
                    base.and_then(|base| base.rows.get(&start))?.links.iter().map(|(end, _)| *end);
                ends.into_iter().find(|end| format!("{:032x}", end.bits()).starts_with(short))
            };
            let written = self.by_written_id.get(short).copied();
            written
                .or_else(|| self.context.known(short))
                .or_else(was_linked)
                .or_else(|| Some(document.find(short)?.id))
        };
        if let Some(id) = link.id.as_deref().and_then(by_id) {
            return Ok(id);
        }
        let alike =
            self.by_folded_title.get(&fold(link.title.trim())).map_or(&[][..], Vec::as_slice);
        let exact: Vec<_> =
            alike.iter().copied().filter(|(_, title)| *title == link.title).collect();
        let title = excerpt(&link.title, 60);
        let (found, what): (Vec<_>, _) = match if exact.is_empty() { alike } else { &exact } {
            [] if link.title.contains('/') => (self.by_path(&link.title, start), "title or path"),
            named => (named.iter().map(|(id, _)| *id).collect(), "title"),
        };
        match found[..] {
            [id] => Ok(id),
            [] => Err(Error::NoTarget {
                line: link.line,
                cause: format!("no node has the {what} {title:?}"),
            }),
            _ => ambiguous(
                link.line,
                format!(
                    "{} nodes have the {what} {title:?}; name one by its [ID], or by its path as in Parent/Title",
                    found.len()
                ),
            ),
        }
    }
}
