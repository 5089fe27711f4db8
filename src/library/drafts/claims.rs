//! A claim in a draft is made in the real map at once, so that no one else takes the task meanwhile.

use std::sync::Arc;

use super::Draft;
use super::copies::beside;
use super::ledger::{Claim, Taken};
use crate::document::diff::Difference;
use crate::document::merge::{Side, merge};
use crate::document::{Document, Edit, NodeId, Task};
use crate::library::touches::key;
use crate::library::{Applied, Error, Map, Result, Snapshot};

impl Claim {
    fn id(&self) -> NodeId {
        NodeId::from_bits(self.node.0)
    }

    fn holds_in(&self, document: &Document) -> bool {
        document.get(self.id()).is_some_and(|node| {
            document.claimant(node).is_some() && document.is_assigned_to(node, &self.claimant)
        })
    }

    fn making(&self) -> Edit {
        Edit::SetTask {
            id: self.id(),
            task: Some(Task::Doing),
            assignee: Some(self.claimant.clone()),
        }
    }

    /// Nothing if the task has been finished since, or has gone to someone else.
    fn freeing(&self, document: &Document) -> Option<Edit> {
        self.holds_in(document).then(|| match self.was_assigned {
            true => Edit::task(self.id(), Some(Task::Todo)),
            false => Edit::GiveBack { id: self.id() },
        })
    }
}

impl Map {
    /// For a change of a copy that is about to be saved: makes its claims in the real map, and frees
    /// there those that it gives back. If there are any, it gives the document to save instead.
    pub(in crate::library) fn share_claims(
        &self,
        before: &Document,
        after: &Document,
        differences: &[Difference],
    ) -> Result<Option<Document>> {
        let Some((draft, mut taken)) = self.taken() else { return Ok(None) };
        let is_given_back = |claim: &Claim| {
            let task = after.get(claim.id()).and_then(|node| after.own_task(node));
            claim.holds_in(before) && task == Some(Task::Todo)
        };
        let freed: Vec<_> =
            taken.claims.iter().filter(|claim| is_given_back(claim)).cloned().collect();
        let claimed = after.claimed_since(before, differences);
        let Some(base) = taken.base.clone().filter(|_| claimed.len() + freed.len() > 0) else {
            return Ok(None);
        };
        let start = self.base(draft, &taken, &base)?;
        let claim = |id: NodeId| {
            // A first child is handed its parent's claim, and has made none.
            let old = start.get(id).filter(|_| !differences.contains(&Difference::Moved(id)))?;
            let claimant = after.claimant(after.get(id)?)?.to_owned();
            let was_assigned = start.is_assigned_to(old, &claimant);
            Some(Claim { node: key(id), claimant, was_assigned })
        };
        let made: Vec<_> = claimed.into_iter().filter_map(claim).collect();
        if made.is_empty() && freed.is_empty() {
            return Ok(None);
        }
        draft.find_origin(&mut taken)?;
        let real = draft.real.as_author(self.signer().cloned());
        let real = real.map(taken.origin.as_deref().ok_or(Error::Vanished)?);
        let earlier = taken.clone();
        // The ledger comes first, so that a discard frees the claims whenever this is cut short.
        taken.claims.extend(made.iter().cloned());
        draft.update(|ledger| ledger.put(taken.clone()))?;
        let applied = real.apply(|now: &Snapshot| {
            let freeing = freed.iter().filter_map(|claim| claim.freeing(&now.document));
            Ok::<_, Error>(freeing.chain(made.iter().map(Claim::making)).collect::<Vec<_>>().into())
        });
        let Applied { before: old, after: new } = match applied {
            Err(refusal) => {
                return draft
                    .update(|ledger| ledger.put(earlier))
                    .and(Err(Error::ClaimFailed(refusal.into())));
            }
            Ok(applied) => applied,
        };
        let is_outdated =
            |claim: &Claim| freed.iter().chain(&made).any(|own| own.node == claim.node);
        taken.claims.retain(|claim| !is_outdated(claim));
        taken.claims.extend(made);
        let with_claims = |document: &Document| {
            let [old, new] = [&old, &new].map(|real| beside(&real.document, document));
            merge(&old, document, &new, Side::Theirs).map(|merged| merged.document)
        };
        // Without them in the base, finishing the task in the draft would be in conflict with its own claim.
        let start = Arc::new(with_claims(&start)?);
        self.keep_base(
            draft.set_base(&taken, &start.format().encode(&start)?, base.members)?,
            &start,
        );
        // The tags that a claim defines get the IDs that they have in the real map.
        Ok(Some(merge(before, &with_claims(before)?, after, Side::Ours)?.document))
    }
}

impl Draft {
    pub(super) fn free_claims(&self, taken: &Taken) -> Result<()> {
        self.edit_claims(taken, Claim::freeing)
    }

    /// A task that someone else has taken meanwhile stays theirs.
    pub(super) fn claim_again(&self, taken: &Taken) -> Result<()> {
        self.edit_claims(taken, |claim, document| {
            Some(claim.making()).filter(|edit| document.edited(std::slice::from_ref(edit)).is_ok())
        })
    }

    fn edit_claims(
        &self,
        taken: &Taken,
        edit: impl Fn(&Claim, &Document) -> Option<Edit>,
    ) -> Result<()> {
        let origin = taken.origin.as_ref().filter(|_| !taken.claims.is_empty());
        let real = origin.map(|origin| self.real_as_draft().map(origin));
        let plan = |now: &Snapshot| {
            let edits = taken.claims.iter().filter_map(|claim| edit(claim, &now.document));
            Ok(edits.collect::<Vec<_>>().into())
        };
        real.filter(|real| real.exists()).map_or(Ok(()), |real| real.apply(plan).map(drop))
    }
}
