//! `export.md`: plain Markdown, four spaces a level, as MindNode imports it. Written to `map.md`, it
//! gives the same titles, notes, tasks and links.

use std::fmt::Write;

use super::inline::{self, Marked};
use super::outline::markdown::logseq;
use crate::document::{Document, Parent, Part, Task};

pub const INDENT: &str = "    ";

/// Markdown has two kinds of box, so a comment tells the other two states.
pub fn comment_for(task: Task) -> Option<String> {
    matches!(task, Task::Doing | Task::Dropped).then(|| format!("<!-- {} -->", task.word()))
}

pub fn render(document: &Document, branch: Parent) -> String {
    let mut out = String::new();
    for (depth, node) in document.walk(branch) {
        let (indent, task) = (INDENT.repeat(depth), document.own_task(node));
        let check_box = task.map_or("", |task| if task.is_open() { "[ ] " } else { "[x] " });
        let title = Marked { text: node.title().into(), marks: document.links(node, Part::Title) };
        let comment =
            task.and_then(comment_for).map(|comment| format!(" {comment}")).unwrap_or_default();
        let mut title = inline::exported_title(&title);
        // A reference keeps the first word from being read as the state of a task.
        if task.is_none() && logseq::split_state(&title).is_some() {
            title = format!("&#{};{}", title.as_bytes()[0], &title[1..]);
        }
        let _ = writeln!(out, "{indent}- {check_box}{title}{comment}");
        let links = document.links(node, Part::Note);
        for line in inline::lines(node.note(), &links).filter(|_| !node.note().is_empty()) {
            let space = if line.text.is_empty() { "" } else { " " };
            let _ = writeln!(out, "{indent}{INDENT}>{space}{}", inline::exported_note_line(&line));
        }
    }
    out
}
