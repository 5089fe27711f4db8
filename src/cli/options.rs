//! The options of every subcommand, and opening the library that they name.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::failure::{At, Explain};
use super::mounted::MountedTree;
use super::running::Running;
use super::seat::Seat;
use super::workplace::{Subject, Workplace, working_folder};
use super::{Failure, Result, output};
use crate::library::{self, Author, Clock, Library, Map, Policy, Settings, discovery};
use crate::vfs::{CONTROL_FOLDER, Caller, Habits, Mounted, Paths, REFRESH_FILE, Vfs};

const DEFAULT_CAP: u64 = 1 << 30;

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Options for every command")]
pub struct Options {
    /// A folder of maps, or one map [default: that of the mount which a path is in, then
    /// $MINDNODE_DOCS_DIR, then MindNode's folder in iCloud Drive, then a welcome library]
    #[arg(long, global = true, value_name = "PATH")]
    pub library: Option<PathBuf>,
    /// Where history and lost+found are kept [default: the system's folder for such state]
    #[arg(long, global = true, value_name = "DIR", env = "MINDFS_STATE_DIR")]
    pub state: Option<PathBuf>,
    /// How much history to keep in all, such as 200MB [default: 1GiB]
    #[arg(long, global = true, value_name = "SIZE", env = "MINDFS_HISTORY_CAP", value_parser = size)]
    pub history_cap: Option<u64>,
    /// Work under this name [default: that of the .mindfs/as/NAME which a path or the working folder
    /// is in, then $MINDFS_AS]
    #[arg(long = "as", global = true, value_name = "NAME", value_parser = Author::new)]
    pub author: Option<Author>,
    /// Work in this draft, which begins with its first change [default: that of the
    /// .mindfs/drafts/NAME or the mount which a path is in]
    #[arg(long, global = true, value_name = "NAME", value_parser = Author::new)]
    pub draft: Option<Author>,
}

fn size(text: &str) -> Result<u64, &'static str> {
    parse_size::parse_size(text).map_err(|_| "it is not a size such as 200MB or 1GiB")
}

/// How the library was found.
#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Named,
    ICloud,
    Welcome,
}

impl Options {
    pub fn find_library(&self) -> Result<(PathBuf, Origin)> {
        let named = self.library.clone().or_else(|| {
            std::env::var_os("MINDNODE_DOCS_DIR").filter(|dir| !dir.is_empty()).map(PathBuf::from)
        });
        if let Some(path) = named {
            return Ok((path, Origin::Named));
        }
        match discovery::icloud_library(&discovery::home()?)? {
            Some(path) => Ok((path, Origin::ICloud)),
            None => Ok((discovery::welcome_library()?, Origin::Welcome)),
        }
    }

    pub fn state_folder(&self) -> Result<PathBuf> {
        Ok(self.state.clone().map_or_else(discovery::default_state, Ok)?)
    }

    pub fn history_cap(&self) -> u64 {
        self.history_cap.unwrap_or(DEFAULT_CAP)
    }

    pub fn open_at(&self, root: PathBuf, policy: Policy) -> Result<Library> {
        let history_cap = self.history_cap();
        Ok(Library::open(Settings {
            root,
            state: self.state_folder()?,
            policy,
            history_cap,
            clock: Clock::system(),
        })?)
    }

    /// Opens the library, and makes the welcome library if that is the one and it is missing.
    pub fn open(&self, policy: Policy) -> Result<Library> {
        let (root, origin) = self.find_library()?;
        if origin == Origin::Welcome && !root.exists() {
            std::fs::create_dir_all(&root)
                .explain(format_args!("cannot create {}", root.display()), "pass --library")?;
            self.open_at(root.clone(), Policy::ReadWrite)?.add_welcome_map()?;
        }
        let library = self.open_at(root, policy)?;
        if !library.is_one_map() {
            library.list(library.root())?;
        }
        Ok(library)
    }

    /// Opens the library for a mount, which has a draft if it is given one, and never one name.
    pub fn open_to_serve(&self, policy: Policy) -> Result<Library> {
        if self.author.is_some() {
            return Err(Failure::new(
                "a mount is shared, so it has no name",
                "mount without --as, and work below .mindfs/as/NAME in it",
            ));
        }
        let library = self.open(policy)?.seated(None, self.draft.clone());
        if library.draft().is_some_and(|draft| !draft.is_open()) && policy != Policy::ReadOnly {
            library.begin_draft()?;
        }
        Ok(library)
    }

    /// The arguments that give another process this library, state folder, cap and draft.
    pub fn arguments(&self, library: &Library) -> Vec<std::ffi::OsString> {
        let mut arguments = vec![
            "--library".into(),
            library.root().into(),
            "--state".into(),
            library.state_folder().into(),
        ];
        arguments.extend(
            self.history_cap
                .into_iter()
                .flat_map(|cap| ["--history-cap".into(), cap.to_string().into()]),
        );
        arguments.extend(self.draft.iter().map(|name| format!("--draft={name}").into()));
        arguments
    }

    /// The mount that a path is in, with its mount point, unless --library names another library.
    /// These options take what they lack from it.
    pub fn adopt_mount(&mut self, path: &Path) -> Result<Option<(PathBuf, Running)>> {
        let around = Running::around(path)?.filter(|(_, running)| {
            self.library.as_ref().is_none_or(|own| library::resolved(own) == running.library)
        });
        let Some((point, running)) = around else { return Ok(None) };
        self.library = Some(running.library.clone());
        self.state.get_or_insert_with(|| running.state.clone());
        self.history_cap = self.history_cap.or(Some(running.history_cap));
        Ok(Some((point, running)))
    }

    /// Runs `work` on a tree. `first` is the command's first path: if that is in a
    /// mount, or is a package, it says which library is meant. A mount's names and restrictions hold too.
    pub fn in_tree<T>(
        &self,
        first: &str,
        work: impl FnOnce(&Workplace<'_>) -> Result<T>,
    ) -> Result<T> {
        self.with_policy(first, None, work)
    }

    /// As [`Self::in_tree`], for a command that writes at `first`. That path may be among what a stale
    /// save missed, so such a save is merged before the path is followed.
    pub fn to_write<T>(
        &self,
        first: &str,
        work: impl FnOnce(&Workplace<'_>) -> Result<T>,
    ) -> Result<T> {
        self.in_tree(first, |workplace| {
            let map = workplace.paths.map(&workplace.own_path(first));
            // The write itself meets with any failure again, and reports it.
            map.filter(|_| workplace.library().policy() != Policy::ReadOnly)
                .inspect(|map| drop(map.mend()));
            work(workplace)
        })
    }

    /// The seat that a command has, and the one that its first path is in.
    fn seats(
        &self,
        first: &Path,
        here: &Path,
        mount: Option<&(PathBuf, Running)>,
    ) -> Result<[Seat; 2]> {
        let in_mount = |path: &Path| {
            let (point, running) = mount?;
            let seat = Seat::split(library::resolved(path).strip_prefix(point).ok()?).0;
            Some(seat.or(&Seat { author: None, draft: running.draft.clone() }))
        };
        let (of_first, of_here) = (in_mount(&here.join(first)), in_mount(here));
        let of_path = of_first.or(of_here.clone()).unwrap_or_else(|| Seat::split(first).0);
        let variable = std::env::var("MINDFS_AS").ok().filter(|name| !name.trim().is_empty());
        let variable = variable.map(|name| Author::new(&name)).transpose().at("MINDFS_AS")?;
        let author = of_here.and_then(|seat| seat.author).or(variable);
        let given = Seat { author: self.author.clone(), draft: self.draft.clone() };
        Ok([given.or(&of_path).or(&Seat { author, draft: None }), of_path])
    }

    /// As [`Self::in_tree`]. A `policy` stands in for the mount's.
    pub fn with_policy<T>(
        &self,
        first: &str,
        policy: Option<Policy>,
        work: impl FnOnce(&Workplace<'_>) -> Result<T>,
    ) -> Result<T> {
        let here = working_folder()?;
        // Resolving the path would wait for ever on a mount that is dead.
        Running::around(&here.join(first))?;
        let given = library::resolved(&here.join(first));
        let mut options = self.clone();
        let mut mount = options.adopt_mount(&given)?;
        if options.library.is_none() && given.exists() && Library::is_map_path(&given) {
            options.library = Some(given);
        }
        if mount.is_none() {
            mount = options.adopt_mount(&here)?;
        }
        let policy = policy.or(mount.as_ref().map(|(_, running)| running.policy));
        let [seat, of_path] = self.seats(first.as_ref(), &here, mount.as_ref())?;
        let library = seat.in_library(&options.open(policy.unwrap_or(Policy::ReadWrite))?);
        if options.library.is_none() {
            output::note(format_args!("Library: {}", library.root().display()));
        }
        let shares_history = |running: &Running| {
            library::resolved(&running.state) == library::resolved(library.state_folder())
        };
        let mounted =
            mount.as_ref().filter(|(_, running)| shares_history(running) && seat == of_path);
        let mounted = mounted.map(|(point, running)| {
            let draft = seat.draft.clone().filter(|_| running.draft.is_none());
            MountedTree { point: point.clone(), seat: Seat { draft, ..seat.clone() }.path() }
        });
        let mount_point = mount.map(|(point, _)| point);
        let roots =
            mount_point.iter().flat_map(|point| [point.join(of_path.path()), point.clone()]);
        let paths = roots.chain(["/".into()]).collect();
        let vfs =
            Vfs::new(library, Mounted { paths, description: String::new(), habits: Habits::LINUX });
        let workplace = Workplace {
            paths: Paths(vfs.request(Caller::command())),
            here,
            mount_point,
            mounted,
            draft: seat.draft,
        };
        workplace.paths.finish_interrupted_saves();
        let result = work(&workplace);
        // The mount would notice a change within a second anyway, but the next command comes sooner.
        drop(
            workplace
                .mount_point
                .map(|point| point.join(CONTROL_FOLDER).join(REFRESH_FILE).metadata()),
        );
        vfs.close(&[]);
        vfs.library().finish();
        result
    }

    /// Runs `work` on one map, which may have been deleted.
    pub fn on_map<T>(
        &self,
        name: &str,
        work: impl FnOnce(&Arc<Map>, &str) -> Result<T>,
    ) -> Result<T> {
        // Taking back an agent's work must be possible from inside its append-only mount.
        self.with_policy(name, Some(Policy::ReadWrite), |workplace| {
            let map = workplace.map(name)?;
            work(&map, &workplace.library().name_of(&map.path()))
        })
    }

    /// Runs `work` on what a path stands for, or on the whole library.
    pub fn on_history<T>(
        &self,
        path: Option<&str>,
        work: impl FnOnce(&Library, Subject) -> Result<T>,
    ) -> Result<T> {
        self.with_policy(path.unwrap_or("."), Some(Policy::ReadWrite), |workplace| {
            let whole = || Ok(Subject::Folder(workplace.library().root().into()));
            work(workplace.library(), path.map_or_else(whole, |path| workplace.subject(path))?)
        })
    }
}
