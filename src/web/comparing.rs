//! Two versions of a map as one picture: a past change, or what a draft would change.

use std::collections::HashMap;
use std::sync::Arc;

use serde::Serialize;
use similar::{Algorithm, ChangeTag, capture_diff_slices_deadline};

use super::catalogue;
use super::refusal::Result;
use crate::document::Document;
use crate::library::drafts::{Landed, Part, Review};
use crate::library::{Library, Map};
use crate::views::canvas::{Id, Scene, Update};
use crate::views::changes::{self, Change};
use crate::views::conflicts::Report;

#[derive(Serialize)]
pub struct Comparison {
    #[serde(flatten)]
    update: Update,
    changes: Vec<Marked>,
    conflicts: Vec<Disputed>,
}

#[derive(Serialize)]
struct Marked {
    node: Option<Id>,
    #[serde(flatten)]
    change: Change,
    /// For a note, each line with `+`, `-` or a space.
    lines: Vec<(char, String)>,
}

#[derive(Serialize)]
struct Disputed {
    node: Option<Id>,
    #[serde(flatten)]
    report: Report,
}

/// All that a draft would do.
#[derive(Serialize)]
pub struct Overview {
    /// An accept gives this back, to show that it is of what the person saw.
    pub seen: String,
    /// How many changes and conflicts each map has that can be drawn.
    maps: Vec<(String, usize, usize)>,
    /// What is made, moved or removed as a whole, and the conflicts about that.
    changes: Vec<Change>,
    conflicts: Vec<Report>,
}

fn lines(old: &str, new: &str) -> Vec<(char, String)> {
    /// Past this, a huge note is compared coarsely.
    const PATIENCE: std::time::Duration = std::time::Duration::from_secs(1);
    let [old, new] = [old, new].map(|text| text.lines().collect::<Vec<_>>());
    let deadline = Some(std::time::Instant::now() + PATIENCE);
    let operations = capture_diff_slices_deadline(Algorithm::Myers, &old, &new, deadline);
    let sign = |tag| match tag {
        ChangeTag::Equal => ' ',
        ChangeTag::Delete => '-',
        ChangeTag::Insert => '+',
    };
    let changes = operations.iter().flat_map(|operation| operation.iter_changes(&old, &new));
    changes.map(|line| (sign(line.tag()), line.value().into())).collect()
}

fn compare(old: &Document, new: &Document, conflicts: Vec<Report>) -> Comparison {
    let blockers = [old, new].map(Scene::blockers_in);
    let scene = |document, blockers| Scene { document, claims: &|_| None, blockers };
    let node = |short: &str| new.find(short).or_else(|| old.find(short));
    let marked = |change: Change| {
        let note = |document: &Document| {
            document.find(&change.id).map_or("", |node| node.note()).to_owned()
        };
        let has_note = change.field == Some("note") || matches!(change.change, "added" | "removed");
        let lines = if has_note { lines(&note(old), &note(new)) } else { Vec::new() };
        Marked { node: node(&change.id).map(|node| Id(node.id)), change, lines }
    };
    let disputed =
        |report: Report| Disputed { node: node(&report.id).map(|node| Id(node.id)), report };
    Comparison {
        update: scene(new, &blockers[1]).with_removed(&scene(old, &blockers[0])),
        changes: changes::describe(old, new).into_iter().map(marked).collect(),
        conflicts: conflicts.into_iter().map(disputed).collect(),
    }
}

/// A version of a map, with what it changed. Its time tells it from an undo that led back to it.
pub fn version(map: &Map, revision: &str, time: &str) -> Result<Comparison> {
    let time = time.parse().ok();
    let exact =
        map.versions(|mut all| Iterator::find(&mut all, |entry| Some(entry.time) == time))?;
    let entry = exact.map_or_else(|| map.find_change(revision), Ok)?;
    let [old, new]: [Arc<Document>; 2] = map.documents_around(&entry)?;
    Ok(compare(&old, &new, Vec::new()))
}

/// A map as accepting the draft would leave it.
pub fn draft_map(draft: &Library, name: &str) -> Result<Comparison> {
    let path = catalogue::path_of(draft, name)?;
    let Review { maps, conflicts, .. } = draft.review(&[Part::new(path.clone(), None)])?;
    let (before, after) = match maps.into_iter().next() {
        Some(Landed { before, after }) => (before, after),
        None => {
            let document = draft.map(&path).snapshot(catalogue::LOAD)?.document.clone();
            (document.clone(), document)
        }
    };
    Ok(compare(
        &before,
        &after,
        conflicts.into_iter().filter(|report| !report.id.is_empty()).collect(),
    ))
}

pub fn overview(draft: &Library) -> Result<Overview> {
    let review = draft.review(&[])?;
    let seen = format!(
        "{:x}",
        xxhash_rust::xxh3::xxh3_64(&serde_json::to_vec(&review).unwrap_or_default())
    );
    let names =
        draft.maps_below(draft.root())?.into_iter().map(|path| (draft.name_of(&path), (0, 0)));
    let mut counts: HashMap<_, _> = names.collect();
    let map_of = |path: &str, counts: &HashMap<String, _>| {
        let mut above = std::path::Path::new(path).ancestors().filter_map(|own| own.to_str());
        above.find(|own| counts.contains_key(*own)).map(String::from)
    };
    let paths = review.changes.iter().map(|change| (&change.path, false));
    for (path, is_conflict) in
        paths.chain(review.conflicts.iter().map(|report| (&report.path, true)))
    {
        if let Some((changes, conflicts)) =
            map_of(path, &counts).and_then(|map| counts.get_mut(&map))
        {
            *if is_conflict { conflicts } else { changes } += 1;
        }
    }
    let maps = counts.into_iter().filter(|(_, counts)| *counts != (0, 0));
    let mut maps: Vec<_> =
        maps.map(|(name, (changes, conflicts))| (name, changes, conflicts)).collect();
    maps.sort();
    Ok(Overview {
        seen,
        maps,
        changes: review.changes.into_iter().filter(|change| change.id.is_empty()).collect(),
        conflicts: review.conflicts.into_iter().filter(|report| report.id.is_empty()).collect(),
    })
}
