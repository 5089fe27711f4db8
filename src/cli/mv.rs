//! `mindfs mv`.

use std::path::{Path, PathBuf};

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
            for given in &self.sources {
                let source = tree.path(given);
                let in_mount = tree.in_mount(&source).zip(tree.in_mount(&destination));
                if !in_mount.is_some_and(|(from, to)| moves_folder(&from, to)) {
                    tree.paths.rename(&source, &destination).at(given)?;
                }
            }
            Ok(())
        })
    }
}

/// Moves `from` as `mv` would if it is a folder, and says whether that was done.
fn moves_folder(from: &Path, mut to: PathBuf) -> bool {
    if to.is_dir() {
        to.extend(from.file_name());
    }
    from.symlink_metadata().is_ok_and(|own| own.is_dir()) && std::fs::rename(from, to).is_ok()
}
