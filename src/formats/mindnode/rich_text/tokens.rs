//! Tags, attributes and entities.

use std::borrow::Cow;

const ENTITIES: [(&str, char); 5] =
    [("amp", '&'), ("lt", '<'), ("gt", '>'), ("quot", '"'), ("apos", '\'')];

pub enum Token<'a> {
    /// A tag's name, and all that follows it in the tag.
    Open(&'a str, &'a str),
    Close(&'a str),
    Text(&'a str),
}

pub fn tokens(html: &str) -> impl Iterator<Item = Token<'_>> {
    let mut rest = html;
    std::iter::from_fn(move || {
        if rest.is_empty() {
            return None;
        }
        let Some(opened) = rest.strip_prefix('<') else {
            let text;
            (text, rest) = rest.split_at(rest.find('<').unwrap_or(rest.len()));
            return Some(Token::Text(text));
        };
        let Some((tag, after)) = opened.split_once('>') else {
            return Some(Token::Text(std::mem::take(&mut rest)));
        };
        rest = after;
        Some(match tag.strip_prefix('/') {
            Some(name) => Token::Close(name.trim()),
            None => {
                let end = tag.find(|c: char| !c.is_ascii_alphanumeric()).unwrap_or(tag.len());
                Token::Open(&tag[..end], &tag[end..])
            }
        })
    })
}

/// The value of one attribute, still escaped.
pub fn attribute<'a>(attributes: &'a str, wanted: &str) -> Option<&'a str> {
    let mut rest = attributes;
    loop {
        let (name, quoted) = rest.split_once('=')?;
        let quote = quoted.chars().next().filter(|c| ['\'', '"'].contains(c))?;
        let (value, after) = quoted[1..].split_once(quote)?;
        if name.trim() == wanted {
            return Some(value);
        }
        rest = after;
    }
}

/// Decodes the app's five entities, and the numeric ones that other tools write.
pub fn unescape(text: &str) -> Cow<'_, str> {
    let Some((start, rest)) = text.split_once('&') else { return text.into() };
    let mut plain = start.to_owned();
    for part in rest.split('&') {
        let decoded = part.split_once(';').and_then(|(name, after)| Some((entity(name)?, after)));
        let (c, after) = decoded.unwrap_or(('&', part));
        plain.push(c);
        plain.push_str(after);
    }
    plain.into()
}

fn entity(name: &str) -> Option<char> {
    let code = match name.strip_prefix('#') {
        None => return ENTITIES.iter().find(|(known, _)| *known == name).map(|(_, c)| *c),
        Some(number) => match number.strip_prefix(['x', 'X']) {
            Some(hex) => u32::from_str_radix(hex, 16),
            None => number.parse(),
        },
    };
    char::from_u32(code.ok()?).filter(|&c| c != '\0')
}

pub fn push_escaped(html: &mut String, c: char) {
    match ENTITIES.iter().find(|(_, special)| *special == c) {
        Some((name, _)) => html.extend(["&", name, ";"]),
        None => html.push(c),
    }
}
