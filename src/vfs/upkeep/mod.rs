//! What happens as time passes: outside changes are noticed, and short-lived things end.

pub mod evict;
pub mod expire;
pub mod poll;

pub use expire::Overdue;

use super::ops::files::Files;
use super::timing;
use super::tree::namespace::Namespace;
use super::write::draft::Draft;

pub fn tick(namespace: &Namespace, files: &Files) -> Vec<Overdue> {
    poll::look_in_passing(namespace);
    evict::run(namespace, files);
    namespace.library.tend();
    expire::run(namespace, files, Some(namespace.now()))
}

pub fn close(namespace: &Namespace, files: &Files) {
    let mut open = Vec::new();
    for (ino, fh) in files.handles.find(|handle| handle.orphaned.is_none()) {
        // Its writer never got to write, and did not mean to leave it empty.
        let writer = files.handles.get(ino, fh).ok().and_then(|handle| handle.writer);
        if let Some(mut writer) =
            writer.as_ref().and_then(|writer| writer.try_lock_for(timing::BUSY_MAP))
            && matches!(writer.draft, Draft::Truncated { .. })
        {
            writer.draft = Draft::Clean(None);
        }
        open.push(Overdue::Release(ino, fh));
    }
    // A map that hangs must not keep the process from ending.
    let save = |overdue| expire::save(namespace, files, overdue, Some(timing::BUSY_MAP));
    open.into_iter().for_each(save);
    expire::run(namespace, files, None).into_iter().for_each(save);
}
