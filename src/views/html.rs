//! `map.html`: a handout in one file, with the picture and an outline that folds. It has no script,
//! and loads nothing.

use std::fmt::{self, Display, Write};

use super::images::{Image, Images};
use super::outline::arrow;
use super::svg;
use super::table::{breaks_lines, count};
use crate::document::text::excerpt;
use crate::document::{Colour, Document, Node, Parent, Part, Task};

const HEAD: &str = r#"<!DOCTYPE html>
<html>
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<meta name="referrer" content="no-referrer">
<meta name="viewport" content="width=device-width, initial-scale=1">
"#;

/// Text inside an element, or inside an attribute in double quotes.
struct Escaped<'a>(&'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| match c {
            '&' => f.write_str("&amp;"),
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '"' => f.write_str("&quot;"),
            '\n' | '\t' => f.write_char(c),
            _ => f.write_char(if breaks_lines(c) { ' ' } else { c }),
        })
    }
}

/// Any other kind of link could run a script, or open a file or a program.
fn is_live(url: &str) -> bool {
    let starts_with =
        |start: &&str| url.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start));
    ["http://", "https://", "mailto:"].iter().any(starts_with)
}

struct Page<'a> {
    document: &'a Document,
    branch: Parent,
    images: &'a Images,
    out: String,
}

pub fn render(document: &Document, branch: Parent, name: &str, images: &Images) -> String {
    let mut page = Page { document, branch, images, out: HEAD.into() };
    // Writing to a string cannot fail.
    let _ = page.write(name);
    page.out
}

impl Page<'_> {
    fn write(&mut self, name: &str) -> fmt::Result {
        let (document, branch, title) = (self.document, self.branch, excerpt(name, 200));
        let (title, style, progress) =
            (Escaped(&title), include_str!("handout.css"), document.progress(branch));
        write!(self.out, "<title>{title}</title>\n<style>\n{style}</style>\n</head>\n<body>\n")?;
        write!(
            self.out,
            "<h1 dir=\"auto\">{title}</h1>\n<p class=\"facts\">{}",
            count(document.walk(branch).count(), "node")
        )?;
        if progress.total > 0 {
            write!(self.out, ", {} of {} closed", progress.closed, count(progress.total, "task"))?;
        }
        self.out += "</p>\n<input type=\"checkbox\" id=\"zoom\"> <label for=\"zoom\">Picture at full size</label>\n<div class=\"picture\">\n";
        svg::write_element(&mut self.out, document, branch, name, self.images)?;
        self.out += "</div>\n<main>\n<ul>\n";
        for top in document.tops(branch).into_iter().filter_map(|id| document.get(id)) {
            self.node(top, None)?;
        }
        self.out.write_str("</ul>\n</main>\n</body>\n</html>\n")
    }

    /// Every node starts unfolded, so that nothing is missed on paper.
    fn node(&mut self, node: &Node, above: Option<Colour>) -> fmt::Result {
        let (document, connections) = (self.document, self.document.connections_from(node.id));
        let colour =
            document.look(node).branch.filter(|colour| colour.contrast(Colour::WHITE) > 1.3);
        write!(self.out, r#"<li id="n{}""#, document.short_id(node.id))?;
        if let Some(colour) = colour.filter(|_| colour != above) {
            write!(self.out, r#" style="--line:{}""#, colour.hex())?;
        }
        let state = document.own_task(node).map_or("", Task::word);
        if node.is_leaf()
            && node.note().is_empty()
            && self.images.get(node).is_none()
            && connections.is_empty()
        {
            write!(self.out, r#"><div class="leaf {state}">"#)?;
            self.headline(node)?;
            return self.out.write_str("</div></li>\n");
        }
        write!(self.out, r#"><details open><summary class="{state}">"#)?;
        self.headline(node)?;
        self.out += "</summary>\n";
        self.image(node)?;
        if !node.note().is_empty() {
            self.out += r#"<div class="note">"#;
            self.text(node, Part::Note)?;
            self.out += "</div>\n";
        }
        for connection in connections {
            let (end, sign) = (connection.ends.end, arrow(connection.arrows()));
            let sign = [("->", "→"), ("<-", "←"), ("<->", "↔")]
                .into_iter()
                .find(|(own, _)| *own == sign)
                .map_or("–", |(_, sign)| sign);
            let title = excerpt(document.title(end), 200);
            let title = format!(
                "<bdi>{}</bdi>",
                Escaped(if title.is_empty() { "(untitled)" } else { &title })
            );
            write!(
                self.out,
                r#"<div class="link"><bdi>{}</bdi> {sign} "#,
                Escaped(connection.label())
            )?;
            match document.is_within(end, self.branch) {
                true => writeln!(
                    self.out,
                    r##"<a href="#n{}">{title}</a></div>"##,
                    document.short_id(end)
                )?,
                false => writeln!(self.out, "{title}</div>")?,
            }
        }
        if !node.is_leaf() {
            self.out += "<ul>\n";
            for child in node.children().iter().filter_map(|&id| document.get(id)) {
                self.node(child, colour.or(above))?;
            }
            self.out += "</ul>";
        }
        self.out.write_str("</details></li>\n")
    }

    fn headline(&mut self, node: &Node) -> fmt::Result {
        if let Some(task) = self.document.own_task(node) {
            let sign = match task {
                Task::Todo => '☐',
                Task::Doing => '◐',
                Task::Done => '☑',
                Task::Dropped => '☒',
            };
            write!(
                self.out,
                r#"<span role="img" title="{0}" aria-label="{0}">{sign}</span> "#,
                task.word()
            )?;
        }
        self.out += r#"<bdi class="title">"#;
        self.text(node, Part::Title)?;
        self.out += if node.title().trim().is_empty() { "&nbsp;</bdi>" } else { "</bdi>" };
        if node.image().is_some() && self.images.get(node).is_none() {
            self.out +=
                r#" <span class="count" title="This attachment cannot be shown here.">▣</span>"#;
        }
        let progress = self.document.progress(Some(node.id));
        if progress.total > 0 && !node.is_leaf() {
            write!(
                self.out,
                r#" <span class="count">{}/{}</span>"#,
                progress.closed, progress.total
            )?;
        }
        for tag in self.document.tags_of(node) {
            let [fill, ink] =
                [tag.colour(), Colour::WHITE.legible_on(tag.colour())].map(Colour::hex);
            write!(
                self.out,
                r#" <bdi class="tag" style="background:{fill};color:{ink}">{}</bdi>"#,
                Escaped(tag.name())
            )?;
        }
        Ok(())
    }

    fn image(&mut self, node: &Node) -> fmt::Result {
        let Some(Image { url, size: [width, height] }) = self.images.get(node) else {
            return Ok(());
        };
        writeln!(self.out, r#"<img alt="" width="{width}" height="{height}" src="{url}">"#)
    }

    fn text(&mut self, node: &Node, part: Part) -> fmt::Result {
        let (text, marks, mut at) = (node.text(part), self.document.marks(node, part), 0);
        for link in marks.chunk_by(|a, b| a.link == b.link && a.range.end == b.range.start) {
            let whole = link[0].range.start..link[link.len() - 1].range.end;
            write!(self.out, "{}", Escaped(&text[at..whole.start]))?;
            // A URL that its text does not show is written out where it cannot be followed.
            let (url, is_shown) =
                (link[0].link.as_deref(), link[0].link.as_deref() == Some(&text[whole.clone()]));
            if let Some(url) = url.filter(|url| is_live(url)) {
                write!(
                    self.out,
                    r#"<a href="{}"{}>"#,
                    Escaped(url),
                    if is_shown { "" } else { r#" class="away""# }
                )?;
            }
            for mark in link {
                let tags = [(mark.is_bold, "b"), (mark.is_italic, "i")]
                    .map(|(is_on, tag)| is_on.then_some(tag));
                tags.iter().flatten().try_for_each(|tag| write!(self.out, "<{tag}>"))?;
                write!(self.out, "{}", Escaped(&text[mark.range.clone()]))?;
                tags.iter().flatten().rev().try_for_each(|tag| write!(self.out, "</{tag}>"))?;
            }
            match url {
                Some(url) if is_live(url) => self.out += "</a>",
                Some(url) if !is_shown => write!(
                    self.out,
                    r#" <span class="count">({})</span>"#,
                    Escaped(&excerpt(url, 200))
                )?,
                _ => {}
            }
            at = whole.end;
        }
        write!(self.out, "{}", Escaped(&text[at..]))
    }
}
