//! The files in a node's `.mindfs/` that each hold one more thing about it.

use super::fields::{self, Error, Field};
use super::inline::{self, Marked, Reader, Reading};
use crate::document::text::{excerpt, nfc};
use crate::document::{self, Colour, Deadline, Document, Edit, Node, Part, Style};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Property {
    /// A text with its links, bold and italics.
    Marked(Part),
    Colour,
    Folded,
    Due,
    Assignee,
}

/// What a write asks for.
#[derive(Default)]
pub struct Written {
    pub edits: Vec<Edit>,
    /// The titles of its links, which a map has no place for.
    pub dropped: Vec<String>,
}

impl Property {
    pub const ALL: [Self; 6] = [
        Self::Marked(Part::Title),
        Self::Marked(Part::Note),
        Self::Colour,
        Self::Folded,
        Self::Due,
        Self::Assignee,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Marked(Part::Title) => "text.md",
            Self::Marked(Part::Note) => "note.md",
            Self::Colour => "color",
            Self::Folded => "folded",
            Self::Due => "due",
            Self::Assignee => "assignee",
        }
    }

    /// The most bytes that may be written to it, and the refusal of more.
    pub fn limit(self) -> (usize, document::Error) {
        /// Room for escapes and URLs. The text itself is held to its own limit.
        const MARKUP: usize = 8;
        match self {
            Self::Marked(part) => {
                let (bytes, refusal) =
                    if part == Part::Title { Field::Text } else { Field::Note }.limit();
                (MARKUP * bytes, refusal)
            }
            _ => Field::Tags.limit(),
        }
    }

    pub fn read(self, document: &Document, node: &Node) -> String {
        let value = match self {
            Self::Marked(part) => inline::rich(node.text(part), &document.marks(node, part)),
            Self::Colour => document.colour(node).map(Colour::hex).unwrap_or_default(),
            Self::Folded => if document.look(node).is_folded { "yes" } else { "no" }.into(),
            Self::Due => {
                document.due(node).map(|deadline| deadline.to_string()).unwrap_or_default()
            }
            Self::Assignee => {
                let names =
                    document.assignees(node).into_iter().map(|name| fields::one_line(&name[1..]));
                names.collect::<Vec<_>>().join("\n")
            }
        };
        if value.is_empty() { value } else { value + "\n" }
    }

    /// What writing `text` asks for. `model` is the node whose fonts a text keeps, if not this one.
    pub fn write(
        self,
        document: &Document,
        node: &Node,
        text: &str,
        model: Option<&Node>,
    ) -> Result<Written, Error> {
        let (id, word) = (node.id, text.trim());
        let one_value = || match word.contains('\n') || word.contains(',') && self != Self::Due {
            true => Err(Error::SeveralValues(excerpt(word, 60))),
            false => Ok(Some(word).filter(|word| !word.is_empty())),
        };
        let with_tag = |name: Option<String>, is_replaced: fn(&str) -> bool| {
            let others = document.tag_names(node).into_iter().filter(|name| !is_replaced(name));
            vec![Edit::SetTags { id, names: others.map(String::from).chain(name).collect() }]
        };
        let edits = match self {
            Self::Marked(part) => return Ok(marked(node, part, text, model)),
            Self::Colour if word.is_empty() => recolour(document, node, None),
            Self::Colour => recolour(document, node, Some(fields::colour(word)?)),
            Self::Folded => {
                let is_folded = match &*word.to_lowercase() {
                    "yes" | "true" | "1" => true,
                    "no" | "false" | "0" | "" => false,
                    _ => return Err(Error::NotYesOrNo(excerpt(word, 60))),
                };
                vec![Edit::Restyle { id, style: Style::Folded(is_folded) }]
            }
            Self::Due if word.is_empty() && node.planned_due().is_some() => {
                return Err(Error::DeadlineOfAPlan);
            }
            Self::Due => with_tag(one_value()?.map(Deadline::tag_name), |name| {
                Deadline::text_in(name).is_some()
            }),
            Self::Assignee => {
                let name = one_value()?.map(|name| name.strip_prefix('@').unwrap_or(name).trim());
                if name.is_some_and(|name| name.contains(" @")) {
                    return Err(Error::SeveralValues(excerpt(word, 60)));
                }
                with_tag(
                    name.filter(|name| !name.is_empty()).map(|name| format!("@{}", nfc(name))),
                    |name| name.starts_with('@'),
                )
            }
        };
        Ok(Written { edits, dropped: Vec::new() })
    }
}

fn marked(node: &Node, part: Part, typed: &str, model: Option<&Node>) -> Written {
    let (id, model, mut reader) = (node.id, model.cloned().map(Box::new), Reader::new(typed.len()));
    let Marked { text, marks } =
        reader.paragraphs(typed.strip_suffix('\n').unwrap_or(typed), Reading::Rich);
    let wording = match part {
        Part::Title => Edit::SetTitle { id, text, model },
        Part::Note => Edit::SetNote { id, text, model },
    };
    Written {
        edits: vec![wording, Edit::Restyle { id, style: Style::Marks(part, marks) }],
        dropped: reader.dropped,
    }
}

/// A colour is that of a branch, so it goes on down as far as the old one did.
fn recolour(document: &Document, top: &Node, colour: Option<Colour>) -> Vec<Edit> {
    let own = |node: &Node| document.look(node).branch.map(Colour::hex);
    let (old, mut edits, mut ahead) =
        (document.colour(top).map(Colour::hex), Vec::new(), vec![top]);
    while let Some(node) = ahead.pop() {
        if node.id == top.id || own(node).is_some() {
            edits.push(Edit::Restyle { id: node.id, style: Style::Colour(colour) });
        }
        let children = node.children().iter().filter_map(|&id| document.get(id));
        ahead.extend(children.filter(|child| own(child).is_none_or(|own| Some(own) == old)));
    }
    edits
}
