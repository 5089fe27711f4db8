//! XML in which the element of a node holds those of its children.
//!
//! Children nearly always come together, and leave one hole. Where other elements stand between
//! them, each hole but the last is labelled with the number of children that it takes.

use std::ops::Range;

use super::writing::{self, Writing};
use super::{Item, LEAD, SOURCE, Source, Syntax, holes, slot};
use crate::document::{Document, Error, Node, Parent, Result};

/// The elements of this name in another, each with the white space before it.
pub fn nodes<'a>(parent: Item<'a>, name: &str) -> impl Iterator<Item = (&'a str, Item<'a>)> {
    let nodes = parent.led_children().filter(move |(_, child)| child.name() == name);
    nodes.map(|(lead, child)| (&lead[lead.trim_end().len()..], child))
}

pub fn cuts(parent: Item<'_>, name: &str) -> Vec<(Range<usize>, String)> {
    let mut runs: Vec<(Range<usize>, usize)> = Vec::new();
    for (lead, child) in nodes(parent, name) {
        let span = child.span().start - lead.len()..child.span().end;
        match runs.last_mut().filter(|(run, _)| run.end == span.start) {
            Some((run, count)) => (run.end, *count) = (span.end, *count + 1),
            None => runs.push((span, 1)),
        }
    }
    let last = runs.pop().map(|(run, _)| (run, String::new()));
    runs.into_iter().map(|(run, count)| (run, count.to_string())).chain(last).collect()
}

/// Gives the element at the end of a path a hole just if it has nodes in it.
pub fn fit_hole(source: &mut Source, path: &[&str], has_nodes: bool) -> Result<()> {
    match (holes::labels(&source.text).count() > 0, has_nodes) {
        (false, true) => source.append(path, &[holes::hole("")]),
        (true, false) => source.remove(path, holes::is_hole),
        _ => Ok(()),
    }
}

pub fn encode(document: &Document, old: Option<(&Document, &[u8])>) -> Result<Vec<u8>> {
    writing::encode(document, old, |out, writing| {
        write(
            out,
            writing,
            document,
            slot(&document.envelope, SOURCE),
            &mut document.stored_mains(),
        )
    })
}

fn write(
    out: &mut String,
    writing: &mut Writing<'_>,
    document: &Document,
    source: &str,
    children: &mut dyn Iterator<Item = &Node>,
) -> Result<()> {
    holes::fill(out, source, |out, count| {
        for child in children.take(count.parse().unwrap_or(usize::MAX)) {
            out.push_str(slot(&child.slots, LEAD));
            let mut below = child.children().iter().filter_map(|&id| document.get(id));
            writing.branch(out, child, |out, writing| {
                write(out, writing, document, slot(&child.slots, SOURCE), &mut below)
            })?;
        }
        Ok(())
    })?;
    children.next().map_or(Ok(()), |_| Err(Error::damaged("a node has no place for its children")))
}

/// The line break and the indent of a new last child. `first` is that of the first node of a map.
pub fn lead_below(document: &Document, parent: Parent, first: &str) -> String {
    let lead = |node: &Node| Source::of(Syntax::Xml, &node.slots).lead().to_owned();
    let Some(parent) = parent.and_then(|id| document.get(id)) else {
        let last = document.children(None).last().and_then(|&id| document.get(id));
        return last.or(document.stored_mains().next()).map_or(first.into(), lead);
    };
    if let Some(sibling) = parent.children().last().and_then(|&id| document.get(id)) {
        return lead(sibling);
    }
    let own = lead(parent);
    let step = match parent.parent.and_then(|id| document.get(id)).map(lead) {
        Some(above) => own.strip_prefix(&above).filter(|step| !step.contains('\n')),
        // The main nodes of such a file are two steps in.
        None => own.strip_suffix(first).map(|_| &first[1..=first.len() / 2]),
    };
    [&own, step.unwrap_or_default()].concat()
}
