//! Monkey Map: a graph in JSON, shown as a tree with connections.
//!
//! Version 1 is one file. Version 2 is a folder with each note in a file of its own. A node's slots
//! hold its own JSON and that of the edge from its parent, and a connection's those of its edge.

mod codec;
mod edges;
mod forest;
mod node;
mod outline;
mod placement;
mod printing;
mod splice;

#[cfg(test)]
mod tests;

use std::collections::HashSet;

use uuid::Uuid;

use super::shared::{self, LEAD, SOURCE, encoding, json, slot};
use crate::document::format::{Editing, Fact, Looks, Member, Packaging};
use crate::document::merge::Extra;
use crate::document::slots::{Dict, dict};
use crate::document::{
    Arrows, Connection, Document, Ends, Facts, Format, Look, More, Node, NodeId, Parent, Part,
    Result, Style,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MonkeyMap {
    File,
    Folder,
}

const OTHER_FORMAT: &str = "copy the map to another format, as with `mindfs cp MAP NEW.xmind`";

fn stored(id: NodeId) -> String {
    Uuid::from_u128(id.bits()).to_string()
}

impl Format for MonkeyMap {
    fn name(&self) -> &'static str {
        match self {
            Self::File => "Monkey Map's version 1",
            Self::Folder => "Monkey Map's format",
        }
    }

    fn decode(&self, bytes: &[u8]) -> Result<Document> {
        codec::decode(if *self == Self::File { &Self::File } else { &Self::Folder }, bytes)
    }

    fn encode(&self, document: &Document) -> Result<Vec<u8>> {
        codec::encode(document)
    }

    fn encode_after(&self, document: &Document, old: (&Document, &[u8])) -> Result<Vec<u8>> {
        splice::encode_after(document, old).unwrap_or_else(|| codec::encode(document))
    }

    fn id_of(&self, stored: &str) -> NodeId {
        let uuid = Uuid::try_parse(stored).ok().filter(|uuid| uuid.to_string() == stored);
        uuid.map_or_else(|| NodeId::hashed(stored, 0), |uuid| NodeId::from_bits(uuid.as_u128()))
    }

    fn facts(&self, slots: &Dict) -> Result<Facts> {
        node::facts(slots)
    }

    fn more(&self, document: &Document, node: &Node) -> Vec<More> {
        node::more(&node.slots).into_iter().chain(encoding::garbled(document, node)).collect()
    }

    fn extras(&self, slots: &Dict) -> Vec<Extra> {
        node::extras(slots)
    }

    fn editing(&self) -> &dyn Editing {
        self
    }
}

impl Editing for MonkeyMap {
    fn blank(&self, name: &str) -> Result<Document> {
        let (title, now) = (json::quoted(name), jiff::Timestamp::now());
        let meta =
            format!(r#"{{"title":{title},"created":"{now}","viewport":{{"x":0,"y":0,"zoom":1}}}}"#);
        let (version, notes) =
            if *self == Self::Folder { (r#","version":2"#, "\0") } else { ("", "") };
        let map =
            self.printed(&format!(r#"{{"meta":{meta},"nodes":[],"edges":[]{version}}}"#), 0)?;
        self.decode((map + notes).as_bytes())
    }

    fn needs_a_main(&self) -> bool {
        false
    }

    fn set(&self, document: &Document, slots: &mut Dict, fact: Fact<'_>, _: &Node) -> Result<()> {
        self.set_fact(document, slots, fact)
    }

    fn surely_takes(&self, node: &Node, _: &[u8]) -> bool {
        node::names_a_file(node.stored_id())
    }

    fn new_node(&self, _: &Document, id: NodeId, parent: Parent, title: &str) -> Result<Node> {
        let (own, label) = (stored(id), json::quoted(title));
        let details = if *self == Self::Folder { r#","hasDetails":false"# } else { "" };
        let source =
            format!(r#"{{"id":"{own}","type":"mindmap","data":{{"label":{label}{details}}}}}"#);
        let slots = dict![SOURCE => &*self.printed(&source, 2)?, LEAD => self.lead()];
        Ok(Node::new(id, parent, node::facts(&slots)?, slots))
    }

    fn take_extra(&self, slots: &mut Dict, from: &Dict, name: &str) -> Result<()> {
        self.take_key(slots, from, name)
    }

    fn connection(
        &self,
        document: &Document,
        model: Option<&Connection>,
        ends: Ends,
        label: &str,
        arrows: Arrows,
    ) -> Result<Dict> {
        if arrows != Arrows::FORWARD {
            return Err(document
                .capabilities()
                .refusal("a connection that is not `->`", "point it from one node to the other"));
        }
        self.edge_of_connection(document, model, ends, label)
    }

    fn finish(
        &self,
        document: &mut Document,
        before: &Document,
        unplaced: &HashSet<NodeId>,
    ) -> Result<()> {
        self.follow_notes(document, before)?;
        self.keep_edges_right(document, before)?;
        self.place(document, before, unplaced)
    }

    fn restyle(&self, _: &Document, node: &Node, style: &Style) -> Result<Dict> {
        let mut slots = node.slots.clone();
        if let Style::Colour(colour) = style {
            let hex = colour.map(|colour| colour.hex());
            self.edit(&mut slots, SOURCE, |source| source.put(&["data", "color"], hex.as_deref()))?;
        }
        Ok(slots)
    }
}

impl Packaging for MonkeyMap {
    fn main_member(&self) -> &'static str {
        "manifest.json"
    }

    fn derived(&self, document: &Document) -> Vec<Member> {
        Vec::from_iter(
            (*self == Self::Folder).then(|| ("map.md".into(), outline::render(document).into())),
        )
    }

    fn file_of_note(&self, node: &Node) -> Option<String> {
        node::has_details(&node.slots).then(|| format!("nodes/{}.md", node.stored_id()))
    }

    /// The app writes the manifest first, and then each note in place.
    fn half_saved(&self, document: &Document) -> Vec<String> {
        if *self == Self::File {
            return Vec::new();
        }
        let lacks_its_note =
            |node: &&Node| node.text(Part::Note).is_empty() && node::has_details(&node.slots);
        let nodes = document.walk(None).map(|(_, node)| node).filter(lacks_its_note);
        nodes.map(|node| format!("{}.md", node.stored_id())).collect()
    }
}

impl Looks for MonkeyMap {
    fn look(&self, node: &Node) -> Look {
        let has_one = slot(&node.slots, SOURCE).contains("\"color\"");
        let colour = has_one.then(|| node::get(&node.slots, SOURCE, &["data", "color"])).flatten();
        Look { branch: colour.and_then(|hex| shared::colour(&hex)), ..Look::default() }
    }

    /// The app moves no node by itself, and saves after any click.
    fn was_handled(&self, old: &Node, new: &Node) -> bool {
        let is_selected = |node: &Node| {
            node::get(&node.slots, SOURCE, &["selected"]).is_some_and(|own| own == "true")
        };
        old.slots != new.slots
            && (self.position(old) != self.position(new) || is_selected(new) && !is_selected(old))
    }

    fn position(&self, node: &Node) -> Option<[f64; 2]> {
        placement::rect_of(node).map(|rect| [rect.x, rect.y])
    }
}
