//! Titles and notes, in each of the forms that the apps have stored them in.

use super::node::is_hook;
use crate::document::{Capabilities, Mark, Part, Result};
use crate::formats::shared::html::{self, Dialect, Rich};
use crate::formats::shared::{Item, Source, Syntax, Tree, marks, with_newlines, xml};

const HTML: Dialect = Dialect { prefix: "", paragraph: "p", href: "href", collapses: true };
/// Where FreeMind 0.8 keeps a note.
const NOTE_HOOK: &str = "accessories/plugins/NodeNote.properties";

fn is_rich_title(element: Item<'_>) -> bool {
    element.name() == "richcontent" && element.attribute("TYPE").is_none_or(|kind| kind == "NODE")
}

fn is_note(element: Item<'_>) -> bool {
    element.name() == "richcontent" && element.has("TYPE", "NOTE") || is_hook(element, NOTE_HOOK)
}

fn is_html(text: &str) -> bool {
    text.trim_start().get(..5).is_some_and(|start| start.eq_ignore_ascii_case("<html"))
}

/// Whether the element holds its text as it is, in `<text>`.
fn is_plain(holder: Item<'_>) -> bool {
    let inner = holder.inner().trim_start();
    let is_declared =
        holder.attribute("CONTENT-TYPE").is_some_and(|kind| kind.starts_with("plain/"));
    inner.starts_with("<text") || inner.is_empty() && is_declared
}

fn plain(text: &str) -> Rich {
    let mut rich = Rich::default();
    rich.text = with_newlines(text);
    rich
}

fn content(holder: Item<'_>) -> Rich {
    if !is_plain(holder) {
        return HTML.read(holder.inner());
    }
    let text = |tree: Tree<'_>| plain(&tree.root().text().unwrap_or_default());
    Syntax::Xml.parse(holder.inner()).map(text).unwrap_or_default()
}

pub fn title(node: Item<'_>) -> Rich {
    if let Some(holder) =
        node.children().find(|&child| is_rich_title(child) && !child.inner().is_empty())
    {
        return content(holder);
    }
    let text =
        node.attribute("TEXT").or_else(|| node.attribute("LOCALIZED_TEXT")).unwrap_or_default();
    if is_html(&text) { HTML.read(&text) } else { plain(&text) }
}

pub fn note_element(node: Item<'_>) -> Option<Item<'_>> {
    node.children().find(|&child| is_note(child))
}

pub fn note(node: Item<'_>) -> Rich {
    note_element(node).map(content).unwrap_or_default()
}

/// The node's link, unless that leads to another node.
pub fn link(node: Item<'_>) -> Option<String> {
    node.attribute("LINK").filter(|url| !url.is_empty() && !url.starts_with('#')).map(String::from)
}

/// The ID of the node that its link leads to.
pub fn inner_link(node: Item<'_>) -> Option<String> {
    node.attribute("LINK")?.strip_prefix('#').map(String::from)
}

pub fn marks(node: Item<'_>, part: Part) -> Vec<Mark> {
    if part == Part::Note {
        return note(node).marks;
    }
    let [is_bold, is_italic] =
        ["@BOLD", "@ITALIC"].map(|name| node.get(&["font", name]).is_some_and(|is| is == "true"));
    let title = title(node);
    marks::over_all(
        &title.text,
        title.marks,
        &Mark { range: 0..0, is_bold, is_italic, link: link(node) },
    )
}

pub fn set_title(source: &mut Source, text: &str) -> Result<()> {
    let old = source.read(title)?;
    if old.text == text {
        return Ok(());
    }
    // The link of a rich title outlives its styles.
    if let Some(url) = old.links().next().filter(|_| source.get(&["@LINK"]).is_none()) {
        source.put(&["@LINK"], Some(&url))?;
    }
    write_title(source, text, &[])
}

/// Writes `TEXT`, unless the title has images or marks, or would be taken for HTML.
fn write_title(source: &mut Source, text: &str, marks: &[Mark]) -> Result<()> {
    let with_images = source.read(|node| {
        let old =
            node.children().find(|&child| is_rich_title(child)).map(|old| old.inner().to_owned());
        old.filter(|old| !HTML.read(old).images.is_empty())
    })?;
    let html = match with_images {
        Some(old) => Some(HTML.edit(&old, text, Some(marks), source.lead())?),
        None if is_html(text) || !marks.is_empty() => Some(new_html(text, marks, source.lead())?),
        None => None,
    };
    source.remove(&[], is_rich_title)?;
    source.put(&["@OBJECT"], None)?;
    source.put(&["@LOCALIZED_TEXT"], None)?;
    source.put(&["@TEXT"], Some(text).filter(|_| html.is_none()))?;
    let holder = html.map(|html| format!("<richcontent TYPE=\"NODE\">{html}</richcontent>"));
    source.append(&[], holder.as_slice())?;
    keep_as_text(source, text)
}

fn new_html(text: &str, marks: &[Mark], lead: &str) -> Result<String> {
    Ok(html::document(&HTML.write(text, marks, lead)?, lead))
}

/// Freeplane would run a title or a note that starts with `=` as a script.
fn keep_as_text(source: &mut Source, text: &str) -> Result<()> {
    if text.trim_start().starts_with('=') {
        source.put(&["@FORMAT"], Some("NO_FORMAT"))
    } else {
        Ok(())
    }
}

pub fn mark_title(
    source: &mut Source,
    text: &str,
    marks: &[Mark],
    capabilities: &Capabilities,
) -> Result<()> {
    let (all, rest) = marks::split(text, marks, capabilities)?;
    match (source.read(inner_link)?, &all.link) {
        (Some(_), Some(_)) => {
            return Err(capabilities.refusal("a second link on a node", marks::SECOND_LINK));
        }
        (Some(_), None) => {}
        (None, link) => source.put(&["@LINK"], link.as_deref())?,
    }
    for (name, is_on) in [("@BOLD", all.is_bold), ("@ITALIC", all.is_italic)] {
        if source.get(&["font", name]).is_some_and(|is| is == "true") != is_on {
            source.put(&["font", name], is_on.then_some("true"))?;
        }
    }
    source.remove(&[], |child| child.raw() == "<font/>")?;
    if source.read(title)?.marks == rest { Ok(()) } else { write_title(source, text, &rest) }
}

/// Sets the note, in the form of the element `old` if there is one, with these marks or else its own.
pub fn set_note(
    source: &mut Source,
    old: Option<&str>,
    text: &str,
    marks: Option<&[Mark]>,
) -> Result<()> {
    let (lead, old) = (source.lead(), old.map(|old| Syntax::Xml.parse(old)).transpose()?);
    let has_marks = marks.is_some_and(|marks| !marks.is_empty());
    let holding = |old: Item<'_>, inner: String| {
        let opening = old.opening().trim_end_matches('>').trim_end_matches('/');
        format!("{opening}>{inner}</{}>", old.name())
    };
    let text = &with_newlines(text);
    let mut new = match old.as_ref().map(|tree| tree.root()) {
        _ if text.is_empty() => None,
        Some(old) if marks.is_none() && content(old).text == *text => Some(old.raw().into()),
        Some(old) if is_plain(old) && !has_marks => {
            Some(holding(old, format!("{lead}<text>{}</text>{lead}", xml::escape(text)?)))
        }
        Some(old) if !is_plain(old) && old.inner().contains("<body") => {
            Some(holding(old, HTML.edit(old.inner(), text, marks, lead)?))
        }
        _ => {
            let html = new_html(text, marks.unwrap_or_default(), lead)?;
            Some(format!("<richcontent TYPE=\"NOTE\">{html}</richcontent>"))
        }
    };
    source.change(&[], |child| {
        Ok(if is_note(child) { new.take() } else { Some(child.raw().into()) })
    })?;
    source.append(&[], new.as_slice())?;
    keep_as_text(source, text)
}
