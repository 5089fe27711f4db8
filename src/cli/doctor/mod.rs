//! `mindfs doctor`.

mod history;
mod machine;
mod maps;
mod trial;
mod trials;

use serde::Serialize;

use super::mounting::backend::Backend;
use super::mounting::system;
use super::output::{self, Format};
use super::{Failure, Options, Result};
use crate::vfs::Habits;
use crate::views::table::{breaks_lines, count};

/// Check this machine, the library and its maps, and try real saves on a scratch mount
#[derive(clap::Args)]
pub struct Doctor {
    /// How to make the scratch mount on a Mac [default: the first of these that can]
    #[arg(long, env = "MINDFS_BACKEND")]
    backend: Option<Backend>,
    /// Have Linux's FUSE behave as this back end does
    #[arg(long, hide = true, env = "MINDFS_HABITS", value_parser = super::mount::habits)]
    habits: Option<Habits>,
    #[command(flatten)]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Status {
    Ok,
    Warning,
    Failed,
}

#[derive(Serialize)]
struct Check {
    check: String,
    status: Status,
    detail: String,
    remedy: Option<String>,
}

/// The checks so far. People see each as it is made.
struct Report<'a> {
    format: &'a Format,
    checks: Vec<Check>,
}

impl Report<'_> {
    fn add(
        &mut self,
        check: &str,
        status: Status,
        detail: String,
        remedy: Option<String>,
    ) -> Result<()> {
        if !self.format.json {
            let word = match status {
                Status::Ok => "ok  ",
                Status::Warning => "warn",
                Status::Failed => "FAIL",
            };
            output::line(format!("{word}  {check}: {detail}").replace(breaks_lines, " "))?;
            remedy
                .iter()
                .try_for_each(|remedy| output::line(format_args!("      remedy: {remedy}")))?;
        }
        self.checks.push(Check { check: check.into(), status, detail, remedy });
        Ok(())
    }

    fn warn(&mut self, check: &str, detail: impl ToString, remedy: &str) -> Result<()> {
        self.add(check, Status::Warning, detail.to_string(), Some(remedy.into()))
    }

    /// Records an outcome, and says whether it was good.
    fn outcome(&mut self, check: &str, outcome: Result<String>) -> Result<bool> {
        match outcome {
            Ok(detail) => self.add(check, Status::Ok, detail, None).map(|()| true),
            Err(Failure::Refused { cause, hint }) => {
                self.add(check, Status::Failed, cause, Some(hint)).map(|()| false)
            }
            Err(closed) => Err(closed),
        }
    }
}

impl Doctor {
    pub fn run(self, options: &Options) -> Result<()> {
        let mut report = Report { format: &self.format, checks: Vec::new() };
        report.outcome("system", Ok(machine::system()))?;
        let can_mount = report.outcome(
            if system::is_a_mac() { "back ends" } else { "FUSE" },
            machine::back_ends(self.backend),
        )?;
        report.outcome("mindfs", Ok(format!("version {}", env!("CARGO_PKG_VERSION"))))?;
        let mut options = options.clone();
        if let Err(failure) =
            std::env::current_dir().map_or(Ok(None), |here| options.adopt_mount(&here))
        {
            report.outcome("working folder", Err(failure))?;
        }
        maps::check(&mut report, &options)?;
        if can_mount {
            trial::run(&mut report, self.backend, self.habits)?;
        }
        self.format.print(&report.checks, |_| String::new())?;
        match report.checks.iter().filter(|check| check.status == Status::Failed).count() {
            0 => Ok(()),
            failed => Err(Failure::new(
                format_args!("{} failed", count(failed, "check")),
                "each has its remedy in the report",
            )),
        }
    }
}
