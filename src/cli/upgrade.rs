//! `mindfs upgrade`.

use super::failure::At;
use super::{Options, Result, output};
use crate::document::Edit;
use crate::library;

/// Bring a MindNode map of format version 5 or 6 to version 7, which has tags
///
/// Claims, deadlines and assignees are tags too. An older app may not open the result; `mindfs undo`
/// takes it back. mindfs never does this unasked.
#[derive(clap::Args)]
pub struct Upgrade {
    map: String,
}

impl Upgrade {
    pub fn run(self, options: &Options) -> Result<()> {
        options.in_tree(&self.map, |work| {
            let map = work.map(&self.map)?;
            let applied = map.apply(|_| Ok::<_, library::Error>(Edit::Upgrade.into())).at(&self.map)?;
            let (name, now) = (work.library().name_of(&map.path()), &applied.after.document.capabilities().name);
            match applied.changed() {
                true => output::line(format_args!("{name} has {now} now. An older app may not open it; `mindfs undo` takes this back.")),
                false => output::line(format_args!("{name} has {now}, which needs no upgrade.")),
            }
        })
    }
}
