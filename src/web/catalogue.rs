//! The library as the page lists it, and the maps by the names that it uses.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use parking_lot::Mutex;
use serde::Serialize;

use super::refusal::{Refusal, Result, Status};
use crate::document::{Document, Progress};
use crate::library::drafts::Summary;
use crate::library::{Author, Kind, Library, Map, Policy, Stamp, Version};
use crate::views::canvas::Id;
use crate::views::safe_name;
use crate::views::search::{self, Query};

/// How long a request waits for its map to load.
pub const LOAD: Duration = Duration::from_secs(20);
const HITS: usize = 100;

/// What is known of each map, for as long as it has this stamp.
#[derive(Default)]
pub struct Catalogue(Mutex<HashMap<PathBuf, (Stamp, Contents)>>);

#[derive(Clone, Default, Serialize)]
struct Contents {
    nodes: usize,
    progress: Progress,
    /// Why it cannot be read.
    problem: Option<String>,
}

#[derive(Serialize)]
struct Listed {
    name: String,
    modified: Option<Timestamp>,
    latest: Option<Version>,
    #[serde(flatten)]
    contents: Contents,
}

#[derive(Serialize)]
pub struct Listing {
    root: String,
    person: Option<Author>,
    is_read_only: bool,
    is_one_map: bool,
    maps: Vec<Listed>,
    drafts: Vec<Summary>,
}

#[derive(Serialize)]
pub struct Hit {
    map: String,
    id: Id,
    title: String,
    snippet: String,
}

/// The path of the map that is listed under a name. Only what a listing has can be reached.
pub fn path_of(library: &Library, name: &str) -> Result<PathBuf> {
    let missing =
        || Refusal::new(Status::NotFound, format_args!("the library has no map {name:?}"));
    if library.is_one_map() {
        return Ok(library.root().into());
    }
    let (mut path, mut steps) = (library.root().to_owned(), name.split('/').peekable());
    while let Some(step) = steps.next() {
        let kind = if steps.peek().is_some() { Kind::Folder } else { Kind::Map };
        let mut items = library.list(&path)?.into_iter();
        path = items.find(|item| item.kind == kind && item.stem == step).ok_or_else(missing)?.path;
    }
    Ok(path)
}

pub fn map(library: &Library, name: &str) -> Result<Arc<Map>> {
    Ok(library.map(&path_of(library, name)?))
}

/// Looks at a map, and leaves it in memory only if it was there.
fn look<T>(library: &Library, path: &Path, look: impl FnOnce(&Document) -> T) -> Result<T, String> {
    let map = library.map(path);
    if map.is_evicted() {
        return Err("it is in iCloud, and is downloaded when you open it".into());
    }
    let was_loaded = map.snapshot_if_unchanged().is_some();
    let snapshot = map.snapshot(LOAD).map_err(|error| error.to_string())?;
    (!was_loaded).then(|| map.unload());
    Ok(look(&snapshot.document))
}

impl Catalogue {
    /// The map that was changed last comes first.
    pub fn list(&self, library: &Library) -> Result<Listing> {
        let listed = |path: PathBuf| {
            let (map, name) = (library.map(&path), library.name_of(&path));
            let stamp = map.listed_stamp();
            let known = self.0.lock().get(&path).filter(|(own, _)| Some(*own) == stamp).cloned();
            let contents = known.map_or_else(|| contents(library, &path), |(_, contents)| contents);
            self.0.lock().extend(stamp.map(|stamp| (path, (stamp, contents.clone()))));
            let modified = stamp.and_then(|stamp| stamp.modified().try_into().ok());
            Listed { latest: map.latest_change(&name), name, modified, contents }
        };
        let mut maps: Vec<_> =
            library.maps_below(library.root())?.into_iter().map(listed).collect();
        maps.sort_by_key(|map| std::cmp::Reverse(map.modified));
        Ok(Listing {
            root: library.root().display().to_string(),
            person: library.author().cloned(),
            is_read_only: library.policy() == Policy::ReadOnly,
            is_one_map: library.is_one_map(),
            drafts: library.draft_summaries(false)?,
            maps,
        })
    }
}

fn contents(library: &Library, path: &Path) -> Contents {
    let read = |document: &Document| Contents {
        nodes: document.node_count(),
        progress: document.progress(None),
        problem: None,
    };
    look(library, path, read)
        .unwrap_or_else(|cause| Contents { problem: Some(cause), ..Contents::default() })
}

pub fn search(library: &Library, words: &str) -> Result<Vec<Hit>> {
    let (query, mut hits) = (Query::new(words), Vec::new());
    for path in library.maps_below(library.root())? {
        let found = look(library, &path, |document| {
            let hit = |(node, snippet): (&crate::document::Node, String)| Hit {
                map: library.name_of(&path),
                id: Id(node.id),
                title: node.title().into(),
                snippet,
            };
            search::find(document, None, &query)
                .take(HITS - hits.len())
                .map(hit)
                .collect::<Vec<_>>()
        });
        hits.extend(found.unwrap_or_default());
        if hits.len() == HITS {
            break;
        }
    }
    Ok(hits)
}

/// Makes a map with one main node that has its title, and gives the name that it is listed under.
pub fn create(library: &Library, title: &str, extension: &str) -> Result<String> {
    let title = title.trim();
    let path = Library::map_path(
        library.root(),
        &(safe_name::from_title(title) + &safe_name::cleaned(extension)),
    );
    let map = library.map(&path);
    if library.is_one_map() || title.is_empty() {
        return Err(Refusal::new(
            Status::Unprocessable,
            "a new map needs a name, and a library that is a folder",
        )
        .into());
    } else if map.exists() {
        return Err(crate::library::Error::NameTaken(library.name_of(&path)).into());
    }
    map.create(&Default::default())?;
    map.apply(|now| {
        let add = crate::document::Edit::Add {
            id: now.document.fresh_id(),
            parent: None,
            title: title.into(),
        };
        Ok::<_, crate::library::Error>(add.into())
    })?;
    Ok(library.name_of(&path))
}
