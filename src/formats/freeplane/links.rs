//! Arrows, links and bookmarks: what points at a node by its ID.
//!
//! An arrow is an element within the node that it starts at. The map's connections are the truth,
//! and those elements follow them.

use std::collections::{BTreeSet, HashSet};

use super::{Freeplane, edit, rewrite, stored, text};
use crate::document::slots::{Dict, dict};
use crate::document::{Arrival, Arrows, Connection, Document, Ends, Format, More, NodeId, Result};
use crate::formats::shared::{Item, SOURCE, Source, Syntax, slot, with_newlines};

fn arrows_of(link: Item<'_>) -> Arrows {
    let has = |end| link.attribute(end).map(|head| !head.eq_ignore_ascii_case("none"));
    Arrows { at_start: has("STARTARROW").unwrap_or(false), at_end: has("ENDARROW").unwrap_or(true) }
}

pub fn read(start: NodeId, link: Item<'_>) -> Connection {
    let [end, label] =
        ["DESTINATION", "MIDDLE_LABEL"].map(|name| link.attribute(name).unwrap_or_default());
    let ends = Ends { start, end: Freeplane.id_of(&end) };
    Connection::new(ends, &with_newlines(&label), arrows_of(link), dict![SOURCE => link.raw()])
}

pub fn connection(
    end: &str,
    model: Option<&Connection>,
    label: &str,
    arrows: Arrows,
) -> Result<Dict> {
    let new = "<arrowlink DESTINATION=\"\" STARTARROW=\"NONE\" ENDARROW=\"DEFAULT\"/>";
    let mut slots = model.map_or_else(|| dict![SOURCE => new], |model| model.slots.clone());
    edit(&mut slots, |link| {
        link.put(&["@DESTINATION"], Some(end))?;
        if model.is_none_or(|model| model.label() != label) {
            link.put(&["@MIDDLE_LABEL"], Some(label).filter(|label| !label.is_empty()))?;
        }
        if link.read(arrows_of)? != arrows {
            for (end, has_head) in [("@STARTARROW", arrows.at_start), ("@ENDARROW", arrows.at_end)]
            {
                link.put(&[end], Some(if has_head { "DEFAULT" } else { "NONE" }))?;
            }
        }
        Ok(())
    })?;
    Ok(slots)
}

pub fn repoint(source: &mut Source, arrival: &Arrival<'_>) -> Result<()> {
    source.remove(&[], |child| child.name() == "linktarget")?;
    let Some(old) = source.read(text::inner_link)?.map(|target| Freeplane.id_of(&target)) else {
        return Ok(());
    };
    match arrival.node(old) {
        Some(new) if new != old => source.put(&["@LINK"], Some(&format!("#{}", stored(new)))),
        None if !arrival.is_at_home && arrival.source.get(old).is_some() => {
            arrival.lose(More::new("links to nodes that stay behind", ""));
            source.put(&["@LINK"], None)
        }
        _ => Ok(()),
    }
}

/// Brings the elements of the `touched` nodes, and of those at changed connections, into step.
pub fn follow_connections(
    document: &mut Document,
    before: &Document,
    touched: &[NodeId],
) -> Result<()> {
    let changed = document.connections_touched_since(before);
    let starts: BTreeSet<_> =
        changed.iter().map(|ends| ends.start).chain(touched.iter().copied()).collect();
    for id in starts {
        let Some(node) = document.get(id) else { continue };
        let links = document.stored_connections_from(id);
        if links.is_empty() && !slot(&node.slots, SOURCE).contains("<arrowlink") {
            continue;
        }
        let links: Vec<_> = links.iter().map(|link| slot(&link.slots, SOURCE).to_owned()).collect();
        rewrite(document, id, |source| {
            let mut links = links.into_iter();
            let is_link = |child: Item<'_>| child.name() == "arrowlink";
            source.change(&[], |child| {
                Ok(if is_link(child) { links.next() } else { Some(child.raw().into()) })
            })?;
            source.append(&[], links.as_slice())
        })?;
    }
    // FreeMind repeats each arrow at its end, and needs no more than the arrow itself.
    for ends in changed {
        let is_gone = before.connection(ends).is_some() && document.connection(ends).is_none();
        if let Some(start) =
            before.get(ends.start).filter(|_| is_gone && document.get(ends.end).is_some())
        {
            let mirrors = |child: Item<'_>| {
                child.name() == "linktarget" && child.has("SOURCE", start.stored_id())
            };
            rewrite(document, ends.end, |source| source.remove(&[], mirrors))?;
        }
    }
    Ok(())
}

/// Removes the links and the bookmarks that led to nodes which are gone.
pub fn forget(document: &mut Document, removed: &HashSet<NodeId>) -> Result<()> {
    if removed.is_empty() {
        return Ok(());
    }
    let is_gone = |id: &str| removed.contains(&Freeplane.id_of(id));
    let nodes = document.walk(None).map(|(_, node)| node);
    let dangling =
        nodes.filter(|node| Freeplane.link_target(node).is_some_and(|id| removed.contains(&id)));
    for id in dangling.map(|node| node.id).collect::<Vec<_>>() {
        rewrite(document, id, |source| source.put(&["@LINK"], None))?;
    }
    let mut map = Source::of(Syntax::Xml, &document.envelope);
    map.remove(&["bookmarks"], |mark| mark.attribute("nodeId").is_some_and(|id| is_gone(&id)))?;
    map.save_in(&mut document.envelope);
    Ok(())
}
