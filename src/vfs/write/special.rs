//! The sinks of the two files that keep nothing of what is written to them.

use std::ops::Range;

use super::sink::{Context, Due, Saved, Sink};
use super::unsaved::Input;
use crate::document::{Edit, NodeId, limits};
use crate::library::Change;
use crate::vfs::error::{Error, Result};
use crate::views::svg;

/// Takes the `map.svg` that comes along with a copy of a map, and is drawn again from its nodes.
pub struct PictureSink;

/// Removes a branch as one change, which no system call can ask for.
pub struct RemoverSink(pub NodeId);

impl Sink for PictureSink {
    fn capacity(&self) -> (usize, Error) {
        (limits::FILE_BYTES, Error::Generated)
    }

    fn check(&mut self, _: &Context<'_>, input: Input<'_>, _: Range<usize>) -> Result<Due> {
        if svg::could_start_with(input.bytes()) { Ok(Due::Later) } else { Err(Error::Generated) }
    }

    fn save(&mut self, context: &Context<'_>, input: Input<'_>) -> Result<Saved> {
        self.check(context, input, 0..0)?;
        Ok(context.map.apply(|_| Ok::<_, Error>(Change::default()))?.into())
    }
}

/// All that may be written to it, so that no stray write removes anything.
pub const REMOVE_WORD: &[u8] = b"remove";

impl Sink for RemoverSink {
    fn capacity(&self) -> (usize, Error) {
        (REMOVE_WORD.len(), Error::Generated)
    }

    fn check(&mut self, _: &Context<'_>, input: Input<'_>, _: Range<usize>) -> Result<Due> {
        Ok(Due::Now(input.bytes().len()))
    }

    fn save(&mut self, context: &Context<'_>, input: Input<'_>) -> Result<Saved> {
        let plan = |_: &_| {
            if input.bytes() == REMOVE_WORD {
                Ok(Edit::Remove { id: self.0 }.into())
            } else {
                Err(Error::Generated)
            }
        };
        Ok(context.map.apply(plan)?.into())
    }
}
