//! How back ends differ, and the names and modes by which programs are known.
//!
//! A guess about a program may change what is listed, or whether a name is refused.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::attr::FOLDER_MODE;
use crate::library::Process;
use crate::views::names::has_image_extension;

/// How a back end passes on what programs do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Habits {
    pub name: &'static str,
    /// A request says which process made it.
    pub names_callers: bool,
    /// It can be told in time that an answer is stale, and so may keep answers.
    pub takes_invalidation: bool,
    /// The mode of `mkdir` arrives with the umask applied.
    pub masks_modes: bool,
    /// The truncation of an `open` is a request of its own, which may name no handle.
    pub truncates_apart: bool,
    /// The flags of a `create` are not those that the program gave.
    pub rewrites_create_flags: bool,
    /// A plain rename onto an existing name arrives as an exchange.
    pub exchanges_on_rename: bool,
}

impl Habits {
    /// Whether `mkdir` was given the mode of a folder that is being copied. People pass 0777.
    pub fn is_copied_mode(self, mode: u32, umask: u32) -> bool {
        match mode & 0o777 {
            mode if self.masks_modes => mode == FOLDER_MODE && mode != 0o777 & !umask,
            mode => mode != 0o777,
        }
    }

    /// Whether a file is being created as `mkstemp` does it. `is_exclusive_rw` is what its flags say.
    pub fn is_mkstemp(self, name: &str, is_exclusive_rw: bool, mode: Option<u32>) -> bool {
        if !self.rewrites_create_flags {
            return is_exclusive_rw;
        }
        // Over NFS, the mode comes later. A copy of any private file has this one too.
        is_exclusive_rw && mode.is_none_or(|mode| mode == 0o600) && looks_made_up(name)
    }
}

/// Whether `mkstemp` may have made up the end of a name, unlike that of `README` or `id_ed25519`.
fn looks_made_up(name: &str) -> bool {
    static STEM: LazyLock<Regex> = LazyLock::new(|| whole(&format!(r"(\.|{SAVED}).+")));
    let tail = || name.bytes().rev().take(5);
    let is_word = tail().all(|b| b.is_ascii_lowercase()) || tail().all(|b| b.is_ascii_uppercase());
    let has_a_capital = name.bytes().skip(1).any(|b| b.is_ascii_uppercase());
    !is_word && (has_a_capital || STEM.is_match(name)) && !has_image_extension(name)
}

/// What a scratch entry is for, which decides how long it lives and whether it is listed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    /// On its way to being renamed over a real file.
    Temporary,
    /// An editor's, for as long as that runs.
    Swap,
    /// An old value.
    Backup,
    /// Finder's notes on a folder or a file.
    Metadata,
    /// The file that `tar` and `unzip` put where a link is to be.
    Placeholder,
    /// A link of a copy, whose target is still to come.
    WaitingLink,
    /// A link that went with its target, and that `rm -r` has yet to reach.
    DanglingLink,
}

/// The files that can be saved, which `FILE` stands for below.
const SAVED: &str = r"text|note|task|tags|(map|full|text|note)\.md|color|folded|due|assignee";

/// The first that matches a whole name decides. `docs/contributing/saving.md` lists them.
const FILES: [(Class, &str); 4] = [
    (Class::Metadata, r"\._.*|\.DS_Store"),
    (
        Class::Swap,
        r"\..+\.(s[uvw][a-z]|kate-swp|un~)|\.#.+|#.+#|\.nfs\..+|\.nfs[0-9a-f]+|\.fuse_hidden.+",
    ),
    (Class::Backup, r".+~|.+___jb_old___|(FILE)(\.bak|\.orig|\.old|-e|-E)"),
    (
        Class::Temporary,
        concat!(
            r".+\.te?mp([.-].+|[0-9a-f]+|\w{6})?|.+___jb_tmp___|.+\.sb-[0-9a-f]{8}-\w{6}|.+\.vsctmp",
            r"|sed\w{6}|\.!\d+!.+|tmp\w{8}(\.\w+)?|tmp[.-]\w{6,}|\.tmp[.-].+|\.tmp\w*|\.goutputstream-\w+|\.dat\.nosync.+",
            r"|\.(FILE|map\.svg|.+\.(png|jpe?g|pdf))[._-]?\w+",
            r"|(FILE)\.(new|save|part|\d+|\w*[0-9A-Z]\w{3,}|\w{3,}[0-9A-Z]\w*)",
            r"|\.?(FILE).*tmp",
        ),
    ),
];

#[expect(clippy::expect_used, reason = "the patterns are constants, and a test uses each")]
fn whole(pattern: &str) -> Regex {
    Regex::new(&format!("^(?:{pattern})$")).expect("a valid pattern")
}

/// `is_mkstemp` says that the file is being created as `mkstemp` does it.
pub fn scratch_file(name: &str, is_mkstemp: bool) -> Option<Class> {
    static PATTERNS: LazyLock<[(Class, Regex); 4]> = LazyLock::new(|| {
        FILES.map(|(class, pattern)| (class, whole(&pattern.replace("FILE", SAVED))))
    });
    // Vim tries whether it can create 4913, or else 5036, and so on.
    let is_vim_probe =
        name.parse::<u32>().is_ok_and(|number| number >= 4913 && (number - 4913) % 123 == 0);
    let is_random = is_mkstemp
        && name.bytes().rev().take_while(|b| b.is_ascii_alphanumeric() || *b == b'_').count() >= 6;
    let listed = PATTERNS.iter().find(|(_, regex)| regex.is_match(name)).map(|(class, _)| *class);
    // Screenshots and plots often have such names, and whoever copies one in means to attach it.
    let is_image = has_image_extension(name) && !name.starts_with('.') && !is_mkstemp;
    listed.or((is_vim_probe || is_random).then_some(Class::Temporary)).filter(|_| !is_image)
}

pub fn is_scratch_folder(name: &str) -> bool {
    static PATTERN: LazyLock<Regex> =
        LazyLock::new(|| whole(r".+\.sb-[0-9a-f]{8}-\w{6}|\(A Document Being Saved By .+\)"));
    PATTERN.is_match(name)
}

/// Emacs's lock, and what `ln -sf` and rsync make before renaming it over a link.
pub fn scratch_link(name: &str, folder_has_links: bool) -> Option<Class> {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| whole(r"Cu[0-9A-Za-z]{6}|\..+\.\w{6}"));
    if name.starts_with(".#") {
        return Some(Class::Swap);
    }
    // A word such as `Customer` is a label, though `ln` could have made it up.
    let is_word = name.bytes().skip(1).all(|b| b.is_ascii_lowercase());
    let is_temporary =
        PATTERN.is_match(name) && (name.starts_with('.') || folder_has_links && !is_word);
    is_temporary.then_some(Class::Temporary)
}

/// Vim and nano make their swap file, such as `.map.md.swp`, and then read the file. Others read first.
pub fn is_made_before_reading(swap: &str) -> bool {
    swap.rsplit_once('.').is_some_and(|(_, ending)| ending.len() == 3 && ending.starts_with('s'))
}

/// Whether it is the AppleDouble file in which macOS keeps another's attributes. The system
/// removes it with that file, and `rm -r` would then fail on a listed one.
pub fn goes_with_its_owner(name: &str) -> bool {
    name.starts_with("._")
}

/// Whether it is a name that no node has, and that Finder or a shell's prompt looks for everywhere.
pub fn is_probe(name: &str) -> bool {
    name.starts_with('.') || name == "Icon\r"
}

/// The most bytes that one request brings.
pub const MAX_WRITE: usize = 1 << 20;

/// Whether a write of this size is likely to have more after it: programs write in whole blocks,
/// and the kernel cuts a longer write where the last page that fits in a request ends.
pub fn is_piece(size: usize) -> bool {
    size.is_multiple_of(512) || (MAX_WRITE - 4095..MAX_WRITE).contains(&size)
}

/// Whether the program copies trees.
pub fn is_copier(process: &Process) -> bool {
    ["cp", "rsync", "tar", "gtar", "bsdtar", "unzip", "cpio"].contains(&&*process.program)
}

/// It makes folders with a plain mode, and then asks before it writes over a file that is there.
pub fn needs_empty_folders(process: &Process) -> bool {
    &*process.program == "unzip"
}

/// It makes one folder and puts nothing in it.
pub fn only_makes_folders(process: &Process) -> bool {
    ["mkdir", "mindfs"].contains(&&*process.program)
}

#[cfg(test)]
#[test]
fn names_are_classed_as_their_programs_mean_them() {
    let classes = [
        ".DS_Store",
        ".note.swp",
        "note~",
        "note.1.agent-tmp",
        "NextWeek",
        "note.txt",
        "tmpab12cd34.png",
    ];
    assert_eq!(
        classes.map(|name| scratch_file(name, false)),
        [
            Some(Class::Metadata),
            Some(Class::Swap),
            Some(Class::Backup),
            Some(Class::Temporary),
            None,
            None,
            None
        ]
    );
    assert_eq!(scratch_file("XXabCD12", true), Some(Class::Temporary));
    assert!(is_scratch_folder("note.sb-0a1b2c3d-AbC123"));
    assert_eq!(
        ["Customer", "CuXy12ab"].map(|name| scratch_link(name, true)),
        [None, Some(Class::Temporary)]
    );
}
