//! How one node is drawn: its shape, image, task mark, wrapped title and tags.

use std::fmt::{self, Write};

use super::{Escaped, direction};
use crate::document::colour::{INK, PALETTE};
use crate::document::geometry::Rect;
use crate::document::text::{excerpt, width_in_ems};
use crate::document::{Colour, Document, Node, Task};
use crate::views::images::{Image, Images};

const LINE_HEIGHT: f64 = 1.3;
const WRAP_EMS: f64 = 21.0;
const MARK: f64 = 20.0;
const BADGE: f64 = 16.0;
const TAG_SIZE: f64 = 11.0;
const TAG_HEIGHT: f64 = 21.0;
/// The most that an image takes, and the gap below it.
const IMAGE_SIZE: [f64; 2] = [260.0, 200.0];
const IMAGE_GAP: f64 = 5.0;

/// Breaks text into lines of at most `ems`, where Unicode allows or else where it must.
pub fn wrap(text: &str, ems: f64) -> Vec<String> {
    let mut lines = Vec::new();
    for paragraph in text.trim().split('\n') {
        let (mut line, mut width, mut start) = (String::new(), 0.0, 0);
        for (end, _) in unicode_linebreak::linebreaks(paragraph) {
            let word = &paragraph[std::mem::replace(&mut start, end)..end];
            let mut must_break = width + width_in_ems(word.trim_end()) > ems;
            for c in word.chars().map(|c| if c.is_control() { ' ' } else { c }) {
                let advance = width_in_ems(c.encode_utf8(&mut [0; 4]));
                if (std::mem::take(&mut must_break) || width + advance > ems && c != ' ')
                    && !line.is_empty()
                {
                    lines.push(std::mem::take(&mut line).trim_end().into());
                    width = 0.0;
                }
                line.push(c);
                width += advance;
            }
        }
        lines.push(line.trim_end().into());
    }
    lines
}

pub fn widest(lines: &[String]) -> f64 {
    lines.iter().map(|line| width_in_ems(line)).fold(0.0, f64::max)
}

enum Mark {
    Task(Task),
    /// The share of the tasks below that are closed.
    Progress(f64),
}

struct Chip {
    name: String,
    colour: Colour,
    /// Relative to the first.
    rect: Rect,
}

pub struct Card<'a> {
    pub size: [f64; 2],
    pub colour: Colour,
    pub line_width: f64,
    /// Without one, the title stands on its branch's line.
    pub fill: Option<Colour>,
    ink: Colour,
    font_size: f64,
    padding: [f64; 2],
    lines: Vec<String>,
    direction: &'static str,
    /// With the size at which it is drawn.
    image: Option<(&'a Image, [f64; 2])>,
    mark: Option<Mark>,
    chips: Vec<Chip>,
    /// Paths of the small signs for a note, and for an image that cannot be drawn.
    badges: Vec<&'static str>,
}

impl<'a> Card<'a> {
    pub fn new(document: &Document, node: &Node, depth: usize, images: &'a Images) -> Self {
        let (background, look) = (document.background(), document.look(node));
        let colour =
            look.branch.filter(|colour| colour.contrast(background) > 1.15).unwrap_or(PALETTE[0]);
        let fill =
            look.fill.filter(|fill| !fill.is_transparent()).or((depth == 0).then_some(background));
        let (font_size, line_width) =
            [(22.0, 2.0), (17.0, 4.0), (14.0, 2.5), (14.0, 1.8)][depth.min(3)];
        let padding = match (depth, fill) {
            (0, _) => [20.0, 12.0],
            (_, Some(_)) => [12.0, 7.0],
            (_, None) => [8.0, 4.0],
        };
        let progress = document.progress(Some(node.id));
        let summed = (progress.total > 0)
            .then(|| Mark::Progress(progress.closed as f64 / progress.total as f64));
        let mark = document.own_task(node).map(Mark::Task).or(summed);
        let image = images.get(node).map(|image| {
            let scale = (IMAGE_SIZE[0] / image.size[0]).min(IMAGE_SIZE[1] / image.size[1]).min(1.0);
            (image, image.size.map(|side| (side * scale).ceil()))
        });
        let [image_width, above] =
            image.map_or([0.0; 2], |(_, [width, height])| [width, height + IMAGE_GAP]);
        let signs = [
            (!node.note().is_empty(), "h9m-9 3.5h9m-9 3.5h5"),
            (node.image().is_some() && image.is_none(), "m0-1h11v9h-11zm0 8l4-4 3 3 2-1 2 2"),
        ];
        let badges: Vec<_> =
            signs.into_iter().filter_map(|(has, path)| has.then_some(path)).collect();
        let is_only_an_image =
            image.is_some() && node.title().is_empty() && mark.is_none() && badges.is_empty();
        let lines = if is_only_an_image { Vec::new() } else { wrap(node.title(), WRAP_EMS) };
        let chips = chips(document, node, WRAP_EMS * font_size);

        let tags = chips.iter().fold(Rect::default(), |all, chip| all.union(chip.rect));
        let text_width = widest(&lines) * font_size + BADGE * badges.len() as f64;
        let width = text_width.max(tags.width).max(12.0) + mark.as_ref().map_or(0.0, |_| MARK);
        let width = width.max(image_width) + 2.0 * padding[0];
        let below = if chips.is_empty() { 0.0 } else { tags.height + 5.0 };
        let height =
            above + lines.len() as f64 * font_size * LINE_HEIGHT + below + 2.0 * padding[1];
        let ink = look.ink.unwrap_or(INK).legible_on(fill.unwrap_or(background));
        Self {
            size: [width.ceil(), height.ceil()],
            colour,
            line_width,
            fill,
            ink,
            font_size,
            padding,
            lines,
            direction: direction(node.title()),
            image,
            mark,
            chips,
            badges,
        }
    }

    pub fn write(&self, out: &mut String, rect: Rect) -> fmt::Result {
        let (Rect { x, y, width, height }, size, ink) = (rect, self.font_size, self.ink.hex());
        if let Some(fill) = self.fill {
            write!(
                out,
                r#"<rect x="{x:.1}" y="{y:.1}" width="{width}" height="{height}" rx="{}" "#,
                self.padding[1] + 2.0
            )?;
            writeln!(
                out,
                r#"fill="{}" stroke="{}" stroke-width="2"/>"#,
                fill.hex(),
                self.colour.hex()
            )?;
        }
        let (mut left, mut top, step) =
            (x + self.padding[0], y + self.padding[1], size * LINE_HEIGHT);
        if let Some((Image { url, .. }, [width, height])) = self.image {
            writeln!(
                out,
                r#"<image x="{left:.1}" y="{top:.1}" width="{width}" height="{height}" href="{url}"/>"#
            )?;
            top += height + IMAGE_GAP;
        }
        if let Some(mark) = &self.mark {
            self.write_mark(out, mark, left + 7.0, top + step / 2.0)?;
            left += MARK;
        }
        let closed = match self.mark {
            Some(Mark::Task(Task::Done)) => r#" opacity=".65""#,
            Some(Mark::Task(Task::Dropped)) => r#" opacity=".65" text-decoration="line-through""#,
            _ => "",
        };
        // A line starts at its `x`, which from right to left is its right end.
        let (direction, right) =
            (self.direction, rect.right() - self.padding[0] - BADGE * self.badges.len() as f64);
        let start = if direction.is_empty() { left } else { right };
        for (row, line) in self.lines.iter().enumerate().filter(|(_, line)| !line.is_empty()) {
            let baseline = top + row as f64 * step + size;
            writeln!(
                out,
                r#"<text x="{start:.1}" y="{baseline:.1}" font-size="{size}" fill="{ink}"{closed}{direction}>{}</text>"#,
                Escaped(line)
            )?;
        }
        for (index, path) in self.badges.iter().enumerate() {
            let (x, y) = (
                rect.right() - self.padding[0] + 5.0 - BADGE * (index + 1) as f64,
                top + step / 2.0 - 3.5,
            );
            writeln!(
                out,
                r#"<path d="M{x:.1} {y:.1}{path}" fill="none" stroke="{ink}" stroke-width="1.2" opacity=".55"/>"#
            )?;
        }
        for Chip { name, colour, rect } in &self.chips {
            let rect @ Rect { x, y, width, height } =
                rect.moved(left, top + self.lines.len() as f64 * step + 2.0);
            writeln!(
                out,
                r#"<rect x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height}" rx="8.5" fill="{}"/>"#,
                colour.hex()
            )?;
            write!(
                out,
                r#"<text x="{:.1}" y="{:.1}" font-size="{TAG_SIZE}" text-anchor="middle" "#,
                rect.centre()[0],
                y + 12.5
            )?;
            writeln!(
                out,
                r#"fill="{}"{}>{}</text>"#,
                Colour::WHITE.legible_on(*colour).hex(),
                super::direction(name),
                Escaped(name)
            )?;
        }
        Ok(())
    }

    fn write_mark(&self, out: &mut String, mark: &Mark, x: f64, y: f64) -> fmt::Result {
        const RADIUS: f64 = 6.5;
        let colour = self.fill.map_or(self.colour, |fill| self.colour.legible_on(fill));
        let (share, sign) = match mark {
            Mark::Task(Task::Todo) => (0.0, ""),
            Mark::Task(Task::Doing) => (0.5, ""),
            Mark::Task(Task::Dropped) => (1.0, "m-3 0h6"),
            Mark::Progress(share) if *share < 1.0 => (*share, ""),
            Mark::Task(Task::Done) | Mark::Progress(_) => (1.0, "m-3 0l2.2 2.4 4-4.6"),
        };
        let (hex, fill) =
            (colour.hex(), if sign.is_empty() { "none".into() } else { colour.hex() });
        writeln!(
            out,
            r#"<circle cx="{x:.1}" cy="{y:.1}" r="{RADIUS}" fill="{fill}" stroke="{hex}" stroke-width="1.5"/>"#
        )?;
        if !sign.is_empty() {
            let ink = Colour::WHITE.legible_on(colour).hex();
            writeln!(
                out,
                r#"<path d="M{x:.1} {y:.1}{sign}" fill="none" stroke="{ink}" stroke-width="1.7" stroke-linecap="round"/>"#
            )?;
        } else if share > 0.0 {
            let (sin, cos) = (share * std::f64::consts::TAU).sin_cos();
            let (to_x, to_y, large) = (x + RADIUS * sin, y - RADIUS * cos, u8::from(share > 0.5));
            writeln!(
                out,
                r#"<path d="M{x:.1} {y:.1}v-{RADIUS}A{RADIUS} {RADIUS} 0 {large} 1 {to_x:.1} {to_y:.1}z" fill="{hex}"/>"#
            )?;
        }
        Ok(())
    }
}

fn chips(document: &Document, node: &Node, room: f64) -> Vec<Chip> {
    let (mut x, mut y) = (0.0, 0.0);
    let chip = |tag: &crate::document::Tag| {
        let name = excerpt(tag.name(), 60);
        let width = width_in_ems(&name) * TAG_SIZE + 14.0;
        if x > 0.0 && x + width > room {
            (x, y) = (0.0, y + TAG_HEIGHT);
        }
        let rect = Rect { x, y, width, height: TAG_HEIGHT - 4.0 };
        x += width + 4.0;
        Chip { name, colour: tag.colour(), rect }
    };
    document.tags_of(node).map(chip).collect()
}
