//! Moving a branch from one map to another.

use super::copy::carried;
use super::{Applied, Change, Error, Map, Original, Result, Snapshot};
use crate::document::{Branch, Edit, NodeId, Parent};

impl Map {
    /// Saves the target first, so a crash in between leaves the branch in both maps, never in neither.
    pub fn transfer(
        &self,
        source: &Snapshot,
        top: NodeId,
        target: &Map,
        parent: Parent,
        title: Option<&str>,
    ) -> Result<(Branch, [Applied; 2])> {
        self.check_writable(source, 0)?;
        self.rehearse(&source.document, &[Edit::Remove { id: top }])?;
        let images = Original::of(self, None, source, Some(top))?.images;
        let mut taken = None;
        let grafted = target.apply(|now| {
            let mut branch = Branch::new(source.document.clone(), top, &now.document)?;
            let images = carried(&mut branch, &images, &now.document);
            taken = Some(branch.clone());
            let retitle =
                title.zip(branch.ids.get(&top)).map(|(title, &id)| Edit::title(id, title));
            Ok::<_, Error>(Change {
                edits: [Edit::Graft { parent, branch }].into_iter().chain(retitle).collect(),
                images,
                ..Change::default()
            })
        })?;
        let branch = taken.ok_or(Error::Vanished)?;
        let removed = self.apply(|now| {
            branch.check_unchanged(&now.document)?;
            Ok::<_, Error>(Edit::Remove { id: top }.into())
        });
        match removed {
            Ok(removed) => Ok((branch, [removed, grafted])),
            Err(refusal) => {
                if let Err(error) = target.apply(|_| Ok::<_, Error>(grafted.reverse().into())) {
                    log::error!(
                        "a copy of the branch stays in {}: {error}",
                        target.path().display()
                    );
                }
                Err(refusal)
            }
        }
    }
}
