//! Merging another copy of a map into it.

use super::app::{App, FORMATS, copy_package};
use super::*;
use crate::document::merge::Side;
use crate::library::{MapFile, MergeOutcome, Reach, Settling};

const START: &str = "- R\n  - A\n    > one\n    > two\n  - B\n  - C\n";

fn merge(rig: &Rig, name: &str, other: &App<'_>, settling: Settling) -> MergeOutcome {
    let other = MapFile::read(&other.file(), &other.file()).unwrap();
    rig.named(name).merge(&other, None, settling).unwrap()
}

#[test]
fn a_copy_is_merged_as_one_change_and_merging_it_again_takes_nothing_back() {
    for name in FORMATS {
        let rig = Rig::holding(name, START);
        let (other, at) = (App::opening(&rig, name), |path: &str| format!("{name}/R/{path}"));
        rig.append(&at("A/note"), "ours").unwrap();
        other
            .own
            .append(&at("A/note"), "theirs")
            .and_then(|()| other.own.remove_all(&at("B")))
            .unwrap();
        ["X", "Y"].iter().for_each(|title| other.own.paths().mkdir(&at(title)).unwrap());
        let before = rig.says(name);
        for _ in 0..2 {
            assert!(merge(&rig, name, &other, Settling::Refuse).entry.is_some());
            assert!(merge(&rig, name, &other, Settling::Refuse).entry.is_none());
            assert_eq!(rig.says(name), "- R - A > one > two > ours > theirs - C - X - Y");
            rig.named(name).undo(None, Reach::Step, None).unwrap();
            assert_eq!(rig.says(name), before);
        }
    }
}

#[test]
fn a_conflict_is_listed_with_both_values_and_changes_nothing_unless_a_side_is_preferred() {
    for (side, title) in [(Side::Ours, "Ours"), (Side::Theirs, "Theirs")] {
        let rig = Rig::holding("P.xmind", START);
        let other = App::opening(&rig, "P.xmind");
        rig.put("P.xmind/R/B/text", "Ours");
        other.own.put("P.xmind/R/B/text", "Theirs");
        other.own.put("P.xmind/R/C/image.png", fixture::PNG);
        let MergeOutcome { conflicts, entry, .. } =
            merge(&rig, "P.xmind", &other, Settling::Refuse);
        let [conflict] = &conflicts[..] else { panic!("{} conflicts", conflicts.len()) };
        assert_eq!(
            (&*conflict.path, conflict.theirs.as_deref(), entry),
            ("R/Ours", Some("Theirs"), None)
        );
        merge(&rig, "P.xmind", &other, Settling::Prefer(side));
        assert!(rig.says("P.xmind").contains(title));
        assert_eq!(rig.paths().read("P.xmind/R/C/image.png").unwrap(), fixture::PNG);
    }
}

#[test]
fn if_the_two_parted_before_history_began_nothing_is_deleted() {
    for name in FORMATS {
        let first = Rig::holding(name, START);
        let [ours, other] = [(); 2].map(|()| App::opening(&first, name));
        let at = |path: &str| format!("{name}/R/{path}");
        ours.own.put(&at("A/note"), "zero\none\ntwo");
        ours.own.paths().mkdir(&at("Ours")).unwrap();
        other
            .own
            .append(&at("A/note"), "three")
            .and_then(|()| other.own.remove_all(&at("B")))
            .unwrap();
        other.own.put(&at("C/tags"), "theirs");
        let rig = Rig::new();
        copy_package(&ours.file(), &rig.file_of(name));
        rig.put(&at("B/note"), "later");
        let outcome = merge(&rig, name, &other, Settling::Refuse);
        assert!(outcome.base.is_none() && outcome.conflicts.is_empty());
        assert_eq!(
            rig.says(name),
            "- R - A > zero > one > two > three - B > later - C #theirs - Ours"
        );
    }
}

#[test]
fn the_outline_of_a_copy_takes_back_no_newer_edit() {
    let rig = Rig::holding("P", START);
    let other = App::opening(&rig, "P");
    other.own.put("P/R/C/note", "theirs");
    rig.put("P/R/A/note", "newer");
    rig.put("P/R/B/text", "Bee");
    let outline = other.own.read("P/.mindfs/full.md");
    copy_package(&other.file(), &rig.file_of("P 2"));
    assert!(
        rig.save("P/.mindfs/full.md", &outline).unwrap_err().advice().hint.contains("mindfs merge")
    );
    std::fs::remove_dir_all(rig.file_of("P 2")).unwrap();
    rig.put("P/.mindfs/full.md", &outline);
    assert_eq!(rig.says("P"), "- R - A > newer - Bee - C > theirs");
}

#[test]
fn a_conflict_copy_is_pointed_out_for_as_long_as_it_is_there_and_a_namesake_is_not() {
    let rig = Rig::holding("P", START);
    let views =
        [".mindfs/overview.md", ".mindfs/errors", "P/.mindfs/overview.md", "P/.mindfs/errors"];
    let mentions = || views.map(|view| rig.read(view).matches("`mindfs merge P ").count());
    rig.paths().mkdir("P 3").and_then(|()| rig.paths().mkdir("P 3/R")).unwrap();
    assert_eq!(mentions(), [0; 4]);
    let inside = rig.file_of("P").join("contents (Ana's conflicted copy 2027-01-15).xml");
    std::fs::copy(rig.file_of("P").join("contents.xml"), &inside).unwrap();
    copy_package(&rig.file_of("M"), &rig.file_of("M 2"));
    assert_eq!(mentions(), [1; 4]);
    assert!(rig.read(".mindfs/overview.md").contains("`mindfs merge M 'M 2'`"));
    assert!(MapFile::read(&inside, &rig.file_of("P")).is_ok());
    std::fs::remove_file(inside).unwrap();
    assert_eq!(mentions(), [0; 4]);
}
