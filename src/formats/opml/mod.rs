//! OPML. It has no IDs, so a file is only read, and a map in memory is written once, to a new file.

mod dialect;
mod read;
mod write;

#[cfg(test)]
mod tests;

use super::shared::{self, encoding, marks, plain, xml};
use crate::document::format::{Editing, Fact, Looks, Packaging};
use crate::document::slots::{Dict, dict};
use crate::document::{
    Arrival, Builder, Capabilities, Document, Facts, Feature, Format, Look, Mark, More, Node,
    NodeId, Parent, Part, Result, Style, Tagging, Task, Tasks,
};

#[derive(Debug)]
pub struct Opml;

const FOLDED: &str = "folded";
const OTHER_FORMAT: &str = "use another format, such as .xmind";
const LACKS: &[(Feature, &str)] = &[
    (Feature::Colours, OTHER_FORMAT),
    (Feature::Folding, OTHER_FORMAT),
    (Feature::Images, OTHER_FORMAT),
    (Feature::Connections, OTHER_FORMAT),
];

fn builder(read_only: Option<&'static str>, envelope: Dict) -> Builder {
    let (tasks, tagging) = (Tasks::Any, Tagging::Inline);
    let capabilities =
        Capabilities { name: "OPML".into(), version: 2, read_only, lacks: LACKS, tasks, tagging };
    Builder::new(&Opml, capabilities, envelope)
}

impl Format for Opml {
    fn name(&self) -> &'static str {
        "OPML"
    }

    fn decode(&self, bytes: &[u8]) -> Result<Document> {
        read::decode(bytes)
    }

    fn encode(&self, document: &Document) -> Result<Vec<u8>> {
        encoding::kept_bytes(&document.envelope).map_or_else(|| write::encode(document), Ok)
    }

    fn id_of(&self, stored: &str) -> NodeId {
        stored.parse().map_or_else(|_| NodeId::hashed(stored, 0), NodeId::from_bits)
    }

    fn facts(&self, slots: &Dict) -> Result<Facts> {
        Ok(plain::facts(slots))
    }

    fn more(&self, document: &Document, node: &Node) -> Vec<More> {
        plain::more(&node.slots).into_iter().chain(encoding::garbled(document, node)).collect()
    }

    fn editing(&self) -> Option<&dyn Editing> {
        Some(self)
    }
}

impl Editing for Opml {
    fn blank(&self) -> Result<Document> {
        Ok(builder(None, Dict::default()).finish(|_| false))
    }

    fn set(&self, document: &Document, slots: &mut Dict, fact: Fact<'_>, _: &Node) -> Result<()> {
        let refusal = |what| Err(document.capabilities().refusal(what, OTHER_FORMAT));
        match fact {
            Fact::Id(id) => slots.set(plain::ID, &*id.bits().to_string()),
            Fact::Text(part, text) => {
                xml::escape(text).map(|_| plain::set_text(slots, part, text, &[]))?
            }
            Fact::Task(Some(Task::Doing | Task::Dropped)) => {
                return refusal("`doing` and `dropped`");
            }
            Fact::Task(task) => shared::set_slot(slots, plain::TASK, task.map_or("", Task::word)),
            Fact::Tags(tags) if tags.iter().any(|tag| tag.contains(',')) => {
                return refusal("a tag with a comma");
            }
            Fact::Tags(tags) => {
                let tags = tags.join("\n");
                xml::escape(&tags).map(|_| shared::set_slot(slots, plain::TAGS, &tags))?
            }
            Fact::Image(_) | Fact::ImageOfModel(_) => return refusal("images"),
        }
        Ok(())
    }

    fn new_node(&self, _: &Document, id: NodeId, parent: Parent, title: &str) -> Result<Node> {
        let mut slots = dict![plain::ID => &*id.bits().to_string()];
        plain::set_text(&mut slots, Part::Title, title, &[]);
        Ok(Node::new(id, parent, plain::facts(&slots), slots))
    }

    fn repoint(&self, node: &mut Node, arrival: &Arrival<'_>) -> Result<()> {
        let is_kept = |url: &String| {
            [shared::slot(&node.slots, plain::URL), node.title(), node.note()]
                .iter()
                .any(|text| text.contains(url))
        };
        let links =
            node.urls().into_iter().filter(|url| !is_kept(url)).map(|url| More::new("links", url));
        links.chain(self.more(arrival.source, arrival.old)).for_each(|lost| arrival.lose(lost));
        Ok(())
    }

    fn restyle(&self, document: &Document, node: &Node, style: &Style) -> Result<Dict> {
        let refusal =
            || document.capabilities().refusal("more than one link on a node", OTHER_FORMAT);
        let Style::Marks(Part::Title, marks) = style else { return Err(refusal()) };
        let (all, _) = marks::split(node.title(), marks, document.capabilities())?;
        xml::escape(all.link.as_deref().unwrap_or_default())?;
        let mut slots = node.slots.clone();
        shared::set_slot(&mut slots, plain::URL, all.link.as_deref().unwrap_or_default());
        Ok(slots)
    }
}

impl Packaging for Opml {}

impl Looks for Opml {
    fn look(&self, node: &Node) -> Look {
        Look { is_folded: node.slots.get(FOLDED).is_some(), ..Look::default() }
    }

    fn marks(&self, node: &Node, part: Part) -> Vec<Mark> {
        plain::marks(&node.slots, part)
    }
}
