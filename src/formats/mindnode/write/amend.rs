//! Writing only what an edit touched, into the file that it was edited from.
//!
//! A node's dictionary keeps its number, so its parent need not change with it. All other values are
//! never changed, only shared and released.

use foldhash::HashMap;
use plist::stream::BinaryWriter;
use xxhash_rust::xxh3::xxh3_128;

use super::heap::{Heap, Ledger};
use super::{surroundings, write_value};
use crate::document::slots::{Dict, Value};
use crate::document::{Document, Node, NodeId, Touch, limits};
use crate::formats::mindnode::Version;
use crate::formats::mindnode::census::{self, Weight};
use crate::formats::mindnode::objects::{ARRAY, DICTIONARY, Number, Objects};

const SUBNODES: &str = "subnodes";
const MAIN_NODE: &str = "mainNode";

/// What spares the next edit a survey of the file with this hash.
struct Kept {
    hash: u128,
    ledger: Ledger,
    nodes: HashMap<NodeId, Number>,
    weight: Weight,
}

struct Amendment {
    heap: Heap,
    nodes: HashMap<NodeId, Number>,
    /// It only grows, so the file weighs no more.
    weight: Weight,
}

/// The file for `document`, or nothing if it had better be written afresh.
pub fn amended(document: &Document, (old, bytes): (&Document, &[u8])) -> Option<Vec<u8>> {
    let has_nodes = old.node_count() > 0 && document.node_count() > 0;
    (has_nodes && Version::of(old) == Version::of(document)).then_some(())?;
    let mut amendment = match document.recall::<Kept>().filter(|kept| kept.hash == xxh3_128(bytes))
    {
        Some(Kept { ledger, nodes, weight, .. }) => {
            Amendment { heap: Heap::resume(bytes, ledger)?, nodes, weight }
        }
        None => Amendment::survey(old, bytes)?,
    };
    let is_changed =
        |touch: &Touch<'_>| touch.old.zip(touch.new).is_none_or(|(a, b)| !a.is_stored_like(b));
    let touches: Vec<_> = document.touched_since(old).filter(is_changed).collect();
    amendment.make(document, old, &touches)?;

    let Amendment { heap, nodes, weight } = amendment;
    let (bytes, ledger) = heap.finish().filter(|(bytes, _)| bytes.len() <= limits::FILE_BYTES)?;
    let (objects, _) = Objects::strictly_of(&bytes)?;
    if !touches.iter().filter_map(|touch| touch.new).all(|node| holds_node(objects, node, &nodes)) {
        log::error!("an amended file did not read back, so it is written afresh");
        return None;
    }
    document.remember(Kept { hash: xxh3_128(&bytes), ledger, nodes, weight });
    Some(bytes)
}

impl Amendment {
    /// Finds each node's dictionary. It gives up on a file that has one in two places.
    fn survey(document: &Document, bytes: &[u8]) -> Option<Self> {
        let (version, (objects, top)) = (Version::of(document), Objects::strictly_of(bytes)?);
        let mut heap = Heap::survey(bytes, objects.value(top, "version")?)?;
        let board = objects.value(top, version.board_key())?;
        let mains = objects.value(board, version.mains_key())?;
        let (mut own, mut nodes) = (vec![top, board], HashMap::default());
        let mut lists = vec![(None, mains)];
        while let Some((parent, list)) = lists.pop() {
            let children = document.children(parent);
            own.push(list);
            for (&id, mut number) in children
                .iter()
                .zip(objects.items(list).filter(|items| items.len() == children.len())?)
            {
                if parent.is_none() && version.has_canvas() {
                    own.push(number);
                    number = objects.value(number, MAIN_NODE)?;
                }
                own.push(number);
                heap.unshare(number)?;
                nodes.insert(id, number);
                if !document.children(Some(id)).is_empty() {
                    lists.push((Some(id), objects.value(number, SUBNODES)?));
                }
            }
        }
        own.iter().all(|&number| heap.uses(number) == 1).then_some(())?;
        Some(Self { heap, nodes, weight: census::check(bytes).ok()? })
    }

    fn make(&mut self, document: &Document, old: &Document, touches: &[Touch<'_>]) -> Option<()> {
        for touch in touches.iter().filter(|touch| touch.old.is_none()) {
            self.nodes.insert(touch.id, self.heap.reserve()?);
        }
        // These go last, or a node that moves would be freed on its way.
        let mut released = Vec::new();
        for (was, node) in touches.iter().filter_map(|touch| Some((touch.old, touch.new?))) {
            let children =
                node.children().iter().map(|&id| self.node(id)).collect::<Option<_>>()?;
            let children = self.share(ARRAY, children)?;
            let references = self.entries(&node.slots, &[(SUBNODES, children)])?;
            let number = *self.nodes.get(&node.id)?;
            if was.is_some() {
                released.extend(self.heap.empty(number)?);
            }
            self.heap.fill(
                number,
                &self.heap.container(DICTIONARY, references.len() / 2, &references),
            )?;
            self.heap.unshare(number)?;
        }
        let is_reframed = |touch: &Touch<'_>| {
            touch.old.map(|node| &node.frame).zip(touch.new).is_some_and(|(a, b)| *a != b.frame)
        };
        if document.children(None) != old.children(None)
            || touches.iter().any(is_reframed)
            || document.envelope != old.envelope
            || document.tags() != old.tags()
            || !document.has_the_connections_of(old)
        {
            let top = self.top(document, old)?;
            released.push(std::mem::replace(&mut self.heap.top, top));
        }
        self.heap.release(released)?;
        touches.iter().try_for_each(|touch| {
            let number = if touch.new.is_some() {
                *self.nodes.get(&touch.id)?
            } else {
                self.nodes.remove(&touch.id)?
            };
            (self.heap.uses(number) == u32::from(touch.new.is_some())).then_some(())
        })
    }

    fn top(&mut self, document: &Document, old: &Document) -> Option<Number> {
        let (version, (envelope, mut board)) = (Version::of(document), surroundings(document));
        let mut mains = Vec::new();
        for main in document.stored_mains() {
            let number = self.node(main.id)?;
            mains.push(
                main.frame
                    .as_ref()
                    .map_or(Some(number), |frame| self.dict(frame, &[(MAIN_NODE, number)]))?,
            );
        }
        let mut lists = vec![(version.mains_key(), self.share(ARRAY, mains)?)];
        let connections = self.connections(document, old)?;
        if !connections.is_empty() {
            board.remove(version.connections_key());
            lists.push((version.connections_key(), self.share(ARRAY, connections)?));
        }
        let board = self.dict(&board, &lists)?;
        self.dict(&envelope, &[(version.board_key(), board)])
    }

    /// Those that have not changed stay as they are.
    fn connections(&mut self, document: &Document, old: &Document) -> Option<Vec<Number>> {
        let (version, objects) = (Version::of(old), self.heap.objects());
        let list = objects
            .value(objects.value(self.heap.top, version.board_key())?, version.connections_key());
        let stored = old
            .stored_connections()
            .into_iter()
            .zip(list.and_then(|list| objects.items(list)).unwrap_or_default());
        let stored: HashMap<_, _> =
            stored.map(|(was, number)| (was.ends, (&was.slots, number))).collect();
        let connections = document.stored_connections().into_iter();
        connections
            .map(|connection| match stored.get(&connection.ends) {
                Some(&(was, number)) if *was == connection.slots => {
                    self.heap.retain(number).map(|_| number)
                }
                _ => self.dict(&connection.slots, &[]),
            })
            .collect()
    }

    fn node(&mut self, id: NodeId) -> Option<Number> {
        self.nodes.get(&id).copied().filter(|&number| self.heap.retain(number).is_some())
    }

    fn value(&mut self, value: &Value) -> Option<Number> {
        let content = match value {
            Value::Dict(dict) => return self.dict(dict, &[]),
            Value::List(items) => {
                let items = items.iter().map(|item| self.value(item)).collect::<Option<_>>()?;
                return self.share(ARRAY, items);
            }
            Value::Text(text) => text.as_bytes(),
            Value::Data(data) => data,
            _ => &[],
        };
        self.weight.add(Weight::of(content)).ok()?;
        self.heap.share(&scalar(value)?, Vec::new())
    }

    fn dict(&mut self, dict: &Dict, more: &[(&str, Number)]) -> Option<Number> {
        let references = self.entries(dict, more)?;
        self.share(DICTIONARY, references)
    }

    /// The references of a dictionary with these entries, and `more` whose values are stored.
    fn entries(&mut self, dict: &Dict, more: &[(&str, Number)]) -> Option<Vec<Number>> {
        self.weight.add(Weight::CONTAINER).ok()?;
        let keys = dict.iter().map(|(key, _)| key).chain(more.iter().map(|(key, _)| *key));
        let mut references = keys.map(|key| self.value(&key.into())).collect::<Option<Vec<_>>>()?;
        for (_, value) in dict.iter() {
            references.push(self.value(value)?);
        }
        references.extend(more.iter().map(|(_, number)| number));
        Some(references)
    }

    fn share(&mut self, kind: u8, references: Vec<Number>) -> Option<Number> {
        self.weight.add(Weight::CONTAINER).ok()?;
        let length = if kind == ARRAY { references.len() } else { references.len() / 2 };
        self.heap.share(&self.heap.container(kind, length, &references), references)
    }
}

/// The object for a value that is no container, as the plist crate writes it.
fn scalar(value: &Value) -> Option<Vec<u8>> {
    let mut file = Vec::new();
    write_value(value, &mut BinaryWriter::new(&mut file)).ok()?;
    let (objects, top) = Objects::of(&file)?;
    objects.bytes(top).map(Into::into)
}

/// Whether the finished file has the node where its parent expects it.
fn holds_node(objects: Objects<'_>, node: &Node, numbers: &HashMap<NodeId, Number>) -> bool {
    numbers.get(&node.id).is_some_and(|&number| {
        let children = node.children().iter().map(|id| numbers.get(id).copied()).collect();
        holds_entries(objects, number, &node.slots, 1)
            && objects.value(number, SUBNODES).and_then(|list| objects.items(list)) == children
    })
}

fn holds_entries(objects: Objects<'_>, number: Number, dict: &Dict, more: usize) -> bool {
    objects.get(number).is_some_and(|object| {
        let stored =
            objects.references(&object).zip(objects.references(&object).skip(object.length));
        (object.kind, object.length) == (DICTIONARY, dict.iter().count() + more)
            && dict.iter().zip(stored).all(|(entry, (key, value))| {
                holds(objects, key, &entry.0.into()) && holds(objects, value, entry.1)
            })
    })
}

fn holds(objects: Objects<'_>, number: Number, value: &Value) -> bool {
    match value {
        Value::Dict(dict) => holds_entries(objects, number, dict, 0),
        Value::List(items) => objects.items(number).is_some_and(|stored| {
            stored.len() == items.len()
                && stored
                    .into_iter()
                    .zip(items.iter())
                    .all(|(number, item)| holds(objects, number, item))
        }),
        _ => objects.bytes(number) == scalar(value).as_deref(),
    }
}
