//! Where in a paragraph Markdown sees something other than plain text.

use std::ops::Range;

use pulldown_cmark::{BrokenLink, Event, LinkType, Options, Parser, Tag, TagEnd};

/// Goes before a paragraph, so that its start is not taken for that of a list or a heading.
const GUARD: &str = "a ";

#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    Url {
        url: String,
        title: String,
    },
    /// That of the definition with this label.
    Label(String),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Span {
    /// Code or maths, in which a backslash is itself.
    Literal,
    Image(Target),
    /// An entity, or `<br>`.
    Characters(String),
    Comment,
    /// A whole link, and the range of its text.
    Link(Target, Range<usize>),
    /// The marks that begin or end bold or italics.
    Bold(bool),
    Italic(bool),
}

/// The line that opens a block of code, or of maths.
#[derive(Clone, Copy)]
pub struct Fence<'a>(&'a str);

impl<'a> Fence<'a> {
    pub fn opened_by(line: &'a str) -> Option<Self> {
        let line = line.trim();
        let mark = line.chars().next().filter(|mark| ['`', '~'].contains(mark));
        let info = mark.map_or(line, |mark| line.trim_start_matches(mark));
        let fence = &line[..line.len() - info.len()];
        match line {
            "$$" => Some(Self(line)),
            _ => (fence.len() >= 3 && !info.contains(['`', '~'])).then_some(Self(fence)),
        }
    }

    pub fn is_closed_by(self, line: &str) -> bool {
        let line = line.trim();
        match self.0 {
            "$$" => line.ends_with("$$"),
            fence => line.starts_with(fence) && line.chars().all(|c| fence.starts_with(c)),
        }
    }
}

/// In the order of their starts. Only a link holds others.
pub fn of(text: &str, is_defined: impl Fn(&str) -> bool) -> Vec<(Range<usize>, Span)> {
    if !text.contains(['[', '<', '&', '`', '$', '*', '_']) {
        return Vec::new();
    }
    let line = [GUARD, &text.replace(['\n', '\r'], " ")].concat();
    let resolve =
        |link: BrokenLink<'_>| is_defined(&link.reference).then(|| ("".into(), "".into()));
    // Two prices would be the ends of maths, and take in the link between them.
    let has_a_link = |event: Event<'_>| matches!(event, Event::InlineMath(maths) if ["](", "][", "<http"].iter().any(|sign| maths.contains(sign)));
    let has_prices =
        line.contains('$') && Parser::new_ext(&line, Options::ENABLE_MATH).any(has_a_link);
    let options = if has_prices { Options::empty() } else { Options::ENABLE_MATH };
    let parser = Parser::new_with_broken_link_callback(&line, options, Some(resolve));
    let (mut spans, mut images) = (Vec::new(), 0usize);
    // For each link that is open, its index. An autolink may be inside another.
    let mut links: Vec<usize> = Vec::new();
    for (event, range) in parser.into_offset_iter() {
        let Range { start, end } = range;
        let has_the_guard = start < GUARD.len();
        let (start, end) = (start.saturating_sub(GUARD.len()), end.saturating_sub(GUARD.len()));
        let Some(source) = text.get(start..end) else { continue };
        let was_in_image = images > 0;
        images += usize::from(matches!(event, Event::Start(Tag::Image { .. })));
        images -= usize::from(was_in_image && matches!(event, Event::End(TagEnd::Image)));
        if was_in_image {
            continue;
        } else if event == Event::End(TagEnd::Link) {
            links.pop();
        }
        if let Some((_, Span::Link(_, inner))) = links.last().and_then(|&at| spans.get_mut(at)) {
            inner.end = inner.end.max(end);
        }
        spans.push(match event {
            Event::Start(Tag::Link { link_type, dest_url, title, id }) => {
                links.push(spans.len());
                let target = target(link_type, &dest_url, &title, &id);
                (start..end, Span::Link(target, start + 1..start + 1))
            }
            Event::Start(Tag::Image { link_type, dest_url, title, id }) => {
                (start..end, Span::Image(target(link_type, &dest_url, &title, &id)))
            }
            Event::Start(Tag::Strong) => (start..start + 2, Span::Bold(true)),
            Event::End(TagEnd::Strong) => (end - 2..end, Span::Bold(false)),
            Event::Start(Tag::Emphasis) => (start..start + 1, Span::Italic(true)),
            Event::End(TagEnd::Emphasis) => (end - 1..end, Span::Italic(false)),
            Event::Code(_) | Event::InlineMath(_) | Event::DisplayMath(_) => {
                (start..end, Span::Literal)
            }
            Event::Text(shown)
                if !has_the_guard
                    && source.starts_with('&')
                    && source.ends_with(';')
                    && !shown.starts_with(source)
                    && !source.contains(char::is_whitespace) =>
            {
                (start..end, Span::Characters(shown.into_string()))
            }
            Event::InlineHtml(_) => match tag(source) {
                Some(span) => (start..end, span),
                None => continue,
            },
            _ => continue,
        });
    }
    spans
}

fn target(kind: LinkType, url: &str, title: &str, label: &str) -> Target {
    match kind {
        LinkType::Email => Target::Url { url: format!("mailto:{url}"), title: String::new() },
        LinkType::Inline | LinkType::Autolink => {
            Target::Url { url: url.into(), title: title.into() }
        }
        _ => Target::Label(label.into()),
    }
}

fn tag(html: &str) -> Option<Span> {
    let opens = !html.starts_with("</");
    match &*html.trim_matches(['<', '>', '/', ' ']).to_ascii_lowercase() {
        _ if html.starts_with("<!--") => Some(Span::Comment),
        "br" => Some(Span::Characters("\n".into())),
        "b" | "strong" => Some(Span::Bold(opens)),
        "i" | "em" => Some(Span::Italic(opens)),
        _ => None,
    }
}
