//! The lock that mindfs processes honour.
//!
//! It is an `flock` on the package (or history folder) itself, so it needs no file in the library,
//! holds between processes with different state folders, and ends with its process.

use std::fs::{self, File, TryLockError};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, Instant};

use super::error::Doing;
use super::{Error, Result};

const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Debug)]
pub struct Lock(#[expect(dead_code, reason = "closing it unlocks")] File);

impl Lock {
    pub(super) fn wait(path: &Path) -> Result<Self> {
        let deadline = Instant::now() + PATIENCE;
        loop {
            match Self::attempt(path)? {
                Some(lock) => return Ok(lock),
                None if Instant::now() > deadline => return Err(Error::Locked(path.into())),
                None => std::thread::sleep(Duration::from_micros(500)),
            }
        }
    }

    pub(super) fn attempt(path: &Path) -> Result<Option<Self>> {
        let file = File::open(path).doing("open", path)?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(error)) => return Err(error).doing("lock", path),
        }
        // It may have been replaced between opening and locking.
        let (held, named) =
            (file.metadata().doing("inspect", path)?, fs::metadata(path).doing("inspect", path)?);
        Ok((held.ino() == named.ino()).then_some(Self(file)))
    }
}
