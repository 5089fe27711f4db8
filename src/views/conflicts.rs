//! The conflicts of a merge, told by node and with each side's value.

use std::collections::HashSet;

use serde::Serialize;

use super::fields::Field;
use super::names::Names;
use crate::document::diff::Aspect;
use crate::document::merge::{Conflict, Side, Thing};
use crate::document::text::excerpt;
use crate::document::{Document, Ends, NodeId};

/// How much of a value a sentence gives. History has all of it.
const VALUE_BYTES: usize = 2000;

/// One side of a merge, and what a sentence calls it.
#[derive(Clone, Copy)]
pub struct Party<'a> {
    pub name: &'a str,
    pub document: &'a Document,
}

#[derive(Serialize)]
pub struct Report {
    /// That of its node, or `.` for the map as a whole.
    pub path: String,
    pub id: String,
    pub conflict: String,
    /// Each side's whole value, where both changed one.
    pub ours: Option<String>,
    pub theirs: Option<String>,
}

pub fn describe(conflicts: &[Conflict], ours: Party<'_>, theirs: Party<'_>) -> Vec<Report> {
    let sides = Sides { ours, theirs };
    let mut names = [Names::default(), Names::default()];
    let report = |conflict: &Conflict| {
        let mut documents = [ours.document, theirs.document].into_iter().zip(&mut names);
        let place = conflict.node().and_then(|id| {
            let (document, names) = documents.find(|(document, _)| document.get(id).is_some())?;
            Some((names.path(document, None, id), document.short_id(id)))
        });
        let (path, id) = place.unwrap_or_else(|| (".".into(), String::new()));
        Report {
            path,
            id,
            conflict: sides.sentence(conflict),
            ours: value(conflict, ours.document),
            theirs: value(conflict, theirs.document),
        }
    };
    conflicts.iter().map(report).collect()
}

/// What a document has of a thing that both sides changed, if that can be said in words.
fn value(conflict: &Conflict, document: &Document) -> Option<String> {
    match conflict {
        Conflict::Changed { node, thing: Thing::Aspect(Aspect::Image) } => {
            Some(document.get(*node)?.image().unwrap_or_default().into())
        }
        Conflict::Changed { node, thing: Thing::Aspect(aspect) } => {
            let text = Field::named(aspect.word())?.read(document, document.get(*node)?);
            Some(text.strip_suffix('\n').unwrap_or(&text).into())
        }
        Conflict::Changed { node, thing: Thing::Parent } => {
            Some(document.get(*node)?.parent.map_or("", |parent| document.title(parent)).into())
        }
        Conflict::Connection { ends } => Some(document.connection(*ends)?.label().into()),
        _ => None,
    }
}

/// The lines of a value that another lacks, or all of it if there are none.
fn own_lines(value: &str, other: &str) -> String {
    let others: HashSet<_> = other.lines().collect();
    let own: Vec<_> = value.lines().filter(|line| !others.contains(line)).collect();
    let text = if own.is_empty() { value.into() } else { own.join("\n") };
    excerpt(&text, VALUE_BYTES).to_string()
}

struct Sides<'a> {
    ours: Party<'a>,
    theirs: Party<'a>,
}

impl Sides<'_> {
    fn name(&self, side: Side) -> &str {
        if side == Side::Ours { self.ours.name } else { self.theirs.name }
    }

    fn node(&self, id: NodeId) -> String {
        let mut documents = [self.ours.document, self.theirs.document].into_iter();
        match documents.find(|document| document.get(id).is_some()) {
            Some(document) => {
                format!("{:?} [{}]", excerpt(document.title(id), 60), document.short_id(id))
            }
            None => "a node".into(),
        }
    }

    fn connection(&self, ends: Ends) -> String {
        format!("the connection from {} to {}", self.node(ends.start), self.node(ends.end))
    }

    fn sentence(&self, conflict: &Conflict) -> String {
        let what = match conflict {
            Conflict::Changed { node, thing } => {
                format!("both changed the {} of {}", thing.word(), self.node(*node))
            }
            Conflict::Removed { node, by, thing } => format!(
                "{} removed {}, and {} changed its {}",
                self.name(*by),
                self.node(*node),
                self.name(by.other()),
                thing.word()
            ),
            Conflict::NoParent { node, parent } => format!(
                "one side put {} below {}, which the other removed or moved below it",
                self.node(*node),
                self.node(*parent)
            ),
            Conflict::TaskWithChildren { node } => {
                format!("one side gave {} a task, and the other gave it children", self.node(*node))
            }
            Conflict::Connection { ends } => format!("both changed {}", self.connection(*ends)),
            Conflict::NoEnd { ends, end } => {
                format!(
                    "one side removed {}, and the other needs it for {}",
                    self.node(*end),
                    self.connection(*ends)
                )
            }
            Conflict::Deadlock { ends } => {
                format!("{} would close a cycle of dependencies", self.connection(*ends))
            }
            Conflict::Tag { name } => format!("both changed the tag {name:?}"),
            Conflict::Setting { name } => format!("both changed the map's setting {name:?}"),
        };
        match value(conflict, self.ours.document).zip(value(conflict, self.theirs.document)) {
            Some((ours, theirs)) => format!(
                "{what}: {} has {:?}, and {} has {:?}",
                self.ours.name,
                own_lines(&ours, &theirs),
                self.theirs.name,
                own_lines(&theirs, &ours)
            ),
            None => what,
        }
    }
}
