//! The views of `.mindfs/`, each kept while what it was made from is unchanged.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::atomic::Ordering;
use std::time::{Instant, SystemTime};

use parking_lot::Mutex;

use super::echoes::Bytes;
use super::location;
use super::surveys::Maps;
use crate::library::outlines::OutlineFile;
use crate::library::{Span, Version};
use crate::vfs::attr::Ino;
use crate::vfs::error::{Error, Result};
use crate::vfs::tree::inodes::{File, Inode, Place, Role, Searching, View};
use crate::vfs::tree::namespace::Tree;
use crate::vfs::tree::{library, lookup};
use crate::views::best::{self, Best};
use crate::views::diagram::{self, Language};
use crate::views::images::Images;
use crate::views::queue;
use crate::views::search::{self, Query};
use crate::views::table::row;
use crate::views::{Scope, export, html, json, overview, related, suggestions, svg};

/// Any `ls -l` of its folder renders it, so it has an end.
const LOG: Span = Span { since: jiff::Timestamp::MIN, most: 500, by: None };

struct Rendered {
    key: u64,
    bytes: Bytes,
    changed: SystemTime,
    used: Instant,
}

#[derive(Default)]
pub struct ViewCache(Mutex<HashMap<File, Rendered>>);

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl ViewCache {
    pub fn read(&self, tree: &mut Tree<'_>, file: &File) -> Result<Bytes> {
        let now =
            matches!(file.role, Role::View(View::Queue(_))).then(|| tree.library.clock().minute());
        // News starts at a write to any map.
        let is_history = matches!(file.role, Role::View(View::Log | View::News));
        let recorded = is_history.then(|| tree.library.recordings());
        let notes = match file.role {
            Role::View(View::Overview) => notes_on_copies(tree, file.dir)?,
            _ => Vec::new(),
        };
        let Some(place) = tree.inodes.place(file.dir) else {
            let Inode::Control { about, .. } = tree.inodes.get(file.dir)? else {
                return Err(Error::Gone);
            };
            let maps = library::maps_below(tree, about, "");
            let stamp = |(_, map): &(String, Result<Ino>)| {
                tree.maps.get(*map.as_ref().ok()?).ok()?.map.listed_stamp()
            };
            let stamps = hash(maps.iter().map(stamp).collect::<Vec<_>>());
            let key = |tree: &mut Tree<'_>| {
                Ok(hash((tree.generation.load(Ordering::Relaxed), stamps, now, recorded, &notes)))
            };
            return self.cached(tree, file, key, |tree| {
                render_library(tree, about, maps, &file.role, &notes)
            });
        };
        let key = |tree: &mut Tree<'_>| {
            let (path, open) = (tree.slot(place.map)?.map.key(), tree.open_map(place.map)?);
            Ok(hash((
                open.generation,
                open.revision,
                path,
                now,
                &notes,
                recorded.filter(|_| file.role == Role::View(View::News)),
            )))
        };
        self.cached(tree, file, key, |tree| render_map(tree, place, &file.role, &notes))
    }

    fn cached(
        &self,
        tree: &mut Tree<'_>,
        file: &File,
        key: impl Fn(&mut Tree<'_>) -> Result<u64>,
        render: impl FnOnce(&mut Tree<'_>) -> Result<String>,
    ) -> Result<Bytes> {
        let wanted = key(tree)?;
        if let Some(kept) = self.0.lock().get_mut(file).filter(|kept| kept.key == wanted) {
            kept.used = tree.now();
            return Ok(kept.bytes.clone());
        }
        let (bytes, key) = (Bytes::from(render(tree)?.into_bytes()), key(tree)?);
        let mut views = self.0.lock();
        let changed = views
            .get(file)
            .filter(|old| old.bytes == bytes)
            .map_or(tree.library.clock().now(), |old| old.changed);
        views.insert(
            file.clone(),
            Rendered { key, bytes: bytes.clone(), changed, used: tree.now() },
        );
        Ok(bytes)
    }

    /// When a view last came out differently.
    pub fn changed(&self, file: &File) -> Option<SystemTime> {
        self.0.lock().get(file).map(|view| view.changed)
    }

    /// Drops the views that pass a test, which is given their last use.
    pub fn evict(&self, test: impl Fn(&File, Instant) -> bool) -> Vec<File> {
        self.0.lock().extract_if(|file, view| test(file, view.used)).map(|(file, _)| file).collect()
    }
}

/// What the overview in a `.mindfs` says of conflict copies.
fn notes_on_copies(tree: &mut Tree<'_>, dir: Ino) -> Result<Vec<String>> {
    let about = lookup::parent(tree, dir)?;
    let warnings = location::conflict_copies(tree, about).into_iter();
    Ok(warnings.map(|warning| format!("{}; {}.", warning.cause, warning.hint)).collect())
}

fn with_scope<T>(
    tree: &mut Tree<'_>,
    Place { map, node }: Place,
    view: impl FnOnce(&mut Scope<'_>) -> T,
) -> Result<T> {
    let (document, open) = (tree.document(map)?, tree.open_map(map)?);
    Ok(view(&mut Scope { document: &document, branch: node, names: &mut open.names, prefix: "" }))
}

fn render_map(tree: &mut Tree<'_>, place: Place, role: &Role, notes: &[String]) -> Result<String> {
    let snapshot = tree.snapshot(place.map)?;
    let library = &tree.namespace.library;
    let path = library.name_of(&tree.slot(place.map)?.map.path());
    let name = place.node.map_or(&*path, |id| snapshot.document.title(id));
    let slot = tree.slot(place.map)?.clone();
    if *role == Role::View(View::Log) {
        return Ok(slot.map.log(&path, place.node, LOG)?.iter().map(Version::line).collect());
    } else if *role == Role::View(View::News) {
        return Ok(library.news_of(&slot.map, place.node)?);
    }
    let images = || {
        Images::of(
            &snapshot.document,
            place.node,
            |name| snapshot.image_size(name),
            |name| slot.image(name).ok(),
        )
    };
    with_scope(tree, place, |scope| {
        let (document, branch) = (scope.document, scope.branch);
        match role {
            &Role::Outline(detail) => {
                OutlineFile { map: &slot.map, snapshot: &snapshot, branch, detail }.render()
            }
            Role::Search(Searching::Best, words) => {
                Best::of(scope, &path, &Query::with_phrases(words), best::MOST).fitted().render()
            }
            Role::Search(Searching::All, words) => search::render(scope, &Query::new(words)),
            Role::View(View::Overview) => overview::of_map(document, branch, name, notes),
            Role::View(View::Queue(queue)) => {
                queue::render(&queue::rows(scope, *queue), library.clock().minute())
            }
            Role::View(View::Picture) => svg::render(document, branch, name, &images()),
            Role::View(View::Handout) => html::render(document, branch, name, &images()),
            Role::View(View::Json) => {
                json::render(scope, &path, &snapshot.revision().to_string(), &|id| {
                    snapshot.times.of_claim(id)
                })
            }
            Role::View(View::Export) => export::render(document, branch),
            Role::View(View::Mermaid) => diagram::render(Language::Mermaid, document, branch, name),
            Role::View(View::Suggestions) => suggestions::render(scope),
            Role::View(View::More) => {
                let more =
                    branch.and_then(|id| document.get(id)).map(|node| document.more_to_show(node));
                more.iter().flatten().map(|more| row(&[&more.kind, &more.text])).collect()
            }
            _ => branch
                .and_then(|id| document.get(id))
                .map(|node| related::render(scope, node))
                .unwrap_or_default(),
        }
    })
}

fn render_library(
    tree: &mut Tree<'_>,
    folder: Ino,
    maps: Vec<(String, Result<Ino>)>,
    role: &Role,
    notes: &[String],
) -> Result<String> {
    if *role == Role::View(View::Log) {
        return Ok(tree
            .library
            .log(&tree.folders.path(folder)?, LOG)?
            .iter()
            .map(Version::line)
            .collect());
    } else if *role == Role::View(View::News) {
        return Ok(tree.library.news(&tree.folders.path(folder)?)?);
    } else if *role == Role::View(View::Overview) {
        let listed = |(path, map): (String, Result<Ino>)| {
            let stamp = tree.maps.get(map.ok()?).ok()?.map.listed_stamp();
            let (modified, bytes) =
                stamp.map_or((SystemTime::UNIX_EPOCH, 0), |stamp| (stamp.modified(), stamp.size()));
            Some(overview::Listed {
                path,
                modified: modified.try_into().unwrap_or_default(),
                bytes,
            })
        };
        return Ok(overview::of_library(maps.into_iter().filter_map(listed).collect(), notes));
    }
    let maps = Maps::of(tree, folder, maps)?;
    Ok(match role {
        Role::View(View::Queue(queue)) => maps.queue(tree, *queue),
        Role::Search(Searching::All, words) => maps.search(tree, &Query::new(words)),
        Role::Search(Searching::Best, words) => maps.best(tree, &Query::with_phrases(words)),
        _ => return Err(Error::Gone),
    })
}
