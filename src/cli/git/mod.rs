//! `mindfs git`.

mod driver;
mod setup;

use std::path::PathBuf;

use super::{Options, Result};

/// Have git merge maps by node, and show their changes as outlines
#[derive(clap::Args)]
pub struct Git {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Set up the repository that the working folder is in. Each clone needs this once
    Setup,
    /// Merge the files that git hands to a merge driver
    #[command(hide = true)]
    Merge(driver::Files),
    /// Print a map's file as text, for `git diff`
    #[command(hide = true)]
    Text { file: PathBuf },
}

impl Git {
    pub fn run(self, options: &Options) -> Result<()> {
        match self.action {
            Action::Setup => setup::run(),
            Action::Merge(files) => files.merge(options),
            Action::Text { file } => driver::print_text(&file),
        }
    }
}
