use libc::{EACCES, EINVAL};
use serde_json::json;

use super::*;

#[test]
fn the_control_folder_opens_by_name_and_is_never_listed() {
    let rig = Rig::new();
    assert_eq!(rig.ls("."), ["README.md", "M"]);
    assert_eq!(
        rig.ls(".mindfs"),
        [
            "errors",
            "overview.md",
            "ready",
            "blocked",
            "doing",
            "README.md",
            "log",
            "search",
            "best",
            "as",
            "drafts"
        ]
    );
    assert_eq!(
        rig.ls("M/.mindfs")[4..].join(" "),
        "map.svg map.json export.md suggestions map.md full.md map.html doing README.md log map.mmd search best id history"
    );
    assert!(rig.has("M/.mindfs/tags") && !rig.has("M/Main/.mindfs/tags"));
    assert_eq!(
        rig.ls("M/Main/.mindfs")[8..].join(" "),
        "related map.md full.md map.html doing README.md log text.md note.md color folded due assignee more map.mmd search best id"
    );
    assert_eq!(
        ["README.md", "M/map.svg", "M/.mindfs/ready"].map(|path| errno(rig.echo(path, "x"))),
        [EACCES; 3]
    );
    assert!(rig.read("README.md").len() <= 4096);
}

#[test]
fn listing_reads_no_map_and_makes_no_view() {
    let rig = Rig::new();
    rig.ls(".");
    assert!(rig.read(".mindfs/overview.md").contains("\n- M ("));
    assert!(rig.vfs.namespace.maps.visited().is_empty());
    rig.ls("M");
    rig.ls("M/.mindfs");
    assert_eq!(rig.vfs.files.contents.views.evict(|_, _| true).len(), 1);
}

#[test]
fn search_wants_all_words_in_any_case_and_script() {
    let rig = Rig::planned(
        "- R\n  - Größe #Urgent\n    > line one\n    > tab\there, 漢字です\n  - other urgent\n",
    );
    assert_eq!(rig.column("P/.mindfs/search/URGENT", 0), ["R/Größe", "R/other urgent"]);
    assert_eq!(rig.column("P/R/.mindfs/search/gro\u{308}sse 漢字", 2), ["tab here, 漢字です"]);
    assert_eq!(rig.column(".mindfs/search/#urgent", 0), ["P/R/Größe"]);
    assert_eq!(rig.read("P/R/other urgent/.mindfs/search/one"), "");
    rig.put("P/R/other urgent/note", "one");
    assert_eq!(rig.column("P/R/other urgent/.mindfs/search/one", 0), ["."]);
}

#[test]
fn json_has_the_documented_keys() {
    let rig = Rig::new();
    rig.put("M/Main/B/tags", "@ana, due:2027-02-01");
    let map: serde_json::Value = serde_json::from_str(&rig.read("M/.mindfs/map.json")).unwrap();
    let (main, id) = (&map["nodes"][0], |title: &str| fixture::id(title)[..6].to_lowercase());
    let b = json!({"id": id("B"), "full_id": fixture::id("B"), "path": "Main/B", "text": "B", "note": "", "urls": [], "task": "todo",
        "progress": {"closed": 0, "total": 1}, "tags": ["@ana", "due:2027-02-01"], "due": "2027-02-01", "assignees": ["@ana"], "claimed": null, "image": null,
        "more": [{"kind": "the app's \"fromTheFuture\"", "text": "0.5"}], "children": []});
    assert_eq!(main["children"][1], b);
    assert_eq!(
        (&main["children"][0]["urls"], &main["children"][2]["image"]),
        (&json!(["https://example.com/?a=1&b=2"]), &json!("image.png"))
    );
    assert_eq!(
        map["connections"],
        json!([{"start": id("B"), "end": id("A"), "start_path": "Main/B", "end_path": "Main/A", "label": "calls", "direction": "->"}])
    );
}

#[test]
fn export_is_plain_markdown_in_which_text_stays_text() {
    let rig = Rig::planned("- R\n  > # not a heading\n  - [x] <b>*a_b*</b> #tag\n");
    assert_eq!(
        rig.read("P/.mindfs/export.md"),
        "- R\n    > \\# not a heading\n    - [x] \\<b>\\*a_b\\*\\</b>\n"
    );
}

#[test]
fn ids_lead_to_nodes_within_the_branch() {
    let rig = Rig::new();
    let full = fixture::id("A1");
    assert_eq!(rig.read(&format!("M/.mindfs/id/{}/text", &full[..6])), "A1\n");
    assert_eq!(
        rig.call().readlink(rig.ino(&format!("M/Main/A/.mindfs/id/{full}"))).unwrap(),
        "../../A1"
    );
    assert!(
        !rig.has(&format!("M/Main/B/.mindfs/id/{full}"))
            && rig.ls("M/Main/A/.mindfs/id").len() == 3
    );
}

#[test]
fn tags_are_recoloured_renamed_and_deleted() {
    let rig = Rig::planned("- R #a #b\n");
    rig.put("P/.mindfs/tags/a", "#FF8000");
    assert_eq!(errno(rig.echo("P/.mindfs/tags/a", "orange\n")), EINVAL);
    rig.rename("P/.mindfs/tags/a", "P/.mindfs/tags/c")
        .and_then(|()| rig.paths().remove("P/.mindfs/tags/b"))
        .unwrap();
    rig.wait(2.0);
    assert_eq!(
        (rig.read("P/.mindfs/tags/c") + &rig.read("P/R/tags"), rig.ls("P/.mindfs/tags")),
        ("#ff8000\nc\n".into(), vec!["c".into()])
    );
}

#[test]
fn related_puts_nearer_nodes_first_and_names_what_does_not_fit() {
    let rig = Rig::planned(
        "- R\n  - Job\n    ~ see -> Rest\n    ~ depends_on -> Need\n  - Rest\n  - Need\n    > its note\n    ~ -> Far\n  - Why\n    ~ context_for -> Job\n  - Far\n    ~ -> Beyond\n  - Beyond\n",
    );
    let related = rig.read("P/R/Job/.mindfs/related");
    let headings: Vec<_> =
        related.lines().filter_map(|line| line.strip_prefix("## ")?.split(' ').next()).collect();
    assert!(
        headings == ["Why", "Need", "Rest", "Far"]
            && related.contains("In: R\n")
            && related.contains("> its note\n"),
        "{related}"
    );

    let long: String =
        (0..40).map(|n| format!("- n{n}\n  > {}\n  ~ -> Job\n", "word ".repeat(2000))).collect();
    rig.append("P/map.md", &long).unwrap();
    let related = rig.read("P/R/Job/.mindfs/related");
    assert!(
        related.len() <= 8000 && related.contains("## Left out") && related.contains("- n39 ["),
        "{related}"
    );
}

#[test]
fn suggestions_propose_references_then_mentions_and_change_nothing() {
    let rig = Rig::planned(
        "- R\n  - Billing API\n  - Short\n  - 機械学習\n  - Twin title\n  - Twin title\n  - Linked node\n  - Mention\n    > the billing api; short; Twin title; 深層機械学習です\n  \
         - Inside\n    > rebilling apis\n  - Refers\n    > [[Short]] [[billing-api]] [[Linked node]] [[Nothing]]\n    ~ -> Linked node\n",
    );
    let rows: Vec<_> = rig
        .read("P/R/.mindfs/suggestions")
        .lines()
        .map(|line| line.rsplit_once('\t').unwrap().0.replace('\t', " | "))
        .collect();
    assert_eq!(
        rows,
        [
            "Refers | Short | reference",
            "Refers | Billing API | near miss",
            "Mention | Billing API | mention",
            "Mention | 機械学習 | mention"
        ]
    );
    assert_eq!(rig.changes("P"), 1);
}
