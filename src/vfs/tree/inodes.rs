//! What each inode number stands for. No number is used twice.

use std::sync::Arc;
use std::time::SystemTime;

use foldhash::{HashMap, HashSet};
use parking_lot::Mutex;

use crate::document::{NodeId, Parent};
use crate::vfs::attr::Ino;
use crate::vfs::error::{Error, Result};
use crate::views::fields::Field;
use crate::views::outline::Detail;
use crate::views::properties::Property;
use crate::views::queue::Queue;

/// Numbers are handed out this far apart. The four after a node's are those of its fields, which
/// then need no record until one is renamed or removed.
const STRIDE: u64 = 8;
/// How many further numbers a node keeps, one for each name that it has had.
const TWINS: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Inode {
    Folder {
        parent: Ino,
    },
    /// A map of the library or, in `history/`, as it was.
    Map {
        parent: Ino,
    },
    Node {
        map: Ino,
        id: NodeId,
    },
    /// `.mindfs`, or a folder in it.
    Control {
        about: Ino,
        part: Part,
    },
    ScratchFolder {
        dir: Ino,
    },
    File(File),
    Link {
        dir: Ino,
        target: Target,
    },
}

/// A file by what it is, whichever numbers it has had.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct File {
    pub dir: Ino,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    Top,
    Search(Searching),
    Ids,
    Tags,
    History,
    /// These two hold the roots of other trees.
    Names,
    Drafts,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Field(Field),
    /// The node's image, under this name.
    Image(Arc<str>),
    /// One more thing about a node, in its `.mindfs`.
    Property(Property),
    Outline(Detail),
    /// The colour of the tag that is listed under this name.
    Tag(Arc<str>),
    View(View),
    /// The results for these words.
    Search(Searching, Arc<str>),
    /// A write to it removes the branch as one change.
    Remover,
    Scratch,
}

/// A file that is made from the library and cannot be written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum View {
    Guide,
    /// Tells the command which library a mount shows.
    Mount,
    /// Tells the command which map and node a folder is.
    Location,
    Unreadable,
    Errors,
    Overview,
    Queue(Queue),
    Picture,
    Json,
    Export,
    Mermaid,
    Handout,
    Log,
    News,
    Related,
    More,
    Suggestions,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    /// The end of a connection.
    Connection(NodeId),
    /// The node of an entry of `id/`.
    Id(NodeId),
    /// That of a scratch link.
    Path(Arc<str>),
}

/// A folder of a map: the map's own, or a node's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub map: Ino,
    pub node: Parent,
}

#[derive(Default)]
pub struct Inodes(Mutex<Table>);

#[derive(Default)]
struct Table {
    records: HashMap<Ino, Inode>,
    /// By folder, the number that each file, link and control folder goes by now.
    bound: HashMap<Ino, HashMap<Inode, Ino>>,
    /// A node's further numbers, oldest first, and the reverse.
    twins: HashMap<Ino, Vec<Ino>>,
    originals: HashMap<Ino, Ino>,
    /// For what has changed since its map was first read.
    modified: HashMap<Ino, SystemTime>,
    /// Fields that have been written or have changed.
    volatile: HashSet<Ino>,
    last: u64,
}

/// Which hits a search gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Searching {
    All,
    Best,
}

impl Inode {
    /// The folder that it is in or about, unless it is a map or above one.
    pub fn holder(&self) -> Option<Ino> {
        match *self {
            Self::Folder { .. } | Self::Map { .. } => None,
            Self::Node { map: dir, .. } | Self::Control { about: dir, .. } => Some(dir),
            Self::ScratchFolder { dir } | Self::File(File { dir, .. }) | Self::Link { dir, .. } => {
                Some(dir)
            }
        }
    }
}

impl Table {
    fn add(&mut self, inode: Inode) -> Ino {
        self.last += STRIDE;
        self.records.insert(Ino(self.last), inode);
        Ino(self.last)
    }

    fn get(&self, ino: Ino) -> Option<Inode> {
        self.records.get(&ino).cloned().or_else(|| {
            let (dir, slot) = (Ino(ino.0 - ino.0 % STRIDE), (ino.0 % STRIDE) as usize);
            let role = Role::Field(*Field::ALL.get(slot.checked_sub(1)?)?);
            matches!(self.records.get(&dir)?, Inode::Node { .. })
                .then_some(Inode::File(File { dir, role }))
        })
    }

    fn find(&self, inode: &Inode) -> Option<Ino> {
        let bound =
            self.bound.get(&inode.holder()?).and_then(|entries| entries.get(inode)).copied();
        match inode {
            Inode::File(File { dir, role: Role::Field(field) }) => {
                bound.or(Some(Ino(dir.0 + 1 + *field as u64)))
            }
            _ => bound,
        }
    }

    fn bind(&mut self, ino: Ino, inode: Inode) {
        self.records.insert(ino, inode.clone());
        if let Some(dir) = inode.holder() {
            self.bound.entry(dir).or_default().insert(inode, ino);
        }
    }

    fn drop_record(&mut self, ino: Ino) {
        self.records.remove(&ino);
        self.modified.remove(&ino);
        self.volatile.remove(&ino);
    }

    fn remove_folder(&mut self, dir: Ino, gone: &mut Vec<Ino>) {
        let twins = self.twins.remove(&dir).unwrap_or_default();
        twins.iter().for_each(|twin| _ = self.originals.remove(twin));
        // A field's own number has a record only if it has travelled.
        let fields = (1..=Field::ALL.len() as u64).map(|slot| Ino(dir.0 + slot));
        let mut own: Vec<_> =
            fields.filter(|ino| !self.records.contains_key(ino)).chain(twins).collect();
        for (inode, ino) in self.bound.remove(&dir).unwrap_or_default() {
            if matches!(inode, Inode::Control { .. }) {
                self.remove_folder(ino, gone)
            } else {
                own.push(ino)
            }
        }
        for ino in own.into_iter().chain([dir]) {
            self.drop_record(ino);
            gone.push(ino);
        }
    }
}

impl Inodes {
    /// Its numbers are of the same tree as this root's.
    pub fn below(root: Ino) -> Self {
        Self(Mutex::new(Table { last: root.0 - Ino::ROOT.0, ..Table::default() }))
    }

    /// A number that no name leads to yet.
    pub fn add(&self, inode: Inode) -> Ino {
        self.0.lock().add(inode)
    }

    pub fn set(&self, ino: Ino, inode: Inode) {
        self.0.lock().records.insert(ino, inode);
    }

    pub fn get(&self, ino: Ino) -> Result<Inode> {
        self.0.lock().get(ino).ok_or(Error::Gone)
    }

    pub fn file(&self, ino: Ino) -> Result<File> {
        if let Inode::File(file) = self.get(ino)? { Ok(file) } else { Err(Error::IsAFolder) }
    }

    /// The folder of a map that the inode is, is in or is about.
    pub fn place(&self, mut ino: Ino) -> Option<Place> {
        let table = self.0.lock();
        loop {
            match table.get(ino)? {
                Inode::Map { .. } => return Some(Place { map: ino, node: None }),
                Inode::Node { map, id } => return Some(Place { map, node: Some(id) }),
                other => ino = other.holder()?,
            }
        }
    }

    /// The number that a file, a link or a control folder goes by, if it has been given one.
    pub fn find(&self, inode: &Inode) -> Option<Ino> {
        self.0.lock().find(inode)
    }

    pub fn number(&self, inode: Inode) -> Ino {
        let mut table = self.0.lock();
        table.find(&inode).unwrap_or_else(|| {
            let ino = table.add(inode.clone());
            table.bind(ino, inode);
            ino
        })
    }

    /// Has `inode` go by this number, as the kernel assumes after a rename.
    pub fn bind(&self, ino: Ino, inode: Inode) {
        self.0.lock().bind(ino, inode);
    }

    /// Takes a number from its name. It stands for the same file until the kernel forgets it.
    pub fn unbind(&self, ino: Ino) {
        let mut table = self.0.lock();
        let Some(inode) = table.get(ino).filter(|inode| table.find(inode) == Some(ino)) else {
            return;
        };
        if matches!(inode, Inode::File(File { role: Role::Field(_), .. })) {
            let (fresh, time) = (table.add(inode.clone()), table.modified.get(&ino).copied());
            table.modified.extend(time.map(|time| (fresh, time)));
            table.bind(fresh, inode);
        } else if let Some(entries) = inode.holder().and_then(|dir| table.bound.get_mut(&dir)) {
            entries.remove(&inode);
        }
    }

    /// Drops the number of a search, and one that no name leads to any more unless it is one of scratch.
    pub fn forget(&self, ino: Ino) {
        if matches!(self.get(ino), Ok(Inode::File(File { role: Role::Search(..), .. }))) {
            self.unbind(ino);
        }
        let mut table = self.0.lock();
        let is_spare = table.records.get(&ino).is_some_and(|inode| match inode {
            Inode::File(File { role: Role::Scratch, .. })
            | Inode::Link { target: Target::Path(_), .. } => false,
            Inode::File(_) | Inode::Link { .. } => table.find(inode) != Some(ino),
            _ => false,
        });
        if is_spare {
            table.drop_record(ino);
        }
    }

    /// Drops a number whatever it stands for.
    pub fn remove(&self, ino: Ino) {
        self.unbind(ino);
        self.0.lock().drop_record(ino);
    }

    /// Drops a folder and what it holds but other nodes, and gives all their numbers.
    pub fn remove_folder(&self, dir: Ino) -> Vec<Ino> {
        let mut gone = Vec::new();
        self.0.lock().remove_folder(dir, &mut gone);
        gone
    }

    /// Has a node be listed under another number. The kernel lets a folder have only one name, so
    /// that is how its old name can go on working beside the new. With `again`, it is one that it had.
    pub fn renumber(&self, node: Ino, again: Option<Ino>) {
        let mut table = self.0.lock();
        table.last += STRIDE;
        let twin = again.unwrap_or(Ino(table.last));
        table.originals.insert(twin, node);
        let twins = table.twins.entry(node).or_default();
        twins.retain(|other| *other != twin);
        twins.push(twin);
        if let Some(oldest) = (twins.len() > TWINS).then(|| twins.remove(0)) {
            table.originals.remove(&oldest);
        }
    }

    /// The number under which a folder is listed.
    pub fn listed(&self, ino: Ino) -> Ino {
        self.0.lock().twins.get(&ino).and_then(|twins| twins.last().copied()).unwrap_or(ino)
    }

    /// The number by which all the tables know what the kernel calls `ino`.
    pub fn original(&self, ino: Ino) -> Ino {
        self.0.lock().originals.get(&ino).copied().unwrap_or(ino)
    }

    pub fn twins(&self, ino: Ino) -> Vec<Ino> {
        self.0.lock().twins.get(&ino).cloned().unwrap_or_default()
    }

    pub fn set_modified(&self, ino: Ino, time: SystemTime) {
        self.0.lock().modified.insert(ino, time);
    }

    pub fn modified(&self, ino: Ino) -> Option<SystemTime> {
        self.0.lock().modified.get(&ino).copied()
    }

    /// Keeps a field out of the kernel's cache from now on, where readers would see half a write.
    pub fn make_volatile(&self, ino: Ino) {
        self.0.lock().volatile.insert(ino);
    }

    /// Whether it is a field that has never changed or moved, which is nearly all that a walk meets.
    pub fn is_steady(&self, ino: Ino) -> bool {
        let table = self.0.lock();
        !ino.0.is_multiple_of(STRIDE)
            && !table.records.contains_key(&ino)
            && !table.volatile.contains(&ino)
    }

    #[cfg(test)]
    pub fn len(&self) -> usize {
        self.0.lock().records.len()
    }
}

#[cfg(test)]
#[test]
fn a_number_outlives_its_name_until_it_is_forgotten() {
    let (inodes, id) = (Inodes::default(), crate::formats::DEFAULT.blank().unwrap().fresh_id());
    let dir = inodes.add(Inode::Node { map: Ino::ROOT, id });
    let note = Inode::File(File { dir, role: Role::Field(Field::Note) });
    let first = inodes.number(note.clone());
    inodes.unbind(first);
    let second = inodes.number(note.clone());
    inodes.forget(second);
    inodes.unbind(second);
    assert!(first != second && inodes.get(second).unwrap() == note);
    inodes.forget(second);
    assert!(inodes.get(second).is_err());
    inodes.renumber(dir, None);
    assert!(inodes.listed(dir) != dir && inodes.original(inodes.listed(dir)) == dir);
    inodes.remove_folder(dir);
    assert_eq!(inodes.len(), 0);
}
