//! The small HTML dialect of titles, notes and labels: read as plain text, and edited through it.

mod marks;
mod restyle;
mod tokens;

use tokens::{Token, attribute, tokens, unescape};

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
    for token in tokens(html) {
        match token {
            Token::Open("p", attributes) => {
                if started {
                    visit(Piece::ParagraphBreak);
                }
                run.paragraph = attributes;
                run.inline.clear();
                (started, inside) = (true, true);
            }
            Token::Close("p") => inside = false,
            Token::Open("br", _) => visit(Piece::Text("\u{2028}", &run)),
            Token::Open(name, attributes) => {
                if run.inline.len() < MAX_NESTING && !name.is_empty() && !attributes.ends_with('/')
                {
                    run.inline.push((name, attributes));
                }
            }
            Token::Close(name) => {
                if let Some(index) = run.inline.iter().rposition(|(open, _)| *open == name) {
                    run.inline.truncate(index);
                }
            }
            Token::Text(text) if has_paragraphs && !inside && text.trim().is_empty() => {}
            Token::Text(text) => {
                started = true;
                visit(Piece::Text(text, &run));
            }
        }
    }
}

/// The text as the app shows it, with a newline for either kind of line break.
pub fn plain(html: &str) -> String {
    let mut text = String::new();
    scan(html, |piece| match piece {
        Piece::Text(escaped, _) => text.push_str(&unescape(escaped)),
        Piece::ParagraphBreak => text.push('\n'),
    });
    if text.contains(SOFT_BREAK) { text.replace(SOFT_BREAK, "\n") } else { text }
}

pub fn links(html: &str) -> Vec<String> {
    let href = |token| match token {
        Token::Open("a", attributes) => Some(unescape(attribute(attributes, "href")?).into_owned()),
        _ => None,
    };
    if html.contains("href") { tokens(html).filter_map(href).collect() } else { Vec::new() }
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
