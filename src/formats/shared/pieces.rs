//! The bytes of a map that is several files: its main file, a NUL, and a line for each other file, in
//! the order of their names. A line is a JSON array of the name and the text.

use std::collections::BTreeMap;

use serde::de::IgnoredAny;

use crate::document::{Error, Result};

pub type Texts = BTreeMap<String, String>;

/// The main file, and the lines of the others. With no NUL, the bytes are those of the main file alone.
pub fn halves(bytes: &[u8]) -> (&[u8], Option<&[u8]>) {
    let (main, rest) = bytes.split_at(memchr::memchr(0, bytes).unwrap_or(bytes.len()));
    (main, rest.get(1..))
}

pub fn split(bytes: &[u8]) -> Result<(&[u8], Option<Texts>)> {
    let (main, lines) = halves(bytes);
    let read = |lines| serde_json::Deserializer::from_slice(lines).into_iter::<(_, _)>().collect();
    Ok((main, lines.map(read).transpose().map_err(Error::damaged)?))
}

pub fn join(main: Vec<u8>, texts: BTreeMap<String, &str>) -> Result<Vec<u8>> {
    amend(main, &[], texts.into_iter().map(|(name, text)| (name, Some(text))).collect())
}

/// Joins `main` with `lines`, in which these files have a new text or are gone.
pub fn amend(
    mut main: Vec<u8>,
    mut lines: &[u8],
    changes: BTreeMap<String, Option<&str>>,
) -> Result<Vec<u8>> {
    main.reserve(lines.len() + 4096);
    main.push(0);
    for (name, text) in changes {
        let own = line_of(lines, &name)?;
        main.extend_from_slice(&lines[..own.start]);
        lines = &lines[own.end..];
        if let Some(text) = text {
            serde_json::to_writer(&mut main, &(name, text)).map_err(Error::damaged)?;
            main.push(b'\n');
        }
    }
    main.extend_from_slice(lines);
    super::within_limit(main)
}

/// Where the line of a file is. If there is none, the range is empty, and says where it would be.
pub fn line_of(lines: &[u8], name: &str) -> Result<std::ops::Range<usize>> {
    let mut range = 0..lines.len();
    while !range.is_empty() {
        let middle = range.start.midpoint(range.end);
        let start = memchr::memrchr(b'\n', &lines[..middle]).map_or(0, |at| at + 1);
        let end = memchr::memchr(b'\n', &lines[middle..]).map_or(lines.len(), |at| middle + at + 1);
        let (own, IgnoredAny): (String, _) =
            serde_json::from_slice(&lines[start..end]).map_err(Error::damaged)?;
        match own.as_str().cmp(name) {
            std::cmp::Ordering::Less => range.start = end,
            std::cmp::Ordering::Equal => return Ok(start..end),
            std::cmp::Ordering::Greater => range.end = start,
        }
    }
    Ok(range)
}
