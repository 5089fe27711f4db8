//! One node, and what can be read from its keys.

use std::sync::Arc;

use super::look::{Colour, Look};
use super::value::{Dict, Value, dict};
use super::{Error, NodeId, Parent, Result, Version, limits, rich_text, theme};

#[derive(Clone, Debug)]
pub struct Node {
    pub id: NodeId,
    pub parent: Parent,
    pub(super) children: Vec<NodeId>,
    /// Everything that is stored for the node but its children.
    pub(super) keys: Dict,
    /// From version 6, the entry of `mindMaps` around a main node.
    pub(super) layout: Option<Dict>,
    pub(super) repeats_an_id: bool,
    /// The task and tags that it had before its first child took the task. This is not stored; it
    /// lets a child that was added by mistake be removed without taking the task along.
    pub(super) before_children: Option<Dict>,
    title: Arc<str>,
    note: Arc<str>,
}

impl Node {
    pub(super) fn new(id: NodeId, parent: Parent, keys: Dict) -> Result<Self> {
        let plain = |key| keys.dict(key).map_or(Ok(Arc::default()), plain_text);
        Ok(Self {
            id,
            parent,
            children: Vec::new(),
            layout: None,
            repeats_an_id: false,
            before_children: None,
            title: plain("title")?,
            note: plain("note")?,
            keys,
        })
    }

    pub fn title(&self) -> &str {
        &self.title
    }

    pub fn note(&self) -> &str {
        &self.note
    }

    pub fn children(&self) -> &[NodeId] {
        &self.children
    }

    pub fn is_leaf(&self) -> bool {
        self.children.is_empty()
    }

    /// The `nodeID`, which need be neither a UUID nor unique.
    pub fn stored_id(&self) -> &str {
        self.keys.text("nodeID").unwrap_or_default()
    }

    /// The name of its image or sticker in `resources/`.
    pub fn image(&self) -> Option<&str> {
        self.keys.at(&["attachment", "fileName"])?.as_text().filter(|name| !name.is_empty())
    }

    /// The targets of the links in its title and note.
    pub fn urls(&self) -> Vec<String> {
        let mut urls = rich_text::links(self.html("title"));
        urls.extend(rich_text::links(self.html("note")));
        urls.dedup();
        urls
    }

    /// The top-left corner.
    pub fn location(&self) -> [f64; 2] {
        self.keys.get("location").and_then(Value::as_numbers).unwrap_or_default()
    }

    pub fn branch_colour(&self) -> Option<Colour> {
        let colour = self.keys.at(&["pathStyle", "strokeStyle", "color"]);
        Colour::from_value(colour.or(self.keys.get("strokeColor"))?)
    }

    /// The colour of its shape, unless it is drawn as just a line under its title.
    pub fn fill_colour(&self) -> Option<Colour> {
        let has_shape = self.keys.at(&["shapeStyle", "shapeType"])?.as_int()? != 0;
        Colour::from_value(self.keys.at(&["shapeStyle", "fillColor"]).filter(|_| has_shape)?)
    }

    pub fn title_colour(&self) -> Colour {
        self.look().colour
    }

    pub(super) fn look(&self) -> Look {
        self.keys.dict("title").map_or_else(Look::default, Look::of)
    }

    pub(super) fn html(&self, key: &str) -> &str {
        self.keys.at(&[key, "text"]).and_then(Value::as_text).unwrap_or_default()
    }

    pub(super) fn is_blank(&self) -> bool {
        self.title.is_empty()
            && self.note.is_empty()
            && self.is_leaf()
            && ["task", "tags", "attachment", "fileLink"]
                .iter()
                .all(|key| self.keys.get(key).is_none())
    }

    pub(super) fn is_stored_like(&self, other: &Self) -> bool {
        self.keys == other.keys && self.children == other.children && self.layout == other.layout
    }

    /// Makes `text` the title, in the styles of `model`'s title.
    pub(super) fn set_title(&mut self, text: &str, model: &Node) -> Result<()> {
        if text.len() > limits::TITLE_BYTES {
            return Err(Error::TITLE_TOO_LONG);
        }
        let mut title = model.keys.dict("title").cloned().unwrap_or_default();
        if text != model.title() {
            retitle(&mut title, text);
        }
        self.title = plain_text(&title)?;
        self.keys.set("title", title);
        Ok(())
    }

    /// Makes `text` the note, in the styles of `model`'s note.
    pub(super) fn set_note(&mut self, text: &str, model: &Node, version: Version) -> Result<()> {
        if text.len() > limits::NOTE_BYTES {
            return Err(Error::NOTE_TOO_LONG);
        }
        if text.is_empty() {
            self.keys.remove("note");
            self.keys.remove("noteIndicatorColor");
            self.note = Arc::default();
            return Ok(());
        }
        let mut note =
            model.keys.dict("note").cloned().unwrap_or_else(|| dict!["visibleOnCanvas" => false]);
        if text != model.note() {
            let style = Look::for_notes().css();
            note.set("text", rich_text::edit(model.html("note"), text, &style).as_str());
        }
        if version.marks_notes() && self.keys.get("note").is_none() {
            let colour = model.keys.get("noteIndicatorColor").cloned();
            self.keys.set("noteIndicatorColor", colour.unwrap_or(theme::NOTE_MARK.into()));
        }
        self.note = plain_text(&note)?;
        self.keys.set("note", note);
        Ok(())
    }

    /// Takes other keys, and the title and note that they hold.
    pub(super) fn set_keys(&mut self, keys: Dict) -> Result<()> {
        Self { keys: self.keys, title: self.title, note: self.note, .. } =
            Self::new(self.id, None, keys)?;
        Ok(())
    }
}

/// Changes the text of a title or a label. An empty one keeps its style in `fontStyle` instead.
pub(super) fn retitle(title: &mut Dict, text: &str) {
    let look = Look::of(title);
    let html = rich_text::edit(title.text("text").unwrap_or_default(), text, &look.css());
    title.set_or_remove("fontStyle", html.is_empty().then(|| look.font_style().into()));
    title.set("text", html.as_str());
    title.fill_from(&dict!["maxWidth" => 300.0, "allowToShrinkWidth" => true]);
}

/// The text of a title, a note or a label. Version 4 has RTF in `text`, and one of the other two.
pub(super) fn plain_text(holder: &Dict) -> Result<Arc<str>> {
    if let Some(Value::Data(archive)) = holder.get("attributedText") {
        let text =
            archived_string(&Value::parse(archive)?).map(|text| text.replace('\u{2028}', "\n"));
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
