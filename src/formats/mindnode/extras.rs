//! What of MindNode's dictionaries is no fact of a node, for a merge and for what a copy would lose.
//! An extra is named by the path
//! of its keys.

use crate::document::More;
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

/// The keys that say how something looks, beside those that end in `Style` or `Color`.
const STYLES: [&str; 14] = [
    "attachmentPosition",
    "styleChangedByUser",
    "allowNodeStrokeColorVariants",
    "decreasingStrokeWidth",
    "contentAlignment",
    "isDecreasingBranchThickness",
    "isDrawingFill",
    "strokeWidth",
    "branchType",
    "branchWidthType",
    "styleAdjustmentType",
    "layoutOptions",
    "color",
    "isUsingConstrainedLayout",
];
/// The keys around the nodes that hold nothing for a reader.
const BOOKKEEPING: [&str; 6] = [
    "canvas",
    "mindMap",
    "NSPrintInfo",
    "printInfo",
    "spellCheckingIgnoredWordsList",
    "crossConnections",
];

fn is_style(key: &str) -> bool {
    key.ends_with("Style") || key.ends_with("Color") || STYLES.contains(&key)
}

/// What the keys of a node, of its frame or of the map hold beyond facts and styles.
pub fn more(slots: &Dict) -> impl Iterator<Item = More> {
    let unknown = slots
        .iter()
        .filter(|(key, _)| !IGNORED.contains(key) && !BOOKKEEPING.contains(key) && !is_style(key));
    unknown.filter_map(|(key, value)| match (key, words(value)) {
        ("fileLink", words) => Some(More::new("links to files", words)),
        (_, words) => (!words.is_empty() || matches!(value, Value::Data(_)))
            .then(|| More::unknown(key, words)),
    })
}

/// What is empty or switched off says nothing.
fn words(value: &Value) -> String {
    let joined = |values: &mut dyn Iterator<Item = &Value>| {
        values.map(words).filter(|own| !own.is_empty()).collect::<Vec<_>>().join(" ")
    };
    match value {
        Value::Text(text) => text.to_string(),
        Value::List(list) => joined(&mut list.iter()),
        Value::Dict(dict) => joined(&mut dict.iter().map(|(_, value)| value)),
        Value::Bool(true) => "yes".into(),
        Value::Int(number) if *number != 0 => number.to_string(),
        Value::Real(bits) if *bits != 0 => f64::from_bits(*bits).to_string(),
        Value::Date(time) => jiff::Timestamp::try_from(*time).unwrap_or_default().to_string(),
        _ => String::new(),
    }
}

pub fn of(slots: &Dict) -> Vec<Extra> {
    let mut found = Vec::new();
    for (key, value) in slots.iter().filter(|(key, _)| !IGNORED.contains(key)) {
        let is_style = is_style(key);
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
