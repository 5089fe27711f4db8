//! The lock that mindfs processes honour.
//!
//! It is an `flock` on the package (or history folder) itself, so it needs no file in the library,
//! holds between processes with different state folders, and ends with its process.
//!
//! Some network volumes have no lock that can be used. There, the lock on the map's history still keeps
//! apart the processes that share a state folder, and a save still notices one that came before it.

use std::fs::{self, File, TryLockError};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, Instant};

use super::error::Doing;
use super::{Error, Result};

const PATIENCE: Duration = Duration::from_secs(30);

/// Closing its file unlocks it. It has none on a volume without locks.
#[derive(Debug)]
pub struct Lock(Option<File>);

impl Lock {
    pub(super) fn wait(path: &Path) -> Result<Self> {
        Self::wait_for(path, PATIENCE)
    }

    pub(super) fn wait_for(path: &Path, patience: Duration) -> Result<Self> {
        let deadline = Instant::now() + patience;
        loop {
            match Self::attempt(path)? {
                Some(lock) => return Ok(lock),
                None if Instant::now() > deadline => return Err(Error::Locked(path.into())),
                None => std::thread::sleep(Duration::from_micros(500)),
            }
        }
    }

    pub(super) fn attempt(path: &Path) -> Result<Option<Self>> {
        let mut file = File::open(path).doing("open", path)?;
        if has_mandatory_locks(&file) {
            return Ok(Some(Self(None)));
        }
        let mut outcome = file.try_lock();
        // NFS locks a file only if it is open for writing. That is not tried first, because programs
        // that watch the file take the closing of such a file for a change.
        if has_errno(&outcome, &[libc::EBADF]) {
            outcome = match File::options().write(true).open(path) {
                Ok(writable) => {
                    file = writable;
                    file.try_lock()
                }
                // A file that cannot be written will only be read.
                Err(_) => file.try_lock_shared(),
            };
        }
        match outcome {
            Ok(()) => {}
            _ if has_errno(&outcome, &[libc::ENOLCK, libc::ENOTSUP]) => {
                return Ok(Some(Self(None)));
            }
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(error)) => return Err(error).doing("lock", path),
        }
        // It may have been replaced between opening and locking.
        let held = file.metadata().doing("inspect", path)?;
        let named = fs::metadata(path).doing("inspect", path)?;
        Ok((held.ino() == named.ino()).then_some(Self(Some(file))))
    }

    /// Whether it keeps other processes away.
    pub(super) fn is_held(&self) -> bool {
        self.0.is_some()
    }
}

fn has_errno(outcome: &Result<(), TryLockError>, errnos: &[i32]) -> bool {
    matches!(outcome, Err(TryLockError::Error(error))
        if error.raw_os_error().is_some_and(|errno| errnos.contains(&errno)))
}

/// On Linux's SMB client, a locked file cannot be read through any other descriptor, even by the
/// process that holds the lock. See "CIFS details" in flock(2).
#[cfg(target_os = "linux")]
fn has_mandatory_locks(file: &File) -> bool {
    /// `CIFS_SUPER_MAGIC` and `SMB2_SUPER_MAGIC`, from `linux/magic.h`.
    const SMB: [u32; 2] = [0xFF53_4D42, 0xFE53_4D42];
    rustix::fs::fstatfs(file).is_ok_and(|volume| SMB.contains(&(volume.f_type as u32)))
}

#[cfg(not(target_os = "linux"))]
fn has_mandatory_locks(_: &File) -> bool {
    false
}
