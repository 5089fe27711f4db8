//! Which node a line belongs under, going by its indent or by the level of its heading.

use super::line::Item;
use super::parse::{Entry, Outline};
use super::{Error, ambiguous};
use crate::document::{self, limits};

/// A node that later lines may still go under.
#[derive(Clone)]
struct Level {
    entry: usize,
    shape: Shape,
}

#[derive(Clone, PartialEq)]
pub enum Shape {
    Heading(usize),
    /// With its indent.
    Bullet(String),
    Plain(String),
}

#[derive(Clone, Default)]
pub struct Tree {
    pub outline: Outline,
    open: Vec<Level>,
    /// An indent that is level with no line above it counts as the next deeper one, as in Markdown.
    is_lenient: bool,
    /// The last node that has no parent.
    top: Option<usize>,
}

impl Shape {
    fn indent(&self) -> Option<&str> {
        match self {
            Self::Heading(_) => None,
            Self::Bullet(indent) | Self::Plain(indent) => Some(indent),
        }
    }
}

impl Level {
    fn holds(&self, indent: &str) -> bool {
        self.shape.indent().is_none_or(|own| indent.starts_with(own) && indent != own)
    }
}

impl Tree {
    pub fn new(is_lenient: bool) -> Self {
        Self { is_lenient, ..Self::default() }
    }

    /// The node that a note or a connection belongs to: the last one if the line is level with it,
    /// and otherwise the nearest that is indented less.
    pub fn owner(&self, line: usize, indent: &str, what: &str) -> Result<usize, Error> {
        let last = self.open.last().filter(|last| last.shape.indent() == Some(indent));
        let holder = self.open.iter().rfind(|level| level.holds(indent));
        match last.filter(|_| indent.is_empty()).or(holder).map(|level| level.entry) {
            // mindfs would write a parent's note so, and people write the last node's so.
            _ if last.is_some()
                && self.open.len() > 1
                && !indent.is_empty()
                && !self.is_lenient =>
            {
                ambiguous(
                    line,
                    format!(
                        "whose {what} is this? Put it right under its node, indented one level more"
                    ),
                )
            }
            Some(entry) => Ok(entry),
            None => match self.top.filter(|_| self.is_lenient) {
                Some(top) => Ok(top),
                None => ambiguous(line, format!("this {what} is under no node")),
            },
        }
    }

    /// Ends the lists that a paragraph with this indent is not in, and gives the node that it is in.
    pub fn leave_lists(&mut self, indent: &str) -> Option<usize> {
        while self.open.pop_if(|level| !level.holds(indent)).is_some() {}
        self.open.last().map(|level| level.entry).or(self.top)
    }

    /// The indent of a node's line, if it is an item that later lines may still go under.
    pub fn indent_of(&self, entry: usize) -> Option<&str> {
        self.open.iter().rfind(|level| level.entry == entry)?.shape.indent()
    }

    pub fn add(&mut self, line: usize, shape: Shape, item: Item) -> Result<&mut Entry, Error> {
        self.close_levels(line, &shape)?;
        let entries = &mut self.outline.entries;
        let refusal = [
            (self.open.len() >= limits::LEVELS, document::Error::TooDeep),
            (entries.len() >= limits::NODES, document::Error::TooManyNodes),
        ];
        if let Some((_, cause)) = refusal.into_iter().find(|(applies, _)| *applies) {
            return Err(Error::Refused { line, cause });
        }
        let (entry, parent) = (entries.len(), self.open.last().map(|level| level.entry));
        self.top = if parent.is_none() { Some(entry) } else { self.top };
        self.open.push(Level { entry, shape });
        entries.push(Entry { line, parent, item, ..Entry::default() });
        Ok(&mut entries[entry])
    }

    /// Leaves only the ancestors of a new line open.
    fn close_levels(&mut self, line: usize, shape: &Shape) -> Result<(), Error> {
        let Some(indent) = shape.indent() else {
            let is_above = |level: &Level| matches!((&level.shape, shape), (Shape::Heading(a), Shape::Heading(b)) if a < b);
            self.open.truncate(self.open.iter().take_while(|level| is_above(level)).count());
            return Ok(());
        };
        let mut came_back = false;
        while let Some(Level { shape: last @ (Shape::Bullet(own) | Shape::Plain(own)), .. }) =
            self.open.last()
        {
            // A list right under a line without a marker belongs to it.
            let is_its_list =
                own == indent && matches!((last, shape), (Shape::Plain(_), Shape::Bullet(_)));
            if own == indent && !is_its_list {
                came_back = false;
            } else if indent.starts_with(own.as_str()) {
                break;
            } else if own.starts_with(indent) {
                came_back = true;
            } else {
                return ambiguous(
                    line,
                    "it is indented with tabs where the lines above have spaces, or the reverse",
                );
            }
            self.open.pop();
        }
        if came_back && !self.is_lenient {
            return ambiguous(line, "its indent is level with no line above it");
        }
        Ok(())
    }
}
