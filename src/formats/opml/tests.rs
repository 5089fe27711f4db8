use crate::document::Edit;
use crate::formats::OPML;
use crate::formats::tests::{Editor, OUTLINE, says};

fn said(head: &str, body: &str) -> String {
    says(&Editor::new(OPML, &format!("<opml><head>{head}</head><body>{body}</body></opml>")).0)
}

#[test]
fn the_usual_dialect_is_plain_text() {
    let map = Editor::new(OPML, OUTLINE);
    assert!(says(&map.0).contains("Book [x] #soon #@ana <https://example.org/> > Leave on Friday.\\nEarly.\n  Pack\n    Boots [ ]\n"));
    let folded: Vec<_> = map
        .0
        .walk(None)
        .filter(|(_, node)| map.0.look(node).is_folded)
        .map(|(_, node)| node.title())
        .collect();
    assert_eq!(folded, ["Pack"]);
    assert_eq!(
        said("", "<outline text='&lt;b&gt; #1 #a'/><outline title='Feed' xmlUrl='u'/>"),
        "<b> #1 #a\nFeed <u>\n"
    );
}

#[test]
fn workflowy_writes_html() {
    let text = "&lt;a href=&quot;u&quot;&gt;Pay&lt;/a&gt; &amp;lt; @ana #bills, &lt;time startYear=&quot;2027&quot; startMonth=&quot;1&quot; startDay=&quot;5&quot;&gt;Tue&lt;/time&gt;";
    let body = format!("<outline _complete='true' text='{text}' _note='a&#10;b'/>");
    assert_eq!(
        said("<ownerEmail/>", &body),
        "Pay < @ana #bills, Tue [x] #@ana #bills #due:2027-01-05 <u> > a\\nb\n"
    );
}

#[test]
fn dynalist_writes_markdown() {
    let body = "<outline checkbox='true' text='**Pay** !(2027-01-05 10:00)'/>";
    assert_eq!(
        said("<flavor>dynalist</flavor>", body),
        "**Pay** !(2027-01-05 10:00) [ ] #due:2027-01-05\n"
    );
}

fn rows(head: &str, body: &str) -> Editor {
    Editor::new(OPML, &format!("<opml><head>{head}</head><body>{body}</body></opml>"))
}

#[test]
fn each_dialect_gets_its_own_tasks_and_texts_and_keeps_its_columns() {
    for (head, written) in [
        ("", r#"text="a &lt; b" Cost='5' _note="x&#xa;y""#),
        ("", r#"_status="checked""#),
        ("<ownerEmail/>", r#"text="a &amp;lt; b" Cost='5'"#),
        ("<ownerEmail/>", r#"_complete="true""#),
        ("<flavor/>", r#"complete="true" checkbox="true""#),
    ] {
        let map = rows(head, "<outline text='a' Cost='5' _note='x'/>");
        let id = map.id("a");
        let edits = [
            Edit::title(id, "a < b"),
            Edit::note(id, "x\ny"),
            Edit::task(id, Some(crate::document::Task::Done)),
        ];
        let text = map.with(&edits).unwrap().text();
        assert!(text.contains(written), "{text}");
    }
}

#[test]
fn the_list_of_unfolded_rows_follows_the_rows() {
    let body = "<outline text='a'><outline text='b'><outline text='c'/></outline></outline><outline text='d'><outline text='e'/></outline>";
    for (old, new) in [("1, 3", ">1, 4<"), ("0,2", ">0,3<")] {
        let map = rows(&format!("<expansionState>{old}</expansionState>"), body);
        let map = map.with(&[map.add(Some("a"), "new")]).unwrap();
        assert!(map.text().contains(new), "{}", map.text());
        let style = crate::document::Style::Folded(true);
        let map = map.with(&[Edit::Restyle { id: map.id("a"), style }]).unwrap();
        let is_folded = |title| map.0.look(map.0.get(map.id(title)).unwrap()).is_folded;
        assert_eq!(["a", "b", "d"].map(is_folded), [true, true, false], "{}", map.text());
    }
}

#[test]
fn twins_keep_their_ids_when_one_goes_and_when_an_app_drops_them() {
    let map = Editor::new(OPML, OUTLINE);
    let [_, first, second] = map.0.children(Some(map.id("Pack"))).try_into().unwrap();
    let ours = map.with(&[Edit::Remove { id: first }, map.add(Some("Home"), "New")]).unwrap();
    assert_eq!(ours.id("Twin"), second);
    let dropped = regex_lite::Regex::new(r#" _mindfs="\w+""#)
        .unwrap()
        .replace_all(&ours.text(), "")
        .into_owned();
    let theirs = Editor(OPML.decode(dropped.as_bytes()).unwrap().recognising(&ours.0).into());
    assert_eq!(["Twin", "New"].map(|title| theirs.id(title)), [second, ours.id("New")]);
    let again = theirs.with(&[Edit::note(theirs.id("Trip"), "x")]).unwrap();
    assert_eq!(again.id("New"), ours.id("New"));
}
