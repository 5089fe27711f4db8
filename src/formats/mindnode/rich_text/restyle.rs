//! Carries the styles of a text over to a new wording of it.

use std::ops::Range;

use super::{Piece, Run, SOFT_BREAK, push_escaped, scan};
use crate::formats::shared::wording::changes;
use crate::formats::shared::xml::{raw_attribute, unescape_xml};

/// A character and its style. A newline stands between paragraphs and has none.
#[derive(Clone, Copy)]
struct Cell {
    c: char,
    style: Option<Style>,
}

#[derive(Clone, Copy, PartialEq)]
struct Style {
    run: u32,
    /// Text typed beside a link looks like it but is not part of it.
    linked: bool,
}

/// The HTML for `text`. What it shares with `html` keeps its style and links, and the rest takes the
/// style beside it or, if there is none, `default_css`.
pub fn edit(html: &str, text: &str, default_css: &str) -> String {
    if text.is_empty() {
        return String::new();
    }
    let default_attributes = format!(" style='{default_css}'");
    let mut runs = vec![Run { paragraph: &default_attributes, inline: Vec::new() }];
    let mut old = Vec::new();
    scan(html, |piece| match piece {
        Piece::ParagraphBreak => old.push(Cell { c: '\n', style: None }),
        Piece::Text(escaped, run) => {
            let style = Some(Style { run: runs.len() as u32, linked: true });
            runs.push(run.clone());
            let cell = |c| Cell { c: if c == '\n' { SOFT_BREAK } else { c }, style };
            old.extend(unescape_xml(escaped).chars().map(cell));
        }
    });
    let cells = carry_over(&old, &text.chars().collect::<Vec<_>>(), &runs);
    let mut html = String::new();
    for paragraph in cells.split(|cell| cell.c == '\n') {
        write_paragraph(&mut html, paragraph, &runs);
    }
    html
}

fn carry_over(old: &[Cell], new: &[char], runs: &[Run<'_>]) -> Vec<Cell> {
    let shown: Vec<_> =
        old.iter().map(|cell| if cell.c == SOFT_BREAK { '\n' } else { cell.c }).collect();
    let mut cells = Vec::with_capacity(new.len());
    let mut kept_from = 0;
    for (replaced, inserted) in changes(&shown, new) {
        cells.extend(&old[kept_from..replaced.start]);
        kept_from = replaced.end;
        if !inserted.is_empty() {
            let style = style_for(old, replaced, runs);
            cells.extend(
                new[inserted].iter().map(|&c| Cell { c, style: (c != '\n').then_some(style) }),
            );
        }
    }
    cells.extend(&old[kept_from..]);
    cells
}

fn style_for(old: &[Cell], replaced: Range<usize>, runs: &[Run<'_>]) -> Style {
    let (before, after) = (&old[..replaced.start], &old[replaced.end..]);
    let replaced = &old[replaced];
    let visible = replaced.iter().find(|cell| !cell.c.is_whitespace());
    if let Some(style) = visible.and_then(|cell| cell.style) {
        return style;
    }
    let (left, right) = (before.last().and_then(|c| c.style), after.first().and_then(|c| c.style));
    let nearest = || before.iter().rev().chain(replaced).chain(after).find_map(|cell| cell.style);
    let href = |style: Option<Style>| {
        runs[style?.run as usize]
            .inline
            .iter()
            .find_map(|(_, attributes)| raw_attribute(attributes, "href"))
    };
    // Beside a link, the plain side is the better model.
    let beside = if href(left).is_some() { right.or(left) } else { left.or(right) };
    let run = beside.or_else(nearest).map_or(0, |style| style.run);
    Style {
        run,
        linked: href(beside).is_none() && beside.is_some()
            || left.is_some() && href(left) == href(right),
    }
}

fn write_paragraph(html: &mut String, cells: &[Cell], runs: &[Run<'_>]) {
    let run_of = |cell: &Cell| &runs[cell.style.map_or(0, |style| style.run as usize)];
    let paragraph = cells.first().map_or("", |cell| run_of(cell).paragraph);
    html.extend(["<p", paragraph, ">"]);
    for chunk in cells.chunk_by(|a, b| a.style == b.style) {
        let run = run_of(&chunk[0]);
        let linked = chunk[0].style.is_some_and(|style| style.linked);
        let tags = inline_tags(run, linked, paragraph);
        for (name, attributes) in &tags {
            html.extend(["<", name, attributes, ">"]);
        }
        chunk.iter().for_each(|cell| push_escaped(html, cell.c));
        for (name, _) in tags.iter().rev() {
            html.extend(["</", name, ">"]);
        }
    }
    html.push_str("</p>");
}

fn inline_tags<'a>(run: &Run<'a>, linked: bool, paragraph: &str) -> Vec<(&'a str, String)> {
    let span = |css: &str| ("span", format!(" style='{}'", css.replace('\'', "\"")));
    let mut tags = Vec::new();
    // Text that joined a paragraph of another style brings its own paragraph's style along.
    let has_own_style =
        run.inline.iter().any(|(_, attributes)| raw_attribute(attributes, "style").is_some());
    if run.paragraph != paragraph && !has_own_style {
        let rules = raw_attribute(run.paragraph, "style").unwrap_or_default().split_inclusive("; ");
        let css: String = rules.filter(|rule| !rule.starts_with("text-align")).collect();
        tags.extend((!css.is_empty()).then(|| span(&css)));
    }
    for &(name, attributes) in &run.inline {
        if name == "a" && !linked {
            tags.extend(raw_attribute(attributes, "style").map(span));
        } else {
            tags.push((name, attributes.to_owned()));
        }
    }
    tags
}
