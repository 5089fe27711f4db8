//! From a saved outline to a change: it edits the document that its text was read from, and that is
//! merged with the map as it is now.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::base::Lines;
use super::edits::{self, Edits};
use super::identify::Context;
use super::targets::Targets;
use super::{Base, Error, Notice, Origin, Outline};
use crate::document::merge::{Conflict, Side};
use crate::document::text::excerpt;
use crate::document::{self, Document, Edit, NodeId, Parent, dependencies};

/// How many of the things that a save left out get a line of their own in `errors`, which shows 50.
const NOTICES: usize = 30;

pub struct Plan {
    /// What is to be done to the map as it is now.
    pub edits: Vec<Edit>,
    /// The lines of new nodes that ended in an unknown ID, which may have been meant as text.
    unknown_ids: Vec<(usize, String)>,
    /// What else the outline has and the map will not, by line.
    pub dropped: Vec<(usize, String)>,
    /// What the outline says.
    pub written: Arc<Lines>,
    /// Some line met its node by the title alone, and so does not say all that the node has.
    pub has_partial_lines: bool,
    /// The edited base, if the map has changed since the base was read.
    theirs: Option<Arc<Document>>,
    base: Arc<Document>,
    notice: Option<Notice>,
    /// The line behind each edit of the base.
    edit_lines: Vec<usize>,
    node_lines: HashMap<NodeId, usize>,
    closing_line: usize,
}

/// The plan for an outline from scratch, in a map that no one else can change.
pub fn plan_from_scratch(document: &Document, outline: &Outline) -> Result<Plan, Error> {
    plan(None, Origin::new(&Base::unseen(Arc::new(document.clone())), false), outline)
}

pub fn plan(branch: Parent, origin: Origin<'_>, outline: &Outline) -> Result<Plan, Error> {
    let context = Context { branch, origin };
    let identities = context.nodes(outline)?;
    let ends = Targets::new(&context, outline, &identities).of_all_lines(outline, &identities)?;
    let closing_line = outline.closing.as_ref().map_or(0, |(_, line)| *line);
    let named = identities.iter().map(|own| own.id).chain(ends.iter().flatten().copied());
    let base = with_newer_nodes(origin, named)
        .map_err(|cause| Error::Refused { line: closing_line, cause })?;
    let Edits { edits, lines, written, unknown_ids, dropped, has_partial_lines } =
        edits::of(&base, &context, outline, &identities, &ends)?;
    let node_lines =
        identities.iter().zip(&outline.entries).map(|(own, entry)| (own.id, entry.line));
    let mut plan = Plan {
        edits,
        unknown_ids,
        dropped,
        written: Arc::new(written),
        has_partial_lines,
        theirs: None,
        notice: None,
        base,
        edit_lines: lines,
        node_lines: node_lines.collect(),
        closing_line,
    };
    if !Arc::ptr_eq(&plan.base, origin.current) && plan.base != *origin.current {
        let theirs = Arc::new(plan.edited_base()?);
        if !plan.edits.is_empty() {
            plan.edits = vec![Edit::merge(plan.base.clone(), theirs.clone())];
        }
        plan.theirs = Some(theirs);
    }
    Ok(plan)
}

/// The base, with those of the `named` nodes that have come into the map since it was read.
fn with_newer_nodes(
    Origin { base, current, .. }: Origin<'_>,
    named: impl Iterator<Item = NodeId>,
) -> document::Result<Arc<Document>> {
    let mut seen = HashSet::new();
    let mut edits = Vec::new();
    for id in named {
        let newer = current.lineage(id).take_while(|node| base.document.get(node.id).is_none());
        let newer: Vec<_> = newer.filter(|node| seen.insert(node.id)).collect();
        for node in newer.into_iter().rev() {
            edits.push(Edit::Revive { id: node.id, parent: node.parent, from: current.clone() });
        }
    }
    if edits.is_empty() {
        return Ok(base.document.clone());
    }
    base.document.edited(&edits).map(Arc::new).map_err(|(_, cause)| cause)
}

impl Plan {
    pub fn with_notice(self, notice: Notice) -> Self {
        Self { notice: Some(notice), ..self }
    }

    pub fn notices(&self) -> Vec<Notice> {
        let unknown =
            self.unknown_ids.iter().cloned().map(|(line, id)| Notice::UnknownId { line, id });
        let dropped =
            self.dropped.iter().cloned().map(|(line, what)| Notice::Dropped { line, what });
        let mut notices: Vec<_> = unknown.chain(dropped).collect();
        let more = notices.len().saturating_sub(NOTICES);
        notices.truncate(NOTICES);
        notices.extend((more > 0).then_some(Notice::DroppedMore(more)));
        notices.extend(self.notice.clone());
        notices
    }

    pub fn take_edits(&mut self) -> Vec<Edit> {
        std::mem::take(&mut self.edits)
    }

    fn edited_base(&self) -> Result<Document, Error> {
        let refused = |index: usize, cause| {
            let line = self.edit_lines.get(index).copied().unwrap_or(self.closing_line);
            Error::Refused { line, cause }
        };
        let edited =
            self.base.edited(&self.edits).map_err(|(index, cause)| refused(index, cause))?;
        dependencies::check(&self.base, &edited).map_err(|cause| refused(usize::MAX, cause))?;
        Ok(edited)
    }

    /// The saved text, as the base of the next edit of it. `saved` is the map after this save.
    pub fn written_base(&self, saved: &Arc<Document>) -> Base {
        Base {
            document: self.theirs.as_ref().unwrap_or(saved).clone(),
            lines: self.written.clone(),
        }
    }

    /// The refusal of the edit with this index, in terms of the outline's lines, if it has any.
    pub fn explain(&self, index: usize, cause: &document::Error) -> Option<Error> {
        match (cause, &self.theirs) {
            (document::Error::Merge { conflict, cause }, Some(_)) => {
                Some(self.conflict(conflict, cause))
            }
            (_, Some(_)) => None,
            (_, None) => {
                Some(Error::Refused { line: *self.edit_lines.get(index)?, cause: cause.clone() })
            }
        }
    }

    fn conflict(&self, conflict: &Conflict, in_general: &str) -> Error {
        let is_cut =
            |id: &NodeId| self.theirs.as_ref().is_some_and(|theirs| theirs.get(*id).is_none());
        let would_go = |why: &str| format!("has no line, so it would be deleted, but it {why}");
        let (subject, what) = match conflict {
            Conflict::Changed { node, thing } => (node, format!("got another {}", thing.word())),
            Conflict::Removed { node, by: Side::Ours, .. } => (node, "was deleted".into()),
            Conflict::Removed { node, .. } => (node, would_go("has changed")),
            Conflict::NoParent { parent, .. } if is_cut(parent) => {
                (parent, would_go("has changed"))
            }
            Conflict::NoEnd { end, .. } if is_cut(end) => (end, would_go("got a connection")),
            Conflict::NoEnd { end, .. } => (end, "was deleted".into()),
            Conflict::NoParent { parent, .. } => (parent, "was deleted or moved".into()),
            Conflict::Connection { ends } => {
                (&ends.start, "has had this connection changed".into())
            }
            _ => {
                let cause = format!("with what changed since the file was read, {in_general}");
                return Error::Conflict { line: self.line_of(conflict), cause };
            }
        };
        let title = excerpt(self.base.title(*subject), 60);
        let line = if is_cut(subject) { self.closing_line } else { self.line_of(conflict) };
        Error::Conflict { line, cause: format!("{title:?} {what} since the file was read") }
    }

    fn line_of(&self, conflict: &Conflict) -> usize {
        let line = conflict.node().and_then(|id| self.node_lines.get(&id));
        line.copied().unwrap_or(self.closing_line)
    }
}
