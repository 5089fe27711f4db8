//! mindfs shows mind maps as folders and files.
//!
//! Its contract is the mounted tree and the `mindfs` command, which the README describes. This crate
//! offers only the command's entry point; `docs/contributing/architecture.md` describes the layers behind it.

mod cli;
mod document;
mod formats;
mod fuse;
mod library;
mod nfs;
mod store;
mod transport;
mod vfs;
mod views;
mod web;

#[cfg(test)]
#[path = "../tests/mindfs/fixture.rs"]
mod fixture;
#[cfg(test)]
#[path = "../tests/mindfs/model.rs"]
mod model;

pub use cli::run;

/// The seeds of a property's cases. Fuzzing is the same with more.
#[cfg(test)]
fn cases(usual: u64) -> std::ops::Range<u64> {
    0..usual * std::env::var("MINDFS_TEST_SCALE").map_or(1, |scale| scale.parse().unwrap())
}
