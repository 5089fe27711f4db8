//! The tree of a running mount, through system calls. So a command does what a shell would do there.

use std::fs::{self, File, FileType};
use std::io::{self, Write};
use std::os::fd::IntoRawFd;
use std::path::{Component, Path, PathBuf};

use super::tree::{Outcome, Refusal, Tree};
use crate::vfs::{CONTROL_FOLDER, Error, GUIDE_POINTER, Kind, REMOVE_FILE};

pub struct MountedTree {
    pub point: PathBuf,
    /// The path from there to the root of the name or the draft that is worked in.
    pub seat: PathBuf,
}

fn kind(file_type: FileType) -> Kind {
    match (file_type.is_dir(), file_type.is_symlink()) {
        (true, _) => Kind::Folder,
        (_, true) => Kind::Link,
        _ => Kind::File,
    }
}

/// For what the kernel refuses by itself, or the mount does not log.
fn from_errno(error: &io::Error) -> Refusal {
    match error.raw_os_error().unwrap_or(libc::EIO) {
        libc::ENOENT => Error::NotFound.into(),
        libc::EEXIST => Error::Exists.into(),
        libc::ENOTDIR => Error::NotAFolder.into(),
        libc::EISDIR => Error::IsAFolder.into(),
        libc::ENOTEMPTY => Error::NotEmpty.into(),
        libc::ENAMETOOLONG => Error::NameTooLong.into(),
        libc::ELOOP => Error::LinkLoop.into(),
        errno => Refusal {
            errno,
            cause: error.to_string(),
            hint: "read .mindfs/errors, or run `mindfs doctor`".into(),
        },
    }
}

/// Dropping a file would lose the error from `close`, which is where most values are saved.
fn close(file: File) -> io::Result<()> {
    #[expect(unsafe_code)]
    // SAFETY: the descriptor was the file's own, and nothing else closes it.
    let failed = unsafe { libc::close(file.into_raw_fd()) } != 0;
    if failed { Err(io::Error::last_os_error()) } else { Ok(()) }
}

impl MountedTree {
    /// Refuses a path that could lead out of the mount.
    fn full(&self, path: &str) -> Outcome<PathBuf> {
        let path = Path::new(path.trim_start_matches('/'));
        let stays_inside = path.components().all(|part| part != Component::ParentDir);
        stays_inside
            .then(|| self.point.join(path.components().collect::<PathBuf>()))
            .ok_or(Error::NoName.into())
    }

    fn look<T>(&self, path: &str, call: impl FnOnce(PathBuf) -> io::Result<T>) -> Outcome<T> {
        call(self.full(path)?).map_err(|error| from_errno(&error))
    }

    /// Makes a call that changes something. If the mount refuses it, `errors` has the cause.
    fn change(&self, path: &str, call: impl FnOnce(&Path) -> io::Result<()>) -> Outcome {
        let full = self.full(path)?;
        let name =
            full.file_name().filter(|_| full != self.point).ok_or(Error::NoName)?.to_string_lossy();
        let errors = || {
            fs::read_to_string(self.point.join(&self.seat).join(CONTROL_FOLDER).join("errors"))
                .unwrap_or_default()
        };
        let before = errors();
        call(&full).map_err(|error| {
            let after = errors();
            let known = before
                .lines()
                .last()
                .and_then(|last| before.lines().rev().position(|line| line != last))
                .unwrap_or(before.lines().count());
            let is_new =
                |line: &&str| !before.contains(*line) || after.matches(*line).count() > known;
            let mut lines =
                after.lines().rev().filter(is_new).map(|line| line.replace("\\\\", "\\"));
            let explain = |line: String| match line.split('\t').collect::<Vec<_>>()[..] {
                [path, _, cause, hint] if path.ends_with(&*name) || name == REMOVE_FILE => {
                    Some((cause.into(), hint.trim_end_matches(GUIDE_POINTER).into()))
                }
                _ => None,
            };
            let refusal = from_errno(&error);
            lines.find_map(explain).map_or_else(
                || from_errno(&error),
                |(cause, hint)| Refusal { cause, hint, ..refusal },
            )
        })
    }
}

impl Tree for MountedTree {
    fn kind(&self, path: &str, follows: bool) -> Outcome<Kind> {
        self.look(path, |path| {
            Ok(kind(if follows { path.metadata() } else { path.symlink_metadata() }?.file_type()))
        })
    }

    fn list(&self, path: &str) -> Outcome<Vec<(String, Kind)>> {
        let entry = |entry: fs::DirEntry| {
            Ok((entry.file_name().to_string_lossy().into(), kind(entry.file_type()?)))
        };
        self.look(path, |path| fs::read_dir(path)?.map(|found| entry(found?)).collect())
    }

    fn read_link(&self, path: &str) -> Outcome<String> {
        self.look(path, |path| Ok(path.read_link()?.to_string_lossy().into()))
    }

    fn read(&self, path: &str) -> Outcome<Vec<u8>> {
        self.look(path, fs::read)
    }

    fn write(&self, path: &str, bytes: &[u8], appends: bool) -> Outcome {
        self.change(path, |path| {
            let mut file = File::options()
                .write(true)
                .create(true)
                .append(appends)
                .truncate(!appends)
                .open(path)?;
            file.write_all(bytes).and(close(file))?;
            // What is saved at the release, such as an empty value, is saved when this is answered.
            drop(path.metadata());
            Ok(())
        })
    }

    fn mkdir(&self, path: &str) -> Outcome {
        self.change(path, |path| fs::create_dir(path))
    }

    fn rename(&self, from: &str, to: &str) -> Outcome {
        let to = self.full(to)?;
        // The kernel refuses this itself, with an errno that does not say why.
        if to.parent().is_some_and(|folder| {
            self.full(from)
                .is_ok_and(|from| folder.starts_with(&from) && to.file_name() != from.file_name())
        }) {
            return Err(crate::document::Error::MoveIntoItself.into());
        }
        self.change(from, |from| fs::rename(from, to))
    }

    fn symlink(&self, target: &str, path: &str) -> Outcome {
        let is_from_the_root = target.starts_with('/')
            && !crate::library::resolved(target.as_ref()).starts_with(&self.point);
        let target = if is_from_the_root { self.full(target)? } else { target.into() };
        self.change(path, |path| std::os::unix::fs::symlink(target, path))
    }

    fn remove(&self, path: &str) -> Outcome {
        self.change(path, |path| {
            if path.symlink_metadata()?.is_dir() {
                fs::remove_dir(path)
            } else {
                fs::remove_file(path)
            }
        })
    }
}
