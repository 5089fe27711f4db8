//! Clones. One has no content in the file, only the ID of an earlier node: `CONTENT_ID` if it shares
//! that node's content, and `TREE_ID` if it shares the children too. It shows its original, whose
//! source it keeps in a slot.

use std::collections::{HashMap, HashSet};

use super::{Freeplane, node, text};
use crate::document::slots::{Dict, Value};
use crate::document::text::excerpt;
use crate::document::{Document, Error, Facts, Format, Node, NodeId, Part, Result, limits};
use crate::formats::shared::{Item, SOURCE, Source, Syntax, holes, set_slot, slot};

const ORIGINAL: &str = "original";
const REFERENCES: [&str; 2] = ["TREE_ID", "CONTENT_ID"];

pub fn is_clone(slots: &Dict) -> bool {
    slots.get(ORIGINAL).is_some()
}

/// The slot whose source has the content of a node.
pub fn content_key(slots: &Dict) -> &'static str {
    if is_clone(slots) { ORIGINAL } else { SOURCE }
}

/// The content of the nodes that have been read, by ID, if the file has clones at all.
pub struct Originals {
    contents: Option<HashMap<String, Value>>,
    /// How much content the clones have repeated.
    repeated: usize,
}

impl Originals {
    pub fn of(file: &str) -> Self {
        Self {
            contents: REFERENCES.iter().any(|name| file.contains(name)).then(HashMap::new),
            repeated: 0,
        }
    }

    /// Remembers a node, and gives it its original if it is a clone.
    pub fn note(&mut self, element: Item<'_>, slots: &mut Dict) -> Result<()> {
        let Some(contents) = &mut self.contents else { return Ok(()) };
        let reference = REFERENCES.iter().find_map(|name| element.attribute(name));
        slots.set_or_remove(ORIGINAL, reference.and_then(|id| contents.get(&*id).cloned()));
        if let Some((id, content)) = element.attribute("ID").zip(slots.get(content_key(slots))) {
            contents.entry(id.into()).or_insert_with(|| content.clone());
        }
        self.repeated += slot(slots, ORIGINAL).len();
        if self.repeated > limits::FILE_BYTES { Err(Error::TooLarge) } else { Ok(()) }
    }
}

/// Makes a clone a node like any other, with the content that it showed.
pub fn detach(slots: &mut Dict) -> Result<()> {
    let Some(Value::Text(original)) = slots.remove(ORIGINAL) else { return Ok(()) };
    let mut source = Source::new(Syntax::Xml, &*original);
    source.remove(&[], holes::is_hole)?;
    for name in ["ID", "POSITION", "FOLDED"] {
        source.put(&[&format!("@{name}")], node::own(slots, name).as_deref())?;
    }
    source.save_in(slots);
    Ok(())
}

fn original_of(node: &Node) -> Option<NodeId> {
    node.slots.get(ORIGINAL)?;
    REFERENCES.iter().find_map(|name| node::own(&node.slots, name)).map(|id| Freeplane.id_of(&id))
}

/// The clones that the app would show blank or out of step, each with what was done to it.
fn broken(document: &Document) -> Vec<(NodeId, &'static str)> {
    let firsts = |parent: NodeId| {
        let children = document.children(Some(parent)).iter().filter_map(|&id| document.get(id));
        children.map(|child| original_of(child).unwrap_or(child.id))
    };
    let (mut seen, mut broken) = (HashSet::new(), Vec::new());
    for (_, node) in document.walk(None) {
        match original_of(node) {
            Some(original) if !seen.contains(&original) => {
                broken.push((node.id, "a clone without its original before it"));
            }
            Some(original)
                if node::own(&node.slots, "TREE_ID").is_some()
                    && !firsts(node.id).eq(firsts(original)) =>
            {
                broken.push((node.id, "a cloned branch that differs from its original"));
            }
            _ => {}
        }
        seen.insert(node.id);
    }
    broken
}

/// Refuses what would break a clone, and has each show what its original now says.
pub fn follow_originals(document: &mut Document, before: &Document) -> Result<()> {
    /// An earlier version that had none, which spares a look at all that is untouched since.
    struct WithoutClones(Document);

    let clone = |node: &Node| Some((node.id, original_of(node)?));
    let clones: Vec<_> = match document.recall() {
        Some(WithoutClones(earlier)) => {
            document.touched_since(&earlier).filter_map(|touch| clone(touch.new?)).collect()
        }
        None => document.walk(None).filter_map(|(_, node)| clone(node)).collect(),
    };
    if clones.is_empty() {
        document.remember(WithoutClones(document.without_memo()));
        return Ok(());
    }
    let refusal = |id, what: &str, hint| {
        let title = excerpt(before.title(id), 60);
        Err(before.capabilities().refusal(format!("{what} ({title:?})"), hint))
    };
    let known: HashSet<_> = broken(before).into_iter().collect();
    if let Some((id, what)) = broken(document).into_iter().find(|found| !known.contains(found)) {
        return refusal(
            id,
            what,
            "make the change in Freeplane, or first delete the clone with `mindfs rm -r` or in map.md",
        );
    }
    let says = |slots: &Dict| {
        let facts = Facts { stored_id: Default::default(), ..node::facts(slots)? };
        let marks = [Part::Title, Part::Note]
            .map(|part| node::read(slots, |element| text::marks(element, part)));
        Ok::<_, Error>((facts, marks, node::look(slots)?.branch))
    };
    for (id, original) in clones {
        let (clone, Some(original)) = (document.node(id)?, document.get(original)) else {
            continue;
        };
        let content = slot(&original.slots, content_key(&original.slots));
        let was_edited =
            before.get(id).is_some_and(|old| old.slots.get(ORIGINAL) != clone.slots.get(ORIGINAL));
        if was_edited && says(&clone.slots)? != says(&original.slots)? {
            return refusal(
                id,
                "a clone that differs from its original",
                "change the first node with that title, and its clones follow",
            );
        }
        let mut slots = clone.slots.clone();
        set_slot(&mut slots, ORIGINAL, content);
        document.rewrite(id, slots)?;
    }
    Ok(())
}
