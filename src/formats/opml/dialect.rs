//! What an `<outline>` says, which depends on the app that wrote it.

use jiff::civil::Date;

use crate::document::slots::Dict;
use crate::document::{More, Part, Task};
use crate::formats::shared::{Item, Syntax, Unknown, html, plain, set_slot, with_newlines};

const HTML: html::Dialect =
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
const LINK: [&str; 4] = ["url", "_url", "xmlUrl", "htmlUrl"];
/// The other attributes that hold a fact, a style or an app's bookkeeping. Mubu repeats its texts as HTML.
const KNOWN: [&str; 19] = [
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
    let others = outline.children().filter(|child| child.name() != "outline");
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

    pub fn slots(self, outline: Item<'_>) -> Dict {
        let first = |names: &[&str]| {
            let mut values = names.iter().filter_map(|name| outline.attribute_as_written(name));
            with_newlines(&values.find(|value| !value.is_empty()).unwrap_or_default())
        };
        let (mut slots, categories) = (Dict::default(), first(&["category"]));
        let mut tags: Vec<_> = categories
            .split(',')
            .map(|name| name.trim().trim_start_matches('/').to_owned())
            .collect();
        let [title, note] = match self {
            Self::NoteCase => [first(&["title"]), first(&["_note", "note", "text"])],
            _ => [first(&TITLE), first(&NOTE)],
        };
        let link = first(&LINK);
        plain::set_more(&mut slots, &columns(outline, &[&title, &note, &link]));
        for (part, raw) in [(Part::Title, title), (Part::Note, note)] {
            let (text, marks) = match self {
                Self::Workflowy => {
                    let rich = HTML.read(&raw);
                    (rich.text, rich.marks)
                }
                _ => (raw.clone(), Vec::new()),
            };
            if part == Part::Title && matches!(self, Self::Workflowy | Self::Dynalist) {
                tags.extend(text.split_whitespace().filter_map(tag));
                tags.extend(self.date(&raw).map(|date| format!("due:{date}")));
            }
            plain::set_text(&mut slots, part, &text, &marks);
        }
        set_slot(&mut slots, plain::TAGS, &tags.join("\n"));
        set_slot(&mut slots, plain::URL, &link);
        set_slot(&mut slots, plain::TASK, task(outline).map_or("", Task::word));
        slots
    }

    fn date(self, title: &str) -> Option<Date> {
        if self == Self::Dynalist {
            return title.split_once("!(")?.1.get(..10)?.parse().ok();
        }
        let tree = Syntax::Xml.parse(&title[title.find("<time ")?..]).ok()?;
        let [year, month, day] =
            ["startYear", "startMonth", "startDay"].map(|name| tree.root().attribute(name));
        Date::new(year?.parse().ok()?, month?.parse().ok()?, day?.parse().ok()?).ok()
    }
}

/// The tag that a word such as `#home` or `@ana` stands for.
fn tag(word: &str) -> Option<String> {
    let rest = word.strip_prefix(['#', '@'])?;
    let name = rest.split(|c: char| !c.is_alphanumeric() && c != '-' && c != '_').next()?;
    let sign = if word.starts_with('@') { "@" } else { "" };
    name.contains(char::is_alphabetic).then(|| format!("{sign}{name}"))
}

fn task(outline: Item<'_>) -> Option<Task> {
    let has = |signs: &[(&str, &str)]| signs.iter().any(|(name, value)| outline.has(name, value));
    if has(&[
        ("_status", "checked"),
        ("_complete", "true"),
        ("complete", "true"),
        ("checked", "true"),
    ]) {
        return Some(Task::Done);
    }
    has(&[
        ("_status", "unchecked"),
        ("_status", "indeterminate"),
        ("checkbox", "true"),
        ("checked", "false"),
    ])
    .then_some(Task::Todo)
}
