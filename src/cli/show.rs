//! `mindfs show`.

use serde::Serialize;

use super::output::{self, Format};
use super::{Options, Result, diff};
use crate::library::{Entry, Version};
use crate::views::changes::Change;

/// Tell who made a version, and show by node what it changed
///
/// An undo has the revision of the version that it went back to. Both are then shown, and --json has the
/// one that is no undo.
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
            let meant = map.find_change(&self.rev)?;
            let report = |entry: Entry| {
                Result::<_>::Ok(Report {
                    changes: map.changes_in(&entry)?,
                    version: Version::of(name, entry),
                })
            };
            if self.format.json {
                return output::json_line(&report(meant)?);
            }
            let is_named = |entry: &Entry| entry.revision() == meant.revision();
            for entry in map.versions(|all| all.filter(is_named).collect::<Vec<_>>())? {
                let Report { version, changes }: Report = report(entry)?;
                output::bytes(version.line() + &diff::text(&changes))?;
            }
            Ok(())
        })
    }
}
