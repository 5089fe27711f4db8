//! `mindfs new`.

use std::path::{Component, Path};

use super::failure::At;
use super::workplace::Workplace;
use super::{Failure, Options, Result};
use crate::library::Library;

/// Create an empty map, and the library folders above it
#[derive(clap::Args)]
pub struct New {
    /// Such as Work/Plan. With .xmind or .mm at its end it has that format, and otherwise MindNode's
    map: String,
}

impl New {
    pub fn run(self, options: &Options) -> Result<()> {
        options.in_tree(&self.map, |work| self.create(work))
    }

    fn create(&self, work: &Workplace<'_>) -> Result<()> {
        let (library, path, given) = (work.library(), checked_path(work, &self.map)?, &self.map);
        let folder = Path::new(&path).parent().unwrap_or(Path::new(""));
        library.create_folders(&library.root().join(folder)).at(given)?;
        work.tree().mkdir(&work.path(given)).at(given)?;
        work.report_created(&Library::map_path(library.root(), &path))
    }
}

/// The path in the library of a map that is to be made.
pub fn checked_path(work: &Workplace<'_>, given: &str) -> Result<String> {
    let path = work.own_path(given);
    let is_visible = |part: Component<'_>| matches!(part, Component::Normal(name) if !name.to_string_lossy().starts_with('.'));
    if path.is_empty() || !Path::new(&path).components().all(is_visible) {
        let hint = "use names that do not start with a dot, as in Work/Plan";
        return Err(Failure::new(format_args!("{given:?} is not a path in the library"), hint));
    }
    let folder = Path::new(&path).parent().unwrap_or(Path::new(""));
    let is_a_map = |above: &Path| {
        above.file_name().is_some() && Library::is_map_path(&work.library().root().join(above))
    };
    if work.paths.map(&folder.to_string_lossy()).is_some() || folder.ancestors().any(is_a_map) {
        return Err(Failure::new(
            format_args!("{given:?} is inside a map"),
            "add a node with `mindfs mkdir`",
        ));
    }
    Ok(path.trim_end_matches('/').into())
}
