//! Reading and writing the file.
//!
//! Children nearly always come together, and leave one hole. Where other elements stand between
//! them, each hole but the last is labelled with the number of children that it takes.

use std::ops::Range;

use super::clones::Originals;
use super::{Freeplane, links, node};
use crate::document::slots::dict;
use crate::document::{
    Added, Builder, Capabilities, Document, Error, Feature, Node, Result, Tagging, Tasks,
};
use crate::formats::shared::{self, Item, LEAD, SOURCE, Syntax, encoding, holes, slot};

const LACKS: &[(Feature, &str)] = &[(
    Feature::Images,
    "it only points to files beside it, which mindfs leaves alone; add the image in Freeplane, or copy the map to XMind or MindNode with `mindfs cp`",
)];

pub fn decode(bytes: &[u8]) -> Result<Document> {
    let encoding::Decoded { text, mut envelope, is_exact } = encoding::decode(bytes);
    let tree = Syntax::Xml.parse_file(&text)?;
    let map = tree.root();
    if map.name() != "map" {
        return Err(crate::formats::shared::is_other_xml(map));
    }
    envelope.set(SOURCE, &*holes::cut(&text, 0..text.len(), cuts(map)));
    let capabilities = Capabilities {
        name: "Freeplane's format".into(),
        version: 1,
        read_only: (!is_exact).then_some(encoding::NOT_UTF8),
        lacks: LACKS,
        tasks: Tasks::Any,
        tagging: Tagging::Inline,
    };
    let builder = Builder::new(&Freeplane, capabilities, envelope);
    let mut reading = Reading { text: &text, builder, originals: Originals::of(&text) };
    reading.children(map, None)?;
    Ok(reading.builder.finish(node::is_blank))
}

/// The nodes in an element, each with the white space before it.
fn nodes(parent: Item<'_>) -> impl Iterator<Item = (&str, Item<'_>)> {
    let nodes = parent.led_children().filter(|(_, child)| child.name() == "node");
    nodes.map(|(lead, child)| (&lead[lead.trim_end().len()..], child))
}

fn cuts(parent: Item<'_>) -> Vec<(Range<usize>, String)> {
    let mut runs: Vec<(Range<usize>, usize)> = Vec::new();
    for (lead, child) in nodes(parent) {
        let span = child.span().start - lead.len()..child.span().end;
        match runs.last_mut().filter(|(run, _)| run.end == span.start) {
            Some((run, count)) => (run.end, *count) = (span.end, *count + 1),
            None => runs.push((span, 1)),
        }
    }
    let last = runs.pop().map(|(run, _)| (run, String::new()));
    runs.into_iter().map(|(run, count)| (run, count.to_string())).chain(last).collect()
}

struct Reading<'a> {
    text: &'a str,
    builder: Builder,
    originals: Originals,
}

impl Reading<'_> {
    fn children(&mut self, element: Item<'_>, parent: Option<Added>) -> Result<()> {
        for (lead, child) in nodes(element) {
            let mut slots = dict![SOURCE => &*holes::cut(self.text, child.span(), cuts(child))];
            shared::set_slot(&mut slots, LEAD, lead);
            self.originals.note(child, &mut slots)?;
            let added = self.builder.add(parent, slots, None)?;
            for link in child.named("arrowlink") {
                self.builder.connect(links::read(added.id, link));
            }
            self.children(child, Some(added))?;
        }
        Ok(())
    }
}

pub fn encode(document: &Document) -> Result<Vec<u8>> {
    if let Some(bytes) = encoding::kept_bytes(&document.envelope) {
        return Ok(bytes);
    }
    let mut text = String::new();
    write(&mut text, document, slot(&document.envelope, SOURCE), &mut document.stored_mains())?;
    encoding::encode(&document.envelope, text)
}

fn write(
    out: &mut String,
    document: &Document,
    source: &str,
    children: &mut dyn Iterator<Item = &Node>,
) -> Result<()> {
    holes::fill(out, source, |out, count| {
        for child in children.take(count.parse().unwrap_or(usize::MAX)) {
            out.push_str(slot(&child.slots, LEAD));
            let mut below = child.children().iter().filter_map(|&id| document.get(id));
            write(out, document, slot(&child.slots, SOURCE), &mut below)?;
        }
        Ok(())
    })?;
    children.next().map_or(Ok(()), |_| Err(Error::damaged("a node has no place for its children")))
}
