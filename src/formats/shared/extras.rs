//! The extras of a source: its attributes and children that hold no fact, each under a name.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::{Item, Source, Syntax, holes};
use crate::document::merge::Extra;
use crate::document::slots::Dict;
use crate::document::{More, Result};

/// How a format's source is divided into extras.
pub struct Extras {
    pub syntax: Syntax,
    /// The children that are lists, whose items are each an extra.
    pub lists: &'static [&'static str],
    /// The attributes that tell a child from others of its name.
    pub keys: &'static [&'static str],
    /// The names of what holds a fact, a position or the app's bookkeeping.
    pub ignored: &'static [&'static str],
    /// The names of what only says how something looks.
    pub styles: &'static [&'static str],
    /// Whether a child that goes by none of the ignored names holds a fact all the same.
    pub holds_a_fact: fn(Item<'_>) -> bool,
}

/// An extra as it is stored.
pub enum Unknown<'a> {
    Attribute(Cow<'a, str>),
    Item(Item<'a>),
}

impl Unknown<'_> {
    /// Its texts and values, but for those under the names in `bookkeeping`.
    pub fn words(&self, bookkeeping: &[&str]) -> String {
        match self {
            Self::Attribute(value) => value.to_string(),
            Self::Item(item) => item.words(bookkeeping),
        }
    }

    /// The same for something that mindfs has no name for. What is empty or switched off says nothing.
    pub fn more(&self, name: &str, bookkeeping: &[&str]) -> Option<More> {
        let words = self.words(bookkeeping);
        (!words.is_empty() && words != "false")
            .then(|| More::unknown(name.trim_start_matches('@'), words))
    }
}

/// An attribute that follows the order of a node's children, and so is no change of its own.
const RANGE: &str = "range";

impl Extras {
    pub fn of(&self, slots: &Dict) -> Vec<Extra> {
        let mut found = BTreeMap::<String, String>::new();
        // A source that cannot be read is refused when it is next edited.
        let _ = Source::of(self.syntax, slots).read(|root| {
            for name in root.attribute_names() {
                found.insert(format!("@{name}"), root.attribute(name).unwrap_or_default().into());
            }
            for (list, item) in self.items(root) {
                found.entry(self.name(list, item)).or_default().extend(self.value(item));
            }
        });
        found.retain(|name, _| !is_among(name, self.ignored) && !name.starts_with("@xmlns"));
        let extra = |(name, value): (String, String)| Extra {
            is_style: is_among(&name, self.styles),
            value: value.as_str().into(),
            name,
        };
        found.into_iter().map(extra).collect()
    }

    /// The extras that are no styles, each with its name.
    pub fn unknown<'a>(&self, root: Item<'a>) -> Vec<(String, Unknown<'a>)> {
        let is_unknown = |name: &str| {
            !is_among(name, self.ignored)
                && !is_among(name, self.styles)
                && !name.starts_with("@xmlns")
        };
        let attributes = root.attribute_names().into_iter().filter_map(|name| {
            let own = Some(format!("@{name}")).filter(|own| is_unknown(own))?;
            Some((own, Unknown::Attribute(root.attribute(name)?)))
        });
        let items = self
            .items(root)
            .into_iter()
            .map(|(list, item)| (self.name(list, item), Unknown::Item(item)));
        attributes.chain(items.filter(|(name, _)| is_unknown(name))).collect()
    }

    /// Gives `slots` the extra of this name as `from` has it, or takes it away if that has none.
    pub fn take(&self, slots: &mut Dict, from: &Dict, name: &str) -> Result<()> {
        let from = Source::of(self.syntax, from);
        let mut source = Source::of(self.syntax, slots);
        if name.starts_with('@') {
            source.put(&[name], from.get(&[name]).as_deref())?;
        } else {
            let list =
                self.lists.iter().copied().find(|list| name.starts_with(&format!("{list}/")));
            let path = Vec::from_iter(list);
            let is_it = |item: Item<'_>| self.is_extra(item) && self.name(list, item) == name;
            let items: Vec<String> = from.read(|root| {
                root.list(&path).filter(|&item| is_it(item)).map(|item| item.raw().into()).collect()
            })?;
            source.remove(&path, is_it)?;
            source.make(&path, "[]")?;
            source.append(&path, &items)?;
            source.prune(&path)?;
        }
        source.save_in(slots);
        Ok(())
    }

    fn is_extra(&self, item: Item<'_>) -> bool {
        holes::labels(item.raw()).next().is_none() && !(self.holds_a_fact)(item)
    }

    /// The children that are extras, each with the list that it is in.
    fn items<'a>(&self, root: Item<'a>) -> Vec<(Option<&'a str>, Item<'a>)> {
        let mut items = Vec::new();
        for child in root.children() {
            if self.lists.contains(&child.name()) {
                items.extend(child.children().map(|item| (Some(child.name()), item)));
            } else {
                items.push((None, child));
            }
        }
        items.retain(|&(_, item)| self.is_extra(item));
        items
    }

    fn name(&self, list: Option<&str>, item: Item<'_>) -> String {
        let key = self.keys.iter().find_map(|key| item.attribute(key));
        match (list, key) {
            (Some(list), key) => format!("{list}/{}", key.unwrap_or_default()),
            (None, Some(key)) if self.syntax == Syntax::Xml => format!("{}/{key}", item.name()),
            (None, _) => item.name().into(),
        }
    }

    /// Its text without white space, which each app lays out in its own way.
    fn value(&self, item: Item<'_>) -> Vec<char> {
        let range = item.attribute(RANGE).unwrap_or_default();
        let text = item.raw().replacen(&*range, "", 1);
        text.chars().filter(|c| !c.is_ascii_whitespace()).collect()
    }
}

/// Whether a name is one of these, or that of a child which one of these names. A `*` at the end stands for any rest.
fn is_among(name: &str, names: &[&str]) -> bool {
    let element = name.split('/').next().unwrap_or(name);
    names.iter().any(|own| match own.strip_suffix('*') {
        Some(start) => name.starts_with(start),
        None => own.eq_ignore_ascii_case(name) || *own == element,
    })
}
