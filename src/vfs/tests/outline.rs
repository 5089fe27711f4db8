use libc::{EINVAL, ESTALE};

use super::*;

/// The outline of `M` without the lines that hold any of these.
fn without(text: &str, words: &[&str]) -> String {
    text.split_inclusive('\n')
        .filter(|line| !words.iter().any(|word| line.contains(word)))
        .collect()
}

#[test]
fn an_outline_makes_a_map_and_saving_it_twice_adds_nothing() {
    let text = "- R\n  > Why.\n  >\n  >   Because.\n  - [x] API #a #@ana\n    ~ calls <-> Launch\n  - [/] Launch issue #42\n  - Launch\n";
    let rig = Rig::planned(text);
    rig.put("P/map.md", text);
    assert_eq!((rig.shape("P").as_str(), rig.changes("P")), ("R(API Launch issue #42 Launch)", 1));
    assert_eq!(
        rig.read("P/R/note") + &rig.read("P/R/API/tags") + &rig.read("P/R/Launch issue #42/task"),
        "Why.\n\n  Because.\na\n@ana\ndoing\n"
    );
    rig.wait(2.0);
    assert!(rig.read("P/map.md").contains("    ~ calls <-> Launch ["));
}

#[test]
fn a_date_in_brackets_stays_in_its_title() {
    let rig = Rig::planned("- R\n  - Meeting [20270115]\n");
    assert_eq!(rig.shape("P"), "R(Meeting [20270115])");
}

#[test]
fn an_unknown_id_that_may_be_text_is_dropped_with_a_notice() {
    let rig = Rig::planned("- R\n  - Kept \\[a00234]\n  - Invoice [a00234]\n");
    assert_eq!(rig.shape("P"), "R(Kept [a00234] Invoice)");
    rig.put("P/map.md", rig.read("M/map.md"));
    assert_eq!(
        rig.column(".mindfs/errors", 2),
        ["line 3: saved without [a00234], which is no node's ID"]
    );
}

#[test]
fn lines_with_ids_are_retitled_moved_reordered_and_deleted_in_one_change() {
    let rig = Rig::new();
    let text = rig.read("M/map.md");
    let line = |title: &str| {
        text.lines().find(|line| line.contains(&format!(" {title} ["))).unwrap().trim_start()
    };
    let (b, closing) = (line("B").replace("[ ] B", "[x] Bee #new"), text.lines().last().unwrap());
    rig.put(
        "M/map.md",
        format!(
            "{}\n  {}\n    {}\n  - Fresh\n  {b}\n  {}\n{closing}\n- After\n",
            line("Main"),
            line("C"),
            line("A2"),
            line("A")
        ),
    );
    assert_eq!((rig.shape("M").as_str(), rig.changes("M")), ("Main(C(A2) Fresh Bee A) After", 1));
    assert_eq!(
        rig.read("M/Main/A/note") + &rig.read("M/Main/Bee/task") + &rig.read("M/Main/Bee/tags"),
        "plain bold and link\ndone\nnew\n"
    );
    assert!(rig.has("M/Main/C/image.png") && rig.ls("M/Main/Bee").is_empty());
}

#[test]
fn edits_merge_with_what_changed_since_the_read_even_in_another_process() {
    let rig = Rig::new();
    let text = rig.read("M/map.md");
    rig.paths()
        .mkdir("M/Main/Newcomer")
        .and_then(|()| rig.rename("M/Main/A/A1", "M/Main/A/Theirs"))
        .unwrap();
    rig.paths().remove("M/Main/C").unwrap();
    rig.again(Policy::ReadWrite)
        .put("M/map.md", without(&text, &["A2"]).replace("] B [", "] Mine ["));
    assert_eq!(rig.shape("M"), "Main(A(Theirs) Mine Newcomer)");
}

#[test]
fn a_conflict_fails_in_write_changes_nothing_and_names_its_line() {
    type Meanwhile = fn(&Rig);
    type Edit = fn(&str) -> String;
    let (retitle, delete): (Edit, Edit) =
        (|text| text.replace("- A1 ", "- Mine "), |text| without(text, &["A1"]));
    let cases: [(Meanwhile, Edit, &str); 4] = [
        (|rig| rig.put("M/Main/A/A1/text", "Theirs"), retitle, "line 3:"),
        (|rig| rig.paths().remove("M/Main/A/A1").unwrap(), retitle, "line 3:"),
        (|rig| rig.put("M/Main/A/A1/note", "new"), delete, "line 7:"),
        (|rig| rig.paths().mkdir("M/Main/A/A1/Child").unwrap(), delete, "line 7:"),
    ];
    for (meanwhile, edit, line) in cases {
        let rig = Rig::new();
        let text = edit(&rig.read("M/map.md").replace("- Main", "- Top"));
        meanwhile(&rig);
        let before = rig.stored();
        assert_eq!(errno(rig.echo("M/map.md", text)), ESTALE);
        assert_eq!(rig.stored(), before);
        assert!(
            rig.column("M/.mindfs/errors", 2)[0].starts_with(line),
            "{}",
            rig.read("M/.mindfs/errors")
        );
    }
}

#[test]
fn cut_at_any_byte_it_deletes_nothing() {
    let rig = Rig::new();
    rig.put("M/Main/B/tags", "one, two");
    let (text, original) = (rig.read("M/map.md"), rig.stored());
    for cut in 0..text.len() {
        drop(rig.echo("M/map.md", &text.as_bytes()[..cut]));
        let again = rig.again(Policy::ReadOnly);
        for kept in ["A/A1/text", "A/A2/text", "A/note", "B/calls@A/text", "B/task", "C/image.png"]
        {
            assert!(
                !again.paths().read(&format!("M/Main/{kept}")).unwrap().is_empty(),
                "{kept}, cut at {cut}"
            );
        }
        assert!(again.read("M/Main/B/tags").starts_with("one\ntwo\n"), "cut at {cut}");
        fixture::save(&rig.package("M"), &original);
        rig.pass(3.0);
    }
}

#[test]
fn the_comment_of_a_copy_or_of_another_branch_deletes_nothing() {
    let rig = Rig::new();
    fixture::write(&rig.package("M 2"), fixture::Kind::Folder, fixture::sample(9));
    rig.read("M 2/map.md");
    rig.put("M 2/map.md", without(&rig.read("M/map.md"), &["A2"]));
    assert_eq!(rig.shape("M 2"), SHAPE);
    rig.put("M/Main/C/.mindfs/map.md", rig.read("M/Main/A/.mindfs/map.md"));
    assert_eq!(rig.shape("M"), "Main(A(A1 A2) B C(A(A1 A2)))");
}

#[test]
fn a_branchs_outline_edits_only_that_branch() {
    let rig = Rig::new();
    let text = rig.read("M/Main/A/.mindfs/map.md");
    rig.put(
        "M/Main/A/.mindfs/map.md",
        without(&text, &["A1"]).replace("- A [", "- Top [") + "- Child\n  ~ -> C\n",
    );
    assert_eq!(
        (rig.shape("M").as_str(), rig.ls("M/Main/Top/Child")),
        ("Main(Top(A2 Child) B C)", vec!["@C".into()])
    );
}

#[test]
fn close_saves_an_unfinished_line_and_the_rest_of_it_corrects_that() {
    let rig = Rig::new();
    let file = rig.try_open("M/map.md", TRUNCATE).unwrap();
    file.write(0, "- One\n- Tw").and(file.flush()).unwrap();
    assert_eq!(rig.shape("M"), format!("{SHAPE} One Tw"));
    file.write(10, "o").and(file.close()).unwrap();
    assert_eq!(rig.shape("M"), format!("{SHAPE} One Two"));
}

#[test]
fn a_last_line_without_a_newline_is_judged_at_close() {
    let rig = Rig::new();
    assert_eq!(errno(rig.save("M/map.md", "- One\n- Two #due:soon")), EINVAL);
    assert_eq!(rig.shape("M"), SHAPE);
    rig.put("M/map.md", "- One\n  ~ -> Two\n- Two");
    assert_eq!(rig.ls("M/One"), ["@Two"]);
}

#[test]
fn an_edit_in_place_leaves_no_old_tail() {
    let rig = Rig::new();
    let text = without(&rig.read("M/map.md"), &["A1"]);
    let file = rig.try_open("M/map.md", IN_PLACE).unwrap();
    file.write(0, &text).and(file.truncate(text.len())).and(file.close()).unwrap();
    assert_eq!((rig.shape("M").as_str(), rig.changes("M")), ("Main(A(A2) B C)", 1));
}

#[test]
fn a_filter_that_reads_what_was_just_written_builds_on_it() {
    let rig = Rig::new();
    for (old, new) in [("- A1 ", "- Once "), ("- Once ", "- Twice "), ("- Twice ", "- A1 ")] {
        let file = rig.try_open("M/sedAb12Cd", EXCLUSIVE).unwrap();
        file.write(0, rig.read("M/map.md").replace(old, new)).and(file.close()).unwrap();
        rig.rename("M/sedAb12Cd", "M/map.md").unwrap();
        assert_eq!(rig.ls("M/Main/A")[0], new.trim_matches(['-', ' ']));
    }
}

#[test]
fn an_editor_that_saves_again_without_reading_builds_on_its_own_save() {
    let rig = Rig::new();
    rig.become_process(1, "vim");
    let first =
        rig.read("M/map.md").replace("- A1 ", "- One ").replace("- A2 ", "- Two ") + "- Tpyo\n";
    rig.put("M/map.md", &first);
    rig.wait(5.0);
    rig.paths().mkdir("M/Main/Theirs").unwrap();
    rig.put("M/map.md", first.replace("Tpyo", "Typo"));
    assert_eq!(rig.shape("M"), "Main(A(One Two) B C Theirs) Typo");
    rig.put("M/map.md", without(&first, &["- C "]));
    assert!(!rig.has("M/Main/C"));
    rig.put("M/map.md", first);
    assert!(rig.has("M/Main/C/image.png"));
}

#[test]
fn two_edits_of_one_reading_are_merged_but_going_back_to_it_is_refused() {
    let rig = Rig::new();
    let text = rig.read("M/map.md");
    for edited in [text.clone() + "- X\n", text.clone() + "- Y\n", text.replace("- A1 ", "- Z ")] {
        rig.put("M/map.md", &edited);
        assert_eq!(rig.paths().resolve("M/map.md").unwrap().size, edited.len() as u64);
    }
    assert_eq!(errno(rig.echo("M/map.md", &text)), ESTALE);
    assert!(rig.read("M/.mindfs/errors").contains("mindfs undo"));
    assert_eq!(rig.shape("M"), "Main(A(Z A2) B C) X Y");
}

#[test]
fn an_edit_that_was_undone_or_overwritten_can_be_saved_again() {
    let rig = Rig::new();
    let original = rig.stored();
    let edited = without(&rig.read("M/map.md"), &["A2"]).replace("- A1 ", "- One ");
    for is_undone in [true, false, true] {
        rig.put("M/map.md", &edited);
        assert_eq!(rig.shape("M"), "Main(A(One) B C)");
        if is_undone {
            rig.map("M").undo(None, crate::library::Reach::Change, None).unwrap();
        } else {
            fixture::save(&rig.package("M"), &original);
        }
        rig.wait(3.0);
        assert_eq!(rig.ls("M/Main/A"), ["A1", "A2"]);
    }
}

#[test]
fn outlines_as_people_type_them_give_the_same_map() {
    let forms = [
        "# R\n\n## a\n\n- b\n- c\n\n## d\n",
        "* R\r\n\t+ a\r\n\t\t1. b\r\n\t\t2) c\r\n\t* d",
        "\u{feff}  - R  \n\n      - a\n          - b\n          - c\n      - d\n",
        "R\n\ta\n\t\tb\n\t\tc\n\td\n",
        "R\n- a\n   - b\n   - c\n- d\n",
        "```markdown\n- R\n\u{a0}\u{a0}• a\n    - b\n    - c\n  - d\n```\n",
    ];
    for form in forms {
        assert_eq!(Rig::planned(form).shape("P"), "R(a(b c) d)", "{form:?}");
    }
}

#[test]
fn what_is_ambiguous_is_refused_with_its_line() {
    let rig = Rig::new();
    let id = fixture::id("A")[..6].to_lowercase();
    let cases = [
        ("- R\n    - a\n  - b\n".into(), 3),
        ("- R\n  - a\n\t- b\n".into(), 3),
        ("# R\nSome prose.\n<!-- mindfs 0 -->\n".into(), 2),
        ("> a note\n".into(), 1),
        ("R\n├── a\n".into(), 2),
        ("- R\n  - ~ depends_on -> A\n".into(), 2),
        ("- R\n  ~ no arrow\n".into(), 2),
        ("- R\n  ~ -> Nowhere\n".into(), 2),
        ("- R\n  - x\n  - x\n- S\n  ~ -> x\n".into(), 5),
        ("- R #due:soon\n".into(), 1),
        (format!("- A [{id}]\n- copy [{id}]\n"), 2),
        (format!("- A [{id}] and more\n"), 1),
    ];
    for (text, line) in cases {
        assert_eq!(errno(rig.save("M/map.md", &text)), EINVAL, "{text:?}");
        assert!(
            rig.column("M/.mindfs/errors", 2).pop().unwrap().starts_with(&format!("line {line}:")),
            "{text:?}"
        );
    }
    assert_eq!(rig.changes("M"), 0);
}

#[test]
fn a_line_whose_id_was_mangled_deletes_nothing() {
    let rig = Rig::new();
    let (text, id) = (rig.read("M/map.md"), fixture::id("A1")[..6].to_lowercase());
    let crossed_out = id.replace(|c: char| c.is_ascii_digit(), "X");
    let ends = [
        format!("[0{id}]"),
        format!("[{}]", &id[1..]),
        format!("[{crossed_out}]"),
        format!("({id})"),
        format!("[z{}]", id.to_uppercase()),
    ];
    for end in ends {
        let mangled = text.replace(&format!("A1 [{id}]"), &format!("A01 {end}"));
        assert_eq!(errno(rig.save("M/map.md", mangled)), EINVAL, "{end}");
    }
    rig.put("M/map.md", text.replace(&format!("A1 [{id}]"), "Other [urgent]"));
    assert_eq!(rig.shape("M"), "Main(A(Other [urgent] A2) B C)");
}
