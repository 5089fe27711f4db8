//! What a named writer should hear of: what others have changed, and what became of its own work.

use std::collections::HashMap;
use std::path::Path;

use jiff::Timestamp;

use super::touches::{nodes_of, system_time};
use super::warnings::{Warning, warnings};
use super::{Author, Entry, EntryKind, Library, Map, Result, Snapshot, Span, Version};
use crate::document::{NodeId, Parent};
use crate::views::table::row;

const NEWS_BYTES: usize = 8000;
/// How many versions are looked through. Fewer than these fit in the news.
const LATEST: Span = Span { since: Timestamp::MIN, most: 500, by: None };

impl Library {
    /// The versions of the maps below a folder since the author last wrote anywhere, newest first.
    pub fn news(&self, below: &Path) -> Result<String> {
        for path in self.changed_maps(below, Timestamp::MIN)? {
            self.map(&path).record_unseen_save();
        }
        self.news_from(|span| self.log(below, span))
    }

    /// The same for one map, or for a branch of it.
    pub fn news_of(&self, map: &Map, branch: Parent) -> Result<String> {
        self.news_from(|span| map.log(&self.name_of(&map.path()), branch, span))
    }

    fn news_from(&self, log: impl FnOnce(Span) -> Result<Vec<Version>>) -> Result<String> {
        let own = self.log(self.root(), Span { most: 1, by: self.author.clone(), ..LATEST })?;
        let since = own.first().map_or(Timestamp::MIN, |last| last.time);
        let versions = log(Span { since, ..LATEST })?;
        let is_anothers = |version: &&Version| version.author != self.author;
        let news = versions.iter().take_while(is_anothers);
        let mut text = String::new();
        for version in news.filter(|version| version.kind != EntryKind::First) {
            let line = version.line();
            if text.len() + line.len() > NEWS_BYTES {
                return Ok(text + &row(&["Older changes are left out. `mindfs log` has them all."]));
            }
            text += &line;
        }
        Ok(text)
    }
}

impl Map {
    /// Its last version, if that is a change and the file is no newer. It reads no map and waits for no lock.
    pub fn latest_change(&self, name: &str) -> Option<Version> {
        let saved = self.listed_stamp()?.modified();
        let is_current =
            |last: &&Entry| last.kind != EntryKind::First && system_time(last.time) >= saved;
        Some(Version::of(name, self.history().glance().ok()?.last().filter(is_current)?.clone()))
    }

    /// Who has changed each node through mindfs between two snapshots. A writer with no name has an empty one.
    pub fn authors_between(&self, old: &Snapshot, new: &Snapshot) -> HashMap<NodeId, String> {
        let mut history = self.history();
        let Ok(history) = history.glance() else { return HashMap::new() };
        // The file is saved just before history says so.
        let entries = history
            .intent()
            .map(|intent| intent.entry.clone())
            .into_iter()
            .chain(history.newest_first());
        let entries = entries.take(LATEST.most).skip_while(|entry| entry.contents != new.digest);
        let mut authors = HashMap::new();
        for entry in entries
            .take_while(|entry| entry.contents != old.digest)
            .filter(|entry| entry.kind.is_ours())
        {
            for node in entry.touches.as_deref().into_iter().flat_map(nodes_of) {
                authors
                    .entry(NodeId::from_bits(node.0))
                    .or_insert_with(|| entry.author.clone().unwrap_or_default());
            }
        }
        authors
    }

    /// Brings its history up to the file, if that has been saved since the last version.
    fn record_unseen_save(&self) {
        let saved = self.stamp().filter(|_| !self.is_evicted()).map(|stamp| stamp.modified());
        let mut history = self.history();
        let last =
            history.glance().ok().and_then(|history| Some(system_time(history.last()?.time)));
        if saved > last {
            self.settle().unwrap_or_else(|error| log::warn!("{error}"));
        }
    }

    /// The latest versions that took back or overwrote the author's work here, oldest first.
    /// It waits for no lock.
    pub fn fate_of_work(&self, name: &str) -> Vec<(Timestamp, Warning)> {
        let Some(author) = self.signer() else { return Vec::new() };
        let mut history = self.history();
        let Ok(history) = history.glance() else { return Vec::new() };
        let mut entries: Vec<_> = history.newest_first().take(LATEST.most).collect();
        entries.reverse();
        let fate = |index: usize| {
            let (earlier, entry) = (&entries[..index], &entries[index]);
            fate(author, name, earlier, entry).into_iter().map(|warning| (entry.time, warning))
        };
        (0..entries.len())
            .filter(|&index| !author.has_made(&entries[index]))
            .flat_map(fate)
            .collect()
    }
}

/// What another's version did to the author's, which are among the `earlier` ones.
fn fate(author: &Author, map: &str, earlier: &[Entry], entry: &Entry) -> Vec<Warning> {
    let has_worked_since = |start: Option<usize>| {
        earlier[start.map_or(0, |start| start + 1)..].iter().any(|own| author.has_made(own))
    };
    let taken_back = |what: String| {
        let (who, map) = (entry.author.as_deref().unwrap_or("someone"), shlex::try_quote(map));
        vec![Warning {
            cause: format!("{who} took back {what}"),
            hint: format!(
                "`mindfs diff {} {} {}` tells what went; ask before you repeat it",
                map.unwrap_or_default(),
                earlier.last().unwrap_or(entry).revision(),
                entry.revision()
            ),
        }]
    };
    // An app's save can have missed only what came after the one before it.
    let last_save = |skip| {
        let mut saves = earlier.iter().enumerate().rev().skip(skip);
        saves.find(|(_, save)| !save.kind.is_ours()).map(|(index, _)| index)
    };
    match entry.kind {
        EntryKind::Undo => {
            let undone = |own: &&Entry| author.has_made(own) && entry.takes_back(own.seq);
            match earlier.iter().filter(undone).collect::<Vec<_>>()[..] {
                [] => Vec::new(),
                [own] => taken_back(format!("your change ({})", own.summary)),
                ref many => taken_back(format!("{} of your changes", many.len())),
            }
        }
        EntryKind::Restore
            if has_worked_since(earlier.iter().rposition(|old| old.contents == entry.contents)) =>
        {
            taken_back("your changes, by restoring a version from before them".into())
        }
        EntryKind::Merge if entry.mend.is_some() && has_worked_since(last_save(1)) => {
            warnings(map, entry)
        }
        EntryKind::Outside
            if entry.overwrote.is_some()
                && entry.base.is_none()
                && has_worked_since(last_save(0)) =>
        {
            warnings(map, entry)
        }
        _ => Vec::new(),
    }
}
