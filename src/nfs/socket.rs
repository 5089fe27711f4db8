//! The socket, which is all that keeps other users out: any of them could claim any user ID in a call.

use std::fs::{self, DirBuilder, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, FileTypeExt, MetadataExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;

use rustix::net::sockopt;
use rustix::process::getuid;

/// The longest path of a socket on macOS.
const MAX_PATH: usize = 103;
/// On macOS the buffers start at 8 KiB, which is less than one write.
const BUFFER: usize = 1 << 20;

/// Whether this folder, or one above it, is this user's and lets no one else through.
pub fn is_closed(folder: &Path) -> bool {
    folder
        .ancestors()
        .filter_map(|folder| folder.metadata().ok())
        .any(|folder| folder.mode() & 0o011 == 0 && folder.uid() == getuid().as_raw())
}

/// Whether it is the socket of a server that has died.
pub fn is_left_behind(socket: &Path) -> bool {
    socket.symlink_metadata().is_ok_and(|own| own.file_type().is_socket())
        && UnixStream::connect(socket)
            .is_err_and(|error| error.kind() == io::ErrorKind::ConnectionRefused)
}

pub fn listen(socket: &Path) -> io::Result<UnixListener> {
    if socket.as_os_str().len() > MAX_PATH {
        return Err(io::Error::other(format!("its path is longer than {MAX_PATH} bytes")));
    }
    let whole = std::path::absolute(socket)?;
    let folder = whole.parent().unwrap_or(&whole);
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    if !is_closed(&folder.canonicalize()?) {
        return Err(io::Error::other(format!("other users can enter {}", folder.display())));
    }
    if is_left_behind(socket) {
        fs::remove_file(socket)?;
    }
    let listener = UnixListener::bind(socket)?;
    fs::set_permissions(socket, Permissions::from_mode(0o600))?;
    Ok(listener)
}

/// Refuses any peer but this user and root, as whom the kernel connects.
pub fn admit(stream: UnixStream) -> io::Result<UnixStream> {
    let peer = peer(&stream)?;
    if peer != 0 && peer != getuid().as_raw() {
        return Err(io::Error::other(format!("it is of the user {peer}")));
    }
    // Smaller buffers are only slower.
    _ = sockopt::set_socket_send_buffer_size(&stream, BUFFER);
    _ = sockopt::set_socket_recv_buffer_size(&stream, BUFFER);
    Ok(stream)
}

#[cfg(target_os = "linux")]
fn peer(stream: &UnixStream) -> io::Result<u32> {
    Ok(sockopt::socket_peercred(stream)?.uid.as_raw())
}

#[cfg(not(target_os = "linux"))]
#[expect(unsafe_code, reason = "rustix does not offer getpeereid")]
fn peer(stream: &UnixStream) -> io::Result<u32> {
    use std::os::fd::AsRawFd;
    let (mut user, mut group) = (0, 0);
    // SAFETY: The descriptor is open, and both pointers are to live integers.
    match unsafe { libc::getpeereid(stream.as_raw_fd(), &raw mut user, &raw mut group) } {
        0 => Ok(user),
        _ => Err(io::Error::last_os_error()),
    }
}
