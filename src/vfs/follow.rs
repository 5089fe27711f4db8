//! Moving the tree from one snapshot of a map to the next, whoever made the change.

use std::collections::HashSet;
use std::sync::Arc;

use super::inode::{Key, Role};
use super::op::Op;
use super::open_map::Shown;
use super::{Ino, Result};
use crate::document::diff::{self, Aspect, Difference};
use crate::document::{Document, NodeId, Parent};
use crate::views::fields::Field;

impl Op<'_> {
    pub fn show(&mut self, map: Ino, new: Shown) -> Result<()> {
        let now = self.now;
        let open = self.open_map(map)?;
        let old = match (open.shown.replace(new.clone()), &new) {
            (Some(Ok(old)), Ok(new)) if Arc::ptr_eq(&old, new) => return Ok(()),
            (Some(Err(_)), Err(_)) => return Ok(()),
            (old, _) => old,
        };
        let revision =
            std::mem::replace(&mut open.revision, new.as_ref().ok().map(|new| new.revision()));
        match (old, new) {
            (None, Ok(new)) if revision.is_none() && open.generation == 0 => {
                (open.modified, open.generation) = (new.modified, 1);
                self.borrow_node_names(map)
            }
            (None, Ok(_)) if revision == open.revision => Ok(()),
            (Some(Ok(old)), Ok(new)) => {
                (open.index, open.ghosts.1) = (None, now);
                // Sync may bring an image after the map that names it.
                let images = |node: &&crate::document::Node| {
                    node.image().is_some_and(|name| old.image_size(name) != new.image_size(name))
                };
                if Arc::ptr_eq(&old.document, &new.document) {
                    let arrived: Vec<_> = new
                        .document
                        .walk(None)
                        .map(|(_, node)| node)
                        .filter(images)
                        .map(|node| node.id)
                        .collect();
                    arrived.into_iter().try_for_each(|id| self.touch_folder(map, Some(id)))?;
                }
                self.follow(map, &old.document, &new.document)
            }
            (_, new) => {
                (open.index, open.modified) = (None, now);
                self.start_over(map, new.ok().map(|new| new.document.clone()))
            }
        }
    }

    fn follow(&mut self, map: Ino, old: &Document, new: &Document) -> Result<()> {
        let mut folders = HashSet::<Parent>::new();
        let mut summed = HashSet::<NodeId>::new();
        for difference in diff::between(old, new) {
            let (id, changes_sums) = match difference {
                Difference::Added(id) | Difference::Removed(id) | Difference::Moved(id) => {
                    (id, true)
                }
                Difference::Changed(id, aspect) => {
                    match Field::named(aspect.word()) {
                        Some(field) => self.touch_field(map, id, field)?,
                        None => self.touch_folder(map, Some(id))?,
                    }
                    if !matches!(aspect, Aspect::Title | Aspect::Task) {
                        continue;
                    }
                    (id, aspect == Aspect::Task)
                }
                Difference::Connected(ends)
                | Difference::Disconnected(ends)
                | Difference::Relabelled(ends) => {
                    self.touch_folder(map, Some(ends.start))?;
                    continue;
                }
                Difference::TagChanged(_) => continue,
            };
            for document in [old, new] {
                let Some(node) = document.get(id) else { continue };
                if difference != Difference::Changed(id, Aspect::Task) {
                    folders.insert(node.parent);
                }
                summed.extend(
                    document.lineage(id).skip(1).map(|above| above.id).filter(|_| changes_sums),
                );
            }
            if new.get(id).is_none() {
                folders.insert(Some(id));
            }
        }
        for id in summed {
            if old.get(id).zip(new.get(id)).is_some_and(|(was, is)| old.task(was) != new.task(is)) {
                self.touch_field(map, id, Field::Task)?;
            }
        }
        self.relist(map, new, folders)
    }

    /// With nothing to compare with, everything that the kernel was told counts as changed.
    fn start_over(&mut self, map: Ino, document: Option<Arc<Document>>) -> Result<()> {
        let open = self.open_map(map)?;
        let (nodes, mut folders): (Vec<_>, HashSet<_>) =
            (open.inos.keys().copied().collect(), open.names.listed().into_iter().collect());
        open.generation += 1;
        self.touch_folder(map, None)?;
        for id in nodes {
            self.touch_folder(map, Some(id))?;
            Field::ALL.into_iter().try_for_each(|field| self.touch_field(map, id, field))?;
            folders.insert(Some(id));
        }
        if let Some(document) = document {
            return self.relist(map, &document, folders);
        }
        let mains = self.open_map(map)?.names.last_listed(None);
        self.stale.names.extend(mains.into_iter().map(|name| (map, name)));
        Ok(())
    }

    /// Works out anew the names in these folders, and the links that may mention them.
    pub fn relist(
        &mut self,
        map: Ino,
        document: &Document,
        folders: HashSet<Parent>,
    ) -> Result<()> {
        self.state.generation += 1;
        self.open_map(map)?.generation += 1;
        let mut gone = Vec::new();
        for parent in folders {
            let open = self.open_map(map)?;
            let (stale, dir) = (open.names.refresh(document, parent), open.ino_of(parent));
            gone.extend(parent.filter(|&id| document.get(id).is_none()));
            if let Some(dir) = dir {
                self.stale.names.extend(stale.into_iter().map(|name| (dir, name)));
                self.touch(dir);
            }
        }
        for (start, old) in std::mem::take(&mut self.open_map(map)?.links) {
            let open = self.open_map(map)?;
            let lost_its_target = old.iter().filter(|link| document.get(link.end).is_none());
            open.ghosts.0.extend(lost_its_target.map(|link| (start, link.clone())));
            if open.links(document, start) != old {
                self.touch_folder(map, Some(start))?;
            }
        }
        for id in gone {
            let open = self.open_map(map)?;
            open.names.release(id);
            if let Some(ino) = open.inos.remove(&id) {
                self.forget_folder(ino);
            }
        }
        Ok(())
    }

    fn touch_folder(&mut self, map: Ino, parent: Parent) -> Result<()> {
        if let Some(ino) = self.open_map(map)?.ino_of(parent) {
            self.touch(ino);
        }
        Ok(())
    }

    fn touch_field(&mut self, map: Ino, id: NodeId, field: Field) -> Result<()> {
        let dir = self.open_map(map)?.ino_of(Some(id));
        if let Some(ino) =
            dir.and_then(|dir| self.state.inodes.find(dir, &Key::File(Role::Field(field))))
        {
            self.touch(ino);
            if let Some(file) = self.state.files.get_mut(&ino) {
                file.echo = None;
            }
        }
        Ok(())
    }

    /// Drops all that the tables have on a folder which is gone. Open files last until they are closed.
    pub fn forget_folder(&mut self, dir: Ino) {
        for ino in self.state.inodes.forget_folder(dir) {
            self.clear_overlay(ino);
            self.state.modified.remove(&ino);
            self.state.rendered.remove(&ino);
            self.stale.inodes.push(ino);
            if !self.state.handles.is_open(ino) {
                self.state.files.remove(&ino);
            }
        }
    }
}
