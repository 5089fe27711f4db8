//! The folders of a library. Listing one parses no map, and opens no evicted one, which would block.

use std::ffi::OsString;
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::error::Doing;
use super::files::{self, REPLACEMENT, TEMPORARY};
use super::package::{FileStamp, is_dataless};
use super::{Lock, Naming, Result, Shape};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Folder,
    Map,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Item {
    /// What the map or the folder is called.
    pub stem: String,
    pub kind: Kind,
    pub path: PathBuf,
}

/// Changes when an entry of the folder comes or goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FolderStamp(u64, pub SystemTime);

impl FolderStamp {
    /// One that changes whenever either does.
    pub fn with(self, other: Self) -> Self {
        Self(self.0.rotate_left(1) ^ other.0, self.1.max(other.1))
    }
}

pub fn stamp(path: &Path) -> Result<FolderStamp> {
    let metadata = fs::metadata(path).doing("open", path)?;
    let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(FileStamp::of(&metadata));
    Ok(FolderStamp(hash, metadata.modified().doing("inspect", path)?))
}

/// What older systems leave in place of an evicted map.
pub(super) fn icloud_stub(map: &Path) -> PathBuf {
    let name: OsString = [".".as_ref(), map.file_name().unwrap_or_default(), ".icloud".as_ref()]
        .into_iter()
        .collect();
    map.with_file_name(name)
}

/// Whether an entry with the extension of a map is one. A file that is empty may be half saved, and
/// one that is all zeros may be what a crash has left of a map.
fn fits(shape: &Shape, entry: &fs::DirEntry, file_type: fs::FileType) -> bool {
    let is_other_text = || {
        let mut start = Vec::new();
        let read =
            fs::File::open(entry.path()).and_then(|file| file.take(512).read_to_end(&mut start));
        let (start, ..) = encoding_rs::UTF_8.decode(&start);
        read.is_ok()
            && start
                .trim_start_matches(|c: char| c == '\0' || c.is_whitespace())
                .starts_with(|c| c != '<')
    };
    let is_here = || entry.metadata().is_ok_and(|own| !is_dataless(&own));
    match file_type.is_dir() {
        true if shape.marker().is_some() => shape.is_marked(&entry.path()),
        true => shape.may_be_a_folder(),
        false if shape.pieces.is_some() => false,
        false => file_type.is_file() && !(shape.starts_with_a_tag && is_here() && is_other_text()),
    }
}

/// The maps and folders in a folder, by name, and the temporary files there.
pub fn list(folder: &Path, shapes: &[&Shape]) -> Result<(Vec<Item>, Vec<PathBuf>)> {
    let (mut items, mut temporaries) = (Vec::new(), Vec::new());
    let marked = |own: &Path| {
        let shape = shapes.iter().find(|shape| shape.is_marked(own))?;
        let stem = format!("{}{}", own.file_name()?.to_string_lossy(), shape.extension);
        Some((Item { path: folder.join(&stem), stem, kind: Kind::Map }, shape.first_main()))
    };
    // Only the library itself is listed although it is a map.
    let (itself, its_pieces) = marked(folder).unzip();
    items.extend(itself);
    for entry in fs::read_dir(folder).doing("list", folder)? {
        let entry = entry.doing("list", folder)?;
        let Ok(file_type) = entry.file_type() else { continue };
        let name = entry.file_name();
        let name = name.to_string_lossy();
        let evicted = name.strip_prefix('.').and_then(|name| name.strip_suffix(".icloud"));
        let named = |shape: &&Shape| {
            let own = shape.map_name(evicted.unwrap_or(&name))?;
            let is_hidden = name.starts_with('.') && shape.naming != Naming::Unhidden;
            (evicted.is_some()
                || !is_hidden && !own.starts_with('.') && fits(shape, &entry, file_type))
            .then_some(own)
        };
        let (stem, kind, path) = match (shapes.iter().find_map(named), evicted) {
            // Such a file may be another program's save, which only its map's history can tell.
            _ if name.starts_with(REPLACEMENT) => continue,
            _ if name.starts_with(TEMPORARY) => {
                temporaries.push(entry.path());
                continue;
            }
            (Some(stem), Some(real_name)) => (stem, Kind::Map, folder.join(real_name)),
            (Some(stem), None) => (stem, Kind::Map, entry.path()),
            _ if name.starts_with('.') || its_pieces == Some(&name) => continue,
            (None, _)
                if file_type.is_dir()
                    && let Some((item, _)) = marked(&entry.path()) =>
            {
                items.push(item);
                continue;
            }
            (None, _) if file_type.is_dir() => (&*name, Kind::Folder, entry.path()),
            (None, _) => continue,
        };
        items.push(Item { stem: stem.into(), kind, path });
    }
    // Of two that are called the same, the one that mindfs has always listed keeps the name.
    items.sort_by_cached_key(|item| {
        let is_newer =
            item.kind == Kind::Map && item.path.file_name().is_some_and(|name| *name == *item.stem);
        (item.stem.clone(), item.kind, is_newer, item.path.clone())
    });
    items.dedup();
    Ok((items, temporaries))
}

/// The paths of all the maps below a folder. Folders that cannot be listed are left out.
pub fn maps_below(folder: &Path, shapes: &[&Shape]) -> Vec<PathBuf> {
    let below = |item: Item| match item.kind {
        Kind::Map => vec![item.path],
        Kind::Folder => maps_below(&item.path, shapes),
    };
    list(folder, shapes).into_iter().flat_map(|(items, _)| items).flat_map(below).collect()
}

/// Removes a temporary file or folder unless a living process holds its lock.
pub fn clear_if_abandoned(temporary: &Path) {
    if let Ok(Some(lock)) = Lock::attempt(temporary)
        && lock.is_held()
    {
        files::remove(temporary).unwrap_or_else(|error| log::warn!("{error}"));
    }
}

pub fn create_all(path: &Path) -> Result<()> {
    let missing: Vec<_> = path.ancestors().take_while(|folder| !folder.exists()).collect();
    fs::create_dir_all(path).doing("create", path)?;
    missing.into_iter().try_for_each(|folder| files::sync_folder(files::parent(folder)))
}

/// Removes a folder that is empty on disk.
pub fn remove(path: &Path) -> Result<()> {
    fs::remove_dir(path).doing("remove", path)?;
    files::sync_folder(files::parent(path))
}

/// Renames a folder or a map to a name that is free, or that differs only in case.
pub fn rename(from: &Path, to: &Path) -> Result<()> {
    // On a volume that ignores case, the new name finds the old file.
    if stamp(to).is_ok_and(|taken| stamp(from).is_ok_and(|own| own == taken)) {
        fs::rename(from, to).doing("rename", from)?;
        return files::sync_folder(files::parent(to));
    }
    super::replace::rename_durably(from, to)
}
