//! The library as the page lists it, and the maps by the names that it uses.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;

use super::refusal::{Refusal, Result, Status};
use crate::library::drafts::Summary;
use crate::library::{Author, Kind, Library, Map, Named, Policy, Version};
use crate::views::best::Hit;
use crate::views::extract::{Part, Totals};
use crate::views::safe_name;
use crate::views::search::Query;

/// How long a request waits for its map to load.
pub const LOAD: Duration = Duration::from_secs(20);
const HITS: usize = 100;

#[derive(Serialize)]
struct Listed {
    name: String,
    modified: Option<Timestamp>,
    latest: Option<Version>,
    #[serde(flatten)]
    totals: Totals,
    /// Why it cannot be read.
    problem: Option<String>,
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

/// The map that was changed last comes first.
pub fn list(library: &Library) -> Result<Listing> {
    let named = library.named_maps(library.root())?;
    let totals = library.survey(&named.iter().collect::<Vec<_>>(), |map| map.part(Part::Totals));
    let listed = |(Named { name, path }, totals): (Named, crate::library::Result<String>)| {
        let map = library.map(&path);
        Listed {
            modified: map.listed_stamp().and_then(|stamp| stamp.modified().try_into().ok()),
            latest: map.latest_change(&name),
            name,
            problem: totals.as_ref().err().map(ToString::to_string),
            totals: totals
                .ok()
                .and_then(|text| serde_json::from_str(&text).ok())
                .unwrap_or_default(),
        }
    };
    let mut maps: Vec<_> = named.into_iter().zip(totals).map(listed).collect();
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

pub fn search(library: &Library, words: &str) -> Result<Vec<Hit>> {
    Ok(library.best(&library.named_maps(library.root())?, &Query::with_phrases(words), HITS).hits)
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
