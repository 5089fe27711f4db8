//! The time, passed in so that timed rules are tested without sleeping.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;

#[derive(Clone)]
pub struct Clock(Arc<dyn Fn() -> SystemTime + Send + Sync>);

impl Clock {
    pub fn new(now: impl Fn() -> SystemTime + Send + Sync + 'static) -> Self {
        Self(Arc::new(now))
    }

    pub fn now(&self) -> SystemTime {
        self.0()
    }

    pub fn timestamp(&self) -> Timestamp {
        self.now().try_into().unwrap_or_default()
    }

    /// The date where the user is.
    pub fn today(&self) -> Date {
        TimeZone::system().to_datetime(self.timestamp()).date()
    }

    /// Whether `span` has passed since `start`. A clock that was set back does not hold things up.
    pub fn has_passed(&self, span: Duration, start: SystemTime) -> bool {
        self.now().duration_since(start).unwrap_or_else(|back| back.duration()) >= span
    }
}
