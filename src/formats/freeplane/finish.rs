//! What must be put right, or refused, once the edits of a change are made.

use std::collections::HashSet;

use super::{clones, edit, links, node, rewrite, summaries};
use crate::document::{Document, Node, NodeId, Result};
use crate::formats::shared::nesting::fit_hole;
use crate::formats::shared::{Item, SOURCE, Source, Syntax, slot};

pub fn finish(document: &mut Document, before: &Document) -> Result<()> {
    if document.children(None).len() > before.children(None).len().max(1) {
        let hint = "put it below the main node, or in a map of its own";
        return Err(document.capabilities().refusal("a second main node", hint));
    }
    let (mut touched, mut removed) = (Vec::new(), HashSet::new());
    for touch in document.touched_since(before) {
        match touch.new {
            Some(_) => touched.push(touch.id),
            None => drop(removed.insert(touch.id)),
        }
    }
    for &id in &touched {
        settle(document, before, id)?;
    }
    for &id in &touched {
        if document.children(Some(id)) != before.children(Some(id)) {
            give_sides(document, before, id)?;
            summaries::keep_right(document, before, id)?;
        }
    }
    let has_mains = document.stored_mains().next().is_some();
    edit(&mut document.envelope, |map| fit_hole(map, &[], has_mains))?;
    links::follow_connections(document, before, &touched)?;
    links::forget(document, &removed)?;
    clones::follow_originals(document, before)
}

/// The root holds the styles and the settings of the whole map.
fn is_map_style(element: Item<'_>) -> bool {
    node::is_hook(element, "MapStyle")
}

pub fn take_map_style(source: &mut Source, root: &Node) -> Result<()> {
    let tree = Syntax::Xml.parse(slot(&root.slots, SOURCE))?;
    let Some(style) = tree.root().children().find(|&child| is_map_style(child)) else {
        return Ok(());
    };
    source.remove(&[], is_map_style)?;
    source.append(&[], &[style.raw().into()])
}

/// Fits a node's element to its children, and to its place if that is new.
fn settle(document: &mut Document, before: &Document, id: NodeId) -> Result<()> {
    let (node, old) = (document.node(id)?, before.get(id));
    let (parent, has_children) = (node.parent, !node.is_leaf());
    if has_children
        && old.is_some_and(Node::is_leaf)
        && node::own(&node.slots, "ENCRYPTED_CONTENT").is_some()
    {
        let hint = "remove its password in Freeplane first";
        return Err(document.capabilities().refusal("children beside encrypted ones", hint));
    }
    let has_moved = old.is_some_and(|old| old.parent != parent);
    let is_new_here = has_moved || old.is_none();
    let has_new_parent = parent.is_some_and(|id| before.get(id).is_none());
    let old_root = before.stored_mains().next();
    rewrite(document, id, |source| {
        fit_hole(source, &[], has_children)?;
        if has_moved {
            source.put(&["@POSITION"], None)?;
        }
        match (parent, old_root) {
            _ if !is_new_here => Ok(()),
            (None, Some(root)) => take_map_style(source, root),
            (None, None) => Ok(()),
            (Some(_), _) => source.remove(&[], is_map_style),
        }
    })?;
    if has_moved && !has_new_parent { summaries::unhook(document, id) } else { Ok(()) }
}

/// Puts each new branch of the root that has no side where the branch before it is.
fn give_sides(document: &mut Document, before: &Document, parent: NodeId) -> Result<()> {
    if document.node(parent)?.parent.is_some() {
        return Ok(());
    }
    let mut side = "right".to_owned();
    for id in document.children(Some(parent)).to_vec() {
        match node::own(&document.node(id)?.slots, "POSITION") {
            Some(own) => side = own,
            None if before.get(id).is_some_and(|old| old.parent == Some(parent)) => {}
            None => rewrite(document, id, |source| source.put(&["@POSITION"], Some(&side)))?,
        }
    }
    Ok(())
}
