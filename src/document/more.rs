//! What a map holds beyond what mindfs has files for.
//!
//! A format finds it by subtraction: it is all that is neither a fact of a node, nor a style, a position
//! or the app's bookkeeping. It can be read, and it is what a copy into another format would lose.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;

use super::format::ReadMember;
use super::slots::Value;
use super::{Document, Node, NodeId};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct More {
    /// What such things are called, as in "boundaries".
    pub kind: String,
    /// Its words. It may have none.
    pub text: String,
}

/// What other members of the package say of each node, such as comments.
pub type Remarks = BTreeMap<NodeId, Vec<More>>;

impl More {
    pub fn new(kind: impl Into<String>, text: impl Into<String>) -> Self {
        Self { kind: kind.into(), text: text.into() }
    }

    /// Something that the format has under this name, and that mindfs has no name for.
    pub fn unknown(name: &str, text: impl Into<String>) -> Self {
        Self::new(format!("the app's {name:?}"), text)
    }
}

impl Document {
    pub fn more(&self, node: &Node) -> Vec<More> {
        let mut found = self.format.more(self, node);
        found.extend(self.remarks_on(node.id).iter().cloned());
        found
    }

    /// The same, where the first main node also has what belongs to the map as a whole.
    pub fn more_to_show(&self, node: &Node) -> Vec<More> {
        let mut found = self.more(node);
        if self.roots.first() == Some(&node.id) {
            found.extend(self.format.more_of_map(self));
        }
        found
    }

    /// A line for each thing that a node holds and that mindfs neither shows nor takes for a style.
    pub fn unshown(&self, node: &Node) -> Vec<String> {
        let extras = self.format.extras(&node.slots).into_iter().filter(|extra| !extra.is_style);
        extras
            .map(|extra| match &extra.value {
                Value::Text(text) => format!("{}: {text}", extra.name),
                other => format!("{}: {other:?}", extra.name),
            })
            .collect()
    }

    pub(super) fn remarks_on(&self, id: NodeId) -> &[More] {
        self.remarks.get(&id).map_or(&[], Vec::as_slice)
    }

    /// This document with what the other members of its package say now, unless it has that already.
    pub fn with_remarks(&self, read: ReadMember<'_>) -> Option<Self> {
        let remarks = self.format.remarks(read);
        (remarks != *self.remarks).then(|| Self { remarks: Arc::new(remarks), ..self.clone() })
    }
}
