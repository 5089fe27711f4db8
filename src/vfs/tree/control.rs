//! What is in `.mindfs/`, which every folder has and none lists.

use std::sync::Arc;

use super::inodes::{File, Inode, Part, Place, Role, Searching, Target, View};
use super::namespace::Tree;
use crate::document::{Document, NodeId, Tag};
use crate::library::Entry;
use crate::vfs::attr::Ino;
use crate::vfs::error::Result;
use crate::vfs::guide;
use crate::views::outline::Detail;
use crate::views::properties::Property;
use crate::views::queue::Queue;
use crate::views::{names, safe_name};

pub const NAME: &str = ".mindfs";
pub const NAMES_FOLDER: &str = "as";
pub const DRAFTS_FOLDER: &str = "drafts";
/// These four are for mindfs's own commands, and are not listed. This one is in the root's only.
pub const MOUNT_FILE: &str = ".mount";
pub const LOCATION_FILE: &str = ".location";
pub const REMOVE_FILE: &str = ".remove";
/// Looking it up has the mount look at the whole library at once. It is never there.
pub const REFRESH_FILE: &str = ".refresh";

/// A cookie, a name and an inode.
pub type Row = (u64, String, Ino);

impl Part {
    pub fn name(self) -> &'static str {
        match self {
            Self::Top => NAME,
            Self::Search(Searching::All) => "search",
            Self::Search(Searching::Best) => "best",
            Self::Ids => "id",
            Self::Tags => "tags",
            Self::History => "history",
            Self::Names => NAMES_FOLDER,
            Self::Drafts => DRAFTS_FOLDER,
        }
    }
}

impl Role {
    pub fn name(&self) -> &str {
        match self {
            Self::Field(field) => field.name(),
            Self::Image(name) | Self::Tag(name) | Self::Search(_, name) => name,
            Self::Property(property) => property.name(),
            Self::Outline(Detail::Brief) => names::OUTLINE,
            Self::Outline(Detail::Full) => names::FULL_OUTLINE,
            Self::Remover => REMOVE_FILE,
            Self::Scratch => "",
            Self::View(View::Guide) => guide::NAME,
            Self::View(View::Unreadable) => names::UNREADABLE,
            Self::View(View::Mount) => MOUNT_FILE,
            Self::View(View::Location) => LOCATION_FILE,
            Self::View(View::Errors) => "errors",
            Self::View(View::Overview) => "overview.md",
            Self::View(View::Queue(Queue::Ready)) => "ready",
            Self::View(View::Queue(Queue::Blocked)) => "blocked",
            Self::View(View::Queue(Queue::Doing)) => "doing",
            Self::View(View::Handout) => "map.html",
            Self::View(View::Log) => "log",
            Self::View(View::News) => "news",
            Self::View(View::Picture) => names::PICTURE,
            Self::View(View::Json) => "map.json",
            Self::View(View::Export) => "export.md",
            Self::View(View::Mermaid) => "map.mmd",
            Self::View(View::Related) => "related",
            Self::View(View::More) => "more",
            Self::View(View::Suggestions) => "suggestions",
        }
    }
}

pub fn tag_file(tag: &Tag) -> String {
    match safe_name::fitted(safe_name::cleaned(tag.name()), safe_name::MAX_BYTES) {
        name if name.is_empty() || name.starts_with('.') => format!("_{name}"),
        name => name,
    }
}

/// The tag that is listed under this name in `tags/`.
pub fn listed_tag<'a>(document: &'a Document, name: &str) -> Option<&'a Tag> {
    document.tags().iter().find(|tag| tag_file(tag) == name)
}

pub fn version_folder(entry: &Entry) -> String {
    format!("{}-{}", entry.time.strftime("%Y%m%dT%H%M%S%.3fZ"), entry.revision())
}

/// The place that a `.mindfs` is about, unless that is a library folder or cannot be read.
fn readable(tree: &mut Tree<'_>, about: Ino) -> Option<Place> {
    tree.inodes.place(about).filter(|place| tree.snapshot(place.map).is_ok())
}

pub fn files(tree: &mut Tree<'_>, about: Ino) -> Vec<Role> {
    let (place, mut files) = (readable(tree, about), vec![Role::View(View::Errors)]);
    let (has_maps, is_node) = (
        place.is_some() || tree.folders.listing(about).is_ok(),
        place.is_some_and(|place| place.node.is_some()),
    );
    let mut add =
        |is_there: bool, roles: &[Role]| files.extend(roles.iter().filter(|_| is_there).cloned());
    add(
        has_maps,
        &[View::Overview, View::Queue(Queue::Ready), View::Queue(Queue::Blocked)].map(Role::View),
    );
    add(
        place.is_some(),
        &[View::Picture, View::Json, View::Export, View::Suggestions].map(Role::View),
    );
    add(is_node, &[Role::View(View::Related)]);
    add(
        place.is_some(),
        &[Role::Outline(Detail::Brief), Role::Outline(Detail::Full), Role::View(View::Handout)],
    );
    add(has_maps, &[Role::View(View::Queue(Queue::Doing))]);
    add(true, &[Role::View(View::Guide)]);
    let is_past =
        place.is_some_and(|place| tree.slot(place.map).is_ok_and(|slot| slot.past.is_some()));
    add(has_maps && !is_past, &[Role::View(View::Log)]);
    add(is_node, &Property::ALL.map(Role::Property));
    add(is_node, &[Role::View(View::More)]);
    add(place.is_some(), &[Role::View(View::Mermaid)]);
    add(has_maps && !is_past && tree.library.author().is_some(), &[Role::View(View::News)]);
    files
}

fn parts(tree: &mut Tree<'_>, about: Ino) -> Vec<Part> {
    let place = readable(tree, about);
    let is_open_to_names = about == tree.root && tree.library.author().is_none();
    let has_maps = place.is_some() || tree.folders.listing(about).is_ok();
    let parts = [
        (Part::Search(Searching::All), has_maps),
        (Part::Search(Searching::Best), has_maps),
        (Part::Ids, place.is_some()),
        (Part::Tags, place.is_some_and(|place| place.node.is_none())),
        // Also of a map that cannot be read, for which it matters most.
        (Part::History, tree.maps.get(about).is_ok_and(|slot| slot.past.is_none())),
        (Part::Names, is_open_to_names),
        (Part::Drafts, is_open_to_names && tree.library.draft().is_none()),
    ];
    parts.into_iter().filter_map(|(part, is_there)| is_there.then_some(part)).collect()
}

/// An entry other than one of the [`files`].
pub fn find(
    tree: &mut Tree<'_>,
    dir: Ino,
    about: Ino,
    part: Part,
    name: &str,
) -> Result<Option<Ino>> {
    let role = match (part, name) {
        // Finder and shells probe for dot files, and each would cost a search.
        (Part::Search(_), _) if name.starts_with("._") || name == ".DS_Store" => return Ok(None),
        (Part::Search(searching), _) => Role::Search(searching, name.into()),
        (Part::Names | Part::Drafts, _) => return Ok(None),
        (Part::Top, MOUNT_FILE) if about == Ino::ROOT => Role::View(View::Mount),
        (Part::Top, LOCATION_FILE) => Role::View(View::Location),
        (Part::Top, REMOVE_FILE)
            if readable(tree, about).is_some_and(|place| place.node.is_some()) =>
        {
            Role::Remover
        }
        (Part::Ids, _) => {
            let Place { map, node } = tree.place(about)?;
            let document = tree.document(map)?;
            let id = document
                .find(name)
                .map(|found| found.id)
                .filter(|&id| document.is_within(id, node));
            return Ok(id.map(|id| tree.inodes.number(Inode::Link { dir, target: Target::Id(id) })));
        }
        (Part::History, _) => {
            let versions = versions(tree, about, false)?;
            let is_it = |entry: &&Entry| version_folder(entry) == name;
            // A name starts with its time, and times nearly always rise.
            let likely =
                &versions[versions.partition_point(|entry| *version_folder(entry) < *name)..];
            let entry = likely.first().filter(is_it).or_else(|| versions.iter().find(is_it));
            return entry.map(|entry| version_ino(tree, dir, about, entry.clone())).transpose();
        }
        (Part::Top | Part::Tags, _) => {
            let rows = rows(tree, dir, about, part, 0, usize::MAX)?;
            return Ok(rows.into_iter().find(|(_, own, _)| own == name).map(|(.., ino)| ino));
        }
    };
    Ok(Some(tree.inodes.number(Inode::File(File { dir, role }))))
}

/// Those of a map that can be opened, oldest first. They are read again when a listing begins, or
/// the map has gained one.
fn versions(tree: &Tree<'_>, about: Ino, is_new_listing: bool) -> Result<Arc<[Entry]>> {
    let slot = tree.slot(about)?;
    let last = slot.map.versions(|versions| versions.next().map(|entry| entry.seq))?;
    let mut known = slot.versions.lock();
    if let Some((_, entries)) = known.as_ref().filter(|(own, _)| *own == last && !is_new_listing) {
        return Ok(entries.clone());
    }
    let mut entries = slot.map.entries()?;
    entries.retain(|entry| !entry.deleted);
    entries.dedup_by(|a, b| a.contents == b.contents && version_folder(a) == version_folder(b));
    Ok(known.insert((last, entries.into())).1.clone())
}

/// A past version is known by a path that no file has. It counts as missing from the start, so it
/// is forgotten when no one has looked it up for a while.
fn version_ino(tree: &Tree<'_>, dir: Ino, about: Ino, entry: Entry) -> Result<Ino> {
    let (map, key) =
        (tree.slot(about)?.map.clone(), format!("{}/{}", dir.0, version_folder(&entry)));
    let ino = tree.folders.ino(key.as_ref(), false, || {
        let ino = tree.inodes.add(Inode::Map { parent: dir });
        tree.maps.add(ino, map, Some(entry));
        ino
    });
    tree.folders.note_missing(ino, tree.now());
    Ok(ino)
}

/// At least the first `page` entries after a cookie, without the [`files`].
pub fn rows(
    tree: &mut Tree<'_>,
    dir: Ino,
    about: Ino,
    part: Part,
    after: u64,
    page: usize,
) -> Result<Vec<Row>> {
    let inodes = &tree.namespace.inodes;
    Ok(match part {
        Part::Search(_) | Part::Names | Part::Drafts => Vec::new(),
        Part::Top => {
            let row = |(cookie, part): (u64, Part)| {
                (cookie, part.name().into(), inodes.number(Inode::Control { about, part }))
            };
            (1..).zip(parts(tree, about)).map(row).collect()
        }
        Part::Ids => {
            let Place { map, node } = tree.place(about)?;
            let document = tree.document(map)?;
            // The cookie is the start of the ID, so a listing resumes without a walk from the top.
            let row = |id: NodeId| {
                let ino = inodes.number(Inode::Link { dir, target: Target::Id(id) });
                ((id.bits() >> 80) as u64 + 1, document.short_id(id), ino)
            };
            let ids = document
                .ids_from(u128::from(after) << 80)
                .filter(|&id| document.is_within(id, node));
            ids.take(page).map(row).collect()
        }
        Part::Tags => {
            let row = |name: String| {
                let ino =
                    inodes.number(Inode::File(File { dir, role: Role::Tag(name.as_str().into()) }));
                (ino.serial(), name, ino)
            };
            let mut rows: Vec<_> =
                tree.document(about)?.tags().iter().map(tag_file).map(row).collect();
            rows.sort();
            rows.dedup();
            rows
        }
        Part::History => {
            let versions = versions(tree, about, after == 0)?;
            let entries = versions[versions.partition_point(|entry| entry.seq.0 <= after)..]
                .iter()
                .take(page)
                .cloned();
            let row = |entry: Entry| {
                Ok((entry.seq.0, version_folder(&entry), version_ino(tree, dir, about, entry)?))
            };
            entries.map(row).collect::<Result<_>>()?
        }
    })
}
