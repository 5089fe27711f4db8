//! The handshake with `mount_macfuse`, the program that mounts with macFUSE's kernel extension.
//!
//! It gets one end of a socket, and sends the device through that. It then waits until the first requests
//! are answered, and sends a status. The protocol is that of `lib/mount_darwin.c` in macFUSE's library.

use std::io::{self, IoSliceMut, Read, Seek};
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use rustix::io::{FdFlags, fcntl_setfd};
use rustix::net::{RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, recvmsg};

use crate::transport::mount_point::{self, Condition, within};

/// The kernel cannot be told that an answer is stale, so it keeps no names and no attributes.
const OPTIONS: &str = "fsname=mindfs,volname=MindMaps,novncache,noattrcache";
/// How long each step may take.
const PATIENCE: Duration = Duration::from_secs(10);

/// Runs the helper, and gives the device to `serve`, which returns once it has answered the first request.
pub fn mount(
    helper: &Path,
    point: &Path,
    serve: impl FnOnce(OwnedFd) -> io::Result<()> + Send + 'static,
) -> io::Result<()> {
    let (ours, theirs) = UnixStream::pair()?;
    ours.set_read_timeout(Some(PATIENCE))?;
    fcntl_setfd(&theirs, FdFlags::empty())?;
    let mut complaints = tempfile::tempfile()?;
    let mut child = Command::new(helper)
        .args(["-o", OPTIONS])
        .arg(point)
        .envs([("_FUSE_CALL_BY_LIB", "1"), ("_FUSE_COMMVERS", "2")])
        .env("_FUSE_COMMFD", theirs.as_raw_fd().to_string())
        .env("_FUSE_DAEMON_PATH", std::env::current_exe()?)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(complaints.try_clone()?)
        .spawn()
        .map_err(|error| io::Error::other(format!("cannot run {}: {error}", helper.display())))?;
    drop(theirs);
    let Err(cause) = shake_hands(&ours, serve) else {
        return std::thread::Builder::new().spawn(move || child.wait()).map(drop);
    };
    drop(child.kill().and_then(|()| child.wait()));
    if mount_point::condition(point).is_ok_and(|own| own != Condition::Unmounted) {
        drop(mount_point::unmount(point, true));
    }
    let mut said = String::new();
    drop(complaints.rewind().and_then(|()| complaints.read_to_string(&mut said)));
    Err(io::Error::other(match said.lines().next() {
        Some(said) => format!("{cause} ({said})"),
        None => cause,
    }))
}

fn shake_hands(
    mut socket: &UnixStream,
    serve: impl FnOnce(OwnedFd) -> io::Result<()> + Send + 'static,
) -> Result<(), String> {
    let failed = |step: &str, error: io::Error| match error.kind() {
        io::ErrorKind::WouldBlock => format!("macFUSE's helper sent no {step} in time"),
        _ => format!("macFUSE's helper sent no {step}"),
    };
    let device = receive_device(socket).map_err(|error| failed("device", error))?;
    within(PATIENCE, || serve(device))
        .flatten()
        .map_err(|error| format!("the device did not start: {error}"))?;
    let mut status = [0; 4];
    socket.read_exact(&mut status).map_err(|error| failed("status", error))?;
    match i32::from_ne_bytes(status) {
        0 => Ok(()),
        status => Err(format!("macFUSE's helper failed with status {status}")),
    }
}

fn receive_device(socket: &UnixStream) -> io::Result<OwnedFd> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let (mut rights, mut filler) = (RecvAncillaryBuffer::new(&mut space), [0; 4]);
    recvmsg(socket, &mut [IoSliceMut::new(&mut filler)], &mut rights, RecvFlags::empty())?;
    let device = rights.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(mut files) => files.next(),
        _ => None,
    });
    let device = device.ok_or(io::ErrorKind::UnexpectedEof)?;
    fcntl_setfd(&device, FdFlags::CLOEXEC)?;
    Ok(device)
}
