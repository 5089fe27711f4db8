//! Which nodes a change touched, as history keeps it, and so when each node last changed.

use std::collections::HashSet;
use std::time::SystemTime;

use imbl::OrdMap;
use jiff::Timestamp;

use super::{Map, Snapshot};
use crate::document::diff::{self, Aspect, Difference};
use crate::document::merge::unshown_changes;
use crate::document::{Document, NodeId};
use crate::store::history::{Known, Touches};
use crate::store::{Contents, Digest, Key};

#[derive(Clone)]
pub struct NodeTimes {
    listed: OrdMap<Key, SystemTime>,
    others: SystemTime,
    claims: OrdMap<Key, SystemTime>,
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
            Difference::Added(id) => touches.changed.push(key(id)),
            Difference::Changed(id, aspect) => {
                touches.changed.push(key(id));
                touches.replaced.extend(value_hash(old, id, aspect));
            }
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
    let unshown = unshown_changes(old, new).into_iter().filter_map(|(node, _)| node);
    touches.involved.extend(unshown.map(key));
    touches.involved.dedup();
    left.sort_by_cached_key(|node| old.lineage(node.id).count());
    touches.left.extend(left.iter().filter_map(|node| Some([key(node.id), key(node.parent?)])));
    touches.changed.dedup();
    touches.claimed.extend(new.claimed_since(old, differences).into_iter().map(key));
    touches
}

/// Stands for one value of one node. History stores these, so they must not change.
pub fn value_hash(document: &Document, id: NodeId, aspect: Aspect) -> Option<u32> {
    let node = document.get(id)?;
    let value = match aspect {
        Aspect::Title => node.title().into(),
        Aspect::Note => node.note().into(),
        Aspect::Task => document.own_task(node).map_or("", |task| task.check_box()).into(),
        Aspect::Tags => document.tag_names(node).join("\n"),
        Aspect::Image => node.image().unwrap_or_default().to_owned(),
    };
    let text = format!("{} {} {value}", key(id), aspect.word());
    Some(xxhash_rust::xxh3::xxh3_64(text.as_bytes()) as u32)
}

/// Each node that a change did anything to.
pub fn nodes_of(touches: &Touches) -> impl Iterator<Item = &Key> {
    touches.changed.iter().chain(&touches.involved).chain(&touches.removed)
}

/// Whether a change concerns a branch with these nodes. Those that it took out of the branch are added,
/// since they are in it in the versions before.
pub fn concerns(touches: &Touches, branch: &mut HashSet<Key>) -> bool {
    for [node, parent] in &touches.left {
        if branch.contains(parent) {
            branch.insert(*node);
        }
    }
    nodes_of(touches).any(|node| branch.contains(node))
}

impl NodeTimes {
    pub(super) fn all(time: SystemTime) -> Self {
        Self { listed: OrdMap::new(), others: time, claims: OrdMap::new() }
    }

    pub fn of(&self, id: NodeId) -> SystemTime {
        self.listed.get(&key(id)).copied().unwrap_or(self.others)
    }

    /// When a node was last claimed, if history has seen that.
    pub fn of_claim(&self, id: NodeId) -> Option<Timestamp> {
        self.claims.get(&key(id)).and_then(|&time| time.try_into().ok())
    }

    pub(super) fn after(mut self, touches: &Touches, time: SystemTime) -> Self {
        touches.removed.iter().for_each(|node| _ = self.listed.remove(node));
        self.listed.extend(touches.changed.iter().map(|&node| (node, time)));
        self.claims.extend(touches.claimed.iter().map(|&node| (node, time)));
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
            let mut history = self.history();
            let history = history.glance().ok()?;
            let (last, times) = (history.last()?, history.times().ok()?);
            let [listed, claims] = [times.nodes, times.claims].map(|times| {
                times.into_iter().map(|(node, time)| (node, system_time(time))).collect()
            });
            let others = system_time(times.others.unwrap_or(last.time));
            let times = NodeTimes { listed, others, claims };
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
