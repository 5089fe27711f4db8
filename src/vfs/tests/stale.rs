//! An app saves a copy of a map that it read before mindfs changed it.

use libc::EEXIST;

use super::app::{App, FORMATS};
use super::*;
use crate::library::{EntryKind, Reach};

const START: &str = "- R\n  - [ ] A\n    > old\n  - [ ] B\n  - [ ] C\n";

/// A rig that merges on sight, as a mount does.
fn mounted(name: &str) -> Rig {
    let rig = Rig::holding(name, START);
    rig.vfs.library().mend_on_sight();
    rig
}

fn kinds(rig: &Rig, name: &str) -> Vec<EntryKind> {
    rig.named(name).entries().unwrap().iter().map(|entry| entry.kind).collect()
}

#[test]
fn the_version_is_found_however_many_writes_to_one_field_came_after_it() {
    for (name, writes) in
        [("P", 7), ("P.xmind", 40), ("P.mm", 700), ("P.opml", 9), ("P.monkeymap", 9)]
    {
        let rig = mounted(name);
        let write = |n: i32| rig.put(&format!("{name}/R/A/note"), format!("v{n}"));
        (-writes / 3..=0).for_each(write);
        let app = App::opening(&rig, name);
        (1..=writes).for_each(write);
        app.own.put(&format!("{name}/R/B/text"), "Bee");
        app.save();
        assert_eq!(rig.says(name), format!("- R - [ ] A > v{writes} - [ ] Bee - [ ] C"));
        let errors = rig.column(&format!("{name}/.mindfs/errors"), 2);
        assert!(errors.len() == 1 && errors[0].contains("was merged"), "{errors:?}");
    }
}

#[test]
fn the_apps_value_stands_a_changed_node_outlives_its_removal_and_errors_has_what_lost() {
    for name in FORMATS {
        let rig = mounted(name);
        let at = |path: &str| format!("{name}/R/{path}");
        let app = App::opening(&rig, name);
        rig.put(&at("A/note"), "the agent's words");
        rig.put(&at("B/note"), "needed");
        rig.remove_all(&at("C")).and_then(|()| rig.paths().mkdir(&at("New"))).unwrap();
        app.own.put(&at("A/note"), "typed");
        app.own.put(&at("C/note"), "also needed");
        app.own.remove_all(&at("B")).unwrap();
        app.save();
        let said = rig.says(name);
        for part in ["A > typed -", "B > needed", "C > also needed", "New"] {
            assert_eq!(said.matches(part).count(), 1, "{said}");
        }
        let errors = rig.read(&format!("{name}/.mindfs/errors"));
        assert!(errors.contains("the agent's words") && errors.contains("mindfs undo"), "{errors}");
    }
}

#[test]
fn a_removed_branch_comes_back_only_as_far_as_it_was_changed() {
    let rig = Rig::holding("P", "- R\n  - X\n    - Kept\n      ~ -> Z\n    - Gone\n  - Z\n");
    rig.vfs.library().mend_on_sight();
    let app = App::opening(&rig, "P");
    rig.paths().mkdir("P/R/X/Kept/Child").unwrap();
    rig.put("P/R/Z/note", "elsewhere");
    app.own.remove_all("P/R/X").unwrap();
    app.save();
    assert_eq!(rig.says("P"), "- R - X - Kept ~ -> Z - Child - Z > elsewhere");
}

#[test]
fn without_a_mount_only_a_write_merges_and_a_claim_is_then_refused() {
    for name in FORMATS {
        let rig = Rig::holding(name, START);
        let (app, task) = (App::opening(&rig, name), format!("{name}/R/A/task"));
        rig.put(&task, "doing @ana");
        for note in ["one", "two"] {
            app.own.append(&format!("{name}/R/B/note"), &format!("{note}\n")).unwrap();
            app.save();
            let reader = rig.again(Policy::ReadOnly);
            reader.vfs.library().mend_on_sight();
            assert_eq!(reader.read(&task), "todo\n");
            assert_eq!(kinds(&rig, name).pop(), Some(EntryKind::Outside));
        }
        assert_eq!(errno(rig.again(Policy::AppendOnly).save(&task, "doing @ben")), EEXIST);
        assert_eq!(rig.says(name), "- R - [/] A #@ana > old - [ ] B > one > two - [ ] C");
    }
}

#[test]
fn undo_takes_the_merge_back_for_good() {
    let rig = mounted("P");
    let app = App::opening(&rig, "P");
    rig.paths().mkdir("P/R/New").unwrap();
    app.own.put("P/R/B/note", "one");
    for _ in 0..2 {
        app.save();
        assert!(rig.says("P").contains("New"));
    }
    rig.undo("P", Reach::Step).unwrap();
    app.save();
    app.own.put("P/R/B/note", "two");
    app.save();
    rig.put("P/R/C/note", "later");
    assert_eq!(rig.says("P"), "- R - [ ] A > old - [ ] B > two - [ ] C > later");
}

#[test]
fn what_a_person_does_to_the_latest_version_stands() {
    type Act = fn(&Rig, &dyn Fn(&str) -> String);
    let acts: [Act; 5] = [
        |app, at| app.remove_all(&at("New")).unwrap(),
        |app, at| app.remove_all(&at("B")).unwrap(),
        |app, at| app.put(&at("B/note"), "rewritten"),
        |app, at| {
            app.remove_all(&at("Early")).and_then(|()| app.save(&at("C/note"), "own")).unwrap()
        },
        |app, at| app.remove_all(&at("B")).and_then(|()| app.save(&at("C/note"), "own")).unwrap(),
    ];
    for (name, act) in FORMATS.into_iter().flat_map(|name| acts.map(|act| (name, act))) {
        let rig = mounted(name);
        let at = |path: &str| format!("{name}/R/{path}");
        rig.paths().mkdir(&at("Early")).unwrap();
        rig.put(&at("A/note"), "a whole sentence");
        rig.put(&at("B/note"), "x");
        rig.paths().mkdir(&at("New")).unwrap();
        let app = App::opening(&rig, name);
        act(&app.own, &at);
        app.save();
        assert_eq!(rig.says(name), app.own.says(name));
        assert!(!kinds(&rig, name).contains(&EntryKind::Merge));
    }
}

#[test]
fn a_node_that_the_app_has_seen_and_one_that_was_put_back_can_be_deleted() {
    let rig = mounted("P");
    rig.paths().mkdir("P/R/Seen").unwrap();
    let app = App::opening(&rig, "P");
    app.own.put("P/R/Seen/note", "hm");
    app.save();
    rig.says("P");
    app.own.remove_all("P/R/Seen").and_then(|()| app.own.save("P/R/C/note", "own")).unwrap();
    app.save();
    assert_eq!(rig.says("P"), app.own.says("P"));

    rig.paths().mkdir("P/R/New").unwrap();
    app.own.put("P/R/C/note", "stale");
    app.save();
    assert!(rig.says("P").contains("New"));
    app.reload();
    app.own.remove_all("P/R/New").and_then(|()| app.own.save("P/R/C/note", "stale")).unwrap();
    // An app lays out the rest anew.
    fixture::edit(&app.file(), "C", |node| fixture::set(node, "location", "{1, 2}"));
    app.save();
    assert!(!rig.says("P").contains("New"));
}

#[test]
fn an_image_and_a_colour_that_the_save_missed_come_back() {
    for name in ["P", "P.xmind"] {
        let rig = mounted(name);
        let app = App::opening(&rig, name);
        rig.put(&format!("{name}/R/A/image.png"), fixture::PNG);
        rig.put(&format!("{name}/R/B/.mindfs/color"), "#102030");
        drop(std::fs::remove_dir_all(rig.file_of(name).join("resources")));
        app.own.put(&format!("{name}/R/C/note"), "own");
        app.save();
        rig.says(name);
        assert_eq!(rig.paths().read(&format!("{name}/R/A/image.png")).unwrap(), fixture::PNG);
        assert_eq!(rig.read(&format!("{name}/R/B/.mindfs/color")), "#102030\n");
    }
}

/// The model is a list of the words that anyone has added. One or two apps seldom reload, and save again
/// and again. Each has a note of its own, which the agents write in too.
#[test]
fn whatever_agents_and_stale_apps_add_is_there_once() {
    for seed in crate::cases(36).map(|seed| seed as usize) {
        let (name, mut random) =
            (FORMATS[seed % FORMATS.len()], fastrand::Rng::with_seed(seed as u64));
        let rig = if seed % 2 == 0 { mounted(name) } else { Rig::holding(name, START) };
        let apps: Vec<_> = (0..=seed / 6 % 2).map(|_| App::opening(&rig, name)).collect();
        let mut words = Vec::new();
        let mut add = |rig: &Rig, note: usize, is_a_node: bool| {
            let word = format!("w{}w", words.len());
            match is_a_node {
                true => rig.paths().mkdir(&format!("{name}/R/{word}")),
                false => {
                    rig.append(&format!("{name}/R/{}/note", ["A", "B"][note]), &format!("{word}\n"))
                }
            }
            .unwrap();
            words.push(word);
        };
        for _ in 0..8 {
            // With no other sign, a line that an app adds would look like a correction of an agent's line.
            add(&rig, 0, true);
            (0..random.usize(..4)).for_each(|_| add(&rig, random.usize(..2), random.bool()));
            let index = random.usize(..apps.len());
            if random.usize(..4) == 0 {
                apps[index].reload();
            }
            for _ in 0..random.usize(1..3) {
                add(&apps[index].own, index, random.bool());
                apps[index].save();
                rig.says(name);
            }
        }
        add(&rig, 0, true);
        let said = rig.says(name);
        for word in &words {
            assert_eq!(said.matches(word).count(), 1, "seed {seed}: {word} in {said}");
        }
    }
}

#[test]
fn a_rewritten_note_stands_but_lines_that_an_app_added_to_an_older_one_are_merged() {
    let cases = [
        ("B", 2, "own", "own"),
        ("B", 5, "own", "own 0 1 2 3 4"),
        ("A", 2, "old\nown", "old own 0 1"),
        ("A", 1, "old\nown", "old own 0"),
        ("A", 1, "old\n0 corrected", "old 0 corrected"),
    ];
    for (node, appends, typed, expected) in cases {
        let (rig, note) = (mounted("P"), format!("P/R/{node}/note"));
        let app = App::opening(&rig, "P");
        (0..appends).for_each(|n| rig.append(&note, &format!("{n}\n")).unwrap());
        app.own.put(&note, typed);
        app.save();
        rig.says("P");
        assert_eq!(rig.read(&note).lines().collect::<Vec<_>>().join(" "), expected);
    }
}

#[test]
fn a_new_claim_is_no_stale_copy_of_an_earlier_one() {
    let rig = mounted("P");
    rig.put("P/R/A/task", "doing @ana");
    rig.put("P/R/A/task", "todo");
    rig.put("P/R/A/task", "none");
    let app = App::opening(&rig, "P");
    app.own.put("P/R/A/task", "doing @ben");
    app.save();
    assert_eq!(rig.says("P"), app.own.says("P"));
}

#[test]
fn a_note_that_was_written_just_before_the_app_opened_the_map_is_what_the_app_changed() {
    let cases = [("Meet at 9", "Meet at 9", "Meet at 11", 1), ("red", "green", "blue", 2)];
    for (first, agents, typed, errors) in cases {
        let rig = mounted("P");
        rig.put("P/R/B/note", first);
        let app = App::opening(&rig, "P");
        rig.paths().mkdir("P/R/New").and_then(|()| rig.save("P/R/B/note", agents)).unwrap();
        app.own.put("P/R/B/note", typed);
        app.save();
        assert!(rig.says("P").ends_with(&format!("B > {typed} - [ ] C - [ ] New")));
        assert_eq!(rig.column("P/.mindfs/errors", 0).len(), errors);
    }
}

#[test]
fn a_stale_app_can_delete_what_it_has_added() {
    let rig = mounted("P");
    let app = App::opening(&rig, "P");
    rig.paths().mkdir("P/R/New").unwrap();
    app.own.paths().mkdir("P/R/Own").and_then(|()| app.own.save("P/R/B/note", "b")).unwrap();
    app.save();
    rig.says("P");
    app.own.remove_all("P/R/Own").unwrap();
    app.save();
    assert_eq!(rig.says("P"), "- R - [ ] A > old - [ ] B > b - [ ] C - [ ] New");
}
