//! `mindfs search`.

use std::time::Duration;

use super::output::Format;
use super::workplace::Subject;
use super::{Options, Result};
use crate::views::Scope;
use crate::views::best::{self, Best};
use crate::views::names::Names;
use crate::views::search::Query;

/// Print the best hits for some words, in at most 8 KB: path, ID and snippet
///
/// Names of maps come first, and then titles. Inside a mount, it searches at and below the working folder.
#[derive(clap::Args)]
pub struct Search {
    /// A hit has all of these. Words in double quotes are a phrase, as in '"exit code"'
    #[arg(required = true)]
    words: Vec<String>,
    /// Print every hit
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    format: Format,
}

impl Search {
    pub fn run(self, options: &Options) -> Result<()> {
        let (query, most) = (
            Query::with_phrases(&self.words.join(" ")),
            if self.all { usize::MAX } else { best::MOST },
        );
        options.in_tree(".", |work| {
            let library = work.library();
            let best = match work.subject(".")? {
                Subject::Folder(folder) => {
                    library.best(&library.named_maps(&folder)?, &query, most)
                }
                Subject::Map(map, branch) => {
                    let document = &map.snapshot(Duration::from_secs(3600))?.document;
                    let scope =
                        &mut Scope { document, branch, names: &mut Names::default(), prefix: "" };
                    Best::of(scope, &library.name_of(&map.path()), &query, most)
                }
            };
            self.format.print(&if self.all { best } else { best.fitted() }, Best::render)
        })
    }
}
