use super::*;

fn said(text: &str) -> String {
    let Diagram { rows, remarks } = read(text).unwrap().unwrap();
    rows.iter()
        .map(|row| format!("{} {}", row.level, row.title))
        .chain(remarks)
        .collect::<Vec<_>>()
        .join("|")
}

#[test]
fn mermaids_shapes_icons_and_markup_are_no_titles() {
    let text = "# Plan\n```mermaid\n%%{init: {\n}}%%\nmindmap\n root((A))\n  ::icon(fa fa-book)\n  b[B<br/>b]:::big\n  )C(\n  ))D((\n   e{{#quot;E#quot;}}\n  f[\"`**F** (1)\n   f`\"]\n  Call (later)\n  parse()\n```\n";
    assert_eq!(said(text), "1 A|2 B\nb|2 C|2 D|3 \"E\"|2 F (1)\nf|2 Call (later)|2 parse()|Plan");
}

#[test]
fn plantumls_markers_colours_and_styles_are_no_titles() {
    let text = "@startmindmap\n<style>\n* {\n}\n</style>\ntitle My plan\n+[#Orange] <&flag>**A**\n++_ B\\nb <<rose>>\nleft side\n--:C\nc;\n--- http://d//e\nlegend right\nwhy\nendlegend\n@endmindmap\n";
    assert_eq!(said(text), "1 A|2 B\nb|2 C\nc|3 http://d//e|My plan|why");
    assert_eq!(said("@startmindmap\n* A\n\t* B\n\t\t* C\n@endmindmap"), "1 A|2 B|3 C");
    assert_eq!(read("@startmindmap\n* A\nB\n").unwrap().unwrap_err().line, 3);
}

#[test]
fn a_document_that_only_holds_a_diagram_is_none() {
    for text in [
        "- mindmap\n",
        "- A\n```mermaid\nmindmap\n a\n```\n",
        "# A\n## B\n```\nmindmap\n a\n```\n",
        "A mindmap\n  B\n",
    ] {
        assert!(read(text).is_none(), "{text}");
    }
}

#[test]
fn any_title_comes_back_and_takes_one_line() {
    let pieces = [
        "a",
        " ",
        "\n",
        "\t",
        "!include x",
        "%%",
        "#35;",
        "<br>",
        "**b**",
        "\\n",
        "\"",
        "(",
        "]",
        ":",
        ";",
        "::icon(x)",
        "漢",
        "-",
        "1.",
        "<U+0041>",
        "@endmindmap",
        "fa:fa-x",
        "~",
        "\u{a0}",
    ];
    for seed in crate::cases(2000) {
        let mut random = fastrand::Rng::with_seed(seed);
        let title: String =
            (0..random.usize(..5)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        let rows = || [(0, "root"), (1, &*title)].into_iter();
        for (text, lines) in [(mermaid::render(rows()), 3), (plantuml::render(rows()), 4)] {
            assert_eq!(
                (&read(&text).unwrap().unwrap().rows[1].title, text.lines().count()),
                (&title, lines),
                "{text}"
            );
        }
    }
}
