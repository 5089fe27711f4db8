//! Saving a change under the locks: history first, then the package, and then the snapshot.

use std::borrow::Cow;
use std::sync::Arc;

use super::ancestry::Past;
use super::apply::checked;
use super::kinds::FileKind;
use super::map::images_among;
use super::members::{MemberChanges, Members};
use super::session::{Current, Session};
use super::touches::{system_time, touches};
use super::{Applied, Change, Error, Policy, Result, Seq, Snapshot};
use crate::document::{Document, Edit, diff};
use crate::store::history::{Accepted, Entry, Intent, Kind, Known, Manifest, Mend};
use crate::store::{Container, Contents, Digest, Key, MARGIN, Member, Modes, Package, Update};
use crate::views::changes;

/// All that a package is made of.
pub(super) struct NewPackage {
    pub container: Container,
    pub main: &'static str,
    pub bytes: Vec<u8>,
    pub members: Vec<Member>,
    /// With none, it gets the permissions of any new document.
    pub modes: Option<Modes>,
}

impl NewPackage {
    pub fn write(&self, package: &Package) -> Result<()> {
        let mut members = Cow::from(&self.members);
        if package.shape.pieces.as_ref().is_some_and(|pieces| pieces.derived.is_some()) {
            let format = FileKind::of_package(package).format;
            members.to_mut().extend(format.derived(&format.decode(&self.bytes)?));
        }
        Ok(package.create(self.container, self.main, &self.bytes, &members, self.modes)?)
    }
}

/// What a commit is recorded as.
pub(super) struct RecordAs {
    pub kind: Kind,
    pub undoes: Option<[Seq; 2]>,
    pub parts: Vec<[Seq; 2]>,
    /// The version that it aims at. If the result equals it, the file gets those very bytes.
    pub aim: Option<Past>,
    /// The changes of the package's other members that go with it.
    pub members: Vec<MemberChanges>,
    pub within: Option<Key>,
    pub mend: Option<Mend>,
    /// The permissions have been changed for it already.
    pub has_set_modes: bool,
    pub accepted: Option<Accepted>,
    /// A document with its bytes, which the file gets if the result equals it.
    pub encoded: Option<(Arc<Document>, Vec<u8>)>,
}

impl RecordAs {
    pub const CHANGE: Self = Self::of(Kind::Change);

    pub const fn of(kind: Kind) -> Self {
        Self {
            kind,
            undoes: None,
            parts: Vec::new(),
            aim: None,
            members: Vec::new(),
            within: None,
            mend: None,
            has_set_modes: false,
            accepted: None,
            encoded: None,
        }
    }

    /// An undo that finds nothing left to do is still recorded, so that the next goes further back.
    /// So is a merge that has only conflicts to tell of.
    fn is_always_recorded(&self) -> bool {
        self.undoes.is_some()
            || self.has_set_modes
            || self.accepted.as_ref().is_some_and(|accepted| !accepted.conflicts.is_empty())
            || self.mend.as_ref().is_some_and(|mend| !mend.conflicts.is_empty())
    }

    fn summary(&self, of_the_change: Option<String>) -> String {
        match (&self.mend, of_the_change) {
            (Some(_), Some(summary)) => format!("put back what a stale save missed: {summary}"),
            (Some(_), None) => "all that a stale save missed was in conflict with it".into(),
            (None, Some(summary)) if self.kind == Kind::Outside => {
                format!("took in from the real map: {summary}")
            }
            (None, summary) if self.accepted.is_some() => {
                format!("accepted a draft: {}", summary.as_deref().unwrap_or("only conflicts"))
            }
            (None, None) if self.has_set_modes => "changed the permissions".into(),
            (None, summary) => summary.unwrap_or_else(|| "nothing was left to take back".into()),
        }
    }
}

impl Session<'_> {
    /// Refuses edits that [`Self::commit`] would refuse, unless the disk fails.
    pub(super) fn check_would_commit(&self, current: &Current, edits: &[Edit]) -> Result<()> {
        let before = &current.snapshot.document;
        self.map.shared.policy.check(self.additions, before, &checked(before, edits)?)?;
        Ok(self.package.check_room(current.contents.stamp, MARGIN)?)
    }

    pub(super) fn commit(
        &mut self,
        current: &Current,
        change: &Change,
        record_as: &RecordAs,
    ) -> Result<Applied> {
        let (shared, before) = (&self.map.shared, current.snapshot.clone());
        let mut after =
            match change.rehearsal.as_ref().filter(|tried| tried.is_of(&before.document)) {
                Some(tried) => tried.after.clone(),
                None => checked(&before.document, &change.edits)?,
            };
        if change.edits.iter().any(Edit::brings_a_version) {
            after.format().repack(&mut after, current.contents.container == Container::Zip);
        }
        let is_same = after == *before.document;
        if is_same && !record_as.is_always_recorded() && record_as.members.is_empty() {
            return Ok(Applied { after: before.clone(), before });
        }
        let mut differences = diff::between(&before.document, &after);
        // What a stale save missed, or a draft takes in, was allowed when it was first saved.
        let is_anothers = record_as.mend.is_some() || record_as.kind == Kind::Outside;
        let policy = if is_anothers { Policy::ReadWrite } else { shared.policy };
        let takes_back_own =
            record_as.kind == Kind::Change && change.edits.iter().all(Edit::restores);
        if !takes_back_own {
            policy.check(self.additions, &before.document, &after)?;
        }
        if !is_anothers
            && let Some(shared) = self.map.share_claims(&before.document, &after, &differences)?
        {
            after = checked(&before.document, &[Edit::Replace { with: Arc::new(shared) }])?;
            differences = diff::between(&before.document, &after);
        }
        let bytes = match (&record_as.aim, &record_as.encoded) {
            _ if is_same => current.contents.bytes.clone(),
            (Some(aim), _) if *aim.document == after => self.bytes(&aim.entry)?,
            (_, Some((document, bytes))) if **document == after => bytes.clone(),
            _ => {
                after.format().encode_after(&after, (&before.document, &current.contents.bytes))?
            }
        };
        let members = self.members_after(current, &after, change, record_as)?;
        let changes_nothing = is_same && members.are_unchanged();
        if changes_nothing && !record_as.is_always_recorded() {
            return Ok(Applied { after: before.clone(), before });
        }
        let Members { added, replaced, removed, manifest } = members;
        let (version, touches) =
            (Known::of(&bytes), touches(&before.document, &after, &differences));
        self.history.put_version(version, Some(current.known()))?;
        let (contents, manifest) = (version.digest, self.history.put_manifest(&manifest)?);
        let summary = match is_same {
            true => (!changes_nothing).then(|| "changed other files of the package".into()),
            false => Some(changes::summary(&before.document, &after, &differences)),
        };
        let entry = Entry {
            summary: record_as.summary(summary),
            touches: Some(touches.clone().into()),
            ..self.next_entry_as(record_as, contents, manifest)
        };
        if changes_nothing {
            self.history.record(entry)?;
            return Ok(Applied { after: before.clone(), before });
        }

        self.package.check_room(current.contents.stamp, 0)?;
        // History must be able to say that the commit has ended.
        shared.state.check_room(MARGIN / 4)?;
        let intent = Intent {
            entry,
            added: added.iter().map(|(name, _)| name.clone()).collect(),
            removed: removed.clone(),
        };
        let stamp = self.under_intent(intent, |session| {
            let lock = session.lock.as_mut().ok_or(Error::Vanished)?;
            Ok(session.package.replace(
                lock,
                &current.contents,
                &Update {
                    main: after.format().main_member(),
                    contents: &bytes,
                    added: &added,
                    replaced: &replaced,
                    removed: &removed,
                    derived: &after.format().derived(&after),
                },
            )?)
        })?;

        if record_as.kind == Kind::Change {
            self.map.note_own_lines(&before.document, &after, &differences);
        }
        policy.note(self.additions, &before.document, &after, &differences);
        let kept = before
            .images
            .iter()
            .map(|(name, size)| {
                (format!("{}{name}", before.document.format().attachments()), *size)
            })
            .filter(|(name, _)| !removed.contains(name));
        let images = images_among(
            &after,
            kept.chain(
                added
                    .iter()
                    .chain(&replaced)
                    .map(|(name, bytes)| (name.clone(), bytes.len() as u64)),
            ),
        );
        let saved = self
            .history
            .last()
            .filter(|last| last.contents == contents)
            .map(|last| system_time(last.time));
        let after = Snapshot {
            times: before.times.clone().after(&touches, saved.unwrap_or(stamp.modified())),
            document: Arc::new(after),
            digest: contents,
            modified: stamp.modified(),
            file_size: bytes.len() as u64,
            images,
        };
        let after = Arc::new(after);
        self.map.publish(Some((after.clone(), stamp)));
        let written = Contents { bytes, stamp, container: current.contents.container };
        self.map.loaded.lock().written = stamp.is_of_many_files().then_some(written);
        Ok(Applied { before, after })
    }

    /// Makes the package where there is none.
    pub(super) fn create(
        &mut self,
        new: &NewPackage,
        record_as: &RecordAs,
        summary: String,
    ) -> Result<()> {
        let mut manifest = Manifest { container: new.container, members: Default::default() };
        for (name, bytes) in &new.members {
            manifest.members.insert(name.clone(), self.history.put(bytes)?);
        }
        let version = Known::of(&new.bytes);
        self.history.put_version(version, None)?;
        let (contents, manifest) = (version.digest, self.history.put_manifest(&manifest)?);
        let entry = Entry {
            summary,
            modes: new.modes,
            ..self.next_entry_as(record_as, contents, manifest)
        };
        let intent = Intent { entry, added: Vec::new(), removed: Vec::new() };
        self.under_intent(intent, |session| new.write(&session.package))?;
        self.map.publish(None);
        Ok(())
    }

    /// Deletes the package, with whatever it holds.
    pub(super) fn delete(&mut self, record_as: &RecordAs) -> Result<()> {
        let current = self.current()?;
        let members = self.backed_up_members(&current)?;
        let manifest = self.history.put_manifest(&members)?;
        self.history.put(&current.contents.bytes)?;
        let entry = Entry {
            summary: "deleted the map".into(),
            deleted: true,
            touches: Some(Box::default()),
            ..self.next_entry_as(record_as, current.snapshot.digest, manifest)
        };
        self.under_intent(Intent { entry, added: Vec::new(), removed: Vec::new() }, |session| {
            let lock = session.lock.as_ref().ok_or(Error::Vanished)?;
            Ok(session.package.delete(lock, &current.contents)?)
        })?;
        self.map.publish(None);
        Ok(())
    }

    fn next_entry_as(&self, record_as: &RecordAs, contents: Digest, manifest: Digest) -> Entry {
        let aim = record_as.aim.as_ref().map(|aim| &aim.entry);
        let reached = aim.filter(|aim| aim.contents == contents && aim.manifest == manifest);
        let next = self.next_entry(record_as.kind, contents, manifest);
        Entry {
            // The merge of a stale save is not the work of whoever happens to write next.
            author: next.author.clone().filter(|_| record_as.mend.is_none()),
            undoes: record_as.undoes,
            parts: record_as.parts.clone(),
            accepted: record_as.accepted.clone().map(Box::new),
            within: record_as.within,
            mend: record_as.mend.clone().map(Box::new),
            own_revision: reached.and_then(|aim| aim.own_revision),
            ..next
        }
    }

    /// Runs the step that changes the library, with the history durable before and told after.
    pub(super) fn under_intent<T>(
        &mut self,
        intent: Intent,
        step: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let result = self.history.begin(intent).map_err(Error::from).and_then(|()| step(self));
        // After a failure, or if this fails, the next session finds out from the document.
        if result.is_ok() {
            self.history
                .end(Some(self.map.shared.clock.timestamp()))
                .unwrap_or_else(|error| log::warn!("{error}"));
        }
        result
    }
}
