//! Whether this system can mount.

use std::path::Path;

use crate::cli::failure::Explain;
use crate::cli::macos::{self, NO_MOUNT, ask, numbers};
use crate::cli::{Failure, Result};
use crate::fuse::NATIVE_HABITS;
use crate::vfs::Habits;

pub fn system(habits: Habits, allows_older: bool) -> Result<String> {
    let uname = rustix::system::uname();
    let machine = uname.machine().to_string_lossy();
    match macos::version(habits) {
        Some(version) => macos::check_version(&version, habits, allows_older)
            .map(|_| format!("macOS {version}, {machine}")),
        None => Ok(format!("Linux {}, {machine}", uname.release().to_string_lossy())),
    }
}

pub fn fuse() -> Result<String> {
    match NATIVE_HABITS {
        Habits::NFS => {
            Ok("this build uses the system's NFS client, and needs nothing installed".into())
        }
        Habits::MACFUSE => macfuse(),
        _ => device(),
    }
}

fn macfuse() -> Result<String> {
    let remedy = format!(
        "install macFUSE 5.5 or later (`brew install --cask macfuse`), or build with `--features macos-nfs`; until then, {NO_MOUNT}"
    );
    match ask(
        "defaults",
        &["read", "/Library/Filesystems/macfuse.fs/Contents/Info", "CFBundleVersion"],
    ) {
        None => Err(Failure::new("macFUSE is not installed", remedy)),
        Some(version) if numbers(&version) < vec![5, 5] => {
            Err(Failure::new(format_args!("macFUSE {version} is too old"), remedy))
        }
        Some(version) => Ok(format!("macFUSE {version}")),
    }
}

fn device() -> Result<String> {
    let remedy =
        format!("run `modprobe fuse`, or give the container /dev/fuse; until then, {NO_MOUNT}");
    std::fs::File::options()
        .read(true)
        .write(true)
        .open(Path::new("/dev/fuse"))
        .explain("cannot open /dev/fuse", &remedy)?;
    if !rustix::process::geteuid().is_root() && ask("fusermount3", &["--version"]).is_none() {
        return Err(Failure::new(
            "fusermount3 is missing",
            format_args!("install the package fuse3; until then, {NO_MOUNT}"),
        ));
    }
    Ok("/dev/fuse can be opened".into())
}
