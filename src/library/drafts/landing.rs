//! What one map of a draft brings to the real library. Reviewing and accepting both go by this.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;

use super::Draft;
use super::copies::{Version, beside};
use super::ledger::{Part, Preferred, Taken};
use crate::document::merge::{Merged, Side, merge, merge_keeping_changed_nodes, take_back};
use crate::document::{Document, Edit, NodeId};
use crate::library::apply::checked;
use crate::library::members::Digests;
use crate::library::session::{Purpose, Session};
use crate::library::{Library, Map, Result, Seq};
use crate::store::Digest;
use crate::views::conflicts::{self, Party, Report};

/// How much of a map is chosen.
#[derive(Clone, PartialEq)]
pub(super) enum Extent {
    Whole,
    /// The tops of these branches. The map stays where it is.
    Branches(Vec<NodeId>),
}

pub(super) struct Landing {
    pub taken: Taken,
    pub extent: Extent,
    /// Where it is in the draft, unless it has been deleted.
    pub path: Option<PathBuf>,
    /// Where it is in the real library, if it is there.
    pub origin: Option<PathBuf>,
}

/// The real map with the chosen changes.
pub(super) struct Joined {
    pub document: Arc<Document>,
    pub conflicts: Vec<Report>,
    /// The base with the chosen changes and no others.
    pub chosen: Arc<Document>,
}

impl Part {
    pub(super) fn has(&self, path: &Path) -> bool {
        self.top.is_none() && path.starts_with(&self.path)
    }
}

/// Whether a folder is chosen. With no parts, all is.
pub(super) fn is_chosen(parts: &[Part], folder: &Path) -> bool {
    parts.is_empty() || parts.iter().any(|part| part.has(folder))
}

/// A map without its nodes.
pub(super) fn emptied(document: &Document) -> Result<Document> {
    let mains = document.children(None).iter().rev().map(|&id| Edit::Remove { id });
    checked(&document.without_memo(), &mains.collect::<Vec<_>>())
}

impl Draft {
    /// The maps that the parts choose. With no parts, that is all of them.
    pub(super) fn landings(&self, parts: &[Part]) -> Result<Vec<Landing>> {
        let mut landings = Vec::new();
        for mut taken in self.ledger()?.maps.clone() {
            self.find_origin(&mut taken)?;
            let paths = || taken.path.iter().chain(&taken.origin);
            let tops = parts.iter().filter(|part| paths().any(|path| *path == part.path));
            let tops: Vec<_> =
                tops.filter_map(|part| Some(NodeId::from_bits(part.top?.0))).collect();
            let path = self.present_path(&taken).map(Path::to_owned);
            let extent = match paths().any(|path| is_chosen(parts, path)) {
                true => Extent::Whole,
                false if tops.is_empty() || path.is_none() => continue,
                false => Extent::Branches(tops),
            };
            let origin = taken.origin.clone().filter(|origin| self.real.map(origin).exists());
            landings.push(Landing { taken, extent, path, origin });
        }
        landings.sort_by_key(|landing| landing.path.clone().or(landing.origin.clone()));
        Ok(landings)
    }

    /// Follows a real map that has been renamed since it was copied. Its history has gone with it.
    pub(super) fn find_origin(&self, taken: &mut Taken) -> Result<()> {
        let Some((lost, born)) = taken.origin.clone().zip(taken.born) else { return Ok(()) };
        let old = self.real.map(&lost);
        if old.exists() && old.born().is_none_or(|own| own == born) {
            return Ok(());
        }
        let ledger = self.ledger()?;
        let mut maps = self.real.maps_below(self.real.root())?;
        maps.retain(|path| path.extension() == lost.extension() && !ledger.has_origin(path));
        let is_it = |path: &&PathBuf| self.real.map(path).born() == Some(born);
        // After a rename by another program, a map gets its history back when it is first looked at.
        let becomes_it = |path: &&PathBuf| {
            let map = self.real.map(path);
            let is_new = !old.exists() && !map.has_history() && !map.is_evicted();
            is_new && map.versions(|_| map.unload()).is_ok() && is_it(path)
        };
        let Some(found) = maps.iter().find(is_it).or_else(|| maps.iter().find(becomes_it)) else {
            return Ok(());
        };
        if taken.path == taken.origin && ledger.at(found).is_none() {
            taken.path = Some(found.clone());
        }
        taken.origin = Some(found.clone());
        self.update(|ledger| ledger.put(taken.clone()))
    }

    /// For a listing, which would otherwise have a renamed map under both of its names.
    pub(super) fn follow_renames(&self) -> Result<()> {
        let is_lost = |taken: &&Taken| {
            taken.origin.as_ref().is_some_and(|origin| !self.real.map(origin).exists())
        };
        if self.real.policy().check_may_write().is_err()
            || !self.ledger()?.maps.iter().any(|taken| is_lost(&taken))
        {
            return Ok(());
        }
        // An accept is moving maps, or is about to be finished. The next listing tries again.
        let Ok(_gate) = self.lock(std::time::Duration::ZERO) else { return Ok(()) };
        let ledger = self.ledger()?;
        let mut lost = ledger.maps.iter().filter(is_lost).filter(|_| ledger.accepting.is_none());
        lost.try_for_each(|taken| self.find_origin(&mut taken.clone()))
    }
}

impl Map {
    /// When its history began, which tells it from any other map.
    pub(super) fn born(&self) -> Option<Timestamp> {
        Some(self.history().glance().ok()?.entry(Seq::default().next()).ok()??.time)
    }
}

impl Landing {
    pub fn base_members(&self) -> Digests {
        self.taken.base.as_ref().map(|base| base.members.clone()).unwrap_or_default()
    }

    /// Whether the draft has moved it, and that is chosen.
    pub fn is_moved(&self) -> bool {
        self.extent == Extent::Whole
            && self.path.is_some()
            && self.origin.is_some()
            && self.path != self.origin
    }

    /// The copy as it is, if there is one. With no real map to merge into, it has all of its members.
    pub fn copy(&self, library: &Library) -> Result<Option<Version>> {
        let Some(path) = self.path.as_ref().filter(|_| self.taken.file.is_some()) else {
            return Ok(None);
        };
        let known = if self.origin.is_some() { self.base_members() } else { Digests::new() };
        library.map(path).session(Purpose::Look, |session| session.version(&known)).map(Some)
    }

    /// Whether the real map is still the copy's base.
    pub fn is_at_base(&self, real: &Session<'_>) -> bool {
        let now = real.current().ok().filter(|_| real.unmended_save().is_none());
        now.zip(self.taken.base.as_ref())
            .is_some_and(|(now, base)| now.snapshot.digest == base.contents)
    }

    pub fn base(&self, draft: &Draft) -> Result<Option<Document>> {
        self.taken.base.as_ref().map(|base| draft.decode_base(&self.taken, base)).transpose()
    }

    /// Whether the copy differs from its base, or has none.
    pub fn has_changes(&self, draft: &Draft, copy: &Version) -> Result<bool> {
        if self.taken.base.as_ref().is_some_and(|base| base.contents == Digest::of(&copy.bytes)) {
            return Ok(false);
        }
        Ok(self.base(draft)?.is_none_or(|base| beside(&base, &copy.document) != *copy.document))
    }

    /// Merges the chosen changes into `ours`. With no side to prefer, the real values stay, and so does
    /// every node that either side has changed.
    pub fn join(
        &self,
        base: &Document,
        ours: &Document,
        copy: &Version,
        prefer: Option<Preferred>,
    ) -> Result<Joined> {
        let (base, theirs) = (beside(base, ours), beside(&copy.document, ours));
        let chosen = match &self.extent {
            Extent::Whole => theirs,
            Extent::Branches(tops) => {
                take_back(&base, &theirs, &base, Some(&nodes_of(tops, &base, &theirs)))?.document
            }
        };
        let Merged { document, conflicts } = match prefer {
            Some(preferred) => merge(&base, ours, &chosen, preferred.side()),
            None => merge_keeping_changed_nodes(&base, ours, &chosen, Side::Ours),
        }?;
        let conflicts = conflicts::describe(
            &conflicts,
            Party { name: "the real map", document: ours },
            Party { name: "the draft", document: &chosen },
        );
        Ok(Joined { document: Arc::new(document), conflicts, chosen: Arc::new(chosen) })
    }
}

/// The nodes of these branches before and after the draft's changes, with the new nodes that they hang from.
fn nodes_of(tops: &[NodeId], base: &Document, copy: &Document) -> HashSet<NodeId> {
    let mut nodes = HashSet::new();
    for &top in tops {
        let walks = [base, copy].into_iter().flat_map(|document| document.walk(Some(top)));
        nodes.extend(walks.map(|(_, node)| node.id));
        // A leaf hands its task down to its first child.
        let is_needed = |id: &NodeId| {
            base.get(*id).is_none_or(|old| old.is_leaf() && base.own_task(old).is_some())
        };
        nodes.extend(copy.lineage(top).skip(1).map(|node| node.id).take_while(is_needed));
    }
    nodes
}
