//! Merging a stale save with what it missed.
//!
//! History marks such a save with its `base`, whichever process sees it first. The mark stands for as long
//! as the save is the last version, so a mount or the next write can do the merge later.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::ancestry::Past;
use super::commit::RecordAs;
use super::session::{Purpose, Session};
use super::{Entry, Error, Library, Map, Policy, Result, Seq};
use crate::document::merge::{Side, merge_keeping_changed_nodes};
use crate::document::{Document, Edit};
use crate::store::history::{Kind, Mend};
use crate::store::{Digest, Intention};
use crate::views::conflicts::{self, Party};

/// How many of its conflicts a merge puts into words.
const TOLD: usize = 20;

/// Outside saves of which each is an edit of the one before, by the base of the first and the last of them.
struct Saves {
    base: Seq,
    last: Entry,
}

/// A merge that has not been saved.
pub(super) struct Mended {
    pub document: Arc<Document>,
    record_as: RecordAs,
}

impl Library {
    /// From now on, a stale save is merged as soon as it is seen, unless the library is read-only.
    pub fn mend_on_sight(&self) {
        // No app saves a draft's copy.
        let mends = self.policy() != Policy::ReadOnly;
        self.real().shared.mends_on_sight.store(mends, Ordering::Relaxed);
    }
}

impl Map {
    /// As [`Self::patiently`], for a change: a stale save is merged first.
    pub(super) fn writing<T>(
        &self,
        mut work: impl FnMut(&mut Session<'_>) -> Result<T>,
    ) -> Result<T> {
        self.patiently(Purpose::Write(Intention::Change), |session| {
            session.mend()?;
            work(session)
        })
    }

    /// Brings the history up to the version on disk, and merges that with what it missed if it is stale.
    pub fn mend(&self) -> Result<()> {
        let Some(save) = self.session(Purpose::Look, |session| Ok(session.unmended_save()))? else {
            return Ok(());
        };
        let outcome = self.writing(|_| Ok(()));
        self.loaded.lock().mend_was_tried = Some(save);
        outcome
    }

    /// Brings the history up to the version on disk, and mends that if the library does so on sight.
    pub(super) fn settle(&self) -> Result<()> {
        match self.mends_on_sight() {
            true => self.mend(),
            false => self.session(Purpose::Look, |_| Ok(())),
        }
    }

    /// A load merges a stale save before anyone sees it, whereas [`Self::settle`] would show it for a moment.
    pub(super) fn load_unseen_save(self: &Arc<Self>) {
        let known = {
            let loaded = self.loaded.lock();
            loaded.stamp.filter(|_| loaded.snapshot.is_some())
        };
        if self.mends_on_sight() && known.is_some() && self.shown_stamp() != known {
            drop(self.snapshot(std::time::Duration::from_secs(1)));
        }
    }

    /// Whether this entry is a stale save that this process is about to merge.
    pub(super) fn is_about_to_mend(&self, entry: &Entry) -> bool {
        entry.base.is_some()
            && self.mends_on_sight()
            && self.loaded.lock().mend_was_tried != Some(entry.seq)
    }

    pub(super) fn mends_on_sight(&self) -> bool {
        self.shared.mends_on_sight.load(Ordering::Relaxed)
    }

    /// Whether a file with this digest could be a stale save, as far as can be told without waiting for a lock.
    pub(super) fn may_be_stale(&self, digest: Digest) -> bool {
        let mut history = self.history();
        let is_at_risk =
            |last: &Entry| last.base.is_some() || last.kind.is_ours() && last.contents != digest;
        history.glance().is_ok_and(|history| history.last().is_some_and(is_at_risk))
    }
}

impl Session<'_> {
    /// The last version, if it lacks changes that are to be merged back.
    pub(super) fn unmended_save(&self) -> Option<Seq> {
        self.history
            .last()
            .filter(|last| last.base.is_some() && self.current.is_ok())
            .map(|last| last.seq)
    }

    /// Saves the merge, if one is due.
    pub(super) fn mend(&mut self) -> Result<()> {
        let Some(Mended { document, record_as }) = self.plan_mend() else { return Ok(()) };
        let current = self.current()?;
        match self.commit(&current, &Edit::Replace { with: document }.into(), &record_as) {
            Err(error @ (Error::Document(_) | Error::Edit { .. })) => self.leave_unmended(&error),
            saved => saved.and_then(|_| self.read_again()).map(drop)?,
        }
        Ok(())
    }

    /// A merge that cannot be made must not stop the writes after it. The warning about the save stays.
    pub(super) fn plan_mend(&self) -> Option<Mended> {
        self.unmended_save()?;
        self.merge_saves().inspect_err(|error| self.leave_unmended(error)).ok()
    }

    /// The map as a write would find it, after the merge of a stale save.
    pub(super) fn as_mended(&self) -> Result<Arc<Document>> {
        let saved = self.current()?.snapshot.document.clone();
        Ok(self.plan_mend().map_or(saved, |mended| mended.document))
    }

    fn leave_unmended(&self, error: &Error) {
        log::warn!("cannot merge a stale save of {}: {error}", self.package.path.display());
    }

    /// The saves that have not been merged, oldest first.
    fn unmended_saves(&self) -> Vec<Saves> {
        let marked = self.history.newest_first().map_while(|entry| Some((entry.base?, entry)));
        let mut runs = Vec::<Saves>::new();
        for (base, entry) in marked.collect::<Vec<_>>().into_iter().rev() {
            match runs.last_mut().filter(|run| run.last.seq == base) {
                Some(run) => run.last = entry,
                None => runs.push(Saves { base, last: entry }),
            }
        }
        runs
    }

    fn merge_saves(&self) -> Result<Mended> {
        let missed = self.history.newest_first().find(|entry| entry.base.is_none());
        let Past { entry: missed, document: ours } = self.past(&missed.ok_or(Error::Thinned)?)?;
        let mut record_as = RecordAs {
            aim: Some(Past { entry: missed.clone(), document: ours.clone() }),
            ..RecordAs::of(Kind::Merge)
        };
        let mut document = ours;
        let mut reports = Vec::new();
        for Saves { base, last } in self.unmended_saves() {
            let base = self.past(&self.history.entry(base)?.ok_or(Error::Thinned)?)?;
            let theirs = self.document(&last)?;
            let merged =
                merge_keeping_changed_nodes(&base.document, &document, &theirs, Side::Theirs)?;
            reports.extend(conflicts::describe(
                &merged.conflicts,
                Party { name: "mindfs", document: &document },
                Party { name: "the app", document: &theirs },
            ));
            document = Arc::new(merged.document);
            record_as.members.extend(self.member_changes(&base.entry, &missed));
        }
        let untold = reports.len().saturating_sub(TOLD);
        let mut conflicts: Vec<_> =
            reports.into_iter().take(TOLD).map(|report| report.conflict).collect();
        conflicts.extend(
            (untold > 0)
                .then(|| format!("and {untold} more, whose values are in {}", missed.revision())),
        );
        record_as.mend = Some(Mend { save: self.current()?.snapshot.revision(), conflicts });
        Ok(Mended { document, record_as })
    }
}
