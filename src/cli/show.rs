//! `mindfs show`.

use serde::Serialize;

use super::output::Format;
use super::{Options, Result, diff};
use crate::library::Version;
use crate::views::changes::Change;

/// Tell who made a version, and show by node what it changed
#[derive(clap::Args)]
pub struct Show {
    map: String,
    /// The version, as `mindfs log` names it
    rev: String,
    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    version: Version,
    changes: Vec<Change>,
}

impl Show {
    pub fn run(self, options: &Options) -> Result<()> {
        options.on_map(&self.map, |map, name| {
            let entry = map.find_change(&self.rev)?;
            let report =
                Report { changes: map.changes_in(&entry)?, version: Version::of(name, entry) };
            self.format
                .print(&report, |report| report.version.line() + &diff::text(&report.changes))
        })
    }
}
