//! Which version in history did another copy of the map begin as?
//!
//! No format says. So it is taken to be the version from which the fewest edits lead to the copy. What
//! the copy shares with the latest version, and no one could have made twice, rules out the versions
//! that lack it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::Entry;
use super::session::Session;
use super::touches::value_hash;
use crate::document::diff::{self, Aspect, Difference};
use crate::document::merge::changed_half_lines;
use crate::document::{Document, Ends, NodeId, Part};

/// How many versions are read in one round of a search.
const SAMPLES: usize = 16;
/// Two people may well type the same line if it is shorter than this.
const TELLING_BYTES: usize = 12;

/// A version in history, with its document.
#[derive(Clone)]
pub(super) struct Past {
    pub entry: Entry,
    pub document: Arc<Document>,
}

/// Whether a line that a copy shares with the latest version proves that the copy has seen it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum SharedText {
    IsProof,
    /// Someone may have carried it over from the copy.
    IsNoProof,
}

/// How far a copy is from a version. Each field counts before the next.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Distance {
    /// What the copy can have got only from a later version.
    from_later: usize,
    half_edits: usize,
    /// The notes that the copy has changed, and that have since lost a line. Of two versions that are
    /// as near, the one that has that line makes a conflict of the two changes, which is reported.
    disputed_notes: Reverse<usize>,
}

/// Another copy of the map, and the latest version that it may have begun as.
pub(super) struct OtherCopy<'a> {
    pub document: &'a Document,
    pub latest: &'a Document,
    pub shared_text: SharedText,
}

impl Distance {
    pub fn is_shorter_than(self, other: Self) -> bool {
        (self.from_later, self.half_edits) < (other.from_later, other.half_edits)
    }
}

impl OtherCopy<'_> {
    pub fn distance_from(&self, version: &Document) -> Distance {
        let (mut from_later, mut disputed_notes) = (0, 0);
        let mut half_edits = 2 * diff::restyled(version, self.document).len();
        for difference in with_claims_as_one(version, self.document) {
            from_later += usize::from(self.is_from_later(&difference, version));
            let Difference::Changed(id, Aspect::Note) = difference else {
                half_edits +=
                    2 * usize::from(is_an_edit_of_its_own(&difference, version, self.document));
                continue;
            };
            let [was, is, latest] =
                [version, self.document, self.latest].map(|own| text(own, id, Part::Note));
            half_edits += changed_half_lines(was, is).max(1);
            let latest: HashSet<_> = latest.lines().collect();
            disputed_notes += usize::from(was.lines().any(|line| !latest.contains(line)));
        }
        Distance { from_later, half_edits, disputed_notes: Reverse(disputed_notes) }
    }

    fn is_from_later(&self, difference: &Difference, version: &Document) -> bool {
        let (id, part) = match *difference {
            Difference::Added(id) => {
                return self.latest.get(id).is_some_and(|node| !node.stored_id().is_empty());
            }
            Difference::Changed(id, Aspect::Title) => (id, Part::Title),
            Difference::Changed(id, Aspect::Note) => (id, Part::Note),
            _ => return false,
        };
        let lines = |document| text(document, id, part).lines().collect::<HashSet<_>>();
        self.shared_text == SharedText::IsProof && {
            let (had, latest) = (lines(version), lines(self.latest));
            let is_telling = |line: &str| {
                line.len() >= TELLING_BYTES && latest.contains(line) && !had.contains(line)
            };
            text(self.document, id, part).lines().any(is_telling)
        }
    }

    /// The hashes of those of its values that the latest version does not have.
    fn own_values(&self) -> HashSet<u32> {
        let hash = |difference| match difference {
            Difference::Changed(id, aspect) => value_hash(self.document, id, aspect),
            _ => None,
        };
        diff::between(self.latest, self.document).into_iter().filter_map(hash).collect()
    }
}

/// The differences, where a task and its assignee are one thing.
fn with_claims_as_one(old: &Document, new: &Document) -> HashSet<Difference> {
    fn assignees(document: &Document, id: NodeId) -> Vec<&str> {
        let names = document.get(id).into_iter().flat_map(|node| document.tag_names(node));
        names.filter(|name| name.starts_with('@')).collect()
    }
    let as_one = |difference| match difference {
        Difference::Changed(id, Aspect::Tags) if assignees(old, id) != assignees(new, id) => {
            Difference::Changed(id, Aspect::Task)
        }
        other => other,
    };
    diff::between(old, new).into_iter().map(as_one).collect()
}

pub(super) fn text(document: &Document, id: NodeId, part: Part) -> &str {
    document.get(id).map_or("", |node| node.text(part))
}

/// What only went along with a node that was removed is no edit of its own.
pub(super) fn is_an_edit_of_its_own(
    difference: &Difference,
    old: &Document,
    new: &Document,
) -> bool {
    let stays = |id: NodeId| new.get(id).is_some();
    match *difference {
        Difference::Removed(id) => old.get(id).and_then(|node| node.parent).is_none_or(stays),
        Difference::Disconnected(ends) => stays(ends.start) && stays(ends.end),
        _ => true,
    }
}

/// Whether `copy` is still as `before` in something that changed on the way to `after`. A change to a
/// branch that the copy has removed does not count.
pub(super) fn lacks_a_change(copy: &Document, before: &Document, after: &Document) -> bool {
    let has = |id: NodeId| copy.get(id).is_some();
    let has_both = |ends: Ends| has(ends.start) && has(ends.end);
    let made = with_claims_as_one(before, copy);
    let is_lacking = |difference: Difference| {
        !made.contains(&difference)
            && match difference {
                Difference::Added(id) => after.get(id).and_then(|node| node.parent).is_none_or(has),
                Difference::Moved(id) | Difference::Changed(id, _) => has(id),
                Difference::Connected(ends) | Difference::Relabelled(ends) => has_both(ends),
                Difference::Removed(_)
                | Difference::Disconnected(_)
                | Difference::TagChanged(_) => true,
            }
    };
    let restyled: HashSet<_> = diff::restyled(before, copy).into_iter().collect();
    with_claims_as_one(before, after).into_iter().any(is_lacking)
        || diff::restyled(before, after).into_iter().any(|id| has(id) && !restyled.contains(&id))
}

/// Whether two documents have a node in common, and so can be versions of one map.
pub(super) fn are_related(one: &Document, other: &Document) -> bool {
    let mains: Vec<_> = other.stored_mains().map(|main| main.id).collect();
    one.stored_mains().any(|main| mains.contains(&main.id))
        || one.walk(None).any(|(_, node)| other.get(node.id).is_some())
}

impl Session<'_> {
    pub(super) fn past(&self, entry: &Entry) -> super::Result<Past> {
        Ok(Past { document: self.document(entry)?, entry: entry.clone() })
    }

    /// The version that a copy began as, among these, which are newest first.
    pub(super) fn origin_of(&self, copy: &OtherCopy<'_>, versions: &[Entry]) -> Option<Past> {
        self.origin_as_read(copy, versions, |entry| self.document(entry).ok())
    }

    /// The same, where each version counts as the document that `read` gives.
    pub(super) fn origin_as_read(
        &self,
        copy: &OtherCopy<'_>,
        versions: &[Entry],
        read: impl Fn(&Entry) -> Option<Arc<Document>>,
    ) -> Option<Past> {
        // If the copy has a value that a change replaced, the version before that change is a likely one.
        let values = copy.own_values();
        let replaced_one = |entry: &Entry| {
            entry
                .touches
                .iter()
                .flat_map(|touches| &touches.replaced)
                .any(|hash| values.contains(hash))
        };
        let likely: Vec<_> =
            (1..versions.len()).filter(|index| replaced_one(&versions[index - 1])).collect();
        let measure = |entry: &Entry| {
            let version = &*read(entry)?;
            let is_comparable =
                version.is_of_format_of(copy.document) && are_related(version, copy.document);
            is_comparable.then(|| copy.distance_from(version))
        };
        let entry = nearest(versions, &likely, measure)?;
        Some(Past { document: read(entry)?, entry: entry.clone() })
    }
}

/// The oldest of the versions that measure least. It reads the `likely` ones and an even sample of
/// all, and then closes in on the best of those.
pub(super) fn nearest<'a, T: Ord>(
    versions: &'a [Entry],
    likely: &[usize],
    measure: impl Fn(&Entry) -> Option<T>,
) -> Option<&'a Entry> {
    let mut measured = BTreeMap::new();
    let (mut first, mut last) = (0, versions.len().checked_sub(1)?);
    let mut likely = likely.iter().copied().rev().step_by(likely.len().div_ceil(SAMPLES).max(1));
    loop {
        let stride = (last - first).div_ceil(SAMPLES).max(1);
        for index in (first..last).step_by(stride).chain([last]).chain(&mut likely) {
            measured.entry(index).or_insert_with(|| measure(&versions[index]));
        }
        let known =
            measured.iter().rev().filter_map(|(index, value)| Some((*index, value.as_ref()?)));
        let (best, _) = known.min_by_key(|(_, value)| *value)?;
        if stride == 1 {
            return versions.get(best);
        }
        (first, last) = (best.saturating_sub(stride), (best + stride).min(versions.len() - 1));
    }
}
