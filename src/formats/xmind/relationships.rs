//! Relationships, which are XMind's connections.

use std::collections::HashMap;

use super::XMind;
use super::names::TO_JSON;
use crate::document::slots::{Dict, dict};
use crate::document::{Arrows, Connection, Document, Ends, Format, NodeId, Result};
use crate::formats::shared::{Item, SOURCE, Syntax, with_newlines};

const HEADS: [&str; 2] = ["arrow-begin-class", "arrow-end-class"];
const NO_HEAD: &str = "org.xmind.arrowShape.none";
const HEAD: &str = "org.xmind.arrowShape.triangle";

fn arrows_of(item: Item<'_>) -> Arrows {
    let [start, end] =
        HEADS.map(|end| item.get(&["style", "properties", end]).map(|head| head != NO_HEAD));
    Arrows { at_start: start.unwrap_or(false), at_end: end.unwrap_or(true) }
}

impl XMind {
    /// `ids` are those of the topics on its sheet.
    pub(super) fn read_relationship(
        &self,
        item: Item<'_>,
        ids: &HashMap<String, NodeId>,
        slots: Dict,
    ) -> Connection {
        let [start, end] = self.names().ends.map(|path| {
            let stored = item.get(path).unwrap_or_default();
            ids.get(&*stored).copied().unwrap_or_else(|| self.id_of(&stored))
        });
        let label = with_newlines(&item.get(&["title"]).unwrap_or_default());
        Connection::new(Ends { start, end }, &label, arrows_of(item), slots)
    }

    pub(super) fn relationship(
        &self,
        document: &Document,
        model: Option<&Connection>,
        ends: Ends,
        label: &str,
        arrows: Arrows,
    ) -> Result<Dict> {
        let new = || dict![SOURCE => &*self.names().new_relationship.replace("ID", &self.new_id())];
        let mut slots = model.map_or_else(new, |model| model.slots.clone());
        self.edit(&mut slots, |source| {
            for (path, id) in self.names().ends.into_iter().zip([ends.start, ends.end]) {
                source.put(path, Some(document.node(id)?.stored_id()))?;
            }
            if model.map_or("", Connection::label) != label {
                source.put(&["title"], Some(label).filter(|label| !label.is_empty()))?;
                source.put_item(&["attributedTitle"], None)?;
                source.put_item(&["titleUnedited"], None)?;
            }
            if source.read(arrows_of)? == arrows {
                return Ok(());
            } else if self.0 == Syntax::Xml {
                return Err(document.capabilities().refusal("an arrow other than `->`", TO_JSON));
            }
            let mut heads = HEADS.into_iter().zip([arrows.at_start, arrows.at_end]);
            heads.try_for_each(|(end, has_head)| {
                self.set_property(source, end, Some(if has_head { HEAD } else { NO_HEAD }))
            })
        })?;
        Ok(slots)
    }

    /// Its source, in which an end that has been given an ID of its own is named by that.
    pub(super) fn with_present_ends(
        &self,
        document: &Document,
        connection: &Connection,
    ) -> Result<String> {
        let mut source = self.source(&connection.slots);
        for (path, id) in
            self.names().ends.into_iter().zip([connection.ends.start, connection.ends.end])
        {
            if let Some(node) = document.get(id) {
                source.put(path, Some(node.stored_id()))?;
            }
        }
        Ok(source.text)
    }
}
