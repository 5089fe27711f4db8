//! `mindfs watch`.

use std::time::Duration;

use super::{Options, Result, output};
use crate::library::watch::Watcher;

const INTERVAL: Duration = Duration::from_millis(150);

/// Print each change to the library as a line of JSON, marked ours or outside
#[derive(clap::Args)]
pub struct Watch {
    /// Accepted like that of other reports: the output is always JSON
    #[arg(long)]
    json: bool,
}

impl Watch {
    pub fn run(self, options: &Options) -> Result<()> {
        options.in_tree(".", |work| {
            let library = work.library();
            let mut watcher = Watcher::new(library)?;
            output::note(format_args!("Watching {}", library.root().display()));
            loop {
                std::thread::sleep(INTERVAL);
                watcher.poll()?.iter().try_for_each(output::json_line)?;
            }
        })
    }
}
