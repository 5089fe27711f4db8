//! The work on histories that no caller should wait for: recording what was seen, and keeping to the cap.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use indicatif::HumanBytes;
use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;

use super::map::Loaded;
use super::{Library, Map, Shared};
use crate::store::history::{self, Capped};
use crate::views::table::count;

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

/// Whether there is any such work, so that an idle library need not look at each of its maps.
#[derive(Default)]
pub struct Backlog {
    has_unsettled_maps: AtomicBool,
    /// How many bytes histories have gained since they were measured, and how many there was room for.
    grown: AtomicU64,
    room: AtomicU64,
    recordings: AtomicU64,
}

impl Backlog {
    pub fn note_growth(&self, bytes: u64) {
        self.grown.fetch_add(bytes, Ordering::Relaxed);
        self.recordings.fetch_add((bytes > 0).into(), Ordering::Relaxed);
    }

    fn may_be_past_the_cap(&self) -> bool {
        self.grown.load(Ordering::Relaxed) > self.room.load(Ordering::Relaxed)
    }
}

impl Shared {
    fn enforce_cap(&self) {
        if self.backlog.grown.swap(0, Ordering::Relaxed) == 0 {
            return;
        }
        let (cap, now) = (self.history_cap, self.clock.timestamp());
        match history::enforce_cap(&self.state, cap, now) {
            // Other processes take room as well, so it is measured again well before the rest is used up.
            Ok(size) => self
                .backlog
                .room
                .store(cap.checked_sub(size).unwrap_or(cap).min(cap / 16), Ordering::Relaxed),
            Err(error) => log::warn!("{error}"),
        }
    }
}

impl Map {
    /// Has its history brought up to the version on disk.
    pub(super) fn unsettle(&self, loaded: &mut Loaded) {
        loaded.is_unsettled = true;
        self.shared.backlog.has_unsettled_maps.store(true, Ordering::Relaxed);
    }

    fn is_unsettled(&self) -> bool {
        self.loaded.lock().is_unsettled
    }
}

impl Library {
    /// Rises whenever this process adds to a history.
    pub fn recordings(&self) -> u64 {
        let real = self.draft().map_or(0, |draft| draft.real().recordings());
        real + self.shared.backlog.recordings.load(Ordering::Relaxed)
    }

    /// If the cap has cost versions in the last 30 days: when it last did, that it did, and what to do.
    pub fn cap_warning(&self) -> Option<(Timestamp, String, &'static str)> {
        let Capped { time, cap, versions } = Capped::read(&self.shared.state)?;
        let cause = format!(
            "history is at its cap of {}, which has cost {}",
            HumanBytes(cap),
            count(versions, "old version")
        );
        let is_recent =
            self.clock().timestamp().duration_since(time) < SignedDuration::from_hours(30 * 24);
        is_recent.then_some((
            time,
            cause,
            "to keep more, raise --history-cap or MINDFS_HISTORY_CAP",
        ))
    }

    /// Does the work on histories that should not be left for another day, but for maps that hang.
    pub fn finish(&self) {
        /// Long enough to back up a large map with its images.
        const GIVE_UP: Duration = Duration::from_secs(10);
        let is_busy = |worker: &Worker| {
            !worker.thread.is_finished() && worker.at.lock().1.elapsed() < GIVE_UP
        };
        for _ in 0..2 {
            self.tend();
            while self.archivists.0.lock().iter().any(is_busy) {
                std::thread::sleep(Duration::from_micros(500));
            }
        }
        self.shared.enforce_cap();
        self.draft().inspect(|draft| draft.real().finish());
    }

    /// Starts, in the background, whatever work on histories is due.
    pub fn tend(&self) {
        self.draft().inspect(|draft| draft.real().tend());
        let backlog = &self.shared.backlog;
        if !backlog.has_unsettled_maps.load(Ordering::Relaxed) && !backlog.may_be_past_the_cap() {
            return;
        }
        let mut workers = self.archivists.0.lock();
        workers.retain(|worker| !worker.thread.is_finished());
        if workers.iter().filter(|worker| worker.at.lock().1.elapsed() < STUCK).count() >= WORKERS {
            return;
        }
        let taken: Vec<_> =
            workers.iter().filter_map(|worker| worker.at.lock().0.clone()).collect();
        backlog.has_unsettled_maps.store(false, Ordering::Relaxed);
        let mut due: Vec<_> = self.maps.lock().values().cloned().collect();
        due.retain(|map| map.is_unsettled());
        backlog.has_unsettled_maps.fetch_or(!due.is_empty(), Ordering::Relaxed);
        due.retain(|map| !taken.iter().any(|other| Arc::ptr_eq(map, other)));
        if due.is_empty() && !(workers.is_empty() && backlog.may_be_past_the_cap()) {
            return;
        }
        workers.iter().for_each(|worker| worker.maps.lock().clear());
        let (maps, at) = (Arc::new(Mutex::new(due)), Arc::new(Mutex::new((None, Instant::now()))));
        let (queue, place, shared) = (maps.clone(), at.clone(), self.shared.clone());
        let work = move || {
            while let Some(map) = { || queue.lock().pop() }() {
                *place.lock() = (Some(map.clone()), Instant::now());
                if map.is_unsettled() {
                    map.load_unseen_save();
                    map.settle().unwrap_or_else(|error| log::warn!("{error}"));
                }
            }
            *place.lock() = (None, Instant::now());
            if shared.backlog.may_be_past_the_cap() {
                shared.enforce_cap();
            }
        };
        match std::thread::Builder::new().name("archive".into()).spawn(work) {
            Ok(thread) => workers.push(Worker { maps, at, thread }),
            Err(error) => log::error!("cannot start a thread: {error}"),
        }
    }
}
