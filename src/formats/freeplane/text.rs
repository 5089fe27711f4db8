//! Titles and notes, in each of the forms that the apps have stored them in.

use super::guards::{
    calls_a_plugin, is_a_formula, is_html, looks_like_html, starts_with_an_escape, suits_a_node,
};
use super::node::is_hook;
use crate::document::{Capabilities, Mark, Part, Result};
use crate::formats::shared::html::{self, Dialect, Rich};
use crate::formats::shared::tokens::{self, Token};
use crate::formats::shared::{Item, Source, Syntax, Tree, marks, with_newlines, xml};

const HTML: Dialect = Dialect { prefix: "", paragraph: "p", href: "href", collapses: true };
const EQUALS: &str = "&#61;";
/// Where FreeMind 0.8 keeps a note.
const NOTE_HOOK: &str = "accessories/plugins/NodeNote.properties";

pub fn is_rich_title(element: Item<'_>) -> bool {
    element.name() == "richcontent" && element.attribute("TYPE").is_none_or(|kind| kind == "NODE")
}

pub fn is_note(element: Item<'_>) -> bool {
    element.name() == "richcontent" && element.has("TYPE", "NOTE") || is_hook(element, NOTE_HOOK)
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

pub fn content(holder: Item<'_>) -> Rich {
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
    match old.links().next().filter(|_| source.get(&["@LINK"]).is_none()) {
        Some(url) if !suits_a_node(&url) => {
            return write_title(source, text, &linked(text, Vec::new(), url));
        }
        Some(url) => source.put(&["@LINK"], Some(&url))?,
        None => {}
    }
    write_title(source, text, &[])
}

/// The marks, with a link over all of the text.
fn linked(text: &str, marks: Vec<Mark>, url: String) -> Vec<Mark> {
    marks::over_all(text, marks, &Mark { link: Some(url), ..Mark::default() })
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
        None if looks_like_html(text) || !marks.is_empty() => {
            Some(new_html(text, marks, source.lead())?)
        }
        None => None,
    };
    source.remove(&[], is_rich_title)?;
    source.put(&["@OBJECT"], None)?;
    source.put(&["@LOCALIZED_TEXT"], None)?;
    source.put(&["@TEXT"], Some(text).filter(|_| html.is_none()))?;
    let holder = html.map(|html| format!("<richcontent TYPE=\"NODE\">{html}</richcontent>"));
    source.append(&[], holder.as_slice())?;
    if calls_a_plugin(text) || starts_with_an_escape(text) && holder.is_none() {
        source.put(&["@FORMAT"], Some("NO_FORMAT"))?;
    }
    Ok(())
}

fn new_html(text: &str, marks: &[Mark], lead: &str) -> Result<String> {
    Ok(html::document(&HTML.write(text, marks, lead)?, lead))
}

pub fn mark_title(
    source: &mut Source,
    text: &str,
    marks: &[Mark],
    capabilities: &Capabilities,
) -> Result<()> {
    let (all, mut rest) = marks::split(text, marks, capabilities)?;
    match (source.read(inner_link)?, &all.link) {
        (Some(_), Some(_)) => {
            return Err(capabilities.refusal("a second link on a node", marks::SECOND_LINK));
        }
        (Some(_), None) => {}
        // Such a link can only be one within the title's HTML.
        (None, Some(url)) if !suits_a_node(url) && source.get(&["@LINK"]).as_ref() != Some(url) => {
            source.put(&["@LINK"], None)?;
            rest = linked(text, rest, url.clone());
        }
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
    let needs_html = has_marks || calls_a_plugin(text) || starts_with_an_escape(text);
    let mut new = match old.as_ref().map(|tree| tree.root()) {
        _ if text.is_empty() => None,
        Some(old) if marks.is_none() && content(old).text == *text => Some(old.raw().into()),
        Some(old) if is_plain(old) && !needs_html => {
            Some(holding(old, format!("{lead}<text>{}</text>{lead}", escape_plain(text)?)))
        }
        Some(old) if !is_plain(old) && old.inner().contains("<body") => {
            Some(guarded(holding(old, HTML.edit(old.inner(), text, marks, lead)?), text)?)
        }
        old => {
            let paragraphs = old.filter(|old| !is_plain(*old)).map_or("", Item::inner);
            let html = match HTML.read(paragraphs).images.is_empty() {
                true => new_html(text, marks.unwrap_or_default(), lead)?,
                false => html::document(&HTML.edit(paragraphs, text, marks, lead)?, lead),
            };
            let mut note = Source::new(
                Syntax::Xml,
                format!("<richcontent TYPE=\"NOTE\">{html}</richcontent>"),
            );
            // A note in Markdown stays one, unless it needs HTML for its marks.
            let kind = old.filter(|_| !has_marks).and_then(|old| old.attribute("CONTENT-TYPE"));
            note.put(
                &["@CONTENT-TYPE"],
                kind.map(|kind| kind.replace("plain/", "xml/")).as_deref(),
            )?;
            Some(guarded(note.text, text)?)
        }
    };
    source.change(&[], |child| {
        Ok(if is_note(child) { new.take() } else { Some(child.raw().into()) })
    })?;
    source.append(&[], new.as_slice())
}

/// Since 1.11.5, Freeplane decodes only `&lt;`, `&gt;`, `&quot;` and `&amp;` in a plain note.
fn escape_plain(text: &str) -> Result<String> {
    Ok(xml::escape(text)?.replace("&#xa;", "\n").replace("&#x9;", "\t"))
}

/// The element of a note in HTML, made so that no plugin works on its `text`.
fn guarded(element: String, text: &str) -> Result<String> {
    if !calls_a_plugin(text) {
        return Ok(element);
    }
    // Since 1.9, a note of this type is left alone.
    let mut note = Source::new(Syntax::Xml, element);
    note.put(&["@CONTENT-TYPE"], Some("xml/html"))?;
    // Version 1.7 has no types, and looks for the sign before it decodes references.
    let sign = tokens::of(&note.text).find_map(|(token, span)| match token {
        Token::Text(words) => Some(span.start + words.find('=')?),
        _ => None,
    });
    if let Some(at) = sign.filter(|&at| is_a_formula(text) && !note.text[..at].contains(EQUALS)) {
        note.text.replace_range(at..=at, EQUALS);
    }
    Ok(note.text)
}
