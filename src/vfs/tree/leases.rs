//! How long the kernel may keep answers about each map.
//!
//! While it may, upkeep must look for outside changes to that map. Afterwards every access asks us, so
//! a map that is not in use costs nothing.

use std::time::{Duration, Instant};

use foldhash::HashMap;
use parking_lot::Mutex;

use crate::vfs::attr::Ino;
use crate::vfs::timing;

/// How many maps can have a long lease at once.
const LONG_LEASES: usize = 8;

#[derive(Default)]
pub struct Leases(Mutex<Ends>);

/// When each lease is over.
#[derive(Default)]
struct Ends {
    long: HashMap<Ino, Instant>,
    short: HashMap<Ino, Instant>,
}

impl Leases {
    /// For an answer that is given now.
    pub fn grant(&self, map: Ino, now: Instant) -> Duration {
        let Ends { long, short } = &mut *self.0.lock();
        let is_long = long.len() < LONG_LEASES || long.contains_key(&map);
        let (ends, length) =
            if is_long { (long, timing::LONG_LEASE) } else { (short, timing::SHORT_LEASE) };
        // The kernel counts from when it gets the answer.
        ends.insert(map, now + length + timing::PAUSE);
        length
    }

    /// The maps that have one.
    pub fn running(&self, now: Instant) -> Vec<Ino> {
        let Ends { long, short } = &mut *self.0.lock();
        long.retain(|_, end| now < *end);
        short.retain(|map, end| now < *end && !long.contains_key(map));
        long.keys().chain(short.keys()).copied().collect()
    }
}

#[cfg(test)]
#[test]
fn only_a_few_maps_are_watched_for_long() {
    let (leases, now) = (Leases::default(), Instant::now());
    let lengths: Vec<_> = (0..1000).map(|map| leases.grant(Ino(map), now)).collect();
    for seconds in [0, 4, 60, 86_400].map(Duration::from_secs) {
        assert_eq!(
            leases.running(now + seconds).len(),
            lengths.iter().filter(|&&length| seconds < length).count()
        );
    }
    assert_eq!(lengths.iter().filter(|&&length| length > timing::SHORT_LEASE).count(), LONG_LEASES);
    assert_eq!(leases.grant(Ino(999), now), timing::LONG_LEASE);
}
