//! What the page asks to have changed in a map. Each can be sent again after a lost answer, and then does nothing.

use serde::Deserialize;

use super::refusal::{Failure, Refusal, Result, Status};
use crate::document::merge::merge_lines;
use crate::document::{Arrows, Document, Edit, Ends, Feature, Node, NodeId, Parent, Task};
use crate::library::{Author, Map};
use crate::views::canvas::Id;
use crate::views::fields::{self, Extent, Field};
use crate::views::properties::Property;

#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "lowercase")]
pub enum Wish {
    /// `before` is the sibling that is to follow it.
    Add {
        id: Id,
        parent: Option<Id>,
        before: Option<Id>,
        title: String,
    },
    Move {
        id: Id,
        parent: Option<Id>,
        before: Option<Id>,
    },
    Remove {
        id: Id,
    },
    /// `was` is the value that the person saw. Without it, any value is replaced.
    Set {
        id: Id,
        field: Value,
        value: String,
        was: Option<String>,
    },
    Connect {
        start: Id,
        end: Id,
        label: String,
    },
    Disconnect {
        start: Id,
        end: Id,
    },
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Value {
    Title,
    Note,
    Task,
    /// Those that are neither a deadline nor an assignee, each on a line.
    Tags,
    Due,
    Assignee,
}

pub fn apply(map: &Map, wish: &Wish) -> Result<()> {
    map.apply(|now| Ok::<_, Failure>(wish.edits(&now.document, map.signer())?.into())).map(drop)
}

fn inner(id: Option<Id>) -> Parent {
    id.map(|Id(id)| id)
}

/// Puts a child before another, unless it is to be the last.
fn placing(document: &Document, id: NodeId, parent: Parent, before: Option<Id>) -> Edit {
    let mut order: Vec<_> =
        document.children(parent).iter().copied().filter(|&own| own != id).collect();
    let place = order.iter().position(|&own| Some(own) == inner(before));
    order.insert(place.unwrap_or(order.len()), id);
    Edit::Arrange { parent, order }
}

impl Wish {
    fn edits(&self, document: &Document, person: Option<&Author>) -> Result<Vec<Edit>> {
        Ok(match *self {
            Self::Add { id: Id(id), .. } if document.get(id).is_some() => Vec::new(),
            Self::Add { id: Id(id), parent, before, ref title } => {
                let (parent, title) =
                    (inner(parent), fields::decode(title.as_bytes(), Extent::Whole)?);
                parent.map(|parent| document.node(parent)).transpose()?;
                let task = document
                    .has_only_task_children(parent)
                    .then(|| Edit::task(id, Some(Task::Todo)));
                [Edit::Add { id, parent, title }, placing(document, id, parent, before)]
                    .into_iter()
                    .chain(task)
                    .collect()
            }
            Self::Move { id: Id(id), parent, before } => {
                let parent = inner(parent);
                parent.map(|parent| document.node(parent)).transpose()?;
                vec![Edit::Move { id, parent }, placing(document, id, parent, before)]
            }
            Self::Remove { id: Id(id) } => {
                document.get(id).map(|_| Edit::Remove { id }).into_iter().collect()
            }
            Self::Set { id: Id(id), field, ref value, ref was } => {
                let (node, value) =
                    (document.node(id)?, fields::decode(value.as_bytes(), Extent::Whole)?);
                let value = field.settled(field.read(document, node), value, was.as_deref())?;
                field.edits(document, node, &value, person)?
            }
            Self::Connect { start: Id(start), end: Id(end), ref label } => {
                let (ends, label) =
                    (Ends { start, end }, fields::decode(label.as_bytes(), Extent::Whole)?);
                let old = document.connection(ends);
                let arrows = old.map_or(Arrows::FORWARD, |old| old.arrows());
                vec![Edit::Connect { old: old.map(|_| ends), ends, label, arrows }]
            }
            Self::Disconnect { start: Id(start), end: Id(end) } => {
                vec![Edit::Disconnect { ends: Ends { start, end } }]
            }
        })
    }
}

fn is_plain_tag(name: &str) -> bool {
    !name.starts_with('@') && crate::document::Deadline::text_in(name).is_none()
}

impl Value {
    fn read(self, document: &Document, node: &Node) -> String {
        let tags = document.tag_names(node).into_iter();
        match self {
            Self::Title => node.title().into(),
            Self::Note => node.note().into(),
            Self::Task => document.own_task(node).map_or("", Task::word).into(),
            Self::Tags => tags.filter(|name| is_plain_tag(name)).collect::<Vec<_>>().join("\n"),
            Self::Due => document.due(node).map(|due| due.to_string()).unwrap_or_default(),
            Self::Assignee => {
                tags.filter_map(|name| name.strip_prefix('@')).collect::<Vec<_>>().join("\n")
            }
        }
    }

    /// The value to save, given what someone else may have made of it meanwhile.
    fn settled(self, theirs: String, ours: String, was: Option<&str>) -> Result<String> {
        let Some(was) = was.filter(|was| *was != theirs && ours != theirs) else { return Ok(ours) };
        let merged = (self == Self::Note).then(|| merge_lines(was, &ours, &theirs));
        merged.filter(|merged| !merged.has_conflict).map(|merged| merged.text).ok_or_else(|| {
            let refusal = Refusal::new(Status::Conflict, "someone else changed it meanwhile");
            Refusal { theirs: Some(theirs), ..refusal }.into()
        })
    }

    fn edits(
        self,
        document: &Document,
        node: &Node,
        value: &str,
        person: Option<&Author>,
    ) -> Result<Vec<Edit>> {
        let id = node.id;
        Ok(match self {
            Self::Title => vec![Edit::title(id, value)],
            Self::Note => vec![Edit::note(id, value)],
            Self::Task => match Field::Task.edit(document, node, value, None)? {
                // Who starts a task that is no one's claims it.
                Edit::SetTask { task: task @ Some(Task::Doing), assignee: None, .. }
                    if document.assignees(node).is_empty()
                        && document.own_task(node).is_none_or(Task::is_open)
                        && document.capabilities().check(Feature::Tags).is_ok() =>
                {
                    vec![Edit::SetTask { id, task, assignee: person.map(Author::tag) }]
                }
                edit => vec![edit],
            },
            Self::Tags => {
                let others =
                    document.tag_names(node).into_iter().filter(|name| !is_plain_tag(name));
                let lines: Vec<_> = others.chain([value]).collect();
                vec![Field::Tags.edit(document, node, &lines.join("\n"), None)?]
            }
            Self::Due => Property::Due.write(document, node, value, None)?.edits,
            Self::Assignee => Property::Assignee.write(document, node, value, None)?.edits,
        })
    }
}
