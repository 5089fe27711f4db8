//! Merging notes line by line.
//!
//! The crate's own merge, like git's, takes changes to neighbouring lines for a conflict. So this takes
//! each side's changes from the crate, and only those that share a line are in conflict.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use crate::document::Mark;

/// After this long, a diff calls all the lines that it has not matched yet one change.
const PATIENCE: Duration = Duration::from_secs(1);

/// A text with the changes of both sides.
pub struct MergedText {
    pub text: String,
    /// Both sides changed one line, and the text has the winner's.
    pub has_conflict: bool,
}

/// Lines of the base, which may be none, and the lines that a side has in their place.
#[derive(PartialEq)]
struct Hunk<'a> {
    old: Range<usize>,
    new: &'a [&'a str],
}

fn hunks<'a>(base: &[&'a str], side: &'a [&'a str]) -> Vec<Hunk<'a>> {
    let deadline = Some(Instant::now() + PATIENCE);
    let operations = capture_diff_slices_deadline(Algorithm::Myers, base, side, deadline);
    let changes = operations.iter().filter(|operation| operation.tag() != DiffTag::Equal);
    changes.map(|change| Hunk { old: change.old_range(), new: &side[change.new_range()] }).collect()
}

fn split(text: &str) -> Vec<&str> {
    if text.is_empty() { Vec::new() } else { text.split('\n').collect() }
}

/// How many lines were added, removed or replaced, in halves. A line that was only corrected is one half.
pub fn changed_half_lines(old: &str, new: &str) -> usize {
    let (old, new) = (split(old), split(new));
    let halves = |hunk: &Hunk<'_>| {
        let pairs = old[hunk.old.clone()].iter().zip(hunk.new);
        2 * hunk.old.len().max(hunk.new.len())
            - pairs.filter(|(was, is)| is_correction(was, is)).count()
    };
    hunks(&old, &new).iter().map(halves).sum()
}

/// Whether a line has more than half of the words of what it was.
fn is_correction(was: &str, is: &str) -> bool {
    let words: HashSet<_> = is.split_whitespace().collect();
    2 * was.split_whitespace().filter(|word| words.contains(word)).count()
        > was.split_whitespace().count()
}

/// The lines that two texts share, which stand in for a base that is not known.
pub fn in_common(one: &str, other: &str) -> String {
    let (mut lines, other) = (split(one), split(other));
    for hunk in hunks(&lines.clone(), &other).into_iter().rev() {
        lines.drain(hunk.old);
    }
    lines.join("\n")
}

pub fn merge(base: &str, winner: &str, loser: &str) -> MergedText {
    let [base, winner, loser] = [base, winner, loser].map(split);
    let mut kept = hunks(&base, &winner);
    let mut taken = Vec::new();
    let mut has_conflict = false;
    for mut hunk in hunks(&base, &loser) {
        let near = kept[kept.partition_point(|own| own.old.end < hunk.old.start)..].iter();
        let mut near = near.take_while(|own| own.old.start <= hunk.old.end);
        let shares_a_line =
            |own: &Hunk<'_>| own.old.start < hunk.old.end && hunk.old.start < own.old.end;
        match near.find(|own| own.old == hunk.old || shares_a_line(own)) {
            None => taken.push(hunk),
            // One side has made the other's change, and perhaps added lines after it.
            Some(own) if own.old == hunk.old && is_start_of(hunk.new, own.new) => {}
            // An earlier merge has put one side's addition after the other's.
            Some(own)
                if own.old == hunk.old && hunk.old.is_empty() && own.new.ends_with(hunk.new) => {}
            Some(own)
                if own.old == hunk.old
                    && (hunk.old.is_empty() || is_start_of(own.new, hunk.new)) =>
            {
                let shared = own.new.iter().zip(hunk.new).take_while(|(a, b)| a == b).count();
                hunk.new = match shared {
                    0 => hunk.new.strip_suffix(own.new).unwrap_or(hunk.new),
                    _ => &hunk.new[shared..],
                };
                hunk.old.start = hunk.old.end;
                taken.push(hunk);
            }
            Some(_) => has_conflict = true,
        }
    }
    // The sort is stable, so of two additions at one place the winner's comes first.
    kept.extend(taken);
    kept.sort_by_key(|hunk| (hunk.old.start, hunk.old.end));
    let mut lines: Vec<&str> = Vec::new();
    let mut next = 0;
    for hunk in kept {
        lines.extend(&base[next..hunk.old.start]);
        lines.extend(hunk.new);
        next = hunk.old.end;
    }
    lines.extend(&base[next..]);
    MergedText { text: lines.join("\n"), has_conflict }
}

/// A removal is the start of nothing but another removal.
fn is_start_of(start: &[&str], lines: &[&str]) -> bool {
    lines.starts_with(start) && start.is_empty() == lines.is_empty()
}

/// Each line of a text, with where it starts.
fn lines_of(text: &str) -> impl Iterator<Item = (&str, usize)> {
    text.split('\n').scan(0, |next, line| {
        let start = *next;
        *next += line.len() + 1;
        Some((line, start))
    })
}

/// The marks of the loser's lines that only it has, moved to where `merged` has those lines.
pub fn marks_of_new_lines(merged: &str, winner: &str, loser: &str, marks: &[Mark]) -> Vec<Mark> {
    let known: HashSet<_> = winner.split('\n').collect();
    let starts: HashMap<_, _> =
        lines_of(merged).filter(|(line, _)| !known.contains(line)).collect();
    let lines: Vec<_> = lines_of(loser).collect();
    let moved = |mark: &Mark| {
        let after = lines.partition_point(|(_, start)| *start <= mark.range.start);
        let (line, old_start) = lines.get(after.checked_sub(1)?)?;
        let start = starts.get(line)? + mark.range.start - old_start;
        Some(Mark { range: start..start + mark.range.len(), ..mark.clone() })
    };
    marks.iter().filter_map(moved).collect()
}

#[cfg(test)]
#[test]
fn only_two_changes_to_one_line_are_in_conflict() {
    let cases = [
        ("a\nb", "A\nb", "a\nB", "A\nB", false),
        ("a", "a\none", "a\ntwo", "a\none\ntwo", false),
        ("", "one", "two", "one\ntwo", false),
        ("a", "a\none", "a\none\ntwo", "a\none\ntwo", false),
        ("a", "a\none\ntwo", "a\none", "a\none\ntwo", false),
        ("a\none", "a\none\ntwo", "a", "a\ntwo", false),
        ("", "one\ntwo", "one\nthree", "one\ntwo\nthree", false),
        ("a", "a\none\ntwo", "a\ntwo", "a\none\ntwo", false),
        ("a", "A", "a\nb", "A\nb", false),
        ("a", "A", "A\nb", "A\nb", false),
        ("a\nb\nc", "a\nc", "a\nc\nd", "a\nc\nd", false),
        ("a\nb\nc", "A\nb\nc", "á\nb\nC", "A\nb\nC", true),
        ("a\nb", "b", "A\nb", "b", true),
    ];
    for (base, winner, loser, text, has_conflict) in cases {
        let merged = merge(base, winner, loser);
        assert_eq!((&*merged.text, merged.has_conflict), (text, has_conflict), "{base:?}");
    }
}
