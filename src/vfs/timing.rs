//! Every duration in the tree, with its reason. All are measured on the monotonic clock.

use std::time::Duration;

/// How often upkeep runs, which bounds how long the kernel shows what another program has changed.
pub const TICK: Duration = Duration::from_millis(100);

/// How long the kernel may keep what it is told about one of the first few maps in use, and about any
/// other. A map is watched for that long, and the short one spans the pauses of a script.
pub const LONG_LEASE: Duration = Duration::from_secs(600);
pub const SHORT_LEASE: Duration = Duration::from_secs(5);

/// How long a program may pause between two calls that belong together: a removal and the creation
/// that follows it, a save and its check, or two steps of a copy.
pub const PAUSE: Duration = Duration::from_secs(2);

/// How long a node's old name works after the last write at or below it, for a script under way.
pub const OLD_NAME: Duration = Duration::from_secs(300);

/// How long a temporary file or a backup may stay closed and untouched.
pub const SCRATCH: Duration = Duration::from_secs(30);

/// How long after a `close` the release may take to reach us. The kernel sends it without waiting,
/// so the next command's request can overtake it.
pub const RELEASE_LAG: Duration = Duration::from_millis(20);

/// How long a request waits for its map to load, which an evicted one can put off for minutes.
pub const LOAD: Duration = Duration::from_secs(20);
/// The same for each map in a view of many.
pub const LOAD_FOR_VIEW: Duration = Duration::from_secs(3);
/// The same for a round of upkeep. A slower map is shown in a later round.
pub const LOAD_IN_PASSING: Duration = Duration::from_millis(20);
/// How long unmounting, or a command's call for a fresh look, waits for a map that is busy.
pub const BUSY_MAP: Duration = Duration::from_secs(2);

/// When a map may be dropped from memory to stay within the budget of nodes.
pub const IDLE: Duration = Duration::from_secs(1);
/// When it is dropped whatever the budget.
pub const UNUSED: Duration = Duration::from_secs(600);
/// How long a view is kept after its last use.
pub const VIEW: Duration = Duration::from_secs(30);
/// How long a map that has left its folder keeps its inode. The app takes it away as it saves.
pub const MISSING: Duration = Duration::from_secs(60);

/// A folder that changed this recently could change again without its stamp showing it. This one is
/// compared with the filesystem's own times.
pub const RACY_STAMP: Duration = Duration::from_millis(50);
