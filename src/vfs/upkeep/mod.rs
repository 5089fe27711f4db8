//! What happens as time passes: outside changes are noticed, and short-lived things end.

pub mod evict;
pub mod expire;
pub mod poll;

use super::attr::Ino;
use super::error::{Error, Result};
use super::ops::file;
use super::ops::files::Files;
use super::timing;
use super::tree::namespace::Namespace;
use super::tree::{invalidate, lookup};
use super::write::handles::Open;

pub fn tick(namespace: &Namespace, files: &Files) {
    // The kernel keeps nothing of a name's or a draft's tree.
    if namespace.above.is_none() {
        poll::look_in_passing(namespace);
    }
    evict::run(namespace, files);
    namespace.library.tend();
    expire::run(namespace, files, Some(namespace.now()));
}

/// Releases every handle. A value that was begun and not written is saved only for the `emptied`
/// files: any other has a writer who never got to write, and did not mean to leave it empty.
pub fn close(namespace: &Namespace, files: &Files, emptied: &[Ino]) {
    for (ino, open) in files.handles.all() {
        // A map that hangs must not keep the process from ending.
        let writer = || open.writer()?.try_lock_for(timing::BUSY_MAP);
        if let Some(mut writer) = writer().filter(|_| !emptied.contains(&ino)) {
            writer.cancel_begun();
        }
        match release(namespace, files, ino, &open) {
            Ok(()) | Err(Error::Reported(_) | Error::BadHandle | Error::Gone) => {}
            Err(error) => {
                let unsaved = writer().and_then(|writer| Some(writer.input()?.bytes().to_vec()));
                let path =
                    namespace.lock(&[], None).map(|mut tree| lookup::path_of(&mut tree, ino, None));
                namespace.keep_lost(path.unwrap_or_default(), &unsaved.unwrap_or_default(), &error);
            }
        }
    }
    expire::run(namespace, files, None);
}

fn release(namespace: &Namespace, files: &Files, ino: Ino, open: &Open) -> Result<()> {
    let mut tree = invalidate::enter(namespace, &[ino], Some(timing::BUSY_MAP))?;
    file::release(&mut tree, files, ino, open.fh())
}
