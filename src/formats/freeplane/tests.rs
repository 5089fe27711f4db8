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
        ["<b>Friday</b>", "station.png", "color: red", "times\">the"]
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

/// A map of one node, which has these attributes and this content.
fn only(attributes: &str, content: &str) -> Editor {
    let node = format!(r#"<node TEXT="N" ID="ID_1"{attributes}>{content}</node>"#);
    Editor::new(FREEPLANE, &format!("<map version=\"freeplane 1.12.1\">\n{node}\n</map>\n"))
}

const PLAIN_NOTE: &str =
    r#"<richcontent TYPE="NOTE" CONTENT-TYPE="plain/auto"><text>old</text></richcontent>"#;

#[test]
fn a_title_is_guarded_exactly_where_freeplane_would_work_on_it() {
    let map = only("", "");
    let is_guarded = |title: &&str| {
        map.with(&[Edit::title(map.id("N"), *title)]).unwrap().text().contains("NO_FORMAT")
    };
    assert!(["=2*3", "<html>=2*3", "'tis", "\\latex x^2"].iter().all(is_guarded));
    assert!(!["=> next", "== Part ==", "=", "a=b", "it's", "\\latexmk"].iter().any(is_guarded));
}

#[test]
fn a_note_is_guarded_by_its_own_type_and_leaves_the_title_alone() {
    for old in ["", PLAIN_NOTE] {
        let map = only(r#" FORMAT="markdownPatternFormat""#, old);
        for note in ["=2*3", "<html>=2*3", "\\latex x"] {
            let text = map.with(&[Edit::note(map.id("N"), note)]).unwrap().text();
            assert!(text.contains(r#"CONTENT-TYPE="xml/html""#), "{text}");
            assert!(text.contains("markdownPatternFormat") && !text.contains(">=2"), "{text}");
        }
    }
}

#[test]
fn a_plain_note_has_only_the_references_that_freeplane_decodes() {
    let map = only("", PLAIN_NOTE);
    let text = map.with(&[Edit::note(map.id("N"), "a < b\n\tc's")]).unwrap().text();
    assert!(text.contains("<text>a &lt; b\n\tc's</text>"), "{text}");
}

#[test]
fn a_title_that_only_starts_like_html_is_text() {
    let map = Editor::new(FREEPLANE, r#"<map><node TEXT="&lt;htmlx&gt; tag"/></map>"#);
    assert_eq!(says(&map.0), "<htmlx> tag\n");
}

#[test]
fn a_link_that_freeplane_would_misread_is_not_the_nodes_own() {
    use crate::document::{Mark, Part, Style};
    let map = only("", "");
    for url in ["#intro", "https://example.org/a b", "100%"] {
        let marks = vec![Mark { range: 0..1, link: Some(url.into()), ..Mark::default() }];
        let edit = Edit::Restyle { id: map.id("N"), style: Style::Marks(Part::Title, marks) };
        let linked = map.with(&[edit]).unwrap();
        assert!(!linked.text().contains("LINK=") && says(&linked.0).contains(url), "{url}");
    }
}

#[test]
fn an_edit_within_a_table_or_a_list_keeps_those() {
    let body = "<table><tr><td>Oak</td><td>4</td></tr></table><ul><li>saw <img src=\"s.png\"/></li><li>glue</li></ul>";
    let map = only(
        "",
        &format!("<richcontent TYPE=\"NOTE\"><html><body>{body}</body></html></richcontent>"),
    );
    let text = map.with(&[Edit::note(map.id("N"), "Oak <5\nsaw\nhot glue")]).unwrap().text();
    assert!(text.contains(&body.replace('4', "&lt;5").replace("glue", "hot glue")), "{text}");
}
