//! `mindfs diff`.

use super::output::Format;
use super::{Options, Result};
use crate::library::{self, Map};
use crate::views::changes::{self, Change};
use crate::views::table::row;

/// Show by node what changed: in the last step, since a version, or between two
#[derive(clap::Args)]
pub struct Diff {
    map: String,
    /// The older version, as `mindfs log` names it
    #[arg(value_name = "REV")]
    old: Option<String>,
    /// The newer version [default: the present one]
    #[arg(value_name = "REV")]
    new: Option<String>,
    #[command(flatten)]
    format: Format,
}

impl Diff {
    pub fn run(self, options: &Options) -> Result<()> {
        options.on_map(&self.map, |map, _| {
            let entries = map.entries()?;
            let last = entries.last().ok_or(library::Error::Thinned)?;
            let before_last_step =
                entries.iter().rfind(|entry| entry.seq < last.step).unwrap_or(last);
            let version =
                |given: &Option<String>, default: &library::Entry| {
                    map.past(&given.as_ref().map_or_else(
                        || Ok(default.clone()),
                        |text| Map::find_entry(&entries, text),
                    )?)
                };
            let (old, new) = (version(&self.old, before_last_step)?, version(&self.new, last)?);
            self.format.print(&changes::describe(&old.document, &new.document), |changes| {
                changes.iter().map(line).collect()
            })
        })
    }
}

fn line(Change { path, id, change, field, old, new }: &Change) -> String {
    let what = field
        .filter(|_| *change == "changed")
        .map_or_else(|| (*change).into(), |field| format!("{change} {field}"));
    row(&[path, id, &what, old.as_deref().unwrap_or_default(), new.as_deref().unwrap_or_default()])
}
