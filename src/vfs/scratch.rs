//! Scratch files: what editors and Finder put beside the real ones. They live in memory only.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::inode::Inode;
use super::op::Op;
use super::overlay::Extra;
use super::{Error, Ino, Result};
use crate::views::names::has_image_extension;

/// Room for the temporary copy of the largest image, and as much again.
const MAX_BYTES: usize = 2 * crate::document::limits::IMAGE_BYTES;
const MAX_ENTRIES: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    /// On its way to being renamed over a real file. If it stays, an edit is at stake.
    Temporary,
    /// An editor's, for as long as that runs.
    Swap,
    /// An old value, which the map or its history has too. It is not listed.
    Backup,
    /// Finder's notes on a folder or a file.
    Metadata,
}

/// The first that matches a whole name decides. `docs/semantics.md` lists them for users.
const FILES: [(Class, &str); 4] = [
    (Class::Metadata, r"\._.*|\.DS_Store"),
    (Class::Swap, r"\..+\.(s[uvw][a-z]|kate-swp|un~)|\.#.+|#.+#|\.nfs\..+|\.fuse_hidden.+"),
    (Class::Backup, r".+~|.+___jb_old___|(text|note|task|tags|map\.md)(\.bak|\.orig|\.old|-e|-E)"),
    (
        Class::Temporary,
        concat!(
            r".+\.te?mp([.-].+|[0-9a-f]+|\w{6})?|.+___jb_tmp___|.+\.sb-[0-9a-f]{8}-\w{6}|.+\.vsctmp",
            r"|sed\w{6}|\.!\d+!.+|tmp\w{8}(\.\w+)?|tmp[.-]\w{6,}|\.tmp[.-].+|\.tmp\w*|\.goutputstream-\w+|\.dat\.nosync.+",
            r"|\.(text|note|task|tags|map\.(md|svg)|.+\.(png|jpe?g|pdf))[._-]?\w+",
            r"|(text|note|task|tags|map\.md)\.(new|save|part|\d+|\w*[0-9A-Z]\w{3,}|\w{3,}[0-9A-Z]\w*)",
        ),
    ),
];
const FOLDERS: &str = r".+\.sb-[0-9a-f]{8}-\w{6}|\(A Document Being Saved By .+\)";
/// Emacs's lock, and what `ln -sf` and rsync make before renaming it over a link.
const LINKS: &str = r"\.#.+|Cu[0-9A-Za-z]{6}|\..+\.\w{6}";

fn whole(pattern: &str) -> Option<Regex> {
    Regex::new(&format!("^(?:{pattern})$")).ok()
}

fn matches(regex: &Option<Regex>, name: &str) -> bool {
    regex.as_ref().is_some_and(|regex| regex.is_match(name))
}

/// `is_mkstemp` says that the file is being created as `mkstemp` does it.
pub fn file_class(name: &str, is_mkstemp: bool) -> Option<Class> {
    static PATTERNS: LazyLock<[(Class, Option<Regex>); 4]> =
        LazyLock::new(|| FILES.map(|(class, pattern)| (class, whole(pattern))));
    // Vim tries whether it can create 4913, or else 5036, and so on.
    let is_vim_probe =
        name.parse::<u32>().is_ok_and(|number| number >= 4913 && (number - 4913) % 123 == 0);
    // Perl's names are eight random letters and digits.
    let is_mixed = name.bytes().skip(1).any(|b| b.is_ascii_uppercase())
        && name.bytes().any(|b| b.is_ascii_lowercase());
    let is_perls = name.len() == 8 && name.bytes().all(|b| b.is_ascii_alphanumeric()) && is_mixed;
    // Now and then random letters look like a word, and the save must work all the same.
    let is_random = is_mkstemp
        && name.bytes().rev().take_while(|b| b.is_ascii_alphanumeric() || *b == b'_').count() >= 6;
    let listed = PATTERNS.iter().find(|(_, regex)| matches(regex, name)).map(|(class, _)| *class);
    // Screenshots and plots often have such names, and whoever copies one in means to attach it.
    let is_image = has_image_extension(name) && !name.starts_with('.') && !is_mkstemp;
    listed
        .or((is_vim_probe || is_perls || is_random).then_some(Class::Temporary))
        .filter(|_| !is_image)
}

pub fn is_folder(name: &str) -> bool {
    static PATTERN: LazyLock<Option<Regex>> = LazyLock::new(|| whole(FOLDERS));
    matches(&PATTERN, name)
}

/// A word such as `Customer` is a label, though `ln` could have made it up.
pub fn is_link(name: &str, folder_has_links: bool) -> bool {
    static PATTERN: LazyLock<Option<Regex>> = LazyLock::new(|| whole(LINKS));
    let is_word = name.bytes().skip(1).all(|b| b.is_ascii_lowercase());
    matches(&PATTERN, name) && (name.starts_with('.') || folder_has_links && !is_word)
}

impl Op<'_> {
    /// Makes sure of room for more bytes and one more entry, at the cost of Finder's oldest notes.
    pub fn make_scratch_room(&mut self, bytes: usize) -> Result<()> {
        loop {
            let scratch = || {
                self.state
                    .files
                    .iter()
                    .filter_map(|(ino, file)| Some((*ino, file, file.scratch.as_ref()?)))
            };
            let used: usize = scratch()
                .map(|(_, file, _)| file.buffer.as_ref().map_or(0, |buffer| buffer.bytes.len()))
                .sum();
            if used.saturating_add(bytes) <= MAX_BYTES && scratch().count() < MAX_ENTRIES {
                return Ok(());
            }
            let spare = scratch().filter(|(ino, _, scratch)| {
                scratch.class == Class::Metadata && !self.state.handles.is_open(*ino)
            });
            let (ino, name) = spare
                .min_by_key(|(ino, ..)| *ino)
                .map(|(ino, file, _)| (ino, file.name.clone()))
                .ok_or(Error::ScratchFull)?;
            if let Some(dir) = self.state.inodes.get(ino).and_then(Inode::holder) {
                self.take_extra(dir, &name);
            }
            self.drop_file(ino);
        }
    }

    /// Drops a scratch entry that no one removed. If it may hold an edit, that is kept and reported.
    pub fn abandon_scratch(&mut self, dir: Ino, name: &str, ino: Ino) {
        if let Ok(Inode::ScratchFolder { .. }) = self.state.inode(ino) {
            self.clear_overlay(ino);
        }
        let file = self.state.files.get(&ino);
        let is_at_stake = file
            .and_then(|file| file.scratch.as_ref())
            .is_some_and(|scratch| scratch.is_at_stake());
        if let Some(bytes) = file
            .and_then(|file| file.buffer.as_ref())
            .filter(|_| is_at_stake)
            .map(|buffer| buffer.bytes.clone())
        {
            self.keep_lost(dir, Some(name), &bytes, &Error::StrayFile(name.into()));
        }
        self.drop_file(ino);
    }

    pub fn add_scratch(&mut self, dir: Ino, name: &str, ino: Ino, class: Class) {
        let file = self.state.files.entry(ino).or_default();
        file.name = name.into();
        file.scratch =
            Some(Scratch { class, is_written: false, is_copy: false, target: String::new() });
        self.set_extra(dir, name, Extra::Scratch { ino });
        self.state.modified.insert(ino, self.now);
    }
}

pub struct Scratch {
    pub class: Class,
    /// Whether it holds anything but the value of a file that was renamed to it.
    pub is_written: bool,
    /// It stands in for `map.md` or `map.svg` in a map that is being copied, whose nodes follow.
    pub is_copy: bool,
    /// Of a symlink.
    pub target: String,
}

impl Scratch {
    fn is_at_stake(&self) -> bool {
        self.is_written && !self.is_copy && matches!(self.class, Class::Temporary | Class::Swap)
    }
}
