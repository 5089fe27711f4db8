//! The bytes that one handle has written and that are not saved yet.

use std::ops::Range;

use crate::vfs::error::{Error, Result};

#[derive(Debug)]
pub enum Unsaved {
    /// Nothing is unsaved. It has the bytes that it last saved, if its writer may go on from there.
    Clean(Option<Vec<u8>>),
    /// It has emptied the file, whose value was `over`, and has written nothing since.
    Begun {
        over: Option<String>,
    },
    Writing(Vec<u8>),
    /// These go after whatever the value is when they are saved, so appenders lose no one's lines.
    Appending(Vec<u8>),
    /// Once a write is refused, the rest of that value is too.
    Refused(Error),
}

/// Unsaved bytes.
#[derive(Clone, Copy)]
pub enum Input<'a> {
    Whole(&'a [u8]),
    Appended(&'a [u8]),
}

impl<'a> Input<'a> {
    pub fn bytes(self) -> &'a [u8] {
        let (Self::Whole(bytes) | Self::Appended(bytes)) = self;
        bytes
    }

    pub fn prefix(self, length: usize) -> Self {
        match self {
            Self::Whole(bytes) => Self::Whole(&bytes[..length]),
            Self::Appended(tail) => Self::Appended(&tail[..length]),
        }
    }
}

impl Unsaved {
    pub fn input(&self) -> Option<Input<'_>> {
        match self {
            Self::Clean(_) | Self::Refused(_) => None,
            Self::Begun { .. } => Some(Input::Whole(&[])),
            Self::Writing(bytes) => Some(Input::Whole(bytes)),
            Self::Appending(tail) => Some(Input::Appended(tail)),
        }
    }

    /// Where a write would end. Without an offset, it appends.
    pub fn end_of(&self, offset: Option<u64>, length: usize) -> usize {
        let own = self.input().map_or(0, |input| input.bytes().len());
        offset
            .map_or(own, |offset| usize::try_from(offset).unwrap_or(usize::MAX))
            .saturating_add(length)
    }

    /// Gives the range of the input that is new. `saved` gives what the file reads, for a change in place.
    pub fn write(
        &mut self,
        offset: Option<u64>,
        data: &[u8],
        saved: impl FnOnce() -> Result<Vec<u8>>,
    ) -> Result<Range<usize>> {
        if let (None, Self::Clean(_)) = (offset, &self) {
            *self = Self::Appending(Vec::new());
        }
        if let (None, Self::Appending(tail)) = (offset, &mut *self) {
            // Some programs start whatever they write with a byte order mark.
            let mark = "\u{feff}".as_bytes();
            let start = tail.len();
            tail.extend(data.strip_prefix(mark).filter(|_| start == 0).unwrap_or(data));
            return Ok(start..tail.len());
        }
        let end = self.end_of(offset, data.len());
        let mut bytes = self.take_whole(saved)?;
        let length = bytes.len();
        let start = end - data.len();
        bytes.resize(end.max(length), 0);
        bytes[start..end].copy_from_slice(data);
        *self = Self::Writing(bytes);
        Ok(start.min(length)..end)
    }

    /// Cuts or pads the file. A size that it has already changes nothing.
    pub fn resize(&mut self, size: usize, saved: impl FnOnce() -> Result<Vec<u8>>) -> Result<()> {
        let was_clean = matches!(self, Self::Clean(_));
        let mut bytes = self.take_whole(saved)?;
        let is_clean = was_clean && bytes.len() == size;
        bytes.resize(size, 0);
        *self = if is_clean { Self::Clean(Some(bytes)) } else { Self::Writing(bytes) };
        Ok(())
    }

    fn take_whole(&mut self, saved: impl FnOnce() -> Result<Vec<u8>>) -> Result<Vec<u8>> {
        Ok(match self {
            Self::Clean(Some(bytes)) | Self::Writing(bytes) => std::mem::take(bytes),
            Self::Clean(None) => saved()?,
            Self::Begun { .. } => Vec::new(),
            Self::Appending(tail) => [&saved()?[..], tail].concat(),
            Self::Refused(error) => return Err(error.clone()),
        })
    }

    /// Drops what follows the end of a value that has been written in place.
    pub fn cut(&mut self, length: usize) {
        if let Self::Writing(bytes) = self {
            bytes.truncate(length);
        }
    }

    /// Notes that the start of the input has been saved.
    pub fn mark_saved(&mut self, length: usize) {
        match self {
            Self::Appending(tail) if length < tail.len() => drop(tail.drain(..length)),
            Self::Appending(_) => *self = Self::Clean(None),
            Self::Writing(bytes) if length == bytes.len() => {
                *self = Self::Clean(Some(std::mem::take(bytes)))
            }
            Self::Begun { .. } => *self = Self::Clean(Some(Vec::new())),
            _ => {}
        }
    }
}

#[cfg(test)]
#[test]
fn a_handle_goes_on_from_what_it_saved_but_appends_to_no_value_of_its_own() {
    let mut unsaved = Unsaved::Clean(None);
    let saved = || Ok(b"old".to_vec());
    assert_eq!(unsaved.write(Some(1), b"n", saved).unwrap(), 1..2);
    unsaved.mark_saved(3);
    assert!(unsaved.input().is_none());
    assert_eq!(unsaved.write(Some(4), b"!", || Err(Error::Gone)).unwrap(), 3..5);
    assert!(matches!(unsaved.input(), Some(Input::Whole(b"ond\0!"))));
    unsaved.mark_saved(5);
    unsaved.write(None, b"a\nb", saved).unwrap();
    unsaved.mark_saved(2);
    assert!(matches!(unsaved.input(), Some(Input::Appended(b"b"))));
    assert!(Unsaved::Refused(Error::Gone).write(None, b"x", saved).is_err());
}
