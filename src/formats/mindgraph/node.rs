//! What the file of a node says, and changing that.

use jiff::civil::Time;
use jiff::tz::TimeZone;

use super::page::{Field, Page, quoted};
use super::{EDGES, OTHER_FORMAT, ulid};
use crate::document::format::Fact;
use crate::document::merge::Extra;
use crate::document::slots::Dict;
use crate::document::{Deadline, Document, Error, Facts, More, Part, Result, TagId, Task};
use crate::formats::shared::{self, SOURCE, slot};

/// The slot with the name of a node's file, without its extension.
pub const SLUG: &str = "slug";
/// The keys, beside the edges, that hold a fact or the app's bookkeeping.
const KNOWN: [&str; 8] =
    ["id", "title", "status", "due", "assignee", "completed", "created", "updated"];

pub fn page(slots: &Dict) -> Result<Page<'_>> {
    Page::of(slot(slots, SOURCE)).ok_or_else(|| Error::damaged("a node has no front matter"))
}

pub fn edit(slots: &mut Dict, change: impl FnOnce(&Page<'_>) -> String) -> Result<()> {
    let text = change(&page(slots)?);
    shared::set_slot(slots, SOURCE, &text);
    Ok(())
}

pub fn put(slots: &mut Dict, key: &str, value: Option<&str>) -> Result<()> {
    if page(slots)?.text(key).as_deref() == value {
        return Ok(());
    }
    edit(slots, |page| {
        page.with_lines(key, value.map(|value| format!("{key}: {}", quoted(value))).as_deref())
    })
}

fn due(page: &Page<'_>) -> Option<Deadline> {
    let text = page.text("due")?;
    Deadline::parse(&text).or_else(|| text.parse().ok().map(Deadline::at))
}

pub fn facts(slots: &Dict) -> Result<Facts> {
    let page = page(slots)?;
    let is =
        |key: &str, word: &str| page.text(key).is_some_and(|own| own.eq_ignore_ascii_case(word));
    let task = Task::ALL.into_iter().find(|task| is("status", task.word()));
    let assignee = page.text("assignee").filter(|name| !name.trim().is_empty());
    let assignee = assignee.map(|name| format!("@{}", name.trim().trim_start_matches('@')));
    Ok(Facts {
        stored_id: page.text("id").unwrap_or_default().into(),
        title: page.text("title").unwrap_or_else(|| slot(slots, SLUG).replace('-', " ")).into(),
        note: page.note().into(),
        // What is archived is in no queue and blocks nothing.
        task: task.map(
            |task| if task.is_open() && is("archived", "true") { Task::Dropped } else { task },
        ),
        tags: shared::tags(
            assignee.into_iter().chain(due(&page).map(|due| Deadline::tag_name(&due.to_string()))),
        ),
        ..Facts::default()
    })
}

fn others<'a>(page: &'a Page<'a>) -> impl Iterator<Item = &'a Field<'a>> {
    page.fields.iter().filter(|field| !KNOWN.contains(&field.key) && !EDGES.contains(&field.key))
}

pub fn more(slots: &Dict) -> Vec<More> {
    let Ok(page) = page(slots) else { return Vec::new() };
    let no_date = page.field("due").filter(|_| due(&page).is_none());
    let said = others(&page).chain(no_date).map(|field| (field.key, field.values().join(", ")));
    let is_usual = |(key, value): &(&str, String)| {
        value.is_empty() || [("kind", "note"), ("archived", "false")].contains(&(key, value))
    };
    said.filter(|own| !is_usual(own))
        .map(|(key, value)| More::new("keys", format!("{key}: {value}")))
        .collect()
}

pub fn extras(slots: &Dict) -> Vec<Extra> {
    let Ok(page) = page(slots) else { return Vec::new() };
    let extra = |field: &Field<'_>| Extra {
        name: field.key.into(),
        value: field.values().join(",").as_str().into(),
        is_style: false,
    };
    others(&page).map(extra).collect()
}

pub fn set(document: &Document, slots: &mut Dict, fact: Fact<'_>) -> Result<()> {
    match fact {
        Fact::Id(id) => put(slots, "id", Some(&ulid::stored(id))),
        Fact::Text(Part::Title, title) if title.contains(['\n', '\r']) => Err(document
            .capabilities()
            .refusal("a title of several lines", "put the rest in the note")),
        Fact::Text(Part::Title, title) => put(slots, "title", Some(title)),
        Fact::Text(Part::Note, note) => edit(slots, |page| page.with_note(note)),
        Fact::Task(task) => {
            if task.is_none_or(Task::is_open) {
                put(slots, "completed", None)?;
            }
            if task.is_some_and(Task::is_open)
                && page(slots)?.text("archived").is_some_and(|own| own != "false")
            {
                put(slots, "archived", None)?;
            }
            put(slots, "status", task.map(Task::word))
        }
        Fact::Tags(tags) => set_tags(document, slots, tags),
        Fact::Image(_) | Fact::ImageOfModel(_) => {
            Err(document.capabilities().refusal("images", OTHER_FORMAT))
        }
    }
}

fn set_tags(document: &Document, slots: &mut Dict, tags: &[TagId]) -> Result<()> {
    let names: Vec<_> = tags
        .iter()
        .filter_map(|tag| tag.strip_prefix('@').filter(|name| !name.is_empty()))
        .collect();
    let deadlines: Vec<_> =
        tags.iter().filter_map(|tag| Deadline::parse(Deadline::text_in(tag)?)).collect();
    if names.len() > 1 || deadlines.len() > 1 || names.len() + deadlines.len() < tags.len() {
        return Err(document
            .capabilities()
            .refusal("tags other than one assignee and one deadline", "put the word in the note"));
    }
    let old = facts(slots)?.tags;
    if old.iter().find_map(|tag| tag.strip_prefix('@')) != names.first().copied() {
        put(slots, "assignee", names.first().copied())?;
    }
    let stored = |due: &Deadline| match TimeZone::system().to_timestamp(due.0) {
        Ok(instant) if due.0.time() != Time::MAX => instant.to_string(),
        _ => due.to_string(),
    };
    match deadlines.first() {
        new if new.copied() == due(&page(slots)?) => Ok(()),
        new => put(slots, "due", new.map(stored).as_deref()),
    }
}
