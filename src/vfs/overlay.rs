//! Names that a folder has, or lacks, for a while, and that no document knows of.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use super::Ino;
use super::op::Op;
use crate::document::Node;
use crate::library::Applied;

/// How long a name stays absent, or keeps resolving, or a file reads as it was written.
pub const GRACE: Duration = Duration::from_secs(2);

/// What a file that was removed needs if it is created again at once.
#[derive(Clone, Default)]
pub struct Prior {
    /// The node as it was, whose styles the new text keeps.
    pub model: Option<Node>,
    /// The change that cleared it, to be taken back if the new value is refused.
    pub cleared: Option<Applied>,
    /// It is absent because its folder is being copied into.
    pub is_copy: bool,
}

pub enum Extra {
    /// A fixed name that is not there until `until`.
    Absent {
        until: SystemTime,
        prior: Box<Prior>,
    },
    /// Another name for a file or a link, not listed. Without an end, it lasts while the file is open.
    Alias {
        ino: Ino,
        until: Option<SystemTime>,
    },
    /// The label of a link that was removed, for an `ln -sf` that removes it and then makes the new one.
    Unlinked {
        label: String,
        until: SystemTime,
    },
    Scratch {
        ino: Ino,
    },
}

#[derive(Default)]
pub struct Overlay {
    pub names: BTreeMap<String, Extra>,
}

impl Extra {
    pub fn has_expired(&self, now: SystemTime) -> bool {
        match self {
            Self::Absent { until, .. }
            | Self::Unlinked { until, .. }
            | Self::Alias { until: Some(until), .. } => *until <= now,
            Self::Alias { until: None, .. } | Self::Scratch { .. } => false,
        }
    }
}

impl Overlay {
    pub fn prolong_copy(&mut self, now: SystemTime) {
        for extra in self.names.values_mut().filter(|extra| !extra.has_expired(now)) {
            if let Extra::Absent { until, prior } = extra
                && prior.is_copy
            {
                *until = now + GRACE;
            }
        }
    }

    /// Whoever lists a folder is no `cp`, and should find its files.
    pub fn end_copy(&mut self) {
        self.names
            .retain(|_, extra| !matches!(extra, Extra::Absent { prior, .. } if prior.is_copy));
    }
}

impl Op<'_> {
    pub fn extra(&self, dir: Ino, name: &str) -> Option<&Extra> {
        self.state.overlays.get(&dir)?.names.get(name).filter(|extra| !extra.has_expired(self.now))
    }

    pub fn is_absent(&self, dir: Ino, name: &str) -> bool {
        matches!(self.extra(dir, name), Some(Extra::Absent { .. }))
    }

    pub fn set_extra(&mut self, dir: Ino, name: &str, extra: Extra) {
        self.state.overlays.entry(dir).or_default().names.insert(name.into(), extra);
        self.touch(dir);
    }

    pub fn take_extra(&mut self, dir: Ino, name: &str) -> Option<Extra> {
        let extra = self.state.overlays.get_mut(&dir)?.names.remove(name)?;
        self.touch(dir);
        Some(extra).filter(|extra| !extra.has_expired(self.now))
    }

    pub fn make_absent(&mut self, dir: Ino, name: &str, prior: Prior) {
        self.set_extra(
            dir,
            name,
            Extra::Absent { until: self.now + GRACE, prior: Box::new(prior) },
        );
    }

    pub fn add_alias(&mut self, dir: Ino, name: &str, ino: Ino) {
        self.set_extra(dir, name, Extra::Alias { ino, until: Some(self.now + GRACE) });
    }

    /// Ends the absence of a name, and gives what was kept for its return.
    pub fn take_prior(&mut self, dir: Ino, name: &str) -> Prior {
        match self.is_absent(dir, name).then(|| self.take_extra(dir, name)).flatten() {
            Some(Extra::Absent { prior, .. }) => *prior,
            _ => Prior::default(),
        }
    }

    /// Gives up the scratch files of a folder that is going.
    pub fn clear_overlay(&mut self, dir: Ino) {
        for (name, extra) in self.state.overlays.remove(&dir).unwrap_or_default().names {
            if let Extra::Scratch { ino } = extra {
                self.abandon_scratch(dir, &name, ino);
            }
        }
    }
}
