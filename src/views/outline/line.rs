//! What one line of an outline says, taken by itself.

use std::collections::HashSet;
use std::ops::Range;

use super::escape::{id_in, tag_in, unescape, words};
use super::{ARROWS, Error, NOTE_MARK, ambiguous};
use crate::document::{Arrows, Task};

pub enum Line<'a> {
    Blank,
    /// The comment that closes an outline which mindfs wrote, with its token.
    Closing(&'a str),
    Heading(usize, &'a str),
    Bullet(&'a str),
    Plain(&'a str),
    Note(&'a str),
    Link(&'a str),
}

/// What a node's line says.
#[derive(Clone, Debug, Default)]
pub struct Item {
    pub task: Option<Task>,
    pub title: String,
    pub tags: Vec<String>,
    pub id: Option<String>,
    /// Words inside the title that look like an ID.
    pub inner_ids: Vec<String>,
    /// What stands in brackets where an ID would, and is text.
    pub bracketed: Option<String>,
    pub has_note_mark: bool,
}

impl Item {
    /// Whether this line, which is no node's, looks like that of the node with this short ID and
    /// title after a careless search and replace.
    pub fn may_be_mangled(&self, id: &str, title: &str) -> bool {
        let resembles = |word: &str| {
            let word = word.to_lowercase();
            let foreign: HashSet<_> = word.chars().filter(|c| !c.is_ascii_hexdigit()).collect();
            3 * id.chars().filter(|&digit| word.contains(digit)).count() >= 2 * id.len()
                || word.chars().count() == id.len() && foreign.len() <= 2
                || self.title.rsplit_once('[').is_some_and(|(rest, _)| rest.trim_end() == title)
        };
        self.id.is_some()
            || self.has_note_mark
            || self.title.to_lowercase().contains(id)
            || self.bracketed.as_deref().is_some_and(resembles)
    }
}

/// What a `~` line says.
#[derive(Clone, Debug)]
pub struct LinkLine {
    pub line: usize,
    pub label: String,
    pub arrows: Arrows,
    pub title: String,
    pub id: Option<String>,
}

/// The rest of the line after a marker, which must be followed by a space or by nothing.
fn after(rest: &str) -> Option<&str> {
    (rest.is_empty() || rest.starts_with(char::is_whitespace)).then(|| rest.trim_start())
}

/// Classifies a line whose indent has been taken off.
pub fn classify(text: &str) -> Line<'_> {
    let trimmed = text.trim_end();
    let is_rule = trimmed.len() >= 3
        && ['-', '*', '_'].iter().any(|&mark| trimmed.chars().all(|c| c == mark));
    let is_fence = trimmed
        .strip_prefix("```")
        .is_some_and(|language| language.chars().all(char::is_alphanumeric));
    if let Some(comment) = trimmed.strip_prefix("<!--").and_then(|rest| rest.strip_suffix("-->")) {
        return comment
            .trim()
            .strip_prefix("mindfs ")
            .map_or(Line::Blank, |token| Line::Closing(token.trim()));
    } else if trimmed.is_empty() || is_rule || is_fence {
        return Line::Blank;
    } else if let Some(note) = text.strip_prefix('>') {
        return Line::Note(note.strip_prefix(' ').unwrap_or(note));
    }
    let after_hashes = text.trim_start_matches('#');
    let after_digits = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_numbered = (1..=9).contains(&(text.len() - after_digits.len()));
    let marked = text.strip_prefix(['-', '*', '+', '•', '◦', '▪', '‣', '–']);
    let bullet =
        marked.or(after_digits.strip_prefix(['.', ')']).filter(|_| is_numbered)).and_then(after);
    let heading = after(after_hashes).filter(|_| text.starts_with('#'));
    (bullet.map(Line::Bullet))
        .or(heading.map(|rest| Line::Heading(text.len() - after_hashes.len(), rest)))
        .or(text.strip_prefix('~').and_then(after).map(Line::Link))
        .unwrap_or(Line::Plain(text))
}

/// A line's indent and the rest of it. Text pasted from the web is indented with no-break spaces.
pub fn split_indent(text: &str) -> (String, &str) {
    let content = text.trim_start();
    (text[..text.len() - content.len()].replace('\u{a0}', " "), content)
}

/// Refuses a line that was most likely not meant as the node that it would be.
pub fn check_not_disguised(kind: &Line<'_>, line: usize) -> Result<(), Error> {
    match kind {
        Line::Bullet(text) if matches!(classify(text), Line::Link(rest) if link(rest, 0).is_ok()) => {
            ambiguous(line, "is this a node or a connection? Drop the bullet, or write `\\~`")
        }
        Line::Plain(text) if text.starts_with(['├', '└', '│']) => ambiguous(
            line,
            "the lines of a drawn tree are no indent; replace them with spaces and `- `",
        ),
        _ => Ok(()),
    }
}

pub fn is_decimal(id: &str) -> bool {
    id.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether the line could be the start of a closing comment that was cut off.
pub fn is_cut_comment(text: &str) -> bool {
    const OPENING: &str = "<!-- mindfs ";
    !text.trim_end().ends_with("-->") && (text.starts_with(OPENING) || OPENING.starts_with(text))
}

pub fn item(text: &str, line: usize) -> Result<Item, Error> {
    let (task, text) = split_box(text);
    let (item, title) = split_end(text, line, |_| false)?;
    Ok(Item { task, title: unescape(title), ..item })
}

/// The task that a node's line starts with, and the rest of it.
pub fn split_box(text: &str) -> (Option<Task>, &str) {
    let boxes = Task::ALL.map(|task| (task.check_box(), task)).into_iter().chain([
        ("[X]", Task::Done),
        ("[]", Task::Todo),
        ("[\u{a0}]", Task::Todo),
    ]);
    let checked = boxes
        .into_iter()
        .find_map(|(mark, task)| Some((Some(task), after(text.strip_prefix(mark)?)?)));
    checked.unwrap_or((None, text))
}

/// What ends a node's line, and the title before that, still escaped. A word that `is_text` ends nothing.
pub fn split_end(
    text: &str,
    line: usize,
    is_text: impl Fn(&Range<usize>) -> bool,
) -> Result<(Item, &str), Error> {
    let (mut item, mut words) = (Item::default(), words(text));
    // Tags, the ID and the note's mark end the line, in any order: people add a tag at the very end.
    while let Some(word) =
        words.last().filter(|range| !is_text(range)).map(|range| &text[range.clone()])
    {
        match (id_in(word), tag_in(word)) {
            (Some(_), _) if item.id.is_some() => {
                return ambiguous(line, "it has two IDs; put a backslash before one that is text");
            }
            (Some(id), _) => item.id = Some(id.into()),
            (_, Some(tag)) => item.tags.push(unescape(tag)),
            _ if word == NOTE_MARK => item.has_note_mark = true,
            _ => break,
        }
        words.pop();
    }
    item.tags.reverse();
    item.inner_ids =
        words.iter().filter_map(|range| id_in(&text[range.clone()])).map(String::from).collect();
    let last = words.last().map(|range| &text[range.clone()]);
    item.bracketed = last.and_then(|word| Some(word.strip_prefix('[')?.strip_suffix(']')?.into()));
    Ok((item, &text[..words.last().map_or(0, |range| range.end)]))
}

pub fn link(text: &str, line: usize) -> Result<LinkLine, Error> {
    let words = words(text);
    let arrow_at = |index: usize| {
        ARROWS
            .iter()
            .find(|(arrow, _)| *arrow == &text[words[index].clone()])
            .map(|(_, arrows)| (index, *arrows))
    };
    let Some((index, arrows)) = (0..words.len()).find_map(arrow_at) else {
        return ambiguous(
            line,
            "a connection reads `~ label -> Target`, with ->, <-, <-> or -- between spaces",
        );
    };
    let (label, mut target) = (&words[..index], &words[index + 1..]);
    let id = target.last().and_then(|range| id_in(&text[range.clone()]));
    target = &target[..target.len() - usize::from(id.is_some())];
    if target.is_empty() && id.is_none() {
        return ambiguous(line, "the connection names no target");
    }
    let phrase = |words: &[Range<usize>]| {
        words
            .first()
            .zip(words.last())
            .map(|(a, b)| unescape(&text[a.start..b.end]))
            .unwrap_or_default()
    };
    Ok(LinkLine {
        line,
        label: phrase(label),
        arrows,
        title: phrase(target),
        id: id.map(Into::into),
    })
}
