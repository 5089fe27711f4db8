//! The sink of `map.md` and `full.md`: when an outline is complete enough to save, and saving it.

use std::ops::Range;
use std::sync::Arc;

use super::bases::{Bases, Choice, Edited, Past, Text};
use super::draft::Input;
use super::parsing::{Parsing, is_closed, is_closing, parse, whole_lines};
use super::sink::{Context, Due, Moment, Saved, Sink, check_new_text, ends_inside_a_character};
use crate::document::{Document, limits};
use crate::library::{self, Change, Map, Rehearsal, Revision, Snapshot};
use crate::vfs::error::{Error, Result};
use crate::vfs::habits::is_piece;
use crate::vfs::read::echoes::Content;
use crate::vfs::read::views::token;
use crate::vfs::tree::inodes::Place;
use crate::views::outline::{self, Base, Detail, Origin, Outline, Plan};

/// How many of a handle's writes are tried against the map, so that a shell hears of a refusal.
const REHEARSED_WRITES: usize = 32;
/// How many of the things that a save left out get a line of their own in `errors`, which shows 50.
const NOTICES: usize = 30;

pub struct OutlineSink {
    place: Place,
    detail: Detail,
    /// What its tokens are mixed with.
    key: u128,
    bases: Arc<Bases>,
    progress: Progress,
}

/// How far the value that is being written has been parsed and saved.
struct Progress {
    parsing: Parsing,
    saved: usize,
    writes: usize,
    /// The last write was in place, and the end of the old text follows it.
    has_old_tail: bool,
    /// What the lines so far would do to the map as it was then.
    rehearsed: Option<(Plan, Rehearsal)>,
    /// What was saved of it before.
    earlier: Option<Text>,
    /// The same, if that was from scratch: the nodes that it made.
    start: Option<Base>,
}

impl Progress {
    fn new(detail: Detail) -> Self {
        let (saved, writes, has_old_tail, rehearsed, earlier, start) = Default::default();
        Self {
            parsing: Parsing::new(detail),
            saved,
            writes,
            has_old_tail,
            rehearsed,
            earlier,
            start,
        }
    }

    /// Forgets what was parsed and saved, if any of it is at or after this offset.
    fn go_back_to(&mut self, offset: usize, detail: Detail) {
        if offset < self.parsing.length.max(self.saved) {
            (self.parsing, self.saved, self.start) = (Parsing::new(detail), 0, None);
        }
    }
}

struct History<'a>(&'a Map, u128);

impl Past for History<'_> {
    fn document(&self, token: &str) -> Result<Option<Arc<Document>>> {
        let Ok(named) = Revision::try_from(token.to_owned()) else { return Ok(None) };
        self.0.document_at(named.keyed(self.1)).map_err(|error| match error {
            library::Error::Thinned => Error::OutlineTooOld,
            other => other.into(),
        })
    }

    fn went_back_since(&self, revision: Revision) -> Result<bool> {
        Ok(self.0.went_back_since(revision)?)
    }
}

/// Names the line behind an edit that the map refused.
fn with_line(error: Error, lines: &[usize]) -> Error {
    match error {
        Error::Library(library::Error::Edit { index, cause }) if index < lines.len() => {
            outline::Error::Refused { line: lines[index], cause }.into()
        }
        other => other,
    }
}

fn rehearse(context: &Context<'_>, plan: Plan) -> Result<(Plan, Rehearsal)> {
    let tried = context.map.rehearse(&context.snapshot.document, &plan.edits);
    let tried = tried.map_err(|error| with_line(error.into(), &plan.lines))?;
    Ok((plan, tried))
}

fn awaits_more<T>(result: &Result<T>) -> bool {
    matches!(result, Err(Error::Outline(error)) if error.awaits_more())
}

impl OutlineSink {
    pub fn new(place: Place, detail: Detail, key: u128, bases: Arc<Bases>) -> Self {
        Self { place, detail, key, bases, progress: Progress::new(detail) }
    }

    fn text_of(&self, snapshot: &Snapshot) -> Text {
        Text {
            token: token(snapshot.revision(), self.key),
            read: Some(snapshot.document.clone()),
            saved: None,
        }
    }

    fn choose(&self, context: &Context<'_>, outline: &Outline) -> Result<Choice> {
        let (now, earlier) = (self.text_of(context.snapshot), self.progress.earlier.as_ref());
        self.bases.choose(
            self.place,
            outline,
            context.author,
            &now,
            earlier,
            &History(context.map, self.key),
        )
    }

    fn plan(
        &self,
        choice: &Choice,
        document: &Document,
        outline: &Outline,
    ) -> Result<(Plan, Option<Error>)> {
        match &self.progress.start {
            // In Markdown, later lines can give the first ones another meaning, so it is an edit of those.
            Some(made) if choice.token.is_none() && outline.token().is_none() => {
                Ok((outline::plan(document, self.place.node, Origin::whole(made), outline)?, None))
            }
            _ => choice.plan(document, self.place.node, outline),
        }
    }

    fn rehearse_whole(&self, context: &Context<'_>, bytes: &[u8]) -> Result<(Plan, Rehearsal)> {
        let document = &context.snapshot.document;
        let outline = self.progress.parsing.outline(bytes, document)?;
        rehearse(context, self.plan(&self.choose(context, &outline)?, document, &outline)?.0)
    }

    /// The outline as it is now with lines after its end, and the edits for those.
    fn plan_appended(&self, snapshot: &Snapshot, tail: &[u8]) -> Result<(Vec<u8>, Plan)> {
        let (document, branch) = (&snapshot.document, self.place.node);
        let text = [
            outline::render(document, branch, self.detail, &self.text_of(snapshot).token)
                .as_bytes(),
            tail,
        ]
        .concat();
        let plan = outline::plan(
            document,
            branch,
            Origin::whole(&Base::of(document, branch)),
            &parse(&text, self.detail, document)?,
        )?;
        Ok((text, plan))
    }

    /// Parses the lines that a write has completed. The closing comment among them ends the wait.
    fn check_whole(
        &mut self,
        context: &Context<'_>,
        mut bytes: &[u8],
        new: Range<usize>,
    ) -> Result<Due> {
        let (progress, document) = (&mut self.progress, &context.snapshot.document);
        progress.go_back_to(new.start, self.detail);
        // In place, what lies after a new closing comment is the end of the old text.
        progress.has_old_tail = new.end < bytes.len() && !is_closed(&bytes[..new.end]);
        if progress.has_old_tail {
            return Ok(Due::Later);
        }
        bytes = &bytes[..new.end];
        let was_closed = progress.parsing.is_closed();
        progress.parsing.feed(bytes, document)?;
        let (lines, rest) = bytes.split_at(progress.parsing.length);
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
        let mut rehearsed =
            self.progress.rehearsed.take().filter(|_| self.progress.parsing.length == bytes.len());
        let outline = self.progress.parsing.outline(bytes, &context.snapshot.document)?;
        let choice = self.choose(context, &outline)?;
        let (mut saved, base) = commit(context, |snapshot| {
            match rehearsed.take().filter(|(_, tried)| tried.is_of(&snapshot.document)) {
                Some((plan, tried)) => Ok((plan, Some(tried), None)),
                None => self
                    .plan(&choice, &snapshot.document, &outline)
                    .map(|(plan, notice)| (plan, None, notice)),
            }
        })?;
        saved.echo = Some(Content { bytes: bytes.into(), text: None });
        self.progress.saved = bytes.len();
        let Some(token) = choice.token.clone() else {
            (self.progress.start, self.progress.earlier) = (Some(base), None);
            return Ok(saved);
        };
        // A filter that finds nothing to change in a stale text must not keep that text in the file.
        let document = &saved.applied.after.document;
        if choice.is_whole && !saved.applied.changed() && base.is_behind(document, self.place.node)
        {
            saved.echo = None;
        }
        let edited = Arc::new(Edited { base, revision: saved.applied.after.revision() });
        self.bases.note_save(self.place, &token, context.author, &edited);
        self.progress.earlier =
            Some(Text { token, read: choice.read_document(), saved: Some(edited) });
        saved.echo.iter_mut().for_each(|echo| echo.text.clone_from(&self.progress.earlier));
        Ok(saved)
    }

    fn save_appended(&self, context: &Context<'_>, tail: &[u8]) -> Result<Saved> {
        let mut bytes = Vec::new();
        let (mut saved, base) = commit(context, |snapshot| {
            let plan;
            (bytes, plan) = self.plan_appended(snapshot, tail)?;
            Ok((plan, None, None))
        })?;
        let edited = Arc::new(Edited { base, revision: saved.applied.after.revision() });
        let text = Text { saved: Some(edited), ..self.text_of(&saved.applied.before) };
        saved.echo = Some(Content { bytes: bytes.into(), text: Some(text) });
        Ok(saved)
    }
}

/// Saves what `plan` gives: edits, perhaps with their rehearsal and a notice. It also gives what the outline says.
fn commit(
    context: &Context<'_>,
    mut plan: impl FnMut(&Snapshot) -> Result<(Plan, Option<Rehearsal>, Option<Error>)>,
) -> Result<(Saved, Base)> {
    let (mut lines, mut written, mut notices) = (Vec::new(), Base::default(), Vec::new());
    let applied = context.map.apply(|snapshot: &Snapshot| {
        let (plan, rehearsal, notice) = plan(snapshot)?;
        let dropped = plan.dropped.into_iter().map(|(line, what)| Error::Dropped { line, what });
        notices = plan
            .unknown_ids
            .into_iter()
            .map(|(line, id)| Error::UnknownId { line, id })
            .chain(dropped)
            .collect();
        let more = notices.len().saturating_sub(NOTICES);
        notices.truncate(NOTICES);
        notices.extend((more > 0).then_some(Error::DroppedMore(more)).into_iter().chain(notice));
        (lines, written) = (plan.lines, plan.written);
        Ok(Change { rehearsal, ..plan.edits.into() })
    });
    Ok((
        Saved { applied: applied.map_err(|error| with_line(error, &lines))?, echo: None, notices },
        written,
    ))
}

impl Sink for OutlineSink {
    fn capacity(&self) -> (usize, Error) {
        (limits::FILE_BYTES, Error::OutlineTooLong)
    }

    fn check(&mut self, context: &Context<'_>, input: Input<'_>, new: Range<usize>) -> Result<Due> {
        check_new_text(input.bytes(), &new)?;
        (self.progress.writes, self.progress.rehearsed) = (self.progress.writes + 1, None);
        match input {
            Input::Whole(bytes) => return self.check_whole(context, bytes, new),
            Input::Appended(_)
                if is_piece(new.len()) || self.progress.writes > REHEARSED_WRITES => {}
            Input::Appended(tail) => {
                let planned = self.plan_appended(context.snapshot, &tail[..whole_lines(tail)]);
                if !(awaits_more(&planned) && whole_lines(tail) < tail.len()) {
                    rehearse(context, planned?.1)?;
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
        let (bytes, lines) = (input.bytes(), whole_lines(input.bytes()));
        let Input::Whole(_) = input else {
            return Ok(Some(if moment == Moment::Last { bytes.len() } else { lines })
                .filter(|length| *length > 0));
        };
        // Without its comment yet, a text that mindfs wrote does not say what it is an edit of.
        let lacks_its_comment = || {
            let parsing = &self.progress.parsing;
            let is_markdown = parsing.length == lines && !parsing.is_ours();
            let outline = (!is_markdown)
                .then(|| parsing.outline(&bytes[..lines], &context.snapshot.document))
                .transpose()?;
            Ok::<_, Error>(
                outline.is_some_and(|outline| outline.token().is_none() && !outline.has_no_ids()),
            )
        };
        let rehearse = |bytes| self.rehearse_whole(context, bytes);
        let length = match moment {
            Moment::Last => bytes.len(),
            Moment::Sync if self.progress.has_old_tail => 0,
            Moment::Sync if lacks_its_comment()? => 0,
            // This may be the last that its writer hears, so a fault in the lines so far is told now.
            Moment::Close if lacks_its_comment()? => match rehearse(&bytes[..lines]) {
                Err(Error::OutlineGoesBack | Error::Outline(outline::Error::NoTarget { .. })) => 0,
                rehearsed => rehearsed.map(|_| 0)?,
            },
            Moment::Sync => lines,
            _ if lines == bytes.len() => lines,
            // A fault in the last line is told now, since no one hears of the release.
            _ => {
                rehearse(bytes)?;
                if rehearse(&bytes[..lines]).is_ok() { lines } else { bytes.len() }
            }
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
        (self.progress.has_old_tail, self.progress.rehearsed) = (false, None);
        self.progress.go_back_to(size, self.detail);
    }

    fn start_over(&mut self) {
        self.progress = Progress::new(self.detail);
    }
}
