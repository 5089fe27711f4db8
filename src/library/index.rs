//! Looking into many maps at once, through the extracts that the state folder keeps of them.

use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, OnceLock};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use jiff::tz::TimeZone;

use super::kinds::FileKind;
use super::map::decode_package;
use super::{Library, Result, Stamp};
use crate::document::Document;
use crate::store::{self, Index, Indexed};
use crate::views::Scope;
use crate::views::best::{self, Best, Skipped};
use crate::views::extract::{self, Part};
use crate::views::names::Names;
use crate::views::search::Query;

const PARTS: usize = Part::ALL.len();
/// No map is left out for being slow, but one whose disk never answers must not hold a request for ever.
const PATIENCE: Duration = Duration::from_secs(3600);
/// A file that has no size and cannot be read at once is no ordinary file, and may never give a byte.
const PATIENCE_WITH_NO_BYTES: Duration = Duration::from_secs(20);

/// All that an extract depends on beside its map. Deadlines are in local time.
static CIRCUMSTANCES: LazyLock<String> = LazyLock::new(|| {
    let offsets = [0, 15_000_000].map(|second| {
        jiff::Timestamp::from_second(1_800_000_000 + second)
            .map(|time| TimeZone::system().to_offset(time))
            .ok()
    });
    format!("{} {offsets:?}", env!("CARGO_PKG_VERSION"))
});

/// A map, and its path from the folder that a view is about.
pub struct Named {
    pub name: String,
    pub path: PathBuf,
}

/// The extract of one map. It is made anew if what is stored is old or damaged.
pub struct Extract<'a> {
    pub name: &'a str,
    path: &'a Path,
    survey: &'a Survey<'a>,
    stored: Option<Indexed<PARTS>>,
    made: Option<[String; PARTS]>,
}

/// One look at many maps.
struct Survey<'a> {
    library: &'a Library,
    index: Index,
    maps: usize,
    /// It begins when the first extract has to be made, and is drawn only on a terminal.
    progress: OnceLock<ProgressBar>,
}

fn key(stamp: Stamp) -> u64 {
    let mut hasher = xxhash_rust::xxh3::Xxh3Default::new();
    (stamp, &*CIRCUMSTANCES).hash(&mut hasher);
    hasher.finish()
}

impl Survey<'_> {
    /// The place and the stamp of the real map that is shown at a path. A draft's own copy is not indexed.
    fn real(&self, path: &Path) -> Option<(PathBuf, Stamp)> {
        let path = match self.library.draft() {
            Some(_) => self.library.map(path).real()?.path(),
            None => path.into(),
        };
        let stamp = FileKind::of(&path).package(&path).listed_stamp().ok()?;
        Some((path, stamp))
    }

    fn document(&self, path: &Path) -> Result<Arc<Document>> {
        let map = self.library.map(path);
        if map.is_evicted() {
            return Err(store::Error::NotDownloaded.into());
        } else if let Some(snapshot) = map.snapshot_if_unchanged() {
            return Ok(snapshot.document.clone());
        }
        let has_bytes = map.stamp().is_none_or(|stamp| stamp.size() > 0);
        // With no history, no save of it can be stale, and nothing is to be finished or recognised.
        if has_bytes && self.library.draft().is_none() && !map.has_history() {
            let package = map.package();
            // It refuses a zip that is unsafe to unpack, as any other look at the map would.
            package.members()?;
            return Ok(Arc::new(decode_package(&package, &package.read()?.bytes)?));
        }
        let was_in_memory = map.loaded.lock().snapshot.is_some();
        let snapshot = map.snapshot(if has_bytes { PATIENCE } else { PATIENCE_WITH_NO_BYTES })?;
        if !map.loaded.lock().is_readable() {
            return Err(store::Error::Overtaken.into());
        }
        (!was_in_memory).then(|| map.unload());
        Ok(snapshot.document.clone())
    }

    fn make(&self, path: &Path) -> Result<[String; PARTS]> {
        let style = ProgressStyle::with_template("Indexing maps {bar:30} {pos}/{len}");
        let bar = |style| ProgressBar::new(self.maps as u64).with_style(style);
        self.progress.get_or_init(|| style.map_or_else(|_| ProgressBar::hidden(), bar));
        let before = self.real(path).filter(|(_, stamp)| stamp.is_settled());
        let document = self.document(path).inspect_err(|_| self.index.forget(path))?;
        let scope = &mut Scope {
            document: &document,
            branch: None,
            names: &mut Names::default(),
            prefix: "",
        };
        let texts = Part::ALL.map(|part| extract::render(scope, part));
        if let Some((real, stamp)) = self.real(path).filter(|now| Some(now) == before.as_ref()) {
            self.index.put(&real, key(stamp), &texts).unwrap_or_else(|error| log::info!("{error}"));
        }
        Ok(texts)
    }
}

impl Extract<'_> {
    pub fn part(&mut self, part: Part) -> Result<String> {
        let number = Part::ALL.iter().position(|own| *own == part).unwrap_or_default();
        if self.made.is_none()
            && let Some(text) = self.stored.as_ref().and_then(|stored| stored.text(number))
        {
            return Ok(text);
        }
        let made = self.made.take().map_or_else(|| self.survey.make(self.path), Ok)?;
        Ok(self.made.insert(made)[number].clone())
    }

    /// What `look` finds in [`Part::Folded`], with [`Part::Nodes`] of the same version unless that is nothing.
    pub fn found<T>(&mut self, look: impl Fn(&str) -> Vec<T>) -> Result<(Vec<T>, String)> {
        let (found, was_made) = (look(&self.part(Part::Folded)?), self.made.is_some());
        if found.is_empty() {
            return Ok((found, String::new()));
        }
        let nodes = self.part(Part::Nodes)?;
        Ok((
            if was_made == self.made.is_some() { found } else { look(&self.part(Part::Folded)?) },
            nodes,
        ))
    }
}

impl Library {
    fn index(&self) -> Index {
        Index::of(&self.shared.state, self.root())
    }

    /// Has the index forget all maps but these, if they are those of the whole library.
    pub fn tidy_index<'a>(&self, folder: &Path, maps: impl Iterator<Item = &'a Path>) {
        if folder == self.root() && self.draft().is_none() {
            self.index().forget_all_but(maps);
        }
    }

    /// The maps at or below a folder.
    pub fn named_maps(&self, folder: &Path) -> Result<Vec<Named>> {
        let paths = self.maps_below(folder)?;
        self.tidy_index(folder, paths.iter().map(PathBuf::as_path));
        let above = folder.strip_prefix(self.root()).map_or(0, |own| own.iter().count());
        let named = |path: PathBuf| {
            let whole = self.name_of(&path);
            let steps: Vec<_> = whole.split('/').skip(above).collect();
            Named { name: steps.join("/"), path }
        };
        Ok(paths.into_iter().map(named).collect())
    }

    /// What `look` makes of each map, on all cores.
    pub fn survey<T: Send>(
        &self,
        maps: &[&Named],
        look: impl Fn(&mut Extract<'_>) -> Result<T> + Sync,
    ) -> Vec<Result<T>> {
        let survey = &Survey {
            library: self,
            index: self.index(),
            maps: maps.len(),
            progress: OnceLock::new(),
        };
        let next = AtomicUsize::new(0);
        let work = || {
            let numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            let each = numbers.map_while(|number| {
                let Named { name, path } = maps.get(number)?;
                let stored = survey
                    .real(path)
                    .and_then(|(real, stamp)| survey.index.open(&real, key(stamp)));
                let found = look(&mut Extract { name, path, survey, stored, made: None });
                survey.progress.get().inspect(|bar| bar.set_position(number as u64));
                Some((number, found))
            });
            each.collect::<Vec<_>>()
        };
        let cores = std::thread::available_parallelism().map_or(1, usize::from).min(maps.len());
        let mut found = std::thread::scope(|scope| {
            let others: Vec<_> = (1..cores)
                .flat_map(|_| std::thread::Builder::new().spawn_scoped(scope, work))
                .collect();
            let mut found = work();
            others.into_iter().for_each(|other| {
                found.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            });
            found
        });
        survey.progress.get().inspect(|bar| bar.finish_and_clear());
        found.sort_by_key(|(number, _)| *number);
        found.into_iter().map(|(_, found)| found).collect()
    }

    /// The best hits in these maps. Only the maps that have one of those are looked at twice.
    pub fn best(&self, maps: &[Named], query: &Query, most: usize) -> Best {
        let all: Vec<_> = maps.iter().collect();
        let scored = self.survey(&all, |map| {
            let mut scores = best::scores(&map.part(Part::Folded)?, map.name, query);
            let total = scores.len();
            best::keep_best(&mut scores, most);
            Ok((total, scores.into_iter().map(|(score, _)| score).collect::<Vec<_>>()))
        });
        let mut hits: Vec<_> =
            maps.iter().filter_map(|map| best::map_hit(&map.name, query)).collect();
        let (mut total, mut leaders, mut skipped) = (hits.len(), Vec::new(), Vec::new());
        for (number, scored) in scored.into_iter().enumerate() {
            match scored {
                Ok((own, scores)) => {
                    total += own;
                    leaders.extend(scores.into_iter().map(|score| (score, number)));
                    (leaders.len() > most.saturating_mul(4))
                        .then(|| best::keep_best(&mut leaders, most));
                }
                Err(error) => skipped
                    .push(Skipped { map: maps[number].name.clone(), cause: error.to_string() }),
            }
        }
        best::keep_best(&mut leaders, most);
        let shares: Vec<_> =
            leaders.chunk_by(|a, b| a.1 == b.1).map(|own| (&maps[own[0].1], own.len())).collect();
        let share_of: std::collections::HashMap<_, _> =
            shares.iter().map(|(map, share)| (&*map.name, *share)).collect();
        let found = self.survey(&shares.iter().map(|(map, _)| *map).collect::<Vec<_>>(), |map| {
            let name = map.name;
            let (scores, nodes) = map.found(|folded| {
                let mut scores = best::scores(folded, name, query);
                best::keep_best(&mut scores, share_of[name]);
                scores
            })?;
            Ok(best::hits(&nodes, &scores, name, &format!("{name}/"), query))
        });
        hits.extend(found.into_iter().flatten().flatten());
        Best { skipped, ..Best::among(hits, total, most) }
    }
}
