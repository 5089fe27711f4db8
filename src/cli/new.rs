//! `mindfs new`.

use std::path::{Component, Path};

use super::failure::At;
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
        options.in_tree(&self.map, |tree| {
            let (library, path) = (tree.paths.0.library(), tree.path(&self.map));
            let is_visible = |part: Component<'_>| matches!(part, Component::Normal(name) if !name.to_string_lossy().starts_with('.'));
            let folder = Path::new(&path).parent().unwrap_or(Path::new(""));
            if path.is_empty() || !Path::new(&path).components().all(is_visible) {
                return Err(Failure::new(format_args!("{:?} is not a path in the library", self.map), "use names that do not start with a dot, as in Work/Plan"));
            }
            if tree.paths.map(&folder.to_string_lossy()).is_some() || folder.ancestors().any(Library::is_map_path) {
                return Err(Failure::new(format_args!("{:?} is inside a map", self.map), "add a node with `mindfs mkdir`"));
            }
            library.create_folders(&library.root().join(folder)).at(&self.map)?;
            tree.paths.mkdir(&path).at(&self.map)?;
            output::line(format_args!("Created {}", Library::map_path(library.root(), path.trim_end_matches('/')).display()))
        })
    }
}
