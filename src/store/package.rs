//! Reading a `.mindnode` package: a folder, or a zip with the same members.

use std::collections::BTreeMap;
use std::fs::{self, File, Metadata};
use std::io::{BufReader, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use zip::ZipArchive;
use zip::result::ZipError;

use super::error::{Doing, if_there};
use super::files::{self, TEMPORARY};
use super::{Error, Lock, Result, folder};

pub const CONTENTS: &str = "contents.xml";
pub const RESOURCES: &str = "resources/";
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
}

/// What changes when a file is written or replaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct FileStamp {
    inode: u64,
    size: u64,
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

/// Tells, without reading it, whether a package is still the one that was read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stamp {
    pub(super) file: FileStamp,
    /// Sync may deliver an image after the plist that names it.
    pub(super) resources: Option<FileStamp>,
}

impl Stamp {
    pub fn modified(self) -> SystemTime {
        self.file.modified
    }

    /// The size of the file that a save rewrites.
    pub fn size(self) -> u64 {
        self.file.size
    }

    /// Whether the two are of one file, perhaps under two names.
    pub fn is_same_file(self, other: Self) -> bool {
        (self.file.inode, self.file.modified) == (other.file.inode, other.file.modified)
    }
}

/// The plist of a package at one moment.
#[derive(Clone)]
pub struct Contents {
    pub bytes: Vec<u8>,
    pub stamp: Stamp,
    pub container: Container,
}

#[derive(Clone, Debug)]
pub struct Package {
    pub path: PathBuf,
}

pub(super) type Archive = ZipArchive<BufReader<File>>;

impl Package {
    pub fn lock(&self) -> Result<Lock> {
        Lock::wait(&self.path)
    }

    pub fn exists(&self) -> bool {
        self.path.symlink_metadata().is_ok() || folder::icloud_stub(&self.path).exists()
    }

    pub(super) fn container(&self) -> Result<Container> {
        match fs::metadata(&self.path).doing("open", &self.path) {
            Ok(metadata) => Ok(if metadata.is_dir() { Container::Folder } else { Container::Zip }),
            Err(error) if error.is_not_found() && self.exists() => Err(Error::NotDownloaded),
            Err(error) => Err(error),
        }
    }

    /// The file that a save replaces.
    pub(super) fn file(&self, container: Container) -> PathBuf {
        match container {
            Container::Folder => self.path.join(CONTENTS),
            Container::Zip => self.path.clone(),
        }
    }

    pub(super) fn stamp_with(&self, file: &Metadata) -> Stamp {
        let resources = fs::metadata(self.path.join(RESOURCES)).ok();
        Stamp { file: FileStamp::of(file), resources: resources.as_ref().map(FileStamp::of) }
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
            own if is_evicted(&own) => Ok(Stamp { file: FileStamp::of(&own), resources: None }),
            _ => self.stamp(),
        }
    }

    pub fn is_evicted(&self) -> bool {
        cfg!(target_os = "macos") && fs::metadata(&self.path).is_ok_and(|own| is_dataless(&own))
    }

    /// Whether the file that a save replaces still has this stamp. Every request asks that, so it
    /// takes one system call for the usual container, and images are left out.
    pub fn has_file_of(&self, stamp: Stamp) -> bool {
        let file = fs::metadata(self.file(Container::Folder)).or_else(|_| fs::metadata(&self.path));
        file.is_ok_and(|file| FileStamp::of(&file) == stamp.file)
    }

    pub fn read(&self) -> Result<Contents> {
        let container = self.container()?;
        self.read_from(&self.file(container), container)
    }

    /// Reads a file that is, or was, the one that a save replaces.
    pub(super) fn read_from(&self, path: &Path, container: Container) -> Result<Contents> {
        let Some(file) = if_there(File::open(path).doing("read", path))? else {
            return Err(no_contents(self.path.join(NEXT_CONTENTS).exists()));
        };
        // Taken before reading, so that a write during the read shows as a change.
        let stamp = self.stamp_with(&file.metadata().doing("inspect", path)?);
        let bytes = match container {
            Container::Folder => read_capped(file, stamp.size(), path)?,
            Container::Zip => {
                let mut archive = self.archive_in(file)?;
                if archive.index_for_name(CONTENTS).is_none() {
                    return Err(no_contents(archive.index_for_name(NEXT_CONTENTS).is_some()));
                }
                self.unzip(&mut archive, CONTENTS)?
            }
        };
        Ok(Contents { bytes, stamp, container })
    }

    /// The size of each file but `contents.xml`. It refuses a zip that is unsafe to unpack.
    pub fn members(&self) -> Result<BTreeMap<String, u64>> {
        let mut members = BTreeMap::new();
        match self.container()? {
            Container::Folder => list_files(&self.path, "", &mut members)?,
            Container::Zip => {
                let mut archive = self.archive()?;
                for index in 0..archive.len() {
                    let member =
                        archive.by_index_raw(index).map_err(|error| self.zip_error(error))?;
                    let name = member.name().map_err(|error| self.zip_error(error))?.into_owned();
                    check_member_name(&name)?;
                    if !member.is_dir() {
                        members.insert(name, member.size());
                    }
                }
                // A backup unpacks everything.
                let packed = fs::metadata(&self.path).doing("inspect", &self.path)?.len();
                let unpacked = members.values().fold(0u64, |sum, size| sum.saturating_add(*size));
                if unpacked > MAX_MEMBER_BYTES + 2 * packed {
                    return Err(Error::TooLarge("the zip".into()));
                }
            }
        }
        members.remove(CONTENTS);
        Ok(members)
    }

    pub fn member(&self, name: &str) -> Result<Vec<u8>> {
        self.reader()?(name)
    }

    /// A function that reads members by name, for reading many.
    pub fn reader(&self) -> Result<impl FnMut(&str) -> Result<Vec<u8>>> {
        let mut archive =
            (self.container()? == Container::Zip).then(|| self.archive()).transpose()?;
        Ok(move |name: &str| {
            check_member_name(name)?;
            if let Some(archive) = &mut archive {
                return self.unzip(archive, name);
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

    pub(super) fn archive(&self) -> Result<Archive> {
        self.archive_in(File::open(&self.path).doing("read", &self.path)?)
    }

    pub(super) fn archive_in(&self, file: File) -> Result<Archive> {
        ZipArchive::new(BufReader::new(file)).map_err(|error| self.zip_error(error))
    }

    fn unzip(&self, archive: &mut Archive, name: &str) -> Result<Vec<u8>> {
        let member = archive.by_name(name).map_err(|error| self.zip_error(error))?;
        let size = member.size();
        read_capped(member, size, &self.path.join(name)).map_err(|error| match &error {
            Error::Io { cause, .. } if cause.raw_os_error().is_none() => {
                Error::Damaged(format!("{name}: {cause}"))
            }
            _ => error,
        })
    }

    pub(super) fn zip_error(&self, error: ZipError) -> Error {
        match error {
            ZipError::Io(cause) if cause.raw_os_error().is_some() => {
                Error::Io { action: "read or write", path: self.path.clone(), cause: cause.into() }
            }
            other => Error::Damaged(format!("it is cut short or is not a zip ({other})")),
        }
    }
}

#[cfg(target_os = "macos")]
fn is_dataless(metadata: &Metadata) -> bool {
    /// From `sys/stat.h`.
    const SF_DATALESS: u32 = 0x4000_0000;
    std::os::macos::fs::MetadataExt::st_flags(metadata) & SF_DATALESS != 0
}

#[cfg(not(target_os = "macos"))]
fn is_dataless(_: &Metadata) -> bool {
    false
}

fn no_contents(is_next: bool) -> Error {
    if is_next { Error::NextFormat } else { Error::Damaged(format!("it has no {CONTENTS}")) }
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
fn read_capped(source: impl Read, size: u64, path: &Path) -> Result<Vec<u8>> {
    let too_large =
        || Error::TooLarge(path.file_name().unwrap_or_default().to_string_lossy().into());
    if size > MAX_MEMBER_BYTES {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(size as usize + 1);
    source.take(MAX_MEMBER_BYTES + 1).read_to_end(&mut bytes).doing("read", path)?;
    if bytes.len() as u64 > MAX_MEMBER_BYTES { Err(too_large()) } else { Ok(bytes) }
}

/// Symlinks are left out: one could lead anywhere.
fn list_files(folder: &Path, prefix: &str, found: &mut BTreeMap<String, u64>) -> Result<()> {
    for entry in fs::read_dir(folder).doing("list", folder)? {
        let entry = entry.doing("list", folder)?;
        let (Ok(name), Ok(metadata)) = (entry.file_name().into_string(), entry.metadata()) else {
            continue;
        };
        if metadata.is_dir() {
            list_files(&entry.path(), &format!("{prefix}{name}/"), found)?;
        } else if metadata.is_file() && !name.starts_with(TEMPORARY) {
            found.insert(format!("{prefix}{name}"), metadata.len());
        }
    }
    Ok(())
}

#[cfg(test)]
#[test]
fn the_stamp_of_an_evicted_package_needs_nothing_in_it() {
    let folder = tempfile::tempdir().unwrap();
    let package = Package { path: folder.path().into() };
    assert!(package.stamp_unless(|_| true).is_ok() && package.stamp_unless(|_| false).is_err());
}
