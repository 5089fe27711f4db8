//! The HTML of rich titles and notes: read as lines with marks, and edited a paragraph at a time.

use std::ops::Range;

use super::tokens::{self, Token};
use super::{marks, xml};
use crate::document::{Mark, Result};

const BLOCKS: [&str; 19] = [
    "p",
    "div",
    "li",
    "h1",
    "h2",
    "h3",
    "h4",
    "h5",
    "h6",
    "pre",
    "tr",
    "ul",
    "ol",
    "table",
    "blockquote",
    "dl",
    "dt",
    "dd",
    "center",
];
const VOID: [&str; 7] = ["br", "img", "hr", "meta", "link", "input", "col"];
const HIDDEN: [&str; 4] = ["head", "style", "script", "title"];
/// Tags that are nested deeper than this count for nothing.
const MAX_NESTING: usize = 64;
/// Each mark has its own copy of its link, so a long link around many lines must be kept in bounds.
pub const LONGEST_LINK: usize = 4096;

/// How an app writes its HTML.
pub struct Dialect {
    /// What the names of its tags start with.
    pub prefix: &'static str,
    pub paragraph: &'static str,
    pub href: &'static str,
    /// A run of white space is one space, as in a browser.
    pub collapses: bool,
}

#[derive(Default)]
pub struct Rich {
    pub text: String,
    pub marks: Vec<Mark>,
    /// Where the tags of images are.
    pub images: Vec<Range<usize>>,
    /// The places between whole blocks: how many lines come before each, and its offset.
    seams: Vec<(usize, usize)>,
    lines: usize,
    runs: Vec<Run>,
}

/// The words between two tags, without the white space around them.
struct Run {
    text: Range<usize>,
    source: Range<usize>,
}

struct Open<'a> {
    name: &'a str,
    style: Mark,
    /// How many lines and images came before it.
    before: (usize, usize),
}

#[derive(Default)]
struct Reading<'a> {
    rich: Rich,
    open: Vec<Open<'a>>,
    is_in_line: bool,
    /// How many more bytes the links of the marks may take.
    room_for_links: usize,
    /// A space that is written if more follows on the line, with its style.
    space: Option<Mark>,
}

impl Rich {
    /// Notes that the text since `start` has come from `raw`, which is at `span`.
    fn note_run(&mut self, start: usize, raw: &str, span: Range<usize>) {
        let trimmed = |whole: &str, at: usize| {
            let first = at + whole.len() - whole.trim_ascii_start().len();
            first..first + whole.trim_ascii().len()
        };
        let run =
            Run { text: trimmed(&self.text[start..], start), source: trimmed(raw, span.start) };
        self.runs.extend((!run.text.is_empty()).then_some(run));
    }

    pub fn links(&self) -> impl Iterator<Item = String> {
        self.marks.iter().filter_map(|mark| mark.link.clone())
    }
}

fn is_one_of(name: &str, names: &[&str]) -> bool {
    names.iter().any(|known| known.eq_ignore_ascii_case(name))
}

fn local_name(name: &str) -> &str {
    name.rsplit(':').next().unwrap_or_default()
}

impl<'a> Reading<'a> {
    fn style(&self) -> Mark {
        self.open.last().map(|open| open.style.clone()).unwrap_or_default()
    }

    fn is_within(&self, names: &[&str]) -> bool {
        self.open.iter().any(|open| is_one_of(open.name, names))
    }

    fn begin_line(&mut self) {
        if !std::mem::replace(&mut self.is_in_line, true) {
            self.rich.text.extend((self.rich.lines > 0).then_some('\n'));
            (self.rich.lines, self.space) = (self.rich.lines + 1, None);
        }
    }

    fn push(&mut self, text: &str, style: Mark) {
        let (start, count) = (self.rich.text.len(), self.rich.marks.len());
        self.rich.text.push_str(text);
        let link = style.link.filter(|link| link.len() <= self.room_for_links);
        let size = link.as_ref().map_or(0, String::len);
        marks::push(&mut self.rich.marks, Mark { range: start..start + text.len(), link, ..style });
        self.room_for_links -= size * (self.rich.marks.len() - count);
    }

    fn words(&mut self, text: &str) {
        for (index, line) in super::with_newlines(text).split('\n').enumerate() {
            self.is_in_line &= index == 0;
            self.begin_line();
            if let Some(style) = self.space.take() {
                self.push(" ", style);
            }
            self.push(line, self.style());
        }
    }

    fn text(&mut self, raw: &str, dialect: &Dialect) {
        if raw.is_empty() || self.is_within(&HIDDEN) {
            return;
        }
        // A no-break space that is written as a reference is how a second space is kept.
        let decoded = |raw: &str| {
            let parts = raw.split('\u{a0}').map(|part| xml::unescape(part).replace('\u{a0}', " "));
            parts.collect::<Vec<_>>().join("\u{a0}")
        };
        if !dialect.collapses || self.is_within(&["pre"]) {
            if !self.open.is_empty() || self.is_in_line || !raw.trim_ascii().is_empty() {
                self.words(&decoded(raw));
            }
            return;
        }
        for (index, word) in raw.split(|c: char| c.is_ascii_whitespace()).enumerate() {
            if index > 0 && self.space.is_none() {
                self.space = Some(self.style());
            }
            if !word.is_empty() {
                self.words(&decoded(word));
            }
        }
    }

    fn start(&mut self, tag: &'a str, span: Range<usize>, dialect: &Dialect) {
        let (name, mut style) = (local_name(xml::name(tag)), self.style());
        match name.to_ascii_lowercase().as_str() {
            "body" => {
                self.open.clear();
                self.rich.seams = vec![(self.rich.lines, span.end)];
                return;
            }
            "html" => return,
            "br" => {
                self.begin_line();
                self.is_in_line = false;
            }
            "img" => self.rich.images.push(span),
            "td" | "th" => self.space = Some(Mark::default()),
            "b" | "strong" => style.is_bold = true,
            "i" | "em" => style.is_italic = true,
            "a" => {
                style.link = xml::attribute(tag, dialect.href)
                    .filter(|url| url.len() <= LONGEST_LINK)
                    .map(String::from)
            }
            _ => {}
        }
        self.is_in_line &= !is_one_of(name, &BLOCKS);
        if !is_one_of(name, &VOID) && self.open.len() < MAX_NESTING {
            self.open.push(Open { name, style, before: (self.rich.lines, self.rich.images.len()) });
        }
    }

    fn end(&mut self, name: &str, end: usize) {
        let Some(index) = self.open.iter().rposition(|open| open.name.eq_ignore_ascii_case(name))
        else {
            return;
        };
        let before = self.open[index].before;
        self.open.truncate(index);
        if is_one_of(name, &BLOCKS) {
            if before == (self.rich.lines, self.rich.images.len()) && is_one_of(name, &["p"]) {
                self.begin_line();
            }
            self.is_in_line = false;
            self.rich.seams.extend(self.open.is_empty().then_some((self.rich.lines, end)));
        }
    }
}

impl Dialect {
    /// Reads any text. What is no tag is taken for words.
    pub fn read(&self, html: &str) -> Rich {
        let mut reading = Reading { room_for_links: 8 * html.len(), ..Reading::default() };
        reading.rich.seams.push((0, 0));
        let mut end = html.len();
        for (token, span) in tokens::of(html) {
            match token {
                Token::Text(raw) => {
                    let start = reading.rich.text.len();
                    reading.text(raw, self);
                    reading.rich.note_run(start, raw, span);
                }
                Token::Start(tag) => reading.start(tag, span, self),
                Token::Empty(tag) => {
                    reading.start(tag, span.clone(), self);
                    reading.end(local_name(xml::name(tag)), span.end);
                }
                Token::End(name) if is_one_of(local_name(name), &["body", "html"]) => {
                    end = span.start;
                    break;
                }
                Token::End(name) => reading.end(local_name(name), span.end),
                Token::CData(raw) => reading.words(&xml::text(raw)),
            }
        }
        let mut rich = reading.rich;
        if let Some(&(_, last)) = rich.seams.last().filter(|(lines, _)| *lines < rich.lines) {
            rich.seams.push((rich.lines, html[..end].trim_ascii_end().len().max(last)));
        }
        rich
    }

    /// A paragraph for each line of a text, each after `lead`.
    pub fn write(&self, text: &str, marks: &[Mark], lead: &str) -> Result<String> {
        self.paragraphs(text, marks::lines(text), marks, lead)
    }

    /// HTML with no paragraphs for a text. It is `old` reworded, if that gives these marks.
    pub fn inline(&self, old: &str, text: &str, marks: &[Mark]) -> Result<String> {
        let says_it = |html: &String| {
            let rich = self.read(html);
            let has_emptied_an_element = html.matches("></").count() > old.matches("></").count();
            rich.text == text && Mark::agree(text, &rich.marks, marks) && !has_emptied_an_element
        };
        if let Some(html) = reworded(old, &self.read(old), text)?.filter(says_it) {
            return Ok(html);
        }
        let Self { prefix, paragraph, .. } = self;
        let html = self.write(text, marks, "")?.replace(&format!("<{prefix}{paragraph}>"), "");
        let mut html = html.replace(&format!("</{prefix}{paragraph}>"), "\n");
        html.pop();
        Ok(html)
    }

    fn paragraphs(
        &self,
        text: &str,
        lines: impl Iterator<Item = Range<usize>>,
        marks: &[Mark],
        lead: &str,
    ) -> Result<String> {
        let Self { prefix, paragraph, href, .. } = self;
        let (mut html, mut marks) = (String::new(), marks.iter().peekable());
        for line in lines {
            let words = |range: Range<usize>| self.escape(text, range, &line);
            html += &format!("{lead}<{prefix}{paragraph}>");
            let mut from = line.start;
            while let Some(mark) = marks.next_if(|mark| mark.range.start < line.end) {
                let range = mark.range.start..mark.range.end.min(line.end);
                if range.start < from || text.get(range.clone()).is_none() {
                    continue;
                }
                let mut marked = words(range.clone())?;
                for (is_on, name) in [(mark.is_italic, "i"), (mark.is_bold, "b")] {
                    if is_on {
                        marked = format!("<{prefix}{name}>{marked}</{prefix}{name}>");
                    }
                }
                if let Some(url) = &mark.link {
                    marked =
                        format!("<{prefix}a {href}=\"{}\">{marked}</{prefix}a>", xml::escape(url)?);
                }
                html += &(words(from..range.start)? + &marked);
                from = range.end;
            }
            // Unlike a paragraph, an empty division takes no room.
            let filler = if line.is_empty() && *paragraph == "div" { "<br>" } else { "" };
            html += &format!("{}{filler}</{prefix}{paragraph}>", words(from..line.end)?);
        }
        Ok(html)
    }

    /// A paragraph with the images at these places in `html`, or nothing if there are none.
    fn images_of<'a>(
        &self,
        html: &str,
        places: impl Iterator<Item = &'a Range<usize>>,
        lead: &str,
    ) -> String {
        let Self { prefix, paragraph, .. } = self;
        match places.map(|place| &html[place.clone()]).collect::<String>() {
            images if images.is_empty() => images,
            images => format!("{lead}<{prefix}{paragraph}>{images}</{prefix}{paragraph}>"),
        }
    }

    /// A stretch of a line, with the spaces that would collapse made hard.
    fn escape(&self, text: &str, range: Range<usize>, line: &Range<usize>) -> Result<String> {
        let (mut html, mut at) = (String::new(), range.start);
        for (index, word) in text[range].split(' ').enumerate() {
            if index > 0 {
                let is_lone = at > line.start && at + 1 < line.end && !text[..at].ends_with(' ');
                html += if is_lone || !self.collapses { " " } else { "&#160;" };
                at += 1;
            }
            html += &xml::escape(word)?;
            at += word.len();
        }
        Ok(html)
    }

    /// Makes `html` say `text`, with these marks or else its own. The blocks before and after the
    /// change keep their source, and every image stays.
    pub fn edit(
        &self,
        html: &str,
        text: &str,
        marks: Option<&[Mark]>,
        lead: &str,
    ) -> Result<String> {
        let old = self.read(html);
        let carried =
            marks.map_or_else(|| marks::carried(&old.text, &old.marks, text), <[_]>::to_vec);
        let [was, is] = [(&*old.text, &old.marks), (text, &carried)]
            .map(|(text, marks)| marked_lines(text, marks));
        let (was, same) = (&was[..old.lines], |(a, b): &(&MarkedLine<'_>, &MarkedLine<'_>)| a == b);
        let head = was.iter().zip(&is).take_while(same).count();
        let tail = was[head..].iter().rev().zip(is[head..].iter().rev()).take_while(same).count();
        let between = |first: Option<&(usize, usize)>, last: Option<&(usize, usize)>| {
            let ((before, start), (after, end)) = (*first?, *last?);
            let lines =
                marks::lines(text).take(is.len().checked_sub(old.lines - after)?).skip(before);
            let images = old.images.iter().filter(|image| (start..end).contains(&image.start));
            let images = self.images_of(html, images, lead);
            let new = self.paragraphs(text, lines, &carried, lead);
            Some(new.map(|new| [&html[..start], &new, &images, &html[end..]].concat()))
        };
        let first = old.seams.iter().rfind(|(lines, _)| *lines <= head);
        let is_last = |seam: &&(usize, usize)| seam.0 >= old.lines - tail && Some(*seam) >= first;
        let last = old.seams.iter().find(is_last);
        let blocks = first.zip(last).map_or(html, |(first, last)| &html[first.1..last.1]);
        // Paragraphs cannot stand in for these.
        if ["<table", "<li", "<img"].iter().any(|tag| blocks.contains(tag)) {
            let edited = reworded(html, &old, text)?.filter(|edited| {
                let new = self.read(edited);
                new.text == text && (marks.is_none() || new.marks == carried)
            });
            if let Some(edited) = edited {
                return Ok(edited);
            }
        }
        let narrow = between(first, last);
        let wide = std::iter::once_with(|| between(old.seams.first(), old.seams.last())).flatten();
        for edited in narrow.into_iter().chain(wide) {
            let edited = edited?;
            if self.read(&edited).text == text {
                return Ok(edited);
            }
        }
        let paragraphs =
            self.write(text, &carried, lead)? + &self.images_of(html, old.images.iter(), lead);
        let has_body = old.seams.first().is_some_and(|&(_, start)| start > 0);
        Ok(if has_body { document(&paragraphs, lead) } else { paragraphs })
    }
}

/// The HTML with other words between the same tags, if each change lies between two tags.
fn reworded(html: &str, old: &Rich, text: &str) -> Result<Option<String>> {
    let (mut edited, mut done) = (String::new(), 0);
    let [was, is] = [&*old.text, text].map(|own| own.chars().collect::<Vec<_>>());
    let [old_at, new_at] = [&*old.text, text]
        .map(|own| own.char_indices().map(|(at, _)| at).chain([own.len()]).collect::<Vec<_>>());
    let in_bytes = |(gone, new): (Range<usize>, Range<usize>)| {
        (old_at[gone.start]..old_at[gone.end], new_at[new.start]..new_at[new.end])
    };
    let mut changes = super::wording::changes(&was, &is).into_iter().map(in_bytes).peekable();
    for Run { text: own, source } in &old.runs {
        let (mut words, mut at) = (String::new(), own.start);
        while let Some((gone, new)) = changes.next_if(|(gone, _)| gone.end <= own.end) {
            let Some(kept) = old.text.get(at..gone.start) else { return Ok(None) };
            words.extend([kept, &text[new]]);
            at = gone.end;
        }
        if at > own.start || !words.is_empty() {
            let lines = (words + &old.text[at..own.end])
                .split('\n')
                .map(|line| Ok(xml::escape(line)?.to_string()))
                .collect::<Result<Vec<_>>>()?;
            edited.extend([&html[done..source.start], &lines.join("<br/>")]);
            done = source.end;
        }
    }
    Ok(Some(edited + &html[done..]))
}

/// Paragraphs as a whole document.
pub fn document(paragraphs: &str, lead: &str) -> String {
    format!("<html><head></head><body>{paragraphs}{lead}</body></html>")
}

/// A line, and its marks as counted from its start.
type MarkedLine<'a> = (&'a str, Vec<Mark>);

fn marked_lines<'a>(text: &'a str, marks: &[Mark]) -> Vec<MarkedLine<'a>> {
    let mut marks = marks.iter().peekable();
    let marked = |line: Range<usize>| {
        let own = std::iter::from_fn(|| marks.next_if(|mark| mark.range.start < line.end));
        let from_start = |offset: usize| offset.saturating_sub(line.start);
        let own = own.map(|mark| Mark {
            range: from_start(mark.range.start)..from_start(mark.range.end),
            ..mark.clone()
        });
        (&text[line.clone()], own.collect())
    };
    marks::lines(text).map(marked).collect()
}
