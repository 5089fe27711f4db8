//! What CommonMark makes of each line: which are code, tables, HTML, rules or underlined headings.
//!
//! Lists are left to the outline's grammar, which takes looser indents than CommonMark does.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use crate::views::inline::Definition;

/// What begins on a line.
#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Item,
    Heading,
    /// A heading of this level, whose last line is the underline.
    Underlined(usize),
    Fenced,
    /// Code that begins after the marker of an item.
    FencedInItem,
    Indented,
    Html,
    Table,
    Rule,
    /// That of a link, with its label.
    Definition(String),
}

#[derive(Clone, Debug)]
pub struct Region {
    pub kind: Kind,
    /// The index after its last line.
    pub end: usize,
}

pub struct Regions {
    /// One for each line.
    pub starting: Vec<Option<Region>>,
    pub definitions: Vec<(String, Definition)>,
}

pub fn of(lines: &[&str]) -> Regions {
    let text = lines.join("\n") + "\n";
    let next_start =
        |at: &mut usize, line: &&str| Some(std::mem::replace(at, *at + line.len() + 1));
    let starts: Vec<_> = lines.iter().scan(0, next_start).collect();
    let line_at = |byte: usize| starts.partition_point(|&start| start <= byte).saturating_sub(1);
    // The lines of a block, and whether it is the first thing on the first of them.
    let locate = |range: Range<usize>| {
        let block = text.get(range.clone())?;
        let (start, end) =
            (range.end - block.trim_start().len(), range.start + block.trim_end().len());
        let first = line_at(start);
        let opens_the_line = text.get(*starts.get(first)?..start)?.chars().all(char::is_whitespace);
        (start < end).then(|| (first, line_at(end - 1) + 1, opens_the_line))
    };
    let mut regions = Regions { starting: vec![None; lines.len()], definitions: Vec::new() };
    let options = Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES;
    let mut events = Parser::new_ext(&text, options).into_offset_iter();
    let mut quotations = 0usize;
    for (event, range) in events.by_ref() {
        let kind = match event {
            Event::Start(Tag::BlockQuote(_)) => {
                quotations += 1;
                continue;
            }
            Event::End(TagEnd::BlockQuote(_)) => {
                quotations = quotations.saturating_sub(1);
                continue;
            }
            _ if quotations > 0 => continue,
            Event::Start(Tag::Item) => Kind::Item,
            Event::Start(Tag::Heading { level, .. }) => Kind::Underlined(level as usize),
            Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)) => Kind::Indented,
            Event::Start(Tag::CodeBlock(_)) => Kind::Fenced,
            Event::Start(Tag::HtmlBlock) => Kind::Html,
            Event::Start(Tag::Table(_)) => Kind::Table,
            Event::Rule => Kind::Rule,
            _ => continue,
        };
        let Some((first, end, opens_the_line)) = locate(range) else { continue };
        let kind = match kind {
            Kind::Fenced if !opens_the_line && end > first + 1 => Kind::FencedInItem,
            _ if !opens_the_line => continue,
            Kind::Underlined(_) if end == first + 1 => Kind::Heading,
            kind => kind,
        };
        regions.starting[first] = Some(Region { kind, end });
    }
    for (label, own) in events.reference_definitions().iter() {
        if let Some((first, end, true)) = locate(own.span.clone()) {
            regions.starting[first] = Some(Region { kind: Kind::Definition(label.into()), end });
            let title = own.title.as_deref().unwrap_or_default().into();
            regions
                .definitions
                .push((label.into(), Definition { url: own.dest.to_string(), title }));
        }
    }
    regions
}
