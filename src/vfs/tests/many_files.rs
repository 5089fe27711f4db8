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
    let (path, text) = file_of_note(rig, name, node);
    fs::write(path, edit(text)).unwrap();
}

fn file_of_note(rig: &Rig, name: &str, node: usize) -> (PathBuf, String) {
    let files = fs::read_dir(rig.file_of(name).join("nodes")).unwrap();
    let mut texts = files.map(|file| file.unwrap().path()).map(|at| (fs::read_to_string(&at), at));
    let is_its = |text: &String| text.contains(&format!("of-{node}."));
    let (text, path) = texts.find(|(text, _)| text.as_ref().is_ok_and(is_its)).unwrap();
    (path, text.unwrap())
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

#[test]
fn a_file_that_an_editor_has_emptied_is_waited_for() {
    for name in NAMES {
        let rig = holding_many(name);
        let (path, text) = file_of_note(&rig, name, 4);
        fs::write(&path, "").unwrap();
        std::thread::scope(|scope| {
            scope.spawn(|| {
                std::thread::sleep(Duration::from_millis(200));
                let finished = path.with_extension("new");
                fs::write(&finished, format!("{}\nout", text.trim_end())).unwrap();
                fs::rename(finished, &path).unwrap();
            });
            rig.append(&format!("{name}/n4/note"), "in\n").unwrap();
        });
        rig.says(name);
        assert_eq!(rig.read(&format!("{name}/n4/note")), "of-4.\nout\nin\n", "{name}");
    }
}

#[test]
fn an_editor_that_keeps_writing_one_file_holds_up_no_write_to_another() {
    use std::io::Write;

    for name in NAMES {
        let rig = holding_many(name);
        let mut file =
            fs::File::options().append(true).open(file_of_note(&rig, name, 50).0).unwrap();
        std::thread::scope(|scope| {
            let writer = scope.spawn(|| {
                for turn in 0..6 {
                    let own = rig.again(Policy::ReadWrite);
                    own.append(&format!("{name}/n{turn}/note"), "added\n").unwrap();
                }
            });
            while !writer.is_finished() {
                file.write_all(b"o").unwrap();
                std::thread::sleep(Duration::from_micros(500));
            }
        });
        assert_eq!(rig.says(name).matches("added").count(), 6);
        assert!(rig.named(name).entries().unwrap().iter().all(|entry| entry.overwrote.is_none()));
    }
}

/// The model is a list of the words that anyone has added. An editor saves a file as it read it some time ago.
#[test]
fn a_stale_copy_of_one_file_is_merged_whatever_has_become_of_the_others() {
    for seed in crate::cases(20) {
        let (name, mut random) = (NAMES[seed as usize % 2], fastrand::Rng::with_seed(seed));
        let outline: String = (0..3).map(|n| format!("- [ ] n{n}\n  > of-{n}.\n")).collect();
        let (rig, mut words) = (Rig::holding(name, &outline), Vec::new());
        rig.vfs.library().mend_on_sight();
        let mut word = || {
            words.push(format!("word-of-number-{}.", words.len()));
            words[words.len() - 1].clone() + "\n"
        };
        for _ in 0..5 {
            let (path, text) = file_of_note(&rig, name, random.usize(..3));
            for _ in 0..random.usize(..5) {
                rig.append(&format!("{name}/n{}/note", random.usize(..3)), &word()).unwrap();
            }
            fs::write(path, format!("{}\n{}", text.trim_end(), word())).unwrap();
            rig.says(name);
        }
        let said = rig.says(name);
        for word in &words {
            assert_eq!(said.matches(word).count(), 1, "seed {seed}: {word} in {said}");
        }
    }
}

#[test]
fn a_task_that_is_reopened_in_its_file_stays_open() {
    let (name, rig) = (NAMES[0], Rig::holding(NAMES[0], "- [ ] n0\n  > of-0.\n- n1\n"));
    rig.vfs.library().mend_on_sight();
    rig.put(&format!("{name}/n0/task"), "done");
    rig.put(&format!("{name}/n1/note"), "later");
    edit_in_place(&rig, name, 0, |text| text.replace("status: done", "status: todo"));
    assert_eq!(rig.says(name), "- [ ] n0 > of-0. - n1 > later");
    assert_eq!(rig.read(&format!("{name}/.mindfs/errors")), "");
}

#[test]
fn a_note_that_is_rewritten_in_its_file_stands() {
    for (name, notes) in NAMES.into_iter().flat_map(|name| [(name, 1), (name, 4)]) {
        let (rig, note) = (Rig::holding(name, "- n0\n"), format!("{name}/n0/note"));
        rig.vfs.library().mend_on_sight();
        ["todo", "doing", "done"].iter().for_each(|task| rig.put(&format!("{name}/n0/task"), task));
        let text = if notes == 1 { "of-0.\nsecond\nthird" } else { "of-0." };
        (1..notes).for_each(|draft| rig.put(&note, draft.to_string()));
        rig.put(&note, text);
        edit_in_place(&rig, name, 0, |file| file.replace(text, "own"));
        assert_eq!(rig.says(name), "- [x] n0 > own", "{name}, {notes}");
    }
}
