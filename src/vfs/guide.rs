//! The guide for people and agents: the mount's `README.md`, and the body of the skill.

pub const NAME: &str = "README.md";
pub const TEXT: &str = include_str!("guide.md");
