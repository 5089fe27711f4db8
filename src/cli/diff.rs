//! `mindfs diff`.

use std::sync::Arc;

use clap::builder::styling::AnsiColor;
use similar::{Algorithm, ChangeTag, capture_diff_slices_deadline};

use super::by::By;
use super::output::{self, Format};
use super::since::Since;
use super::workplace::Subject;
use super::{Failure, Options, Result};
use crate::document::Parent;
use crate::library::{self, Author, Entry, Map, Seq};
use crate::views::changes::{self, Change};
use crate::views::table::row;

/// Show by node what changed: in the last step, since a version or a time, or between two versions
#[derive(clap::Args)]
pub struct Diff {
    /// A map or a node in one; with --since, also a folder of maps [default: the library]
    #[arg(required_unless_present = "since")]
    path: Option<String>,
    /// The older version, as `mindfs log` names it
    #[arg(value_name = "REV", conflicts_with = "since")]
    old: Option<String>,
    /// The newer version [default: the present one]
    #[arg(value_name = "REV")]
    new: Option<String>,
    #[command(flatten)]
    since: Since,
    #[command(flatten)]
    by: By,
    #[command(flatten)]
    format: Format,
}

impl Diff {
    pub fn run(self, options: &Options) -> Result<()> {
        options.on_history(self.path.as_deref(), |library, subject| {
            let changes = match (subject, self.since.since) {
                (Subject::Map(map, branch), _) => self.changes(&map, branch)?,
                (Subject::Folder(_), None) => {
                    return Err(Failure::new(
                        "that is a folder of maps",
                        "name a map, or pass --since",
                    ));
                }
                (Subject::Folder(folder), Some(since)) => {
                    let mut all = Vec::new();
                    for path in library.changed_maps(&folder, since)? {
                        let (map, name) = (library.map(&path), library.name_of(&path));
                        let within = |change: Change| Change {
                            path: format!("{name}/{}", change.path),
                            ..change
                        };
                        all.extend(self.changes(&map, None)?.into_iter().map(within));
                        map.unload();
                    }
                    all
                }
            };
            print(&self.format, &changes)
        })
    }

    /// The versions between which an author's changes are wanted: by default, those around their last step.
    fn bounds_for(&self, map: &Map, author: &Author) -> Result<[Seq; 2]> {
        let named = |text: &Option<String>| text.as_ref().map(|text| map.find_entry(text));
        let old = named(&self.old).or_else(|| self.since.since.map(|time| map.entry_at(time)));
        let last = map.versions(|mut all| Iterator::find(&mut all, |own| author.has_made(own)))?;
        let (before_its_step, end) = (last.map(|last| last.step.previous()), Seq(u64::MAX));
        let [old, new] = [old, named(&self.new)].map(Option::transpose);
        Ok([
            old?.map(|old| old.seq).or(before_its_step).unwrap_or(end),
            new?.map_or(end, |new| new.seq),
        ])
    }

    fn changes(&self, map: &Arc<Map>, branch: Parent) -> Result<Vec<Change>> {
        if let Some(author) = &self.by.by {
            return Ok(map.changes_by(author, branch, self.bounds_for(map, author)?)?);
        }
        let (last, before_its_step) = map
            .versions(|versions| {
                let last = versions.next()?;
                let before = Iterator::find(&mut &mut *versions, |entry| entry.seq < last.step);
                Some((last, before))
            })?
            .ok_or(library::Error::Thinned)?;
        let named =
            |given: &Option<String>| given.as_ref().map(|text| map.find_entry(text)).transpose();
        let then = self.since.since.map(|time| map.entry_at(time)).transpose()?;
        let old: Entry =
            named(&self.old)?.or(then).or(before_its_step).unwrap_or_else(|| last.clone());
        let [old, new] = [old, named(&self.new)?.unwrap_or(last)].map(|entry| map.past(&entry));
        Ok(changes::describe_branch(&old?.document, &new?.document, branch))
    }
}

/// On a terminal it is for people, and otherwise a row a change.
pub fn print(format: &Format, changes: &[Change]) -> Result<()> {
    format.print(&changes, |changes| text(changes))
}

pub fn text(changes: &[Change]) -> String {
    changes.iter().map(if output::is_coloured() { coloured } else { line }).collect()
}

fn what(Change { change, field, .. }: &Change) -> String {
    field
        .filter(|_| *change == "changed")
        .map_or_else(|| (*change).into(), |field| format!("{change} {field}"))
}

fn line(change @ Change { path, id, old, new, .. }: &Change) -> String {
    row(&[
        path,
        id,
        &what(change),
        old.as_deref().unwrap_or_default(),
        new.as_deref().unwrap_or_default(),
    ])
}

/// A heading, and the lines that went and came.
fn coloured(change @ Change { path, id, old, new, .. }: &Change) -> String {
    /// Past this, a huge note is compared coarsely.
    const PATIENCE: std::time::Duration = std::time::Duration::from_secs(1);

    let painted = |colour: AnsiColor, start: &str, text: &str| {
        let style = colour.on_default();
        format!("{style}{start}{}{style:#}\n", row(&[text]).trim_end_matches('\n'))
    };
    let [old, new] =
        [old, new].map(|text| text.iter().flat_map(|text| text.lines()).collect::<Vec<_>>());
    let operations = capture_diff_slices_deadline(
        Algorithm::Myers,
        &old,
        &new,
        Some(std::time::Instant::now() + PATIENCE),
    );
    let lines = operations
        .iter()
        .flat_map(|operation| operation.iter_changes(&old, &new))
        .filter_map(|line| match line.tag() {
            ChangeTag::Equal => None,
            ChangeTag::Delete => Some(painted(AnsiColor::Red, "  - ", line.value())),
            ChangeTag::Insert => Some(painted(AnsiColor::Green, "  + ", line.value())),
        });
    std::iter::once(painted(AnsiColor::Cyan, "", &format!("{path} [{id}]: {}", what(change))))
        .chain(lines)
        .collect()
}
