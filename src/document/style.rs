//! The little of a node's style that can be read and set: marks in its texts, its colour and folding.

use std::ops::Range;

use super::{Colour, Document, Feature, Node, NodeId, Part, Result};

/// A stretch of a text that is a link, bold or italic. A text's marks are in order, do not overlap
/// and hold no line break.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Mark {
    /// In bytes.
    pub range: Range<usize>,
    pub is_bold: bool,
    pub is_italic: bool,
    pub link: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Style {
    /// All the marks of one text.
    Marks(Part, Vec<Mark>),
    /// That of the node's line. With none, it takes after its parent.
    Colour(Option<Colour>),
    Folded(bool),
}

impl Document {
    pub fn marks(&self, node: &Node, part: Part) -> Vec<Mark> {
        self.format.marks(node, part)
    }

    pub(super) fn restyle(&mut self, id: NodeId, style: &Style) -> Result<()> {
        let mut node = self.node(id)?.clone();
        let (is_so, feature) = match style {
            Style::Marks(part, marks) => (self.marks(&node, *part) == *marks, Feature::Marks),
            Style::Colour(colour) => (
                self.look(&node).branch.map(Colour::hex) == colour.map(Colour::hex),
                Feature::Colours,
            ),
            Style::Folded(is_folded) => {
                (self.look(&node).is_folded == *is_folded, Feature::Folding)
            }
        };
        if !is_so {
            self.capabilities.check(feature)?;
            node.slots = self.format.restyle(self, &node, style)?;
            node.facts = self.format.facts(&node.slots)?;
            self.nodes.insert(node);
        }
        Ok(())
    }
}
