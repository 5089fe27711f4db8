//! The curves of connections, and a free place for each label.

use std::collections::HashMap;
use std::fmt::{self, Write};

use super::Escaped;
use super::card::{widest, wrap};
use super::layout::Placed;
use crate::document::geometry::{Occupied, Rect};
use crate::document::{Arrows, Colour, Document};

const LABEL_SIZE: f64 = 12.0;
const LABEL_STEP: f64 = 15.0;
/// How far a curve may bow to either side, in order of preference.
const BOWS: [f64; 10] = [40.0, -40.0, 90.0, -90.0, 160.0, -160.0, 260.0, -260.0, 400.0, -400.0];

type Point = [f64; 2];

/// A quadratic curve: its start, control point and end.
#[derive(Clone, Copy)]
struct Curve([Point; 3]);

impl Curve {
    /// From the edge of one rectangle to that of another, with its middle `bow` off the straight line.
    fn between(from: Rect, to: Rect, bow: f64) -> Self {
        let ([x0, y0], [x1, y1]) = (from.centre(), to.centre());
        let scale = 2.0 * bow / (x1 - x0).hypot(y1 - y0).max(1.0);
        let control = [(x0 + x1) / 2.0 + (y1 - y0) * scale, (y0 + y1) / 2.0 - (x1 - x0) * scale];
        Self([edge(from.grown(3.0), control), control, edge(to.grown(3.0), control)])
    }

    fn at(self, t: f64) -> Point {
        let Self([a, b, c]) = self;
        [0, 1].map(|axis| {
            (1.0 - t).powi(2) * a[axis] + 2.0 * t * (1.0 - t) * b[axis] + t * t * c[axis]
        })
    }

    fn samples(self) -> impl Iterator<Item = Rect> {
        (1..32).map(move |step| around(self.at(f64::from(step) / 32.0), [2.0, 2.0]))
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
pub fn route(document: &Document, nodes: &[Placed], occupied: &mut Occupied) -> Vec<Arrow> {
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
        let cost = |&(rank, curve): &(usize, Curve)| {
            let crossed =
                curve.samples().filter(|&point| occupied.obstacle(point).is_some()).count();
            2 * crossed
                + rank / 2
                + if size.is_some() && room_on(curve).is_none() { 100 } else { 0 }
        };
        let curves = BOWS.map(|bow| Curve::between(from, to, bow));
        let curve =
            curves.into_iter().enumerate().min_by_key(cost).map_or(curves[0], |(_, curve)| curve);
        let place =
            room_on(curve).or_else(|| Some(pushed_clear(around(curve.at(0.5), size?), occupied)));
        place.into_iter().for_each(|place| occupied.add(place));
        let colour =
            connection.colour().filter(|colour| colour.contrast(document.background()) > 1.5);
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
        self.curve.samples().reduce(Rect::union).unwrap_or_default()
    }

    pub fn write_line(&self, out: &mut String) -> fmt::Result {
        let (Curve([start @ [x0, y0], [cx, cy], end @ [x1, y1]]), colour) =
            (self.curve, self.colour.hex());
        write!(out, r#"<path d="M{x0:.1} {y0:.1}Q{cx:.1} {cy:.1} {x1:.1} {y1:.1}" "#)?;
        writeln!(out, r#"stroke="{colour}" stroke-width="1.6" stroke-dasharray="6 5"/>"#)?;
        for ([x, y], _) in [(start, self.heads.at_start), (end, self.heads.at_end)]
            .into_iter()
            .filter(|(_, has)| *has)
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
                r#"font-size="{LABEL_SIZE}" text-anchor="middle" fill="{ink}">{}</text>"#,
                Escaped(line)
            )?;
        }
        Ok(())
    }
}
