//! A scratch home with a library, and mounts of it that end on time whatever a test does.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use crate::fixture;

pub const MINDFS: &str = env!("CARGO_BIN_EXE_mindfs");
/// What [`fixture::sample`] holds.
pub const SHAPE: &str = "Main(A(A1 A2) B C)";
/// In seconds. A long soak needs more.
fn limit() -> Duration {
    Duration::from_secs(std::env::var("MINDFS_SOAK").map_or(240, |_| 3600))
}

const PRELUDE: &str = include_str!("../cases/prelude.sh");

/// Kills a process that outlives the limit. That also frees whatever waits on its mount.
pub struct Watchdog(#[expect(dead_code, reason = "dropping it calls the dog off")] Sender<()>);

impl Watchdog {
    pub fn on(child: &Child) -> Self {
        let (pid, (sender, receiver)) = (Pid::from_child(child), channel());
        std::thread::spawn(move || {
            (receiver.recv_timeout(limit()) == Err(RecvTimeoutError::Timeout))
                .then(|| kill_process(pid, Signal::KILL))
        });
        Self(sender)
    }
}

pub struct Home(tempfile::TempDir);

impl Home {
    /// Its library has the sample as the map `M`.
    pub fn new() -> Self {
        Self::with(fixture::Kind::Folder)
    }

    pub fn with(kind: fixture::Kind) -> Self {
        let home = Self(tempfile::tempdir().unwrap());
        // A Mac mounts only below a closed folder.
        if cfg!(target_os = "macos") {
            home.sh("chmod 700 .");
        }
        fixture::write(&home.package("M"), kind, fixture::sample(9));
        fs::write(home.path("pixel.png"), fixture::PNG).unwrap();
        home
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(name)
    }

    pub fn package(&self, name: &str) -> PathBuf {
        self.path(&format!("library/{name}.mindnode"))
    }

    pub fn shape(&self, name: &str) -> String {
        fixture::shape(&self.package(name))
    }

    pub fn note(&self, title: &str) -> String {
        fixture::stored_note(&self.package("M"), title)
    }

    /// A command that sees only this home, with `mindfs` on its path.
    pub fn command(&self, program: &str) -> Command {
        let path = format!(
            "{}:{}",
            Path::new(MINDFS).parent().unwrap().display(),
            std::env::var("PATH").unwrap()
        );
        let mut command = Command::new(program);
        command.env_clear().envs([
            ("PATH", path.as_str()),
            ("LC_ALL", "C.UTF-8"),
            ("MINDFS_LOG", "error"),
            ("SCRIPTS", concat!(env!("CARGO_MANIFEST_DIR"), "/scripts")),
        ]);
        command.envs([
            ("HOME", self.path("").components().collect()),
            ("MINDNODE_DOCS_DIR", self.path("library")),
            ("MINDFS_STATE_DIR", self.path("state")),
        ]);
        command.envs(
            std::env::vars()
                .filter(|(name, _)| ["MINDFS_HABITS", "MINDFS_BACKEND"].contains(&&**name)),
        );
        command.current_dir(self.path("")).stdin(Stdio::null());
        command
    }

    pub fn run(&self, script: &str) -> Output {
        let child = self
            .command("bash")
            .args(["-c", script])
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let _watchdog = Watchdog::on(&child);
        child.wait_with_output().unwrap()
    }

    /// Runs a script in which every command must succeed, and gives what it printed.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        let Output { status, stdout, stderr } = self.run(&format!("{PRELUDE}{script}"));
        let stdout = String::from_utf8_lossy(&stdout).into_owned();
        let stderr = String::from_utf8_lossy(&stderr);
        assert!(status.success() && !stderr.contains("panicked"), "{status}\n{stdout}{stderr}");
        stdout
    }

    pub fn mount(&self, flags: &[&str]) -> Mount<'_> {
        self.mount_at("mount", flags)
    }

    pub fn mount_at(&self, name: &str, flags: &[&str]) -> Mount<'_> {
        let mut command = self.command(MINDFS);
        command.arg("mount").arg(self.path(name)).args(flags);
        Mount::start(self, name, command)
    }
}

/// Clears what a script mounted in the background or a killed mount left, and fails the test if any
/// mount panicked.
impl Drop for Home {
    fn drop(&mut self) {
        let names = fs::read_dir(self.0.path()).into_iter().flatten().flatten();
        for name in names.map(|entry| entry.file_name().to_string_lossy().into_owned()) {
            if name == "MindMaps" || (name.starts_with("mount") && name != "mounts.log") {
                self.run(&format!("mindfs unmount --force '{name}'"));
            }
        }
        for log in ["mounts.log", "state/mount.log"] {
            let said = fs::read_to_string(self.path(log)).unwrap_or_default();
            eprint!("{said}");
            assert!(!said.contains("panicked") || std::thread::panicking(), "a mount panicked");
        }
    }
}

pub struct Mount<'a> {
    pub home: &'a Home,
    pub point: PathBuf,
    child: Child,
    _watchdog: Watchdog,
}

impl<'a> Mount<'a> {
    pub fn start(home: &'a Home, name: &str, mut command: Command) -> Self {
        let log = fs::File::options().append(true).create(true).open(home.path("mounts.log"));
        let mut child = command.stdout(Stdio::piped()).stderr(log.unwrap()).spawn().unwrap();
        let (said, _watchdog) =
            (BufReader::new(child.stdout.take().unwrap()), Watchdog::on(&child));
        let mount = Self { home, point: home.path(name), child, _watchdog };
        assert!(
            said.lines().any(|line| line.unwrap().starts_with("Mounted:")),
            "cannot mount; `mindfs doctor` tells why"
        );
        mount
    }

    /// As [`Home::sh`], from the root of the mount.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        self.home.sh(&format!("cd '{}'\n{script}", self.point.display()))
    }

    pub fn signal(&mut self, signal: Signal) -> ExitStatus {
        if self.child.try_wait().unwrap().is_none() {
            kill_process(Pid::from_child(&self.child), signal).unwrap();
        }
        self.child.wait().unwrap()
    }
}

impl Drop for Mount<'_> {
    fn drop(&mut self) {
        self.signal(Signal::TERM);
    }
}

/// The flags for a mount that tells the kernel what is stale, and for one that cannot.
pub const BOTH_WAYS: [&[&str]; 2] = [&[], &["--no-invalidation"]];

#[test]
fn the_checks_of_the_prelude_can_fail() {
    let home = Home::new();
    for check in
        ["is missing ''", "fails EPERM no-such-command", "fails EPERM true", "lacks x missing"]
    {
        assert!(!home.run(&format!("{PRELUDE}{check}")).status.success(), "{check}");
    }
}

#[test]
#[should_panic(expected = "a mount panicked")]
fn a_panic_in_a_mount_fails_its_test() {
    let home = Home::new();
    let mut command = home.command("bash");
    command.args(["-c", "echo 'thread panicked at' >&2; exec mindfs mount mount"]);
    Mount::start(&home, "mount", command);
}
