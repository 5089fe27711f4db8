use libc::{EEXIST, EMLINK, ENOTEMPTY, EPERM};

use super::*;
use crate::fixture::{Kind::Folder, node};

fn with_children(titles: &[&str]) -> Rig {
    let children = titles.iter().map(|title| node(title, [200, 0], vec![])).collect();
    Rig::with(Folder, fixture::document(9, vec![node("Main", [0, 0], children)], vec![]))
}

fn short_id(title: &str) -> String {
    fixture::id(title)[..6].to_lowercase()
}

#[test]
fn titles_become_safe_and_unique_names() {
    let long = "長".repeat(90);
    let rig = with_children(&[
        "a/b",
        "",
        ".",
        "..",
        " x\ty ",
        "Notes.app",
        "Cafe\u{301}",
        "text",
        "Straße",
        "STRASSE",
        &long,
    ]);
    let (text, second) =
        (format!("text~{}", short_id("text")), format!("STRASSE~{}", short_id("STRASSE")));
    let cut = "長".repeat(40) + "…";
    assert_eq!(
        rig.ls("M/Main"),
        [
            "a∕b",
            "untitled",
            "_.",
            "_..",
            "x y",
            "Notes.app_",
            "Caf\u{e9}",
            &text,
            "Straße",
            &second,
            &cut
        ]
    );
    assert_eq!(rig.ino("M/Main/Cafe\u{301}"), rig.ino("M/Main/Caf\u{e9}"));
    assert_eq!(rig.read(&format!("M/Main/{cut}/text")), long + "\n");
}

#[test]
fn a_name_stays_with_its_node_and_a_given_one_is_kept() {
    let rig = with_children(&["a", "A"]);
    let second = format!("A~{}", short_id("A"));
    rig.paths().remove("M/Main/a").unwrap();
    for name in ["b", "B", "x∕y", "Notes.app", "Note"] {
        rig.paths().mkdir(&format!("M/Main/{name}")).unwrap();
    }
    assert_eq!(rig.ls("M/Main"), [&second, "b", "B", "x∕y", "Notes.app", "Note"]);
    rig.paths().rename(&format!("M/Main/{second}"), &format!("M/Main/b/{second}")).unwrap();
    assert_eq!(
        rig.shape("M"),
        "Main(b(A) B x/y Notes.app Note)",
        "moving under its name keeps the title"
    );
    rig.rename(&format!("M/Main/b/{second}"), "M/Main/b/A").unwrap();
    assert_eq!(rig.ls("M/Main/b"), ["A"]);
}

#[test]
fn after_a_write_to_text_the_new_name_is_listed_and_the_old_works_for_five_quiet_minutes() {
    let rig = Rig::new();
    let old = rig.ino("M/Main/A");
    rig.put("M/Main/A/text", "A/B test\n");
    assert_eq!(
        [rig.ls("M/Main"), rig.ls("M/Main/B")],
        [vec!["A∕B test", "B", "C"], vec!["calls@A∕B test"]]
    );
    assert!(rig.ino("M/Main/A") == old && rig.ino("M/Main/A∕B test") != old);
    rig.wait(299.0);
    rig.put("M/Main/A/A1/note", "below\n");
    rig.wait(299.0);
    assert_eq!(rig.read("M/Main/B/calls@A/A1/note"), "below\n");
    rig.wait(2.0);
    assert!(!rig.has("M/Main/A") && !rig.has("M/Main/B/calls@A") && rig.has("M/Main/A∕B test/A1"));
}

#[test]
fn a_sibling_gets_an_old_name_only_when_that_has_ended() {
    let rig = Rig::new();
    rig.put("M/Main/A/text", "Archive\n");
    rig.put("M/Main/B/text", "A\n");
    assert_eq!(rig.ls("M/Main"), ["Archive", &format!("A~{}", short_id("B")), "C"]);
    assert_eq!(rig.read("M/Main/A/text"), "Archive\n");
    rig.wait(301.0);
    assert_eq!(rig.ls("M/Main"), ["Archive", "A", "C"]);
}

#[test]
fn moving_an_old_name_onto_or_into_the_new_one_only_ends_it() {
    for to in ["M/Main/New", "M/Main/New/A"] {
        let rig = Rig::new();
        rig.put("M/Main/A/text", "New\n");
        rig.rename("M/Main/A", to).unwrap();
        assert_eq!(
            (rig.shape("M").as_str(), rig.has("M/Main/A"), rig.changes("M")),
            ("Main(New(A1 A2) B C)", false, 1)
        );
    }
}

#[test]
fn repeated_and_odd_ids_work_and_keep_their_short_ids() {
    let mut nodes = ["P", "Q", "R", "S"].map(|title| node(title, [200, 0], vec![]));
    nodes[1..3].iter_mut().for_each(|twin| fixture::set(twin, "nodeID", fixture::id("P")));
    fixture::set(&mut nodes[3], "nodeID", "not a uuid");
    let rig =
        Rig::with(Folder, fixture::document(9, vec![node("Main", [0, 0], nodes.into())], vec![]));
    let id_of =
        |rig: &Rig, title: &str| rig.column(&format!("M/.mindfs/search/{title}"), 1).remove(0);
    let ids = ["Q", "R", "S"].map(|title| id_of(&rig, title));
    rig.put("M/Main/R/note", "mine\n");
    assert_eq!([rig.stored_note("P"), rig.stored_note("R")], ["", "mine"]);
    rig.paths().symlink("../R", "M/Main/S/R").unwrap();
    rig.paths().remove("M/Main/P").unwrap();
    let again = rig.again(Policy::ReadOnly);
    assert_eq!(["Q", "R", "S"].map(|title| id_of(&again, title)), ids);
    assert_eq!(again.read("M/.mindfs/id/not a uuid/@R/note"), "mine\n");
}

#[test]
fn short_ids_grow_only_on_collision() {
    let mut nodes = ["P", "Q"].map(|title| node(title, [200, 0], vec![]));
    for (node, digit) in nodes.iter_mut().zip(1..) {
        fixture::set(node, "nodeID", format!("ABCDEF0{digit}-0000-4000-8000-000000000000"));
    }
    let rig =
        Rig::with(Folder, fixture::document(9, vec![node("Main", [0, 0], nodes.into())], vec![]));
    let mut expected = vec!["abcdef01".into(), "abcdef02".into(), short_id("Main")];
    expected.sort();
    assert_eq!(rig.ls("M/.mindfs/id"), expected);
    assert!(!rig.has("M/.mindfs/id/abcdef"));
}

#[test]
fn a_short_id_never_reads_as_a_date() {
    let mut nodes = ["P", "Q"].map(|title| node(title, [200, 0], vec![]));
    for (node, digit) in nodes.iter_mut().zip(1..) {
        fixture::set(node, "nodeID", format!("2027011{digit}-A000-4000-8000-000000000000"));
    }
    let rig =
        Rig::with(Folder, fixture::document(9, vec![node("Main", [0, 0], nodes.into())], vec![]));
    rig.put("M/map.md", rig.read("M/map.md").replace("- P [", "- Meeting [20270112] ["));
    assert_eq!(rig.shape("M"), "Main(Meeting [20270112] Q)");
    assert!(rig.has("M/.mindfs/id/20270111a") && !rig.has("M/.mindfs/id/20270111"));
}

#[test]
fn structure_is_refused_with_the_documented_errnos() {
    let rig = Rig::new();
    assert_eq!(errno(rig.paths().remove("M/Main/A")), ENOTEMPTY);
    assert_eq!(errno(rig.rename("M/Main/B", "M/Main/C")), ENOTEMPTY);
    assert_eq!(errno(rig.rename_with("M/Main/B", "M/Main/C", Replacing::Refused)), EEXIST);
    assert_eq!(errno(rig.paths().mkdir("M/Main/note")), EEXIST);
    assert_eq!(errno(rig.rename("M/Main/A", "A")), EPERM);
    for name in [".git", ".Trashes", ".fseventsd", ".Spotlight-V100", ".TemporaryItems", "Icon\r"] {
        assert_eq!(
            [errno(rig.paths().mkdir(name)), errno(rig.paths().mkdir(&format!("M/Main/{name}")))],
            [EPERM; 2]
        );
    }
    for name in [
        "notes",
        "todo.txt",
        "note.md",
        "note.markdown",
        "tmp.txt",
        "research",
        "Makefile",
        ".gitignore",
        ".localized",
        "Icon\r",
        "2027",
    ] {
        assert_eq!(errno(rig.echo(&format!("M/Main/{name}"), "x")), EPERM, "{name}");
    }
    assert_eq!(rig.shape("M"), SHAPE);
}

#[test]
fn nesting_stops_at_fifty_levels_by_every_route() {
    let rig = Rig::new();
    let mut path = "M/Main".to_owned();
    for _ in 2..=50 {
        path += "/n";
        rig.paths().mkdir(&path).unwrap();
    }
    assert_eq!(errno(rig.paths().mkdir(&format!("{path}/n"))), EMLINK);
    assert_eq!(errno(rig.paths().rename("M/Main/n", "M/Main/B/n")), EMLINK);
    assert_eq!(errno(rig.append(&format!("{path}/.mindfs/map.md"), "- deeper\n")), EMLINK);
    assert_eq!(rig.again(Policy::ReadOnly).read(&format!("{path}/text")), "n\n");
}

#[test]
fn a_listing_resumes_where_it_stopped_while_entries_go() {
    let titles: Vec<_> = (0..600).map(|n| format!("n{n}")).collect();
    let rig = with_children(&titles.iter().map(String::as_str).collect::<Vec<_>>());
    let (mut seen, mut place) = (Vec::new(), 0);
    for round in 0..3 {
        let (resume_at, full) = (place, seen.len() + 300);
        let take = |listed: Listed<'_>| {
            let is_full = seen.len() == full;
            if !is_full {
                seen.push(listed.name.to_owned());
                place = listed.cookie;
            }
            is_full
        };
        rig.call().readdir(rig.ino("M/Main"), resume_at, take).unwrap();
        rig.paths().remove(&format!("M/Main/n{round}")).unwrap();
    }
    assert_eq!(seen[6..], titles);
}

#[test]
fn exchanging_two_nodes_swaps_their_names_and_places() {
    let rig = Rig::new();
    rig.rename_with("M/Main/A/A1", "M/Main/C", Replacing::Exchanged).unwrap();
    assert!(rig.has("M/Main/A/A1/image.png") && !rig.has("M/Main/C/image.png"));
    rig.rename_with("M/Main/B", "M/Main/D", Replacing::Exchanged).unwrap();
    assert_eq!(rig.shape("M"), "Main(A(A2 A1) D C)");
}
