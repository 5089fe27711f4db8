//! From a text and its marks to Markdown that reads back as the same.

use std::fmt::Write;
use std::ops::Range;

use super::{Marked, Reader, Reading};
use crate::document::Mark;
use crate::views::table::breaks_lines;

/// What opens and closes bold, and italics.
type Delimiters = [[&'static str; 2]; 2];
const STARS: Delimiters = [["**", "**"], ["*", "*"]];
/// For where stars would not count, as between a letter and a punctuation mark.
const TAGS: Delimiters = [["<b>", "</b>"], ["<i>", "</i>"]];

#[derive(Clone, Copy, PartialEq)]
enum Place {
    /// Only inline Markdown is read.
    Inline,
    /// Its start could open a block.
    Quotation,
    /// It is one line, whose ends are trimmed and may hold a tag.
    Title,
}

struct Writer<'a> {
    line: &'a Marked,
    place: Place,
    delimiters: Delimiters,
    /// Whether a `$` has come, so that another could end maths.
    has_dollar: bool,
    out: String,
}

/// Each line of a text, with its own marks.
pub fn lines<'a>(text: &'a str, mut marks: &'a [Mark]) -> impl Iterator<Item = Marked> {
    let mut at = 0;
    text.split('\n').map(move |line| {
        let (start, own);
        (start, at) = (at, at + line.len() + 1);
        (own, marks) = marks.split_at(marks.partition_point(|mark| mark.range.start < at));
        let moved = |mark: &Mark| Mark {
            range: mark.range.start - start..mark.range.end - start,
            ..mark.clone()
        };
        Marked { text: line.into(), marks: own.iter().map(moved).collect() }
    })
}

/// With its links, bold and italics.
pub fn rich(text: &str, marks: &[Mark]) -> String {
    let mut has_dollar = false;
    let write = |line: Marked| {
        let with = |delimiters| {
            Writer { delimiters, has_dollar, ..Writer::new(&line, Place::Inline) }.finish()
        };
        let starred = with(STARS);
        let is_plain = line.marks.iter().all(|mark| !mark.is_bold && !mark.is_italic);
        let written = if is_plain || reads_as(&starred, &line) { starred } else { with(TAGS) };
        has_dollar |= line.text.contains('$');
        written
    };
    lines(text, marks).map(write).collect::<Vec<_>>().join("\n")
}

pub fn exported_title(title: &Marked) -> String {
    Writer::new(title, Place::Title).finish()
}

pub fn exported_note_line(line: &Marked) -> String {
    Writer::new(line, Place::Quotation).finish()
}

fn reads_as(markdown: &str, line: &Marked) -> bool {
    let read = Reader::new(markdown.len()).paragraph(markdown, Reading::Rich);
    read.text == line.text && Mark::agree(&line.text, &read.marks, &line.marks)
}

/// Whether an `&` before this text could begin an entity.
fn may_be_entity(after: &str) -> bool {
    after.starts_with(|c: char| c.is_ascii_alphabetic() || c == '#')
}

impl<'a> Writer<'a> {
    fn new(line: &'a Marked, place: Place) -> Self {
        Self { line, place, delimiters: STARS, has_dollar: false, out: String::new() }
    }

    fn finish(mut self) -> String {
        for (range, url) in self.runs(0..self.line.text.len(), |mark| mark.link.as_deref()) {
            let Some(url) = url else {
                self.faces(range, 0);
                continue;
            };
            if self.out.ends_with('!') {
                self.out.insert(self.out.len() - 1, '\\');
            }
            self.out.push('[');
            self.faces(range, 0);
            self.out.push_str("](");
            self.url(url);
            self.out.push(')');
        }
        self.out
    }

    /// Splits a range where `key` changes.
    fn runs<K: Default + PartialEq>(
        &self,
        range: Range<usize>,
        key: impl Fn(&'a Mark) -> K,
    ) -> Vec<(Range<usize>, K)> {
        let (line, mut runs, mut at) = (self.line, Vec::<(Range<usize>, K)>::new(), range.start);
        let mut add = |end: usize, key: K| {
            match runs.last_mut() {
                _ if end <= at => {}
                Some((last, same)) if *same == key => last.end = end,
                _ => runs.push((at..end, key)),
            }
            at = at.max(end);
        };
        let marks = &line.marks[line.marks.partition_point(|mark| mark.range.end <= range.start)..];
        for mark in marks.iter().take_while(|mark| mark.range.start < range.end) {
            add(mark.range.start, K::default());
            add(mark.range.end.min(range.end), key(mark));
        }
        add(range.end, K::default());
        runs
    }

    /// Writes a range with its bold (level 0) around its italics (level 1).
    fn faces(&mut self, range: Range<usize>, level: usize) {
        let Some(&[open, close]) = self.delimiters.get(level) else { return self.text(range) };
        for (range, is_on) in self.runs(range, |mark| [mark.is_bold, mark.is_italic][level]) {
            let words = &self.line.text[range.clone()];
            if !is_on || words.trim().is_empty() {
                self.faces(range, level + 1);
                continue;
            }
            let (start, end) =
                (range.end - words.trim_start().len(), range.start + words.trim_end().len());
            self.text(range.start..start);
            self.out.push_str(open);
            self.faces(start..end, level + 1);
            self.out.push_str(close);
            self.text(end..range.end);
        }
    }

    fn text(&mut self, range: Range<usize>) {
        let (line, place) = (&self.line.text, self.place);
        for (offset, c) in line[range.clone()].char_indices() {
            let (before, after) =
                (&line[..range.start + offset], &line[range.start + offset + c.len_utf8()..]);
            let is_at_an_end = after.is_empty() || before.is_empty() && c != '¶';
            let is_trimmed =
                place == Place::Title && is_at_an_end && (c.is_whitespace() || c == '¶');
            if c == '\n' {
                self.out.push_str("<br>");
            } else if is_trimmed || c != '\t' && breaks_lines(c) {
                let _ = write!(self.out, "&#{};", u32::from(c));
            } else {
                let is_inside_the_range = offset > 0 && offset + 1 < range.len();
                let is_special =
                    self.is_special(before, c, after) || c == '_' && !is_inside_the_range;
                self.out.extend(is_special.then_some('\\').into_iter().chain([c]));
            }
            self.has_dollar |= c == '$';
        }
    }

    fn is_special(&self, before: &str, c: char, after: &str) -> bool {
        let opens_a_block = |start: &str| {
            self.place != Place::Inline && start.trim_end_matches([' ', '\t']).is_empty()
        };
        let (follows_a_space, ends_a_word) = (
            before.ends_with(char::is_whitespace),
            after.is_empty() || after.starts_with([' ', '\t']),
        );
        match c {
            '\\' | '`' | '*' | '[' | ']' | '<' | '~' => true,
            '_' => {
                !(before.ends_with(char::is_alphanumeric)
                    && after.starts_with(char::is_alphanumeric))
            }
            '&' => may_be_entity(after),
            '$' => {
                self.has_dollar
                    && (!self.out.ends_with(char::is_whitespace) || after.starts_with('$'))
            }
            // It would be a tag, unless it is a number as in `issue #42`.
            '#' if self.place == Place::Title && follows_a_space => {
                let rest = after.trim_start_matches(|c: char| c.is_ascii_digit());
                !(rest.is_empty() || rest.starts_with(' ') && rest.len() > 1)
            }
            '#' | '>' | '-' | '+' | '=' => opens_a_block(before),
            '.' | ')' => {
                let start = before.trim_end_matches(|c: char| c.is_ascii_digit());
                ends_a_word && start.len() < before.len() && opens_a_block(start)
            }
            _ => false,
        }
    }

    fn url(&mut self, url: &str) {
        let needs_brackets =
            url.is_empty() || url.contains(|c: char| c.is_whitespace() || "()<>".contains(c));
        self.out.extend(needs_brackets.then_some('<'));
        for (at, c) in url.char_indices() {
            let is_entity = || {
                let rest = url[at + 1..]
                    .trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '#');
                rest.starts_with(';')
            };
            if breaks_lines(c) {
                c.encode_utf8(&mut [0; 4])
                    .bytes()
                    .for_each(|byte| _ = write!(self.out, "%{byte:02X}"));
            } else {
                let is_special = "\\<>`$".contains(c) || c == '&' && is_entity();
                self.out.extend(is_special.then_some('\\').into_iter().chain([c]));
            }
        }
        self.out.extend(needs_brackets.then_some('>'));
    }
}
