//! Gathers the lines of Markdown into nodes, connections and the pieces of notes.

use super::logseq::is_property;
use super::regions::{Kind, Region};
use crate::views::inline::Fence;
use crate::views::outline::line::{self, Line};
use crate::views::outline::tree::Shape;

pub enum Block<'a> {
    Node(Shape, String),
    /// A `~` line, after its marker.
    Connection(&'a str),
    /// `>` lines, after their markers.
    Quotation(Vec<&'a str>),
    Paragraph(Vec<&'a str>),
    /// Code, maths or HTML.
    Literal(Vec<&'a str>),
    Definition(String, Vec<&'a str>),
    Comment(String),
}

pub struct Placed<'a> {
    /// From 1.
    pub line: usize,
    pub indent: String,
    /// How many blank lines are right above it.
    pub gap: usize,
    pub block: Block<'a>,
}

pub struct Blocks<'a> {
    lines: &'a [&'a str],
    regions: &'a [Option<Region>],
    /// It is an outline with no markers, so each line is a node.
    takes_plain_lines: bool,
    /// A fence was never closed. To look for the ends of further ones would take quadratic time.
    has_open_fence: bool,
    all: Vec<Placed<'a>>,
    gap: usize,
    /// Whether the line above is text that the next could go on with.
    may_continue: bool,
}

fn kind_of(text: &str) -> Line<'_> {
    line::classify(text.trim_start())
}

/// The width of white space, with a tab stop every four columns.
pub fn columns(indent: &str) -> usize {
    indent.chars().fold(0, |width, c| if c == '\t' { width / 4 * 4 + 4 } else { width + 1 })
}

/// The line without up to `width` columns of its indent.
fn outdented(line: &str, width: usize) -> &str {
    let (mut rest, mut taken) = (line, 0);
    while let Some(after) = rest.strip_prefix([' ', '\t', '\u{a0}']).filter(|_| taken < width) {
        taken = if rest.starts_with('\t') { taken / 4 * 4 + 4 } else { taken + 1 };
        rest = after;
    }
    rest
}

fn comment_in(text: &str) -> Option<&str> {
    text.trim().strip_prefix("<!--")?.strip_suffix("-->").filter(|inside| !inside.contains("-->"))
}

/// The text of a heading without the `#` that may close it.
fn unclosed(heading: &str) -> &str {
    let open = heading.trim_end().trim_end_matches('#');
    if open.ends_with([' ', '\t']) { open } else { heading }
}

impl<'a> Blocks<'a> {
    pub fn of(lines: &'a [&'a str], regions: &'a [Option<Region>]) -> Vec<Placed<'a>> {
        let mut blocks = Self {
            lines,
            regions,
            takes_plain_lines: false,
            has_open_fence: false,
            all: Vec::new(),
            gap: 0,
            may_continue: false,
        };
        blocks.takes_plain_lines = blocks.has_no_markers();
        let mut at = 0;
        while at < lines.len() {
            at = blocks.take_region(at).unwrap_or_else(|| blocks.take_line(at));
        }
        blocks.find_bare_root();
        blocks.all
    }

    /// Freeplane writes its root as a heading of no level: a first line with a space and no `#`.
    fn find_bare_root(&mut self) {
        if let [first, Placed { block: Block::Node(Shape::Heading(1), _), .. }, ..] =
            &mut self.all[..]
            && let (Block::Paragraph(text), " ") = (&first.block, &*first.indent)
            && let [title] = text[..]
        {
            first.block = Block::Node(Shape::Heading(0), title.into());
        }
    }

    /// Whether the first line has no marker, and nothing else says that it is a paragraph.
    fn has_no_markers(&self) -> bool {
        let (mut first, mut comment_end) = (None, 0);
        for (at, (text, region)) in self.lines.iter().zip(self.regions).enumerate() {
            match region.as_ref().map(|region| (&region.kind, region.end)) {
                Some((Kind::Html, end)) if text.trim_start().starts_with("<!--") => {
                    comment_end = end
                }
                Some((Kind::Underlined(_), end)) if !self.is_underlined(at, end) => {}
                None | Some((Kind::Item | Kind::Indented | Kind::Rule, _)) => {}
                Some(_) => return false,
            }
            let kind = Some(kind_of(text))
                .filter(|kind| at >= comment_end && !matches!(kind, Line::Blank));
            first = first.or(kind);
        }
        matches!(first, Some(Line::Plain(text)) if !is_property(text))
    }

    /// To the outline's grammar, a lone `-` is an empty item, and `•` is a marker.
    fn is_underlined(&self, start: usize, end: usize) -> bool {
        let is_plain = |text: &&str| matches!(kind_of(text), Line::Plain(_));
        self.lines[end - 1].trim() != "-" && self.lines[start..end - 1].iter().all(is_plain)
    }

    /// Whether lines that CommonMark takes for code are those of a deeply indented outline.
    fn is_outline(&self, lines: &[&str]) -> bool {
        let follows_text = matches!(self.all.last(), Some(Placed { block: Block::Paragraph(text), .. })
            if !text.iter().all(|line| is_property(line)));
        let is_marked = |text: &&str| !matches!(kind_of(text), Line::Plain(_));
        let starts_a_list =
            lines.first().is_some_and(|text| matches!(kind_of(text), Line::Bullet(_)));
        self.takes_plain_lines || !follows_text && (starts_a_list || lines.iter().all(is_marked))
    }

    fn push(&mut self, at: usize, block: Block<'a>) {
        self.may_continue = matches!(
            block,
            Block::Node(Shape::Bullet(_), _) | Block::Quotation(_) | Block::Paragraph(_)
        );
        let (indent, gap) = (line::split_indent(self.lines[at]).0, std::mem::take(&mut self.gap));
        self.all.push(Placed { line: at + 1, indent, gap, block });
    }

    /// The lines, without the indent of the first but for `kept` columns of it.
    fn block_at(&self, at: usize, end: usize, kept: usize) -> Vec<&'a str> {
        let width = columns(&line::split_indent(self.lines[at]).0).saturating_sub(kept);
        self.lines[at..end].iter().map(|text| outdented(text, width)).collect()
    }

    /// Takes the region that starts at a line, if any, and gives its end.
    fn take_region(&mut self, at: usize) -> Option<usize> {
        let &Region { ref kind, end } = self.regions[at].as_ref()?;
        let block = match kind {
            Kind::Item | Kind::Heading => return None,
            Kind::Underlined(_) if !self.is_underlined(at, end) => return None,
            Kind::Indented if self.is_outline(&self.lines[at..end]) => return None,
            Kind::Rule => {
                self.may_continue = false;
                return Some(end);
            }
            Kind::Underlined(level) => {
                let words: Vec<_> =
                    self.lines[at..end - 1].iter().map(|text| text.trim()).collect();
                Block::Node(Shape::Heading(*level), words.join(" "))
            }
            Kind::FencedInItem => {
                let (Line::Bullet(fence), (indent, _)) =
                    (kind_of(self.lines[at]), line::split_indent(self.lines[at]))
                else {
                    return None;
                };
                let width = columns(&self.lines[at][..self.lines[at].len() - fence.len()]);
                let code = self.lines[at + 1..end].iter().map(|text| outdented(text, width));
                self.push(at, Block::Node(Shape::Bullet(indent), String::new()));
                Block::Literal(std::iter::once(fence).chain(code).collect())
            }
            Kind::Html => match comment_in(&self.lines[at..end].join("\n")) {
                Some(comment) => Block::Comment(comment.into()),
                None => Block::Literal(self.block_at(at, end, 0)),
            },
            Kind::Fenced => Block::Literal(self.block_at(at, end, 0)),
            Kind::Indented => Block::Literal(self.block_at(at, end, 4)),
            Kind::Table => Block::Paragraph(self.block_at(at, end, 0)),
            Kind::Definition(label) => Block::Definition(label.clone(), self.block_at(at, end, 0)),
        };
        self.push(at, block);
        self.may_continue = false;
        Some(end)
    }

    /// The end of maths, or of code in a list that CommonMark does not see, that starts at a line.
    fn fenced_end(&mut self, at: usize) -> Option<usize> {
        let fence = Fence::opened_by(self.lines[at])
            .filter(|_| !self.has_open_fence && !self.takes_plain_lines)?;
        let found = self.lines[at + 1..].iter().position(|text| fence.is_closed_by(text));
        self.has_open_fence = found.is_none();
        Some(at + found? + 2)
    }

    /// Takes a line by the outline's grammar, and gives the index of the next.
    fn take_line(&mut self, at: usize) -> usize {
        if let Some(end) = self.fenced_end(at) {
            self.push(at, Block::Literal(self.block_at(at, end, 0)));
            return end;
        }
        let (indent, text) = line::split_indent(self.lines[at]);
        let last = self.all.last().filter(|_| self.may_continue).map(|last| &last.block);
        // In a paragraph, a line may happen to start with `2027.` or `~`.
        let is_running_text =
            matches!(last, Some(Block::Paragraph(_))) && self.regions[at].is_none();
        let block = match line::classify(text) {
            _ if text.is_empty() => {
                (self.gap, self.may_continue) = (self.gap + 1, false);
                return at + 1;
            }
            _ if let Some(comment) = comment_in(text) => Block::Comment(comment.into()),
            Line::Blank if !text.contains(char::is_alphanumeric) => return at + 1,
            Line::Heading(level, text) if !is_running_text => {
                Block::Node(Shape::Heading(level), unclosed(text).into())
            }
            Line::Bullet(_)
                if is_running_text && text.starts_with(|c: char| c.is_ascii_digit()) =>
            {
                return self.take_text(at);
            }
            Line::Bullet(text) => match line::classify(text) {
                Line::Heading(..=6, text) if !text.is_empty() => {
                    Block::Node(Shape::Bullet(indent), unclosed(text).into())
                }
                _ => Block::Node(Shape::Bullet(indent), text.into()),
            },
            Line::Note(text) => {
                match self.all.last_mut().filter(|last| self.may_continue && last.indent == indent)
                {
                    Some(Placed { block: Block::Quotation(lines), .. }) => {
                        lines.push(text);
                        return at + 1;
                    }
                    _ => Block::Quotation(vec![text]),
                }
            }
            Line::Link(text) if !is_running_text || line::link(text, 0).is_ok() => {
                Block::Connection(text)
            }
            Line::Plain(text) if self.takes_plain_lines => {
                Block::Node(Shape::Plain(indent), text.into())
            }
            _ => return self.take_text(at),
        };
        self.push(at, block);
        at + 1
    }

    /// Takes a line of running text, which goes on with an item, a quotation or a paragraph, or begins one.
    fn take_text(&mut self, at: usize) -> usize {
        let (whole, text) = (self.lines[at], self.lines[at].trim_start());
        match self.all.last_mut().filter(|_| self.may_continue) {
            Some(Placed { block: Block::Node(_, title), .. }) if !is_property(text) => {
                let has_backslash = (title.len() - title.trim_end_matches('\\').len()) % 2 == 1;
                let joint = if has_backslash || title.ends_with("  ") { "\n" } else { " " };
                title.truncate(title.trim_end().len() - usize::from(has_backslash));
                title.extend([if title.is_empty() { "" } else { joint }, text]);
            }
            Some(Placed { block: Block::Quotation(lines), .. }) => lines.push(text),
            Some(Placed { block: Block::Paragraph(lines), indent, .. }) => {
                lines.push(outdented(whole, columns(indent)))
            }
            _ => self.push(at, Block::Paragraph(vec![text])),
        }
        at + 1
    }
}
