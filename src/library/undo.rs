//! Reading a map's history, and going back in it. Going back adds a version and removes none.

use std::sync::Arc;

use super::apply::Occasion;
use super::map::images_among;
use super::session::{Purpose, Session};
use super::{Entry, Error, Map, Result, Revision, Seq, Snapshot};
use crate::document::{Document, Edit, diff};
use crate::store::history::Kind;
use crate::store::{self, Intention, RESOURCES};

/// How much one undo takes back.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    Step,
    Change,
}

impl Map {
    pub fn has_history(&self) -> bool {
        self.writer.lock().history.exists()
    }

    /// Every version that is kept, oldest first, up to the one on disk.
    pub fn entries(&self) -> Result<Vec<Entry>> {
        self.session(Purpose::Look, |session| Ok(session.history.entries().to_vec()))
    }

    /// The latest entry whose revision starts with `text`, which may also be a `TIME-REV`.
    pub fn find_entry(entries: &[Entry], text: &str) -> Result<Entry> {
        let prefix =
            text.trim_end_matches('/').rsplit('-').next().unwrap_or_default().to_ascii_lowercase();
        let mut found = entries
            .iter()
            .rev()
            .filter(|entry| prefix.len() >= 4 && entry.revision().to_string().starts_with(&prefix));
        let latest =
            found.next().filter(|latest| found.all(|other| other.contents == latest.contents));
        latest.cloned().ok_or_else(|| Error::UnknownRevision(text.into()))
    }

    /// The map as it was.
    pub fn past(&self, entry: &Entry) -> Result<Arc<Snapshot>> {
        self.session(Purpose::Look, |session| {
            let members = session
                .history
                .manifest(entry.manifest)?
                .members
                .into_iter()
                .filter(|(name, _)| name.starts_with(RESOURCES));
            let sizes = members
                .map(|(name, digest)| Ok((name, session.history.size_of(digest)?)))
                .collect::<Result<Vec<_>>>()?;
            let (document, images) = (session.document(entry)?, images_among(sizes));
            let modified = entry.time.try_into().unwrap_or(std::time::UNIX_EPOCH);
            Ok(Arc::new(Snapshot {
                document,
                digest: entry.contents,
                modified,
                plist_size: 0,
                images,
            }))
        })
    }

    pub fn past_image(&self, entry: &Entry, name: &str) -> Result<Vec<u8>> {
        self.session(Purpose::Look, |session| {
            let digest = session
                .history
                .manifest(entry.manifest)?
                .members
                .remove(&format!("{RESOURCES}{name}"));
            Ok(session.history.get(digest.ok_or(Error::Thinned)?)?)
        })
    }

    /// The document with this revision, or nothing if this map never had it.
    pub fn document_at(&self, revision: Revision) -> Result<Option<Arc<Document>>> {
        self.session(Purpose::Look, |session| {
            match session.history.entries().iter().rfind(|entry| entry.revision() == revision) {
                Some(entry) => session.document(entry).map(Some),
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
        Ok(history.entries().iter().rev().any(|entry| entry.revision() == revision)
            || history.was_thinned(revision))
    }

    /// Whether an undo, a restore or a stale save came after our change that made this revision.
    pub fn went_back_since(&self, revision: Revision) -> Result<bool> {
        self.session(Purpose::Look, |session| {
            let entries = session.history.entries().iter().rev();
            Ok(entries.take_while(|entry| entry.revision() != revision).any(|entry| {
                matches!(entry.kind, Kind::Undo | Kind::Restore) || entry.overwrote.is_some()
            }))
        })
    }

    /// Takes back our last step that has not been taken back, and keeps what others did since.
    pub fn undo(&self, reach: Reach) -> Result<Option<Entry>> {
        self.going_back(|session| {
            let [first, last] =
                last_not_undone(session.history.entries(), reach).ok_or(Error::NothingToUndo)?;
            let entry = |seq| session.history.entry(seq).cloned().ok_or(Error::Thinned);
            let (before, after) = (entry(first.previous())?, entry(last)?);
            let occasion = Occasion {
                kind: Kind::Undo,
                undoes: Some([first, last]),
                aim: Some((before.clone(), session.document(&before)?)),
            };
            match (&session.current, after.deleted) {
                (Err(_), true) if !session.package.exists() => {
                    session.bring_back(&before, &occasion)
                }
                (Ok(current), true) if current.snapshot.document.node_count() > 0 => {
                    Err(Error::Vanished)
                }
                (Ok(_), true) => session.go_to(&occasion, None),
                (Err(_), false)
                    if !session.package.exists()
                        && session.history.entries().last().is_some_and(|last| last.deleted) =>
                {
                    Err(Error::Vanished)
                }
                _ => session.go_to(&occasion, Some(session.document(&after)?)),
            }
        })
    }

    /// Makes the map what it was, even if it is gone or can no longer be read.
    pub fn restore(&self, entry: &Entry) -> Result<Option<Entry>> {
        let mut has_waited = false;
        self.going_back(|session| {
            let occasion = Occasion {
                kind: Kind::Restore,
                undoes: None,
                aim: Some((entry.clone(), session.document(entry)?)),
            };
            match session.current() {
                Ok(_) => session.go_to(&occasion, None),
                // The app may be in the middle of a save.
                Err(error) if error.may_pass() && !std::mem::replace(&mut has_waited, true) => {
                    std::thread::sleep(std::time::Duration::from_millis(500));
                    Err(error)
                }
                Err(_) if !session.package.exists() => session.bring_back(entry, &occasion),
                Err(
                    Error::Document(_)
                    | Error::Store(store::Error::Damaged(_) | store::Error::TooLarge(_)),
                ) => {
                    let (path, now) =
                        (&session.package.path, session.began.strftime("%Y-%m-%d %H.%M.%S"));
                    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
                    store::folder::rename(
                        path,
                        &path.with_file_name(format!(
                            "{stem} (damaged {now}){}",
                            store::folder::EXTENSION
                        )),
                    )?;
                    session.bring_back(entry, &occasion)
                }
                Err(error) => Err(error),
            }
        })
    }

    /// Makes again the changes of ours that an outside save dropped. `entry` is our last version
    /// before that save, or the save itself.
    pub fn reapply(&self, entry: &Entry) -> Result<Option<Entry>> {
        self.going_back(|session| {
            let entries = session.history.entries();
            let named = |other: &Entry| other.contents == entry.contents;
            let saves = entries
                .windows(2)
                .rposition(|pair| pair[1].overwrote.is_some() && pair.iter().any(named));
            let index = saves
                .or_else(|| entries.iter().rposition(|other| named(other) && other.kind.is_ours()));
            let index = index.ok_or(Error::NotOurs(entry.revision()))?;
            let outside = match entries[index..].iter().find(|later| !later.kind.is_ours()) {
                Some(save) => session.document(save)?,
                None => session.current()?.snapshot.document.clone(),
            };
            // The app's copy began as one of the versions before ours: the one that it differs least from.
            let run =
                entries[..index].iter().rposition(|earlier| !earlier.kind.is_ours()).unwrap_or(0);
            let mut nearest: Option<(usize, Arc<Document>)> = None;
            for candidate in &entries[run..index] {
                let document = session.document(candidate)?;
                let distance = diff::between(&document, &outside).len();
                nearest =
                    nearest.filter(|(least, _)| *least <= distance).or(Some((distance, document)));
            }
            let aim = Some((entries[index].clone(), session.document(&entries[index])?));
            session.go_to(
                &Occasion { kind: Kind::Reapply, undoes: None, aim },
                Some(nearest.ok_or(Error::Thinned)?.1),
            )
        })
    }

    /// Runs `work`, and gives the entry that it added, if any.
    fn going_back(
        &self,
        mut work: impl FnMut(&mut Session<'_>) -> Result<()>,
    ) -> Result<Option<Entry>> {
        self.patiently(Intention::Change, |session| {
            let last = session.history.entries().last().map(|entry| entry.seq);
            work(session)?;
            Ok(session.history.entries().last().filter(|entry| Some(entry.seq) != last).cloned())
        })
    }
}

impl Session<'_> {
    /// Commits the version that the occasion aims at or, with `from`, the changes from that to it.
    fn go_to(&mut self, occasion: &Occasion, from: Option<Arc<Document>>) -> Result<()> {
        let (_, to) = occasion.aim.clone().ok_or(Error::Thinned)?;
        let edit = match from {
            Some(from) => Edit::Merge { from, to },
            None => Edit::Replace { with: to },
        };
        self.commit(&*self.current()?, &edit.into(), occasion).map(drop)
    }

    fn bring_back(&mut self, entry: &Entry, occasion: &Occasion) -> Result<()> {
        let manifest = self.history.manifest(entry.manifest)?;
        let members = manifest
            .members
            .into_iter()
            .map(|(name, digest)| Ok((name, self.history.get(digest)?)))
            .collect::<Result<Vec<_>>>()?;
        store::folder::create_all(self.package.path.parent().unwrap_or(&self.package.path))?;
        self.create(
            manifest.container,
            &self.history.get(entry.contents)?,
            &members,
            occasion,
            "brought the map back".into(),
        )
    }
}

/// The first and the last entry of what the next undo takes back.
fn last_not_undone(entries: &[Entry], reach: Reach) -> Option<[Seq; 2]> {
    // Undo goes backward, so each one's range lies below all that is newer and not yet undone.
    let mut undone_from: Option<Seq> = None;
    for entry in entries.iter().rev() {
        let limit = undone_from.map_or(entry.seq, |from| from.previous().min(entry.seq));
        if let Some([first, _]) = entry.undoes {
            undone_from = Some(undone_from.map_or(first, |from| from.min(first)));
        } else if entry.kind.can_be_undone() && entry.step <= limit {
            return Some([if reach == Reach::Step { entry.step } else { limit }, limit]);
        }
    }
    None
}
