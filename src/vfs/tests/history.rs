use std::fs;

use libc::{EINVAL, EROFS, ESTALE};

use super::*;
use crate::document::merge::{OnConflict, Side};
use crate::fixture::Kind::*;
use crate::library::{Reach, Span};

impl Rig {
    pub(super) fn undo(&self, name: &str, reach: Reach) -> Result<()> {
        Ok(self.map(name).undo(None, reach, None).map(drop)?)
    }
}

#[test]
fn one_undo_takes_back_a_whole_removal_and_repeating_it_goes_further() {
    for (kind, removed) in [(Folder, "M/Main"), (Folder, "M"), (Zip, "M")] {
        let rig = Rig::with(kind, fixture::sample(9));
        let original = fixture::member(&rig.package("M"), "contents.xml");
        rig.put("M/Main/B/tags", "@ana");
        let tagged = rig.stored();
        rig.wait(1.0);
        rig.remove_tree(removed).unwrap();
        assert_eq!(rig.package("M").exists(), removed != "M");
        let other = rig.again(Policy::ReadWrite);
        other.undo("M", Reach::Step).unwrap();
        assert_eq!((rig.stored(), rig.package("M").is_file()), (tagged, kind == Zip));
        assert_eq!(
            fixture::members(&rig.package("M")),
            ["contents.xml", "resources/c.png", "viewState.plist"]
        );
        other.undo("M", Reach::Step).unwrap();
        assert_eq!(fixture::member(&rig.package("M"), "contents.xml"), original);
        assert_eq!(errno(other.undo("M", Reach::Step)), EINVAL);
    }
}

#[test]
fn undo_one_takes_back_a_change_and_undo_the_rest_of_its_step() {
    let rig = Rig::new();
    ["X", "Y", "Z"].iter().for_each(|name| rig.paths().mkdir(&format!("M/{name}")).unwrap());
    rig.undo("M", Reach::Change).unwrap();
    assert_eq!(rig.shape("M"), format!("{SHAPE} X Y"));
    rig.paths()
        .mkdir("M/W")
        .and_then(|()| rig.undo("M", Reach::Step))
        .and_then(|()| rig.undo("M", Reach::Step))
        .unwrap();
    assert_eq!(rig.shape("M"), SHAPE);
}

#[test]
fn undo_keeps_outside_edits_and_names_a_conflict() {
    let rig = Rig::new();
    rig.put("M/Main/B/note", "ours");
    rig.wait(1.0);
    rig.remove_tree("M/Main/A").and_then(|()| rig.remove_tree("M/Main/C")).unwrap();
    fixture::edit(&rig.package("M"), "B", |node| {
        fixture::set(node, "note", fixture::note("theirs"))
    });
    rig.undo("M", Reach::Step).unwrap();
    assert_eq!((rig.shape("M").as_str(), rig.stored_note("B").as_str()), (SHAPE, "theirs"));
    assert!(rig.has("M/Main/B/calls@A") && rig.has("M/Main/C/image.png"));
    let refusal = rig.undo("M", Reach::Step).unwrap_err();
    assert!(
        refusal.advice().errno == ESTALE
            && refusal.to_string().contains("\"B\"")
            && refusal.to_string().contains("note"),
        "{refusal}"
    );
}

#[test]
fn undo_does_not_delete_what_someone_built_on_our_node() {
    let rig = Rig::new();
    rig.paths().mkdir("M/Main/Ours").unwrap();
    fixture::edit(&rig.package("M"), "Ours", |node| {
        fixture::set(node, "subnodes", vec![fixture::node("Theirs", [0, 0], vec![])])
    });
    assert!(rig.undo("M", Reach::Step).unwrap_err().to_string().contains("\"Theirs\""));
}

#[test]
fn past_versions_are_read_only_trees_that_follow_a_renamed_map() {
    let rig = Rig::new();
    rig.remove_all("M/Main/C").and_then(|()| rig.rename("M", "N")).unwrap();
    rig.vfs.library().finish();
    fs::rename(rig.package("N"), rig.package("Renamed elsewhere")).unwrap();
    let versions = rig.ls("Renamed elsewhere/.mindfs/history");
    let first = format!("Renamed elsewhere/.mindfs/history/{}", versions[0]);
    assert!(versions.len() == 2 && versions[0].starts_with("20270115T120000"), "{versions:?}");
    assert_eq!(rig.paths().read(&format!("{first}/Main/C/image.png")).unwrap(), fixture::PNG);
    assert_eq!(
        [errno(rig.echo(&format!("{first}/Main/note"), "x")), errno(rig.remove_tree(&first))],
        [EROFS; 2]
    );
    rig.undo("Renamed elsewhere", Reach::Step).unwrap();
    assert_eq!(rig.shape("Renamed elsewhere"), SHAPE);
}

#[test]
fn a_stale_outside_save_is_reported_and_put_right_only_when_asked() {
    let rig = Rig::new();
    rig.paths().mkdir("M/Main/Seen").unwrap();
    let mut stale = rig.stored();
    rig.paths().mkdir("M/Main/Lost").unwrap();
    rig.put("M/Main/Lost/a.png", fixture::PNG);
    fixture::set(fixture::titled(&mut stale, "Seen"), "title", fixture::title("Theirs"));
    fixture::save(&rig.package("M"), &stale);
    let entries = rig.map("M").entries().unwrap();
    let ours = entries.last().unwrap().overwrote.unwrap().to_string();
    assert!(rig.read("M/.mindfs/errors").contains(&format!("mindfs reapply M {ours}")));
    assert_eq!(rig.shape("M"), "Main(A(A1 A2) B C Theirs)");
    rig.map("M").reapply(&rig.map("M").find_entry(&ours).unwrap(), OnConflict::Refuse).unwrap();
    assert!(rig.shape("M") == "Main(A(A1 A2) B C Theirs Lost)" && rig.has("M/Main/Lost/image.png"));

    fixture::edit(&rig.package("M"), "B", |node| {
        fixture::set(node, "note", fixture::note("builds on ours"))
    });
    assert_eq!(rig.map("M").entries().unwrap().last().unwrap().overwrote, None);
}

#[test]
fn restore_replaces_a_damaged_map_and_keeps_the_damaged_file() {
    let rig = Rig::new();
    let first = rig.map("M").entries().unwrap().remove(0);
    fs::write(rig.package("M").join("contents.xml"), "nonsense").unwrap();
    rig.map("M").restore(&first).unwrap();
    assert_eq!(rig.stored(), fixture::sample(9));
    assert!(rig.ls(".").iter().any(|name| name.starts_with("M (damaged ")));
}

impl Rig {
    fn last_revision(&self) -> Reach {
        Reach::Revision(self.map("M").entries().unwrap().pop().unwrap().revision())
    }

    fn log(&self, path: &str) -> Vec<String> {
        let (branch, span) = (
            self.paths().node(path).unwrap(),
            Span { since: jiff::Timestamp::MIN, most: 100, by: None },
        );
        let lines =
            self.map("M").log("M", branch, span).unwrap().into_iter().map(|version| version.line());
        lines.map(|line| line.trim_end().rsplit('\t').next().unwrap().into()).collect()
    }
}

#[test]
fn one_change_is_taken_back_by_its_revision_unless_a_later_one_is_in_the_way() {
    let rig = Rig::new();
    rig.paths().mkdir("M/Main/First").unwrap();
    rig.wait(1.0);
    rig.remove_all("M/Main/A").unwrap();
    let mistake = rig.last_revision();
    rig.wait(1.0);
    rig.put("M/Main/B/note", "one");
    let overwritten = rig.last_revision();
    rig.put("M/Main/B/note", "two");
    let in_the_way = rig.map("M").entries().unwrap().pop().unwrap().revision().to_string();
    rig.put("M/Main/C/note", "unrelated");

    let refusal = rig.undo("M", overwritten).unwrap_err().to_string();
    assert!(refusal.contains("\"B\"") && refusal.contains(&in_the_way), "{refusal}");
    let (before, (now, after)) =
        (rig.stored(), rig.map("M").preview_undo(None, mistake, None).unwrap());
    assert_eq!((after.node_count() - now.node_count(), rig.stored()), (3, before));
    rig.undo("M", mistake).unwrap();
    assert_eq!(
        (rig.shape("M").as_str(), rig.stored_note("B").as_str()),
        ("Main(A(A1 A2) B C First)", "two")
    );

    // Plain undo takes back the later step, and passes over the one that has been taken back.
    rig.undo("M", Reach::Step).and_then(|()| rig.undo("M", Reach::Step)).unwrap();
    assert_eq!(rig.stored(), fixture::sample(9));
}

#[test]
fn undo_since_takes_back_all_of_ours_as_one_version_and_keeps_the_apps() {
    for is_deleted in [false, true] {
        let rig = Rig::new();
        rig.paths().mkdir("M/Early").unwrap();
        rig.wait(5.0);
        let since = Reach::Since(rig.vfs.library().clock().timestamp());
        rig.remove_all("M/Main/A").and_then(|()| rig.paths().mkdir("M/X")).unwrap();
        fixture::edit(&rig.package("M"), "B", |node| {
            fixture::set(node, "note", fixture::note("theirs"))
        });
        rig.wait(5.0);
        rig.paths().mkdir("M/X/Y").unwrap();
        if is_deleted {
            rig.remove_tree("M").unwrap();
        }
        let other = rig.again(Policy::ReadWrite);
        let versions = other.map("M").entries().unwrap().len();
        other.undo("M", since).unwrap();
        assert_eq!(
            (other.shape("M"), other.stored_note("B").as_str()),
            (format!("{SHAPE} Early"), "theirs")
        );
        assert!(
            other.has("M/Main/C/image.png")
                && other.map("M").entries().unwrap().len() == versions + 1
        );
        other.undo("M", Reach::Step).unwrap();
        assert_eq!(other.shape("M"), SHAPE);
    }
}

#[test]
fn a_partial_reapply_puts_back_all_that_is_not_in_conflict_and_lists_the_rest() {
    let rig = Rig::new();
    fixture::edit(&rig.package("M"), "B", |node| fixture::set(node, "note", fixture::note("old")));
    let mut stale = rig.stored();
    rig.put("M/Main/B/note", "ours");
    rig.remove_all("M/Main/A").and_then(|()| rig.paths().mkdir("M/Main/Kept")).unwrap();
    fixture::set(fixture::titled(&mut stale, "B"), "note", fixture::note("theirs"));
    fixture::set(fixture::titled(&mut stale, "A1"), "note", fixture::note("still needed"));
    let ours = rig.map("M").entries().unwrap().pop().unwrap();
    fixture::save(&rig.package("M"), &stale);

    assert!(rig.map("M").reapply(&ours, OnConflict::Refuse).is_err() && rig.stored() == stale);
    let (_, left_out) = rig.map("M").reapply(&ours, OnConflict::Prefer(Side::Ours)).unwrap();
    assert_eq!(
        (rig.shape("M").as_str(), rig.stored_note("B").as_str()),
        ("Main(A(A1) B C Kept)", "theirs")
    );
    assert!(
        ["\"B\"", "\"A1\""].iter().all(|title| left_out.iter().any(|line| line.starts_with(title))),
        "{left_out:?}"
    );
}

#[test]
fn the_log_of_a_branch_has_what_happened_in_it_and_to_nodes_that_have_left_it() {
    let rig = Rig::new();
    rig.put("M/Main/A/A1/note", "soon gone");
    rig.put("M/Main/B/note", "elsewhere");
    rig.remove_all("M/Main/A/A1").and_then(|()| rig.paths().mkdir("M/Main/B/Mover")).unwrap();
    rig.rename("M/Main/B/Mover", "M/Main/C/Mover").unwrap();
    rig.paths().mkdir("M/Main/A/New").unwrap();
    assert_eq!(
        rig.log("M/Main/A"),
        ["added \"New\"", "removed \"A1\"", "changed the note of \"A1\""]
    );
    assert_eq!(
        rig.log("M/Main/B"),
        ["moved \"Mover\"", "2 changes: 1 added, 1 changed", "changed the note of \"B\""]
    );
    assert_eq!(rig.log("M").len(), 7);
}

#[test]
fn a_vanished_maps_history_goes_to_the_nearest_map_with_most_of_its_nodes() {
    let rig = Rig::new();
    rig.put("M/Main/note", "ours");
    let (same, mut near) = (rig.stored(), rig.stored());
    fixture::set(fixture::titled(&mut near, "B"), "note", fixture::note("a duplicate, edited"));
    let mut far = near.clone();
    fixture::set(fixture::titled(&mut far, "Main"), "subnodes", Vec::<plist::Value>::new());
    fs::remove_dir_all(rig.package("M")).unwrap();
    let versions = |name: &str| rig.map(name).entries().unwrap().len();
    let make = |name: &str, map: &plist::Value| {
        fs::create_dir(rig.package(name))
            .and_then(|()| fs::write(rig.package(name).join("contents.xml"), fixture::encode(map)))
            .unwrap();
    };
    make("Far", &far);
    assert_eq!(versions("Far"), 1);
    make("Near", &near);
    make("Same", &same);
    assert_eq!([versions("Near"), versions("Same")], [1, 3]);
}
