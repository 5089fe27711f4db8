//! `mindfs skill`.

use std::path::PathBuf;

use super::failure::Explain;
use super::{Result, output};
use crate::library::discovery;
use crate::vfs::guide;

const PREAMBLE: &str = "---
name: mindfs
description: Read and edit the user's mind maps (MindNode, XMind, Freeplane) as folders and files. Use when asked about a mind map, to plan in one, or to work through the tasks in one.
---

Work below your own name, in `~/MindMaps/.mindfs/as/YOURNAME`, unless the user gives another folder.
If `~/MindMaps` is empty, `mindfs mount --background` mounts it. Where mounting is not possible,
`mindfs --as YOURNAME ls|cat|write|mkdir|mv|rm|ln PATH` work on the same paths.

";

/// Print the skill that teaches a coding agent to use mindfs
#[derive(clap::Args)]
pub struct Skill {
    /// Put it where Claude Code looks: ~/.claude/skills/mindfs/SKILL.md
    #[arg(long)]
    install: bool,
}

impl Skill {
    pub fn run(self) -> Result<()> {
        let skill = [PREAMBLE, guide::TEXT].concat();
        if !self.install {
            return output::bytes(skill);
        }
        let configured =
            std::env::var_os("CLAUDE_CONFIG_DIR").filter(|dir| !dir.is_empty()).map(PathBuf::from);
        let folder = configured
            .map_or_else(|| discovery::home().map(|home| home.join(".claude")), Ok)?
            .join("skills/mindfs");
        let path = folder.join("SKILL.md");
        let written = std::fs::create_dir_all(&folder).and_then(|()| std::fs::write(&path, skill));
        written.explain(
            format_args!("cannot write {}", path.display()),
            "save the output of `mindfs skill` by hand",
        )?;
        output::line(format_args!("Installed {}", path.display()))
    }
}
