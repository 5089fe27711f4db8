//! Moving a line of an outline with two saves: one that cuts it, and one that pastes it.

use libc::EINVAL;

use super::*;

/// Saves the outline of `M` without the lines that hold any of these, and gives those lines.
fn cut(rig: &Rig, words: &[&str]) -> String {
    let text = rig.read("M/map.md");
    let is_cut = |line: &&str| words.iter().any(|word| line.contains(word));
    let (gone, kept): (Vec<_>, Vec<_>) = text.split_inclusive('\n').partition(is_cut);
    rig.put("M/map.md", kept.concat());
    gone.concat()
}

fn paste(rig: &Rig, lines: &str) {
    rig.put("M/map.md", rig.read("M/map.md").replace("<!--", &format!("{lines}<!--")));
}

#[test]
fn a_pasted_line_is_the_same_node_with_all_that_went_with_it() {
    for is_remounted in [false, true] {
        let rig = Rig::new();
        let before = ["A", "C"].map(|title| rig.stored_node(title));
        let lines = cut(&rig, &["- A", "- C "]);
        assert_eq!(rig.shape("M"), "Main(B)");
        let other = is_remounted.then(|| rig.again(Policy::ReadWrite));
        paste(other.as_ref().unwrap_or(&rig), &lines);
        assert_eq!(rig.shape("M"), "Main(B A(A1 A2) C)");
        for (title, before) in ["A", "C"].into_iter().zip(before) {
            for key in ["nodeID", "title", "note", "attachment"] {
                let value = |node: &Value| node.as_dictionary().unwrap().get(key).cloned();
                assert_eq!(value(&rig.stored_node(title)), value(&before), "{title} {key}");
            }
        }
        assert_eq!(rig.paths().read("M/Main/C/image.png").unwrap(), fixture::PNG);
        assert_eq!(rig.ls("M/Main/B"), ["calls@A"]);
    }
}

#[test]
fn a_line_that_is_pasted_alone_brings_its_branch_and_one_with_lines_below_it_only_those() {
    for (count, shape) in [(1, "Main(B C A(A1 A2))"), (2, "Main(B C A(A1))")] {
        let rig = Rig::new();
        let lines = cut(&rig, &["- A"]);
        paste(&rig, &lines.split_inclusive('\n').take(count).collect::<String>());
        assert_eq!(rig.shape("M"), shape);
    }
}

#[test]
fn a_connection_comes_back_when_both_of_its_ends_have_in_any_order() {
    for order in [[0, 1, 0, 1], [0, 1, 1, 0], [1, 0, 0, 1], [1, 0, 1, 0]] {
        let rig = Rig::new();
        let words = [&["- A"][..], &["] B [", "~ calls"]];
        let mut lines = [String::new(), String::new()];
        for &which in &order[..2] {
            lines[which] = cut(&rig, words[which]);
            rig.wait(3.0);
        }
        order[2..].iter().for_each(|&which| paste(&rig, &lines[which]));
        assert_eq!(rig.ls("M/Main/B"), ["calls@A"], "{order:?}");
    }
}

#[test]
fn a_line_can_be_appended_with_its_id() {
    let rig = Rig::new();
    let line = cut(&rig, &["- C "]);
    rig.append("M/map.md", line.trim_start()).unwrap();
    assert!(rig.has("M/C/image.png"));
}

#[test]
fn a_line_that_is_pasted_before_it_is_cut_is_refused_with_the_way_round() {
    let rig = Rig::new();
    let text = rig.read("M/map.md");
    let line = text.lines().find(|line| line.contains("- C ")).unwrap();
    assert_eq!(errno(rig.save("M/map.md", format!("{text}{line}\n"))), EINVAL);
    assert!(rig.read("M/.mindfs/errors").contains("cut it first"));
}

#[test]
fn a_line_that_is_still_in_another_branch_is_refused_until_it_is_cut() {
    let rig = Rig::new();
    let (from, to) = ("M/Main/A/.mindfs/map.md", "M/Main/B/.mindfs/map.md");
    let text = rig.read(from);
    let line = text.split_inclusive('\n').find(|line| line.contains("A1")).unwrap();
    let pasted = || rig.read(to).replace("<!--", &format!("{line}<!--"));
    assert!(rig.save(to, pasted()).unwrap_err().to_string().contains("cut it first"));
    rig.put(from, text.replace(line, ""));
    rig.put(to, pasted());
    assert_eq!(rig.shape("M"), "Main(A(A2) B(A1) C)");
}

#[test]
fn the_target_of_a_line_that_was_just_typed_can_be_retitled_and_cut() {
    let rig = Rig::new();
    rig.paths().mkdir("P").unwrap();
    rig.put("P/map.md", "- R\n  - a\n    ~ uses -> b\n  - b\n");
    for (old, new) in [("- b", "- bee"), ("- a", "- ant")] {
        rig.put("P/map.md", rig.read("P/map.md").replace(old, new));
    }
    assert_eq!(rig.ls("P/R/ant"), ["uses@bee"]);
    rig.put("P/map.md", rig.read("P/map.md").replace("  - bee\n", ""));
    assert_eq!(rig.shape("P"), "R(ant)");
}

#[test]
fn a_branch_that_is_retitled_in_its_own_outline_keeps_its_path() {
    let rig = Rig::new();
    let path = "M/Main/A/.mindfs/map.md";
    for (old, new) in [("- A [", "- X ["), ("- X [", "- Y [")] {
        rig.put(path, rig.read(path).replace(old, new));
    }
    assert_eq!(rig.ls("M/Main"), ["Y", "B", "C"]);
}
