//! `mindfs write`.

use std::io::Read;

use super::failure::{At, Explain};
use super::{Options, Result};
use crate::document::limits;

/// Save standard input as a file of the tree, with no mount
#[derive(clap::Args)]
pub struct Write {
    path: String,
    /// Add to the end, as >> does
    #[arg(short, long)]
    append: bool,
}

impl Write {
    pub fn run(self, options: &Options) -> Result<()> {
        // One byte more than any file may hold is enough for the tree to refuse it.
        let (mut bytes, mut input) =
            (Vec::new(), std::io::stdin().take(limits::FILE_BYTES as u64 + 1));
        input.read_to_end(&mut bytes).explain("cannot read standard input", "pipe the value in")?;
        options.to_write(&self.path, |work| {
            work.tree().write(&work.path(&self.path), &bytes, self.append).at(&self.path)
        })
    }
}
