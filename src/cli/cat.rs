//! `mindfs cat`.

use super::failure::At;
use super::{Options, Result, output};

/// Print files of the tree, with no mount
#[derive(clap::Args)]
pub struct Cat {
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<String>,
}

impl Cat {
    pub fn run(self, options: &Options) -> Result<()> {
        options.in_tree(&self.paths[0], |work| {
            self.paths
                .iter()
                .try_for_each(|given| output::bytes(work.tree().read(&work.path(given)).at(given)?))
        })
    }
}
