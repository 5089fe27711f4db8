//! Asking the system about a mount point, and unmounting one that this process does not serve.

use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use rustix::io::Errno;
use rustix::process::{Pid, Signal, kill_process};

/// How long a mount has to answer.
pub const PATIENCE: Duration = Duration::from_secs(3);
/// How long `umount` may take. On a dead macFUSE mount it is reported never to return.
const UNMOUNT_PATIENCE: Duration = Duration::from_secs(10);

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

/// Runs `work` on a thread of its own, and leaves it there if it takes longer than the limit.
pub fn within<T: Send + 'static>(
    limit: Duration,
    work: impl FnOnce() -> T + Send + 'static,
) -> io::Result<T> {
    let (answer, answered) = std::sync::mpsc::channel();
    std::thread::Builder::new().spawn(move || answer.send(work()))?;
    answered
        .recv_timeout(limit)
        .map_err(|_| io::Error::new(io::ErrorKind::TimedOut, "it does not answer"))
}

pub fn condition(path: &Path) -> io::Result<Condition> {
    let path = path.to_owned();
    // Linux may answer `stat` from its cache, and the NFS client `statvfs`. None has this name there.
    let look_up =
        |path: &Path| match rustix::fs::lstat(path.join(format!(".{}", uuid::Uuid::new_v4()))) {
            Err(Errno::NOENT | Errno::ACCESS | Errno::NOTDIR) => Ok(()),
            other => other.map(drop),
        };
    let look = move || match rustix::fs::statvfs(&path).and_then(|_| look_up(&path)) {
        Err(Errno::NOENT) => Ok(Condition::Missing),
        Err(Errno::NOTCONN | Errno::CONNABORTED | Errno::NXIO) => Ok(Condition::Dead),
        Err(Errno::TIMEDOUT) => Ok(Condition::Hung),
        Err(errno) => Err(errno.into()),
        Ok(()) if path.metadata()?.dev() == path.join("..").metadata()?.dev() => {
            Ok(Condition::Unmounted)
        }
        Ok(()) => Ok(Condition::Mounted),
    };
    within(PATIENCE, look).unwrap_or(Ok(Condition::Hung))
}

/// With `force`, it does not wait for the programs that are still in the mount.
pub fn unmount(path: &Path, force: bool) -> io::Result<()> {
    let (program, flags): (_, &[&str]) =
        match (cfg!(target_os = "macos"), rustix::process::geteuid().is_root(), force) {
            (true, _, true) => ("umount", &["-f"]),
            (true, _, false) | (false, true, false) => ("umount", &[]),
            (false, true, true) => ("umount", &["-lc"]),
            (false, false, true) => ("fusermount3", &["-uz"]),
            (false, false, false) => ("fusermount3", &["-u"]),
        };
    // Being absolute, the path cannot be taken for an option.
    run(Command::new(program).args(flags).arg(std::path::absolute(path)?), UNMOUNT_PATIENCE)
}

/// Runs a program that mounts or unmounts, and ends it if it takes too long. A failure has its complaint.
pub fn run(command: &mut Command, patience: Duration) -> io::Result<()> {
    let program = command.get_program().to_string_lossy().into_owned();
    let child = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn();
    let child =
        child.map_err(|error| io::Error::other(format!("cannot run `{program}`: {error}")))?;
    let pid = Pid::from_child(&child);
    let output = within(patience, || child.wait_with_output()).map_err(|_| {
        _ = kill_process(pid, Signal::KILL);
        io::Error::other(format!("`{program}` did not finish in {} s", patience.as_secs()))
    })??;
    if output.status.success() {
        Ok(())
    } else {
        Err(io::Error::other(String::from_utf8_lossy(&output.stderr).trim().to_owned()))
    }
}
