//! What an `<outline>` says, which depends on the app that wrote it.

use jiff::civil::Date;

use crate::document::slots::Dict;
use crate::document::{Facts, Mark, More, Part, Result, Task};
use crate::formats::shared::{
    self, Extras, Item, SOURCE, Syntax, Unknown, holes, html, marks, set_slot, slot, with_newlines,
};

pub const HTML: html::Dialect =
    html::Dialect { prefix: "", paragraph: "p", href: "href", collapses: false };

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Plain,
    /// Its texts are HTML.
    Workflowy,
    /// Its texts are Markdown, which is shown as it was typed.
    Dynalist,
    /// Each row has its heading as `title`, and its note as `text`.
    NoteCase,
}

/// The attributes that each fact may be in. The first that is there counts, and any other is a column.
const TITLE: [&str; 2] = ["text", "title"];
const NOTE: [&str; 2] = ["_note", "note"];
pub const LINK: [&str; 4] = ["url", "_url", "xmlUrl", "htmlUrl"];
/// The other attributes that hold a fact, a style or an app's bookkeeping. Mubu repeats its texts as HTML.
const KNOWN: [&str; 20] = [
    ID,
    "category",
    "_status",
    "_complete",
    "complete",
    "checkbox",
    "checked",
    "collapsed",
    "type",
    "version",
    "id",
    "created",
    "modified",
    "heading",
    "color",
    "colorLabel",
    "listStyle",
    "_mubu_text",
    "_mubu_note",
    "_heading",
];

/// The attribute that mindfs stores a row's ID in.
pub const ID: &str = "_mindfs";
/// What makes a row a task. The first that it has counts.
pub const TASKS: [(&str, &str, Task); 8] = [
    ("_status", "checked", Task::Done),
    ("_complete", "true", Task::Done),
    ("complete", "true", Task::Done),
    ("checked", "true", Task::Done),
    ("_status", "unchecked", Task::Todo),
    ("_status", "indeterminate", Task::Todo),
    ("checkbox", "true", Task::Todo),
    ("checked", "false", Task::Todo),
];
/// The slot with the dialect, which is left out if that is the plain one.
const DIALECT: &str = "dialect";
const DIALECTS: [(&str, Dialect); 3] = [
    ("Workflowy", Dialect::Workflowy),
    ("Dynalist", Dialect::Dynalist),
    ("NoteCase", Dialect::NoteCase),
];

pub const EXTRAS: Extras = Extras {
    syntax: Syntax::Xml,
    lists: &[],
    keys: &[],
    ignored: &[
        "@_mindfs",
        "@text",
        "@title",
        "@_note",
        "@note",
        "@_mubu_text",
        "@_mubu_note",
        "@category",
        "@_status",
        "@_complete",
        "@complete",
        "@checkbox",
        "@checked",
        "@collapsed",
        "@created",
        "@modified",
        "@version",
        "head",
        "body",
    ],
    styles: &["@type", "@heading", "@_heading", "@color", "@colorLabel", "@listStyle"],
    holds_a_fact: |_| false,
};

pub fn read<T>(slots: &Dict, read: impl FnOnce(Dialect, Item<'_>) -> T) -> Result<T> {
    Ok(read(Dialect::in_slots(slots), Syntax::Xml.parse(slot(slots, SOURCE))?.root()))
}

pub fn value(row: Item<'_>, name: &str) -> String {
    with_newlines(&row.attribute_as_written(name).unwrap_or_default())
}

fn first(row: Item<'_>, names: &[&str]) -> String {
    names.iter().map(|name| value(row, name)).find(|value| !value.is_empty()).unwrap_or_default()
}

/// Whether every row has a `title`, none is a feed, and some `text` is another.
fn has_headings(body: Item<'_>) -> bool {
    let (mut rows, mut differs) = (body.named("outline").collect::<Vec<_>>(), false);
    while let Some(row) = rows.pop() {
        let Some(title) = row
            .attribute("title")
            .filter(|title| !title.is_empty() && row.attribute("xmlUrl").is_none())
        else {
            return false;
        };
        differs |= row.attribute("text").is_some_and(|text| text != title);
        rows.extend(row.named("outline"));
    }
    differs
}

/// The columns of a row, and its elements that are no rows. `taken` are the values that are facts.
fn columns(outline: Item<'_>, taken: &[&str]) -> Vec<More> {
    let column = |name: &str| {
        let value = with_newlines(&outline.attribute_as_written(name)?);
        let is_a_fact =
            [&TITLE[..], &NOTE, &LINK].concat().contains(&name) && taken.contains(&&*value);
        let is_empty = ["", "null", "[]", "false"].contains(&value.trim());
        (!is_a_fact && !is_empty).then(|| More::new("columns", format!("{name}: {value}")))
    };
    let names = outline
        .attribute_names()
        .into_iter()
        .filter(|name| !KNOWN.contains(name) && !name.starts_with("xmlns"));
    let others = outline.children().filter(|child| !holes::is_hole(*child));
    names
        .filter_map(column)
        .chain(others.filter_map(|child| Unknown::Item(child).more(child.name(), &[])))
        .collect()
}

impl Dialect {
    pub fn of(opml: Item<'_>) -> Self {
        let head: Vec<_> = opml.list(&["head"]).map(Item::name).collect();
        match head[..] {
            ["ownerEmail"] => Self::Workflowy,
            _ if head.contains(&"flavor") => Self::Dynalist,
            _ if opml.at(&["body"]).is_some_and(has_headings) => Self::NoteCase,
            _ => Self::Plain,
        }
    }

    pub fn in_slots(slots: &Dict) -> Self {
        let found = DIALECTS.iter().find(|(name, _)| *name == slot(slots, DIALECT));
        found.map_or(Self::Plain, |(_, dialect)| *dialect)
    }

    pub fn save_in(self, slots: &mut Dict) {
        let name = DIALECTS.iter().find(|(_, dialect)| *dialect == self).map(|(name, _)| *name);
        set_slot(slots, DIALECT, name.unwrap_or_default());
    }

    /// The attributes that a text may be in. A new one goes in the first.
    pub fn names(self, part: Part) -> &'static [&'static str] {
        match (self, part) {
            (Self::NoteCase, Part::Title) => &["title"],
            (Self::NoteCase, Part::Note) => &["text", "_note", "note"],
            (_, Part::Title) => &TITLE,
            (_, Part::Note) => &NOTE,
        }
    }

    pub fn raw(self, row: Item<'_>, part: Part) -> String {
        first(row, self.names(part))
    }

    /// A text with the marks that are within it.
    pub fn text(self, row: Item<'_>, part: Part) -> (String, Vec<Mark>) {
        match self.raw(row, part) {
            raw if self == Self::Workflowy => {
                let rich = HTML.read(&raw);
                (rich.text, rich.marks)
            }
            raw => (raw, Vec::new()),
        }
    }

    pub fn marks(self, row: Item<'_>, part: Part) -> Vec<Mark> {
        let (text, own) = self.text(row, part);
        let link = Some(first(row, &LINK)).filter(|link| !link.is_empty() && part == Part::Title);
        marks::over_all(&text, own, &Mark { link, ..Mark::default() })
    }

    pub fn facts(self, row: Item<'_>) -> Facts {
        let [(title, in_title), (note, in_note)] =
            [Part::Title, Part::Note].map(|part| self.text(row, part));
        let links = |part, marks: Vec<Mark>| {
            marks.into_iter().filter_map(move |mark| Some((part, mark.link?)))
        };
        let own =
            Some(first(row, &LINK)).filter(|link| !link.is_empty()).map(|link| (Part::Title, link));
        let categories = value(row, "category");
        let categories =
            categories.split(',').map(|name| name.trim().trim_start_matches('/').to_owned());
        Facts {
            stored_id: value(row, ID).into(),
            title: title.into(),
            note: note.into(),
            urls: own
                .into_iter()
                .chain(links(Part::Title, in_title))
                .chain(links(Part::Note, in_note))
                .collect(),
            task: TASKS
                .iter()
                .find(|(name, value, _)| row.has(name, value))
                .map(|(.., task)| *task),
            tags: shared::tags(categories.chain(self.tags_in_title(row))),
            ..Facts::default()
        }
    }

    pub fn columns(self, row: Item<'_>) -> Vec<More> {
        columns(row, &[&self.raw(row, Part::Title), &self.raw(row, Part::Note), &first(row, &LINK)])
    }

    pub fn tags_in_title(self, row: Item<'_>) -> Vec<String> {
        if !matches!(self, Self::Workflowy | Self::Dynalist) {
            return Vec::new();
        }
        self.text(row, Part::Title)
            .0
            .split_whitespace()
            .filter_map(tag)
            .chain(self.date(row))
            .collect()
    }

    /// The tag for a date in the title.
    pub fn date(self, row: Item<'_>) -> Option<String> {
        let title = self.raw(row, Part::Title);
        let date: Date = if self == Self::Dynalist {
            title.split_once("!(")?.1.get(..10)?.parse().ok()?
        } else {
            let tree = Syntax::Xml.parse(&title[title.find("<time ")?..]).ok()?;
            let [year, month, day] =
                ["startYear", "startMonth", "startDay"].map(|name| tree.root().attribute(name));
            Date::new(year?.parse().ok()?, month?.parse().ok()?, day?.parse().ok()?).ok()?
        };
        Some(format!("due:{date}"))
    }
}

/// The tag that a word such as `#home` or `@ana` stands for.
fn tag(word: &str) -> Option<String> {
    let rest = word.strip_prefix(['#', '@'])?;
    let name = rest.split(|c: char| !c.is_alphanumeric() && c != '-' && c != '_').next()?;
    let sign = if word.starts_with('@') { "@" } else { "" };
    name.contains(char::is_alphabetic).then(|| format!("{sign}{name}"))
}
