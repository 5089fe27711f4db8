//! Which history belongs to which map, also after a rename.

use std::fs;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use super::History;
use super::entry::Record;
use crate::store::error::Doing;
use crate::store::{Digest, Package, Result, StateFolder, files, folder};

pub fn root(state: &StateFolder) -> PathBuf {
    state.path.join("history")
}

/// The map's name, for people, and a hash of its whole path.
pub fn folder(state: &StateFolder, map: &Path) -> PathBuf {
    let name = map.file_name().unwrap_or_default().to_string_lossy();
    let stem = folder::map_stem(&name).unwrap_or(&name).replace(char::is_control, " ");
    let hash = Digest::of(map.as_os_str().as_encoded_bytes()).revision();
    root(state).join(format!("{}-{hash}", &stem[..stem.floor_char_boundary(60)]))
}

/// The file that lists the histories of the maps with this fingerprint: a map and its copies.
fn index(state: &StateFolder, fingerprint: u128) -> PathBuf {
    state.path.join("fingerprints").join(format!("{fingerprint:032x}"))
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

    /// Notes the fingerprint by which [`Self::adopt`] would find this history.
    pub fn sign(&self, state: &StateFolder, fingerprint: u128) -> Result<()> {
        let path = index(state, fingerprint);
        let name = self.folder.file_name().unwrap_or_default().to_string_lossy();
        let known = fs::read_to_string(&path).unwrap_or_default();
        if known.lines().any(|line| line == name) {
            return Ok(());
        }
        files::make_private_folders(files::parent(&path))?;
        let file = fs::File::options().append(true).create(true).mode(0o600).open(&path);
        file.and_then(|mut file| file.write_all(format!("{name}\n").as_bytes()))
            .doing("write", &path)
    }

    /// For a map without a history: takes over that of a like map that vanished, as one does that
    /// another program renames.
    pub fn adopt(&mut self, state: &StateFolder, map: &Path, fingerprint: u128) -> Result<()> {
        for name in fs::read_to_string(index(state, fingerprint)).unwrap_or_default().lines().rev()
        {
            let mut other = Self::in_folder(root(state).join(name));
            let has_vanished = other.open_existing().is_ok_and(|open| {
                let was_deleted = open.entries().last().is_none_or(|last| last.deleted);
                !was_deleted && !Package { path: open.journal.map.clone().into() }.exists()
            });
            if has_vanished {
                other.follow(state, map, false)?;
                *self = other;
                break;
            }
        }
        Ok(())
    }
}
