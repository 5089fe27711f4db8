//! Builds a tree from the lines of an outline, as mindfs writes them or as people type them.

use super::line::{self, Item, Line, LinkLine};
use super::{Error, ambiguous};
use crate::document::{self, limits};

/// A node's line and what stands under it.
#[derive(Clone, Debug)]
pub struct Entry {
    pub line: usize,
    /// An index into the entries.
    pub parent: Option<usize>,
    pub item: Item,
    pub note: Option<String>,
    pub links: Vec<LinkLine>,
}

#[derive(Clone, Debug, Default)]
pub struct Outline {
    pub(super) entries: Vec<Entry>,
    /// The token of the closing comment, and its line.
    pub(super) closing: Option<(String, usize)>,
}

impl Outline {
    pub fn token(&self) -> Option<&str> {
        self.closing.as_ref().map(|(token, _)| token.as_str())
    }

    /// Whether it is typed from scratch, rather than a text that mindfs wrote.
    pub fn has_no_ids(&self) -> bool {
        self.entries.iter().all(|entry| entry.item.id.is_none())
    }
}

/// A node that later lines may still go under.
#[derive(Clone)]
struct Level {
    entry: usize,
    shape: Shape,
}

#[derive(Clone, PartialEq)]
enum Shape {
    Heading(usize),
    /// With its indent.
    Bullet(String),
    Plain(String),
}

/// Takes an outline a line at a time, so that a fault shows in the write that brings it.
#[derive(Clone, Default)]
pub struct Parser {
    outline: Outline,
    open: Vec<Level>,
    lines: usize,
    /// Whether lines without a marker are nodes, as they are when the first one is such a line.
    takes_plain_lines: Option<bool>,
}

impl Parser {
    pub fn outline(&self) -> &Outline {
        &self.outline
    }

    /// Takes more lines. The last need not end in a newline, but must then be the last of all.
    pub fn feed(&mut self, text: &str) -> Result<(), Error> {
        text.lines().try_for_each(|line| self.feed_line(line))
    }

    fn feed_line(&mut self, text: &str) -> Result<(), Error> {
        self.lines += 1;
        let line = self.lines;
        let content = text.trim_start();
        // Text pasted from the web is indented with no-break spaces.
        let indent = text[..text.len() - content.len()].replace('\u{a0}', " ");
        if line == 1 && text.trim_end() == "---" {
            return ambiguous(line, "front matter is not part of an outline; remove it");
        }
        match line::classify(content) {
            Line::Blank => {}
            Line::Plain(text) if line::is_cut_comment(text) => {}
            Line::Closing(token) => {
                self.outline.closing.get_or_insert_with(|| (token.into(), line));
            }
            Line::Heading(level, text) => self.add(Shape::Heading(level), text)?,
            Line::Bullet(text) if line::is_link_in_disguise(text) => {
                return ambiguous(
                    line,
                    "is this a node or a connection? Drop the bullet, or write `\\~`",
                );
            }
            Line::Plain(text) if text.starts_with(['├', '└', '│']) => {
                return ambiguous(
                    line,
                    "the lines of a drawn tree are no indent; replace them with spaces and `- `",
                );
            }
            Line::Bullet(text) => self.add(Shape::Bullet(indent), text)?,
            Line::Plain(_) if self.takes_plain_lines == Some(false) => {
                return ambiguous(
                    line,
                    "is this a node or a note? Start it with `- ` or with `> `",
                );
            }
            Line::Plain(text) => self.add(Shape::Plain(indent), text)?,
            Line::Note(text) => {
                let note = &mut self.owner(&indent, "note")?.note;
                match note {
                    Some(note) if note.len() > limits::NOTE_BYTES => {
                        return Err(Error::Refused { line, cause: document::Error::NOTE_TOO_LONG });
                    }
                    Some(note) => note.extend(["\n", text]),
                    None => *note = Some(text.into()),
                }
            }
            Line::Link(text) => {
                self.owner(&indent, "connection")?.links.push(line::link(text, line)?)
            }
        }
        Ok(())
    }

    /// The node that a note or a connection belongs to: the last one if the line is level with it,
    /// and otherwise the nearest that is indented less.
    fn owner(&mut self, indent: &str, what: &str) -> Result<&mut Entry, Error> {
        let owns = |&(from_last, level): &(usize, &Level)| match &level.shape {
            Shape::Heading(_) => true,
            Shape::Bullet(own) | Shape::Plain(own) => {
                indent.starts_with(own.as_str())
                    && (indent != own || own.is_empty() && from_last == 0)
            }
        };
        let level_with_last = self.open.last().is_some_and(
            |last| matches!(&last.shape, Shape::Bullet(own) | Shape::Plain(own) if own == indent),
        );
        let has_parent = self.open.len() > 1;
        match self.open.iter().rev().enumerate().find(owns).map(|(_, level)| level.entry) {
            // mindfs would write a parent's note so, and people write the last node's so.
            _ if level_with_last && has_parent && !indent.is_empty() => ambiguous(
                self.lines,
                format!(
                    "whose {what} is this? Put it right under its node, indented one level more"
                ),
            ),
            Some(entry) => Ok(&mut self.outline.entries[entry]),
            None => ambiguous(self.lines, format!("this {what} is under no node")),
        }
    }

    fn add(&mut self, shape: Shape, text: &str) -> Result<(), Error> {
        let line = self.lines;
        self.takes_plain_lines.get_or_insert(matches!(shape, Shape::Plain(_)));
        self.close_levels(&shape)?;
        let item = line::item(text, line)?;
        let refusal = [
            (self.open.len() >= limits::LEVELS, document::Error::TooDeep),
            (self.outline.entries.len() >= limits::NODES, document::Error::TooManyNodes),
            (item.title.len() > limits::TITLE_BYTES, document::Error::TITLE_TOO_LONG),
        ];
        if let Some((_, cause)) = refusal.into_iter().find(|(applies, _)| *applies) {
            return Err(Error::Refused { line, cause });
        }
        let parent = self.open.last().map(|level| level.entry);
        self.open.push(Level { entry: self.outline.entries.len(), shape });
        self.outline.entries.push(Entry { line, parent, item, note: None, links: Vec::new() });
        Ok(())
    }

    /// Leaves only the ancestors of a new line open.
    fn close_levels(&mut self, shape: &Shape) -> Result<(), Error> {
        let (Shape::Bullet(indent) | Shape::Plain(indent)) = shape else {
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
            } else if own.starts_with(indent.as_str()) {
                came_back = true;
            } else {
                return ambiguous(
                    self.lines,
                    "it is indented with tabs where the lines above have spaces, or the reverse",
                );
            }
            self.open.pop();
        }
        if came_back {
            return ambiguous(self.lines, "its indent is level with no line above it");
        }
        Ok(())
    }
}
