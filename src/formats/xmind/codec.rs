//! Reading and writing the sheets. Each list of topics leaves a hole that is labelled with its kind.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::sheets::{self, RELATIONSHIPS, ROOT, SHEET};
use super::{ATTACHED, DETACHED, LIST, LISTS, XMind, list_of};
use crate::document::slots::{Dict, dict};
use crate::document::{
    Added, Builder, Capabilities, Document, Error, Node, NodeId, Result, Tagging, Tasks,
};
use crate::formats::shared::writing::{self, Writing};
use crate::formats::shared::{Item, LEAD, SOURCE, Syntax, encoding, holes, set_slot, slot};

/// The items of a list, each with what stands between it and the one before.
type Items<'a> = Vec<(&'a str, Item<'a>)>;

/// In XML they are the elements with this name, and in JSON all the values, which must be objects.
fn items<'a>(list: Item<'a>, name: &str) -> Result<Items<'a>> {
    let mut end = list.inner_span().start;
    let children =
        list.children().filter(|item| item.syntax() == Syntax::Json || item.name() == name);
    let led = |item: Item<'a>| {
        if item.syntax() == Syntax::Json && (item.closing() != "}" || list.closing() != "]") {
            return Err(Error::damaged(format!("a {name} is not an object in a list")));
        }
        let lead = list.slice(std::mem::replace(&mut end, item.span().end)..item.span().start);
        Ok((lead.strip_prefix(',').filter(|_| item.syntax() == Syntax::Json).unwrap_or(lead), item))
    };
    children.map(led).collect()
}

/// The stretch that the items of a list take, to be cut out.
fn cut_of(list: Item<'_>, items: &Items<'_>, label: &str) -> Option<(Range<usize>, String)> {
    Some((list.inner_span().start..items.last()?.1.span().end, label.into()))
}

pub fn kind_of(list: Item<'_>) -> Cow<'_, str> {
    match list.syntax() {
        Syntax::Json => list.name().into(),
        Syntax::Xml => list.attribute("type").unwrap_or_default(),
    }
}

fn slots_of(source: &str, lead: &str) -> Dict {
    let mut slots = dict![SOURCE => source];
    set_slot(&mut slots, LEAD, lead);
    slots
}

struct Reading<'a> {
    format: &'static XMind,
    text: &'a str,
    builder: Builder,
    /// The topics of the sheet, by stored ID, if it has relationships. Sheets may repeat IDs.
    ids: Option<HashMap<String, NodeId>>,
}

impl XMind {
    pub(super) fn read(&'static self, bytes: &[u8]) -> Result<Document> {
        let encoding::Decoded { text, mut envelope, is_exact } = encoding::decode(bytes);
        let tree = self.0.parse_file(&text)?;
        let all = items(tree.root(), "sheet")?;
        let cut = cut_of(tree.root(), &all, "").ok_or_else(|| Error::damaged("it has no sheet"))?;
        envelope.set(SOURCE, &*holes::cut(&text, 0..text.len(), vec![cut]));
        let capabilities = Capabilities {
            name: self.names().format.into(),
            version: self.names().version,
            read_only: (!is_exact).then_some(encoding::NOT_UTF8),
            lacks: self.names().lacks,
            tasks: Tasks::Any,
            tagging: Tagging::Inline,
        };
        let builder = Builder::new(self, capabilities, envelope);
        let (mut reading, mut keys) =
            (Reading { format: self, text: &text, builder, ids: None }, HashSet::new());
        for (index, (lead, sheet)) in all.into_iter().enumerate() {
            let id =
                sheet.attribute("id").filter(|id| !id.is_empty() && keys.insert(id.to_string()));
            reading.sheet(lead, sheet, &id.unwrap_or_else(|| format!("\0{index}").into()))?;
        }
        Ok(reading.builder.finish(|node| self.is_blank(node)))
    }

    pub(super) fn write(
        &self,
        document: &Document,
        old: Option<(&Document, &[u8])>,
    ) -> Result<Vec<u8>> {
        writing::encode(document, old, |out, writing| self.write_sheets(out, writing, document))
    }

    fn write_sheets(
        &self,
        out: &mut String,
        writing: &mut Writing<'_>,
        document: &Document,
    ) -> Result<()> {
        let mut relationships = sheets::relationships(document);
        let mains: Vec<_> = document.stored_mains().collect();
        holes::fill(out, slot(&document.envelope, SOURCE), |out, _| {
            for (index, mains) in
                mains.chunk_by(|a, b| sheets::key(a) == sheets::key(b)).enumerate()
            {
                let frame = mains[0].frame.as_ref().filter(|frame| sheets::is_central(frame));
                let frame = frame.ok_or_else(|| Error::damaged("a sheet has no central topic"))?;
                holes::lead(out, self.0, frame, index == 0);
                holes::fill(out, slot(frame, SOURCE), |out, label| {
                    if label == ROOT {
                        return writing.branch(out, mains[0], |out, writing| {
                            self.write_topic(out, writing, document, mains[0], &mains[1..])
                        });
                    }
                    let own = relationships.remove(slot(frame, SHEET)).unwrap_or_default();
                    own.iter().enumerate().try_for_each(|(index, connection)| {
                        holes::lead(out, self.0, &connection.slots, index == 0);
                        out.push_str(&self.with_present_ends(document, connection)?);
                        Ok(())
                    })
                })?;
            }
            Ok(())
        })
    }

    fn write_topic(
        &self,
        out: &mut String,
        writing: &mut Writing<'_>,
        document: &Document,
        node: &Node,
        floating: &[&Node],
    ) -> Result<()> {
        let mut unwritten = node.children().len() + floating.len();
        holes::fill(out, slot(&node.slots, SOURCE), |out, label| {
            let children = node.children().iter().filter_map(|&id| document.get(id));
            let floating = floating.iter().copied().filter(|_| label == DETACHED);
            for (index, child) in
                children.filter(|child| list_of(child) == label).chain(floating).enumerate()
            {
                holes::lead(out, self.0, &child.slots, index == 0);
                writing.branch(out, child, |out, writing| {
                    self.write_topic(out, writing, document, child, &[])
                })?;
                unwritten = unwritten.wrapping_sub(1);
            }
            Ok(())
        })?;
        if unwritten == 0 {
            Ok(())
        } else {
            Err(Error::damaged("a topic has no place for its children"))
        }
    }
}

impl Reading<'_> {
    fn sheet(&mut self, lead: &str, sheet: Item<'_>, key: &str) -> Result<()> {
        let is_topic = |root: &Item<'_>| root.syntax() == Syntax::Xml || root.closing() == "}";
        let root = sheet.at(&[self.format.names().root_topic]).filter(is_topic);
        let root = root.ok_or_else(|| Error::damaged("a sheet has no central topic"))?;
        let list = sheet.at(&[RELATIONSHIPS]);
        let relationships = list.map_or(Ok(Vec::new()), |list| items(list, "relationship"))?;
        let cut = list.and_then(|list| cut_of(list, &relationships, RELATIONSHIPS));
        let cuts = cut.into_iter().chain([(root.value_span(), ROOT.into())]).collect();
        let mut frame = slots_of(&holes::cut(self.text, sheet.span(), cuts), lead);
        frame.set(SHEET, key);
        self.ids = (!relationships.is_empty()).then(HashMap::new);
        self.topic(("", root), ATTACHED, None, Some(frame))?;
        let ids = self.ids.take().unwrap_or_default();
        for (lead, item) in relationships {
            let mut slots = slots_of(item.raw(), lead);
            slots.set(SHEET, key);
            self.builder.connect(self.format.read_relationship(item, &ids, slots));
        }
        Ok(())
    }

    fn topic(
        &mut self,
        (lead, topic): (&str, Item<'_>),
        list: &str,
        parent: Option<Added>,
        frame: Option<Dict>,
    ) -> Result<()> {
        let (mut lists, mut cuts) = (Vec::new(), Vec::new());
        if topic.syntax() == Syntax::Json
            && topic
                .at(&["children"])
                .is_some_and(|all| all.closing() == "]" && !all.inner().trim().is_empty())
        {
            return Err(Error::damaged("the children of a topic are not sorted into lists"));
        }
        for (index, list) in topic.named("children").flat_map(Item::children).enumerate() {
            let kind = kind_of(list);
            let is_first =
                |known: &&str| *known == kind && lists.iter().all(|(_, label, _)| label != known);
            let rank = LISTS.iter().position(is_first);
            let label = rank.map_or_else(|| index.to_string(), |rank| LISTS[rank].into());
            let topics = items(list, "topic")?;
            if let Some(cut) = cut_of(list, &topics, &label) {
                cuts.push(cut);
                lists.push((rank.unwrap_or(LISTS.len()), label, topics));
            }
            if lists.len() > 2 * LISTS.len() {
                return Err(Error::damaged("a topic has too many lists of children"));
            }
        }
        let mut slots = slots_of(&holes::cut(self.text, topic.value_span(), cuts), lead);
        set_slot(&mut slots, LIST, if list == ATTACHED { "" } else { list });
        let central = frame.as_ref().filter(|frame| sheets::is_central(frame));
        let floating = central.map(|frame| dict![SHEET => slot(frame, SHEET)]);
        let added = self.builder.add(parent, slots, frame)?;
        if let Some((ids, stored)) =
            self.ids.as_mut().and_then(|ids| Some((ids, topic.attribute("id")?)))
        {
            ids.entry(stored.into()).or_insert(added.id);
        }
        let floats = |label: &str| floating.is_some() && label == DETACHED;
        lists.sort_by_key(|(rank, label, _)| (floats(label), *rank));
        for (_, label, topics) in lists {
            for child in topics {
                match floats(&label) {
                    true => self.topic(child, ATTACHED, None, floating.clone())?,
                    false => self.topic(child, &label, Some(added), None)?,
                }
            }
        }
        Ok(())
    }
}
