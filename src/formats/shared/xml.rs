//! XML as the apps write it, which is not always well formed: finding its elements, and reading and
//! writing their text. No entity is ever defined or fetched.

use std::borrow::Cow;
use std::ops::Range;

use quick_xml::Reader;
use quick_xml::escape::{resolve_html5_entity, resolve_xml_entity};
use quick_xml::events::Event;
use quick_xml::events::attributes::Attributes;

use super::{Tree, with_newlines};
use crate::document::{Error, Result};

/// It holds HTML, whose tags need not be closed.
const RICH_TEXT: &str = "richcontent";
/// No name of an entity is longer.
const LONGEST_REFERENCE: usize = 34;

/// A reader that leaves it to its caller to match tags.
pub(super) fn lenient_reader(text: &str) -> Reader<&[u8]> {
    let mut reader = Reader::from_str(text);
    let config = reader.config_mut();
    (config.allow_dangling_amp, config.allow_unmatched_ends) = (true, true);
    config.check_end_names = false;
    reader
}

pub(super) fn scan(tree: &mut Tree<'_>) -> Result<()> {
    let text = tree.text;
    let damaged = |at: usize, cause: String| {
        let line = memchr::memchr_iter(b'\n', &text.as_bytes()[..at]).count() + 1;
        Error::damaged(format!("line {line}: {cause}"))
    };
    let mut base = text.find('<').unwrap_or(text.len());
    let mut reader = lenient_reader(&text[base..]);
    while !tree.is_whole() {
        let start = base + reader.buffer_position() as usize;
        let event = reader.read_event().map_err(|error| damaged(start, error.to_string()))?;
        let end = base + reader.buffer_position() as usize;
        match event {
            _ if text[start..].starts_with("<<<<<<<") => {
                return Err(damaged(start, "a merge conflict has not been resolved".into()));
            }
            Event::Start(_) => {
                tree.begin(start, end)?;
                if name(&text[start..end]) == RICH_TEXT {
                    let Some(length) = text[end..].find("</richcontent") else { break };
                    if text[end..end + length].contains("<richcontent") {
                        break;
                    }
                    base = end + length;
                    reader = lenient_reader(&text[base..]);
                }
            }
            Event::Empty(_) => {
                tree.begin(start, end)?;
                tree.end(end, end);
            }
            Event::End(_) => {
                match (name(&text[start + 1..end]), tree.innermost().map(|e| e.name())) {
                    (closed, Some(open)) if closed == open => tree.end(start, end),
                    (closed, open) => {
                        let open = open
                            .map(|open| format!(", and <{open}> is still open"))
                            .unwrap_or_default();
                        return Err(damaged(
                            start,
                            format!("</{closed}> closes another element{open}"),
                        ));
                    }
                }
            }
            Event::DocType(_) if text[start..end].contains("<!ENTITY") => {
                return Err(Error::Unsupported {
                    cause: "the file defines entities, which mindfs does not expand".into(),
                    hint: "write their text out, and remove the DOCTYPE",
                });
            }
            Event::Eof => break,
            _ => {}
        }
    }
    let Some(open) = tree.innermost() else { return Ok(()) };
    let has_its_end = text.trim_end().ends_with(&format!("</{}>", tree.root().name()));
    let cause =
        if has_its_end { "is never closed" } else { "is not closed, since the file is cut short" };
    Err(damaged(open.span().start, format!("<{}> {cause}", open.name())))
}

/// The name that follows the first character of a tag.
pub fn name(tag: &str) -> &str {
    let rest = tag.get(1..).unwrap_or_default();
    let is_after = |byte: u8| byte.is_ascii_whitespace() || matches!(byte, b'/' | b'>');
    &rest[..rest.bytes().position(is_after).unwrap_or(rest.len())]
}

/// A start tag without its `>` or `/>`.
pub(super) fn unclosed(tag: &str) -> &str {
    tag.strip_suffix("/>").or(tag.strip_suffix('>')).unwrap_or(tag)
}

/// Where an attribute's name starts in a tag, and where its value is. FreeMind ignores case.
fn find(tag: &str, wanted: &str) -> Option<(usize, Range<usize>)> {
    let mut attributes = Attributes::html(unclosed(tag), 1 + name(tag).len());
    let mut attributes = attributes.with_checks(false).flatten();
    let found = attributes.find(|found| found.key.into_inner().eq_ignore_ascii_case(wanted))?;
    let offset = |part: &str| (part.as_ptr() as usize).checked_sub(tag.as_ptr() as usize);
    let value = offset(&found.value).filter(|&at| at < tag.len())?;
    Some((offset(found.key.into_inner())?, value..value + found.value.len()))
}

/// The value of an attribute, still escaped, among those that follow the name in a tag.
pub fn raw_attribute<'a>(attributes: &'a str, wanted: &str) -> Option<&'a str> {
    let mut all = Attributes::html(attributes, 0);
    match all.with_checks(false).flatten().find(|found| found.key.into_inner() == wanted)?.value {
        Cow::Borrowed(value) => Some(value),
        Cow::Owned(_) => None,
    }
}

pub(super) fn attribute_names(tag: &str) -> Vec<&str> {
    let mut attributes = Attributes::html(unclosed(tag), 1 + name(tag).len());
    attributes.with_checks(false).flatten().map(|found| found.key.into_inner()).collect()
}

pub(super) fn attribute<'a>(tag: &'a str, name: &str) -> Option<Cow<'a, str>> {
    let raw = &tag[find(tag, name)?.1];
    if memchr::memchr3(b'\t', b'\n', b'\r', raw.as_bytes()).is_none() {
        return Some(unescape(raw));
    }
    Some(unescape(&with_newlines(raw).replace(['\t', '\n'], " ")).into_owned().into())
}

pub(super) fn attribute_as_written<'a>(tag: &'a str, name: &str) -> Option<Cow<'a, str>> {
    Some(unescape(&tag[find(tag, name)?.1]))
}

/// The start tag with an attribute set or removed.
pub(super) fn with_attribute(tag: &str, name: &str, value: Option<&str>) -> Result<String> {
    if attribute(tag, name).as_deref() == value {
        return Ok(tag.into());
    }
    let new =
        value.map(|value| Ok::<_, Error>(format!("{name}=\"{}\"", escape(value)?))).transpose()?;
    Ok(match find(tag, name) {
        Some((start, old)) => {
            let rest = &tag[old.end..];
            let rest = rest.strip_prefix(['"', '\'']).unwrap_or(rest);
            match new {
                Some(new) => [&tag[..start], &new, rest].concat(),
                None => [tag[..start].trim_end(), rest].concat(),
            }
        }
        None => {
            let (head, rest) = tag.split_at(unclosed(tag).trim_end().len());
            [head, " ", &new.unwrap_or_default(), rest].concat()
        }
    })
}

/// The text of what is between two tags, without any tags within it.
pub fn text(inner: &str) -> Cow<'_, str> {
    if !inner.contains('<') {
        return unescape(inner);
    }
    let (mut reader, mut text, mut from) = (lenient_reader(inner), String::new(), 0);
    loop {
        let start = reader.buffer_position() as usize;
        let event = reader.read_event().unwrap_or(Event::Eof);
        if matches!(event, Event::Text(_) | Event::GeneralRef(_)) {
            continue;
        }
        text.push_str(&unescape(inner.get(from..start).unwrap_or_default()));
        from = reader.buffer_position() as usize;
        match event {
            Event::CData(_) => text.push_str(inner.get(start + 9..from - 3).unwrap_or_default()),
            Event::Eof => return text.into(),
            _ => {}
        }
    }
}

/// The name or the number in the reference that a text starts with, and the rest of the text.
fn reference(text: &str) -> Option<(&str, &str)> {
    let text = text.strip_prefix('&')?;
    let end = text.bytes().take(LONGEST_REFERENCE).position(|byte| byte == b';')?;
    Some((&text[..end], &text[end + 1..]))
}

fn number(text: &str) -> Option<(u32, &str)> {
    let (name, rest) = reference(text)?;
    let digits = name.strip_prefix('#')?;
    let code =
        digits.strip_prefix(['x', 'X']).map_or(digits.parse(), |hex| u32::from_str_radix(hex, 16));
    Some((code.ok()?, rest))
}

/// Decodes references, HTML's among them. Java writes an emoji as two, and a bare `&` stays.
pub fn unescape(raw: &str) -> Cow<'_, str> {
    unescape_with(raw, resolve_html5_entity)
}

/// The same with only XML's five names. MindNode shows any other as it is typed.
pub fn unescape_xml(raw: &str) -> Cow<'_, str> {
    unescape_with(raw, resolve_xml_entity)
}

fn unescape_with(raw: &str, resolve: fn(&str) -> Option<&'static str>) -> Cow<'_, str> {
    if !raw.contains('&') {
        return raw.into();
    }
    let (mut text, mut rest) = (String::with_capacity(raw.len()), raw);
    while let Some(at) = rest.find('&') {
        text.push_str(&rest[..at]);
        rest = &rest[at..];
        if let Some((mut code, mut after)) = number(rest) {
            if let (0xd800..0xdc00, Some((low @ 0xdc00..0xe000, beyond))) = (code, number(after)) {
                (code, after) = (0x10000 + ((code - 0xd800) << 10) + low - 0xdc00, beyond);
            }
            text.push(char::from_u32(code).filter(|&c| c != '\0').unwrap_or('\u{fffd}'));
            rest = after;
        } else {
            let named = reference(rest).and_then(|(name, after)| Some((resolve(name)?, after)));
            let (decoded, after) = named.unwrap_or(rest.split_at(1));
            text.push_str(decoded);
            rest = after;
        }
    }
    (text + rest).into()
}

/// A text as the value of an attribute or the content of an element. Only ASCII is ever written as
/// a reference, since Freeplane cuts one to 16 bits.
pub fn escape(text: &str) -> Result<String> {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '&' => escaped.push_str("&amp;"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '"' => escaped.push_str("&quot;"),
            '\t' => escaped.push_str("&#x9;"),
            '\n' => escaped.push_str("&#xa;"),
            '\r' => escaped.push_str("&#xd;"),
            '\0'..' ' | '\u{fffe}' | '\u{ffff}' => {
                return Err(Error::NoHome {
                    what: format!("the character U+{:04X}", u32::from(c)),
                    format: "the map's format".into(),
                    hint: "remove that control character",
                });
            }
            _ => escaped.push(c),
        }
    }
    Ok(escaped)
}

/// Whether these bytes of UTF-8 have none of the characters that [`escape`] refuses.
pub fn surely_holds(text: &[u8]) -> bool {
    let has_controls = text.iter().any(|byte| *byte < b' ' && !b"\t\n\r".contains(byte));
    !has_controls && memchr::memmem::find(text, b"\xef\xbf").is_none()
}

/// An empty element with these attributes.
pub fn element(name: &str, attributes: &[(&str, &str)]) -> Result<String> {
    let add = |tag: String, &(name, value): &(&str, &str)| with_attribute(&tag, name, Some(value));
    attributes.iter().try_fold(format!("<{name}/>"), add)
}
