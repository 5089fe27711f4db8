//! Storing the versions of a map as patches between a few whole ones, and getting them back.
//!
//! Each chain of patches has a whole version at both ends. The journal's last has the map itself at its
//! end. So a version outlives damage to any one record or file but its own.

use std::borrow::Cow;

use super::Open;
use super::entry::{Entry, Link, Manifest, Record};
use super::objects::Objects;
use super::patch::Patch;
use super::segment::Segment;
use crate::store::{Digest, Error, Result};

/// The bytes of a version that are at hand.
#[derive(Clone, Copy)]
pub struct Known<'a> {
    pub digest: Digest,
    pub bytes: &'a [u8],
}

impl<'a> Known<'a> {
    pub fn of(bytes: &'a [u8]) -> Self {
        Self { digest: Digest::of(bytes), bytes }
    }

    /// Nothing if the two differ so much that `new` had better be stored whole.
    pub(super) fn link_to(self, new: Known<'_>) -> Option<Link> {
        let patch = Patch::between(self.bytes, new.bytes, (new.bytes.len() / 8).max(16 << 10))?;
        Some(Link { from: self.digest, to: new.digest, patch })
    }
}

impl Segment {
    pub fn version(
        &self,
        wanted: Digest,
        objects: &Objects,
        known: Option<Known<'_>>,
    ) -> Option<Vec<u8>> {
        self.find_route(wanted, |start, route| {
            let known = known.filter(|known| known.digest == start);
            let bytes =
                known.map(|known| known.bytes.to_vec()).or_else(|| objects.get(start).ok())?;
            let bytes = route()
                .into_iter()
                .try_fold(bytes, |bytes, (link, direction)| link.patch.apply(bytes, direction))?;
            (Digest::of(&bytes) == wanted).then_some(bytes)
        })
    }
}

impl Open<'_> {
    /// The bytes of a version. A `known` one may be a shorter way there, or the only one.
    pub fn version(&self, entry: &Entry, known: Option<Known<'_>>) -> Result<Vec<u8>> {
        let within = |segment: &Segment| {
            segment.version(entry.contents, self.objects, known).or_else(|| {
                // The version that a segment starts from is also the last of the one before.
                let first = segment.entries.first().filter(|first| first.seq < entry.seq)?;
                let bytes = self.journal.sealed_with(first.seq).ok()??.version(
                    first.contents,
                    self.objects,
                    None,
                )?;
                segment.version(entry.contents, self.objects, Some(Known::of(&bytes)))
            })
        };
        let found = match within(&self.journal.segment) {
            None => self.journal.sealed_with(entry.seq)?.as_ref().and_then(within),
            found => found,
        };
        found.ok_or_else(|| self.damage(format!("version {} cannot be read", entry.revision())))
    }

    /// Stores the version that is to follow the last one, whose backup it makes sure of if it can get
    /// its bytes. Both are durable after the next [`Self::begin`] or [`Self::sync`].
    pub fn put_version(&mut self, new: Known<'_>, known: Option<Known<'_>>) -> Result<()> {
        let last = self.last().and_then(|last| {
            let at_hand = [known, Some(new)]
                .into_iter()
                .flatten()
                .find(|known| known.digest == last.contents);
            let bytes = at_hand
                .map(|known| Cow::from(known.bytes))
                .or_else(|| Some(self.version(last, known).ok()?.into()));
            Some((last.contents, bytes?))
        });
        let last = last.as_ref().map(|(digest, bytes)| Known { digest: *digest, bytes });
        let link = last.and_then(|last| last.link_to(new));
        if let Some(last) = last
            && (link.is_none() || self.journal.is_full() || !self.is_backed_up(last.digest))
        {
            self.objects.put(last.digest, last.bytes)?;
        }
        if self.journal.is_full() {
            self.objects.sync().and_then(|()| self.journal.seal())?;
        }
        match link {
            Some(link) if link.from == link.to => Ok(()),
            Some(link) => self.journal.append(vec![Record::Link(link)]),
            None => self.objects.put(new.digest, new.bytes),
        }
    }

    /// Whether the journal leads to it from an object that is whole.
    fn is_backed_up(&mut self, digest: Digest) -> bool {
        let mut is_start = |start| {
            self.objects.was_verified(start) && self.objects.is_whole(start).is_ok_and(|is| is)
        };
        self.journal.segment.find_route(digest, |start, _| is_start(start).then_some(())).is_some()
    }

    pub fn manifest(&self, digest: Digest) -> Result<Manifest> {
        serde_json::from_slice(&self.get(digest)?).map_err(|error| self.damage(error.to_string()))
    }

    fn damage(&self, cause: String) -> Error {
        Error::HistoryDamaged { path: self.folder.into(), cause }
    }
}
