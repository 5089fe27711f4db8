use crate::document::{Edit, Ends, Task};
use crate::formats::FREEPLANE;
use crate::formats::tests::{Editor, MM, says};

const BOOK: &str = "Book 🚆\u{a0}train";

fn trip() -> Editor {
    Editor::new(FREEPLANE, MM)
}

/// The lines that are in `new` and not in `old`, and the other way round.
fn changed(old: &str, new: &str) -> [Vec<String>; 2] {
    let only = |a: &str, b: &str| {
        a.lines().filter(|line| !b.lines().any(|other| other == *line)).map(String::from).collect()
    };
    [only(new, old), only(old, new)]
}

#[test]
fn every_form_of_text_is_read() {
    let said = says(&trip().0);
    for line in [
        " [/] #soon #@ana <https://example.org/?a=1&b=2> <https://example.org/times> > Leave on Friday.\\nSee the times. ~before~ Boots",
        "  Pack light\n",
        "    Tent > # Pegs\\n  and <poles>\n",
        "  Spare\n    Gear\n      Stove\n    Gear\n",
    ] {
        assert!(said.contains(line), "{line} is not in\n{said}");
    }
}

#[test]
fn a_retitle_changes_one_line_and_drops_what_would_override_it() {
    let map = trip();
    for (old, line) in [
        ("Boots", r##"<node TEXT="a&#xa;😀" ID="ID_4" LINK="#ID_5">"##),
        ("12", r#"<node TEXT="a&#xa;😀" ID="ID_6"/>"#),
        ("Pack light", r#"<node POSITION="left" ID="ID_3" TEXT="a&#xa;😀">"#),
    ] {
        let [added, removed] =
            changed(MM, &map.with(&[Edit::title(map.id(old), "a\n😀")]).unwrap().text());
        assert_eq!((added, removed.len()), (vec![line.to_owned()], 1));
    }
}

#[test]
fn text_is_never_run_or_rendered() {
    let map = trip();
    let text = |edit| map.with(&[edit]).unwrap().text();
    assert!(
        text(Edit::title(map.id("12"), "=1+1"))
            .contains(r#"TEXT="=1+1" ID="ID_6" FORMAT="NO_FORMAT""#)
    );
    assert!(text(Edit::note(map.id("12"), "=1+1")).contains(r#"FORMAT="NO_FORMAT""#));
    assert!(text(map.add(Some("Trip"), "<html><b>x")).contains("<p>&lt;html&gt;&lt;b&gt;x</p>"));
    map.refuses(&[Edit::title(map.id("12"), "\u{7}")], "U+0007");
}

#[test]
fn a_note_keeps_its_form_and_the_paragraphs_that_stay() {
    let map = trip();
    let longer =
        map.with(&[Edit::note(map.id(BOOK), "Leave on Friday.\nSee the times.\n  More")]).unwrap();
    assert_eq!(changed(MM, &longer.text()), [vec!["<p>&#160;&#160;More</p>"], vec![]]);
    let other =
        map.with(&[Edit::note(map.id(BOOK), "Go on Friday!\nRead the times")]).unwrap().text();
    assert!(
        ["<b>Friday</b>", "station.png", "times\">the times</a>"]
            .iter()
            .all(|kept| other.contains(kept)),
        "{other}"
    );
    let plain = map.with(&[Edit::note(map.id("Tent"), "<b>")]).unwrap().text();
    assert!(plain.contains("plain/markdown\">\n<text>&lt;b&gt;</text>"), "{plain}");
}

#[test]
fn a_task_replaces_only_its_own_icon() {
    let map = trip();
    let done = map.with(&[Edit::task(map.id(BOOK), Some(Task::Done))]).unwrap();
    assert_eq!(
        changed(MM, &done.text()),
        [["<icon BUILTIN=\"button_ok\"/>"], ["<icon BUILTIN=\"hourglass\"/>"]]
    );
}

#[test]
fn nothing_points_at_what_is_gone() {
    let map = trip();
    assert!(!map.with(&[map.remove("Tent")]).unwrap().text().contains("ID_5"));
    assert!(!map.with(&[map.remove("Boots")]).unwrap().text().contains("ID_4"));
    let ends = Ends { start: map.id(BOOK), end: map.id("Boots") };
    let text = map.with(&[Edit::Disconnect { ends }]).unwrap().text();
    assert!(!text.contains("arrowlink") && !text.contains("linktarget"));
}

#[test]
fn clones_follow_their_original_and_are_never_left_blank() {
    let map = trip();
    let renamed = map.with(&[Edit::title(map.id("Gear"), "Kit")]).unwrap();
    assert_eq!(
        (says(&renamed.0).matches("Kit").count(), renamed.text().matches("Kit").count()),
        (3, 1)
    );
    map.refuses(&[map.remove("Gear")], "without its original");
    map.refuses(&[map.arrange("Trip", &["Spare"])], "without its original");
    map.refuses(&[map.add(Some("Gear"), "Pot")], "differs from its original");
    map.refuses(
        &[Edit::title(map.0.children(Some(map.id("Spare")))[1], "x")],
        "differs from its original",
    );
    map.with(&[map.remove("Spare"), map.remove("Gear")]).unwrap();
}

#[test]
fn a_summary_keeps_its_nodes_or_ends() {
    let map = trip();
    let has_summary = |edits: &[Edit]| map.with(edits).unwrap().text().contains("SummaryNode");
    assert!(
        has_summary(&[map.remove("Tent")]) && has_summary(&[map.add(Some("Pack light"), "Hat")])
    );
    assert!(
        !has_summary(&[map.remove("Tent"), map.remove("Boots")]) && !has_summary(&[map.remove("")])
    );
    let mut order = map.0.children(Some(map.id("Pack light"))).to_vec();
    order[..4].rotate_right(1);
    map.refuses(
        &[Edit::Arrange { parent: Some(map.id("Pack light")), order }],
        "breaks up a summary",
    );
}

#[test]
fn there_is_one_root_and_it_has_the_styles() {
    let map = trip();
    map.refuses(&[map.add(None, "Second")], "a second main node");
    let id = map.0.fresh_id();
    let above = [
        Edit::Add { id, parent: None, title: "All".into() },
        Edit::Move { id: map.id("Trip"), parent: Some(id) },
    ];
    let text = map.with(&above).unwrap().text();
    assert!(text.matches("MapStyle").count() == 1 && text.find("MapStyle") < text.find("Trip"));
    assert!(map.with(&[map.remove("Trip")]).unwrap().text().contains("MapStyle"));
}

#[test]
fn an_encrypted_node_takes_no_children() {
    let map = Editor::new(FREEPLANE, "<map><node TEXT='Safe' ENCRYPTED_CONTENT='abc'/></map>");
    map.refuses(&[map.add(Some("Safe"), "x")], "encrypted");
}
