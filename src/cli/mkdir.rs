//! `mindfs mkdir`.

use std::fs::DirBuilder;

use super::failure::At;
use super::{Options, Result};

/// Add nodes or maps, with no mount
#[derive(clap::Args)]
pub struct Mkdir {
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<String>,
    /// Add missing parents too, and accept what is there
    #[arg(short, long)]
    parents: bool,
}

impl Mkdir {
    pub fn run(self, options: &Options) -> Result<()> {
        options.in_tree(&self.paths[0], |tree| {
            for given in &self.paths {
                let path = tree.path(given);
                if tree.in_mount(&path).is_some_and(|folder| {
                    DirBuilder::new().recursive(self.parents).create(folder).is_ok()
                }) {
                    continue;
                }
                let parents =
                    path.match_indices('/').map(|(end, _)| &path[..end]).filter(|_| self.parents);
                for folder in parents.chain([path.as_str()]) {
                    if !(self.parents && tree.paths.resolve(folder).is_ok()) {
                        tree.paths.mkdir(folder).at(given)?;
                    }
                }
            }
            Ok(())
        })
    }
}
