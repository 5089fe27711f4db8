//! What a format must supply, so that nothing else need know which one a map has.
//!
//! A node, a connection and a tag each hold what they say beside the slots that it was read from. The
//! format turns one into the other, and changes only the slots that an edit is about.

use std::collections::HashSet;
use std::time::SystemTime;

use super::branch::Arrival;
use super::image::Attachment;
use super::merge::Extra;
use super::slots::Dict;
use super::{
    Arrows, Colour, Connection, Document, Ends, Facts, Mark, Node, NodeId, Parent, Part, Result,
    Style, Tag, TagId, Task,
};

/// A file in a package, by its path there.
pub type Member = (String, Vec<u8>);

/// Gives a member of a package by its path there, if there is one.
pub type ReadMember<'a> = &'a mut dyn FnMut(&str) -> Option<Vec<u8>>;

/// One thing that a node is to say.
#[derive(Clone, Copy)]
pub enum Fact<'a> {
    Id(NodeId),
    /// In the styles of the model's.
    Text(Part, &'a str),
    Task(Option<Task>),
    Tags(&'a [TagId]),
    Image(Option<&'a Attachment>),
    /// The model's image, under this file name.
    ImageOfModel(&'a str),
}

/// How a node is drawn, as far as its format says.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Look {
    pub branch: Option<Colour>,
    /// That of its shape, unless it is drawn as just a line under its title.
    pub fill: Option<Colour>,
    pub ink: Option<Colour>,
    /// Its children are hidden.
    pub is_folded: bool,
}

pub trait Format: Sync + std::fmt::Debug {
    /// Two formats with one name understand each other's slots.
    fn name(&self) -> &'static str;

    fn decode(&self, bytes: &[u8]) -> Result<Document>;

    /// The bytes of the map's own file. They are refused if they could not be read back.
    fn encode(&self, document: &Document) -> Result<Vec<u8>>;

    /// The same for an edit of `old`, which was read from or written as these bytes.
    fn encode_after(&self, document: &Document, _old: (&Document, &[u8])) -> Result<Vec<u8>> {
        self.encode(document)
    }

    /// A map with no nodes.
    fn blank(&self) -> Result<Document>;

    /// The other members of a new package.
    fn members(&self, _now: SystemTime) -> Result<Vec<Member>> {
        Ok(Vec::new())
    }

    /// The other members that must change when these come and go, such as a manifest.
    fn members_after(
        &self,
        _: &Document,
        _added: &[&str],
        _removed: &[&str],
        _: ReadMember<'_>,
    ) -> Result<Vec<Member>> {
        Ok(Vec::new())
    }

    /// Refuses a package whose other members say that it cannot be read.
    fn check_members(&self, _: ReadMember<'_>) -> Result<()> {
        Ok(())
    }

    /// The member that holds the nodes, if the format has a package.
    fn main_member(&self) -> &'static str {
        ""
    }

    /// The folder of the package that images are in.
    fn attachments(&self) -> &'static str {
        "resources/"
    }

    /// Whether a member shows or recalls the map as a whole, and so has no place in a copy of a part.
    fn is_about_the_whole(&self, _member: &str) -> bool {
        false
    }

    /// What an image with these bytes must be called, if any new name will not do.
    fn image_name(&self, _bytes: &[u8], _extension: &str) -> Option<String> {
        None
    }

    /// Whether something other than the image of a node needs this attachment.
    fn needs_attachment(&self, _: &Document, _name: &str) -> bool {
        false
    }

    /// Makes a version that was read from one kind of container right for a zip, or for another kind.
    fn repack(&self, _: &mut Document, _is_zip: bool) {}

    /// Whether a map can have several main nodes.
    fn has_many_mains(&self) -> bool {
        true
    }

    /// The ID of the first node that is stored with this one.
    fn id_of(&self, stored: &str) -> NodeId;

    fn facts(&self, slots: &Dict) -> Result<Facts>;

    /// Makes the slots say `fact`. `model` is the node itself, or another state of it.
    fn set(
        &self,
        document: &Document,
        slots: &mut Dict,
        fact: Fact<'_>,
        model: &Node,
    ) -> Result<()>;

    /// Whether a node is sure to take these bytes of UTF-8 in a title or a note, which spares trying.
    fn surely_takes(&self, _: &Node, _text: &[u8]) -> bool {
        true
    }

    /// A node for this place, which looks like its neighbours.
    fn new_node(
        &self,
        document: &Document,
        id: NodeId,
        parent: Parent,
        title: &str,
    ) -> Result<Node>;

    /// What is stored in place of `main` when that was the last node.
    fn blank_like(&self, document: &Document, _main: &Node) -> Result<Node> {
        self.new_node(document, document.fresh_id(), None, "")
    }

    /// Fits in a node that comes from `source`, a map of this format and perhaps another version.
    fn arrive(&self, _: &Document, _: &mut Node, _source: &Document) -> Result<()> {
        Ok(())
    }

    /// Makes what such a node says of other nodes hold in its new map.
    fn repoint(&self, _: &mut Node, _: &Arrival<'_>) -> Result<()> {
        Ok(())
    }

    /// What a node holds that no other format is given, in the plural, as in "boundaries". Styles
    /// and positions do not count.
    fn unshown(&self, _: &Document, _: &Node) -> Vec<&'static str> {
        Vec::new()
    }

    /// The extras in the slots of a node, of its frame or of the map's envelope.
    fn extras(&self, _: &Dict) -> Vec<Extra> {
        Vec::new()
    }

    /// Gives `slots` the extra of this name as `from` has it, or takes it away if that has none.
    fn take_extra(&self, _slots: &mut Dict, _from: &Dict, _name: &str) -> Result<()> {
        Ok(())
    }

    /// The node of the same map that a node's own link leads to.
    fn link_target(&self, _: &Node) -> Option<NodeId> {
        None
    }

    /// Fits in a node whose parent was `from`. `model` is a main node to take after, if it becomes one.
    fn reparent(
        &self,
        _: &Document,
        _: &mut Node,
        _from: Parent,
        _model: Option<&Node>,
    ) -> Result<()> {
        Ok(())
    }

    /// The slots of a connection that says this, in the style of `model`.
    fn connection(
        &self,
        document: &Document,
        _model: Option<&Connection>,
        _: Ends,
        _label: &str,
        _: Arrows,
    ) -> Result<Dict> {
        Err(document.capabilities().refusal("connections", "use another format"))
    }

    /// Takes from a connection's slots what its copy must not share.
    fn copy_connection(&self, _: &mut Dict) {}

    /// A tag with this name and colour: a new one, or `old` changed.
    fn tag(&self, _old: Option<&Tag>, name: &str, _: Colour) -> Tag {
        Tag::inline(name)
    }

    /// Does what is left once all the edits of a change are made. `unplaced` are the branches that
    /// are new or have moved.
    fn finish(
        &self,
        _: &mut Document,
        _before: &Document,
        _unplaced: &HashSet<NodeId>,
    ) -> Result<()> {
        Ok(())
    }

    fn look(&self, node: &Node) -> Look;

    fn marks(&self, _: &Node, _: Part) -> Vec<Mark> {
        Vec::new()
    }

    /// The node's slots with this style.
    fn restyle(&self, document: &Document, _: &Node, _: &Style) -> Result<Dict> {
        Err(document.capabilities().refusal("styles", "change them in the map's own app"))
    }

    /// The same map in the first version of the format that holds all that mindfs can write.
    fn upgrade(&self, document: &Document) -> Result<Document> {
        Ok(document.clone())
    }

    /// Whether this member of a package must go along when the map changes its version.
    fn changes_with_version(&self, _member: &str) -> bool {
        false
    }

    /// Those of these members that [`Self::upgrade`] changes, as they are to be.
    fn upgrade_members(&self, _: &[Member]) -> Result<Vec<Member>> {
        Ok(Vec::new())
    }

    /// The top-left corner of a main node, where its author put it.
    fn position(&self, _: &Node) -> Option<[f64; 2]> {
        None
    }

    fn connection_colour(&self, _: &Connection) -> Option<Colour> {
        None
    }

    fn background(&self, _: &Document) -> Option<Colour> {
        None
    }

    /// Whether the node is on the left of its main node.
    fn is_on_the_left(&self, _: &Document, _: &Node) -> bool {
        false
    }
}
