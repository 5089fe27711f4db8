//! `full.md`, the handout, the picture, and copying and upgrading a map.

use libc::{EEXIST, EPERM, ESTALE};

use super::*;
use crate::document::Edit;
use crate::library::{Error as LibraryError, Reach};

const NOTED: &str =
    "- R\n  > one\n  >\n  >   - two \\n\n  - A\n    > its note\n  - B\n    > first\n    > second\n";

#[test]
fn the_full_outline_has_the_notes_and_is_edited_like_the_other() {
    let rig = Rig::planned(NOTED);
    let text = rig.read("P/.mindfs/full.md");
    assert!(text.contains("¶\n  > one\n  >\n  >   - two \\n\n  - A ["), "{text}");
    rig.put("P/.mindfs/full.md", &text);
    assert_eq!(rig.changes("P"), 1);
    rig.put("P/R/note", "theirs\n");
    rig.put(
        "P/.mindfs/full.md",
        text.replace("    > its note\n", "").replace("second", "2nd").replace("- A ", "- Z "),
    );
    assert_eq!(
        ["R", "R/Z", "R/B"].map(|node| rig.read(&format!("P/{node}/note"))),
        ["theirs\n", "", "first\n2nd\n"]
    );
    assert_eq!(
        errno(
            rig.again(Policy::ReadWrite).echo("P/.mindfs/full.md", text.replace("> one", "> mine"))
        ),
        ESTALE
    );
}

#[test]
fn a_text_without_the_notes_or_cut_at_any_byte_loses_none_of_them() {
    let rig = Rig::planned(NOTED);
    let (text, original) = (rig.read("P/.mindfs/full.md"), fixture::load(&rig.package("P")));
    let brief = rig.read("P/map.md");
    let cuts = (0..text.len()).map(|cut| &text.as_bytes()[..cut]);
    for written in cuts.chain([brief.as_bytes()]) {
        drop(rig.echo("P/.mindfs/full.md", written));
        let notes = ["R", "A", "B"].map(|title| fixture::stored_note(&rig.package("P"), title));
        assert_eq!(
            notes,
            ["one\n\n  - two \\n", "its note", "first\nsecond"],
            "{}",
            String::from_utf8_lossy(written)
        );
        fixture::save(&rig.package("P"), &original);
        rig.pass(3.0);
    }
}

#[test]
fn related_has_the_notes_of_the_ancestors_and_the_urls() {
    let related = Rig::new().read("M/Main/A/A1/.mindfs/related");
    assert!(
        related.ends_with(
            "Ancestor\nPath: ..\n> plain bold and link\nLink: https://example.com/?a=1&b=2\n"
        ),
        "{related}"
    );
}

#[test]
fn search_follows_each_kind_of_change_and_stays_in_document_order() {
    let rig = Rig::planned("- Café x\n- Søren x #old\n- がx\n");
    let found = |words: &str| rig.column(&format!("P/.mindfs/search/{words}"), 0).join(",");
    assert_eq!([found("CAFE"), found("sóren"), found("か")], ["Café x", "Søren x", ""]);
    rig.put("P/Café x/note", "x again");
    rig.paths()
        .remove("P/がx")
        .and(rig.rename("P/.mindfs/tags/old", "P/.mindfs/tags/new"))
        .unwrap();
    assert_eq!([found("x"), found("#new"), found("#old")], ["Café x,Søren x", "Søren x", ""]);
    rig.put("P/Café x/note", "other");
    rig.paths().mkdir("P/Café x/again").unwrap();
    assert_eq!([found("again"), found("x")], ["Café x/again", "Café x,Søren x"]);
}

#[test]
fn in_a_handout_text_stays_text_and_only_safe_links_are_live() {
    let rig = Rig::new();
    rig.put("M/Main/B/.mindfs/note.md", "\\<script>x\\</script> [a](javascript:x) [b](file:///x) [c](HTTP://h/\"><i>) [d](mailto:m)");
    rig.put("M/Main/B/tags", "<u>");
    let page = rig.read("M/.mindfs/map.html");
    let targets = page.split(" href=\"").skip(1).map(|rest| rest.split('"').next().unwrap());
    let away: Vec<_> = targets
        .filter(|url| !url.starts_with("#n") && !url.starts_with("data:image/png;"))
        .collect();
    assert_eq!(
        away,
        ["https://example.com/?a=1&amp;b=2", "HTTP://h/&quot;&gt;&lt;i&gt;", "mailto:m"]
    );
    assert!(!page.contains("<script") && !page.contains("<u>") && page.contains("&lt;script&gt;x"));
    assert!(
        ["<b>bold</b>", "<details open>", "<img alt", "<svg ", "☐"]
            .iter()
            .all(|part| page.contains(part))
    );
}

#[test]
fn a_picture_has_the_images_and_a_free_form_maps_arrangement() {
    assert!(Rig::new().read("M/map.svg").contains("href=\"data:image/png;base64,iVBOR"));
    let places = [
        ("east", [900, 0]),
        ("south", [400, 700]),
        ("west", [0, 10]),
        ("over", [5, 15]),
        ("שלום", [400, -9000]),
    ];
    let mains = places.map(|(title, place)| fixture::node(title, place, vec![]));
    let picture = Rig::with(fixture::Kind::Folder, fixture::document(9, mains.into(), vec![]))
        .read("M/map.svg");
    let [east, south, west, over, north] = places.map(|(title, _)| {
        let line =
            picture.lines().find(|line| line.ends_with(&format!(">{title}</text>"))).unwrap();
        assert_eq!(line.contains("direction=\"rtl\""), !title.is_ascii());
        [1, 3].map(|index| line.split('"').nth(index).unwrap().parse::<f64>().unwrap())
    });
    assert!(west[0] < south[0] && south[0] < east[0] && north[1] < east[1] && over[1] < south[1]);
    assert!(over[1] - west[1] > 40.0 && south[1] - north[1] < 1000.0);
}

#[test]
fn a_copy_is_one_change_with_all_that_is_inside_it_and_ids_of_its_own() {
    let rig = Rig::new();
    rig.put("M/Main/A/A2/tags", "t\n");
    rig.paths().copy("M/Main", "M/Main/A/Again", crate::library::OnLoss::Refuse).unwrap();
    assert_eq!(
        (rig.shape("M").as_str(), rig.changes("M")),
        ("Main(A(A1 A2 Again(A(A1 A2) B C)) B C)", 2)
    );
    for file in ["A/.mindfs/note.md", "A/A2/tags", "B/task", "B/.mindfs/color", "C/image.png"] {
        let read = |top| rig.paths().read(&format!("{top}/{file}")).unwrap();
        assert_eq!(read("M/Main"), read("M/Main/A/Again"), "{file}");
    }
    assert_eq!(rig.call().readlink(rig.ino("M/Main/A/Again/B/calls")).unwrap(), "../A");
    let images = fixture::members(&rig.package("M"))
        .into_iter()
        .filter(|name| name.starts_with("resources/"));
    assert_eq!((images.count(), rig.ls("M/.mindfs/id").len()), (2, 12));
    rig.paths().copy("M/Main/B", "M", crate::library::OnLoss::Refuse).unwrap();
    assert_eq!(rig.ls("M/B"), [""; 0]);
}

#[test]
fn a_branch_is_copied_to_a_new_map_and_a_map_into_a_node() {
    for kind in [fixture::Kind::Folder, fixture::Kind::Zip] {
        let rig = Rig::with(kind, fixture::sample(6));
        for (from, to) in [("M/Main/C", "."), ("M", "N"), ("C", "N/Main/B"), ("C", "N/Holder")] {
            rig.paths().copy(from, to, crate::library::OnLoss::Refuse).unwrap();
        }
        assert_eq!([rig.shape("C"), rig.shape("N")], ["C", "Main(A(A1 A2) B(C) C) Holder(C)"]);
        assert_eq!(rig.paths().read("N/Holder/C/image.png").unwrap(), fixture::PNG);
        assert_eq!(
            fixture::members(&rig.package("C")),
            ["contents.xml", "resources/c.png", "viewState.plist"]
        );
        assert!(!rig.has(&format!("N/.mindfs/id/{}", fixture::id("A"))));
        assert_eq!(errno(rig.paths().copy("M", ".", crate::library::OnLoss::Refuse)), EEXIST);
    }
}

fn upgrade(rig: &Rig) -> Result<()> {
    Ok(rig.map("M").apply(|_| Ok::<_, LibraryError>(Edit::Upgrade.into())).map(drop)?)
}

#[test]
fn an_upgrade_brings_tags_and_undo_gives_back_the_old_bytes() {
    for version in [5, 6] {
        let rig = Rig::with(fixture::Kind::Folder, fixture::sample(version));
        let (bytes, outline) = (
            || fixture::member(&rig.package("M"), "contents.xml"),
            || rig.read("M/.mindfs/export.md"),
        );
        let before = (bytes(), outline());
        assert_eq!(errno(rig.echo("M/Main/B/task", "doing @ana")), EPERM);
        assert!(
            rig.read("M/.mindfs/errors")
                .contains("`mindfs upgrade MAP` (an older app may not open")
        );
        assert_eq!(errno(upgrade(&rig.again(Policy::AppendOnly))), EPERM);
        upgrade(&rig).unwrap();
        let stored = rig.stored();
        let at = |path| fixture::at(&stored, path).cloned();
        assert_eq!(
            [at("version"), at("canvas.mindMaps.0.mainNode.attachmentPosition")],
            [Some(7.into()), Some(0.into())]
        );
        assert_eq!(
            at("canvas.crossConnections.0.endPoints.endNodeID"),
            Some(fixture::id("A").into())
        );
        assert_eq!(outline(), before.1);
        rig.put("M/Main/B/task", "doing @ana");
        (0..2).for_each(|_| drop(rig.map("M").undo(None, Reach::Change, None).unwrap()));
        assert_eq!(bytes(), before.0);
    }
}

#[test]
fn an_upgrade_is_refused_for_an_unknown_layout_and_not_undone_past_anothers_edit() {
    let mut document = fixture::sample(5);
    fixture::set(fixture::titled(&mut document, "Main"), "layoutStyle", 3);
    let refusal = upgrade(&Rig::with(fixture::Kind::Folder, document)).unwrap_err();
    assert!(refusal.to_string().contains("layoutStyle 3"), "{refusal}");
    let rig = Rig::with(fixture::Kind::Folder, fixture::sample(5));
    upgrade(&rig).unwrap();
    fixture::edit(&rig.package("M"), "B", |node| {
        fixture::set(node, "note", fixture::note("theirs"))
    });
    let theirs = rig.stored();
    assert_eq!(errno(rig.map("M").undo(None, Reach::Change, None).map_err(Error::from)), ESTALE);
    assert_eq!(rig.stored(), theirs);
}

#[test]
fn the_theme_is_upgraded_with_its_map_and_comes_back_with_it() {
    use fixture::{Kind, at, dict, encode};

    let names = ["style.mindnodestyle/contents.xml", "style.mindnodestyle/metadata.plist"];
    let subnode =
        dict([("strokeStyle", dict([("color", "{1, 0, 0, 1}".into()), ("width", 6.0.into())]))]);
    let old = [dict([("subNodes", vec![subnode.clone()].into())]), dict([("version", 2.into())])]
        .map(|own| encode(&own));
    for kind in [Kind::Folder, Kind::Zip] {
        let (rig, mut document) = (Rig::with(kind, fixture::sample(5)), fixture::sample(5));
        fixture::set(&mut document, "typeOptions", if kind == Kind::Zip { 2 } else { 0 });
        let members =
            [("contents.xml", &encode(&document)[..]), (names[0], &old[0]), (names[1], &old[1])];
        fixture::write_members(&rig.package("M"), kind, &members);
        let theme = || names.map(|name| fixture::member(&rig.package("M"), name).unwrap());
        upgrade(&rig).unwrap();
        let [styles, metadata] = theme().map(|bytes| Value::from_reader_xml(&bytes[..]).unwrap());
        assert_eq!(
            [at(&styles, "baseSubnode"), at(&styles, "subNodes"), at(&metadata, "version")],
            [Some(&subnode), None, Some(&3.into())]
        );
        assert_eq!(
            at(&styles, "subnodeColors.0.strokeStyle"),
            Some(&dict([("color", "{1, 0, 0, 1}".into())]))
        );
        rig.map("M").undo(None, Reach::Change, None).unwrap();
        assert_eq!(theme(), old);
    }
}

#[test]
fn the_copy_of_a_whole_map_stands_as_its_original_does() {
    let mains = vec![fixture::node("a", [900, 0], vec![]), fixture::node("b", [-50, -700], vec![])];
    let rig = Rig::with(fixture::Kind::Folder, fixture::document(9, mains, vec![]));
    rig.paths().copy("M", "N", crate::library::OnLoss::Refuse).unwrap();
    let mut copy = fixture::load(&rig.package("N"));
    let places =
        ["a", "b"].map(|title| fixture::at(fixture::titled(&mut copy, title), "location").cloned());
    assert_eq!(places, [Some("{900, 0}".into()), Some("{-50, -700}".into())]);
}
