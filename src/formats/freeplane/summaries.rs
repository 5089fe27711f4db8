//! Summaries. One is a node with a hook, and sums up the siblings on its side that stand between it
//! and the marker before them, or else the summary before them.

use std::collections::{HashMap, HashSet};

use super::{node, rewrite};
use crate::document::text::excerpt;
use crate::document::{Document, NodeId, Result, diff};

const SUMMARY: &str = "SummaryNode";
const MARKER: &str = "FirstGroupNode";

#[derive(Clone, Default)]
struct Group {
    marker: Option<NodeId>,
    members: HashSet<NodeId>,
}

/// What each summary among the children of a node sums up. That of a summary is the summary itself.
fn groups(document: &Document, parent: NodeId) -> HashMap<NodeId, Group> {
    let has_sides = document.get(parent).is_some_and(|parent| parent.parent.is_none());
    let (mut groups, mut sides) =
        (HashMap::new(), [(Group::default(), None), (Group::default(), None)]);
    for child in document.children(Some(parent)).iter().filter_map(|&id| document.get(id)) {
        let (group, previous) = &mut sides[usize::from(has_sides && node::is_left(child))];
        if node::has_hook(child, SUMMARY) {
            let mut group = std::mem::take(group);
            if group.members.is_empty() && group.marker.is_none() {
                group.members.extend(*previous);
            }
            groups.insert(child.id, group);
            *previous = Some(child.id);
        } else if node::has_hook(child, MARKER) {
            // Older versions put the hook on the first member itself.
            let members = (!child.title().is_empty()).then_some(child.id).into_iter().collect();
            *group = Group { marker: Some(child.id), members };
        } else {
            group.members.insert(child.id);
        }
    }
    groups
}

/// Makes a summary or a marker a node like any other.
pub fn unhook(document: &mut Document, id: NodeId) -> Result<()> {
    let node = document.node(id)?;
    if !node::has_hook(node, SUMMARY) && !node::has_hook(node, MARKER) {
        return Ok(());
    }
    let hooks = [SUMMARY, MARKER, "AlwaysUnfoldedNode"];
    rewrite(document, id, |source| {
        source.remove(&[], |child| hooks.iter().any(|name| node::is_hook(child, name)))
    })
}

/// Ends the summaries that have lost their marker or all of their members, and refuses a change that
/// would make one sum up other nodes than those which were moved in or out.
pub fn keep_right(document: &mut Document, before: &Document, parent: NodeId) -> Result<()> {
    let old = groups(before, parent);
    if old.is_empty() {
        return Ok(());
    }
    let [was, is] = [before, document].map(|document| document.children(Some(parent)));
    // Of two that swap, either may be the one that moved. So what is allowed can also be undone.
    let moved: HashSet<_> =
        diff::out_of_order(was, is).into_iter().chain(diff::out_of_order(is, was)).collect();
    let is_child =
        |document: &Document, id| document.get(id).is_some_and(|node| node.parent == Some(parent));
    let mut ended = Vec::new();
    for (id, new) in groups(document, parent) {
        let Some(old) = old.get(&id) else { continue };
        let stayed =
            |id: &NodeId| is_child(before, *id) && is_child(document, *id) && !moved.contains(id);
        let has_lost_all =
            !old.members.is_empty() && !old.members.iter().any(|&id| is_child(document, id));
        if has_lost_all || old.marker.is_some_and(|marker| !is_child(document, marker)) {
            ended.extend(
                [id].into_iter().chain(old.marker.filter(|&marker| is_child(document, marker))),
            );
        } else if old.members.symmetric_difference(&new.members).any(stayed)
            || new.members.is_empty() && !old.members.is_empty()
        {
            let what = format!(
                "that order below {:?}, which breaks up a summary",
                excerpt(document.title(parent), 60)
            );
            let hint = "move a summary together with its nodes and the untitled marker before them";
            return Err(document.capabilities().refusal(what, hint));
        }
    }
    ended.into_iter().try_for_each(|id| unhook(document, id))
}
