//! Changing packages so that, whenever the process or the machine stops, each is whole.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::error::{Doing, if_there};
use super::files::{self, REPLACEMENT, TEMPORARY, parent, sync_folder};
use super::modes::set_mode;
use super::package::check_member_name;
use super::steps::Steps;
use super::swap::swap_in;
use super::zipped::{self, Zipped};
use super::{Container, Contents, Error, Lock, Member, Modes, Package, Result, Stamp, folder};

/// Narrowed by the umask, as for any new document.
const NEW_FILE_MODE: u32 = 0o666;

/// A new version of a package.
pub struct Update<'a> {
    /// The member that is to hold the contents.
    pub main: &'a str,
    pub contents: &'a [u8],
    pub added: &'a [Member],
    /// Members that are there, with other bytes. In a folder they change just before the main file does.
    pub replaced: &'a [Member],
    pub removed: &'a [String],
    /// The file that [`super::Pieces`] names as derived.
    pub derived: &'a [Member],
}

/// The file of a new version, whole and durable under a temporary name.
struct Replacement {
    file: File,
    /// A map that is one file is its own lock.
    lock: Option<Lock>,
}

impl Package {
    /// Saves `update` over `old`, unless another program has saved since `old` was read. The lock
    /// passes to a one-file map's new file. After a failure, [`Self::leftover`] may be another program's.
    pub fn replace(&self, lock: &mut Lock, old: &Contents, update: &Update<'_>) -> Result<Stamp> {
        if let Some(pieces) = &self.shape.pieces {
            return self.replace_pieces(pieces, old, update);
        }
        let (target, temporary) = (self.file(old.container), self.replacement(old.container));
        let earlier = |(name, _): &Member| Some((name.clone(), self.member(name).ok()?));
        let earlier: Vec<_> = update.replaced.iter().filter_map(earlier).collect();
        let written = self.write_replacement(old, update, &temporary, &target);
        let replaced = written.inspect_err(|_| drop(files::remove(&temporary))).and_then(|new| {
            swap_in(&new.file, old, &temporary, &target)?;
            Ok(new)
        });
        if old.container == Container::Folder {
            match replaced {
                Ok(_) => self.remove_members(update.removed),
                // If the old main file could not be put back, the new one needs its images.
                Err(_) if self.read().is_ok_and(|now| now.bytes != update.contents) => {
                    self.remove_members(update.added.iter().map(|(name, _)| name));
                    let restored = self.put_members(&earlier);
                    restored.unwrap_or_else(|error| log::warn!("{error}"));
                }
                Err(_) => {}
            }
        }
        let new = replaced?;
        if let Some(new_lock) = new.lock {
            *lock = new_lock;
        }
        Ok(self.stamp_with(&new.file.metadata().doing("inspect", &target)?))
    }

    fn write_replacement(
        &self,
        old: &Contents,
        update: &Update<'_>,
        temporary: &Path,
        target: &Path,
    ) -> Result<Replacement> {
        let original = File::open(target).doing("read", target)?;
        let metadata = original.metadata().doing("inspect", target)?;
        if old.container == Container::Folder {
            self.put_members(update.added.iter().chain(update.replaced))?;
        }
        let mut file = files::create(temporary, 0o600, Some(&metadata))?;
        files::copy_attributes(&original, &file);
        let lock =
            (old.container != Container::Folder).then(|| Lock::wait(temporary)).transpose()?;
        match old.container {
            Container::Folder | Container::File => {
                file.write_all(update.contents).doing("write", temporary)?
            }
            Container::Zip => {
                let old = Zipped::open(self, original)?;
                zipped::write(&file, Some(old), update).map_err(|error| self.zip_error(error))?;
            }
        }
        files::sync(&file).doing("sync", temporary)?;
        Ok(Replacement { file, lock })
    }

    /// Where a new version is written, and where the file that it displaces is for a moment.
    fn replacement(&self, container: Container) -> PathBuf {
        match container {
            Container::Folder => self.path.join(TEMPORARY),
            Container::Zip | Container::File => self.sibling(REPLACEMENT),
        }
    }

    /// The whole file that an unfinished save left, if any: its own, or the one that it displaced.
    pub fn leftover(&self, _: &Lock, container: Container) -> Option<Contents> {
        let path = self.replacement(container);
        path.exists().then(|| self.read_from(&path, container).ok())?
    }

    /// Gives the leftover its name back, and makes a leftover of the file that had that name.
    pub fn reinstate_leftover(&self, lock: &mut Lock, container: Container) -> Result<()> {
        let (target, leftover) = (self.file(container), self.replacement(container));
        let new_lock =
            (container != Container::Folder).then(|| Lock::wait(&leftover)).transpose()?;
        if !files::exchange(&leftover, &target)? {
            fs::rename(&leftover, &target).doing("replace", &target)?;
        }
        if let Some(new_lock) = new_lock {
            *lock = new_lock;
        }
        sync_folder(parent(&target))
    }

    /// Writes members of a folder, each whole or not at all, and for no more readers than the main file has.
    fn put_members<'a>(&self, members: impl IntoIterator<Item = &'a Member>) -> Result<()> {
        let (temporary, main) = (self.replacement(Container::Folder), self.file(Container::Folder));
        let mut folders = BTreeSet::new();
        for (name, bytes) in members {
            let path = self.member_path(name)?;
            let mode = fs::metadata(&main).doing("inspect", &main)?.mode() & NEW_FILE_MODE;
            folder::create_all(parent(&path))?;
            files::install(&temporary, &path, mode, bytes)?;
            folders.insert(parent(&path).to_owned());
        }
        folders.iter().try_for_each(|folder| sync_folder(folder))
    }

    /// Where a member is, unless the way there could lead out of the package.
    pub(super) fn member_path(&self, name: &str) -> Result<PathBuf> {
        check_member_name(name)?;
        match folders_above(name).find(|folder| self.path.join(folder).is_symlink()) {
            Some(folder) => Err(Error::Damaged(format!(
                "{}/ is a symlink, and may point outside the package",
                folder.display()
            ))),
            None => Ok(self.path.join(name)),
        }
    }

    /// Removes files that the main file does not need. One that stays is only an orphan, so this cannot fail.
    pub fn remove_members<'a>(&self, names: impl IntoIterator<Item = &'a String>) {
        let is_removable = |name: &&String| self.path.is_dir() && *name != self.shape.first_main();
        for name in names.into_iter().filter(is_removable) {
            match self.member_path(name).and_then(|path| files::remove(&path)) {
                // A folder goes only once it is empty.
                Ok(()) => folders_above(name)
                    .for_each(|folder| drop(fs::remove_dir(self.path.join(folder)))),
                Err(error) => log::warn!("{error}"),
            }
        }
    }

    /// Removes what a killed process left in or beside the package. It says whether that has finished a
    /// save of several files, which gives them other stamps.
    pub fn clear_temporaries(&self, _: &Lock) -> bool {
        for container in [Container::Folder, Container::Zip] {
            let _ = fs::remove_file(self.replacement(container));
        }
        let had_a_plan = self.shape.pieces.is_some() && Steps::plan_of(self).exists();
        if self.shape.pieces.is_some() {
            let finished = Steps::of(self).and_then(|steps| steps.finish());
            finished.unwrap_or_else(|error| log::warn!("{error}"));
        }
        folder::clear_if_abandoned(&self.temporary_sibling());
        had_a_plan
    }

    /// Makes a package where there is none. Without `modes`, it gets those of any new document.
    pub fn create(
        &self,
        container: Container,
        main: &str,
        contents: &[u8],
        members: &[Member],
        modes: Option<Modes>,
    ) -> Result<()> {
        let temporary = self.temporary_sibling();
        let _lock = self.make_locked(&temporary, container)?;
        let build = || {
            if let Some(modes) = modes {
                set_mode(&temporary, modes.package | 0o600)?;
            }
            match container {
                Container::Folder if let Some(pieces) = &self.shape.pieces => {
                    let mut folders = [pieces.folder].into_iter().chain(pieces.marker);
                    folders.try_for_each(|name| folder::create_all(&temporary.join(name)))?;
                    let own = self.files_of(pieces, contents)?;
                    // A history of format 2 has the pieces among the members too.
                    let is_other =
                        |(name, _): &&Member| !pieces.has(name) || pieces.derived == Some(name);
                    let files = members.iter().filter(is_other).chain(&own);
                    write_folder(&temporary, files.map(borrowed), modes)?
                }
                Container::Folder => write_folder(
                    &temporary,
                    members.iter().map(borrowed).chain([(main, contents)]),
                    modes,
                )?,
                Container::File => {
                    let mut file =
                        File::options().write(true).open(&temporary).doing("write", &temporary)?;
                    file.write_all(contents)
                        .and_then(|()| files::sync(&file))
                        .doing("write", &temporary)?;
                }
                Container::Zip => {
                    let file =
                        File::options().write(true).open(&temporary).doing("write", &temporary)?;
                    let update = Update {
                        main,
                        contents,
                        added: members,
                        replaced: &[],
                        removed: &[],
                        derived: &[],
                    };
                    zipped::write(&file, None, &update).map_err(|error| self.zip_error(error))?;
                    files::sync(&file).doing("sync", &temporary)?;
                }
            }
            if let Some(modes) = modes {
                set_mode(&temporary, modes.package)?;
            }
            rename_durably(&temporary, &self.path)
        };
        build().inspect_err(|_| drop(files::remove(&temporary)))
    }

    /// Makes an empty temporary and locks it. Until it is locked, a listing may clear it away as
    /// abandoned, and it is then made again.
    fn make_locked(&self, temporary: &Path, container: Container) -> Result<Lock> {
        // The caller holds the lock of this map's history, so on a volume without locks too, it is abandoned.
        if let Ok(Some(_lock)) = Lock::attempt(temporary) {
            files::remove(temporary)?;
        }
        loop {
            match container {
                Container::Folder => fs::create_dir(temporary),
                Container::Zip | Container::File => File::create_new(temporary).map(drop),
            }
            .doing("create", &self.path)?;
            let lock = if_there(Lock::wait(temporary));
            if let Some(lock) = lock.inspect_err(|_| drop(files::remove(temporary)))? {
                return Ok(lock);
            }
        }
    }

    /// Removes the package in one step, unless it has been saved since `old` was read.
    pub fn delete(&self, _: &Lock, old: &Contents) -> Result<()> {
        if self.stamp()? != old.stamp {
            return Err(Error::Overtaken);
        }
        // History has nothing of such a package but its pieces.
        if self.shape.marker().is_some() {
            let mut files = Default::default();
            self.list_files("", &mut files)?;
            let is_named = self.shape.stem(&self.path.to_string_lossy()).is_some();
            if !is_named || !files.is_empty() {
                let kept = Err::<(), _>(std::io::Error::from(rustix::io::Errno::NOTEMPTY));
                return kept.doing("remove the app's own files in", &self.path);
            }
        }
        let temporary = self.temporary_sibling();
        folder::clear_if_abandoned(&temporary);
        rename_durably(&self.path, &temporary)?;
        files::remove(&temporary).unwrap_or_else(|error| log::warn!("{error}"));
        Ok(())
    }

    fn temporary_sibling(&self) -> PathBuf {
        self.sibling(TEMPORARY)
    }

    fn sibling(&self, prefix: &str) -> PathBuf {
        let name = self.path.file_name().unwrap_or_default().as_encoded_bytes();
        self.path.with_file_name(format!("{prefix}-{}", super::Digest::of(name).revision()))
    }
}

/// Renames to a name that is free. If that cannot be made durable, it is taken back.
pub(super) fn rename_durably(from: &Path, to: &Path) -> Result<()> {
    files::rename_new(from, to)?;
    let folders = BTreeSet::from([parent(from), parent(to)]);
    folders.into_iter().try_for_each(sync_folder).inspect_err(|_| drop(files::rename_new(to, from)))
}

/// The folders that a member is in, from its own outward, without the package itself.
fn folders_above(member: &str) -> impl Iterator<Item = &Path> {
    Path::new(member).ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty())
}

fn borrowed((name, bytes): &Member) -> (&str, &[u8]) {
    (name, bytes)
}

fn write_folder<'a>(
    root: &Path,
    files: impl Iterator<Item = (&'a str, &'a [u8])>,
    modes: Option<Modes>,
) -> Result<()> {
    let mut folders = BTreeSet::new();
    for (name, bytes) in files {
        check_member_name(name)?;
        let path = root.join(name);
        fs::create_dir_all(parent(&path)).doing("create", parent(&path))?;
        files::write_synced(&path, NEW_FILE_MODE, bytes)?;
        if let Some(modes) = modes {
            set_mode(&path, modes.main & NEW_FILE_MODE)?;
            folders_above(name)
                .try_for_each(|folder| set_mode(&root.join(folder), modes.package | 0o700))?;
        }
        folders.insert(parent(&path).to_owned());
    }
    folders.iter().try_for_each(|folder| sync_folder(folder))
}

#[cfg(test)]
#[test]
fn a_package_in_the_making_survives_the_clearing_of_leftovers() {
    const SHAPE: super::Shape = super::Shape::file(".map");
    let folder = tempfile::tempdir().unwrap();
    let package = Package { path: folder.path().join("new.map"), shape: &SHAPE };
    let temporary = package.temporary_sibling();
    std::thread::scope(|scope| {
        let maker = scope.spawn(|| {
            for container in [Container::Folder, Container::Zip, Container::File].repeat(20) {
                package.create(container, "main", b"whole", &[], None).unwrap();
                files::remove(&package.path).unwrap();
            }
        });
        while !maker.is_finished() {
            folder::clear_if_abandoned(&temporary);
        }
    });
    assert_eq!(files::list(folder.path()).unwrap().count(), 0);
}
