//! Which lines of each note a writer has seen, so that all of its processes know.
//!
//! The file has a line for each time that it saw a note: the node's key, and a hash of each of the
//! note's lines. A node's last line counts.

use std::collections::HashMap;
use std::fmt::Write;
use std::fs;
use std::path::PathBuf;

use super::error::{Doing, if_there};
use super::{Digest, Key, Lock, Result, StateFolder, files};

const FOLDER: &str = "seen";
/// Each time that the file grows by this much, the lines that no longer count are dropped.
const TIDY_BYTES: u64 = 1 << 20;

/// A hash of each line of a note.
pub type LineHashes = Vec<u32>;

pub struct SeenFile(PathBuf);

impl StateFolder {
    /// The file for one writer and one map, which `name` stands for.
    pub fn seen_file(&self, name: &[u8]) -> SeenFile {
        SeenFile(self.path.join(FOLDER).join(Digest::of(name).to_string()))
    }
}

impl SeenFile {
    fn read(&self) -> Result<String> {
        Ok(if_there(fs::read_to_string(&self.0).doing("read", &self.0))?.unwrap_or_default())
    }

    /// Nothing if the writer has never seen that note.
    pub fn lines_of(&self, node: Key) -> Result<Option<LineHashes>> {
        let (text, key) = (self.read()?, node.to_string());
        let hashes = text.lines().rev().find_map(|line| line.strip_prefix(&key));
        let parse = |hash| u32::from_str_radix(hash, 16).ok();
        Ok(hashes.map(|hashes| hashes.split_whitespace().filter_map(parse).collect()))
    }

    /// It is not synced. After a loss of power, a note may count as less seen than it was.
    pub fn add(&self, notes: &[(Key, LineHashes)]) -> Result<()> {
        let mut text = String::new();
        for (node, hashes) in notes {
            let _ = write!(text, "{node}");
            hashes.iter().for_each(|hash| _ = write!(text, " {hash:x}"));
            text.push('\n');
        }
        let folder = files::parent(&self.0);
        files::make_private_folders(folder)?;
        let _lock = Lock::wait(folder)?;
        let size = fs::metadata(&self.0).map_or(0, |own| own.len());
        files::append(&self.0, text.as_bytes())?;
        match size / TIDY_BYTES == (size + text.len() as u64) / TIDY_BYTES {
            true => Ok(()),
            false => self.tidy(),
        }
    }

    fn tidy(&self) -> Result<()> {
        let text = self.read()?;
        let last: HashMap<_, _> =
            text.split_inclusive('\n').map(|line| (line.split_whitespace().next(), line)).collect();
        let kept: String = last.into_values().collect();
        files::install(&self.0.with_extension("new"), &self.0, 0o600, kept.as_bytes())
    }
}
