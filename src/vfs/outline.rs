//! Reading and saving `map.md`: which revision an outline is an edit of, and when it is saved.

use std::ops::Range;
use std::sync::Arc;

use super::buffer::Pending;
use super::handles::Fh;
use super::inode::{Key, Role};
use super::op::{Op, Place};
use super::save::is_piece;
use super::settle::Moment;
use super::{Error, Ino, Result};
use crate::document::{Document, Parent};
use crate::library::{self, Applied, Change, Rehearsal, Revision};
use crate::views::fields::{self, Extent};
use crate::views::outline::{self, Base, Outline, Parser, Plan};

/// How many of the documents behind outlines that were read stay in memory. History has the rest.
const REMEMBERED: usize = 8;
/// How many of a handle's writes are tried against the map, so that a shell hears of a refusal.
const REHEARSED_WRITES: usize = 32;

/// How far the outline in a buffer has been parsed and saved.
#[derive(Default)]
pub struct Progress {
    parser: Parser,
    parsed: usize,
    saved: usize,
    /// What the lines so far would do to the map as it was then.
    rehearsed: Option<(Plan, Rehearsal)>,
}

/// The length of the start of `bytes` that is whole lines. A closing comment needs no newline.
pub fn whole_lines(bytes: &[u8]) -> usize {
    let length = bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
    if is_closing(&bytes[length..]) { bytes.len() } else { length }
}

fn is_closing(line: &[u8]) -> bool {
    line.trim_ascii_start().starts_with(b"<!-- mindfs ") && line.trim_ascii_end().ends_with(b"-->")
}

/// Whether the last line is a closing comment.
pub fn is_closed(bytes: &[u8]) -> bool {
    bytes.trim_ascii_end().rsplit(|&byte| byte == b'\n').next().is_some_and(is_closing)
}

fn parse(bytes: &[u8]) -> Result<Parser> {
    let mut parser = Parser::default();
    parser.feed(&fields::decode(bytes, Extent::Whole)?)?;
    Ok(parser)
}

/// The edits for lines that are added after the end of the outline as it is now.
fn plan_appended(document: &Document, branch: Parent, tail: &[u8]) -> Result<Plan> {
    let parser = parse(&[outline::render(document, branch, "-").as_bytes(), tail].concat())?;
    Ok(outline::plan(document, branch, Some(&Base::of(document, branch)), parser.outline())?)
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

impl Op<'_> {
    /// What the revision in a closing comment is mixed with, so that it is good for this file only.
    fn comment_key(&mut self, Place { map, node }: Place) -> Result<u128> {
        Ok(self.open_map(map)?.map.key() ^ node.map_or(0, |id| id.bits()))
    }

    pub fn render_outline(&mut self, place: Place) -> Result<String> {
        let snapshot = self.snapshot(place.map)?;
        let token = snapshot.revision().keyed(self.comment_key(place)?).to_string();
        let outlines = &mut self.open_map(place.map)?.outlines;
        outlines.retain(|(known, ..)| *known != token);
        outlines.truncate(REMEMBERED - 1);
        outlines.push_front((token.clone(), place.node, snapshot.document.clone()));
        Ok(self.unlocked(|| outline::render(&snapshot.document, place.node, &token)))
    }

    /// What an earlier save with this same closing comment said, unless it may have been taken back.
    fn saved_under(&mut self, place: Place, outline: &Outline) -> Option<Arc<Base>> {
        let open = self.open_map(place.map).ok()?;
        let (map, (token, revision, sheet)) = (open.map.clone(), open.last_outline.clone()?);
        let stands = outline.token() == Some(&token)
            && !self.unlocked(|| map.went_back_since(revision)).ok()?;
        stands.then_some(sheet)
    }

    /// What the outline was read as, if it has this file's own closing comment. `saved` is from
    /// [`Self::saved_under`].
    fn base_of(
        &mut self,
        ino: Ino,
        outline: &Outline,
        saved: Option<Arc<Base>>,
    ) -> Result<Option<Arc<Base>>> {
        let (place, Some(token)) = (self.place(ino)?, outline.token()) else { return Ok(None) };
        let key = self.comment_key(place)?;
        let open = self.open_map(place.map)?;
        let remembered = open
            .outlines
            .iter()
            .find(|(known, branch, _)| known == token && *branch == place.node)
            .map(|(.., document)| document.clone());
        let (map, revision) = (
            open.map.clone(),
            Revision::try_from(token.to_owned()).ok().map(|named| named.keyed(key)),
        );
        let predecessor = self.state.files.get(&ino).and_then(|file| file.predecessor.clone());
        self.unlocked(|| {
            let document = match (remembered, revision) {
                (None, Some(revision)) => {
                    map.document_at(revision).map_err(|error| match error {
                        library::Error::Thinned => Error::OutlineTooOld,
                        other => other.into(),
                    })?
                }
                (remembered, _) => remembered,
            };
            let base = |document: Arc<Document>| {
                let read = Base::of(&document, place.node);
                saved
                    .filter(|saved| saved.is_continued_by(&read, outline))
                    .unwrap_or_else(|| Arc::new(read))
            };
            Ok(document.map(|document| predecessor.unwrap_or_else(|| base(document))))
        })
    }

    /// What the file says while it reads as it was written, with a comment from before that save.
    pub fn echoed_sheet(&mut self, ino: Ino) -> Option<Arc<Base>> {
        self.echo(ino)?;
        Some(self.state.files.get(&ino)?.echo.as_ref()?.outline.as_ref()?.1.clone())
    }

    /// `sed -i` and its like make their temporary file while they read the old one. If that reads as
    /// it was just written, their edit builds on that text, though its comment names an older one.
    pub fn outline_being_filtered(&mut self, dir: Ino) -> Option<Arc<Base>> {
        let ino = self.state.inodes.find(dir, &Key::File(Role::Outline))?;
        self.state.handles.is_open(ino).then(|| self.echoed_sheet(ino))?
    }

    fn apply_outline(
        &mut self,
        ino: Ino,
        text: &[u8],
        mut plan: impl FnMut(&Document) -> Result<Plan>,
    ) -> Result<(Applied, Arc<Base>)> {
        let (mut lines, mut written, mut unknown_id) = (Vec::new(), Base::default(), None);
        let progress = self
            .state
            .files
            .get_mut(&ino)
            .and_then(|file| Some(&mut file.buffer.as_mut()?.outline));
        let mut rehearsed = progress
            .filter(|progress| progress.parsed == text.len())
            .and_then(|progress| progress.rehearsed.take());
        let applied = self.apply(ino, |snapshot| {
            let (made, rehearsal) =
                match rehearsed.take().filter(|(_, tried)| tried.is_of(&snapshot.document)) {
                    Some((made, tried)) => (made, Some(tried)),
                    None => (plan(&snapshot.document)?, None),
                };
            (lines, written, unknown_id) = (made.lines, made.written, made.unknown_id);
            Ok(Change { rehearsal, ..made.edits.into() })
        });
        let (applied, written) =
            (applied.map_err(|error| with_line(error, &lines))?, Arc::new(written));
        if let Some((line, id)) = unknown_id {
            let notice = Error::UnknownId { line, id };
            log::warn!("{}: {notice}", self.path_of(ino, None));
            self.report(ino, None, &notice);
        }
        self.set_echo(ino, text, Some((applied.after.revision(), written.clone())))?;
        let is_unfinished = self.state.handles.writers(ino) > 0;
        self.state.files.entry(ino).or_default().predecessor =
            (is_unfinished && is_closed(text)).then(|| written.clone());
        Ok((applied, written))
    }

    fn rehearse_outline(
        &mut self,
        ino: Ino,
        plan: impl FnOnce(&Document) -> Result<Plan>,
    ) -> Result<(Plan, Rehearsal)> {
        let map = self.place(ino)?.map;
        let (live, document) = (self.writable(map)?, self.document(map)?);
        self.unlocked(|| {
            let plan = plan(&document)?;
            let tried = live
                .rehearse(&document, &plan.edits)
                .map_err(|error| with_line(error.into(), &plan.lines))?;
            Ok((plan, tried))
        })
    }

    pub fn save_outline(&mut self, ino: Ino, bytes: &[u8]) -> Result<Applied> {
        let parser = self.unlocked(|| parse(bytes))?;
        self.save_parsed(ino, bytes, parser.outline())
    }

    fn save_parsed(&mut self, ino: Ino, bytes: &[u8], outline: &Outline) -> Result<Applied> {
        let place = self.place(ino)?;
        let saved = self.saved_under(place, outline);
        let base = self.base_of(ino, outline, saved.clone())?;
        let (applied, written) = self.apply_outline(ino, bytes, |document| {
            let plan = outline::plan(document, place.node, base.as_deref(), outline)?;
            // To a merge this is no edit at all, but its writer means to take the earlier save back.
            let goes_back = |base: &Base| {
                saved.as_ref().is_some_and(|saved| !saved.says_the_same(base))
                    && plan.written.says_the_same(base)
                    && !Base::of(document, place.node).says_the_same(base)
            };
            if base.as_deref().is_some_and(goes_back) {
                Err(Error::OutlineGoesBack)
            } else {
                Ok(plan)
            }
        })?;
        if let Some(token) = outline.token().filter(|_| applied.changed()) {
            self.open_map(place.map)?.last_outline =
                Some((token.into(), applied.after.revision(), written));
        }
        Ok(applied)
    }

    pub fn append_outline(&mut self, ino: Ino, tail: &[u8]) -> Result<Applied> {
        let (branch, text) = (self.place(ino)?.node, [&self.saved(ino)?, tail].concat());
        Ok(self.apply_outline(ino, &text, |document| plan_appended(document, branch, tail))?.0)
    }

    /// How much `close` saves of a text without a final newline: its whole lines, unless they need
    /// the last one. A fault in that line is told now, since no one hears of the release.
    fn length_to_save(&mut self, ino: Ino, bytes: &[u8]) -> Result<usize> {
        let place @ Place { node: branch, .. } = self.place(ino)?;
        let mut rehearse = |bytes: &[u8]| {
            let parser = parse(bytes)?;
            let saved = self.saved_under(place, parser.outline());
            let base = self.base_of(ino, parser.outline(), saved)?;
            self.rehearse_outline(ino, |document| {
                Ok(outline::plan(document, branch, base.as_deref(), parser.outline())?)
            })
        };
        rehearse(bytes)?;
        Ok(if rehearse(&bytes[..whole_lines(bytes)]).is_ok() {
            whole_lines(bytes)
        } else {
            bytes.len()
        })
    }

    pub fn save_outline_buffer(
        &mut self,
        ino: Ino,
        fh: Option<Fh>,
        bytes: &[u8],
        moment: Moment,
    ) -> Result<()> {
        let length = match moment {
            Moment::Last => bytes.len(),
            Moment::Close if whole_lines(bytes) < bytes.len() => self.length_to_save(ino, bytes)?,
            _ => whole_lines(bytes),
        };
        let progress = &self.buffer(ino).outline;
        let is_parsed = progress.parsed == length;
        // Without its comment yet, a text that mindfs wrote would be taken at its word, undoing newer edits.
        let must_wait = moment == Moment::Sync
            && !is_closed(&bytes[..length])
            && progress.parser.outline().token().is_none()
            && !progress.parser.outline().has_no_ids();
        if length > progress.saved && !must_wait {
            let applied = if is_parsed {
                let parser = std::mem::take(&mut self.buffer(ino).outline.parser);
                let applied = self.save_parsed(ino, &bytes[..length], parser.outline());
                self.buffer(ino).outline.parser = parser;
                applied?
            } else {
                self.save_outline(ino, &bytes[..length])?
            };
            self.buffer(ino).outline.saved = length;
            self.note_landed(ino, fh, applied);
        }
        let buffer = self.buffer(ino);
        if buffer.outline.saved == buffer.bytes.len() {
            buffer.pending = Pending::Nothing;
        }
        Ok(())
    }

    /// Parses the lines that a write has completed, and saves them if the closing comment is among them.
    pub fn check_outline_write(&mut self, ino: Ino, fh: Fh, range: Range<usize>) -> Result<()> {
        let buffer = self.buffer(ino);
        buffer.outline.rehearsed = None;
        if range.start < buffer.outline.parsed.max(buffer.outline.saved) {
            buffer.outline = Progress::default();
        }
        if range.end < buffer.bytes.len() {
            // In place. What lies after a new closing comment is the end of the old text.
            if !is_closed(&buffer.bytes[..range.end])
                || buffer.bytes[range.end..].trim_ascii().is_empty()
            {
                return Ok(());
            }
            buffer.bytes.truncate(range.end);
        }
        let progress = &mut buffer.outline;
        let (was_closed, unparsed) =
            (progress.parser.outline().token().is_some(), &buffer.bytes[progress.parsed..]);
        let lines =
            &unparsed[..unparsed.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1)];
        let rest = &unparsed[lines.len()..];
        progress.parser.feed(&fields::decode(lines, Extent::Whole)?)?;
        progress.parsed += lines.len();
        if !was_closed && (progress.parser.outline().token().is_some() || is_closing(rest)) {
            let bytes = buffer.bytes[..whole_lines(&buffer.bytes)].to_vec();
            return self.save_outline_buffer(ino, Some(fh), &bytes, Moment::Close);
        }
        if was_closed
            || is_piece(range.len())
            || !progress.parser.outline().has_no_ids()
            || self.state.handles.get(ino, fh)?.count > REHEARSED_WRITES
        {
            return Ok(());
        }
        let (branch, parser) = (self.place(ino)?.node, self.buffer(ino).outline.parser.clone());
        match self.rehearse_outline(ino, |document| {
            Ok(outline::plan(document, branch, None, parser.outline())?)
        }) {
            Err(Error::Outline(outline::Error::NoTarget { .. })) => Ok(()),
            other => other.map(|rehearsed| self.buffer(ino).outline.rehearsed = Some(rehearsed)),
        }
    }

    pub fn check_outline_append(&mut self, ino: Ino, fh: Fh, tail: &[u8]) -> Result<()> {
        let (branch, lines) = (self.place(ino)?.node, &tail[..whole_lines(tail)]);
        if self.state.handles.get(ino, fh)?.count > REHEARSED_WRITES {
            return Ok(());
        }
        match self.rehearse_outline(ino, |document| plan_appended(document, branch, lines)) {
            Err(Error::Outline(outline::Error::NoTarget { .. })) if lines.len() < tail.len() => {
                Ok(())
            }
            other => other.map(drop),
        }
    }
}
