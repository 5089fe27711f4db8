//! Mermaid's `mindmap`: a node a line, nested by indents.

use std::fmt::Write;
use std::sync::LazyLock;

use quick_xml::escape::resolve_html5_entity;
use regex_lite::{Captures, Regex};

use super::{Diagram, Fault, Line, Row};

/// What stands around the text of a node, the longest first.
const SHAPES: [(&str, &str); 7] =
    [("((", "))"), ("))", "(("), ("(-", "-)"), ("{{", "}}"), ("[", "]"), ("(", ")"), (")", "(")];

static MARKUP: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(
        r"(?i)\s*<br\s*/?>\s*|</?(?:b|i|u|em|strong)>|\bfa[bklrs]?:fa-[\w-]+\s*|&?#(\w+);|&(\w+);",
    )
    .ok()
});
static EMPHASIS: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"\*\*(\S[^*]*)\*\*|\*(\S[^*]*)\*").ok());

fn plain(text: &str) -> String {
    let unquoted = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(text);
    let is_markdown = unquoted.strip_prefix('`').and_then(|rest| rest.strip_suffix('`'));
    let text = is_markdown.unwrap_or(unquoted).trim();
    let text = EMPHASIS.as_ref().map_or(text.into(), |emphasis| emphasis.replace_all(text, "$1$2"));
    let replacement =
        |found: &Captures<'_>| match found.get(1).or(found.get(2)).map(|name| name.as_str()) {
            Some(name) => {
                let numbered = name.parse().ok().and_then(char::from_u32).filter(|&c| c != '\0');
                numbered
                    .map(String::from)
                    .or(resolve_html5_entity(name).map(String::from))
                    .unwrap_or(found[0].into())
            }
            None if found[0].to_lowercase().contains("<br") => "\n".into(),
            None => String::new(),
        };
    MARKUP.as_ref().map_or(text.to_string(), |markup| markup.replace_all(&text, replacement).into())
}

fn title_of(node: &str) -> String {
    let ends = [":::", "::icon("]
        .map(|decoration| node.rfind(decoration).filter(|&at| !node[at..].contains('"')));
    let node = node[..ends.into_iter().flatten().min().unwrap_or(node.len())].trim();
    let (name, shaped) = node.split_at(node.find(['(', '[', ')', '{']).unwrap_or(0));
    let inner = SHAPES.iter().find_map(|(open, close)| {
        shaped.strip_prefix(open)?.strip_suffix(close).map(|inner| (*open, inner))
    });
    // Mermaid would show only the remark of `Call Ana (later)` and nothing of `parse()`, which no one means.
    let is_a_remark =
        |(open, inner): &(&str, &str)| *open == "(" && name.ends_with(' ') || inner.is_empty();
    plain(inner.filter(|shape| !is_a_remark(shape)).map_or(node, |(_, inner)| inner.trim()))
}

pub fn read(lines: &[Line<'_>]) -> Option<Result<Diagram, Fault>> {
    let mut diagram = Diagram::default();
    let mut lines = lines.iter().copied().filter(|(_, text)| !text.trim().is_empty()).peekable();
    if lines.next_if(|(_, text)| text.trim() == "---").is_some() {
        let settings = lines.by_ref().take_while(|(_, text)| text.trim() != "---");
        diagram.remarks.extend(
            settings.filter_map(|(_, text)| Some(plain(text.strip_prefix("title:")?.trim()))),
        );
    }
    let mut has_begun = false;
    while let Some((line, text)) = lines.next() {
        let mut node = text.trim().to_owned();
        if node.starts_with("%%{") && !node.contains("}%%") {
            lines.find(|(_, text)| text.contains("}%%"));
        } else if let Some(comment) = node.strip_prefix("%%") {
            diagram.remarks.extend((!comment.starts_with('{')).then(|| comment.trim().into()));
        } else if !std::mem::replace(&mut has_begun, true) {
            (node == "mindmap").then_some(())?;
        } else if !node.starts_with("::") {
            // A text in quotes may go on for several lines.
            let is_quoted = ["[\"", "(\"", ")\"", "{\""].iter().any(|start| node.contains(start));
            let mut quotes = node.matches('"').count();
            while is_quoted && quotes % 2 == 1 {
                let Some((_, more)) = lines.next() else {
                    return Some(Err(Fault {
                        line,
                        cause: "the quotes of this node are never closed",
                    }));
                };
                quotes += more.matches('"').count();
                node.extend(["\n", more.trim()]);
            }
            let level = text.chars().take_while(|c| c.is_whitespace()).count();
            diagram.rows.push(Row { line, level, title: title_of(&node) });
        }
    }
    has_begun.then_some(Ok(diagram))
}

pub fn render<'a>(rows: impl Iterator<Item = (usize, &'a str)>) -> String {
    let mut out = "mindmap\n".to_owned();
    for (number, (depth, title)) in rows.enumerate() {
        let text = super::escaped(title, "<br/>", |code| format!("#{code};"));
        let text = if text.is_empty() { " " } else { &text };
        let _ = writeln!(out, "{}n{number}[\"{text}\"]", "  ".repeat(depth + 1));
    }
    out
}
