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
