//! The command, and real mounts of it.
//!
//! Tests that need root or programs beyond a shell and its usual tools are marked `ignore`, with the
//! reason. `.ci/run` installs what they need and runs them.
#![allow(clippy::unwrap_used, clippy::panic, reason = "helpers fail a test by panicking too")]

#[cfg(target_os = "linux")]
mod back_ends;
mod cases;
mod commands;
mod disks;
mod examples;
mod faults;
mod fixture;
mod harness;
mod history;
mod index;
mod limits;
mod model;
mod mounting;
mod outside;
mod page;
mod programs;
mod races;
mod random;
mod several_files;
mod shell;
mod soak;
mod team;
