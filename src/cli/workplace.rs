//! Where a command works, and what the paths of its command line mean there.

use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::failure::{At, Explain, Failure, Result};
use super::mounted::MountedTree;
use super::output;
use super::running::Running;
use super::seat::Seat;
use super::tree::Tree;
use crate::document::Parent;
use crate::library::{self, Author, Library, Map};
use crate::vfs::{CONTROL_FOLDER, Caller, Habits, LOCATION_FILE, Mounted, Paths, Vfs};

/// What a command about history is about.
pub enum Subject {
    Folder(PathBuf),
    /// With a node, only its branch.
    Map(Arc<Map>, Parent),
}

pub struct Workplace<'a> {
    /// The command's own tree of the library.
    pub paths: Paths<'a>,
    /// The working folder.
    pub here: PathBuf,
    /// The mount that the command's paths are in, if any.
    pub mount_point: Option<PathBuf>,
    /// That mount, if it keeps its history where this command would.
    pub mounted: Option<MountedTree>,
    /// The draft that its paths may go through.
    pub draft: Option<Author>,
}

/// Refused if its path no longer leads to it, as when its node was retitled or its mount died.
/// A path meant from there would otherwise start at the root of a library.
pub fn working_folder() -> Result<PathBuf> {
    let identity = |path: &Path| path.metadata().map(|own| (own.dev(), own.ino()));
    let checked = |path: PathBuf| {
        match identity(&path).and_then(|named| Ok(named == identity(".".as_ref())?)) {
            Ok(true) => Ok(path),
            Ok(false) => Err(io::ErrorKind::NotFound.into()),
            // After `su`, it may be a folder that this user cannot enter.
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Ok(path),
            Err(error) => Err(error),
        }
    };
    std::env::current_dir().ok().map(|path| Running::around(&path)).transpose()?;
    std::env::current_dir().and_then(checked).explain(
        "the working folder was renamed or removed",
        "`cd` to a folder by its full path, then repeat the command",
    )
}

impl Workplace<'_> {
    pub fn library(&self) -> &Library {
        self.paths.0.vfs.library()
    }

    /// The mount if there is one that can do the work, and otherwise the command's own tree.
    pub fn tree(&self) -> &dyn Tree {
        self.mounted.as_ref().map_or(&self.paths, |mounted| mounted)
    }

    /// A path from the command line as one from the root of [`Self::tree`].
    pub fn path(&self, given: &str) -> String {
        if self.mounted.is_some() { self.path_as_named(given) } else { self.own_path(given) }
    }

    fn path_as_named(&self, given: &str) -> String {
        let path = Path::new(given);
        // A symlink at the end is itself what is meant.
        let full = path.file_name().zip(path.parent()).map_or_else(
            || library::resolved(&self.here.join(path)),
            |(name, parent)| library::resolved(&self.here.join(parent)).join(name),
        );
        let root =
            self.mount_point.as_deref().or(path.is_absolute().then(|| self.library().root()));
        root.and_then(|root| full.strip_prefix(root).ok()?.to_str()).unwrap_or(given).into()
    }

    /// The same for the command's own tree. A name depends on what came before, so in a mount the
    /// last folder on the path is asked which node it is.
    pub fn own_path(&self, given: &str) -> String {
        let path = self.path_as_named(given);
        let located = |folder: &Path| {
            let full = self.mount_point.as_ref()?.join(folder.strip_prefix("/").unwrap_or(folder));
            let bytes = std::fs::read(full.join(CONTROL_FOLDER).join(LOCATION_FILE))
                .ok()
                .filter(|_| !full.is_symlink())?;
            let own = self.paths.locate(&serde_json::from_slice(&bytes).ok()?).ok()?;
            let own: PathBuf = Path::new(&own)
                .components()
                .chain(Path::new(&path).strip_prefix(folder).ok()?.components())
                .collect();
            own.to_str().map(String::from)
        };
        let (seat, rest) = Seat::split(path.as_ref());
        // A path in another draft must not be taken for the same one in this.
        if seat.draft.is_some() && seat.draft != self.draft {
            return path;
        }
        Path::new(&path)
            .ancestors()
            .find_map(located)
            .unwrap_or_else(|| rest.to_string_lossy().into())
    }

    /// Runs `work` at the same place in the real library, for a command that works in a draft.
    pub fn in_real_library<T>(&self, work: impl FnOnce(&Workplace<'_>) -> Result<T>) -> Result<T> {
        let mounted =
            Mounted { paths: Vec::new(), description: String::new(), habits: Habits::LINUX };
        let vfs = Vfs::new(self.library().real(), mounted);
        let paths = Paths(vfs.request(Caller::command()));
        work(&Workplace {
            paths,
            here: self.here.clone(),
            mount_point: self.mount_point.clone(),
            mounted: None,
            draft: self.draft.clone(),
        })
    }

    /// Says where a new map is. In a draft it has no file in the library yet.
    pub fn report_created(&self, map: &Path) -> Result<()> {
        output::line(match self.library().draft() {
            Some(draft) => {
                format!("Created {} in the draft {}", self.library().name_of(map), draft.name())
            }
            None => format!("Created {}", map.display()),
        })
    }

    /// The folder of maps, the map or the branch that a path stands for.
    pub fn subject(&self, given: &str) -> Result<Subject> {
        let path = self.own_path(given);
        if let Some(folder) = self.paths.folder(&path) {
            return Ok(Subject::Folder(folder));
        }
        let (map, name) = (self.map(given)?, given.trim_end_matches('/'));
        let is_its_name = Path::new(&self.library().name_of(&map.path())).ends_with(name)
            || map.path().ends_with(name)
            || map.path() == library::resolved(&self.here.join(name))
            || !map.exists();
        let branch =
            self.paths.node(&path).or_else(|error| if is_its_name { Ok(None) } else { Err(error) });
        Ok(Subject::Map(map, branch.at(given)?))
    }

    /// The map that a name stands for, which must not be that of a folder or a node.
    pub fn whole_map(&self, given: &str) -> Result<Arc<Map>> {
        match self.subject(given)? {
            Subject::Map(map, None) => Ok(map),
            _ => Err(Failure::new(
                format_args!("{given} is not a map"),
                "`mindfs ls` lists the maps",
            )),
        }
    }

    /// The map that a name or a path stands for. It may have been deleted.
    pub fn map(&self, given: &str) -> Result<Arc<Map>> {
        self.find_map(given).ok_or_else(|| {
            Failure::new(
                format_args!("{} has no map {given:?}", self.library().root().display()),
                "`mindfs ls` lists the maps, and --library names another library",
            )
        })
    }

    fn find_map(&self, given: &str) -> Option<Arc<Map>> {
        let library = self.library();
        let named = |folder: &Path, name: &str| {
            let (folder, name) = (library.root().join(folder), name.trim_end_matches('/'));
            let paths = [Library::map_path(&folder, name), Library::bare_map_path(&folder, name)];
            paths.iter().map(|path| library.map(path)).find(|map| map.exists() || map.has_history())
        };
        let (path, here) = (self.own_path(given), self.own_path("."));
        let first = given.split('/').next().unwrap_or_default();
        // In a map, any name at all would be a path in that map.
        let is_another_maps = !library.is_one_map()
            && self.paths.map(&here).is_some()
            && self.paths.inspect(&self.own_path(first)).is_err();
        if is_another_maps {
            Path::new(&here).ancestors().find_map(|folder| named(folder, given))
        } else {
            self.paths.map(&path).or_else(|| named("".as_ref(), &path))
        }
    }
}
