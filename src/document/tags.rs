//! Tags, among them those that stand for deadlines, assignees and task states.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::colour::PALETTE;
use super::format::Fact;
use super::slots::Dict;
use super::text::{fold, nfc};
use super::{Colour, Document, Error, Feature, Node, NodeId, Result, Tagging, limits};

/// What a node names a tag by.
pub type TagId = Arc<str>;

#[derive(Clone, Debug, PartialEq)]
pub struct Tag {
    id: TagId,
    name: Arc<str>,
    colour: Colour,
    is_inline: bool,
    pub slots: Dict,
}

impl Tag {
    pub fn new(id: &str, name: &str, colour: Colour, slots: Dict) -> Self {
        Self { id: id.into(), name: name.into(), colour, is_inline: false, slots }
    }

    /// A tag that is nothing but its name, from which its colour follows.
    pub fn inline(name: &str) -> Self {
        let colour = PALETTE[NodeId::hashed(name, 0).bits() as usize % PALETTE.len()];
        Self { is_inline: true, ..Self::new(name, name, colour, Dict::default()) }
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn colour(&self) -> Colour {
        self.colour
    }

    /// Whether it goes once no node has it: it is inline, or only carries a fact about tasks.
    pub fn is_transient(&self) -> bool {
        let name = fold(self.name());
        self.is_inline
            || name.starts_with('@')
            || name.starts_with("due:")
            || name == "doing"
            || name == "dropped"
    }
}

/// The name under which a new tag is stored.
fn new_name(typed: &str) -> Result<String> {
    let name = nfc(typed);
    if name.trim().is_empty() || name.len() > limits::TAG_BYTES || name.contains(char::is_control) {
        return Err(Error::BadTagName(super::text::excerpt(typed, 60)));
    }
    super::deadline::normalised(name.into_owned())
}

/// The tags that a map defines, in order.
#[derive(Clone, Debug, Default)]
pub struct Tags {
    list: Vec<Tag>,
    by_id: HashMap<String, usize>,
    by_folded_name: HashMap<String, Vec<usize>>,
}

impl Tags {
    pub fn all(&self) -> &[Tag] {
        &self.list
    }

    pub fn push(&mut self, tag: Tag) {
        self.by_id.entry(tag.id().into()).or_insert(self.list.len());
        self.by_folded_name.entry(fold(tag.name().trim())).or_default().push(self.list.len());
        self.list.push(tag);
    }

    pub fn with_id(&self, id: &str) -> Option<&Tag> {
        self.by_id.get(id).map(|&index| &self.list[index])
    }
}

impl FromIterator<Tag> for Tags {
    fn from_iter<I: IntoIterator<Item = Tag>>(all: I) -> Self {
        let mut tags = Self::default();
        all.into_iter().for_each(|tag| tags.push(tag));
        tags
    }
}

impl Node {
    pub fn tag_ids(&self) -> impl Iterator<Item = &str> {
        self.facts.tags.iter().map(|id| &**id)
    }
}

impl Document {
    pub fn tags(&self) -> &[Tag] {
        self.tags.all()
    }

    /// The tag with exactly this name or, failing that, with this name in another case.
    pub fn tag(&self, name: &str) -> Option<&Tag> {
        let alike = self.tags.by_folded_name.get(&fold(name.trim()))?;
        let mut alike = alike.iter().map(|&index| &self.tags.list[index]);
        alike.clone().find(|tag| tag.name() == name).or(alike.next())
    }

    pub(super) fn all_tags_of<'a>(&'a self, node: &'a Node) -> impl Iterator<Item = &'a Tag> {
        node.tag_ids().filter_map(|id| self.tags.with_id(id))
    }

    /// A node's tags, without the one that makes its task `doing` or `dropped`, or any without a name.
    pub fn tags_of<'a>(&'a self, node: &'a Node) -> impl Iterator<Item = &'a Tag> {
        let state = self.state_tag(node).map(Tag::id);
        self.all_tags_of(node).filter(move |tag| Some(tag.id()) != state && !tag.name().is_empty())
    }

    pub fn tag_names<'a>(&'a self, node: &'a Node) -> Vec<&'a str> {
        self.tags_of(node).map(Tag::name).collect()
    }

    /// The names of its `@` tags, with the `@`.
    pub fn assignees<'a>(&'a self, node: &'a Node) -> Vec<&'a str> {
        self.tags_of(node).map(Tag::name).filter(|name| name.starts_with('@')).collect()
    }

    /// The ID of the tag with this name, which is defined now if it is new.
    pub(super) fn define_tag(&mut self, typed: &str, colour: Option<Colour>) -> Result<TagId> {
        self.capabilities.check(Feature::Tags)?;
        if let Some(tag) = self.tag(typed) {
            return Ok(tag.id().into());
        }
        let name = new_name(typed)?;
        if let Some(tag) = self.tag(&name) {
            return Ok(tag.id().into());
        }
        let tag = self.editing().tag(
            None,
            &name,
            colour.unwrap_or(PALETTE[self.tags().len() % PALETTE.len()]),
        );
        Arc::make_mut(&mut self.tags).push(tag.clone());
        Ok(tag.id)
    }

    /// The same for a tag of another map, whose name is taken as it is.
    pub(super) fn adopt_tag(&mut self, tag: &Tag) -> Result<TagId> {
        self.capabilities.check(Feature::Tags)?;
        if let Some(own) = self.tag(tag.name()) {
            return Ok(own.id.clone());
        }
        let own = self.editing().tag(None, tag.name(), tag.colour);
        Arc::make_mut(&mut self.tags).push(own.clone());
        Ok(own.id)
    }

    /// Where tags are inline, makes the list that of the tags in use.
    pub(super) fn list_inline_tags(&mut self) {
        if self.capabilities.tagging == Tagging::Inline
            && !self.nodes.tags.names().eq(self.tags().iter().map(Tag::id))
        {
            self.tags = Arc::new(self.nodes.tags.names().map(Tag::inline).collect());
        }
    }

    pub(super) fn set_tag_ids(&mut self, id: NodeId, mut ids: Vec<TagId>) -> Result<()> {
        let mut seen = HashSet::new();
        ids.retain(|id| seen.insert(id.clone()));
        if *self.node(id)?.facts.tags == ids {
            Ok(())
        } else {
            self.set(id, Fact::Tags(&ids), None)
        }
    }

    pub(super) fn set_tags(&mut self, id: NodeId, names: &[String]) -> Result<()> {
        let node = self.node(id)?.clone();
        if self.tag_names(&node) == names {
            return Ok(());
        }
        // The state of the task, and IDs that the map does not define, are not the caller's to see.
        let own: HashMap<String, TagId> =
            self.tags_of(&node).map(|tag| (tag.name().into(), tag.id().into())).collect();
        let shown: HashSet<&str> = self.tags_of(&node).map(Tag::id).collect();
        let hidden: Vec<TagId> =
            node.tag_ids().filter(|id| !shown.contains(id)).map(Into::into).collect();
        let mut ids = Vec::new();
        for name in names {
            ids.push(own.get(name).cloned().map_or_else(|| self.define_tag(name, None), Ok)?);
        }
        ids.extend(hidden);
        self.set_tag_ids(id, ids)
    }

    pub(super) fn recolour_tag(&mut self, name: &str, colour: Colour) -> Result<()> {
        if self.capabilities.tagging == Tagging::Inline {
            if self.tag(name).is_some_and(|tag| tag.colour.hex() == colour.hex()) {
                return Ok(());
            }
            let hint = "write the name to the `tags` of a node";
            return Err(self
                .capabilities
                .refusal("a tag's colour, or a tag that no node has", hint));
        }
        let id = self.define_tag(name, Some(colour))?;
        if let Some(tag) =
            self.tags.with_id(&id).filter(|tag| tag.colour.hex() != colour.hex()).cloned()
        {
            let editing = self.editing();
            self.change_tag(&id, |old| editing.tag(Some(old), tag.name(), colour));
        }
        Ok(())
    }

    pub(super) fn rename_tag(&mut self, name: &str, to: &str) -> Result<()> {
        let id = self.tag_id(name)?;
        let to = new_name(to)?;
        if self.tag(&to).is_some_and(|other| other.id != id) {
            return Err(Error::TagExists(to));
        }
        if self.capabilities.tagging == Tagging::Inline {
            self.replace_on_nodes(&id, Some(to.as_str().into()))?;
        }
        let editing = self.editing();
        self.change_tag(&id, |old| editing.tag(Some(old), &to, old.colour));
        Ok(())
    }

    pub(super) fn delete_tag(&mut self, name: &str) -> Result<()> {
        let id = self.tag_id(name)?;
        self.replace_on_nodes(&id, None)?;
        self.retain_tags(|tag| tag.id != id);
        Ok(())
    }

    fn replace_on_nodes(&mut self, old: &TagId, new: Option<TagId>) -> Result<()> {
        let users: Vec<_> =
            self.nodes.values().filter(|node| node.facts.tags.contains(old)).cloned().collect();
        let replaced = |own: &TagId| if own == old { new.clone() } else { Some(own.clone()) };
        users.iter().try_for_each(|node| {
            self.set_tag_ids(node.id, node.facts.tags.iter().filter_map(replaced).collect())
        })
    }

    fn tag_id(&self, name: &str) -> Result<TagId> {
        self.tag(name).map(|tag| tag.id.clone()).ok_or_else(|| Error::NoSuchTag(name.into()))
    }

    fn change_tag(&mut self, id: &str, change: impl Fn(&Tag) -> Tag) {
        let changed = |tag: &Tag| if tag.id() == id { change(tag) } else { tag.clone() };
        self.tags = Arc::new(self.tags().iter().map(changed).collect());
    }

    pub(super) fn retain_tags(&mut self, keep: impl Fn(&Tag) -> bool) {
        self.tags = Arc::new(self.tags().iter().filter(|tag| keep(tag)).cloned().collect());
    }

    /// Removes the transient tags that `before` used and this document no longer does.
    pub(super) fn drop_abandoned_tags(&mut self, before: &Document) {
        let used = self
            .touched_since(before)
            .filter_map(|touch| touch.old)
            .flat_map(|old| &old.facts.tags);
        let is_abandoned = |id: &&TagId| {
            !self.nodes.tags.contains(id) && self.tags.with_id(id).is_some_and(Tag::is_transient)
        };
        let abandoned: HashSet<_> = used.filter(is_abandoned).cloned().collect();
        if !abandoned.is_empty() {
            self.retain_tags(|tag| !abandoned.contains(&tag.id));
        }
    }
}
