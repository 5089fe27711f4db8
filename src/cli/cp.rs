//! `mindfs cp`.

use super::failure::At;
use super::lossy::Lossy;
use super::seat::Seat;
use super::{Failure, Options, Result};

/// Copy a branch or a map as one change, with its order, styles, images, tags and connections
///
/// The copy has IDs of its own, and only the connections that are inside it. If TARGET is a node or
/// a map, the branch, or each main node of the map, becomes its last child. Otherwise TARGET names
/// the copy: a new node in a map, or a new map in a library folder, in the format that its name
/// picks. What that format cannot hold is named, and is dropped only with --lossy.
#[derive(clap::Args)]
pub struct Cp {
    /// A node or a map
    source: String,
    /// A folder to copy into, or the path of the copy
    target: String,
    #[command(flatten)]
    lossy: Lossy,
}

impl Cp {
    pub fn run(self, options: &Options) -> Result<()> {
        options.to_write(&self.target, |work| {
            let [source, target] = [&self.source, &self.target].map(|given| work.own_path(given));
            if Seat::split(source.as_ref()).0.draft.is_some() {
                let hint = "take it with `mindfs draft accept NAME PATH`";
                return Err(Failure::new(
                    format_args!("{} is in another draft than the target", self.source),
                    hint,
                ));
            }
            work.paths.resolve(&source).at(&self.source)?;
            self.lossy
                .run(|on_loss| work.paths.copy(&source, &target, on_loss))
                .at(&format!("{} to {}", self.source, self.target))
        })
    }
}
