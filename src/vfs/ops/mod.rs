//! What each request does.

pub mod copy;
pub mod create;
pub mod file;
pub mod files;
pub mod link;
pub mod move_image;
pub mod reading;
pub mod remove;
pub mod rename;
pub mod rename_file;
pub mod rename_node;
