//! Whether git has put a map's file in place.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::store::{Container, Contents, Package};

/// Whether the repository around a map has an object with the bytes of its file.
///
/// Git makes the object before it writes the file, also in a merge or a rebase. Its index and `HEAD`
/// change only afterwards, so they cannot be asked.
pub(super) fn has_file(package: &Package, contents: &Contents) -> bool {
    let Some(top) = package.path.ancestors().find(|folder| folder.join(".git").exists()) else {
        return false;
    };
    let has = |bytes: &[u8]| has_object(top, bytes) == Some(true);
    if contents.container == Container::Zip {
        return std::fs::read(&package.path).is_ok_and(|bytes| has(&bytes));
    }
    // Git may have converted the line ends of a text.
    let text = str::from_utf8(&contents.bytes).ok().filter(|text| text.contains("\r\n"));
    has(&contents.bytes) || text.is_some_and(|text| has(text.replace("\r\n", "\n").as_bytes()))
}

/// Neither command runs a filter or a hook that the repository names.
fn has_object(top: &Path, bytes: &[u8]) -> Option<bool> {
    let git = |arguments: &[&str]| {
        let mut command = Command::new("git");
        command
            .current_dir(top)
            .args(["-c", "core.fsmonitor=false", "-c", "protocol.allow=never"])
            .args(arguments);
        command.env_remove("GIT_DIR").env("GIT_NO_LAZY_FETCH", "1");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()
    };
    let mut hashing = git(&["hash-object", "--no-filters", "--stdin"])?;
    let written = hashing.stdin.take()?.write_all(bytes);
    let name = String::from_utf8(hashing.wait_with_output().ok()?.stdout).ok()?;
    written.ok()?;
    Some(git(&["cat-file", "-e", name.trim()])?.wait().ok()?.success())
}
