//! Having macOS mount our NFS server, and unmount it if this process dies.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use super::{private, system};
use crate::nfs::{self, Server};
use crate::transport::Transport;
use crate::transport::mount_point::{self, Condition};

/// Each is checked against Apple's `mount_nfs.c`, which passes over an option that it does not know.
const OPTIONS: [&str; 6] = [
    "vers=3,proto=ticotsord,retrycnt=0,nodev,nosuid,locallocks,noquota",
    // Without this, a refusal would reach only `close`, where no shell looks.
    "sync",
    // `soft` would lose writes. A mount whose server stays silent is given up by the kernel.
    "hard,intr,dumbtimer,timeo=300,deadtimeout=60",
    // The server cannot say that an answer is stale.
    "actimeo=0,nonegnamecache",
    // An ACCESS then announces each `open`.
    "accesscache=0",
    "rsize=65536,wsize=65536",
];
const PATIENCE: Duration = Duration::from_secs(20);

/// Waits for a line that says that all is well, and unmounts if this process ends without one.
/// The next mount removes the socket, and may already be in this one's place.
const WATCH: &str = r#"read -r _ || { [ -S "$2" ] && umount -f "$1"; }"#;

pub struct NfsMount {
    server: Server,
    point: PathBuf,
    watcher: Child,
}

fn socket_for(point: &Path) -> io::Result<PathBuf> {
    Ok(private::folder()?.join(private::key(point)).with_extension("socket"))
}

/// Clears what a server that has died has left at a mount point, and says whether that was a mount.
/// It must not be touched before, since it would not answer.
pub fn clear_dead(point: &Path) -> bool {
    let socket = socket_for(point).ok().filter(|socket| nfs::is_left_behind(socket));
    socket.is_some_and(|socket| {
        drop(std::fs::remove_file(socket));
        mount_point::unmount(point, true).is_ok()
    })
}

impl NfsMount {
    pub fn new(transport: &Arc<Transport>, point: &Path) -> io::Result<Self> {
        let socket = socket_for(point)?;
        let about =
            |error| io::Error::other(format!("cannot listen at {}: {error}", socket.display()));
        let name = socket.to_str().filter(|name| !name.contains([',', ':', '<', '>']));
        let name =
            name.ok_or_else(|| about("macOS would misread its `,`, `:`, `<` or `>`".into()))?;
        let server = Server::start(transport, &socket).map_err(|error| about(error.to_string()))?;
        let watcher = Command::new("/bin/sh")
            .args(["-c", WATCH, "mindfs-watch"])
            .args([point, &socket])
            .current_dir("/")
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        let mount = Self { server, point: point.into(), watcher };
        let mut command = Command::new(system::path("sbin/mount_nfs"));
        let options = format!("{},port={name},mountport={name}", OPTIONS.join(","));
        command.args(["-o", &options, "<>:/"]).arg(point);
        match mount_point::run(&mut command, PATIENCE) {
            Ok(()) => Ok(mount),
            Err(error) => mount.end().and(Err(error)),
        }
    }

    /// A client that is mounted stays connected, or connects again when it is asked anything.
    pub fn has_ended(&self) -> bool {
        !self.server.has_clients() && self.is_unmounted()
    }

    fn is_unmounted(&self) -> bool {
        matches!(mount_point::condition(&self.point), Ok(Condition::Unmounted | Condition::Missing))
    }

    pub fn end(mut self) -> io::Result<()> {
        if !self.is_unmounted() {
            mount_point::unmount(&self.point, false)
                .or_else(|_| mount_point::unmount(&self.point, true))?;
        }
        drop(self.watcher.stdin.take().map(|mut pipe| pipe.write_all(b"\n")));
        self.watcher.wait().map(drop)
    }
}
