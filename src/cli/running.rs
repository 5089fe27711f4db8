//! What a running mount says of itself, so that a command given a path in it needs no options.

use std::fs::{self, File};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::failure::Explain;
use super::{Options, Result};
use crate::library::{Author, Library, Policy, discovery};
use crate::transport::mount_point::{PATIENCE, within};
use crate::vfs::{CONTROL_FOLDER, MOUNT_FILE};

/// How long a command waits to learn whether a path is in a mount.
const ANSWER: Duration = Duration::from_secs(10);

#[derive(Serialize, Deserialize)]
pub struct Running {
    pub library: PathBuf,
    pub state: PathBuf,
    pub history_cap: u64,
    pub policy: Policy,
    pub pid: u32,
    /// Its name, and why it is none of those before it.
    #[serde(default)]
    pub backend: String,
    /// launchd or systemd has started it.
    #[serde(default)]
    pub is_service: bool,
    /// The draft that all of it shows.
    pub draft: Option<Author>,
}

pub fn default_mount_point(given: Option<PathBuf>) -> Result<PathBuf> {
    let path = given.map_or_else(|| discovery::home().map(|home| home.join("MindMaps")), Ok)?;
    let path = std::path::absolute(&path).explain(path.display(), "name a folder")?;
    Ok(path.components().collect())
}

impl Running {
    /// This process.
    pub fn new(library: &Library, options: &Options) -> Self {
        Self {
            library: library.root().into(),
            state: library.state_folder().into(),
            history_cap: options.history_cap(),
            policy: library.policy(),
            pid: std::process::id(),
            backend: String::new(),
            is_service: false,
            draft: library.draft().map(|draft| draft.name().clone()),
        }
    }

    /// Nothing if the mount does not answer in time.
    pub fn at(mount_point: &Path) -> Option<Self> {
        let path = mount_point.to_owned();
        within(PATIENCE, move || Self::read(&path)).ok()?
    }

    /// Only a mount's root is believed, and only of this user: any folder could hold such a file.
    fn read(mount_point: &Path) -> Option<Self> {
        let description = fs::read(mount_point.join(CONTROL_FOLDER).join(MOUNT_FILE)).ok()?;
        let (root, above) = (mount_point.metadata().ok()?, mount_point.join("..").metadata().ok()?);
        let is_ours = root.dev() != above.dev() && root.uid() == rustix::process::getuid().as_raw();
        serde_json::from_slice(&description).ok().filter(|_| is_ours)
    }

    /// The mount that a path is in, and its mount point. It asks from the top, so that a dead mount
    /// is found before anything in it is touched.
    pub fn around(path: &Path) -> Result<Option<(PathBuf, Self)>> {
        let folders: Vec<_> = path.ancestors().map(Path::to_owned).collect();
        let find = move || {
            folders
                .into_iter()
                .rev()
                .find_map(|folder| Self::read(&folder).map(|running| (folder, running)))
        };
        within(ANSWER, find).explain(
            format_args!("cannot use {}", path.display()),
            "if it is in a mount, run `mindfs unmount --force`",
        )
    }

    fn lock_file(&self) -> PathBuf {
        self.state.join(format!("mount-{}.lock", self.pid))
    }

    /// Whether it is a mount of this real library, with the same drafts.
    pub fn shows(&self, library: &Library) -> bool {
        (&*self.library, &*self.state) == (library.root(), library.state_folder())
            && self.draft.is_none()
    }

    /// Where the mounts are, or were, that have this library's state folder.
    pub fn points(library: &Library) -> impl Iterator<Item = PathBuf> {
        let files = fs::read_dir(library.state_folder()).into_iter().flatten().flatten();
        let locks =
            files.map(|file| file.path()).filter(|path| path.extension() == Some("lock".as_ref()));
        locks
            .filter_map(|path| fs::read_to_string(path).ok())
            .map(PathBuf::from)
            .filter(|point| point.is_absolute())
    }

    /// Marks the process as at work on a mount point, until the result is dropped. A full state folder
    /// can do without.
    pub fn hold(&self, point: &Path) -> Option<tempfile::NamedTempFile> {
        let file = File::options()
            .write(true)
            .create(true)
            .truncate(false)
            .mode(0o600)
            .open(self.lock_file())
            .ok()?;
        file.lock().ok()?;
        drop(fs::write(self.lock_file(), point.as_os_str().as_encoded_bytes()));
        Some(tempfile::NamedTempFile::from_parts(
            file,
            tempfile::TempPath::try_from_path(self.lock_file()).ok()?,
        ))
    }

    /// Waits until the process has put away what it had in memory.
    pub fn wait(&self) {
        let deadline = Instant::now() + Duration::from_secs(60);
        let Ok(file) = File::open(self.lock_file()) else { return };
        while file.try_lock().is_err() && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(2));
        }
    }
}
