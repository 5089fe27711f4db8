//! Keeps a core awake between the requests of a program that reads one file after another.
//!
//! Such a program waits for each `open`, and waking a core that has gone idle takes longer than the
//! answer does, above all in a virtual machine. docs/contributing/performance.md has the profile.

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

/// Long enough for `grep` to reach its next file, and too short for a person to notice.
const LONGEST: Duration = Duration::from_micros(150);

/// Does nothing until it is given a device.
#[derive(Clone, Default)]
pub struct Linger(Arc<OnceLock<OwnedFd>>);

impl Linger {
    /// Names the device from which requests are read.
    pub fn on(&self, device: impl AsFd) -> io::Result<()> {
        let device = device.as_fd().try_clone_to_owned()?;
        self.0.get_or_init(|| device);
        Ok(())
    }

    /// Returns when a request is waiting, or after [`LONGEST`]. Other work on the core goes first.
    pub fn for_next_request(&self) {
        let Some(device) = self.0.get() else { return };
        let (began, at_once) = (Instant::now(), Timespec::default());
        while began.elapsed() < LONGEST
            && poll(&mut [PollFd::new(device, PollFlags::IN)], Some(&at_once)) == Ok(0)
        {
            std::thread::yield_now();
        }
    }
}
