//! Where the elements of XML, or the values of JSON, are in their text.

use std::borrow::Cow;
use std::ops::Range;

use super::{json, xml};
use crate::document::{Error, Result, limits};

/// Three for each level of nodes, and room for what is around and inside a node.
const MAX_NESTING: usize = 3 * limits::LEVELS + 100;
/// This bounds the memory that a file of nothing but empty items can take.
const MAX_ITEMS: usize = 25 * limits::NODES;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Syntax {
    Xml,
    Json,
}

/// Offsets into the text. An item's descendants follow it, up to the index `next`.
#[derive(Clone, Copy)]
struct Entry {
    start: u32,
    inner: u32,
    inner_end: u32,
    end: u32,
    next: u32,
}

pub struct Tree<'a> {
    pub(super) text: &'a str,
    syntax: Syntax,
    entries: Vec<Entry>,
    open: Vec<usize>,
}

/// An element, or a value with its key.
#[derive(Clone, Copy)]
pub struct Item<'a> {
    tree: &'a Tree<'a>,
    index: usize,
}

impl Syntax {
    /// Reads the first element or value of a text, which may have holes.
    pub fn parse(self, text: &str) -> Result<Tree<'_>> {
        if text.len() > 2 * limits::FILE_BYTES {
            return Err(Error::TooLarge);
        }
        let mut tree = Tree { text, syntax: self, entries: Vec::new(), open: Vec::new() };
        match self {
            Self::Xml => xml::scan(&mut tree)?,
            Self::Json => json::scan(&mut tree)?,
        }
        if tree.is_whole() { Ok(tree) } else { Err(Error::damaged("it is empty or cut short")) }
    }

    /// The same for a whole file, which is checked.
    pub fn parse_file(self, text: &str) -> Result<Tree<'_>> {
        match self {
            Self::Xml if text.starts_with("PK\x03\x04") => return Err(is_not_xml("a zip")),
            Self::Xml if text.trim_start().starts_with(['{', '[']) => {
                return Err(is_not_xml("JSON"));
            }
            Self::Xml if text.trim_start().starts_with(|c: char| c != '<' && !c.is_control()) => {
                return Err(is_not_xml("plain text"));
            }
            Self::Xml if text.contains('\0') => return Err(Error::damaged("it holds a NUL byte")),
            Self::Xml => {}
            Self::Json => json::check(text)?,
        }
        self.parse(text)
    }
}

/// The refusal of XML whose first element is that of another format.
pub fn is_other_xml(root: Item<'_>) -> Error {
    is_not_xml(&format!("a <{}> document", root.name()))
}

fn is_not_xml(what: &str) -> Error {
    Error::Unsupported {
        cause: format!("the file is {what}, and not the XML that its extension stands for"),
        hint: "give it the extension of its own format, or export it from its app as FreeMind's format or OPML",
    }
}

impl Tree<'_> {
    pub fn root(&self) -> Item<'_> {
        Item { tree: self, index: 0 }
    }

    pub(super) fn is_whole(&self) -> bool {
        self.open.is_empty() && !self.entries.is_empty()
    }

    pub(super) fn innermost(&self) -> Option<Item<'_>> {
        self.open.last().map(|&index| Item { tree: self, index })
    }

    pub(super) fn begin(&mut self, start: usize, inner: usize) -> Result<()> {
        if self.open.len() == MAX_NESTING {
            return Err(Error::TooDeep);
        } else if self.entries.len() == MAX_ITEMS {
            return Err(Error::TooLarge);
        }
        self.open.push(self.entries.len());
        let (start, inner) = (start as u32, inner as u32);
        self.entries.push(Entry { start, inner, inner_end: inner, end: inner, next: 0 });
        Ok(())
    }

    pub(super) fn end(&mut self, inner_end: usize, end: usize) {
        let next = self.entries.len() as u32;
        if let Some(entry) = self.open.pop().map(|index| &mut self.entries[index]) {
            *entry = Entry { inner_end: inner_end as u32, end: end as u32, next, ..*entry };
        }
    }
}

impl<'a> Item<'a> {
    fn entry(self) -> Entry {
        self.tree.entries[self.index]
    }

    pub fn syntax(self) -> Syntax {
        self.tree.syntax
    }

    /// A stretch of the text that it is in.
    pub fn slice(self, range: Range<usize>) -> &'a str {
        &self.tree.text[range]
    }

    pub fn span(self) -> Range<usize> {
        self.entry().start as usize..self.entry().end as usize
    }

    /// What is between its tags or its brackets. Of any other value, it is all.
    pub fn inner_span(self) -> Range<usize> {
        self.entry().inner as usize..self.entry().inner_end as usize
    }

    /// Its span without its key.
    pub fn value_span(self) -> Range<usize> {
        match self.syntax() {
            Syntax::Xml => self.span(),
            Syntax::Json => self.inner_span().start - self.closing().len()..self.span().end,
        }
    }

    pub fn raw(self) -> &'a str {
        self.slice(self.span())
    }

    pub fn inner(self) -> &'a str {
        self.slice(self.inner_span())
    }

    /// Its start tag, or its key and its opening bracket.
    pub fn opening(self) -> &'a str {
        self.slice(self.span().start..self.inner_span().start)
    }

    pub fn closing(self) -> &'a str {
        self.slice(self.inner_span().end..self.span().end)
    }

    /// The name of the element, or the key as it is written.
    pub fn name(self) -> &'a str {
        let opening = self.opening();
        match self.syntax() {
            Syntax::Xml => xml::name(opening),
            Syntax::Json => opening.split('"').nth(1).unwrap_or_default(),
        }
    }

    pub fn children(self) -> impl Iterator<Item = Self> + use<'a> {
        let (tree, end) = (self.tree, self.entry().next as usize);
        let at = move |index: usize| (index < end).then_some(Self { tree, index });
        std::iter::successors(at(self.index + 1), move |item| at(item.entry().next as usize))
    }

    /// Each child, with what stands between it and the one before.
    pub fn led_children(self) -> impl Iterator<Item = (&'a str, Self)> + use<'a> {
        let mut end = self.inner_span().start;
        self.children().map(move |child| {
            (self.slice(std::mem::replace(&mut end, child.span().end)..child.span().start), child)
        })
    }

    pub fn named(self, name: &str) -> impl Iterator<Item = Self> {
        self.children().filter(move |child| child.name() == name)
    }

    /// The item at the end of a path of names.
    pub fn at(self, path: &[&str]) -> Option<Self> {
        path.iter().try_fold(self, |item, name| item.named(name).next())
    }

    /// The children of the item at the end of a path.
    pub fn list(self, path: &[&str]) -> impl Iterator<Item = Self> + use<'a> {
        self.at(path).into_iter().flat_map(Self::children)
    }

    /// The text of an element, or a string, a number or a truth value.
    pub fn text(self) -> Option<Cow<'a, str>> {
        match self.syntax() {
            Syntax::Xml => Some(xml::text(self.inner())),
            Syntax::Json if self.closing().is_empty() => json::scalar(self.inner()),
            Syntax::Json => None,
        }
    }

    /// The text at the end of a path, whose last name is that of an attribute if it starts with `@`.
    pub fn get(self, path: &[&str]) -> Option<Cow<'a, str>> {
        let (last, parents) = path.split_last()?;
        match last.strip_prefix('@') {
            Some(name) => self.at(parents)?.attribute(name),
            None => self.at(path)?.text(),
        }
    }

    /// In JSON, a member serves as an attribute.
    pub fn attribute(self, name: &str) -> Option<Cow<'a, str>> {
        match self.syntax() {
            Syntax::Xml => xml::attribute(self.opening(), name),
            Syntax::Json => self.at(&[name])?.text(),
        }
    }

    pub fn attribute_names(self) -> Vec<&'a str> {
        match self.syntax() {
            Syntax::Xml => xml::attribute_names(self.opening()),
            Syntax::Json => Vec::new(),
        }
    }

    /// Every text and value in it, but for those under the names in `bookkeeping`.
    pub fn words(self, bookkeeping: &[&str]) -> String {
        let names = self.attribute_names().into_iter().filter(|name| !bookkeeping.contains(name));
        let mut words: Vec<_> = names.filter_map(|name| self.attribute(name)).collect();
        let children = self.children().filter(|child| !bookkeeping.contains(&child.name()));
        match self.syntax() {
            Syntax::Xml if self.children().next().is_some() => {
                words.extend(self.led_children().map(|(lead, _)| xml::text(lead)));
                let end =
                    self.children().last().map_or(self.inner_span().start, |last| last.span().end);
                words.push(xml::text(self.slice(end..self.inner_span().end)));
            }
            _ => words.extend(self.text()),
        }
        words.extend(children.map(|child| child.words(bookkeeping).into()));
        let words = words
            .iter()
            .map(|word| word.trim())
            .filter(|word| !word.is_empty() && !word.contains('\0'));
        words.collect::<Vec<_>>().join(" ")
    }

    /// An attribute with the line breaks and tabs that were written into it as they are. XML would have
    /// those be spaces, but no outliner means that.
    pub fn attribute_as_written(self, name: &str) -> Option<Cow<'a, str>> {
        xml::attribute_as_written(self.opening(), name)
    }

    pub fn has(self, attribute: &str, value: &str) -> bool {
        self.attribute(attribute).is_some_and(|own| own == value)
    }
}
