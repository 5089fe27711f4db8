//! What of MindNode's dictionaries is no fact of a node, for a merge. An extra is named by the path
//! of its keys.

use crate::document::merge::Extra;
use crate::document::slots::{Dict, Value};

/// The keys that hold a fact, a position or the app's bookkeeping.
const IGNORED: [&str; 12] = [
    "nodeID",
    "title",
    "note",
    "task",
    "tags",
    "attachment",
    "subnodes",
    "location",
    "isLeftAligned",
    "hasFoldedSubnodes",
    "version",
    "typeOptions",
];
/// No key has it.
const SEPARATOR: char = '\u{2192}';

pub fn of(slots: &Dict) -> Vec<Extra> {
    let mut found = Vec::new();
    for (key, value) in slots.iter().filter(|(key, _)| !IGNORED.contains(key)) {
        let is_style = key.ends_with("Style") || key.ends_with("Color");
        flatten(key.into(), value, &mut |name, value| found.push(Extra { name, value, is_style }));
    }
    found
}

fn flatten(name: String, value: &Value, found: &mut dyn FnMut(String, Value)) {
    // The parts of a link to a file belong together.
    match value.as_dict().filter(|_| name != "fileLink") {
        Some(dict) => dict
            .iter()
            .for_each(|(key, inner)| flatten(format!("{name}{SEPARATOR}{key}"), inner, found)),
        None => found(name, value.clone()),
    }
}

pub fn take(slots: &mut Dict, from: &Dict, name: &str) {
    let (key, rest) = name.split_once(SEPARATOR).unwrap_or((name, ""));
    if rest.is_empty() {
        return slots.set_or_remove(key, from.get(key).cloned());
    }
    let mut inner = slots.dict(key).cloned().unwrap_or_default();
    take(&mut inner, &from.dict(key).cloned().unwrap_or_default(), rest);
    let is_kept = inner.iter().next().is_some() || from.get(key).is_some();
    slots.set_or_remove(key, is_kept.then(|| inner.into()));
}
