//! What a topic or a sheet holds beyond the facts and the styles that mindfs knows.

use super::topic::{EQUATION, INNER_LINK, MEMBER, has_members_within};
use super::{XMind, extras, plans, ranges};
use crate::document::format::ReadMember;
use crate::document::{Connection, Document, Format, More, Node, Remarks};
use crate::formats::shared::{Extras, Item, SOURCE, Syntax, Unknown, encoding, slot};

/// Keys and attributes that say nothing to a reader.
const BOOKKEEPING: [&str; 17] = [
    "id",
    "class",
    "provider",
    "range",
    "topicId",
    "topic-id",
    "object-id",
    "style",
    "style-id",
    "timestamp",
    "time",
    "creationTime",
    "modified-by",
    "titleUnedited",
    "attributedTitle",
    "position",
    "visibility",
];

impl XMind {
    pub(super) fn more_of(&self, document: &Document, node: &Node) -> Vec<More> {
        let mut found =
            self.read_topic(&node.slots, |topic| self.more_in(topic)).unwrap_or_default();
        let unknown = |slots, known: Extras| {
            let of = |root: Item<'_>| {
                known
                    .unknown(root)
                    .iter()
                    .filter_map(|(name, extra)| extra.more(name, &BOOKKEEPING))
                    .collect::<Vec<_>>()
            };
            self.read_topic(slots, of).unwrap_or_default()
        };
        if let Some(sheet) = node.frame.as_ref().filter(|frame| !slot(frame, SOURCE).is_empty()) {
            found.extend(
                self.own_sheet_title(document, node)
                    .map(|title| More::new("the titles of sheets", title)),
            );
            found.extend(unknown(sheet, extras::of_a_sheet(self.0)));
        }
        for relationship in document.stored_connections_from(node.id) {
            found.extend(unknown(&relationship.slots, extras::of_a_relationship(self.0)));
        }
        found.extend(self.relationships_at_ranges(document, node));
        found.extend(encoding::garbled(document, node));
        found
    }

    /// The relationships that end on a boundary or a summary of this topic, which are no connections.
    pub(super) fn relationships_at_ranges(&self, document: &Document, node: &Node) -> Vec<More> {
        let ends = ranges::ids_of(self, node).into_iter();
        let described =
            |own: &Connection| More::new("relationships that end on a boundary", own.label());
        ends.flat_map(|id| document.stored_connections_at(id)).map(described).collect()
    }

    pub(super) fn more_in(&self, topic: Item<'_>) -> Vec<More> {
        let extras = extras::extras(self.0).unknown(topic).into_iter();
        let mut found: Vec<_> = extras.filter_map(|(name, extra)| named(&name, &extra)).collect();
        found.extend(
            has_members_within(topic).then(|| More::new("images within notes, and recordings", "")),
        );
        let image = topic.get(&[self.names().image, self.names().image_source]);
        found.extend(
            image.filter(|_| self.image(topic).is_none()).map(|source| More::new("images", source)),
        );
        found
    }

    /// XMind 8 keeps the comments on its topics in a member of their own.
    pub(super) fn comments(&self, read: ReadMember<'_>) -> Remarks {
        let bytes =
            (self.0 == Syntax::Xml).then(|| read("comments.xml")).flatten().unwrap_or_default();
        let text = encoding::decode(&bytes).text;
        let mut remarks = Remarks::new();
        for comment in Syntax::Xml.parse_file(&text).iter().flat_map(|file| file.root().children())
        {
            let topic = self.id_of(&comment.attribute("object-id").unwrap_or_default());
            remarks.entry(topic).or_default().push(comment_of(comment));
        }
        remarks
    }
}

fn comment_of(comment: Item<'_>) -> More {
    let words = comment.words(&[&BOOKKEEPING[..], &["author"]].concat());
    More::new(
        "comments",
        comment.attribute("author").map_or(words.clone(), |author| format!("{author}: {words}")),
    )
}

fn named(name: &str, extra: &Unknown<'_>) -> Option<More> {
    let words = extra.words(&BOOKKEEPING);
    let kind = match (name.split_once('/').unwrap_or((name, "")), extra) {
        (("href" | "@xlink:href", _), _) if words.starts_with(INNER_LINK) => {
            return Some(More::new("links to other nodes", ""));
        }
        (("href" | "@xlink:href", _), _) => {
            return words.starts_with(MEMBER).then(|| More::new("attached files", words));
        }
        (("extensions", _), &Unknown::Item(item)) if plans::is_a_task(item) => {
            return plans::more(item);
        }
        (("extensions", EQUATION), _) => "equations",
        (("markers" | "marker-refs", _), _) => "markers",
        (("boundaries", _), _) => "boundaries",
        (("summaries", _), _) => "the brackets of summaries",
        (("comments", _), &Unknown::Item(list)) if !words.is_empty() => {
            let texts: Vec<_> = list.children().map(|comment| comment_of(comment).text).collect();
            return Some(More::new(
                "comments",
                if texts.is_empty() { words } else { texts.join("\n") },
            ));
        }
        _ => return extra.more(name, &BOOKKEEPING),
    };
    Some(More::new(kind, words))
}
