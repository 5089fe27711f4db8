//! New files and folders, each judged by its name.

use super::file::Opening;
use super::handles::Fh;
use super::inode::{Inode, Part, Role, View};
use super::op::{Op, Place, Subject};
use super::overlay::{Extra, Prior};
use super::scratch::{self, Class};
use super::{Entry, Error, Ino, Result, Vfs};
use crate::document::text::nfc;
use crate::document::{Edit, Task};
use crate::views::fields::Field;
use crate::views::{names, safe_name};

/// The mode of every folder in the tree.
pub const FOLDER_MODE: u32 = 0o700;

/// The mode that `mkdir` was called with. `cp` passes that of its source, where people pass 0777.
#[derive(Clone, Copy)]
pub enum FolderMode {
    BeforeUmask(u32),
    AfterUmask(u32),
}

impl FolderMode {
    pub const PLAIN: Self = Self::BeforeUmask(0o777);

    fn is_a_copys(self) -> bool {
        match self {
            Self::BeforeUmask(mode) => mode & 0o777 != 0o777,
            Self::AfterUmask(mode) => mode & 0o777 == FOLDER_MODE,
        }
    }
}

/// What a file of some name would be.
#[derive(Clone, Copy, PartialEq)]
pub enum Destiny {
    Saved(Role),
    Scratch(Class),
    /// The outline or picture of a map that is being copied. Its nodes follow, and say the same.
    Copied,
}

impl Vfs {
    pub fn create(&self, dir: Ino, name: &str, opening: Opening) -> Result<(Entry, Fh)> {
        let name = &*nfc(name);
        self.change(Subject::Entry(dir, name), |op| {
            let (ino, fh) = match op.find(dir, name)? {
                Some(_) if opening.is_exclusive => return Err(Error::Exists),
                Some(found) => (found.ino, op.open_to_write(found.ino, opening)?),
                None => op.create(dir, name, opening)?,
            };
            Ok((op.entry(ino, false)?, fh))
        })
    }

    pub fn mkdir(&self, dir: Ino, name: &str, mode: FolderMode) -> Result<Entry> {
        let normal = &*nfc(name);
        self.change(Subject::Entry(dir, normal), |op| {
            if op.find(dir, normal)?.is_some() {
                return Err(Error::Exists);
            }
            let ino = op.mkdir(dir, normal)?;
            let fixed: &[&str] = match op.state.inode(ino)? {
                Inode::Node { .. } => &Field::ALL.map(Field::name),
                Inode::Map { .. } => &[names::OUTLINE, names::PICTURE],
                _ => &[],
            };
            // `cp` creates each file with O_EXCL, and would fail on those that every folder has.
            for name in fixed.iter().filter(|_| mode.is_a_copys()) {
                op.make_absent(ino, name, Prior { is_copy: true, ..Prior::default() });
            }
            op.entry(ino, normal == name)
        })
    }

    /// Notes the refusal of a request that nothing here could grant, such as a hard link.
    pub fn refuse(&self, dir: Ino, name: &str, error: Error) -> Error {
        self.change(Subject::Entry(dir, name), |_| Err::<(), _>(error.clone()))
            .err()
            .unwrap_or(error)
    }
}

impl Op<'_> {
    /// Refuses a scratch file where the real one could not be saved, so that an editor fails early.
    pub fn check_may_scratch(&mut self, dir: Ino, class: Class) -> Result<()> {
        self.vfs.library.policy().check_may_write()?;
        if let Some(place) = self.state.place(dir).filter(|_| class != Class::Metadata) {
            self.writable(place.map)?;
        }
        self.make_scratch_room(0)
    }

    /// `is_copier` says that the file comes as `cp` or rsync would bring it.
    pub fn destiny(
        &mut self,
        dir: Ino,
        name: &str,
        is_mkstemp: bool,
        is_copier: bool,
    ) -> Result<Destiny> {
        let inode = self.state.inode(dir)?;
        let is_copy = is_copier
            && matches!(self.extra(dir, name), Some(Extra::Absent { prior, .. }) if prior.is_copy);
        let is_in_map = self.state.place(dir).is_some();
        let fixed = match (inode, name) {
            (Inode::ScratchFolder { .. }, _) => {
                return Ok(Destiny::Scratch(
                    scratch::file_class(name, false).unwrap_or(Class::Temporary),
                ));
            }
            (Inode::Map { .. }, names::OUTLINE | names::PICTURE) if is_copy => {
                return Ok(Destiny::Copied);
            }
            (Inode::Map { .. } | Inode::Control { part: Part::Top, .. }, names::OUTLINE)
                if is_in_map =>
            {
                Some(Role::Outline)
            }
            (Inode::Map { .. }, names::PICTURE) => Some(Role::View(View::Picture)),
            (Inode::Node { .. }, _) => Field::named(name).map(Role::Field),
            _ => None,
        };
        match (fixed, scratch::file_class(name, is_mkstemp), inode) {
            (Some(Role::View(_)), ..) => Err(Error::Generated),
            (Some(role), ..) => Ok(Destiny::Saved(role)),
            (_, Some(class), _) => Ok(Destiny::Scratch(class)),
            (_, _, Inode::Control { part: Part::Tags, .. }) => Ok(Destiny::Saved(Role::Tag)),
            (_, _, Inode::Control { .. }) => Err(Error::Generated),
            (_, _, Inode::Node { map, id }) if names::has_image_extension(name) => {
                let snapshot = self.snapshot(map)?;
                let has_image = snapshot
                    .document
                    .node(id)?
                    .image()
                    .is_some_and(|old| snapshot.image_size(old).is_some());
                if has_image && !names::is_image_name(name) {
                    Err(Error::HasImage)
                } else {
                    Ok(Destiny::Saved(Role::Image))
                }
            }
            _ => Err(Error::StrayFile(name.into())),
        }
    }

    fn create(&mut self, dir: Ino, name: &str, opening: Opening) -> Result<(Ino, Fh)> {
        let opening = Opening { writes: true, truncates: true, ..opening };
        let role = match self.destiny(
            dir,
            name,
            opening.is_exclusive && opening.reads,
            opening.is_exclusive,
        )? {
            Destiny::Saved(role) => role,
            destiny => {
                self.check_may_scratch(dir, destiny.class())?;
                let ino = self.state.inodes.add(Inode::File { dir, role: Role::Scratch });
                self.become_scratch(dir, name, ino, destiny);
                self.state.files.entry(ino).or_default().predecessor =
                    self.outline_being_filtered(dir);
                return Ok((ino, self.open_to_write(ino, opening)?));
            }
        };
        self.check_room(self.place(dir)?.map, 0)?;
        let ino = match role {
            Role::Image => self.state.inodes.add(Inode::File { dir, role }),
            _ => self.file_ino(dir, role, name),
        };
        self.state.files.entry(ino).or_default().name = name.into();
        let fh = self.open_to_write(ino, opening)?;
        let Prior { model, cleared, is_copy } = self.take_prior(dir, name);
        let file = self.state.files.entry(ino).or_default();
        (file.model, file.is_copy) = (model, is_copy && opening.is_exclusive);
        self.state.handles.get(ino, fh)?.landed.extend(cleared);
        if role == Role::Image {
            self.set_extra(dir, name, Extra::Alias { ino, until: None });
        }
        Ok((ino, fh))
    }

    pub fn become_scratch(&mut self, dir: Ino, name: &str, ino: Ino, destiny: Destiny) {
        self.add_scratch(dir, name, ino, destiny.class());
        if let Some(scratch) = self.state.files.get_mut(&ino).and_then(|file| file.scratch.as_mut())
        {
            scratch.is_copy = destiny == Destiny::Copied;
        }
    }

    /// Refuses a name that no node or map in this folder can go by.
    pub fn check_folder_name(&mut self, dir: Ino, name: &str) -> Result<()> {
        let is_fixed = match self.state.inode(dir)? {
            Inode::Folder { .. } => false,
            Inode::Map { .. } => names::is_file_name(None, name),
            Inode::Node { id, .. } => names::is_file_name(Some(id), name),
            _ => return Err(Error::Generated),
        };
        match name {
            _ if is_fixed => Err(Error::Exists),
            // Finder would move deleted nodes to `.Trashes`, and `Icon\r` is its own too.
            _ if name.starts_with('.') || name == "Icon\r" || scratch::is_folder(name) => {
                Err(Error::StrayFolder(name.into()))
            }
            _ => Ok(()),
        }
    }

    fn mkdir(&mut self, dir: Ino, name: &str) -> Result<Ino> {
        let inode = self.state.inode(dir)?;
        if scratch::is_folder(name) || matches!(inode, Inode::ScratchFolder { .. }) {
            self.check_may_scratch(dir, Class::Temporary)?;
            let ino = self.state.inodes.add(Inode::ScratchFolder { dir });
            self.add_scratch(dir, name, ino, Class::Temporary);
            return Ok(ino);
        }
        self.check_folder_name(dir, name)?;
        if let Inode::Folder { .. } = inode {
            return self.create_map(dir, name);
        }
        let Place { map, node: parent } = self.place(dir)?;
        let (id, title) = (self.document(map)?.fresh_id(), safe_name::to_title(name));
        let plan = |snapshot: &crate::library::Snapshot| {
            let document = &snapshot.document;
            let task =
                document.has_only_task_children(parent).then(|| Edit::task(id, Some(Task::Todo)));
            Ok([Edit::Add { id, parent, title: title.clone() }]
                .into_iter()
                .chain(task)
                .collect::<Vec<_>>()
                .into())
        };
        self.apply_then(dir, plan, |open, _| open.names.give(id, name))?;
        let ino = self.node_ino(map, id)?;
        for slot in std::iter::once(ino)
            .chain(Field::ALL.map(|field| self.file_ino(ino, Role::Field(field), "")))
        {
            self.state.modified.insert(slot, self.now);
        }
        Ok(ino)
    }
}

impl Destiny {
    pub fn class(self) -> Class {
        if let Self::Scratch(class) = self { class } else { Class::Temporary }
    }
}
