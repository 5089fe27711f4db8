//! Which history belongs to which map, also after a rename.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::History;
use super::entry::Record;
use super::segment::Segment;
use crate::store::error::Doing;
use crate::store::{Digest, Result, Shape, StateFolder, files, folder};

pub fn root(state: &StateFolder) -> PathBuf {
    state.path.join("history")
}

/// The map's name, for people, and a hash of its whole path.
pub fn folder(state: &StateFolder, map: &Path) -> PathBuf {
    let name = map.file_name().unwrap_or_default().to_string_lossy();
    // The folders that are there already have their names without this extension.
    let stem = Shape::file(".mindnode").stem(&name).unwrap_or(&name).replace(char::is_control, " ");
    let hash = Digest::of(map.as_os_str().as_encoded_bytes()).revision();
    root(state).join(format!("{}-{hash}", &stem[..stem.floor_char_boundary(60)]))
}

/// Whether a map is at this path, downloaded or not.
pub fn is_there(map: &Path) -> bool {
    // A vault has its extension as a folder in it, and not in its name.
    let marker = map.extension().map(|extension| format!(".{}", extension.display()));
    let is_marked = |place: &Path| marker.as_ref().is_some_and(|name| place.join(name).is_dir());
    map.symlink_metadata().is_ok()
        || folder::icloud_stub(map).exists()
        || is_marked(&map.with_extension(""))
        || map.parent().is_some_and(is_marked)
}

impl History {
    /// Takes this history along to the new path of its map.
    pub fn follow(&mut self, state: &StateFolder, map: &Path, moved_by_us: bool) -> Result<()> {
        let new = folder(state, map);
        if self.exists() && new != self.folder {
            let open = self.open_existing()?;
            if new.exists() {
                // A deleted map had that name. Its history stays, under a name that no map has.
                let mut aside = new.clone().into_os_string();
                aside.push(format!("-replaced-{}", uuid::Uuid::new_v4().simple()));
                fs::rename(&new, aside).doing("rename", &new)?;
            }
            open.journal.append(vec![Record::map(map, moved_by_us)])?;
            fs::rename(open.folder, &new).doing("rename", open.folder)?;
            files::sync_folder(&root(state))?;
        }
        *self = Self::in_folder(new);
        Ok(())
    }

    pub fn all(state: &StateFolder) -> Result<Vec<Self>> {
        let folders = files::list(&root(state))?
            .filter(|folder| folder.file_type().is_ok_and(|kind| kind.is_dir()));
        Ok(folders.map(|folder| Self::in_folder(folder.path())).collect())
    }

    /// The path of its map, unless another map has taken that over.
    pub fn map(&mut self, state: &StateFolder) -> Option<PathBuf> {
        /// Until its map is moved, the start of a journal is enough.
        const START: u64 = 8 << 10;

        let (journal, mut start) = (&self.journal.segment.path, Vec::new());
        fs::File::open(journal).and_then(|file| file.take(START).read_to_end(&mut start)).ok()?;
        let first = PathBuf::from(Segment::parse(journal, &start).map);
        let own = self.folder.clone();
        let if_own = |map: PathBuf| (folder(state, &map) == own).then_some(map);
        if_own(first)
            .or_else(|| if_own(self.open_existing().ok()?.journal.segment.map.clone().into()))
    }

    /// The paths of the maps that have a history and are no longer there.
    pub fn vanished(state: &StateFolder) -> Result<Vec<PathBuf>> {
        let maps = Self::all(state)?.into_iter().filter_map(|mut history| history.map(state));
        Ok(maps.filter(|map| !is_there(map)).collect())
    }
}
