//! File coordination, by which an app that has a document open hears of our writes on macOS.

use std::path::Path;

use super::Result;

#[derive(Clone, Copy)]
pub enum Intention {
    /// Makes the app save first, so that the change builds on its latest.
    Change,
    Move,
    Delete,
}

/// Runs `work` while the system holds other coordinated access to `path` back.
#[cfg(not(target_os = "macos"))]
pub fn coordinated<T>(_path: &Path, _intention: Intention, work: impl FnOnce() -> T) -> Result<T> {
    Ok(work())
}

/// Runs `work` while the system holds other coordinated access to `path` back.
#[cfg(target_os = "macos")]
pub fn coordinated<T>(path: &Path, intention: Intention, work: impl FnOnce() -> T) -> Result<T> {
    use std::cell::Cell;
    use std::ptr::NonNull;
    use std::sync::mpsc::{RecvTimeoutError, channel};
    use std::time::Duration;

    use objc2_foundation::{
        NSFileCoordinator, NSFileCoordinatorWritingOptions as Options, NSString, NSURL,
    };

    use super::Error;
    use super::error::Doing;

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

    let options = match intention {
        Intention::Change => Options::ForMerging,
        Intention::Move => Options::ForMoving,
        Intention::Delete => Options::ForDeleting,
    };
    objc2::rc::autoreleasepool(|_| {
        let url = NSURL::fileURLWithPath(&NSString::from_str(&path.to_string_lossy()));
        let coordinator = NSFileCoordinator::new();
        let (work, result) = (Cell::new(Some(work)), Cell::new(None));
        let block =
            block2::RcBlock::new(|_: NonNull<NSURL>| result.set(work.take().map(|work| work())));
        let mut error = None;
        let timed_out = std::thread::scope(|scope| {
            let (finished, waiting) = channel::<()>();
            let canceller = Canceller(&coordinator);
            // Cancelling ends only the wait for access. A block that has begun runs to its end.
            let watchdog = scope.spawn(move || {
                let late = waiting.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout);
                late.then(|| canceller.cancel()).is_some()
            });
            coordinator.coordinateWritingItemAtURL_options_error_byAccessor(
                &url,
                options,
                Some(&mut error),
                &block,
            );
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
