//! `mindfs mkdir`.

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
        options.to_write(&self.paths[0], |work| {
            for given in &self.paths {
                let path = work.path(given);
                let parents =
                    path.match_indices('/').map(|(end, _)| &path[..end]).filter(|_| self.parents);
                for folder in parents.chain([path.as_str()]) {
                    if !(self.parents && work.tree().kind(folder, true).is_ok()) {
                        work.tree().mkdir(folder).at(given)?;
                    }
                }
            }
            Ok(())
        })
    }
}
