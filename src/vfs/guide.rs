//! The guide for people and agents: the mount's `README.md`, and the body of the skill.

use crate::library::Policy;

pub const NAME: &str = "README.md";
pub const TEXT: &str = include_str!("guide.md");

/// The guide, after a word on what this mount refuses.
pub fn for_mount(policy: Policy) -> String {
    let warning = match policy {
        Policy::ReadWrite => "",
        Policy::ReadOnly => "**This mount is read-only.**\n\n",
        Policy::AppendOnly => {
            "**This mount is append-only.** You can add, use `>>` on notes and set tasks, but not\nrewrite, move or delete what was there.\n\n"
        }
    };
    [warning, TEXT].concat()
}
