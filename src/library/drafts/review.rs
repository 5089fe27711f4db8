//! What accepting a draft would do to the real library as it is now. Nothing here changes that.

use std::path::Path;
use std::sync::Arc;

use serde::Serialize;

use super::Draft;
use super::landing::{Extent, Landing, emptied, is_chosen};
use super::ledger::{Part, Preferred};
use crate::document::{Document, Edit};
use crate::library::session::{Purpose, Session};
use crate::library::{Library, Result};
use crate::views::changes::{self, Change};
use crate::views::conflicts::Report;

/// With more maps than this, each is dropped from memory when it is done.
pub(super) const MAPS_IN_MEMORY: usize = 16;

/// All its paths start at the root of the library.
#[derive(Default, Serialize)]
pub struct Review {
    pub changes: Vec<Change>,
    pub conflicts: Vec<Report>,
    /// The first few maps.
    #[serde(skip)]
    pub maps: Vec<Landed>,
}

/// A real map as it is, and as the accept would leave it.
pub struct Landed {
    pub before: Arc<Document>,
    pub after: Arc<Document>,
}

/// One review, while it is being made.
pub(super) struct Reviewer<'a> {
    pub library: &'a Library,
    pub draft: &'a Draft,
    pub prefer: Option<Preferred>,
    /// It is for an accept, which the policy or a full disk would refuse.
    pub is_binding: bool,
    pub review: Review,
}

impl Library {
    /// Runs `work` while no one else can change the draft.
    pub fn holding<T>(&self, work: impl FnOnce() -> T) -> Result<T> {
        self.open_draft()?.enter().map(|_gate| work())
    }

    /// What accepting these parts of the draft would do. With no parts, it is all of the draft.
    pub fn review(&self, parts: &[Part]) -> Result<Review> {
        let draft = self.open_draft()?;
        let _gate = draft.enter_within(super::PATIENCE)?;
        // Each conflict is shown as the change that the draft would like to make.
        let prefer = Some(Preferred::Draft);
        Reviewer { library: self, draft, prefer, is_binding: false, review: Review::default() }
            .run(&draft.landings(parts)?, parts)
    }
}

impl Reviewer<'_> {
    pub fn run(mut self, landings: &[Landing], parts: &[Part]) -> Result<Review> {
        let ledger = self.draft.ledger()?;
        for folder in
            ledger.made_folders.iter().filter(|own| is_chosen(parts, own) && !own.is_dir())
        {
            self.note(folder, "added folder", None);
        }
        for folder in
            ledger.removed_folders.iter().filter(|own| is_chosen(parts, own) && own.is_dir())
        {
            self.check_may("delete a folder")?;
            self.note(folder, "removed folder", None);
        }
        for landing in landings {
            self.look_at(landing)?;
            self.check_place(landing, landings)?;
            if landings.len() > MAPS_IN_MEMORY {
                landing.unload(self.library, self.draft);
            }
        }
        Ok(self.review)
    }

    fn look_at(&mut self, landing: &Landing) -> Result<()> {
        match (&landing.path, &landing.origin) {
            (None, None) => Ok(()),
            (None, Some(origin)) => self.look_at_deletion(landing, origin),
            (Some(path), None) => self.look_at_new_map(landing, path),
            (Some(path), Some(origin)) => {
                if landing.is_moved() {
                    self.check_may("move a map")?;
                    self.note(path, "moved map", Some(origin));
                }
                self.look_at_changes(landing, path, origin)
            }
        }
    }

    fn look_at_changes(&mut self, landing: &Landing, path: &Path, origin: &Path) -> Result<()> {
        let real = self.draft.real.map(origin);
        // The two are read side by side.
        real.begin_loading();
        let Some(copy) = landing.copy(self.library)? else { return Ok(()) };
        drop(real.snapshot(super::PATIENCE));
        real.session(Purpose::Look, |session| {
            let current = session.current()?;
            let ours = session.as_mended()?;
            let base = if landing.is_at_base(session) { None } else { landing.base(self.draft)? };
            let joined = landing.join(base.as_ref().unwrap_or(&ours), &ours, &copy, self.prefer)?;
            if self.is_binding {
                let edit = Edit::Replace { with: joined.document.clone() };
                session.check_would_commit(&current, &[edit])?;
            }
            self.note_nodes(path, &ours, &joined.document);
            let map = self.library.name_of(path);
            let within = |report: Report| Report { path: below(&map, &report.path), ..report };
            self.review.conflicts.extend(joined.conflicts.into_iter().map(within));
            Ok(())
        })
    }

    fn look_at_new_map(&mut self, landing: &Landing, path: &Path) -> Result<()> {
        let Some(copy) = landing.copy(self.library)? else { return Ok(()) };
        if landing.taken.origin.is_some() {
            if !landing.has_changes(self.draft, &copy)? {
                return Ok(());
            }
            self.conflict(path, "the real map has been deleted, and the draft has changed it");
            if self.prefer == Some(Preferred::Real) {
                return Ok(());
            }
        }
        self.note(path, "added map", None);
        if copy.document.capabilities().read_only.is_none() {
            let empty = Arc::new(emptied(&copy.document)?);
            self.note_nodes(path, &empty, &landing.join(&empty, &empty, &copy, None)?.document);
        }
        Ok(())
    }

    fn look_at_deletion(&mut self, landing: &Landing, origin: &Path) -> Result<()> {
        self.check_may("delete a map")?;
        let map = self.draft.real.map(origin);
        if map.session(Purpose::Look, |session| landing.has_changed_in(self.draft, session))? {
            self.conflict(origin, "the draft has deleted the map, and the real map has changed");
            if self.prefer == Some(Preferred::Real) {
                return Ok(());
            }
        }
        self.note(origin, "removed map", None);
        Ok(())
    }

    /// A map that comes to a path needs it to be free by then.
    fn check_place(&mut self, landing: &Landing, all: &[Landing]) -> Result<()> {
        let Some(path) = landing.path.as_ref().filter(|_| landing.arrives()) else { return Ok(()) };
        let leaves = |other: &Landing| {
            other.origin.as_ref() == Some(path)
                && other.extent == Extent::Whole
                && other.path != other.origin
        };
        if self.draft.is_in_the_way(landing, path) && !all.iter().any(leaves) {
            self.conflict(
                path,
                "the real library has another map of this name, so the draft's would get a new one",
            );
        }
        let folder = path.ancestors().skip(1).find(|folder| folder.is_dir());
        match folder.filter(|_| self.is_binding) {
            Some(folder) => Ok(crate::store::check_room(folder, crate::store::MARGIN)?),
            None => Ok(()),
        }
    }

    fn check_may(&self, what: &str) -> Result<()> {
        if self.is_binding {
            self.library.policy().check_may_rearrange(what, false)
        } else {
            Ok(())
        }
    }

    fn note(&mut self, path: &Path, change: &'static str, from: Option<&Path>) {
        let (path, old) = (self.library.name_of(path), from.map(|from| self.library.name_of(from)));
        let new = old.as_ref().map(|_| path.clone());
        self.review.changes.push(Change { path, id: String::new(), change, field: None, old, new });
    }

    fn note_nodes(&mut self, map: &Path, old: &Arc<Document>, new: &Arc<Document>) {
        if self.review.maps.len() < MAPS_IN_MEMORY {
            self.review.maps.push(Landed { before: old.clone(), after: new.clone() });
        }
        let map = self.library.name_of(map);
        let within = |change: Change| Change { path: below(&map, &change.path), ..change };
        let changes = changes::describe(old, new);
        if changes.is_empty() && old != new {
            let (id, new) = (String::new(), Some(changes::summary(old, new, &[])));
            self.review.changes.push(Change {
                path: map.clone(),
                id,
                change: "changed",
                field: None,
                old: None,
                new,
            });
        }
        self.review.changes.extend(changes.into_iter().map(within));
    }

    fn conflict(&mut self, map: &Path, sentence: &str) {
        let (path, conflict) = (self.library.name_of(map), sentence.into());
        self.review.conflicts.push(Report {
            path,
            id: String::new(),
            conflict,
            ours: None,
            theirs: None,
        });
    }
}

fn below(map: &str, path: &str) -> String {
    if path == "." { map.into() } else { format!("{map}/{path}") }
}

impl Landing {
    /// Whether it needs a path in the real library that it does not have.
    pub fn arrives(&self) -> bool {
        self.is_moved() || self.path.is_some() && self.origin.is_none()
    }

    /// Whether the real map differs from the base.
    pub fn has_changed_in(&self, draft: &Draft, real: &Session<'_>) -> Result<bool> {
        if self.is_at_base(real) {
            return Ok(false);
        }
        let ours = real.as_mended()?;
        let base = self.base(draft)?.map(|base| super::copies::beside(&base, &ours));
        Ok(base.is_none_or(|base| !crate::document::diff::between(&base, &ours).is_empty()))
    }

    pub fn unload(&self, library: &Library, draft: &Draft) {
        self.path.iter().for_each(|path| library.map(path).unload());
        self.origin.iter().for_each(|origin| draft.real.map(origin).unload());
    }
}

impl Draft {
    /// Whether something else is at a path in the real library. Where case is ignored, it may be the map itself.
    pub(super) fn is_in_the_way(&self, landing: &Landing, path: &Path) -> bool {
        let stamp = |path: &Path| self.real.map(path).listed_stamp();
        let own = landing.origin.as_deref().and_then(stamp);
        self.real.map(path).exists()
            && !own.zip(stamp(path)).is_some_and(|(own, other)| own.is_same_file(other))
    }
}
