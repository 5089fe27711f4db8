//! The differences between two versions, told by node.

use std::collections::HashMap;

use serde::Serialize;

use super::fields::Field;
use super::names::Names;
use super::table::count;
use crate::document::diff::{self, Aspect, Difference};
use crate::document::merge::unshown_changes;
use crate::document::text::excerpt;
use crate::document::{Connection, Document, Ends, NodeId, Parent};

#[derive(Debug, Serialize)]
pub struct Change {
    /// Where the node is in the newer version, or was in the older if it is gone.
    pub path: String,
    pub id: String,
    pub change: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub old: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new: Option<String>,
}

fn word(difference: &Difference) -> &'static str {
    match difference {
        Difference::Added(_) => "added",
        Difference::Removed(_) => "removed",
        Difference::Moved(_) => "moved",
        Difference::Changed(_, Aspect::Title) => "retitled",
        Difference::Changed(..) | Difference::Relabelled(_) | Difference::TagChanged(_) => {
            "changed"
        }
        Difference::Connected(_) => "connected",
        Difference::Disconnected(_) => "disconnected",
    }
}

/// One line for a log: `changed the note of "Launch"`, or `3 changes: 2 added, 1 moved`.
pub fn summary(old: &Document, new: &Document, differences: &[Difference]) -> String {
    let title = |id| {
        format!("{:?}", excerpt(new.get(id).or(old.get(id)).map_or("", |node| node.title()), 50))
    };
    if let [id] = new.claimed_since(old, differences)[..]
        && differences.iter().all(|own| matches!(own, Difference::Changed(node, _) if *node == id))
        && let Some(claimant) = new.get(id).and_then(|node| new.claimant(node))
    {
        return format!("claimed {} for {}", title(id), excerpt(claimant, 50));
    }
    match differences {
        [] if old.capabilities().version != new.capabilities().version => {
            format!("brought the map to {}", new.capabilities().name)
        }
        [] => match &unshown_changes(old, new)[..] {
            [] => "changed only styles or positions".into(),
            [(Some(id), name)] => {
                format!("changed what mindfs does not show of {}: {name}", title(*id))
            }
            [(None, name)] => format!("changed a setting of the map: {name}"),
            many => format!("changed {} things that mindfs does not show", many.len()),
        },
        [Difference::Changed(id, aspect)] if *aspect != Aspect::Title => {
            format!("changed the {} of {}", aspect.word(), title(*id))
        }
        [Difference::Relabelled(ends)] => format!("changed a connection of {}", title(ends.start)),
        [only] => format!("{} {}", word(only), only.node().map_or_else(|| "a tag".into(), title)),
        _ => {
            let words =
                ["added", "removed", "moved", "retitled", "changed", "connected", "disconnected"];
            let counts = words
                .map(|wanted| (differences.iter().filter(|d| word(d) == wanted).count(), wanted));
            let parts: Vec<_> = counts
                .iter()
                .filter(|(n, _)| *n > 0)
                .map(|(n, word)| format!("{n} {word}"))
                .collect();
            format!("{}: {}", count(differences.len(), "change"), parts.join(", "))
        }
    }
}

struct Side<'a> {
    document: &'a Document,
    names: Names,
}

impl Side<'_> {
    fn path(&mut self, id: NodeId) -> Option<String> {
        self.document.get(id).map(|_| self.names.path(self.document, None, id))
    }

    fn connection(&mut self, ends: Ends) -> Option<String> {
        let connection: &Connection = self.document.connection(ends)?;
        let arrow = super::outline::arrow(connection.arrows());
        Some(format!("{} {arrow} {}", connection.label(), self.path(ends.end)?).trim_start().into())
    }

    /// What this version has of the thing that differs.
    fn value(&mut self, difference: &Difference) -> Option<String> {
        let document = self.document;
        match difference {
            Difference::Added(id) | Difference::Removed(id) => {
                Some(document.get(*id)?.title().into())
            }
            Difference::Moved(id) => {
                let place = document
                    .children(document.get(*id)?.parent)
                    .iter()
                    .position(|child| child == id)?;
                Some(format!("{} (position {})", self.path(*id)?, place + 1))
            }
            Difference::Changed(id, aspect) => {
                let node = document.get(*id)?;
                let Some(field) = Field::named(aspect.word()) else {
                    return node.image().map(Into::into);
                };
                let mut text = field.read(document, node);
                text.pop();
                Some(text)
            }
            Difference::Connected(ends)
            | Difference::Disconnected(ends)
            | Difference::Relabelled(ends) => self.connection(*ends),
            Difference::TagChanged(id) => document
                .tags()
                .iter()
                .find(|tag| tag.id() == id)
                .map(|tag| format!("{} {}", tag.name(), tag.colour().hex())),
        }
    }
}

/// Every difference, in the order of the newer version, and then what was removed.
pub fn describe(old: &Document, new: &Document) -> Vec<Change> {
    describe_branch(old, new, None)
}

/// Those of them that are within a branch in either version.
pub fn describe_branch(old: &Document, new: &Document, branch: Parent) -> Vec<Change> {
    let mut order = HashMap::new();
    for (place, (_, node)) in new.walk(None).chain(old.walk(None)).enumerate() {
        order.entry(node.id).or_insert(place);
    }
    let mut differences = diff::between(old, new);
    let is_within = |id| old.is_within(id, branch) || new.is_within(id, branch);
    differences.retain(|difference| branch.is_none() || difference.node().is_some_and(is_within));
    differences.sort_by_key(|difference| difference.node().map(|id| order[&id]));
    let [mut before, mut after] =
        [old, new].map(|document| Side { document, names: Names::default() });
    let describe = |difference: &Difference| {
        let id = difference.node();
        let field = match difference {
            Difference::Changed(_, aspect) => Some(aspect.word()),
            Difference::Relabelled(_) => Some("connection"),
            Difference::TagChanged(_) => Some("tag"),
            _ => None,
        };
        Change {
            path: id
                .and_then(|id| after.path(id).or_else(|| before.path(id)))
                .unwrap_or_else(|| ".".into()),
            id: id
                .map(|id| if new.get(id).is_some() { new } else { old }.short_id(id))
                .unwrap_or_default(),
            change: word(difference),
            field,
            old: before.value(difference),
            new: after.value(difference),
        }
    };
    differences.iter().map(describe).collect()
}
