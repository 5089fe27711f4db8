//! The mount point, and the options that go with it.

use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use super::backend::Backend;
use super::{nfs_mount, private, system};
use crate::cli::failure::Explain;
use crate::cli::running::{Running, default_mount_point};
use crate::cli::{Failure, Options, Result, output};
use crate::library::{Library, Policy, resolved};
use crate::nfs;
use crate::transport::mount_point::{self, Condition};

/// Where to mount, and what to allow there.
#[derive(clap::Args)]
pub struct Place {
    /// An empty folder, created if missing [default: ~/MindMaps]
    mountpoint: Option<PathBuf>,
    #[command(flatten)]
    allowed: Allowed,
    /// How to mount on a Mac [default: the first of these that can]
    #[arg(long, env = "MINDFS_BACKEND")]
    pub backend: Option<Backend>,
}

/// What a mount allows.
#[derive(clap::Args)]
pub struct Allowed {
    /// Refuse every change
    #[arg(long)]
    read_only: bool,
    /// Allow adding, and setting tasks, but not rewriting, moving or deleting what was there
    #[arg(long, conflicts_with = "read_only")]
    append_only: bool,
}

impl Allowed {
    pub fn policy(&self) -> Policy {
        match (self.read_only, self.append_only) {
            (true, _) => Policy::ReadOnly,
            (_, true) => Policy::AppendOnly,
            _ => Policy::ReadWrite,
        }
    }
}

impl Place {
    pub fn point(&self) -> Result<PathBuf> {
        default_mount_point(self.mountpoint.clone())
    }

    pub fn policy(&self) -> Policy {
        self.allowed.policy()
    }

    /// The arguments that make another process mount the same.
    pub fn arguments(
        &self,
        options: &Options,
        library: &Library,
    ) -> Result<Vec<std::ffi::OsString>> {
        let mut arguments = vec!["mount".into(), self.point()?.into()];
        arguments.extend(options.arguments(library));
        let flags =
            [(self.allowed.read_only, "--read-only"), (self.allowed.append_only, "--append-only")];
        arguments
            .extend(flags.into_iter().filter(|(is_set, _)| *is_set).map(|(_, flag)| flag.into()));
        arguments.extend(self.backend.map(|backend| format!("--backend={backend}").into()));
        Ok(arguments)
    }
}

/// The real path of a mount point, found without looking into a mount that may not answer.
pub fn real_path(given: &Path) -> PathBuf {
    let above = |path: &Path| match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => resolved(parent).join(name),
        _ => resolved(path),
    };
    let path = above(given);
    // An NFS client would ask its server what the mount point is, and the folder above need not be asked.
    let is_a_link = |entry: fs::DirEntry| {
        entry.path() == path && entry.file_type().is_ok_and(|kind| kind.is_symlink())
    };
    let is_a_link = path
        .parent()
        .and_then(|parent| fs::read_dir(parent).ok())
        .is_some_and(|entries| entries.flatten().any(is_a_link));
    match is_a_link.then(|| fs::read_link(&path)) {
        Some(Ok(target)) => above(&path.with_file_name("").join(target)),
        _ => path,
    }
}

/// Makes sure of an empty folder to mount on, and gives its real path.
pub fn prepare(given: &Path, library: &Library) -> Result<PathBuf> {
    let refuse = |cause: &str, hint: &str| {
        Err(Failure::new(format_args!("{} {cause}", given.display()), hint))
    };
    let cannot_use = format!("cannot use {}", given.display());
    let real = real_path(given);
    let note_cleared = || {
        output::note(format_args!("Cleared a mount whose process had gone: {}", given.display()))
    };
    nfs_mount::clear_dead(&real).then(note_cleared);
    match mount_point::condition(&real).explain(&cannot_use, "name a folder")? {
        Condition::Dead => {
            mount_point::unmount(&real, true)
                .explain(&cannot_use, "unmount it by hand with `umount -f`")?;
            note_cleared();
        }
        Condition::Hung => {
            return refuse("is mounted and does not answer", "run `mindfs unmount --force`");
        }
        Condition::Mounted if Running::at(given).is_some() => {
            return refuse("is mounted already", "use it as it is, or run `mindfs unmount` first");
        }
        _ => {}
    }
    let point = resolved(&real);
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
    if !system::is_a_mac() || point.parent().is_some_and(nfs::is_closed) {
        return Ok(point);
    }
    private::lead_inside(&point)
        .explain(&cannot_use, "name a folder that you can replace with a symlink")
}
