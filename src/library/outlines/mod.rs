//! Reading a map as an outline, and saving an outline as a change of its map.

mod bases;
mod read_back;
mod readings;
mod tokens;

use std::sync::Arc;

pub use bases::Start;
pub use read_back::ReadBack;
pub use readings::{Program, Readings, SwapFile, Text};

use super::{Applied, Change, Error, Map, Rehearsal, Result, Snapshot};
use crate::document::{Document, Parent};
use crate::views::outline::{self, Base, Detail, Notice, Origin, Outline, Plan};
use readings::Save;

/// `map.md` or `full.md`, of a map or of one branch.
#[derive(Clone, Copy)]
pub struct OutlineFile<'a> {
    pub map: &'a Map,
    /// The map as the caller last saw it.
    pub snapshot: &'a Snapshot,
    pub branch: Parent,
    pub detail: Detail,
}

/// A change that is about to be saved.
pub struct Proposal {
    plan: Plan,
    rehearsal: Option<Rehearsal>,
}

pub struct SavedOutline {
    pub applied: Applied,
    /// What its writer should know, although the save worked.
    pub notices: Vec<Notice>,
    pub read_back: ReadBack,
    /// It has the closing comment of another file.
    pub is_anothers: bool,
    /// What more lines of the same text are to build on.
    pub start: Start,
}

/// Names the line behind an edit that the map refused.
fn with_line(error: Error, plan: &Plan) -> Error {
    match &error {
        Error::Edit { index, cause } => plan.explain(*index, cause).map_or(error, Error::from),
        _ => error,
    }
}

impl Map {
    /// Notes that a text has been read from the outline of a branch, and so may be saved.
    pub fn note_reading(&self, branch: Parent, text: &Text, reader: Program) {
        self.readings.note_reading(branch, text, reader);
    }
}

impl OutlineFile<'_> {
    /// The outline as mindfs writes it.
    pub fn render(&self) -> String {
        outline::render(
            &self.snapshot.document,
            self.branch,
            self.detail,
            &self.current_text().token,
        )
    }

    /// Says whether a save of the outline would be refused, and saves nothing.
    pub fn rehearse(
        &self,
        outline: &Outline,
        by: &Program,
        start: Option<&Start>,
    ) -> Result<Proposal> {
        self.tried(self.choose(outline, by, start)?.plan(&self.snapshot.document, outline)?)
    }

    fn tried(&self, plan: Plan) -> Result<Proposal> {
        let tried = self.map.rehearse(&self.snapshot.document, &plan.edits);
        Ok(Proposal { rehearsal: Some(tried.map_err(|error| with_line(error, &plan))?), plan })
    }

    /// Saves the `outline` that `bytes` are. `rehearsed` spares planning it again if the map is as it was.
    pub fn save(
        &self,
        bytes: &[u8],
        outline: &Outline,
        by: &Program,
        start: Option<&Start>,
        mut rehearsed: Option<Proposal>,
    ) -> Result<SavedOutline> {
        let choice = self.choose(outline, by, start)?;
        let (applied, plan) = self.commit(|snapshot| {
            let is_of_this = |tried: &Rehearsal| tried.is_of(&snapshot.document);
            match rehearsed
                .take()
                .filter(|proposal| proposal.rehearsal.as_ref().is_some_and(is_of_this))
            {
                Some(proposal) => Ok(proposal),
                None => Ok(Proposal {
                    plan: choice.plan(&snapshot.document, outline)?,
                    rehearsal: None,
                }),
            }
        })?;
        let text = plan.written_base(&applied.after.document);
        if let Some(token) = &choice.token {
            let save =
                Save { text: text.clone(), revision: applied.after.revision(), by: by.clone() };
            self.map.readings.note_save(self.branch, token, save);
        }
        let is_anothers = outline.token().is_some() && !choice.is_whole;
        let after = OutlineFile { snapshot: &applied.after, ..*self };
        let read_back = after.read_back(bytes, (!is_anothers).then_some((outline, &plan)));
        let start = Start { token: choice.token, text };
        Ok(SavedOutline { applied, notices: plan.notices(), read_back, is_anothers, start })
    }

    /// Says whether these lines would be refused after the end of the outline.
    pub fn rehearse_append(&self, tail: &[u8]) -> Result<()> {
        let (_, outline) = self.with_tail(tail)?;
        let before_cuts = self.before_cuts(&outline)?;
        self.tried(self.plan_append(&outline, &before_cuts)?).map(drop)
    }

    /// Saves the outline as it is by then, with these lines after its end.
    pub fn append(&self, tail: &[u8]) -> Result<SavedOutline> {
        let (mut bytes, mut outline) = self.with_tail(tail)?;
        let before_cuts = self.before_cuts(&outline)?;
        let mut parsed_for = self.snapshot.revision();
        let (applied, plan) = self.commit(|snapshot| {
            let now = OutlineFile { snapshot, ..*self };
            if std::mem::replace(&mut parsed_for, snapshot.revision()) != snapshot.revision() {
                (bytes, outline) = now.with_tail(tail)?;
            }
            Ok(Proposal { plan: now.plan_append(&outline, &before_cuts)?, rehearsal: None })
        })?;
        let after = OutlineFile { snapshot: &applied.after, ..*self };
        let read_back = after.read_back(&bytes, Some((&outline, &plan)));
        let start = Start { token: None, text: plan.written_base(&applied.after.document) };
        if self.map.author.is_some() {
            // The text that is read back has the token of the one that was appended to.
            let (text, revision) = (start.text.clone(), applied.after.revision());
            let save = Save { text, revision, by: Program::default() };
            self.map.readings.note_save(self.branch, outline.token().unwrap_or_default(), save);
        }
        Ok(SavedOutline { applied, notices: plan.notices(), read_back, is_anothers: false, start })
    }

    fn with_tail(&self, tail: &[u8]) -> Result<(Vec<u8>, Outline)> {
        let bytes = [self.render().as_bytes(), tail].concat();
        let outline = outline::parse(&bytes, self.detail, &self.snapshot.document)?;
        Ok((bytes, outline))
    }

    fn before_cuts(&self, outline: &Outline) -> Result<Vec<Arc<Document>>> {
        self.map.before_cuts(&outline.unknown_ids([&*self.snapshot.document; 2]))
    }

    fn plan_append(&self, outline: &Outline, before_cuts: &[Arc<Document>]) -> Result<Plan> {
        let base = Base::of(self.snapshot.document.clone(), self.branch);
        Ok(outline::plan(self.branch, Origin { before_cuts, ..Origin::new(&base, true) }, outline)?)
    }

    /// Saves what `propose` makes of the map as it is on disk, and gives the plan that was saved.
    fn commit(
        &self,
        mut propose: impl FnMut(&Snapshot) -> Result<Proposal>,
    ) -> Result<(Applied, Plan)> {
        let mut last = None;
        let applied = self.map.apply(|snapshot: &Snapshot| {
            last = None;
            let Proposal { plan, rehearsal } = propose(snapshot)?;
            let edits = last.insert(plan).take_edits();
            Ok(Change { rehearsal, ..edits.into() })
        });
        let Some(plan) = last else { return Err(applied.err().unwrap_or(Error::Vanished)) };
        Ok((applied.map_err(|error| with_line(error, &plan))?, plan))
    }
}
