//! The flag of the commands that copy between formats.

use super::output;
use crate::library::OnLoss;
use crate::{document, vfs};

#[derive(clap::Args)]
pub struct Lossy {
    /// Go on without what the target's format cannot hold, after saying what that is
    #[arg(long)]
    lossy: bool,
}

impl Lossy {
    /// Runs `copy` so that it drops nothing or, if that is allowed, nothing unannounced.
    pub fn run(
        &self,
        mut copy: impl FnMut(OnLoss) -> Result<(), vfs::Error>,
    ) -> Result<(), vfs::Error> {
        let outcome = copy(OnLoss::Refuse);
        match outcome.as_ref().err().and_then(vfs::Error::in_document) {
            Some(document::Error::WouldLose { format, losses }) if self.lossy => {
                output::note(format_args!("Dropping what {format} cannot take: {losses}"));
                copy(OnLoss::Drop)
            }
            _ => outcome,
        }
    }
}
