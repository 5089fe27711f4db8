//! The properties of the merge, on random edits of every sample that can be written.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestCaseResult, TestRunner};

use super::random::{edit, saved};
use super::*;
use crate::document::merge::{Conflict, Merged, Side, Thing, merge};
use crate::document::{Arrows, Ends, Task, dependencies};

/// One thing that a map says of a node. A connection is said of its start.
type Key = (NodeId, String);

fn things(document: &Document) -> BTreeMap<Key, String> {
    let mut things = BTreeMap::new();
    for (_, node) in document.walk(None) {
        let mut say = |what: &str, value: String| things.insert((node.id, what.into()), value);
        say("parent", format!("{:?}", node.parent));
        say("title", node.title().into());
        say("note", node.note().into());
        // The tasks below a parent hide its own, which is still stored.
        let stored = document.format().facts(&node.slots).unwrap().task;
        say("task", format!("{:?}", document.own_task(node).or(stored)));
        say("folded", document.look(node).is_folded.to_string());
        for name in document.tag_names(node) {
            say(&format!("tag {name}"), String::new());
        }
        for link in document.connections_from(node.id) {
            say(
                &format!("link {:?}", link.ends.end),
                format!("{} {:?}", link.label(), link.arrows()),
            );
        }
        for extra in document.format().extras(&node.slots).into_iter().filter(|x| !x.is_style) {
            say(&format!("extra {}", extra.name), format!("{:?}", extra.value));
        }
    }
    things
}

/// What `new` says otherwise than `old`, or no longer says.
fn changes(old: &Document, new: &Document) -> BTreeMap<Key, Option<String>> {
    let [old, new] = [old, new].map(things);
    let keys = old.keys().chain(new.keys()).filter(|key| old.get(key) != new.get(key));
    keys.map(|key| (key.clone(), new.get(key).cloned())).collect()
}

/// The map after one random edit for each seed, leaving out those that are refused or not `wanted`.
fn edited(start: &Arc<Document>, seeds: &[u64], wanted: fn(&Edit) -> bool) -> Arc<Document> {
    let mut document = start.clone();
    for &seed in seeds {
        let mut edit = edit(&mut Rng::with_seed(seed), &document);
        if let Edit::Connect { label, .. } = &mut edit
            && seed % 2 == 0
        {
            *label = "depends_on".into();
        }
        let after = document.edited(std::slice::from_ref(&edit)).ok().filter(|after| {
            // A sole node that says nothing is read as no node.
            wanted(&edit) && after.node_count() > 1 && dependencies::check(&document, after).is_ok()
        });
        document = after.map_or(document, Arc::new);
    }
    document
}

/// Runs `check` on a base and two edits of it. For half of the cases, all three are read from files.
fn each_fork(wanted: fn(&Edit) -> bool, check: impl Fn([&Arc<Document>; 3]) -> TestCaseResult) {
    for sample in samples() {
        let first = Arc::new(sample.document());
        if first.capabilities().read_only.is_some() {
            continue;
        }
        let usual = if sample.name.starts_with("sample") { 150 } else { 2 };
        let config = Config {
            cases: crate::cases(usual).end as u32,
            rng_seed: RngSeed::Fixed(0),
            failure_persistence: None,
            ..Config::default()
        };
        let seeds = |most| prop::collection::vec(any::<u64>().no_shrink(), 0..most);
        let outcome = TestRunner::new(config).run(
            &(seeds(12), seeds(5), seeds(5), any::<bool>()),
            |(start, ours, theirs, is_saved)| {
                let base = edited(&first, &start, |_| true);
                let [ours, theirs] = [ours, theirs].map(|seeds| edited(&base, &seeds, wanted));
                let [base, ours, theirs] =
                    [base, ours, theirs].map(|side| if is_saved { saved(&side) } else { side });
                check([&base, &ours, &theirs]).map_err(|error| {
                    TestCaseError::fail(format!(
                        "{error}\n{}\n{}\n{}",
                        says(&base),
                        says(&ours),
                        says(&theirs)
                    ))
                })
            },
        );
        outcome.unwrap_or_else(|error| panic!("{}: {error}", sample.name));
    }
}

/// The merge, unless the format has no home for it, as for two new main nodes in Freeplane.
fn merged([base, ours, theirs]: [&Arc<Document>; 3], side: Side) -> Option<Merged> {
    match merge(base, ours, theirs, side) {
        Err(Error::NoHome { .. }) => None,
        other => Some(other.unwrap()),
    }
}

#[test]
fn if_one_side_is_the_base_the_result_is_the_other() {
    each_fork(
        |_| true,
        |[base, _, changed]| {
            for side in [Side::Ours, Side::Theirs] {
                for [ours, theirs] in [[base, changed], [changed, base], [changed, changed]] {
                    let Merged { document, conflicts } = merge(base, ours, theirs, side).unwrap();
                    prop_assert_eq!(conflicts, []);
                    prop_assert!(document == **changed, "{}", says(&document));
                }
            }
            Ok(())
        },
    );
}

#[test]
fn edits_of_different_things_both_survive_with_no_conflict() {
    let keeps_the_tree = |edit: &Edit| match edit {
        Edit::Connect { label, .. } => label != "depends_on",
        Edit::Restyle { style, .. } => matches!(style, crate::document::Style::Folded(_)),
        Edit::Remove { .. } | Edit::Move { .. } | Edit::RenameTag { .. } => false,
        _ => true,
    };
    each_fork(keeps_the_tree, |versions @ [base, ours, theirs]| {
        let [ours, theirs] = [ours, theirs].map(|side| changes(base, side));
        // In MindNode a task and children exclude each other.
        let gives_children = |side: &BTreeMap<Key, Option<String>>, (id, what): &Key| {
            what == "task" && side.values().any(|parent| *parent == Some(format!("{:?}", Some(id))))
        };
        if ours.keys().any(|key| theirs.contains_key(key) || gives_children(&theirs, key))
            || theirs.keys().any(|key| gives_children(&ours, key))
        {
            return Ok(());
        }
        let Some(Merged { document, conflicts }) = merged(versions, Side::Ours) else {
            return Ok(());
        };
        prop_assert_eq!(conflicts, []);
        prop_assert_eq!(changes(base, &document), ours.into_iter().chain(theirs).collect());
        Ok(())
    });
}

/// The nodes that a conflict names, with those above and below them in any of the versions.
fn nodes_around(conflict: &Conflict, versions: [&Arc<Document>; 3]) -> BTreeSet<NodeId> {
    let named = match *conflict {
        Conflict::Changed { node, .. } => return [node].into(),
        Conflict::NoEnd { ends, .. } | Conflict::Deadlock { ends } => vec![ends.start, ends.end],
        Conflict::NoParent { node, parent } => vec![node, parent],
        _ => Vec::from_iter(conflict.node()),
    };
    let mut around = BTreeSet::new();
    for (document, id) in
        versions.iter().flat_map(|version| named.iter().map(move |&id| (version, id)))
    {
        around.extend(document.lineage(id).map(|node| node.id));
        around.extend(document.walk(Some(id)).map(|(_, node)| node.id));
    }
    around
}

#[test]
fn what_is_not_in_the_result_is_in_a_conflict() {
    let keeps_tag_names = |edit: &Edit| !matches!(edit, Edit::RenameTag { .. });
    each_fork(keeps_tag_names, |versions @ [base, ours, theirs]| {
        for (side, winner, loser) in [(Side::Ours, ours, theirs), (Side::Theirs, theirs, ours)] {
            let Some(Merged { document, conflicts }) = merged(versions, side) else { continue };
            prop_assert_eq!(says(&saved(&document)), says(&document));
            let known = [winner, loser].map(|side| dependencies::deadlocked(side));
            let cycles = dependencies::deadlocked(&document);
            prop_assert!(cycles.iter().all(|ends| known.iter().any(|known| known.contains(ends))));
            let disputed: BTreeSet<_> =
                conflicts.iter().flat_map(|c| nodes_around(c, versions)).collect();
            let result = things(&document);
            for (changed, excused) in [(winner, &BTreeSet::new()), (loser, &disputed)] {
                for (key @ (id, what), value) in &changes(base, changed) {
                    let survives = match what.split(' ').next().unwrap() {
                        _ if result.get(key) == value.as_ref() => true,
                        // Its lines are merged.
                        "note" if value.is_some() && result.contains_key(key) => {
                            let old = base.get(*id).map_or("", |node| node.note());
                            let mut lines = value.iter().flat_map(|note| note.lines());
                            lines.all(|line| {
                                old.lines().any(|own| own == line)
                                    || result[key].lines().any(|own| own == line)
                            })
                        }
                        // It goes with its node.
                        "folded" => document.get(*id).is_none(),
                        // A boundary or a summary follows the children.
                        "extra" => ours.children(Some(*id)) != theirs.children(Some(*id)),
                        "link" => excused.iter().any(|end| *what == format!("link {end:?}")),
                        _ => false,
                    };
                    prop_assert!(
                        survives || excused.contains(id),
                        "{side:?}: {key:?} {value:?} {conflicts:?}\n{}",
                        says(&document)
                    );
                }
            }
        }
        Ok(())
    });
}

#[test]
fn taking_an_edit_back_keeps_a_later_one_or_is_a_conflict() {
    each_fork(
        |edit| !matches!(edit, Edit::RenameTag { .. }),
        |[after, before, later]| {
            let take_back =
                Edit::TakeBack { before: before.clone(), after: after.clone(), only: None };
            match later.edited(&[take_back]) {
                Ok(result) => {
                    let result = things(&result);
                    for (key @ (_, what), value) in &changes(after, later) {
                        let is_exact = ["title", "task", "parent"].contains(&&**what);
                        prop_assert!(!is_exact || result.get(key) == value.as_ref(), "{key:?}");
                    }
                }
                Err((_, Error::Merge { .. })) => prop_assert!(later != after && before != after),
                Err((_, error)) => prop_assert!(matches!(error, Error::NoHome { .. }), "{error}"),
            }
            Ok(())
        },
    );
}

fn freeplane(root: &str, child: &str) -> Document {
    let text = format!(
        "<map version=\"freeplane 1.9.0\">{root}<node TEXT=\"R\" ID=\"ID_1\">{child}<node TEXT=\"b\" ID=\"ID_3\"/></node></map>"
    );
    FREEPLANE.decode(text.as_bytes()).unwrap()
}

#[test]
fn what_is_not_shown_merges_and_keeps_a_node_from_being_removed() {
    let with = |title: &str, inner: &str| {
        freeplane("", &format!("<node TEXT=\"{title}\" ID=\"ID_2\">{inner}</node>"))
    };
    let details = "<richcontent TYPE=\"DETAILS\"><html><body>more</body></html></richcontent>";
    let [one, two] = [1, 2].map(|cost| format!("<attribute NAME=\"cost\" VALUE=\"{cost}\"/>"));
    let base = with("a", "");
    let node = FREEPLANE.id_of("ID_2");

    let both = merge(&base, &with("A", &one), &with("a", details), Side::Ours).unwrap();
    let text = String::from_utf8(FREEPLANE.encode(&both.document).unwrap()).unwrap();
    assert!(both.conflicts.is_empty() && text.contains(details) && text.contains(&one), "{text}");
    assert_eq!(both.document.title(node), "A");

    let clash = merge(&base, &with("a", &one), &with("a", &two), Side::Ours).unwrap();
    let thing = Thing::Extra("attribute/cost".into());
    assert_eq!(clash.conflicts, [Conflict::Changed { node, thing: thing.clone() }]);

    let removal = merge(&base, &with("a", &one), &freeplane("", ""), Side::Ours).unwrap();
    assert_eq!(removal.conflicts, [Conflict::Removed { node, by: Side::Theirs, thing }]);
    assert!(removal.document.get(node).is_some());
}

#[test]
fn the_settings_of_a_map_merge() {
    let registry = "<attribute_registry SHOW_ATTRIBUTES=\"hide\"/>";
    let ours = freeplane("", "<node TEXT=\"a\" ID=\"ID_2\"/>");
    let merged = merge(&freeplane("", ""), &ours, &freeplane(registry, ""), Side::Ours).unwrap();
    let text = String::from_utf8(FREEPLANE.encode(&merged.document).unwrap()).unwrap();
    assert!(text.contains(registry) && text.contains("ID_2"), "{text}");
}

#[test]
fn one_id_that_both_sides_add_with_two_titles_is_a_conflict() {
    let [ours, theirs] =
        ["a", "A"].map(|title| freeplane("", &format!("<node TEXT=\"{title}\" ID=\"ID_2\"/>")));
    let merged = merge(&freeplane("", ""), &ours, &theirs, Side::Theirs).unwrap();
    assert!(matches!(merged.conflicts[..], [Conflict::Changed { .. }]), "{:?}", merged.conflicts);
    assert_eq!(merged.document.title(FREEPLANE.id_of("ID_2")), "A");
}

/// A MindNode map with a main node and two children, and those two.
fn two_leaves() -> (Document, [NodeId; 2]) {
    let blank = MINDNODE.blank().unwrap();
    let [main, a, b] = [0, 1, 2].map(|_| blank.fresh_id());
    let add = |id, parent| Edit::Add { id, parent, title: "node".into() };
    (blank.edited(&[add(main, None), add(a, Some(main)), add(b, Some(main))]).unwrap(), [a, b])
}

#[test]
fn two_claims_of_one_task_are_a_conflict() {
    let (base, [id, _]) = two_leaves();
    let [ours, theirs] = ["@ana", "@bo"].map(|name| {
        let claim = Edit::SetTask { id, task: Some(Task::Doing), assignee: Some(name.into()) };
        base.edited(&[claim]).unwrap()
    });
    let Merged { document, conflicts } = merge(&base, &ours, &theirs, Side::Ours).unwrap();
    assert_eq!(conflicts.len(), 1);
    assert_eq!(document.assignees(document.get(id).unwrap()), ["@ana"]);
}

#[test]
fn two_dependencies_that_close_a_cycle_are_a_conflict() {
    let (base, [a, b]) = two_leaves();
    let [ours, theirs] = [(a, b), (b, a)].map(|(start, end)| {
        let ends = Ends { start, end };
        let label = "depends_on".into();
        base.edited(&[Edit::Connect { old: None, ends, label, arrows: Arrows::FORWARD }]).unwrap()
    });
    let Merged { document, conflicts } = merge(&base, &ours, &theirs, Side::Ours).unwrap();
    assert_eq!(conflicts, [Conflict::Deadlock { ends: Ends { start: b, end: a } }]);
    assert_eq!(document.connections().len(), 1);
}

#[test]
fn two_new_nodes_get_two_positions() {
    let (base, [parent, _]) = two_leaves();
    let ids = [0, 1].map(|_| base.fresh_id());
    let [ours, theirs] = ids.map(|id| {
        base.edited(&[Edit::Add { id, parent: Some(parent), title: "new".into() }]).unwrap()
    });
    let document = merge(&base, &ours, &theirs, Side::Ours).unwrap().document;
    assert_eq!(document.children(Some(parent)), ids);
    let [first, second] = ids.map(|id| MINDNODE.position(document.get(id).unwrap()));
    assert_ne!(first, second);
}
