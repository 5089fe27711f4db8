//! What has happened in a library, a map or a branch, newest first.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::Serialize;

use super::session::{Purpose, Session};
use super::since::first_since;
use super::touches::{concerns, key, touches};
use super::warnings::warning_line;
use super::{Author, Entry, EntryKind, Library, Map, Result, Revision, Seq};
use crate::document::{Parent, diff};
use crate::store::history::{History, Open, Touches};
use crate::views::table::row;

/// Which versions a log has.
#[derive(Clone)]
pub struct Span {
    pub since: Timestamp,
    pub most: usize,
    /// With an author, only theirs.
    pub by: Option<Author>,
}

impl Span {
    fn has_author_of(&self, entry: &Entry) -> bool {
        self.by.as_ref().is_none_or(|author| author.has_made(entry))
    }
}

/// A version as reports show it.
#[derive(Serialize)]
pub struct Version {
    /// Only in the log of a library.
    #[serde(skip_serializing_if = "Option::is_none")]
    map: Option<String>,
    revision: Revision,
    pub(super) time: Timestamp,
    step: Seq,
    by: &'static str,
    pub(super) author: Option<Author>,
    pub(super) kind: EntryKind,
    summary: String,
    deleted: bool,
    overwrote: Option<Revision>,
    warning: Option<String>,
}

impl Version {
    pub fn of(map: &str, entry: Entry) -> Self {
        let warning = warning_line(map, &entry);
        let (revision, Entry { time, step, kind, summary, deleted, overwrote, author, .. }) =
            (entry.revision(), entry);
        Self {
            map: None,
            revision,
            time,
            step,
            by: kind.side(),
            author: author.and_then(|name| Author::new(&name).ok()),
            kind,
            summary,
            deleted,
            overwrote,
            warning,
        }
    }

    pub fn line(&self) -> String {
        let Self { map, revision, time, step, kind, summary, warning, author, .. } = self;
        let summary = warning
            .as_ref()
            .map_or_else(|| summary.clone(), |warning| format!("{summary}. Warning: {warning}"));
        let cells = [
            revision.to_string(),
            format!("{time:.0}"),
            format!("step {}", step.0),
            kind.word().into(),
            summary,
        ];
        let cells = map.iter().chain(&cells).map(String::as_str);
        row(&cells.chain(author.as_ref().map(Author::as_str)).collect::<Vec<_>>())
    }
}

impl Library {
    /// The versions of all the maps at or below a path, deleted ones included. It reads no map, so it
    /// lacks outside saves that mindfs has not seen yet.
    pub fn log(&self, below: &Path, span: Span) -> Result<Vec<Version>> {
        let mut found: Vec<(Entry, PathBuf)> = Vec::new();
        let keep_newest = |found: &mut Vec<(Entry, PathBuf)>| {
            found.sort_by_key(|(entry, _)| Reverse(entry.time));
            found.truncate(span.most);
        };
        let now = self.clock().timestamp();
        // Nothing older than this can be among the newest.
        let mut floor = Timestamp::MIN;
        self.each_history(below, |map, history| {
            let first = first_since(history, span.since, now).at_most;
            let entries = history.newest_first().take_while(|entry| entry.seq >= first);
            let entries = entries.take_while(|entry| entry.time >= floor);
            let entries = entries.filter(|entry| span.has_author_of(entry)).take(span.most);
            found.extend(entries.map(|entry| (Entry { touches: None, ..entry }, map.to_owned())));
            if found.len() / 2 > span.most {
                keep_newest(&mut found);
                floor = found.last().map_or(floor, |(oldest, _)| oldest.time);
            }
        })?;
        keep_newest(&mut found);
        let version = |(entry, map): (Entry, PathBuf)| {
            let name = self.name_of(&map);
            Version { map: Some(name.clone()), ..Version::of(&name, entry) }
        };
        Ok(found.into_iter().map(version).collect())
    }

    /// The paths of the maps that have a version from that time on.
    pub fn changed_maps(&self, below: &Path, since: Timestamp) -> Result<Vec<PathBuf>> {
        let mut maps = Vec::new();
        self.each_history(below, |map, history| {
            let first = first_since(history, since, self.clock().timestamp()).at_most;
            maps.extend(history.last().filter(|last| last.seq >= first).map(|_| map.to_owned()))
        })?;
        maps.sort();
        Ok(maps)
    }

    /// A history that cannot be read must not hide the others. `doctor` names it.
    fn each_history(&self, below: &Path, mut visit: impl FnMut(&Path, &Open<'_>)) -> Result<()> {
        let located = |mut history: History| Some((history.map(&self.shared.state)?, history));
        let mut all: Vec<_> =
            History::all(&self.shared.state)?.into_iter().filter_map(located).collect();
        if let Some(draft) = self.draft() {
            all = draft.histories(all)?;
        }
        for (map, mut history) in all.into_iter().filter(|(map, _)| map.starts_with(below)) {
            let open = history.open_existing();
            open.map_or_else(|error| log::warn!("{error}"), |open| visit(&map, &open));
        }
        Ok(())
    }
}

impl Map {
    /// With a branch, only the versions that changed something in it.
    pub fn log(&self, name: &str, branch: Parent, span: Span) -> Result<Vec<Version>> {
        self.session(Purpose::Look, |session| {
            let nodes = |top| {
                Ok::<_, super::Error>(
                    session
                        .current()?
                        .snapshot
                        .document
                        .walk(Some(top))
                        .map(|(_, node)| key(node.id))
                        .collect(),
                )
            };
            let mut nodes: Option<HashSet<_>> = branch.map(nodes).transpose()?;
            let is_wanted = |entry: &Entry| {
                nodes.as_mut().is_none_or(|nodes| {
                    session.touches_of(entry).is_some_and(|touches| concerns(&touches, nodes))
                })
            };
            let first = first_since(&session.history, span.since, session.began).at_most;
            let entries = session.history.newest_first().take_while(|entry| entry.seq >= first);
            Ok(entries
                .filter(is_wanted)
                .filter(|entry| span.has_author_of(entry))
                .take(span.most)
                .map(|entry| Version::of(name, entry))
                .collect())
        })
    }
}

impl Session<'_> {
    /// An entry from history format 1 does not say, so its versions are compared.
    pub(super) fn touches_of(&self, entry: &Entry) -> Option<Touches> {
        entry.touches.as_deref().cloned().or_else(|| {
            let before = self.history.entry(entry.seq.previous()).ok()??;
            let (old, new) = (self.document(&before).ok()?, self.document(entry).ok()?);
            Some(touches(&old, &new, &diff::between(&old, &new)))
        })
    }
}
