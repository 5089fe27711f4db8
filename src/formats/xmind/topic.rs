//! What a topic says, and changing that.

use super::names::TO_JSON;
use super::{XMind, plans};
use crate::document::format::Fact;
use crate::document::image::Attachment;
use crate::document::slots::Dict;
use crate::document::{
    Arrival, Document, Error, Facts, Format, Look, Mark, More, Node, Part, Result, Style, TagId,
    Task,
};
use crate::formats::shared::{
    self, Item, SOURCE, Source, Syntax, json, marks, slot, with_newlines, xml,
};

/// The markers that are written for tasks. The other steps between start and done are `doing` too.
const TASKS: [(&str, Task); 4] = [
    ("task-start", Task::Todo),
    ("task-half", Task::Doing),
    ("task-done", Task::Done),
    ("task-pause", Task::Dropped),
];
pub const EQUATION: &str = "org.xmind.ui.mathJax";
pub const INNER_LINK: &str = "xmind:#";
/// What the name of a member of the zip is cited with.
pub const MEMBER: &str = "xap:";
const WEIGHT: &str = "fo:font-weight";
const SLANT: &str = "fo:font-style";

pub fn look(topic: Item<'_>) -> Look {
    let colour = |name| shared::colour(&topic.get(&["style", "properties", name])?);
    let [branch, fill, ink] = ["line-color", "svg:fill", "fo:color"].map(colour);
    Look { branch, fill, ink, is_folded: topic.has("branch", "folded") }
}

/// The emphasis that these properties give.
pub fn emphasis(properties: Option<Item<'_>>) -> Mark {
    let get = |name| properties?.get(&[name]);
    let is_bold = get(WEIGHT)
        .is_some_and(|weight| weight == "bold" || weight.parse().is_ok_and(|n: u32| n >= 700));
    Mark {
        is_bold,
        is_italic: get(SLANT).is_some_and(|slant| slant == "italic"),
        ..Mark::default()
    }
}

fn title(topic: Item<'_>) -> String {
    match topic.get(&["title"]) {
        Some(title) => with_newlines(&title),
        None => runs(topic).0,
    }
}

/// The text and the marks of the styled runs that repeat a title.
fn runs(topic: Item<'_>) -> (String, Vec<Mark>) {
    let (mut text, mut found) = (String::new(), Vec::new());
    for run in topic.list(&["attributedTitle"]) {
        let (start, own) = (text.len(), with_newlines(&run.get(&["text"]).unwrap_or_default()));
        for line in marks::lines(&own) {
            marks::push(
                &mut found,
                Mark { range: start + line.start..start + line.end, ..emphasis(Some(run)) },
            );
        }
        text += &own;
    }
    (text, found)
}

fn labels(topic: Item<'_>) -> Box<[TagId]> {
    match topic.get(&["labels"]).filter(|_| topic.syntax() == Syntax::Json) {
        // The vendor's schema asks for one string, and some converters write that.
        Some(all) => shared::tags(all.split(',')),
        None => shared::tags(topic.list(&["labels"]).filter_map(Item::text)),
    }
}

impl XMind {
    pub(super) fn read_topic<T>(
        &self,
        slots: &Dict,
        read: impl FnOnce(Item<'_>) -> T,
    ) -> Result<T> {
        Ok(read(self.0.parse(slot(slots, SOURCE))?.root()))
    }

    fn task_of(&self, marker: Item<'_>) -> Option<Task> {
        let id = marker.attribute(self.names().marker_id).filter(|id| id.starts_with("task-"))?;
        Some(TASKS.iter().find(|(known, _)| *known == id).map_or(Task::Doing, |&(_, task)| task))
    }

    fn marked_task(&self, topic: Item<'_>) -> Option<Task> {
        topic.list(self.names().markers).find_map(|marker| self.task_of(marker))
    }

    /// The app's own task says whether it is open, and a marker can say more.
    fn task(&self, topic: Item<'_>) -> Option<Task> {
        match (plans::task_extension(topic).map(plans::state), self.marked_task(topic)) {
            (Some(own), Some(marked))
                if own.is_open() == marked.is_open() && own != Task::Doing =>
            {
                Some(marked)
            }
            (own, marked) => own.or(marked),
        }
    }

    /// The topic's link, unless that leads to a topic or to a file in the zip.
    fn link(&self, topic: Item<'_>) -> Option<String> {
        let is_own =
            |url: &str| url.is_empty() || url.starts_with(INNER_LINK) || url.starts_with(MEMBER);
        topic.get(self.names().link).filter(|url| !is_own(url)).map(String::from)
    }

    pub(super) fn inner_link(&self, topic: Item<'_>) -> Option<String> {
        topic.get(self.names().link)?.strip_prefix(INNER_LINK).map(String::from)
    }

    pub(super) fn image(&self, topic: Item<'_>) -> Option<String> {
        let cited = topic.get(&[self.names().image, self.names().image_source])?;
        let name = cited.strip_prefix(MEMBER)?.strip_prefix(self.names().attachments)?;
        (!name.contains(['/', '\\', '\0']) && !name.trim_matches('.').is_empty())
            .then(|| name.into())
    }

    pub(super) fn topic_facts(&self, topic: Item<'_>) -> Facts {
        let note = self.note(topic);
        let in_note = note.links().map(|url| (Part::Note, url));
        Facts {
            stored_id: topic.attribute("id").as_deref().unwrap_or_default().into(),
            title: title(topic).into(),
            urls: self
                .link(topic)
                .map(|url| (Part::Title, url))
                .into_iter()
                .chain(in_note)
                .collect(),
            note: note.text.into(),
            task: self.task(topic),
            tags: labels(topic),
            image: self.image(topic).map(Into::into),
            plan: self.plan(topic),
        }
    }

    pub(super) fn topic_marks(&self, topic: Item<'_>, part: Part) -> Vec<Mark> {
        if part == Part::Note {
            return self.note(topic).marks;
        }
        let (title, (text, own)) = (title(topic), runs(topic));
        let all = Mark { link: self.link(topic), ..emphasis(topic.at(&["style", "properties"])) };
        marks::over_all(&title, marks::carried(&text, &own, &title), &all)
    }

    pub(super) fn set_fact(&self, topic: &mut Source, fact: Fact<'_>, model: &Node) -> Result<()> {
        let image = self.names().image;
        let of_model = |name| {
            self.read_topic(&model.slots, |old| {
                old.at(&[name]).map(|item| item.slice(item.value_span()).to_owned())
            })
        };
        // The app draws an equation in place of the image, and ends the equation when that is replaced.
        if matches!(fact, Fact::Image(_)) {
            topic.remove(&["extensions"], |extension| extension.has("provider", EQUATION))?;
        }
        match fact {
            Fact::Id(id) => topic.put(&["@id"], Some(&self.stored(id))),
            Fact::Text(Part::Title, text) => {
                // A title that comes back brings its link.
                if text == model.title() {
                    let link = self.names().link;
                    topic.put(link, self.source(&model.slots).get(link).as_deref())?;
                }
                if topic.read(title)? == text {
                    return Ok(());
                }
                topic.put(&["title"], Some(text))?;
                topic.put_item(&["attributedTitle"], None)?;
                topic.put_item(&["titleUnedited"], None)
            }
            Fact::Text(Part::Note, "") => topic.put_item(&["notes"], None),
            Fact::Text(Part::Note, text) => {
                topic.put_item(&["notes"], of_model("notes")?.as_deref())?;
                self.set_note(topic, text, None)
            }
            Fact::Task(task) => self.set_task(topic, task),
            Fact::Tags(tags) => {
                let had = topic.read(labels)?;
                if tags.iter().any(|tag| tag.contains(',') && !had.contains(tag)) {
                    let (format, hint) = (
                        self.names().format.into(),
                        "the app splits a label at its commas, so leave them out",
                    );
                    return Err(Error::NoHome { what: "a tag with a comma".into(), format, hint });
                }
                let label = |tag: &TagId| match self.0 {
                    Syntax::Json => Ok(json::quoted(tag)),
                    Syntax::Xml => Ok(format!("<label>{}</label>", xml::escape(tag)?)),
                };
                topic.put_list(&["labels"], &tags.iter().map(label).collect::<Result<Vec<_>>>()?)
            }
            Fact::Image(None) => topic.put_item(&[image], None),
            Fact::Image(Some(Attachment { file_name, display_size: [width, height] })) => {
                let sized = match self.0 {
                    Syntax::Json => format!(r#"{{"src":"","width":{width},"height":{height}}}"#),
                    Syntax::Xml => {
                        format!(r#"<{image} svg:height="{height}" svg:width="{width}"/>"#)
                    }
                };
                topic.put_item(&[image], Some(&sized))?;
                self.cite_image(topic, file_name)
            }
            Fact::ImageOfModel(name) => {
                topic.put_item(&[image], of_model(image)?.as_deref())?;
                self.cite_image(topic, name)
            }
        }
    }

    fn cite_image(&self, topic: &mut Source, name: &str) -> Result<()> {
        let names = self.names();
        topic.put(
            &[names.image, names.image_source],
            Some(&format!("{MEMBER}{}{name}", names.attachments)),
        )
    }

    fn set_task(&self, topic: &mut Source, task: Option<Task>) -> Result<()> {
        let (old, marked) = topic.read(|topic| (self.task(topic), self.marked_task(topic)))?;
        if old == task {
            return Ok(());
        }
        plans::set_state(topic, task)?;
        let needs_no_marker = marked.is_none() && topic.read(|topic| self.task(topic))? == task;
        let id = TASKS
            .iter()
            .find(|(_, known)| Some(*known) == task && !needs_no_marker)
            .map(|(id, _)| id);
        let mut new = id.map(|id| match self.0 {
            Syntax::Json => format!(r#"{{"markerId":"{id}"}}"#),
            Syntax::Xml => format!(r#"<marker-ref marker-id="{id}"/>"#),
        });
        let mut markers: Vec<_> = topic.read(|topic| {
            let kept = |marker: Item<'_>| {
                self.task_of(marker).map_or(Some(marker.raw().into()), |_| new.take())
            };
            topic.list(self.names().markers).filter_map(kept).collect()
        })?;
        markers.extend(new);
        topic.put_list(self.names().markers, &markers)
    }

    /// Sets or removes a property of the style of a topic or a relationship, in JSON.
    pub(super) fn set_property(
        &self,
        source: &mut Source,
        name: &str,
        value: Option<&str>,
    ) -> Result<()> {
        if value.is_some() && source.get(&["style", "@id"]).is_none() {
            source.put(&["style", "@id"], Some(&self.new_id()))?;
        }
        source.put(&["style", "properties", name], value)?;
        let is_empty = source.read(|item| item.list(&["style", "properties"]).next().is_none())?;
        if is_empty { source.put_item(&["style"], None) } else { Ok(()) }
    }

    pub(super) fn set_style(
        &self,
        document: &Document,
        topic: &mut Source,
        node: &Node,
        style: &Style,
    ) -> Result<()> {
        match style {
            Style::Folded(is_folded) => topic.put(&["@branch"], is_folded.then_some("folded")),
            Style::Colour(colour) => {
                self.set_property(topic, "line-color", colour.map(|colour| colour.hex()).as_deref())
            }
            Style::Marks(_, marks)
                if self.0 == Syntax::Xml
                    && marks.iter().any(|mark| mark.is_bold || mark.is_italic) =>
            {
                Err(document.capabilities().refusal("bold or italics", TO_JSON))
            }
            Style::Marks(Part::Note, marks) => self.set_note(topic, node.note(), Some(marks)),
            Style::Marks(Part::Title, marks) => {
                self.mark_title(document, topic, node.title(), marks)
            }
        }
    }

    fn mark_title(
        &self,
        document: &Document,
        topic: &mut Source,
        text: &str,
        marks: &[Mark],
    ) -> Result<()> {
        let (all, rest) = marks::split(text, marks, document.capabilities())?;
        let is_taken = topic.get(self.names().link).is_some_and(|url| !url.is_empty())
            && topic.read(|topic| self.link(topic))?.is_none();
        match (is_taken, &all.link) {
            (true, Some(_)) => {
                return Err(document
                    .capabilities()
                    .refusal("a second link on a topic", marks::SECOND_LINK));
            }
            (true, None) => {}
            (false, link) => topic.put(self.names().link, link.as_deref())?,
        }
        let old = topic.read(|topic| emphasis(topic.at(&["style", "properties"])))?;
        for (name, value, was, is) in [
            (WEIGHT, "bold", old.is_bold, all.is_bold),
            (SLANT, "italic", old.is_italic, all.is_italic),
        ] {
            if was != is {
                self.set_property(topic, name, is.then_some(value))?;
            }
        }
        match topic.read(runs)?.1 == rest {
            true => Ok(()),
            false if rest.is_empty() => topic.put_item(&["attributedTitle"], None),
            false => {
                let hint = "mark all of the title, or make the change in XMind";
                Err(document.capabilities().refusal("bold or italics on a part of a title", hint))
            }
        }
    }

    pub(super) fn repoint_link(&self, topic: &mut Source, arrival: &Arrival<'_>) -> Result<()> {
        let link = self.names().link;
        if !arrival.has_attachments {
            if topic.get(link).is_some_and(|url| url.starts_with(MEMBER)) {
                topic.put(link, None)?;
                arrival.lose(More::new("attached files", ""));
            }
            if topic.read(has_members_within)? {
                arrival.lose(More::new("images within notes, and recordings", ""));
            }
        }
        let Some(old) =
            topic.read(|topic| self.inner_link(topic))?.map(|target| self.id_of(&target))
        else {
            return Ok(());
        };
        match arrival.node(old) {
            Some(new) if new != old => {
                topic.put(link, Some(&format!("{INNER_LINK}{}", self.stored(new))))
            }
            None if !arrival.is_at_home && arrival.source.get(old).is_some() => {
                arrival.lose(More::new("links to nodes that stay behind", ""));
                topic.put(link, None)
            }
            _ => Ok(()),
        }
    }

    /// Whether a topic without text has nothing else either.
    pub(super) fn is_blank(&self, node: &Node) -> bool {
        let is_bare = |topic: Item<'_>| {
            let facts = Facts { stored_id: Default::default(), ..self.topic_facts(topic) };
            facts == Facts::default() && self.more_in(topic).is_empty()
        };
        self.read_topic(&node.slots, is_bare).unwrap_or_default()
    }
}

/// Whether the note or an extension cites a member of the zip.
pub fn has_members_within(topic: Item<'_>) -> bool {
    let cites = |item: Item<'_>| item.raw().contains(MEMBER) || item.raw().contains("resource-ref");
    ["notes", "extensions"].iter().any(|name| topic.at(&[name]).is_some_and(cites))
}
