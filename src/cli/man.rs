//! `mindfs man`.

use std::io::{self, Write};

use clap::CommandFactory;

use super::failure::Explain;
use super::{Cli, Result, output};

/// Print the manual page, in roff
#[derive(clap::Args)]
pub struct Man {}

impl Man {
    pub fn run(self) -> Result<()> {
        output::bytes(page().explain("cannot make the page", "use `mindfs help`")?)
    }
}

/// One page for all the subcommands, so that there is one file to install.
fn page() -> io::Result<Vec<u8>> {
    let (command, mut page) = (Cli::command(), Vec::new());
    let top = clap_mangen::Man::new(command.clone());
    top.render_title(&mut page)?;
    top.render_name_section(&mut page)?;
    top.render_synopsis_section(&mut page)?;
    top.render_description_section(&mut page)?;
    top.render_options_section(&mut page)?;
    writeln!(page, ".SH COMMANDS")?;
    for subcommand in command.get_subcommands() {
        let man = clap_mangen::Man::new(
            subcommand
                .clone()
                .bin_name(format!("mindfs {}", subcommand.get_name()))
                .disable_help_flag(true),
        );
        let mut part = Vec::new();
        man.render_synopsis_section(&mut part)?;
        man.render_description_section(&mut part)?;
        man.render_options_section(&mut part)?;
        writeln!(page, ".SS {}", subcommand.get_name())?;
        for line in String::from_utf8_lossy(&part).lines() {
            writeln!(page, "{}", if line.starts_with(".SH") { ".PP" } else { line })?;
        }
    }
    top.render_version_section(&mut page)?;
    Ok(page)
}
