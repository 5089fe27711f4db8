//! Whether the library, its maps and the state folder can be read and written.

use std::collections::BTreeMap;
use std::time::Duration;

use indicatif::HumanBytes;

use super::Report;
use crate::cli::options::Origin;
use crate::cli::output::progress;
use crate::cli::{Failure, Options, Result};
use crate::library::{self, Library, Policy, discovery};
use crate::vfs;
use crate::views::table::count;

const PATIENCE: Duration = Duration::from_secs(10);
const ABOUT_NEXT: &str = "mindfs reads MindNode Classic's files. Next is reported to export and import Classic's format, so try that first; or export a map as Markdown and write that to the map.md of a new map; Next imports .mindfs/export.md";

pub fn check(report: &mut Report<'_>, options: &Options) -> Result<()> {
    let (root, origin) = match options.find_library() {
        Ok(found) => found,
        Err(failure) => return report.outcome("library", Err(failure)).map(drop),
    };
    let has_next = discovery::home().is_ok_and(|home| discovery::has_mindnode_next(&home));
    let only_next = |report: &mut Report<'_>| {
        report.warn(
            "MindNode",
            "only MindNode Next was found, which keeps its maps in a private library",
            ABOUT_NEXT,
        )
    };
    match origin {
        Origin::Welcome if has_next => only_next(report)?,
        Origin::Welcome => report.warn(
            "MindNode",
            "no MindNode library was found, so the welcome library is used",
            "pass --library, or set MINDNODE_DOCS_DIR",
        )?,
        Origin::Named | Origin::ICloud => {}
    }
    let opened = options
        .open(Policy::ReadOnly)
        .and_then(|library| Ok((library.maps_below(library.root())?, library)));
    let (paths, library) = match opened {
        Ok(opened) => opened,
        Err(failure) => return report.outcome("library", Err(failure)).map(drop),
    };
    if has_next && origin == Origin::ICloud && paths.is_empty() {
        only_next(report)?;
    }
    let [in_library, in_state] = library.check_room();
    report.outcome(
        "library",
        in_library
            .map(|()| format!("{}, {}", root.display(), count(paths.len(), "map")))
            .map_err(Failure::from),
    )?;
    report.outcome(
        "state folder",
        in_state.map(|()| library.state_folder().display().to_string()).map_err(Failure::from),
    )?;

    let lost = library.lost().map(|(folder, files, bytes)| match files {
        0 => "empty".into(),
        _ => format!("{}, {}, in {}", count(files, "file"), HumanBytes(bytes), folder.display()),
    });
    report.outcome("lost+found", lost.map_err(Failure::from))?;
    super::history::check(report, &library, &paths)?;
    for copy in library.conflict_copies(library.root()) {
        let warning = library.warning_of(&copy);
        report.warn("conflict copy", warning.cause, &warning.hint)?;
    }

    let progress = progress("Reading maps", paths.len());
    let mut versions = BTreeMap::<String, usize>::new();
    let mut warnings = BTreeMap::<_, Vec<String>>::new();
    for path in progress.wrap_iter(paths.iter()) {
        let name = library.name_of(path);
        match examine(&library, path) {
            Ok((version, refusal)) => {
                *versions.entry(version).or_default() += 1;
                if let Some(refusal) = refusal.map(vfs::Error::from) {
                    warnings
                        .entry((refusal.to_string(), refusal.advice().hint))
                        .or_default()
                        .push(name);
                }
            }
            Err(error) => drop(progress.suspend(|| report.outcome(&name, Err(error.into())))?),
        }
    }
    progress.finish_and_clear();
    for ((cause, hint), names) in warnings {
        let others =
            (names.len() > 1).then(|| format!(" and {}", count(names.len() - 1, "other map")));
        report.warn(&format!("{}{}", names[0], others.unwrap_or_default()), cause, hint)?;
    }
    let tally: Vec<_> =
        versions.iter().map(|(version, maps)| format!("{maps} in {version}")).collect();
    report
        .outcome(
            "readable maps",
            Ok(if tally.is_empty() { "none".into() } else { tally.join(", ") }),
        )
        .map(drop)
}

/// The format of a map, with its version, and why it cannot be written, if it cannot.
fn examine(
    library: &Library,
    path: &std::path::Path,
) -> library::Result<(String, Option<library::Error>)> {
    let map = library.map(path);
    let capabilities = map.snapshot(PATIENCE)?.document.capabilities().clone();
    map.unload();
    Ok((
        capabilities.name.clone(),
        capabilities
            .check_writable()
            .map_err(Into::into)
            .and_then(|()| map.check_permission())
            .err(),
    ))
}
