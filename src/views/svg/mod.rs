//! `map.svg`: a picture of a map in its own colours, laid out afresh so that no text overlaps.

mod card;
mod connections;
mod free_form;
mod layout;

use std::fmt::{self, Display, Write};

use card::Card;
use layout::{Placed, Side};

use crate::document::geometry::{Occupied, Rect};
use crate::document::text::is_right_to_left;
use crate::document::{Document, Parent};
use crate::views::images::Images;
use crate::views::table::breaks_lines;

const MARGIN: f64 = 48.0;
const FONTS: &str =
    "Helvetica, Arial, 'Liberation Sans', 'PingFang SC', 'Noto Sans CJK SC', sans-serif";

/// A browser would otherwise open a large picture at its top left corner, which is empty.
const FIT_THE_WINDOW: &str = ";max-width:100vw;max-height:100vh;margin:auto";

const OPENING: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=";

/// Whether the bytes begin as every picture of ours does.
pub fn could_start_with(bytes: &[u8]) -> bool {
    bytes.iter().zip(OPENING.as_bytes()).all(|(byte, own)| byte == own)
}

/// Text inside an element.
struct Escaped<'a>(&'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| match c {
            '&' => f.write_str("&amp;"),
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            // XML has no way to write these.
            '\u{fffe}' | '\u{ffff}' => Ok(()),
            _ => f.write_char(if breaks_lines(c) { ' ' } else { c }),
        })
    }
}

/// The attribute that sets a text in its own direction, if it needs one.
fn direction(text: &str) -> &'static str {
    if is_right_to_left(text) { r#" direction="rtl""# } else { "" }
}

pub fn render(document: &Document, branch: Parent, name: &str, images: &Images) -> String {
    let mut out = String::from(OPENING);
    // Writing to a string cannot fail.
    let _ = write(&mut out, document, branch, name, images, FIT_THE_WINDOW);
    out
}

/// The same as an element of a web page.
pub fn write_element(
    out: &mut String,
    document: &Document,
    branch: Parent,
    name: &str,
    images: &Images,
) -> fmt::Result {
    out.push_str(r#"<svg role="img" viewBox="#);
    write(out, document, branch, name, images, "")
}

/// Writes all that follows `viewBox=`.
fn write(
    out: &mut String,
    document: &Document,
    branch: Parent,
    name: &str,
    images: &Images,
    style: &str,
) -> fmt::Result {
    let placed = layout::lay_out(document, branch, images);
    let mut occupied = Occupied::default();
    placed.iter().for_each(|node| occupied.add(node.rect));
    let arrows = connections::route(document, &placed, &mut occupied);
    let page = occupied.bounds().unwrap_or(Rect { x: 0.0, y: 0.0, width: 240.0, height: 60.0 });
    let Rect { x, y, width, height } =
        arrows.iter().fold(page, |page, arrow| page.union(arrow.bounds())).grown(MARGIN);
    let background = document.background();

    write!(out, r#""{x:.0} {y:.0} {width:.0} {height:.0}" "#)?;
    writeln!(
        out,
        r#"width="{width:.0}" height="{height:.0}" font-family="{FONTS}" style="background:{}{style}">"#,
        background.hex()
    )?;
    writeln!(out, "<title>{}</title>", Escaped(name))?;
    writeln!(
        out,
        r#"<rect x="{x:.0}" y="{y:.0}" width="{width:.0}" height="{height:.0}" fill="{}"/>"#,
        background.hex()
    )?;
    writeln!(out, r#"<g fill="none" stroke-linecap="round">"#)?;
    for node in &placed {
        node.parent.map_or(Ok(()), |parent| branch_line(out, &placed[parent], node))?;
    }
    arrows.iter().try_for_each(|arrow| arrow.write_line(out))?;
    writeln!(out, "</g>")?;
    // A connection that has to cross a title passes behind it.
    for node in placed.iter().filter(|node| !arrows.is_empty() && node.card.fill.is_none()) {
        let Rect { x, y, width, height } = node.rect.grown(-4.0);
        writeln!(
            out,
            r#"<rect x="{x:.1}" y="{y:.1}" width="{width}" height="{height}" fill="{}" opacity=".8"/>"#,
            background.hex()
        )?;
    }
    placed.iter().try_for_each(|node| node.card.write(out, node.rect))?;
    arrows.iter().try_for_each(|arrow| arrow.write_label(out, background))?;
    if placed.is_empty() {
        let ink = background.legible_on(background).hex();
        writeln!(
            out,
            r#"<text x="120" y="36" text-anchor="middle" font-size="16" fill="{ink}">This map has no nodes yet</text>"#
        )?;
    }
    writeln!(out, "</svg>")
}

fn branch_line(out: &mut String, parent: &Placed<'_>, child: &Placed<'_>) -> fmt::Result {
    let (from, to, far) = match child.side {
        Side::Right => (parent.rect.right(), child.rect.x, child.rect.right()),
        Side::Left => (parent.rect.x, child.rect.right(), child.rect.x),
    };
    let (y0, y1, middle) = (parent.joint(), child.joint(), (from + to) / 2.0);
    let Card { colour, line_width, .. } = child.card;
    write!(
        out,
        r#"<path d="M{from:.1} {y0:.1}C{middle:.1} {y0:.1} {middle:.1} {y1:.1} {to:.1} {y1:.1}"#
    )?;
    if child.card.fill.is_none() {
        write!(out, "H{far:.1}")?;
    }
    writeln!(out, r#"" stroke="{}" stroke-width="{line_width}"/>"#, colour.hex())
}
