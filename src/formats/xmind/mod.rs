//! XMind: a zip with sheets of topics, in JSON or, up to XMind 8, in XML. The two have one model, and
//! differ in little but names.
//!
//! A sheet's central topic and its floating topics are main nodes. The frame of each names its sheet,
//! and that of the central topic holds the sheet's source.

mod codec;
mod extras;
mod finish;
mod members;
mod more;
mod names;
mod notes;
mod plans;
mod ranges;
mod relationships;
mod sheets;
mod topic;

#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::time::SystemTime;

use sha2::{Digest, Sha256};
use uuid::Uuid;

use super::shared::{SOURCE, Source, Syntax, slot, xml};
use crate::document::format::{Editing, Fact, Looks, Member, Packaging, ReadMember};
use crate::document::merge::Extra;
use crate::document::slots::Dict;
use crate::document::{
    Arrival, Arrows, Colour, Connection, Document, Ends, Facts, Format, Look, Mark, More, Node,
    NodeId, Parent, Part, Remarks, Result, Style,
};
use names::Names;

#[derive(Debug)]
pub struct XMind(Syntax);

pub const JSON: XMind = XMind(Syntax::Json);
const XML: XMind = XMind(Syntax::Xml);

/// The slot that says which of its parent's lists a topic is in, if that is not the usual one.
const LIST: &str = "list";
const ATTACHED: &str = "attached";
const DETACHED: &str = "detached";
const SUMMARY: &str = "summary";
/// The lists of a topic, in the order in which their topics are shown.
const LISTS: [&str; 4] = [ATTACHED, SUMMARY, "callout", DETACHED];
/// The digits of an ID of XMind 8.
const ID_DIGITS: u32 = 26;

fn list_of(node: &Node) -> &str {
    node.slots.text(LIST).unwrap_or(ATTACHED)
}

impl XMind {
    fn names(&self) -> &'static Names {
        if self.0 == Syntax::Json { &names::JSON } else { &names::XML }
    }

    fn source(&self, slots: &Dict) -> Source {
        Source::of(self.0, slots)
    }

    /// An ID as the app would make it.
    fn stored(&self, id: NodeId) -> String {
        let digit = |place: u32| char::from_digit((id.bits() >> (5 * place)) as u32 & 31, 32);
        match self.0 {
            Syntax::Json => Uuid::from_u128(id.bits()).to_string(),
            Syntax::Xml => (0..ID_DIGITS).rev().filter_map(digit).collect(),
        }
    }

    /// An ID for something that is no topic.
    fn new_id(&self) -> String {
        self.stored(NodeId::from_bits(Uuid::new_v4().as_u128()))
    }

    /// Changes the source in some slots.
    fn edit(&self, slots: &mut Dict, change: impl FnOnce(&mut Source) -> Result<()>) -> Result<()> {
        let mut source = self.source(slots);
        change(&mut source)?;
        source.save_in(slots);
        Ok(())
    }

    /// Changes the source of a node of the map.
    fn rewrite(
        &self,
        document: &mut Document,
        id: NodeId,
        change: impl FnOnce(&mut Source) -> Result<()>,
    ) -> Result<()> {
        let mut slots = document.node(id)?.slots.clone();
        self.edit(&mut slots, change)?;
        document.rewrite(id, slots)
    }
}

impl Format for XMind {
    fn name(&self) -> &'static str {
        self.names().format
    }

    fn decode(&self, bytes: &[u8]) -> Result<Document> {
        let is_xml = bytes.iter().find(|byte| b"<[{".contains(byte)) == Some(&b'<');
        if is_xml { &XML } else { &JSON }.read(bytes)
    }

    fn encode(&self, document: &Document) -> Result<Vec<u8>> {
        self.write(document, None)
    }

    fn encode_after(&self, document: &Document, old: (&Document, &[u8])) -> Result<Vec<u8>> {
        self.write(document, Some(old))
    }

    fn id_of(&self, stored: &str) -> NodeId {
        let bits = match self.0 {
            Syntax::Json => Uuid::try_parse(stored).ok().map(|uuid| uuid.as_u128()),
            Syntax::Xml => u128::from_str_radix(stored, 32).ok(),
        };
        let id = bits.map(NodeId::from_bits).filter(|&id| self.stored(id) == stored);
        id.unwrap_or_else(|| NodeId::hashed(stored, 0))
    }

    fn facts(&self, slots: &Dict) -> Result<Facts> {
        self.read_topic(slots, |topic| self.topic_facts(topic))
    }

    fn extras(&self, slots: &Dict) -> Vec<Extra> {
        extras::extras(self.0).of(slots)
    }

    fn more(&self, document: &Document, node: &Node) -> Vec<More> {
        self.more_of(document, node)
    }

    fn link_target(&self, node: &Node) -> Option<NodeId> {
        slot(&node.slots, SOURCE).contains("xmind:#").then_some(())?;
        Some(self.id_of(&self.read_topic(&node.slots, |topic| self.inner_link(topic)).ok()??))
    }

    fn editing(&self) -> &dyn Editing {
        self
    }
}

impl Editing for XMind {
    fn blank(&self, _: &str) -> Result<Document> {
        let root = format!("{{\"id\":\"{}\",\"class\":\"topic\",\"title\":\"\"}}", JSON.new_id());
        let sheet = JSON.new_sheet(&JSON.new_id(), &root);
        JSON.read(format!("[{sheet}]").as_bytes())
    }

    fn set(&self, _: &Document, slots: &mut Dict, fact: Fact<'_>, model: &Node) -> Result<()> {
        self.edit(slots, |topic| self.set_fact(topic, fact, model))
    }

    fn surely_takes(&self, _: &Node, text: &[u8]) -> bool {
        xml::surely_holds(text)
    }

    fn new_node(&self, _: &Document, id: NodeId, parent: Parent, title: &str) -> Result<Node> {
        let mut topic = Source::new(self.0, self.names().new_topic.replace("ID", &self.stored(id)));
        topic.put(&["title"], Some(title))?;
        let mut slots = Dict::default();
        topic.save_in(&mut slots);
        Ok(Node::new(id, parent, self.facts(&slots)?, slots))
    }

    fn blank_like(&self, document: &Document, main: &Node) -> Result<Node> {
        let mut blank = self.new_node(document, document.fresh_id(), None, "")?;
        let own = main.frame.clone().filter(sheets::is_central);
        blank.frame = Some(own.unwrap_or_else(|| self.new_frame()));
        Ok(blank)
    }

    fn repoint(&self, node: &mut Node, arrival: &Arrival<'_>) -> Result<()> {
        self.repoint_sheet(node, arrival)?;
        let is_top = arrival.old.parent.and_then(|parent| arrival.node(parent)).is_none();
        if is_top && arrival.old.parent.is_some() {
            node.slots.remove(LIST);
        }
        // Within one map, such a relationship stays with the original.
        if !arrival.is_at_home {
            let lost = self.relationships_at_ranges(arrival.source, arrival.old);
            lost.into_iter().for_each(|lost| arrival.lose(lost));
        }
        self.edit(&mut node.slots, |topic| {
            self.repoint_ranges(topic, arrival)?;
            self.repoint_dependencies(topic, arrival)?;
            self.repoint_link(topic, arrival)
        })
    }

    fn take_extra(&self, slots: &mut Dict, from: &Dict, name: &str) -> Result<()> {
        extras::extras(self.0).take(slots, from, name)
    }

    fn reparent(
        &self,
        _: &Document,
        node: &mut Node,
        _: Parent,
        model: Option<&Node>,
    ) -> Result<()> {
        // Undo names the node itself, as it was in the place that it goes back to.
        let was = model.filter(|model| model.id == node.id && model.parent == node.parent);
        node.frame = was.and_then(|was| was.frame.clone());
        node.slots.set_or_remove(LIST, was.and_then(|was| was.slots.get(LIST).cloned()));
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
        self.relationship(document, model, ends, label, arrows)
    }

    fn copy_connection(&self, slots: &mut Dict) {
        // A source that cannot be read is refused when it is next used.
        let _ = self.edit(slots, |source| source.put(&["@id"], Some(&self.new_id())));
    }

    fn finish(
        &self,
        document: &mut Document,
        before: &Document,
        _: &HashSet<NodeId>,
    ) -> Result<()> {
        self.put_right(document, before)
    }

    fn restyle(&self, document: &Document, node: &Node, style: &Style) -> Result<Dict> {
        let mut slots = node.slots.clone();
        self.edit(&mut slots, |topic| self.set_style(document, topic, node, style))?;
        Ok(slots)
    }
}

impl Packaging for XMind {
    fn members(&self, _: SystemTime) -> Result<Vec<Member>> {
        Ok(members::of_a_new_map())
    }

    fn members_after(
        &self,
        document: &Document,
        added: &[&str],
        removed: &[&str],
        read: ReadMember<'_>,
    ) -> Result<Vec<Member>> {
        let manifest = self.manifest_after(added, removed, read)?;
        Ok(manifest.into_iter().chain(members::metadata_after(document, read)).collect())
    }

    fn check_members(&self, read: ReadMember<'_>) -> Result<()> {
        members::check_not_encrypted(read)
    }

    fn remarks(&self, read: ReadMember<'_>) -> Remarks {
        self.comments(read)
    }

    fn main_member(&self) -> &'static str {
        self.names().main_member
    }

    fn attachments(&self) -> &'static str {
        self.names().attachments
    }

    fn is_about_the_whole(&self, member: &str) -> bool {
        ["Thumbnails/", "Revisions/", "comments.xml"].iter().any(|start| member.starts_with(start))
    }

    fn image_name(&self, bytes: &[u8], extension: &str) -> Option<String> {
        let digest: String =
            Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect();
        Some(format!("{digest}.{extension}"))
    }

    fn needs_attachment(&self, document: &Document, name: &str) -> bool {
        let cites = |slots: &Dict| slot(slots, SOURCE).contains(name);
        document.walk(None).any(|(_, node)| cites(&node.slots) || node.frame.iter().any(cites))
    }
}

impl Looks for XMind {
    fn look(&self, node: &Node) -> Look {
        self.read_topic(&node.slots, topic::look).unwrap_or_default()
    }

    fn marks(&self, node: &Node, part: Part) -> Vec<Mark> {
        self.read_topic(&node.slots, |topic| self.topic_marks(topic, part)).unwrap_or_default()
    }

    fn connection_colour(&self, connection: &Connection) -> Option<Colour> {
        self.read_topic(&connection.slots, topic::look).ok()?.branch
    }
}
