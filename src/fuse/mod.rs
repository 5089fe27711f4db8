//! Turns fuser's requests into calls of `vfs`, and decides nothing.

mod adapter;
mod invalidate;
pub mod mount_point;
mod replies;

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;

use fuser::{Config, MountOption, Session, SessionUnmounter};

use crate::vfs::Vfs;

/// Whether the kernel is told when its answers go stale, and so may keep them.
#[derive(Clone, Copy, PartialEq)]
pub enum Invalidation {
    On,
    Off,
}

impl Invalidation {
    /// macFUSE has none, and the NFS client's takes a second, too long for one's own writes.
    pub const NATIVE: Self = if cfg!(target_os = "linux") { Self::On } else { Self::Off };
}

/// A tree that is mounted.
pub struct Mount {
    unmounter: SessionUnmounter,
    session: JoinHandle<io::Result<()>>,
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
    /// Mounts the tree, for the calling user only, and serves it from threads of its own.
    pub fn new(vfs: &Arc<Vfs>, mount_point: &Path, invalidation: Invalidation) -> io::Result<Self> {
        let mut config = Config::default();
        (config.mount_options, config.n_threads) = (options(), Some(adapter::THREADS));
        let mut session =
            Session::new(adapter::Adapter::new(vfs.clone(), invalidation), mount_point, &config)?;
        if invalidation == Invalidation::On {
            vfs.on_stale(invalidate::start(session.notifier())?);
        }
        let unmounter = session.unmount_callable();
        let session = session.spawn()?;
        let session =
            std::thread::Builder::new().name("session".into()).spawn(move || session.join())?;
        let is_over = Arc::new(AtomicBool::new(false));
        let (vfs, stop) = (vfs.clone(), is_over.clone());
        std::thread::Builder::new().name("upkeep".into()).spawn(move || {
            while !stop.load(Ordering::Relaxed) {
                let began = std::time::Instant::now();
                vfs.tick();
                // With many maps in use, a round takes long enough to be worth spacing out.
                std::thread::sleep((began.elapsed() * 20).clamp(Vfs::TICK, 4 * Vfs::TICK));
            }
        })?;
        Ok(Self { unmounter, session, is_over })
    }

    /// Whether it has been unmounted, by us or by another program.
    pub fn has_ended(&self) -> bool {
        self.session.is_finished()
    }

    pub fn unmount(&mut self) -> io::Result<()> {
        self.unmounter.unmount()
    }
}

impl Drop for Mount {
    fn drop(&mut self) {
        self.is_over.store(true, Ordering::Relaxed);
    }
}
