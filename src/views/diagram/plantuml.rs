//! PlantUML's `@startmindmap`: a node a line, nested by the number of its markers.

use std::fmt::Write;
use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

use super::{Diagram, Fault, Line, Row};

/// The markers of a node, then its colour and whether it has a box, and then its text.
static NODE: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"^(\s*)([*+#-]+)(?:\[#[^\]]*\])?_?(.*)$").ok());
static MARKUP: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let tags = r"<[&$][^>]*>\s*|\s*<<[^>]*>>$|</?(?:[bius]|color|size|font|back|strike|img)(?:[: ][^>]*)?>";
    Regex::new(&format!(r"<U\+([0-9A-Fa-f]{{4,5}})>|&#(\d+);|~([^\w\s])|\\[n\\]|{tags}")).ok()
});
static EMPHASIS: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"\*\*(.+?)\*\*|(^|\s)//(.+?)//|""(.+?)"""#).ok());

/// The lines that only say how the map looks start with one of these.
const LOOKS: [&str; 12] = [
    "left side",
    "right side",
    "top side",
    "bottom side",
    "skinparam",
    "scale",
    "!",
    "@",
    "hide",
    "top to bottom",
    "left to right",
    "right to left",
];
const REMARKS: [&str; 5] = ["title", "caption", "header", "footer", "legend"];

fn plain(text: &str) -> String {
    let text =
        EMPHASIS.as_ref().map_or(text.into(), |emphasis| emphasis.replace_all(text, "$1$2$3$4"));
    let replacement = |found: &Captures<'_>| {
        let number = |group, radix| {
            u32::from_str_radix(found.get(group)?.as_str(), radix).ok().and_then(char::from_u32)
        };
        match (number(1, 16).or(number(2, 10)).filter(|&c| c != '\0'), &found[0]) {
            (Some(c), _) => c.into(),
            (_, "\\n") => "\n".into(),
            (_, "\\\\") => "\\".into(),
            _ => found.get(3).map_or(String::new(), |own| own.as_str().into()),
        }
    };
    MARKUP.as_ref().map_or(text.to_string(), |markup| markup.replace_all(&text, replacement).into())
}

/// Takes the lines up to the first that passes a test, and gives those before it.
fn until<'a>(
    lines: &mut impl Iterator<Item = Line<'a>>,
    is_last: impl Fn(&str) -> bool,
) -> Vec<&'a str> {
    lines.map(|(_, text)| text.trim()).take_while(|text| !is_last(text)).collect()
}

/// The words of a title, a legend or the like, if the line starts one.
fn remarks<'a>(text: &str, lines: &mut impl Iterator<Item = Line<'a>>) -> Option<Vec<String>> {
    let is_a_place = |word: &str| ["left", "right", "center", "top", "bottom"].contains(&word);
    let text =
        text.split_once(' ').filter(|(first, _)| is_a_place(first)).map_or(text, |(_, rest)| rest);
    let (word, rest) = text.split_once(' ').unwrap_or((text, ""));
    REMARKS.contains(&word).then(|| match rest.split_whitespace().all(is_a_place) {
        true => until(lines, |text| text.replace(' ', "") == format!("end{word}"))
            .into_iter()
            .map(plain)
            .collect(),
        false => vec![plain(rest)],
    })
}

fn read_nodes<'a>(mut lines: impl Iterator<Item = Line<'a>>) -> Result<Diagram, Fault> {
    let mut diagram = Diagram::default();
    // Lone markers nest by their indents, and those of the first line count for nothing.
    let mut first_indent = None;
    while let Some((line, whole)) = lines.next() {
        let text = whole.trim();
        if let Some(node) = NODE.as_ref().and_then(|node| node.captures(whole)) {
            let indent = node[1].len().saturating_sub(*first_indent.get_or_insert(node[1].len()));
            let level = node[2].len() + if node[2].len() == 1 { indent } else { 0 };
            let mut title = node[3].trim().to_owned();
            if node[3].starts_with(':') {
                let end = |text: &str| {
                    text.rfind(';').filter(|&at| at + 1 == text.len() || text.ends_with(">>"))
                };
                while end(title.rsplit('\n').next().unwrap_or_default()).is_none() {
                    let (_, more) = lines
                        .next()
                        .ok_or(Fault { line, cause: "this node has no `;` at its end" })?;
                    title.extend(["\n", more.trim()]);
                }
                title = title[1..end(&title).unwrap_or(1)].trim().into();
            }
            diagram.rows.push(Row { line, level, title: plain(&title) });
        } else if text.starts_with("<style>") && !text.contains("</style>") {
            until(&mut lines, |text| text.contains("</style>"));
        } else if text.starts_with("/'") && !text.ends_with("'/") {
            until(&mut lines, |text| text.ends_with("'/"));
        } else if text.starts_with("skinparam") && text.ends_with('{') {
            until(&mut lines, |text| text == "}");
        } else if let Some(comment) = text.strip_prefix('\'') {
            diagram.remarks.push(comment.trim().into());
        } else if let Some(words) = remarks(text, &mut lines) {
            diagram.remarks.extend(words);
        } else if text.starts_with("!include") {
            diagram.remarks.push(text.into());
        } else if !text.is_empty()
            && !LOOKS.iter().chain(&["<style>", "/'"]).any(|start| text.starts_with(start))
        {
            return Err(Fault {
                line,
                cause: "this is no node of a PlantUML mind map; start it with `*`",
            });
        }
    }
    Ok(diagram)
}

pub fn read(lines: &[Line<'_>]) -> Option<Result<Diagram, Fault>> {
    let mut lines = lines
        .iter()
        .copied()
        .skip_while(|(_, text)| text.trim().is_empty() || text.starts_with('\''));
    lines.next()?.1.trim().starts_with("@startmindmap").then(|| read_nodes(lines))
}

pub fn render<'a>(rows: impl Iterator<Item = (usize, &'a str)>) -> String {
    let mut out = "@startmindmap\n".to_owned();
    for (depth, title) in rows {
        let text = super::escaped(title, "\\n", |code| format!("<U+{code:04X}>"));
        let _ = writeln!(
            out,
            "{} {}",
            "*".repeat(depth + 1),
            if text.is_empty() { "<b></b>" } else { &text }
        );
    }
    out + "@endmindmap\n"
}
