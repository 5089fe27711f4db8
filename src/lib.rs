//! mindfs shows MindNode mind maps as folders and files.
//!
//! Its contract is the mounted tree and the `mindfs` command, which the README describes. This crate
//! offers only the command's entry point; `docs/architecture.md` describes the layers behind it.

mod cli;
mod document;
mod fuse;
mod library;
mod store;
mod vfs;
mod views;

#[cfg(test)]
#[path = "../tests/mindfs/fixture.rs"]
mod fixture;
#[cfg(test)]
#[path = "../tests/mindfs/model.rs"]
mod model;

pub use cli::run;
