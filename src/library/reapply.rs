//! Making again, when asked, the changes that an outside save dropped.

use super::ancestry::{OtherCopy, SharedText};
use super::commit::RecordAs;
use super::{Entry, Error, Map, Result};
use crate::document::Edit;
use crate::document::merge::{Conflict, OnConflict, merge};
use crate::store::history::Kind;

impl Map {
    /// `entry` is our last version before that save, or the save itself. With the new entry, it gives
    /// the conflicts that it left out.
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
            let outside = match later
                .iter()
                .rfind(|later| !later.kind.is_ours() && !later.is_of_members_alone())
            {
                Some(save) => session.document(save)?,
                None => current.snapshot.document.clone(),
            };
            let dropped = session.past(ours)?;
            let copy = OtherCopy {
                document: &outside,
                latest: &dropped.document,
                shared_text: SharedText::IsProof,
            };
            let base = session.origin_of(&copy, earlier).ok_or(Error::Thinned)?;
            if let OnConflict::Prefer(side) = on_conflict {
                let versions = [&*current.snapshot.document, &base.document, &dropped.document];
                let conflicts = merge(versions[1], versions[0], versions[2], side)?.conflicts;
                left_out = conflicts
                    .iter()
                    .map(|conflict: &Conflict| conflict.describe(versions))
                    .collect();
            }
            let edit =
                Edit::Merge { base: base.document, theirs: dropped.document.clone(), on_conflict };
            let record_as = RecordAs {
                members: session.member_changes(&base.entry, ours).into_iter().collect(),
                aim: Some(dropped),
                ..RecordAs::of(Kind::Reapply)
            };
            session.commit(&current, &edit.into(), &record_as).map(drop)
        });
        Ok((made?, left_out))
    }
}
