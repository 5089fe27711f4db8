//! Reads a text that mindfs did not write, as CommonMark with GitHub's extensions.
//!
//! Headings and list items are nodes, and all else goes into notes. What the outline's own grammar
//! gives a meaning to keeps it: boxes, tags, `>` and `~` lines, escapes and loose indents.

mod blocks;
pub mod logseq;
mod regions;
mod wrapping;

use std::ops::Range;

use blocks::{Block, Blocks, Placed, columns};

use super::escape::{id_in, tag_in, unescape, unescape_marks};
use super::line::{self, Item, Line};
use super::tree::{Shape, Tree};
use super::{Error, Outline};
use crate::document::text::excerpt;
use crate::document::{self, Capabilities, Feature, Task, limits};
use crate::views::export;
use crate::views::inline::{self, Marked, Reader, Reading, Span};

/// A longer text is read by the outline's grammar alone, which takes far less memory.
pub const MAX_BYTES: usize = 32 << 20;

/// A part of a note.
struct Piece {
    line: usize,
    /// Without one, it came before the first node.
    owner: Option<usize>,
    /// The blank lines between it and what the note has already.
    gap: usize,
    text: Marked,
    /// If it defines where links lead, their label.
    label: Option<String>,
}

struct Builder {
    tree: Tree,
    reader: Reader,
    pieces: Vec<Piece>,
    /// It has more than an outline may, such as a paragraph.
    has_prose: bool,
    /// It is a document, in which what an outline would refuse has a meaning.
    is_lenient: bool,
    has_tags: bool,
    is_from_logseq: bool,
}

pub fn read(text: &str, capabilities: &Capabilities) -> Result<Outline, Error> {
    if let Some(diagram) = super::of_diagram::read(text) {
        return diagram;
    }
    let mut lines: Vec<_> = text.lines().collect();
    wrapping::unfence(&mut lines);
    wrapping::check_not_xml(&lines)?;
    let front_matter = wrapping::take_front_matter(&mut lines);
    let regions = regions::of(&lines);
    let blocks = Blocks::of(&lines, &regions.starting);
    let has = |test: fn(&Block<'_>) -> bool| blocks.iter().any(|placed| test(&placed.block));
    let has_prose = has(|block| {
        matches!(block, Block::Paragraph(_) | Block::Literal(_) | Block::Definition(..))
    });
    let is_lenient = has_prose || has(|block| matches!(block, Block::Node(Shape::Heading(_), _)));
    // One item may just happen to start with such a word.
    let has_a_state = |placed: &&Placed<'_>| matches!(&placed.block, Block::Node(Shape::Bullet(_), text) if logseq::split_state(text).is_some());
    let is_from_logseq = blocks.iter().filter(has_a_state).count() > 1
        || has(
            |block| matches!(block, Block::Paragraph(lines) if lines.iter().any(|line| logseq::is_property(line))),
        );
    let mut builder = Builder {
        is_from_logseq,
        tree: Tree::new(is_lenient),
        reader: capabilities
            .check(Feature::Marks)
            .map_or_else(|_| Reader::without_links(), |()| Reader::new(text.len())),
        pieces: Vec::new(),
        has_prose,
        is_lenient,
        has_tags: !has_prose || capabilities.check(Feature::Tags).is_ok(),
    };
    regions.definitions.into_iter().for_each(|(label, own)| builder.reader.define(&label, own));
    if let Some((line, text)) = front_matter {
        builder.note_dropped(line, "the front matter", &text);
    }
    // Where there is neither a heading nor a list, the first line of text will have to do as a node.
    let mut lacks_a_node = !has(|block| matches!(block, Block::Node(..)));
    let mut follows_a_node = false;
    for mut placed in blocks {
        let line = placed.line;
        if let (Block::Paragraph(text), true) = (&mut placed.block, lacks_a_node) {
            builder.add_node(line, Shape::Heading(1), text.remove(0))?;
            lacks_a_node = false;
        }
        let is_node = matches!(placed.block, Block::Node(..));
        builder.add(placed, std::mem::replace(&mut follows_a_node, is_node))?;
        for title in std::mem::take(&mut builder.reader.dropped) {
            builder.note_dropped(line, "a link's title", &title);
        }
    }
    builder.finish()
}

impl Builder {
    fn note_dropped(&mut self, line: usize, what: &str, text: &str) {
        if text.contains(char::is_alphanumeric) {
            self.tree.outline.dropped.push((line, format!("{what} {:?}", excerpt(text, 500))));
        }
    }

    /// In a document, tabs and spaces may be mixed.
    fn even(&self, indent: String) -> String {
        if self.is_lenient { " ".repeat(columns(&indent)) } else { indent }
    }

    fn add(
        &mut self,
        Placed { line, indent, gap, block }: Placed<'_>,
        follows_a_node: bool,
    ) -> Result<(), Error> {
        let (indent, last) = (self.even(indent), self.tree.outline.entries.len().checked_sub(1));
        // What stands right under a node is about it, however it is indented.
        let holder = |tree: &mut Tree| {
            if follows_a_node && gap == 0 { last } else { tree.leave_lists(&indent) }
        };
        let (owner, text, label) = match block {
            Block::Node(shape, text) => return self.add_node(line, shape, &text),
            Block::Comment(text) => {
                self.note_dropped(line, "the comment", &text);
                return Ok(());
            }
            Block::Connection(text) => match line::link(text, line) {
                Err(_) if self.has_prose => {
                    (holder(&mut self.tree), Marked::plain(format!("~ {text}")), None)
                }
                link => {
                    let owner = self.tree.owner(line, &indent, "connection")?;
                    self.tree.outline.entries[owner].links.push(link?);
                    return Ok(());
                }
            },
            Block::Quotation(lines) => {
                let owner = match last {
                    Some(_) if self.has_prose && gap > 0 => holder(&mut self.tree),
                    Some(_) => Some(self.tree.owner(line, &indent, "note")?),
                    None => None,
                };
                let above = owner.and_then(|owner| self.tree.indent_of(owner));
                let is_as_exported =
                    above.is_some_and(|above| indent.strip_prefix(above) == Some(export::INDENT));
                (owner, self.quotation(&lines, is_as_exported), None)
            }
            Block::Paragraph(lines) if lines.is_empty() => return Ok(()),
            Block::Paragraph(lines) => (
                holder(&mut self.tree),
                self.reader.paragraph(&lines.join("\n"), Reading::Links),
                None,
            ),
            Block::Literal(lines) => {
                (holder(&mut self.tree), Marked::plain(lines.join("\n")), None)
            }
            Block::Definition(label, lines) => {
                (holder(&mut self.tree), Marked::plain(lines.join("\n")), Some(label))
            }
        };
        if let Some(owner) = owner.filter(|_| self.is_from_logseq && self.has_tags) {
            self.tree.outline.entries[owner]
                .item
                .tags
                .extend(text.text.lines().filter_map(logseq::deadline_tag));
        }
        let goes_on =
            !follows_a_node && self.pieces.last().is_some_and(|piece| piece.owner == owner);
        let gap = match (self.has_prose, goes_on) {
            (true, true) => gap,
            (has_prose, _) => usize::from(has_prose),
        };
        self.pieces.push(Piece { line, owner, gap, text, label });
        Ok(())
    }

    /// A `>` line is a note as it stands, but `export.md` has to escape its notes. So escapes are
    /// read where the lines are indented, and escaped, exactly as that would have written them.
    fn quotation(&mut self, lines: &[&str], is_as_exported: bool) -> Marked {
        let unescaped = |text: &&str| {
            let read = self.reader.scratch(text.len()).paragraph(text, Reading::EXPORTED);
            (inline::exported_note_line(&read) == *text).then_some(read)
        };
        let Some(read) = is_as_exported
            .then(|| lines.iter().map(unescaped).collect::<Option<Vec<_>>>())
            .flatten()
        else {
            return self.reader.paragraphs(&lines.join("\n"), Reading::Links);
        };
        let mut note = Marked::default();
        for line in read {
            note.append(&line);
            note.text.push('\n');
        }
        note.text.pop();
        note
    }

    fn add_node(&mut self, line: usize, shape: Shape, text: &str) -> Result<(), Error> {
        let shape = match shape {
            Shape::Bullet(indent) => Shape::Bullet(self.even(indent)),
            Shape::Plain(indent) => Shape::Plain(self.even(indent)),
            heading => heading,
        };
        match shape {
            Shape::Bullet(_) if !self.has_prose => {
                line::check_not_disguised(&Line::Bullet(text), line)?
            }
            Shape::Plain(_) => line::check_not_disguised(&Line::Plain(text), line)?,
            _ => {}
        }
        let is_an_item = matches!(shape, Shape::Bullet(_));
        let (mut task, text) =
            match logseq::split_state(text).filter(|_| self.is_from_logseq && is_an_item) {
                Some((task, rest)) => (Some(task), rest),
                None => line::split_box(text),
            };
        let text = self.without_comments(line, text, &mut task);
        let spans = self.reader.spans(&text).into_iter();
        let holding_words = spans
            .filter(|(_, span)| matches!(span, Span::Literal | Span::Image(_) | Span::Link(..)));
        let last_end = holding_words.map(|(range, _)| range.end).max().unwrap_or(0);
        let is_text = |range: &Range<usize>| {
            let word = &text[range.clone()];
            range.start < last_end
                || id_in(word).is_some_and(|id| self.has_prose || line::is_decimal(id))
                || !self.has_tags && tag_in(word).is_some()
        };
        let (item, title) = line::split_end(&text, line, is_text)?;
        let Marked { text: title, marks } = self.reader.paragraph(
            title,
            Reading::Escaped(if self.has_prose { unescape_marks } else { unescape }),
        );
        self.tree.add(line, shape, Item { task, title, ..item })?.urls[0] = marks;
        Ok(())
    }

    /// The text of a node's line without its comments. One of them may tell the state of its task.
    fn without_comments(&mut self, line: usize, text: &str, task: &mut Option<Task>) -> String {
        let spans = if text.contains("<!--") { self.reader.spans(text) } else { Vec::new() };
        let (mut kept, mut at) = (String::new(), 0);
        for (range, _) in spans.into_iter().filter(|(_, span)| *span == Span::Comment) {
            let comment = &text[range.clone()];
            let tells = |state: &Task| {
                task.is_some_and(|own| own.is_open() == state.is_open())
                    && export::comment_for(*state).as_deref() == Some(comment)
            };
            match Task::ALL.into_iter().find(tells) {
                Some(state) => *task = Some(state),
                None => self.note_dropped(
                    line,
                    "the comment",
                    comment.trim_start_matches("<!--").trim_end_matches("-->"),
                ),
            }
            kept.push_str(&text[at..range.start]);
            at = range.end;
        }
        (kept + &text[at..]).trim_start().into()
    }

    fn finish(self) -> Result<Outline, Error> {
        let (mut outline, mut carried) = (self.tree.outline, None);
        outline.has_prose = self.has_prose;
        for Piece { line, owner, gap, text, label } in self.pieces {
            let gap = gap.max(carried.take().unwrap_or(0));
            if label.is_some_and(|label| self.reader.has_absorbed(&label)) {
                carried = Some(gap);
                continue;
            }
            let Some(entry) = outline.entries.get_mut(owner.unwrap_or(0)) else {
                return Err(Error::NoNode { line });
            };
            let joint = entry.note.as_ref().map_or(0, |_| 1 + gap);
            let mut note = Marked {
                text: entry.note.take().unwrap_or_default() + &"\n".repeat(joint),
                marks: std::mem::take(&mut entry.urls[1]),
            };
            note.append(&text);
            if note.text.len() > limits::NOTE_BYTES {
                return Err(Error::Refused { line, cause: document::Error::NOTE_TOO_LONG });
            }
            (entry.note, entry.urls[1]) = (Some(note.text), note.marks);
        }
        Ok(outline)
    }
}
