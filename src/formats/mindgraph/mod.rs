//! A MindGraph vault: a file for each node, with no tree, order or positions. All are main nodes.

mod finish;
mod node;
mod page;
mod ulid;

#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashSet};

use super::shared::{SOURCE, pieces, slot};
use crate::document::format::{Editing, Fact, Looks, Packaging};
use crate::document::merge::Extra;
use crate::document::slots::{Dict, dict};
use crate::document::{
    Arrows, Builder, Capabilities, Connection, Document, Ends, Error, Facts, Feature, Format, Look,
    More, Node, NodeId, Parent, Part, Result, Tagging, Tasks,
};
use node::SLUG;
use page::Page;

#[derive(Debug)]
pub struct MindGraph;

/// The kinds of edge. Each is a key with a list of IDs, and the label of its connections.
const EDGES: [&str; 3] = ["depends_on", "context_for", "relates_to"];
/// The slot of a connection with the ID that it leads to, which need not be a node's.
const TARGET: &str = "target";
/// The slot of the envelope with the files that are no nodes, by their names without the extension.
const STRAYS: &str = "strays";
const OTHER_FORMAT: &str = "copy the vault to another format, as with `mindfs cp MAP NEW.xmind`";
const LACKS: &[(Feature, &str)] = &[
    (
        Feature::Children,
        "make it a main node, and connect the two with depends_on, context_for or relates_to",
    ),
    (Feature::DeadlineWithoutTask, "make it a task first, or take the deadline off first"),
    (Feature::Marks, "write Markdown in the note"),
    (Feature::Colours, OTHER_FORMAT),
    (Feature::Folding, OTHER_FORMAT),
    (Feature::Images, OTHER_FORMAT),
];

impl Format for MindGraph {
    fn name(&self) -> &'static str {
        "a MindGraph vault"
    }

    fn decode(&self, bytes: &[u8]) -> Result<Document> {
        let ([], Some(files)) = pieces::split(bytes)? else {
            return Err(Error::damaged("it is no vault"));
        };
        let (mut nodes, mut strays) = (Vec::new(), Dict::default());
        for (name, text) in &files {
            let slug =
                name.strip_suffix(".md").ok_or_else(|| Error::damaged("a file is no Markdown"))?;
            match Page::of(text).and_then(|page| page.text("id")).filter(|id| ulid::is_one(id)) {
                Some(_) => nodes.push(dict![SOURCE => &**text, SLUG => slug]),
                None => strays.set(slug, &**text),
            }
        }
        nodes.sort_by_cached_key(finish::rank);
        let (name, tasks, tagging) = (self.name().into(), Tasks::Any, Tagging::Inline);
        let capabilities =
            Capabilities { name, version: 1, read_only: None, lacks: LACKS, tasks, tagging };
        let mut builder = Builder::new(&Self, capabilities, dict![STRAYS => strays]);
        for slots in nodes {
            let (start, page) = (builder.add(None, slots.clone(), None)?.id, node::page(&slots)?);
            for (kind, target) in
                EDGES.iter().flat_map(|kind| page.list(kind).into_iter().map(move |id| (kind, id)))
            {
                let ends = Ends { start, end: ulid::id_of(&target) };
                builder.connect(Connection::new(
                    ends,
                    kind,
                    Arrows::FORWARD,
                    dict![TARGET => &*target],
                ));
            }
        }
        Ok(builder.finish(|_| false))
    }

    fn encode(&self, document: &Document) -> Result<Vec<u8>> {
        let strays = document.envelope.dict(STRAYS).into_iter().flat_map(Dict::iter);
        let strays = strays.filter_map(|(slug, text)| Some((slug, text.as_text()?)));
        let nodes = document
            .stored_mains()
            .map(|node| (slot(&node.slots, SLUG), slot(&node.slots, SOURCE)));
        let mut files = BTreeMap::new();
        for (slug, text) in strays.chain(nodes) {
            if files.insert(format!("{slug}.md"), text).is_some() {
                return Err(Error::Conflict(format!("two nodes would have the file {slug}.md")));
            }
        }
        pieces::join(Vec::new(), files)
    }

    fn encode_after(&self, document: &Document, old: (&Document, &[u8])) -> Result<Vec<u8>> {
        let (before, lines) = (old.0, pieces::halves(old.1).1.unwrap_or_default());
        if document.envelope != before.envelope {
            return self.encode(document);
        }
        let file_of = |node: &Node| format!("{}.md", slot(&node.slots, SLUG));
        let olds = document.touched_since(before).filter_map(|touch| touch.old);
        let mut changes: BTreeMap<_, _> = olds.map(|old| (file_of(old), None)).collect();
        for new in document.touched_since(before).filter_map(|touch| touch.new) {
            let is_taken = match changes.insert(file_of(new), Some(slot(&new.slots, SOURCE))) {
                Some(earlier) => earlier.is_some(),
                None => !pieces::line_of(lines, &file_of(new))?.is_empty(),
            };
            if is_taken {
                return self.encode(document);
            }
        }
        pieces::amend(Vec::new(), lines, changes)
    }

    fn id_of(&self, stored: &str) -> NodeId {
        ulid::id_of(stored)
    }

    fn facts(&self, slots: &Dict) -> Result<Facts> {
        node::facts(slots)
    }

    fn more(&self, _: &Document, node: &Node) -> Vec<More> {
        node::more(&node.slots)
    }

    fn more_of_map(&self, document: &Document) -> Vec<More> {
        let strays = document.envelope.dict(STRAYS).into_iter().flat_map(Dict::keys);
        strays.map(|slug| More::new("files that have no ID", format!("{slug}.md"))).collect()
    }

    fn extras(&self, slots: &Dict) -> Vec<Extra> {
        node::extras(slots)
    }

    fn editing(&self) -> &dyn Editing {
        self
    }
}

impl Editing for MindGraph {
    fn blank(&self, _: &str) -> Result<Document> {
        self.decode(b"\0")
    }

    fn needs_a_main(&self) -> bool {
        false
    }

    fn set(&self, document: &Document, slots: &mut Dict, fact: Fact<'_>, _: &Node) -> Result<()> {
        node::set(document, slots, fact)
    }

    fn surely_takes(&self, _: &Node, text: &[u8]) -> bool {
        !text.trim_ascii_end().contains(&b'\n')
    }

    fn new_node(
        &self,
        document: &Document,
        id: NodeId,
        parent: Parent,
        title: &str,
    ) -> Result<Node> {
        // Nodes that are made within one tick of the clock keep their order.
        let last = document
            .children(None)
            .last()
            .and_then(|&id| finish::rank(&document.get(id)?.slots)?.0);
        let next =
            last.and_then(|time| time.checked_add(jiff::SignedDuration::from_micros(1)).ok());
        let (now, own) = (jiff::Timestamp::now().max(next.unwrap_or_default()), ulid::stored(id));
        let text = format!(
            "---\nid: {own}\ntitle: \"\"\nkind: note\ncreated: {now}\nupdated: {now}\n---\n\n"
        );
        let mut slots = dict![SOURCE => &*text];
        node::set(document, &mut slots, Fact::Text(Part::Title, title))?;
        Ok(Node::new(id, parent, node::facts(&slots)?, slots))
    }

    fn take_extra(&self, slots: &mut Dict, from: &Dict, name: &str) -> Result<()> {
        let lines = node::page(from)?.lines(name);
        node::edit(slots, |page| page.with_lines(name, lines))
    }

    fn label<'a>(&self, typed: &'a str) -> &'a str {
        let word = if typed.is_empty() { EDGES[2].into() } else { typed.trim().replace(' ', "_") };
        EDGES.into_iter().find(|kind| kind.eq_ignore_ascii_case(&word)).unwrap_or(typed)
    }

    fn connection(
        &self,
        document: &Document,
        _: Option<&Connection>,
        ends: Ends,
        label: &str,
        arrows: Arrows,
    ) -> Result<Dict> {
        if !EDGES.contains(&label) || arrows != Arrows::FORWARD {
            let hint = "label it depends_on, context_for or relates_to, with the arrow `->`";
            return Err(document.capabilities().refusal("another kind of connection", hint));
        }
        Ok(dict![TARGET => document.node(ends.end)?.stored_id()])
    }

    fn finish(
        &self,
        document: &mut Document,
        before: &Document,
        _: &HashSet<NodeId>,
    ) -> Result<()> {
        finish::finish(document, before)
    }
}

impl Packaging for MindGraph {
    /// On a retitle, the app writes the new file and then deletes the old. An editor may empty a file first.
    fn half_saved(&self, document: &Document) -> Vec<String> {
        let twins = document.stored_mains().filter(|node| ulid::id_of(node.stored_id()) != node.id);
        let repeated: HashSet<_> = twins.map(Node::stored_id).collect();
        let twins = document.stored_mains().filter(|node| repeated.contains(node.stored_id()));
        let strays = document.envelope.dict(STRAYS).into_iter().flat_map(Dict::iter);
        let is_cut_short = |text: &str| text.is_empty() || text.starts_with('-');
        let cut = strays.filter(|(_, text)| text.as_text().is_some_and(is_cut_short));
        let slugs = twins.map(|node| slot(&node.slots, SLUG)).chain(cut.map(|(slug, _)| slug));
        slugs.map(|slug| format!("{slug}.md")).collect()
    }
}

impl Looks for MindGraph {
    fn look(&self, _: &Node) -> Look {
        Look::default()
    }
}
