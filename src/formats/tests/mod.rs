//! One suite for all the formats, and the means with which each tests what is its own.

mod crossing;
mod hostile;
mod merging;
mod more;
mod random;

use std::io::Read;
use std::sync::Arc;

use super::*;
use crate::document::{Document, Edit, Error, NodeId, Part};

pub const MM: &str = include_str!("../../../tests/formats/trip.mm");
pub const XMIND_JSON: &str = include_str!("../../../tests/formats/content.json");
pub const XMIND_XML: &str = include_str!("../../../tests/formats/content.xml");
pub const OUTLINE: &str = include_str!("../../../tests/formats/trip.opml");
pub const GRAPH: &str = include_str!("../../../tests/formats/trip.monkeymap.json");
pub const NOTES: &str = "[\"pack.md\",\"Light\"]\n[\"tent.md\",\"Stale\"]\n";

pub fn vault() -> String {
    let [dig, sow, plan] =
        ["01ARZ3NDEKTSV4RRFFQ69G5FAV", "01BX5ZZKBKACTAV9WEVGEMMVRZ", "01CX5ZZKBKACTAV9WEVGEMMVS0"];
    let files = serde_json::json!({
        "dig.md": format!("---\nid: {dig}\ntitle: Dig\nstatus: todo\ndue: 2027-01-15\nassignee: ana\nmine: kept\n---\n\nTwo spades deep."),
        "notes.md": "No node.\n",
        "old-plan.md": format!("\u{feff}---\nid: {plan}\narchived: true\nstatus: doing\ncontext_for: [{dig}]\n---"),
        "sow.md": format!("---\nid: {sow}\ntitle: \"Sow: \\\"early\\\"\"\nstatus: todo\ndepends_on:\n  - {dig}\n  - GONE\nrelates_to: {plan}\n---\n").replace('\n', "\r\n"),
    });
    let line = |(name, text)| format!("{}\n", serde_json::json!([name, text]));
    files.as_object().unwrap().iter().map(line).fold("\0".into(), |all, line| all + &line)
}

pub struct Sample {
    name: String,
    format: &'static dyn Format,
    bytes: Vec<u8>,
}

impl Sample {
    fn document(&self) -> Document {
        self.format.decode(&self.bytes).unwrap_or_else(|error| panic!("{}: {error}", self.name))
    }
}

/// A map of each format, and the real ones in the folders below `MINDFS_FORMAT_CORPUS` if that is set.
fn samples() -> Vec<Sample> {
    let blank = MINDNODE.blank().unwrap();
    let [trip, book] = [0, 1].map(|_| blank.fresh_id());
    let add = |id, parent, title: &str| Edit::Add { id, parent, title: title.into() };
    let mindnode = blank.edited(&[add(trip, None, "Trip"), add(book, Some(trip), "Book")]).unwrap();
    let own = [
        (MINDNODE, MINDNODE.encode(&mindnode).unwrap()),
        (FREEPLANE, MM.into()),
        (FREEPLANE, MM.replace('\n', "\r\n").into()),
        (XMIND, XMIND_JSON.into()),
        (
            XMIND,
            serde_json::to_vec_pretty(
                &serde_json::from_str::<serde_json::Value>(XMIND_JSON).unwrap(),
            )
            .unwrap(),
        ),
        (XMIND, XMIND_XML.into()),
        (OPML, OUTLINE.into()),
        (MONKEY_MAP_FILE, GRAPH.into()),
        (MONKEY_MAP, format!("{GRAPH}\0{NOTES}").into()),
        (
            OPML,
            OUTLINE
                .replace("<title>Trip</title><expansionState>0</expansionState>", "<ownerEmail/>")
                .into(),
        ),
        (MINDGRAPH, vault().into()),
    ];
    let named =
        |(index, (format, bytes))| Sample { name: format!("sample {index}"), format, bytes };
    let folders = std::env::var_os("MINDFS_FORMAT_CORPUS")
        .into_iter()
        .flat_map(|top| std::fs::read_dir(top).unwrap());
    let files = folders.flat_map(|folder| std::fs::read_dir(folder.unwrap().path())).flatten();
    own.into_iter()
        .enumerate()
        .map(named)
        .chain(files.filter_map(|file| real(&file.unwrap().path())))
        .collect()
}

fn real(path: &std::path::Path) -> Option<Sample> {
    let mut bytes = std::fs::read(path).ok()?;
    let format = match path.extension()?.to_str()? {
        "mm" => FREEPLANE,
        "opml" => OPML,
        "json" => MONKEY_MAP_FILE,
        "xmind" => {
            let mut zip =
                zip::ZipArchive::new(std::io::Cursor::new(std::mem::take(&mut bytes))).unwrap();
            let index = zip.index_for_name("content.json").or(zip.index_for_name("content.xml"))?;
            zip.by_index(index).unwrap().read_to_end(&mut bytes).unwrap();
            XMIND
        }
        _ => return None,
    };
    Some(Sample { name: path.display().to_string(), format, bytes })
}

/// All that a map shows, a node a line.
pub fn says(document: &Document) -> String {
    let mut lines = String::new();
    for (depth, node) in document.walk(None) {
        lines += &format!("{}{}", "  ".repeat(depth), node.title().escape_debug());
        lines.extend(document.own_task(node).map(|task| format!(" {}", task.check_box())));
        lines.extend(document.tag_names(node).iter().map(|name| format!(" #{name}")));
        lines.extend(node.urls().iter().map(|url| format!(" <{url}>")));
        lines.extend(
            (!node.note().is_empty()).then(|| format!(" > {}", node.note().escape_debug())),
        );
        let links = document.connections_from(node.id).into_iter();
        let mut links: Vec<_> = links
            .map(|link| format!(" ~{}~ {}", link.label(), document.title(link.ends.end)))
            .collect();
        links.sort();
        lines.extend(links);
        lines.push('\n');
    }
    lines
}

/// A map that is edited by the titles of its nodes, and saved and read again after each edit.
pub struct Editor(pub Arc<Document>);

impl Editor {
    pub fn new(format: &dyn Format, text: &str) -> Self {
        Self(Arc::new(format.decode(text.as_bytes()).unwrap()))
    }

    pub fn id(&self, title: &str) -> NodeId {
        self.0.walk(None).find(|(_, node)| node.title() == title).unwrap().1.id
    }

    pub fn text(&self) -> String {
        String::from_utf8(self.0.format().encode(&self.0).unwrap()).unwrap()
    }

    pub fn with(&self, edits: &[Edit]) -> Result<Self, Error> {
        let edited = Self(Arc::new(self.0.edited(edits).map_err(|(_, error)| error)?));
        let again = Self::new(self.0.format(), &edited.text());
        assert_eq!(says(&again.0), says(&edited.0));
        Ok(again)
    }

    pub fn refuses(&self, edits: &[Edit], words: &str) {
        let error = self.with(edits).map(|edited| edited.text()).unwrap_err();
        assert!(
            matches!(error, Error::NoHome { .. }) && error.to_string().contains(words),
            "{error}"
        );
    }

    pub fn add(&self, parent: Option<&str>, title: &str) -> Edit {
        Edit::Add {
            id: self.0.fresh_id(),
            parent: parent.map(|title| self.id(title)),
            title: title.into(),
        }
    }

    pub fn remove(&self, title: &str) -> Edit {
        Edit::Remove { id: self.id(title) }
    }

    pub fn move_to(&self, title: &str, parent: Option<&str>) -> Edit {
        Edit::Move { id: self.id(title), parent: parent.map(|title| self.id(title)) }
    }

    pub fn arrange(&self, parent: &str, order: &[&str]) -> Edit {
        Edit::Arrange {
            parent: Some(self.id(parent)),
            order: order.iter().map(|title| self.id(title)).collect(),
        }
    }
}

#[test]
fn every_sample_is_written_as_it_was_read() {
    for sample in samples() {
        let document = sample.document();
        assert!(document.node_count() > 0, "{}", sample.name);
        assert!(document.format().encode(&document).unwrap() == sample.bytes, "{}", sample.name);
    }
}

#[test]
fn a_map_that_is_only_read_refuses_every_edit() {
    for (format, text) in [
        (OPML, OUTLINE.replace(" url=", " xmlUrl=")),
        (MONKEY_MAP, GRAPH.replace("\"tent\"", "\"book\"")),
    ] {
        let map = Editor::new(format, &text);
        let refusal = map.with(&[Edit::title(map.id("Trip"), "x")]).err();
        assert!(matches!(refusal, Some(Error::ReadOnly { .. })), "{refusal:?}");
    }
}

#[test]
fn a_map_can_be_emptied_and_filled_again() {
    for sample in
        samples().iter().filter(|sample| sample.document().capabilities().read_only.is_none())
    {
        let document = sample.document();
        let all: Vec<_> = document.children(None).iter().map(|&id| Edit::Remove { id }).collect();
        let saved = |document: Document| {
            sample.format.decode(&document.format().encode(&document).unwrap()).unwrap()
        };
        let empty = saved(document.edited(&all).unwrap());
        assert_eq!(empty.node_count(), 0, "{}", sample.name);
        let add = Edit::Add { id: empty.fresh_id(), parent: None, title: "Again".into() };
        assert_eq!(says(&saved(empty.edited(&[add]).unwrap())), "Again\n", "{}", sample.name);
    }
}

#[test]
fn nodes_without_ids_are_recognised_after_an_outside_edit() {
    let old = Editor::new(OPML, OUTLINE);
    let twins = |document: &Document| document.children(Some(old.id("Pack")))[1..3].to_vec();
    let text = OUTLINE.replace("\"Pack\"", "\"Gather\"").replace("\"Boots\"", "\"Shoes\"");
    let text = text.replace("<outline text=\"Home\"/>", "").replace(
        "<outline text=\"Book\"",
        "<outline text=\"New\"/><outline text=\"Home\"/><outline text=\"Book\"",
    );
    let alone = Editor::new(OPML, &text);
    assert_eq!([alone.id("Book"), alone.id("Home")], [old.id("Book"), old.id("Home")]);
    let new = Editor(Arc::new(Document::clone(&alone.0).recognising(&old.0)));
    assert_eq!([new.id("Gather"), new.id("Shoes")], [old.id("Pack"), old.id("Boots")]);
    assert_eq!(twins(&new.0), twins(&old.0));
    assert!(old.0.get(new.id("New")).is_none());
    assert_eq!(says(&new.0), says(&alone.0));
}
