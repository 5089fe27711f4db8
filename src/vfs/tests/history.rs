use std::fs;

use libc::{EINVAL, EROFS, ESTALE};

use super::*;
use crate::fixture::Kind::*;
use crate::library::{EntryKind, Reach};

impl Rig {
    fn undo(&self, name: &str, reach: Reach) -> Result<()> {
        Ok(self.map(name).undo(reach).map(drop)?)
    }

    fn history_folder(&self) -> PathBuf {
        fs::read_dir(self.vfs.library().state_folder().join("history"))
            .unwrap()
            .next()
            .unwrap()
            .unwrap()
            .path()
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
    rig.vfs.library().finish(None);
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
    rig.map("M").reapply(&Map::find_entry(&entries, &ours).unwrap()).unwrap();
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

#[test]
fn retention_keeps_the_first_the_last_fifty_and_young_steps_ends() {
    let rig = Rig::new();
    rig.put("M/Main/note", "early");
    let early_outline = rig.read("M/map.md");
    for step in 0..3 {
        (0..60).for_each(|n| rig.put("M/Main/note", format!("{step}.{n}")));
        rig.pass(86_400.0 * 16.0);
    }
    rig.vfs.library().finish(Some(Duration::ZERO));
    let kept: Vec<_> = rig.map("M").entries().unwrap().iter().map(|entry| entry.seq.0).collect();
    assert_eq!(kept, [1, 122].into_iter().chain(132..=182).collect::<Vec<_>>());
    assert_eq!(
        fs::read_dir(rig.history_folder().join("objects")).unwrap().count(),
        kept.len() + 5,
        "and three members, two manifests"
    );
    assert_eq!(errno(rig.again(Policy::ReadWrite).save("M/map.md", early_outline)), ESTALE);
    rig.undo("M", Reach::Step).unwrap();
    assert_eq!(rig.stored_note("Main"), "1.59");
    assert_eq!(errno(rig.undo("M", Reach::Step)), EINVAL);
}

#[test]
fn the_cap_thins_the_oldest_first_and_spares_the_original() {
    let rig = Rig::new();
    let rig =
        Rig::open(rig.folder.clone(), rig.time.clone(), Policy::ReadWrite, 20_000, Habits::LINUX);
    for n in 0..40 {
        rig.put("M/Main/note", format!("{n}"));
        rig.pass(2.0);
    }
    rig.vfs.library().finish(None);
    let folder = rig.history_folder();
    assert!(
        fixture::members(&folder)
            .iter()
            .map(|name| folder.join(name).metadata().unwrap().len())
            .sum::<u64>()
            <= 20_000
    );
    let entries = rig.map("M").entries().unwrap();
    assert!(
        entries[0].kind == EntryKind::First && entries[1].seq.0 + entries.len() as u64 == 43,
        "{entries:?}"
    );
    rig.map("M").restore(&entries[0]).unwrap();
    assert_eq!(rig.stored(), fixture::sample(9));
}

#[test]
fn a_journal_cut_at_any_byte_of_its_last_commit_loses_only_that() {
    let rig = Rig::new();
    rig.put("M/Main/note", "one");
    let journal = rig.history_folder().join("journal");
    let before = journal.metadata().unwrap().len() as usize;
    rig.put("M/Main/note", "two");
    let whole = fs::read(&journal).unwrap();
    for cut in (before..whole.len()).step_by(7) {
        fs::write(&journal, &whole[..cut]).unwrap();
        let map = rig.again(Policy::ReadWrite).map("M");
        let notes = map
            .entries()
            .unwrap()
            .iter()
            .map(|entry| map.past(entry).unwrap())
            .map(|past| past.document.walk(None).next().unwrap().1.note().to_owned())
            .collect::<Vec<_>>();
        assert_eq!(notes, ["", "one", "two"], "cut at {cut}");
    }
}

#[test]
fn a_history_from_a_later_release_is_left_alone_and_blocks_writing() {
    let rig = Rig::new();
    rig.put("M/Main/note", "one");
    let journal = rig.history_folder().join("journal");
    let later = "{\"format\":{\"version\":2,\"other\":true}}\nanything\n";
    fs::write(&journal, later).unwrap();
    assert!(
        rig.again(Policy::ReadWrite)
            .echo("M/Main/note", "two")
            .unwrap_err()
            .to_string()
            .contains("later mindfs")
    );
    assert_eq!(
        (fs::read_to_string(journal).unwrap().as_str(), rig.stored_note("Main").as_str()),
        (later, "one")
    );
}
