//! Turns fuser's requests into calls of `transport` and `vfs`, and decides nothing.

mod adapter;
mod invalidate;
mod linger;
pub mod mount_point;
mod replies;
mod threads;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use fuser::{BackgroundSession, Config, MountOption, Session, SessionACL};

use crate::transport::Transport;
use crate::vfs::{Habits, TICK};

/// Whether the kernel is told when its answers go stale, and so may keep them.
#[derive(Clone, Copy, PartialEq)]
pub enum Invalidation {
    On,
    Off,
}

/// Whose requests are answered.
#[derive(Clone, Copy)]
pub enum Access {
    Owner,
    /// For a system that does not say who asks. A closed folder above the mount must keep others out.
    Anyone,
}

/// The habits of the back end that this build mounts with.
pub const NATIVE_HABITS: Habits = match (cfg!(target_os = "macos"), cfg!(feature = "macos-nfs")) {
    (false, _) => Habits::LINUX,
    (true, false) => Habits::MACFUSE,
    (true, true) => Habits::NFS,
};

/// A tree that is mounted.
pub struct Mount {
    session: BackgroundSession,
    point: PathBuf,
    is_over: Arc<AtomicBool>,
}

fn options() -> Vec<MountOption> {
    // Not read-only even with --read-only: the kernel would refuse for us, and `errors` never hear of it.
    let mut options = vec![MountOption::FSName("mindfs".into())];
    if cfg!(target_os = "linux") {
        options.extend([MountOption::Subtype("mindfs".into()), MountOption::NoAtime]);
    } else if cfg!(feature = "macos-nfs") {
        // Without Sync, errors from `write` are lost. The client sends no O_APPEND, so sizes must be fresh.
        options.extend([
            MountOption::Sync,
            MountOption::AutoUnmount,
            MountOption::CUSTOM("actimeo=0".into()),
        ]);
    } else {
        options.push(MountOption::CUSTOM("volname=MindMaps".into()));
    }
    options
}

impl Mount {
    /// Mounts the tree, and serves it from threads of its own.
    pub fn new(
        transport: &Arc<Transport>,
        point: &Path,
        invalidation: Invalidation,
        access: Access,
    ) -> io::Result<Self> {
        let mut config = Config::default();
        config.acl = match access {
            Access::Anyone if cfg!(target_os = "macos") => SessionACL::All,
            _ => SessionACL::Owner,
        };
        (config.mount_options, config.n_threads) = (options(), Some(adapter::THREADS));
        let is_over = Arc::new(AtomicBool::new(false));
        let linger = linger::Linger::default();
        let session = Session::new(
            adapter::Adapter::new(transport.clone(), invalidation, linger.clone(), is_over.clone()),
            point,
            &config,
        )?;
        if invalidation == Invalidation::On {
            transport.vfs().on_stale(invalidate::start(session.notifier())?);
            // Only Linux comes here. On macOS, fuser has no device to poll.
            linger.on(&session)?;
        }
        let session = session.spawn()?;
        let transport = transport.clone();
        let stop = is_over.clone();
        std::thread::Builder::new().name("upkeep".into()).spawn(move || {
            while !stop.load(Ordering::Relaxed) {
                let began = Instant::now();
                threads::survive(|| {
                    // A save may wait for its map's lock, and upkeep is for all the maps.
                    for ino in transport.tick() {
                        let transport = transport.clone();
                        threads::spawn("save", move || transport.save_overdue(ino));
                    }
                });
                // With many maps in use, a round takes long enough to be worth spacing out.
                std::thread::sleep((began.elapsed() * 500).clamp(TICK, 4 * TICK));
            }
        })?;
        Ok(Self { session, point: point.into(), is_over })
    }

    /// Whether another program has unmounted it.
    pub fn has_ended(&self) -> bool {
        self.is_over.load(Ordering::Relaxed)
    }

    /// Unmounts it, even if it is in use, and gives requests under way a moment to finish.
    pub fn end(self) -> io::Result<()> {
        let Self { session, point, is_over } = self;
        let is_done = matches!(
            mount_point::within(Duration::from_secs(2), || session.umount_and_join()),
            Ok(Ok(()))
        );
        // Linux detaches a busy mount by itself. macOS has to be told to.
        if is_over.swap(true, Ordering::Relaxed)
            || is_done
            || mount_point::condition(&point)? == mount_point::Condition::Unmounted
        {
            return Ok(());
        }
        mount_point::unmount(&point, true)
    }
}
