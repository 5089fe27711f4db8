//! Whether git has put a map's file in place.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::SystemTime;

use jiff::Timestamp;

use crate::store::{Container, Contents, Package};

/// The repository that a map's file is in.
pub(super) struct Repository {
    top: PathBuf,
    /// From the top.
    file: PathBuf,
    /// The bytes of a version are not those of the file.
    is_packed: bool,
}

impl Repository {
    pub fn around(package: &Package, container: Container) -> Option<Self> {
        let top = package.path.ancestors().find(|folder| folder.join(".git").exists())?;
        let is_packed = container == Container::Zip || package.shape.pieces.is_some();
        Some(Self {
            top: top.into(),
            is_packed,
            file: package.latest_file(container).strip_prefix(top).ok()?.into(),
        })
    }

    /// Whether git had an object with the bytes of the file before that was written.
    ///
    /// Git makes the object first, also in a merge or a rebase. Its index and `HEAD` change only after
    /// the file, so a mount that sees the file cannot ask those.
    pub fn has_written(&self, contents: &Contents) -> bool {
        let had = |bytes: &[u8]| self.had_object(bytes, contents.stamp.modified()) == Some(true);
        if self.is_packed {
            return std::fs::read(self.top.join(&self.file)).is_ok_and(|bytes| had(&bytes));
        }
        // Git may have converted the line ends of a text.
        let text = str::from_utf8(&contents.bytes).ok().filter(|text| text.contains("\r\n"));
        had(&contents.bytes) || text.is_some_and(|text| had(text.replace("\r\n", "\n").as_bytes()))
    }

    /// Whether anything but a commit has given `HEAD` another version of the file since then. An app
    /// may have edited what was checked out before mindfs saw it.
    pub fn has_switched_since(&self, time: Timestamp) -> bool {
        let reflog =
            ["reflog", "-n", "200", "--no-show-signature", "--date=unix", "--format=%gd %H %gs"];
        let reflog = self.run(&reflog, &[]).unwrap_or_default();
        let moves: Vec<_> = reflog.lines().filter_map(Move::read).collect();
        let version = |commit: &str| {
            self.run(&["rev-parse", &format!("{commit}:{}", self.file.display())], &[])
        };
        let recent = moves.windows(2).take_while(|pair| pair[0].second >= time.as_second());
        recent
            .filter(|pair| !pair[0].is_a_commit)
            .any(|pair| version(pair[0].to) != version(pair[1].to))
    }

    fn had_object(&self, bytes: &[u8], time: SystemTime) -> Option<bool> {
        let name = self.run(&["hash-object", "--no-filters", "--stdin"], bytes)?;
        self.run(&["cat-file", "-e", &name], &[])?;
        // An object that `git add` has just made is a file of its own, and not yet in a pack.
        let (folder, rest) = name.split_at_checked(2)?;
        let loose =
            self.run(&["rev-parse", "--git-path", &format!("objects/{folder}/{rest}")], &[])?;
        Some(made(&self.top.join(loose)).is_none_or(|made| made <= time))
    }

    /// What git prints, unless it fails. None of these commands runs a filter or a hook that the repository names.
    fn run(&self, arguments: &[&str], input: &[u8]) -> Option<String> {
        let mut git = Command::new("git");
        git.current_dir(&self.top)
            .args(["-c", "core.fsmonitor=false", "-c", "protocol.allow=never"])
            .args(arguments);
        git.env_remove("GIT_DIR").env("GIT_NO_LAZY_FETCH", "1");
        let mut git =
            git.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
        let written = git.stdin.take()?.write_all(input);
        let output = git
            .wait_with_output()
            .ok()
            .filter(|output| written.is_ok() && output.status.success())?;
        Some(String::from_utf8_lossy(&output.stdout).trim_end().into())
    }
}

fn made(file: &Path) -> Option<SystemTime> {
    file.metadata().and_then(|own| own.created().or_else(|_| own.modified())).ok()
}

/// A line of the reflog, such as `HEAD@{1800000000} COMMIT checkout: moving from one to two`.
struct Move<'a> {
    second: i64,
    to: &'a str,
    is_a_commit: bool,
}

impl<'a> Move<'a> {
    fn read(line: &'a str) -> Option<Self> {
        let (second, rest) = line.split_once('{')?.1.split_once("} ")?;
        let (to, reason) = rest.split_once(' ')?;
        Some(Self { second: second.parse().ok()?, to, is_a_commit: reason.starts_with("commit") })
    }
}
