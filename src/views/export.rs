//! `export.md`: plain Markdown, four spaces a level, as MindNode imports it.

use std::fmt::Write;

use super::table::breaks_lines;
use crate::document::{Document, Parent};

pub fn render(document: &Document, branch: Parent) -> String {
    let mut out = String::new();
    for (depth, node) in document.walk(branch) {
        let indent = "    ".repeat(depth);
        let check_box =
            document.own_task(node).map_or("", |task| if task.is_open() { "[ ] " } else { "[x] " });
        let _ = writeln!(out, "{indent}- {check_box}{}", escaped(node.title()));
        for line in node.note().lines() {
            let _ = writeln!(out, "{}", format!("{indent}    > {}", escaped(line)).trim_end());
        }
    }
    out
}

/// One line that Markdown shows as it stands.
fn escaped(text: &str) -> String {
    let text = text.replace(breaks_lines, " ");
    let text = text.trim();
    let digits = text.len() - text.trim_start_matches(|c: char| c.is_ascii_digit()).len();
    let mut out = String::new();
    for (at, c) in text.char_indices() {
        let after = &text[at + c.len_utf8()..];
        let special = match c {
            '\\' | '`' | '*' | '[' | ']' | '<' | '~' => true,
            '_' => {
                !(out.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric))
            }
            '&' => after.starts_with(|c: char| c.is_ascii_alphabetic() || c == '#'),
            '#' | '>' | '-' | '+' | '=' => at == 0,
            '.' | ')' => at == digits && digits > 0 && (after.is_empty() || after.starts_with(' ')),
            _ => false,
        };
        out.extend(special.then_some('\\').into_iter().chain([c]));
    }
    out
}
