//! `unlink` and `rmdir`.

use super::control::listed_tag;
use super::inode::{Inode, LinkRole, Role, View};
use super::lookup::Found;
use super::op::{Op, Subject};
use super::overlay::Prior;
use super::{Error, Ino, Result, Vfs};
use crate::document::Edit;
use crate::document::text::nfc;
use crate::library::{Change, Snapshot};
use crate::views::fields::Field;

impl Vfs {
    pub fn unlink(&self, dir: Ino, name: &str) -> Result<()> {
        let name = &*nfc(name);
        self.change(Subject::Entry(dir, name), |op| {
            let found @ Found { ino, .. } = op.find(dir, name)?.ok_or(Error::NotFound)?;
            match op.state.inode(ino)? {
                Inode::File { role: Role::Scratch, .. }
                | Inode::Link { role: LinkRole::Scratch, .. } => op.remove_scratch(dir, name, ino),
                Inode::File { role, .. } => op.remove_file(dir, name, found, role)?,
                Inode::Link { role: LinkRole::Connection(end), .. } => {
                    op.disconnect(dir, name, ino, end)?
                }
                Inode::Link { .. } => return Err(Error::Generated),
                _ => return Err(Error::IsAFolder),
            }
            Ok(())
        })
    }

    /// Removes a node with all below it, and says whether the name was a node's.
    pub(super) fn remove_branch(&self, dir: Ino, name: &str) -> Result<bool> {
        self.change(Subject::Entry(dir, name), |op| {
            let ino = op.find(dir, &nfc(name))?.ok_or(Error::NotFound)?.ino;
            let Inode::Node { id, .. } = op.state.inode(ino)? else { return Ok(false) };
            op.apply(dir, |_| Ok(Edit::Remove { id }.into())).map(|_| true)
        })
    }

    pub fn rmdir(&self, dir: Ino, name: &str) -> Result<()> {
        let name = &*nfc(name);
        self.change(Subject::Entry(dir, name), |op| {
            let ino = op.find(dir, name)?.ok_or(Error::NotFound)?.ino;
            match op.state.inode(ino)? {
                Inode::Node { id, .. } => {
                    let plan = |now: &Snapshot| {
                        if now.document.node(id)?.is_leaf() {
                            Ok(Edit::Remove { id }.into())
                        } else {
                            Err(Error::NotEmpty)
                        }
                    };
                    op.apply(dir, plan).map(drop)
                }
                Inode::ScratchFolder { .. } => {
                    op.clear_overlay(ino);
                    op.remove_scratch(dir, name, ino);
                    Ok(())
                }
                Inode::Folder { .. } | Inode::Map { .. } if op.state.folders.contains_key(&dir) => {
                    op.remove_from_library(dir, ino)
                }
                Inode::Map { .. } => Err(Error::InThePast),
                Inode::File { .. } | Inode::Link { .. } => Err(Error::NotAFolder),
                _ => Err(Error::Generated),
            }
        })
    }
}

impl Op<'_> {
    pub fn remove_scratch(&mut self, dir: Ino, name: &str, ino: Ino) {
        self.take_extra(dir, name);
        self.drop_file(ino);
    }

    /// Refuses to remove or rename a file that is not one of a map that can be changed.
    pub fn check_may_remove(&mut self, dir: Ino, role: Role) -> Result<()> {
        let is_maps_picture =
            role == Role::View(View::Picture) && self.state.maps.contains_key(&dir);
        if let Some(place) = self.state.place(dir) {
            self.writable(place.map)?;
        }
        if role.is_saved() || is_maps_picture { Ok(()) } else { Err(Error::Generated) }
    }

    fn remove_file(
        &mut self,
        dir: Ino,
        name: &str,
        Found { ino, is_listed }: Found,
        role: Role,
    ) -> Result<()> {
        self.check_may_remove(dir, role)?;
        let (node, content) = (self.place(dir)?.node, self.content_if_open(ino));
        let is_alias = !is_listed;
        let is_attached =
            !is_alias || self.state.files.get(&ino).is_some_and(|file| file.is_attached);
        let plan = |now: &Snapshot| {
            let document = &now.document;
            Ok(match (role, node.map(|id| document.node(id)).transpose()?) {
                // `rm -r` removes these before the node itself, which may yet be refused.
                (Role::Field(Field::Text), _) => Change::default(),
                (Role::Field(Field::Task), Some(node)) if !node.is_leaf() => Change::default(),
                (Role::Field(field), Some(node)) => field.edit(document, node, "", None)?.into(),
                (Role::Image, Some(node)) if is_attached => {
                    Edit::SetImage { id: node.id, image: None }.into()
                }
                (Role::Tag, _) => Edit::DeleteTag {
                    name: listed_tag(document, name).ok_or(Error::NotFound)?.name().into(),
                }
                .into(),
                _ => Change::default(),
            })
        };
        let shown = self.snapshot(self.place(dir)?.map)?;
        // Most of what `rm -r` removes is empty, and is not worth the lock and a look at the disk.
        let is_idle = plan(&shown)?.edits.is_empty()
            || self.value(ino)?.is_some_and(|value| value.is_empty());
        let applied = if is_idle { None } else { Some(self.apply(dir, plan)?) };
        let before = applied.as_ref().map_or(&shown, |applied| &applied.before);
        let model = node.and_then(|id| before.document.get(id).cloned());
        self.detach(ino, content)?;
        if role == Role::Tag || is_alias {
            self.take_extra(dir, name);
        } else {
            self.make_absent(
                dir,
                name,
                Prior {
                    model,
                    cleared: applied.filter(|applied| applied.changed()),
                    is_copy: false,
                },
            );
        }
        Ok(())
    }
}
