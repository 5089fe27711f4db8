//! Random edits of every sample that can be written.

use std::collections::HashSet;

use fastrand::Rng;

use super::*;
use crate::document::{Arrows, Branch, Colour, Ends, Mark, Style, Task};

const WORDS: [&str; 16] = [
    "a", "word", " ", "  ", "\n", "\t", "&amp;", "<html>", "</node>", "\"", "'", "=1+1", "漢",
    "😀", "\\", "]]>",
];

fn text(random: &mut Rng) -> String {
    (0..random.usize(1..5)).map(|_| WORDS[random.usize(..WORDS.len())]).collect()
}

pub fn edit(random: &mut Rng, document: &Arc<Document>) -> Edit {
    let ids: Vec<_> = document.walk(None).map(|(_, node)| node.id).collect();
    let [Some(id), Some(other)] = [0, 1].map(|_| random.choice(&ids).copied()) else {
        return Edit::Add { id: document.fresh_id(), parent: None, title: text(random) };
    };
    let parent = Some(other).filter(|_| random.u8(..6) > 0);
    let tag = |random: &mut Rng| ["x", "y z", "@ana", "<&>"][random.usize(..4)].to_owned();
    match random.u8(..17) {
        0 | 1 => Edit::Add { id: document.fresh_id(), parent, title: text(random) },
        2 | 3 => Edit::Move { id, parent },
        4 => Edit::Remove { id },
        5 | 6 => {
            let parent = document.get(id).and_then(|node| node.parent);
            let mut order = document.children(parent).to_vec();
            let moved = order.remove(random.usize(..order.len()));
            order.insert(random.usize(..=order.len()), moved);
            Edit::Arrange { parent, order }
        }
        7 => Edit::title(id, text(random)),
        8 => Edit::note(
            id,
            document.get(id).unwrap().note().repeat(random.usize(..2)) + &text(random),
        ),
        9 => Edit::task(id, Task::ALL.get(random.usize(..5)).copied()),
        10 => Edit::SetTags { id, names: (0..random.usize(..3)).map(|_| tag(random)).collect() },
        11 => {
            let arrows = Arrows { at_start: random.u8(..4) == 0, at_end: true };
            Edit::Connect {
                old: None,
                ends: Ends { start: id, end: other },
                label: text(random),
                arrows,
            }
        }
        12 => match random.choice(document.connections()) {
            Some(connection) => Edit::Disconnect { ends: connection.ends },
            None => Edit::RenameTag { name: "x".into(), to: "w".into() },
        },
        13 => Edit::Graft {
            parent,
            branch: Branch::copy(document.clone(), Some(id), document).unwrap(),
        },
        14 => Edit::Restyle { id, style: Style::Folded(random.bool()) },
        15 => Edit::Restyle { id, style: Style::Colour(random.bool().then_some(Colour::BLACK)) },
        _ => {
            let (node, is_title) = (document.get(id).unwrap(), random.bool());
            let (part, text) =
                if is_title { (Part::Title, node.title()) } else { (Part::Note, node.note()) };
            let range = 0..text.split([' ', '\n']).next().unwrap().len();
            let link = random.bool().then(|| "https://example.org/?a&b".into());
            let mark = Mark { range, is_bold: link.is_none(), is_italic: false, link };
            Edit::Restyle {
                id,
                style: Style::Marks(part, Vec::from_iter((!mark.range.is_empty()).then_some(mark))),
            }
        }
    }
}

/// The edit, without the whole map that a graft holds.
pub fn brief(edit: &Edit) -> String {
    if let Edit::Graft { parent, .. } = edit {
        format!("Graft {parent:?}")
    } else {
        format!("{edit:?}")
    }
}

pub fn saved(document: &Document) -> Arc<Document> {
    let bytes = document.format().encode(document).unwrap();
    Arc::new(document.format().decode(&bytes).unwrap().recognising(document))
}

/// Runs `check` on the map before and after each edit that is not refused.
fn each_edit(cases: u64, check: impl Fn(&Arc<Document>, &Edit, &Arc<Document>, &str)) {
    for sample in
        samples().iter().filter(|sample| sample.document().capabilities().read_only.is_none())
    {
        let (first, mut made) = (Arc::new(sample.document()), 0);
        for seed in crate::cases(cases).take(if first.node_count() > 100 { 3 } else { usize::MAX })
        {
            let (mut random, mut document) = (Rng::with_seed(seed), first.clone());
            for step in 0..15 {
                let edit = edit(&mut random, &document);
                let case = format!("{}, seed {seed}, step {step}: {}", sample.name, brief(&edit));
                match document.edited(std::slice::from_ref(&edit)).map(Arc::new) {
                    // A sole node that says nothing is read as no node.
                    Ok(after) if after.node_count() == 1 => {}
                    Ok(after) => {
                        check(&document, &edit, &after, &case);
                        (document, made) = (after, made + 1);
                    }
                    Err((_, error @ Error::Damaged(_))) => panic!("{case}: {error}"),
                    Err(_) => {}
                }
            }
        }
        assert!(made > 20, "{} refuses nearly all", sample.name);
    }
}

#[test]
fn what_is_edited_is_what_is_read_back() {
    each_edit(40, |_, edit, after, case| {
        let again = saved(after);
        assert_eq!(says(&again), says(after), "{case}");
        let ids =
            |document: &Document| document.walk(None).map(|(_, node)| node.id).collect::<Vec<_>>();
        assert_eq!(ids(&again), ids(after), "{case}");
        match edit {
            Edit::SetTitle { id, text, .. } => assert_eq!(again.title(*id), text, "{case}"),
            Edit::SetNote { id, text, .. } => {
                assert_eq!(again.get(*id).unwrap().note(), text, "{case}")
            }
            Edit::SetTask { id, task, .. } if again.get(*id).unwrap().is_leaf() => {
                assert_eq!(again.own_task(again.get(*id).unwrap()), *task, "{case}");
            }
            Edit::Restyle { id, style } => {
                let node = again.get(*id).unwrap();
                match style {
                    Style::Folded(is_folded) => {
                        assert_eq!(again.look(node).is_folded, *is_folded, "{case}")
                    }
                    Style::Colour(None) => {}
                    Style::Colour(colour) => assert_eq!(again.look(node).branch, *colour, "{case}"),
                    Style::Marks(part, marks) => {
                        let links = |marks: &[Mark]| {
                            marks
                                .iter()
                                .filter_map(|mark| mark.link.clone())
                                .collect::<HashSet<_>>()
                        };
                        assert_eq!(links(&again.marks(node, *part)), links(marks), "{case}");
                    }
                }
            }
            _ => {}
        }
    });
}

#[test]
fn a_text_that_is_amended_is_the_one_that_is_written_afresh() {
    let last = std::cell::RefCell::new(None);
    each_edit(20, |before, _, after, case| {
        let format = after.format();
        let own = last.take().filter(|(document, _)| Arc::ptr_eq(document, before));
        let old = own.map_or_else(|| format.encode(before).unwrap(), |(_, bytes)| bytes);
        let new = format.encode_after(after, (before, &old)).unwrap();
        assert!(format.name() == MINDNODE.name() || new == format.encode(after).unwrap(), "{case}");
        last.replace(Some((after.clone(), new)));
    });
}

#[test]
fn an_edit_changes_no_other_node() {
    each_edit(20, |before, edit, after, case| {
        let (Edit::SetTitle { id, .. } | Edit::SetNote { id, .. } | Edit::SetTags { id, .. }) =
            edit
        else {
            return;
        };
        let was = before.get(*id).unwrap();
        for node in before.walk(None).map(|(_, node)| node).filter(|node| node.id != *id) {
            let is_clone = node.title() == was.title();
            // A node that is known by its title may need an ID once another has that title too.
            let is_pinned = node.stored_id() != after.get(node.id).unwrap().stored_id();
            assert!(
                is_clone || is_pinned || node.is_stored_like(after.get(node.id).unwrap()),
                "{case}"
            );
        }
    });
}
