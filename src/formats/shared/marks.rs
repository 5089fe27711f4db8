//! Marks in formats that have one link for a node, and carrying marks over to an edited text.

use std::ops::Range;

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
    let same = |(a, b): &(char, char)| a == b;
    let head: usize =
        old.chars().zip(new.chars()).take_while(same).map(|(c, _)| c.len_utf8()).sum();
    let ends = old[head..].chars().rev().zip(new[head..].chars().rev());
    let tail: usize = ends.take_while(same).map(|(c, _)| c.len_utf8()).sum();
    let (mut kept, mut from) = (Vec::new(), 0);
    // A search that fails reads all the rest, so only so many may.
    let mut misses = 0..100;
    for mark in marks {
        let Range { start, end } = mark.range;
        let from_end = |offset: usize| new.len() - (old.len() - offset);
        let range = match (end <= head, start >= old.len() - tail) {
            (true, _) => start..end,
            (_, true) => from_end(start)..from_end(end),
            _ if start < head && end > old.len() - tail => start..from_end(end),
            _ if misses.is_empty() => continue,
            _ => {
                let near = from.max(start.min(head));
                let Some(at) = new[near..].find(&old[start..end]) else {
                    misses.next();
                    continue;
                };
                near + at..near + at + end - start
            }
        };
        if range.start >= from {
            from = range.end;
            for line in lines(&new[range.clone()]) {
                let range = range.start + line.start..range.start + line.end;
                push(&mut kept, Mark { range, ..mark.clone() });
            }
        }
    }
    kept
}
