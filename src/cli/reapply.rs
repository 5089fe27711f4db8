//! `mindfs reapply`.

use super::output::Format;
use super::{Failure, Options, Result, log};
use crate::document;
use crate::document::merge::{OnConflict, Side};
use crate::library::{self, Version};
use crate::views::table::row;

/// Put back changes that an outside save overwrote, and keep what that save brought
#[derive(clap::Args)]
pub struct Reapply {
    map: String,
    /// The version that was overwritten, as the warning in `mindfs log` names it
    rev: String,
    /// Where some of them are in conflict with later changes, put back the rest and list those
    #[arg(long)]
    partial: bool,
    #[command(flatten)]
    format: Format,
}

#[derive(serde::Serialize)]
struct Partial {
    version: Option<Version>,
    left_out: Vec<String>,
}

impl Reapply {
    pub fn run(self, options: &Options) -> Result<()> {
        options.on_map(&self.map, |map, name| {
            let on_conflict =
                if self.partial { OnConflict::Prefer(Side::Ours) } else { OnConflict::Refuse };
            let (entry, left_out) = map.reapply(&map.find_entry(&self.rev)?, on_conflict).map_err(
                |error| match error {
                    library::Error::Edit {
                        cause: cause @ document::Error::Merge { .. }, ..
                    } => Failure::new(
                        cause,
                        "`--partial` puts back all that is not in conflict, and lists the rest",
                    ),
                    other => other.into(),
                },
            )?;
            let lines: String =
                left_out.iter().map(|conflict| row(&["left out", conflict])).collect();
            if !self.partial {
                return log::report(&self.format, name, entry);
            }
            let report = Partial { version: entry.map(|entry| Version::of(name, entry)), left_out };
            self.format.print(&report, |report| {
                report.version.iter().map(Version::line).chain([lines]).collect()
            })
        })
    }
}
