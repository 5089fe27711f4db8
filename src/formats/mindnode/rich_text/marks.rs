//! Reads and sets the links, bold and italics of a text, and keeps the rest of its style.

use super::super::font::{Font, with_face};
use super::{Piece, Run, SOFT_BREAK, push_escaped, scan};
use crate::document::Mark;
use crate::formats::shared::xml::{raw_attribute, unescape_xml};

impl<'a> Run<'a> {
    /// The CSS that applies to it, outermost first.
    pub(super) fn styles(&self) -> impl Iterator<Item = &'a str> {
        let inline = self.inline.iter().map(|(_, attributes)| *attributes);
        std::iter::once(self.paragraph).chain(inline).filter_map(|own| raw_attribute(own, "style"))
    }

    fn look(&self) -> Mark {
        let font = Font::of_styles(self.styles());
        let is_in = |names: [&str; 2]| self.inline.iter().any(|(name, _)| names.contains(name));
        let mut anchors = self.inline.iter().rev().filter(|(name, _)| *name == "a");
        let href = anchors.find_map(|(_, attributes)| raw_attribute(attributes, "href"));
        Mark {
            range: 0..0,
            is_bold: font.bold || is_in(["b", "strong"]),
            is_italic: font.italic || is_in(["i", "em"]),
            link: href.map(|href| unescape_xml(href).into_owned()),
        }
    }

    /// The tags that give its text another look, as one flat tag with a full style if that differs.
    fn tags_for(&self, look: &Mark, default_css: &str) -> Vec<(&'a str, String)> {
        let own = self.look();
        if own.looks_like(look) {
            return self.inline.iter().map(|&(name, rest)| (name, rest.to_owned())).collect();
        }
        let has_same_face = (own.is_bold, own.is_italic) == (look.is_bold, look.is_italic);
        let is_styled = |&(name, rest): &(&str, &str)| name != "a" || rest.contains("style=");
        let mut attributes = String::new();
        if !has_same_face || self.inline.iter().any(is_styled) {
            let css = self.styles().last().filter(|css| css.contains("font:"));
            let was_unlinked = own.link.is_some() && look.link.is_none();
            let stays = |rule: &&str| {
                !(rule.contains("text-align") || was_unlinked && rule.contains("underline"))
            };
            let css: String =
                css.unwrap_or(default_css).split_inclusive("; ").filter(stays).collect();
            let css = with_face(&css, look.is_bold, look.is_italic).replace('\'', "\"");
            attributes = format!(" style='{css}'");
        }
        let Some(url) = &look.link else {
            return Vec::from_iter((!attributes.is_empty()).then_some(("span", attributes)));
        };
        attributes.push_str(" href='");
        url.chars().for_each(|c| push_escaped(&mut attributes, c));
        vec![("a", attributes + "'")]
    }
}

/// Their ranges are in the [`plain`](super::plain) text.
pub fn marks(html: &str) -> Vec<Mark> {
    let (mut marks, mut at) = (Vec::new(), 0);
    scan(html, |piece| match piece {
        Piece::ParagraphBreak => at += 1,
        Piece::Text(escaped, run) => {
            let text = unescape_xml(escaped).replace(SOFT_BREAK, "\n");
            run.look().extend(&mut marks, at, &text);
            at += text.len();
        }
    });
    marks
}

/// The same text with these marks and no others. `default_css` is for text that has no font.
pub fn with_marks(html: &str, marks: &[Mark], default_css: &str) -> String {
    let (mut out, mut at, mut is_open) = (String::new(), 0, false);
    let plain = Mark::default();
    scan(html, |piece| match piece {
        Piece::ParagraphBreak => {
            out.push_str(if std::mem::take(&mut is_open) { "</p>" } else { "<p></p>" });
            at += 1;
        }
        Piece::Text(escaped, run) => {
            if !std::mem::replace(&mut is_open, true) {
                out.extend(["<p", run.paragraph, ">"]);
            }
            let text = unescape_xml(escaped).replace(SOFT_BREAK, "\n");
            let cells: Vec<_> =
                text.char_indices().map(|(i, c)| (c, Mark::at(marks, at + i))).collect();
            let start = |mark: Option<&Mark>| mark.map(|mark| mark.range.start);
            for chunk in cells.chunk_by(|a, b| start(a.1) == start(b.1)) {
                let tags = run.tags_for(chunk[0].1.unwrap_or(&plain), default_css);
                tags.iter().for_each(|(name, rest)| out.extend(["<", name, rest, ">"]));
                for &(c, _) in chunk {
                    push_escaped(&mut out, if c == '\n' { SOFT_BREAK } else { c });
                }
                tags.iter().rev().for_each(|(name, _)| out.extend(["</", name, ">"]));
            }
            at += text.len();
        }
    });
    match (is_open, at) {
        (_, 0) => html.into(),
        (true, _) => out + "</p>",
        (false, _) => out + "<p></p>",
    }
}
