//! Mind maps as text for Mermaid and PlantUML. They hold a tree of titles, and nothing more.

mod mermaid;
mod plantuml;

#[cfg(test)]
mod tests;

use super::inline::Fence;
use crate::document::{Document, Parent};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Language {
    Mermaid,
    PlantUml,
}

/// A node of a diagram. Its parent is the nearest before it that has a lower level.
#[derive(Debug, PartialEq)]
pub struct Row {
    pub line: usize,
    pub level: usize,
    pub title: String,
}

#[derive(Debug, Default)]
pub struct Diagram {
    pub rows: Vec<Row>,
    /// The words that are in no node, such as a caption.
    pub remarks: Vec<String>,
}

/// Why a line cannot be read.
#[derive(Debug)]
pub struct Fault {
    pub line: usize,
    pub cause: &'static str,
}

/// A line with its number.
type Line<'a> = (usize, &'a str);

fn read_bare(lines: &[Line<'_>]) -> Option<Result<Diagram, Fault>> {
    mermaid::read(lines).or_else(|| plantuml::read(lines))
}

/// The diagram that a text is, bare or as its only fenced block. A text with lists or with several
/// headings has nodes of its own, and is none.
pub fn read(text: &str) -> Option<Result<Diagram, Fault>> {
    if !text.contains("mindmap") {
        return None;
    }
    let lines: Vec<_> = (1..).zip(text.lines()).collect();
    read_bare(&lines).or_else(|| {
        let (start, fence) = lines
            .iter()
            .enumerate()
            .find_map(|(index, (_, line))| Some((index, Fence::opened_by(line)?)))?;
        let rest = &lines[start + 1..];
        let (inside, after) = rest.split_at(
            rest.iter().position(|(_, line)| fence.is_closed_by(line)).unwrap_or(rest.len()),
        );
        let around = lines[..start].iter().chain(after.iter().skip(1)).map(|(_, line)| line.trim());
        let around: Vec<_> = around.filter(|line| !line.is_empty()).collect();
        let is_an_item = |line: &&str| {
            let rest = line.trim_start_matches(|c: char| c.is_ascii_digit());
            ["- ", "* ", "+ ", ". ", ") "].iter().any(|marker| rest.starts_with(marker))
                || Fence::opened_by(line).is_some()
        };
        if around.iter().any(is_an_item)
            || around.iter().filter(|line| line.starts_with('#')).count() > 1
        {
            return None;
        }
        Some(read_bare(inside)?.map(|mut diagram| {
            diagram
                .remarks
                .extend(around.iter().map(|line| line.trim_start_matches('#').trim().to_owned()));
            diagram
        }))
    })
}

/// Both languages have one root, so several main nodes go below one that is called `name`.
pub fn render(language: Language, document: &Document, branch: Parent, name: &str) -> String {
    let root = (document.tops(branch).len() != 1).then_some((0, name));
    let nodes = document
        .walk(branch)
        .map(|(depth, node)| (depth + usize::from(root.is_some()), node.title()));
    let rows = root.into_iter().chain(nodes);
    match language {
        Language::Mermaid => mermaid::render(rows),
        Language::PlantUml => plantuml::render(rows),
    }
}

/// The text with `escape` for each character that either language might give a meaning to.
fn escaped(text: &str, line_break: &str, escape: impl Fn(u32) -> String) -> String {
    let (chars, mut out): (Vec<char>, _) = (text.chars().collect(), String::new());
    for (index, &c) in chars.iter().enumerate() {
        let beside = [index.wrapping_sub(1), index + 1].map(|at| chars.get(at).copied());
        let is_plain = match c {
            ' ' => beside.iter().all(|own| own.is_some_and(|own| !own.is_whitespace())),
            // Either could start a list or a rule.
            '.' | '-' => {
                beside[0].is_some_and(char::is_alphabetic)
                    || beside.iter().all(|own| own.is_some_and(char::is_alphanumeric))
            }
            ',' | '?' => true,
            _ => {
                c.is_ascii_alphanumeric()
                    || !c.is_ascii()
                        && !c.is_whitespace()
                        && !c.is_control()
                        && !"¶°ﬂ\u{feff}".contains(c)
            }
        };
        match c {
            '\n' => out += line_break,
            _ if is_plain => out.push(c),
            _ => out += &escape(c.into()),
        }
    }
    out
}
