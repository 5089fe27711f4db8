//! The work on histories that no caller should wait for: recording what was seen, and compacting.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::session::Purpose;
use super::{Library, Map, Shared};
use crate::store::history::{self, History};

/// A journal is compacted when it holds this much, or has been left alone this long.
const COMPACT_AT: u64 = 16 << 20;
const COMPACT_AFTER: Duration = Duration::from_secs(5);
/// If compaction falls this far behind, commits wait for it.
const JOURNAL_LIMIT: u64 = 48 << 20;
const WORKERS: usize = 2;
/// A worker that takes longer is probably stuck on an evicted file, and does not count as one.
const STUCK: Duration = Duration::from_millis(500);

struct Worker {
    maps: Arc<Mutex<Vec<Arc<Map>>>>,
    /// The map that it is at, and since when. None stands for the cap.
    at: Arc<Mutex<(Option<Arc<Map>>, Instant)>>,
    thread: JoinHandle<()>,
}

#[derive(Default)]
pub struct Archivists(Mutex<Vec<Worker>>);

impl Shared {
    fn compact_at(&self) -> u64 {
        COMPACT_AT.min(self.history_cap / 8)
    }

    fn enforce_cap(&self) {
        if self.has_grown.swap(false, Ordering::Relaxed) {
            history::enforce_cap(&self.state, self.history_cap, self.clock.timestamp())
                .unwrap_or_else(|error| log::warn!("{error}"));
        }
    }
}

impl Map {
    pub(super) fn keep_history_small(&self) {
        let uncompacted = self.loaded.lock().uncompacted;
        if uncompacted.is_some_and(|(_, bytes)| bytes > JOURNAL_LIMIT) {
            self.compact();
        }
    }

    fn compact(&self) {
        self.loaded.lock().uncompacted = None;
        // With a reader of its own, so that commits go on.
        let compacted =
            History::of(&self.shared.state, &self.path()).compact(self.shared.clock.timestamp());
        // Another process may have taken the history along to a new name.
        if let Some(error) = compacted.err().filter(|error| !error.is_not_found()) {
            log::warn!("{error}");
        }
    }

    fn is_due_for_compaction(&self, when_idle: Option<Duration>) -> bool {
        self.loaded.lock().uncompacted.is_some_and(|(grew, bytes)| {
            bytes > self.shared.compact_at()
                || when_idle.is_some_and(|idle| self.shared.clock.has_passed(idle, grew))
        })
    }

    fn needs_tending(&self, when_idle: Option<Duration>) -> bool {
        let is_unsettled = self.loaded.lock().is_unsettled;
        is_unsettled || self.is_due_for_compaction(when_idle)
    }

    fn tend(&self, when_idle: Option<Duration>) {
        let is_unsettled = self.loaded.lock().is_unsettled;
        if is_unsettled {
            self.session(Purpose::Look, |_| Ok(())).unwrap_or_else(|error| log::warn!("{error}"));
        }
        if self.is_due_for_compaction(when_idle) {
            self.compact();
        }
    }
}

impl Library {
    /// Starts, in the background, whatever work on histories is due.
    pub fn tend(&self) {
        self.start_workers(Some(COMPACT_AFTER));
    }

    /// Does the work on histories that should not be left for another day, but for maps that hang.
    /// With `when_idle`, every history that has grown is left compacted.
    pub fn finish(&self, when_idle: Option<Duration>) {
        /// Long enough to back up a large map with its images.
        const GIVE_UP: Duration = Duration::from_secs(10);
        let is_busy = |worker: &Worker| {
            !worker.thread.is_finished() && worker.at.lock().1.elapsed() < GIVE_UP
        };
        for _ in 0..2 {
            self.start_workers(when_idle);
            while self.archivists.0.lock().iter().any(is_busy) {
                std::thread::sleep(Duration::from_micros(500));
            }
        }
        self.shared.enforce_cap();
    }

    fn start_workers(&self, when_idle: Option<Duration>) {
        let mut workers = self.archivists.0.lock();
        workers.retain(|worker| !worker.thread.is_finished());
        if workers.iter().filter(|worker| worker.at.lock().1.elapsed() < STUCK).count() >= WORKERS {
            return;
        }
        let taken: Vec<_> =
            workers.iter().filter_map(|worker| worker.at.lock().0.clone()).collect();
        let mut due: Vec<_> = self.maps.lock().values().cloned().collect();
        due.retain(|map| {
            !taken.iter().any(|other| Arc::ptr_eq(map, other)) && map.needs_tending(when_idle)
        });
        if due.is_empty() {
            return;
        }
        workers.iter().for_each(|worker| worker.maps.lock().clear());
        let (maps, at) = (Arc::new(Mutex::new(due)), Arc::new(Mutex::new((None, Instant::now()))));
        let (queue, place, shared) = (maps.clone(), at.clone(), self.shared.clone());
        let work = move || {
            let mut has_compacted = false;
            while let Some(map) = { || queue.lock().pop() }() {
                *place.lock() = (Some(map.clone()), Instant::now());
                has_compacted |= map.is_due_for_compaction(when_idle);
                map.tend(when_idle);
            }
            *place.lock() = (None, Instant::now());
            if has_compacted {
                shared.has_grown.store(true, Ordering::Relaxed);
                shared.enforce_cap();
            }
        };
        match std::thread::Builder::new().name("archive".into()).spawn(work) {
            Ok(thread) => workers.push(Worker { maps, at, thread }),
            Err(error) => log::error!("cannot start a thread: {error}"),
        }
    }
}
