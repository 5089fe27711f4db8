//! `.mindfs/errors`: an errno cannot say why, or what to do instead.

use std::collections::VecDeque;

use jiff::Timestamp;

use super::inode::{Inode, Part, Role};
use super::op::Op;
use super::{Error, Ino, control};
use crate::views::names;
use crate::views::table::row;

const SHOWN: usize = 50;
/// Enough that a storm of refusals in one folder leaves those of another to be read.
const KEPT: usize = 1000;

struct Refusal {
    /// From the root of the tree.
    path: String,
    time: Timestamp,
    cause: String,
    hint: String,
}

#[derive(Default)]
pub struct Refusals(VecDeque<Refusal>);

impl Refusals {
    pub fn push(&mut self, path: String, time: Timestamp, cause: String, hint: String) {
        log::info!("{path}: {cause}");
        self.0.push_back(Refusal { path, time, cause, hint });
        self.0.drain(..self.0.len().saturating_sub(KEPT));
    }

    /// For a state of affairs, which would otherwise be reported at every look.
    pub fn push_once(&mut self, path: String, time: Timestamp, cause: String, hint: String) {
        if !self.0.iter().any(|known| known.path == path && known.cause == cause) {
            self.push(path, time, cause, hint);
        }
    }

    /// The latest refusals at or below a folder, oldest first.
    pub fn render(&self, folder: &str) -> String {
        let line = |Refusal { path, time, cause, hint }: &Refusal| {
            let relative = if path == folder {
                "."
            } else if folder.is_empty() {
                path
            } else {
                path.strip_prefix(folder)?.strip_prefix('/')?
            };
            Some(row(&[relative, &format!("{time:.0}"), cause, hint]))
        };
        let lines: Vec<_> = self.0.iter().rev().filter_map(line).take(SHOWN).collect();
        lines.into_iter().rev().collect()
    }
}

impl Op<'_> {
    pub fn report(&mut self, ino: Ino, name: Option<&str>, error: &Error) {
        let path = self.path_of(ino, name);
        self.state.refusals.push(
            path,
            self.vfs.library.clock().timestamp(),
            error.to_string(),
            error.advice().hint.into(),
        );
    }

    /// Reports content that was accepted and could not be saved, and puts it in `lost+found/`.
    pub fn keep_lost(&mut self, ino: Ino, name: Option<&str>, bytes: &[u8], error: &Error) {
        let (library, path) = (&self.vfs.library, self.path_of(ino, name));
        let outcome = match self.unlocked(|| library.keep_lost(&path, bytes)) {
            Ok(kept) => format!("what was written is in {}", kept.display()),
            Err(failure) => format!("what was written could not be kept either ({failure})"),
        };
        log::warn!("{path}: {error}; {outcome}");
        self.state.refusals.push(
            path,
            library.clock().timestamp(),
            format!("{error}; {outcome}"),
            error.advice().hint.into(),
        );
    }

    /// The path from the root of the tree, as far as it is still known.
    pub fn path_of(&mut self, mut ino: Ino, name: Option<&str>) -> String {
        let mut parts: Vec<String> = name.map(String::from).into_iter().collect();
        while ino != Ino::ROOT {
            let own_name = self
                .state
                .files
                .get(&ino)
                .map(|file| file.name.clone())
                .filter(|name| !name.is_empty());
            let Some(inode) = self.state.inodes.get(ino) else {
                parts.extend(self.state.files.get(&ino).map(|file| file.path_at_open.clone()));
                break;
            };
            let (part, above) = match inode {
                Inode::Folder { parent } | Inode::Map { parent } => {
                    let listed = self
                        .state
                        .folders
                        .get(&parent)
                        .and_then(|folder| folder.entries.iter().find(|(_, own)| *own == ino));
                    (listed.map(|(name, _)| name.clone()).or(own_name), parent)
                }
                Inode::Node { map, id } => {
                    let document = self.document(map).ok();
                    (
                        document.and_then(|document| {
                            Some(self.open_map(map).ok()?.names.path(&document, None, id))
                        }),
                        map,
                    )
                }
                Inode::Control { about, part: Part::Top } => (Some(control::NAME.into()), about),
                Inode::Control { about, part } => {
                    (Some(format!("{}/{}", control::NAME, part.name())), about)
                }
                Inode::File { dir, role: Role::Field(field) } => (Some(field.name().into()), dir),
                Inode::File { dir, role: Role::Outline } => (Some(names::OUTLINE.into()), dir),
                Inode::File { dir, role: Role::View(view) } => (Some(view.name().into()), dir),
                Inode::File { dir, .. }
                | Inode::Link { dir, .. }
                | Inode::ScratchFolder { dir } => (own_name, dir),
            };
            parts.extend(part);
            ino = above;
        }
        parts.reverse();
        parts.join("/")
    }
}
