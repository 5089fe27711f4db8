//! A tree that this process serves, from its start until it is put away.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::cli::failure::Explain;
use crate::cli::running::Running;
use crate::cli::{Result, allocator};
use crate::library::Library;
use crate::transport::Transport;
use crate::vfs::{Caller, Habits, Mounted, Paths, Vfs};

pub const POLL: Duration = Duration::from_millis(50);
/// How many polls go by between two looks at whether memory can be given back.
const POLLS_A_TRIM: usize = 10;

/// Whether a signal has asked this process to end.
pub struct Stop(Arc<AtomicBool>);

impl Stop {
    pub fn on_signals() -> Result<Self> {
        let stop = Self(Arc::default());
        for signal in [SIGINT, SIGTERM, SIGHUP] {
            signal_hook::flag::register(signal, stop.0.clone())
                .explain("cannot handle signals", "run `mindfs doctor`")?;
        }
        Ok(stop)
    }

    pub fn wait_for_signal(&self) {
        while !self.0.load(Ordering::Relaxed) {
            std::thread::sleep(4 * POLL);
        }
    }

    /// Returns on a signal, or when the serving `has_ended`.
    pub fn wait(&self, vfs: &Vfs, has_ended: impl Fn() -> bool) {
        let mut loaded = 0;
        for poll in (0..).take_while(|_| !has_ended() && !self.0.load(Ordering::Relaxed)) {
            std::thread::sleep(POLL);
            let now = if poll % POLLS_A_TRIM == 0 { vfs.nodes_in_memory() } else { loaded };
            if now < std::mem::replace(&mut loaded, now).saturating_sub(1000) {
                allocator::trim();
            }
        }
    }
}

/// `paths` are those by which the root of the tree is reached.
pub fn open_tree(
    library: Library,
    running: &Running,
    paths: Vec<PathBuf>,
    habits: Habits,
) -> Result<Arc<Transport>> {
    let description = serde_json::to_string(running)
        .explain("cannot describe the mount", "use paths in UTF-8")?;
    library.mend_on_sight();
    let vfs = Arc::new(Vfs::new(library, Mounted { paths, description, habits }));
    Paths(vfs.request(Caller::command())).finish_interrupted_saves();
    Ok(Arc::new(Transport::new(vfs)))
}

/// Saves what is open, and finishes the work on history.
pub fn put_away(transport: &Transport) {
    transport.close();
    transport.vfs().library().finish();
}
