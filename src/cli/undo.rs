//! `mindfs undo`.

use super::by::By;
use super::output::Format;
use super::since::Since;
use super::workplace::Subject;
use super::{Failure, Options, Result, diff, log};
use crate::library::Reach;
use crate::views::changes;

/// Take back the last step made through mindfs, one change or all since a time, and keep the rest
///
/// Changes of one author less than a second apart are one step, so this takes back a whole `rm -r`, or brings back
/// a deleted map. Repeating it goes further back. It adds a version and removes none. Renaming a
/// map is not a step: move it back instead. Below a name, or with --as, it takes back only that
/// name's changes, unless it is given a revision or --by.
#[derive(clap::Args)]
pub struct Undo {
    /// A map, or a node, which keeps the undo to its branch
    #[arg(value_name = "MAP")]
    path: String,
    /// Take back only the change that made this version, as `mindfs log` names it
    #[arg(conflicts_with_all = ["one", "since"])]
    rev: Option<String>,
    /// Take back only the last change
    #[arg(long, conflicts_with = "since")]
    one: bool,
    #[command(flatten)]
    since: Since,
    #[command(flatten)]
    by: By,
    /// Show what it would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    format: Format,
}

impl Undo {
    pub fn run(self, options: &Options) -> Result<()> {
        options.on_history(Some(&self.path), |library, subject| {
            let Subject::Map(map, branch) = subject else {
                return Err(Failure::new(
                    format_args!("{} is a folder of maps", self.path),
                    "name a map, or a node in one",
                ));
            };
            let reach = match (&self.rev, self.since.since) {
                (Some(text), _) => Reach::Revision(map.find_entry(text)?.revision()),
                (_, Some(time)) => Reach::Since(time),
                _ if self.one => Reach::Change,
                _ => Reach::Step,
            };
            let by = self.by.by.as_ref().or(library.author().filter(|_| self.rev.is_none()));
            if self.dry_run {
                let (now, after) = map.preview_undo(branch, reach, by)?;
                return diff::print(&self.format, &changes::describe(&now, &after));
            }
            log::report(&self.format, &library.name_of(&map.path()), map.undo(branch, reach, by)?)
        })
    }
}
