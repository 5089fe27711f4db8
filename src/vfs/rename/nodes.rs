//! Retitling and moving nodes, within a map and between two.

use std::collections::HashSet;

use super::Spot;
use crate::document::{self, Edit, NodeId, Parent};
use crate::vfs::inode::Inode;
use crate::vfs::op::{Op, Place};
use crate::vfs::{Error, Ino, Result};
use crate::views::safe_name;

/// The edits that put a node at `to`. Under its present name it keeps its title, whatever that is.
fn edits(id: NodeId, parent: Parent, from: Spot<'_>, to: Spot<'_>) -> Vec<Edit> {
    let retitle = (from.name != to.name).then(|| Edit::title(id, safe_name::to_title(to.name)));
    std::iter::once(Edit::Move { id, parent }).chain(retitle).collect()
}

impl Op<'_> {
    pub(super) fn move_node(
        &mut self,
        from: Spot<'_>,
        map: Ino,
        id: NodeId,
        to: Spot<'_>,
    ) -> Result<()> {
        let target = self.place(to.dir)?;
        if target.map != map {
            return self.transfer(from, map, id, to);
        }
        self.rearrange(to.dir, edits(id, target.node, from, to), &[(id, from, to)])
    }

    pub(super) fn exchange_nodes(
        &mut self,
        from: Spot<'_>,
        id: NodeId,
        to: Spot<'_>,
        other: NodeId,
    ) -> Result<()> {
        let (here, there) = (self.place(from.dir)?.node, self.place(to.dir)?.node);
        let both = [edits(id, there, from, to), edits(other, here, to, from)].concat();
        self.rearrange(to.dir, both, &[(id, from, to), (other, to, from)])
    }

    /// Saves the edits, and gives each node the name that it was moved to.
    fn rearrange(
        &mut self,
        dir: Ino,
        edits: Vec<Edit>,
        moves: &[(NodeId, Spot<'_>, Spot<'_>)],
    ) -> Result<()> {
        let applied = self.apply_then(
            dir,
            |_| Ok(edits.clone().into()),
            |open, _| {
                for &(id, from, to) in moves {
                    if from.name != to.name {
                        open.names.release(id);
                        open.holds.remove(&id);
                    }
                    open.names.give(id, to.name);
                }
            },
        )?;
        // A name can change without the title changing, as from `a~3f9a1c` to `a`.
        let document = &applied.after.document;
        let parents: HashSet<_> =
            moves.iter().filter_map(|(id, ..)| Some(document.get(*id)?.parent)).collect();
        self.relist(self.place(dir)?.map, document, parents)
    }

    fn transfer(&mut self, from: Spot<'_>, map: Ino, id: NodeId, to: Spot<'_>) -> Result<()> {
        let Place { map: target_map, node: parent } = self.place(to.dir)?;
        let (source, target, snapshot) =
            (self.writable(map)?, self.writable(target_map)?, self.snapshot(map)?);
        let title = (from.name != to.name).then(|| safe_name::to_title(to.name));
        let moved = self
            .unlocked(|| source.transfer(&snapshot, id, &target, parent, title.as_deref()))
            .map_err(Error::from);
        let (branch, [removed, grafted]) = moved.map_err(|error| match error.in_document() {
            Some(document::Error::TagsTooNew(_)) => Error::WouldDropTags,
            _ => error,
        })?;
        // The kernel moves the folder's inode, and all that it knows below it under the same names.
        for (&old, &new) in &branch.ids {
            let open = self.open_map(map)?;
            let name = if old == id {
                to.name.into()
            } else {
                open.names.name(&snapshot.document, old).to_owned()
            };
            let ino = open.inos.remove(&old);
            let open = self.open_map(target_map)?;
            open.names.give(new, &name);
            if let Some(ino) = ino {
                open.inos.insert(new, ino);
                self.state.inodes.set(ino, Inode::Node { map: target_map, id: new });
                self.stale.inodes.push(ino);
            }
        }
        self.show(target_map, Ok(grafted.after))?;
        self.show(map, Ok(removed.after))?;
        self.note_activity(Place { map: target_map, node: parent });
        Ok(())
    }
}
