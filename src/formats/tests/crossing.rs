//! From each format into each other.

use super::*;
use crate::document::{Branch, Task};

/// The map with the branch in it, as it is read back.
fn grafted(
    source: &Arc<Document>,
    top: NodeId,
    target: &dyn Format,
    is_lossy: bool,
) -> Result<Document, Error> {
    let blank = target.blank()?;
    let mut branch = Branch::copy(source.clone(), Some(top), &blank)?;
    branch.is_lossy = is_lossy;
    let map = blank.edited(&[Edit::Graft { parent: None, branch }]).map_err(|(_, error)| error)?;
    target.decode(&target.encode(&map)?)
}

#[test]
fn titles_and_notes_cross_between_all_formats() {
    for sample in samples() {
        let source = Arc::new(sample.document());
        let top = source.children(None)[0];
        let texts = |document: &Document, top| -> Vec<_> {
            document
                .walk(top)
                .map(|(depth, node)| (depth, node.title().to_owned(), node.note().to_owned()))
                .collect()
        };
        for target in [MINDNODE, XMIND, FREEPLANE, OPML, MONKEY_MAP, MONKEY_MAP_FILE] {
            let case = format!("{} to {}", sample.name, target.name());
            let copy = grafted(&source, top, target, true)
                .unwrap_or_else(|error| panic!("{case}: {error}"));
            assert_eq!(texts(&copy, None), texts(&source, Some(top)), "{case}");
        }
    }
}

#[test]
fn what_every_writable_format_holds_crosses_without_loss() {
    let map = Editor::new(OPML, OUTLINE);
    let first = grafted(&map.0, map.id("Trip"), XMIND, false).unwrap();
    let [book, pack] = first.children(Some(first.children(None)[0])).try_into().unwrap();
    let (ends, arrows) =
        (crate::document::Ends { start: book, end: pack }, crate::document::Arrows::FORWARD);
    let link = Edit::Connect { old: None, ends, label: "before".into(), arrows };
    let mut map = Arc::new(first.edited(&[link, Edit::task(book, Some(Task::Doing))]).unwrap());
    let said = says(&map);
    assert!(
        said.contains(
            "Book [/] #soon #@ana <https://example.org/> > Leave on Friday.\\nEarly. ~before~ Pack"
        ),
        "{said}"
    );
    for target in [FREEPLANE, MINDNODE, XMIND] {
        map = Arc::new(grafted(&map, map.children(None)[0], target, false).unwrap());
        assert_eq!(says(&map), said, "{}", target.name());
    }
}

#[test]
fn what_cannot_cross_is_named() {
    let lost = |map: Editor, target| {
        grafted(&map.0, map.id("Trip"), target, false).err().unwrap().to_string()
    };
    let from_xmind = lost(Editor::new(XMIND, XMIND_JSON), OPML);
    for what in [
        "boundaries (at \"Pack\" and 1 more)",
        "markers",
        "connections",
        "`doing`",
        "links to other nodes",
    ] {
        assert!(from_xmind.contains(what), "{what}: {from_xmind}");
    }
    let from_freeplane = lost(Editor::new(FREEPLANE, MM), XMIND);
    for what in ["attributes", "icons", "images", "summaries"] {
        assert!(from_freeplane.contains(what), "{what}: {from_freeplane}");
    }
}
