//! The owners of what is in files, and the steps that several requests take with them.

use crate::vfs::attr::Ino;
use crate::vfs::error::{Error, Result};
use crate::vfs::habits::Class;
use crate::vfs::read::content::Contents;
use crate::vfs::timing;
use crate::vfs::tree::inodes::{File, Role, View};
use crate::vfs::tree::lookup::{self, Name};
use crate::vfs::tree::namespace::{Namespace, Tree};
use crate::vfs::tree::transients::{Deadline, Removed, Transient};
use crate::vfs::write::handles::Handles;
use crate::vfs::write::scratch::{self, Scratch};

#[derive(Default)]
pub struct Files {
    pub contents: Contents,
    pub handles: Handles,
    pub scratch: Scratch,
}

impl Files {
    /// Takes a file of a map from its name. Those who read it through the cache keep what they had.
    pub fn unbind(&self, tree: &mut Tree<'_>, ino: Ino) -> Result<()> {
        self.pin(tree, ino)?;
        tree.inodes.unbind(ino);
        Ok(())
    }

    /// Has the cached readers of a file go on reading its present value.
    pub fn pin(&self, tree: &mut Tree<'_>, ino: Ino) -> Result<()> {
        for open in
            self.handles.on(ino).iter().filter(|open| open.is_cached() && open.text().is_none())
        {
            let content = self.contents.read(tree, &tree.inodes.file(ino)?)?;
            self.handles.keep_text(ino, open.fh(), Some(content));
        }
        Ok(())
    }

    /// Refuses a scratch entry where the real file could not be saved, so that an editor fails early.
    pub fn check_may_scratch(&self, tree: &mut Tree<'_>, dir: Ino, class: Class) -> Result<()> {
        tree.library.policy().check_may_write()?;
        if let Some(place) = tree.inodes.place(dir).filter(|_| class != Class::Metadata) {
            tree.writable(place.map)?;
        }
        self.make_scratch_room(tree, 0)
    }

    /// Makes sure of room for more bytes and one more entry, at the cost of Finder's oldest notes.
    pub fn make_scratch_room(&self, tree: &mut Tree<'_>, bytes: usize) -> Result<()> {
        while !self.scratch.has_room_for(bytes)
            || tree.transients.scratch_count() >= scratch::MAX_ENTRIES
        {
            let spare = tree
                .transients
                .scratch(|class| matches!(class, Class::Metadata | Class::DanglingLink));
            let oldest = spare
                .into_iter()
                .filter(|(.., ino)| !self.handles.is_open(*ino))
                .min_by_key(|(.., ino)| *ino);
            let (dir, name, ino) = oldest.ok_or(Error::ScratchFull)?;
            tree.take_transient(dir, &name);
            self.drop_scratch(tree, ino);
        }
        Ok(())
    }

    /// Forgets a scratch entry that has lost its name, unless it is still open.
    pub fn drop_scratch(&self, namespace: &Namespace, ino: Ino) {
        if !self.handles.is_open(ino) {
            self.scratch.remove(ino);
            namespace.transients.end_folder(ino);
            namespace.inodes.remove(ino);
        }
    }
}

pub fn name_scratch(tree: &mut Tree<'_>, Name { dir, name }: Name<'_>, ino: Ino, class: Class) {
    let map = tree.inodes.place(dir).map_or(dir, |place| place.map);
    let deadline = match class {
        Class::Swap | Class::Metadata => Deadline::Never,
        Class::Temporary | Class::Backup => Deadline::After(timing::SCRATCH),
        Class::Placeholder => Deadline::AfterQuiet(timing::SCRATCH, map),
        Class::WaitingLink | Class::DanglingLink => Deadline::AfterQuiet(timing::PAUSE, map),
    };
    let path = lookup::path_of(tree, dir, Some(name));
    tree.set_transient(dir, name, Transient::Scratch { ino, class, path }, deadline);
    tree.inodes.set_modified(ino, tree.library.clock().now());
}

pub fn mark_removed(tree: &mut Tree<'_>, Name { dir, name }: Name<'_>, removed: Removed) {
    tree.set_transient(
        dir,
        name,
        Transient::Removed(Box::new(removed)),
        Deadline::After(timing::PAUSE),
    );
}

/// Ends the absence of a name, and gives what was kept for its return.
pub fn take_removed(tree: &mut Tree<'_>, Name { dir, name }: Name<'_>) -> Removed {
    let was_hidden = tree.new_folders.reveal(dir, name, tree.now());
    let Some(Transient::Removed(removed)) = tree.transient(dir, name) else {
        return Removed { was_hidden, ..Removed::default() };
    };
    tree.take_transient(dir, name);
    *removed
}

/// Refuses to remove or rename a file that is not one of a map that can be changed.
pub fn check_may_remove(tree: &mut Tree<'_>, File { dir, role }: &File) -> Result<()> {
    if let Some(place) = tree.inodes.place(*dir) {
        tree.writable(place.map)?;
    }
    match role {
        Role::Field(_) | Role::Property(_) | Role::Image(_) | Role::Outline(_) | Role::Tag(_) => {
            Ok(())
        }
        Role::View(View::Picture) if tree.maps.get(*dir).is_ok() => Ok(()),
        _ => Err(Error::Generated),
    }
}
