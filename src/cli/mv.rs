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
        options.to_write(&self.destination, |work| {
            let (tree, destination) = (work.tree(), work.path(&self.destination));
            if self.sources.len() > 1 {
                tree.list(&destination).at(&self.destination)?;
            }
            self.sources.iter().try_for_each(|given| {
                let source = work.path(given);
                tree.rename(&source, &tree.destination(&source, &destination)).at(given)
            })
        })
    }
}
