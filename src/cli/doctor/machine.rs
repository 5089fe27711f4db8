//! Whether this system can mount.

use std::path::Path;
use std::process::Command;

use crate::cli::failure::Explain;
use crate::cli::{Failure, Result};

const NO_MOUNT: &str = "until then, `mindfs ls|cat|write|mkdir|mv|rm|ln` work with no mount";

/// The numbers of a version such as `5.5.0`.
fn numbers(version: &str) -> Vec<u32> {
    version.split('.').map_while(|part| part.parse().ok()).collect()
}

fn ask(program: &str, arguments: &[&str]) -> Option<String> {
    let output = Command::new(program)
        .args(arguments)
        .output()
        .ok()
        .filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim().into())
}

pub fn system() -> Result<String> {
    if !cfg!(target_os = "macos") {
        return Ok(format!("Linux {}", rustix::system::uname().release().to_string_lossy()));
    }
    let version = ask("sw_vers", &["-productVersion"]).unwrap_or_default();
    if numbers(&version) < vec![27] {
        return Err(Failure::new(
            format_args!("mounting needs macOS 27, and this is {version:?}"),
            format_args!("upgrade macOS; {NO_MOUNT}"),
        ));
    }
    Ok(format!("macOS {version}"))
}

pub fn fuse() -> Result<String> {
    match (cfg!(target_os = "macos"), cfg!(feature = "macos-nfs")) {
        (true, true) => {
            Ok("this build uses the system's NFS client, and needs nothing installed".into())
        }
        (true, false) => macfuse(),
        (false, _) => device(),
    }
}

fn macfuse() -> Result<String> {
    let remedy = format!(
        "install macFUSE 5.5 or later (`brew install --cask macfuse`), or build with `--features macos-nfs`; {NO_MOUNT}"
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
    let remedy = format!("run `modprobe fuse`, or give the container /dev/fuse; {NO_MOUNT}");
    std::fs::File::options()
        .read(true)
        .write(true)
        .open(Path::new("/dev/fuse"))
        .explain("cannot open /dev/fuse", &remedy)?;
    if !rustix::process::geteuid().is_root() && ask("fusermount3", &["--version"]).is_none() {
        return Err(Failure::new(
            "fusermount3 is missing",
            format_args!("install the package fuse3; {NO_MOUNT}"),
        ));
    }
    Ok("/dev/fuse can be opened".into())
}
