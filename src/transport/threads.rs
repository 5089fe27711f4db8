//! Running work so that a fault in it costs nothing else.

use std::panic::{AssertUnwindSafe, catch_unwind};

/// Runs `work`, and carries on if it panics. Its locks are let go, its reply is dropped, which
/// answers EIO, and the panic's own message is in the log.
pub fn survive(work: impl FnOnce()) {
    if catch_unwind(AssertUnwindSafe(work)).is_err() {
        log::error!("one request failed for a fault in mindfs; please report the message above");
    }
}

pub fn spawn(name: &str, work: impl FnOnce() + Send + 'static) {
    if let Err(error) = std::thread::Builder::new().name(name.into()).spawn(work) {
        log::error!("cannot start a thread: {error}");
    }
}

#[cfg(test)]
#[test]
fn a_panic_lets_go_of_its_lock_and_spares_its_thread() {
    let lock = parking_lot::Mutex::new(());
    survive(|| {
        let _held = lock.lock();
        panic!("on purpose");
    });
    assert!(lock.try_lock().is_some());
}
