//! What a node says, and changing that.

use super::{MonkeyMap, OTHER_FORMAT, stored};
use crate::document::format::Fact;
use crate::document::merge::Extra;
use crate::document::slots::Dict;
use crate::document::{Document, Facts, More, Part, Result, Task};
use crate::formats::shared::{
    self, Item, SOURCE, Syntax, Unknown, json, set_slot, slot, with_newlines,
};

/// The slot with the text of a node's own file.
pub const NOTE: &str = "note";
/// The keys of a node and of its `data` that hold a fact, a position or the app's bookkeeping.
const IGNORED: &str =
    "id position measured selected dragging resizing data label details hasDetails task tags";
const STYLES: &str = "type width height style zIndex color shape collapsed";

fn is_among(name: &str, names: &str) -> bool {
    names.split(' ').any(|own| own == name)
}

pub fn read<T>(slots: &Dict, key: &str, read: impl FnOnce(Item<'_>) -> T) -> Result<T> {
    Ok(read(Syntax::Json.parse(slot(slots, key))?.root()))
}

pub fn get(slots: &Dict, key: &str, path: &[&str]) -> Option<String> {
    read(slots, key, |item| item.get(path).map(String::from)).ok()?
}

pub fn has_details(slots: &Dict) -> bool {
    slot(slots, SOURCE).contains("true")
        && get(slots, SOURCE, &["data", "hasDetails"]).is_some_and(|has| has == "true")
}

/// Whether the app would read a note for this ID.
pub fn names_a_file(id: &str) -> bool {
    (1..200).contains(&id.len()) && !id.contains(['/', '\\', '\0']) && !id.contains("..")
}

pub fn facts(slots: &Dict) -> Result<Facts> {
    read(slots, SOURCE, |node| {
        let data = |key: &str| node.get(&["data", key]).unwrap_or_default();
        let filed = slots.text(NOTE).map(|text| text.trim_start_matches('\u{feff}'));
        Facts {
            stored_id: (&*node.get(&["id"]).unwrap_or_default()).into(),
            title: with_newlines(&data("label")).into(),
            note: with_newlines(filed.unwrap_or(&data("details"))).into(),
            task: Task::ALL.into_iter().find(|task| task.word() == data("task")),
            tags: shared::tags(node.list(&["data", "tags"]).filter_map(Item::text)),
            ..Facts::default()
        }
    })
}

/// The keys that hold no fact, each with its path.
fn others<'a>(node: Item<'a>) -> impl Iterator<Item = (String, Item<'a>)> {
    let own = node.children().map(|item| (item.name().to_owned(), item));
    let of_data = node.list(&["data"]).map(|item| (format!("data/{}", item.name()), item));
    own.chain(of_data).filter(|(_, item)| !is_among(item.name(), IGNORED))
}

pub fn more(slots: &Dict) -> Vec<More> {
    let unknown = |node: Item<'_>| {
        let items =
            others(node).map(|(_, item)| item).filter(|item| !is_among(item.name(), STYLES));
        items.filter_map(|item| Unknown::Item(item).more(item.name(), &[])).collect()
    };
    read(slots, SOURCE, unknown).unwrap_or_default()
}

pub fn extras(slots: &Dict) -> Vec<Extra> {
    let extra = |(name, item): (String, Item<'_>)| {
        let value: String = item.slice(item.value_span()).split_ascii_whitespace().collect();
        Extra { name, value: value.as_str().into(), is_style: is_among(item.name(), STYLES) }
    };
    read(slots, SOURCE, |node| others(node).map(extra).collect()).unwrap_or_default()
}

impl MonkeyMap {
    /// A merge may take a node's note from one side and its JSON from the other, which must then say so.
    pub(super) fn follow_notes(self, document: &mut Document, before: &Document) -> Result<()> {
        let pairs = document.touched_since(before).filter_map(|touch| touch.old.zip(touch.new));
        let changed = pairs.filter(|(old, new)| old.slots.get(NOTE) != new.slots.get(NOTE));
        for new in changed.map(|(_, new)| new.clone()).collect::<Vec<_>>() {
            let mut slots = new.slots.clone();
            self.set_fact(document, &mut slots, Fact::Text(Part::Note, new.note()))?;
            document.rewrite(new.id, slots)?;
        }
        Ok(())
    }

    pub(super) fn take_key(self, slots: &mut Dict, from: &Dict, name: &str) -> Result<()> {
        let path = name.strip_prefix("data/").map_or_else(|| vec![name], |key| vec!["data", key]);
        let raw = read(from, SOURCE, |node| {
            node.at(&path).map(|item| item.slice(item.value_span()).to_owned())
        })?;
        self.edit(slots, SOURCE, |source| source.put_item(&path, raw.as_deref()))
    }

    pub(super) fn set_fact(
        self,
        document: &Document,
        slots: &mut Dict,
        fact: Fact<'_>,
    ) -> Result<()> {
        let refusal = |what, hint| Err(document.capabilities().refusal(what, hint));
        let mut put = |path: &[&str], text: Option<&str>| {
            self.edit(slots, SOURCE, |source| source.put(path, text))
        };
        match fact {
            Fact::Id(id) => put(&["id"], Some(&stored(id))),
            Fact::Text(Part::Title, title) => put(&["data", "label"], Some(title)),
            Fact::Text(Part::Note, note) if self == Self::File => {
                put(&["data", "details"], Some(note).filter(|note| !note.is_empty()))
            }
            Fact::Text(Part::Note, note) => {
                put(&["data", "details"], None)?;
                if !names_a_file(&facts(slots)?.stored_id) {
                    return refusal(
                        "a note on a node whose ID cannot name a file",
                        "put it on a new node",
                    );
                }
                set_slot(slots, NOTE, note);
                let has_details = (!note.is_empty()).to_string();
                self.edit(slots, SOURCE, |source| {
                    source.put_item(&["data", "hasDetails"], Some(&has_details))
                })
            }
            Fact::Task(task) => put(&["data", "task"], task.map(Task::word)),
            Fact::Tags(tags) => {
                let tags: Vec<_> = tags.iter().map(|tag| json::quoted(tag)).collect();
                self.edit(slots, SOURCE, |source| source.put_list(&["data", "tags"], &tags))
            }
            Fact::Image(_) | Fact::ImageOfModel(_) => refusal("images", OTHER_FORMAT),
        }
    }
}
