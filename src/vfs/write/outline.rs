//! The sink of `map.md` and `full.md`: when an outline is complete enough to save, and saving it.

use std::ops::Range;
use std::sync::Arc;

use super::bases::{Source, Start};
use super::parsing::{Parsing, is_closed, is_closing, parse, whole_lines};
use super::read_back::read_back;
use super::readings::{Readings, Save};
use super::sink::{Context, Due, Moment, Saved, Sink, check_new_text, ends_inside_a_character};
use super::unsaved::Input;
use crate::document::{Document, limits};
use crate::library::{self, Change, Rehearsal, Snapshot};
use crate::vfs::error::{Error, Result};
use crate::vfs::habits::is_piece;
use crate::vfs::tree::inodes::Place;
use crate::views::outline::{self, Base, Detail, Origin, Outline, Plan};

/// How many of a handle's writes are tried against the map, so that a shell hears of a refusal.
const REHEARSED_WRITES: usize = 32;
/// How many of the things that a save left out get a line of their own in `errors`, which shows 50.
const NOTICES: usize = 30;

pub struct OutlineSink {
    place: Place,
    detail: Detail,
    readings: Arc<Readings>,
    progress: Progress,
}

/// How far the text that is being written has been parsed and saved.
#[derive(Default)]
struct Progress {
    parsing: Parsing,
    /// How many of its bytes have been saved.
    saved: usize,
    writes: usize,
    /// The last write was in place, and the end of the old text follows it.
    has_old_tail: bool,
    /// What the lines so far would do to the map as it was then.
    rehearsed: Option<Proposal>,
    start: Option<Start>,
}

/// A change that is about to be saved.
struct Proposal {
    plan: Plan,
    rehearsal: Option<Rehearsal>,
    notice: Option<Error>,
}

impl Progress {
    fn new(detail: Detail) -> Self {
        Self { parsing: Parsing::new(detail), ..Self::default() }
    }

    /// Forgets what was parsed and saved, if any of it is at or after this offset.
    fn go_back_to(&mut self, offset: usize, detail: Detail) {
        if offset < self.parsing.length().max(self.saved) {
            self.parsing = Parsing::new(detail);
            self.saved = 0;
            // Another text from scratch deletes nothing of the first.
            self.start.take_if(|start| start.token.is_none());
        }
    }
}

impl From<(Plan, Option<Error>)> for Proposal {
    fn from((plan, notice): (Plan, Option<Error>)) -> Self {
        Self { plan, rehearsal: None, notice }
    }
}

impl Proposal {
    fn rehearse(self, context: &Context<'_>) -> Result<Self> {
        let tried = context.map.rehearse(&context.snapshot.document, &self.plan.edits);
        let rehearsal = tried.map_err(|error| with_line(error.into(), &self.plan))?;
        Ok(Self { rehearsal: Some(rehearsal), ..self })
    }

    fn notices(&self) -> Vec<Error> {
        let unknown =
            self.plan.unknown_ids.iter().cloned().map(|(line, id)| Error::UnknownId { line, id });
        let dropped =
            self.plan.dropped.iter().cloned().map(|(line, what)| Error::Dropped { line, what });
        let mut notices: Vec<_> = unknown.chain(dropped).collect();
        let more = notices.len().saturating_sub(NOTICES);
        notices.truncate(NOTICES);
        notices.extend((more > 0).then_some(Error::DroppedMore(more)));
        notices.extend(self.notice.clone());
        notices
    }
}

/// Names the line behind an edit that the map refused.
fn with_line(error: Error, plan: &Plan) -> Error {
    match &error {
        Error::Library(library::Error::Edit { index, cause }) => {
            plan.explain(*index, cause).map_or(error, Error::from)
        }
        _ => error,
    }
}

fn awaits_more<T>(result: &Result<T>) -> bool {
    matches!(result, Err(Error::Outline(error)) if error.awaits_more())
}

/// Saves what `propose` makes of the map as it is on disk, and gives the plan that was saved.
fn commit(
    context: &Context<'_>,
    mut propose: impl FnMut(&Snapshot) -> Result<Proposal>,
) -> Result<(Saved, Plan)> {
    let mut last = None;
    let applied = context.map.apply(|snapshot: &Snapshot| {
        last = None;
        let proposal = last.insert(propose(snapshot)?);
        let edits = std::mem::take(&mut proposal.plan.edits);
        Ok(Change { rehearsal: proposal.rehearsal.take(), ..edits.into() })
    });
    let Some(proposal) = last else { return Err(applied.err().unwrap_or(Error::Gone)) };
    let applied = applied.map_err(|error| with_line(error, &proposal.plan))?;
    Ok((Saved { applied, echo: None, notices: proposal.notices() }, proposal.plan))
}

impl OutlineSink {
    pub fn new(place: Place, detail: Detail, readings: Arc<Readings>) -> Self {
        Self { place, detail, readings, progress: Progress::new(detail) }
    }

    fn source<'a>(&'a self, context: &Context<'a>) -> Source<'a> {
        Source {
            place: self.place,
            map: context.map,
            snapshot: context.snapshot,
            readings: &self.readings,
        }
    }

    fn rehearse_whole(&self, context: &Context<'_>, bytes: &[u8]) -> Result<Proposal> {
        let document = &context.snapshot.document;
        let outline = self.progress.parsing.outline(bytes, document)?;
        let choice =
            self.source(context).choose(&outline, context.program, self.progress.start.as_ref())?;
        Proposal::from(choice.plan(document, &outline)?).rehearse(context)
    }

    /// The outline of a snapshot with lines after its end, as bytes and as lines.
    fn with_tail(
        &self,
        context: &Context<'_>,
        snapshot: &Snapshot,
        tail: &[u8],
    ) -> Result<(Vec<u8>, Outline)> {
        let token = self.source(context).tokens().of_outline(snapshot.revision());
        let mut bytes =
            outline::render(&snapshot.document, self.place.node, self.detail, &token).into_bytes();
        bytes.extend(tail);
        let outline = parse(&bytes, self.detail, &snapshot.document)?;
        Ok((bytes, outline))
    }

    /// The versions that the IDs in appended lines may be from.
    fn before_cuts(&self, context: &Context<'_>, tail: &[u8]) -> Result<Vec<Arc<Document>>> {
        let document = &*context.snapshot.document;
        let has_brackets = tail.contains(&b'[');
        let outline =
            has_brackets.then(|| self.with_tail(context, context.snapshot, tail)).transpose()?;
        let unknown = outline.as_ref().map(|(_, outline)| outline.unknown_ids([document; 2]));
        Ok(context.map.before_cuts(&unknown.unwrap_or_default())?)
    }

    fn propose_appended(
        &self,
        snapshot: &Snapshot,
        outline: &Outline,
        before_cuts: &[Arc<Document>],
    ) -> Result<Proposal> {
        let base = Base::of(snapshot.document.clone(), self.place.node);
        let origin = Origin { before_cuts, ..Origin::new(&base, true) };
        Ok((outline::plan(self.place.node, origin, outline)?, None).into())
    }

    fn rehearse_appended(&self, context: &Context<'_>, tail: &[u8]) -> Result<Proposal> {
        let (_, outline) = self.with_tail(context, context.snapshot, tail)?;
        self.propose_appended(context.snapshot, &outline, &self.before_cuts(context, tail)?)?
            .rehearse(context)
    }

    /// Parses the lines that a write has completed. The closing comment among them ends the wait.
    fn check_whole(
        &mut self,
        context: &Context<'_>,
        mut bytes: &[u8],
        new: Range<usize>,
    ) -> Result<Due> {
        let progress = &mut self.progress;
        let document = &context.snapshot.document;
        progress.go_back_to(new.start, self.detail);
        // In place, what lies after a new closing comment is the end of the old text.
        progress.has_old_tail = new.end < bytes.len() && !is_closed(&bytes[..new.end]);
        if progress.has_old_tail {
            return Ok(Due::Later);
        }
        bytes = &bytes[..new.end];
        let was_closed = progress.parsing.is_closed();
        progress.parsing.feed(bytes, document)?;
        let (lines, rest) = bytes.split_at(progress.parsing.length());
        if !was_closed && (progress.parsing.is_closed() || is_closing(rest)) {
            return Ok(Due::Now(new.end));
        }
        let is_tried = progress.writes <= REHEARSED_WRITES || progress.parsing.is_in_doubt();
        if !progress.parsing.is_ours() && !is_piece(new.len()) && is_tried {
            let checked = progress.parsing.check_markdown(bytes, document);
            let rehearsed = checked.and_then(|()| self.rehearse_whole(context, lines));
            if !awaits_more(&rehearsed) {
                self.progress.rehearsed = Some(rehearsed?);
            }
        }
        Ok(Due::Later)
    }

    fn save_whole(&mut self, context: &Context<'_>, bytes: &[u8]) -> Result<Saved> {
        let is_parsed = self.progress.parsing.length() == bytes.len();
        let mut rehearsed = self.progress.rehearsed.take().filter(|_| is_parsed);
        let outline = self.progress.parsing.outline(bytes, &context.snapshot.document)?;
        let source = self.source(context);
        let choice = source.choose(&outline, context.program, self.progress.start.as_ref())?;
        let (mut saved, plan) = commit(context, |snapshot| {
            let is_of_this = |tried: &Rehearsal| tried.is_of(&snapshot.document);
            match rehearsed
                .take()
                .filter(|proposal| proposal.rehearsal.as_ref().is_some_and(is_of_this))
            {
                Some(proposal) => Ok(proposal),
                None => Ok(choice.plan(&snapshot.document, &outline)?.into()),
            }
        })?;
        let after = &saved.applied.after;
        let text = plan.written_base(&after.document);
        if let Some(token) = &choice.token {
            let save = Save {
                text: text.clone(),
                revision: after.revision(),
                by: context.program.clone(),
            };
            self.readings.note_save(self.place, token, save);
        }
        let is_anothers = outline.token().is_some() && !choice.is_whole;
        let own = (!is_anothers).then_some((&*outline, &plan));
        saved.echo =
            Some(read_back(bytes, self.detail, own, &Source { snapshot: after, ..source }));
        self.progress.saved = bytes.len();
        self.progress.start = Some(Start { token: choice.token, text });
        Ok(saved)
    }

    fn save_appended(&self, context: &Context<'_>, tail: &[u8]) -> Result<Saved> {
        let before_cuts = self.before_cuts(context, tail)?;
        let mut written = Default::default();
        let (mut saved, plan) = commit(context, |snapshot| {
            written = self.with_tail(context, snapshot, tail)?;
            self.propose_appended(snapshot, &written.1, &before_cuts)
        })?;
        let (bytes, outline) = &written;
        let source = Source { snapshot: &saved.applied.after, ..self.source(context) };
        saved.echo = Some(read_back(bytes, self.detail, Some((outline, &plan)), &source));
        Ok(saved)
    }

    /// Whether these lines are from a text that mindfs wrote, and its closing comment has not come.
    fn lack_their_comment(&self, context: &Context<'_>, lines: &[u8]) -> Result<bool> {
        let parsing = &self.progress.parsing;
        if parsing.length() == lines.len() && !parsing.is_ours() {
            return Ok(false);
        }
        let outline = parsing.outline(lines, &context.snapshot.document)?;
        Ok(outline.token().is_none() && !outline.has_no_ids())
    }
}

impl Sink for OutlineSink {
    fn capacity(&self) -> (usize, Error) {
        (limits::FILE_BYTES, Error::OutlineTooLong)
    }

    fn check(&mut self, context: &Context<'_>, input: Input<'_>, new: Range<usize>) -> Result<Due> {
        check_new_text(input.bytes(), &new)?;
        self.progress.writes += 1;
        self.progress.rehearsed = None;
        match input {
            Input::Whole(bytes) => return self.check_whole(context, bytes, new),
            Input::Appended(_)
                if is_piece(new.len()) || self.progress.writes > REHEARSED_WRITES => {}
            Input::Appended(tail) => {
                let rehearsed = self.rehearse_appended(context, &tail[..whole_lines(tail)]);
                if !(awaits_more(&rehearsed) && whole_lines(tail) < tail.len()) {
                    rehearsed?;
                }
            }
        }
        Ok(Due::Later)
    }

    fn complete_prefix(
        &mut self,
        context: &Context<'_>,
        input: Input<'_>,
        moment: Moment,
    ) -> Result<Option<usize>> {
        let bytes = input.bytes();
        let lines = &bytes[..whole_lines(bytes)];
        let length = match (input, moment) {
            (_, Moment::Complete | Moment::Last) => bytes.len(),
            // A line that has been appended cannot be corrected when the rest of it comes.
            (Input::Appended(_), _) => lines.len(),
            (_, Moment::Sync) if self.progress.has_old_tail => 0,
            // Until its comment comes, the text does not say what it is an edit of.
            (_, Moment::Sync) if self.lack_their_comment(context, lines)? => 0,
            (_, Moment::Sync) => lines.len(),
            // This may be the last that its writer hears, so a fault in the lines so far is told now.
            (_, Moment::Close) if self.lack_their_comment(context, lines)? => {
                match self.rehearse_whole(context, lines) {
                    Err(
                        Error::OutlineGoesBack | Error::Outline(outline::Error::NoTarget { .. }),
                    ) => 0,
                    rehearsed => rehearsed.map(|_| 0)?,
                }
            }
            (_, Moment::Close) => bytes.len(),
        };
        let is_new = length > self.progress.saved || length > 0 && length == bytes.len();
        Ok(is_new.then_some(length))
    }

    fn save(&mut self, context: &Context<'_>, input: Input<'_>) -> Result<Saved> {
        match input {
            Input::Whole(bytes) => self.save_whole(context, bytes),
            Input::Appended(tail) => self.save_appended(context, tail),
        }
    }

    fn may_mend(&self, error: &Error, bytes: &[u8]) -> bool {
        matches!(error, Error::Outline(error) if error.awaits_more())
            || matches!(error, Error::Outline(_)) && whole_lines(bytes) < bytes.len()
            || ends_inside_a_character(error, bytes)
    }

    fn note_cut(&mut self, size: usize) {
        self.progress.has_old_tail = false;
        self.progress.rehearsed = None;
        self.progress.go_back_to(size, self.detail);
    }

    fn start_over(&mut self) {
        self.progress = Progress::new(self.detail);
    }
}
