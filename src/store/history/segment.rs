//! One file of records: the journal, or a part of it that has been sealed.
//!
//! Each record is a line with its own checksum and a blank line before it, so damage to one costs
//! no other.

use std::collections::{HashMap, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};

use super::entry::{Entry, Intent, Link, Record, Seq, Times};
use super::patch::Direction;
use crate::store::error::{Doing, if_there};
use crate::store::files::{self, TEMPORARY};
use crate::store::{Digest, Error, Result, Revision};

pub const FORMAT: u32 = 3;

#[derive(Clone, Default)]
pub struct Segment {
    pub path: PathBuf,
    /// Unless neither of the lines that give it can be read.
    pub format: Option<u32>,
    pub map: String,
    pub moved_by_us: bool,
    pub after: Seq,
    pub entries: Vec<Entry>,
    pub intent: Option<Intent>,
    pub links: Vec<Link>,
    pub thinned: Vec<Revision>,
    /// How many entries have been thinned in all. Earlier formats did not count them.
    pub gaps: Option<u64>,
    pub times: Option<Times>,
    /// How many lines are damaged or cut short.
    pub unreadable: usize,
}

/// The links that lead from a version to another, in order.
pub type Route<'a> = Vec<(&'a Link, Direction)>;

impl Segment {
    /// A file that is not there is empty.
    pub fn read(path: &Path) -> Result<Self> {
        let segment =
            Self::parse(path, &if_there(fs::read(path).doing("read", path))?.unwrap_or_default());
        match segment.format {
            Some(format) if format > FORMAT => {
                Err(Error::HistoryTooNew { path: path.into(), format })
            }
            _ => Ok(segment),
        }
    }

    pub fn parse(path: &Path, bytes: &[u8]) -> Self {
        let mut segment = Self { path: path.into(), ..Self::default() };
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', bytes).chain([bytes.len()]) {
            let line = &bytes[start..end];
            // The first line has no checksum, so that every release can tell the format from it.
            match checked(line).or((start == 0).then_some(line)).map(serde_json::from_slice) {
                Some(Ok(record)) => segment.take_in(record),
                _ => segment.unreadable += usize::from(!line.is_empty()),
            }
            if segment.format == Some(1) && start > 0 && !line.is_empty() {
                break;
            }
            start = end + 1;
        }
        segment
    }

    pub fn take_in(&mut self, record: Record) {
        match record {
            Record::Format { version } => self.format = Some(version),
            Record::Map { path, moved_by_us } => (self.map, self.moved_by_us) = (path, moved_by_us),
            Record::After(seq) => self.after = seq,
            Record::Link(link) => self.links.push(link),
            Record::Entry(entry) => {
                self.settle_before(entry.seq);
                self.add(entry);
            }
            Record::Intent(intent) => {
                self.settle_before(intent.entry.seq);
                self.intent = Some(intent);
            }
            Record::Outcome { saved_at } => {
                if let Some((intent, time)) = self.intent.take().zip(saved_at) {
                    self.add(Entry { time, ..intent.entry });
                }
            }
            Record::Thinned(revisions) => self.thinned = revisions,
            Record::Gaps(count) => self.gaps = Some(count),
            Record::Times(times) => self.times = Some(times),
        }
    }

    /// An intent whose outcome is lost was saved if the next version has a higher number.
    fn settle_before(&mut self, next: Seq) {
        if let Some(intent) = self.intent.take().filter(|intent| intent.entry.seq < next) {
            self.add(intent.entry);
        }
    }

    fn add(&mut self, entry: Entry) {
        if self.entries.last().is_none_or(|last| last.seq < entry.seq) {
            self.after = self.after.max(entry.seq);
            self.entries.push(entry);
        }
    }

    pub fn entry(&self, seq: Seq) -> Option<&Entry> {
        self.entries
            .binary_search_by_key(&seq, |entry| entry.seq)
            .ok()
            .map(|index| &self.entries[index])
    }

    /// Tries each version that is linked to `wanted`, the nearest first, with the route from it there.
    pub fn find_route<'a, T>(
        &'a self,
        wanted: Digest,
        mut attempt: impl FnMut(Digest, &dyn Fn() -> Route<'a>) -> Option<T>,
    ) -> Option<T> {
        let mut neighbours = HashMap::<_, Vec<_>>::new();
        for link in &self.links {
            neighbours.entry(link.to).or_default().push((link.from, link, Direction::Forward));
            neighbours.entry(link.from).or_default().push((link.to, link, Direction::Backward));
        }
        let mut onward = HashMap::from([(wanted, None)]);
        let mut queue = VecDeque::from([wanted]);
        while let Some(start) = queue.pop_front() {
            let steps = || std::iter::successors(onward[&start], |(next, _)| onward[next]);
            if let Some(found) = attempt(start, &|| steps().map(|(_, step)| step).collect()) {
                return Some(found);
            }
            for (other, link, direction) in neighbours.remove(&start).unwrap_or_default() {
                onward.entry(other).or_insert_with(|| {
                    queue.push_back(other);
                    Some((start, (link, direction)))
                });
            }
        }
        None
    }

    /// Replaces its file with what it holds now, whole or not at all.
    pub fn install(&self) -> Result<()> {
        let format = Record::Format { version: FORMAT };
        let mut bytes = serde_json::to_vec(&format).doing("write", &self.path)?;
        bytes.push(b'\n');
        let mut records = vec![
            format,
            Record::map(self.map.as_ref(), self.moved_by_us),
            Record::After(self.after),
        ];
        records.extend((!self.thinned.is_empty()).then(|| Record::Thinned(self.thinned.clone())));
        records.extend(self.gaps.map(Record::Gaps));
        records.extend(self.times.clone().map(Record::Times));
        records.extend(self.links.iter().cloned().map(Record::Link));
        records.extend(self.entries.iter().cloned().map(Record::Entry));
        records.extend(self.intent.clone().map(Record::Intent));
        bytes.extend(lines(&records).doing("write", &self.path)?);
        let folder = files::parent(&self.path);
        files::install(&folder.join(TEMPORARY), &self.path, 0o600, &bytes)?;
        files::sync_folder(folder)
    }
}

pub fn lines(records: &[Record]) -> std::io::Result<Vec<u8>> {
    let line = |record| {
        let json = serde_json::to_string(record)?;
        Ok(format!("\n{:08x} {json}\n", crc32fast::hash(json.as_bytes())))
    };
    records.iter().map(line).collect::<std::io::Result<String>>().map(String::into_bytes)
}

/// The JSON of a line, if its checksum is right.
fn checked(line: &[u8]) -> Option<&[u8]> {
    let (sum, rest) = line.split_first_chunk::<8>()?;
    let json = rest.strip_prefix(b" ")?;
    (u32::from_str_radix(str::from_utf8(sum).ok()?, 16) == Ok(crc32fast::hash(json)))
        .then_some(json)
}
