//! Reads the lines of an outline by its own grammar, and tells whether mindfs wrote it.

use super::line::{self, Item, Line, LinkLine};
use super::tree::{Shape, Tree};
use super::{Detail, Error, WITH_NOTES, ambiguous};
use crate::document::{Document, Mark};
use crate::views::inline::Fence;

/// A node's line and what stands under it.
#[derive(Clone, Debug, Default)]
pub struct Entry {
    pub line: usize,
    /// An index into the entries.
    pub parent: Option<usize>,
    pub item: Item,
    pub note: Option<String>,
    pub links: Vec<LinkLine>,
    /// The stretches of its title and of its note that lead to a URL.
    pub urls: [Vec<Mark>; 2],
}

#[derive(Clone, Debug, Default)]
pub struct Outline {
    pub(super) entries: Vec<Entry>,
    /// The token of the closing comment, and its line.
    pub(super) closing: Option<(String, usize)>,
    /// Whether it was read with its notes: as its closing comment says or, without one, its file.
    pub(super) detail: Detail,
    /// It is a document with paragraphs or code, which became notes without being asked to.
    pub(super) has_prose: bool,
    /// What a map has no place for, by line.
    pub(super) dropped: Vec<(usize, String)>,
}

impl Outline {
    pub fn token(&self) -> Option<&str> {
        self.closing.as_ref().map(|(token, _)| token.as_str())
    }

    /// Whether the two have the same lines, with no links in their texts.
    pub fn says_the_same(&self, other: &Self) -> bool {
        let is_same = |(one, other): (&Entry, &Entry)| {
            one.parent == other.parent
                && one.item.title == other.item.title
                && one.item.task == other.item.task
                && one.item.tags == other.item.tags
                && one.note == other.note
                && one.links.len() == other.links.len()
                && one.urls.iter().chain(&other.urls).all(Vec::is_empty)
        };
        self.entries.len() == other.entries.len()
            && self.entries.iter().zip(&other.entries).all(is_same)
    }

    /// Whether it is typed from scratch, rather than a text that mindfs wrote.
    pub fn has_no_ids(&self) -> bool {
        self.entries.iter().all(|entry| entry.item.id.is_none())
    }
}

/// Takes an outline a line at a time, so that a fault shows in the write that brings it. It reads on
/// after a fault, since the text may turn out to be Markdown from elsewhere.
#[derive(Clone, Default)]
pub struct Parser {
    tree: Tree,
    lines: usize,
    /// Whether lines without a marker are nodes, as they are when the first one is such a line.
    takes_plain_lines: Option<bool>,
    fault: Option<Error>,
    /// The line that opened a block of code, in which an outline is only quoted.
    fence: Option<String>,
    is_closed: bool,
    has_known_id: bool,
    /// How many lines end in what looks like an ID, and whether one of those is no decimal number.
    ids: (usize, bool),
}

impl Parser {
    pub fn new(detail: Detail) -> Self {
        let mut parser = Self::default();
        parser.tree.outline.detail = detail;
        parser
    }

    /// What the grammar makes of the lines so far.
    pub fn outline(&self) -> Result<&Outline, Error> {
        self.fault.clone().map_or(Ok(&self.tree.outline), Err)
    }

    pub fn into_outline(self) -> Result<Outline, Error> {
        self.fault.map_or(Ok(self.tree.outline), Err)
    }

    /// Whether the closing comment has come.
    pub fn is_closed(&self) -> bool {
        self.is_closed
    }

    /// Whether mindfs wrote the text, for this map or another. Any other text is read as Markdown.
    pub fn is_ours(&self) -> bool {
        let is_full_of_ids = self.ids.1 && 2 * self.ids.0 > self.tree.outline.entries.len();
        self.is_closed || self.has_known_id || is_full_of_ids && self.fault.is_none()
    }

    /// Takes more lines, meant for `document`. The last need not end in a newline, but must then be
    /// the last of all.
    pub fn feed(&mut self, text: &str, document: &Document) {
        for text in text.lines() {
            self.lines += 1;
            self.follow_fences(text);
            let fault = self.feed_line(text, document).err();
            self.fault = self.fault.take().or(fault);
        }
    }

    fn follow_fences(&mut self, text: &str) {
        match self.fence.as_deref().and_then(Fence::opened_by) {
            Some(open) => drop(open.is_closed_by(text).then(|| self.fence.take())),
            // One around the whole text quotes nothing.
            None if self.takes_plain_lines.is_none() => {}
            None => self.fence = Fence::opened_by(text).map(|_| text.into()),
        }
    }

    fn feed_line(&mut self, text: &str, document: &Document) -> Result<(), Error> {
        let (line, (indent, content)) = (self.lines, line::split_indent(text));
        if line == 1 && text.trim_end() == "---" {
            return ambiguous(line, "front matter is not part of an outline; remove it");
        }
        let kind = line::classify(content);
        line::check_not_disguised(&kind, line)?;
        let (shape, text) = match kind {
            Line::Blank => return Ok(()),
            Line::Plain(text) if line::is_cut_comment(text) => return Ok(()),
            Line::Closing(comment) => {
                self.close(comment);
                return Ok(());
            }
            Line::Heading(level, text) => (Shape::Heading(level), text),
            Line::Bullet(text) => (Shape::Bullet(indent), text),
            Line::Plain(_) if self.takes_plain_lines == Some(false) => {
                return ambiguous(
                    line,
                    "is this a node or a note? Start it with `- ` or with `> `",
                );
            }
            Line::Plain(text) => (Shape::Plain(indent), text),
            Line::Note(text) => return self.add_to_note(&indent, text),
            Line::Link(text) => {
                let owner = self.tree.owner(line, &indent, "connection")?;
                self.tree.outline.entries[owner].links.push(line::link(text, line)?);
                return Ok(());
            }
        };
        self.takes_plain_lines.get_or_insert(matches!(shape, Shape::Plain(_)));
        let item = line::item(text, line)?;
        if let Some(id) = item.id.as_deref().filter(|_| self.fence.is_none()) {
            self.has_known_id = self.has_known_id || document.find(id).is_some();
            self.ids = (self.ids.0 + 1, self.ids.1 || !line::is_decimal(id));
        }
        self.tree.add(line, shape, item).map(drop)
    }

    fn close(&mut self, comment: &str) {
        self.is_closed |= self.fence.is_none();
        let outline = &mut self.tree.outline;
        if outline.closing.is_none() {
            let token = comment.strip_suffix(WITH_NOTES);
            outline.detail = if token.is_some() { Detail::Full } else { Detail::Brief };
            outline.closing = Some((token.unwrap_or(comment).into(), self.lines));
        }
    }

    fn add_to_note(&mut self, indent: &str, text: &str) -> Result<(), Error> {
        let owner = self.tree.owner(self.lines, indent, "note")?;
        match &mut self.tree.outline.entries[owner].note {
            Some(note) => note.extend(["\n", text]),
            none => *none = Some(text.into()),
        }
        Ok(())
    }
}
