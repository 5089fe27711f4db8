//! Maps of so many files that a write looks only at its own.

use std::fs;

use super::*;

const NAMES: [&str; 2] = ["P.mindgraph", "P.monkeymap"];

/// A rig whose last write has left the map's version in memory.
fn holding_many(name: &str) -> Rig {
    let outline: String = (0..110).map(|n| format!("- [ ] n{n}\n  > of-{n}.\n")).collect();
    let rig = Rig::holding(name, &outline);
    rig.put(&format!("{name}/n109/note"), "last");
    assert!(rig.named(name).stamp().unwrap().is_of_many_files());
    rig
}

/// Changes the file with a node's note, and so leaves its folder as it was.
fn edit_in_place(rig: &Rig, name: &str, node: usize, edit: impl Fn(String) -> String) {
    let files = fs::read_dir(rig.file_of(name).join("nodes")).unwrap();
    let mut texts = files.map(|file| file.unwrap().path()).map(|at| (fs::read_to_string(&at), at));
    let is_its = |text: &String| text.contains(&format!("of-{node}."));
    let (text, path) = texts.find(|(text, _)| text.as_ref().is_ok_and(is_its)).unwrap();
    fs::write(path, edit(text.unwrap())).unwrap();
}

#[test]
fn a_write_leaves_the_stamp_that_the_files_have() {
    for name in NAMES {
        let rig = holding_many(name);
        let is_known = || rig.named(name).snapshot_if_unchanged().is_some();
        assert!(is_known());
        rig.put(&format!("{name}/n1/text"), "retitled");
        assert!(is_known());
        rig.paths().mkdir(&format!("{name}/new")).unwrap();
        assert!(is_known());
        edit_in_place(&rig, name, 2, |text| text + "more");
        rig.put(&format!("{name}/n3/note"), "another");
        assert!(!is_known());
    }
}

#[test]
fn a_write_of_the_value_that_was_last_seen_still_reaches_the_file() {
    let (name, rig) = (NAMES[0], holding_many(NAMES[0]));
    edit_in_place(&rig, name, 0, |text| text.replace("status: todo", "status: done"));
    rig.put(&format!("{name}/n0/task"), "todo");
    assert_eq!(rig.again(Policy::ReadOnly).read(&format!("{name}/n0/task")), "todo\n");
}

/// The model is a list of the words that anyone has added.
#[test]
fn whatever_two_processes_and_an_editor_add_is_there_once() {
    for seed in crate::cases(6) {
        let (name, mut random) = (NAMES[seed as usize % 2], fastrand::Rng::with_seed(seed));
        let rig = holding_many(name);
        let other = rig.again(Policy::ReadWrite);
        let words: Vec<_> = (0..30).map(|n| format!("w{n}w")).collect();
        for word in &words {
            let node = random.usize(..4);
            let append =
                |rig: &Rig| rig.append(&format!("{name}/n{node}/note"), &format!("{word}\n"));
            match random.u8(..6) {
                0 | 1 => edit_in_place(&rig, name, node, |text| format!("{text}\n{word}\n")),
                2 => append(&other).unwrap(),
                _ => append(&rig).unwrap(),
            }
        }
        for said in [rig.says(name), other.says(name)] {
            for word in &words {
                assert_eq!(said.matches(word).count(), 1, "seed {seed}: {word} in {said}");
            }
        }
    }
}
