//! `mindfs merge`.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::failure::At;
use super::output::{self, Format};
use super::workplace::Workplace;
use super::{Failure, Options, Result, diff};
use crate::document::merge::Side;
use crate::library::{self, MapFile, MergeOutcome, Revision, Settling, Version};
use crate::views::changes::{self, Change};
use crate::views::conflicts;
use crate::views::table::{count, row};

/// Bring the changes of another copy of a map into it, as one change that undo takes back
///
/// OTHER stays as it is. The version that both began as is looked for in the map's history. If there
/// is none, nothing is deleted. If there are conflicts, this lists them and changes nothing.
#[derive(clap::Args)]
pub struct Merge {
    map: String,
    /// A map in the library, or a file outside it, in the same format
    other: String,
    /// The version that both began as
    #[arg(long, value_name = "FILE")]
    base: Option<String>,
    /// Settle each conflict for this side
    #[arg(long, value_name = "SIDE")]
    prefer: Option<Preferred>,
    /// Show what it would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Preferred {
    /// MAP
    Ours,
    /// OTHER
    Theirs,
}

#[derive(Serialize)]
struct Report {
    base: Option<Revision>,
    changes: Vec<Change>,
    conflicts: Vec<conflicts::Report>,
    version: Option<Version>,
}

/// A row for each conflict.
pub fn conflict_rows(conflicts: &[conflicts::Report]) -> String {
    conflicts
        .iter()
        .map(|report| row(&[&report.path, &report.id, "conflict", &report.conflict]))
        .collect()
}

/// Where the file or the map is that a name stands for. A file on disk comes first.
fn locate(work: &Workplace<'_>, given: &str) -> Result<PathBuf> {
    let on_disk = library::resolved(&work.here.join(given));
    let is_in_a_mount = work.mount_point.as_ref().is_some_and(|point| on_disk.starts_with(point));
    let is_a_map = on_disk.is_file() || on_disk.is_dir() && library::Library::is_map_path(&on_disk);
    if is_a_map && !is_in_a_mount { Ok(on_disk) } else { Ok(work.whole_map(given)?.place()) }
}

impl Merge {
    pub fn run(self, options: &Options) -> Result<()> {
        options.in_tree(&self.map, |work| {
            let map = work.whole_map(&self.map)?;
            let read = |path: &Path, given: &str| MapFile::read(path, &map.path()).at(given);
            let other = locate(work, &self.other)?;
            if other == map.place() {
                return Err(Failure::new(
                    format_args!("{} is the map itself", self.other),
                    "name another copy of it",
                ));
            }
            let other = read(&other, &self.other)?;
            let base =
                self.base.as_ref().map(|given| read(&locate(work, given)?, given)).transpose()?;
            let settling = match self.prefer {
                None => Settling::Refuse,
                Some(Preferred::Ours) => Settling::Prefer(Side::Ours),
                Some(Preferred::Theirs) => Settling::Prefer(Side::Theirs),
            };
            let outcome = match self.dry_run {
                true => map.preview_merge(&other, base.as_ref(), settling)?,
                false => map.merge(&other, base.as_ref(), settling)?,
            };
            self.report(&work.library().name_of(&map.path()), outcome)
        })
    }

    fn report(&self, map: &str, outcome: MergeOutcome) -> Result<()> {
        let MergeOutcome { base, conflicts, before, after, entry } = outcome;
        let is_refused = self.prefer.is_none() && !conflicts.is_empty();
        if base.is_none() {
            output::note(
                "The version that both began as is not known, so nothing is deleted. --base names it.",
            );
        }
        let changes = if is_refused && !self.dry_run {
            Vec::new()
        } else {
            changes::describe(&before, &after)
        };
        let report = Report {
            base,
            changes,
            conflicts,
            version: entry.map(|entry| Version::of(map, entry)),
        };
        self.format.print(&report, |report| {
            let text = diff::text(&report.changes) + &conflict_rows(&report.conflicts);
            match &report.version {
                None if text.is_empty() => "The map is like that already.\n".into(),
                version => text + &version.iter().map(Version::line).collect::<String>(),
            }
        })?;
        if is_refused {
            return Err(Failure::new(
                format_args!(
                    "the two have {}, so nothing was merged",
                    count(report.conflicts.len(), "conflict")
                ),
                "add `--prefer ours` or `--prefer theirs`, or first make the two agree there",
            ));
        }
        Ok(())
    }
}
