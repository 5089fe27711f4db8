//! The folders of a draft: the real ones, with what its ledger says has come, gone or moved.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::ledger::{Ledger, Taken};
use super::{Draft, Source};
use crate::library::kinds::FileKind;
use crate::library::{Error, FolderStamp, Item, Kind, Result};
use crate::store::history::History;

impl Draft {
    /// It changes with the real folder, and with the ledger.
    pub(in crate::library) fn folder_stamp(&self, path: &Path) -> Result<FolderStamp> {
        match (self.real.folder_stamp(path), self.file.stamp()) {
            (Ok(real), Some(own)) => Ok(real.with(own)),
            (Err(_), Some(own)) => Ok(own),
            (real, None) => real,
        }
    }

    pub(in crate::library) fn list(&self, path: &Path) -> Result<Vec<Item>> {
        self.follow_renames()?;
        let ledger = self.ledger()?;
        let mut items = match self.real.list(path) {
            Err(Error::Store(error)) if error.is_not_found() && path != self.real.root() => {
                Vec::new()
            }
            real => real?,
        };
        let origins: BTreeSet<_> = ledger.maps.iter().flat_map(|taken| &taken.origin).collect();
        // A folder that the draft has removed stays for the sake of what has come into it since.
        let is_removed = |folder: &Path| {
            ledger.removed_folders.contains(folder)
                && self.list(folder).is_ok_and(|items| items.is_empty())
        };
        items.retain(|item| match item.kind {
            Kind::Map => !origins.contains(&item.path) && ledger.at(&item.path).is_none(),
            Kind::Folder => !is_removed(&item.path),
        });
        let within = |own: &Path| Some(path.join(own.strip_prefix(path).ok()?.iter().next()?));
        let taken =
            ledger.maps.iter().filter(|taken| taken.path.as_deref().and_then(within).is_some());
        let maps = taken.filter_map(|taken| self.present_path(taken)).map(|map| (map, Kind::Map));
        let folders = ledger.made_folders.iter().map(|folder| (&**folder, Kind::Folder));
        for (own, kind) in maps.chain(folders) {
            let Some(entry) = within(own) else { continue };
            let name = entry.file_name().unwrap_or_default().to_string_lossy();
            let (stem, kind) = match kind {
                Kind::Map if entry == own => (FileKind::of(own).shape.map_name(&name), kind),
                _ => (None, Kind::Folder),
            };
            items.push(Item { stem: stem.unwrap_or(&name).into(), kind, path: entry.clone() });
        }
        items.sort();
        items.dedup();
        Ok(items)
    }

    fn has(&self, path: &Path) -> Result<bool> {
        let items = self.list(path.parent().unwrap_or(path))?;
        Ok(path == self.real.root() || items.iter().any(|item| item.path == path))
    }

    fn check_is_free(&self, path: &Path) -> Result<()> {
        if self.has(path)? { Err(Error::NameTaken(self.real.name_of(path))) } else { Ok(()) }
    }

    pub(in crate::library) fn create_folders(&self, path: &Path) -> Result<()> {
        let _gate = self.enter()?;
        if self.has(path)? { Ok(()) } else { self.update(|ledger| ledger.make_folder(path)) }
    }

    pub(in crate::library) fn remove_folder(&self, path: &Path) -> Result<()> {
        let _gate = self.enter()?;
        if !self.list(path)?.is_empty() {
            return Err(Error::FolderNotEmpty);
        }
        self.update(|ledger| ledger.remove_folder(path))
    }

    /// Moves a map, or a folder with all that is in it. No map is copied for that.
    pub(in crate::library) fn rename(&self, from: &Path, to: &Path, kind: Kind) -> Result<()> {
        let _gate = self.enter()?;
        self.check_is_free(to)?;
        let (mut ahead, mut moved) = (vec![(from.to_owned(), kind)], Vec::new());
        while let Some((path, kind)) = ahead.pop() {
            if kind == Kind::Folder {
                ahead.extend(self.list(&path)?.into_iter().map(|item| (item.path, item.kind)));
            }
            let below = path.strip_prefix(from).unwrap_or(&path).components();
            moved.push((path.clone(), to.components().chain(below).collect::<PathBuf>(), kind));
        }
        self.update(|ledger| {
            for (old, new, kind) in moved {
                if kind == Kind::Folder {
                    ledger.remove_folder(&old);
                    ledger.make_folder(&new);
                } else {
                    ledger.move_map(&old, &new);
                }
            }
        })
    }

    /// The histories of the draft's maps, each with the path that its map has in the draft.
    pub(in crate::library) fn histories(
        &self,
        real: Vec<(PathBuf, History)>,
    ) -> Result<Vec<(PathBuf, History)>> {
        let ledger = self.ledger()?;
        let is_untouched = |path: &Path| ledger.at(path).is_none() && !ledger.has_origin(path);
        let own = ledger.maps.iter().filter_map(|taken| {
            let history = self.history(self.source_of(taken));
            Some((taken.path.clone()?, history)).filter(|(_, history)| history.exists())
        });
        Ok(real.into_iter().filter(|(path, _)| is_untouched(path)).chain(own).collect())
    }

    pub(in crate::library) fn history(&self, source: Source) -> History {
        match source {
            Source::Copy { folder, map } => History::of(&folder.state(), &map),
            other => History::of(&self.real.shared.state, &self.place(other)),
        }
    }
}

impl Ledger {
    fn make_folder(&mut self, path: &Path) {
        if !self.removed_folders.remove(path) || !path.is_dir() {
            self.made_folders.insert(path.into());
        }
    }

    fn remove_folder(&mut self, path: &Path) {
        self.made_folders.remove(path);
        if path.is_dir() {
            self.removed_folders.insert(path.into());
        }
    }

    fn move_map(&mut self, old: &Path, new: &Path) {
        let taken = self.at(old).cloned().unwrap_or_else(|| Taken::new(old, Some(old.into())));
        // Only a deleted map can have the new path.
        self.maps.iter_mut().for_each(|other| drop(other.path.take_if(|path| path == new)));
        self.put(Taken { path: Some(new.into()), ..taken });
    }
}
