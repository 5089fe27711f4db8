use libc::{EEXIST, EFBIG, EINVAL};

use super::*;
use crate::fixture::{Kind::*, PNG, at};

fn resources(rig: &Rig) -> usize {
    fixture::members(&rig.package("M")).iter().filter(|name| name.starts_with("resources/")).count()
}

#[test]
fn images_are_attached_replaced_and_removed_without_orphans() {
    let mut wide = PNG.to_vec();
    wide[16..24].copy_from_slice(&[0, 0, 2, 88, 0, 0, 0, 200]);
    for kind in [Folder, Zip] {
        let rig = Rig::with(kind, fixture::sample(9));
        rig.put("M/Main/B/shot.png", &wide);
        assert_eq!(at(&rig.stored_node("B"), "attachment.size"), Some(&"{300, 100}".into()));
        assert_eq!(
            (rig.ls("M/Main/B"), rig.paths().read("M/Main/B/shot.png").unwrap()),
            (vec!["image.png".into(), "calls@A".into()], wide.clone())
        );
        assert_eq!(
            [errno(rig.save("M/Main/B/shot.png", PNG)), errno(rig.save("M/Main/B/other.png", PNG))],
            [EEXIST; 2]
        );
        rig.wait(2.0);
        assert!(!rig.has("M/Main/B/shot.png"));

        rig.put("M/Main/B/image.pdf", "%PDF-1.4\n/MediaBox [0 0 100 50]\n%%EOF\n");
        assert_eq!((rig.ls("M/Main/B")[0].as_str(), resources(&rig)), ("image.pdf", 2));
        rig.paths().remove("M/Main/B/image.pdf").unwrap();
        rig.paths().rename("M/Main/C/image.png", "M/Main/A/image.png").unwrap();
        assert_eq!(
            (
                rig.paths().read("M/Main/A/image.png").unwrap(),
                rig.has("M/Main/C/image.png"),
                resources(&rig)
            ),
            (PNG.into(), false, 1)
        );
        rig.remove_all("M/Main/A").unwrap();
        assert_eq!(resources(&rig), 0);
    }
}

#[test]
fn what_is_no_image_or_too_large_is_refused_in_write() {
    let rig = Rig::new();
    assert_eq!(
        [
            errno(rig.echo("M/Main/B/x.png", "text")),
            errno(rig.echo("M/Main/C/image.png", "GIF89a"))
        ],
        [EINVAL; 2]
    );
    let file = rig.try_open("M/Main/C/image.png", TRUNCATE).unwrap();
    assert_eq!(errno(file.write(0, PNG).and(file.write(64 << 20, "x"))), EFBIG);
    file.close().unwrap();
    assert_eq!(rig.changes("M"), 0);
}

#[test]
fn an_image_that_is_synced_in_pieces_or_renamed_in_is_one_change() {
    let rig = Rig::new();
    let file = rig.try_open("M/Main/B/tmpab12cd34.png", TRUNCATE).unwrap();
    for (index, piece) in PNG.chunks(5).enumerate() {
        file.write(5 * index, piece).and(file.sync()).unwrap();
    }
    file.close().unwrap();
    rig.put("M/Main/A/.shot.png.Ab12Cd", PNG);
    rig.rename("M/Main/A/.shot.png.Ab12Cd", "M/Main/A/shot.png").unwrap();
    assert!(rig.has("M/Main/A/shot.png") && rig.has("M/Main/A/image.png"));
    assert_eq!(rig.changes("M"), 2);
}

#[test]
fn a_missing_image_is_not_listed_until_it_arrives() {
    let rig = Rig::new();
    let path = rig.package("M").join("resources/c.png");
    std::fs::remove_file(&path).unwrap();
    assert!(rig.ls("M/Main/C").is_empty());
    rig.put("M/Main/note", "history has no image yet");
    std::fs::write(&path, PNG).unwrap();
    rig.wait(2.0);
    rig.remove_all("M/Main/C").unwrap();
    rig.map("M").undo(None, crate::library::Reach::Step, None).unwrap();
    assert_eq!(rig.paths().read("M/Main/C/image.png").unwrap(), PNG);
}
