//! `mindfs mv`.

use super::failure::At;
use super::{Options, Result};

/// Move or retitle nodes, links and maps, with no mount
#[derive(clap::Args)]
pub struct Mv {
    #[arg(value_name = "SOURCE", required = true)]
    sources: Vec<String>,
    /// The new path, or a folder to move into
    destination: String,
}

impl Mv {
    pub fn run(self, options: &Options) -> Result<()> {
        options.in_tree(&self.destination, |tree| {
            let destination = tree.path(&self.destination);
            if self.sources.len() > 1 {
                tree.paths.list(&destination).at(&self.destination)?;
            }
            self.sources
                .iter()
                .try_for_each(|given| tree.paths.rename(&tree.path(given), &destination).at(given))
        })
    }
}
