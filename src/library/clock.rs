//! The time, passed in so that timed rules are tested without sleeping.

use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

/// The time of day, for what is shown and stored, and a monotonic time for every deadline.
#[derive(Clone)]
pub struct Clock(Arc<dyn Fn() -> (SystemTime, Instant) + Send + Sync>);

impl Clock {
    pub fn new(now: impl Fn() -> (SystemTime, Instant) + Send + Sync + 'static) -> Self {
        Self(Arc::new(now))
    }

    pub fn system() -> Self {
        Self::new(|| (SystemTime::now(), Instant::now()))
    }

    pub fn now(&self) -> SystemTime {
        self.0().0
    }

    pub fn instant(&self) -> Instant {
        self.0().1
    }

    pub fn timestamp(&self) -> Timestamp {
        self.now().try_into().unwrap_or_default()
    }

    /// The date and the minute where the user is.
    pub fn minute(&self) -> DateTime {
        let now = TimeZone::system().to_datetime(self.timestamp());
        now.date().at(now.hour(), now.minute(), 0, 0)
    }

    pub fn has_passed(&self, span: Duration, start: Instant) -> bool {
        self.instant().saturating_duration_since(start) >= span
    }
}
