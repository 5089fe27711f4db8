//! What the keys of a node say, and changing that.

use std::sync::Arc;

use uuid::Uuid;

use super::font::{Font, colour_of};
use super::parse::parse;
use super::{Version, rich_text, theme};
use crate::document::format::Fact;
use crate::document::slots::{Dict, Value, dict};
use crate::document::{Colour, Error, Facts, Node, NodeId, Part, Result, Task};

/// The `state` of a task.
const OPEN: i64 = 1;
const CLOSED: i64 = 2;
/// The `type` of an attachment that is not a sticker.
const IMAGE: i64 = 2;

pub fn key_of(part: Part) -> &'static str {
    if part == Part::Title { "title" } else { "note" }
}

pub fn html(keys: &Dict, part: Part) -> &str {
    keys.at(&[key_of(part), "text"]).and_then(Value::as_text).unwrap_or_default()
}

/// The `nodeID` from which an ID is derived.
pub fn stored(id: NodeId) -> Value {
    format!("{:X}", Uuid::from_u128(id.bits()).hyphenated()).as_str().into()
}

pub fn facts(keys: &Dict) -> Result<Facts> {
    let plain = |part| keys.dict(key_of(part)).map_or(Ok(Arc::default()), plain_text);
    let links = |part| rich_text::links(html(keys, part)).into_iter().map(move |url| (part, url));
    let tags = keys.get("tags").and_then(Value::as_list).unwrap_or_default();
    Ok(Facts {
        stored_id: keys
            .get("nodeID")
            .and_then(Value::to_text)
            .ok_or_else(|| Error::damaged("a node has no string as its nodeID"))?,
        title: plain(Part::Title)?,
        note: plain(Part::Note)?,
        urls: links(Part::Title).chain(links(Part::Note)).collect(),
        task: match keys.at(&["task", "state"]).and_then(Value::as_int) {
            Some(OPEN) => Some(Task::Todo),
            Some(CLOSED) => Some(Task::Done),
            _ => None,
        },
        tags: tags.iter().filter_map(Value::to_text).collect(),
        image: keys
            .at(&["attachment", "fileName"])
            .and_then(Value::to_text)
            .filter(|name| !name.is_empty()),
        plan: None,
    })
}

pub fn set(version: Version, keys: &mut Dict, fact: Fact<'_>, model: &Node) {
    let mut from_model = |key: &str| keys.set_or_remove(key, model.slots.get(key).cloned());
    match fact {
        Fact::Id(id) => keys.set("nodeID", stored(id)),
        Fact::Text(Part::Title, text) => {
            let mut title = model.slots.dict("title").cloned().unwrap_or_default();
            if text != model.title() {
                retitle(&mut title, text);
            }
            keys.set("title", title);
        }
        Fact::Text(Part::Note, text) => set_note(version, keys, text, model),
        Fact::Task(None) => drop(keys.remove("task")),
        Fact::Task(Some(task)) => {
            from_model("task");
            keys.set_at(&["task", "state"], if task.is_open() { OPEN } else { CLOSED });
            keys.fill_from(&dict!["task" => dict!["uuids" => dict![]]]);
        }
        Fact::Tags(ids) => {
            let ids: Vec<_> = ids.iter().cloned().map(Value::Text).collect();
            keys.set_or_remove("tags", (!ids.is_empty()).then(|| ids.into()));
        }
        Fact::Image(None) => drop(keys.remove("attachment")),
        Fact::Image(Some(image)) => {
            let size = Value::pair(image.display_size[0], image.display_size[1]);
            let mut attachment =
                dict!["fileName" => image.file_name.as_str(), "size" => size, "type" => IMAGE];
            version.conform_attachment(&mut attachment);
            keys.set("attachment", attachment);
        }
        Fact::ImageOfModel(name) => {
            from_model("attachment");
            keys.set_at(&["attachment", "fileName"], name);
        }
    }
}

fn set_note(version: Version, keys: &mut Dict, text: &str, model: &Node) {
    if text.is_empty() {
        keys.remove("note");
        keys.remove("noteIndicatorColor");
        return;
    }
    let mut note =
        model.slots.dict("note").cloned().unwrap_or_else(|| dict!["visibleOnCanvas" => false]);
    if text != model.note() {
        let html = rich_text::edit(html(&model.slots, Part::Note), text, &Font::for_notes().css());
        note.set("text", html.as_str());
    }
    if version.marks_notes() && keys.get("note").is_none() {
        let colour = model.slots.get("noteIndicatorColor").cloned();
        keys.set("noteIndicatorColor", colour.unwrap_or(theme::NOTE_MARK.into()));
    }
    keys.set("note", note);
}

/// Whether a node without text has nothing else either.
pub fn is_blank(node: &Node) -> bool {
    ["task", "tags", "attachment", "fileLink"].iter().all(|key| node.slots.get(key).is_none())
}

/// The top-left corner.
pub fn location(node: &Node) -> [f64; 2] {
    node.slots.get("location").and_then(Value::as_numbers).unwrap_or_default()
}

pub fn branch_colour(node: &Node) -> Option<Colour> {
    colour_of(
        node.slots.at(&["pathStyle", "strokeStyle", "color"]).or(node.slots.get("strokeColor"))?,
    )
}

/// The colour of its shape, unless it is drawn as just a line under its title.
pub fn fill_colour(node: &Node) -> Option<Colour> {
    let has_shape = node.slots.at(&["shapeStyle", "shapeType"])?.as_int()? != 0;
    colour_of(node.slots.at(&["shapeStyle", "fillColor"]).filter(|_| has_shape)?)
}

pub fn font(node: &Node) -> Font {
    node.slots.dict("title").map_or_else(Font::default, Font::of)
}

/// Changes the text of a title or a label. An empty one keeps its style in `fontStyle` instead.
pub fn retitle(title: &mut Dict, text: &str) {
    let font = Font::of(title);
    let html = rich_text::edit(title.text("text").unwrap_or_default(), text, &font.css());
    title.set_or_remove("fontStyle", html.is_empty().then(|| font.font_style().into()));
    title.set("text", html.as_str());
    title.fill_from(&dict!["maxWidth" => 300.0, "allowToShrinkWidth" => true]);
}

/// The text of a title, a note or a label. Version 4 has RTF in `text`, and one of the other two.
pub fn plain_text(holder: &Dict) -> Result<Arc<str>> {
    if let Some(Value::Data(archive)) = holder.get("attributedText") {
        let text = archived_string(&parse(archive)?).map(|text| text.replace('\u{2028}', "\n"));
        return text
            .map(Arc::from)
            .ok_or_else(|| Error::damaged("an attributedText has no string"));
    }
    match holder.get("htmlText").or(holder.get("text")) {
        None => Ok(Arc::default()),
        Some(Value::Text(html)) => Ok(rich_text::plain(html).into()),
        Some(_) => Err(Error::damaged("the text of a title or note is not a string")),
    }
}

fn archived_string(archive: &Value) -> Option<&str> {
    let objects = archive.as_dict()?.get("$objects")?.as_list()?;
    let Value::Uid(index) = objects.get(1)?.as_dict()?.get("string")? else { return None };
    let string = objects.get(usize::try_from(*index).ok()?)?;
    string.as_text().or_else(|| string.as_dict()?.text("NS.string"))
}
