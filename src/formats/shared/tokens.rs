//! The tags and the texts of HTML, which need not be well formed.

use std::ops::Range;

use quick_xml::events::Event;

use super::xml;

/// Each holds its source.
#[derive(Clone, Copy)]
pub enum Token<'a> {
    Start(&'a str),
    /// A tag that closes itself.
    Empty(&'a str),
    /// The name in an end tag.
    End(&'a str),
    /// It is still escaped.
    Text(&'a str),
    CData(&'a str),
}

/// The tokens, each with where it is. Comments are left out, and what is no tag is a text.
pub fn of(html: &str) -> impl Iterator<Item = (Token<'_>, Range<usize>)> {
    // The reader would pass over a byte order mark, and count without it.
    let base = html.find('<').unwrap_or(html.len());
    let mut reader = xml::lenient_reader(&html[base..]);
    let mut text_start = Some(0);
    let text_and_tag = move || {
        let from = text_start?;
        loop {
            let start = base + reader.buffer_position() as usize;
            let event = reader.read_event().unwrap_or(Event::Eof);
            let end = base + reader.buffer_position() as usize;
            let tag = match event {
                Event::Text(_) | Event::GeneralRef(_) => continue,
                Event::Eof => {
                    text_start = None;
                    return Some((from..html.len(), None));
                }
                Event::Start(_) => Some(Token::Start(&html[start..end])),
                Event::Empty(_) => Some(Token::Empty(&html[start..end])),
                Event::End(_) => Some(Token::End(xml::name(&html[start + 1..end]))),
                Event::CData(_) => Some(Token::CData(&html[start..end])),
                _ => None,
            };
            text_start = Some(end);
            return Some((from..start, tag.map(|tag| (tag, start..end))));
        }
    };
    std::iter::from_fn(text_and_tag).flat_map(|(text, tag)| {
        let text = (!text.is_empty()).then(|| (Token::Text(&html[text.clone()]), text));
        text.into_iter().chain(tag)
    })
}
