//! File coordination, by which an app that has a document open hears of our writes on macOS.

#[cfg(target_os = "macos")]
pub use macos::{coordinated, coordinated_move};
#[cfg(not(target_os = "macos"))]
pub use others::{coordinated, coordinated_move};

#[derive(Clone, Copy)]
pub enum Intention {
    /// Makes the app save first, so that the change builds on its latest.
    Change,
    Delete,
}

#[cfg(not(target_os = "macos"))]
mod others {
    use std::path::Path;

    use super::Intention;
    use crate::store::Result;

    pub fn coordinated<T>(_: &Path, _: Intention, work: impl FnOnce() -> T) -> Result<T> {
        Ok(work())
    }

    pub fn coordinated_move(_: &Path, _: &Path, work: impl FnOnce() -> Result<()>) -> Result<()> {
        work()
    }
}

#[cfg(target_os = "macos")]
mod macos {
    use std::cell::Cell;
    use std::path::Path;
    use std::ptr::NonNull;
    use std::sync::mpsc::{RecvTimeoutError, channel};
    use std::time::Duration;

    use block2::RcBlock;
    use objc2::rc::{Retained, autoreleasepool};
    use objc2_foundation::{
        NSError, NSFileCoordinator, NSFileCoordinatorWritingOptions as Options, NSString, NSURL,
    };

    use super::Intention;
    use crate::store::error::Doing;
    use crate::store::{Error, Result};

    /// How long an app may take to save and let go.
    const PATIENCE: Duration = Duration::from_secs(10);

    struct Canceller<'a>(&'a NSFileCoordinator);

    // SAFETY: the other thread only calls `cancel`, which Apple documents as callable from any thread.
    #[expect(unsafe_code)]
    unsafe impl Send for Canceller<'_> {}

    impl Canceller<'_> {
        fn cancel(self) {
            self.0.cancel();
        }
    }

    fn url(path: &Path) -> Retained<NSURL> {
        NSURL::fileURLWithPath(&NSString::from_str(&path.to_string_lossy()))
    }

    /// Runs `work` while the system holds other coordinated access to `path` back.
    pub fn coordinated<T>(
        path: &Path,
        intention: Intention,
        work: impl FnOnce() -> T,
    ) -> Result<T> {
        let options = match intention {
            Intention::Change => Options::ForMerging,
            Intention::Delete => Options::ForDeleting,
        };
        with_access(
            path,
            |_| work(),
            |coordinator, error, run| {
                let block = RcBlock::new(|_: NonNull<NSURL>| run());
                coordinator.coordinateWritingItemAtURL_options_error_byAccessor(
                    &url(path),
                    options,
                    Some(error),
                    &block,
                );
            },
        )
    }

    /// The same for a rename. Whoever has the document open is told its new place.
    pub fn coordinated_move(
        from: &Path,
        to: &Path,
        work: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let work = |coordinator: &NSFileCoordinator| {
            work().map(|()| coordinator.itemAtURL_didMoveToURL(&url(from), &url(to)))
        };
        with_access(from, work, |coordinator, error, run| {
            let block = RcBlock::new(|_: NonNull<NSURL>, _: NonNull<NSURL>| run());
            coordinator
                .coordinateWritingItemAtURL_options_writingItemAtURL_options_error_byAccessor(
                    &url(from),
                    Options::ForMoving,
                    &url(to),
                    Options::ForReplacing,
                    Some(error),
                    &block,
                );
        })?
    }

    /// `ask` asks for access, and calls its last argument once it has that.
    fn with_access<T>(
        path: &Path,
        work: impl FnOnce(&NSFileCoordinator) -> T,
        ask: impl FnOnce(&NSFileCoordinator, &mut Option<Retained<NSError>>, &dyn Fn()),
    ) -> Result<T> {
        autoreleasepool(|_| {
            let (coordinator, mut error) = (NSFileCoordinator::new(), None);
            let (work, result) = (Cell::new(Some(work)), Cell::new(None));
            let timed_out = std::thread::scope(|scope| {
                let (finished, waiting) = channel::<()>();
                let canceller = Canceller(&coordinator);
                // Cancelling ends only the wait for access. A block that has begun runs to its end.
                let watchdog = scope.spawn(move || {
                    let late = waiting.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout);
                    late.then(|| canceller.cancel()).is_some()
                });
                ask(&coordinator, &mut error, &|| {
                    result.set(work.take().map(|work| work(&coordinator)))
                });
                drop(finished);
                watchdog.join().unwrap_or(true)
            });
            match (result.take(), error) {
                (Some(result), _) => Ok(result),
                (None, Some(error)) if !timed_out => {
                    Err(std::io::Error::other(error.localizedDescription().to_string()))
                        .doing("coordinate a write to", path)
                }
                (None, _) => Err(Error::Locked(path.into())),
            }
        })
    }
}
