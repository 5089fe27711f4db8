//! Reading a map's package: a folder, a zip with the same members, or one plain file.

use std::collections::BTreeMap;
use std::fs::{self, File, Metadata};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::error::{Doing, if_there};
use super::files::{self, TEMPORARY};
use super::pieces::PiecesStamp;
use super::zipped::Zipped;
use super::{Error, Lock, Result, Shape, folder};

/// What MindNode Next has in place of `contents.xml`.
const NEXT_CONTENTS: &str = "Contents.data";
pub(super) const MAX_MEMBER_BYTES: u64 = 256 << 20;

/// A file in a package, by its path there.
pub type Member = (String, Vec<u8>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Container {
    Folder,
    Zip,
    File,
}

/// What changes when a file is written or replaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct FileStamp {
    inode: u64,
    pub size: u64,
    modified: SystemTime,
    changed: (i64, i64),
}

impl FileStamp {
    pub fn of(metadata: &Metadata) -> Self {
        Self {
            inode: metadata.ino(),
            size: metadata.len(),
            modified: metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH),
            changed: (metadata.ctime(), metadata.ctime_nsec()),
        }
    }

    /// Whether the two are of one file with one content, which may have been renamed in between.
    pub fn is_of_same_content(self, other: Self) -> bool {
        Self { changed: other.changed, ..self } == other
    }
}

/// What changes when a member other than the main one does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum MemberStamp {
    File(FileStamp),
    Zipped { size: u64, checksum: u32 },
}

impl MemberStamp {
    pub fn size(self) -> u64 {
        match self {
            Self::File(FileStamp { size, .. }) | Self::Zipped { size, .. } => size,
        }
    }
}

/// Tells, without reading it, whether a package is still the one that was read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stamp {
    pub(super) file: FileStamp,
    /// Sync may deliver an image after the main file that names it.
    pub(super) resources: Option<FileStamp>,
    pub(super) pieces: PiecesStamp,
}

impl Stamp {
    pub fn modified(self) -> SystemTime {
        self.file.modified.max(self.pieces.modified)
    }

    /// The size of the file that a save rewrites.
    pub fn size(self) -> u64 {
        self.file.size + self.pieces.size
    }

    /// Whether a later write is sure to give another stamp. Within one tick of a file's clock, it need not.
    pub fn is_settled(self) -> bool {
        let (seconds, nanoseconds) = self.file.changed;
        let changed =
            SystemTime::UNIX_EPOCH + Duration::new(seconds.max(0) as u64, nanoseconds as u32);
        let tick = Duration::from_millis(if nanoseconds == 0 { 2000 } else { 20 });
        changed.max(self.pieces.modified).elapsed().is_ok_and(|age| age > tick)
    }

    /// Whether it takes too long to look at each of the map's files for every request.
    pub fn is_of_many_files(self) -> bool {
        self.pieces.count > 100
    }

    /// Whether the two are of one file, perhaps under two names.
    pub fn is_same_file(self, other: Self) -> bool {
        (self.file.inode, self.file.modified) == (other.file.inode, other.file.modified)
    }
}

/// The main member of a package at one moment.
#[derive(Clone)]
pub struct Contents {
    pub bytes: Vec<u8>,
    pub stamp: Stamp,
    pub container: Container,
}

#[derive(Clone, Debug)]
pub struct Package {
    pub path: PathBuf,
    pub shape: &'static Shape,
}

impl Package {
    pub fn lock(&self) -> Result<Lock> {
        Lock::wait(&self.path)
    }

    /// The same, with a patience of the caller's.
    pub fn lock_within(&self, patience: std::time::Duration) -> Result<Lock> {
        Lock::wait_for(&self.path, patience)
    }

    pub fn exists(&self) -> bool {
        self.path.symlink_metadata().is_ok() || folder::icloud_stub(&self.path).exists()
    }

    pub fn container(&self) -> Result<Container> {
        match fs::metadata(&self.path).doing("open", &self.path) {
            Ok(metadata) if metadata.is_dir() && self.shape.may_be_a_folder() => {
                Ok(Container::Folder)
            }
            Ok(_) => Ok(self.shape.single_file()),
            Err(error) if error.is_not_found() && self.exists() => Err(Error::NotDownloaded),
            Err(error) => Err(error),
        }
    }

    /// The file that a save replaces.
    pub fn file(&self, container: Container) -> PathBuf {
        match container {
            Container::Folder => self.path.join(self.shape.first_main()),
            Container::Zip | Container::File => self.path.clone(),
        }
    }

    pub(super) fn stamp_with(&self, file: &Metadata) -> Stamp {
        let folder = self.shape.attachments.first().filter(|_| self.shape.may_be_a_folder());
        let resources = folder.and_then(|folder| fs::metadata(self.path.join(folder)).ok());
        Stamp {
            file: FileStamp::of(file),
            resources: resources.as_ref().map(FileStamp::of),
            pieces: self.pieces_stamp(),
        }
    }

    pub fn stamp(&self) -> Result<Stamp> {
        let file = self.file(self.container()?);
        Ok(self.stamp_with(&fs::metadata(&file).doing("inspect", &file)?))
    }

    /// As [`Self::stamp`], but that of an evicted package is its own: to look inside would download it.
    pub fn listed_stamp(&self) -> Result<Stamp> {
        self.stamp_unless(is_dataless)
    }

    fn stamp_unless(&self, is_evicted: impl Fn(&Metadata) -> bool) -> Result<Stamp> {
        match fs::metadata(&self.path).doing("open", &self.path)? {
            own if is_evicted(&own) => {
                Ok(Stamp { file: FileStamp::of(&own), resources: None, pieces: PiecesStamp::NONE })
            }
            _ => self.stamp(),
        }
    }

    pub fn is_evicted(&self) -> bool {
        cfg!(target_os = "macos") && fs::metadata(&self.path).is_ok_and(|own| is_dataless(&own))
    }

    /// Whether the files that a save replaces still have this stamp. Images are left out.
    pub fn has_file_of(&self, stamp: Stamp) -> bool {
        self.has_main_of(stamp) && self.pieces_stamp() == stamp.pieces
    }

    /// The same, in a time that does not grow with the map, since every request asks. Among many
    /// pieces, it misses one that is written in place.
    pub fn seems_to_have_file_of(&self, stamp: Stamp) -> bool {
        if stamp.is_of_many_files() { self.has_frame_of(stamp) } else { self.has_file_of(stamp) }
    }

    /// Whether nothing has changed but for pieces that were written in place.
    pub(super) fn has_frame_of(&self, stamp: Stamp) -> bool {
        self.has_main_of(stamp) && self.pieces_folder_stamp() == stamp.pieces.folder
    }

    /// It takes one system call for the usual container.
    fn has_main_of(&self, stamp: Stamp) -> bool {
        let usual = self.file(self.shape.containers[0]);
        let file = fs::metadata(usual).or_else(|_| fs::metadata(&self.path));
        file.is_ok_and(|file| FileStamp::of(&file) == stamp.file)
    }

    pub fn read(&self) -> Result<Contents> {
        let container = self.container()?;
        self.read_from(&self.file(container), container)
    }

    /// Reads a file that is, or was, the one that a save replaces.
    pub(super) fn read_from(&self, path: &Path, container: Container) -> Result<Contents> {
        let Some(file) = if_there(File::open(path).doing("read", path))? else {
            return Err(self.no_main(self.path.join(NEXT_CONTENTS).exists()));
        };
        if container == Container::Folder && path.is_symlink() {
            return Err(Error::Damaged(format!(
                "{} is a symlink, and may point outside the package",
                self.shape.first_main()
            )));
        }
        // Taken before reading, so that a write during the read shows as a change.
        let stamp = self.stamp_with(&file.metadata().doing("inspect", path)?);
        let bytes = match container {
            Container::Zip => {
                let mut zip = Zipped::open(self, file)?;
                zip.read(zip.main.ok_or_else(|| self.no_main(zip.has(NEXT_CONTENTS)))?)?
            }
            _ if let Some(pieces) = &self.shape.pieces => self.read_pieces(pieces, file, stamp)?,
            _ => read_capped(file, stamp.size(), path)?,
        };
        Ok(Contents { bytes, stamp, container })
    }

    fn no_main(&self, is_next: bool) -> Error {
        match self.shape.mains {
            _ if is_next => Error::NextFormat,
            [] => Error::Damaged("its file is gone".into()),
            mains => Error::Damaged(format!("it has no {}", mains.join(" and no "))),
        }
    }

    /// The size of each file but the main member. It refuses a zip that is unsafe to unpack.
    pub fn members(&self) -> Result<BTreeMap<String, u64>> {
        Ok(self.member_stamps()?.into_iter().map(|(name, stamp)| (name, stamp.size())).collect())
    }

    pub(super) fn member_stamps(&self) -> Result<BTreeMap<String, MemberStamp>> {
        let mut members = BTreeMap::new();
        match self.container()? {
            Container::Folder if self.shape.marker().is_some() => {}
            Container::Folder => {
                self.list_files("", &mut members)?;
                members.remove(self.shape.first_main());
            }
            Container::Zip => members = self.zipped()?.members()?,
            Container::File => {}
        }
        Ok(members)
    }

    /// The files below a folder of the package, but for pieces, and symlinks, which could lead anywhere.
    pub(super) fn list_files(
        &self,
        prefix: &str,
        found: &mut BTreeMap<String, MemberStamp>,
    ) -> Result<()> {
        let folder = &self.path.join(prefix);
        for entry in fs::read_dir(folder).doing("list", folder)? {
            let entry = entry.doing("list", folder)?;
            let (Ok(name), Ok(kind)) = (entry.file_name().into_string(), entry.file_type()) else {
                continue;
            };
            let path = format!("{prefix}{name}");
            let is_a_piece = self.shape.pieces.as_ref().is_some_and(|own| own.has(&path));
            if name.starts_with(TEMPORARY) {
                continue;
            } else if kind.is_dir() {
                self.list_files(&format!("{path}/"), found)?;
            } else if kind.is_file()
                && !is_a_piece
                && let Ok(metadata) = entry.metadata()
            {
                found.insert(path, MemberStamp::File(FileStamp::of(&metadata)));
            }
        }
        Ok(())
    }

    pub fn member(&self, name: &str) -> Result<Vec<u8>> {
        self.reader()?(name)
    }

    /// A function that reads members by name, for reading many.
    pub fn reader(&self) -> Result<impl FnMut(&str) -> Result<Vec<u8>>> {
        let mut zip = (self.container()? == Container::Zip).then(|| self.zipped()).transpose()?;
        Ok(move |name: &str| {
            check_member_name(name)?;
            if let Some(zip) = &mut zip {
                return zip.read(name);
            }
            let path = self.path.join(name);
            let file = File::open(&path).doing("read", &path)?;
            let size = file.metadata().doing("inspect", &path)?.len();
            read_capped(file, size, &path)
        })
    }

    /// Refuses early a save of `extra` more bytes for which there is no permission or no room.
    pub fn check_room(&self, stamp: Stamp, extra: u64) -> Result<()> {
        let file = self.file(self.container()?);
        files::check_writable(&file)?;
        files::check_room(files::parent(&file), stamp.size() + extra)
    }

    fn zipped(&self) -> Result<Zipped<'_>> {
        Zipped::open(self, File::open(&self.path).doing("read", &self.path)?)
    }
}

#[cfg(target_os = "macos")]
pub(super) fn is_dataless(metadata: &Metadata) -> bool {
    /// From `sys/stat.h`.
    const SF_DATALESS: u32 = 0x4000_0000;
    std::os::macos::fs::MetadataExt::st_flags(metadata) & SF_DATALESS != 0
}

#[cfg(not(target_os = "macos"))]
pub(super) fn is_dataless(_: &Metadata) -> bool {
    false
}

pub(super) fn check_member_name(name: &str) -> Result<()> {
    let stays_inside = Path::new(name)
        .components()
        .all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
    if stays_inside {
        Ok(())
    } else {
        Err(Error::Damaged(format!("the member {name:?} points outside the package")))
    }
}

/// Reads all of `source`, which is said to hold `size` bytes. A zip can lie about that.
pub(super) fn read_capped(source: impl Read, size: u64, path: &Path) -> Result<Vec<u8>> {
    let too_large =
        || Error::TooLarge(path.file_name().unwrap_or_default().to_string_lossy().into());
    if size > MAX_MEMBER_BYTES {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(size as usize + 1);
    source.take(MAX_MEMBER_BYTES + 1).read_to_end(&mut bytes).doing("read", path)?;
    if bytes.len() as u64 > MAX_MEMBER_BYTES { Err(too_large()) } else { Ok(bytes) }
}

#[cfg(test)]
#[test]
fn the_stamp_of_an_evicted_package_needs_nothing_in_it() {
    let folder = tempfile::tempdir().unwrap();
    const SHAPE: Shape =
        Shape { containers: &[Container::Folder], mains: &["main"], ..Shape::file(".map") };
    let package = Package { path: folder.path().into(), shape: &SHAPE };
    assert!(package.stamp_unless(|_| true).is_ok() && package.stamp_unless(|_| false).is_err());
}
