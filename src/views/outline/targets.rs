//! Works out which node each `~` line of an outline leads to.

use std::collections::{HashMap, HashSet};

use super::identify::{Context, Identity};
use super::line::LinkLine;
use super::paths::{self, Paths};
use super::{Error, Origin, Outline, ambiguous};
use crate::document::NodeId;
use crate::document::text::{excerpt, fold};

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
        let Origin { base, is_whole, current, .. } = context.origin;
        let stays =
            |id: &NodeId| !(written.contains(id) || is_whole && base.lines.rows.contains_key(id));
        let others = current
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

    /// For each line, the node that each of its `~` lines leads to.
    pub fn of_all_lines(
        &self,
        outline: &Outline,
        identities: &[Identity],
    ) -> Result<Vec<Vec<NodeId>>, Error> {
        let mut all = Vec::new();
        for (entry, identity) in outline.entries.iter().zip(identities) {
            let mut seen = HashSet::new();
            let mut ends = Vec::new();
            for link in &entry.links {
                let end = self.find(link, identity.id)?;
                if !seen.insert(end) {
                    return ambiguous(
                        link.line,
                        "this node has a connection to that target already",
                    );
                }
                ends.push(end);
            }
            all.push(ends);
        }
        Ok(all)
    }

    fn find(&self, link: &LinkLine, start: NodeId) -> Result<NodeId, Error> {
        let origin @ Origin { base, current, .. } = self.context.origin;
        let by_id = |short: &str| {
            let was_linked = || {
                let mut ends = base.lines.rows.get(&start)?.links.iter().map(|(end, _)| *end);
                ends.find(|end| format!("{:032x}", end.bits()).starts_with(short))
            };
            let written = self.by_written_id.get(short).copied();
            written
                .or_else(|| self.context.known(short))
                .or_else(was_linked)
                .or_else(|| Some(current.find(short)?.id))
                .or_else(|| origin.cut_node(short))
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
        // This save may have retitled or cut the node that the line led to.
        let led_to = base.lines.typed_targets.get(&(start, link.title.clone()));
        match found[..] {
            [id] => Ok(id),
            [] => led_to.copied().ok_or_else(|| Error::NoTarget {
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
