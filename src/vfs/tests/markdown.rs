//! Markdown from elsewhere, written to `map.md`.

use libc::{EFBIG, EINVAL};

use super::*;

/// Each node's title and note, with their links, one node a line.
fn contents(rig: &Rig) -> Vec<String> {
    let read = |path: String| rig.read(&path).trim_end_matches('\n').to_owned();
    let ids = rig.read("P/map.md");
    let ids = ids.lines().filter(|line| line.trim_start().starts_with("- "));
    let ids = ids.map(|line| line.rsplit_once('[').unwrap().1.split(']').next().unwrap());
    ids.map(|id| {
        [read(format!("P/.mindfs/id/{id}/text")), read(format!("P/.mindfs/id/{id}/note"))].join("|")
    })
    .collect()
}

fn causes(rig: &Rig) -> Vec<String> {
    rig.column("P/.mindfs/errors", 2)
}

#[test]
fn what_is_no_node_goes_into_the_note_above_line_for_line() {
    let body = "Two lines,\n  *as* C:\\new typed.\n\n```sh\n# no heading\n- no item\n\n    [a](b)\n```\n\n| a | b |\n|---|---|\n| x | y |\n\n    # code\n    make\n\n<div>\n# html\n</div>\n\n$$\n- x \\times y\n$$";
    let rig = Rig::planned(&format!(
        "Before.\n\nTop\n===\n{body}\n\n> Quoted\nlazily.\n\n***\n\n## Next ##\n1. One\n\n   Inside.\n   ```\n   a\n     b\n   ```\n2. Two\n\nAfter.\n"
    ));
    assert_eq!(rig.shape("P"), "Top(Next(One Two))");
    assert_eq!(
        contents(&rig),
        [
            &format!("Top|Before.\n\n{body}\n\nQuoted\nlazily."),
            "Next|After.",
            "One|Inside.\n```\na\n  b\n```",
            "Two|"
        ]
    );
    assert_eq!(causes(&rig), [""; 0]);
}

#[test]
fn a_title_is_read_as_markdown_but_keeps_its_emphasis_code_and_maths() {
    let titles = [
        ("a long\n  line", "a long line"),
        ("two  \n  lines", "two\nlines"),
        ("two<br>lines", "two\nlines"),
        ("**bold** and _so_ on", "**bold** and _so_ on"),
        (r"`a\nb #c` $\tau \\ x$", r"`a\nb #c` $\tau \\ x$"),
        (r"\#plain\ttab AT&amp;T \&amp;", "#plain\ttab AT&T &amp;"),
        ("Order [100234]", "Order [100234]"),
        ("[see #this](u) [[Wiki]] [none][x]", "see #this [[Wiki]] [none][x]"),
        ("![alt](a.png) [](u)", "![alt](a.png) [](u)"),
    ];
    for (typed, title) in titles {
        assert_eq!(contents(&Rig::planned(&format!("- {typed}\n"))), [format!("{title}|")]);
    }
}

#[test]
fn links_become_links_and_what_they_leave_behind_is_kept_or_reported() {
    let rig = Rig::planned(
        "---\ntags: [plants]\n---\n# [Seeds][s] <!-- fold -->\n<!-- private -->\nSee [the\nlist](<a b> \"Its title\"), <x@y.org> and [![b][i]](c).\n> [q](d)\n\n[s]: https://s.org\n[i]: i.png\n[unused]: https://u.org\n",
    );
    assert_eq!(rig.read("P/Seeds/.mindfs/text.md"), "[Seeds](https://s.org)\n");
    assert_eq!(
        rig.read("P/Seeds/.mindfs/note.md"),
        "See [the](<a b>)\n[list](<a b>), [x@y.org](mailto:x@y.org) and [!\\[b\\]\\[i\\]](c).\n[q](d)\n\n\\[i\\]: i.png\n\\[unused\\]: https://u.org\n"
    );
    assert_eq!(
        causes(&rig),
        [
            r#"line 1: saved without the front matter "tags: [plants]""#,
            r#"line 4: saved without the comment "fold""#,
            r#"line 5: saved without the comment "private""#,
            r#"line 6: saved without a link's title "Its title""#
        ]
    );
    assert_eq!(rig.column("P/.mindfs/search/s.org", 2), ["https://s.org"]);
}

#[test]
fn a_link_is_added_to_a_node_that_is_there_and_leaves_its_other_marks() {
    let rig = Rig::planned("- a b\n");
    rig.put("P/a b/.mindfs/text.md", "**a** b");
    (0..2).for_each(|_| rig.put("P/map.md", "- a [b](u)\n"));
    assert_eq!(
        (rig.read("P/a b/.mindfs/text.md").as_str(), rig.changes("P")),
        ("**a** [b](u)\n", 3)
    );
}

#[test]
fn the_outlines_own_grammar_keeps_its_meaning_among_paragraphs() {
    let rig = Rig::planned(
        "# R\nProse.\n- [x] a #t\n  > C:\\*.txt \\# &amp;\n  ~ uses -> d\n - b\n          - c\n          - \n• d\n",
    );
    assert_eq!(rig.shape("P"), "R(a(b(c )) d)");
    assert_eq!(rig.read("P/R/a/note") + &rig.read("P/R/a/tags"), "C:\\*.txt \\# &amp;\nt\n");
    assert!(rig.has("P/R/a/uses@d"));
}

#[test]
fn what_other_programs_export_arrives_as_their_tree() {
    let exports = [
        // MindNode
        "# R\n\nA note.\n\n## a\n\n- b\n\n  Its note.\n\n- c\n\n## d\n",
        // Obsidian
        "---\naliases:\n  - x\n---\n# R\n> [!note] Callout\n> text\n\n- a\n\t- b\n\t- c\n- d\n\n#tag %%hidden%%\n",
        // Logseq
        "title:: Page\n\n- # R\n  collapsed:: true\n\t- a\n\t  id:: 6501\n\t\t- b\n\t\t- c\n\t- d\n",
        // markmap
        "---\nmarkmap:\n  colorFreezeLevel: 2\n---\n\n# R\n\n## a <!-- markmap: fold -->\n\n- b\n- c\n\n## d\n\n```js\nlet a\n```\n",
        // A web page
        "R\r\n\r\n\u{a0}\u{a0}•\ta\r\n\u{a0}\u{a0}\u{a0}\u{a0}◦\tb\r\n\u{a0}\u{a0}\u{a0}\u{a0}◦\tc\r\n\u{a0}\u{a0}•\td",
        // A document whose indents an outline would be refused for
        "# R\n\nText.\n\n - a\n\t\t- b\n     - c\n- d\n",
    ];
    for export in exports {
        let rig = Rig::planned(export);
        assert_eq!(rig.shape("P"), "R(a(b c) d)", "{export:?}");
    }
    let code = Rig::planned("- R\n\t- ```js\n\t  - a\n\t  ```\n\t- b\n");
    assert_eq!(contents(&code), ["R|", "|```js\n- a\n```", "b|"]);
    assert_eq!(
        contents(&Rig::planned("Only\ntext.\n\n```\ncode\n```\n")),
        ["Only|text.\n\n```\ncode\n```"]
    );
}

#[test]
fn a_text_of_ours_is_never_read_as_markdown_even_when_it_is_cut_short() {
    let rig = Rig::planned("- R\n");
    rig.put("P/R/text", "[a](b) &amp; `\\` <!-- c -->");
    let (text, before) = (rig.read("P/map.md"), rig.changes("P"));
    rig.put("P/map.md", text.lines().next().unwrap());
    assert_eq!(rig.changes("P"), before);
    let quoting = Rig::planned(&format!("# Doc\nAn outline:\n```\n{text}```\n"));
    assert_eq!(quoting.read("P/Doc/note"), format!("An outline:\n```\n{text}```\n"));
}

#[test]
fn markdown_that_is_saved_a_line_at_a_time_ends_as_if_it_had_come_whole() {
    let text = "Top\n===\nText.\n\nNext\n----\n- a [b][r]\n  goes on\n- c\n\n[r]: u\n";
    let (rig, mut offset) = (Rig::planned(""), 0);
    let file = rig.try_open("P/map.md", TRUNCATE).unwrap();
    for line in text.split_inclusive('\n') {
        file.write(offset, line).and(file.flush()).unwrap();
        offset += line.len();
    }
    file.close().unwrap();
    rig.wait(3.0);
    assert_eq!(contents(&rig), contents(&Rig::planned(text)));
    assert_eq!(rig.shape("P"), "Top(Next(a b goes on c))");
}

#[test]
fn a_target_can_be_a_path_unless_a_title_is_spelled_so() {
    let tree = "- P\n  - A\n    - T\n  - B\n    - T\n  - A/T\n  - x/y\n    - T\n  - S\n    ~ -> ";
    for (path, target) in [
        ("B/T", "../B/T"),
        ("/p/a/t", "../A/T"),
        ("../B/T", "../B/T"),
        ("A/T", "../A∕T"),
        ("x∕y/T", "../x∕y/T"),
    ] {
        let rig = Rig::planned(&format!("{tree}{path}\n"));
        let link = format!("P/P/S/{}", rig.ls("P/P/S")[0]);
        assert_eq!(rig.call().readlink(rig.ino(&link)).unwrap(), target);
    }
    assert_eq!(errno(Rig::new().save("M/map.md", format!("{tree}S/T\n"))), EINVAL);
}

#[test]
fn xml_and_what_is_past_a_limit_are_refused_in_the_write() {
    let rig = Rig::new();
    let long = format!("# R\n{}", "word word\n".repeat(110_000));
    let texts = [
        ("<?xml version=\"1.0\"?>\n", EINVAL),
        ("<map>\n<node TEXT=\"a\"/>\n</map>\n", EINVAL),
        (&long, EFBIG),
    ];
    for (text, expected) in texts {
        assert_eq!(errno(rig.echo("M/map.md", text)), expected);
    }
    assert_eq!(rig.changes("M"), 0);
}

#[test]
fn a_word_that_looks_like_a_tag_stays_in_a_document_if_the_map_has_no_tags() {
    let rig = Rig::with(fixture::Kind::Folder, fixture::sample(6));
    rig.put("M/map.md", "# Join #rust\nText.\n");
    assert_eq!(rig.shape("M"), format!("{SHAPE} Join #rust"));
}

#[test]
fn a_document_keeps_its_commit_hashes_and_logseqs_dates_stay_out_of_titles() {
    let rig = Rig::planned("- Fixed [a1b2c3d]\n  DEADLINE: <2027-01-15 Fri>\n");
    assert_eq!(contents(&rig), ["Fixed [a1b2c3d]|DEADLINE: <2027-01-15 Fri>"]);
}
