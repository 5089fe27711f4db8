//! Monkey Map, which is only read: a graph in JSON, shown as a tree with connections.
//!
//! Version 1 is one file. Version 2 is a folder with each note in a file of its own. The bytes of such
//! a map are those of its manifest, a NUL, and a JSON object with the text of each note by file name.

mod forest;

#[cfg(test)]
mod tests;

use std::collections::HashMap;

use uuid::Uuid;

use super::shared::{self, Item, Syntax, Unknown, encoding, plain, set_slot, slot, with_newlines};
use crate::document::format::{Looks, Packaging};
use crate::document::slots::Dict;
use crate::document::{
    Arrows, Builder, Capabilities, Connection, Document, Ends, Error, Facts, Format, Look, More,
    Node, NodeId, Part, Result, Tagging, Tasks, limits,
};
use forest::Forest;

#[derive(Debug)]
pub struct MonkeyMap;

const NEWEST: i64 = 2;
const COLOUR: &str = "colour";
/// The keys of a node and of its `data` that hold a fact, a style, a position or the app's bookkeeping.
const KNOWN: [&str; 20] = [
    "id",
    "type",
    "position",
    "measured",
    "width",
    "height",
    "selected",
    "dragging",
    "resizing",
    "style",
    "zIndex",
    "data",
    "label",
    "details",
    "hasDetails",
    "color",
    "shape",
    "collapsed",
    "task",
    "tags",
];
const READ_ONLY: &str = "edit it in Monkey Map, or copy it to a format that can be edited, as with `mindfs cp trip.monkeymap trip.xmind`";

impl Format for MonkeyMap {
    fn name(&self) -> &'static str {
        "Monkey Map's format"
    }

    fn decode(&self, bytes: &[u8]) -> Result<Document> {
        let (manifest, notes) = bytes.split_at(memchr::memchr(0, bytes).unwrap_or(bytes.len()));
        let notes =
            notes.get(1..).map(serde_json::from_slice).transpose().map_err(Error::damaged)?;
        let encoding::Decoded { text, mut envelope, .. } = encoding::decode(manifest);
        encoding::keep_bytes(&mut envelope, bytes);
        read(Syntax::Json.parse_file(&text)?.root(), &notes.unwrap_or_default(), envelope)
    }

    fn encode(&self, document: &Document) -> Result<Vec<u8>> {
        encoding::kept_bytes(&document.envelope)
            .ok_or_else(|| Error::damaged("its bytes were not kept"))
    }

    fn id_of(&self, stored: &str) -> NodeId {
        let uuid = Uuid::try_parse(stored).ok().filter(|uuid| uuid.to_string() == stored);
        uuid.map_or_else(|| NodeId::hashed(stored, 0), |uuid| NodeId::from_bits(uuid.as_u128()))
    }

    fn facts(&self, slots: &Dict) -> Result<Facts> {
        Ok(plain::facts(slots))
    }

    fn more(&self, document: &Document, node: &Node) -> Vec<More> {
        plain::more(&node.slots).into_iter().chain(encoding::garbled(document, node)).collect()
    }
}

impl Packaging for MonkeyMap {
    fn main_member(&self) -> &'static str {
        "manifest.json"
    }
}

impl Looks for MonkeyMap {
    fn look(&self, node: &Node) -> Look {
        Look { branch: shared::colour(slot(&node.slots, COLOUR)), ..Look::default() }
    }

    fn position(&self, node: &Node) -> Option<[f64; 2]> {
        let [x, y] = ["x", "y"]
            .map(|axis| slot(&node.slots, axis).parse().ok().filter(|n: &f64| n.abs() < 1e9));
        Some([x?, y?])
    }
}

/// `notes` are taken as they are used, so that nodes which repeat an ID do not multiply one.
fn slots_of(node: Item<'_>, notes: &mut HashMap<&str, &str>) -> Dict {
    let (mut slots, get) = (Dict::default(), |path: &[&str]| node.get(path).unwrap_or_default());
    let id = get(&["id"]);
    let filed =
        notes.remove(&*format!("{id}.md")).filter(|_| get(&["data", "hasDetails"]) == "true");
    let tags: Vec<_> = node.list(&["data", "tags"]).filter_map(Item::text).collect();
    plain::set_text(&mut slots, Part::Title, &with_newlines(&get(&["data", "label"])), &[]);
    plain::set_text(
        &mut slots,
        Part::Note,
        &with_newlines(filed.unwrap_or(&get(&["data", "details"]))),
        &[],
    );
    let others =
        node.children().chain(node.list(&["data"])).filter(|item| !KNOWN.contains(&item.name()));
    let more: Vec<_> =
        others.filter_map(|item| Unknown::Item(item).more(item.name(), &[])).collect();
    plain::set_more(&mut slots, &more);
    set_slot(&mut slots, plain::ID, &id);
    set_slot(&mut slots, plain::TASK, &get(&["data", "task"]));
    set_slot(&mut slots, plain::TAGS, &tags.join("\n"));
    set_slot(&mut slots, COLOUR, &get(&["data", "color"]));
    ["x", "y"].into_iter().for_each(|axis| set_slot(&mut slots, axis, &get(&["position", axis])));
    slots
}

fn read(map: Item<'_>, notes: &HashMap<String, String>, envelope: Dict) -> Result<Document> {
    let version = map.get(&["version"]).and_then(|version| version.parse().ok()).unwrap_or(1);
    if version > NEWEST {
        let cause =
            format!("the map is of Monkey Map's version {version}, and mindfs knows 1 and 2");
        return Err(Error::Unsupported { cause, hint: "upgrade mindfs" });
    } else if map.at(&["nodes"]).is_none_or(|nodes| nodes.closing() != "]") {
        return Err(Error::damaged("it has no list of nodes"));
    }
    let nodes: Vec<_> = map.list(&["nodes"]).collect();
    if nodes.len() > limits::NODES {
        return Err(Error::TooManyNodes);
    }
    let forest = Forest::of(&nodes, map.list(&["edges"]));
    let capabilities = Capabilities {
        name: MonkeyMap.name().into(),
        version,
        read_only: Some(READ_ONLY),
        lacks: &[],
        tasks: Tasks::Any,
        tagging: Tagging::Inline,
    };
    let mut notes = notes.iter().map(|(name, text)| (&**name, &**text)).collect();
    let (mut builder, mut added) =
        (Builder::new(&MonkeyMap, capabilities, envelope), vec![None; nodes.len()]);
    for &(index, parent) in &forest.order {
        let parent = parent.and_then(|parent| added[parent]);
        added[index] = Some(builder.add(parent, slots_of(nodes[index], &mut notes), None)?);
    }
    for edge in &forest.connections {
        if let Some((start, end)) = added[edge.from].zip(added[edge.to]) {
            let ends = Ends { start: start.id, end: end.id };
            builder.connect(Connection::new(ends, &edge.label, Arrows::FORWARD, Dict::default()));
        }
    }
    Ok(builder.finish(|_| false))
}
