//! Marks in formats that have one link for a node, and carrying marks over to an edited text.

use std::ops::Range;

use super::wording;
use crate::document::{Capabilities, Mark, Result, limits};

/// Where each line of a text is.
pub fn lines(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    text.split('\n').map(move |line| {
        start += line.len() + 1;
        start - line.len() - 1..start - 1
    })
}

/// The marks of a text, with what `all` says added to every part of it.
pub fn over_all(text: &str, own: Vec<Mark>, all: &Mark) -> Vec<Mark> {
    let repeated =
        all.link.as_ref().map_or(0, String::len) * (own.len() + text.matches('\n').count());
    // Only a file that is made to do harm has a title whose link would be repeated so often.
    if is_plain(all) || repeated > limits::NOTE_BYTES {
        return own;
    }
    let (mut marks, mut own) = (Vec::new(), own.into_iter().peekable());
    for line in lines(text) {
        let mut from = line.start;
        while let Some(mark) = own.next_if(|mark| mark.range.start < line.end) {
            push(&mut marks, Mark { range: from..mark.range.start, ..all.clone() });
            from = mark.range.end;
            let (is_bold, is_italic) =
                (mark.is_bold || all.is_bold, mark.is_italic || all.is_italic);
            let link = mark.link.or(all.link.clone());
            push(&mut marks, Mark { range: mark.range, is_bold, is_italic, link });
        }
        push(&mut marks, Mark { range: from..line.end, ..all.clone() });
    }
    marks
}

pub fn is_plain(mark: &Mark) -> bool {
    !mark.is_bold && !mark.is_italic && mark.link.is_none()
}

/// Adds a mark that says anything, as part of the last if it goes on from that.
pub fn push(marks: &mut Vec<Mark>, mark: Mark) {
    let goes_on = |last: &&mut Mark| {
        (last.range.end, last.is_bold, last.is_italic, &last.link)
            == (mark.range.start, mark.is_bold, mark.is_italic, &mark.link)
    };
    match marks.last_mut().filter(goes_on) {
        Some(last) => last.range.end = mark.range.end,
        None if mark.range.is_empty() || is_plain(&mark) => {}
        None => marks.push(mark),
    }
}

/// Parts the marks of a title into what holds for all of it, which any link does, and the rest.
pub fn split(text: &str, marks: &[Mark], capabilities: &Capabilities) -> Result<(Mark, Vec<Mark>)> {
    let mut links = marks.iter().filter_map(|mark| mark.link.as_ref());
    let link = links.next().cloned();
    if links.any(|other| Some(other) != link.as_ref()) {
        return Err(capabilities.refusal("a second link in a title", SECOND_LINK));
    }
    let length = text.len() - text.matches('\n').count();
    let covers = |has: fn(&Mark) -> bool| {
        let marked: usize =
            marks.iter().filter(|mark| has(mark)).map(|mark| mark.range.len()).sum();
        length > 0 && marked == length
    };
    let (is_bold, is_italic) = (covers(|mark| mark.is_bold), covers(|mark| mark.is_italic));
    let mut rest = Vec::new();
    for mark in marks {
        let (is_bold, is_italic) = (mark.is_bold && !is_bold, mark.is_italic && !is_italic);
        push(&mut rest, Mark { range: mark.range.clone(), is_bold, is_italic, link: None });
    }
    Ok((Mark { range: 0..0, is_bold, is_italic, link }, rest))
}

pub const SECOND_LINK: &str = "put it in the note, or give it a node of its own";

/// The marks of `old`, on the same words in `new`.
pub fn carried(old: &str, marks: &[Mark], new: &str) -> Vec<Mark> {
    if marks.is_empty() || old == new {
        return marks.to_vec();
    }
    let [before, after] = [old, new].map(|text| text.chars().collect::<Vec<_>>());
    // The mark that each character is in.
    let was: Vec<_> = old.char_indices().map(|(at, _)| Mark::at(marks, at)).collect();
    let mut is = Vec::with_capacity(after.len());
    let mut kept_from = 0;
    for (replaced, inserted) in wording::changes(&before, &after) {
        is.extend(&was[kept_from..replaced.start]);
        kept_from = replaced.end;
        let left = replaced.start.checked_sub(1).and_then(|index| was[index]);
        let right = was.get(replaced.end).copied().flatten();
        // New words are in a mark that goes on beside them, or whose word they only make longer.
        let mark = match was[replaced.clone()].first() {
            None => left.filter(|_| left == right),
            Some(&own) => own.filter(|_| {
                own == left
                    || own == right
                    || after[inserted.clone()].starts_with(&before[replaced])
            }),
        };
        is.extend(inserted.map(|_| mark));
    }
    is.extend(&was[kept_from..]);
    let mut kept = Vec::new();
    let cells: Vec<_> = new.char_indices().zip(is).collect();
    for run in
        cells.chunk_by(|(_, a), (_, b)| a.map(std::ptr::from_ref) == b.map(std::ptr::from_ref))
    {
        if let (Some(&((start, _), Some(mark))), Some(&((last, c), _))) = (run.first(), run.last())
        {
            mark.extend(&mut kept, start, &new[start..last + c.len_utf8()]);
        }
    }
    kept
}
