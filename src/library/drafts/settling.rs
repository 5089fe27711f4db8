//! Settling a draft's conflicts one node at a time. Only the draft changes.

use std::collections::HashSet;
use std::sync::Arc;

use super::copies::{Version, beside};
use super::ledger::Preferred;
use crate::document::merge::{OnConflict, take_back};
use crate::document::{Document, NodeId};
use crate::library::session::Purpose;
use crate::library::{Error, Map, Result};

impl Map {
    /// Has a draft's copy take in what the real map did to one node, with the preferred value where
    /// both changed it. After that, the two are no longer in conflict there.
    pub fn settle_conflict(&self, node: NodeId, prefer: Preferred) -> Result<()> {
        let _gate = self.shared.draft.as_ref().ok_or(Error::NothingToAccept)?.enter()?;
        let (draft, mut taken) = self.taken().ok_or(Error::NothingToAccept)?;
        draft.find_origin(&mut taken)?;
        let (origin, base) =
            taken.origin.as_ref().zip(taken.base.as_ref()).ok_or(Error::Vanished)?;
        let real = draft.real.map(origin).session(Purpose::Look, |session| {
            Ok(Version { document: session.as_mended()?, ..session.version(&base.members)? })
        })?;
        let copy = self.session(Purpose::Look, |session| session.as_mended())?;
        let start = beside(&*self.base(draft, &taken, base)?, &copy);
        let theirs = beside(&real.document, &copy);
        let part =
            take_back(&start, &theirs, &start, Some(&involved(node, [&start, &theirs, &copy])))?
                .document;
        let (bytes, members) = (part.format().encode(&part)?, base.members.clone());
        let part = Version { document: Arc::new(part), bytes, members, changed: real.changed };
        // Here the copy is "ours".
        self.take_in(draft, &taken, part, OnConflict::Prefer(prefer.side().other())).map(drop)
    }
}

/// The node, the ends of its connections that have gone, and each whole branch around those that one side lacks.
fn involved(node: NodeId, versions: [&Document; 3]) -> HashSet<NodeId> {
    let is_lacked = |id: &NodeId| versions.iter().any(|version| version.get(*id).is_none());
    let ends =
        versions.iter().flat_map(|version| version.connections_at(node)).map(|ends| ends.end);
    let starts: Vec<_> = ends.filter(is_lacked).chain([node]).collect();
    let mut nodes = HashSet::from([node]);
    for (version, &start) in
        versions.iter().flat_map(|version| starts.iter().map(move |start| (version, start)))
    {
        let top = version.lineage(start).map(|above| above.id).filter(is_lacked).last();
        nodes
            .extend(top.into_iter().flat_map(|top| version.walk(Some(top))).map(|(_, own)| own.id));
    }
    nodes
}
