//! What a named writer has seen of each note. It cannot mean to replace a line that it has not seen.

use std::collections::HashMap;

use parking_lot::Mutex;
use xxhash_rust::xxh3::xxh3_64;

use super::touches::key;
use super::{Map, Policy, Result};
use crate::document::diff::{Aspect, Difference};
use crate::document::{Document, Node, NodeId};
use crate::store::{LineHashes, SeenFile};

/// What this process last recorded of each note, so that reading it again records nothing.
#[derive(Default)]
pub(super) struct Recorded(Mutex<HashMap<NodeId, LineHashes>>);

fn hash(line: &str) -> u32 {
    xxh3_64(line.trim_start_matches('\u{feff}').trim_end().as_bytes()) as u32
}

fn hashes(note: &str) -> LineHashes {
    note.lines().map(hash).collect()
}

/// The lines of a note that are not among `known`. One that is there twice has to be known twice.
fn beyond(note: &str, known: LineHashes) -> Vec<&str> {
    let mut counts = HashMap::<u32, usize>::new();
    known.into_iter().for_each(|hash| *counts.entry(hash).or_default() += 1);
    let is_new = |line: &&str| {
        let count = counts.get_mut(&hash(line)).filter(|count| **count > 0);
        count.map(|count| *count -= 1).is_none()
    };
    note.lines().filter(is_new).collect()
}

impl Map {
    fn seen_file(&self) -> Option<SeenFile> {
        let author = self.signer().filter(|_| self.shared.policy != Policy::ReadOnly)?;
        let draft = self.shared.draft.as_ref().map(|draft| draft.name().key()).unwrap_or_default();
        let name = format!("{:x} {}@{draft}", self.key(), author.key());
        Some(self.shared.state.seen_file(name.as_bytes()))
    }

    fn record_seen(&self, notes: impl Iterator<Item = (NodeId, LineHashes)>) {
        let Some(file) = self.seen_file() else { return };
        let mut recorded = self.seen.0.lock();
        let is_news = |(id, lines): &(NodeId, LineHashes)| {
            recorded.insert(*id, lines.clone()).as_ref() != Some(lines)
        };
        let news: Vec<_> = notes.filter(is_news).map(|(id, lines)| (key(id), lines)).collect();
        if !news.is_empty() {
            file.add(&news).unwrap_or_else(|error| log::warn!("{error}"));
        }
    }

    /// Notes that the author, if there is one, has read or written these texts of notes whole.
    pub fn note_seen<'a>(&self, notes: impl IntoIterator<Item = (NodeId, &'a str)>) {
        self.record_seen(notes.into_iter().map(|(id, note)| (id, hashes(note))));
    }

    /// Notes that the author has seen the lines that its own change added.
    pub(super) fn note_own_lines(&self, old: &Document, new: &Document, changed: &[Difference]) {
        let Some(file) = self.seen_file() else { return };
        let seen = |difference: &Difference| match *difference {
            Difference::Added(id) => Some((id, hashes(new.get(id)?.note()))),
            Difference::Changed(id, Aspect::Note) => {
                let added = beyond(new.get(id)?.note(), hashes(old.get(id)?.note()));
                let mut lines = file.lines_of(key(id)).ok()??;
                lines.extend(added.into_iter().map(hash));
                Some((id, lines))
            }
            _ => None,
        };
        self.record_seen(changed.iter().filter_map(seen));
    }

    /// The lines of a node's note that others have added since the author last saw it, and that its
    /// `new` text lacks. With no author, or for a note that it has never seen, there are none.
    pub fn unseen_lines(&self, node: &Node, new: &str) -> Result<String> {
        let seen = self.seen_file().map(|file| file.lines_of(key(node.id))).transpose()?.flatten();
        let Some(seen) = seen else { return Ok(String::new()) };
        let written = beyond(new, seen.clone()).into_iter().map(hash);
        let unseen = beyond(node.note(), seen.into_iter().chain(written).collect()).join("\n");
        Ok(if unseen.trim().is_empty() { String::new() } else { unseen })
    }
}
