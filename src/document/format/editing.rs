//! What a format must supply if its maps can be changed.

use std::collections::HashSet;

use crate::document::image::Attachment;
use crate::document::slots::Dict;
use crate::document::{
    Arrival, Arrows, Colour, Connection, Document, Ends, Node, NodeId, Parent, Part, Result, Style,
    Tag, TagId, Task,
};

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

pub trait Editing {
    /// A map with no nodes. Some formats store its name.
    fn blank(&self, name: &str) -> Result<Document>;

    /// Whether a map can have several main nodes.
    fn has_many_mains(&self) -> bool {
        true
    }

    /// Whether a map with no nodes must be stored with a blank one.
    fn needs_a_main(&self) -> bool {
        true
    }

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

    /// Gives `slots` the extra of this name as `from` has it, or takes it away if that has none.
    fn take_extra(&self, _slots: &mut Dict, _from: &Dict, _name: &str) -> Result<()> {
        Ok(())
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

    /// The label that a connection gets in place of this one.
    fn label<'a>(&self, typed: &'a str) -> &'a str {
        typed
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

    /// The node's slots with this style.
    fn restyle(&self, document: &Document, _: &Node, _: &Style) -> Result<Dict> {
        Err(document.capabilities().refusal("styles", "change them in the map's own app"))
    }

    /// The same map in the first version of the format that holds all that mindfs can write.
    fn upgrade(&self, document: &Document) -> Result<Document> {
        Ok(document.clone())
    }
}
