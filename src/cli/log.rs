//! `mindfs log`.

use jiff::Timestamp;

use super::by::By;
use super::output::Format;
use super::since::Since;
use super::workplace::Subject;
use super::{Options, Result};
use crate::library::{Entry, Span, Version};

/// List what has changed in the library, a map or a branch, newest first
#[derive(clap::Args)]
pub struct Log {
    /// A map, a node in one, or a folder of maps [default: the library]
    path: Option<String>,
    /// Show only this many
    #[arg(short = 'n', long, value_name = "COUNT")]
    limit: Option<usize>,
    #[command(flatten)]
    since: Since,
    #[command(flatten)]
    by: By,
    #[command(flatten)]
    format: Format,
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
        let span = Span {
            since: self.since.since.unwrap_or(Timestamp::MIN),
            most: self.limit.unwrap_or(usize::MAX),
            by: self.by.by,
        };
        options.on_history(self.path.as_deref(), |library, subject| {
            let versions = match subject {
                Subject::Folder(path) => library.log(&path, span)?,
                Subject::Map(map, branch) => {
                    map.log(&library.name_of(&map.path()), branch, span)?
                }
            };
            self.format.print(&versions, |versions| versions.iter().map(Version::line).collect())
        })
    }
}
