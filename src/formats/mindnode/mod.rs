//! MindNode Classic: a package with a property list, of version 4 to 9.

mod census;
mod codec;
mod connection;
mod extras;
mod font;
mod node;
mod objects;
mod parse;
mod placement;
mod rich_text;
mod style;
mod theme;
mod upgrade;
mod version;
mod write;

#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::time::SystemTime;

use uuid::Uuid;

use crate::document::format::{Editing, Fact, Looks, Member, Packaging};
use crate::document::merge::Extra;
use crate::document::slots::{Dict, dict};
use crate::document::{
    Arrows, Colour, Connection, Document, Ends, Facts, Format, Look, Mark, More, Node, NodeId,
    Parent, Part, Result, Style, Tag, new_uuid,
};
use font::colour_of;
use version::Version;

#[derive(Debug)]
pub struct MindNode;

/// The `typeOptions` of a zip. A folder has 0, 4 or none.
const ZIPPED: i64 = 2;

impl Format for MindNode {
    fn name(&self) -> &'static str {
        "MindNode"
    }

    fn extras(&self, slots: &Dict) -> Vec<Extra> {
        extras::of(slots)
    }

    fn more(&self, _: &Document, node: &Node) -> Vec<More> {
        [&node.slots].into_iter().chain(&node.frame).flat_map(extras::more).collect()
    }

    fn more_of_map(&self, document: &Document) -> Vec<More> {
        let board = document.envelope.dict(Version::of(document).board_key());
        [&document.envelope].into_iter().chain(board).flat_map(extras::more).collect()
    }

    fn decode(&self, bytes: &[u8]) -> Result<Document> {
        codec::decode(bytes)
    }

    fn encode(&self, document: &Document) -> Result<Vec<u8>> {
        write::afresh(document)
    }

    fn encode_after(&self, document: &Document, old: (&Document, &[u8])) -> Result<Vec<u8>> {
        write::amended(document, old).map_or_else(|| write::afresh(document), Ok)
    }

    fn id_of(&self, stored: &str) -> NodeId {
        let is_canonical = stored.len() == 36 && !stored.bytes().any(|b| b.is_ascii_lowercase());
        match Uuid::try_parse(stored) {
            Ok(uuid) if is_canonical => NodeId::from_bits(uuid.as_u128()),
            _ => NodeId::hashed(stored, 0),
        }
    }

    fn facts(&self, slots: &Dict) -> Result<Facts> {
        node::facts(slots)
    }

    fn editing(&self) -> &dyn Editing {
        self
    }
}

impl Editing for MindNode {
    fn take_extra(&self, slots: &mut Dict, from: &Dict, name: &str) -> Result<()> {
        extras::take(slots, from, name);
        Ok(())
    }

    fn blank(&self, _: &str) -> Result<Document> {
        theme::new_map()
    }

    fn set(
        &self,
        document: &Document,
        slots: &mut Dict,
        fact: Fact<'_>,
        model: &Node,
    ) -> Result<()> {
        node::set(Version::of(document), slots, fact, model);
        Ok(())
    }

    fn new_node(
        &self,
        document: &Document,
        id: NodeId,
        parent: Parent,
        title: &str,
    ) -> Result<Node> {
        theme::styled_node(document, id, parent, title)
    }

    fn blank_like(&self, document: &Document, main: &Node) -> Result<Node> {
        let like = document.clone().with_blank(main.clone());
        let mut blank = theme::styled_node(&like, document.fresh_id(), None, "")?;
        if let Some(location) = main.slots.get("location") {
            blank.slots.set("location", location.clone());
        }
        Ok(blank)
    }

    fn arrive(&self, document: &Document, node: &mut Node, source: &Document) -> Result<()> {
        // What cannot be written is not understood well enough to be put into another map.
        source.capabilities().check_writable()?;
        let version = Version::of(document);
        if Version::of(source) != version {
            version.conform_node(&mut node.slots);
        }
        version.conform_rank(node, None);
        Ok(())
    }

    fn reparent(
        &self,
        document: &Document,
        node: &mut Node,
        from: Parent,
        model: Option<&Node>,
    ) -> Result<()> {
        if from.is_none() || node.parent.is_none() {
            Version::of(document).conform_rank(node, model);
        }
        Ok(())
    }

    fn connection(
        &self,
        document: &Document,
        model: Option<&Connection>,
        ends: Ends,
        label: &str,
        arrows: Arrows,
    ) -> Result<Dict> {
        connection::slots(document, model, ends, label, arrows)
    }

    fn copy_connection(&self, slots: &mut Dict) {
        slots.remove("connectionID");
    }

    fn tag(&self, old: Option<&Tag>, name: &str, colour: Colour) -> Tag {
        let id = old.map_or_else(new_uuid, |old| old.id().into());
        let mut slots = old.map_or_else(|| dict!["tagID" => id.as_str()], |old| old.slots.clone());
        slots.set("name", name);
        if old.is_none_or(|old| old.colour() != colour) {
            slots.set("color", colour);
        }
        Tag::new(&id, name, codec::tag_colour(&slots), slots)
    }

    fn finish(
        &self,
        document: &mut Document,
        _: &Document,
        unplaced: &HashSet<NodeId>,
    ) -> Result<()> {
        placement::place(document, unplaced)
    }

    fn restyle(&self, document: &Document, node: &Node, style: &Style) -> Result<Dict> {
        Ok(style::restyled(document, node, style))
    }

    fn upgrade(&self, document: &Document) -> Result<Document> {
        upgrade::upgraded(document)
    }
}

impl Packaging for MindNode {
    fn main_member(&self) -> &'static str {
        "contents.xml"
    }

    fn members(&self, now: SystemTime) -> Result<Vec<Member>> {
        theme::package_members(now)
    }

    fn repack(&self, document: &mut Document, is_zip: bool) {
        if is_zip != (document.envelope.get("typeOptions") == Some(&ZIPPED.into())) {
            document.envelope.set("typeOptions", if is_zip { ZIPPED } else { 0 });
        }
    }

    fn changes_with_version(&self, member: &str) -> bool {
        upgrade::is_theme(member)
    }

    fn upgrade_members(&self, members: &[Member]) -> Result<Vec<Member>> {
        upgrade::upgraded_theme(members)
    }
}

impl Looks for MindNode {
    fn look(&self, node: &Node) -> Look {
        Look {
            branch: node::branch_colour(node),
            fill: node::fill_colour(node),
            ink: Some(node::font(node).colour),
            is_folded: node.slots.get("hasFoldedSubnodes") == Some(&true.into()),
        }
    }

    fn marks(&self, node: &Node, part: Part) -> Vec<Mark> {
        style::marks(node, part)
    }

    fn position(&self, node: &Node) -> Option<[f64; 2]> {
        Some(node::location(node))
    }

    fn connection_colour(&self, connection: &Connection) -> Option<Colour> {
        colour_of(connection.slots.at(&["pathStyle", "strokeStyle", "color"])?)
    }

    fn background(&self, document: &Document) -> Option<Colour> {
        colour_of(document.envelope.at(&[Version::of(document).board_key(), "color"])?)
    }

    fn is_on_the_left(&self, document: &Document, node: &Node) -> bool {
        placement::is_on_the_left(document, node)
    }
}
