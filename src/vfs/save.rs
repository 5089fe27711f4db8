//! What the bytes written to a field, an image or a tag mean for the map.

use std::ops::Range;

use super::content::value_in;
use super::control::listed_tag;
use super::handles::Fh;
use super::inode::Role;
use super::op::{Op, Place};
use super::settle::Moment;
use super::{Error, Ino, Result};
use crate::document::image::{self, Attachment};
use crate::document::{Document, Edit, Node};
use crate::library::{Applied, Change, Policy};
use crate::views::fields::{self, Extent, Field};
use crate::views::{names, safe_name};

/// Whether a write of this size is likely to have more after it: programs write in whole blocks.
pub fn is_piece(size: usize) -> bool {
    size.is_multiple_of(512)
}

#[derive(Clone, Copy)]
pub enum Source<'a> {
    /// `expects` is the value that it is an edit of, if it must still be that.
    Whole {
        bytes: &'a [u8],
        expects: Option<&'a str>,
    },
    Appended(&'a [u8]),
}

/// A field or a tag's colour, and all that it takes to turn text into an edit of it.
struct Target {
    place: Place,
    role: Role,
    name: String,
    model: Option<Node>,
    is_copy: bool,
}

impl Target {
    fn edits(&self, document: &Document, bytes: &[u8], extent: Extent) -> Result<Vec<Edit>> {
        if value_in(document, self.place, self.role, &self.name)?.as_bytes() == bytes {
            return Ok(Vec::new());
        }
        let text = fields::decode(bytes, extent)?;
        Ok(vec![match (self.role, self.place.node) {
            // A parent's task only sums up those below it, which the copy brings along itself.
            (Role::Field(Field::Task), Some(id))
                if self.is_copy && !document.node(id)?.is_leaf() =>
            {
                return Ok(Vec::new());
            }
            (Role::Field(field), Some(id)) => {
                field.edit(document, document.node(id)?, &text, self.model.as_ref())?
            }
            _ => {
                let name = listed_tag(document, &self.name)
                    .map_or_else(|| safe_name::to_title(&self.name), |tag| tag.name().into());
                Edit::RecolourTag { name, colour: fields::colour(&text)? }
            }
        }])
    }
}

/// Checks the text from `from` on, which may start and end inside a character.
pub fn check_new_text(bytes: &[u8], from: usize) -> Result<()> {
    let is_continuation = |at: &usize| bytes[*at] & 0xc0 == 0x80;
    let start = (from.saturating_sub(4)..from).rfind(|at| !is_continuation(at)).unwrap_or(0);
    // The second pass is for the position in the message.
    fields::check_text(&bytes[start..], Extent::SoFar)
        .or_else(|_| fields::check_text(bytes, Extent::SoFar))?;
    Ok(())
}

impl Op<'_> {
    fn target_of(&mut self, ino: Ino) -> Result<Target> {
        let (place, (_, role), name) = (self.place(ino)?, self.file(ino)?, self.file_name(ino));
        let file = self.state.files.get(&ino);
        let (model, is_copy) =
            (file.and_then(|file| file.model.clone()), file.is_some_and(|file| file.is_copy));
        Ok(Target { place, role, name, model, is_copy })
    }

    pub fn save(&mut self, ino: Ino, source: Source<'_>) -> Result<Applied> {
        match (self.file(ino)?.1, source) {
            (Role::Field(_) | Role::Tag, _) => self.save_value(ino, source),
            (Role::Image, Source::Whole { bytes, .. }) => self.save_image(ino, bytes),
            (Role::Outline, Source::Whole { bytes, .. }) => self.save_outline(ino, bytes),
            (Role::Outline, Source::Appended(tail)) => self.append_outline(ino, tail),
            _ => Err(Error::Gone),
        }
    }

    fn save_value(&mut self, ino: Ino, source: Source<'_>) -> Result<Applied> {
        let (target, known, spelled) = (self.target_of(ino)?, self.value(ino)?, self.saved(ino)?);
        let Target { place, role, .. } = target;
        let mut written = Vec::new();
        let plan = |snapshot: &crate::library::Snapshot| {
            let value = value_in(&snapshot.document, place, role, &target.name)?;
            written = match source {
                Source::Whole { expects: Some(expected), .. } if expected != value => {
                    return Err(Error::ChangedSinceOpen);
                }
                Source::Whole { bytes, .. } => bytes.to_vec(),
                Source::Appended(tail) if known.as_ref() == Some(&value) => {
                    [&spelled, tail].concat()
                }
                Source::Appended(tail) => [value.as_bytes(), tail].concat(),
            };
            let edits = target.edits(&snapshot.document, &written, Extent::Whole)?;
            Ok(Change { only_appends: matches!(source, Source::Appended(_)), ..edits.into() })
        };
        let now = self.now;
        let applied = self.apply_then(ino, plan, |open, applied| {
            if let Some(id) =
                place.node.filter(|_| role == Role::Field(Field::Text) && applied.changed())
            {
                open.names.hold(id, applied.after.document.title(id));
                open.holds.insert(id, now);
            }
        })?;
        self.set_echo(ino, &written, None)?;
        // If this was only the first part of the new text, the rest must find the old styles too.
        let is_unfinished =
            matches!(source, Source::Whole { .. }) && self.state.handles.writers(ino) > 0;
        let model = target.model.or_else(|| applied.before.document.get(place.node?).cloned());
        self.state.files.entry(ino).or_default().model = model.filter(|_| is_unfinished);
        Ok(applied)
    }

    fn save_image(&mut self, ino: Ino, bytes: &[u8]) -> Result<Applied> {
        let ((dir, _), (_, id), name) = (self.file(ino)?, self.node_at(ino)?, self.file_name(ino));
        let may_replace = names::is_image_name(&name)
            || self.state.files.get(&ino).is_some_and(|file| file.is_attached);
        let map = self.writable(self.place(ino)?.map)?;
        let image = Attachment::of(bytes)?;
        let listed = names::image_name(&image.file_name);
        let applied = self.apply(ino, |snapshot| {
            let old = snapshot
                .document
                .node(id)?
                .image()
                .filter(|old| snapshot.image_size(old).is_some());
            match old {
                Some(_) if !may_replace => Err(Error::HasImage),
                Some(old)
                    if snapshot.image_size(old) == Some(bytes.len() as u64)
                        && map.image(old)? == bytes =>
                {
                    Ok(Change::default())
                }
                _ => {
                    let images = vec![(image.file_name.clone(), bytes.to_vec())];
                    Ok(Change {
                        edits: vec![Edit::SetImage { id, image: Some(image.clone()) }],
                        images,
                        ..Change::default()
                    })
                }
            }
        })?;
        self.state.files.entry(ino).or_default().is_attached = true;
        self.take_prior(dir, &listed);
        if self.state.handles.writers(ino) == 0 || self.extra(dir, &name).is_none() {
            self.add_alias(dir, &name, ino);
        }
        Ok(applied)
    }

    /// Says whether the map would refuse these bytes as the file's value.
    fn rehearse(&mut self, ino: Ino, bytes: &[u8], extent: Extent) -> Result<()> {
        let target = self.target_of(ino)?;
        let (map, document) = (self.writable(target.place.map)?, self.document(target.place.map)?);
        self.unlocked(|| {
            Ok(map.rehearse(&document, &target.edits(&document, bytes, extent)?).map(drop)?)
        })
    }

    pub fn rehearse_buffer(&mut self, ino: Ino) -> Result<()> {
        let bytes = self.buffer(ino).bytes.clone();
        // An empty value is always a good one, but an append-only mount may have to keep the old.
        let is_safe = bytes.is_empty() && self.vfs.library.policy() != Policy::AppendOnly;
        match self.file(ino)?.1 {
            Role::Field(_) if !is_safe => self.rehearse(ino, &bytes, Extent::Whole),
            _ => Ok(()),
        }
    }

    /// A truncation is refused at once where nothing that follows could be allowed.
    pub fn check_may_empty(&mut self, ino: Ino, role: Role) -> Result<()> {
        if self.vfs.library.policy() != Policy::AppendOnly {
            return Ok(());
        }
        let Place { map, node } = self.place(ino)?;
        let edit = match (role, node) {
            (Role::Field(Field::Text), Some(id)) => Edit::title(id, "\0"),
            (Role::Image, Some(id)) => Edit::SetImage { id, image: None },
            _ => return Ok(()),
        };
        let (live, document) = (self.writable(map)?, self.document(map)?);
        Ok(self.unlocked(|| live.rehearse(&document, &[edit]).map(drop))?)
    }

    /// Checks the bytes that a write has just put into the buffer, and saves a task.
    pub fn check_write(&mut self, ino: Ino, fh: Fh, role: Role, range: Range<usize>) -> Result<()> {
        let bytes = &self.buffer(ino).bytes[..range.end];
        if role == Role::Image {
            return Ok(image::check_start(bytes)?);
        }
        check_new_text(bytes, range.start)?;
        if role == Role::Outline {
            return self.check_outline_write(ino, fh, range);
        }
        if !self.needs_early_look(role, range.end) {
            return Ok(());
        }
        let bytes = self.buffer(ino).bytes.clone();
        if role == Role::Field(Field::Task) {
            return self.save_buffer(ino, Some(fh), &bytes, Moment::Close);
        }
        // In place, the old tail follows, and may yet be cut off.
        let written = if fields::check_text(&bytes, Extent::SoFar).is_ok() {
            &bytes[..]
        } else {
            &bytes[..range.end]
        };
        let must_wait = is_piece(range.len())
            && self.value(ino)?.is_some_and(|old| old.as_bytes().starts_with(written));
        if must_wait { Ok(()) } else { self.rehearse(ino, written, Extent::SoFar) }
    }

    /// Checks what a handle has appended since its tail had `before` bytes, and saves a task.
    pub fn check_append(&mut self, ino: Ino, fh: Fh, role: Role, before: usize) -> Result<()> {
        let saved = if role == Role::Outline { Default::default() } else { self.saved(ino)? };
        let tail = &self.state.handles.get(ino, fh)?.tail;
        check_new_text(tail, before)?;
        let (tail, length) = (tail.clone(), saved.len() + tail.len());
        match role {
            Role::Outline if is_piece(tail.len() - before) => Ok(()),
            Role::Outline => self.check_outline_append(ino, fh, &tail),
            Role::Field(Field::Task) => self.save_tail(ino, fh, &tail, Moment::Close),
            _ if self.needs_early_look(role, length) => {
                self.rehearse(ino, &[&saved, &tail[..]].concat(), Extent::SoFar)
            }
            _ => Ok(()),
        }
    }

    /// Any text is a good title or note, but for its length and the mount's policy.
    fn needs_early_look(&self, role: Role, length: usize) -> bool {
        match role {
            Role::Field(field @ (Field::Text | Field::Note)) => {
                length > field.limit().0 || self.vfs.library.policy() == Policy::AppendOnly
            }
            _ => true,
        }
    }
}
