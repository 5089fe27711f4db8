//! Between a title and the name of its folder.

use super::table::breaks_lines;
use crate::document::text::{cut, nfc};

pub const MAX_BYTES: usize = 255;
const CUT_BYTES: usize = 120;
/// Stands for `/` in a name.
const DIVISION_SLASH: &str = "\u{2215}";

/// Finder shows a folder with one of these extensions as a single file.
const PACKAGE_EXTENSIONS: [&str; 31] = [
    "action",
    "app",
    "appex",
    "band",
    "bundle",
    "docset",
    "dsym",
    "framework",
    "kext",
    "key",
    "logicx",
    "mdimporter",
    "mindnode",
    "mindnodestyle",
    "mpkg",
    "numbers",
    "pages",
    "photoslibrary",
    "pkg",
    "playground",
    "plugin",
    "prefpane",
    "qlgenerator",
    "rtfd",
    "saver",
    "scptd",
    "workflow",
    "xcarchive",
    "xcodeproj",
    "xcworkspace",
    "xpc",
];

/// `text` on one line and without a slash, for use in a name.
pub fn cleaned(text: &str) -> String {
    nfc(text).replace("\r\n", " ").replace(breaks_lines, " ").trim().replace('/', DIVISION_SLASH)
}

pub fn from_title(title: &str) -> String {
    let mut name = cleaned(title);
    if name.is_empty() {
        return "untitled".into();
    }
    if name.starts_with('.') {
        name.insert(0, '_');
    }
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    if PACKAGE_EXTENSIONS.iter().any(|known| known.eq_ignore_ascii_case(extension)) {
        name.push('_');
    }
    fitted(name, MAX_BYTES)
}

/// The title that a name given to `mkdir` or `mv` stands for.
pub fn to_title(name: &str) -> String {
    nfc(name).replace(DIVISION_SLASH, "/")
}

/// The name if it has at most `room` bytes, and otherwise its start and an ellipsis.
pub fn fitted(name: String, room: usize) -> String {
    if name.len() <= room {
        name
    } else {
        format!("{}…", cut(&name, CUT_BYTES.min(room - "…".len())))
    }
}

/// The name for one that lost its own to another.
pub fn with_id(name: &str, id: &str) -> String {
    format!("{}~{id}", fitted(name.into(), MAX_BYTES - 1 - id.len()))
}

/// Whether a node with this title could be listed under the name, in this map or the one it is copied from.
pub fn suits(name: &str, title: &str) -> bool {
    let own = from_title(title);
    let id = name.rsplit_once('~').map(|(_, id)| id);
    let is_id = |id: &&str| id.split('-').next().is_some_and(crate::document::NodeId::is_short);
    name == own
        || to_title(name) == title
        || id.filter(is_id).is_some_and(|id| with_id(&own, id) == name)
}
