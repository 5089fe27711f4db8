//! `mindfs log`.

use jiff::Timestamp;
use serde::Serialize;

use super::output::Format;
use super::{Options, Result};
use crate::library::watch::overwrite_warning;
use crate::library::{Entry, EntryKind, Revision, Seq};
use crate::views::table::row;

/// List the versions of a map, newest first
#[derive(clap::Args)]
pub struct Log {
    map: String,
    /// Show only this many
    #[arg(short = 'n', long, value_name = "COUNT")]
    limit: Option<usize>,
    #[command(flatten)]
    format: Format,
}

/// A version as reports show it.
#[derive(Serialize)]
pub struct Version {
    revision: Revision,
    time: Timestamp,
    step: Seq,
    by: &'static str,
    kind: EntryKind,
    summary: String,
    deleted: bool,
    overwrote: Option<Revision>,
    warning: Option<String>,
}

impl Version {
    pub fn of(map: &str, entry: Entry) -> Self {
        let warning =
            overwrite_warning(map, &entry).map(|(cause, hint)| format!("{cause}; {hint}"));
        let (revision, Entry { time, step, kind, summary, deleted, overwrote, .. }) =
            (entry.revision(), entry);
        Self { revision, time, step, by: kind.author(), kind, summary, deleted, overwrote, warning }
    }

    fn line(&self) -> String {
        let Self { revision, time, step, kind, summary, warning, .. } = self;
        let summary = warning
            .as_ref()
            .map_or_else(|| summary.clone(), |warning| format!("{summary}. Warning: {warning}"));
        row(&[
            &revision.to_string(),
            &format!("{time:.0}"),
            &format!("step {}", step.0),
            kind.word(),
            &summary,
        ])
    }
}

/// Reports the version that an undo, a restore or a reapply made, if it made one.
pub fn report(format: &Format, map: &str, entry: Option<Entry>) -> Result<()> {
    let version = entry.map(|entry| Version::of(map, entry));
    format.print(&version, |version| {
        version.as_ref().map_or_else(|| "The map is like that already.\n".into(), Version::line)
    })
}

impl Log {
    pub fn run(self, options: &Options) -> Result<()> {
        options.on_map(&self.map, |map, name| {
            let entries = map.entries()?.into_iter().rev().take(self.limit.unwrap_or(usize::MAX));
            let versions: Vec<_> = entries.map(|entry| Version::of(name, entry)).collect();
            self.format.print(&versions, |versions| versions.iter().map(Version::line).collect())
        })
    }
}
