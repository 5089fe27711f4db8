//! Reading a file.

use super::dialect::Dialect;
use super::folding::Expansion;
use super::{OTHER_FORMAT, Opml, ROW};
use crate::document::slots::dict;
use crate::document::{
    Added, Builder, Capabilities, Document, Error, Feature, Result, Tagging, Tasks,
};
use crate::formats::shared::{
    Item, LEAD, SOURCE, Syntax, encoding, holes, is_other_xml, nesting, set_slot,
};

const FEEDS: &str = "it is a list of feeds; change it in your feed reader, or copy it with `mindfs cp Feeds.opml Feeds.xmind`";
const LACKS: &[(Feature, &str)] = &[
    (Feature::Colours, OTHER_FORMAT),
    (Feature::Images, OTHER_FORMAT),
    (Feature::Connections, OTHER_FORMAT),
];

fn has_a_feed(body: Item<'_>) -> bool {
    body.named(ROW).any(|row| row.attribute("xmlUrl").is_some() || has_a_feed(row))
}

pub fn decode(bytes: &[u8]) -> Result<Document> {
    let encoding::Decoded { text, mut envelope, is_exact } = encoding::decode(bytes);
    let tree = Syntax::Xml.parse_file(&text)?;
    let opml = tree.root();
    if opml.name() != "opml" {
        return Err(is_other_xml(opml));
    }
    let body = opml.at(&["body"]).ok_or_else(|| Error::damaged("it has no <body>"))?;
    let dialect = Dialect::of(opml);
    envelope.set(SOURCE, &*holes::cut(&text, 0..text.len(), nesting::cuts(body, ROW)));
    dialect.save_in(&mut envelope);
    let capabilities = Capabilities {
        name: "OPML".into(),
        version: 2,
        read_only: has_a_feed(body).then_some(FEEDS).or((!is_exact).then_some(encoding::NOT_UTF8)),
        lacks: LACKS,
        tasks: Tasks::Any,
        tagging: Tagging::Inline,
    };
    let builder = Builder::new(&Opml, capabilities, envelope);
    let mut reading = Reading { builder, dialect, expansion: Expansion::of(opml) };
    reading.children(body, None, true)?;
    Ok(reading.builder.finish(|_| false))
}

struct Reading {
    builder: Builder,
    dialect: Dialect,
    expansion: Expansion,
}

impl Reading {
    fn children(
        &mut self,
        element: Item<'_>,
        parent: Option<Added>,
        is_in_sight: bool,
    ) -> Result<()> {
        for (lead, row) in nesting::nodes(element, ROW) {
            let text = row.slice(0..row.span().end);
            let mut slots =
                dict![SOURCE => &*holes::cut(text, row.span(), nesting::cuts(row, ROW))];
            set_slot(&mut slots, LEAD, lead);
            self.dialect.save_in(&mut slots);
            let is_open = self.expansion.read(row, &mut slots, is_in_sight);
            let added = self.builder.add(parent, slots, None)?;
            self.children(row, Some(added), is_open)?;
        }
        Ok(())
    }
}
