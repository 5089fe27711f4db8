//! Writing to the terminal without `println!`, which panics when a pipe closes.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use super::failure::Explain;
use super::{Failure, Result};

/// The flag of every report.
#[derive(clap::Args)]
pub struct Format {
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

impl Format {
    /// Prints the value as JSON or else as `text` has it.
    pub fn print<T: Serialize>(&self, value: &T, text: impl FnOnce(&T) -> String) -> Result<()> {
        if self.json { json_line(value) } else { bytes(text(value)) }
    }
}

/// Whether the output is a terminal whose user has not asked for no colour.
pub fn is_coloured() -> bool {
    io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

pub fn bytes(bytes: impl AsRef<[u8]>) -> Result<()> {
    let mut out = io::stdout().lock();
    match out.write_all(bytes.as_ref()).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Err(Failure::PipeClosed),
        other => other.explain("cannot write the output", "send it somewhere else"),
    }
}

pub fn json_line(value: &impl Serialize) -> Result<()> {
    bytes(serde_json::to_string(value).explain("cannot write JSON", "use paths in UTF-8")? + "\n")
}

pub fn line(text: impl Display) -> Result<()> {
    bytes(format!("{text}\n"))
}

/// It is drawn only on a terminal.
pub fn progress(doing: &'static str, count: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {bar:30} {pos}/{len}");
    ProgressBar::new(count as u64)
        .with_message(doing)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}

/// A line for people, on standard error.
pub fn note(text: impl Display) {
    // There is nowhere left to report that this failed.
    let _ = writeln!(io::stderr(), "{text}");
}
