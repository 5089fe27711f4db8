//! The sink of `map.md`: when an outline is complete enough to save, and saving it.

use std::ops::Range;
use std::sync::Arc;

use super::bases::{Bases, Choice, Edited, Past, Text};
use super::draft::Input;
use super::sink::{Context, Due, Moment, Saved, Sink, check_new_text, ends_inside_a_character};
use crate::document::{Document, limits};
use crate::library::{self, Change, Map, Rehearsal, Revision, Snapshot};
use crate::vfs::error::{Error, Result};
use crate::vfs::habits::is_piece;
use crate::vfs::read::echoes::Content;
use crate::vfs::read::views::token;
use crate::vfs::tree::inodes::Place;
use crate::views::fields::{self, Extent};
use crate::views::outline::{self, Base, Origin, Outline, Parser, Plan};

/// How many of a handle's writes are tried against the map, so that a shell hears of a refusal.
const REHEARSED_WRITES: usize = 32;

pub struct OutlineSink {
    place: Place,
    /// What its tokens are mixed with.
    key: u128,
    bases: Arc<Bases>,
    progress: Progress,
}

/// How far the value that is being written has been parsed and saved.
#[derive(Default)]
struct Progress {
    parser: Parser,
    parsed: usize,
    saved: usize,
    writes: usize,
    /// The last write was in place, and the end of the old text follows it.
    has_old_tail: bool,
    /// What the lines so far would do to the map as it was then.
    rehearsed: Option<(Plan, Rehearsal)>,
    /// What was saved of it before.
    earlier: Option<Text>,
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

/// The length of the start of `bytes` that is whole lines. A closing comment needs no newline.
fn whole_lines(bytes: &[u8]) -> usize {
    let length = ended_lines(bytes);
    if is_closing(&bytes[length..]) { bytes.len() } else { length }
}

fn ended_lines(bytes: &[u8]) -> usize {
    bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1)
}

fn is_closing(line: &[u8]) -> bool {
    line.trim_ascii_start().starts_with(b"<!-- mindfs ") && line.trim_ascii_end().ends_with(b"-->")
}

/// Whether the last line is a closing comment.
pub fn is_closed(bytes: &[u8]) -> bool {
    bytes.trim_ascii_end().rsplit(|&byte| byte == b'\n').next().is_some_and(is_closing)
}

pub fn parse(bytes: &[u8]) -> Result<Parser> {
    let mut parser = Parser::default();
    parser.feed(&fields::decode(bytes, Extent::Whole)?)?;
    Ok(parser)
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

fn lacks_a_target<T>(result: &Result<T>) -> bool {
    matches!(result, Err(Error::Outline(outline::Error::NoTarget { .. })))
}

impl OutlineSink {
    pub fn new(place: Place, key: u128, bases: Arc<Bases>) -> Self {
        Self { place, key, bases, progress: Progress::default() }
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

    fn rehearse_whole(
        &self,
        context: &Context<'_>,
        outline: &Outline,
    ) -> Result<(Plan, Rehearsal)> {
        rehearse(
            context,
            self.choose(context, outline)?
                .plan(&context.snapshot.document, self.place.node, outline)?
                .0,
        )
    }

    /// The outline as it is now with lines after its end, and the edits for those.
    fn plan_appended(&self, snapshot: &Snapshot, tail: &[u8]) -> Result<(Vec<u8>, Plan)> {
        let (document, branch) = (&snapshot.document, self.place.node);
        let text =
            [outline::render(document, branch, &self.text_of(snapshot).token).as_bytes(), tail]
                .concat();
        let plan = outline::plan(
            document,
            branch,
            Origin::whole(&Base::of(document, branch)),
            parse(&text)?.outline(),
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
        let progress = &mut self.progress;
        if new.start < progress.parsed.max(progress.saved) {
            (progress.parser, progress.parsed, progress.saved) = Default::default();
        }
        // In place, what lies after a new closing comment is the end of the old text.
        progress.has_old_tail = new.end < bytes.len() && !is_closed(&bytes[..new.end]);
        if progress.has_old_tail {
            return Ok(Due::Later);
        }
        bytes = &bytes[..new.end];
        let was_closed = progress.parser.outline().token().is_some();
        let (lines, rest) =
            bytes[progress.parsed..].split_at(ended_lines(&bytes[progress.parsed..]));
        progress.parser.feed(&fields::decode(lines, Extent::Whole)?)?;
        progress.parsed += lines.len();
        let outline = progress.parser.outline();
        if !was_closed && (outline.token().is_some() || is_closing(rest)) {
            return Ok(Due::Now(new.end));
        }
        if !was_closed
            && !is_piece(new.len())
            && outline.has_no_ids()
            && progress.writes <= REHEARSED_WRITES
        {
            let rehearsed = self.rehearse_whole(context, self.progress.parser.outline());
            if !lacks_a_target(&rehearsed) {
                self.progress.rehearsed = Some(rehearsed?);
            }
        }
        Ok(Due::Later)
    }

    /// Runs `work` on the outline of these bytes, which are parsed again only if they must be.
    fn with_outline<T>(&self, bytes: &[u8], work: impl FnOnce(&Outline) -> Result<T>) -> Result<T> {
        if self.progress.parsed == bytes.len() {
            work(self.progress.parser.outline())
        } else {
            work(parse(bytes)?.outline())
        }
    }

    fn save_whole(&mut self, context: &Context<'_>, bytes: &[u8]) -> Result<Saved> {
        let mut rehearsed =
            self.progress.rehearsed.take().filter(|_| self.progress.parsed == bytes.len());
        let (mut saved, base, choice) = self.with_outline(bytes, |outline| {
            let choice = self.choose(context, outline)?;
            let (saved, base) = commit(context, |snapshot| {
                match rehearsed.take().filter(|(_, tried)| tried.is_of(&snapshot.document)) {
                    Some((plan, tried)) => Ok((plan, Some(tried), None)),
                    None => choice
                        .plan(&snapshot.document, self.place.node, outline)
                        .map(|(plan, notice)| (plan, None, notice)),
                }
            })?;
            Ok((saved, base, choice))
        })?;
        let edited = Arc::new(Edited { base, revision: saved.applied.after.revision() });
        let text = choice.token.clone().map(|token| Text {
            token,
            read: choice.read_document(),
            saved: Some(edited.clone()),
        });
        if let Some(text) = &text {
            self.bases.note_save(self.place, &text.token, context.author, &edited);
        }
        (self.progress.saved, self.progress.earlier) = (bytes.len(), text.clone());
        saved.echo = Some(Content { bytes: bytes.into(), text });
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
        notices = plan
            .unknown_id
            .map(|(line, id)| Error::UnknownId { line, id })
            .into_iter()
            .chain(notice)
            .collect();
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
                if !(lacks_a_target(&planned) && whole_lines(tail) < tail.len()) {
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
            self.with_outline(&bytes[..lines], |outline| {
                Ok(outline.token().is_none() && !outline.has_no_ids())
            })
        };
        let rehearse =
            |bytes| self.with_outline(bytes, |outline| self.rehearse_whole(context, outline));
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
        matches!(error, Error::Outline(outline::Error::NoTarget { .. }))
            || matches!(error, Error::Outline(_)) && whole_lines(bytes) < bytes.len()
            || ends_inside_a_character(error, bytes)
    }

    fn note_cut(&mut self, size: usize) {
        let progress = &mut self.progress;
        (progress.has_old_tail, progress.rehearsed) = (false, None);
        if size < progress.parsed.max(progress.saved) {
            (progress.parser, progress.parsed, progress.saved) = Default::default();
        }
    }

    fn start_over(&mut self) {
        self.progress = Progress::default();
    }
}
