//! Where in the library a folder of the tree is.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::library::warnings::Warning;
use crate::vfs::attr::Ino;
use crate::vfs::error::{Error, Result};
use crate::vfs::tree::inodes::Place;
use crate::vfs::tree::namespace::Tree;

/// What a folder of a mount is, in terms that hold outside it.
#[derive(Serialize, Deserialize)]
pub struct Location {
    /// Of the map or the library folder.
    pub path: PathBuf,
    /// In full, as hex digits.
    pub node: Option<String>,
}

impl Location {
    /// That of a folder or, for one in `.mindfs`, of the map or the node that this is about.
    pub fn of(tree: &mut Tree<'_>, dir: Ino) -> Result<Self> {
        match tree.inodes.place(dir) {
            Some(Place { map, node }) if tree.slot(map)?.past.is_none() => Ok(Self {
                path: tree.slot(map)?.map.path(),
                node: node.map(|id| format!("{:032x}", id.bits())),
            }),
            Some(_) => Err(Error::NotFound),
            None => Ok(Self { path: tree.folders.path(dir)?, node: None }),
        }
    }
}

/// The warnings about the conflict copies that concern a map, or the maps below a folder.
pub fn conflict_copies(tree: &mut Tree<'_>, dir: Ino) -> Vec<Warning> {
    let location = Location::of(tree, dir).ok().filter(|location| location.node.is_none());
    let copies =
        location.into_iter().flat_map(|location| tree.library.conflict_copies(&location.path));
    copies.map(|copy| tree.library.warning_of(&copy)).collect()
}
