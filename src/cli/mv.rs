//! `mindfs mv`.

use std::io;
use std::path::{Path, PathBuf};

use libc::{EBUSY, EDQUOT, EIO, ENOSPC, ESTALE};

use super::failure::{At, Explain};
use super::{Options, Result};

const LOOK_FIRST: &str = "the mount's .mindfs/errors has the cause; look for a copy at the destination before you repeat it";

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
                let moved = in_mount.map_or(Ok(false), |(from, to)| moves_folder(&from, to));
                if !moved.explain(given, LOOK_FIRST)? {
                    tree.paths.rename(&source, &destination).at(given)?;
                }
            }
            Ok(())
        })
    }
}

/// Moves `from` as `mv` would if it is a folder, and says whether that was done. After a passing
/// fault the branch may be in both maps, and a second try would put it inside its own copy.
fn moves_folder(from: &Path, mut to: PathBuf) -> io::Result<bool> {
    if !from.symlink_metadata().is_ok_and(|own| own.is_dir()) {
        return Ok(false);
    }
    if to.is_dir() {
        to.extend(from.file_name());
    }
    match std::fs::rename(from, to) {
        Err(fault)
            if matches!(fault.raw_os_error(), Some(EIO | ENOSPC | EDQUOT | EBUSY | ESTALE)) =>
        {
            Err(fault)
        }
        outcome => Ok(outcome.is_ok()),
    }
}
