//! `mindfs nfs-server`, with which any NFS client can try the server that a Mac mounts.

use std::path::PathBuf;

use super::failure::Explain;
use super::mounting::backend::Backend;
use super::mounting::place::Allowed;
use super::mounting::serving::{self, Stop};
use super::running::Running;
use super::{Options, Result, output};
use crate::nfs::Server;

/// Serve the library over NFSv3 as the export `/`, without mounting it
#[derive(clap::Args)]
pub struct NfsServer {
    /// The Unix socket to listen at, in a folder that only you can enter
    socket: PathBuf,
    #[command(flatten)]
    allowed: Allowed,
}

impl NfsServer {
    pub fn run(self, options: &Options) -> Result<()> {
        let (library, stop) = (options.open_to_serve(self.allowed.policy())?, Stop::on_signals()?);
        let running =
            Running { backend: Backend::Nfs.to_string(), ..Running::new(&library, options) };
        let _at_work = running.hold("".as_ref());
        let transport = serving::open_tree(library, &running, Vec::new(), Backend::Nfs.habits())?;
        let server = Server::start(&transport, &self.socket).explain(
            format_args!("cannot listen at {}", self.socket.display()),
            "name a new file with a short path, in a folder with mode 700",
        )?;
        drop(output::line(format_args!(
            "Library: {}\nServing: {}",
            running.library.display(),
            self.socket.display()
        )));
        stop.wait(transport.vfs(), || false);
        drop(server);
        serving::put_away(&transport);
        Ok(())
    }
}
