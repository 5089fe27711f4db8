//! What the two sides of a merge can disagree about.

use crate::document::diff::Aspect;
use crate::document::text::excerpt;
use crate::document::{Document, Ends, NodeId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Side {
    Ours,
    Theirs,
}

/// A part of a node that can change by itself.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Thing {
    Aspect(Aspect),
    Parent,
    /// Its colour, or the bold and italics of a text.
    Style,
    /// Something that mindfs does not show, under its format's name for it.
    Extra(String),
}

/// Two changes that cannot both be made.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Conflict {
    /// Both sides changed the thing, each in its own way.
    Changed { node: NodeId, thing: Thing },
    /// One side removed the node, and the other changed the thing.
    Removed { node: NodeId, by: Side, thing: Thing },
    /// One side put the node below a parent that the other removed, or moved below this node.
    NoParent { node: NodeId, parent: NodeId },
    /// One side gave the node a task and the other gave it children, which its format forbids.
    TaskWithChildren { node: NodeId },
    /// Both sides changed the connection, or one changed it and the other removed it.
    Connection { ends: Ends },
    /// One side made or changed the connection, and the other removed the node at one of its ends.
    NoEnd { ends: Ends, end: NodeId },
    /// The dependency is on a cycle that neither side has.
    Deadlock { ends: Ends },
    /// Both sides renamed or recoloured the tag, which the base has under this name.
    Tag { name: String },
    /// Both sides changed this setting of the map.
    Setting { name: String },
}

impl Side {
    pub fn other(self) -> Self {
        match self {
            Self::Ours => Self::Theirs,
            Self::Theirs => Self::Ours,
        }
    }
}

impl Thing {
    pub fn word(&self) -> &str {
        match self {
            Self::Aspect(aspect) => aspect.word(),
            Self::Parent => "parent",
            Self::Style => "style",
            Self::Extra(name) => name,
        }
    }
}

impl Conflict {
    /// The node that it is about. That of a connection is its start.
    pub fn node(&self) -> Option<NodeId> {
        match *self {
            Self::Changed { node, .. }
            | Self::Removed { node, .. }
            | Self::NoParent { node, .. }
            | Self::TaskWithChildren { node } => Some(node),
            Self::Connection { ends } | Self::NoEnd { ends, .. } | Self::Deadlock { ends } => {
                Some(ends.start)
            }
            Self::Tag { .. } | Self::Setting { .. } => None,
        }
    }

    /// Says what stands in the way of making their change in our version. A node is named as the
    /// first of the `versions` that has it names it.
    pub fn describe(&self, versions: [&Document; 3]) -> String {
        let name = |id: NodeId| match versions.iter().find(|version| version.get(id).is_some()) {
            Some(version) => {
                format!("{:?} [{}]", excerpt(version.title(id), 60), version.short_id(id))
            }
            None => "a node".into(),
        };
        let connection =
            |ends: &Ends| format!("the connection from {} to {}", name(ends.start), name(ends.end));
        match self {
            Self::Changed { node, thing: Thing::Parent }
            | Self::Removed { node, by: Side::Theirs, thing: Thing::Parent } => {
                format!("{} has been moved", name(*node))
            }
            Self::Changed { node, thing } => {
                format!("{} has had its {} changed", name(*node), thing.word())
            }
            Self::Removed { node, by: Side::Ours, .. } => {
                format!("{} has been deleted", name(*node))
            }
            Self::Removed { node, by: Side::Theirs, thing } => {
                format!("{} would be removed, but its {} has changed", name(*node), thing.word())
            }
            Self::NoParent { node, parent } => {
                format!("{} would be left without its parent {}", name(*node), name(*parent))
            }
            Self::TaskWithChildren { node } => {
                format!("{} would have both a task and children", name(*node))
            }
            Self::Connection { ends } => format!("{} has been changed", connection(ends)),
            Self::NoEnd { ends, .. } => format!("{} would lose an end", connection(ends)),
            Self::Deadlock { ends } => {
                format!("{} would close a cycle of dependencies", connection(ends))
            }
            Self::Tag { name } => format!("the tag {name:?} has been changed"),
            Self::Setting { name } => format!("the map's setting {name:?} has been changed"),
        }
    }
}
