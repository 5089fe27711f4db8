//! What the commands that mount share: the back ends, the mount point, and serving until the end.

pub mod backend;
pub mod nfs_mount;
pub mod place;
pub mod private;
pub mod serving;
pub mod system;
