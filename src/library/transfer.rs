//! Moving something from one map to another.

use super::commit::RecordAs;
use super::copy::carried;
use super::session::{Purpose, Session};
use super::{Applied, Change, Error, Map, Original, Result, Snapshot};
use crate::document::{Branch, Edit, NodeId, Parent};
use crate::store::Intention;

/// The two halves of a move between maps.
pub struct Move<T> {
    pub in_source: T,
    pub in_target: T,
}

impl Map {
    /// Moves a branch. With the result comes the branch, which has the IDs that its nodes got.
    pub fn transfer(
        &self,
        top: NodeId,
        target: &Map,
        parent: Parent,
        title: Option<&str>,
    ) -> Result<(Branch, Move<Applied>)> {
        let mut taken = None;
        let applied = self.move_into(target, |source, target| {
            let images = Original::of(self, None, source, Some(top))?.images;
            let mut branch = Branch::new(source.document.clone(), top, &target.document)?;
            let images = carried(&mut branch, &images, &target.document);
            taken = Some(branch.clone());
            let retitle =
                title.zip(branch.ids.get(&top)).map(|(title, &id)| Edit::title(id, title));
            let edits = [Edit::Graft { parent, branch }].into_iter().chain(retitle).collect();
            Ok(Move {
                in_source: Edit::Remove { id: top }.into(),
                in_target: Change { edits, images, ..Change::default() },
            })
        })?;
        Ok((taken.ok_or(Error::Vanished)?, applied))
    }

    /// Saves the changes that `plan` makes of this map and the target, both or neither.
    ///
    /// Both maps stay locked throughout, so no other writer comes between. The target is saved first,
    /// so a crash leaves what is moved in both maps, and never in neither.
    pub fn move_into(
        &self,
        target: &Map,
        mut plan: impl FnMut(&Snapshot, &Snapshot) -> Result<Move<Change>>,
    ) -> Result<Move<Applied>> {
        // All processes lock two maps in one order, so that none waits for another that waits for it.
        let is_source_first = self.path() < target.path();
        let (first, second) = if is_source_first { (self, target) } else { (target, self) };
        first.writing(|first| {
            second.session(Purpose::Write(Intention::Change), |second| {
                second.mend()?;
                match is_source_first {
                    true => commit_both(first, second, &mut plan),
                    false => commit_both(second, first, &mut plan),
                }
            })
        })
    }
}

fn commit_both(
    source: &mut Session<'_>,
    target: &mut Session<'_>,
    plan: impl FnOnce(&Snapshot, &Snapshot) -> Result<Move<Change>>,
) -> Result<Move<Applied>> {
    let in_source = source.current()?;
    let in_target = target.current()?;
    let changes = plan(&in_source.snapshot, &in_target.snapshot)?;
    source.check_would_commit(&in_source, &changes.in_source.edits)?;
    let added = target.commit(&in_target, &changes.in_target, &RecordAs::CHANGE)?;
    let refusal = match source.commit(&in_source, &changes.in_source, &RecordAs::CHANGE) {
        Ok(removed) => return Ok(Move { in_source: removed, in_target: added }),
        Err(refusal) => refusal,
    };
    // The source's app has saved it meanwhile, or its disk has failed.
    let taken_back = target
        .read_again()
        .and_then(|now| target.commit(&now, &added.reverse().into(), &RecordAs::CHANGE));
    Err(match taken_back {
        Ok(_) => refusal,
        Err(_) => Error::CopyStays(refusal.into()),
    })
}
