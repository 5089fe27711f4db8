//! The one way in which a map changes.

use std::sync::Arc;

use super::commit::{NewPackage, RecordAs};
use super::kinds::FileKind;
use super::session::{Current, Purpose, Session};
use super::{Error, Map, Policy, Result, Snapshot};
use crate::document::diff::{self, Aspect, Difference};
use crate::document::text::excerpt;
use crate::document::{self, Document, Edit, dependencies};
use crate::store::history::Kind;
use crate::store::{self, Intention, MARGIN, Member};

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
    pub(super) after: Document,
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
        Edit::TakeBack {
            before: self.before.document.clone(),
            after: self.after.document.clone(),
            only: None,
        }
    }
}

/// Whether the disk is sure to have room for a save.
#[derive(Clone, Copy, PartialEq)]
pub enum Room {
    Ample,
    /// There is room for the file, but perhaps not for its version in history too.
    Tight,
}

impl Map {
    /// Saves the change that `plan` makes of the map as it is on disk. When this returns, the
    /// change is durable. `plan` runs under the lock, and again if another program saves meanwhile.
    pub fn apply<E: From<Error>>(
        &self,
        mut plan: impl FnMut(&Snapshot) -> Result<Change, E>,
    ) -> Result<Applied, E> {
        let mut overtaken: Option<(Arc<Document>, Vec<Edit>)> = None;
        let mut attempt = |session: &mut Session<'_>, current: &Current| {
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
            let committed = session.commit(current, &change, &RecordAs::CHANGE);
            let may_pass = committed.as_ref().is_err_and(Error::may_pass);
            overtaken = may_pass.then(|| (document.clone(), change.edits));
            committed.map(Ok)
        };
        self.patiently(Purpose::Edit, |session| {
            session.mend()?;
            let current = session.current()?;
            match attempt(session, &current) {
                Ok(Ok(applied)) if applied.changed() => Ok(Ok(applied)),
                Err(error @ Error::Store(_)) => Err(error),
                // That there is nothing to do, or that it cannot be done, only the disk can tell.
                _ if current.is_assumed => Err(store::Error::Overtaken.into()),
                outcome => outcome,
            }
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
        // A draft has no copy to ask about before its first change.
        if self.real().is_some() {
            self.shared.state.check_room(2 * snapshot.file_size + extra + MARGIN)?;
            return Ok(Room::Tight);
        }
        let known = {
            let loaded = self.loaded.lock();
            loaded.stamp.filter(|_| loaded.is_readable() && loaded.is_recorded)
        };
        let stamp = match self.shown_stamp() {
            Some(stamp) if Some(stamp) == known => stamp,
            _ => self.patiently(Purpose::Write(Intention::Change), |session| {
                Ok(session.current()?.contents.stamp)
            })?,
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
        let kind @ FileKind { shape, format } = FileKind::of(&self.path());
        let new = NewPackage {
            container: shape.containers[0],
            main: format.main_member(),
            bytes: format.encode(&checked(&kind.blank(&self.path())?, &change.edits)?)?,
            members: format.members(self.shared.clock.now())?,
            modes: None,
        };
        self.session(Purpose::Write(Intention::Change), |session| {
            let record_as = RecordAs::of(Kind::Created);
            session.create(&new, &record_as, "created the map".into())?;
            session.additions.is_whole_map = true;
            Ok(())
        })
    }

    /// Deletes the package of a map that has no nodes.
    pub fn delete(&self) -> Result<()> {
        self.patiently(Purpose::Write(Intention::Delete), |session| {
            let current = session.current()?;
            current.snapshot.document.capabilities().check_writable()?;
            self.shared
                .policy
                .check_may_rearrange("delete a map", session.additions.is_whole_map)?;
            if current.snapshot.document.node_count() > 0 {
                return Err(Error::NotEmpty);
            }
            session.delete(&RecordAs::CHANGE)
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
