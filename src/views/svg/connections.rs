//! The curves of connections, and a free place for each label.

use std::collections::HashMap;
use std::fmt::{self, Write};

use super::card::{widest, wrap};
use super::layout::Placed;
use super::{Escaped, direction};
use crate::document::geometry::{Occupied, Rect};
use crate::document::{Arrows, Colour, Document};

const LABEL_SIZE: f64 = 12.0;
const LABEL_STEP: f64 = 15.0;
/// How far a curve may bow to either side.
const BOWS: [f64; 10] = [40.0, -40.0, 90.0, -90.0, 160.0, -160.0, 260.0, -260.0, 400.0, -400.0];

type Point = [f64; 2];

/// A cubic curve: its start, two control points and end.
#[derive(Clone, Copy)]
struct Curve([Point; 4]);

impl Curve {
    /// From the edge of one rectangle to that of another, with its middle `bow` off the straight line.
    fn arc(from: Rect, to: Rect, bow: f64) -> Self {
        let ([x0, y0], [x1, y1]) = (from.centre(), to.centre());
        let scale = 4.0 / 3.0 * bow / (x1 - x0).hypot(y1 - y0).max(1.0);
        let control = |t: f64| {
            [x0 + (x1 - x0) * t + (y1 - y0) * scale, y0 + (y1 - y0) * t - (x1 - x0) * scale]
        };
        let (first, second) = (control(0.25), control(0.75));
        Self([edge(from.grown(3.0), first), first, second, edge(to.grown(3.0), second)])
    }

    /// Out of the right ends of both and round, or out of the left ends if `bow` is negative. This
    /// is the way between nodes that stand one above the other.
    fn bracket(from: Rect, to: Rect, bow: f64) -> Self {
        let end = |rect: Rect| {
            [if bow > 0.0 { rect.right() + 3.0 } else { rect.x - 3.0 }, rect.centre()[1]]
        };
        let ([x0, y0], [x1, y1]) = (end(from), end(to));
        let x = if bow > 0.0 { x0.max(x1) } else { x0.min(x1) } + 4.0 / 3.0 * bow;
        Self([[x0, y0], [x, y0], [x, y1], [x1, y1]])
    }

    fn at(self, t: f64) -> Point {
        let weights =
            [(1.0 - t).powi(3), 3.0 * t * (1.0 - t).powi(2), 3.0 * t * t * (1.0 - t), t.powi(3)];
        [0, 1].map(|axis| {
            self.0.iter().zip(weights).map(|(point, weight)| point[axis] * weight).sum()
        })
    }

    fn samples(self) -> impl Iterator<Item = Point> {
        (0..=24).map(move |step| self.at(f64::from(step) / 24.0))
    }

    /// Its length, in which a stretch across a node counts many times.
    fn cost(self, occupied: &Occupied) -> f64 {
        let stretch = |([x0, y0], to @ [x1, y1]): (Point, Point)| {
            (x1 - x0).hypot(y1 - y0)
                * if occupied.obstacle(around(to, [2.0, 2.0])).is_some() { 8.0 } else { 1.0 }
        };
        self.samples().zip(self.samples().skip(1)).map(stretch).sum()
    }
}

/// Where the line from the middle of `rect` towards a point leaves it.
fn edge(rect: Rect, [x, y]: Point) -> Point {
    let [cx, cy] = rect.centre();
    let scale =
        (rect.width / 2.0 / (x - cx).abs()).min(rect.height / 2.0 / (y - cy).abs()).min(1.0);
    [cx + (x - cx) * scale, cy + (y - cy) * scale]
}

fn around([x, y]: Point, [width, height]: [f64; 2]) -> Rect {
    Rect { x: x - width / 2.0, y: y - height / 2.0, width, height }
}

pub struct Arrow {
    curve: Curve,
    heads: Arrows,
    colour: Colour,
    label: Option<(Vec<String>, Rect)>,
}

/// The connections with both ends in the picture. Their labels are added to `occupied`.
pub fn route(document: &Document, nodes: &[Placed<'_>], occupied: &mut Occupied) -> Vec<Arrow> {
    let rects: HashMap<_, _> = nodes.iter().map(|node| (node.id, node.rect)).collect();
    let mut arrows = Vec::new();
    for connection in document.connections() {
        let (Some(&from), Some(&to)) =
            (rects.get(&connection.ends.start), rects.get(&connection.ends.end))
        else {
            continue;
        };
        let lines = wrap(connection.label(), 14.0);
        let size = (!connection.label().trim().is_empty())
            .then(|| [widest(&lines) * LABEL_SIZE + 14.0, lines.len() as f64 * LABEL_STEP + 6.0]);
        let room_on = |curve: Curve| {
            let places =
                [0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8].map(|t| Some(around(curve.at(t), size?)));
            places.into_iter().flatten().find(|place| occupied.obstacle(place.grown(4.0)).is_none())
        };
        let cost = |curve: Curve| {
            curve.cost(occupied)
                + if size.is_some() && room_on(curve).is_none() { 2000.0 } else { 0.0 }
        };
        let curves = BOWS
            .into_iter()
            .flat_map(|bow| [Curve::arc(from, to, bow), Curve::bracket(from, to, bow)]);
        let Some((_, curve)) =
            curves.map(|curve| (cost(curve), curve)).min_by(|a, b| a.0.total_cmp(&b.0))
        else {
            continue;
        };
        let place =
            room_on(curve).or_else(|| Some(pushed_clear(around(curve.at(0.5), size?), occupied)));
        place.into_iter().for_each(|place| occupied.add(place));
        let colour = document
            .format()
            .connection_colour(connection)
            .filter(|colour| colour.contrast(document.background()) > 1.5);
        let colour = colour.unwrap_or(Colour::rgb(0x7b8494));
        arrows.push(Arrow {
            curve,
            heads: connection.arrows(),
            colour,
            label: place.map(|place| (lines, place)),
        });
    }
    arrows
}

fn pushed_clear(mut place: Rect, occupied: &Occupied) -> Rect {
    while let Some(obstacle) = occupied.obstacle(place.grown(2.0)) {
        place.x = obstacle.right() + 4.0;
    }
    place
}

impl Arrow {
    pub fn bounds(&self) -> Rect {
        self.curve
            .samples()
            .map(|point| around(point, [2.0, 2.0]))
            .reduce(Rect::union)
            .unwrap_or_default()
    }

    pub fn write_line(&self, out: &mut String) -> fmt::Result {
        let (Curve(points @ [start, first, second, end]), colour) = (self.curve, self.colour.hex());
        let [from, controls_and_end @ ..] = points.map(|[x, y]| format!("{x:.1} {y:.1}"));
        write!(out, r#"<path d="M{from}C{}" "#, controls_and_end.join(" "))?;
        writeln!(out, r#"stroke="{colour}" stroke-width="1.6" stroke-dasharray="6 5"/>"#)?;
        for ([x, y], [cx, cy], _) in
            [(start, first, self.heads.at_start), (end, second, self.heads.at_end)]
                .into_iter()
                .filter(|(.., has)| *has)
        {
            let angle = (y - cy).atan2(x - cx).to_degrees();
            writeln!(
                out,
                r#"<path d="M0 0l-11 5 2-5-2-5z" transform="translate({x:.1} {y:.1}) rotate({angle:.0})" fill="{colour}"/>"#
            )?;
        }
        Ok(())
    }

    pub fn write_label(&self, out: &mut String, background: Colour) -> fmt::Result {
        let Some((lines, rect @ Rect { x, y, width, height })) = &self.label else { return Ok(()) };
        write!(out, r#"<rect x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height}" rx="6" "#)?;
        writeln!(out, r#"fill="{}" stroke="{}"/>"#, background.hex(), self.colour.hex())?;
        let direction = direction(&lines.concat());
        for (row, line) in lines.iter().enumerate() {
            write!(
                out,
                r#"<text x="{:.1}" y="{:.1}" "#,
                rect.centre()[0],
                y + LABEL_STEP * (row + 1) as f64 - 0.5
            )?;
            let ink = self.colour.legible_on(background).hex();
            writeln!(
                out,
                r#"font-size="{LABEL_SIZE}" text-anchor="middle" fill="{ink}"{direction}>{}</text>"#,
                Escaped(line)
            )?;
        }
        Ok(())
    }
}
