//! Writing to the terminal without `println!`, which panics when a pipe closes.

use std::fmt::Display;
use std::io::{self, Write};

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

/// A line for people, on standard error.
pub fn note(text: impl Display) {
    // There is nowhere left to report that this failed.
    let _ = writeln!(io::stderr(), "{text}");
}
