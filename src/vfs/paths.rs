//! The tree by path, as a kernel would walk it, for use without a mount.

use std::sync::Arc;

use super::inode::{Inode, Role};
use super::{Attr, Error, FolderMode, Ino, Kind, Opening, Replacing, Result, Vfs};
use crate::library::Map;

/// As many as Linux follows.
const MAX_LINKS: usize = 40;
const CHUNK: usize = 1 << 20;

/// Paths are relative to the root of the tree.
#[derive(Clone, Copy)]
pub struct Paths<'a>(pub &'a Vfs);

impl Paths<'_> {
    /// Follows every symlink on the way, and one at the end.
    pub fn resolve(self, path: &str) -> Result<Attr> {
        self.resolve_from(Ino::ROOT, path)
    }

    pub(super) fn resolve_from(self, mut at: Ino, path: &str) -> Result<Attr> {
        let steps = |path: &str| {
            path.rsplit('/')
                .filter(|step| !matches!(*step, "" | "."))
                .map(String::from)
                .collect::<Vec<_>>()
        };
        let (mut ahead, mut links) = (steps(path), 0);
        while let Some(step) = ahead.pop() {
            if step == ".." {
                at = if at == Ino::ROOT {
                    return Err(Error::BadTarget(path.into()));
                } else {
                    self.0.parent(at)?
                };
                continue;
            }
            match self.0.lookup(at, &step)?.attr {
                Attr { kind: Kind::Link, .. } if links == MAX_LINKS => return Err(Error::LinkLoop),
                Attr { kind: Kind::Link, ino, .. } => {
                    ahead.extend(steps(&self.0.readlink(ino)?));
                    links += 1;
                }
                attr => at = attr.ino,
            }
        }
        self.0.attr(at)
    }

    /// The folder that the last name of the path is in, and that name.
    pub fn split(self, path: &str) -> Result<(Ino, &str)> {
        let path = path.trim_end_matches('/');
        match path.rsplit_once('/').unwrap_or(("", path)) {
            (_, "" | "." | "..") => Err(Error::NoName),
            (folder, name) => Ok((self.resolve(folder)?.ino, name)),
        }
    }

    /// Does not follow a symlink at the end.
    pub fn inspect(self, path: &str) -> Result<Attr> {
        match self.split(path) {
            Ok((dir, name)) => Ok(self.0.lookup(dir, name)?.attr),
            Err(_) => self.resolve(path),
        }
    }

    /// The map that the path is, or is in.
    pub fn map(self, path: &str) -> Option<Arc<Map>> {
        let mut at = Ino::ROOT;
        let mut steps = path.split('/').filter(|step| !matches!(*step, "" | "."));
        loop {
            if let Some(slot) = self.0.state.lock().maps.get(&at) {
                return Some(slot.map.clone());
            }
            at = self.0.lookup(at, steps.next()?).ok()?.attr.ino;
        }
    }

    pub fn list(self, path: &str) -> Result<Vec<(String, Attr)>> {
        let mut entries = Vec::new();
        self.0.list(self.resolve(path)?.ino, 0, |listed| {
            entries.extend(
                (!matches!(listed.name, "." | ".."))
                    .then(|| (listed.name.to_owned(), listed.entry.attr)),
            );
            false
        })?;
        Ok(entries)
    }

    pub fn read(self, path: &str) -> Result<Vec<u8>> {
        let ino = self.resolve(path)?.ino;
        let (fh, _) = self.0.open(ino, Opening { reads: true, ..Opening::default() })?;
        let bytes = self.0.read(ino, fh, 0, usize::MAX);
        self.0.release(ino, fh).and(bytes)
    }

    /// As `>` does or, with `appends`, `>>`.
    pub fn write(self, path: &str, bytes: &[u8], appends: bool) -> Result<()> {
        let (dir, name) = self.split(path)?;
        let (entry, fh) = self.0.create(
            dir,
            name,
            Opening { writes: true, truncates: !appends, ..Opening::default() },
        )?;
        let ino = entry.attr.ino;
        // Scratch lives in memory, and this process is about to end.
        if let Ok(Inode::File { role: Role::Scratch, .. }) = { || self.0.state.lock().inode(ino) }()
        {
            return self
                .0
                .release(ino, fh)
                .and_then(|()| self.0.unlink(dir, name))
                .and(Err(Error::StrayFile(name.into())));
        }
        let mut chunks = (0..).step_by(CHUNK).zip(bytes.chunks(CHUNK));
        let written = chunks.try_for_each(|(offset, chunk)| {
            self.0.write(ino, fh, (!appends).then_some(offset), chunk)
        });
        written.and(self.0.release(ino, fh))
    }

    pub fn mkdir(self, path: &str) -> Result<()> {
        let (dir, name) = self.split(path)?;
        self.0.mkdir(dir, name, FolderMode::PLAIN).map(drop)
    }

    /// The path itself or, if it is a folder, the entry in it that is named like the end of `source`.
    fn destination(self, source: &str, path: &str) -> String {
        let name = source.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
        if self.resolve(path).is_ok_and(|attr| attr.kind == Kind::Folder) {
            format!("{path}/{name}")
        } else {
            path.into()
        }
    }

    /// As `mv` does.
    pub fn rename(self, from: &str, to: &str) -> Result<()> {
        self.0.rename(
            self.split(from)?,
            self.split(&self.destination(from, to))?,
            Replacing::Allowed,
        )
    }

    /// As `ln -s` does.
    pub fn symlink(self, target: &str, path: &str) -> Result<()> {
        let path = self.destination(target, path);
        let (dir, name) = self.split(&path)?;
        self.0.symlink(dir, name, target).map(drop)
    }

    /// Removes a file, a link, or a folder without children.
    pub fn remove(self, path: &str) -> Result<()> {
        let (dir, name) = self.split(path)?;
        if self.0.lookup(dir, name)?.attr.kind == Kind::Folder {
            self.0.rmdir(dir, name)
        } else {
            self.0.unlink(dir, name)
        }
    }

    /// As `rm -r` does, but a branch goes in one change.
    pub fn remove_all(self, path: &str) -> Result<()> {
        let (dir, name) = self.split(path)?;
        if self.0.remove_branch(dir, name)? {
            return Ok(());
        }
        if self.inspect(path)?.kind == Kind::Folder {
            let mut folders =
                self.list(path)?.into_iter().filter(|(_, attr)| attr.kind == Kind::Folder);
            folders.try_for_each(|(child, _)| self.remove_all(&format!("{path}/{child}")))?;
        }
        self.remove(path)
    }
}
