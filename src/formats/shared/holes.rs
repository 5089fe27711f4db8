//! The marks that stand in a source for what was cut out of it, such as a node's children.
//!
//! A hole has the form of an empty element, with a label between two NULs, which no file may hold.

use std::ops::Range;

use super::{Item, LEAD, Syntax, slot};
use crate::document::Result;
use crate::document::slots::Dict;

pub fn hole(label: &str) -> String {
    format!("<\0{label}\0/>")
}

pub(super) fn starts_with_hole(raw: &str) -> bool {
    raw.starts_with("<\0")
}

pub fn is_hole(item: Item<'_>) -> bool {
    starts_with_hole(item.raw())
}

pub fn labels(source: &str) -> impl Iterator<Item = &str> {
    source.split('\0').skip(1).step_by(2)
}

/// A stretch of a text, with a hole for each of these stretches within it.
pub fn cut(text: &str, whole: Range<usize>, mut cuts: Vec<(Range<usize>, String)>) -> String {
    cuts.sort_by_key(|(range, _)| range.start);
    let (mut source, mut from) = (String::new(), whole.start);
    for (range, label) in cuts {
        source.extend([&text[from..range.start], &hole(&label)]);
        from = range.end;
    }
    source + &text[from..whole.end]
}

/// Writes a source, and has `write` fill each hole, given its label.
pub fn fill(
    out: &mut String,
    mut source: &str,
    mut write: impl FnMut(&mut String, &str) -> Result<()>,
) -> Result<()> {
    while let Some((before, rest)) = source.split_once('\0') {
        let (label, after) = rest.split_once('\0').unwrap_or_default();
        out.push_str(before.strip_suffix('<').unwrap_or(before));
        write(out, label)?;
        source = after.strip_prefix("/>").unwrap_or(after);
    }
    out.push_str(source);
    Ok(())
}

/// Writes what goes before an item of a list. In JSON its lead is kept without the comma.
pub fn lead(out: &mut String, syntax: Syntax, slots: &Dict, is_first: bool) {
    lead_of(out, syntax, slot(slots, LEAD), is_first);
}

pub fn lead_of(out: &mut String, syntax: Syntax, lead: &str, is_first: bool) {
    match syntax {
        Syntax::Json if is_first => out.extend(lead.split(',')),
        Syntax::Json if !lead.contains(',') => out.extend([",", lead]),
        _ => out.push_str(lead),
    }
}
