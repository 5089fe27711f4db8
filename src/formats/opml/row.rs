//! Changing what a row says, in its file's dialect.

use super::OTHER_FORMAT;
use super::dialect::{Dialect, HTML, ID, LINK, TASKS};
use crate::document::format::Fact;
use crate::document::slots::Dict;
use crate::document::{Document, Error, Mark, Node, NodeId, Part, Result, TagId, Task};
use crate::formats::shared::{Item, Source, Syntax, marks, nesting};

pub struct Row<'a> {
    document: &'a Document,
    dialect: Dialect,
    source: Source,
}

impl<'a> Row<'a> {
    pub fn edit(
        document: &'a Document,
        slots: &mut Dict,
        change: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let (dialect, source) = (Dialect::in_slots(slots), Source::of(Syntax::Xml, slots));
        let mut row = Self { document, dialect, source };
        change(&mut row)?;
        row.dialect.save_in(slots);
        row.source.save_in(slots);
        Ok(())
    }

    fn read<T>(&self, read: impl FnOnce(Dialect, Item<'_>) -> T) -> Result<T> {
        self.source.read(|row| read(self.dialect, row))
    }

    fn put(&mut self, name: &str, value: Option<&str>) -> Result<()> {
        self.source.put(&[&format!("@{name}")], value)
    }

    fn refusal(&self, what: impl Into<String>, hint: &'static str) -> Error {
        self.document.capabilities().refusal(what, hint)
    }

    pub fn set(&mut self, fact: Fact<'_>, model: &Node) -> Result<()> {
        match fact {
            Fact::Id(id) => self.set_id(id),
            Fact::Text(part, text) => {
                let (old, own) =
                    super::dialect::read(&model.slots, |dialect, row| dialect.text(row, part))?;
                self.set_text(part, text, &marks::carried(&old, &own, text))
            }
            Fact::Task(task) => self.set_task(task),
            Fact::Tags(tags) => self.set_tags(tags),
            Fact::Image(_) | Fact::ImageOfModel(_) => Err(self.refusal("images", OTHER_FORMAT)),
        }
    }

    pub fn set_id(&mut self, id: NodeId) -> Result<()> {
        self.put(ID, Some(&format!("{:032x}", id.bits())))
    }

    /// Only Workflowy has marks within a text.
    pub fn set_text(&mut self, part: Part, text: &str, marks: &[Mark]) -> Result<()> {
        let (old, names) =
            (self.read(|dialect, row| dialect.raw(row, part))?, self.dialect.names(part));
        let raw = if self.dialect == Dialect::Workflowy {
            HTML.inline(&old, text, marks)?
        } else {
            text.into()
        };
        let old_date = self.read(Dialect::date)?;
        // Some apps have the text in two attributes.
        let has_it = |name: &&str| {
            !old.is_empty()
                && self.read(|_, row| super::dialect::value(row, name) == old) == Ok(true)
        };
        let mut holders: Vec<_> = names.iter().copied().filter(has_it).collect();
        holders.extend(holders.is_empty().then_some(names[0]));
        for name in holders {
            let is_needed = !raw.is_empty() || ["text", "title"].contains(&name);
            self.put(name, is_needed.then_some(&*raw))?;
        }
        // Mubu would show its own copy of the old text.
        self.put(if part == Part::Title { "_mubu_text" } else { "_mubu_note" }, None)?;
        if self.read(|dialect, row| dialect.text(row, part).0)? != text {
            let hint = "write some text, since a column of the row would otherwise be taken for it";
            return Err(self.refusal("that text in this row", hint));
        }
        // Workflowy's date is markup, which can be lost although its words stay.
        let words = old.split_once("</time>").and_then(|(before, _)| before.rsplit('>').next());
        let old_date = old_date.filter(|_| words.is_some_and(|words| text.contains(words)));
        match old_date.filter(|_| !raw.contains("<time ")) {
            Some(tag) if part == Part::Title => {
                let mut tags = self.read(Dialect::facts)?.tags.into_vec();
                tags.push(tag.into());
                self.set_tags(&tags)
            }
            _ => Ok(()),
        }
    }

    pub fn set_marks(&mut self, part: Part, text: &str, marks: &[Mark]) -> Result<()> {
        if self.dialect == Dialect::Workflowy {
            self.set_link(None).and_then(|()| self.set_text(part, text, marks))
        } else {
            let (all, rest) = marks::split(text, marks, self.document.capabilities())?;
            if part == Part::Note || all.is_bold || all.is_italic || !rest.is_empty() {
                return Err(self.refusal("bold, italics, or a link in a note", OTHER_FORMAT));
            }
            self.set_link(all.link.as_deref())
        }
    }

    fn set_link(&mut self, link: Option<&str>) -> Result<()> {
        let own = LINK.into_iter().find(|name| self.source.get(&[&format!("@{name}")]).is_some());
        self.put(own.unwrap_or(LINK[0]), link)?;
        match self.source.get(&["@type"]).as_deref() {
            None | Some("link") if own.is_none_or(|name| name == LINK[0]) => {
                self.put("type", link.map(|_| "link"))
            }
            _ => Ok(()),
        }
    }

    fn set_task(&mut self, task: Option<Task>) -> Result<()> {
        let has_checked = self.source.get(&["@checked"]).is_some();
        let new: &[_] = match (task, self.dialect) {
            (None, _) => &[],
            (Some(Task::Doing | Task::Dropped), _) => {
                return Err(self.refusal("`doing` and `dropped`", OTHER_FORMAT));
            }
            (Some(Task::Todo), _) if has_checked => &[("checked", "false")],
            (Some(Task::Done), _) if has_checked => &[("checked", "true")],
            (Some(Task::Todo), Dialect::Dynalist) => &[("checkbox", "true")],
            (Some(Task::Done), Dialect::Dynalist) => &[("checkbox", "true"), ("complete", "true")],
            (Some(Task::Done), Dialect::Workflowy) => &[("_complete", "true")],
            (Some(Task::Todo), _) => &[("_status", "unchecked")],
            (Some(Task::Done), _) => &[("_status", "checked")],
        };
        let value = |name: &str| new.iter().find(|(own, _)| *own == name).map(|(_, value)| *value);
        TASKS.into_iter().try_for_each(|(name, ..)| self.put(name, value(name)))
    }

    fn set_tags(&mut self, tags: &[TagId]) -> Result<()> {
        let in_title = self.read(Dialect::tags_in_title)?;
        if let Some(tag) = in_title.iter().find(|tag| !tags.iter().any(|own| **own == **tag)) {
            return Err(self.refusal(
                format!("a change of the tag {tag:?}, which is part of the title"),
                "take it out of the title first",
            ));
        } else if tags.iter().any(|tag| tag.contains(',') || tag.starts_with('/')) {
            return Err(
                self.refusal("a tag that has a comma or starts with a slash", "name it otherwise")
            );
        }
        let old = self.source.get(&["@category"]).unwrap_or_default();
        let as_stored = |tag: &TagId| {
            let mut stored = old.split(',').map(str::trim);
            stored.find(|own| own.trim_start_matches('/') == &**tag).unwrap_or(tag).to_owned()
        };
        let others = tags.iter().filter(|tag| !in_title.iter().any(|own| **own == ***tag));
        let list = others.map(as_stored).collect::<Vec<_>>().join(",");
        self.put("category", (!list.is_empty()).then_some(&*list))
    }

    /// Has a row from another file say the same in this one.
    pub fn translate(&mut self, dialect: Dialect) -> Result<()> {
        if dialect == self.dialect {
            return Ok(());
        }
        let (facts, parts) = (self.read(Dialect::facts)?, [Part::Title, Part::Note]);
        let texts = self.read(|dialect, row| parts.map(|part| dialect.text(row, part)))?;
        let names = parts.map(|part| self.dialect.names(part));
        names.concat().into_iter().try_for_each(|name| self.put(name, None))?;
        self.dialect = dialect;
        for (part, (text, marks)) in parts.into_iter().zip(texts) {
            self.set_text(part, &text, &marks)?;
        }
        self.set_task(facts.task)?;
        let mut tags = facts.tags.into_vec();
        tags.extend(self.read(Dialect::tags_in_title)?.into_iter().map(Into::into));
        self.set_tags(&tags)
    }

    /// Fits the row to its children, once all the edits of a change are made.
    pub fn settle(&mut self, node: &Node) -> Result<()> {
        // The file would no longer be known as NoteCase's, and its notes would be taken for titles.
        if self.dialect == Dialect::NoteCase && node.title().is_empty() {
            return Err(self.refusal("an empty title in NoteCase's dialect", "give it a title"));
        }
        nesting::fit_hole(&mut self.source, &[], !node.is_leaf())
    }
}
