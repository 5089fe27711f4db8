//! `mindfs restore`.

use super::output::Format;
use super::{Options, Result, log};

/// Make a map what it was in a version, even if it is deleted or damaged
#[derive(clap::Args)]
pub struct Restore {
    map: String,
    /// The version, as `mindfs log` names it
    rev: String,
    #[command(flatten)]
    format: Format,
}

impl Restore {
    pub fn run(self, options: &Options) -> Result<()> {
        options.on_map(&self.map, |map, name| {
            log::report(&self.format, name, map.restore(&map.find_entry(&self.rev)?)?)
        })
    }
}
