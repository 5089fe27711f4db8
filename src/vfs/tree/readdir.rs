//! Listing folders. An entry's cookie holds from one open to the next, while others come and go.

use super::control::{self, Row};
use super::inodes::{File, Inode, Place, Role, Target, View};
use super::namespace::Tree;
use super::transients::Transient;
use super::{library, lookup};
use crate::vfs::attr::Ino;
use crate::vfs::error::Result;
use crate::vfs::habits::{self, Class};

/// The first cookie of each kind of entry, after the dots and the fixed names.
const CHILDREN: u64 = 1 << 8;
const LINKS: u64 = 1 << 49;
/// A map's own files follow its nodes, so that a copy has made those before it brings the outline.
const MAP_FILES: u64 = LINKS + (1 << 48);
const SCRATCH: u64 = 1 << 50;
/// The most entries that are worked out at a time, which is more than fit in a reply.
pub const PAGE: usize = 256;

/// Up to a page of the entries after a cookie.
pub fn page(tree: &mut Tree<'_>, dir: Ino, after: u64) -> Result<Vec<Row>> {
    // Whoever lists a folder is no `cp`, and should find its files.
    tree.new_folders.reveal_all(dir, tree.now());
    let mut rows = vec![(1, ".".into(), dir), (2, "..".into(), lookup::parent(tree, dir)?)];
    if after < CHILDREN || tree.maps.get(dir).is_ok() {
        for (index, role) in lookup::fixed_files(tree, dir)?.into_iter().enumerate() {
            let cookie = fixed_cookie(tree, dir, &role).unwrap_or(3 + index as u64);
            rows.push((
                cookie,
                role.name().into(),
                tree.inodes.number(Inode::File(File { dir, role })),
            ));
        }
    }
    let rest = after.saturating_sub(CHILDREN);
    let own = match tree.inodes.get(dir)? {
        Inode::Folder { .. } => {
            library::refresh(tree, dir)?;
            let listing = tree.folders.listing(dir)?;
            let entries = &listing.lock().entries;
            let entries = &entries[entries.partition_point(|(_, ino)| ino.serial() <= rest)..];
            entries
                .iter()
                .take(PAGE)
                .map(|(name, ino)| (ino.serial(), name.clone(), *ino))
                .collect()
        }
        Inode::Control { about, part } => control::rows(tree, dir, about, part, rest, PAGE)?,
        Inode::Map { .. } if tree.snapshot(dir).is_err() => Vec::new(),
        Inode::Map { .. } | Inode::Node { .. } => children_and_links(tree, dir, rest)?,
        _ => Vec::new(),
    };
    rows.extend(own.into_iter().map(|(cookie, name, ino)| (CHILDREN + cookie, name, ino)));
    rows.extend(tree.transients.in_folder(dir, tree.now()).into_iter().filter_map(
        |(name, what)| match what {
            Transient::Scratch { class: Class::Backup | Class::DanglingLink, .. } => None,
            _ if habits::goes_with_its_owner(&name) => None,
            Transient::Scratch { ino, .. } => Some((SCRATCH + ino.serial(), name, ino)),
            _ => None,
        },
    ));
    rows.retain(|(cookie, ..)| *cookie > after);
    rows.sort();
    rows.truncate(PAGE);
    Ok(rows)
}

/// For the files that `rm -r` takes away while it lists their folder.
fn fixed_cookie(tree: &Tree<'_>, dir: Ino, role: &Role) -> Option<u64> {
    match role {
        _ if matches!(tree.inodes.get(dir), Ok(Inode::Control { .. })) => None,
        Role::Field(field) => Some(3 + *field as u64),
        Role::Outline(_) => Some(MAP_FILES),
        Role::View(View::Picture) => Some(MAP_FILES + 1),
        Role::Image(_) => Some(7),
        Role::View(View::Guide) => Some(8),
        _ => None,
    }
}

fn children_and_links(tree: &mut Tree<'_>, dir: Ino, after: u64) -> Result<Vec<Row>> {
    let Place { map, node } = tree.place(dir)?;
    let document = tree.document(map)?;
    let open = tree.open_map(map)?;
    let children = open.names.children(&document, node);
    let rest = &children[children.partition_point(|child| u64::from(child.cookie) <= after)..];
    let children: Vec<_> = rest.iter().take(PAGE).cloned().collect();
    let links = node.map(|start| open.links(&document, start)).unwrap_or_default();
    let mut rows = Vec::with_capacity(children.len() + links.len());
    for child in children {
        rows.push((child.cookie.into(), child.name.into(), tree.node_ino(map, child.id)?));
    }
    for link in links.iter() {
        let ino = tree.inodes.number(Inode::Link { dir, target: Target::Connection(link.end) });
        rows.push((LINKS + ino.serial(), link.name.clone(), ino));
    }
    Ok(rows)
}
