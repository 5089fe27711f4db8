//! `mindfs new`.

use std::path::{Component, Path};

use super::failure::At;
use super::workplace::Workplace;
use super::{Failure, Options, Result, output};
use crate::library::Library;

/// Create an empty map, and the library folders above it
#[derive(clap::Args)]
pub struct New {
    /// Such as Work/Plan
    map: String,
}

impl New {
    pub fn run(self, options: &Options) -> Result<()> {
        options.in_tree(&self.map, |work| self.create(work))
    }

    fn create(&self, work: &Workplace<'_>) -> Result<()> {
        let (library, path, given) = (work.library(), work.own_path(&self.map), &self.map);
        let is_visible = |part: Component<'_>| matches!(part, Component::Normal(name) if !name.to_string_lossy().starts_with('.'));
        if path.is_empty() || !Path::new(&path).components().all(is_visible) {
            let hint = "use names that do not start with a dot, as in Work/Plan";
            return Err(Failure::new(format_args!("{given:?} is not a path in the library"), hint));
        }
        let folder = Path::new(&path).parent().unwrap_or(Path::new(""));
        if work.paths.map(&folder.to_string_lossy()).is_some()
            || folder.ancestors().any(Library::is_map_path)
        {
            return Err(Failure::new(
                format_args!("{given:?} is inside a map"),
                "add a node with `mindfs mkdir`",
            ));
        }
        library.create_folders(&library.root().join(folder)).at(given)?;
        work.tree().mkdir(&work.path(given)).at(given)?;
        let package = Library::map_path(library.root(), path.trim_end_matches('/'));
        output::line(format_args!("Created {}", package.display()))
    }
}
