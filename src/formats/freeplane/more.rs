//! What a node or a map holds beyond the facts and the styles that mindfs knows.

use super::extras::{ARROW, EXTRAS, MAP};
use super::{clones, node, text};
use crate::document::{Document, More, Node};
use crate::formats::shared::{Item, SOURCE, Syntax, Unknown, encoding, slot};

/// Attributes that say nothing to a reader.
const BOOKKEEPING: [&str; 6] = ["ID", "nodeId", "SIZE", "opensAsRoot", "CREATED", "MODIFIED"];

pub const CLONES: &str = "the sharing of content among clones";

pub fn of_node(document: &Document, own: &Node) -> Vec<More> {
    let mut found = node::read(&own.slots, of_element).unwrap_or_default();
    found.extend(clones::is_clone(&own.slots).then(|| More::new(CLONES, "")));
    found.extend(encoding::garbled(document, own));
    found
}

pub fn of_element(element: Item<'_>) -> Vec<More> {
    let mut found: Vec<_> = EXTRAS
        .unknown(element)
        .into_iter()
        .filter_map(|(name, extra)| named(&name, &extra))
        .collect();
    for child in element.children() {
        match child.name() {
            "richcontent" => found.extend(images_in(child)),
            "arrowlink" => found.extend(
                ARROW.unknown(child).into_iter().filter_map(|(name, extra)| named(&name, &extra)),
            ),
            _ => {}
        }
    }
    found
}

pub fn of_map(document: &Document) -> Vec<More> {
    let Ok(map) = Syntax::Xml.parse(slot(&document.envelope, SOURCE)) else { return Vec::new() };
    MAP.unknown(map.root()).into_iter().filter_map(|(name, extra)| named(&name, &extra)).collect()
}

fn images_in(holder: Item<'_>) -> Vec<More> {
    let source = |tag: &str| {
        Some(
            Syntax::Xml
                .parse(&format!("{}/>", tag.trim_end_matches(['/', '>'])))
                .ok()?
                .root()
                .attribute("src")?
                .into_owned(),
        )
    };
    let places =
        if holder.inner().contains("<img") { text::content(holder).images } else { Vec::new() };
    places
        .into_iter()
        .map(|place| More::new("images", source(&holder.inner()[place]).unwrap_or_default()))
        .collect()
}

fn named(name: &str, extra: &Unknown<'_>) -> Option<More> {
    let words = || extra.words(&[&BOOKKEEPING[..], &["NAME"]].concat());
    let kind = match (name, extra) {
        ("@LINK", Unknown::Attribute(url)) => {
            return url.starts_with('#').then(|| More::new("links to other nodes", ""));
        }
        ("@ENCRYPTED_CONTENT", _) => return Some(More::new("encrypted nodes", "")),
        ("richcontent/DETAILS", &Unknown::Item(holder)) => {
            return Some(More::new("details", text::content(holder).text))
                .filter(|more| !more.text.is_empty());
        }
        (_, &Unknown::Item(item)) if item.name() == "attribute" => {
            let [name, value] =
                ["NAME", "VALUE"].map(|key| item.attribute(key).unwrap_or_default());
            return Some(More::new("attributes", format!("{name}: {value}")));
        }
        ("cloud", _) => return Some(More::new("clouds", "")),
        ("bookmarks", _) if words().is_empty() => return None,
        ("bookmarks", _) => "bookmarks",
        ("@SOURCE_LABEL" | "@TARGET_LABEL", _) if !words().is_empty() => {
            "the labels at the ends of connections"
        }
        ("hook/ExternalObject", _) => "images",
        ("hook/SummaryNode", _) => "the brackets of summaries",
        ("hook/plugins/TimeManagementReminder.xml", _) => "reminders",
        ("hook/plugins/latex/LatexNodeHook.properties", _) => "equations",
        ("x-coggle-rootnode", _) => "Coggle's floating nodes",
        _ if name.starts_with("icon/") => "icons",
        _ => return extra.more(name, &BOOKKEEPING),
    };
    Some(More::new(kind, words()))
}
