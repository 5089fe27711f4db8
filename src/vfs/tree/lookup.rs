//! From a name or a path to an inode, and back.

use super::inodes::{File, Inode, Part, Place, Role, Target, View};
use super::namespace::{Namespace, Tree};
use super::transients::Transient;
use super::{control, invalidate, library};
use crate::document::Connection;
use crate::document::text::nfc;
use crate::library::outlines::SwapFile;
use crate::vfs::attr::Ino;
use crate::vfs::error::{Error, Result};
use crate::vfs::guide;
use crate::vfs::habits::{self, Class};
use crate::views::fields::Field;
use crate::views::names::{self, Link};
use crate::views::outline::Detail;
use crate::views::safe_name;

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// A name in a folder.
#[derive(Clone, Copy)]
pub struct Name<'a> {
    pub dir: Ino,
    pub name: &'a str,
}

/// What a name leads to.
#[derive(Clone, Copy)]
pub struct Found {
    pub ino: Ino,
    /// The number that the kernel knows it by under this name.
    pub number: Ino,
    /// Whether this is its lasting name.
    pub is_listed: bool,
}

pub fn find(tree: &mut Tree<'_>, Name { dir, name }: Name<'_>) -> Result<Option<Found>> {
    if name.len() > safe_name::MAX_BYTES {
        return Err(Error::NameTooLong);
    }
    let (inode, transient, inodes) =
        (tree.inodes.get(dir)?, tree.transient(dir, name), &tree.namespace.inodes);
    let unlisted = |number: Ino| Found { ino: inodes.original(number), number, is_listed: false };
    let own = match (&transient, &inode) {
        (_, Inode::File(_) | Inode::Link { .. }) => return Err(Error::NotAFolder),
        (Some(Transient::Scratch { ino, class, .. }), _) if *class != Class::DanglingLink => {
            return Ok(Some(unlisted(*ino)));
        }
        (_, Inode::ScratchFolder { .. }) => None,
        (_, &Inode::Control { about, part }) => control::find(tree, dir, about, part, name)?,
        _ if name == control::NAME => {
            Some(inodes.number(Inode::Control { about: dir, part: Part::Top }))
        }
        (_, Inode::Folder { .. }) => {
            library::refresh(tree, dir)?;
            tree.folders.listing(dir)?.lock().find(name)
        }
        (_, Inode::Map { .. } | Inode::Node { .. })
            if tree.new_folders.hides(dir, name, tree.now()) =>
        {
            return Ok(None);
        }
        (_, Inode::Map { .. } | Inode::Node { .. }) => find_in_map(tree, dir, name)?,
    };
    let own = match own {
        Some(ino) => Some(ino),
        None => {
            let role = fixed_files(tree, dir)?.into_iter().find(|role| role.name() == name);
            role.map(|role| inodes.number(Inode::File(File { dir, role })))
        }
    };
    if let Some(ino) = own {
        return Ok(Some(Found { ino, number: inodes.listed(ino), is_listed: true }));
    }
    Ok(match transient {
        Some(Transient::Alias(ino)) if is_current(tree, dir, inodes.original(ino)) => {
            Some(unlisted(ino))
        }
        Some(Transient::Created(ino) | Transient::Scratch { ino, .. }) => Some(unlisted(ino)),
        _ if matches!(inode, Inode::Node { .. }) => find_bare_link(tree, dir, name)?.map(unlisted),
        _ => None,
    })
}

/// Whether what an alias stands for is still in this folder.
fn is_current(tree: &mut Tree<'_>, dir: Ino, ino: Ino) -> bool {
    match tree.inodes.get(ino) {
        Ok(Inode::Link { dir: own, .. }) => own == dir && link(tree, ino).is_ok(),
        Ok(Inode::Node { .. }) => parent(tree, ino).is_ok_and(|own| own == dir),
        Ok(Inode::File(File { dir: own, role: Role::Image(_) })) => {
            own == dir && image(tree, dir).is_some()
        }
        _ => false,
    }
}

/// The child or the link that is listed under a name, even if its folder is new and hides it.
pub fn find_in_map(tree: &mut Tree<'_>, dir: Ino, name: &str) -> Result<Option<Ino>> {
    let Place { map, node } = tree.place(dir)?;
    let document = match tree.document(map) {
        Err(Error::Unreadable(_)) => return Ok(None),
        other => other?,
    };
    let open = tree.open_map(map)?;
    if let Some(id) = open.names.find(&document, node, name) {
        return tree.node_ino(map, id).map(Some);
    }
    let end = node.and_then(|start| {
        open.links(&document, start).iter().find(|link| link.name == name).map(|link| link.end)
    });
    Ok(end.map(|end| tree.inodes.number(Inode::Link { dir, target: Target::Connection(end) })))
}

/// The link that has this label, unless `mv` could need the name.
fn find_bare_link(tree: &mut Tree<'_>, dir: Ino, name: &str) -> Result<Option<Ino>> {
    let links = links_in(tree, dir)?;
    // A second `ln -s ../B depends_on` must add a link, not land inside the first one's target.
    let mut bare =
        links.iter().filter(|link| link.label == name && !Connection::is_graph_label(name));
    let Some(only) = bare.next().filter(|_| bare.next().is_none()) else { return Ok(None) };
    // The kernel refuses to move a folder onto a link, and does not ask us.
    let document = tree.document(tree.place(dir)?.map)?;
    let is_a_nodes_name = document.walk(None).any(|(_, node)| safe_name::suits(name, node.title()));
    let link = Inode::Link { dir, target: Target::Connection(only.end) };
    Ok((!is_a_nodes_name).then(|| tree.inodes.number(link)))
}

/// The swap file that an editor keeps for an outline. With two, either editor could be at work.
pub fn swap_beside(tree: &Tree<'_>, file: &File) -> Option<SwapFile> {
    let names = matches!(file.role, Role::Outline(_))
        .then(|| tree.transients.in_folder(file.dir, tree.now()))?;
    let mut swaps = names.into_iter().filter_map(|(name, what)| match what {
        Transient::Scratch { ino, class: Class::Swap, .. } if name.contains(file.role.name()) => {
            Some(SwapFile { id: ino.0, precedes_reading: habits::is_made_before_reading(&name) })
        }
        _ => None,
    });
    swaps.next().filter(|_| swaps.next().is_none())
}

/// The name in `resources/` and the size of a node's image, if the package has it.
pub fn image(tree: &mut Tree<'_>, dir: Ino) -> Option<(String, u64)> {
    let (map, id) = tree.node_at(dir).ok()?;
    let snapshot = tree.snapshot(map).ok()?;
    let name = snapshot.document.get(id)?.image()?;
    Some((name.into(), snapshot.image_size(name)?))
}

/// The files that a folder has by its nature, but for those that are absent for the moment.
pub fn fixed_files(tree: &mut Tree<'_>, dir: Ino) -> Result<Vec<Role>> {
    let mut files = match tree.inodes.get(dir)? {
        Inode::Map { .. } if tree.snapshot(dir).is_err() => vec![Role::View(View::Unreadable)],
        Inode::Map { .. } => vec![Role::Outline(Detail::Brief), Role::View(View::Picture)],
        Inode::Node { map, .. } => {
            tree.snapshot(map).map_err(|_| Error::Gone)?;
            let image =
                image(tree, dir).map(|(name, _)| Role::Image(names::image_name(&name).into()));
            Field::ALL.into_iter().map(Role::Field).chain(image).collect()
        }
        Inode::Control { about, part: Part::Top } => control::files(tree, about),
        _ => Vec::new(),
    };
    // Where the root is a map, a main node of that name comes first.
    if dir == tree.root
        && (!tree.library.is_one_map() || find_in_map(tree, dir, guide::NAME)?.is_none())
    {
        files.push(Role::View(View::Guide));
    }
    let now = tree.now();
    let is_removed =
        |name| matches!(tree.transients.get(dir, name, now), Some(Transient::Removed(_)));
    let absent: Vec<_> = files
        .iter()
        .filter(|role| is_removed(role.name()) || tree.new_folders.hides(dir, role.name(), now))
        .cloned()
        .collect();
    files.retain(|role| !absent.contains(role));
    Ok(files)
}

pub fn parent(tree: &mut Tree<'_>, dir: Ino) -> Result<Ino> {
    Ok(match tree.inodes.get(dir)? {
        Inode::Folder { parent } | Inode::Map { parent } | Inode::ScratchFolder { dir: parent } => {
            parent
        }
        Inode::Node { map, id } => match tree.document(map)?.node(id)?.parent {
            Some(parent) => tree.node_ino(map, parent)?,
            None => map,
        },
        Inode::Control { about, part: Part::Top } => about,
        Inode::Control { about, .. } => {
            tree.inodes.number(Inode::Control { about, part: Part::Top })
        }
        Inode::File(_) | Inode::Link { .. } => return Err(Error::NotAFolder),
    })
}

pub fn links_in(tree: &mut Tree<'_>, dir: Ino) -> Result<std::sync::Arc<[Link]>> {
    let (map, start) = tree.node_at(dir)?;
    let document = tree.document(map)?;
    Ok(tree.open_map(map)?.links(&document, start))
}

/// The connection that an inode stands for, unless it is gone.
pub fn link(tree: &mut Tree<'_>, ino: Ino) -> Result<Link> {
    let Inode::Link { dir, target: Target::Connection(end) } = tree.inodes.get(ino)? else {
        return Err(Error::Gone);
    };
    links_in(tree, dir)?.iter().find(|link| link.end == end).cloned().ok_or(Error::Gone)
}

pub fn readlink(tree: &mut Tree<'_>, ino: Ino) -> Result<String> {
    match tree.inodes.get(ino)? {
        Inode::Link { target: Target::Path(path), .. } => Ok(path.to_string()),
        Inode::Link { dir, target: Target::Id(id) } => {
            let Place { map, node } = tree.place(dir)?;
            let document = tree.document(map)?;
            document.node(id)?;
            Ok(format!("../../{}", tree.open_map(map)?.names.path(&document, node, id)))
        }
        _ => Ok(link(tree, ino)?.target),
    }
}

/// Follows a path and every symlink on it. It may pass through any map, so the caller holds no turn.
pub fn walk(namespace: &Namespace, mut at: Ino, path: &str) -> Result<Ino> {
    let steps = |path: &str| {
        path.rsplit('/')
            .filter(|step| !matches!(*step, "" | "."))
            .map(String::from)
            .collect::<Vec<_>>()
    };
    let (mut ahead, mut links) = (steps(path), 0);
    while let Some(step) = ahead.pop() {
        let tree = &mut invalidate::enter(namespace, &[at], None)?;
        let next = match &*step {
            ".." if at == namespace.root => return Err(Error::BadTarget(path.into())),
            ".." => parent(tree, at)?,
            name => find(tree, Name { dir: at, name: &nfc(name) })?.ok_or(Error::NotFound)?.ino,
        };
        match tree.inodes.get(next)? {
            Inode::Link { .. } if links == MAX_LINKS => return Err(Error::LinkLoop),
            Inode::Link { .. } => {
                ahead.extend(steps(&readlink(tree, next)?));
                links += 1;
            }
            _ => at = next,
        }
    }
    Ok(at)
}

/// The path from the root of the tree to an inode, or to a name in it, as far as it is still known.
pub fn path_of(tree: &mut Tree<'_>, mut ino: Ino, name: Option<&str>) -> String {
    let mut parts: Vec<String> = name.map(String::from).into_iter().collect();
    while let Some(inode) = tree.inodes.get(ino).ok().filter(|_| ino != tree.root) {
        let (part, above) = match inode {
            Inode::Folder { parent } | Inode::Map { parent } => {
                match tree.folders.listing(parent) {
                    Ok(listing) => (listing.lock().name_of(ino).map(String::from), parent),
                    Err(_) => (
                        tree.maps
                            .get(ino)
                            .ok()
                            .and_then(|slot| slot.past.as_ref().map(control::version_folder)),
                        parent,
                    ),
                }
            }
            Inode::Node { map, id } => {
                let document = tree.document(map).ok();
                (
                    document.and_then(|document| {
                        Some(tree.open_map(map).ok()?.names.path(&document, None, id))
                    }),
                    map,
                )
            }
            Inode::Control { about, part: Part::Top } => (Some(control::NAME.into()), about),
            Inode::Control { about, part } => {
                (Some(format!("{}/{}", control::NAME, part.name())), about)
            }
            Inode::File(File { dir, role }) if role != Role::Scratch => {
                (Some(role.name().into()), dir)
            }
            Inode::File(File { dir, .. })
            | Inode::Link { dir, .. }
            | Inode::ScratchFolder { dir } => {
                let mut names = tree.transients.in_folder(dir, tree.now()).into_iter();
                (names.find(|(_, what)| what.ino() == Some(ino)).map(|(name, _)| name), dir)
            }
        };
        parts.extend(part);
        ino = above;
    }
    parts.reverse();
    parts.join("/")
}
