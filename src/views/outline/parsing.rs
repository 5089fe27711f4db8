//! From the bytes that are written to an outline's file to its lines, with no more parsing than it takes.

use std::borrow::Cow;

use super::{Detail, Error, Outline, Parser, markdown};
use crate::document::Document;
use crate::views::fields::{self, Extent};

type Result<T> = std::result::Result<T, Error>;

/// Follows a text as it is written. Our own grammar goes a line at a time, but Markdown from
/// elsewhere can only be read as a whole.
#[derive(Default)]
pub struct Parsing {
    detail: Detail,
    parser: Parser,
    /// How many bytes the parser has had.
    length: usize,
    /// What those say as Markdown, if that has been asked.
    markdown: Option<Outline>,
    /// The grammar has refused a line, and Markdown has taken it.
    is_past_a_fault: bool,
}

/// The length of the start of `bytes` that is whole lines. A closing comment needs no newline.
pub fn whole_lines(bytes: &[u8]) -> usize {
    let length = ended_lines(bytes);
    if is_closing(&bytes[length..]) { bytes.len() } else { length }
}

fn ended_lines(bytes: &[u8]) -> usize {
    bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1)
}

pub fn is_closing(line: &[u8]) -> bool {
    line.trim_ascii_start().starts_with(b"<!-- mindfs ") && line.trim_ascii_end().ends_with(b"-->")
}

/// Whether the last line is a closing comment.
pub fn is_closed(bytes: &[u8]) -> bool {
    bytes.trim_ascii_end().rsplit(|&byte| byte == b'\n').next().is_some_and(is_closing)
}

/// The outline that a whole text is, when it is written to a file of `document` with this detail.
pub fn parse(bytes: &[u8], detail: Detail, document: &Document) -> Result<Outline> {
    let (mut parser, text) = (Parser::new(detail), fields::decode(bytes, Extent::Whole)?);
    parser.feed(&text, document);
    if is_markdown(&parser, bytes) {
        markdown::read(&text, document.capabilities())
    } else {
        parser.into_outline()
    }
}

fn is_markdown(parser: &Parser, bytes: &[u8]) -> bool {
    !parser.is_ours() && bytes.len() <= markdown::MAX_BYTES
}

impl Parsing {
    pub fn new(detail: Detail) -> Self {
        Self {
            detail,
            parser: Parser::new(detail),
            length: 0,
            markdown: None,
            is_past_a_fault: false,
        }
    }

    pub fn length(&self) -> usize {
        self.length
    }

    pub fn is_closed(&self) -> bool {
        self.parser.is_closed()
    }

    /// Takes the lines of `bytes`, the text so far, that have ended since the last call.
    pub fn feed(&mut self, bytes: &[u8], document: &Document) -> Result<()> {
        let lines = &bytes[self.length..][..ended_lines(&bytes[self.length..])];
        self.parser.feed(&fields::decode(lines, Extent::Whole)?, document);
        self.length += lines.len();
        self.markdown.take_if(|_| !lines.is_empty());
        if !is_markdown(&self.parser, bytes) {
            self.parser.outline()?;
        }
        Ok(())
    }

    /// Whether the grammar has refused a line that has not been tried as Markdown.
    pub fn is_in_doubt(&self) -> bool {
        !self.is_past_a_fault && self.parser.outline().is_err()
    }

    /// Refuses the lines so far, if they are Markdown that cannot be read.
    pub fn check_markdown(&mut self, bytes: &[u8], document: &Document) -> Result<()> {
        if is_markdown(&self.parser, bytes) && self.markdown.is_none() {
            self.is_past_a_fault = self.parser.outline().is_err();
            let text = fields::decode(&bytes[..self.length], Extent::Whole)?;
            self.markdown = Some(markdown::read(&text, document.capabilities())?);
        }
        Ok(())
    }

    /// The outline of these bytes, which are parsed again only if they must be.
    pub fn outline(&self, bytes: &[u8], document: &Document) -> Result<Cow<'_, Outline>> {
        Ok(match &self.markdown {
            Some(outline) if bytes.len() == self.length => Cow::Borrowed(outline),
            _ if bytes.len() == self.length && !is_markdown(&self.parser, bytes) => {
                Cow::Borrowed(self.parser.outline()?)
            }
            _ => Cow::Owned(parse(bytes, self.detail, document)?),
        })
    }

    /// Whether the text so far is one that mindfs wrote.
    pub fn is_ours(&self) -> bool {
        self.parser.is_ours()
    }
}
