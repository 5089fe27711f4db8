//! What each inode number stands for. No number is used twice.

use std::collections::HashMap;

use crate::document::NodeId;
use crate::views::fields::Field;
use crate::views::queue::Queue;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ino(pub u64);

impl Ino {
    pub const ROOT: Self = Self(1);
}

/// Numbers are handed out this far apart. The four after a node's are those of its fields, which
/// then need no record until one is renamed or removed.
const STRIDE: u64 = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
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
    File {
        dir: Ino,
        role: Role,
    },
    Link {
        dir: Ino,
        role: LinkRole,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    Top,
    Search,
    Ids,
    Tags,
    History,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Field(Field),
    Image,
    Outline,
    /// The colour of the tag that the file is named for.
    Tag,
    View(View),
    /// The results for the words that the file is named for.
    Search,
    Scratch,
    /// A file of a map that was removed or replaced. It can still be read through an open handle.
    Detached,
}

/// A file that is made from the library and cannot be written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum View {
    Guide,
    /// Tells the command which library a mount shows.
    Mount,
    /// Tells the command the names in use.
    Names,
    Unreadable,
    Errors,
    Overview,
    Queue(Queue),
    Picture,
    Json,
    Export,
    Related,
    Suggestions,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LinkRole {
    /// A connection, by its end.
    Connection(NodeId),
    /// An entry of `id/`.
    Id(NodeId),
    Scratch,
}

/// Which of a folder's entries an inode is, whatever its name is at the moment.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    File(Role),
    Named(String),
    Link(LinkRole),
    Control(Part),
}

#[derive(Default)]
pub struct Inodes {
    records: HashMap<Ino, Inode>,
    keyed: HashMap<Ino, HashMap<Key, Ino>>,
    last: u64,
}

impl Role {
    /// Whether writing to it changes a map.
    pub fn is_saved(self) -> bool {
        matches!(self, Self::Field(_) | Self::Image | Self::Outline | Self::Tag)
    }

    pub fn key(self, name: &str) -> Key {
        if matches!(self, Self::Tag | Self::Search) {
            Key::Named(name.into())
        } else {
            Key::File(self)
        }
    }
}

impl Inode {
    /// The folder that it is in or about, unless it is a map or above one.
    pub fn holder(self) -> Option<Ino> {
        match self {
            Self::Folder { .. } | Self::Map { .. } => None,
            Self::Node { map: dir, .. } | Self::Control { about: dir, .. } => Some(dir),
            Self::ScratchFolder { dir } | Self::File { dir, .. } | Self::Link { dir, .. } => {
                Some(dir)
            }
        }
    }
}

impl Inodes {
    pub fn add(&mut self, inode: Inode) -> Ino {
        self.last += STRIDE;
        self.records.insert(Ino(self.last), inode);
        Ino(self.last)
    }

    pub fn set(&mut self, ino: Ino, inode: Inode) {
        self.records.insert(ino, inode);
    }

    pub fn get(&self, ino: Ino) -> Option<Inode> {
        self.records.get(&ino).copied().or_else(|| {
            let (dir, slot) = (Ino(ino.0 - ino.0 % STRIDE), (ino.0 % STRIDE) as usize);
            let field = *Field::ALL.get(slot.checked_sub(1)?)?;
            matches!(self.records.get(&dir)?, Inode::Node { .. })
                .then_some(Inode::File { dir, role: Role::Field(field) })
        })
    }

    /// The inode that the entry has, if it has been given one.
    pub fn find(&self, dir: Ino, key: &Key) -> Option<Ino> {
        let own = match key {
            Key::File(Role::Field(field)) => Some(Ino(dir.0 + 1 + *field as u64)),
            _ => None,
        };
        own.filter(|own| !self.records.contains_key(own))
            .or_else(|| self.keyed.get(&dir)?.get(key).copied())
    }

    pub fn find_or_add(&mut self, dir: Ino, key: Key, inode: Inode) -> Ino {
        self.find(dir, &key).unwrap_or_else(|| {
            let ino = self.add(inode);
            self.bind(dir, key, ino);
            ino
        })
    }

    pub fn bind(&mut self, dir: Ino, key: Key, ino: Ino) {
        self.keyed.entry(dir).or_default().insert(key, ino);
    }

    /// Frees the entry from `ino`, if that is what it leads to.
    pub fn unbind(&mut self, dir: Ino, key: &Key, ino: Ino) {
        if let Some(entries) =
            self.keyed.get_mut(&dir).filter(|entries| entries.get(key) == Some(&ino))
        {
            entries.remove(key);
        }
    }

    /// Drops a file's record, unless that would let a field's own number stand for the field again.
    pub fn forget_file(&mut self, ino: Ino) {
        if ino.0.is_multiple_of(STRIDE) {
            self.records.remove(&ino);
        }
    }

    /// Drops a folder and what it holds but other nodes, and gives all their numbers.
    pub fn forget_folder(&mut self, dir: Ino) -> Vec<Ino> {
        let mut gone: Vec<_> =
            (0..=Field::ALL.len() as u64).map(|slot| Ino(dir.0 + slot)).collect();
        // A field's own number may have travelled to another folder.
        gone.retain(|ino| {
            *ino == dir || self.records.get(ino).is_none_or(|inode| inode.holder() == Some(dir))
        });
        gone.iter().for_each(|ino| _ = self.records.remove(ino));
        for (key, ino) in self.keyed.remove(&dir).unwrap_or_default() {
            if matches!(key, Key::Control(_)) {
                gone.extend(self.forget_folder(ino));
            } else {
                self.records.insert(ino, Inode::File { dir, role: Role::Detached });
                self.forget_file(ino);
                gone.push(ino);
            }
        }
        gone
    }
}
