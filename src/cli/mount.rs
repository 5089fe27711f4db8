//! `mindfs mount`.

use std::fs::{self, DirBuilder, File};
use std::io::{Read, Seek, SeekFrom};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use super::failure::Explain;
use super::running::{Running, default_mount_point};
use super::{Failure, Options, Result, allocator, macos, output};
use crate::fuse::mount_point::{self, Condition};
use crate::fuse::{self, Invalidation};
use crate::library::{Library, Policy, resolved};
use crate::transport::Transport;
use crate::vfs::{Caller, Habits, Mounted, Paths, Vfs};

const DOCTOR: &str = "run `mindfs doctor`; the commands ls, cat and write need no mount";
const POLL: Duration = Duration::from_millis(50);
/// How many polls go by between two looks at whether memory can be given back.
const POLLS_A_TRIM: usize = 10;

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
    /// Behave as with this back end [default: the one that this build mounts with]
    #[arg(long, hide = true, env = "MINDFS_HABITS", value_name = "linux|macfuse|nfs", value_parser = habits)]
    habits: Option<Habits>,
    /// This is the process that --background started
    #[arg(long, hide = true)]
    detached: bool,
}

pub fn habits(name: &str) -> Result<Habits, &'static str> {
    Habits::ALL
        .into_iter()
        .find(|habits| habits.name == name)
        .ok_or("it is not linux, macfuse or nfs")
}

/// Where to mount, and what to allow there.
#[derive(clap::Args)]
pub struct Place {
    /// An empty folder, created if missing [default: ~/MindMaps]
    mountpoint: Option<PathBuf>,
    /// Refuse every change
    #[arg(long)]
    read_only: bool,
    /// Allow adding, and setting tasks, but not rewriting, moving or deleting what was there
    #[arg(long, conflicts_with = "read_only")]
    append_only: bool,
    /// Try to mount on a macOS older than 27, below a folder that only you can enter
    #[arg(long)]
    allow_older_macos: bool,
}

impl Place {
    pub fn point(&self) -> Result<PathBuf> {
        default_mount_point(self.mountpoint.clone())
    }

    fn policy(&self) -> Policy {
        match (self.read_only, self.append_only) {
            (true, _) => Policy::ReadOnly,
            (_, true) => Policy::AppendOnly,
            _ => Policy::ReadWrite,
        }
    }

    /// The arguments that make another process mount the same.
    pub fn arguments(
        &self,
        options: &Options,
        library: &Library,
    ) -> Result<Vec<std::ffi::OsString>> {
        let mut arguments = vec!["mount".into(), self.point()?.into()];
        arguments.extend(options.arguments(library));
        let flags = [
            (self.read_only, "--read-only"),
            (self.append_only, "--append-only"),
            (self.allow_older_macos, "--allow-older-macos"),
        ];
        arguments
            .extend(flags.into_iter().filter(|(is_set, _)| *is_set).map(|(_, flag)| flag.into()));
        Ok(arguments)
    }
}

impl Mount {
    pub fn run(self, options: &Options) -> Result<()> {
        let library = options.open(self.place.policy())?;
        let given = self.place.point()?;
        let habits = self.habits.unwrap_or(fuse::NATIVE_HABITS);
        macos::version(habits)
            .map(|version| macos::check_version(&version, habits, self.place.allow_older_macos))
            .transpose()?;
        let point = prepare(&given, &library)?;
        let access = macos::check_may_mount(&point, habits, self.place.allow_older_macos)?;
        let announcement =
            format!("Library: {}\nMounted: {}", library.root().display(), given.display());
        if self.background {
            self.start_in_background(options, &library, &point)?;
            return output::line(format_args!(
                "{announcement}\nStop it with `mindfs unmount {}`.",
                shlex::try_quote(&given.to_string_lossy()).unwrap_or_default()
            ));
        }
        if self.detached {
            rustix::process::setsid()
                .explain("cannot leave the terminal", "mount without --background")?;
        }
        let must_stop = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM, SIGHUP] {
            signal_hook::flag::register(signal, must_stop.clone())
                .explain("cannot handle signals", DOCTOR)?;
        }
        let (root, state) = (library.root().into(), library.state_folder().into());
        let running = Running {
            library: root,
            state,
            history_cap: options.history_cap(),
            policy: library.policy(),
            pid: std::process::id(),
        };
        let _at_work = running.hold();
        let description = serde_json::to_string(&running)
            .explain("cannot describe the mount", "use paths in UTF-8")?;
        library.mend_on_sight();
        let vfs = Arc::new(Vfs::new(
            library,
            Mounted { paths: vec![given, point.clone()], description, habits },
        ));
        Paths(vfs.request(Caller::command())).finish_interrupted_saves();
        let transport = Arc::new(Transport::new(vfs.clone()));
        let invalidates = habits.takes_invalidation
            && fuse::NATIVE_HABITS.takes_invalidation
            && !self.no_invalidation;
        let invalidation = if invalidates { Invalidation::On } else { Invalidation::Off };
        let mount = fuse::Mount::new(&transport, &point, invalidation, access)
            .explain(format_args!("cannot mount {}", point.display()), DOCTOR)?;
        // Whether anyone reads this is no reason to stop serving.
        drop(output::line(format_args!("{announcement}\nStop it with Ctrl-C.")));
        let mut loaded = 0;
        for poll in (0..).take_while(|_| !mount.has_ended() && !must_stop.load(Ordering::Relaxed)) {
            std::thread::sleep(POLL);
            let now = if poll % POLLS_A_TRIM == 0 { vfs.nodes_in_memory() } else { loaded };
            if now < std::mem::replace(&mut loaded, now).saturating_sub(1000) {
                allocator::trim();
            }
        }
        let unmounted = mount.end();
        transport.close();
        vfs.library().finish();
        unmounted
            .explain(format_args!("cannot unmount {}", point.display()), "run `mindfs unmount`")
    }

    /// A new process rather than a fork: macFUSE's connection does not survive one.
    fn start_in_background(
        &self,
        options: &Options,
        library: &Library,
        point: &Path,
    ) -> Result<()> {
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
        while Running::at(point).is_none_or(|running| running.pid != child.id()) {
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
        Ok(())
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

/// Makes sure of an empty folder to mount on, and gives its real path.
fn prepare(given: &Path, library: &Library) -> Result<PathBuf> {
    let refuse = |cause: &str, hint: &str| {
        Err(Failure::new(format_args!("{} {cause}", given.display()), hint))
    };
    let cannot_use = format!("cannot use {}", given.display());
    match mount_point::condition(given).explain(&cannot_use, "name a folder")? {
        Condition::Dead => {
            mount_point::unmount(given, true)
                .explain(&cannot_use, "unmount it by hand with `umount -f`")?;
            output::note(format_args!(
                "Cleared a mount whose process had gone: {}",
                given.display()
            ));
        }
        Condition::Hung => {
            return refuse("is mounted and does not answer", "run `mindfs unmount --force`");
        }
        Condition::Mounted if Running::at(given).is_some() => {
            return refuse("is mounted already", "use it as it is, or run `mindfs unmount` first");
        }
        _ => {}
    }
    let point = resolved(given);
    for (what, other) in [("library", library.root()), ("state folder", library.state_folder())] {
        if point.starts_with(other) || other.starts_with(&point) {
            return refuse(
                &format!("overlaps the {what}, {}", other.display()),
                "mount somewhere else",
            );
        }
    }
    DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(&point)
        .explain(&cannot_use, "name a folder that you can write to")?;
    // Finder leaves this in any folder that it has shown.
    if fs::read_dir(&point)
        .explain(&cannot_use, "name a folder")?
        .flatten()
        .any(|entry| entry.file_name() != ".DS_Store")
    {
        return refuse("is not empty", "name an empty folder, or one that does not exist yet");
    }
    Ok(point)
}
