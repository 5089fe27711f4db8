//! `mindfs service`.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use etcetera::BaseStrategy;

use super::failure::Explain;
use super::mount;
use super::mounting::place::Place;
use super::running::Running;
use super::{Failure, Options, Result, output};
use crate::library::{self, Policy, discovery};
use crate::transport::own_umask;
use crate::views::service::{LABEL, launch_agent, systemd_unit};

const UNIT: &str = "mindfs.service";
/// How long launchd or systemd has to end a job, and a new one to mount.
const PATIENCE: Duration = Duration::from_secs(30);

/// Mount at every login, through launchd or the user's systemd
#[derive(clap::Args)]
pub struct Service {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Mount now and at every login, with these options
    Install(Place),
    /// Unmount, and stop mounting at login
    Remove,
}

impl Service {
    pub fn run(self, options: &Options) -> Result<()> {
        let path = definition_path()?;
        match self.action {
            Action::Install(place) => install(options, &place, &path),
            Action::Remove => remove(&path),
        }
    }
}

fn definition_path() -> Result<PathBuf> {
    if cfg!(target_os = "macos") {
        return Ok(discovery::home()?.join(format!("Library/LaunchAgents/{LABEL}.plist")));
    }
    Ok(etcetera::choose_base_strategy()
        .map_err(|_| library::Error::NoHome)?
        .config_dir()
        .join("systemd/user")
        .join(UNIT))
}

fn install(options: &Options, place: &Place, path: &Path) -> Result<()> {
    let (library, point) = (options.open(Policy::ReadOnly)?, place.point()?);
    let earlier = Running::at(&point);
    if earlier.as_ref().is_some_and(|running| !running.is_service) {
        return Err(Failure::new(
            format_args!("{} is mounted already, and not by the service", point.display()),
            "run `mindfs unmount` first",
        ));
    }
    let is_new =
        |running: Running| earlier.as_ref().is_none_or(|earlier| earlier.pid != running.pid);
    let is_mounted =
        || Running::at(&point).filter(|running| running.is_service).is_some_and(is_new);
    let program =
        std::env::current_exe().explain("cannot find this program", "run it by its full path")?;
    let words = std::iter::once(program.into())
        .chain(place.arguments(options, &library)?)
        .chain(["--service".into()])
        .map(OsString::into_string);
    let words: Vec<_> = words
        .collect::<Result<_, _>>()
        .map_err(|word| Failure::new(format_args!("{word:?} is not UTF-8"), "use other paths"))?;
    let log = library.state_folder().join("mount.log");
    let definition = if cfg!(target_os = "macos") {
        launch_agent(&words, &log.to_string_lossy(), own_umask())
    } else {
        systemd_unit(&words, own_umask())
    };
    let written = fs::create_dir_all(path.parent().unwrap_or(path))
        .and_then(|()| fs::write(path, definition));
    written.explain(format_args!("cannot write {}", path.display()), "check its permissions")?;
    output::line(format_args!("Library: {}\nWrote {}", library.root().display(), path.display()))?;
    if cfg!(target_os = "macos") {
        let since = fs::metadata(&log).map_or(0, |log| log.len());
        let launchctl = |arguments: &[&str]| call("launchctl", arguments);
        let has_mounted = start_agent(path, launchctl, is_mounted, PATIENCE)?;
        return has_mounted.then_some(()).ok_or_else(|| mount::failure_in(&log, since));
    }
    [&["daemon-reload"][..], &["enable", UNIT], &["restart", UNIT]]
        .into_iter()
        .try_for_each(systemctl)?;
    comes_true(PATIENCE, || is_mounted() || systemctl(&["is-active", UNIT]).is_err());
    is_mounted().then_some(()).ok_or_else(|| {
        Failure::new(
            "the service did not mount",
            format_args!("`journalctl --user -u {UNIT}` says why"),
        )
    })
}

/// Starts the agent in place of any earlier one, and says whether it has mounted in time.
fn start_agent(
    path: &Path,
    mut launchctl: impl FnMut(&[&str]) -> Result<()>,
    is_mounted: impl Fn() -> bool,
    patience: Duration,
) -> Result<bool> {
    let (domain, job) = (launchd_domain(), format!("{}/{LABEL}", launchd_domain()));
    // It fails if there is no earlier one, and otherwise returns before that has gone.
    drop(launchctl(&["bootout", &job]));
    comes_true(patience, || launchctl(&["print", &job]).is_err());
    launchctl(&["bootstrap", &domain, &path.to_string_lossy()])?;
    Ok(comes_true(patience, is_mounted))
}

fn comes_true(patience: Duration, mut test: impl FnMut() -> bool) -> bool {
    let deadline = Instant::now() + patience;
    while !test() {
        if Instant::now() > deadline {
            return false;
        }
        std::thread::sleep(patience / 300);
    }
    true
}

fn remove(path: &Path) -> Result<()> {
    if !path.exists() {
        return output::line("No service is installed.");
    }
    if let Err(Failure::Refused { cause, .. }) = stop() {
        output::note(format_args!("It may not have been running: {cause}"));
    }
    fs::remove_file(path)
        .explain(format_args!("cannot remove {}", path.display()), "remove it by hand")?;
    output::line(format_args!("Removed {}", path.display()))
}

fn stop() -> Result<()> {
    if cfg!(target_os = "macos") {
        call("launchctl", &["bootout", &format!("{}/{LABEL}", launchd_domain())])
    } else {
        systemctl(&["disable", "--now", UNIT])
    }
}

fn launchd_domain() -> String {
    format!("gui/{}", rustix::process::getuid().as_raw())
}

fn systemctl(arguments: &[&str]) -> Result<()> {
    call("systemctl", &[&["--user"], arguments].concat())
}

fn call(program: &str, arguments: &[&str]) -> Result<()> {
    let what = format!("`{program} {}` failed", arguments.join(" "));
    let hint = "run this again from a login session, or use `mindfs mount --background`";
    let output = Command::new(program).args(arguments).output().explain(&what, hint)?;
    output
        .status
        .success()
        .then_some(())
        .ok_or_else(|| String::from_utf8_lossy(&output.stderr).trim().to_owned())
        .explain(what, hint)
}

#[cfg(test)]
#[test]
fn an_agent_is_started_only_once_the_earlier_one_has_gone_and_must_then_mount() {
    for mounts in [true, false] {
        let mut looks_until_gone = 3;
        let launchctl = |arguments: &[&str]| {
            looks_until_gone -= i32::from(arguments[0] == "print");
            let works = (arguments[0] == "bootstrap") == (looks_until_gone == 0);
            works.then_some(()).ok_or_else(|| Failure::new("Bootstrap failed: 5", ""))
        };
        let started =
            start_agent("agent.plist".as_ref(), launchctl, || mounts, Duration::from_secs(1));
        assert_eq!(started.unwrap(), mounts);
    }
}
