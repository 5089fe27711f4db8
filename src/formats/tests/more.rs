//! What a map holds beyond its facts is found by subtraction.

use super::*;

/// All that the map has more, as `kind: text`.
fn more(format: &dyn Format, text: &str) -> Vec<String> {
    let map = Editor::new(format, text).0;
    let all = map.walk(None).flat_map(|(_, node)| map.more_to_show(node));
    all.map(|more| format!("{}: {}", more.kind, more.text)).collect()
}

fn topic(keys: &str) -> String {
    format!(r#"[{{"id":"s","rootTopic":{{"id":"r","title":"R",{keys}}}}}]"#)
}

fn outline(attributes: &str) -> String {
    format!("<opml><head/><body><outline {attributes}/></body></opml>")
}

#[test]
fn a_key_that_nobody_has_seen_is_announced_with_its_words() {
    let graph = r#"{"nodes":[{"id":"1","data":{"label":"R","mood":"sunny"}}],"edges":[]}"#;
    for (format, text) in [
        (XMIND, topic(r#""mood":{"today":"sunny"}"#)),
        (XMIND, topic(r#""extensions":[{"provider":"mood","content":"sunny"}]"#)),
        (XMIND, XMIND_XML.replacen("</title>", "</title><mood>sunny</mood>", 1)),
        (FREEPLANE, r#"<map><node TEXT="R" mood="sunny"/></map>"#.into()),
        (FREEPLANE, r#"<map><node TEXT="R"><hook NAME="mood" IS="sunny"/></node></map>"#.into()),
        (OPML, outline(r#"text="R" mood="sunny""#)),
        (MONKEY_MAP, graph.into()),
    ] {
        let found = more(format, &text);
        let is_it = |line: &String| line.contains("mood") && line.ends_with("sunny");
        assert!(found.iter().any(is_it), "{text}: {found:?}");
    }
}

#[test]
fn styles_positions_and_bookkeeping_are_no_losses() {
    let styled = r##"<map><node TEXT="R" CREATED="1" COLOR="#112233" HGAP="3"><edge WIDTH="2"/>
        <font SIZE="9"/></node></map>"##;
    for (format, text) in [
        (XMIND, topic(r#""style":{"id":"x"},"position":{"x":1,"y":2},"titleUnedited":true"#)),
        (FREEPLANE, styled.into()),
        (OPML, outline(r#"text="R" _note="n" _status="checked""#)),
    ] {
        assert_eq!(more(format, &text), [""; 0], "{text}");
    }
}

#[test]
fn what_the_apps_show_beside_a_title_has_a_name() {
    let node = r#"<map><node TEXT="R" ID="a"><cloud/><attribute NAME="Cost" VALUE="4"/>
        <richcontent TYPE="DETAILS"><html><body><p>Ask first</p></body></html></richcontent>
        <arrowlink DESTINATION="a" SOURCE_LABEL="from"/></node></map>"#;
    assert_eq!(
        more(FREEPLANE, node),
        [
            "clouds: ",
            "attributes: Cost: 4",
            "details: Ask first",
            "the labels at the ends of connections: from"
        ]
    );
    let keys = r#""comments":[{"author":"Ana","content":"Why?"}],
        "extensions":[{"provider":"org.xmind.ui.mathJax","content":{"content":"x^2"}}]"#;
    assert_eq!(more(XMIND, &topic(keys)), ["comments: Ana: Why?", "equations: x^2"]);
}

#[test]
fn each_outliner_has_its_own_names_for_a_note_and_a_link() {
    for (attributes, said) in [
        (r#"text="R" note="Minder's""#, "R > Minder\\'s\n"),
        (r#"text="R" _url="https://example.org/""#, "R <https://example.org/>\n"),
        (r#"title="R" text="one&#10;two""#, "R > one\\ntwo\n"),
        ("text=\"R\" _note=\"one\ntwo\"", "R > one\\ntwo\n"),
        (r#"text="R" checked="true""#, "R [x]\n"),
    ] {
        assert_eq!(says(&Editor::new(OPML, &outline(attributes)).0), said);
    }
}
