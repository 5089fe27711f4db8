//! Whether every version in every history can be read, and whether the cap is costing any.

use std::collections::HashSet;
use std::path::PathBuf;

use indicatif::HumanBytes;

use super::Report;
use crate::cli::output::progress;
use crate::cli::{Failure, Result};
use crate::library::{Health, Library};
use crate::views::table::count;

/// `maps` are those that the library lists.
pub fn check(report: &mut Report<'_>, library: &Library, maps: &[PathBuf]) -> Result<()> {
    let listed: HashSet<_> = maps.iter().collect();
    let histories = match library.verify_histories() {
        Ok(histories) => histories,
        Err(error) => return report.outcome("history", Err(error.into())).map(drop),
    };
    let (progress, mut versions, mut bytes) =
        (progress("Verifying history", histories.len()), 0, 0);
    for health in progress.wrap_iter(histories) {
        health.iter().for_each(|health| {
            (versions, bytes) = (versions + health.versions, bytes + health.bytes)
        });
        let is_no_map_now = |path: &PathBuf| {
            path.starts_with(library.root()) && path.is_file() && !listed.contains(path)
        };
        progress.suspend(|| match health {
            Ok(health) if is_no_map_now(&health.map) => report.warn(
                &library.name_of(&health.map),
                "it has a history, but its file no longer holds a map",
                "`mindfs log MAP` lists its versions, and `mindfs restore MAP REV` brings one back",
            ),
            Ok(health) => damage(&health).map_or(Ok(()), |what| {
                let name = format!("history of {}", library.name_of(&health.map));
                report.warn(
                    &name,
                    what,
                    "all its other versions are whole, and new ones are backed up as usual",
                )
            }),
            Err(error) => report.outcome("history", Err(Failure::from(error))).map(drop),
        })?;
    }
    progress.finish_and_clear();
    report
        .outcome("history", Ok(format!("{}, {}", count(versions, "version"), HumanBytes(bytes))))?;
    library.cap_warning().map_or(Ok(()), |(_, cause, hint)| report.warn("history cap", cause, hint))
}

fn damage(health: &Health) -> Option<String> {
    let Health { lost, missing, lacks_its_journal, unreadable_records, set_aside, .. } = health;
    let some: Vec<_> = lost.iter().take(5).map(ToString::to_string).collect();
    let parts = [
        lacks_its_journal.then(|| "its journal, with its latest versions, is missing".into()),
        (*missing > 0)
            .then(|| format!("the records of {} are missing", count(*missing as usize, "version"))),
        (!lost.is_empty()).then(|| {
            format!(
                "{} cannot be read whole, such as {}",
                count(lost.len(), "version"),
                some.join(" ")
            )
        }),
        (*unreadable_records > 0)
            .then(|| format!("{} cannot be read", count(*unreadable_records, "record"))),
        set_aside
            .as_ref()
            .map(|folder| format!("files have been set aside in {}", folder.display())),
    ];
    let parts: Vec<_> = parts.into_iter().flatten().collect();
    (!parts.is_empty()).then(|| format!("it is damaged: {}", parts.join("; ")))
}
