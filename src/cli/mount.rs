//! `mindfs mount`.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use super::failure::Explain;
use super::mounting::backend::{self, Backend};
use super::mounting::place::{self, Place};
use super::mounting::serving::{self, POLL, Stop};
use super::mounting::system;
use super::running::Running;
use super::{Failure, Options, Result, output};
use crate::fuse::Invalidation;
use crate::library::Library;
use crate::vfs::Habits;

const DOCTOR: &str = "run `mindfs doctor`; the commands ls, cat and write need no mount";

/// Show the library as a tree of folders and files
#[derive(clap::Args)]
pub struct Mount {
    #[command(flatten)]
    place: Place,
    /// Return once the mount answers, and leave it running
    #[arg(long)]
    background: bool,
    /// Let the kernel keep nothing, as on macOS
    #[arg(long, hide = true, env = "MINDFS_NO_INVALIDATION", value_parser = clap::builder::FalseyValueParser::new())]
    no_invalidation: bool,
    /// Have Linux's FUSE behave as this back end does
    #[arg(long, hide = true, env = "MINDFS_HABITS", value_name = "linux|macfuse|nfs|kext", value_parser = habits)]
    habits: Option<Habits>,
    /// This is the process that --background started
    #[arg(long, hide = true)]
    detached: bool,
    /// This is the process that launchd or systemd started
    #[arg(long, hide = true)]
    service: bool,
}

pub fn habits(name: &str) -> Result<Habits, &'static str> {
    let named = Habits::ALL.into_iter().find(|habits| habits.name == name);
    named.ok_or("it is not linux, macfuse, nfs or kext")
}

/// The lines that say what has been mounted. Only a Mac has a choice of back ends.
fn announcement(running: &Running, given: &Path) -> String {
    let backend = system::is_a_mac().then(|| format!("Back end: {}\n", running.backend));
    let (library, backend) = (running.library.display(), backend.unwrap_or_default());
    format!("Library: {library}\n{backend}Mounted: {}", given.display())
}

impl Mount {
    pub fn run(self, options: &Options) -> Result<()> {
        let library = options.open_to_serve(self.place.policy())?;
        let given = self.place.point()?;
        let point = place::prepare(&given, &library)?;
        if self.background {
            let running = self.start_in_background(options, &library, &point)?;
            return output::line(format_args!(
                "{}\nStop it with `mindfs unmount {}`.",
                announcement(&running, &given),
                shlex::try_quote(&given.to_string_lossy()).unwrap_or_default()
            ));
        }
        if self.detached {
            rustix::process::setsid()
                .explain("cannot leave the terminal", "mount without --background")?;
        }
        let stop = Stop::on_signals()?;
        let mut running = Running { is_service: self.service, ..Running::new(&library, options) };
        let _at_work = running.hold(&point);
        let (mut library, mut reasons) = (Some(library), Vec::new());
        for backend in Backend::candidates(self.place.backend) {
            if let Err(reason) = backend.check(self.place.backend.is_some()) {
                reasons.push(format!("{backend}: {reason}"));
                continue;
            }
            running.backend = match &reasons[..] {
                [] => backend.to_string(),
                reasons => format!("{backend} ({})", reasons.join("; ")),
            };
            let habits =
                self.habits.filter(|_| backend == Backend::Fuse).unwrap_or(backend.habits());
            let library =
                library.take().map_or_else(|| options.open_to_serve(self.place.policy()), Ok)?;
            let transport =
                serving::open_tree(library, &running, vec![given.clone(), point.clone()], habits)?;
            let invalidates = habits.takes_invalidation && !self.no_invalidation;
            let invalidation = if invalidates { Invalidation::On } else { Invalidation::Off };
            let served = backend.mount(&transport, &point, invalidation).map(|mount| {
                // Whether anyone reads this is no reason to stop serving.
                drop(output::line(format_args!(
                    "{}\nStop it with Ctrl-C.",
                    announcement(&running, &given)
                )));
                stop.wait(transport.vfs(), || mount.has_ended());
                mount.end()
            });
            serving::put_away(&transport);
            match served {
                Ok(unmounted) => {
                    let what = format_args!("cannot unmount {}", point.display());
                    return unmounted.explain(what, "run `mindfs unmount`");
                }
                Err(error) => {
                    reasons.push(format!("{backend}: {}", error.to_string().replace('\n', " ")))
                }
            }
        }
        Err(backend::none_could(&given, &reasons))
    }

    /// A new process rather than a fork: macFUSE's connection does not survive one.
    fn start_in_background(
        &self,
        options: &Options,
        library: &Library,
        point: &Path,
    ) -> Result<Running> {
        let log_path = library.state_folder().join("mount.log");
        let start = || {
            let mut log = File::options().append(true).create(true).mode(0o600).open(&log_path)?;
            let offset = log.seek(SeekFrom::End(0))?;
            let mut command = Command::new(std::env::current_exe()?);
            command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(log).current_dir("/");
            Ok::<_, std::io::Error>((command, offset))
        };
        let (mut command, offset) = start()
            .explain(format_args!("cannot write {}", log_path.display()), "pass another --state")?;
        command
            .args(self.place.arguments(options, library)?)
            .arg("--detached")
            .args(self.habits.iter().flat_map(|habits| ["--habits", habits.name]))
            .args(self.no_invalidation.then_some("--no-invalidation"));
        let mut child = command.spawn().explain("cannot start mindfs", DOCTOR)?;
        let deadline = Instant::now() + Duration::from_secs(60);
        loop {
            if let Some(running) = Running::at(point).filter(|running| running.pid == child.id()) {
                return Ok(running);
            }
            if Instant::now() > deadline {
                // On this it unmounts. Killed, it could leave a mount that hangs whoever touches it.
                _ = kill_process(Pid::from_child(&child), Signal::TERM);
                return Err(Failure::new("the mount did not answer", DOCTOR));
            }
            if !matches!(child.try_wait(), Ok(None)) {
                return Err(failure_in(&log_path, offset));
            }
            std::thread::sleep(POLL / 10);
        }
    }
}

/// Why another process did not mount, by what it wrote to its log after an offset.
pub fn failure_in(log: &Path, offset: u64) -> Failure {
    let mut said = String::new();
    drop(File::open(log).and_then(|mut log| {
        log.seek(SeekFrom::Start(offset)).and_then(|_| log.read_to_string(&mut said))
    }));
    let after = |start| said.lines().find_map(|line| line.strip_prefix(start));
    Failure::new(
        after("mindfs: ").unwrap_or("the mount did not answer"),
        after("  hint: ").unwrap_or(DOCTOR),
    )
}
