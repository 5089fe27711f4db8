//! Beginning, listing, discarding and bringing back drafts.

use jiff::Timestamp;
use serde::Serialize;

use super::ledger::{Ledger, new_key};
use super::{Draft, PATIENCE};
use crate::library::{Author, Error, Library, Result};
use crate::store::{Digest, LedgerFile, Shelf};

/// A draft as a listing shows it.
#[derive(Serialize)]
pub struct Summary {
    pub name: Author,
    pub begun: Timestamp,
    pub discarded: Option<Timestamp>,
    /// The maps that it has made, changed, moved or deleted.
    pub maps: Vec<String>,
}

impl Draft {
    fn new_discarded_file(&self) -> LedgerFile {
        self.drafts.ledger(Shelf::Discarded, Digest::of(&new_key().0.to_be_bytes()))
    }

    /// Adds a draft to the discarded ones.
    pub(super) fn shelve(&self, ledger: Ledger) -> Result<()> {
        let discarded = Some(self.real.clock().timestamp());
        Ledger { discarded, ..ledger }.write(&self.new_discarded_file()).map(drop)
    }
}

impl Library {
    /// The oldest comes first. One that cannot be read must not hide the others.
    pub(super) fn ledgers(&self, shelf: Shelf) -> Result<Vec<(LedgerFile, Ledger)>> {
        let mut ledgers = Vec::new();
        for file in self.drafts().ledgers(shelf)? {
            let ledger = file.read()?.map(|bytes| Ledger::parse(&file, &bytes));
            let ledger =
                ledger.and_then(|read| read.inspect_err(|error| log::warn!("{error}")).ok());
            ledgers.extend(ledger.map(|ledger| (file, ledger)));
        }
        ledgers.sort_by_key(|(_, ledger)| (ledger.discarded, ledger.begun));
        Ok(ledgers)
    }

    pub fn draft_names(&self) -> Result<Vec<Author>> {
        Ok(self.ledgers(Shelf::Open)?.into_iter().map(|(_, ledger)| ledger.name).collect())
    }

    /// The open drafts or the discarded ones, oldest first.
    pub fn draft_summaries(&self, discarded: bool) -> Result<Vec<Summary>> {
        let summary = |(_, Ledger { name, begun, discarded: time, maps, .. }): (_, Ledger)| {
            let paths =
                maps.iter().filter_map(|taken| taken.path.as_ref().or(taken.origin.as_ref()));
            let mut maps: Vec<_> = paths.map(|path| self.name_of(path)).collect();
            maps.sort();
            maps.dedup();
            Summary { name, begun, discarded: time.filter(|_| discarded), maps }
        };
        let shelf = if discarded { Shelf::Discarded } else { Shelf::Open };
        Ok(self.ledgers(shelf)?.into_iter().map(summary).collect())
    }

    /// Opens the draft that this is, with no changes.
    pub fn begin_draft(&self) -> Result<()> {
        let draft = self.draft().ok_or_else(|| Error::NoDraft(String::new()))?;
        let _gate = draft.enter()?;
        if draft.is_open() {
            Err(Error::DraftExists(draft.name.to_string()))
        } else {
            draft.update(|_| ())
        }
    }

    /// Closes the draft for good, unless it has changes.
    pub fn drop_empty_draft(&self) -> Result<()> {
        let draft = self.open_draft()?;
        let _gate = draft.enter()?;
        if draft.ledger()?.is_empty() {
            Ok(draft.file.remove()?)
        } else {
            Err(Error::DraftNotEmpty)
        }
    }

    /// Frees the draft's claims, and puts it aside.
    pub fn discard(&self) -> Result<()> {
        self.policy().check_may_write()?;
        let draft = self.open_draft()?;
        // It is also the way out of an accept that cannot be finished.
        let _gate = draft.enter().or_else(|_| draft.lock(PATIENCE))?;
        self.open_draft()?;
        for mut taken in
            draft.ledger()?.maps.iter().filter(|taken| !taken.claims.is_empty()).cloned()
        {
            draft.find_origin(&mut taken)?;
            draft.free_claims(&taken)?;
        }
        let now = self.clock().timestamp();
        draft.update(|ledger| (ledger.discarded, ledger.accepting) = (Some(now), None))?;
        Ok(draft.file.move_to(&draft.new_discarded_file())?)
    }

    /// Makes this draft the one that was last discarded under `name`, with the claims that are still free.
    pub fn bring_back_draft(&self, name: &Author) -> Result<()> {
        let draft = self.draft().ok_or_else(|| Error::NoDraft(name.to_string()))?;
        let _gate = draft.enter()?;
        let mut discarded = self.ledgers(Shelf::Discarded)?.into_iter();
        let (file, _) = discarded
            .rfind(|(_, own)| own.name == *name)
            .ok_or_else(|| Error::NotDiscarded(name.to_string()))?;
        if !draft.ledger()?.is_empty() {
            return Err(Error::DraftExists(draft.name.to_string()));
        }
        file.move_to(&draft.file)?;
        draft.read_ledger()?;
        draft.update(|ledger| (ledger.name, ledger.discarded) = (draft.name.clone(), None))?;
        draft.ledger()?.maps.iter().try_for_each(|taken| draft.claim_again(taken))
    }
}
