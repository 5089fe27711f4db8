//! What files read, and their attributes.

pub mod content;
pub mod echoes;
pub mod getattr;
pub mod location;
pub mod seen;
mod surveys;
pub mod views;
