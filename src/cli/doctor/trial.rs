//! Real saves on a scratch mount, each checked against the document on disk.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use super::Report;
use super::trials::{PRELUDE, TRIALS};
use crate::cli::failure::Explain;
use crate::cli::mounting::backend::{self, Backend};
use crate::cli::running::Running;
use crate::cli::{Failure, Result};
use crate::vfs::Habits;

const LIMIT: Duration = Duration::from_secs(30);

struct Bench<'a> {
    folder: &'a Path,
    backend: Option<Backend>,
    habits: Option<Habits>,
}

impl Bench<'_> {
    /// Runs a script, and gives the first line that it printed.
    fn shell(&self, script: &str, node: &str, remedy: &str) -> Result<Option<String>> {
        let [printed, complaints] = ["printed", "complaints"].map(|name| self.folder.join(name));
        let run = || {
            let mut command = Command::new("sh");
            command
                .args(["-c", script])
                .current_dir(self.folder)
                .env("NODE", node)
                .envs(self.habits.map(|habits| ("MINDFS_HABITS", habits.name)))
                .envs(self.backend.map(|backend| ("MINDFS_BACKEND", backend.to_string())));
            command
                .env("MINDFS", std::env::current_exe()?)
                .env("LIBRARY", self.folder.join("library"))
                .env("MINDFS_STATE_DIR", self.folder.join("state"));
            let mut child = command
                .stdin(Stdio::null())
                .stdout(File::create(&printed)?)
                .stderr(File::create(&complaints)?)
                .spawn()?;
            let deadline = Instant::now() + LIMIT;
            loop {
                match child.try_wait()? {
                    None if Instant::now() > deadline => return child.kill().map(|()| None),
                    None => std::thread::sleep(Duration::from_millis(5)),
                    status => return Ok(status),
                }
            }
        };
        let first_line =
            |path: &Path| Some(fs::read_to_string(path).ok()?.lines().next()?.to_owned());
        match run().explain("cannot run sh", "check that the temporary folder can be written")? {
            Some(status) if status.success() => Ok(first_line(&printed)),
            Some(_) => Err(Failure::new(
                first_line(&complaints).as_deref().unwrap_or("it failed without a word"),
                remedy,
            )),
            None => Err(Failure::new("it did not finish", remedy)),
        }
    }
}

/// The mount ends with this, however the trials go.
impl Drop for Bench<'_> {
    fn drop(&mut self) {
        drop(self.shell(r#""$MINDFS" unmount mount || "$MINDFS" unmount --force mount"#, "", ""));
    }
}

pub fn run(
    report: &mut Report<'_>,
    backend: Option<Backend>,
    habits: Option<Habits>,
) -> Result<()> {
    let mut builder = tempfile::Builder::new();
    let folder = builder
        .prefix("mindfs-doctor-")
        .permissions(Permissions::from_mode(0o700))
        .tempdir()
        .explain("cannot make a temporary folder", "set TMPDIR")?;
    let bench = Bench { folder: folder.path(), backend, habits };
    let mount = r#"mkdir library && "$MINDFS" --library "$LIBRARY" mount mount --background"#;
    if report.outcome(
        "scratch mount",
        bench.shell(mount, "", &backend::remedy()).map(|_| "it answers".into()),
    )? {
        let chosen = Running::at(&folder.path().join("mount")).map(|running| running.backend);
        report.outcome("back end", Ok(chosen.unwrap_or_default()))?;
        for (index, trial) in TRIALS.iter().enumerate() {
            let outcome = bench.shell(
                &format!("cd mount\n{PRELUDE}{}", trial.script),
                &format!("n{index}"),
                &trial.remedy(),
            );
            report.outcome(
                trial.name,
                outcome.map(|detail| detail.unwrap_or_else(|| "works".into())),
            )?;
        }
    }
    Ok(())
}
