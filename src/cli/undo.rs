//! `mindfs undo`.

use super::output::Format;
use super::{Options, Result, log};
use crate::library::Reach;

/// Take back the last step made through mindfs, and keep what others did since
///
/// Changes less than a second apart are one step, so this takes back a whole `rm -r`, or brings back
/// a deleted map. Repeating it goes further back. It adds a version and removes none. Renaming a
/// map is not a step: move it back instead.
#[derive(clap::Args)]
pub struct Undo {
    map: String,
    /// Take back only the last change
    #[arg(long)]
    one: bool,
    #[command(flatten)]
    format: Format,
}

impl Undo {
    pub fn run(self, options: &Options) -> Result<()> {
        options.on_map(&self.map, |map, name| {
            log::report(
                &self.format,
                name,
                map.undo(if self.one { Reach::Change } else { Reach::Step })?,
            )
        })
    }
}
