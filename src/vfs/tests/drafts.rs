use std::collections::BTreeMap;

use libc::{EEXIST, EPERM};

use super::*;
use crate::library::Reach;
use crate::library::drafts::{Part, Preferred, Review};

const PLAN: &str = "- R\n  - A\n    > a\n  - B\n    - B1\n  - [ ] T\n";

fn with_draft() -> (Rig, Rig) {
    let rig = Rig::planned(PLAN);
    let draft = rig.seat("", "tidy");
    draft.vfs.library().begin_draft().unwrap();
    (rig, draft)
}

impl Rig {
    fn accept(&self, paths: &[&str], prefer: Option<Preferred>) -> Result<Review> {
        let part = |path: &&str| {
            Part::new(self.paths().map(path).unwrap().path(), self.paths().node(path).unwrap())
        };
        Ok(self.vfs.library().accept(&paths.iter().map(part).collect::<Vec<_>>(), prefer)?)
    }

    /// What accepting would change, and where its conflicts are.
    fn pending(&self) -> Vec<String> {
        let Review { changes, conflicts, .. } = self.vfs.library().review(&[]).unwrap();
        let changes = changes.iter().map(|change| format!("{} {}", change.change, change.path));
        changes.chain(conflicts.iter().map(|report| format!("conflict {}", report.path))).collect()
    }

    /// Every folder below a path, with the note of each node.
    fn folders(&self, path: &str) -> BTreeMap<String, String> {
        let mut all = BTreeMap::new();
        for (name, _) in
            self.paths().list(path).unwrap().iter().filter(|(_, attr)| attr.kind == Kind::Folder)
        {
            let (own, note) = (format!("{path}{name}/"), format!("{path}{name}/note"));
            all.extend(self.folders(&own));
            all.insert(own, if self.has(&note) { self.read(&note) } else { String::new() });
        }
        all
    }

    /// Every byte of the real library.
    fn on_disk(&self) -> Vec<(String, Vec<u8>)> {
        let root = self.vfs.library().root();
        let read =
            |name: String| (name.clone(), std::fs::read(root.join(name)).unwrap_or_default());
        fixture::members(root).into_iter().map(read).collect()
    }
}

#[test]
fn a_draft_copies_nothing_until_it_changes_and_then_only_that_map() {
    let (rig, draft) = with_draft();
    let kept = || fixture::members(&rig.vfs.library().state_folder().join("drafts"));
    assert_eq!(draft.folders(""), rig.folders(""));
    draft.read(".mindfs/search/a");
    draft.read("P/.mindfs/log");
    draft.rename("M", "Moved").unwrap();
    assert!(kept().iter().all(|name| !name.contains("copies")), "{:?}", kept());
    draft.put("P/R/A/note", "new\n");
    assert_eq!(kept().iter().filter(|name| name.ends_with(".mindnode/contents.xml")).count(), 1);
}

#[test]
fn a_changed_map_takes_in_real_changes_while_they_merge_cleanly() {
    let (rig, draft) = with_draft();
    draft.put("P/R/A/note", "draft\n");
    rig.paths().mkdir("P/R/Clean").unwrap();
    assert!(draft.has("P/R/Clean"));
    rig.put("P/R/A/note", "real\n");
    rig.paths().mkdir("P/R/Held").unwrap();
    assert!(!draft.has("P/R/Held") && draft.read(".mindfs/errors").contains("lacks its later"));
    assert_eq!(draft.pending(), ["changed P/R/A", "conflict P/R/A"]);
    draft.put("P/R/A/note", "real\n");
    assert!(draft.has("P/R/Held") && draft.pending().is_empty());
}

#[test]
fn a_conflict_in_one_map_keeps_all_out_until_a_side_is_preferred() {
    for (prefer, note) in [(Preferred::Real, "real\n"), (Preferred::Draft, "draft\n")] {
        let (rig, draft) = with_draft();
        draft.paths().mkdir("M/Main/New").unwrap();
        draft.put("P/R/A/note", "draft\n");
        rig.put("P/R/A/note", "real\n");
        let before = rig.on_disk();
        assert_eq!(draft.accept(&[], None).unwrap().conflicts[0].path, "P/R/A");
        assert!(rig.on_disk() == before);
        draft.accept(&[], Some(prefer)).unwrap();
        assert!(rig.has("M/Main/New") && rig.read("P/R/A/note") == note);
        assert!(
            rig.read("P/.mindfs/log")
                .contains(r#"the real map has "real", and the draft has "draft""#)
        );
        // What the real map did not take can still be had.
        let brought_back = draft.vfs.library().bring_back_draft(&Author::new("tidy").unwrap());
        assert_eq!(
            brought_back.is_ok() && draft.read("P/R/A/note") == "draft\n",
            prefer == Preferred::Real
        );
    }
}

#[test]
fn paths_take_their_branches_with_their_images_and_leave_the_rest() {
    let (rig, draft) = with_draft();
    ["P/R/New", "P/R/New/In", "P/R/New/Out", "N.xmind", "N.xmind/X", "N.xmind/X/Y", "N.xmind/X/Z"]
        .iter()
        .for_each(|path| draft.paths().mkdir(path).unwrap());
    draft.put("P/R/New/In/image.png", fixture::PNG);
    draft.remove_all("P/R/B").unwrap();
    draft.put("P/R/A/note", "draft\n");
    draft.accept(&["P/R/New/In", "P/R/A", "N.xmind/X/Y"], None).unwrap();
    assert_eq!(rig.shape("P"), "R(A B(B1) T New(In))");
    assert_eq!(rig.paths().read("P/R/New/In/image.png").unwrap(), fixture::PNG);
    assert_eq!(rig.ls("N.xmind/X"), ["Y"]);
    assert_eq!(
        draft.pending(),
        ["added N.xmind/X/Z", "added P/R/New/Out", "removed P/R/B", "removed P/R/B/B1"]
    );
    assert!(draft.accept(&["P/R/A"], None).is_err());
    draft.accept(&[], None).unwrap();
    assert_eq!(rig.shape("P"), "R(A T New(In Out))");
    assert!(rig.vfs.library().draft_names().unwrap().is_empty());
}

#[test]
fn maps_that_are_made_moved_swapped_and_deleted_land_and_can_be_undone() {
    let (rig, draft) = with_draft();
    ["Gone.mm", "Gone.mm/G"].iter().for_each(|path| rig.paths().mkdir(path).unwrap());
    let before = rig.on_disk();
    for (from, to) in [("M", "Aside"), ("P", "M"), ("Aside", "P")] {
        draft.rename(from, to).unwrap();
    }
    draft.remove_tree("Gone.mm").unwrap();
    ["New", "New/N", "M/R/C"].iter().for_each(|path| draft.paths().mkdir(path).unwrap());
    let wanted = draft.folders("");
    assert!(rig.on_disk() == before);
    draft.accept(&[], None).unwrap();
    let fresh = rig.again(Policy::ReadWrite);
    assert_eq!([rig.folders(""), fresh.folders("")], [wanted.clone(), wanted]);
    for file in ["Gone.mm", "New.mindnode", "M.mindnode"] {
        let map = fresh.vfs.library().map(&fresh.vfs.library().root().join(file));
        map.undo(None, Reach::Change, Some(&Author::new("tidy").unwrap())).unwrap();
    }
    assert!(
        fresh.has("Gone.mm/G") && !fresh.has("New/N") && fresh.has("M/R/A") && !fresh.has("M/R/C")
    );
}

#[test]
fn a_real_map_that_is_renamed_is_followed_and_one_that_is_in_the_way_is_kept() {
    let (rig, draft) = with_draft();
    ["P/R/C", "New", "New/Drafts"].iter().for_each(|path| draft.paths().mkdir(path).unwrap());
    rig.rename("P", "Q").unwrap();
    ["New", "New/Real"].iter().for_each(|path| rig.paths().mkdir(path).unwrap());
    assert_eq!(draft.accept(&[], None).unwrap().conflicts[0].path, "New");
    draft.accept(&[], Some(Preferred::Draft)).unwrap();
    assert!(
        rig.has("Q/R/C") && !rig.has("P") && rig.has("New/Real") && rig.has("New (tidy 1)/Drafts")
    );
}

#[test]
fn a_renamed_map_is_one_map_in_the_draft_even_if_its_old_name_is_used_again() {
    for is_reused in [false, true] {
        let (rig, draft) = with_draft();
        draft.paths().mkdir("P/Top").unwrap();
        rig.rename("P", "Q").unwrap();
        if is_reused {
            rig.paths().mkdir("P").unwrap();
            assert!(!draft.has("P/Top"));
        }
        draft.paths().mkdir("Q/Top/Below").unwrap();
        assert_eq!(draft.has("P"), is_reused);
        assert!(draft.accept(&[], None).unwrap().conflicts.is_empty());
        assert!(rig.has("Q/Top/Below") && !rig.has("P/Top"));
    }
}

#[test]
fn replacing_a_note_in_a_draft_keeps_a_real_line_that_it_has_not_seen() {
    let (rig, draft) = with_draft();
    draft.read("P/R/A/note");
    rig.append("P/R/A/note", "late\n").unwrap();
    draft.put("P/R/A/note", "new\n");
    draft.accept(&[], None).unwrap();
    assert_eq!(rig.read("P/R/A/note"), "new\nlate\n");
}

#[test]
fn a_claim_that_is_freed_and_made_again_leaves_no_tag_of_its_state() {
    let (rig, draft) = with_draft();
    ["doing\n", "done\n"].iter().for_each(|state| draft.put("P/R/T/task", state));
    draft.vfs.library().discard().unwrap();
    draft.vfs.library().bring_back_draft(&Author::new("tidy").unwrap()).unwrap();
    draft.accept(&[], None).unwrap();
    assert_eq!([rig.read("P/R/T/task"), rig.read("P/R/T/tags")], ["done\n", "@tidy\n"]);
}

#[test]
fn a_deletion_is_in_conflict_with_a_change_on_the_other_side() {
    let (rig, draft) = with_draft();
    draft.remove_tree("M").and(draft.paths().mkdir("P/R/C")).unwrap();
    rig.paths().mkdir("M/Main/Late").and(rig.remove_tree("P")).unwrap();
    assert_eq!(draft.accept(&[], None).unwrap().conflicts.len(), 2);
    assert!(rig.has("M/Main/Late") && !rig.has("P"));
    draft.accept(&[], Some(Preferred::Draft)).unwrap();
    assert!(!rig.has("M") && rig.has("P/R/C"));
}

#[test]
fn a_claim_is_real_at_once_and_a_discard_frees_it() {
    for map in ["P", "P.xmind", "P.mm"] {
        let rig = Rig::new();
        rig.paths().mkdir(map).unwrap();
        rig.put(
            &format!("{map}/map.md"),
            "- R\n  - [ ] A\n  - [ ] B\n  - [ ] C #@ana\n  - [ ] D\n",
        );
        let at = |file: &str| format!("{map}/R/{file}");
        let (draft, owners) =
            (rig.seat("ana", "tidy"), || rig.column(&format!("{map}/.mindfs/doing"), 3));
        // With a conflict, the draft no longer sees what happens in the real map.
        draft.put(&at(".mindfs/assignee"), "draft\n");
        rig.put(&at(".mindfs/assignee"), "real\n");
        rig.put(&at("B/task"), "doing @bob\n");
        assert_eq!(errno(draft.echo(&at("B/task"), "doing\n")), EEXIST);
        ["A", "C", "D"].iter().for_each(|node| draft.put(&at(&format!("{node}/task")), "doing\n"));
        assert_eq!(owners(), ["@ana", "@bob", "@ana", "@ana"]);
        draft.put(&at("D/task"), "todo\n");
        draft.put(&at("A/task"), "done\n");
        assert_eq!(owners(), ["@ana", "@bob", "@ana"]);
        draft.vfs.library().discard().unwrap();
        assert_eq!(rig.column(&format!("{map}/.mindfs/ready"), 3), ["", "@ana", ""]);
        draft.vfs.library().bring_back_draft(&Author::new("tidy").unwrap()).unwrap();
        assert_eq!(draft.accept(&[], Some(Preferred::Real)).unwrap().conflicts.len(), 1, "{map}");
        let fields = ["A/task", "A/tags", "C/task", "D/tags"].map(|file| rig.read(&at(file)));
        assert_eq!(fields, ["done\n", "@ana\n", "doing\n", ""], "{map}");
    }
}

#[test]
fn append_only_holds_in_a_draft_and_for_its_accept() {
    let (rig, draft) = with_draft();
    let careful = rig.again(Policy::AppendOnly).seat("", "tidy");
    assert_eq!(errno(careful.remove_all("P/R/B")), EPERM);
    careful.paths().mkdir("M/Main/New").unwrap();
    draft.remove_all("P/R/B").unwrap();
    assert_eq!(errno(careful.accept(&[], None).map(drop)), EPERM);
    assert!(!rig.has("M/Main/New"));
    careful.accept(&["M"], None).unwrap();
    assert!(rig.has("M/Main/New") && rig.has("P/R/B"));
}

#[test]
fn a_draft_has_the_history_of_its_maps_and_outlives_the_cap() {
    let (rig, draft) = with_draft();
    let read = draft.read("P/map.md");
    draft.paths().mkdir("P/R/C").unwrap();
    draft.again(Policy::ReadWrite).seat("", "tidy").put("P/map.md", read.replace("- A ", "- A2 "));
    draft.pass(2.0);
    draft.paths().mkdir("P/R/Mistake").unwrap();
    draft.map("P").undo(None, Reach::Step, None).unwrap();
    let capped =
        Rig::open(rig.folder.clone(), rig.time.clone(), Policy::ReadWrite, 1, Habits::LINUX);
    for number in 0..20 {
        capped.put("P/R/B/note", format!("{number}\n"));
        capped.pass(2.0);
    }
    capped.vfs.library().finish();
    assert!(capped.vfs.library().cap_warning().is_some());
    capped.seat("", "tidy").accept(&[], None).unwrap();
    assert_eq!((rig.shape("P"), rig.read("P/R/B/note")), ("R(A2 B(B1) T C)".into(), "19\n".into()));
}

/// The model is a second library, in which the draft's changes are made for real.
#[test]
fn a_draft_behaves_as_a_library_and_lands_as_it_looks() {
    for seed in crate::cases(25) {
        let (mut random, (rig, mut draft), model) =
            (fastrand::Rng::with_seed(seed), with_draft(), Rig::planned(PLAN));
        for library in [&rig, &model] {
            std::fs::create_dir_all(library.vfs.library().root().join("Folder/Inner")).unwrap();
        }
        let mut before = rig.on_disk();
        for number in 0..30 {
            let all: Vec<_> = model.folders("").into_keys().chain([String::new()]).collect();
            let [one, other] = [(); 2].map(|()| all[random.usize(..all.len())].clone());
            let (kind, format) =
                (random.u8(..9), ["", ".xmind", ".mm", ".opml", ".monkeymap"][random.usize(..5)]);
            let name = one.trim_end_matches('/').rsplit('/').next().unwrap().to_owned();
            let act = |tree: &Rig| match kind {
                0..3 => tree.paths().mkdir(&format!("{one}n{number}{format}")),
                3 | 4 => tree.append(&format!("{one}note"), &format!("{number}\n")),
                5 | 6 => tree.rename(&one, &format!("{other}{name}")),
                7 if !one.is_empty() => tree.remove_tree(one.trim_end_matches('/')),
                _ => Ok(()),
            };
            let context = format!("seed {seed}, step {number}: {kind} {one} {other}");
            assert_eq!(
                act(&draft).map_err(|error| error.advice().errno),
                act(&model).map_err(|error| error.advice().errno),
                "{context}"
            );
            [&draft, &model].iter().for_each(|tree| tree.wait(400.0));
            assert_eq!(draft.folders(""), model.folders(""), "{context}");
            assert!(rig.on_disk() == before, "{context}");
            if kind == 8 || number == 29 {
                draft = rig.again(Policy::ReadWrite).seat("", "tidy");
                assert!(draft.accept(&[], None).unwrap().conflicts.is_empty(), "{context}");
                assert_eq!(rig.again(Policy::ReadOnly).folders(""), model.folders(""), "{context}");
                draft.vfs.library().begin_draft().unwrap();
                before = rig.on_disk();
            }
        }
    }
}
