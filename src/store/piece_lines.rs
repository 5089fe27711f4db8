//! The bytes of a version of a map that is several files: those of the main file, a NUL, and a line for
//! each piece, which is a JSON array of its file name and its text.

use std::collections::BTreeMap;

use foldhash::HashSet;

use super::{Error, Result};

/// The text of each piece, by its file name.
pub(super) type Texts = BTreeMap<String, String>;

/// The main file, and the line of each piece.
pub(super) fn split(bytes: &[u8]) -> (&[u8], Vec<&[u8]>) {
    let (main, rest) = bytes.split_at(memchr::memchr(0, bytes).unwrap_or(bytes.len()));
    let mut start = 1;
    let line = |end: usize| &rest[std::mem::replace(&mut start, end + 1)..end];
    (main, memchr::memchr_iter(b'\n', rest).map(line).collect())
}

pub(super) fn join(mut main: Vec<u8>, texts: Texts) -> Result<Vec<u8>> {
    main.push(0);
    for piece in texts {
        serde_json::to_writer(&mut main, &piece)
            .map_err(|error| Error::Damaged(error.to_string()))?;
        main.push(b'\n');
    }
    Ok(main)
}

pub(super) fn texts<'a>(lines: impl IntoIterator<Item = &'a [u8]>) -> Result<Texts> {
    let texts = lines.into_iter().map(serde_json::from_slice::<(String, String)>);
    texts.collect::<Result<_, _>>().map_err(|error| Error::Damaged(error.to_string()))
}

/// The pieces that only the first has, and those that only the second has.
pub(super) fn differing<'a>(mut one: &[&'a [u8]], mut other: &[&'a [u8]]) -> Result<[Texts; 2]> {
    let same = one.iter().zip(other).take_while(|(one, other)| one == other).count();
    (one, other) = (&one[same..], &other[same..]);
    let ends = one.iter().rev().zip(other.iter().rev());
    let same = ends.take_while(|(one, other)| one == other).count();
    let set = |lines: &[&'a [u8]]| HashSet::from_iter(lines[..lines.len() - same].iter().copied());
    let (one, other) = (set(one), set(other));
    Ok([texts(one.difference(&other).copied())?, texts(other.difference(&one).copied())?])
}

/// The pieces that a save has written anew, if it has left the main file alone.
pub struct Rewritten<'a> {
    save: &'a [u8],
    names: Vec<String>,
}

impl<'a> Rewritten<'a> {
    pub fn between(last: &[u8], save: &'a [u8]) -> Option<Self> {
        let ((old_main, before), (main, after)) = (split(last), split(save));
        if main != old_main {
            return None;
        }
        let [before, after] = differing(&before, &after).ok()?;
        let names: Vec<_> = after.into_keys().filter(|name| before.contains_key(name)).collect();
        (!names.is_empty()).then_some(Self { save, names })
    }

    /// The save with those pieces as another version has them.
    pub fn as_in(&self, version: &[u8]) -> Result<Vec<u8>> {
        let ((main, own), (_, others)) = (split(self.save), split(version));
        let ([changed, mut earlier], mut all) = (differing(&own, &others)?, texts(own)?);
        for name in self.names.iter().filter(|name| changed.contains_key(*name)) {
            all.remove(name);
            all.extend(earlier.remove_entry(name));
        }
        join(main.into(), all)
    }
}
