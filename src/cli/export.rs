//! `mindfs export`.

use std::path::PathBuf;

use super::failure::At;
use super::lossy::Lossy;
use super::running::Running;
use super::{Failure, Options, Result, output};

/// Write a map or a branch to a new file, in the format of its extension
///
/// The extension is that of any kind of map, or .md, .mmd (Mermaid), .puml (PlantUML), .html (a
/// handout) or .svg (a picture). If a format other than the last two cannot hold all of it,
/// this says what would be dropped and writes nothing, unless --lossy is given. Styles and positions
/// do not count. A .mm has one root, so several main nodes go below one that is named after the file.
#[derive(clap::Args)]
pub struct Export {
    /// A map or a node
    path: String,
    /// A file that does not exist yet, outside any mount
    file: PathBuf,
    #[command(flatten)]
    lossy: Lossy,
}

impl Export {
    pub fn run(self, options: &Options) -> Result<()> {
        options.in_tree(&self.path, |work| {
            let (file, given) = (
                crate::library::resolved(&work.here.join(&self.file)),
                self.file.display().to_string(),
            );
            if Running::around(&file)?.is_some() {
                let hint = "name a file outside it, or make a map in it with `mindfs cp`";
                return Err(Failure::new(format_args!("{given} is inside a mount"), hint));
            } else if file.symlink_metadata().is_ok() {
                return Err(Failure::new(
                    format_args!("{given} exists already"),
                    "choose another name, or remove it first",
                ));
            } else if !file.parent().is_some_and(|folder| folder.is_dir()) {
                return Err(Failure::new(
                    format_args!("the folder of {given} does not exist"),
                    "make it first",
                ));
            }
            let is_the_library = work.library().is_one_map()
                && crate::library::resolved(&work.here.join(&self.path)) == work.library().root();
            let path = if is_the_library { String::new() } else { work.own_path(&self.path) };
            let mut original = work.paths.original(&path).at(&self.path)?;
            self.lossy.run(|on_loss| Ok(original.export(&file, on_loss)?)).at(&given)?;
            output::line(format_args!("Wrote {given}"))
        })
    }
}
