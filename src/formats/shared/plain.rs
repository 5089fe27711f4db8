//! The slots of a node in a format that is never edited in place: just what the node says.

use crate::document::slots::{Dict, Value, dict};
use crate::document::{Facts, Mark, More, Part, Task};

use super::{marks, set_slot, slot};

pub const ID: &str = "id";
pub const TASK: &str = "task";
/// One a line.
pub const TAGS: &str = "tags";
/// A link for the whole node.
pub const URL: &str = "url";

/// A list of what else the node holds, each as its kind and then its text.
const MORE: &str = "more";

pub fn set_more(slots: &mut Dict, more: &[More]) {
    let texts: Vec<Value> =
        more.iter().flat_map(|more| [(&*more.kind).into(), (&*more.text).into()]).collect();
    slots.set_or_remove(MORE, (!texts.is_empty()).then(|| texts.into()));
}

pub fn more(slots: &Dict) -> Vec<More> {
    let pairs = slots.get(MORE).and_then(Value::as_list).unwrap_or_default().chunks_exact(2);
    pairs.filter_map(|pair| Some(More::new(pair[0].as_text()?, pair[1].as_text()?))).collect()
}

/// The slots of a text, and of its marks.
fn keys(part: Part) -> (&'static str, &'static str) {
    if part == Part::Title { ("title", "title marks") } else { ("note", "note marks") }
}

pub fn set_text(slots: &mut Dict, part: Part, text: &str, marks: &[Mark]) {
    let stored = |mark: &Mark| {
        let (start, end) = (mark.range.start as i64, mark.range.end as i64);
        let mut slots = dict!["start" => start, "end" => end, "bold" => mark.is_bold, "italic" => mark.is_italic];
        set_slot(&mut slots, URL, mark.link.as_deref().unwrap_or_default());
        Value::from(slots)
    };
    let (text_key, marks_key) = keys(part);
    set_slot(slots, text_key, text);
    let marks: Vec<_> = marks.iter().map(stored).collect();
    slots.set_or_remove(marks_key, (!marks.is_empty()).then(|| marks.into()));
}

pub fn marks(slots: &Dict, part: Part) -> Vec<Mark> {
    let read = |stored: &Value| {
        let stored = stored.as_dict()?;
        let [start, end] = ["start", "end"].map(|key| stored.get(key).and_then(Value::as_int));
        let [is_bold, is_italic] =
            ["bold", "italic"].map(|key| stored.get(key) == Some(&true.into()));
        let link = stored.text(URL).map(String::from);
        Some(Mark { range: start? as usize..end? as usize, is_bold, is_italic, link })
    };
    let (text_key, marks_key) = keys(part);
    let own = slots.get(marks_key).and_then(Value::as_list).unwrap_or_default();
    let link = slots.text(URL).filter(|_| part == Part::Title).map(String::from);
    let all = Mark { link, ..Mark::default() };
    marks::over_all(slot(slots, text_key), own.iter().filter_map(read).collect(), &all)
}

pub fn facts(slots: &Dict) -> Facts {
    let text = |key| slots.get(key).and_then(Value::to_text).unwrap_or_default();
    let links =
        |part| marks(slots, part).into_iter().filter_map(move |mark| Some((part, mark.link?)));
    let own = slots.text(URL).map(|url| (Part::Title, url.into()));
    Facts {
        stored_id: text(ID),
        title: text(keys(Part::Title).0),
        note: text(keys(Part::Note).0),
        urls: own.into_iter().chain(links(Part::Title)).chain(links(Part::Note)).collect(),
        task: Task::ALL.into_iter().find(|task| task.word() == slot(slots, TASK)),
        tags: super::tags(slot(slots, TAGS).lines()),
        image: None,
        plan: None,
    }
}
