use libc::{EFBIG, EINVAL, EPERM, EROFS};

use super::*;
use crate::fixture::{BOLD, Kind::*, LINK, at};

#[test]
fn every_version_and_container_takes_each_write_and_keeps_what_it_does_not_know() {
    for (version, kind) in
        fixture::WRITABLE_VERSIONS.into_iter().flat_map(|v| [(v, Folder), (v, Zip)])
    {
        let rig = Rig::with(kind, fixture::sample(version));
        let original = rig.stored();
        rig.paths().mkdir("M/Main/A/New").unwrap();
        rig.put("M/Main/A/New/note", "why\n");
        rig.put("M/Main/A/New/task", "done\n");
        rig.put("M/Main/A/New/a.png", fixture::PNG);
        rig.paths().symlink("../../B", "M/Main/A/New/uses").unwrap();
        rig.paths().mkdir("M/Second").unwrap();
        assert_eq!(rig.shape("M"), "Main(A(A1 A2 New) B C) Second");
        let new = rig.stored_node("New");
        assert_eq!(at(&new, "styleChangedByUser").is_some(), version >= 7);
        assert_eq!(
            at(&new, "isLeftAligned").and(at(&new, "pathStyle.pathType")).is_some(),
            version == 5
        );
        assert_eq!(at(&new, "noteIndicatorColor").is_some(), version < 9);
        assert_eq!(at(&new, "attachment.tintKind").is_some(), version == 9);
        assert_eq!(rig.again(Policy::ReadOnly).read("M/Main/A/New/uses@B/text"), "B\n");

        rig.remove_tree("M/Main/A/New").unwrap();
        rig.remove_tree("M/Second").unwrap();
        assert_eq!(rig.stored(), original, "version {version}, {kind:?}");
        assert_eq!(rig.package("M").is_file(), kind == Zip);
        assert_eq!(
            fixture::members(&rig.package("M")),
            ["contents.xml", "resources/c.png", "viewState.plist"]
        );
    }
}

#[test]
fn version_4_and_later_versions_than_9_are_read_only() {
    for version in [4, 10] {
        let rig = Rig::with(Folder, fixture::sample(version));
        assert_eq!(rig.read("M/Main/B/calls@A/text"), "A\n");
        assert_eq!(errno(rig.try_open("M/Main/note", TRUNCATE)), EROFS);
        assert_eq!(errno(rig.paths().mkdir("M/Main/X")), EROFS);
        assert_eq!(errno(rig.remove_tree("M")), EROFS);
        assert_eq!(rig.stored(), fixture::sample(version));
    }
}

#[test]
fn text_survives_exactly() {
    let rig = Rig::new();
    let text = "\"q\" 'a' <b>&amp; &#39;\n\n    indented  twice\t\n漢字 🎄 e\u{301}\n\n";
    for field in ["M/Main/C/note", "M/Main/C/text"] {
        rig.put(field, text);
    }
    let again = rig.again(Policy::ReadOnly);
    let name = again.ls("M/Main").pop().unwrap();
    assert_eq!(
        [again.read(&format!("M/Main/{name}/text")), again.read(&format!("M/Main/{name}/note"))],
        [text, text]
    );
}

#[test]
fn changing_one_word_keeps_the_bold_and_the_link() {
    let rig = Rig::new();
    rig.put("M/Main/A/note", "simple bold and link, too\n");
    let node = rig.stored_node("A");
    let html = at(&node, "note.text").unwrap().as_string().unwrap();
    assert!(html.contains(BOLD) && html.contains(LINK) && html.contains("'>simple "), "{html}");
    assert_eq!(html.matches("href").count(), 1, "text after a link is not part of it");
}

#[test]
fn text_as_people_save_it_is_stored_clean_and_reads_back_as_written() {
    let rig = Rig::new();
    for written in ["a\r\nb\r\n", "\u{feff}a\nb\n", "a\nb", "a\rb\r", "a\u{2028}b"] {
        rig.put("M/Main/B/note", "other");
        rig.put("M/Main/B/note", written);
        rig.wait(60.0);
        assert_eq!(
            (rig.stored_note("B").as_str(), rig.read("M/Main/B/note").as_str()),
            ("a\nb", written)
        );
    }
    rig.again(Policy::ReadWrite).put("M/Main/B/note", "c");
    rig.wait(1.0);
    assert_eq!(rig.read("M/Main/B/note"), "c\n");
}

#[test]
fn what_is_not_utf8_is_refused_in_write_with_its_cause() {
    let rig = Rig::new();
    let original = rig.stored();
    for field in ["text", "note", "task", "tags"] {
        for bytes in [&b"\xff\xfed\0o\0n\0e\0"[..], b"d\0o\0n\0e\0", b"caf\xe9\n"] {
            assert_eq!(errno(rig.echo(&format!("M/Main/B/{field}"), bytes)), EINVAL);
        }
    }
    assert_eq!(rig.stored(), original);
    assert_eq!(
        rig.read("M/Main/B/.mindfs/errors")
            .lines()
            .filter(|line| line.contains("not UTF-8"))
            .count(),
        12
    );
}

#[test]
fn a_task_takes_each_spelling_and_a_bad_word_keeps_the_old_value() {
    let rig = Rig::new();
    let spellings = [
        ("DONE\r\n", "done\n"),
        ("[ ]", "todo\n"),
        ("\u{feff} [X] \n", "done\n"),
        ("open", "todo\n"),
        ("none\n", ""),
        ("Dropped", "dropped\n"),
    ];
    for (written, read) in spellings {
        rig.echo("M/Main/B/task", written).unwrap();
        assert_eq!(rig.read("M/Main/B/task"), written);
        rig.wait(2.0);
        assert_eq!(rig.read("M/Main/B/task"), read);
    }
    assert_eq!(errno(rig.echo("M/Main/B/task", "finished\n")), EINVAL);
    assert_eq!(rig.read("M/Main/B/task"), "dropped\n");
    let errors = rig.read("M/.mindfs/errors");
    assert!(
        errors.starts_with("Main/B/task\t2027-01-15T")
            && errors.contains("todo, doing, done and dropped"),
        "{errors}"
    );
    assert_eq!(rig.read("M/Main/A/.mindfs/errors"), "");
}

#[test]
fn errors_holds_the_last_fifty() {
    let rig = Rig::new();
    (0..60).for_each(|n| drop(rig.echo("M/Main/B/task", format!("bad{n}"))));
    let causes = rig.column(".mindfs/errors", 2);
    assert!(causes.len() == 50 && causes[0].contains("bad10") && causes[49].contains("bad59"));
}

#[test]
fn tags_take_each_spelling_and_match_existing_ones() {
    let rig = Rig::new();
    rig.put("M/Main/A/tags", "Two Words\nCaf\u{e9}\n");
    rig.put("M/.mindfs/tags/a, b", "#112233\n");
    let spellings = [
        ("x, y\n", "x\ny\n"),
        ("#x #y", "x\ny\n"),
        ("\u{feff} x \r\n\r\nY\r\nx", "x\ny\n"),
        ("two words\ncafe\u{301}", "Two Words\nCaf\u{e9}\n"),
        ("a, b\n", "a, b\n"),
    ];
    for (written, read) in spellings {
        rig.put("M/Main/B/tags", written);
        assert_eq!(rig.again(Policy::ReadOnly).read("M/Main/B/tags"), read);
    }
}

#[test]
fn what_needs_a_tag_is_refused_before_version_7() {
    let rig = Rig::with(Folder, fixture::sample(6));
    assert_eq!(errno(rig.echo("M/Main/B/tags", "x\n")), EPERM);
    assert_eq!(errno(rig.echo("M/Main/B/task", "doing\n")), EPERM);
    assert_eq!(errno(rig.append("M/map.md", "- N #x\n")), EPERM);
    assert!(rig.column("M/.mindfs/errors", 3).iter().all(|hint| hint.contains("save it once")));
}

#[test]
fn writing_what_a_file_reads_changes_nothing() {
    let rig = Rig::new();
    let stamp = rig.map("M").stamp();
    for file in [
        "Main/A/text",
        "Main/A/note",
        "Main/B/task",
        "Main/task",
        "Main/tags",
        "Main/C/image.png",
        "map.md",
    ] {
        let path = format!("M/{file}");
        rig.echo(&path, rig.paths().read(&path).unwrap()).unwrap();
    }
    assert_eq!((rig.map("M").stamp(), rig.changes("M")), (stamp, 0));
}

#[test]
fn a_value_past_its_limit_is_refused_in_write() {
    let rig = Rig::new();
    for (field, limit) in [("text", 64 << 10), ("note", 1 << 20)] {
        let path = format!("M/Main/B/{field}");
        assert_eq!(errno(rig.echo(&path, "x".repeat(limit + 1))), EFBIG);
        rig.echo(&path, "x".repeat(limit) + "\n").unwrap();
        assert_eq!(errno(rig.append(&path, "y\n")), EFBIG);
        assert_eq!(rig.read(&path).len(), limit + 1);
    }
    let file = rig.try_open("M/Main/note", TRUNCATE).unwrap();
    assert_eq!(errno(file.write(1 << 40, "x")), EFBIG);
}

#[test]
fn an_empty_title_keeps_its_style_in_font_style() {
    let rig = Rig::new();
    let styled = rig.stored_node("B");
    rig.echo("M/Main/B/text", "").unwrap();
    assert_eq!(
        at(&rig.stored_node(""), "title.fontStyle").unwrap().as_dictionary().unwrap().len(),
        8
    );
    rig.put("M/Main/B/text", "B\n");
    assert_eq!(rig.stored_node("B"), styled);
}

#[test]
fn a_new_node_looks_like_its_sibling_or_parent_and_has_room_of_its_own() {
    let rig = Rig::new();
    rig.paths().mkdir("M/Main/A/A3").unwrap();
    rig.paths().mkdir("M/Main/C/C1").unwrap();
    let [sibling, new, child] = ["A2", "A3", "C1"].map(|title| rig.stored_node(title));
    assert_eq!(at(&new, "pathStyle"), at(&sibling, "pathStyle"));
    assert_eq!(at(&new, "title"), Some(&fixture::title("A3")));
    assert_eq!(at(&new, "location").unwrap().as_string(), Some("{400, 6}"));
    assert_eq!(at(&child, "shapeStyle"), at(&sibling, "shapeStyle"));
    assert_eq!(at(&child, "pathStyle.strokeStyle.width").unwrap().as_real(), Some(4.0));
}

#[test]
fn times_move_with_content_and_only_with_it() {
    let rig = Rig::new();
    let times = || {
        ["M/Main/B/task", "M/Main/B/note", "M/Main/task", "M/Main/C/note"]
            .map(|path| rig.paths().resolve(path).unwrap().modified)
    };
    let before = times();
    rig.put("M/Main/B/task", "done\n");
    assert_eq!(
        times(),
        [*rig.time.lock(); 3].into_iter().chain([before[3]]).collect::<Vec<_>>()[..]
    );
}
