//! From Markdown to a text and its marks.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::spans::{self, Fence, Span, Target};
use crate::document::Mark;
use crate::document::text::fold;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Marked {
    pub text: String,
    pub marks: Vec<Mark>,
}

/// How much of the Markdown is read, beside its links.
#[derive(Clone, Copy)]
pub enum Reading {
    /// Nothing else.
    Links,
    /// Entities too, and the escapes that this function knows.
    Escaped(fn(&str) -> String),
    /// Markdown's entities and escapes, bold and italics.
    Rich,
}

/// What `[label]: url "title"` says.
pub struct Definition {
    pub url: String,
    pub title: String,
}

/// Reads the texts of one document.
pub struct Reader {
    /// By folded label.
    definitions: HashMap<String, Definition>,
    /// The labels of links that were made, and of those that stay as typed.
    used: HashSet<String>,
    needed: HashSet<String>,
    /// How many more bytes of URLs may be stored. One long URL may be used over and over.
    room: usize,
    /// The titles of links, which a map has no place for.
    pub dropped: Vec<String>,
}

impl Reading {
    pub const EXPORTED: Self = Self::Escaped(unescape);
}

impl Marked {
    pub fn plain(text: impl Into<String>) -> Self {
        Self { text: text.into(), marks: Vec::new() }
    }

    pub fn append(&mut self, other: &Self) {
        let at = self.text.len();
        let moved = |mark: &Mark| Mark {
            range: at + mark.range.start..at + mark.range.end,
            ..mark.clone()
        };
        self.marks.extend(other.marks.iter().map(moved));
        self.text.push_str(&other.text);
    }

    fn push(&mut self, piece: &str, look: &Mark) {
        look.extend(&mut self.marks, self.text.len(), piece);
        self.text.push_str(piece);
    }
}

/// Markdown's own escapes: a backslash before punctuation.
fn unescape(text: &str) -> String {
    let (mut out, mut characters) = (String::with_capacity(text.len()), text.chars().peekable());
    while let Some(c) = characters.next() {
        out.push(characters.next_if(|next| c == '\\' && next.is_ascii_punctuation()).unwrap_or(c));
    }
    out
}

impl Reader {
    /// For a document of this many bytes.
    pub fn new(bytes: usize) -> Self {
        let (definitions, used, needed, dropped) = Default::default();
        Self { definitions, used, needed, room: (1 << 20) + 8 * bytes, dropped }
    }

    /// One that leaves every link as it was typed.
    pub fn without_links() -> Self {
        Self { room: 0, ..Self::new(0) }
    }

    /// One for a trial, which knows no definitions and leaves no trace here.
    pub fn scratch(&self, bytes: usize) -> Self {
        if self.room == 0 { Self::without_links() } else { Self::new(bytes) }
    }

    pub fn define(&mut self, label: &str, definition: Definition) {
        self.definitions.insert(fold(label), definition);
    }

    /// Whether the links that were made say all that this definition does.
    pub fn has_absorbed(&self, label: &str) -> bool {
        self.used.contains(&fold(label)) && !self.needed.contains(&fold(label))
    }

    pub fn spans(&self, text: &str) -> Vec<(Range<usize>, Span)> {
        spans::of(text, |label| self.definitions.contains_key(&fold(label)))
    }

    /// Reads a text that may have several paragraphs, and code that stays as it is.
    pub fn paragraphs(&mut self, text: &str, reading: Reading) -> Marked {
        let (mut out, mut lines) = (Marked::default(), text.split_inclusive('\n').peekable());
        while let Some(first) = lines.next() {
            let (mut block, fence) = (first.to_owned(), Fence::opened_by(first));
            let is_text = |line: &&str| !line.trim().is_empty() && Fence::opened_by(line).is_none();
            match fence {
                Some(fence) => drop(lines.find(|line| {
                    block.push_str(line);
                    fence.is_closed_by(line)
                })),
                None => block.extend(std::iter::from_fn(|| {
                    lines.next_if(|line| is_text(&first) && is_text(line))
                })),
            }
            let is_indented = matches!(reading, Reading::Links)
                && block.lines().all(|line| line.starts_with("    "));
            let is_code = fence.is_some() || is_indented;
            out.append(&if is_code {
                Marked::plain(block)
            } else {
                self.paragraph(&block, reading)
            });
        }
        out
    }

    pub fn paragraph(&mut self, text: &str, reading: Reading) -> Marked {
        let plain = |typed: &str| match reading {
            Reading::Links => typed.into(),
            Reading::Escaped(unescape) => unescape(typed),
            Reading::Rich => unescape(typed),
        };
        let (mut out, mut look, mut at) = (Marked::default(), Mark::default(), 0);
        let (mut bold, mut italic) = (0usize, 0usize);
        let step = |depth: usize, opens| if opens { depth + 1 } else { depth.saturating_sub(1) };
        // What ends the link that is open, from the end of its text.
        let mut closing: Option<Range<usize>> = None;
        let end = (text.len()..text.len(), Span::Literal);
        for (range, span) in self.spans(text).into_iter().chain([end]) {
            if let Some(closing) = closing.take_if(|closing| closing.start <= range.start) {
                out.push(&plain(&text[at.min(closing.start)..closing.start]), &look);
                (at, look.link) = (closing.end, None);
            }
            let is_read = match span {
                Span::Comment => false,
                Span::Bold(_) | Span::Italic(_) => matches!(reading, Reading::Rich),
                Span::Characters(_) => !matches!(reading, Reading::Links),
                _ => true,
            };
            if !is_read || range.start < at {
                continue;
            }
            out.push(&plain(&text[at..range.start]), &look);
            at = range.end;
            match span {
                Span::Bold(opens) => bold = step(bold, opens),
                Span::Italic(opens) => italic = step(italic, opens),
                Span::Characters(shown) => out.push(&shown, &look),
                Span::Link(target, inner)
                    if closing.is_none() && self.fits(&target, &text[inner.clone()]) =>
                {
                    // In `<https://…>` a backslash is itself.
                    let is_bare = text[range.start..].starts_with('<');
                    look.link = Some(self.take(target));
                    at = if is_bare { inner.end } else { inner.start };
                    out.push(&text[inner.start..at], &look);
                    closing = Some(inner.end..range.end);
                }
                other => {
                    if let Span::Link(Target::Label(label), _) | Span::Image(Target::Label(label)) =
                        other
                    {
                        self.needed.insert(fold(&label));
                    }
                    out.push(&text[range], &look);
                }
            }
            (look.is_bold, look.is_italic) = (bold > 0, italic > 0);
        }
        out
    }

    fn resolve<'a>(&'a self, target: &'a Target) -> (&'a str, &'a str) {
        match target {
            Target::Url { url, title } => (url, title),
            Target::Label(label) => {
                self.definitions.get(&fold(label)).map_or(("", ""), |own| (&own.url, &own.title))
            }
        }
    }

    /// Takes room for a link with this text, unless it has no words to hang on or nowhere to lead.
    fn fits(&mut self, target: &Target, text: &str) -> bool {
        let (url, _) = self.resolve(target);
        let pieces = 1 + text.matches(['\n', '*', '_', '<', '&', '\\']).count();
        let left = self.room.checked_sub(url.len().saturating_mul(pieces));
        let is_link = || !url.is_empty() && !url.contains(char::is_control) && !text.is_empty();
        left.filter(|_| is_link()).inspect(|&left| self.room = left).is_some()
    }

    fn take(&mut self, target: Target) -> String {
        let is_first = match &target {
            Target::Label(label) => self.used.insert(fold(label)),
            Target::Url { .. } => true,
        };
        let (url, title) = self.resolve(&target);
        let (url, title) =
            (url.to_owned(), (is_first && !title.is_empty()).then(|| title.to_owned()));
        self.dropped.extend(title);
        url
    }
}
