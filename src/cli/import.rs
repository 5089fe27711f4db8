//! `mindfs import`.

use std::path::PathBuf;

use super::failure::At;
use super::lossy::Lossy;
use super::{Failure, Options, Result, new, output};
use crate::library::{Library, Original};

/// Make a map in the library from a file, which stays as it is
///
/// The file is any kind of map, or a .md, .mmd or .puml. If the map's format cannot hold
/// all of it, this says what would be dropped and makes nothing, unless --lossy is given.
#[derive(clap::Args)]
pub struct Import {
    file: PathBuf,
    /// Its extension picks the format, and none picks MindNode's [default: the file's name without
    /// its extension]
    map: Option<String>,
    #[command(flatten)]
    lossy: Lossy,
}

impl Import {
    pub fn run(self, options: &Options) -> Result<()> {
        let (own_name, given) = (Original::name_for(&self.file), self.file.display().to_string());
        // The name of a map that is yet to be made says nothing about which library is meant.
        let is_a_path = |map: &&str| map.contains('/');
        options.in_tree(self.map.as_deref().filter(is_a_path).unwrap_or("."), |work| {
            let (file, name) = (work.here.join(&self.file), self.map.as_ref().unwrap_or(&own_name));
            if !file.exists() {
                return Err(Failure::new(
                    format_args!("{given} does not exist"),
                    "name a file on disk",
                ));
            }
            let (original, dropped) = Original::of_file(&file).at(&given)?;
            let (library, path) = (work.library(), new::checked_path(work, name)?);
            let package = match self.map {
                Some(_) => Library::map_path(library.root(), &path),
                None => Library::bare_map_path(library.root(), &path),
            };
            if library.map(&package).exists() || work.paths.inspect(&path).is_ok() {
                let hint = "give the map another name, as in `mindfs import FILE NAME`";
                return Err(Failure::new(format_args!("{name} exists already"), hint));
            }
            dropped.iter().for_each(|what| output::note(format_args!("{given}: {what}")));
            self.lossy
                .run(|on_loss| Ok(original.copy_as(&library.map(&package), on_loss)?))
                .at(&given)?;
            work.report_created(&package)
        })
    }
}
