//! The procedures that change nothing.

use nfs3_types::nfs3::{Nfs3Option::None as Absent, Nfs3Option::Some as Present, nfsstat3::*, *};
use nfs3_types::xdr_codec::{BoundedList, List, Opaque, Pack};

use super::procedures::{Failure, Procedure, Results, done};
use crate::vfs::{Error, Ino, Kind, Listed, MAX_WRITE};

/// What a reply to a listing has beside its entries.
const AROUND_ENTRIES: usize = 128;
const BLOCK: u32 = 4096;

/// An entry of a listing.
struct Row {
    name: Vec<u8>,
    cookie: u64,
    ino: Ino,
}

impl Procedure<'_> {
    pub fn getattr(&mut self) -> Results {
        let ino = self.ino()?;
        done(&self.export.fattr(&self.attr(ino)?))
    }

    pub fn lookup(&mut self) -> Results {
        let (dir, name) = self.name()?;
        let ino = match name {
            "." => dir,
            ".." => self.vfs.parent(dir)?,
            name => self.vfs.find(dir, name)?,
        };
        let obj_attributes = Present(self.export.fattr(&self.attr(ino)?));
        let object = self.export.handle(ino);
        done(&LOOKUP3resok { object, obj_attributes, dir_attributes: self.attributes(dir) })
    }

    /// This is the nearest that NFSv3 has to an `open`.
    pub fn access(&mut self) -> Results {
        let (ino, asked) = (self.ino()?, self.arguments.fixed::<u32>()?);
        self.export.transport.streams().note_open(&self.vfs, ino);
        self.vfs.begin_reading(ino);
        let attr = self.attr(ino)?;
        // A change is refused when it comes, with its own errno and a line in `errors`.
        let granted =
            if attr.kind == Kind::File { !(ACCESS3_EXECUTE | ACCESS3_LOOKUP) } else { !0 };
        done(&ACCESS3resok {
            obj_attributes: Present(self.export.fattr(&attr)),
            access: asked & granted,
        })
    }

    pub fn readlink(&mut self) -> Results {
        let ino = self.ino()?;
        if self.attr(ino)?.kind != Kind::Link {
            return Err(Failure::Status(NFS3ERR_INVAL));
        }
        let data = self.vfs.readlink(ino)?.into_bytes().into();
        done(&READLINK3resok { symlink_attributes: self.attributes(ino), data })
    }

    pub fn read(&mut self) -> Results {
        let (ino, offset, count) = (self.ino()?, self.arguments.fixed()?, self.arguments.fixed()?);
        let rendering = self.export.attributes.for_read(&self.vfs, ino, offset, count)?;
        let bytes = rendering.bytes().ok_or(Error::IsAFolder)?;
        let rest =
            usize::try_from(offset).ok().and_then(|start| bytes.get(start..)).unwrap_or_default();
        let data = &rest[..rest.len().min(count as usize).min(MAX_WRITE)];
        done(&READ3resok {
            file_attributes: Present(self.export.fattr(&rendering.attr)),
            count: data.len() as u32,
            eof: data.len() == rest.len(),
            data: Opaque::borrowed(data),
        })
    }

    pub fn readdir(&mut self) -> Results {
        let (dir, after) = (self.ino()?, self.arguments.fixed()?);
        let (cookieverf, room) = (self.arguments.fixed()?, self.arguments.fixed()?);
        let entry = |Row { name, cookie, ino }| entry3 { fileid: ino.0, name: name.into(), cookie };
        let (entries, eof) = self.list(dir, after, room, entry)?;
        let reply = dirlist3 { entries, eof };
        done(&READDIR3resok { dir_attributes: self.attributes(dir), cookieverf, reply })
    }

    pub fn readdirplus(&mut self) -> Results {
        let (dir, after) = (self.ino()?, self.arguments.fixed()?);
        let (cookieverf, _) = (self.arguments.fixed()?, self.arguments.fixed::<u32>()?);
        let room = self.arguments.fixed()?;
        let entry = |Row { name, cookie, ino }| {
            // A listing makes no view just to tell its size.
            let name_attributes =
                if self.vfs.is_made_on_demand(ino) { Absent } else { self.attributes(ino) };
            let name_handle =
                if name_attributes.is_some() { Present(self.export.handle(ino)) } else { Absent };
            entryplus3 { fileid: ino.0, name: name.into(), cookie, name_attributes, name_handle }
        };
        let (entries, eof) = self.list(dir, after, room, entry)?;
        let reply = dirlistplus3 { entries, eof };
        done(&READDIRPLUS3resok { dir_attributes: self.attributes(dir), cookieverf, reply })
    }

    /// The entries after a cookie that fit into a reply of `room` bytes, and whether those are all.
    fn list<T: Pack>(
        &self,
        dir: Ino,
        after: u64,
        room: u32,
        entry: impl Fn(Row) -> T,
    ) -> Result<(List<T>, bool), Failure> {
        /// No entry is shorter.
        const LEAST: usize = 28;
        let (room, mut rows) = ((room as usize).min(MAX_WRITE), Vec::new());
        self.vfs.readdir(dir, after, |Listed { name, cookie, entry }| {
            rows.push(Row { name: name.into(), cookie, ino: entry.attr.ino });
            rows.len() > room / LEAST
        })?;
        let mut entries = BoundedList::new(room.saturating_sub(AROUND_ENTRIES));
        let is_all = rows.into_iter().all(|row| entries.try_push(entry(row)).is_ok());
        match entries.into_inner() {
            none if none.is_empty() && !is_all => Err(Failure::Status(NFS3ERR_TOOSMALL)),
            entries => Ok((entries, is_all)),
        }
    }

    pub fn fsstat(&mut self) -> Results {
        let (ino, space) = (self.ino()?, self.vfs.vfs.library().space().map_err(Error::from)?);
        let [tfiles, ffiles] = [space.total, space.free].map(|bytes| bytes / u64::from(BLOCK));
        done(&FSSTAT3resok {
            obj_attributes: self.attributes(ino),
            tbytes: space.total,
            fbytes: space.free,
            abytes: space.free,
            tfiles,
            ffiles,
            afiles: ffiles,
            invarsec: 0,
        })
    }

    pub fn fsinfo(&mut self) -> Results {
        let (ino, most) = (self.ino()?, MAX_WRITE as u32);
        done(&FSINFO3resok {
            obj_attributes: self.attributes(ino),
            rtmax: most,
            rtpref: most,
            rtmult: BLOCK,
            wtmax: most,
            wtpref: most,
            wtmult: BLOCK,
            dtpref: 8 * BLOCK,
            maxfilesize: i64::MAX as u64,
            time_delta: nfstime3 { seconds: 0, nseconds: 1 },
            properties: FSF3_SYMLINK | FSF3_HOMOGENEOUS | FSF3_CANSETTIME,
        })
    }

    pub fn pathconf(&mut self) -> Results {
        let ino = self.ino()?;
        done(&PATHCONF3resok {
            obj_attributes: self.attributes(ino),
            linkmax: 1,
            name_max: 255,
            no_trunc: true,
            chown_restricted: true,
            case_insensitive: false,
            case_preserving: true,
        })
    }
}
