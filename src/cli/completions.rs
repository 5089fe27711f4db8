//! `mindfs completions`.

use clap::CommandFactory;

use super::{Cli, Result, output};

/// Print the completion script for a shell
#[derive(clap::Args)]
pub struct Completions {
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn run(self) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "mindfs", &mut script);
        output::bytes(script)
    }
}
