//! Keeping all histories together within their cap. Nothing else ever removes a version.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::entry::{Entry, Kind, Seq};
use super::thin::Members;
use super::{History, Open, damaged};
use crate::store::error::Doing;
use crate::store::{Result, StateFolder, files};

/// How many of mindfs's last steps in a map can always be undone.
const STEPS: usize = 10;
/// What a version frees is a guess, so thinning may take a few rounds.
const ROUNDS: usize = 12;

/// When the cap last cost versions.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Capped {
    pub time: Timestamp,
    pub cap: u64,
    /// How many it has cost in all.
    pub versions: usize,
}

/// The order in which versions go. Within each of these, the oldest goes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Worth {
    OnlySeen,
    /// It is on disk, too.
    OnlySeenAndPresent,
    OnlySeenAndGone,
    OfChangedMap,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    worth: Worth,
    time: Timestamp,
    seq: Seq,
    /// What it frees once those before it have gone.
    bytes: u64,
}

impl Capped {
    fn path(state: &StateFolder) -> PathBuf {
        state.path.join("capped")
    }

    pub fn read(state: &StateFolder) -> Option<Self> {
        serde_json::from_slice(&fs::read(Self::path(state)).ok()?).ok()
    }

    fn add(self, state: &StateFolder) -> Result<()> {
        let versions = self.versions + Self::read(state).map_or(0, |earlier| earlier.versions);
        let (path, temporary) =
            (Self::path(state), format!("{}-{}", files::TEMPORARY, uuid::Uuid::new_v4()));
        let json = serde_json::to_vec(&Self { versions, ..self }).doing("write", &path)?;
        files::install(&state.path.join(temporary), &path, 0o600, &json)
    }
}

/// Thins the histories if they are past the cap, and gives the bytes that they take now.
pub fn enforce_cap(state: &StateFolder, cap: u64, now: Timestamp) -> Result<u64> {
    let mut histories = History::all(state)?;
    let total =
        |histories: &[History]| histories.iter().map(|history| size(&history.folder)).sum::<u64>();
    let (mut size, mut versions) = (total(&histories), 0);
    for _ in 0..ROUNDS {
        if size <= cap {
            break;
        }
        let mut candidates = Vec::new();
        for (index, history) in histories.iter_mut().enumerate() {
            let found = history.open_existing().and_then(|open| open.candidates());
            let found = found.inspect_err(|error| log::warn!("{error}")).unwrap_or_default();
            candidates.extend(found.into_iter().map(|candidate| (candidate, index)));
        }
        candidates.sort();
        // A little more than it must, or every write would thin again.
        let mut excess = size - (cap - cap / 16);
        let mut dropped = BTreeMap::<usize, HashSet<Seq>>::new();
        for (candidate, index) in candidates {
            if excess > 0 {
                excess = excess.saturating_sub(candidate.bytes);
                dropped.entry(index).or_default().insert(candidate.seq);
            }
        }
        let before = versions;
        for (index, seqs) in dropped {
            let thinned = histories[index].open_existing().and_then(|mut open| {
                // A write may have come meanwhile, and made some of them worth keeping.
                let still = open.candidates()?.into_iter().map(|candidate| candidate.seq);
                let seqs: HashSet<_> = still.filter(|seq| seqs.contains(seq)).collect();
                open.thin(&seqs).map(|()| seqs.len())
            });
            versions += thinned.inspect_err(|error| log::warn!("{error}")).unwrap_or(0);
        }
        size = total(&histories);
        if versions == before {
            break;
        }
    }
    if versions > 0 {
        Capped { time: now, cap, versions }.add(state)?;
    }
    Ok(size)
}

/// What has been set aside does not count, since it never goes.
pub(super) fn size(history: &Path) -> u64 {
    let own = |file: fs::DirEntry| match file.metadata() {
        Ok(metadata) if !metadata.is_dir() => metadata.len(),
        Ok(_) if file.path() != damaged::folder(history) => size(&file.path()),
        _ => 0,
    };
    files::list(history).map_or(0, |files| files.map(own).sum())
}

/// The versions of a map that mindfs changed which never go.
fn spared(entries: &[Entry]) -> HashSet<Seq> {
    let mut ends: Vec<_> =
        entries.iter().rev().filter(|entry| entry.kind.can_be_undone()).collect();
    ends.dedup_by_key(|entry| entry.step);
    ends.truncate(STEPS);
    let mut spared: HashSet<_> =
        ends.iter().flat_map(|end| [end.step.previous(), end.seq]).collect();
    // Without these, a step that was undone would be undone again.
    let is_undo = |entry: &&Entry| {
        entry.kind == Kind::Undo && ends.last().is_some_and(|oldest| oldest.seq < entry.seq)
    };
    let others =
        entries.iter().filter(is_undo).chain(entries.first()).chain(entries.iter().rev().take(2));
    spared.extend(others.chain(entries.iter().rfind(|entry| entry.deleted)).map(|entry| entry.seq));
    spared
}

impl Open<'_> {
    fn candidates(&self) -> Result<Vec<Candidate>> {
        let mut sizes = self.objects.sizes()?;
        let (mut entries, mut freed) = (Vec::<Entry>::new(), HashMap::<Seq, u64>::new());
        for segment in self.segments()? {
            let segment = segment?;
            let links: HashMap<_, _> = segment
                .links
                .iter()
                .map(|link| ([link.from, link.to], link.patch.size()))
                .collect();
            // The whole version that a chain starts from is needed until the last of the chain goes.
            let mut whole = 0;
            for (index, entry) in segment.entries.iter().enumerate() {
                whole = sizes.get(&entry.contents).copied().unwrap_or(whole);
                let link = segment
                    .entries
                    .get(index + 1)
                    .and_then(|next| links.get(&[entry.contents, next.contents]));
                let line = serde_json::to_vec(entry).map_or(0, |json| json.len() as u64);
                *freed.entry(entry.seq).or_default() =
                    line + link.copied().unwrap_or_else(|| std::mem::take(&mut whole));
            }
            let newer = entries.last().map(|last| last.seq);
            entries.extend(segment.entries.into_iter().filter(|entry| Some(entry.seq) > newer));
        }
        let is_changed =
            self.intent().is_some() || entries.iter().any(|entry| entry.kind.is_ours());
        let spared = if is_changed { spared(&entries) } else { HashSet::new() };
        let last = entries.last().map(|last| last.seq);
        let worth = |entry: &Entry| match (is_changed, Some(entry.seq) == last) {
            (true, _) => Worth::OfChangedMap,
            (false, false) => Worth::OnlySeen,
            _ if super::locate::is_there(self.journal.segment.map.as_ref()) => {
                Worth::OnlySeenAndPresent
            }
            _ => Worth::OnlySeenAndGone,
        };
        // Going backward, a member counts for the last entry that needs it.
        let mut members = Members::default();
        let mut claim = |entry: &Entry| {
            members.of(self, entry).iter().filter_map(|digest| sizes.remove(digest)).sum::<u64>()
        };
        let (kept, others): (Vec<_>, Vec<_>) =
            entries.iter().partition(|entry| spared.contains(&entry.seq));
        kept.into_iter().for_each(|entry| _ = claim(entry));
        let candidate = |entry: &Entry| Candidate {
            worth: worth(entry),
            time: entry.time,
            seq: entry.seq,
            bytes: freed[&entry.seq] + claim(entry),
        };
        let mut candidates: Vec<_> = others.into_iter().rev().map(candidate).collect();
        // A clock that was put back makes no version older than those before it.
        candidates.iter_mut().rfold(Timestamp::MIN, |earlier, candidate| {
            candidate.time = candidate.time.max(earlier);
            candidate.time
        });
        Ok(candidates)
    }
}
