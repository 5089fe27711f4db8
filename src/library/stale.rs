//! An outside save of a stale copy, which drops our changes: noticing it, and making them again.

use std::collections::HashSet;
use std::sync::Arc;

use jiff::SignedDuration;

use super::apply::RecordAs;
use super::session::Session;
use super::{Entry, Error, Map, Result};
use crate::document::diff::{self, Difference};
use crate::document::merge::{Conflict, OnConflict, merge};
use crate::document::{Document, Edit};
use crate::store::history::Kind;

/// How long after our change an outside save that lacks it is suspect.
const SUSPICION: SignedDuration = SignedDuration::from_hours(24);
/// How many of our changes in a row are looked through for the version that the app's copy began as.
const LONGEST_RUN: usize = 20_000;

impl Map {
    /// Makes again the changes of ours that an outside save dropped. `entry` is our last version
    /// before that save, or the save itself. With the new entry, it gives the conflicts that it left out.
    pub fn reapply(
        &self,
        entry: &Entry,
        on_conflict: OnConflict,
    ) -> Result<(Option<Entry>, Vec<String>)> {
        let mut left_out = Vec::new();
        let made = self.going_back(|session| {
            let entries: Vec<_> = session.history.newest_first().collect();
            let named = |other: &Entry| other.contents == entry.contents;
            let saves = entries
                .windows(2)
                .position(|pair| pair[0].overwrote.is_some() && pair.iter().any(named));
            let index = saves
                .map(|save| save + 1)
                .or_else(|| entries.iter().position(|other| named(other) && other.kind.is_ours()));
            let (later, [ours, earlier @ ..]) = entries.split_at(index.unwrap_or(entries.len()))
            else {
                return Err(Error::NotOurs(entry.revision()));
            };
            let current = session.current()?;
            let outside = match later.iter().rfind(|later| !later.kind.is_ours()) {
                Some(save) => session.document(save)?,
                None => current.snapshot.document.clone(),
            };
            let dropped = session.document(ours)?;
            let base = session.nearest(&outside, &dropped, &run_of(earlier.iter().cloned()))?;
            if let OnConflict::Prefer(side) = on_conflict {
                let now = &*current.snapshot.document;
                let conflicts = merge(&base, now, &dropped, side)?.conflicts;
                let describe = |conflict: &Conflict| conflict.describe([now, &base, &dropped]);
                left_out = conflicts.iter().map(describe).collect();
            }
            let edit = Edit::Merge { base, theirs: dropped.clone(), on_conflict };
            let record_as =
                RecordAs { kind: Kind::Reapply, undoes: None, aim: Some((ours.clone(), dropped)) };
            session.commit(&current, &edit.into(), &record_as).map(drop)
        });
        Ok((made?, left_out))
    }
}

/// From entries that run back in time: ours, and the one that they began from.
fn run_of(entries: impl Iterator<Item = Entry>) -> Vec<Entry> {
    let mut is_over = false;
    let run = entries.take_while(|entry| !std::mem::replace(&mut is_over, !entry.kind.is_ours()));
    run.take(LONGEST_RUN).collect()
}

impl Session<'_> {
    /// Whether `outside` has none of our changes since some earlier version, as a save of a stale
    /// copy would. It tries the last few versions, and the one that our changes began from.
    pub(super) fn seems_stale(&self, last: &Entry, ours: &Document, outside: &Document) -> bool {
        const RECENT: usize = 6;

        if !last.kind.is_ours() || last.deleted || self.began.duration_since(last.time) >= SUSPICION
        {
            return false;
        }
        let run = run_of(self.history.newest_first().skip(1));
        let candidates = run.iter().take(RECENT).chain(run.iter().skip(RECENT).next_back());
        candidates.filter_map(|entry| self.document(entry).ok()).any(|base| {
            let kept: HashSet<_> = diff::between(&base, outside).into_iter().collect();
            // A change that went with a node which was there before is no sign of a stale copy.
            let went_with_node = |difference: &Difference| matches!(difference, Difference::Changed(id, _) if outside.get(*id).is_none());
            let made = diff::between(&base, ours);
            !made.is_empty() && made.iter().all(|difference| !kept.contains(difference) && !went_with_node(difference))
        })
    }

    /// The version that the app's copy began as: the oldest of those that it differs least from. A long
    /// run is sampled, and then searched around the best of the samples.
    fn nearest(
        &self,
        outside: &Document,
        ours: &Document,
        mut run: &[Entry],
    ) -> Result<Arc<Document>> {
        const SAMPLES: usize = 64;

        // A node of ours that the copy has was in the version that it began as.
        let distance = |version: &Document| {
            let differences = diff::between(version, outside);
            let is_ours = |difference: &&Difference| matches!(difference, Difference::Added(id) if ours.get(*id).is_some());
            (differences.iter().filter(is_ours).count(), differences.len())
        };
        loop {
            let stride = run.len().div_ceil(SAMPLES).max(1);
            let measured = (0..run.len()).rev().step_by(stride).filter_map(|index| {
                self.document(&run[index])
                    .ok()
                    .map(|document| (distance(&document), index, document))
            });
            let (_, index, document) =
                measured.min_by_key(|(distance, ..)| *distance).ok_or(Error::Thinned)?;
            if stride == 1 {
                return Ok(document);
            }
            run = &run[index.saturating_sub(stride - 1)..run.len().min(index + stride)];
        }
    }
}
