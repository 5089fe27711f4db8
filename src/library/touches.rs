//! Which nodes a change touched, as history keeps it, and so when each node last changed.

use std::collections::HashSet;
use std::time::SystemTime;

use imbl::OrdMap;
use jiff::Timestamp;

use super::{Map, Snapshot};
use crate::document::diff::{self, Difference};
use crate::document::{Document, NodeId};
use crate::store::history::{History, Known, Touches};
use crate::store::{Contents, Digest, Key};

#[derive(Clone)]
pub struct NodeTimes {
    listed: OrdMap<Key, SystemTime>,
    others: SystemTime,
}

pub fn key(id: NodeId) -> Key {
    Key(id.bits())
}

pub fn system_time(time: Timestamp) -> SystemTime {
    time.try_into().unwrap_or(SystemTime::UNIX_EPOCH)
}

pub fn touches(old: &Document, new: &Document, differences: &[Difference]) -> Touches {
    let (mut touches, mut left) = (Touches::default(), Vec::new());
    for difference in differences {
        match *difference {
            Difference::Added(id) | Difference::Changed(id, _) => touches.changed.push(key(id)),
            Difference::Removed(id) => {
                touches.removed.push(key(id));
                left.extend(old.get(id));
            }
            Difference::Moved(id) => {
                touches.involved.push(key(id));
                left.extend(old.get(id));
            }
            Difference::Connected(ends)
            | Difference::Disconnected(ends)
            | Difference::Relabelled(ends) => {
                touches.involved.push(key(ends.start));
            }
            Difference::TagChanged(_) => {}
        }
    }
    if differences.is_empty() {
        let restyled = new
            .touched_since(old)
            .filter(|touch| touch.old.zip(touch.new).is_some_and(|(a, b)| !a.is_stored_like(b)));
        touches.involved.extend(restyled.map(|touch| key(touch.id)));
    }
    left.sort_by_cached_key(|node| old.lineage(node.id).count());
    touches.left.extend(left.iter().filter_map(|node| Some([key(node.id), key(node.parent?)])));
    touches.changed.dedup();
    touches
}

/// Whether a change concerns a branch with these nodes. Those that it took out of the branch are added,
/// since they are in it in the versions before.
pub fn concerns(touches: &Touches, branch: &mut HashSet<Key>) -> bool {
    for [node, parent] in &touches.left {
        if branch.contains(parent) {
            branch.insert(*node);
        }
    }
    touches
        .changed
        .iter()
        .chain(&touches.involved)
        .chain(&touches.removed)
        .any(|node| branch.contains(node))
}

impl NodeTimes {
    pub(super) fn all(time: SystemTime) -> Self {
        Self { listed: OrdMap::new(), others: time }
    }

    pub fn of(&self, id: NodeId) -> SystemTime {
        self.listed.get(&key(id)).copied().unwrap_or(self.others)
    }

    pub(super) fn after(mut self, touches: &Touches, time: SystemTime) -> Self {
        touches.removed.iter().for_each(|node| _ = self.listed.remove(node));
        self.listed.extend(touches.changed.iter().map(|&node| (node, time)));
        self
    }
}

impl Map {
    /// The times for a version that has just been read: those in history, and the file's own for what
    /// history has yet to hear of.
    pub(super) fn node_times(
        &self,
        document: &Document,
        contents: &Contents,
        digest: Digest,
        known: Option<&Snapshot>,
    ) -> NodeTimes {
        let modified = contents.stamp.modified();
        let since = |old: &Document, times: NodeTimes| {
            times.after(&touches(old, document, &diff::between(old, document)), modified)
        };
        let recorded = || {
            let mut history = History::of(&self.shared.state, &self.path());
            let history = history.glance().ok()?;
            let (last, times) = (history.last()?, history.times().ok()?);
            let listed =
                times.nodes.into_iter().map(|(node, time)| (node, system_time(time))).collect();
            let times =
                NodeTimes { listed, others: system_time(times.others.unwrap_or(last.time)) };
            if last.contents == digest {
                return Some(times);
            }
            if let Some(known) = known.filter(|known| known.digest == last.contents) {
                return Some(since(&known.document, times));
            }
            let bytes =
                history.version(last, Some(Known { digest, bytes: &contents.bytes })).ok()?;
            Some(since(&self.decode(&bytes).ok()?, times))
        };
        let remembered = || known.map(|known| since(&known.document, known.times.clone()));
        recorded().or_else(remembered).unwrap_or_else(|| NodeTimes::all(modified))
    }
}
