//! Turns fuser's requests into calls of `transport` and `vfs`, and decides nothing.

mod adapter;
mod helper;
mod invalidate;
mod linger;
mod replies;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use adapter::Adapter;
use fuser::{BackgroundSession, Config, MountOption, Session, SessionACL};

use crate::transport::{Transport, mount_point};

/// How many threads read requests.
const THREADS: usize = 3;

/// Whether the kernel is told when its answers go stale, and so may keep them.
#[derive(Clone, Copy, PartialEq)]
pub enum Invalidation {
    On,
    Off,
}

/// A tree that is mounted.
pub struct Mount {
    /// It has none if another program has made the mount.
    session: Option<BackgroundSession>,
    point: PathBuf,
    is_over: Arc<AtomicBool>,
}

fn options() -> Vec<MountOption> {
    // Not read-only even with --read-only: the kernel would refuse for us, and `errors` never hear of it.
    let mut options = vec![MountOption::FSName("mindfs".into())];
    if cfg!(target_os = "linux") {
        options.extend([MountOption::Subtype("mindfs".into()), MountOption::NoAtime]);
    } else {
        options.push(MountOption::CUSTOM("volname=MindMaps".into()));
    }
    options
}

impl Mount {
    /// Mounts the tree through Linux's FUSE or macFUSE's FSKit module, and serves it from threads of its own.
    pub fn new(
        transport: &Arc<Transport>,
        point: &Path,
        invalidation: Invalidation,
    ) -> io::Result<Self> {
        let mut config = Config::default();
        (config.mount_options, config.n_threads) = (options(), Some(THREADS));
        let (is_over, linger) = (Arc::new(AtomicBool::new(false)), linger::Linger::default());
        let adapter =
            Adapter::new(transport.clone(), invalidation, THREADS, linger.clone(), is_over.clone());
        let session = Session::new(adapter, point, &config)?;
        if invalidation == Invalidation::On {
            transport.vfs().on_stale(invalidate::start(session.notifier())?);
            // Only Linux comes here. On macOS, fuser has no device to poll.
            linger.on(&session)?;
        }
        let session = Some(session.spawn()?);
        transport.keep_up(is_over.clone())?;
        Ok(Self { session, point: point.into(), is_over })
    }

    /// Mounts the tree through macFUSE's kernel extension, whose mount program is `helper`.
    pub fn through_kext(
        transport: &Arc<Transport>,
        point: &Path,
        helper: &Path,
    ) -> io::Result<Self> {
        let is_over = Arc::new(AtomicBool::new(false));
        // Several reading threads are reported to hang an unmount.
        let adapter = Adapter::new(
            transport.clone(),
            Invalidation::Off,
            1,
            Default::default(),
            is_over.clone(),
        );
        helper::mount(helper, point, |device| {
            let mut config = Config::default();
            config.n_threads = Some(1);
            // The helper's own STATFS comes from root.
            let session = Session::from_fd(adapter, device, SessionACL::RootAndOwner, config)?;
            std::thread::Builder::new().name("kext".into()).spawn(|| session.run()).map(drop)
        })?;
        transport.keep_up(is_over.clone())?;
        Ok(Self { session: None, point: point.into(), is_over })
    }

    /// Whether another program has unmounted it.
    pub fn has_ended(&self) -> bool {
        self.is_over.load(Ordering::Relaxed)
    }

    /// Unmounts it, even if it is in use, and gives requests under way a moment to finish.
    pub fn end(self) -> io::Result<()> {
        let Self { session, point, is_over } = self;
        let is_done = session.is_some_and(|session| {
            let ended = mount_point::within(Duration::from_secs(2), || session.umount_and_join());
            matches!(ended, Ok(Ok(())))
        });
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
