//! What a copy holds back, and what becomes of that if it was no copy.

use super::*;

fn mkdir_as_cp(rig: &Rig, path: &str) {
    rig.become_process(1, "cp");
    let (dir, name) = rig.paths().split(path).unwrap();
    rig.call().mkdir(dir, name, 0o700, 0o022).unwrap();
}

#[test]
fn an_outline_that_no_nodes_follow_is_saved_and_one_that_some_follow_is_kept() {
    for is_followed in [false, true] {
        let rig = Rig::new();
        let text = rig.read("M/map.md");
        mkdir_as_cp(&rig, "N");
        rig.put("N/map.md", &text);
        assert_eq!(rig.read("N/map.md"), text);
        mkdir_as_cp(&rig, if is_followed { "N/Main" } else { "N/X" });
        rig.wait(2.0);
        let expected =
            if is_followed { ("Main".into(), vec![text]) } else { (format!("X {SHAPE}"), vec![]) };
        assert_eq!((rig.shape("N"), rig.lost()), expected);
    }
}

#[test]
fn a_parents_task_changes_no_leaf_of_a_copy_and_is_reported_if_it_is_not_their_sum() {
    let rig = Rig::new();
    ["M/X", "M/X/Leaf"].into_iter().for_each(|path| mkdir_as_cp(&rig, path));
    rig.put("M/X/Leaf/task", "done\n");
    rig.put("M/X/task", "todo\n");
    rig.wait(2.0);
    assert_eq!(rig.read("M/X/Leaf/task"), "done\n");
    assert!(rig.read(".mindfs/errors").contains("sum up to another"));
}
