//! Freeplane and FreeMind: one file of XML, or nearly so, with one root.

mod clones;
mod codec;
mod extras;
mod finish;
mod guards;
mod links;
mod more;
mod node;
mod summaries;
mod text;

#[cfg(test)]
mod tests;

use std::collections::HashSet;

use super::shared::{self, LEAD, SOURCE, Source, Syntax, nesting, slot, xml};
use crate::document::format::{Editing, Fact, Looks, Packaging};
use crate::document::merge::Extra;
use crate::document::slots::{Dict, dict};
use crate::document::{
    Arrival, Arrows, Colour, Connection, Document, Ends, Facts, Format, Look, Mark, More, Node,
    NodeId, Parent, Part, Result, Style,
};

#[derive(Debug)]
pub struct Freeplane;

/// Freeplane asks before it opens a later version than its own, so this is that of an old one.
const BLANK: &str = "<map version=\"freeplane 1.7.0\">\n<node TEXT=\"\"/>\n</map>\n";
/// How many digits an ID has that mindfs made. The apps' own have at most ten.
const ID_DIGITS: usize = 39;

fn stored(id: NodeId) -> String {
    format!("ID_{:0ID_DIGITS$}", id.bits())
}

/// Changes the source in some slots.
fn edit(slots: &mut Dict, change: impl FnOnce(&mut Source) -> Result<()>) -> Result<()> {
    let mut source = Source::of(Syntax::Xml, slots);
    change(&mut source)?;
    source.save_in(slots);
    Ok(())
}

/// Changes the source of a node of the map.
fn rewrite(
    document: &mut Document,
    id: NodeId,
    change: impl FnOnce(&mut Source) -> Result<()>,
) -> Result<()> {
    let mut slots = document.node(id)?.slots.clone();
    edit(&mut slots, change)?;
    document.rewrite(id, slots)
}

impl Format for Freeplane {
    fn name(&self) -> &'static str {
        "Freeplane"
    }

    fn decode(&self, bytes: &[u8]) -> Result<Document> {
        codec::decode(bytes)
    }

    fn encode(&self, document: &Document) -> Result<Vec<u8>> {
        nesting::encode(document, None)
    }

    fn encode_after(&self, document: &Document, old: (&Document, &[u8])) -> Result<Vec<u8>> {
        nesting::encode(document, Some(old))
    }

    fn id_of(&self, stored: &str) -> NodeId {
        let digits = stored.strip_prefix("ID_").filter(|digits| digits.len() == ID_DIGITS);
        let bits = digits.and_then(|digits| digits.parse().ok());
        bits.map_or_else(|| NodeId::hashed(stored, 0), NodeId::from_bits)
    }

    fn facts(&self, slots: &Dict) -> Result<Facts> {
        node::facts(slots)
    }

    fn extras(&self, slots: &Dict) -> Vec<Extra> {
        extras::EXTRAS.of(slots)
    }

    fn more(&self, document: &Document, node: &Node) -> Vec<More> {
        more::of_node(document, node)
    }

    fn more_of_map(&self, document: &Document) -> Vec<More> {
        more::of_map(document)
    }

    fn link_target(&self, node: &Node) -> Option<NodeId> {
        slot(&node.slots, SOURCE).contains("LINK=\"#").then_some(())?;
        Some(self.id_of(node::own(&node.slots, "LINK")?.strip_prefix('#')?))
    }

    fn editing(&self) -> &dyn Editing {
        self
    }
}

impl Editing for Freeplane {
    fn blank(&self, _: &str) -> Result<Document> {
        codec::decode(BLANK.as_bytes())
    }

    fn has_many_mains(&self) -> bool {
        false
    }

    fn set(&self, _: &Document, slots: &mut Dict, fact: Fact<'_>, model: &Node) -> Result<()> {
        node::set(slots, fact, model)
    }

    fn surely_takes(&self, node: &Node, text: &[u8]) -> bool {
        !clones::is_clone(&node.slots) && xml::surely_holds(text)
    }

    fn new_node(
        &self,
        document: &Document,
        id: NodeId,
        parent: Parent,
        title: &str,
    ) -> Result<Node> {
        let mut source =
            Source::new(Syntax::Xml, xml::element("node", &[("TEXT", ""), ("ID", &stored(id))])?);
        text::set_title(&mut source, title)?;
        let slots =
            dict![SOURCE => &*source.text, LEAD => &*nesting::lead_below(document, parent, "\n")];
        Ok(Node::new(id, parent, node::facts(&slots)?, slots))
    }

    fn blank_like(&self, document: &Document, main: &Node) -> Result<Node> {
        let mut blank = self.new_node(document, document.fresh_id(), None, "")?;
        shared::set_slot(&mut blank.slots, LEAD, slot(&main.slots, LEAD));
        edit(&mut blank.slots, |source| finish::take_map_style(source, main))?;
        Ok(blank)
    }

    fn repoint(&self, node: &mut Node, arrival: &Arrival<'_>) -> Result<()> {
        if clones::is_clone(&node.slots) && !arrival.is_at_home {
            arrival.lose(More::new(more::CLONES, ""));
        }
        clones::detach(&mut node.slots)?;
        edit(&mut node.slots, |source| links::repoint(source, arrival))
    }

    fn take_extra(&self, slots: &mut Dict, from: &Dict, name: &str) -> Result<()> {
        extras::EXTRAS.take(slots, from, name)
    }

    fn connection(
        &self,
        document: &Document,
        model: Option<&Connection>,
        ends: Ends,
        label: &str,
        arrows: Arrows,
    ) -> Result<Dict> {
        links::connection(document.node(ends.end)?.stored_id(), model, label, arrows)
    }

    fn copy_connection(&self, slots: &mut Dict) {
        // A source that cannot be read is refused when it is next used.
        let _ = edit(slots, |source| source.put(&["@ID"], None));
    }

    fn finish(
        &self,
        document: &mut Document,
        before: &Document,
        _: &HashSet<NodeId>,
    ) -> Result<()> {
        finish::finish(document, before)
    }

    fn restyle(&self, document: &Document, node: &Node, style: &Style) -> Result<Dict> {
        node::restyle(document, node, style)
    }
}

impl Packaging for Freeplane {}

impl Looks for Freeplane {
    fn look(&self, node: &Node) -> Look {
        node::look(&node.slots).unwrap_or_default()
    }

    fn marks(&self, node: &Node, part: Part) -> Vec<Mark> {
        node::read(&node.slots, |element| text::marks(element, part)).unwrap_or_default()
    }

    fn connection_colour(&self, connection: &Connection) -> Option<Colour> {
        shared::colour(&Source::of(Syntax::Xml, &connection.slots).get(&["@COLOR"])?)
    }

    fn is_on_the_left(&self, document: &Document, node: &Node) -> bool {
        let branch = document.lineage(node.id).take_while(|node| node.parent.is_some()).last();
        branch.is_some_and(node::is_left)
    }
}
