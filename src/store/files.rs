//! Small durable steps on files.

use std::fs::{self, DirBuilder, File, Metadata, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, fchown};
use std::path::Path;

use rustix::fs::{Access, CWD, RenameFlags};

use super::error::{Doing, if_there};
use super::{Error, Result};

/// How the name of every temporary file and folder starts.
pub const TEMPORARY: &str = ".mindfs-tmp";
/// How that of the new version of a one-file map starts, and so that of the file which it displaces.
pub const REPLACEMENT: &str = ".mindfs-tmp-next";

pub fn parent(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// Flushes a file to its disk. macOS asks for a full flush, which network volumes do not offer.
pub fn sync(file: &File) -> io::Result<()> {
    or_plain_sync(file, file.sync_all())
}

pub fn sync_data(file: &File) -> io::Result<()> {
    or_plain_sync(file, file.sync_data())
}

fn or_plain_sync(file: &File, outcome: io::Result<()>) -> io::Result<()> {
    match outcome {
        Err(error) if error.raw_os_error() == Some(libc::ENOTSUP) => Ok(rustix::fs::fsync(file)?),
        other => other,
    }
}

pub fn sync_folder(path: &Path) -> Result<()> {
    File::open(path).and_then(|folder| sync(&folder)).doing("sync", path)
}

pub fn make_private_folders(path: &Path) -> Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path).doing("create", path)
}

/// Removes a file or a whole folder, if it is there.
pub fn remove(path: &Path) -> Result<()> {
    match if_there(fs::symlink_metadata(path).doing("inspect", path))? {
        None => Ok(()),
        Some(metadata) if metadata.is_dir() => fs::remove_dir_all(path).doing("remove", path),
        Some(_) => fs::remove_file(path).doing("remove", path),
    }
}

/// Creates a file in place of any left over under that name, with the owner and mode of `like`.
pub fn create(path: &Path, mode: u32, like: Option<&Metadata>) -> Result<File> {
    let open = || OpenOptions::new().read(true).write(true).create_new(true).mode(mode).open(path);
    let file = match open() {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
            remove(path).map(|()| open())?
        }
        other => other,
    }
    .doing("create", path)?;
    if let Some(like) = like {
        // Only root can give a file away, and only root needs to.
        let _ = fchown(&file, Some(like.uid()), Some(like.gid()));
        file.set_permissions(like.permissions()).doing("set the mode of", path)?;
    }
    Ok(file)
}

pub fn write_synced(path: &Path, mode: u32, bytes: &[u8]) -> Result<()> {
    let mut file = create(path, mode, None)?;
    file.write_all(bytes).and_then(|()| sync(&file)).doing("write", path)
}

/// Adds all of the bytes to a private file, or none of them. The caller keeps other writers away.
pub fn append(path: &Path, bytes: &[u8]) -> Result<()> {
    let mut file =
        File::options().append(true).create(true).mode(0o600).open(path).doing("write", path)?;
    let length = file.metadata().doing("inspect", path)?.len();
    file.write_all(bytes).inspect_err(|_| drop(file.set_len(length))).doing("write", path)
}

/// A folder that is not there is empty.
pub fn list(folder: &Path) -> Result<impl Iterator<Item = fs::DirEntry> + use<>> {
    Ok(if_there(fs::read_dir(folder).doing("list", folder))?.into_iter().flatten().flatten())
}

/// Gives `copy` the extended attributes of `original`, such as Finder's tags. One that the system
/// keeps to itself cannot be copied, and is no reason not to save.
pub fn copy_attributes(original: &File, copy: &File) {
    use xattr::FileExt;

    for name in original.list_xattr().into_iter().flatten() {
        let value = original.get_xattr(&name);
        let copied =
            value.and_then(|value| value.map_or(Ok(()), |value| copy.set_xattr(&name, &value)));
        copied.unwrap_or_else(|error| {
            log::info!("cannot keep the attribute {}: {error}", name.display())
        });
    }
}

/// Writes a file through `temporary`, so that it is whole or absent. The caller syncs the folder.
pub fn install(temporary: &Path, path: &Path, mode: u32, bytes: &[u8]) -> Result<()> {
    let installed = write_synced(temporary, mode, bytes)
        .and_then(|()| fs::rename(temporary, path).doing("replace", path));
    installed.inspect_err(|_| drop(remove(temporary)))
}

pub fn rename_new(from: &Path, to: &Path) -> Result<()> {
    match rustix::fs::renameat_with(CWD, from, CWD, to, RenameFlags::NOREPLACE) {
        // Some network filesystems lack the flag. There, looking first is the best that can be done.
        Err(rustix::io::Errno::INVAL | rustix::io::Errno::NOTSUP)
            if fs::symlink_metadata(to).is_err() =>
        {
            fs::rename(from, to).doing("create", to)
        }
        other => other.doing("create", to),
    }
}

/// Gives each of two files the other's name, and says whether the filesystem could.
pub fn exchange(one: &Path, other: &Path) -> Result<bool> {
    use rustix::io::Errno;
    match rustix::fs::renameat_with(CWD, one, CWD, other, RenameFlags::EXCHANGE) {
        Err(Errno::INVAL | Errno::NOTSUP | Errno::NOSYS) => Ok(false),
        outcome => outcome.map(|()| true).doing("replace", other),
    }
}

pub fn check_writable(path: &Path) -> Result<()> {
    rustix::fs::access(path, Access::WRITE_OK).doing("write to", path)
}

/// The size of a disk, and what is left of it, in bytes.
#[derive(Clone, Copy, Debug)]
pub struct Space {
    pub total: u64,
    pub free: u64,
}

pub fn space(path: &Path) -> Result<Space> {
    let disk = rustix::fs::statvfs(path).doing("measure the disk of", path)?;
    let free = if rustix::process::geteuid().is_root() { disk.f_bfree } else { disk.f_bavail };
    Ok(Space {
        total: disk.f_blocks.saturating_mul(disk.f_frsize),
        free: free.saturating_mul(disk.f_frsize),
    })
}

/// What a save may need beyond its own size: for the growth of a change, and to round to whole blocks.
pub const MARGIN: u64 = 16 << 10;

/// Refuses early what would later fail for want of permission or of space in this folder.
pub fn check_room(folder: &Path, bytes: u64) -> Result<()> {
    check_writable(folder)?;
    match space(folder)? {
        Space { total, free } if total > 0 && free < bytes => Err(Error::Full(folder.into())),
        _ => Ok(()),
    }
}
