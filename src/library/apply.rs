//! The one way in which a map changes.

use std::sync::Arc;

use super::kinds::FileKind;
use super::map::images_among;
use super::members::Members;
use super::session::{Current, Purpose, Session};
use super::touches::{system_time, touches};
use super::{Error, Map, Policy, Result, Seq, Snapshot};
use crate::document::diff::{self, Aspect, Difference};
use crate::document::text::excerpt;
use crate::document::{self, Document, Edit, dependencies};
use crate::store::history::{Entry, Intent, Kind, Known, Manifest};
use crate::store::{Container, Intention, MARGIN, Member, Package, Update};
use crate::views::changes;

/// Edits that are saved together or not at all.
#[derive(Default)]
pub struct Change {
    pub edits: Vec<Edit>,
    /// The bytes of the images that the edits name, by file name.
    pub images: Vec<Member>,
    /// What these edits gave when they were tried, which spares making them again.
    pub rehearsal: Option<Rehearsal>,
    /// It adds to whatever value it finds, so it is in conflict with no other change.
    pub only_appends: bool,
}

/// Edits that were allowed, and their result.
#[derive(Clone)]
pub struct Rehearsal {
    before: Arc<Document>,
    after: Document,
}

impl Rehearsal {
    pub fn is_of(&self, document: &Arc<Document>) -> bool {
        Arc::ptr_eq(&self.before, document)
    }
}

impl From<Vec<Edit>> for Change {
    fn from(edits: Vec<Edit>) -> Self {
        Self { edits, ..Self::default() }
    }
}

impl From<Edit> for Change {
    fn from(edit: Edit) -> Self {
        vec![edit].into()
    }
}

/// The map before and after a change. They are the same snapshot if it changed nothing.
#[derive(Clone)]
pub struct Applied {
    pub before: Arc<Snapshot>,
    pub after: Arc<Snapshot>,
}

impl Applied {
    pub fn changed(&self) -> bool {
        !Arc::ptr_eq(&self.before, &self.after)
    }

    /// The edit that takes it back.
    pub fn reverse(&self) -> Edit {
        Edit::TakeBack { before: self.before.document.clone(), after: self.after.document.clone() }
    }
}

/// Whether the disk is sure to have room for a save.
#[derive(Clone, Copy, PartialEq)]
pub enum Room {
    Ample,
    /// There is room for the file, but perhaps not for its version in history too.
    Tight,
}

/// All that a package is made of.
pub(super) struct NewPackage {
    pub container: Container,
    pub main: &'static str,
    pub bytes: Vec<u8>,
    pub members: Vec<Member>,
}

impl NewPackage {
    pub fn write(&self, package: &Package) -> Result<()> {
        Ok(package.create(self.container, self.main, &self.bytes, &self.members)?)
    }
}

/// What a commit is recorded as.
pub(super) struct RecordAs {
    pub kind: Kind,
    pub undoes: Option<[Seq; 2]>,
    /// The version that it aims at. If the result equals it, the file gets those very bytes.
    pub aim: Option<(Entry, Arc<Document>)>,
}

impl RecordAs {
    pub const CHANGE: Self = Self { kind: Kind::Change, undoes: None, aim: None };
}

impl Map {
    /// Saves the change that `plan` makes of the map as it is on disk. When this returns, the
    /// change is durable. `plan` runs under the lock, and again if another program saves meanwhile.
    pub fn apply<E: From<Error>>(
        &self,
        mut plan: impl FnMut(&Snapshot) -> Result<Change, E>,
    ) -> Result<Applied, E> {
        let mut overtaken: Option<(Arc<Document>, Vec<Edit>)> = None;
        self.patiently(Intention::Change, |session| {
            let current = session.current()?;
            let document = &current.snapshot.document;
            let change = match plan(&current.snapshot) {
                Ok(change) => change,
                Err(refusal) => return Ok(Err(refusal)),
            };
            // The save that came between may have changed the same thing, and then it stays.
            if let Some((base, edits)) = overtaken.take().filter(|_| !change.only_appends) {
                let first = Arc::new(checked(&base, &edits)?);
                let merged = checked(document, &[Edit::merge(base, first)])?;
                check_keeps_the_other_save(&merged, &checked(document, &change.edits)?)?;
            }
            let committed = session.commit(&current, &change, &RecordAs::CHANGE);
            overtaken = Some((document.clone(), change.edits));
            committed.map(Ok)
        })?
    }

    /// Says whether edits would be refused, and saves nothing.
    pub fn rehearse(&self, document: &Arc<Document>, edits: &[Edit]) -> Result<Rehearsal> {
        let after = checked(document, edits)?;
        match self.shared.policy {
            Policy::AppendOnly => {
                Policy::AppendOnly.check(&self.writer.lock().additions, document, &after)?
            }
            policy => policy.check_may_write()?,
        }
        Ok(Rehearsal { before: document.clone(), after })
    }

    /// Refuses now what saving `extra` more bytes would be refused for: shells miss errors at close.
    pub fn check_writable(&self, snapshot: &Snapshot, extra: u64) -> Result<Room> {
        self.shared.policy.check_may_write()?;
        snapshot.document.capabilities().check_writable()?;
        let known = {
            let loaded = self.loaded.lock();
            loaded.stamp.filter(|_| loaded.is_readable() && loaded.is_recorded)
        };
        let stamp = match self.stamp() {
            Some(stamp) if Some(stamp) == known => stamp,
            _ => {
                self.patiently(Intention::Change, |session| Ok(session.current()?.contents.stamp))?
            }
        };
        let package = self.package();
        package.check_room(stamp, extra + MARGIN)?;
        self.shared.state.check_room(snapshot.file_size + extra + MARGIN)?;
        // The two may be on one disk, and history may need the old version whole beside the new.
        let at_most = stamp.size() + 2 * (snapshot.file_size + extra) + 8 * MARGIN;
        let is_ample = package.check_room(stamp, at_most).is_ok()
            && self.shared.state.check_room(at_most).is_ok();
        Ok(if is_ample { Room::Ample } else { Room::Tight })
    }

    /// Makes the package: a new map of the newest version, with `change` made in it.
    pub fn create(&self, change: &Change) -> Result<()> {
        self.shared.policy.check_may_write()?;
        let FileKind { shape, format, is_read_only } = FileKind::of(&self.path());
        if *is_read_only {
            return Err(Error::NotMadeEmpty(format.name()));
        }
        let new = NewPackage {
            container: shape.containers[0],
            main: format.main_member(),
            bytes: format.encode(&checked(&format.blank()?, &change.edits)?)?,
            members: format.members(self.shared.clock.now())?,
        };
        self.session(Purpose::Write(Intention::Change), |session| {
            let record_as = RecordAs { kind: Kind::Created, undoes: None, aim: None };
            session.create(&new, &record_as, "created the map".into())?;
            session.additions.is_whole_map = true;
            Ok(())
        })
    }

    /// Deletes the package of a map that has no nodes.
    pub fn delete(&self) -> Result<()> {
        self.patiently(Intention::Delete, |session| {
            let current = session.current()?;
            current.snapshot.document.capabilities().check_writable()?;
            self.shared
                .policy
                .check_may_rearrange("delete a map", session.additions.is_whole_map)?;
            if current.snapshot.document.node_count() > 0 {
                return Err(Error::NotEmpty);
            }
            let manifest = session.history.put_members(&session.package, &current.contents)?;
            session.history.put(&current.contents.bytes)?;
            let entry = session.history.draft(
                Kind::Change,
                self.shared.clock.timestamp(),
                current.snapshot.digest,
                manifest,
            );
            let entry = Entry {
                summary: "deleted the map".into(),
                deleted: true,
                touches: Some(Box::default()),
                ..entry
            };
            session.under_intent(
                Intent { entry, added: Vec::new(), removed: Vec::new() },
                |session| {
                    Ok(session
                        .package
                        .delete(session.lock.as_ref().ok_or(Error::Vanished)?, &current.contents)?)
                },
            )?;
            self.publish(None);
            Ok(())
        })
    }
}

/// A merge joins two changes of a note or of tags, but a change that is made again may replace them whole.
fn check_keeps_the_other_save(merged: &Document, made_again: &Document) -> Result<()> {
    for difference in diff::between(merged, made_again) {
        if let Difference::Changed(id, aspect @ (Aspect::Note | Aspect::Tags)) = difference {
            let cause = format!(
                "{:?} has had its {} changed",
                excerpt(merged.title(id), 60),
                aspect.word()
            );
            return Err(document::Error::Conflict(cause).into());
        }
    }
    Ok(())
}

pub(super) fn checked(before: &Document, edits: &[Edit]) -> Result<Document> {
    let after = before.edited(edits).map_err(|(index, cause)| Error::Edit { index, cause })?;
    if edits.iter().any(Edit::may_deadlock) {
        dependencies::check(before, &after)?;
    }
    Ok(after)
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
        // An undo that finds nothing left to do is still recorded, so that the next goes further back.
        if is_same && record_as.undoes.is_none() {
            return Ok(Applied { after: before.clone(), before });
        }
        let differences = diff::between(&before.document, &after);
        let takes_back_own =
            record_as.kind == Kind::Change && change.edits.iter().all(Edit::restores);
        if !takes_back_own {
            shared.policy.check(self.additions, &before.document, &after)?;
        }
        let bytes = match &record_as.aim {
            _ if is_same => current.contents.bytes.clone(),
            Some((entry, document)) if **document == after => self.bytes(entry)?,
            _ => {
                after.format().encode_after(&after, (&before.document, &current.contents.bytes))?
            }
        };
        let Members { added, replaced, removed, manifest } =
            self.members_after(current, &after, change, record_as)?;
        let (version, touches) =
            (Known::of(&bytes), touches(&before.document, &after, &differences));
        self.history.put_version(version, Some(current.known()))?;
        let (contents, manifest) = (version.digest, self.history.put_manifest(&manifest)?);
        let entry = Entry {
            summary: changes::summary(&before.document, &after, &differences),
            undoes: record_as.undoes,
            touches: Some(touches.clone().into()),
            ..self.history.draft(record_as.kind, self.began, contents, manifest)
        };
        if is_same {
            self.history
                .record(Entry { summary: "nothing was left to take back".into(), ..entry })?;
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
                },
            )?)
        })?;

        shared.policy.note(self.additions, &before.document, &after, &differences);
        let kept = before
            .images
            .iter()
            .map(|(name, size)| {
                (format!("{}{name}", before.document.format().attachments()), *size)
            })
            .filter(|(name, _)| !removed.contains(name));
        let images = images_among(
            &after,
            kept.chain(added.iter().map(|(name, bytes)| (name.clone(), bytes.len() as u64))),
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
            undoes: record_as.undoes,
            ..self.history.draft(record_as.kind, self.began, contents, manifest)
        };
        let intent = Intent { entry, added: Vec::new(), removed: Vec::new() };
        self.under_intent(intent, |session| new.write(&session.package))?;
        self.map.publish(None);
        Ok(())
    }

    /// Runs the step that changes the library, with the history durable before and told after.
    fn under_intent<T>(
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
