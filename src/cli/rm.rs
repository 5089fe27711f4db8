//! `mindfs rm`.

use super::failure::At;
use super::{Options, Result};

/// Clear fields, or delete links, images, leaves, branches and maps, with no mount
#[derive(clap::Args)]
pub struct Rm {
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<String>,
    /// Delete all that is below a folder too
    #[arg(short, short_alias = 'R', long)]
    recursive: bool,
    /// Accept a path that is not there
    #[arg(short, long)]
    force: bool,
}

impl Rm {
    pub fn run(self, options: &Options) -> Result<()> {
        options.to_write(&self.paths[0], |work| {
            self.paths.iter().try_for_each(|given| {
                let (tree, path) = (work.tree(), work.path(given));
                match if self.recursive { tree.remove_all(&path) } else { tree.remove(&path) } {
                    Err(refusal) if self.force && refusal.errno == libc::ENOENT => Ok(()),
                    other => other.at(given),
                }
            })
        })
    }
}
