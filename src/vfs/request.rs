//! The tree's requests: each takes its turns, calls what does the work, and reports a refusal.

use std::sync::atomic::Ordering;

use super::attr::{Attr, Entry, Ino, Kind, Ttl};
use super::caller::Caller;
use super::error::{Error, Result};
use super::habits;
use super::ops::file::{self, Opening};
use super::ops::files::Files;
use super::ops::rename::{self, Replacing};
use super::ops::{create, link, reading, remove};
use super::read::getattr::getattr;
use super::tree::inodes::{File, Inode, Part, Role, Target, View};
use super::tree::lookup::{self, Found, Name};
use super::tree::namespace::Tree;
use super::tree::transients::Removed;
use super::tree::{control, invalidate, library, readdir};
use super::upkeep;
use super::whole::Vfs;
use super::write::handles::Fh;
use super::write::sink::Moment;
use super::write::writer::{Progress, Writer};
use crate::document::text::nfc;
use crate::views::outline::Detail;

/// The tree, for one caller.
#[derive(Clone)]
pub struct Request<'a> {
    pub vfs: &'a Vfs,
    /// The mount's own tree.
    pub(super) top: &'a Vfs,
    pub(super) caller: Caller,
}

/// An entry of a listing.
pub struct Listed<'a> {
    pub name: &'a str,
    /// Where to resume after it.
    pub cookie: u64,
    pub entry: Entry,
}

/// What a request that changes something is about.
#[derive(Clone, Copy)]
enum Subject<'a> {
    File(Ino),
    Entry(Name<'a>),
    Move(Name<'a>, Ino),
}

impl Vfs {
    pub fn request(&self, caller: Caller) -> Request<'_> {
        Request { vfs: self, top: self, caller }
    }
}

impl Request<'_> {
    pub(super) fn original(&self, ino: Ino) -> Ino {
        self.vfs.namespace.inodes.original(ino)
    }

    /// Takes the turn for a request that only looks.
    pub(super) fn look(&self, ino: Ino) -> Result<Tree<'_>> {
        let map = self.vfs.namespace.inodes.place(ino).map_or(ino, |place| place.map);
        self.vfs.files.handles.await_release(&[ino, map]);
        invalidate::enter(&self.vfs.namespace, &[ino], None)
    }

    /// Waits, with no turn held, for other processes to let go of the maps that these are in.
    fn await_unlocked(&self, inos: &[Ino]) -> Result<()> {
        let namespace = &self.vfs.namespace;
        let slots = inos.iter().filter(|&&ino| self.vfs.files.scratch.size(ino).is_none());
        let mut slots =
            slots.filter_map(|&ino| namespace.maps.get(namespace.inodes.place(ino)?.map).ok());
        Ok(slots.try_for_each(|slot| slot.map.wait_until_unlocked(None))?)
    }

    /// Runs a request that changes something, once its maps can be locked. A refusal goes into `errors`.
    fn change<T>(
        &self,
        subject: Subject<'_>,
        work: impl FnOnce(&mut Tree<'_>, &Files) -> Result<T>,
    ) -> Result<T> {
        let unlocked = self.await_unlocked(&subject.inos());
        self.change_at_once(subject, |tree, files| unlocked.and_then(|()| work(tree, files)))
    }

    fn change_at_once<T>(
        &self,
        subject: Subject<'_>,
        work: impl FnOnce(&mut Tree<'_>, &Files) -> Result<T>,
    ) -> Result<T> {
        let inos = subject.inos();
        let mut tree = invalidate::enter(&self.vfs.namespace, &inos, None)?;
        let name = match subject {
            Subject::File(_) => None,
            Subject::Entry(at) | Subject::Move(at, _) => Some(at.name),
        };
        tree.stale.urgent = Some(name.map(|_| inos.clone()).unwrap_or_default());
        let generation = tree.generation.load(Ordering::Relaxed);
        let outcome = work(&mut tree, &self.vfs.files).inspect_err(|error| {
            if !matches!(error, Error::Reported(_)) {
                let path = lookup::path_of(&mut tree, inos[0], name);
                tree.report(path, error);
            }
        });
        self.end_change(tree, &inos, generation);
        outcome
    }

    fn entry(&self, tree: &mut Tree<'_>, Found { ino, number, is_listed }: Found) -> Result<Entry> {
        let size = reading::size_for(tree, &self.vfs.files, ino, &self.caller);
        let attr = Attr { ino: number, ..getattr(tree, &self.vfs.files.contents, ino, size)? };
        let is_field = || matches!(tree.inodes.file(ino), Ok(File { role: Role::Field(_), .. }));
        let is_lasting = is_listed && (attr.ttl != Ttl::Zero || is_field());
        let name_ttl = match attr.ttl {
            _ if !is_lasting => Ttl::Zero,
            Ttl::Zero => tree.lease(ino),
            ttl => ttl,
        };
        Ok(Entry { attr, name_ttl })
    }

    fn new_entry(&self, tree: &mut Tree<'_>, ino: Ino, is_listed: bool) -> Result<Entry> {
        self.entry(tree, Found { ino, number: ino, is_listed })
    }

    pub fn lookup(&self, dir: Ino, name: &str) -> Result<Entry> {
        if let Some(root) = self.root_in(dir, name)? {
            return self.entry_of_root(root);
        }
        let (mut tree, found) = self.search(dir, name)?;
        self.entry(&mut tree, found)
    }

    /// Finds a name in its map's turn.
    pub(super) fn search(&self, dir: Ino, name: &str) -> Result<(Tree<'_>, Found)> {
        let (dir, normal) = (self.original(dir), nfc(name));
        if name == control::REFRESH_FILE
            && matches!(self.vfs.namespace.inodes.get(dir)?, Inode::Control { part: Part::Top, .. })
        {
            upkeep::poll::look_now(&self.vfs.namespace, dir);
        }
        // Loading the map for this would download it, if it is evicted.
        let namespace = &self.vfs.namespace;
        if habits::is_probe(name) && name != control::NAME && namespace.maps.get(dir).is_ok() {
            namespace.transients.get(dir, &normal, namespace.now()).ok_or(Error::NotFound)?;
        }
        let mut tree = self.look(dir)?;
        let Some(found) = lookup::find(&mut tree, Name { dir, name: &normal })? else {
            tree.new_folders.note_absent(dir, &normal, tree.now());
            return Err(Error::NotFound);
        };
        Ok((tree, Found { is_listed: found.is_listed && normal == name, ..found }))
    }

    pub fn getattr(&self, number: Ino) -> Result<Attr> {
        let (namespace, ino) = (&self.vfs.namespace, self.original(number));
        // Listing a library asks this of every map, and must read none.
        let is_map = matches!(namespace.inodes.get(ino)?, Inode::Map { .. });
        let is_unread = is_map && !self.goes_by_time(ino);
        let mut tree = if is_unread { namespace.lock(&[], None)? } else { self.look(ino)? };
        if self.goes_by_time(ino) && !is_map {
            library::refresh(&mut tree, ino)?;
        }
        // The kernel asks this before it uses a listing whose lease has ended, so that must be gone first.
        tree.stale.urgent = Some(vec![ino]);
        Ok(self.entry(&mut tree, Found { ino, number, is_listed: false })?.attr)
    }

    /// Times are not stored, but a copy sets them.
    pub fn note_times_set(&self, ino: Ino) {
        let namespace = &self.vfs.namespace;
        if let Ok(File { dir, role: Role::Outline(_) }) = namespace.inodes.file(ino) {
            namespace.new_folders.note_times_set(
                dir,
                self.caller.process().as_ref(),
                namespace.now(),
            );
        }
    }

    /// Modes are not stored. A copy sets that of a folder when it has filled it, and `mkdir -m` at once,
    /// so the folder hides nothing after that. Where processes are named, `mkdir` is known by its name.
    pub fn note_mode_set(&self, ino: Ino) {
        let namespace = &self.vfs.namespace;
        // `unzip` sets a mode as early as `mkdir`.
        if !self.caller.is_known() {
            namespace.new_folders.reveal_all(self.original(ino), namespace.now());
        }
    }

    pub fn access(&self, ino: Ino, writes: bool, executes: bool) -> Result<()> {
        let (file, policy) =
            (self.vfs.namespace.inodes.file(self.original(ino)), self.vfs.library().policy());
        match file {
            Err(Error::Gone) => Err(Error::Gone),
            Ok(_) if executes => Err(Error::Generated),
            _ if !writes => Ok(()),
            // `rm -r` would otherwise stop to ask about every map's picture.
            Ok(File { role: Role::View(View::Picture), .. }) => Ok(policy.check_may_write()?),
            _ if policy.check_may_write().is_ok() && !self.getattr(ino)?.is_writable => {
                Err(Error::Generated)
            }
            _ => Ok(policy.check_may_write()?),
        }
    }

    /// Gives `take` the entries after a cookie, until it says that it is full.
    pub fn readdir(
        &self,
        dir: Ino,
        mut after: u64,
        mut take: impl FnMut(Listed<'_>) -> bool,
    ) -> Result<()> {
        if self.holds_trees(dir) == Some(Part::Drafts) {
            return self.list_drafts(dir, after, take);
        }
        let dir = self.original(dir);
        let tree = &mut self.look(dir)?;
        // Some copiers take a file's size from a `stat` after the listing, and read no more than that.
        let outline = File { dir, role: Role::Outline(Detail::Brief) };
        self.vfs.files.contents.echoes.begin_reading(&outline, tree.now());
        loop {
            let rows = readdir::page(tree, dir, after)?;
            for (cookie, name, ino) in &rows {
                let entry = match tree.inodes.get(*ino)? {
                    // A listing does not make a view just to tell its size: nothing that it says of one is kept.
                    Inode::File(File { role: Role::View(_) | Role::Outline(_), .. }) => {
                        let modified = tree.library.clock().now();
                        let attr = Attr {
                            ino: *ino,
                            kind: Kind::File,
                            size: 0,
                            modified,
                            is_writable: false,
                            ttl: Ttl::Zero,
                        };
                        Entry { attr, name_ttl: Ttl::Zero }
                    }
                    _ => self.entry(
                        tree,
                        Found { ino: *ino, number: tree.inodes.listed(*ino), is_listed: true },
                    )?,
                };
                if take(Listed { name, cookie: *cookie, entry }) {
                    return Ok(());
                }
                after = *cookie;
            }
            if rows.len() < readdir::PAGE {
                return Ok(());
            }
        }
    }

    pub fn readlink(&self, ino: Ino) -> Result<String> {
        lookup::readlink(&mut self.look(ino)?, ino)
    }

    /// Gives a handle, and how long the kernel may keep what is read through it.
    pub fn open(&self, ino: Ino, opening: Opening) -> Result<(Fh, Ttl)> {
        if opening.writes || opening.truncates {
            let open = |tree: &mut Tree<'_>, files: &Files| {
                file::open_to_write(tree, files, ino, opening, &self.caller, Removed::default())
            };
            return Ok((self.change(Subject::File(ino), open)?, Ttl::Zero));
        }
        let mut tree = self.look(ino)?;
        tree.stale.urgent = Some(Vec::new());
        reading::open(&mut tree, &self.vfs.files, ino, &self.caller)
    }

    pub fn create(&self, dir: Ino, name: &str, opening: Opening) -> Result<(Entry, Fh)> {
        let at = Name { dir: self.original(dir), name: &nfc(name) };
        self.change(Subject::Entry(at), |tree, files| {
            let (ino, fh) = create::create(tree, files, at, opening, &self.caller)?;
            Ok((self.new_entry(tree, ino, false)?, fh))
        })
    }

    pub fn read(&self, ino: Ino, fh: Fh, offset: u64, size: usize) -> Result<Vec<u8>> {
        let tree = &mut invalidate::enter(&self.vfs.namespace, &[ino], None)?;
        reading::read(tree, &self.vfs.files, (ino, fh), offset, size, &self.caller)
    }

    /// Without an offset, it appends.
    pub fn write(&self, ino: Ino, fh: Fh, offset: Option<u64>, data: &[u8]) -> Result<()> {
        let unlocked = self.await_unlocked(&[ino]);
        self.change_at_once(Subject::File(ino), |tree, files| {
            file::write(tree, files, (ino, fh), offset, data, &self.caller, unlocked)
        })
    }

    /// With a size of 0, it begins a new value. Any other cuts or pads the value that is there.
    pub fn resize(&self, ino: Ino, fh: Fh, size: u64) -> Result<()> {
        let size = usize::try_from(size).unwrap_or(usize::MAX);
        self.change(Subject::File(ino), |tree, files| file::resize(tree, files, ino, fh, size))
    }

    /// The attributes of a file that the caller has just resized. It waits for no release.
    pub fn attr_as_written(&self, ino: Ino) -> Result<Attr> {
        let tree = &mut invalidate::enter(&self.vfs.namespace, &[ino], None)?;
        Ok(self.new_entry(tree, ino, false)?.attr)
    }

    /// Saves what a handle has written, as far as that is complete at this moment.
    pub fn commit(&self, ino: Ino, fh: Fh, moment: Moment) -> Result<()> {
        let open = self.vfs.files.handles.get(ino, fh)?;
        if !open.may_write() {
            return Ok(());
        }
        let is_outline =
            matches!(self.vfs.namespace.inodes.file(ino), Ok(File { role: Role::Outline(_), .. }));
        let is_done = moment == Moment::Close && is_outline && open.opener().is(&self.caller);
        let moment = if is_done { Moment::Complete } else { moment };
        self.change_at_once(Subject::File(ino), |tree, files| {
            file::commit(tree, files, ino, fh, moment)
        })
    }

    /// Runs `work` on the writer of a handle, if it has one, in its map's turn.
    pub(super) fn with_writer<T>(
        &self,
        ino: Ino,
        fh: Fh,
        work: impl FnOnce(&mut Tree<'_>, &mut Writer) -> T,
    ) -> Option<T> {
        let mut tree = self.vfs.namespace.lock(&[ino], None).ok()?;
        let open = self.vfs.files.handles.get(ino, fh).ok()?;
        Some(work(&mut tree, &mut open.writer()?.lock()))
    }

    pub fn progress(&self, ino: Ino, fh: Fh) -> Progress {
        self.with_writer(ino, fh, |_, writer| writer.progress()).unwrap_or(Progress::Idle)
    }

    /// Gives up a value that was begun and not written.
    pub fn cancel_begun(&self, ino: Ino, fh: Fh) {
        self.with_writer(ino, fh, |_, writer| writer.cancel_begun());
    }

    /// Has what a handle has saved so far stand, whatever becomes of the bytes that follow.
    pub fn keep_saved_parts(&self, ino: Ino, fh: Fh) {
        self.with_writer(ino, fh, |_, writer| writer.keep_saved_parts());
    }

    pub fn release(&self, ino: Ino, fh: Fh) -> Result<()> {
        if self.vfs.release_if_idle(ino, fh) {
            return Ok(());
        }
        self.change_at_once(Subject::File(ino), |tree, files| file::release(tree, files, ino, fh))
    }

    pub fn mkdir(&self, dir: Ino, name: &str, mode: u32, umask: u32) -> Result<Entry> {
        let at = Name { dir: self.original(dir), name: &nfc(name) };
        if self.holds_trees(dir) == Some(Part::Drafts) {
            let root = self.change(Subject::Entry(at), |_, _| self.begin_draft(dir, name))?;
            return self.entry_of_root(root);
        }
        let entry = self.change(Subject::Entry(at), |tree, files| {
            let has_copied_mode = tree.habits.is_copied_mode(mode, umask);
            let ino = create::mkdir(tree, files, at, has_copied_mode, &self.caller)?;
            self.new_entry(tree, ino, at.name == name)
        })?;
        link::connect_waiting(&self.vfs.namespace, &self.vfs.roots);
        Ok(entry)
    }

    pub fn symlink(&self, dir: Ino, name: &str, target: &str) -> Result<Entry> {
        let at = Name { dir: self.original(dir), name: &nfc(name) };
        let target = link::resolve(&self.vfs.namespace, &self.vfs.roots, at.dir, target);
        self.change(Subject::Entry(at), |tree, files| {
            let ino = link::symlink(tree, files, at, &target, &self.caller)?;
            self.new_entry(tree, ino, false)
        })
    }

    pub fn unlink(&self, dir: Ino, name: &str) -> Result<()> {
        let at = Name { dir: self.original(dir), name: &nfc(name) };
        self.change(Subject::Entry(at), |tree, files| remove::unlink(tree, files, at))
    }

    pub fn rmdir(&self, dir: Ino, name: &str) -> Result<()> {
        let at = Name { dir: self.original(dir), name: &nfc(name) };
        self.change(Subject::Entry(at), |tree, files| match self.holds_trees(dir) {
            Some(Part::Drafts) => self.remove_draft(name),
            Some(_) => Err(Error::Generated),
            None => remove::rmdir(tree, files, at),
        })
    }

    pub fn rename(
        &self,
        (dir, name): (Ino, &str),
        (new_dir, new_name): (Ino, &str),
        replacing: Replacing,
    ) -> Result<()> {
        if dir.tree() != new_dir.tree() {
            return Err(self.refuse(dir, name, Error::OtherTree));
        } else if self.root_in(dir, name)?.is_some() {
            return Err(self.refuse(dir, name, Error::Generated));
        }
        let from = Name { dir: self.original(dir), name: &nfc(name) };
        let to = Name { dir: self.original(new_dir), name: &nfc(new_name) };
        let namespace = &self.vfs.namespace;
        let scratch = namespace
            .transients
            .get(from.dir, from.name, namespace.now())
            .and_then(|what| what.ino());
        let target = match scratch.map(|ino| namespace.inodes.get(ino)) {
            Some(Ok(Inode::Link { target: Target::Path(path), .. })) => {
                Some(link::resolve(namespace, &self.vfs.roots, to.dir, &path))
            }
            _ => None,
        };
        self.change(Subject::Move(from, to.dir), |tree, files| {
            rename::rename(tree, files, (from, to), replacing, target, &self.caller)
        })?;
        // A copy may bring the target of a link that waits as a line of its outline.
        link::connect_waiting(namespace, &self.vfs.roots);
        Ok(())
    }

    /// Refuses a hard link or a special file. `sed -i.bak` tries a link first, and does without.
    pub fn refuse_special(&self, dir: Ino, name: &str) -> Error {
        match habits::scratch_file(name, false) {
            Some(_) => Error::Unsupported,
            None => self.refuse(dir, name, Error::Unsupported),
        }
    }

    /// Notes the refusal of a request that nothing here could grant.
    pub fn refuse(&self, dir: Ino, name: &str, error: Error) -> Error {
        let at = Name { dir: self.original(dir), name };
        self.change_at_once(Subject::Entry(at), |_, _| Err::<(), _>(error.clone()))
            .err()
            .unwrap_or(error)
    }
}

impl Subject<'_> {
    /// The file, or the folders that the kernel has locked.
    fn inos(self) -> Vec<Ino> {
        match self {
            Self::File(ino) | Self::Entry(Name { dir: ino, .. }) => vec![ino],
            Self::Move(from, to) => vec![from.dir, to],
        }
    }
}
