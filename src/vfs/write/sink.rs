//! What a kind of file must say of the bytes that are written to it.

use std::ops::Range;

use super::unsaved::Input;
use crate::library::outlines::Program;
use crate::library::{Applied, Map, Policy, Snapshot};
use crate::vfs::error::{Error, Result};
use crate::vfs::read::echoes::Spelling;
use crate::views::fields::{self, Extent};

/// Why unsaved bytes are being committed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Moment {
    /// `fsync`. Over NFS one follows every write, so it does not mean that the content is complete.
    Sync,
    /// `close`, but perhaps only of a child process's copy of the descriptor.
    Close,
    /// The content says that it is complete, or the process that opened the file has closed it.
    Complete,
    /// The handle will write no more.
    Last,
}

/// What is to be done after a write.
#[derive(Debug, PartialEq)]
pub enum Due {
    Later,
    /// The value is complete at this length, and its writer should hear now if it cannot be saved.
    Now(usize),
}

pub struct Context<'a> {
    pub map: &'a Map,
    pub snapshot: &'a Snapshot,
    pub policy: Policy,
    pub program: &'a Program,
    /// How the file spells its value in that snapshot, if it has an echo.
    pub echo: Option<&'a [u8]>,
    /// The value that the bytes are an edit of, if it must still be that.
    pub expects: Option<&'a str>,
}

pub struct Saved {
    pub applied: Applied,
    /// What the file is to read, if that is not just its value.
    pub echo: Option<Spelling>,
    /// What the writer should know, although the save worked.
    pub notices: Vec<Error>,
    /// It was the outline of another map, as a copy of that map brings.
    pub is_anothers_outline: bool,
}

pub trait Sink: Send {
    /// The most bytes that may be written, however they are spelled, and the refusal of more.
    fn capacity(&self) -> (usize, Error);

    /// Refuses what no more bytes could mend. `new` is the range that has just been written.
    fn check(&mut self, context: &Context<'_>, input: Input<'_>, new: Range<usize>) -> Result<Due>;

    /// Refuses a truncation if nothing that follows could be allowed or, with `Extent::Whole`, if the
    /// file may not stay empty.
    fn check_empty(&self, _: &Context<'_>, _: Extent) -> Result<()> {
        Ok(())
    }

    /// How much of the input is to be saved at this moment, if any.
    fn complete_prefix(
        &mut self,
        _: &Context<'_>,
        input: Input<'_>,
        _: Moment,
    ) -> Result<Option<usize>> {
        Ok(Some(input.bytes().len()))
    }

    fn save(&mut self, context: &Context<'_>, input: Input<'_>) -> Result<Saved>;

    /// Whether more bytes could still mend a failed save.
    fn may_mend(&self, error: &Error, bytes: &[u8]) -> bool {
        ends_inside_a_character(error, bytes)
    }

    /// Notes that the file has been cut or padded to a size.
    fn note_cut(&mut self, _size: usize) {}

    /// Forgets the value so far, since another begins.
    fn start_over(&mut self) {}
}

impl From<Applied> for Saved {
    fn from(applied: Applied) -> Self {
        Self { applied, echo: None, notices: Vec::new(), is_anothers_outline: false }
    }
}

pub fn ends_inside_a_character(error: &Error, bytes: &[u8]) -> bool {
    matches!(error, Error::Field(fields::Error::NotUtf8(_)))
        && fields::check_text(bytes, Extent::SoFar).is_ok()
}

/// Checks new text, which may start and end inside a character.
pub fn check_new_text(bytes: &[u8], new: &Range<usize>) -> Result<()> {
    let is_continuation = |at: &usize| bytes[*at] & 0xc0 == 0x80;
    let start =
        (new.start.saturating_sub(4)..new.start).rfind(|at| !is_continuation(at)).unwrap_or(0);
    // The second pass is for the position in the message.
    let check = |from: usize| fields::check_text(&bytes[from..new.end], Extent::SoFar);
    Ok(check(start).or_else(|_| check(0)).map(drop)?)
}
