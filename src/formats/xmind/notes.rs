//! Notes. Each has a plain text, which is the one that is shown, and a rich twin, which has the marks.

use super::XMind;
use super::topic::emphasis;
use crate::document::{Mark, Result};
use crate::formats::shared::html::{Dialect, LONGEST_LINK, Rich};
use crate::formats::shared::{Item, Source, Syntax, marks, with_newlines, xml};

const REAL_HTML: Dialect = Dialect { prefix: "", paragraph: "div", href: "href", collapses: true };
const XHTML: Dialect =
    Dialect { prefix: "xhtml:", paragraph: "p", href: "xlink:href", collapses: false };

const OLDER_TWIN: &[&str] = &["notes", "html", "content", "paragraphs"];

/// Adds the spans of a paragraph of the older twin in JSON. Those of a link are within its own.
fn add_spans(rich: &mut Rich, parent: Item<'_>, link: Option<&str>) {
    for span in parent.list(&["spans"]) {
        let link = span
            .attribute("href")
            .filter(|url| url.len() <= LONGEST_LINK)
            .map(String::from)
            .or(link.map(String::from));
        let start = rich.text.len();
        rich.text += &span.get(&["text"]).unwrap_or_default().replace(['\r', '\n'], " ");
        let style = emphasis(span.at(&["style", "properties"]));
        marks::push(
            &mut rich.marks,
            Mark { range: start..rich.text.len(), link: link.clone(), ..style },
        );
        add_spans(rich, span, link.as_deref());
    }
}

fn older_images(topic: Item<'_>) -> Vec<String> {
    let mut spans: Vec<_> = topic.list(OLDER_TWIN).collect();
    let mut images = Vec::new();
    spans.reverse();
    while let Some(span) = spans.pop() {
        images.extend(span.attribute("image").map(String::from));
        spans.extend(span.list(&["spans"]).collect::<Vec<_>>().into_iter().rev());
    }
    images
}

impl XMind {
    fn dialect(&self) -> &'static Dialect {
        if self.0 == Syntax::Json { &REAL_HTML } else { &XHTML }
    }

    fn html(&self, topic: Item<'_>) -> Option<String> {
        let twin = topic.at(self.names().rich_note)?;
        if self.0 == Syntax::Json {
            twin.text().map(String::from)
        } else {
            Some(twin.inner().into())
        }
    }

    pub(super) fn note(&self, topic: Item<'_>) -> Rich {
        let mut rich = self.html(topic).map(|html| self.dialect().read(&html)).unwrap_or_default();
        if rich.text.is_empty() {
            for (index, paragraph) in topic.list(OLDER_TWIN).enumerate() {
                rich.text.extend((index > 0).then_some('\n'));
                add_spans(&mut rich, paragraph, None);
            }
        }
        if let Some(plain) = topic.get(self.names().plain_note).filter(|plain| !plain.is_empty()) {
            let mut plain = with_newlines(&plain);
            // The app ends the last line too.
            if self.0 == Syntax::Json && plain.ends_with('\n') {
                plain.pop();
            }
            (rich.marks, rich.text) = (marks::carried(&rich.text, &rich.marks, &plain), plain);
        }
        rich
    }

    /// Sets the note, with these marks or else those that it has.
    pub(super) fn set_note(
        &self,
        topic: &mut Source,
        text: &str,
        marks: Option<&[Mark]>,
    ) -> Result<()> {
        let (old, html) = topic.read(|topic| (self.note(topic), self.html(topic)))?;
        let text = with_newlines(text);
        if marks.is_none() && old.text == text {
            return Ok(());
        }
        let marks =
            marks.map_or_else(|| marks::carried(&old.text, &old.marks, &text), <[_]>::to_vec);
        let mut html = html.unwrap_or_default();
        // The older twin is not written again, so its images go into the newer.
        for image in topic.read(older_images)? {
            let source = xml::escape(&image)?;
            if !html.contains(&source) {
                html += &format!("<div><img src=\"{source}\"></div>");
            }
        }
        let html = self.dialect().edit(&html, &text, Some(&marks), "")?;
        let names = self.names();
        match self.0 {
            Syntax::Json => {
                let end = if text.ends_with('\n') { "\n" } else { "" };
                topic.put_item(&["notes"], Some("{}"))?;
                topic.put(names.plain_note, Some(&(text + end)))?;
                topic.put(names.rich_note, Some(&html))
            }
            Syntax::Xml => {
                topic.put_item(names.rich_note, Some(&format!("<html>{html}</html>")))?;
                topic.put(names.plain_note, Some(&text))
            }
        }
    }
}
