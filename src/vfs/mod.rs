//! The tree: inodes, the names in use, and files that are being written. It knows nothing of fuser.
//!
//! Each piece of state has one owner, which guards it with a lock of its own and holds that only for
//! a moment. A request also holds the turn of the map that it is about, from start to end. So the
//! requests for one map take turns, and a slow map holds up no other.

mod attr;
mod caller;
mod errno;
mod error;
mod error_log;
pub mod guide;
mod habits;
mod ops;
mod paths;
mod read;
mod recovery;
mod request;
mod stateless;
mod timing;
mod tree;
mod trees;
mod upkeep;
mod whole;
mod write;

#[cfg(test)]
mod tests;

pub use attr::{Attr, Entry, Ino, Kind, Stale, Ttl};
pub use caller::Caller;
pub use error::{Error, Result};
pub use error_log::GUIDE_POINTER;
pub use habits::{Habits, MAX_WRITE, is_piece};
pub use ops::file::Opening;
pub use ops::rename::Replacing;
pub use paths::Paths;
pub use read::echoes::Bytes;
pub use request::{Listed, Request};
pub use stateless::{Access, Rendering};
pub use timing::TICK;
pub use tree::control::{
    DRAFTS_FOLDER, LOCATION_FILE, MOUNT_FILE, NAME as CONTROL_FOLDER, NAMES_FOLDER, REFRESH_FILE,
    REMOVE_FILE,
};
pub use trees::{folder_of_name, name_of_folder};
pub use whole::{Mounted, Vfs};
pub use write::handles::Fh;
pub use write::sink::Moment;
pub use write::special::REMOVE_WORD;
pub use write::writer::Progress;
