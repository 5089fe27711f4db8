//! Telling whether an outside save is stale: an edit of an older version, which lacks later changes of ours.

use std::collections::HashSet;
use std::sync::Arc;

use jiff::SignedDuration;

use super::ancestry::{OtherCopy, Past, SharedText, is_an_edit_of_its_own, lacks_a_change, text};
use super::git::Repository;
use super::session::Session;
use super::touches::{key, nodes_of};
use super::{Entry, Seq};
use crate::document::diff::{self, Aspect, Difference};
use crate::document::merge::unshown_changes;
use crate::document::{Document, Part};
use crate::store::history::Kind;
use crate::store::{Contents, Key, Rewritten};

/// How long after our change a save that goes back to before it gets a warning.
const SUSPICION: SignedDuration = SignedDuration::from_hours(24);

/// How many changes a person who has seen them may well take back between two saves.
const FEW: usize = 2;

/// What an outside save is, compared with the last version.
#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    BuildsOnTheLast,
    /// It builds on an earlier version, and lacks nothing of ours.
    BuildsOnAnother,
    /// It lacks changes of ours because someone chose so.
    GoesBack,
    /// It lacks changes of ours since this version.
    Stale(Seq),
}

/// An outside save that is being recorded.
pub(super) struct Save<'a> {
    pub contents: &'a Contents,
    pub document: &'a Document,
}

impl Session<'_> {
    /// Notes in the entry of a save whether it overwrote changes of ours, and whether those are to be merged back.
    pub(super) fn judge(&self, save: &Save<'_>, last: &Past, entry: &mut Entry) {
        let Past { entry: previous, .. } = last;
        match self.verdict(save, last, entry) {
            Verdict::Stale(base) => {
                entry.base = Some(base);
                entry.overwrote = Some(previous.revision());
            }
            Verdict::GoesBack if self.began.duration_since(previous.time) < SUSPICION => {
                entry.overwrote = Some(previous.revision());
            }
            // It lacks what the save before it lacked, which has not been merged back yet.
            Verdict::BuildsOnTheLast if previous.base.is_some() && !self.is_chosen(save, entry) => {
                entry.base = Some(previous.seq);
            }
            _ => {}
        }
    }

    fn verdict(&self, save: &Save<'_>, last: &Past, entry: &Entry) -> Verdict {
        // In a map of several files, a program may have a stale copy of one, and never touch the others.
        let last_bytes =
            self.package.shape.pieces.as_ref().and_then(|_| self.bytes(&last.entry).ok());
        let rewritten = last_bytes.and_then(|last| Rewritten::between(&last, &save.contents.bytes));
        let read = |entry: &Entry| match &rewritten {
            Some(own) => {
                self.map.decode(&own.as_in(&self.bytes(entry).ok()?).ok()?).ok().map(Arc::new)
            }
            None => self.document(entry).ok(),
        };
        let document = rewritten.as_ref().and_then(|_| read(&last.entry));
        let last =
            &document.map_or_else(|| last.clone(), |document| Past { document, ..last.clone() });
        let mut differing: HashSet<Key> =
            entry.touches.iter().flat_map(|touches| nodes_of(touches)).copied().collect();
        differing.extend(diff::restyled(&last.document, save.document).into_iter().map(key));
        // A change that names no node is one of a tag, or from history format 1.
        let may_be_lacking = |entry: &Entry| {
            entry.touches.as_deref().is_none_or(|touches| {
                nodes_of(touches).next().is_none()
                    || nodes_of(touches).any(|node| differing.contains(node))
            })
        };
        let entries = self.history.newest_first().take_while(|entry| !entry.deleted);
        let entries = entries.filter(|entry| rewritten.is_none() || may_be_lacking(entry));
        let versions = self.possible_origins(save, entries, may_be_lacking, read);
        let Some(ours) = versions.iter().find(|entry| {
            entry.kind.can_be_undone() && may_be_lacking(entry) || entry.kind == Kind::Undo
        }) else {
            return Verdict::BuildsOnTheLast;
        };
        let copy = OtherCopy {
            document: save.document,
            latest: &last.document,
            shared_text: SharedText::IsProof,
        };
        let Some(origin) = self.origin_as_read(&copy, &versions, read) else {
            return Verdict::BuildsOnTheLast;
        };
        let since_origin = versions.iter().take_while(|entry| entry.seq > origin.entry.seq);
        let changes =
            since_origin.filter(|entry| entry.kind == Kind::Change && may_be_lacking(entry));
        let count_changes = || match rewritten {
            None => changes.count(),
            // A change of the same node in another file is none of this one.
            Some(_) => {
                let mut states: Vec<_> = changes.take(8 * FEW).filter_map(read).collect();
                states.push(origin.document.clone());
                states.dedup_by(|one, next| diff::between(one, next).is_empty());
                states.len() - 1
            }
        };
        let lacks_only_lines = || {
            let [far, near] = [&last.document, &origin.document].map(|own| copy.distance_from(own));
            // It is as likely that someone replaced our line. But to keep it loses nothing.
            let is_a_toss_up = !far.is_shorter_than(near)
                && adds_in_place_of_later_lines(save.document, &origin.document, &last.document);
            (near.is_shorter_than(far) || is_a_toss_up)
                && (count_changes() > FEW
                    || !rewrites_a_note(save.document, &origin.document, &last.document))
        };
        if !lacks_a_change(save.document, &origin.document, &last.document) && !lacks_only_lines() {
            return Verdict::BuildsOnTheLast;
        } else if origin.entry.seq >= ours.seq {
            return Verdict::BuildsOnAnother;
        }
        let is_stale = match has_own_edits(&origin.document, save.document) {
            true => !self.is_chosen(save, entry),
            false => repeats_a_stale_save(save, entry, &origin, last) && !self.is_from_git(save),
        };
        match is_stale {
            true => Verdict::Stale(origin.entry.seq),
            // To take back a change of one file is ordinary work, unless that has only just been made.
            false if rewritten.is_some() && ours.seq != last.entry.seq => Verdict::BuildsOnTheLast,
            false => Verdict::GoesBack,
        }
    }

    /// The versions that the save may have begun as, newest first.
    ///
    /// An app goes on from its own last save. So the versions before the last outside save count only if
    /// this one lacks an edit of that, and may then come from another app or machine.
    fn possible_origins(
        &self,
        save: &Save<'_>,
        mut entries: impl Iterator<Item = Entry>,
        may_be_lacking: impl Fn(&Entry) -> bool,
        read: impl Fn(&Entry) -> Option<Arc<Document>>,
    ) -> Vec<Entry> {
        let lacks_an_edit_of = |other: &Entry| {
            let base = self.history.entry(other.base.unwrap_or(other.seq.previous())).ok()??;
            Some(has_not_seen(save.document, &*read(&base)?, &*read(other)?))
        };
        let mut versions = Vec::new();
        for entry in &mut entries {
            let is_a_save = entry.kind == Kind::Outside && !entry.is_of_members_alone();
            let goes_on =
                is_a_save && may_be_lacking(&entry) && lacks_an_edit_of(&entry) == Some(true);
            versions.push(entry);
            if goes_on {
                break;
            } else if is_a_save {
                return versions;
            }
        }
        versions.extend(entries);
        versions
    }

    /// Whether the save is an earlier version byte for byte, or what git has checked out.
    fn is_chosen(&self, save: &Save<'_>, entry: &Entry) -> bool {
        self.history
            .newest_first()
            .any(|earlier| earlier.contents == entry.contents && earlier.base.is_none())
            || self.is_from_git(save)
    }

    fn is_from_git(&self, save: &Save<'_>) -> bool {
        let Some(repository) = Repository::around(&self.package, save.contents.container) else {
            return false;
        };
        repository.has_written(save.contents)
            || self.history.last().is_some_and(|last| repository.has_switched_since(last.time))
    }
}

/// The lines of each note that the save has changed: at first, at last, and in the save.
fn changed_notes<'a>(
    save: &'a Document,
    origin: &'a Document,
    last: &'a Document,
) -> impl Iterator<Item = [HashSet<&'a str>; 3]> {
    diff::between(last, save).into_iter().filter_map(move |difference| {
        let Difference::Changed(id, Aspect::Note) = difference else { return None };
        Some([origin, last, save].map(|document| text(document, id, Part::Note).lines().collect()))
    })
}

/// Whether the save has a note that shares no line with what it was, at first or at last.
fn rewrites_a_note(save: &Document, origin: &Document, last: &Document) -> bool {
    changed_notes(save, origin, last)
        .any(|[first, latest, own]| own.is_disjoint(&first) && own.is_disjoint(&latest))
}

/// Whether the save has a note with all the lines that it had at first, and without one that came later.
fn adds_in_place_of_later_lines(save: &Document, origin: &Document, last: &Document) -> bool {
    changed_notes(save, origin, last).any(|[first, latest, own]| {
        !first.is_empty() && first.is_subset(&own) && !latest.is_subset(&own)
    })
}

/// Whether a save cannot be an edit of `other`, which is an edit of `base`.
fn has_not_seen(save: &Document, base: &Document, other: &Document) -> bool {
    let from_other = diff::between(other, save);
    let changed_again: HashSet<_> = from_other
        .iter()
        .filter(|difference| matches!(difference, Difference::Changed(..)))
        .collect();
    let edits =
        from_other.iter().filter(|difference| is_an_edit_of_its_own(difference, other, save));
    let has_only_older_lines = |edit: &Difference| {
        let &Difference::Changed(id, Aspect::Note) = edit else { return false };
        let older: HashSet<_> = text(base, id, Part::Note).lines().collect();
        changed_again.contains(edit)
            && text(save, id, Part::Note).lines().all(|line| older.contains(line))
    };
    let own_edits = diff::between(base, other);
    let is_shared = |edit: &Difference| match *edit {
        Difference::Added(id) => save.get(id).is_some(),
        Difference::Changed(id, Aspect::Title | Aspect::Note) => {
            save.get(id).is_some() && !changed_again.contains(edit)
        }
        _ => false,
    };
    if own_edits.iter().any(is_shared) {
        return false;
    }
    lacks_a_change(save, base, other)
        || own_edits.iter().any(has_only_older_lines)
        || edits.count() > FEW && own_edits.iter().any(|edit| changed_again.contains(edit))
}

/// Positions mostly do not count, since an app lays the map out anew when a node is deleted.
fn has_own_edits(origin: &Document, save: &Document) -> bool {
    let mut kept = save.touched_since(origin).filter_map(|touch| touch.old.zip(touch.new));
    !diff::between(origin, save).is_empty()
        || !diff::restyled(origin, save).is_empty()
        || unshown_changes(origin, save).iter().any(|(node, _)| node.is_some())
        || kept.any(|(old, new)| {
            origin.look(old).is_folded != save.look(new).is_folded
                || save.format().was_handled(old, new)
        })
}

/// An app that has still not reloaded may save the same again. But a person may also have reloaded, and
/// removed the one thing that was put back.
fn repeats_a_stale_save(save: &Save<'_>, entry: &Entry, origin: &Past, last: &Past) -> bool {
    let missed = diff::between(&last.document, save.document);
    let missed = missed
        .iter()
        .filter(|difference| is_an_edit_of_its_own(difference, &last.document, save.document));
    origin.entry.base.is_some() && (origin.entry.contents == entry.contents || missed.count() > 1)
}
