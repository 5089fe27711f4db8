//! OPML: one file of XML, in which each node is an `<outline>`, here called a row.
//!
//! It has no IDs. A row that mindfs has changed gets its ID as an attribute, and any other is known
//! by its title.

mod codec;
mod dialect;
mod folding;
mod row;

#[cfg(test)]
mod tests;

use std::collections::HashSet;

use super::shared::{LEAD, SOURCE, Source, Syntax, encoding, nesting, xml};
use crate::document::format::{Editing, Fact, Looks, Packaging};
use crate::document::merge::Extra;
use crate::document::slots::{Dict, dict};
use crate::document::{
    Arrival, Document, Facts, Format, Look, Mark, More, Node, NodeId, Parent, Part, Result, Style,
};
use dialect::Dialect;
use row::Row;

#[derive(Debug)]
pub struct Opml;

const ROW: &str = "outline";
const OTHER_FORMAT: &str = "copy the map to another format, as with `mindfs cp MAP NEW.xmind`";

impl Format for Opml {
    fn name(&self) -> &'static str {
        "OPML"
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
        let bits = u128::from_str_radix(stored, 16).ok().filter(|_| stored.len() == 32);
        bits.map_or_else(|| NodeId::hashed(stored, 0), NodeId::from_bits)
    }

    fn facts(&self, slots: &Dict) -> Result<Facts> {
        dialect::read(slots, Dialect::facts)
    }

    fn more(&self, document: &Document, node: &Node) -> Vec<More> {
        let columns = dialect::read(&node.slots, Dialect::columns).unwrap_or_default();
        columns.into_iter().chain(encoding::garbled(document, node)).collect()
    }

    fn extras(&self, slots: &Dict) -> Vec<Extra> {
        dialect::EXTRAS.of(slots)
    }

    fn apps_drop_ids(&self) -> bool {
        true
    }

    fn editing(&self) -> &dyn Editing {
        self
    }
}

impl Editing for Opml {
    fn blank(&self, name: &str) -> Result<Document> {
        let head = format!("  <head>\n    <title>{}</title>\n  </head>", xml::escape(name)?);
        let start = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<opml version=\"2.0\">";
        codec::decode(format!("{start}\n{head}\n  <body>\n  </body>\n</opml>\n").as_bytes())
    }

    fn needs_a_main(&self) -> bool {
        false
    }

    fn set(
        &self,
        document: &Document,
        slots: &mut Dict,
        fact: Fact<'_>,
        model: &Node,
    ) -> Result<()> {
        Row::edit(document, slots, |row| row.set(fact, model))
    }

    fn surely_takes(&self, node: &Node, text: &[u8]) -> bool {
        Dialect::in_slots(&node.slots) != Dialect::NoteCase && xml::surely_holds(text)
    }

    fn new_node(
        &self,
        document: &Document,
        id: NodeId,
        parent: Parent,
        title: &str,
    ) -> Result<Node> {
        let lead = nesting::lead_below(document, parent, "\n    ");
        let mut slots = dict![SOURCE => "<outline text=\"\"/>", LEAD => &*lead];
        Dialect::in_slots(&document.envelope).save_in(&mut slots);
        Row::edit(document, &mut slots, |row| {
            row.set_text(Part::Title, title, &[])?;
            row.set_id(id)
        })?;
        Ok(Node::new(id, parent, self.facts(&slots)?, slots))
    }

    fn arrive(&self, document: &Document, node: &mut Node, _: &Document) -> Result<()> {
        let dialect = Dialect::in_slots(&document.envelope);
        Row::edit(document, &mut node.slots, |row| row.translate(dialect))
    }

    /// Only Workflowy's dialect has links within a text.
    fn repoint(&self, node: &mut Node, arrival: &Arrival<'_>) -> Result<()> {
        let Facts { urls, title, note, .. } = self.facts(&node.slots)?;
        let is_kept = |url: &String| {
            urls.iter().any(|(_, own)| own == url) || title.contains(url) || note.contains(url)
        };
        let lost = arrival.old.urls().into_iter().filter(|url| !is_kept(url));
        lost.for_each(|url| arrival.lose(More::new("links", url)));
        Ok(())
    }

    fn take_extra(&self, slots: &mut Dict, from: &Dict, name: &str) -> Result<()> {
        dialect::EXTRAS.take(slots, from, name)
    }

    fn finish(
        &self,
        document: &mut Document,
        before: &Document,
        _: &HashSet<NodeId>,
    ) -> Result<()> {
        let touched = document.touched_since(before).filter_map(|touch| touch.new);
        for id in touched.map(|node| node.id).collect::<Vec<_>>() {
            let node = document.node(id)?;
            let mut slots = node.slots.clone();
            Row::edit(document, &mut slots, |row| row.settle(node))?;
            document.rewrite(id, slots)?;
        }
        let mut opml = Source::of(Syntax::Xml, &document.envelope);
        nesting::fit_hole(&mut opml, &["body"], document.node_count() > 0)?;
        opml.save_in(&mut document.envelope);
        folding::keep_right(document, before)?;
        document.pin_ids_by_title()
    }

    fn restyle(&self, document: &Document, node: &Node, style: &Style) -> Result<Dict> {
        let mut slots = node.slots.clone();
        match style {
            Style::Folded(is_folded) => folding::set(&mut slots, *is_folded)?,
            Style::Marks(part, marks) => Row::edit(document, &mut slots, |row| {
                row.set_marks(*part, node.text(*part), marks)
            })?,
            Style::Colour(_) => {}
        }
        Ok(slots)
    }
}

impl Packaging for Opml {}

impl Looks for Opml {
    fn look(&self, node: &Node) -> Look {
        Look { is_folded: folding::is_folded(&node.slots), ..Look::default() }
    }

    fn marks(&self, node: &Node, part: Part) -> Vec<Mark> {
        dialect::read(&node.slots, |dialect, row| dialect.marks(row, part)).unwrap_or_default()
    }
}
