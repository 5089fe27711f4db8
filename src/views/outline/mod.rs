//! `map.md`: a map or a branch as an outline that can be edited and saved.
//!
//! Saving goes from text to [`Outline`], which is what the lines say. Each line is then found its node,
//! and compared with its line in the [`Base`], the text that was read. That gives edits of the base's
//! document, and the [`Plan`] merges their result with the map as it is now.

mod base;
mod cuts;
mod edits;
mod escape;
mod identify;
mod likeness;
mod line;
pub mod markdown;
mod of_diagram;
mod parse;
mod parsing;
mod paths;
mod plan;
mod targets;
mod tree;
mod typed;

use std::fmt::Write;

pub use base::{Base, Likeness, Lines, Origin};
pub use escape::title as escape_title;
pub use parse::{Outline, Parser};
pub use parsing::{Parsing, is_closed, is_closing, parse, whole_lines};
pub use plan::{Plan, plan, plan_from_scratch};

use crate::document::{Arrows, Document, Parent};

const ARROWS: [(&str, Arrows); 4] = [
    ("->", Arrows::FORWARD),
    ("<-", Arrows { at_start: true, at_end: false }),
    ("<->", Arrows { at_start: true, at_end: true }),
    ("--", Arrows { at_start: false, at_end: false }),
];
const NOTE_MARK: &str = "¶";
/// Follows the token in the closing comment of a text that has its notes.
const WITH_NOTES: &str = " with notes";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Detail {
    /// `map.md`, which only marks the nodes that have a note.
    #[default]
    Brief,
    /// `full.md`, with the notes written out.
    Full,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("line {line}: {cause}")]
    Ambiguous { line: usize, cause: String },
    /// The rest of the outline may still bring the node.
    #[error("line {line}: {cause}")]
    NoTarget { line: usize, cause: String },
    /// The rest of the text may still bring one.
    #[error("line {line}: this note is under no node")]
    NoNode { line: usize },
    #[error("line {line}: conflict: {cause}")]
    Conflict { line: usize, cause: String },
    #[error("line {line}: {cause}")]
    Refused { line: usize, cause: crate::document::Error },
    #[error(transparent)]
    NotText(#[from] super::fields::Error),
    #[error("this map.md was read too long ago to be merged")]
    TooOld,
    #[error(
        "this only takes back an earlier save of map.md, perhaps another agent's, which a merge would keep"
    )]
    GoesBack,
}

/// What the writer of an outline should know, although it was saved.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Notice {
    #[error("line {line}: saved without [{id}], which is no node's ID")]
    UnknownId { line: usize, id: String },
    #[error("line {line}: saved without {what}")]
    Dropped { line: usize, what: String },
    #[error("saved without {0} more such things")]
    DroppedMore(usize),
    #[error(
        "saved without its closing comment, so lines that match an earlier reading changed nothing"
    )]
    WithoutComment,
    #[error("this save and the one before it may be two writers', so the lines of both were kept")]
    TwoWriters,
}

impl Error {
    /// Whether more lines could mend it.
    pub fn awaits_more(&self) -> bool {
        matches!(self, Self::NoTarget { .. } | Self::NoNode { .. })
    }
}

fn ambiguous<T>(line: usize, cause: impl Into<String>) -> Result<T, Error> {
    Err(Error::Ambiguous { line, cause: cause.into() })
}

pub fn arrow(arrows: Arrows) -> &'static str {
    ARROWS.iter().find(|(_, known)| *known == arrows).map_or("--", |(text, _)| text)
}

/// The outline, closed by a comment that holds `token`.
pub fn render(document: &Document, branch: Parent, detail: Detail, token: &str) -> String {
    let mut out = String::new();
    let spaced = |text: String| if text.is_empty() { text } else { text + " " };
    for (depth, node) in document.walk(branch) {
        let indent = "  ".repeat(depth);
        let check_box = spaced(document.own_task(node).map_or("", |task| task.check_box()).into());
        let tags: String =
            document.tags_of(node).map(|tag| spaced(escape::tag(tag.name()))).collect();
        let _ = write!(
            out,
            "{indent}- {check_box}{}{tags}[{}]",
            spaced(escape::title(node.title())),
            document.short_id(node.id)
        );
        out.extend(if node.note().is_empty() { ["", "", "\n"] } else { [" ", NOTE_MARK, "\n"] });
        if detail == Detail::Full && !node.note().is_empty() {
            for line in as_written(node.note()).split('\n') {
                let _ =
                    writeln!(out, "{indent}  >{}{line}", if line.is_empty() { "" } else { " " });
            }
        }
        for connection in document.connections_from(node.id) {
            let end = connection.ends.end;
            let (label, target) = (
                spaced(escape::label(connection.label())),
                spaced(escape::label(document.title(end))),
            );
            let _ = writeln!(
                out,
                "{indent}  ~ {label}{} {target}[{}]",
                arrow(connection.arrows()),
                document.short_id(end)
            );
        }
    }
    out + &closing_comment(token, detail)
}

/// The last line of an outline.
pub fn closing_comment(token: &str, detail: Detail) -> String {
    format!("<!-- mindfs {token}{} -->\n", if detail == Detail::Full { WITH_NOTES } else { "" })
}

/// A note as its `>` lines read back.
fn as_written(note: &str) -> String {
    note.replace("\r\n", "\n").replace(['\r', '\u{2028}'], "\n").replace('\0', "")
}
