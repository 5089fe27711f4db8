//! Following a library's changes, whoever makes them, by comparing stamps and reading history.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::warnings::warning_line;
use super::{Library, Map, Result, Revision, Seq, Stamp};
use crate::store::history::Kind;
use crate::views::changes::Change;

#[derive(Serialize)]
pub struct Event {
    time: Timestamp,
    map: String,
    event: &'static str,
    by: &'static str,
    author: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    from: Option<String>,
    #[serde(flatten)]
    version: Option<Version>,
}

#[derive(Serialize)]
struct Version {
    revision: Revision,
    kind: Kind,
    summary: String,
    changes: Vec<Change>,
    #[serde(skip_serializing_if = "Option::is_none")]
    overwrote: Option<Revision>,
    #[serde(skip_serializing_if = "Option::is_none")]
    warning: Option<String>,
}

pub struct Watcher<'a> {
    library: &'a Library,
    stamps: HashMap<PathBuf, Option<Stamp>>,
    /// Maps that were missing at the last look. The app takes a package away for a moment as it saves.
    missing: Vec<PathBuf>,
    /// The entries since the horizon that have been reported. A renamed map brings them all again.
    told: HashSet<(Seq, Timestamp)>,
    /// All that is older has been reported.
    horizon: Timestamp,
}

impl<'a> Watcher<'a> {
    /// Starts to record each map's present version, to have something to compare the next with.
    pub fn new(library: &'a Library) -> Result<Self> {
        let stamps = stamps(library)?;
        stamps.keys().for_each(|path| library.map(path).look_again());
        library.tend();
        Ok(Self {
            library,
            stamps,
            missing: Vec::new(),
            told: HashSet::new(),
            horizon: Timestamp::MIN,
        })
    }

    /// What has happened since the last call.
    pub fn poll(&mut self) -> Result<Vec<Event>> {
        /// Longer than a commit can take to show in history.
        const LATENESS: SignedDuration = SignedDuration::from_mins(10);
        let began = self.library.clock().timestamp();
        let mut now = stamps(self.library)?;
        let mut events = Vec::new();
        let before = std::mem::take(&mut self.stamps);
        let mut gone: Vec<_> = before.iter().filter(|(path, _)| !now.contains_key(*path)).collect();
        for (path, stamp) in &now {
            let map = self.library.map(path);
            if before.get(path) != Some(stamp) {
                map.look_again();
            }
            if !before.contains_key(path) {
                let is_same = |old: &Option<Stamp>| {
                    old.zip(*stamp).is_some_and(|(old, new)| old.is_same_file(new))
                };
                let from = gone
                    .iter()
                    .position(|(_, old)| is_same(old))
                    .map(|index| gone.swap_remove(index).0);
                let (event, is_ours) = match from {
                    Some(_) => ("renamed", map.look(|history| history.was_moved_by_us())),
                    None => (
                        "added",
                        map.look(|history| history.last().is_some_and(|last| last.kind.is_ours())),
                    ),
                };
                events.push(Event {
                    author: map.last_author().filter(|_| is_ours && from.is_none()),
                    from: from.map(|from| self.library.name_of(from)),
                    ..self.event(path, event, is_ours)
                });
            }
        }
        let missed_before = std::mem::take(&mut self.missing);
        for (path, stamp) in gone {
            if missed_before.contains(path) {
                let map = self.library.map(path);
                let is_ours = map.look(|history| history.last().is_some_and(|last| last.deleted));
                events.extend(self.news(&map));
                let author = map.last_author().filter(|_| is_ours);
                events.push(Event { author, ..self.event(path, "removed", is_ours) });
            } else {
                self.missing.push(path.clone());
                now.insert(path.clone(), *stamp);
            }
        }
        self.library.tend();
        events.extend(now.keys().flat_map(|path| self.news(&self.library.map(path))));
        before
            .keys()
            .filter(|path| !now.contains_key(*path))
            .for_each(|path| self.library.forget(path));
        self.stamps = now;
        self.horizon = began.checked_sub(LATENESS).unwrap_or(self.horizon);
        self.told.retain(|(_, time)| *time >= self.horizon);
        Ok(events)
    }

    fn event(&self, path: &Path, event: &'static str, is_ours: bool) -> Event {
        let (time, by) =
            (self.library.clock().timestamp(), if is_ours { "ours" } else { "outside" });
        Event {
            time,
            map: self.library.name_of(path),
            event,
            by,
            author: None,
            from: None,
            version: None,
        }
    }

    fn news(&mut self, map: &Map) -> Vec<Event> {
        let mut news = map.take_news();
        news.extend(map.real().iter().flat_map(|real| real.take_news()));
        news.retain(|entry| {
            entry.time >= self.horizon && self.told.insert((entry.seq, entry.time))
        });
        let news = news
            .into_iter()
            .filter(|entry| !entry.deleted && !matches!(entry.kind, Kind::First | Kind::Created));
        let events = news.map(|entry| {
            let event = self.event(&map.path(), "changed", entry.kind.is_ours());
            let warning = warning_line(&event.map, &entry);
            let (revision, changes) = (entry.revision(), map.changes_in(&entry));
            let failure = changes
                .as_ref()
                .err()
                .map(|error| format!("the changes cannot be listed: {error}"));
            let (warning, changes) = (warning.or(failure), changes.unwrap_or_default());
            let version = Version {
                revision,
                kind: entry.kind,
                summary: entry.summary,
                changes,
                overwrote: entry.overwrote,
                warning,
            };
            Event { time: entry.time, author: entry.author, version: Some(version), ..event }
        });
        let events: Vec<_> = events.collect();
        map.unload();
        events
    }
}

fn stamps(library: &Library) -> Result<HashMap<PathBuf, Option<Stamp>>> {
    Ok(library
        .maps_below(library.root())?
        .into_iter()
        .map(|path| (path.clone(), library.map(&path).listed_stamp()))
        .collect())
}

impl Map {
    /// Reading a map that iCloud has evicted would download it, so that waits until it is back.
    fn look_again(&self) {
        if !self.is_evicted() {
            self.unsettle(&mut self.loaded.lock());
        }
    }

    /// Asks the history as it stands, without reading the map, which might block.
    fn look(&self, question: impl FnOnce(&crate::store::history::Open<'_>) -> bool) -> bool {
        // A move or a commit of another process records its last just after the disk shows it.
        std::thread::sleep(std::time::Duration::from_millis(20));
        let mut history = self.history();
        history.exists() && history.open(&self.path()).is_ok_and(|open| question(&open))
    }

    fn last_author(&self) -> Option<String> {
        self.history().glance().ok()?.last()?.author.clone()
    }
}
