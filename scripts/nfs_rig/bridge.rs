//! Puts fuser's NFS server in front of a mindfs that was built for Linux.
//!
//! `build.sh` compiles this as a module of fuser, whose server is private. mindfs runs the program
//! as its `fusermount`, and so gets one end of a socket pair where it expects `/dev/fuse`.

use std::error::Error;
use std::io::{self, IoSlice, Read, Write};
use std::net::TcpListener;
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::net::{UnixDatagram, UnixStream};
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, thread};

use nix::sys::socket::{self, AddressFamily, ControlMessage, MsgFlags, SockFlag, SockType};

use super::service::Service;
use crate::{MountOption, SessionACL};

type Outcome = Result<(), Box<dyn Error>>;

/// Room for the largest write and its headers.
const MESSAGE_SIZE: usize = 2 * super::MAX_IO as usize;
/// Linux's client cannot use the Unix socket on which the server listens.
const ADDRESS: &str = "127.0.0.1:2049";

/// The whole program.
pub fn main() -> Outcome {
    match env::args().nth(1).as_deref() {
        Some("serve") => serve(io::stdin().as_fd().try_clone_to_owned()?.into()),
        _ => hand_out_device(env::var("_FUSE_COMMFD")?.parse()?),
    }
}

/// mindfs waits for its `fusermount` to exit, so the server is a second process.
fn hand_out_device(caller: i32) -> Outcome {
    let (device, server) =
        socket::socketpair(AddressFamily::Unix, SockType::SeqPacket, None, SockFlag::SOCK_CLOEXEC)?;
    for end in [&device, &server] {
        socket::setsockopt(end, socket::sockopt::SndBufForce, &(2 * MESSAGE_SIZE))?;
    }
    let mut command = Command::new(env::current_exe()?);
    command.arg("serve").stdin(server).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    let rights = [ControlMessage::ScmRights(&[device.as_raw_fd()])];
    socket::sendmsg::<()>(caller, &[IoSlice::new(&[0])], &rights, MsgFlags::empty(), None)?;
    Ok(())
}

/// Carries FUSE messages between the server and mindfs, until mindfs ends.
fn serve(mindfs: UnixDatagram) -> Outcome {
    let (device, service) =
        Service::start(&[MountOption::FSName("mindfs".into())], SessionACL::Owner)?;
    let (listener, path) = (TcpListener::bind(ADDRESS)?, service.socket().to_owned());
    thread::spawn(move || relay(&listener, &path));
    let transport = device.transport.clone().ok_or("the server has no transport")?;
    let (requests, to_mindfs) = (transport.clone(), mindfs.try_clone()?);
    thread::spawn(move || -> io::Result<()> {
        let mut request = vec![0; MESSAGE_SIZE];
        loop {
            let length = requests.receive(&mut request)?;
            to_mindfs.send(&request[..length])?;
        }
    });
    let mut reply = vec![0; MESSAGE_SIZE];
    loop {
        match mindfs.recv(&mut reply)? {
            0 => return Ok(()),
            // As from a kernel, a reply that no one waits for gets an error, which harms nothing.
            length => drop(transport.send(&[IoSlice::new(&reply[..length])])),
        }
    }
}

fn relay(listener: &TcpListener, path: &Path) -> io::Result<()> {
    for client in listener.incoming() {
        let (client, server) = (client?, UnixStream::connect(path)?);
        client.set_nodelay(true)?;
        pump(client.try_clone()?, server.try_clone()?);
        pump(server, client);
    }
    Ok(())
}

/// `io::copy` would splice, which holds a socket's lock while it waits.
fn pump(mut from: impl Read + Send + 'static, mut to: impl Write + Send + 'static) {
    thread::spawn(move || -> io::Result<()> {
        let mut bytes = vec![0; MESSAGE_SIZE];
        while let length @ 1.. = from.read(&mut bytes)? {
            to.write_all(&bytes[..length])?;
        }
        Ok(())
    });
}
