//! The names that a mount has in use, lent to a command that is run inside it.
//!
//! A name depends on what came before, so a tree that worked its names out afresh could take a path
//! for another node than the one that the shell shows there.

use std::collections::HashMap;
use std::path::Path;

use super::op::Op;
use super::{Ino, Result, control};

/// In the `.mindfs` of each library folder and map, and not listed. It is for mindfs's own use.
pub const NAMES_FILE: &str = ".names";

/// Reads a file of a mount, by its path from the root.
pub type Lender = Box<dyn Fn(&Path) -> Option<Vec<u8>> + Send + Sync>;

/// A node's name by its full ID, or a map's or a folder's by its name on disk.
pub type Lent = HashMap<String, String>;

pub fn key_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}

impl Op<'_> {
    /// What [`NAMES_FILE`] reads for a library folder or a map.
    pub fn lend_names(&mut self, about: Ino) -> Result<Vec<u8>> {
        let names: HashMap<String, &str> = match self.state.folders.get(&about) {
            Some(folder) => {
                let entries = folder.entries.iter();
                entries
                    .map(|(name, ino)| Ok((key_of(&self.state.path_on_disk(*ino)?), &**name)))
                    .collect::<Result<_>>()?
            }
            None => {
                let children = self.open_map(about)?.names.in_use();
                children.map(|child| (format!("{:032x}", child.id.bits()), &*child.name)).collect()
            }
        };
        // Strings always serialise.
        Ok(serde_json::to_vec(&names).unwrap_or_default())
    }

    /// The names that the lender has in a library folder or a map. It may not have seen that yet.
    pub fn borrow_names(&mut self, about: Ino) -> Lent {
        let Some(lender) = &self.vfs.mounted.lender else { return Lent::new() };
        let file = Path::new(&self.path_of(about, None)).join(control::NAME).join(NAMES_FILE);
        let bytes = self.unlocked(|| lender(&file)).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    /// Has the nodes of a map that was just loaded go by the lender's names.
    pub fn borrow_node_names(&mut self, map: Ino) -> Result<()> {
        let (lent, document) = (self.borrow_names(map), self.document(map)?);
        let names = &mut self.open_map(map)?.names;
        for (id, name) in lent {
            if let Some(node) = document.find(&id) {
                names.give(node.id, &name);
            }
        }
        Ok(())
    }
}
