//! The keys of a connection.

use super::font::Font;
use super::node::{plain_text, retitle};
use super::{MindNode, Version, theme};
use crate::document::slots::{Dict, Value, dict};
use crate::document::{Arrows, Connection, Document, Ends, Format, Result};

pub fn read(keys: Dict) -> Result<Connection> {
    let points = keys.dict("endPoints").unwrap_or(&keys);
    let [start, end] = ["startNodeID", "endNodeID"]
        .map(|key| MindNode.id_of(points.text(key).unwrap_or_default()));
    let label = keys.dict("title").map(plain_text).transpose()?.unwrap_or_default();
    let has = |key| keys.at(&["arrowStyle", key]).and_then(Value::as_int).unwrap_or(0) != 0;
    let arrows = Arrows { at_start: has("startArrow"), at_end: has("endArrow") };
    Ok(Connection::new(Ends { start, end }, &label, arrows, keys))
}

pub fn slots(
    document: &Document,
    model: Option<&Connection>,
    ends: Ends,
    label: &str,
    arrows: Arrows,
) -> Result<Dict> {
    let model = model.cloned().map_or_else(|| read(new_keys(document)), Ok)?;
    let (mut keys, had) = (model.slots.clone(), model.arrows());
    if model.label() != label {
        let mut title = keys.dict("title").cloned().unwrap_or_default();
        retitle(&mut title, label);
        keys.set("title", title);
    }
    for (key, had, wanted) in
        [("startArrow", had.at_start, arrows.at_start), ("endArrow", had.at_end, arrows.at_end)]
    {
        if had != wanted {
            keys.set_at(&["arrowStyle", key], i64::from(wanted));
        }
    }
    let (start, end) =
        (document.node(ends.start)?.stored_id(), document.node(ends.end)?.stored_id());
    Version::of(document).conform_connection(&mut keys, start, end);
    Ok(keys)
}

fn new_keys(document: &Document) -> Dict {
    let (mut keys, mut font) = (theme::connection(), theme::label_font());
    font.colour = font.colour.legible_on(document.background());
    if let Some(model) = document.any_connection() {
        let mut style = dict![];
        style.set_or_remove("pathStyle", model.slots.get("pathStyle").cloned());
        style.fill_from(&keys);
        keys = style;
        font = model.slots.dict("title").map_or(font, Font::of);
    }
    keys.set("title", font.title("", 250.0));
    keys
}
