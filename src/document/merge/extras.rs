//! Merging what a format stores and mindfs does not show, such as details, attributes and settings.

use std::collections::{BTreeMap, BTreeSet};

use super::{Attempt, Conflict};
use crate::document::slots::{Dict, Value};
use crate::document::{Document, Format, NodeId, Result};

/// One thing in slots that is neither a fact, nor a position, nor the app's bookkeeping.
pub struct Extra {
    /// It is unique among the extras of those slots.
    pub name: String,
    pub value: Value,
    /// It only says how something looks, and so does not keep a node from being removed.
    pub is_style: bool,
}

fn by_name(format: &dyn Format, slots: &Dict) -> BTreeMap<String, Extra> {
    format.extras(slots).into_iter().map(|extra| (extra.name.clone(), extra)).collect()
}

/// The extras that differ between two states of the same slots, each as one of them has it.
pub fn changed(format: &dyn Format, old: &Dict, new: &Dict) -> Vec<Extra> {
    if old == new {
        return Vec::new();
    }
    let mut old = by_name(format, old);
    let mut found = Vec::new();
    for (name, extra) in by_name(format, new) {
        if old.remove(&name).is_none_or(|was| was.value != extra.value) {
            found.push(extra);
        }
    }
    found.extend(old.into_values());
    found
}

/// The extras that are no styles and that differ, each with its node. The map's settings have none.
pub fn unshown_changes(old: &Document, new: &Document) -> Vec<(Option<NodeId>, String)> {
    if !old.is_of_format_of(new) {
        return Vec::new();
    }
    let of_nodes = new
        .touched_since(old)
        .filter_map(|touch| Some((Some(touch.id), &touch.old?.slots, &touch.new?.slots)));
    let mut found = Vec::new();
    for (node, was, is) in of_nodes.chain([(None, &old.envelope, &new.envelope)]) {
        let extras = changed(new.format, was, is).into_iter().filter(|extra| !extra.is_style);
        found.extend(extras.map(|extra| (node, extra.name)));
    }
    found
}

/// Makes the loser's changes in `winner`, and gives the names of those that are in conflict.
pub fn merge(
    format: &dyn Format,
    base: &Dict,
    winner: &mut Dict,
    loser: &Dict,
) -> Result<Vec<String>> {
    let wanted = changed(format, base, loser);
    if wanted.is_empty() {
        return Ok(Vec::new());
    }
    let names = |extras: Vec<Extra>| -> BTreeSet<String> {
        extras.into_iter().map(|extra| extra.name).collect()
    };
    let changed_by_winner = names(changed(format, base, winner));
    let disputed = names(changed(format, winner, loser));
    let mut conflicts = Vec::new();
    for Extra { name, .. } in wanted.into_iter().filter(|extra| disputed.contains(&extra.name)) {
        if changed_by_winner.contains(&name) {
            conflicts.push(name);
        } else {
            format.editing().take_extra(winner, loser, &name)?;
        }
    }
    Ok(conflicts)
}

impl Attempt<'_> {
    /// Merges what is stored around the nodes.
    pub(super) fn merge_settings(&mut self) -> Result<()> {
        let conflicts = merge(
            self.winner.format,
            &self.base.envelope,
            &mut self.result.envelope,
            &self.loser.envelope,
        )?;
        self.conflicts.extend(conflicts.into_iter().map(|name| Conflict::Setting { name }));
        Ok(())
    }
}
