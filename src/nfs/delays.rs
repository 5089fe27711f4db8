//! Calls that have to wait for their map.
//!
//! A Mac calls a server that is silent for some seconds unresponsive, and then trusts its cache. So a call
//! that would wait is told to come back, before anything is done.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use nfs3_types::nfs3::nfsstat3;
use parking_lot::Mutex;

use crate::vfs::{Access, Ino, Request};

/// How long one call waits.
const PROMPT: Duration = Duration::from_secs(2);
/// How long calls are told to come back before one is refused.
const PATIENCE: Duration = Duration::from_secs(30);

/// Since when each map has kept calls waiting.
#[derive(Default)]
pub struct Delays(Mutex<HashMap<Ino, Instant>>);

impl Delays {
    pub fn check(&self, vfs: &Request<'_>, ino: Ino, access: Access<'_>) -> Result<(), nfsstat3> {
        let map = || vfs.vfs.map_of(ino).unwrap_or(ino);
        let Err(error) = vfs.await_map(ino, access, PROMPT) else {
            if matches!(access, Access::Change) {
                self.0.lock().remove(&map());
            }
            return Ok(());
        };
        let (mut since, now) = (self.0.lock(), vfs.vfs.library().clock().instant());
        // A client comes back within half a minute, so an older wait has been given up.
        since.retain(|_, since| now < *since + 3 * PATIENCE);
        if now < *since.entry(map()).or_insert(now) + PATIENCE {
            return Err(nfsstat3::NFS3ERR_JUKEBOX);
        }
        drop(since);
        vfs.report(ino, &error);
        Err(nfsstat3::NFS3ERR_IO)
    }
}
