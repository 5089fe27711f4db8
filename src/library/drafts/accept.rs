//! Accepting a draft, in all of its maps or in none.
//!
//! Every map is checked first. Then the ledger records that the draft is accepted, and the maps land one
//! by one. Each step can tell whether it has been made, so whoever comes after a crash makes the rest.

use std::path::{Path, PathBuf};

use super::Draft;
use super::landing::{Extent, Landing, emptied, is_chosen};
use super::ledger::{Accepting, Ledger, Part, Preferred, Taken, new_key};
use super::review::{MAPS_IN_MEMORY, Review, Reviewer};
use crate::document::Edit;
use crate::library::commit::{NewPackage, RecordAs};
use crate::library::kinds::FileKind;
use crate::library::session::{Purpose, Session};
use crate::library::{Change, Entry, EntryKind, Error, Library, Policy, Result};
use crate::store::history::Accepted;
use crate::store::{Intention, folder};

/// How many of its conflicts a version puts into words.
const TOLD: usize = 20;

/// One accept, from when it is recorded.
struct Lander<'a> {
    draft: &'a Draft,
    /// The draft as a library, and the real one under the draft's name.
    own: Library,
    real: Library,
    accepting: &'a Accepting,
    /// Until a map has landed, a conflict that has arisen since the check can still refuse all.
    may_refuse: bool,
    /// It was cut short, so some of its steps may have been made.
    is_resumed: bool,
    /// The maps of which the real library has not taken all.
    overruled: Vec<Taken>,
}

impl Library {
    /// Accepts these parts of the draft or, with none, all of it. If there are conflicts and no side
    /// is preferred, nothing lands, and the review has only those.
    pub fn accept(&self, parts: &[Part], prefer: Option<Preferred>) -> Result<Review> {
        let draft = self.open_draft()?;
        let _gate = draft.enter()?;
        self.open_draft()?;
        loop {
            let reviewer = Reviewer {
                library: self,
                draft,
                prefer,
                is_binding: true,
                review: Review::default(),
            };
            let review = reviewer.run(&draft.landings(parts)?, parts)?;
            if prefer.is_none() && !review.conflicts.is_empty() {
                return Ok(Review { changes: Vec::new(), ..review });
            } else if !parts.is_empty() && review.changes.is_empty() && review.conflicts.is_empty()
            {
                return Err(Error::NothingToAccept);
            }
            let accepting =
                Accepting { id: new_key(), policy: self.policy(), prefer, parts: parts.into() };
            draft.update(|ledger| ledger.accepting = Some(accepting.clone()))?;
            let mut lander = Lander::new(draft, self.clone(), &accepting);
            (lander.may_refuse, lander.is_resumed) = (prefer.is_none(), false);
            match lander.run() {
                Err(Error::DraftOvertaken) => draft.update(|ledger| ledger.accepting = None)?,
                landed => {
                    return landed
                        .map(|()| review)
                        .map_err(|error| Error::AcceptUnfinished(error.into()));
                }
            }
        }
    }

    /// Finishes the accepts that were cut short.
    pub fn finish_accepts(&self) -> Result<()> {
        let ledgers = self.ledgers(crate::store::Shelf::Open)?.into_iter();
        let may_finish = |ledger: &Ledger| {
            ledger.accepting.as_ref().is_some_and(|own| own.may_be_finished(self.policy()))
        };
        for ledger in ledgers.map(|(_, ledger)| ledger).filter(may_finish) {
            Draft::new(self.real(), ledger.name).enter()?;
        }
        Ok(())
    }
}

impl Accepting {
    fn may_be_finished(&self, policy: Policy) -> bool {
        policy == Policy::ReadWrite || policy == self.policy
    }
}

impl Draft {
    pub(super) fn finish(&self, accepting: &Accepting) -> Result<()> {
        let own = self.real.in_draft(self.name.clone());
        let landed = match accepting.may_be_finished(self.real.policy()) {
            true => Lander::new(self, own, accepting).run(),
            false => self.real.policy().check_may_rearrange("finish it", false),
        };
        landed.map_err(|error| Error::AcceptUnfinished(error.into()))
    }
}

impl<'a> Lander<'a> {
    fn new(draft: &'a Draft, own: Library, accepting: &'a Accepting) -> Self {
        Self {
            draft,
            own,
            real: draft.real_as_draft(),
            accepting,
            may_refuse: false,
            is_resumed: true,
            overruled: Vec::new(),
        }
    }

    fn landings(&self) -> Result<Vec<Landing>> {
        self.draft.landings(&self.accepting.parts)
    }

    fn run(&mut self) -> Result<()> {
        self.note_finished_moves()?;
        let landings = self.landings()?;
        for landing in &landings {
            match (&landing.path, &landing.origin) {
                (Some(_), Some(origin)) => self.land_changes(landing, origin)?,
                (None, Some(origin)) => self.delete(landing, origin)?,
                (None, None) => self.forget(&landing.taken)?,
                (Some(_), None) => {}
            }
            if landings.len() > MAPS_IN_MEMORY {
                landing.unload(&self.own, self.draft);
            }
        }
        self.may_refuse = false;
        let (ledger, parts) = (self.draft.ledger()?, &self.accepting.parts);
        let mut made = ledger.made_folders.iter().filter(|folder| is_chosen(parts, folder));
        made.try_for_each(|path| self.real.create_folders(path))?;
        self.move_maps()?;
        for landing in self.landings()?.into_iter().filter(|landing| landing.origin.is_none()) {
            self.create(landing)?;
        }
        // A folder stays if it still holds anything.
        let removed = ledger.removed_folders.iter().rev().filter(|folder| is_chosen(parts, folder));
        removed.for_each(|path| drop(self.real.remove_folder(path)));
        self.end()
    }

    /// Takes what has landed out of the draft, and closes a draft that has nothing left.
    fn end(&mut self) -> Result<()> {
        let (draft, parts) = (self.draft, &self.accepting.parts);
        let landed = self.landings()?.into_iter().filter(|landing| landing.extent == Extent::Whole);
        let landed: Vec<_> = landed.map(|landing| landing.taken.id).collect();
        let mut rest = Ledger { accepting: None, ..Ledger::clone(&*draft.ledger()?) };
        rest.maps.retain(|taken| !landed.contains(&taken.id));
        rest.made_folders.retain(|folder| !is_chosen(parts, folder));
        rest.removed_folders.retain(|folder| !is_chosen(parts, folder));
        self.overruled.retain(|taken| landed.contains(&taken.id));
        if !self.overruled.is_empty() {
            let maps =
                self.overruled.iter().map(|taken| Taken { claims: Vec::new(), ..taken.clone() });
            draft.shelve(Ledger {
                maps: maps.collect(),
                ..Ledger::new(rest.name.clone(), rest.begun)
            })?;
        }
        if rest.is_empty() {
            draft.file.remove()?
        } else {
            draft.update(|ledger| *ledger = rest)?
        }
        let spare =
            landed.into_iter().filter(|id| self.overruled.iter().all(|taken| taken.id != *id));
        spare.for_each(|id| draft.drafts.copy(id).remove());
        Ok(())
    }

    fn forget(&self, taken: &Taken) -> Result<()> {
        self.draft.update(|ledger| ledger.maps.retain(|own| own.id != taken.id))?;
        self.draft.drafts.copy(taken.id).remove();
        Ok(())
    }

    /// The version that this accept has made of a map, if it has made one of this kind.
    fn made_in(&self, session: &Session<'_>, kind: EntryKind) -> Option<Entry> {
        /// An accept is finished before many more versions come.
        const LATEST: usize = 1000;
        let is_own =
            |entry: &Entry| entry.accepted.as_ref().is_some_and(|own| own.id == self.accepting.id);
        let mut entries =
            session.history.newest_first().take(if self.is_resumed { LATEST } else { 0 });
        entries.find(|entry| entry.kind == kind && is_own(entry))
    }

    fn record_as(&self, kind: EntryKind, conflicts: Vec<String>) -> RecordAs {
        RecordAs {
            accepted: Some(Accepted { id: self.accepting.id, conflicts }),
            ..RecordAs::of(kind)
        }
    }

    fn land_changes(&mut self, landing: &Landing, origin: &Path) -> Result<()> {
        let Some(copy) = landing.copy(&self.own)? else { return Ok(()) };
        let (prefer, members) = (self.accepting.prefer, landing.base_members());
        let (chosen, has_conflicts) = self.real.map(origin).writing(|session| {
            let current = session.current()?;
            let ours = &current.snapshot.document;
            let base = if landing.is_at_base(session) { None } else { landing.base(self.draft)? };
            let joined = landing.join(base.as_ref().unwrap_or(ours), ours, &copy, prefer)?;
            if let Some(made) = self.made_in(session, EntryKind::Merge) {
                return Ok((
                    joined.chosen,
                    made.accepted.is_some_and(|own| !own.conflicts.is_empty()),
                ));
            } else if self.may_refuse && !joined.conflicts.is_empty() {
                return Err(Error::DraftOvertaken);
            }
            let told = joined.conflicts.iter().take(TOLD).map(|report| report.conflict.clone());
            let mut record_as = self.record_as(EntryKind::Merge, told.collect());
            let mut change = Change::from(Edit::Replace { with: joined.document });
            if landing.extent == Extent::Whole {
                record_as.members.push(session.changes_of_members(&members, &copy)?);
                record_as.encoded = Some((copy.document.clone(), copy.bytes.clone()));
            } else {
                change.images = copy.attachments();
            }
            session.commit(&current, &change, &record_as)?;
            Ok((joined.chosen, !joined.conflicts.is_empty()))
        })?;
        self.may_refuse = false;
        if has_conflicts && prefer != Some(Preferred::Draft) {
            self.overruled.push(landing.taken.clone());
        }
        if let Extent::Branches(tops) = &landing.extent {
            let mut taken = landing.taken.clone();
            // A claim that has been accepted is no longer the draft's to free.
            let is_accepted = |node| tops.iter().any(|&top| chosen.is_within(node, Some(top)));
            taken
                .claims
                .retain(|claim| !is_accepted(crate::document::NodeId::from_bits(claim.node.0)));
            self.draft.set_base(&taken, &chosen.format().encode(&chosen)?, members)?;
        }
        Ok(())
    }

    fn delete(&mut self, landing: &Landing, origin: &Path) -> Result<()> {
        let is_deleted =
            self.real.map(origin).patiently(Purpose::Write(Intention::Delete), |session| {
                session.mend()?;
                match landing.has_changed_in(self.draft, session)? {
                    true if self.may_refuse => Err(Error::DraftOvertaken),
                    true if self.accepting.prefer != Some(Preferred::Draft) => Ok(false),
                    _ => {
                        session.delete(&self.record_as(EntryKind::Merge, Vec::new())).map(|()| true)
                    }
                }
            })?;
        self.may_refuse = false;
        self.overruled.extend((!is_deleted).then(|| landing.taken.clone()));
        if is_deleted { self.forget(&landing.taken) } else { Ok(()) }
    }

    /// A crash may have come between a move and the ledger's hearing of it.
    fn note_finished_moves(&self) -> Result<()> {
        let is_there = |path: &Path| self.real.map(path).exists();
        for taken in self.draft.ledger()?.maps.iter().filter(|_| self.is_resumed) {
            let Some((origin, path)) = taken.origin.as_ref().zip(taken.path.as_ref()) else {
                continue;
            };
            let places = [aside(taken, origin), path.clone()].into_iter();
            let mut places = places.filter(|_| !is_there(origin) && origin != path);
            if let Some(place) = places.find(|place| is_there(place)) {
                self.draft
                    .update(|ledger| ledger.put(Taken { origin: Some(place), ..taken.clone() }))?;
            }
        }
        Ok(())
    }

    fn move_maps(&self) -> Result<()> {
        let mut due = self.landings()?;
        due.retain(Landing::is_moved);
        while !due.is_empty() {
            let waits = |landing: &Landing| due.iter().any(|other| other.origin == landing.path);
            let next = due.iter().position(|landing| !waits(landing));
            let mut landing = due.swap_remove(next.unwrap_or(0));
            let Some(origin) = landing.origin.clone() else { continue };
            // Of maps that take each other's places, one has to step aside first.
            let to = if next.is_some() {
                self.free_place(&mut landing)?
            } else {
                aside(&landing.taken, &origin)
            };
            self.real.create_folders(to.parent().unwrap_or(&to))?;
            self.real.move_map(&self.real.map(&origin), &to)?;
            (landing.origin, landing.taken.origin) = (Some(to.clone()), Some(to));
            self.draft.update(|ledger| ledger.put(landing.taken.clone()))?;
            due.extend(next.is_none().then_some(landing));
        }
        Ok(())
    }

    /// The path that the map is to have. If another has that, it gets one with the draft's name in it.
    fn free_place(&self, landing: &mut Landing) -> Result<PathBuf> {
        let wanted = landing.path.clone().ok_or(Error::Vanished)?;
        if !self.draft.is_in_the_way(landing, &wanted) {
            return Ok(wanted);
        }
        let name = crate::views::safe_name::cleaned(self.draft.name.as_str());
        let ledger = self.draft.ledger()?;
        let mut places = (1..).map(|number| with_remark(&wanted, &format!("{name} {number}")));
        let is_free =
            |place: &PathBuf| !self.real.map(place).exists() && ledger.at(place).is_none();
        let place = places.find(is_free).ok_or(Error::Vanished)?;
        (landing.path, landing.taken.path) = (Some(place.clone()), Some(place.clone()));
        self.draft.update(|ledger| ledger.put(landing.taken.clone())).map(|()| place)
    }

    /// Makes the map without nodes, and then lands those as a change, which undo can take back.
    fn create(&mut self, mut landing: Landing) -> Result<()> {
        let Some((copy, path)) = landing.copy(&self.own)?.zip(landing.path.clone()) else {
            return Ok(());
        };
        let has_made =
            |session: &mut Session<'_>| Ok(self.made_in(session, EntryKind::Created).is_some());
        let is_made = self.real.map(&path).exists()
            && self.real.map(&path).session(Purpose::Look, has_made)?;
        if landing.taken.origin.is_some() && !is_made {
            if !landing.has_changes(self.draft, &copy)? {
                return Ok(());
            } else if self.accepting.prefer == Some(Preferred::Real) {
                self.overruled.push(landing.taken);
                return Ok(());
            }
        }
        let own = self.own.map(&path).package();
        let (container, format) = (own.container()?, copy.document.format());
        // A map that is only read can land only as it is.
        let is_read_only = copy.document.capabilities().read_only.is_some();
        let bytes =
            if is_read_only { copy.bytes } else { format.encode(&emptied(&copy.document)?)? };
        let (modes, main) = (Some(own.modes(container)?), format.main_member());
        let new = NewPackage { container, main, bytes, members: copy.changed, modes };
        let path = if is_made { path } else { self.free_place(&mut landing)? };
        if !is_made {
            folder::create_all(path.parent().unwrap_or(&path))?;
            self.real.map(&path).session(Purpose::Write(Intention::Change), |session| {
                session.create(
                    &new,
                    &self.record_as(EntryKind::Created, Vec::new()),
                    "created the map".into(),
                )?;
                session.additions.is_whole_map = true;
                Ok(())
            })?;
        }
        landing.taken.origin = Some(path.clone());
        self.draft.set_base(&landing.taken, &new.bytes, copy.members)?;
        let taken = self.draft.ledger()?.at(&path).cloned().ok_or(Error::Vanished)?;
        let landing = Landing { taken, origin: Some(path.clone()), ..landing };
        if is_read_only { Ok(()) } else { self.land_changes(&landing, &path) }
    }
}

/// The path of a map with a remark in brackets after its name.
fn with_remark(map: &Path, remark: &str) -> PathBuf {
    let (name, shape) =
        (map.file_name().unwrap_or_default().to_string_lossy(), &FileKind::of(map).shape);
    map.with_file_name(format!(
        "{} ({remark}){}",
        shape.stem(&name).unwrap_or(&name),
        shape.extension
    ))
}

/// Where a map waits until its new place is free.
fn aside(taken: &Taken, origin: &Path) -> PathBuf {
    with_remark(origin, &taken.id.to_string()[..8])
}
