//! Reading a map's history.

use std::sync::Arc;

use jiff::Timestamp;

use super::map::images_among;
use super::session::Purpose;
use super::touches::{NodeTimes, system_time};
use super::{Entry, Error, Health, Library, Map, Result, Revision, Snapshot};
use crate::document::Document;
use crate::store::history::{History, Kind, Known};

impl Map {
    pub fn has_history(&self) -> bool {
        self.writer.lock().history.exists()
    }

    /// Looks at the versions that are kept, from the one on disk backward.
    pub fn versions<T>(
        &self,
        look: impl FnOnce(&mut dyn Iterator<Item = Entry>) -> T,
    ) -> Result<T> {
        self.session(Purpose::Look, |session| Ok(look(&mut session.history.newest_first())))
    }

    /// Every version that is kept, oldest first.
    pub fn entries(&self) -> Result<Vec<Entry>> {
        Ok(self.versions(|versions| versions.collect::<Vec<_>>())?.into_iter().rev().collect())
    }

    /// The latest entry whose revision starts with `text`, which may also be a `TIME-REV`.
    pub fn find_entry(&self, text: &str) -> Result<Entry> {
        let prefix =
            text.trim_end_matches('/').rsplit('-').next().unwrap_or_default().to_ascii_lowercase();
        let found = self.versions(|versions| {
            let mut found = versions.filter(|entry| {
                prefix.len() >= 4 && entry.revision().to_string().starts_with(&prefix)
            });
            let latest = found.next();
            let is_only = |latest: &Entry| {
                latest.revision().to_string() == prefix
                    || found.all(|other| other.contents == latest.contents)
            };
            latest.filter(is_only)
        });
        found?.ok_or_else(|| Error::UnknownRevision(text.into()))
    }

    /// The version that the map had at a time or, if its history begins later, its first.
    pub fn entry_at(&self, time: Timestamp) -> Result<Entry> {
        let mut is_over = false;
        self.versions(|versions| {
            versions.take_while(|entry| !std::mem::replace(&mut is_over, entry.time < time)).last()
        })?
        .ok_or(Error::Thinned)
    }

    /// The map as it was.
    pub fn past(&self, entry: &Entry) -> Result<Arc<Snapshot>> {
        self.session(Purpose::Look, |session| {
            // An image that history has lost is like one that the map never had.
            let members = session
                .history
                .manifest(entry.manifest)
                .into_iter()
                .flat_map(|manifest| manifest.members);
            let (document, modified) = (session.document(entry)?, system_time(entry.time));
            let images =
                members.filter(|(name, _)| name.starts_with(document.format().attachments()));
            let images = images_among(
                &document,
                images.filter_map(|(name, digest)| {
                    Some((name, session.history.size_of(digest).ok()?))
                }),
            );
            let times = NodeTimes::all(modified);
            Ok(Arc::new(Snapshot {
                document,
                digest: entry.contents,
                modified,
                times,
                file_size: 0,
                images,
            }))
        })
    }

    pub fn past_image(&self, entry: &Entry, name: &str) -> Result<Vec<u8>> {
        self.session(Purpose::Look, |session| {
            let mut members = session.history.manifest(entry.manifest)?.members;
            let mut folders = session.package.shape.attachments.iter();
            let digest = folders.find_map(|folder| members.remove(&format!("{folder}{name}")));
            Ok(session.history.get(digest.ok_or(Error::Thinned)?)?)
        })
    }

    /// The document with this revision, or nothing if this map never had it.
    pub fn document_at(&self, revision: Revision) -> Result<Option<Arc<Document>>> {
        self.session(Purpose::Look, |session| {
            match session.history.newest_first().find(|entry| entry.revision() == revision) {
                Some(entry) => session.document(&entry).map(Some),
                None if session.history.was_thinned(revision) => Err(Error::Thinned),
                None => Ok(None),
            }
        })
    }

    /// Whether this map has ever had the revision.
    pub fn has_had(&self, revision: Revision) -> Result<bool> {
        let mut writer = self.writer.lock();
        if self.loaded.lock().snapshot.as_ref().is_some_and(|now| now.revision() == revision) {
            return Ok(true);
        }
        let history = writer.history.open(&self.path())?;
        Ok(history.newest_first().any(|entry| entry.revision() == revision)
            || history.was_thinned(revision))
    }

    /// Whether an undo, a restore or a stale save came after our change that made this revision.
    pub fn went_back_since(&self, revision: Revision) -> Result<bool> {
        self.versions(|versions| {
            let mut later = versions.take_while(|entry| entry.revision() != revision);
            later.any(|entry| {
                matches!(entry.kind, Kind::Undo | Kind::Restore) || entry.overwrote.is_some()
            })
        })
    }
}

impl Library {
    /// Reads through every history in the state folder, each when its turn comes.
    pub fn verify_histories(&self) -> Result<impl ExactSizeIterator<Item = Result<Health>>> {
        let verify = |mut history: History| {
            let map = history
                .map(&self.shared.state)
                .map(|path| self.map(&path))
                .filter(|map| !map.is_evicted());
            let present = map.and_then(|map| map.package().read().ok());
            let present = present.as_ref().map(|contents| Known::of(&contents.bytes));
            Ok(history.open_existing()?.verify(present)?)
        };
        Ok(History::all(&self.shared.state)?.into_iter().map(verify))
    }
}
