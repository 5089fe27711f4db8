//! `mindfs ln`.

use super::failure::At;
use super::{Options, Result};

/// Connect two nodes as `ln -s` does, with no mount
#[derive(clap::Args)]
pub struct Ln {
    /// The end, relative to the start's folder, or from the root if it starts with /
    target: String,
    /// START/LABEL, or START for no label
    path: String,
    /// Accepted for habit's sake: every link is symbolic
    #[arg(short, long)]
    symbolic: bool,
}

impl Ln {
    pub fn run(self, options: &Options) -> Result<()> {
        options.to_write(&self.path, |work| {
            let path = work.tree().destination(&self.target, &work.path(&self.path));
            work.tree().symlink(&self.target, &path).at(&self.path)
        })
    }
}
