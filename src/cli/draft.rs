//! `mindfs draft`.

use clap::Subcommand;

use super::failure::At;
use super::merge::conflict_rows;
use super::output::{self, Format};
use super::running::Running;
use super::seat::Seat;
use super::workplace::{Subject, Workplace};
use super::{Failure, Options, Result, diff};
use crate::library::drafts::{Part, Preferred, Review, Summary};
use crate::library::{Author, Policy};
use crate::views::table::{count, row};

/// Work in a private copy of the library, look at its changes, and accept or discard them
///
/// In a mount, a draft is the folder .mindfs/drafts/NAME. Any other command works in one if it is
/// given --draft NAME. Nothing but its claims reaches the real maps until it is accepted.
#[derive(clap::Args)]
pub struct Draft {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Args)]
struct Named {
    /// The name of the draft
    #[arg(value_parser = Author::new)]
    name: Author,
}

#[derive(Subcommand)]
enum Action {
    /// Begin a draft, and print its path
    New(Named),
    /// List the drafts: the name, when it began or was discarded, and the maps that it has changed
    List {
        /// List those that were discarded
        #[arg(long)]
        discarded: bool,
        #[command(flatten)]
        format: Format,
    },
    /// Show by node what accepting a draft would change, and its conflicts
    Diff(Choice),
    /// Merge a draft into the real maps, in all of them or in none
    Accept(Accept),
    /// Put a draft aside, and free its claims
    Discard(Named),
    /// Bring back the draft that was last discarded under a name
    Restore {
        #[command(flatten)]
        named: Named,
        /// Another name for it, if its own is in use
        #[arg(value_parser = Author::new)]
        new_name: Option<Author>,
    },
}

#[derive(clap::Args)]
struct Choice {
    #[command(flatten)]
    named: Named,
    /// Only these branches, maps or folders [default: all of the draft]
    paths: Vec<String>,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Args)]
struct Accept {
    #[command(flatten)]
    choice: Choice,
    /// Settle each conflict for this side
    #[arg(long, value_name = "SIDE")]
    prefer: Option<Side>,
    /// Refuse it if it would rewrite, move or delete what was there, as inside an append-only mount
    #[arg(long)]
    append_only: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Side {
    /// The real map; `ours` means the same
    #[value(alias = "ours")]
    Real,
    /// The draft; `theirs` means the same
    #[value(alias = "theirs")]
    Draft,
}

impl Draft {
    pub fn run(self, options: &Options) -> Result<()> {
        match self.action {
            Action::New(named) => named.open(options, ".", None, begin),
            Action::List { discarded, format } => options.in_tree(".", |work| {
                let drafts = work.library().draft_summaries(discarded)?;
                format.print(&drafts, |drafts| drafts.iter().map(summary_row).collect())
            }),
            Action::Diff(choice) => choice.named.open(options, choice.first(), None, |work| {
                let review = work.library().review(&choice.parts(work)?)?;
                choice.format.print(&review, text)
            }),
            Action::Accept(accept) => accept.run(options),
            Action::Discard(named) => named.open(options, ".", None, |work| {
                work.library().discard()?;
                let name = shlex::try_quote(named.name.as_str()).unwrap_or_default();
                output::line(format_args!(
                    "Discarded. `mindfs draft restore {name}` brings it back."
                ))
            }),
            Action::Restore { named, new_name } => {
                let target = Named { name: new_name.unwrap_or_else(|| named.name.clone()) };
                target.open(options, ".", None, |work| {
                    work.library().bring_back_draft(&named.name)?;
                    print_path(work)
                })
            }
        }
    }
}

impl Named {
    /// Runs `work` in the draft.
    fn open(
        &self,
        options: &Options,
        first: &str,
        policy: Option<Policy>,
        work: impl FnOnce(&Workplace<'_>) -> Result<()>,
    ) -> Result<()> {
        Options { draft: Some(self.name.clone()), ..options.clone() }
            .with_policy(first, policy, work)
    }
}

fn begin(work: &Workplace<'_>) -> Result<()> {
    work.library().begin_draft()?;
    print_path(work)
}

fn print_path(work: &Workplace<'_>) -> Result<()> {
    let library = work.library();
    let path =
        Seat { author: None, draft: library.draft().map(|draft| draft.name().clone()) }.path();
    let shows_it =
        |point: &std::path::PathBuf| Running::at(point).is_some_and(|own| own.shows(library));
    let point = work.mount_point.iter().cloned().chain(Running::points(library)).find(shows_it);
    if point.is_none() {
        output::note("The library is not mounted. Commands take this path, and so will a mount.");
    }
    output::line(point.unwrap_or_default().join(path).display())
}

fn summary_row(Summary { name, begun, discarded, maps }: &Summary) -> String {
    row(&[name.as_str(), &format!("{:.0}", discarded.unwrap_or(*begun)), &maps.join(", ")])
}

fn text(review: &Review) -> String {
    diff::text(&review.changes) + &conflict_rows(&review.conflicts)
}

impl Choice {
    fn first(&self) -> &str {
        self.paths.first().map_or(".", String::as_str)
    }

    /// What the draft has removed is named by its real path.
    fn parts(&self, work: &Workplace<'_>) -> Result<Vec<Part>> {
        let part = |work: &Workplace<'_>, given: &str| {
            let path = work.own_path(given);
            work.paths.resolve(&path).at(given)?;
            Ok(match work.subject(given)? {
                Subject::Folder(folder) => Part::new(folder, None),
                Subject::Map(map, branch) => Part::new(map.path(), branch),
            })
        };
        // `diff` starts each path with the map's name, also where the library is that one map.
        let top = work
            .library()
            .is_one_map()
            .then(|| work.library().name_of(work.library().root()) + "/");
        let parts = self.paths.iter().map(|given| {
            let given = top.as_ref().and_then(|top| given.strip_prefix(top)).unwrap_or(given);
            part(work, given).or_else(|_: Failure| work.in_real_library(|real| part(real, given)))
        });
        parts.collect()
    }
}

impl Accept {
    fn run(self, options: &Options) -> Result<()> {
        let Self { choice, prefer, append_only } = self;
        let prefer = prefer.map(|side| match side {
            Side::Real => Preferred::Real,
            Side::Draft => Preferred::Draft,
        });
        let policy = append_only.then_some(Policy::AppendOnly);
        choice.named.open(options, choice.first(), policy, |work| {
            let review = work.library().accept(&choice.parts(work)?, prefer)?;
            choice.format.print(&review, text)?;
            if prefer.is_none() && !review.conflicts.is_empty() {
                return Err(Failure::new(
                    format_args!("the draft has {}, so nothing was accepted", count(review.conflicts.len(), "conflict")),
                    "add `--prefer draft` or `--prefer real`, name only other paths, or first make the two agree there",
                ));
            }
            Ok(())
        })
    }
}
