use super::*;
use crate::cases;
use crate::document::Edit;
use crate::fixture;

/// Pieces from which to build hostile HTML.
const HTML: [&str; 26] = [
    "<p>",
    "</p>",
    "<p style='color: rgba(1, 2, 3, 1); font: bold 9px \"A\"; '>",
    "<span style='x'>",
    "</span>",
    "<a href='u'>",
    "</a>",
    "<br />",
    "<em>",
    "&amp;",
    "&#x27;",
    "&#0;",
    "&#xd800;",
    "&",
    ";",
    "<",
    ">",
    "'",
    "\"",
    "=",
    "\n",
    "\u{2028}",
    " ",
    "word",
    "漢",
    "font: 1e999px",
];

fn pick(random: &mut fastrand::Rng, pieces: &[&str], most: usize) -> String {
    (0..random.usize(..=most)).map(|_| pieces[random.usize(..pieces.len())]).collect()
}

#[test]
fn any_text_written_over_any_html_reads_back_exactly() {
    for seed in cases(5000) {
        let mut random = fastrand::Rng::with_seed(seed);
        let (html, text) =
            (pick(&mut random, &HTML, 12), pick(&mut random, &HTML, 8).replace('\u{2028}', "\n"));
        let css = font::Font::of(&dict!["text" => html.as_str()]).css();
        let edited = rich_text::edit(&html, &text, &css);
        assert_eq!(rich_text::plain(&edited), text, "seed {seed}: {html:?} became {edited:?}");
        rich_text::links(&html);
    }
}

#[test]
fn html_from_other_tools_is_read() {
    assert_eq!(
        rich_text::plain(
            "<p>it&#x27;s <strong>a</strong><br />b&nbsp;</p>\n<p></p><p>c\u{2028}d</p>"
        ),
        "it's a\nb&nbsp;\n\nc\nd"
    );
}

#[test]
fn edits_keep_soft_breaks_and_take_the_style_beside_them() {
    let cases = [
        ("<p style='a'>one\u{2028}two</p>", "one\n2", "<p style='a'>one\u{2028}2</p>"),
        (
            "<p style='a'>one</p><p></p>",
            "one\n\ntwo",
            "<p style='a'>one</p><p></p><p style='a'>two</p>",
        ),
        (
            "<p style='a; '>one </p><p style='b; text-align: left; '>two</p>",
            "one two",
            "<p style='a; '>one <span style='b; '>two</span></p>",
        ),
        (
            "<p><a href='u'>the site</a></p>",
            "the new site",
            "<p><a href='u'>the </a><a href='u'>new </a><a href='u'>site</a></p>",
        ),
        (
            "<p style='a'><a href='u'>site</a></p>",
            "site\nmore",
            "<p style='a'><a href='u'>site</a></p><p style='a'>more</p>",
        ),
        ("", "<'&", "<p style='css'>&lt;&apos;&amp;</p>"),
    ];
    for (html, text, expected) in cases {
        assert_eq!(
            rich_text::edit(html, text, "css").replace("</a><a href='u'>", ""),
            expected.replace("</a><a href='u'>", "")
        );
    }
}

#[test]
fn a_damaged_plist_is_refused_or_read_and_never_panics() {
    let whole = fixture::encode(&fixture::sample(9));
    let mut readable = 0;
    for seed in cases(3000) {
        let (mut random, mut bytes) = (fastrand::Rng::with_seed(seed), whole.clone());
        for _ in 0..random.usize(1..4) {
            bytes[random.usize(..whole.len())] = random.u8(..);
        }
        let Ok(document) = MindNode.decode(&bytes) else { continue };
        let parent = document.children(None).first().copied();
        if let Ok(edited) =
            document.edited(&[Edit::Add { id: document.fresh_id(), parent, title: "new".into() }])
        {
            assert!(
                MindNode.decode(&MindNode.encode(&edited).unwrap()).unwrap() == edited,
                "seed {seed}"
            );
            readable += 1;
        }
    }
    assert!(readable > 100, "only {readable} got as far as an edit");
}

#[test]
fn version_4_titles_come_from_their_archive_or_their_html() {
    let root = fixture::dict([("string", plist::Value::Uid(plist::Uid::new(2)))]);
    let archive = fixture::dict([(
        "$objects",
        vec!["$null".into(), root, fixture::dict([("NS.string", "a\u{2028}b".into())])].into(),
    )]);
    let titles = [
        ("attributedText", plist::Value::Data(fixture::encode(&archive))),
        ("htmlText", "<p>c</p>".into()),
    ];
    let mains = titles.map(|(key, value)| {
        let mut node = fixture::node(key, [0, 0], vec![]);
        fixture::set(
            &mut node,
            "title",
            fixture::dict([("text", "{\\rtf1 x}".into()), (key, value)]),
        );
        node
    });
    let mut xml = Vec::new();
    fixture::document(4, mains.into(), vec![]).to_writer_xml(&mut xml).unwrap();
    let document = MindNode.decode(&xml).unwrap();
    assert_eq!(
        document.walk(None).map(|(_, node)| node.title()).collect::<Vec<_>>(),
        ["a\nb", "c"]
    );
}

#[test]
fn nodes_that_are_added_moved_and_reordered_overlap_nothing() {
    for seed in cases(100) {
        let (mut random, mut document) =
            (fastrand::Rng::with_seed(seed), MindNode.blank("").unwrap());
        for _ in 0..20 {
            let mut parents: Vec<Parent> =
                document.walk(None).map(|(_, node)| Some(node.id)).chain([None]).collect();
            let (mut edits, some) = (Vec::new(), parents[random.usize(..parents.len())]);
            for _ in 0..random.usize(..4) {
                let (id, parent) = (document.fresh_id(), parents[random.usize(..parents.len())]);
                edits.push(Edit::Add { id, parent, title: "word ".repeat(random.usize(1..30)) });
                parents.push(Some(id));
            }
            edits.extend(
                some.map(|id| Edit::Move { id, parent: parents[random.usize(..parents.len())] }),
            );
            edits.push(Edit::Arrange {
                parent: some,
                order: document.children(some).iter().rev().copied().collect(),
            });
            document = document.edited(&edits).unwrap_or(document);
        }
        let rects: Vec<_> =
            document.walk(None).map(|(_, node)| placement::rect_of(node).grown(-1.0)).collect();
        assert!(
            rects.len() > 5
                && rects
                    .iter()
                    .enumerate()
                    .all(|(index, a)| rects[..index].iter().all(|b| !a.overlaps(*b))),
            "seed {seed}"
        );
    }
}

#[test]
fn a_branch_on_the_left_grows_leftward_and_the_first_level_runs_clockwise() {
    let left = fixture::node("L", [-300, 0], vec![]);
    let document = MindNode
        .decode(&fixture::encode(&fixture::document(
            5,
            vec![fixture::node("Main", [0, 0], vec![left])],
            vec![],
        )))
        .unwrap();
    let [main, left] = [0, 1].map(|index| document.walk(None).nth(index).unwrap().1.id);
    let [sibling, child] = [(); 2].map(|()| document.fresh_id());
    let add = |id, parent| Edit::Add { id, parent: Some(parent), title: "x".into() };
    let document = document.edited(&[add(sibling, main), add(child, left)]).unwrap();
    let [[sibling_x, sibling_y], [child_x, _]] =
        [sibling, child].map(|id| node::location(document.node(id).unwrap()));
    assert!(sibling_x == -300.0 && sibling_y < 0.0 && child_x < -400.0);
    assert_eq!(document.node(child).unwrap().slots.get("isLeftAligned"), Some(&true.into()));
}
