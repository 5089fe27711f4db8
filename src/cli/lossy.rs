//! The flag of the commands that copy between formats.

use super::output;
use crate::library::OnLoss;
use crate::views::table::breaks_lines;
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
        let Some(document::Error::WouldLose { format, losses }) =
            outcome.as_ref().err().and_then(vfs::Error::in_document)
        else {
            return outcome;
        };
        if self.lossy {
            output::note(format_args!("Dropping {}", losses.summary(format)));
        }
        for [kind, at, text] in losses.words() {
            output::note(format_args!("  {kind} at {at:?}: {}", text.replace(breaks_lines, " ")));
        }
        if self.lossy { copy(OnLoss::Drop) } else { outcome }
    }
}
