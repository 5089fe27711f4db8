//! Reading a map's history.

use std::collections::HashSet;
use std::sync::Arc;

use jiff::Timestamp;

use super::map::images_among;
use super::reach::{Range, ours_since};
use super::session::{Purpose, Session};
use super::since::first_since;
use super::touches::{NodeTimes, system_time};
use super::{Author, Entry, Error, Health, Library, Map, Result, Revision, Seq, Snapshot};
use crate::document::{Document, NodeId, Parent};
use crate::store::Key;
use crate::store::history::{History, Kind, Known};
use crate::views::changes::{self, Change};

impl Map {
    pub fn has_history(&self) -> bool {
        self.history().exists()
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
                    || found.all(|other| other.revision() == latest.revision())
            };
            latest.filter(is_only)
        });
        found?.ok_or_else(|| Error::UnknownRevision(text.into()))
    }

    /// As [`Self::find_entry`], but an undo that led back to a revision is not the change that made it.
    pub fn find_change(&self, text: &str) -> Result<Entry> {
        let latest = self.find_entry(text)?;
        let has_made_it =
            |entry: &Entry| entry.revision() == latest.revision() && entry.kind.can_be_undone();
        let maker = self.versions(|mut versions| Iterator::find(&mut versions, has_made_it))?;
        Ok(maker.filter(|_| latest.kind == Kind::Undo).unwrap_or(latest))
    }

    /// What a version changed in the one before it.
    pub fn changes_in(&self, entry: &Entry) -> Result<Vec<Change>> {
        self.session(Purpose::Look, |session| match entry.kind {
            Kind::First | Kind::Created => Ok(Vec::new()),
            _ => session.changes_of([entry.seq; 2], None),
        })
    }

    /// The map before a version, and in it. The first version has itself before it.
    pub fn documents_around(&self, entry: &Entry) -> Result<[Arc<Document>; 2]> {
        self.session(Purpose::Look, |session| {
            let before = session.history.entry(entry.seq.previous())?;
            Ok([session.document(before.as_ref().unwrap_or(entry))?, session.document(entry)?])
        })
    }

    /// What an author changed in a branch between two versions, oldest first.
    pub fn changes_by(
        &self,
        author: &Author,
        branch: Parent,
        [old, new]: [Seq; 2],
    ) -> Result<Vec<Change>> {
        self.session(Purpose::Look, |session| {
            let entries = session.history.newest_first().skip_while(|entry| entry.seq > new);
            let mut all = Vec::new();
            for run in ours_since(entries, old.next(), Some(author))?.into_iter().rev() {
                all.extend(session.changes_of(run, branch)?);
            }
            Ok(all)
        })
    }

    /// The version that the map had at a time or, if its history begins later, its first.
    pub fn entry_at(&self, time: Timestamp) -> Result<Entry> {
        self.session(Purpose::Look, |session| {
            let first = first_since(&session.history, time, session.began).at_most;
            let mut is_over = false;
            let versions = session.history.newest_first();
            versions
                .take_while(|entry| !std::mem::replace(&mut is_over, entry.seq < first))
                .last()
                .ok_or(Error::Thinned)
        })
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

    /// One of these revisions with its document, or nothing if this map never had any.
    pub fn document_at(&self, revisions: &[Revision]) -> Result<Option<(Revision, Arc<Document>)>> {
        self.session(Purpose::Look, |session| {
            let was_thinned = |revision: &Revision| session.history.was_thinned(*revision);
            match session
                .history
                .newest_first()
                .find(|entry| revisions.contains(&entry.contents.revision()))
            {
                Some(entry) => Ok(Some((entry.contents.revision(), session.document(&entry)?))),
                None if revisions.iter().any(was_thinned) => Err(Error::Thinned),
                None => Ok(None),
            }
        })
    }

    /// The versions from just before the nodes with these short IDs were last removed, newest first.
    ///
    /// After them come the versions from before the removal of a node that is back now. A connection
    /// between two nodes that were cut one after the other went with the first.
    pub fn before_cuts(&self, short_ids: &[&str]) -> Result<Vec<Arc<Document>>> {
        /// How many versions are read for the sake of such connections.
        const OLDER: usize = 16;
        let mut wanted: HashSet<_> = short_ids.iter().copied().collect();
        let lengths: HashSet<_> = wanted.iter().map(|short| short.len().min(32)).collect();
        if wanted.is_empty() {
            return Ok(Vec::new());
        }
        self.session(Purpose::Look, |session| {
            let now = session.current()?.snapshot.document.clone();
            let mut versions = Vec::new();
            let mut older = 0;
            for entry in session.history.newest_first() {
                let removed = entry.touches.iter().flat_map(|touches| &touches.removed);
                let count = wanted.len();
                let mut is_back = false;
                for Key(bits) in removed {
                    let digits = format!("{bits:032x}");
                    lengths.iter().for_each(|&length| _ = wanted.remove(&digits[..length]));
                    is_back |= !versions.is_empty() && now.get(NodeId::from_bits(*bits)).is_some();
                }
                older += usize::from(is_back);
                if wanted.len() < count || is_back && older <= OLDER {
                    let before = session.history.entry(entry.seq.previous())?;
                    let before = before.and_then(|before| session.document(&before).ok());
                    versions.extend(before.filter(|before| before.is_of_format_of(&now)));
                }
                if wanted.is_empty() && older >= OLDER {
                    break;
                }
            }
            Ok(versions)
        })
    }

    /// Whether an undo, a restore or a save that goes back came after our change that made this revision.
    pub fn went_back_since(&self, revision: Revision) -> Result<bool> {
        self.versions(|versions| {
            let mut later = versions.take_while(|entry| entry.contents.revision() != revision);
            later.any(|entry| {
                matches!(entry.kind, Kind::Undo | Kind::Restore)
                    || entry.overwrote.is_some() && entry.base.is_none()
            })
        })
    }
}

impl Session<'_> {
    fn changes_of(&self, [first, last]: Range, branch: Parent) -> Result<Vec<Change>> {
        let [old, new] = [first.previous(), last]
            .map(|seq| self.document(&self.history.entry(seq)?.ok_or(Error::Thinned)?));
        Ok(changes::describe_branch(&*old?, &*new?, branch))
    }
}

impl Library {
    /// Reads through every history in the state folder, each when its turn comes.
    pub fn verify_histories(&self) -> Result<impl ExactSizeIterator<Item = Result<Health>>> {
        let verify = |mut history: History| {
            let map = history
                .map(&self.shared.state)
                .map(|path| self.real().map(&path))
                .filter(|map| !map.is_evicted());
            let present = map.and_then(|map| map.package().read().ok());
            let present = present.as_ref().map(|contents| Known::of(&contents.bytes));
            Ok(history.open_existing()?.verify(present)?)
        };
        Ok(History::all(&self.shared.state)?.into_iter().map(verify))
    }
}
