//! A draft's copy of a map: making it, and having it take in what changes in the real map.

use std::sync::Arc;
use std::time::Duration;

use super::ledger::{Base, Taken, new_key};
use super::{Draft, Source};
use crate::document::merge::{OnConflict, Side, merge};
use crate::document::{Document, Edit};
use crate::library::commit::{NewPackage, RecordAs};
use crate::library::kinds::FileKind;
use crate::library::members::{Digests, MemberChanges};
use crate::library::session::{Purpose, Session};
use crate::library::{Change, Entry, EntryKind, Error, Map, Result, Snapshot, Stamp};
use crate::store::history::Accepted;
use crate::store::{Digest, Intention, Member};

/// How long a look at a copy waits for the sake of the real map's changes. The next look tries again.
const PATIENCE: Duration = Duration::from_secs(1);

/// One version of a map, with all that another map needs to take in its changes.
pub(super) struct Version {
    pub document: Arc<Document>,
    pub bytes: Vec<u8>,
    pub members: Digests,
    /// The members that differ from the base's.
    pub changed: Vec<Member>,
}

/// What was found when a copy was last compared with its real map.
#[derive(Default)]
pub struct Compared {
    /// The real map as it then was, and the base.
    settled: Option<(Stamp, Digest)>,
    /// The copy as it then was, if the two were in conflict.
    in_conflict: Option<Stamp>,
    /// Spares decoding the base.
    base: Option<(Digest, Arc<Document>)>,
}

impl Version {
    /// The images that it has gained, by the names that its nodes know them by.
    pub fn attachments(&self) -> Vec<Member> {
        let folder = self.document.format().attachments();
        let attachment =
            |(name, bytes): &Member| Some((name.strip_prefix(folder)?.into(), bytes.clone()));
        self.changed.iter().filter_map(attachment).collect()
    }
}

impl Compared {
    pub fn unload(&mut self) {
        self.base = None;
    }
}

impl Session<'_> {
    pub(super) fn version(&mut self, base: &Digests) -> Result<Version> {
        let current = self.current()?;
        let members = self.backed_up_members(&current)?.members;
        let changed = members.iter().filter(|(name, digest)| base.get(*name) != Some(digest));
        let changed = changed.map(|(name, digest)| Ok((name.clone(), self.history.get(*digest)?)));
        Ok(Version {
            document: current.snapshot.document.clone(),
            bytes: current.contents.bytes.clone(),
            changed: changed.collect::<Result<_>>()?,
            members,
        })
    }

    /// How another map's members have changed since `base`. The commit finds their bytes in history.
    pub(super) fn changes_of_members(
        &mut self,
        base: &Digests,
        new: &Version,
    ) -> Result<MemberChanges> {
        new.changed.iter().try_for_each(|(_, bytes)| self.history.put(bytes).map(drop))?;
        Ok(MemberChanges { from: base.clone(), to: new.members.clone() })
    }
}

/// A document in which the nodes without IDs are known as they are in `other`.
pub(super) fn beside(document: &Document, other: &Document) -> Document {
    document.clone().recognising(other)
}

impl Draft {
    /// Makes these bytes of the real map's the base of a copy. The caller has the gate.
    pub(super) fn set_base(&self, taken: &Taken, bytes: &[u8], members: Digests) -> Result<Digest> {
        let folder = self.drafts.copy(taken.id);
        let contents = folder.put_base(bytes)?;
        let new =
            Taken { base: Some(Base { contents, members }), next_base: None, ..taken.clone() };
        self.update(|ledger| ledger.put(new))?;
        let old = taken.base.iter().filter(|old| old.contents != contents);
        old.for_each(|old| folder.remove_base(old.contents));
        Ok(contents)
    }

    /// After a crash, finds out which base each copy has that was taking in a new one.
    pub(super) fn settle_bases(&self) -> Result<()> {
        for taken in &self.ledger()?.maps {
            let Some(((id, next), path)) = taken.next_base.as_ref().zip(taken.path.as_ref()) else {
                continue;
            };
            let is_marked = |entry: Entry| entry.accepted.is_some_and(|own| own.id == *id);
            let map = self.real.in_draft(self.name.clone()).map(path);
            let has_landed = map.versions(|versions| versions.next().is_some_and(is_marked))?;
            let base = if has_landed { Some(next.clone()) } else { taken.base.clone() };
            self.update(|ledger| ledger.put(Taken { base, next_base: None, ..taken.clone() }))?;
        }
        Ok(())
    }

    pub(super) fn decode_base(&self, taken: &Taken, base: &Base) -> Result<Document> {
        let format = FileKind::of(taken.file.as_deref().unwrap_or_default().as_ref()).format;
        Ok(format.decode(&self.drafts.copy(taken.id).get_base(base.contents)?)?)
    }
}

impl Map {
    pub(in crate::library) fn source(&self) -> Option<(&Draft, Source)> {
        self.shared.draft.as_ref().map(|draft| (draft, draft.source(&self.path())))
    }

    /// For a map that its draft has not changed, the real one, which is what it shows.
    pub(in crate::library) fn real(&self) -> Option<Arc<Self>> {
        match self.source()? {
            (draft, Source::Real(path)) => Some(draft.real.map(&path)),
            _ => None,
        }
    }

    /// What its draft's ledger has on it.
    pub(super) fn taken(&self) -> Option<(&Draft, Taken)> {
        let draft = self.shared.draft.as_ref()?;
        Some((draft, draft.ledger().ok()?.at(&self.path())?.clone()))
    }

    /// A session of a map in a draft. One that may write has a copy to write to.
    pub(in crate::library) fn session_in<T>(
        &self,
        draft: &Draft,
        purpose: Purpose,
        work: impl FnOnce(&mut Session<'_>) -> Result<T>,
    ) -> Result<T> {
        if let Purpose::Look = purpose {
            self.loaded.lock().is_unsettled = false;
            return match draft.source(&self.path()) {
                Source::Real(path) => draft.real.map(&path).own_session(purpose, work),
                Source::Copy { .. } => self.own_session(purpose, work),
                Source::Nothing => Err(Error::Vanished),
            };
        }
        let _gate = draft.enter()?;
        self.copy_into(draft)?;
        let (existed, outcome) = (self.exists(), self.own_session(purpose, work));
        // A listing goes by the ledger's stamp.
        if existed != self.exists() {
            draft.update(|_| ())?;
        }
        outcome
    }

    /// Gives the map a copy, or a place for one if there is no real map. The ledger learns of it last.
    fn copy_into(&self, draft: &Draft) -> Result<()> {
        let (path, ledger) = (self.path(), draft.ledger()?);
        let real = match draft.source(&path) {
            Source::Copy { .. } => return Ok(()),
            Source::Real(origin) => Some(draft.real.map(&origin)),
            Source::Nothing => None,
        };
        let name = path.file_name().and_then(|name| name.to_str()).ok_or(Error::PathNotUtf8)?;
        let taken = ledger.at(&path).cloned().unwrap_or_else(|| Taken::new(&path, None));
        let mut taken = Taken { file: Some(name.into()), origin: None, ..taken };
        let folder = draft.drafts.copy(taken.id);
        let (package, source) =
            (FileKind::of(&path).package(&folder.map(name)), draft.source_of(&taken));
        let copy = |real: Arc<Self>| {
            real.own_session(Purpose::Look, |session| {
                session.history.fork(&draft.history(source))?;
                if !real.exists() {
                    return Ok(None);
                }
                let current = session.current()?;
                current.snapshot.document.capabilities().check_writable()?;
                let Version { document, bytes, members, changed } =
                    session.version(&Digests::new())?;
                (taken.origin, taken.born) = (Some(real.path()), real.born());
                taken.base = Some(Base { contents: folder.put_base(&bytes)?, members });
                let (container, main) =
                    (current.contents.container, document.format().main_member());
                let modes = Some(session.package.modes(container)?);
                NewPackage { container, main, bytes, members: changed, modes }.write(&package)?;
                Ok(Some((current.snapshot.clone(), package.stamp()?)))
            })
        };
        // An earlier attempt may have been cut short.
        folder.remove();
        folder.make()?;
        let copied = real.filter(|real| real.exists() || real.has_history()).map(copy).transpose();
        let copied: Option<(Arc<Snapshot>, Stamp)> =
            copied.inspect_err(|_| folder.remove())?.flatten();
        draft.update(|ledger| ledger.put(taken))?;
        copied.iter().for_each(|(real, _)| self.keep_base(real.digest, &real.document));
        self.publish(copied);
        Ok(())
    }

    pub(super) fn keep_base(&self, digest: Digest, document: &Arc<Document>) {
        self.loaded.lock().compared.base = Some((digest, document.clone()));
    }

    /// The document of a copy's base.
    pub(super) fn base(&self, draft: &Draft, taken: &Taken, base: &Base) -> Result<Arc<Document>> {
        let known = self.loaded.lock().compared.base.clone();
        if let Some((_, document)) = known.filter(|(digest, _)| *digest == base.contents) {
            return Ok(document);
        }
        let document = Arc::new(draft.decode_base(taken, base)?);
        self.keep_base(base.contents, &document);
        Ok(document)
    }

    /// The real map and the base, if the copy has not been compared with them as they are.
    fn due_comparison(&self) -> Option<(Stamp, Digest)> {
        let (draft, taken) =
            self.taken().filter(|(draft, _)| draft.real.policy().check_may_write().is_ok())?;
        let real = draft.real.map(taken.origin.as_ref()?);
        let now = (real.listed_stamp().filter(|_| !real.is_evicted())?, taken.base?.contents);
        let (settled, in_conflict) = {
            let compared = &self.loaded.lock().compared;
            (compared.settled, compared.in_conflict)
        };
        (settled != Some(now) || in_conflict.is_some_and(|own| Some(own) != self.stamp()))
            .then_some(now)
    }

    /// Whether it is a copy, and its real map may have changes for it.
    pub(in crate::library) fn is_behind(&self) -> bool {
        self.due_comparison().is_some()
    }

    /// Whether it is a copy that a conflict keeps from taking in the real map's changes.
    pub fn is_held_back(&self) -> bool {
        self.loaded.lock().compared.in_conflict.is_some() && self.taken().is_some()
    }

    /// Has a copy take in the real map's changes, if they merge cleanly.
    pub(in crate::library) fn catch_up(&self) {
        let Some((now, (draft, _))) = self.due_comparison().zip(self.taken()) else { return };
        let Ok(_gate) = draft.enter_within(PATIENCE) else { return };
        let is_clean = match self.take_in_real_changes() {
            Err(Error::Store(crate::store::Error::Locked(_))) => return,
            outcome => outcome.inspect_err(|error| log::info!("{error}")).unwrap_or(false),
        };
        let base = self.taken().and_then(|(_, taken)| taken.base);
        let own = self.stamp().filter(|_| !is_clean);
        let compared = &mut self.loaded.lock().compared;
        (compared.settled, compared.in_conflict) = (base.map(|base| (now.0, base.contents)), own);
    }

    /// Says whether the copy now has all of them.
    fn take_in_real_changes(&self) -> Result<bool> {
        let Some((draft, mut taken)) = self.taken() else { return Ok(true) };
        draft.find_origin(&mut taken)?;
        if taken.path != Some(self.path()) {
            return Ok(true);
        }
        let Some((origin, base)) = taken.origin.as_ref().zip(taken.base.as_ref()) else {
            return Ok(true);
        };
        let real = draft.real.map(origin);
        real.wait_until_unlocked(Some(PATIENCE))?;
        // What a stale save lacks is about to come back.
        if real.mends_on_sight() {
            real.mend()?;
        }
        let theirs = real.own_session(Purpose::Look, |session| match session.unmended_save() {
            Some(_) => Ok(None),
            None => session.version(&base.members).map(Some),
        })?;
        let Some(theirs) = theirs else { return Ok(false) };
        if (Digest::of(&theirs.bytes), &theirs.members) == (base.contents, &base.members) {
            return Ok(true);
        }
        self.take_in(draft, &taken, theirs, OnConflict::Refuse)
    }

    /// Merges a version of the real map into the copy, and makes it the base. It says whether it did.
    pub(super) fn take_in(
        &self,
        draft: &Draft,
        taken: &Taken,
        theirs: Version,
        on_conflict: OnConflict,
    ) -> Result<bool> {
        let base = taken.base.as_ref().ok_or(Error::Vanished)?;
        let start = self.base(draft, taken, base)?;
        let side = if let OnConflict::Prefer(side) = on_conflict { side } else { Side::Ours };
        let is_clean = self.own_session(Purpose::Write(Intention::Change), |session| {
            let current = session.current()?;
            let ours = &current.snapshot.document;
            let merged = merge(&beside(&start, ours), ours, &beside(&theirs.document, ours), side)?;
            if on_conflict == OnConflict::Refuse && !merged.conflicts.is_empty() {
                return Ok(false);
            }
            let members = vec![session.changes_of_members(&base.members, &theirs)?];
            let edit = Edit::Replace { with: Arc::new(merged.document) };
            let (id, contents) = (new_key(), draft.drafts.copy(taken.id).put_base(&theirs.bytes)?);
            let next_base = Some((id, Base { contents, members: theirs.members.clone() }));
            draft.update(|ledger| ledger.put(Taken { next_base, ..taken.clone() }))?;
            let accepted = Some(Accepted { id, conflicts: Vec::new() });
            let record_as = RecordAs { members, accepted, ..RecordAs::of(EntryKind::Outside) };
            session
                .commit(
                    &current,
                    &Change { images: theirs.attachments(), ..edit.into() },
                    &record_as,
                )
                .map(|_| true)
        })?;
        if is_clean {
            self.keep_base(draft.set_base(taken, &theirs.bytes, theirs.members)?, &theirs.document);
        }
        Ok(is_clean)
    }
}
