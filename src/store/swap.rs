//! Putting a new file in the place of a map's own, without losing a save that comes just before.
//!
//! No check before a rename can be the last word. So the two files are exchanged, and the one that
//! was displaced is looked at afterwards. If it is not the one that was read, it goes back.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::error::Doing;
use super::files::{self, parent, sync_folder};
use super::package::FileStamp;
use super::{Container, Contents, Error, Result};

/// Gives `new`, which is at `temporary`, the name `target`, if that is still the file of `old`.
/// Whatever stays at `temporary` after a failure is another program's.
pub fn swap_in(new: &File, old: &Contents, temporary: &Path, target: &Path) -> Result<()> {
    let swapped = swap(old, temporary, target);
    let inode = |metadata: io::Result<fs::Metadata>| metadata.ok().map(|metadata| metadata.ino());
    if swapped.is_ok() || inode(fs::metadata(temporary)) == inode(new.metadata()) {
        files::remove(temporary).unwrap_or_else(|error| log::warn!("{error}"));
    }
    swapped
}

fn swap(old: &Contents, temporary: &Path, target: &Path) -> Result<()> {
    let original = File::open(target).doing("read", target)?;
    if FileStamp::of(&original.metadata().doing("inspect", target)?) != old.stamp.file {
        return Err(Error::Overtaken);
    }
    if !files::exchange(temporary, target)? {
        return rename_over(original, temporary, target);
    }
    let outcome = match is_file_of(old, temporary).doing("read", temporary) {
        Ok(true) => sync_folder(parent(target)),
        Ok(false) => Err(Error::Overtaken),
        Err(error) => Err(error),
    };
    // The caller hears of a failure, so the disk should not show a success.
    outcome.inspect_err(|_| {
        let put_back = files::exchange(temporary, target).and_then(|_| sync_folder(parent(target)));
        put_back.unwrap_or_else(|error| log::error!("{error}"));
    })
}

/// The bytes count too, since a write in place within one tick of the clock leaves the stamp as it was.
fn is_file_of(old: &Contents, path: &Path) -> io::Result<bool> {
    let file = File::open(path)?;
    if !FileStamp::of(&file.metadata()?).is_of_same_content(old.stamp.file) {
        return Ok(false);
    }
    let (mut reader, mut rest) = (BufReader::with_capacity(1 << 16, file), &old.bytes[..]);
    while old.container != Container::Zip && !rest.is_empty() {
        let piece = reader.fill_buf()?;
        let length = piece.len();
        match rest.strip_prefix(piece).filter(|_| length > 0) {
            Some(after) => rest = after,
            None => return Ok(false),
        }
        reader.consume(length);
    }
    Ok(true)
}

/// For a filesystem that cannot exchange, where the check before is the best that can be done.
fn rename_over(mut original: File, temporary: &Path, target: &Path) -> Result<()> {
    fs::rename(temporary, target).doing("replace", target)?;
    sync_folder(parent(target)).inspect_err(|_| {
        let mut put_back = || {
            let metadata = original.metadata().doing("inspect", target)?;
            let mut copy = files::create(temporary, 0o600, Some(&metadata))?;
            io::copy(&mut original, &mut copy).doing("write", temporary)?;
            files::sync(&copy).and_then(|()| fs::rename(temporary, target)).doing("replace", target)
        };
        put_back().unwrap_or_else(|error| log::error!("{error}"));
    })
}
