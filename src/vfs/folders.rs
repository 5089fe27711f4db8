//! The folders of the library, and the maps in them. Nothing here reads a map.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::inode::Inode;
use super::lending::{self, Lent};
use super::op::Op;
use super::{Error, Ino, Result, State, guide};
use crate::document::text::fold;
use crate::library::{self, Change, FolderStamp, Library};
use crate::views::safe_name;

/// A folder that changed this recently could change again without its stamp showing it.
const RACY: Duration = Duration::from_millis(50);

pub struct Folder {
    pub path: PathBuf,
    /// Of the folder as it was listed, if that can be trusted.
    stamp: Option<FolderStamp>,
    pub is_listed: bool,
    /// In the order of their inodes, so that a listing can be resumed.
    pub entries: Vec<(String, Ino)>,
    by_name: HashMap<String, Ino>,
}

impl Folder {
    fn new(path: PathBuf) -> Self {
        Self { path, stamp: None, is_listed: false, entries: Vec::new(), by_name: HashMap::new() }
    }

    pub fn find(&self, name: &str) -> Option<Ino> {
        self.by_name.get(name).copied()
    }
}

impl State {
    pub(super) fn add_root(&mut self, library: &Library) {
        let parent = Ino::ROOT;
        if library.is_one_map() {
            self.inodes.set(Ino::ROOT, Inode::Map { parent });
            self.add_map(Ino::ROOT, library.map(library.root()), None);
        } else {
            self.inodes.set(Ino::ROOT, Inode::Folder { parent });
            self.folders.insert(Ino::ROOT, Folder::new(library.root().into()));
        }
    }

    pub(super) fn folder(&self, ino: Ino) -> Result<&Folder> {
        self.folders.get(&ino).ok_or(Error::Gone)
    }

    /// An inode stays with its path while another program has it away for a moment.
    fn place_ino(
        &mut self,
        library: &Library,
        parent: Ino,
        path: &Path,
        kind: library::Kind,
    ) -> Ino {
        if let Some(&ino) = self.places.get(path) {
            return ino;
        }
        let ino = match kind {
            library::Kind::Folder => self.inodes.add(Inode::Folder { parent }),
            library::Kind::Map => self.inodes.add(Inode::Map { parent }),
        };
        match kind {
            library::Kind::Folder => drop(self.folders.insert(ino, Folder::new(path.into()))),
            library::Kind::Map => self.add_map(ino, library.map(path), None),
        }
        self.places.insert(path.into(), ino);
        ino
    }

    pub(super) fn path_on_disk(&self, ino: Ino) -> Result<PathBuf> {
        self.maps
            .get(&ino)
            .map_or_else(|| Ok(self.folder(ino)?.path.clone()), |slot| Ok(slot.map.path()))
    }
}

impl Op<'_> {
    /// Lists the folder again if it has changed.
    pub fn refresh_folder(&mut self, dir: Ino) -> Result<()> {
        self.relist_folder(dir, None)
    }

    /// `given` is an entry that goes by the name that it was just given.
    fn relist_folder(&mut self, dir: Ino, given: Option<(&str, Ino)>) -> Result<()> {
        let mut lent =
            if self.state.folder(dir)?.is_listed { Lent::new() } else { self.borrow_names(dir) };
        let (library, folder) = (&self.vfs.library, self.state.folder(dir)?);
        let (path, known, generation) = (
            folder.path.clone(),
            folder.stamp.filter(|_| given.is_none()),
            self.state.folder_changes,
        );
        let listed = self.unlocked(|| {
            let stamp = library.folder_stamp(&path)?;
            (Some(stamp) != known)
                .then(|| Ok::<_, library::Error>((stamp, library.list(&path)?)))
                .transpose()
        });
        if self.state.folder_changes != generation {
            // What was read may be from before another request's change.
            return self.relist_folder(dir, given);
        }
        let Some((stamp, items)) = listed? else { return Ok(()) };

        let old = &self.state.folder(dir)?.entries;
        let mut names: HashMap<Ino, String> =
            old.iter().map(|(name, ino)| (*ino, name.clone())).collect();
        names.extend(given.map(|(name, ino)| (ino, name.to_owned())));
        let inos: Vec<_> = items
            .iter()
            .map(|item| self.state.place_ino(library, dir, &item.path, item.kind))
            .collect();
        let borrowed = items.iter().zip(&inos);
        names
            .extend(borrowed.filter_map(|(item, ino)| {
                Some((*ino, lent.remove(&lending::key_of(&item.path))?))
            }));
        let mut taken: HashSet<_> =
            inos.iter().filter_map(|ino| names.get(ino)).map(|name| fold(name)).collect();
        taken.extend((dir == Ino::ROOT).then(|| fold(guide::NAME)));
        let mut entries = Vec::with_capacity(items.len());
        for (item, ino) in items.iter().zip(inos) {
            let name = names.remove(&ino).unwrap_or_else(|| {
                let name = safe_name::from_title(&item.stem);
                let id = xxhash_rust::xxh3::xxh3_64(
                    item.path.file_name().unwrap_or_default().as_encoded_bytes(),
                ) >> 40;
                if taken.insert(fold(&name)) {
                    name
                } else {
                    safe_name::with_id(&name, &format!("{id:06x}"))
                }
            });
            entries.push((name, ino));
        }
        entries.sort_by_key(|(_, ino)| *ino);

        let folder = self.state.folders.get_mut(&dir).ok_or(Error::Gone)?;
        folder.stamp = Some(stamp).filter(|stamp| {
            SystemTime::now().duration_since(stamp.1).map_or(true, |age| age > RACY)
        });
        let was_listed = std::mem::replace(&mut folder.is_listed, true);
        if folder.entries != entries {
            folder.by_name = entries.iter().cloned().collect();
            let old = std::mem::replace(&mut folder.entries, entries);
            let stale = old.into_iter().filter(|(name, ino)| folder.find(name) != Some(*ino));
            self.stale.names.extend(stale.map(|(name, _)| (dir, name)));
            self.stale.inodes.extend(was_listed.then_some(dir));
            self.state.generation += 1;
        }
        Ok(())
    }

    fn folder_changed(&mut self, dir: Ino, given: Option<(&str, Ino)>) -> Result<()> {
        self.state.folder_changes += 1;
        self.state.folders.get_mut(&dir).ok_or(Error::Gone)?.stamp = None;
        self.relist_folder(dir, given)
    }

    pub fn create_map(&mut self, dir: Ino, name: &str) -> Result<Ino> {
        let library = &self.vfs.library;
        let path = Library::map_path(&self.state.folder(dir)?.path, name);
        let map = library.map(&path);
        self.unlocked(|| {
            if map.exists() { Err(Error::Exists) } else { Ok(map.create(&Change::default())?) }
        })?;
        // A map of that name that another program removed is not this one.
        self.state.places.remove(&path);
        let ino = self.state.place_ino(library, dir, &path, library::Kind::Map);
        self.folder_changed(dir, Some((name, ino)))?;
        Ok(ino)
    }

    /// Removes a map without nodes, or a folder that is empty on disk.
    pub fn remove_from_library(&mut self, dir: Ino, ino: Ino) -> Result<()> {
        let (vfs, path) = (self.vfs, self.state.path_on_disk(ino)?);
        if self.state.maps.contains_key(&ino) {
            let map = self.unlocked(|| vfs.run(&[ino], |op| op.writable(ino)))?;
            self.unlocked(|| map.delete())?;
        } else {
            self.unlocked(|| vfs.library.remove_folder(&path))?;
        }
        self.forget_folder(ino);
        self.state.places.remove(&path);
        self.state.maps.remove(&ino);
        self.state.folders.remove(&ino);
        self.folder_changed(dir, None)
    }

    /// Renames a map or a folder, or moves it to another folder.
    pub fn move_in_library(&mut self, from: Ino, ino: Ino, to: Ino, name: &str) -> Result<()> {
        let (library, old, folder) =
            (&self.vfs.library, self.state.path_on_disk(ino)?, self.state.folder(to)?.path.clone());
        let map = self.state.maps.get(&ino).map(|slot| slot.map.clone());
        let new = if map.is_some() { Library::map_path(&folder, name) } else { folder.join(name) };
        match &map {
            Some(_) if new == old => {}
            Some(map) => self.unlocked(|| library.move_map(map, &new))?,
            // It would be taken for a damaged map.
            None if Library::is_map_path(&new) => return Err(Error::WrongLevel),
            None if new.starts_with(&old) => {
                return Err(crate::document::Error::MoveIntoItself.into());
            }
            None => self.unlocked(|| library.move_folder(&old, &new))?,
        }
        let moved: Vec<_> =
            self.state.places.extract_if(|path, _| path.starts_with(&old)).collect();
        for (path, ino) in moved {
            let path: PathBuf = new
                .components()
                .chain(path.strip_prefix(&old).unwrap_or(&path).components())
                .collect();
            if let Some(folder) = self.state.folders.get_mut(&ino) {
                folder.path.clone_from(&path);
            }
            self.state.places.insert(path, ino);
        }
        self.state.inodes.set(
            ino,
            if map.is_some() { Inode::Map { parent: to } } else { Inode::Folder { parent: to } },
        );
        self.folder_changed(to, Some((name, ino)))?;
        self.folder_changed(from, None)
    }

    /// Every map at or below a folder, with its path from there, and the folders that could not be listed.
    pub fn maps_below(&mut self, dir: Ino, prefix: &str) -> Vec<(String, Result<Ino>)> {
        if let Err(error) = self.refresh_folder(dir) {
            return vec![(prefix.trim_end_matches('/').into(), Err(error))];
        }
        let mut entries =
            self.state.folder(dir).map(|folder| folder.entries.clone()).unwrap_or_default();
        entries.sort();
        let mut found = Vec::new();
        for (name, ino) in entries {
            if self.state.folders.contains_key(&ino) {
                found.extend(self.maps_below(ino, &format!("{prefix}{name}/")));
            } else {
                found.push((format!("{prefix}{name}"), Ok(ino)));
            }
        }
        found
    }
}
