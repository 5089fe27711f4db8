//! Tells the kernel which of its answers are stale, from threads that hold no lock.
//!
//! A request that changed something waits for that, so that the next command sees the change
//! everywhere. Dropping a name needs the kernel's lock on its folder, which another request may hold,
//! so names have a thread of their own, and cannot hold up the inodes. Those that are sure to
//! wait for a lock have another, since the next request may take that lock and then wait for its own names.

use std::io;
use std::sync::mpsc::{Sender, channel};
use std::time::Duration;

use fuser::{INodeNo, Notifier};

use crate::vfs::Stale;

const INODE_PATIENCE: Duration = Duration::from_secs(1);
const NAME_PATIENCE: Duration = Duration::from_millis(50);

/// A batch, and who waits for it: dropping the sender wakes them.
type Batch<T> = (Vec<T>, Sender<()>);

struct Lane<T>(Sender<Batch<T>>);

impl<T: Send + 'static> Lane<T> {
    fn start(name: &str, send: impl Fn(T) -> io::Result<()> + Send + 'static) -> io::Result<Self> {
        let (sender, batches) = channel::<Batch<T>>();
        std::thread::Builder::new().name(name.into()).spawn(move || {
            for (batch, _waiter) in batches {
                // The usual error is that the kernel has forgotten it already.
                batch
                    .into_iter()
                    .for_each(|item| send(item).unwrap_or_else(|error| log::trace!("{error}")));
            }
        })?;
        Ok(Self(sender))
    }

    fn send(&self, batch: Vec<T>, wait: Option<Duration>) {
        let (waiter, done) = channel();
        if !batch.is_empty() && self.0.send((batch, waiter)).is_ok() {
            wait.map(|wait| done.recv_timeout(wait));
        }
    }
}

pub fn start(notifier: Notifier) -> io::Result<impl Fn(Stale) + Send + Sync + 'static> {
    let for_inodes = notifier.clone();
    let inodes = Lane::start("stale inodes", move |ino: crate::vfs::Ino| {
        for_inodes.inval_inode(INodeNo(ino.0), 0, 0)
    })?;
    let drop_name = move |(dir, name): (crate::vfs::Ino, String)| {
        // Expiring leaves a shell's working folder attached. Older kernels can only drop it.
        notifier
            .expire_entry(INodeNo(dir.0), name.as_ref())
            .or_else(|_| notifier.inval_entry(INodeNo(dir.0), name.as_ref()))
    };
    let names = Lane::start("stale names", drop_name.clone())?;
    let locked_names = Lane::start("locked names", drop_name)?;
    Ok(move |mut stale: Stale| {
        stale.inodes.sort_unstable();
        stale.inodes.dedup();
        let locked = stale.urgent.as_deref();
        let (now, later) = stale
            .names
            .into_iter()
            .partition(|(dir, _)| locked.is_some_and(|locked| !locked.contains(dir)));
        inodes.send(stale.inodes, locked.map(|_| INODE_PATIENCE));
        names.send(now, Some(NAME_PATIENCE));
        locked_names.send(later, None);
    })
}
