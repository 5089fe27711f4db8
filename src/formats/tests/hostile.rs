//! Files that are cut short, mangled or made to do harm.

use super::*;

#[test]
fn half_a_file_is_damaged() {
    for sample in samples().iter().take(8) {
        let end = sample.bytes.trim_ascii_end().len();
        for length in (0..end).step_by(7) {
            let outcome = sample.format.decode(&sample.bytes[..length]);
            assert!(matches!(outcome, Err(Error::Damaged(_))), "{} at {length}", sample.name);
        }
    }
}

#[test]
fn a_mangled_file_is_refused_or_kept_and_can_be_edited() {
    for sample in samples().iter().skip(1).filter(|sample| sample.bytes.len() < 30_000) {
        for seed in crate::cases(400) {
            let (mut random, mut bytes) = (fastrand::Rng::with_seed(seed), sample.bytes.clone());
            for _ in 0..random.usize(1..4) {
                let [at, from] = [0, 1].map(|_| random.usize(..bytes.len()));
                let piece = match random.u8(..3) {
                    0 => vec![random.choice(*b"<>/&;\"'{}[],:\\0 =\0\xff\xc3").unwrap()],
                    1 => bytes[from..].iter().take(random.usize(..40)).copied().collect(),
                    _ => Vec::new(),
                };
                bytes.splice(at..bytes.len().min(at + random.usize(..12)), piece);
            }
            let Ok(document) = sample.format.decode(&bytes) else { continue };
            let case = format!("{}, seed {seed}", sample.name);
            let again = document.format().encode(&document).unwrap();
            // What follows a NUL is in no file as it stands.
            let files = |bytes| super::shared::pieces::split(bytes).ok();
            assert!(
                again == bytes || bytes.contains(&0) && files(&again) == files(&bytes),
                "{case}: {}\nbecame {}",
                bytes.escape_ascii(),
                again.escape_ascii()
            );
            for (_, node) in document.walk(None) {
                for (part, text) in [(Part::Title, node.title()), (Part::Note, node.note())] {
                    assert!(
                        document
                            .marks(node, part)
                            .into_iter()
                            .all(|mark| text.get(mark.range).is_some()),
                        "{case}"
                    );
                }
            }
            let ids: Vec<_> = document.walk(None).map(|(_, node)| node.id).collect();
            let Some(&id) = random.choice(&ids) else { continue };
            let add =
                Edit::Add { id: document.fresh_id(), parent: Some(id), title: "child".into() };
            if let Ok(edited) =
                document.edited(&[Edit::title(id, "new"), Edit::note(id, "note"), add])
            {
                let again = sample.format.decode(&edited.format().encode(&edited).unwrap());
                assert_eq!(
                    again.map(|again| again.node_count()),
                    Ok(edited.node_count()),
                    "{case}"
                );
            }
        }
    }
}

#[test]
fn nesting_without_end_is_refused() {
    let nested = |before: &str, open: &str, close: &str, after: &str, levels: usize| {
        format!("{before}{}{}{after}", open.repeat(levels), close.repeat(levels))
    };
    let (topic, topics) =
        ("<topic><children><topics type='attached'>", "</topics></children></topic>");
    for (levels, expected) in
        [(50, Ok(50)), (51, Err(Error::TooDeep)), (100_000, Err(Error::TooDeep))]
    {
        let files = [
            (FREEPLANE, nested("<map>", "<node TEXT='a'>", "</node>", "</map>", levels)),
            (OPML, nested("<opml><body>", "<outline>", "</outline>", "</body></opml>", levels)),
            (
                XMIND,
                nested("<xmap-content><sheet>", topic, topics, "</sheet></xmap-content>", levels),
            ),
            (
                XMIND,
                nested("[{\"rootTopic\":", "{\"children\":{\"attached\":[", "]}}", "}]", levels),
            ),
        ];
        for (format, text) in files {
            assert_eq!(
                format.decode(text.as_bytes()).map(|map| map.node_count()),
                expected,
                "{}",
                &text[..30]
            );
        }
    }
}

#[test]
fn entities_are_never_expanded() {
    let doctype = "<!DOCTYPE x [<!ENTITY a \"aaaa\"><!ENTITY b SYSTEM \"file:///nowhere\">]>";
    for (format, text) in [(FREEPLANE, MM), (OPML, OUTLINE), (XMIND, XMIND_XML)] {
        let error = format.decode(format!("{doctype}{text}").as_bytes()).unwrap_err();
        assert!(error.to_string().contains("defines entities"), "{error}");
    }
}

#[test]
fn text_is_the_same_however_it_is_encoded() {
    let utf16 = |text: &str| {
        "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect()
    };
    let plain = "<map version=\"1.0.1\"><node ID=\"a\" TEXT=\"Café\"/></map>";
    let latin = format!("<?xml version=\"1.0\" encoding=\"ISO-8859-1\"?>{plain}")
        .chars()
        .map(|c| c as u8)
        .collect();
    for bytes in [format!("\u{feff}{plain}").into_bytes(), utf16(plain), latin] {
        let document = FREEPLANE.decode(&bytes).unwrap();
        assert_eq!(
            (says(&document), FREEPLANE.encode(&document).unwrap()),
            ("Café\n".into(), bytes)
        );
        let edited = document.edited(&[Edit::title(document.children(None)[0], "é漢")]).unwrap();
        assert_eq!(says(&FREEPLANE.decode(&FREEPLANE.encode(&edited).unwrap()).unwrap()), "é漢\n");
    }
    let broken = FREEPLANE.decode(&plain.chars().map(|c| c as u8).collect::<Vec<_>>()).unwrap();
    assert!(says(&broken) == "Caf\u{fffd}\n" && broken.capabilities().read_only.is_some());
}

#[test]
fn a_long_link_around_many_lines_is_not_multiplied() {
    let html = format!("<a href='{}'>{}</a>", "u".repeat(4000), "x<br>".repeat(5000));
    let map = Editor::new(
        FREEPLANE,
        &format!("<map><node TEXT='a'><richcontent TYPE='NOTE'>{html}</richcontent></node></map>"),
    );
    let marks = map.0.marks(map.0.get(map.id("a")).unwrap(), Part::Note);
    assert!((1..100).contains(&marks.len()), "{}", marks.len());
}
