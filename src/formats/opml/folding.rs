//! Which rows are folded.
//!
//! `<expansionState>` lists the rows that are unfolded, numbered among those that are in sight. It can
//! say nothing of a row that is out of sight, so a row that mindfs folds also gets `collapsed`.

use std::collections::HashSet;

use super::ROW;
use crate::document::slots::Dict;
use crate::document::{Document, Result, Touch};
use crate::formats::shared::{Item, Source, Syntax};

/// The slot of a row that is folded.
const FOLDED: &str = "folded";
const LIST: [&str; 2] = ["head", "expansionState"];
/// Some apps count from 0 and some from 1. Where the list does not show that it is 0, this says so.
const FIRST: [&str; 3] = ["head", "expansionState", "@_first"];

pub struct Expansion {
    listed: HashSet<usize>,
    next: usize,
}

impl Expansion {
    pub fn of(opml: Item<'_>) -> Self {
        let list = opml.get(&LIST).unwrap_or_default();
        let listed: HashSet<_> =
            list.split(',').filter_map(|row| row.trim().parse().ok()).collect();
        Self { next: usize::from(!listed.contains(&0) && opml.get(&FIRST).is_none()), listed }
    }

    /// Notes in its slots whether the next row is folded, and says whether its children are in sight.
    pub fn read(&mut self, row: Item<'_>, slots: &mut Dict, is_in_sight: bool) -> bool {
        let is_listed = is_in_sight && self.listed.contains(&self.next);
        self.next += usize::from(is_in_sight);
        let is_left_out = is_in_sight && !is_listed && !self.listed.is_empty();
        if is_left_out && row.at(&[ROW]).is_some() || !is_listed && row.has("collapsed", "true") {
            slots.set(FOLDED, true);
        }
        is_listed
    }
}

pub fn is_folded(slots: &Dict) -> bool {
    slots.get(FOLDED).is_some()
}

pub fn set(slots: &mut Dict, is_folded: bool) -> Result<()> {
    let mut source = Source::of(Syntax::Xml, slots);
    source.put(&["@collapsed"], is_folded.then_some("true"))?;
    source.save_in(slots);
    slots.set_or_remove(FOLDED, is_folded.then(|| true.into()));
    Ok(())
}

/// Numbers the rows anew, if the file lists them and they have changed.
pub fn keep_right(document: &mut Document, before: &Document) -> Result<()> {
    let is_in_place = |touch: Touch<'_>| {
        touch.old.zip(touch.new).is_some_and(|(old, new)| {
            old.children() == new.children() && is_folded(&old.slots) == is_folded(&new.slots)
        })
    };
    let mut opml = Source::of(Syntax::Xml, &document.envelope);
    let Expansion { listed: old, next: first } = opml.read(Expansion::of)?;
    let has_a_list = !old.is_empty() || first == 0;
    if !has_a_list
        || document.children(None) == before.children(None)
            && document.touched_since(before).all(is_in_place)
    {
        return Ok(());
    }
    let (mut listed, mut next, mut untold) = (Vec::new(), first, Vec::new());
    // The depth of the folded row that the walk is in.
    let mut hidden_below = None;
    for (depth, node) in document.walk(None) {
        hidden_below = hidden_below.filter(|folded| depth > *folded);
        if is_folded(&node.slots) {
            untold.push((node.id, hidden_below.is_some() || node.is_leaf()));
        } else if hidden_below.is_none() && !node.is_leaf() {
            listed.push(next.to_string());
        }
        next += usize::from(hidden_below.is_none());
        hidden_below = hidden_below.or(is_folded(&node.slots).then_some(depth));
    }
    for (id, _) in untold.into_iter().filter(|(_, is_untold)| *is_untold || listed.is_empty()) {
        let mut slots = document.node(id)?.slots.clone();
        set(&mut slots, true)?;
        document.rewrite(id, slots)?;
    }
    let separator =
        if opml.get(&LIST).is_some_and(|list| list.contains(", ")) { ", " } else { "," };
    opml.put(&LIST, Some(&listed.join(separator)))?;
    opml.put(&FIRST, (first == 0 && listed.first().is_none_or(|row| row != "0")).then_some("0"))?;
    opml.save_in(&mut document.envelope);
    Ok(())
}
