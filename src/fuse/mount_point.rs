//! Asking the system about a mount point, and unmounting one that this process does not serve.

use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use rustix::io::Errno;

/// How long a mount has to answer.
const PATIENCE: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Condition {
    Missing,
    Unmounted,
    Mounted,
    /// Its process has gone without unmounting.
    Dead,
    /// It does not answer. Over NFS, that is also how a dead one looks.
    Hung,
}

pub fn condition(path: &Path) -> io::Result<Condition> {
    let (answer, answered) = std::sync::mpsc::channel();
    let path = path.to_owned();
    let look = move || match rustix::fs::statvfs(&path) {
        // Unlike `stat`, this is never answered from a cache.
        Err(Errno::NOENT) => Ok(Condition::Missing),
        Err(Errno::NOTCONN | Errno::CONNABORTED | Errno::NXIO) => Ok(Condition::Dead),
        Err(errno) => Err(errno.into()),
        Ok(_) if path.metadata()?.dev() == path.join("..").metadata()?.dev() => {
            Ok(Condition::Unmounted)
        }
        Ok(_) => Ok(Condition::Mounted),
    };
    std::thread::Builder::new().spawn(move || answer.send(look()))?;
    answered.recv_timeout(PATIENCE).unwrap_or(Ok(Condition::Hung))
}

/// With `force`, it does not wait for the programs that are still in the mount.
pub fn unmount(path: &Path, force: bool) -> io::Result<()> {
    let (program, flags): (_, &[&str]) =
        match (cfg!(target_os = "macos"), rustix::process::geteuid().is_root(), force) {
            (true, _, true) => ("umount", &["-f"]),
            (true, _, false) | (false, true, false) => ("umount", &[]),
            (false, true, true) => ("umount", &["-l"]),
            (false, false, true) => ("fusermount3", &["-uz"]),
            (false, false, false) => ("fusermount3", &["-u"]),
        };
    // Being absolute, the path cannot be taken for an option.
    let output = Command::new(program).args(flags).arg(std::path::absolute(path)?).output()?;
    if output.status.success() {
        Ok(())
    } else {
        Err(io::Error::other(String::from_utf8_lossy(&output.stderr).trim().to_owned()))
    }
}
