//! Which versions of macOS can mount, and what it takes on the older ones.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::Command;

use super::{Failure, Result, output};
use crate::fuse::Access;
use crate::vfs::Habits;

pub const NO_MOUNT: &str = "`mindfs ls|cat|write|mkdir|mv|rm|ln` work with no mount";

/// The numbers of a version such as `5.5.0`.
pub fn numbers(version: &str) -> Vec<u32> {
    version.split('.').map_while(|part| part.parse().ok()).collect()
}

/// What a program prints, if it can be run and succeeds.
pub fn ask(program: &str, arguments: &[&str]) -> Option<String> {
    let output = Command::new(program)
        .args(arguments)
        .output()
        .ok()
        .filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim().into())
}

/// The version of macOS. A Linux that is given a Mac's habits has one if it has a `sw_vers`.
pub fn version(habits: Habits) -> Option<String> {
    let asked = || ask("sw_vers", &["-productVersion"]);
    if cfg!(target_os = "macos") {
        Some(asked().unwrap_or_default())
    } else {
        (habits != Habits::LINUX).then(asked)?
    }
}

/// Refuses a version that cannot mount. For an older one that may try, it gives the warning.
pub fn check_version(
    version: &str,
    habits: Habits,
    allows_older: bool,
) -> Result<Option<&'static str>> {
    // The client has NFS 4.1 from 26, and FSKit exists from 15.4.
    let (oldest, risks) = match habits == Habits::NFS {
        true => (
            "26",
            "kernel panics are reported on macOS 26.5 with other NFSv4 servers, so save your work in every app first",
        ),
        false => (
            "15.4",
            "macFUSE cannot tell users apart there, so only the closed folder above the mount keeps others out; and a mount that dies is reported to hang whatever touches it",
        ),
    };
    let cause = format!("mounting needs macOS 27, and this is {version:?}");
    match numbers(version) {
        own if own >= vec![27] => Ok(None),
        own if own < numbers(oldest) => Err(Failure::new(
            cause,
            format_args!("{NO_MOUNT}; --allow-older-macos needs macOS {oldest} with this build"),
        )),
        _ if allows_older => Ok(Some(risks)),
        _ => Err(Failure::new(
            cause,
            format_args!(
                "{NO_MOUNT}; or upgrade macOS; or try --allow-older-macos, below a folder with mode 700"
            ),
        )),
    }
}

/// Refuses a mount that this system cannot make safely, and says whom the mount must answer.
pub fn check_may_mount(point: &Path, habits: Habits, allows_older: bool) -> Result<Access> {
    let Some(version) = version(habits) else { return Ok(Access::Owner) };
    let is_closed = |folder: &Path| {
        folder.metadata().is_ok_and(|own| {
            own.mode() & 0o011 == 0 && own.uid() == rustix::process::getuid().as_raw()
        })
    };
    let hint = "mount below a folder with mode 700, as in `mkdir -m 700 ~/Private; mindfs mount ~/Private/MindMaps`";
    match (check_version(&version, habits, allows_older)?, point.ancestors().skip(1).any(is_closed))
    {
        (Some(_), false) => {
            return Err(Failure::new(
                format_args!("other users could enter {}", point.display()),
                hint,
            ));
        }
        (Some(risks), true) => {
            output::note(format_args!("Warning: mindfs is untried on macOS {version}: {risks}."));
            return Ok(if habits == Habits::NFS { Access::Owner } else { Access::Anyone });
        }
        (None, false) => output::note(format_args!(
            "Other users of this Mac may be able to read what macOS has cached of the mount.\n  hint: {hint}"
        )),
        (None, true) => {}
    }
    Ok(Access::Owner)
}
