//! The sink of `map.md` and `full.md`: when an outline is complete enough to save.

use std::ops::Range;

use super::sink::{Context, Due, Moment, Saved, Sink, check_new_text, ends_inside_a_character};
use super::unsaved::Input;
use crate::document::{Parent, limits};
use crate::library::outlines::{OutlineFile, Proposal, ReadBack, SavedOutline, Start};
use crate::vfs::error::{Error, Result};
use crate::vfs::habits::is_piece;
use crate::vfs::read::echoes::{Content, Spelling};
use crate::views::outline::{self, Detail, Parsing, is_closed, is_closing, whole_lines};

/// How many of a handle's writes are tried against the map, so that a shell hears of a refusal.
const REHEARSED_WRITES: usize = 32;

pub struct OutlineSink {
    branch: Parent,
    detail: Detail,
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
            self.start.take_if(|start| start.is_from_scratch());
        }
    }
}

fn awaits_more<T>(result: &Result<T>) -> bool {
    matches!(result, Err(Error::Outline(error)) if error.awaits_more())
}

fn spelling(ReadBack { saved, served }: ReadBack) -> Spelling {
    let read_back = served.map(|(bytes, text)| Content { bytes: bytes.into(), text });
    let shown = read_back.clone().filter(|text| text.bytes.len() == saved.len());
    Spelling::Outline {
        shown: shown.unwrap_or_else(|| Content { bytes: saved.into(), text: None }),
        read_back,
    }
}

impl OutlineSink {
    pub fn new(branch: Parent, detail: Detail) -> Self {
        Self { branch, detail, progress: Progress::new(detail) }
    }

    fn file<'a>(&self, context: &Context<'a>) -> OutlineFile<'a> {
        OutlineFile {
            map: context.map,
            snapshot: context.snapshot,
            branch: self.branch,
            detail: self.detail,
        }
    }

    fn rehearse_whole(&self, context: &Context<'_>, bytes: &[u8]) -> Result<Proposal> {
        let outline = self.progress.parsing.outline(bytes, &context.snapshot.document)?;
        Ok(self.file(context).rehearse(&outline, context.program, self.progress.start.as_ref())?)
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
            let rehearsed =
                checked.map_err(Error::from).and_then(|()| self.rehearse_whole(context, lines));
            if !awaits_more(&rehearsed) {
                self.progress.rehearsed = Some(rehearsed?);
            }
        }
        Ok(Due::Later)
    }

    fn save_whole(&mut self, context: &Context<'_>, bytes: &[u8]) -> Result<SavedOutline> {
        let file = self.file(context);
        let Progress { parsing, rehearsed, start, .. } = &mut self.progress;
        let rehearsed = rehearsed.take().filter(|_| parsing.length() == bytes.len());
        let outline = parsing.outline(bytes, &context.snapshot.document)?;
        Ok(file.save(bytes, &outline, context.program, start.as_ref(), rehearsed)?)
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
                let rehearsed = self
                    .file(context)
                    .rehearse_append(&tail[..whole_lines(tail)])
                    .map_err(Error::from);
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
                    Err(Error::Outline(
                        outline::Error::GoesBack | outline::Error::NoTarget { .. },
                    )) => 0,
                    rehearsed => rehearsed.map(|_| 0)?,
                }
            }
            (_, Moment::Close) => bytes.len(),
        };
        let is_new = length > self.progress.saved || length > 0 && length == bytes.len();
        Ok(is_new.then_some(length))
    }

    fn save(&mut self, context: &Context<'_>, input: Input<'_>) -> Result<Saved> {
        let SavedOutline { applied, notices, read_back, is_anothers, start } = match input {
            Input::Whole(bytes) => self.save_whole(context, bytes)?,
            Input::Appended(tail) => self.file(context).append(tail)?,
        };
        if let Input::Whole(bytes) = input {
            self.progress.saved = bytes.len();
            self.progress.start = Some(start);
        }
        let notices = notices.into_iter().map(Error::from).collect();
        Ok(Saved {
            applied,
            echo: Some(spelling(read_back)),
            notices,
            is_anothers_outline: is_anothers,
        })
    }

    fn may_mend(&self, error: &Error, bytes: &[u8]) -> bool {
        matches!(error, Error::Outline(error) if error.awaits_more())
            || matches!(
                error,
                Error::Outline(
                    outline::Error::Ambiguous { .. }
                        | outline::Error::Refused { .. }
                        | outline::Error::Conflict { .. }
                )
            ) && whole_lines(bytes) < bytes.len()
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
