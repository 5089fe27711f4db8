//! What a back end asks of the tree if it hears of no `open` and no `close`, as an NFS server does.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::atomic::Ordering;
use std::time::Duration;

use xxhash_rust::xxh3::xxh3_64;

use super::attr::{Attr, Ino};
use super::error::{Error, Result};
use super::habits;
use super::ops::reading;
use super::read::echoes::{Bytes, Content};
use super::read::getattr::getattr;
use super::read::{content, seen};
use super::request::Request;
use super::tree::inodes::{File, Inode, Part, Role, View};
use super::tree::maps::Usage;
use super::tree::namespace::Tree;
use super::tree::{control, lookup};
use super::whole::Vfs;
use super::write::handles::Fh;
use crate::library;
use crate::views::fields::Field;

/// An inode at one moment.
#[derive(Clone)]
pub struct Rendering {
    pub attr: Attr,
    /// It differs from an earlier one if, and only if, what the inode holds does.
    pub mark: u64,
    /// What a file reads, unless that is costly to fetch and was not asked for.
    content: Option<Content>,
}

/// How far a request goes into an inode.
#[derive(Clone, Copy)]
pub enum Access<'a> {
    Attributes,
    /// It looks for this name in a folder.
    Name(&'a str),
    Content,
    Change,
}

impl Rendering {
    pub fn bytes(&self) -> Option<&Bytes> {
        self.content.as_ref().map(|content| &content.bytes)
    }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl Vfs {
    pub fn is_scratch(&self, ino: Ino) -> bool {
        self.files.scratch.size(ino).is_some()
    }

    /// The map that an inode is, is in or is about.
    pub fn map_of(&self, ino: Ino) -> Option<Ino> {
        let inodes = &self.namespace.inodes;
        inodes.place(inodes.original(ino)).map(|place| place.map)
    }
}

impl Request<'_> {
    /// Fails if a request would have to wait for longer than `limit` for its map to load or to be unlocked.
    pub fn await_map(&self, ino: Ino, access: Access<'_>, limit: Duration) -> Result<()> {
        let map = self.vfs.map_of(ino).filter(|&map| match access {
            Access::Attributes => map != ino,
            Access::Name(name) => map != ino || !habits::is_probe(name) || name == control::NAME,
            Access::Content | Access::Change => true,
        });
        let slot = map.and_then(|map| self.vfs.namespace.maps.get(map).ok());
        let Some(slot) = slot.filter(|slot| slot.past.is_none()) else { return Ok(()) };
        let is_loaded = matches!(*slot.usage.lock(), Usage::Loaded { .. });
        if !is_loaded && matches!(slot.map.snapshot(limit), Err(library::Error::Slow)) {
            return Err(library::Error::Slow.into());
        }
        if matches!(access, Access::Change) && !self.vfs.is_scratch(ino) {
            slot.map.wait_until_unlocked(Some(limit))?;
        }
        Ok(())
    }

    /// Puts a refusal into `errors` without waiting for the map.
    pub fn report(&self, ino: Ino, error: &Error) {
        if let Ok(mut tree) = self.vfs.namespace.lock(&[], None) {
            let path = lookup::path_of(&mut tree, self.vfs.map_of(ino).unwrap_or(ino), None);
            tree.report(path, error);
        }
    }

    /// A lookup that makes no attributes.
    pub fn find(&self, dir: Ino, name: &str) -> Result<Ino> {
        self.root_in(dir, name)?.map_or_else(|| Ok(self.search(dir, name)?.1.number), Ok)
    }

    pub fn is_folder(&self, ino: Ino) -> Result<bool> {
        let inodes = &self.top.tree_of(ino).namespace.inodes;
        let inode = inodes.get(inodes.original(ino))?;
        Ok(!matches!(inode, Inode::File(_) | Inode::Link { .. }))
    }

    pub fn parent(&self, dir: Ino) -> Result<Ino> {
        let (dir, namespace) = (self.original(dir), &self.vfs.namespace);
        if let Some(above) = namespace.above.filter(|_| dir == namespace.root) {
            return Ok(above);
        }
        Ok(namespace.inodes.listed(lookup::parent(&mut self.look(dir)?, dir)?))
    }

    /// With `for_reading`, it has the bytes of any file.
    pub fn render(&self, number: Ino, for_reading: bool) -> Result<Rendering> {
        let (namespace, files, ino) = (&self.vfs.namespace, &self.vfs.files, self.original(number));
        let Inode::File(file) = namespace.inodes.get(ino)? else {
            let attr = self.getattr(number)?;
            return Ok(Rendering { mark: self.mark_of_other(ino, &attr)?, attr, content: None });
        };
        let tree = &mut self.look(ino)?;
        let size = reading::size_for(tree, files, ino, &self.caller);
        seen::note_if_empty(tree, &file);
        let unsaved = |bytes: Bytes| Content { bytes, text: None };
        let (mark, content) = match (&file.role, size) {
            (Role::Scratch, _) => {
                let bytes = || files.scratch.read(ino, |bytes| unsaved(bytes.into()));
                (Some(hash((size, tree.inodes.modified(ino)))), for_reading.then(bytes).flatten())
            }
            (_, Some(_)) => (None, Some(unsaved(reading::written(tree, files, ino)?.into()))),
            (Role::Image(_), None) => (
                Some(hash(lookup::image(tree, file.dir))),
                for_reading.then(|| files.contents.read(tree, &file)).transpose()?,
            ),
            _ => (None, Some(files.contents.read(tree, &file)?)),
        };
        let bytes = content.as_ref().map(|content| &*content.bytes);
        let size = bytes.map(|bytes| bytes.len() as u64).or(size);
        let attr = Attr { ino: number, ..getattr(tree, &files.contents, ino, size)? };
        let mark = mark.unwrap_or_else(|| xxh3_64(bytes.unwrap_or_default()));
        Ok(Rendering { attr, mark, content })
    }

    /// The mark of a folder or a link.
    fn mark_of_other(&self, ino: Ino, attr: &Attr) -> Result<u64> {
        let namespace = &self.vfs.namespace;
        let touched = namespace.inodes.modified(ino);
        Ok(match namespace.inodes.get(ino)? {
            Inode::Link { .. } => hash(self.readlink(ino)?),
            Inode::Control { part: Part::Top, .. } => hash(touched),
            Inode::Control { part: Part::Drafts, .. } => {
                let names = namespace.library.draft_names()?;
                hash(names.iter().map(|name| name.as_str()).collect::<Vec<_>>())
            }
            Inode::Control { part, .. } => {
                let changes = namespace.generation.load(Ordering::Relaxed);
                hash((
                    touched,
                    changes,
                    (part == Part::History).then(|| namespace.library.recordings()),
                ))
            }
            Inode::Map { .. } => hash((touched, namespace.maps.get(ino)?.map.shown_stamp())),
            _ => hash((touched, attr.modified)),
        })
    }

    /// For a picture, which is costly to draw: a number that stays while all that it is drawn from does.
    pub fn source_of_picture(&self, ino: Ino) -> Option<u64> {
        let file = self.vfs.namespace.inodes.file(ino).ok()?;
        let is_drawn = matches!(file.role, Role::View(View::Picture | View::Handout));
        if !is_drawn || self.vfs.files.handles.is_open(ino) {
            return None;
        }
        let (mut tree, map) = (self.look(ino).ok()?, self.vfs.map_of(ino)?);
        let (path, open) = (tree.slot(map).ok()?.map.key(), tree.open_map(map).ok()?);
        Some(hash((path, open.generation, open.revision)))
    }

    /// Whether a listing would have to make the file in order to tell its size.
    pub fn is_made_on_demand(&self, ino: Ino) -> bool {
        let file = self.vfs.namespace.inodes.file(ino);
        matches!(file, Ok(File { role: Role::View(_) | Role::Outline(_), .. }))
    }

    /// Notes that a file is about to be read. An outline that was just saved may then read differently.
    pub fn begin_reading(&self, ino: Ino) {
        if let Ok(file) = self.vfs.namespace.inodes.file(ino) {
            self.vfs.files.contents.echoes.begin_reading(&file, self.vfs.namespace.now());
        }
    }

    /// Notes that a program has read this rendering from its start.
    pub fn note_reading(&self, rendering: &Rendering) -> Result<()> {
        let ino = rendering.attr.ino;
        let is_of_note = self.vfs.library().signer().is_some();
        let content = rendering.content.as_ref();
        let Some(content) = content.filter(|content| content.text.is_some() || is_of_note) else {
            return Ok(());
        };
        let tree = &mut self.look(ino)?;
        let file = tree.inodes.file(ino)?;
        seen::note_reading(tree, &file, content, content.bytes.len());
        reading::note_reading(tree, &file, content, &self.caller)
    }

    /// What a file reads now, if it is a text that can be appended to. An empty task cannot.
    pub fn text_to_append_to(&self, ino: Ino) -> Result<Option<Vec<u8>>> {
        self.in_file(ino, |tree, file| {
            let is_text =
                matches!(file.role, Role::Field(_) | Role::Property(_) | Role::Outline(_));
            let text = is_text.then(|| reading::written(tree, &self.vfs.files, ino)).transpose()?;
            Ok(text.filter(|text| !text.is_empty() || file.role != Role::Field(Field::Task)))
        })
    }

    /// A hash of the saved value, if the file holds one value.
    pub fn mark_of_value(&self, ino: Ino) -> Result<Option<u64>> {
        self.in_file(ino, |tree, file| Ok(content::value(tree, file)?.map(hash)))
    }

    fn in_file<T>(
        &self,
        ino: Ino,
        work: impl FnOnce(&mut Tree<'_>, &File) -> Result<T>,
    ) -> Result<T> {
        let tree = &mut super::tree::invalidate::enter(&self.vfs.namespace, &[ino], None)?;
        let file = tree.inodes.file(ino)?;
        work(tree, &file)
    }

    /// Refuses the value that a handle is writing, so that the old one comes back.
    pub fn give_up(&self, ino: Ino, fh: Fh, error: &Error) {
        self.with_writer(ino, fh, |tree, writer| writer.refuse(tree, error));
    }

    /// Has no request wait for the release of a handle that was committed as if it were closed.
    pub fn expect_no_release(&self, ino: Ino, fh: Fh) {
        self.vfs.files.handles.expect_release(ino, fh, None);
    }

    /// Refuses, and removes, a file that was taken for `mkstemp`'s before its mode was known.
    pub fn check_late_mode(&self, dir: Ino, name: &str, ino: Ino, mode: u32) -> Result<()> {
        let was_guessed = habits::scratch_file(name, false).is_none() && !name.contains('@');
        if !was_guessed || mode & 0o777 == 0o600 || self.vfs.files.scratch.size(ino) != Some(0) {
            return Ok(());
        }
        let folder = self.vfs.namespace.inodes.get(self.original(dir))?;
        if matches!(folder, Inode::ScratchFolder { .. } | Inode::Control { part: Part::Tags, .. }) {
            return Ok(());
        }
        self.unlink(dir, name)?;
        Err(self.refuse(dir, name, Error::StrayFile(name.into())))
    }
}
