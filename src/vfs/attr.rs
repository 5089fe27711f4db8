//! What the tree tells the kernel.

use std::time::{Duration, SystemTime};

/// The mode of every folder in the tree.
pub const FOLDER_MODE: u32 = 0o700;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ino(pub u64);

impl Ino {
    pub const ROOT: Self = Self(1);
    /// The bits above these say which tree a number is of. The mount's own is tree 0.
    const SERIAL_BITS: u32 = 40;

    pub fn root_of_tree(tree: usize) -> Self {
        Self(((tree as u64) << Self::SERIAL_BITS) + Self::ROOT.0)
    }

    pub fn tree(self) -> usize {
        (self.0 >> Self::SERIAL_BITS) as usize
    }

    /// The number within its tree.
    pub fn serial(self) -> u64 {
        self.0 % (1 << Self::SERIAL_BITS)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Folder,
    File,
    Link,
}

/// How long the kernel may keep an answer, if it can be told when that no longer holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ttl {
    /// For this long, unless it is told sooner.
    Lease(Duration),
    Brief,
    Zero,
}

#[derive(Clone, Copy, Debug)]
pub struct Attr {
    pub ino: Ino,
    pub kind: Kind,
    pub size: u64,
    pub modified: SystemTime,
    pub is_writable: bool,
    pub ttl: Ttl,
}

impl Attr {
    /// The permissions that it is shown with.
    pub fn mode(&self) -> u32 {
        match self.kind {
            Kind::Folder => FOLDER_MODE,
            Kind::Link => 0o777,
            Kind::File if self.is_writable => 0o600,
            Kind::File => 0o400,
        }
    }
}

/// What a name leads to.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub attr: Attr,
    pub name_ttl: Ttl,
}

/// Answers that the kernel may have kept and that no longer hold.
#[derive(Debug, Default)]
pub struct Stale {
    pub inodes: Vec<Ino>,
    pub names: Vec<(Ino, String)>,
    /// Set when the caller will look at once. It lists the folders that the kernel has locked for
    /// the request, whose names cannot be dropped before the reply.
    pub urgent: Option<Vec<Ino>>,
}
