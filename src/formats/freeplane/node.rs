//! What the element of a node says, and changing that.

use super::{clones, edit, more, stored, text};
use crate::document::format::Fact;
use crate::document::slots::Dict;
use crate::document::{Document, Facts, Look, Node, Part, Result, Style, Task};
use crate::formats::shared::{self, Item, SOURCE, Source, Syntax, slot, xml};

/// The icons that stand for tasks. The first of each state is the one that is written.
const TASKS: [(&str, Task); 5] = [
    ("button_ok", Task::Done),
    ("checked", Task::Done),
    ("button_cancel", Task::Dropped),
    ("hourglass", Task::Doing),
    ("unchecked", Task::Todo),
];

/// Reads the element that has a node's content, which for a clone is its original.
pub fn read<T>(slots: &Dict, read: impl FnOnce(Item<'_>) -> T) -> Result<T> {
    Ok(read(Syntax::Xml.parse(slot(slots, clones::content_key(slots)))?.root()))
}

/// An attribute of the node's own element.
pub fn own(slots: &Dict, name: &str) -> Option<String> {
    Syntax::Xml.parse(slot(slots, SOURCE)).ok()?.root().attribute(name).map(String::from)
}

pub fn is_hook(element: Item<'_>, name: &str) -> bool {
    element.name() == "hook" && element.has("NAME", name)
}

pub fn has_hook(node: &Node, name: &str) -> bool {
    let source = slot(&node.slots, SOURCE);
    let has = |root: Item<'_>| root.children().any(|child| is_hook(child, name));
    source.contains(name) && Syntax::Xml.parse(source).is_ok_and(|tree| has(tree.root()))
}

pub fn is_left(node: &Node) -> bool {
    own(&node.slots, "POSITION").is_some_and(|side| side.ends_with("left"))
}

pub fn task_of(icon: Item<'_>) -> Option<Task> {
    let name = icon.attribute("BUILTIN").filter(|_| icon.name() == "icon")?;
    TASKS.iter().find(|(known, _)| *known == name).map(|&(_, task)| task)
}

pub fn facts(slots: &Dict) -> Result<Facts> {
    let is_clone = clones::is_clone(slots);
    read(slots, |element| {
        let id = if is_clone { own(slots, "ID").map(Into::into) } else { element.attribute("ID") };
        let (title, note) = (text::title(element), text::note(element));
        let in_title =
            text::link(element).into_iter().chain(title.links()).map(|url| (Part::Title, url));
        Facts {
            stored_id: id.as_deref().unwrap_or_default().into(),
            urls: in_title.chain(note.links().map(|url| (Part::Note, url))).collect(),
            title: title.text.into(),
            note: note.text.into(),
            // An icon is added after those that are there, so the last is the latest.
            task: element.children().filter_map(task_of).last(),
            tags: shared::tags(element.attribute("TAGS").unwrap_or_default().lines()),
            image: None,
            plan: None,
        }
    })
}

/// Changes the element that has a node's content.
fn edit_content(slots: &mut Dict, change: impl FnOnce(&mut Source) -> Result<()>) -> Result<()> {
    let (key, mut source) = (clones::content_key(slots), Source::of(Syntax::Xml, slots));
    source.text = slot(slots, key).into();
    change(&mut source)?;
    shared::set_slot(slots, key, &source.text);
    Ok(())
}

pub fn set(slots: &mut Dict, fact: Fact<'_>, model: &Node) -> Result<()> {
    match fact {
        Fact::Id(id) => edit(slots, |source| source.put(&["@ID"], Some(&stored(id)))),
        Fact::Text(Part::Title, title) => {
            edit_content(slots, |source| {
                text::set_title(source, title)?;
                // A title that comes back brings its link.
                match read(&model.slots, |element| element.attribute("LINK").map(String::from))? {
                    link if title == model.title() => source.put(&["@LINK"], link.as_deref()),
                    _ => Ok(()),
                }
            })
        }
        Fact::Text(Part::Note, note) => {
            let old = read(&model.slots, |element| {
                text::note_element(element).map(|old| old.raw().to_owned())
            })?;
            edit_content(slots, |source| text::set_note(source, old.as_deref(), note, None))
        }
        Fact::Task(task) => edit_content(slots, |source| set_task(source, task)),
        Fact::Tags(tags) => edit_content(slots, |source| {
            source.put(&["@TAGS"], (!tags.is_empty()).then(|| tags.join("\n")).as_deref())
        }),
        Fact::Image(_) | Fact::ImageOfModel(_) => Ok(()),
    }
}

fn set_task(source: &mut Source, task: Option<Task>) -> Result<()> {
    let old = source.read(|element| element.children().filter_map(task_of).last())?;
    if old == task {
        return Ok(());
    }
    let name = TASKS.iter().find(|(_, known)| Some(*known) == task).map(|(name, _)| *name);
    let mut icon = name.map(|name| xml::element("icon", &[("BUILTIN", name)])).transpose()?;
    source.change(&[], |child| {
        Ok(task_of(child).map_or(Some(child.raw().into()), |_| icon.take()))
    })?;
    source.append(&[], icon.as_slice())
}

pub fn look(slots: &Dict) -> Result<Look> {
    let is_folded = own(slots, "FOLDED").is_some_and(|folded| folded == "true");
    read(slots, |element| {
        let colour = |path: &[&str]| shared::colour(&element.get(path)?);
        let [branch, fill, ink] =
            [&["edge", "@COLOR"][..], &["@BACKGROUND_COLOR"], &["@COLOR"]].map(colour);
        Look { branch, fill, ink, is_folded }
    })
}

pub fn restyle(document: &Document, node: &Node, style: &Style) -> Result<Dict> {
    let mut slots = node.slots.clone();
    match style {
        Style::Folded(is_folded) => {
            edit(&mut slots, |source| source.put(&["@FOLDED"], is_folded.then_some("true")))?;
        }
        Style::Colour(colour) => edit_content(&mut slots, |source| {
            source.put(&["edge", "@COLOR"], colour.map(|colour| colour.hex()).as_deref())?;
            source.remove(&[], |child| child.raw() == "<edge/>")
        })?,
        Style::Marks(Part::Title, marks) => edit_content(&mut slots, |source| {
            text::mark_title(source, node.title(), marks, document.capabilities())
        })?,
        Style::Marks(Part::Note, marks) => edit_content(&mut slots, |source| {
            let old = source
                .read(|element| text::note_element(element).map(|old| old.raw().to_owned()))?;
            text::set_note(source, old.as_deref(), node.note(), Some(marks))
        })?,
    }
    Ok(slots)
}

/// Whether a node without text has nothing else either.
pub fn is_blank(node: &Node) -> bool {
    let is_bare = |element: Item<'_>| {
        let says_more = ["TAGS", "LINK"].iter().any(|name| element.attribute(name).is_some());
        !says_more && more::of_element(element).is_empty() && element.at(&["icon"]).is_none()
    };
    read(&node.slots, is_bare).unwrap_or_default()
}
