//! How a map is drawn, as far as its format says.

use crate::document::{Colour, Connection, Document, Mark, Node, Part};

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

pub trait Looks {
    fn look(&self, node: &Node) -> Look;

    fn marks(&self, _: &Node, _: Part) -> Vec<Mark> {
        Vec::new()
    }

    /// The top-left corner of a main node, where its author put it.
    fn position(&self, _: &Node) -> Option<[f64; 2]> {
        None
    }

    /// Whether a person must have been at work for a node to differ so, although it says the same.
    fn was_handled(&self, _old: &Node, _new: &Node) -> bool {
        false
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
