//! `rename`, which is how nodes move and how most programs save.

mod files;
mod nodes;

use super::inode::{Inode, LinkRole};
use super::op::{Op, Subject};
use super::overlay::Extra;
use super::{Error, Ino, Result, Vfs, scratch};
use crate::document::text::nfc;

/// What becomes of something that has the new name already.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Replacing {
    Allowed,
    Refused,
    /// It gets the old name. macOS may send this for a plain `mv`, with nothing there.
    Exchanged,
}

/// One end of a rename.
#[derive(Clone, Copy)]
struct Spot<'a> {
    dir: Ino,
    name: &'a str,
}

impl Vfs {
    pub fn rename(
        &self,
        (dir, name): (Ino, &str),
        (new_dir, new_name): (Ino, &str),
        replacing: Replacing,
    ) -> Result<()> {
        let (name, new_name) = (nfc(name), nfc(new_name));
        let (from, to) = (Spot { dir, name: &name }, Spot { dir: new_dir, name: &new_name });
        let target =
            self.scratch_target(from).map(|target| (self.resolve_target(new_dir, &target), target));
        self.change(Subject::Move((dir, &name), new_dir), |op| {
            let ino = op.find(dir, &name)?.ok_or(Error::NotFound)?.ino;
            let there = op.find(new_dir, &new_name)?.map(|found| found.ino);
            match (there, replacing) {
                (Some(there), _) if there == ino => return Ok(()),
                (Some(_), Replacing::Refused) => return Err(Error::Exists),
                (Some(there), Replacing::Exchanged) => return op.exchange(from, ino, to, there),
                _ => {}
            }
            match (op.state.inode(ino)?, there.map(|there| op.state.inode(there)).transpose()?) {
                (Inode::File { .. }, None | Some(Inode::File { .. })) => {
                    op.rename_file(from, ino, to, there)
                }
                (Inode::Link { role, .. }, None | Some(Inode::Link { .. })) => {
                    op.rename_link(from, ino, role, to, there, target)
                }
                (
                    Inode::File { .. } | Inode::Link { .. },
                    Some(Inode::File { .. } | Inode::Link { .. }),
                ) => Err(Error::Exists),
                (Inode::File { .. } | Inode::Link { .. }, Some(_)) => Err(Error::IsAFolder),
                (_, Some(Inode::File { .. } | Inode::Link { .. })) => Err(Error::NotAFolder),
                // Every node has files, so none is an empty folder that could be replaced.
                (_, Some(_)) => Err(Error::NameClash),
                (inode, None) => op.rename_folder(from, ino, inode, to),
            }
        })
    }

    fn scratch_target(&self, Spot { dir, name }: Spot<'_>) -> Option<String> {
        let state = self.state.lock();
        let Extra::Scratch { ino } = state.overlays.get(&dir)?.names.get(name)? else {
            return None;
        };
        Some(state.files.get(ino)?.scratch.as_ref()?.target.clone())
            .filter(|target| !target.is_empty())
    }
}

impl Op<'_> {
    fn rename_folder(
        &mut self,
        from: Spot<'_>,
        ino: Ino,
        inode: Inode,
        to: Spot<'_>,
    ) -> Result<()> {
        if let Inode::ScratchFolder { .. } = inode {
            let is_inside = self.state.holders(to.dir).any(|(holder, _)| holder == ino);
            if !scratch::is_folder(to.name) || is_inside {
                return Err(Error::StrayFolder(from.name.into()));
            }
            self.take_extra(from.dir, from.name);
            self.state.inodes.set(ino, Inode::ScratchFolder { dir: to.dir });
            self.add_scratch(to.dir, to.name, ino, scratch::Class::Temporary);
            return Ok(());
        }
        self.check_folder_name(to.dir, to.name)?;
        let [is_from_library, is_to_library] =
            [from.dir, to.dir].map(|dir| self.state.folders.contains_key(&dir));
        match inode {
            Inode::Control { .. } => Err(Error::Generated),
            Inode::Node { map, id } if !is_to_library => self.move_node(from, map, id, to),
            Inode::Map { .. } if !is_from_library => Err(Error::InThePast),
            Inode::Folder { .. } | Inode::Map { .. } if is_to_library => {
                self.move_in_library(from.dir, ino, to.dir, to.name)
            }
            _ => Err(Error::WrongLevel),
        }
    }

    /// `target` is that of a scratch link, and what it leads to from its new folder.
    fn rename_link(
        &mut self,
        from: Spot<'_>,
        ino: Ino,
        role: LinkRole,
        to: Spot<'_>,
        there: Option<Ino>,
        target: Option<(Result<Ino>, String)>,
    ) -> Result<()> {
        let (end, moved) = match (role, target) {
            (LinkRole::Scratch, Some((_, target))) if to.name.starts_with(".#") => {
                self.take_extra(from.dir, from.name);
                there.into_iter().for_each(|there| self.drop_file(there));
                self.state.inodes.set(ino, Inode::Link { dir: to.dir, role });
                self.add_scratch(to.dir, to.name, ino, scratch::Class::Swap);
                self.state
                    .files
                    .get_mut(&ino)
                    .and_then(|file| file.scratch.as_mut())
                    .ok_or(Error::Gone)?
                    .target = target;
                return Ok(());
            }
            (LinkRole::Scratch, Some((resolved, target))) => {
                (self.end_for(to.dir, &target, resolved)?, None)
            }
            (LinkRole::Connection(end), _) => {
                let (link, (map, _)) = (self.link(ino)?, self.node_at(ino)?);
                let resolved = self.node_ino(map, end);
                (self.end_for(to.dir, &link.target, resolved)?, Some(ino))
            }
            _ => return Err(Error::Generated),
        };
        self.connect(to.dir, to.name, end, moved, there)?;
        if from.dir != to.dir || from.name != to.name {
            self.take_extra(from.dir, from.name);
        }
        self.carry_link(ino, to.dir, end)
    }

    fn exchange(&mut self, from: Spot<'_>, ino: Ino, to: Spot<'_>, there: Ino) -> Result<()> {
        match (self.state.inode(ino)?, self.state.inode(there)?) {
            (Inode::File { .. }, Inode::File { .. }) => self.exchange_files(from, ino, to, there),
            (Inode::Node { map, id }, Inode::Node { map: other_map, id: other })
                if map == other_map =>
            {
                self.exchange_nodes(from, id, to, other)
            }
            _ => Err(Error::CannotExchange),
        }
    }
}
