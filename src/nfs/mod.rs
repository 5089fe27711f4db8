//! An NFSv3 server (RFC 1813) for the system's own client, which every Mac has.
//!
//! It listens on a Unix socket and on no port. A file handle is an inode number of the tree.

mod attributes;
mod changing;
mod connection;
mod delays;
mod procedures;
mod reading;
mod replays;
mod rpc;
mod socket;

#[cfg(test)]
mod tests;

use std::io;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use procedures::Export;
pub use socket::{is_closed, is_left_behind};

use crate::transport::{Transport, threads};

/// The system's client makes two: one to mount, and one for all else.
const MAX_CONNECTIONS: usize = 64;

/// A tree that is being served. Dropping it takes the socket away.
pub struct Server {
    socket: PathBuf,
    clients: Arc<AtomicUsize>,
    is_over: Arc<AtomicBool>,
}

impl Server {
    /// Serves the tree as the export `/`, from threads of its own.
    pub fn start(transport: &Arc<Transport>, socket: &Path) -> io::Result<Self> {
        let listener = socket::listen(socket)?;
        let server =
            Self { socket: socket.into(), clients: Arc::default(), is_over: Arc::default() };
        let export = Arc::new(Export::new(transport.clone()));
        let (clients, is_over) = (server.clients.clone(), server.is_over.clone());
        let accept = move || accept(&listener, &export, &clients, &is_over);
        std::thread::Builder::new().name("accept".into()).spawn(accept)?;
        transport.keep_up(server.is_over.clone())?;
        Ok(server)
    }

    pub fn has_clients(&self) -> bool {
        self.clients.load(Ordering::Relaxed) > 0
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.is_over.store(true, Ordering::Relaxed);
        // This wakes the thread that accepts.
        drop(UnixStream::connect(&self.socket));
        drop(std::fs::remove_file(&self.socket));
    }
}

fn accept(
    listener: &UnixListener,
    export: &Arc<Export>,
    clients: &Arc<AtomicUsize>,
    is_over: &Arc<AtomicBool>,
) {
    for stream in listener.incoming().take_while(|_| !is_over.load(Ordering::Relaxed)) {
        match stream.and_then(socket::admit) {
            Ok(_) if clients.load(Ordering::Relaxed) >= MAX_CONNECTIONS => {
                log::warn!("refused an NFS client, since {MAX_CONNECTIONS} are connected");
            }
            Ok(stream) => match connection::Connection::new(stream, export, clients, is_over) {
                Ok(connection) => threads::spawn("nfs", move || connection.serve()),
                Err(error) => log::warn!("cannot serve an NFS client: {error}"),
            },
            Err(error) => {
                log::warn!("refused an NFS client: {error}");
                // With no descriptors left, the next `accept` would fail at once too.
                std::thread::sleep(std::time::Duration::from_millis(10));
            }
        }
    }
}
