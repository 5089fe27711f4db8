//! The procedures that change something.
//!
//! No reply tells the attributes from before the change. With those, a client would take the change for
//! its own, and keep the bytes or the names that it has cached. But the tree may show others.

use nfs3_types::nfs3::{Nfs3Option::None as Absent, Nfs3Option::Some as Present, nfsstat3::*, *};

use super::procedures::{Failure, Procedure, Results, done};
use crate::transport::Saving;
use crate::vfs::{Error, Ino, Kind, Opening, Replacing};

/// How many exclusive creations may be waiting for their modes.
const CREATIONS: usize = 64;

/// A file whose mode is to come in a SETATTR.
pub struct Created {
    dir: Ino,
    name: String,
    ino: Ino,
}

fn optional<T: nfs3_types::xdr_codec::Pack + nfs3_types::xdr_codec::Unpack>(
    value: Nfs3Option<T>,
) -> Option<T> {
    if let Present(value) = value { Some(value) } else { None }
}

impl<'a> Procedure<'a> {
    /// Takes a name that is to be made, moved or removed from the arguments.
    fn own_name(&mut self) -> Result<(Ino, &'a str), Failure> {
        match self.name()? {
            (_, "." | "..") => Err(Failure::Status(NFS3ERR_INVAL)),
            name => Ok(name),
        }
    }

    /// The same for a name that must be new. A kernel would have looked, but a client need not.
    fn new_name(&mut self) -> Result<(Ino, &'a str), Failure> {
        let (dir, name) = self.own_name()?;
        match self.vfs.find(dir, name) {
            Ok(_) => Err(Failure::Status(NFS3ERR_EXIST)),
            Err(_) => Ok((dir, name)),
        }
    }

    /// The results of all the procedures that make something.
    fn made(&self, ino: Ino) -> Results {
        let obj = Present(self.export.handle(ino));
        done(&CREATE3resok {
            obj,
            obj_attributes: self.attributes(ino),
            dir_wcc: wcc_data::default(),
        })
    }

    fn truncate(&self, ino: Ino, size: u64) -> Result<(), Error> {
        self.export.attributes.before_write(&self.vfs, ino);
        let truncated = self.export.transport.streams().truncate(&self.vfs, ino, size);
        self.export.attributes.note_written(ino);
        truncated
    }

    /// Modes, owners and times are accepted and not stored.
    pub fn setattr(&mut self) -> Results {
        let (ino, wanted) = (self.ino()?, self.arguments.fixed::<sattr3>()?);
        if let Present(time) = self.arguments.fixed::<sattrguard3>()?
            && time != self.export.fattr(&self.attr(ino)?).ctime
        {
            return Err(Failure::Status(NFS3ERR_NOT_SYNC));
        }
        if let Present(mode) = wanted.mode {
            let created = self.export.created.lock().extract_if(.., |own| own.ino == ino).next();
            created
                .map(|own| self.vfs.check_late_mode(own.dir, &own.name, ino, mode))
                .transpose()?;
            self.vfs.note_mode_set(ino);
        }
        let is_empty =
            || self.attr(ino).is_ok_and(|attr| attr.kind == Kind::File && attr.size == 0);
        match (wanted.size, wanted.atime, wanted.mtime) {
            (Present(size), ..) => self.truncate(ino, size)?,
            // This is all that Linux's client sends to truncate a file that it knows to be empty.
            (Absent, set_atime::DONT_CHANGE, set_mtime::SET_TO_SERVER_TIME) if is_empty() => {
                self.truncate(ino, 0)?
            }
            (.., set_mtime::SET_TO_CLIENT_TIME(_)) => self.vfs.note_times_set(ino),
            _ => {}
        }
        let after = Present(self.export.fattr(&self.attr(ino)?));
        done(&wcc_data { before: Absent, after })
    }

    /// The reply has no attributes at all, since Linux's client would make up those from before.
    pub fn write(&mut self) -> Results {
        let (ino, offset) = (self.ino()?, self.arguments.fixed()?);
        let (count, _) = (self.arguments.fixed::<u32>()?, self.arguments.fixed::<stable_how>()?);
        let data = self.arguments.bytes()?.get(..count as usize).ok_or(Failure::Garbage)?;
        if !data.is_empty() {
            let told = self.export.attributes.before_write(&self.vfs, ino);
            let written = self.export.transport.streams().write(
                &self.vfs,
                ino,
                Some(offset),
                data,
                &told,
                Saving::AtEachWrite,
            );
            self.export.attributes.note_written(ino);
            written?;
        }
        let (committed, verf) = (stable_how::FILE_SYNC, writeverf3(self.export.run));
        done(&WRITE3resok { file_wcc: wcc_data::default(), count, committed, verf })
    }

    /// Every write is stable already.
    pub fn commit(&mut self) -> Results {
        self.ino()?;
        done(&COMMIT3resok { file_wcc: wcc_data::default(), verf: writeverf3(self.export.run) })
    }

    pub fn create(&mut self) -> Results {
        let (dir, name) = self.own_name()?;
        let (is_exclusive, wanted) = match self.arguments.fixed()? {
            createhow3::UNCHECKED(wanted) => (false, wanted),
            createhow3::GUARDED(wanted) => (true, wanted),
            createhow3::EXCLUSIVE(_) => (true, sattr3::default()),
        };
        match self.vfs.find(dir, name) {
            Ok(_) if is_exclusive => return Err(Failure::Status(NFS3ERR_EXIST)),
            Ok(ino) => {
                optional(wanted.size).map(|size| self.truncate(ino, size)).transpose()?;
                return self.made(ino);
            }
            Err(_) => {}
        }
        let mode = optional(wanted.mode).map(|mode| mode & 0o777);
        let opening =
            Opening { reads: true, writes: true, is_exclusive, mode, ..Opening::default() };
        let (entry, fh) = crate::vfs::Request::create(&self.vfs, dir, name, opening)?;
        let ino = entry.attr.ino;
        self.export.transport.streams().created(&self.vfs, ino, fh)?;
        if is_exclusive && mode.is_none() {
            let mut created = self.export.created.lock();
            created.insert(0, Created { dir, name: name.into(), ino });
            created.truncate(CREATIONS);
        }
        self.made(ino)
    }

    pub fn mkdir(&mut self) -> Results {
        let ((dir, name), wanted) = (self.own_name()?, self.arguments.fixed::<sattr3>()?);
        let mode = optional(wanted.mode).unwrap_or(0o777);
        self.made(self.vfs.mkdir(dir, name, mode, self.export.umask)?.attr.ino)
    }

    pub fn symlink(&mut self) -> Results {
        let ((dir, name), _) = (self.new_name()?, self.arguments.fixed::<sattr3>()?);
        let target = String::from_utf8_lossy(self.arguments.bytes()?);
        self.made(self.vfs.symlink(dir, name, &target)?.attr.ino)
    }

    /// A hard link or a device.
    pub fn make_special(&mut self) -> Results {
        let (dir, name) = self.own_name()?;
        Err(self.vfs.refuse_special(dir, name).into())
    }

    fn is_folder(&self, (dir, name): (Ino, &str)) -> Result<bool, Error> {
        self.vfs.is_folder(self.vfs.find(dir, name)?)
    }

    pub fn remove(&mut self) -> Results {
        let (dir, name) = self.own_name()?;
        if self.is_folder((dir, name))? {
            return Err(Error::IsAFolder.into());
        }
        self.vfs.unlink(dir, name)?;
        done(&wcc_data::default())
    }

    pub fn rmdir(&mut self) -> Results {
        let (dir, name) = self.own_name()?;
        if !self.is_folder((dir, name))? {
            return Err(Error::NotAFolder.into());
        }
        self.vfs.rmdir(dir, name)?;
        done(&wcc_data::default())
    }

    pub fn rename(&mut self) -> Results {
        let (from, to) = (self.own_name()?, self.own_name()?);
        match (self.is_folder(from)?, self.is_folder(to)) {
            (true, Ok(false)) => return Err(Error::NotAFolder.into()),
            (false, Ok(true)) => return Err(Error::IsAFolder.into()),
            _ if from == to => {}
            _ => self.vfs.rename(from, to, Replacing::Allowed)?,
        }
        done(&RENAME3resok { fromdir_wcc: wcc_data::default(), todir_wcc: wcc_data::default() })
    }
}
