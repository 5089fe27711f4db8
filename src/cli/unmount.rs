//! `mindfs unmount`.

use std::path::PathBuf;

use super::failure::Explain;
use super::mounting::{nfs_mount, place};
use super::running::{Running, default_mount_point};
use super::{Failure, Result};
use crate::transport::mount_point::{self, Condition};

/// Stop a mount, or clear one whose process has gone
#[derive(clap::Args)]
pub struct Unmount {
    /// [default: ~/MindMaps]
    mountpoint: Option<PathBuf>,
    /// Unmount even if programs are using it, or it does not answer
    #[arg(long)]
    force: bool,
}

impl Unmount {
    pub fn run(self) -> Result<()> {
        let given = default_mount_point(self.mountpoint)?;
        let (point, what) =
            (place::real_path(&given), format!("cannot unmount {}", given.display()));
        if nfs_mount::clear_dead(&point) {
            return Ok(());
        }
        let condition = mount_point::condition(&point)
            .explain(&what, "name the folder that it was mounted on")?;
        let running = (condition == Condition::Mounted).then(|| Running::at(&point)).flatten();
        let force = match condition {
            Condition::Dead => true,
            Condition::Hung if self.force => true,
            Condition::Hung => {
                return Err(Failure::new(
                    format_args!("{what}: it does not answer"),
                    "try again, or pass --force",
                ));
            }
            _ if running.is_some() => self.force,
            _ => {
                return Err(Failure::new(
                    format_args!("{what}: mindfs is not mounted there"),
                    "name the folder that it was mounted on",
                ));
            }
        };
        // This process may itself be in the mount.
        drop(std::env::set_current_dir("/"));
        mount_point::unmount(&point, force).explain(
            &what,
            "leave the mount in every shell and close its files, or pass --force",
        )?;
        running.filter(|_| !force).inspect(Running::wait);
        Ok(())
    }
}
