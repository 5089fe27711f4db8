//! Asking the system what it is and what it has.

use std::path::{Path, PathBuf};
use std::process::Command;

/// For tests on Linux: a folder that stands for the root of a Mac, with stand-ins for its programs.
const PRETENDED_ROOT: &str = "MINDFS_MAC_ROOT";

pub fn is_a_mac() -> bool {
    cfg!(target_os = "macos") || std::env::var_os(PRETENDED_ROOT).is_some()
}

/// A file of macOS, by its path from the root.
pub fn path(below_root: &str) -> PathBuf {
    std::env::var_os(PRETENDED_ROOT).map_or_else(|| "/".into(), PathBuf::from).join(below_root)
}

/// The numbers of a version such as `5.5.0`.
pub fn numbers(version: &str) -> Vec<u32> {
    version.split('.').map_while(|part| part.parse().ok()).collect()
}

/// What a program prints, if it can be run and succeeds.
pub fn ask(program: impl AsRef<Path>, arguments: &[&str]) -> Option<String> {
    let output = Command::new(program.as_ref()).args(arguments).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().into())
}

pub fn macos_version() -> String {
    ask(path("usr/bin/sw_vers"), &["-productVersion"]).unwrap_or_default()
}
