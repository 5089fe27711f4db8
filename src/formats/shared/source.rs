//! Changing one part of an element or a value, and leaving the rest of its text as it is.

use std::ops::Range;

use super::{Item, LEAD, SOURCE, Syntax, holes, json, slot, xml};
use crate::document::slots::Dict;
use crate::document::{Error, Result};

pub struct Source {
    syntax: Syntax,
    pub text: String,
    /// The line break and the indent before a new element, where no other shows what is usual.
    lead: String,
}

impl Source {
    pub fn new(syntax: Syntax, text: impl Into<String>) -> Self {
        Self { syntax, text: text.into(), lead: String::new() }
    }

    pub fn of(syntax: Syntax, slots: &Dict) -> Self {
        let lead = slot(slots, LEAD);
        let lead = if syntax == Syntax::Xml { &lead[lead.trim_end().len()..] } else { "" };
        Self { lead: lead.into(), ..Self::new(syntax, slot(slots, SOURCE)) }
    }

    pub fn lead(&self) -> &str {
        &self.lead
    }

    pub fn save_in(self, slots: &mut Dict) {
        super::set_slot(slots, SOURCE, &self.text);
    }

    pub fn read<T>(&self, read: impl FnOnce(Item<'_>) -> T) -> Result<T> {
        Ok(read(self.syntax.parse(&self.text)?.root()))
    }

    pub fn get(&self, path: &[&str]) -> Option<String> {
        self.read(|root| root.get(path).map(String::from)).ok()?
    }

    fn splice(
        &mut self,
        path: &[&str],
        new: impl FnOnce(Item<'_>) -> Result<(Range<usize>, String)>,
    ) -> Result<()> {
        if let Some((range, text)) = self.read(|root| root.at(path).map(new))?.transpose()? {
            self.text.replace_range(range, &text);
        }
        Ok(())
    }

    /// Sets or removes the text at the end of a path, as [`Item::get`] reads it.
    pub fn put(&mut self, path: &[&str], text: Option<&str>) -> Result<()> {
        let Some((&last, parents)) = path.split_last() else { return Ok(()) };
        if text.is_some() && self.get(path).as_deref() == text {
            return Ok(());
        }
        match (self.syntax, last.strip_prefix('@')) {
            (Syntax::Json, key) => {
                let path = [parents, &[key.unwrap_or(last)]].concat();
                self.put_item(&path, text.map(json::quoted).as_deref())
            }
            (Syntax::Xml, Some(name)) => {
                text.map_or(Ok(()), |_| self.make(parents, "{}"))?;
                self.splice(parents, |item| {
                    let opening = item.span().start..item.inner_span().start;
                    Ok((opening, xml::with_attribute(item.opening(), name, text)?))
                })
            }
            (Syntax::Xml, None) => {
                let Some(text) = text else { return self.put_item(path, None) };
                self.make(path, "")?;
                self.splice(path, |item| Ok((item.span(), with_inner(item, &xml::escape(text)?))))
            }
        }
    }

    /// Sets or removes a whole element, or a value of JSON, which is given without its key.
    pub fn put_item(&mut self, path: &[&str], raw: Option<&str>) -> Result<()> {
        let Some((&name, parents)) = path.split_last() else { return Ok(()) };
        let mut new = raw.map(|raw| match self.syntax {
            Syntax::Xml => raw.to_owned(),
            Syntax::Json => format!("{}:{raw}", json::quoted(name)),
        });
        let is_there = self.read(|root| root.at(path).is_some())?;
        if !is_there {
            return new.map_or(Ok(()), |new| {
                self.make(parents, "{}").and_then(|()| self.append(parents, &[new]))
            });
        }
        self.change(parents, |item| if item.name() == name { Ok(new.take()) } else { keep(item) })
    }

    /// Makes what is missing of a path. In JSON its end is `empty`, and replaces another kind of value.
    pub fn make(&mut self, path: &[&str], empty: &str) -> Result<()> {
        let Some(name) = path.last() else { return Ok(()) };
        let fits = |item: Item<'_>| {
            item.syntax() == Syntax::Xml
                || empty.ends_with(item.closing()) && !item.closing().is_empty()
        };
        match (self.read(|root| root.at(path).is_some_and(fits))?, self.syntax) {
            (true, _) => Ok(()),
            (false, Syntax::Xml) => self.put_item(path, Some(&format!("<{name}/>"))),
            (false, Syntax::Json) => self.put_item(path, Some(empty)),
        }
    }

    /// Replaces or removes each child of the item at the end of a path.
    pub fn change(
        &mut self,
        path: &[&str],
        mut new: impl FnMut(Item<'_>) -> Result<Option<String>>,
    ) -> Result<()> {
        let syntax = self.syntax;
        self.splice(path, |parent| {
            let (mut text, mut end) = (String::new(), parent.inner_span().start);
            for (lead, child) in parent.led_children() {
                end = child.span().end;
                match (new(child)?, syntax) {
                    (None, Syntax::Json) => {}
                    (None, Syntax::Xml) => text.push_str(lead.trim_end()),
                    (Some(raw), Syntax::Json) if text.is_empty() => {
                        text = lead.replace(',', "") + &raw
                    }
                    (Some(raw), _) => text.extend([lead, &raw]),
                }
            }
            text.push_str(parent.slice(end..parent.inner_span().end));
            let was_emptied = text.trim().is_empty() && parent.children().next().is_some();
            if syntax == Syntax::Xml && was_emptied {
                return Ok((parent.span(), format!("{}/>", xml::unclosed(parent.opening()))));
            }
            Ok((parent.inner_span(), text))
        })
    }

    pub fn remove(&mut self, path: &[&str], goes: impl Fn(Item<'_>) -> bool) -> Result<()> {
        self.change(path, |item| if goes(item) { Ok(None) } else { keep(item) })
    }

    /// Removes the item at the end of a path if it has no children.
    pub fn prune(&mut self, path: &[&str]) -> Result<()> {
        let is_empty = |item: Item<'_>| item.children().next().is_none();
        match self.read(|root| root.at(path).is_some_and(is_empty))? {
            true => self.put_item(path, None),
            false => Ok(()),
        }
    }

    /// Adds children to the item at the end of a path: before its holes, or else last.
    pub fn append(&mut self, path: &[&str], new: &[String]) -> Result<()> {
        if new.is_empty() {
            return Ok(());
        }
        let (syntax, own_lead) = (self.syntax, self.lead.clone());
        self.splice(path, |parent| {
            let last =
                parent.led_children().take_while(|(_, child)| !holes::is_hole(*child)).last();
            let lead = last.map(|(lead, _)| &lead[lead.trim_end().len()..]);
            // Freeplane puts some elements right after the start tag, on its line.
            let lead = lead.filter(|lead| !lead.is_empty()).unwrap_or(&own_lead);
            let mut text = String::new();
            for raw in new {
                let has_comma = syntax == Syntax::Json && (last.is_some() || !text.is_empty());
                let lead = if holes::starts_with_hole(raw) { "" } else { lead };
                text.extend([if has_comma { "," } else { "" }, lead, raw]);
            }
            if syntax == Syntax::Json && parent.closing().is_empty() {
                return Err(Error::damaged(format!(
                    "{:?} is neither a list nor an object",
                    parent.name()
                )));
            } else if parent.closing().is_empty() {
                return Ok((parent.span(), with_inner(parent, &(text + &own_lead))));
            }
            let at = last.map_or(parent.inner_span().start, |(_, child)| child.span().end);
            Ok((at..at, text))
        })
    }

    /// Makes the item at the end of a path a list of just these, or removes it if there are none.
    pub fn put_list(&mut self, path: &[&str], items: &[String]) -> Result<()> {
        if items.is_empty() {
            return self.put_item(path, None);
        }
        self.make(path, "[]")?;
        self.remove(path, |_| true)?;
        self.append(path, items)
    }

    /// Edits each child of the item at the end of a path that is picked, as a source of its own.
    pub fn edit_each(
        &mut self,
        path: &[&str],
        picks: impl Fn(Item<'_>) -> bool,
        mut edit: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.change(path, |item| {
            let mut source = Self::new(item.syntax(), item.raw());
            if picks(item) {
                edit(&mut source)?;
            }
            Ok(Some(source.text))
        })
    }
}

fn keep(item: Item<'_>) -> Result<Option<String>> {
    Ok(Some(item.raw().into()))
}

/// An element with other content.
fn with_inner(element: Item<'_>, inner: &str) -> String {
    format!("{}>{inner}</{}>", xml::unclosed(element.opening()), element.name())
}
