//! Reading a file.

use std::collections::HashSet;

use super::dialect::Dialect;
use super::{FOLDED, builder};
use crate::document::{Added, Builder, Document, Error, Result};
use crate::formats::shared::{Item, Syntax, encoding};

const READ_ONLY: &str = "it has no IDs; copy it to a format that can be edited, as with `mindfs cp Plan.opml Plan.xmind`, and write that back with `mindfs export`";

pub fn decode(bytes: &[u8]) -> Result<Document> {
    let encoding::Decoded { text, mut envelope, .. } = encoding::decode(bytes);
    encoding::keep_bytes(&mut envelope, bytes);
    let tree = Syntax::Xml.parse_file(&text)?;
    if tree.root().name() != "opml" {
        return Err(crate::formats::shared::is_other_xml(tree.root()));
    }
    let body = tree.root().at(&["body"]).ok_or_else(|| Error::damaged("it has no <body>"))?;
    let rows = tree.root().get(&["head", "expansionState"]).unwrap_or_default();
    let expanded: HashSet<usize> =
        rows.split(',').filter_map(|row| row.trim().parse().ok()).collect();
    let mut reading = Reading {
        builder: builder(Some(READ_ONLY), envelope),
        dialect: Dialect::of(tree.root()),
        // Some apps count from 0, and some from 1.
        row: usize::from(!expanded.contains(&0)),
        expanded,
    };
    reading.children(body, None, true)?;
    Ok(reading.builder.finish(|_| false))
}

struct Reading {
    builder: Builder,
    dialect: Dialect,
    /// The rows that are unfolded, as numbered among those that are in sight.
    expanded: HashSet<usize>,
    row: usize,
}

impl Reading {
    fn children(
        &mut self,
        element: Item<'_>,
        parent: Option<Added>,
        is_in_sight: bool,
    ) -> Result<()> {
        for outline in element.named("outline") {
            let is_listed = is_in_sight && self.expanded.contains(&self.row);
            self.row += usize::from(is_in_sight);
            let is_closed = is_in_sight && !is_listed && !self.expanded.is_empty();
            let mut slots = self.dialect.slots(outline);
            if outline.at(&["outline"]).is_some() && (is_closed || outline.has("collapsed", "true"))
            {
                slots.set(FOLDED, true);
            }
            let added = self.builder.add(parent, slots, None)?;
            self.children(outline, Some(added), is_listed)?;
        }
        Ok(())
    }
}
