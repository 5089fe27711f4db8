//! Names and inode numbers: what each leads to, and how they follow the maps as those change.

pub mod control;
pub mod folders;
pub mod inodes;
pub mod invalidate;
pub mod leases;
pub mod library;
pub mod lookup;
pub mod maps;
pub mod namespace;
pub mod new_folders;
pub mod readdir;
pub mod retitle;
pub mod transients;
