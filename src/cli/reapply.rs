//! `mindfs reapply`.

use super::output::Format;
use super::{Options, Result, log};
use crate::library::Map;

/// Put back changes that an outside save overwrote, and keep what that save brought
#[derive(clap::Args)]
pub struct Reapply {
    map: String,
    /// The version that was overwritten, as the warning in `mindfs log` names it
    rev: String,
    #[command(flatten)]
    format: Format,
}

impl Reapply {
    pub fn run(self, options: &Options) -> Result<()> {
        options.on_map(&self.map, |map, name| {
            log::report(
                &self.format,
                name,
                map.reapply(&Map::find_entry(&map.entries()?, &self.rev)?)?,
            )
        })
    }
}
