//! The small HTML dialect of titles, notes and labels: read as plain text, and edited through it.

mod marks;
mod restyle;

use crate::formats::shared::tokens::{self, Token};
use crate::formats::shared::xml::{self, raw_attribute, unescape_xml};

pub use marks::{marks, with_marks};
pub use restyle::edit;

/// A line break inside a paragraph.
const SOFT_BREAK: char = '\u{2028}';
/// The app nests two deep. Other tools may nest more, and what is past this loses its tags.
const MAX_NESTING: usize = 8;

/// A piece of text and the tags around it.
#[derive(Clone, Debug, Default)]
struct Run<'a> {
    /// The attributes of the `<p>`, as written.
    paragraph: &'a str,
    /// The name and attributes of each inline tag, outermost first.
    inline: Vec<(&'a str, &'a str)>,
}

enum Piece<'a, 'r> {
    Text(&'a str, &'r Run<'a>),
    ParagraphBreak,
}

/// Calls `visit` with each piece of text, still escaped, and each break between paragraphs.
fn scan<'a>(html: &'a str, mut visit: impl FnMut(Piece<'a, '_>)) {
    let has_paragraphs = html.contains("<p");
    let mut run = Run::default();
    let (mut started, mut inside) = (false, false);
    for (token, _) in tokens::of(html) {
        match token {
            Token::Start(tag) | Token::Empty(tag) => match split(tag) {
                ("p", attributes) => {
                    if started {
                        visit(Piece::ParagraphBreak);
                    }
                    run.paragraph = attributes;
                    run.inline.clear();
                    (started, inside) = (true, true);
                }
                ("br", _) => visit(Piece::Text("\u{2028}", &run)),
                (name, _)
                    if name.is_empty()
                        || !name.bytes().all(|byte| byte.is_ascii_alphanumeric()) => {}
                _ if run.inline.len() == MAX_NESTING || matches!(token, Token::Empty(_)) => {}
                inline => run.inline.push(inline),
            },
            Token::End("p") => inside = false,
            Token::End(name) => {
                if let Some(index) = run.inline.iter().rposition(|(open, _)| *open == name) {
                    run.inline.truncate(index);
                }
            }
            Token::CData(_) => {}
            Token::Text(text) if has_paragraphs && !inside && text.trim().is_empty() => {}
            Token::Text(text) => {
                started = true;
                visit(Piece::Text(text, &run));
            }
        }
    }
}

/// The name of a start tag, and its attributes as they are written.
fn split(tag: &str) -> (&str, &str) {
    let name = xml::name(tag);
    (name, tag[1 + name.len()..].trim_end_matches('>').trim_end_matches('/'))
}

/// The app writes the five entities of XML, and every other character as it is.
fn push_escaped(html: &mut String, c: char) {
    html.push_str(&quick_xml::escape::escape(&*c.encode_utf8(&mut [0; 4])));
}

/// The text as the app shows it, with a newline for either kind of line break.
pub fn plain(html: &str) -> String {
    let mut text = String::new();
    scan(html, |piece| match piece {
        Piece::Text(escaped, _) => text.push_str(&unescape_xml(escaped)),
        Piece::ParagraphBreak => text.push('\n'),
    });
    if text.contains(SOFT_BREAK) { text.replace(SOFT_BREAK, "\n") } else { text }
}

pub fn links(html: &str) -> Vec<String> {
    let href = |(token, _)| match token {
        Token::Start(tag) if let ("a", attributes) = split(tag) => {
            Some(unescape_xml(raw_attribute(attributes, "href")?).into_owned())
        }
        _ => None,
    };
    if html.contains("href") { tokens::of(html).filter_map(href).collect() } else { Vec::new() }
}

/// The CSS that applies to the longest run, outermost first.
pub fn main_styles(html: &str) -> impl Iterator<Item = &str> {
    let mut longest = (0, Run::default());
    scan(html, |piece| {
        if let Piece::Text(text, run) = piece
            && text.len() > longest.0
        {
            longest = (text.len(), run.clone());
        }
    });
    longest.1.styles().collect::<Vec<_>>().into_iter()
}
