//! The tree by path, as a kernel would walk it, for use without a mount.

use std::path::PathBuf;
use std::sync::Arc;

use super::attr::{Attr, Ino, Kind};
use super::error::{Error, Result};
use super::ops::copy::{copy, original};
use super::ops::file::Opening;
use super::ops::rename::Replacing;
use super::read::location::Location;
use super::request::Request;
use super::tree::{invalidate, library, lookup};
use crate::document::Parent;
use crate::document::text::nfc;
use crate::library::{Map, OnLoss, Original};

const CHUNK: usize = 1 << 20;

/// Paths are relative to the root of the tree.
#[derive(Clone)]
pub struct Paths<'a>(pub Request<'a>);

impl Paths<'_> {
    /// Follows every symlink on the way, and one at the end.
    pub fn resolve(&self, path: &str) -> Result<Attr> {
        self.0.getattr(lookup::walk(&self.0.vfs.namespace, self.0.vfs.namespace.root, path)?)
    }

    /// The folder that the last name of the path is in, and that name.
    pub fn split<'p>(&self, path: &'p str) -> Result<(Ino, &'p str)> {
        let path = path.trim_end_matches('/');
        match path.rsplit_once('/').unwrap_or(("", path)) {
            (_, "" | "." | "..") => Err(Error::NoName),
            (folder, name) => Ok((self.resolve(folder)?.ino, name)),
        }
    }

    /// Does not follow a symlink at the end.
    pub fn inspect(&self, path: &str) -> Result<Attr> {
        match self.split(path) {
            Ok((dir, name)) => Ok(self.0.lookup(dir, name)?.attr),
            Err(_) => self.resolve(path),
        }
    }

    /// The map that the path is, or is in.
    pub fn map(&self, path: &str) -> Option<Arc<Map>> {
        let (mut at, mut steps) =
            (self.0.vfs.namespace.root, path.split('/').filter(|step| !matches!(*step, "" | ".")));
        loop {
            if let Ok(slot) = self.0.vfs.namespace.maps.get(at) {
                return Some(slot.map.clone());
            }
            at = self.0.lookup(at, steps.next()?).ok()?.attr.ino;
        }
    }

    /// Where on disk the folder of maps is that the path is.
    pub fn folder(&self, path: &str) -> Option<PathBuf> {
        let (namespace, ino) = (&self.0.vfs.namespace, self.resolve(path).ok()?.ino);
        namespace.folders.listing(ino).and_then(|_| namespace.folders.path(ino)).ok()
    }

    /// The node that the path is, is in or is about.
    pub fn node(&self, path: &str) -> Result<Parent> {
        Ok(self.0.vfs.namespace.place(self.resolve(path)?.ino)?.node)
    }

    /// The path in this tree of a folder of a mount, whose names may be other ones.
    pub fn locate(&self, Location { path, node }: &Location) -> Result<String> {
        let namespace = &self.0.vfs.namespace;
        let ino = library::locate(namespace, path)?;
        let Some(node) = node else {
            return Ok(lookup::path_of(&mut namespace.lock(&[], None)?, ino, None));
        };
        let tree = &mut invalidate::enter(namespace, &[ino], None)?;
        let id = tree.document(ino)?.find(node).ok_or(Error::NotFound)?.id;
        let ino = tree.node_ino(ino, id)?;
        Ok(lookup::path_of(tree, ino, None))
    }

    pub fn list(&self, path: &str) -> Result<Vec<(String, Attr)>> {
        let mut entries = Vec::new();
        self.0.readdir(self.resolve(path)?.ino, 0, |listed| {
            entries.extend(
                (!matches!(listed.name, "." | ".."))
                    .then(|| (listed.name.to_owned(), listed.entry.attr)),
            );
            false
        })?;
        Ok(entries)
    }

    pub fn read(&self, path: &str) -> Result<Vec<u8>> {
        let ino = self.resolve(path)?.ino;
        let (fh, _) = self.0.open(ino, Opening { reads: true, ..Opening::default() })?;
        let bytes = self.0.read(ino, fh, 0, usize::MAX);
        self.0.release(ino, fh).and(bytes)
    }

    /// As `>` does or, with `appends`, `>>`.
    pub fn write(&self, path: &str, bytes: &[u8], appends: bool) -> Result<()> {
        let (dir, name) = self.split(path)?;
        let (entry, fh) = self.0.create(
            dir,
            name,
            Opening { writes: true, truncates: !appends, appends, ..Opening::default() },
        )?;
        let ino = entry.attr.ino;
        // Scratch lives in memory, and this process is about to end.
        if self.0.vfs.files.scratch.size(ino).is_some() {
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

    pub fn mkdir(&self, path: &str) -> Result<()> {
        let (dir, name) = self.split(path)?;
        self.0.mkdir(dir, name, 0o777, 0).map(drop)
    }

    pub fn rename(&self, from: &str, to: &str) -> Result<()> {
        self.0.rename(self.split(from)?, self.split(to)?, Replacing::Allowed)
    }

    /// A node or a map, to be copied elsewhere.
    pub fn original(&self, path: &str) -> Result<Original> {
        let source = self.resolve(path)?.ino;
        original(&mut invalidate::enter(&self.0.vfs.namespace, &[source], None)?, source)
    }

    /// Copies a node or a map into the folder `to` or, if there is none, to that name.
    pub fn copy(&self, from: &str, to: &str, on_loss: OnLoss) -> Result<()> {
        let (namespace, source) = (&self.0.vfs.namespace, self.resolve(from)?.ino);
        match self.resolve(to) {
            Err(Error::NotFound) => {
                let (dir, name) = self.split(to)?;
                copy(namespace, source, dir, Some(&nfc(name)), on_loss)
            }
            found => copy(namespace, source, found?.ino, None, on_loss),
        }
    }

    pub fn symlink(&self, target: &str, path: &str) -> Result<()> {
        let (dir, name) = self.split(path)?;
        self.0.symlink(dir, name, target).map(drop)
    }

    /// Removes a file, a link, or a folder without children.
    pub fn remove(&self, path: &str) -> Result<()> {
        let (dir, name) = self.split(path)?;
        if self.0.lookup(dir, name)?.attr.kind == Kind::Folder {
            self.0.rmdir(dir, name)
        } else {
            self.0.unlink(dir, name)
        }
    }
}
