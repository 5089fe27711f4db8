//! Bringing a history of format 1 to the present one.
//!
//! That format has the same objects, and plain lines of JSON with no checksums. A `blob` line is
//! followed by bytes that have not yet become an object. The old journal is replaced as the last step,
//! so until then the history is whole in the old format.

use std::fs;
use std::path::Path;

use serde::Deserialize;

use super::damaged;
use super::entry::Record;
use super::journal::Journal;
use super::objects::Objects;
use super::segment::Segment;
use crate::store::error::Doing;
use crate::store::{Digest, Result};

#[derive(Deserialize)]
struct BlobLine {
    blob: Blob,
}

#[derive(Deserialize)]
struct Blob {
    digest: Digest,
    size: usize,
}

/// A journal whose first line is damaged is of the present format if any checksum in it holds.
pub fn is_its_format(journal: &Segment) -> bool {
    let has_records =
        !(journal.map.is_empty() && journal.entries.is_empty() && journal.links.is_empty());
    journal.format.map_or(journal.unreadable > 0 && !has_records, |format| format == 1)
}

pub fn migrate(history: &Path, journal: &mut Journal, objects: &mut Objects) -> Result<()> {
    let path = journal.segment.path.clone();
    let bytes = fs::read(&path).doing("read", &path)?;
    let mut new =
        Segment { path: path.clone(), after: journal.segment.after, ..Segment::default() };
    let mut rest = &bytes[..];
    while !rest.is_empty() {
        let (line, after) = rest.split_at(memchr::memchr(b'\n', rest).unwrap_or(rest.len()));
        rest = after.get(1..).unwrap_or_default();
        if let Ok(record) = serde_json::from_slice::<Record>(line) {
            new.take_in(record);
        } else if let Ok(BlobLine { blob }) = serde_json::from_slice(line)
            && let Some(content) = content_of(&blob, rest)
        {
            objects.put(blob.digest, content)?;
            new.unreadable += usize::from(content.len() != blob.size);
            rest = rest.get(content.len() + 1..).unwrap_or_default();
        } else {
            new.unreadable += 1;
        }
    }
    if new.unreadable > 0 {
        objects.found_damaged += 1;
        damaged::keep_copy(history, &path)?;
    }
    objects.sync()?;
    journal.replace(&new)
}

/// If its size is damaged, it ends where one of the next few records seems to begin.
fn content_of<'a>(blob: &Blob, rest: &'a [u8]) -> Option<&'a [u8]> {
    let ends = std::iter::once(blob.size).chain(memchr::memmem::find_iter(rest, b"\n{\"").take(8));
    ends.filter_map(|end| rest.get(..end)).find(|content| Digest::of(content) == blob.digest)
}
