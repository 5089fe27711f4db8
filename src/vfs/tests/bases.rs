//! Which text a second save of one reading builds on.

use libc::ESTALE;

use super::*;

fn with_line(text: &str, line: &str) -> String {
    text.replace("<!--", &format!("{line}\n<!--"))
}

#[test]
fn a_typed_line_stays_one_node_with_what_others_gave_it() {
    let rig = Rig::new();
    rig.become_process(1, "editor");
    let text = rig.read("M/map.md");
    rig.put("M/map.md", with_line(&text, "- Ha"));
    rig.put("M/Ha/note", "theirs\n");
    rig.put("M/map.md", with_line(&text, "- Harvest"));
    rig.put("M/map.md", with_line(&text, "  - Harvest"));
    assert_eq!(
        (rig.shape("M").as_str(), rig.stored_note("Harvest").as_str()),
        ("Main(A(A1 A2) B C Harvest)", "theirs")
    );
    assert_eq!(errno(rig.save("M/map.md", &text)), ESTALE, "the note would go unseen");
}

#[test]
fn a_line_that_met_anothers_node_by_its_title_never_takes_it_over() {
    let rig = Rig::new();
    rig.become_process(1, "editor");
    let text = rig.read("M/map.md");
    rig.paths().mkdir("M/Dig").unwrap();
    rig.put("M/map.md", with_line(&text, "- Dig"));
    rig.put("M/map.md", with_line(&text, "- Dig deep"));
    assert_eq!(rig.shape("M"), format!("{SHAPE} Dig Dig deep"));
}

#[test]
fn a_pid_is_no_evidence_unless_it_read_the_text_once() {
    for readings in [0, 2] {
        let rig = Rig::new();
        let text = rig.read("M/map.md");
        rig.become_process(1, "agents");
        (0..readings).for_each(|_| drop(rig.read("M/map.md")));
        rig.put("M/map.md", with_line(&text, "- X").replace("- A1", "- One"));
        rig.put("M/map.md", with_line(&text, "- Y"));
        assert_eq!(errno(rig.save("M/map.md", text.replace("- A1", "- Two"))), ESTALE);
        assert_eq!(rig.shape("M"), "Main(A(One A2) B C) X Y");
    }
}

#[test]
fn a_swap_file_is_evidence_only_if_it_was_held_throughout_with_no_other_reader() {
    type Between = fn(&Rig);
    let replace_swap: Between =
        |rig| rig.paths().remove("M/.map.md.swp").map(|()| rig.put("M/.map.md.swp", "x")).unwrap();
    let cases: [(Between, bool); 3] =
        [(|_| {}, true), (|rig| drop(rig.read("M/map.md")), false), (replace_swap, false)];
    for (between, is_evidence) in cases {
        let rig = Rig::new();
        rig.put("M/.map.md.swp", "x");
        let text = rig.read("M/map.md");
        if !is_evidence {
            between(&rig);
        }
        rig.put("M/map.md", text.replace("- A1", "- One"));
        between(&rig);
        assert_eq!(rig.save("M/map.md", text.replace("- A1", "- Two")).is_ok(), is_evidence);
    }
}

#[test]
fn one_who_read_before_the_editor_came_takes_nothing_of_its_back() {
    let rig = Rig::new();
    let (theirs, text) = (rig.read("M/map.md"), rig.read("M/map.md"));
    rig.put("M/.map.md.swp", "x");
    rig.put("M/map.md", text.replace("- A1", "- One"));
    rig.put("M/map.md", with_line(&theirs, "- Theirs"));
    assert_eq!(rig.shape("M"), "Main(A(One A2) B C) Theirs");
}

#[test]
fn a_line_that_was_read_from_anothers_save_does_not_double_its_node_after_a_move() {
    let rig = Rig::new();
    rig.put("M/map.md", with_line(&rig.read("M/map.md"), "- X"));
    let echo = rig.read("M/map.md");
    rig.rename("M/X", "M/Main/Moved").unwrap();
    rig.put("M/map.md", with_line(&echo, "- Y"));
    assert_eq!(rig.shape("M"), "Main(A(A1 A2) B C Moved) Y");
}

#[test]
fn without_its_comment_an_outline_edits_the_reading_that_it_is_most_like() {
    let rig = Rig::new();
    let read = |rig: &Rig| rig.read("M/map.md").split("<!--").next().unwrap().to_owned();
    let text = read(&rig);
    rig.put("M/Main/B/task", "done\n");
    rig.paths().remove("M/Main/A/A2").unwrap();
    rig.put("M/map.md", text.replace("- A1", "- One"));
    assert_eq!(
        (rig.shape("M").as_str(), rig.read("M/Main/B/task").as_str()),
        ("Main(A(One) B C)", "done\n")
    );
    rig.wait(3.0);
    rig.put("M/map.md", read(&rig).replace("- One", "- Two"));
    assert_eq!(rig.shape("M"), "Main(A(Two) B C)");
}

#[test]
fn an_editor_builds_on_its_own_save_although_another_writer_came_between() {
    let rig = Rig::new();
    let theirs = rig.read("M/map.md");
    rig.become_process(1, "editor");
    let text = rig.read("M/map.md");
    rig.put("M/map.md", text.replace("- A1", "- One"));
    rig.become_process(2, "agent");
    rig.put("M/map.md", with_line(&theirs, "- Theirs"));
    rig.become_process(1, "editor");
    rig.put("M/map.md", text.replace("- A1", "- Two"));
    assert_eq!(rig.shape("M"), "Main(A(Two A2) B C) Theirs");
}

#[test]
fn a_saved_text_reads_back_with_its_size_and_a_token_of_its_own() {
    let rig = Rig::new();
    let saved = with_line(&rig.read("M/map.md"), "  - New");
    rig.put("M/map.md", &saved);
    let read = rig.read("M/map.md");
    assert!(read != saved && read.len() == saved.len());
    assert_eq!(read.split("<!--").next(), saved.split("<!--").next());
}

#[test]
fn a_saved_outline_keeps_its_size_and_time_until_it_is_read() {
    for is_merged in [false, true] {
        let rig = Rig::new();
        let saved = with_line(&rig.read("M/map.md"), "  - New");
        if is_merged {
            rig.paths().mkdir("M/Theirs").unwrap();
        }
        rig.put("M/map.md", &saved);
        let before = rig.paths().resolve("M/map.md").unwrap();
        rig.wait(60.0);
        let after = rig.paths().resolve("M/map.md").unwrap();
        assert_eq!((after.size, after.modified), (saved.len() as u64, before.modified));
        assert!(rig.read("M/map.md").contains("- New ["));
    }
}

#[test]
fn a_merged_save_reads_back_with_what_the_others_did() {
    let rig = Rig::new();
    let text = rig.read("M/map.md");
    rig.put("M/map.md", with_line(&text, "- Theirs"));
    rig.put("M/map.md", with_line(&text, "- Mine"));
    assert!(rig.read("M/map.md").contains("- Theirs ["));
}

#[test]
fn a_text_from_scratch_reads_back_with_a_comment_so_that_it_can_be_corrected() {
    let rig = Rig::planned("");
    rig.put("P/map.md", "# R\n- Sede\n- Gone");
    let read = rig.read("P/map.md");
    assert!(read.starts_with("# R\n- Sede\n- Gone\n<!-- mindfs "), "{read}");
    rig.put("P/map.md", read.replace("Sede\n- Gone", "Seed"));
    assert_eq!(rig.shape("P"), "R(Seed)");
}

#[test]
fn a_text_that_was_read_back_can_be_saved_after_a_remount() {
    let rig = Rig::new();
    rig.put("M/map.md", with_line(&rig.read("M/map.md"), "- New"));
    let read = rig.read("M/map.md");
    let edited: String = read.split_inclusive('\n').filter(|line| !line.contains("A2")).collect();
    rig.again(Policy::ReadWrite).put("M/map.md", edited);
    assert_eq!(rig.shape("M"), "Main(A(A1) B C) New");
}

#[test]
fn two_writers_edit_different_lines_of_one_note_and_add_tags() {
    let rig = Rig::planned("- R\n  > one\n  > two\n");
    let text = rig.read("P/.mindfs/full.md");
    rig.put("P/.mindfs/full.md", text.replace("> one", "> ONE").replace("- R", "- R #a"));
    rig.put("P/.mindfs/full.md", text.replace("> two", "> TWO").replace("- R", "- R #b"));
    assert_eq!([rig.read("P/R/note"), rig.read("P/R/tags")], ["ONE\nTWO\n", "a\nb\n"]);
}

#[test]
fn a_merged_save_closes_no_cycle_and_obeys_the_policy() {
    let rig = Rig::planned("- R\n  - a\n  - b\n");
    let text = rig.read("P/map.md");
    rig.paths().symlink("../b", "P/R/a/depends_on").unwrap();
    assert_eq!(errno(rig.save("P/map.md", with_line(&text, "    ~ depends_on -> a"))), ESTALE);
    let append_only = rig.again(Policy::AppendOnly);
    assert_eq!(errno(append_only.save("P/map.md", text.replace("- a", "- A"))), libc::EPERM);
    assert_eq!(rig.changes("P"), 2);
}
