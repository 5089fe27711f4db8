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

impl Mark {
    pub fn looks_like(&self, other: &Self) -> bool {
        (self.is_bold, self.is_italic, &self.link) == (other.is_bold, other.is_italic, &other.link)
    }

    /// Adds this look to the marks of a text, for `piece`, which starts at `at` and follows them all.
    pub fn extend(&self, marks: &mut Vec<Self>, mut at: usize, piece: &str) {
        if self.looks_like(&Self::default()) {
            return;
        }
        for line in piece.split('\n') {
            let range = at..at + line.len();
            at = range.end + 1;
            match marks.last_mut() {
                _ if range.is_empty() => {}
                Some(last) if last.range.end == range.start && last.looks_like(self) => {
                    last.range.end = range.end
                }
                _ => marks.push(Self { range, ..self.clone() }),
            }
        }
    }

    /// The mark that holds a byte.
    pub fn at(marks: &[Self], byte: usize) -> Option<&Self> {
        let next = marks.get(marks.partition_point(|mark| mark.range.end <= byte));
        next.filter(|mark| mark.range.start <= byte)
    }

    /// Whether two sets of marks make a text look the same. No one sees whether a space is bold.
    pub fn agree(text: &str, one: &[Self], other: &[Self]) -> bool {
        let plain = Self::default();
        let is_alike = |(at, c): (usize, char)| {
            let [a, b] = [one, other].map(|marks| Self::at(marks, at).unwrap_or(&plain));
            a.looks_like(b) || c.is_whitespace() && a.link == b.link
        };
        one == other || text.char_indices().all(is_alike)
    }

    /// The marks of `text` that have the bold and italics of `faces`, and the links of `links` or
    /// else of `faces`.
    fn overlay(text: &str, faces: &[Self], links: &[Self]) -> Vec<Self> {
        let edges = faces.iter().chain(links).flat_map(|mark| [mark.range.start, mark.range.end]);
        let mut edges: Vec<_> = edges.filter(|&edge| text.is_char_boundary(edge)).collect();
        edges.sort_unstable();
        edges.dedup();
        let mut marks = Vec::new();
        for (&start, &end) in edges.iter().zip(edges.iter().skip(1)) {
            let mut look = Self::at(faces, start).cloned().unwrap_or_default();
            look.link = Self::at(links, start).and_then(|mark| mark.link.clone()).or(look.link);
            look.extend(&mut marks, start, &text[start..end]);
        }
        marks
    }
}

impl Document {
    pub fn marks(&self, node: &Node, part: Part) -> Vec<Mark> {
        self.format.marks(node, part)
    }

    /// The marks of a text without its bold and italics.
    pub fn links(&self, node: &Node, part: Part) -> Vec<Mark> {
        if node.urls_in(part).next().is_none() {
            return Vec::new();
        }
        Mark::overlay(node.text(part), &[], &self.marks(node, part))
    }

    /// The colour of the node's line, or of the nearest line above it that has one.
    pub fn colour(&self, node: &Node) -> Option<Colour> {
        self.lineage(node.id).find_map(|node| self.look(node).branch)
    }

    pub(super) fn link(&mut self, id: NodeId, part: Part, links: &[Mark]) -> Result<()> {
        let node = self.node(id)?;
        let marks = Mark::overlay(node.text(part), &self.marks(node, part), links);
        self.restyle(id, &Style::Marks(part, marks))
    }

    /// Marks stretches of a text that have no marks yet, if its format can hold that.
    pub(super) fn add_marks_if_held(
        &mut self,
        id: NodeId,
        part: Part,
        new: Vec<Mark>,
    ) -> Result<()> {
        if new.is_empty() {
            return Ok(());
        }
        let mut marks = self.marks(self.node(id)?, part);
        let overlap =
            |a: &Mark, b: &Mark| a.range.start < b.range.end && b.range.start < a.range.end;
        marks.retain(|own| !new.iter().any(|mark| overlap(own, mark)));
        marks.extend(new);
        marks.sort_by_key(|mark| mark.range.start);
        self.restyle_if_held(id, &Style::Marks(part, marks)).map(drop)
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
            node.slots = self.editing().restyle(self, &node, style)?;
            node.facts = self.format.facts(&node.slots)?;
            self.nodes.insert(node);
        }
        Ok(())
    }
}

impl Node {
    pub fn text(&self, part: Part) -> &str {
        if part == Part::Title { self.title() } else { self.note() }
    }

    /// Whether one of its texts has the words of the other's, and links that lead where those do.
    pub fn has_text_of(&self, other: &Self, part: Part) -> bool {
        self.text(part) == other.text(part) && self.urls_in(part).eq(other.urls_in(part))
    }

    /// The targets of the links in one of its texts. A link in several pieces counts once.
    pub fn urls_in(&self, part: Part) -> impl Iterator<Item = &str> {
        let pieces = self.facts.urls.chunk_by(PartialEq::eq).map(|pieces| &pieces[0]);
        pieces.filter(move |(own, _)| *own == part).map(|(_, url)| url.as_str())
    }
}
