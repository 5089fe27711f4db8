//! Reading and writing the file. Its lists of nodes and of edges each leave a hole.
//!
//! The envelope recalls the order of both, so that an edit moves only the entries that it must.

use foldhash::{HashMap, HashMapExt, HashSet};

use super::edges::{BRANCH, BRANCH_LEAD, COURSE, LABEL_OF_A_BRANCH, UPRIGHT};
use super::forest::{Course, Forest};
use super::node::{self, NOTE};
use super::{MonkeyMap, OTHER_FORMAT};
use crate::document::slots::{Dict, Value, dict};
use crate::document::{
    Arrows, Builder, Capabilities, Connection, Document, Ends, Error, Feature, Format, Node,
    NodeId, Result, Tagging, Tasks, limits,
};
use crate::formats::shared::{Item, LEAD, SOURCE, Syntax, encoding, holes, pieces, set_slot, slot};

const NEWEST: i64 = 2;
const LISTS: [&str; 2] = ["nodes", "edges"];
/// The slot of the envelope with the files of notes that are no node's, by name.
pub const STRAYS: &str = "strays";
const BROKEN: &str =
    "it has no list of edges, or a node has no ID of its own; copy it with `mindfs cp`";
const LACKS: &[(Feature, &str)] = &[
    (Feature::Marks, OTHER_FORMAT),
    (Feature::Folding, OTHER_FORMAT),
    (Feature::Images, OTHER_FORMAT),
];

/// What an entry of a list is recalled by.
type Key = u64;

fn key(stored: &str) -> Key {
    xxhash_rust::xxh3::xxh3_64(stored.as_bytes())
}

fn entries<'a>(map: Item<'a>, name: &str) -> (Vec<&'a str>, Vec<Item<'a>>) {
    let list = map.at(&[name]).filter(|list| list.closing() == "]");
    list.into_iter()
        .flat_map(Item::led_children)
        .map(|(lead, item)| (lead.strip_prefix(',').unwrap_or(lead), item))
        .unzip()
}

fn slots_of(item: Item<'_>, lead: &str) -> Dict {
    let mut slots = dict![SOURCE => item.raw()];
    set_slot(&mut slots, LEAD, lead);
    slots
}

pub fn decode(format: &'static MonkeyMap, bytes: &[u8]) -> Result<Document> {
    let (manifest, mut notes) =
        if *format == MonkeyMap::Folder { pieces::split(bytes)? } else { (bytes, None) };
    let encoding::Decoded { text, mut envelope, is_exact } = encoding::decode(manifest);
    let tree = Syntax::Json.parse_file(&text)?;
    let map = tree.root();
    let version = map.get(&["version"]).and_then(|version| version.parse().ok()).unwrap_or(1);
    let [(node_leads, nodes), (edge_leads, edges)] = LISTS.map(|name| entries(map, name));
    let lists = LISTS.map(|name| map.at(&[name]).filter(|list| list.closing() == "]"));
    if version > NEWEST {
        let cause =
            format!("the map is of Monkey Map's version {version}, and mindfs knows 1 and 2");
        return Err(Error::Unsupported { cause, hint: "upgrade mindfs" });
    } else if lists[0].is_none() {
        return Err(Error::damaged("it has no list of nodes"));
    } else if nodes.len() > limits::NODES {
        return Err(Error::TooManyNodes);
    }
    let ids: Vec<_> = nodes.iter().map(|node| node.get(&["id"]).unwrap_or_default()).collect();
    let is_sound = lists[1].is_some()
        && HashSet::from_iter(ids.iter().filter(|id| !id.is_empty())).len() == ids.len();
    let read_only = (!is_exact).then_some(encoding::NOT_UTF8).or((!is_sound).then_some(BROKEN));
    if read_only.is_some() {
        encoding::keep_bytes(&mut envelope, bytes);
    }
    let cut = |list: Item<'_>| {
        let start = list.inner_span().start;
        (start..list.children().last().map_or(start, |last| last.span().end), list.name().into())
    };
    envelope.set(
        SOURCE,
        &*holes::cut(&text, 0..text.len(), lists.into_iter().flatten().map(cut).collect()),
    );
    recall_order(&mut envelope, LISTS[0], ids.iter().map(|id| key(id)));
    recall_order(&mut envelope, LISTS[1], edges.iter().map(|edge| key(edge.raw())));

    let forest = Forest::of(&ids, &edges);
    let mut slots: Vec<_> =
        nodes.iter().zip(node_leads).map(|(node, lead)| slots_of(*node, lead)).collect();
    for (own, id) in slots.iter_mut().zip(&ids).filter(|(own, _)| node::has_details(own)) {
        let note = notes.as_mut().and_then(|notes| notes.remove(&format!("{id}.md")));
        own.set_or_remove(NOTE, note.map(|note| note.as_str().into()));
    }
    if let Some(notes) = notes {
        let strays =
            notes.iter().flat_map(|(name, text)| [name, text]).map(|text| text.as_str().into());
        envelope.set(STRAYS, Dict::from_alternating(strays.collect::<Vec<Value>>().into_iter())?);
    }
    let mut connections = Vec::new();
    for ((edge, lead), course) in edges.iter().zip(edge_leads).zip(&forest.courses) {
        let (mut own, label) = (slots_of(*edge, lead), edge.get(&["label"]).unwrap_or_default());
        match *course {
            Course::Branch(child) => {
                slots[child].set(BRANCH, edge.raw());
                set_slot(&mut slots[child], BRANCH_LEAD, lead);
                // A label on a branch has no other home than a connection.
                if label.is_empty() {
                    continue;
                }
                format.edit(&mut slots[child], BRANCH, |edge| edge.put(&["label"], None))?;
                own.set(COURSE, LABEL_OF_A_BRANCH);
            }
            Course::Upright => own.set(COURSE, UPRIGHT),
            Course::Other => {}
        }
        let [start, end] =
            super::forest::ends_of(*edge).unwrap_or_default().map(|id| format.id_of(&id));
        connections.push(Connection::new(Ends { start, end }, &label, Arrows::FORWARD, own));
    }

    let (name, tasks, tagging) = (format.name().into(), Tasks::Any, Tagging::Inline);
    let capabilities = Capabilities { name, version, read_only, lacks: LACKS, tasks, tagging };
    let (mut builder, mut added) =
        (Builder::new(format, capabilities, envelope), vec![None; nodes.len()]);
    for &(index, parent) in &forest.order {
        let parent = parent.and_then(|parent| added[parent]);
        added[index] = Some(builder.add(parent, std::mem::take(&mut slots[index]), None)?);
    }
    connections.into_iter().for_each(|connection| builder.connect(connection));
    Ok(builder.finish(|_| false))
}

fn recall_order(envelope: &mut Dict, list: &str, keys: impl Iterator<Item = Key>) {
    envelope.set(list, Value::Data(keys.flat_map(Key::to_le_bytes).collect()));
}

/// One node or edge, as it is to be written.
#[derive(Clone, Copy)]
struct Entry<'a> {
    lead: &'a str,
    source: &'a str,
    /// Its place in the list as it was read. A new one comes after all of those.
    place: usize,
}

/// The places that the entries of a list had.
struct Places {
    /// The first that has not been given out, by key.
    known: HashMap<Key, usize>,
    /// For each place, the next one with the same key.
    twins: Vec<Option<usize>>,
    next: usize,
}

impl Places {
    fn of(envelope: &Dict, list: &str) -> Self {
        let bytes = if let Some(Value::Data(bytes)) = envelope.get(list) { &**bytes } else { &[] };
        let keys = bytes.as_chunks().0;
        let (mut known, mut twins) = (HashMap::with_capacity(keys.len()), vec![None; keys.len()]);
        for (place, key) in keys.iter().enumerate().rev() {
            twins[place] = known.insert(Key::from_le_bytes(*key), place);
        }
        Self { known, twins, next: keys.len() }
    }

    fn last(&mut self) -> usize {
        self.next += 1;
        self.next
    }

    fn entry<'a>(&mut self, key: Key, lead: &'a str, source: &'a str) -> Entry<'a> {
        let place = self.known.remove(&key);
        self.known.extend(place.and_then(|place| Some((key, self.twins[place]?))));
        Entry { lead, source, place: place.unwrap_or_else(|| self.last()) }
    }
}

/// Has entries take turns in their places, so that they stand in the order in which they are given.
fn keep_in_order(entries: &mut [Entry<'_>]) {
    let mut places: Vec<_> = entries.iter().map(|entry| entry.place).collect();
    places.sort_unstable();
    entries.iter_mut().zip(places).for_each(|(entry, place)| entry.place = place);
}

/// The order of the main nodes is theirs in the list.
fn nodes_of<'a>(document: &Document, nodes: &[&'a Node]) -> Vec<Entry<'a>> {
    let mut places = Places::of(&document.envelope, LISTS[0]);
    let (mut mains, mut others) = (Vec::new(), Vec::new());
    for node in nodes {
        let entry =
            places.entry(key(node.stored_id()), slot(&node.slots, LEAD), slot(&node.slots, SOURCE));
        if node.parent.is_none() { &mut mains } else { &mut others }.push(entry);
    }
    keep_in_order(&mut mains);
    [mains, others].concat()
}

/// The order of siblings is that of their edges.
fn edges_of<'a>(document: &'a Document, nodes: &[&'a Node]) -> Vec<Entry<'a>> {
    let (mut places, mut entries) = (Places::of(&document.envelope, LISTS[1]), Vec::new());
    let is_a_label = |edge: &&Connection| slot(&edge.slots, COURSE) == LABEL_OF_A_BRANCH;
    let (labels, others): (Vec<_>, Vec<_>) =
        document.stored_connections().into_iter().partition(is_a_label);
    let labels: HashMap<NodeId, &Dict> =
        labels.into_iter().map(|edge| (edge.ends.end, &edge.slots)).collect();
    for siblings in nodes.chunk_by(|one, next| one.parent == next.parent) {
        let first = entries.len();
        for child in siblings.iter().filter(|node| node.parent.is_some()) {
            let source = labels
                .get(&child.id)
                .map_or(slot(&child.slots, BRANCH), |slots| slot(slots, SOURCE));
            entries.push(places.entry(key(source), slot(&child.slots, BRANCH_LEAD), source));
        }
        keep_in_order(&mut entries[first..]);
    }
    let children = nodes.iter().filter(|node| node.parent.is_some());
    let branch_places: HashMap<NodeId, usize> =
        children.zip(&entries).map(|(child, entry)| (child.id, entry.place)).collect();
    for edge @ Connection { ends, slots, .. } in others {
        let mut entry =
            places.entry(key(slot(slots, SOURCE)), slot(slots, LEAD), slot(slots, SOURCE));
        // Before the branches that keep it from being one, an upright edge would be read as a branch.
        let comes_later = |node: &Node| branch_places.get(&node.id) > Some(&entry.place);
        let is_too_early = match document.get(ends.end) {
            _ if slot(&edge.slots, COURSE) != UPRIGHT => false,
            _ if document.is_within(ends.start, Some(ends.end)) => {
                document.get(ends.end).is_none_or(|end| end.parent.is_none() || comes_later(end))
                    && document
                        .lineage(ends.start)
                        .take_while(|node| node.id != ends.end)
                        .any(comes_later)
            }
            end => end.is_some_and(comes_later),
        };
        entry.place = if is_too_early { places.last() } else { entry.place };
        entries.push(entry);
    }
    entries
}

/// All nodes, level by level, so that siblings stand together.
fn by_level(document: &Document) -> Vec<&Node> {
    let (mut nodes, mut next) = (Vec::from_iter(document.stored_mains()), 0);
    while let Some(parent) = nodes.get(next).copied() {
        nodes.extend(parent.children().iter().filter_map(|&id| document.get(id)));
        next += 1;
    }
    nodes
}

pub fn encode(document: &Document) -> Result<Vec<u8>> {
    let envelope = &document.envelope;
    if let Some(bytes) = encoding::kept_bytes(envelope) {
        return Ok(bytes);
    }
    let (mut text, source) = (String::new(), slot(envelope, SOURCE));
    let nodes = by_level(document);
    holes::fill(&mut text, source, |out, list| {
        let mut entries =
            if list == LISTS[0] { nodes_of(document, &nodes) } else { edges_of(document, &nodes) };
        entries.sort_by_key(|entry| entry.place);
        out.reserve(entries.iter().map(|entry| entry.lead.len() + entry.source.len() + 1).sum());
        for (index, Entry { lead, source, .. }) in entries.iter().enumerate() {
            holes::lead_of(out, Syntax::Json, lead, index == 0);
            out.push_str(source);
        }
        let was_empty = envelope.get(list) == Some(&Value::Data([].into()))
            && source.contains(&(holes::hole(list) + "]"));
        out.extend(
            entries.last().filter(|last| was_empty && last.lead.contains('\n')).map(|_| "\n  "),
        );
        Ok(())
    })?;
    let manifest = encoding::encode(envelope, text)?;
    let Some(strays) = envelope.dict(STRAYS) else { return Ok(manifest) };
    let strays = strays.iter().filter_map(|(name, text)| Some((name.to_owned(), text.as_text()?)));
    let own = nodes.iter().filter_map(|node| Some((node, node.slots.text(NOTE)?)));
    let own = own.map(|(node, note)| (format!("{}.md", node.stored_id()), note));
    pieces::join(manifest, strays.chain(own).collect())
}
