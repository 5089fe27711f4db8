//! The difference between the bytes of two versions. It can be applied in either direction.
//!
//! A patch is a row of hunks. Each has three lengths of four bytes, big-endian (what is kept, what is
//! old, what is new), and then the old and the new bytes. What follows the last hunk is kept.

use base64::prelude::{BASE64_STANDARD, Engine};
use memchr::memmem;
use serde::{Deserialize, Serialize};

/// How many bytes must agree for two places to count as the same.
const WINDOW: usize = 32;
/// How far from where it is expected a window is looked for first.
const NEARBY: usize = 1024;
/// How many times over the versions may be searched before the rest counts as changed.
const EFFORT: usize = 16;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Patch(String);

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Forward,
    Backward,
}

impl Patch {
    /// Nothing if it would take more than `most` bytes.
    pub fn between(old: &[u8], new: &[u8], most: usize) -> Option<Self> {
        let (mut hunks, mut kept) = (Vec::new(), 0);
        let mut effort = EFFORT * (old.len() + new.len());
        let mut parts = vec![(old, new)];
        while let Some((old, new)) = parts.pop() {
            let start = common(old.chunks(256), new.chunks(256), |a, b| {
                a.iter().zip(b).position(|(a, b)| a != b)
            });
            let (old, new) = (&old[start..], &new[start..]);
            let end = common(old.rchunks(256), new.rchunks(256), |a, b| {
                a.iter().rev().zip(b.iter().rev()).position(|(a, b)| a != b)
            });
            kept += start;
            if old.is_empty() && new.is_empty() {
                continue;
            }
            let ((old, old_end), (new, new_end)) =
                (old.split_at(old.len() - end), new.split_at(new.len() - end));
            parts.push((old_end, new_end));
            if let Some((i, j)) = meeting(old, new, &mut effort) {
                parts.extend([(&old[i..], &new[j..]), (&old[..i], &new[..j])]);
            } else if hunks.len() + old.len() + new.len() > most {
                return None;
            } else {
                for length in [std::mem::take(&mut kept), old.len(), new.len()] {
                    hunks.extend(u32::try_from(length).ok()?.to_be_bytes());
                }
                hunks.extend(old.iter().chain(new));
            }
        }
        Some(Self(BASE64_STANDARD.encode(hunks)))
    }

    pub fn size(&self) -> u64 {
        self.0.len() as u64
    }

    /// Nothing if the patch is not for these bytes.
    pub fn apply(&self, mut bytes: Vec<u8>, direction: Direction) -> Option<Vec<u8>> {
        let hunks = BASE64_STANDARD.decode(&self.0).ok()?;
        let (mut hunks, mut at) = (&hunks[..], 0);
        // Bytes are changed in place until a hunk changes their length. All after that is copied once.
        let mut rest: Option<(Vec<u8>, usize)> = None;
        while let Some((lengths, after)) = hunks.split_first_chunk::<12>() {
            let lengths = lengths.as_chunks::<4>().0;
            let [kept, old, new] =
                [0, 1, 2].map(|index| u32::from_be_bytes(lengths[index]) as usize);
            let (old, after) = after.split_at_checked(old)?;
            let (new, after) = after.split_at_checked(new)?;
            let (from, to) = if direction == Direction::Forward { (old, new) } else { (new, old) };
            hunks = after;
            if let Some((source, read)) = &mut rest {
                let (same, changed) = source.get(*read..)?.split_at_checked(kept)?;
                changed.starts_with(from).then(|| bytes.extend_from_slice(same))?;
                *read += kept + from.len();
                bytes.extend_from_slice(to);
                continue;
            }
            at += kept;
            let place = bytes.get_mut(at..at + from.len()).filter(|place| *place == from)?;
            if from.len() == to.len() {
                place.copy_from_slice(to);
            } else {
                rest = Some((bytes.split_off(at), from.len()));
                bytes.extend_from_slice(to);
            }
            at += to.len();
        }
        rest.inspect(|(source, read)| bytes.extend_from_slice(&source[*read..]));
        Some(bytes)
    }
}

/// How many bytes two rows of chunks have in common before `first_difference` finds one.
fn common<'a>(
    one: impl Iterator<Item = &'a [u8]>,
    other: impl Iterator<Item = &'a [u8]>,
    first_difference: impl Fn(&[u8], &[u8]) -> Option<usize>,
) -> usize {
    let mut length = 0;
    for (a, b) in one.zip(other) {
        if a != b {
            return length + first_difference(a, b).unwrap_or(a.len().min(b.len()));
        }
        length += a.len();
    }
    length
}

/// A place in each where the same bytes begin, to split the two at.
fn meeting(old: &[u8], new: &[u8], effort: &mut usize) -> Option<(usize, usize)> {
    if old.len() > new.len() {
        return meeting(new, old, effort).map(|(j, i)| (i, j));
    }
    let (room, growth) = (old.len().checked_sub(WINDOW)?, new.len() - old.len());
    let probes = [4, 2, 6, 1, 7, 3, 5]
        .map(|eighths| room * eighths / 8)
        .map(|at| (at, &old[at..at + WINDOW]));
    let in_place = probes.iter().find_map(|&(at, window)| {
        [at, at + growth]
            .into_iter()
            .find(|&there| new[there..].starts_with(window))
            .map(|there| (at, there))
    });
    // A window that is there twice could pair two places that have nothing else in common.
    let mut only_within = |reach: usize| {
        probes.iter().find_map(|&(at, window)| {
            let start = at.saturating_sub(reach);
            let stretch = &new[start..new.len().min(at + growth + WINDOW + reach)];
            *effort = effort.checked_sub(stretch.len())?;
            let mut found = memmem::find_iter(stretch, window);
            found.next().filter(|_| found.next().is_none()).map(|there| (at, start + there))
        })
    };
    in_place.or_else(|| only_within(NEARBY)).or_else(|| only_within(new.len()))
}

#[cfg(test)]
#[test]
fn a_patch_leads_both_ways_and_is_about_as_large_as_the_change() {
    for seed in crate::cases(300) {
        let mut random = fastrand::Rng::with_seed(seed);
        let kinds = if seed % 3 == 0 { 1 } else { 255 };
        let old: Vec<u8> =
            (0..random.usize(..1 << (seed % 17))).map(|_| random.u8(..=kinds)).collect();
        let (mut new, edits) = (old.clone(), random.usize(..8));
        for _ in 0..edits {
            let start = random.usize(..=new.len());
            let end = new.len().min(start + random.usize(..60));
            new.splice(start..end, (0..random.usize(..60)).map(|_| random.u8(..=kinds)));
        }
        let patch =
            Patch::between(&old, &new, 400 * edits).unwrap_or_else(|| panic!("seed {seed}"));
        assert_eq!(
            patch.apply(old.clone(), Direction::Forward).as_ref(),
            Some(&new),
            "seed {seed}"
        );
        assert_eq!(patch.apply(new, Direction::Backward), Some(old), "seed {seed}");
    }
}
