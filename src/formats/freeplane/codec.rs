//! Reading the file.

use super::clones::Originals;
use super::{Freeplane, links, node};
use crate::document::slots::dict;
use crate::document::{Added, Builder, Capabilities, Document, Feature, Result, Tagging, Tasks};
use crate::formats::shared::{self, Item, LEAD, SOURCE, Syntax, encoding, holes, nesting};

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
    envelope.set(SOURCE, &*holes::cut(&text, 0..text.len(), nesting::cuts(map, "node")));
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

struct Reading<'a> {
    text: &'a str,
    builder: Builder,
    originals: Originals,
}

impl Reading<'_> {
    fn children(&mut self, element: Item<'_>, parent: Option<Added>) -> Result<()> {
        for (lead, child) in nesting::nodes(element, "node") {
            let mut slots = dict![SOURCE => &*holes::cut(self.text, child.span(), nesting::cuts(child, "node"))];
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
