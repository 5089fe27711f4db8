//! The server, through calls as they are on the wire.

mod apple;
mod racing;
mod steadiness;
mod wire;

use std::sync::atomic::AtomicU32;
use std::time::{Duration, Instant, SystemTime};

use nfs3_types::nfs3::{NFS_PROGRAM::*, nfsstat3::*, *};
use nfs3_types::xdr_codec::{Opaque, Unpack};
use parking_lot::Mutex;

use super::rpc::{packed, words};
use super::*;
use crate::fixture;
use crate::library::{Clock, Library, Policy, Settings};
use crate::vfs::{Caller, Habits, Ino, Mounted, Paths, Vfs};

const NOTE: &str = "M/Main/B/note";

/// An export of a library with the map `M`, and a clock that moves only when told.
struct Rig {
    export: Export,
    elapsed: Arc<Mutex<Duration>>,
    xid: AtomicU32,
    folder: tempfile::TempDir,
}

type Reply<T> = Result<T, nfsstat3>;

fn counted(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    packed(&Opaque::borrowed(bytes.as_ref()))
}

fn record(xid: u32, procedure: NFS_PROGRAM, arguments: &[u8]) -> Vec<u8> {
    [&words(&[xid, 0, 2, PROGRAM, 3, procedure as u32, 0, 0, 0, 0]), arguments].concat()
}

/// The results in the record of a reply that has accepted its call.
fn results<T: Unpack>(reply: &[u8]) -> Reply<T> {
    assert_eq!(reply[8..28], words(&[1, 0, 0, 0, 0]));
    let mut rest = &reply[28..];
    match nfsstat3::unpack(&mut rest).unwrap().0 {
        NFS3_OK => Ok(T::unpack(&mut rest).unwrap().0).inspect(|_| assert!(rest.is_empty())),
        status => Err(status),
    }
}

fn with_mode(mode: u32) -> sattr3 {
    sattr3 { mode: Nfs3Option::Some(mode), ..sattr3::default() }
}

impl Rig {
    fn new() -> Self {
        let folder = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir()).unwrap();
        let package = folder.path().join("library/M.mindnode");
        fixture::write(&package, fixture::Kind::Folder, fixture::sample(9));
        let elapsed = Arc::default();
        let vfs = Self::tree(folder.path(), &elapsed, Habits::NFS);
        let export = Export::new(Arc::new(Transport::new(Arc::new(vfs))));
        Self { export, elapsed, xid: AtomicU32::new(1), folder }
    }

    fn tree(folder: &Path, elapsed: &Arc<Mutex<Duration>>, habits: Habits) -> Vfs {
        let (start, elapsed) = ((SystemTime::now(), Instant::now()), elapsed.clone());
        let clock = Clock::new(move || {
            let elapsed = *elapsed.lock();
            (start.0 + elapsed, start.1 + elapsed)
        });
        let (root, state) = (folder.join("library"), folder.join("state"));
        let settings =
            Settings { root, state, policy: Policy::ReadWrite, history_cap: 1 << 30, clock };
        let mounted = Mounted { paths: Vec::new(), description: String::new(), habits };
        Vfs::new(Library::open(settings).unwrap(), mounted)
    }

    /// Runs `work` as another process would.
    fn outside<T>(&self, work: impl FnOnce(Paths<'_>) -> T) -> T {
        work(Paths(
            Self::tree(self.folder.path(), &self.elapsed, Habits::LINUX).request(Caller::command()),
        ))
    }

    fn stored(&self, path: &str) -> String {
        String::from_utf8(self.outside(|paths| paths.read(path)).unwrap()).unwrap()
    }

    fn wait(&self, seconds: f64) {
        *self.elapsed.lock() += Duration::from_secs_f64(seconds);
        let transport = &self.export.transport;
        transport.tick().into_iter().for_each(|ino| transport.save_overdue(ino));
    }

    fn call<T: Unpack>(&self, procedure: NFS_PROGRAM, arguments: &[Vec<u8>]) -> Reply<T> {
        let xid = self.xid.fetch_add(1, Ordering::Relaxed);
        results(&self.export.answer(&record(xid, procedure, &arguments.concat())))
    }

    /// The file handle of a path, as it is in a call.
    fn find(&self, path: &str) -> Reply<Vec<u8>> {
        let root = packed(&self.export.handle(Ino::ROOT));
        path.split('/').filter(|name| !name.is_empty()).try_fold(root, |dir, name| {
            Ok(packed(&self.call::<LOOKUP3resok>(NFSPROC3_LOOKUP, &[dir, counted(name)])?.object))
        })
    }

    fn at(&self, path: &str) -> Vec<u8> {
        self.find(path).unwrap()
    }

    /// The folder and the last name of a path, as they are in a call.
    fn name(&self, path: &str) -> Vec<u8> {
        let (dir, name) = path.rsplit_once('/').unwrap_or(("", path));
        [self.at(dir), counted(name)].concat()
    }

    fn attr(&self, file: &[u8]) -> fattr3 {
        self.call(NFSPROC3_GETATTR, &[file.into()]).unwrap()
    }

    fn set(&self, file: &[u8], wanted: sattr3) -> Reply<()> {
        self.call::<wcc_data>(NFSPROC3_SETATTR, &[file.into(), packed(&wanted), words(&[0])])
            .map(drop)
    }

    fn truncate(&self, file: &[u8], size: u64) {
        self.set(file, sattr3 { size: Nfs3Option::Some(size), ..sattr3::default() }).unwrap();
    }

    fn write(&self, file: &[u8], offset: usize, data: impl AsRef<[u8]>) -> Reply<()> {
        let how = [packed(&(offset as u64)), words(&[data.as_ref().len() as u32, 2])].concat();
        let written: WRITE3resok = self.call(NFSPROC3_WRITE, &[file.into(), how, counted(data)])?;
        assert!(written.file_wcc.before.is_none() && written.committed == stable_how::FILE_SYNC);
        Ok(())
    }

    /// As `echo` and `>` arrive.
    fn put(&self, path: &str, data: impl AsRef<[u8]>) -> Reply<()> {
        let file = self.at(path);
        self.truncate(&file, 0);
        self.write(&file, 0, data)
    }

    fn read_part(&self, file: &[u8], offset: u64, count: u64) -> String {
        let read = self.call::<READ3resok<'_>>(
            NFSPROC3_READ,
            &[file.into(), packed(&offset), words(&[count as u32])],
        );
        String::from_utf8(read.unwrap().data.to_vec()).unwrap()
    }

    /// As a client reads: as much as the size says.
    fn read(&self, path: &str) -> String {
        let file = self.at(path);
        self.call::<ACCESS3resok>(NFSPROC3_ACCESS, &[file.clone(), words(&[ACCESS3_READ])])
            .unwrap();
        self.read_part(&file, 0, self.attr(&file).size)
    }

    fn create(&self, path: &str, how: createhow3) -> Reply<Vec<u8>> {
        let created: CREATE3resok = self.call(NFSPROC3_CREATE, &[self.name(path), packed(&how)])?;
        Ok(packed(&created.obj.unwrap()))
    }

    fn mkdir(&self, path: &str) -> Reply<()> {
        self.call::<MKDIR3resok>(NFSPROC3_MKDIR, &[self.name(path), packed(&with_mode(0o755))])
            .map(drop)
    }

    fn rename(&self, from: &str, to: &str) -> Reply<()> {
        self.call::<RENAME3resok>(NFSPROC3_RENAME, &[self.name(from), self.name(to)]).map(drop)
    }

    /// As Claude Code saves, and gives the file's handle.
    fn save_by_rename(&self, path: &str, data: &str) -> Vec<u8> {
        let temporary = format!("{path}.tmp.7.0a1b");
        let file = self.create(&temporary, createhow3::UNCHECKED(with_mode(0o644))).unwrap();
        self.write(&file, 0, data).and(self.rename(&temporary, path)).unwrap();
        file
    }
}
