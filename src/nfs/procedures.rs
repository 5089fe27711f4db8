//! From a call to the procedure that answers it, and what all procedures share.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use nfs3_types::mount::{self, MOUNT_PROGRAM, mountstat3};
use nfs3_types::nfs3::{self, NFS_PROGRAM, NFS_PROGRAM::*, nfsstat3, nfsstat3::*};
use nfs3_types::nfs3::{Nfs3Option, fattr3, ftype3, nfs_fh3, post_op_attr, specdata3};
use nfs3_types::rpc::{accept_stat, auth_flavor};
use nfs3_types::xdr_codec::{Opaque, Pack};
use parking_lot::Mutex;

use super::attributes::Attributes;
use super::changing::Created;
use super::delays::Delays;
use super::replays::Replays;
use super::rpc::{Arguments, Call, Garbage, Outcome, packed, words};
use crate::transport::{self, Transport};
use crate::vfs::{self, Access, Attr, Caller, Ino, Kind};

/// The tree, and what the server remembers of its clients.
pub struct Export {
    pub transport: Arc<Transport>,
    pub attributes: Attributes,
    /// The latest files that were created with no mode.
    pub created: Mutex<Vec<Created>>,
    replays: Replays,
    delays: Delays,
    /// It is another in each run, so the handles of an earlier one are stale.
    pub run: [u8; 8],
    pub umask: u32,
}

/// One call's hold on the export.
pub struct Procedure<'a> {
    pub export: &'a Export,
    /// The tree that the call's first handle is of.
    pub vfs: transport::Call<'a>,
    pub arguments: Arguments<'a>,
}

pub enum Failure {
    Garbage,
    Status(nfsstat3),
}

/// What follows the status of a success.
pub type Results = Result<Vec<u8>, Failure>;

impl From<Garbage> for Failure {
    fn from(_: Garbage) -> Self {
        Self::Garbage
    }
}

/// NFS has no status for some errnos. `errors` has the cause of each.
impl From<vfs::Error> for Failure {
    fn from(error: vfs::Error) -> Self {
        Self::Status(match error.advice().errno {
            libc::EPERM => NFS3ERR_PERM,
            libc::ENOENT => NFS3ERR_NOENT,
            libc::EACCES => NFS3ERR_ACCES,
            libc::EEXIST => NFS3ERR_EXIST,
            libc::ENOTDIR => NFS3ERR_NOTDIR,
            libc::EISDIR => NFS3ERR_ISDIR,
            libc::EINVAL | libc::ELOOP => NFS3ERR_INVAL,
            libc::EFBIG => NFS3ERR_FBIG,
            libc::ENOSPC => NFS3ERR_NOSPC,
            libc::EROFS => NFS3ERR_ROFS,
            libc::EMLINK => NFS3ERR_MLINK,
            libc::ENAMETOOLONG => NFS3ERR_NAMETOOLONG,
            libc::ENOTEMPTY => NFS3ERR_NOTEMPTY,
            libc::EDQUOT => NFS3ERR_DQUOT,
            libc::ESTALE => NFS3ERR_STALE,
            _ => NFS3ERR_IO,
        })
    }
}

pub fn done(results: &impl Pack) -> Results {
    Ok(packed(results))
}

fn procedure_of(call: &Call<'_>) -> Option<NFS_PROGRAM> {
    let is_nfs = (call.program, call.version) == (nfs3::PROGRAM, nfs3::VERSION);
    call.procedure.try_into().ok().filter(|_| is_nfs)
}

/// The handle of the file whose bytes a call may change.
pub fn written_file<'a>(call: &Call<'a>) -> Option<&'a [u8]> {
    let writes = matches!(procedure_of(call)?, NFSPROC3_WRITE | NFSPROC3_SETATTR);
    call.arguments.clone().bytes().ok().filter(|_| writes)
}

/// How many attributes a failure may have. Each is left out with one word.
fn attributes_of_a_failure(procedure: NFS_PROGRAM) -> usize {
    match procedure {
        NFSPROC3_GETATTR => 0,
        NFSPROC3_RENAME => 4,
        NFSPROC3_LINK => 3,
        NFSPROC3_COMMIT => 2,
        _ => 1 + usize::from(is_a_change(procedure)),
    }
}

fn is_a_change(procedure: NFS_PROGRAM) -> bool {
    let range = NFSPROC3_WRITE as u32..=NFSPROC3_LINK as u32;
    matches!(procedure, NFSPROC3_SETATTR) || range.contains(&(procedure as u32))
}

impl Export {
    pub fn new(transport: Arc<Transport>) -> Self {
        Self {
            transport,
            attributes: Attributes::default(),
            created: Mutex::default(),
            replays: Replays::default(),
            delays: Delays::default(),
            run: uuid::Uuid::new_v4().as_u64_pair().1.to_be_bytes(),
            umask: transport::own_umask(),
        }
    }

    /// The record that answers a record. What is no call gets nothing.
    pub fn answer(&self, record: &[u8]) -> Vec<u8> {
        let Ok(call) = Call::parse(record) else { return Vec::new() };
        // A panic's own message is in the log.
        let surviving = || {
            let outcome = catch_unwind(AssertUnwindSafe(|| self.dispatch(&call)));
            outcome.unwrap_or(Outcome::Refused(accept_stat::SYSTEM_ERR))
        };
        call.reply(surviving)
    }

    fn dispatch(&self, call: &Call<'_>) -> Outcome {
        match (call.program, call.version, procedure_of(call)) {
            (.., Some(NFSPROC3_NULL)) => Outcome::Done(Vec::new()),
            (.., Some(procedure)) => self.run_procedure(call, procedure),
            (nfs3::PROGRAM, nfs3::VERSION, _) => Outcome::Refused(accept_stat::PROC_UNAVAIL),
            (mount::PROGRAM, mount::VERSION, _) => self.run_mount(call),
            (nfs3::PROGRAM | mount::PROGRAM, ..) => Outcome::WrongVersion(nfs3::VERSION),
            _ => Outcome::Refused(accept_stat::PROG_UNAVAIL),
        }
    }

    /// The protocol by which a client gets the handle of the root.
    fn run_mount(&self, call: &Call<'_>) -> Outcome {
        use MOUNT_PROGRAM::*;
        Outcome::Done(match (call.procedure.try_into(), call.arguments.clone().bytes()) {
            (Ok(MOUNTPROC3_MNT), Ok(b"/" | b"")) => {
                let flavours = words(&[1, auth_flavor::AUTH_UNIX as u32]);
                [packed(&mountstat3::MNT3_OK), packed(&self.handle(Ino::ROOT)), flavours].concat()
            }
            (Ok(MOUNTPROC3_MNT), Ok(_)) => packed(&mountstat3::MNT3ERR_NOENT),
            (Ok(MOUNTPROC3_MNT), Err(_)) => return Outcome::Refused(accept_stat::GARBAGE_ARGS),
            (Ok(MOUNTPROC3_DUMP), _) => words(&[0]),
            (Ok(MOUNTPROC3_EXPORT), _) => {
                [words(&[1]), packed(&Opaque::borrowed(b"/")), words(&[0, 0])].concat()
            }
            (Ok(_), _) => Vec::new(),
            (Err(_), _) => return Outcome::Refused(accept_stat::PROC_UNAVAIL),
        })
    }

    fn run_procedure(&self, call: &Call<'_>, procedure: NFS_PROGRAM) -> Outcome {
        let first = call.arguments.clone().bytes().ok().and_then(|handle| self.ino(handle).ok());
        let hold = || Procedure {
            export: self,
            vfs: self.transport.call(Caller::Unknown).at(first.unwrap_or(Ino::ROOT)),
            arguments: call.arguments.clone(),
        };
        let encoded = |results: Results| match results {
            Ok(results) => [packed(&NFS3_OK), results].concat(),
            Err(Failure::Status(status)) => {
                [packed(&status), vec![0; 4 * attributes_of_a_failure(procedure)]].concat()
            }
            Err(Failure::Garbage) => Vec::new(),
        };
        let is_repeated = is_a_change(procedure) && self.replays.has(call);
        let reply = match if is_repeated { Ok(()) } else { hold().await_maps(procedure) } {
            Err(failure) => encoded(Err(failure)),
            Ok(()) if is_a_change(procedure) => {
                self.replays.once(call, || encoded(hold().run(procedure)))
            }
            Ok(()) => encoded(hold().run(procedure)),
        };
        if reply.is_empty() {
            Outcome::Refused(accept_stat::GARBAGE_ARGS)
        } else {
            Outcome::Done(reply)
        }
    }

    pub fn handle(&self, ino: Ino) -> nfs_fh3 {
        nfs_fh3 { data: [self.run, ino.0.to_be_bytes()].concat().into() }
    }

    fn ino(&self, handle: &[u8]) -> Result<Ino, Failure> {
        match handle.as_chunks() {
            (&[run, number], []) if run == self.run => Ok(Ino(u64::from_be_bytes(number))),
            (&[_, _], []) => Err(Failure::Status(NFS3ERR_STALE)),
            _ => Err(Failure::Status(NFS3ERR_BADHANDLE)),
        }
    }

    pub fn fattr(&self, attr: &Attr) -> fattr3 {
        let time = attr.modified.try_into().unwrap_or_default();
        fattr3 {
            type_: match attr.kind {
                Kind::Folder => ftype3::NF3DIR,
                Kind::File => ftype3::NF3REG,
                Kind::Link => ftype3::NF3LNK,
            },
            mode: attr.mode(),
            // For a folder, 1 tells `find` that the number of subfolders is unknown.
            nlink: 1,
            uid: rustix::process::getuid().as_raw(),
            gid: rustix::process::getgid().as_raw(),
            size: attr.size,
            used: attr.size.next_multiple_of(512),
            rdev: specdata3::default(),
            fsid: u64::from_be_bytes(self.run),
            fileid: attr.ino.0,
            atime: time,
            mtime: time,
            ctime: time,
        }
    }
}

impl<'a> Procedure<'a> {
    fn run(mut self, procedure: NFS_PROGRAM) -> Results {
        match procedure {
            NFSPROC3_NULL => Ok(Vec::new()),
            NFSPROC3_GETATTR => self.getattr(),
            NFSPROC3_LOOKUP => self.lookup(),
            NFSPROC3_ACCESS => self.access(),
            NFSPROC3_READLINK => self.readlink(),
            NFSPROC3_READ => self.read(),
            NFSPROC3_READDIR => self.readdir(),
            NFSPROC3_READDIRPLUS => self.readdirplus(),
            NFSPROC3_FSSTAT => self.fsstat(),
            NFSPROC3_FSINFO => self.fsinfo(),
            NFSPROC3_PATHCONF => self.pathconf(),
            NFSPROC3_SETATTR => self.setattr(),
            NFSPROC3_WRITE => self.write(),
            NFSPROC3_COMMIT => self.commit(),
            NFSPROC3_CREATE => self.create(),
            NFSPROC3_MKDIR => self.mkdir(),
            NFSPROC3_SYMLINK => self.symlink(),
            NFSPROC3_REMOVE => self.remove(),
            NFSPROC3_RMDIR => self.rmdir(),
            NFSPROC3_RENAME => self.rename(),
            NFSPROC3_MKNOD => self.make_special(),
            NFSPROC3_LINK => self.ino().and_then(|_| self.make_special()),
        }
    }

    /// Has the call come back later if a map that it needs is loading or locked.
    fn await_maps(mut self, procedure: NFS_PROGRAM) -> Result<(), Failure> {
        let ino = self.ino()?;
        let access = match procedure {
            NFSPROC3_LOOKUP => Access::Name(str::from_utf8(self.arguments.bytes()?).unwrap_or("")),
            NFSPROC3_READDIR | NFSPROC3_READDIRPLUS => Access::Content,
            _ if is_a_change(procedure) => Access::Change,
            _ => Access::Attributes,
        };
        self.export.delays.check(&self.vfs, ino, access).map_err(Failure::Status)?;
        if matches!(procedure, NFSPROC3_RENAME) {
            self.arguments.bytes()?;
            let to = self.ino()?;
            self.export.delays.check(&self.vfs, to, access).map_err(Failure::Status)?;
        }
        Ok(())
    }

    /// Takes a file handle from the arguments.
    pub fn ino(&mut self) -> Result<Ino, Failure> {
        self.export.ino(self.arguments.bytes()?)
    }

    /// Takes a folder and a name in it from the arguments.
    pub fn name(&mut self) -> Result<(Ino, &'a str), Failure> {
        let (dir, name) = (self.ino()?, self.arguments.bytes()?);
        // A kernel sends no such name, and the tree relies on that.
        if name.is_empty() || name.contains(&b'/') || name.contains(&0) {
            return Err(Failure::Status(NFS3ERR_INVAL));
        }
        let refusal =
            |_| self.vfs.refuse(dir, &String::from_utf8_lossy(name), vfs::Error::NameNotUtf8);
        Ok((dir, str::from_utf8(name).map_err(refusal)?))
    }

    pub fn attr(&self, ino: Ino) -> Result<Attr, Failure> {
        Ok(self.export.attributes.tell(&self.vfs.at(ino), ino)?)
    }

    /// The attributes that come along with another answer, if there are any to tell.
    pub fn attributes(&self, ino: Ino) -> post_op_attr {
        self.attr(ino).map_or(Nfs3Option::None, |attr| Nfs3Option::Some(self.export.fattr(&attr)))
    }
}
