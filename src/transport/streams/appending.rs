//! Telling an append from a write in place. A client makes `>>` a write at the size that it last saw.

use std::time::{Duration, Instant};

use crate::vfs::Bytes;

/// How long after a file has had a size a client may still be about to append there.
const RECENT: Duration = Duration::from_secs(5);

/// What clients have lately been told of a file.
#[derive(Default)]
pub struct Told {
    /// What it read, if they have been told since the last write.
    pub bytes: Option<Bytes>,
    pub sizes: Vec<u64>,
    /// One of them has read it since it was last empty.
    pub was_read: bool,
}

/// The sizes that a file has had between the writes to it.
#[derive(Default)]
pub struct Sizes(Vec<(u64, Instant)>);

impl Sizes {
    pub fn note(&mut self, size: u64, now: Instant) {
        self.0.retain(|&(own, time)| own != size && now < time + RECENT);
        self.0.push((size, now));
    }

    fn has(&self, size: u64, now: Instant) -> bool {
        self.0.iter().any(|&(own, time)| own == size && now < time + RECENT)
    }
}

/// A text that is being written to.
pub struct Text<'a> {
    pub bytes: &'a [u8],
    pub sizes: &'a Sizes,
    pub told: &'a Told,
    /// Its last writer began with a truncation.
    pub was_truncated: bool,
    pub now: Instant,
}

impl Text<'_> {
    /// What a write adds to the end, if that is what it does.
    pub fn appended<'d>(&self, offset: u64, data: &'d [u8]) -> Option<&'d [u8]> {
        // Linux's client sends the part of a page that it has cached along with the new bytes.
        let past = |old: &[u8]| data.strip_prefix(old.get(usize::try_from(offset).ok()?..)?);
        let mut known = self.told.bytes.as_deref().into_iter().chain([self.bytes]);
        let is_at_an_end = match offset {
            0 => data.ends_with(b"\n") && self.may_seem_empty(),
            _ => offset > self.bytes.len() as u64 || self.has_had(offset),
        };
        known.find_map(past).filter(|new| !new.is_empty()).or(is_at_an_end.then_some(data))
    }

    fn has_had(&self, size: u64) -> bool {
        self.sizes.has(size, self.now) || self.told.sizes.contains(&size)
    }

    /// Every text was empty once, and editors write in place at offset 0, so that takes more evidence.
    fn may_seem_empty(&self) -> bool {
        match self.was_truncated {
            true => self.sizes.has(0, self.now) && self.told.bytes.is_none(),
            false => self.has_had(0) && !self.told.was_read,
        }
    }
}
