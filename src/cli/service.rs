//! `mindfs service`.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use etcetera::BaseStrategy;

use super::failure::Explain;
use super::mount::Place;
use super::{Failure, Options, Result, output};
use crate::library::{self, Policy, discovery};
use crate::views::service::{LABEL, launch_agent, systemd_unit};

const UNIT: &str = "mindfs.service";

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
    let library = options.open(Policy::ReadOnly)?;
    let program =
        std::env::current_exe().explain("cannot find this program", "run it by its full path")?;
    let words = std::iter::once(program.into())
        .chain(place.arguments(options, &library)?)
        .map(OsString::into_string);
    let words: Vec<_> = words
        .collect::<Result<_, _>>()
        .map_err(|word| Failure::new(format_args!("{word:?} is not UTF-8"), "use other paths"))?;
    let log = library.state_folder().join("mount.log");
    let definition = if cfg!(target_os = "macos") {
        launch_agent(&words, &log.to_string_lossy())
    } else {
        systemd_unit(&words)
    };
    let written = fs::create_dir_all(path.parent().unwrap_or(path))
        .and_then(|()| fs::write(path, definition));
    written.explain(format_args!("cannot write {}", path.display()), "check its permissions")?;
    output::line(format_args!("Library: {}\nWrote {}", library.root().display(), path.display()))?;
    if cfg!(target_os = "macos") {
        // It fails if there is no earlier one.
        drop(stop());
        return call("launchctl", &["bootstrap", &launchd_domain(), &path.to_string_lossy()]);
    }
    [&["daemon-reload"][..], &["enable", UNIT], &["restart", UNIT]]
        .into_iter()
        .try_for_each(systemctl)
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
