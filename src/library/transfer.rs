//! Moving a branch from one map to another.

use super::{Applied, Change, Error, Map, Result, Snapshot};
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
        let names = source.document.walk(Some(top)).filter_map(|(_, node)| node.image());
        let names = names.filter(|name| source.image_size(name).is_some());
        let images = names.map(|name| Ok((name, self.image(name)?))).collect::<Result<Vec<_>>>()?;

        let mut taken = None;
        let grafted = target.apply(|now| {
            let branch = Branch::new(source.document.clone(), top, &now.document)?;
            let images = images
                .iter()
                .filter_map(|(name, bytes)| {
                    Some((branch.images.get(*name)?.clone(), bytes.clone()))
                })
                .collect();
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
