use std::fs;

use libc::{ENOTEMPTY, EPERM, EROFS};

use super::*;
use crate::fixture::{Kind::*, at};

#[test]
fn a_new_map_is_a_whole_package_whose_blank_node_is_not_listed() {
    let rig = Rig::new();
    rig.paths().mkdir("N").unwrap();
    let (package, blank) = (rig.package("N"), fixture::load(&rig.package("N")));
    assert_eq!(
        fixture::members(&package),
        [
            "contents.xml",
            "style.mindnodestyle/contents.xml",
            "style.mindnodestyle/metadata.plist",
            "viewState.plist"
        ]
    );
    let metadata = Value::from_file(package.join("style.mindnodestyle/metadata.plist")).unwrap();
    uuid::Uuid::parse_str(at(&metadata, "id").unwrap().as_string().unwrap()).unwrap();
    assert_eq!(at(&blank, "version"), Some(&9.into()));
    assert!(at(&blank, "canvas.mindMaps.0.mainNode.title.fontStyle").is_some());
    assert_eq!(rig.ls("N"), ["map.md", "map.svg"]);
    rig.paths().mkdir("N/First").unwrap();
    assert_eq!(rig.shape("N"), "First");
    rig.paths().remove("N/First").unwrap();
    assert_eq!(fixture::load(&package), blank);
}

#[test]
fn maps_and_folders_move_and_other_files_are_left_alone() {
    let rig = Rig::new();
    let root = rig.vfs.library().root();
    fs::create_dir_all(root.join("Work")).unwrap();
    fs::write(root.join("Work/other.txt"), "mine").unwrap();
    let node = rig.ino("M/Main/A");
    rig.rename("M", "Work/N").and_then(|()| rig.rename("Work", "Job")).unwrap();
    assert_eq!(
        (rig.ls("."), rig.ls("Job"), rig.ino("Job/N/Main/A")),
        (vec!["README.md".into(), "Job".into()], vec!["N".into()], node)
    );
    rig.put("Job/N/Main/note", "after the move");
    rig.paths().mkdir("Other").unwrap();
    assert_eq!(errno(rig.rename("Other", "Job/N/Main/Other")), EPERM);
    assert_eq!(errno(rig.paths().remove("Job/N")), ENOTEMPTY);
    assert_eq!(errno(rig.remove_tree("Job")), ENOTEMPTY);
    assert_eq!(fixture::members(&root.join("Job")), ["other.txt"]);
}

#[test]
fn a_branch_moves_between_maps_with_its_style_tags_images_and_connections() {
    for version in [7, 9] {
        let rig = Rig::new();
        fixture::write(&rig.package("T"), Zip, fixture::sample(version));
        rig.put("M/Main/B/task", "doing @ana");
        let (note, ino) = (rig.stored_node("A"), rig.ino("M/Main/B/task"));
        rig.rename("M/Main", "T/Main/A/A1/Moved").unwrap();
        assert_eq!(
            (rig.shape("M").as_str(), rig.shape("T").as_str()),
            ("", "Main(A(A1(Moved(A(A1 A2) B C)) A2) B C)")
        );
        assert_eq!(rig.ino("T/Main/A/A1/Moved/B/task"), ino);
        let again = rig.again(Policy::ReadOnly);
        assert_eq!(
            again.read("T/Main/A/A1/Moved/B/tags") + &again.read("T/Main/A/A1/Moved/B/task"),
            "@ana\ndoing\n"
        );
        assert_eq!(
            again.ino("T/Main/A/A1/Moved/A"),
            again.paths().resolve("T/Main/A/A1/Moved/B/calls").unwrap().ino
        );
        assert_eq!(again.paths().read("T/Main/A/A1/Moved/C/image.png").unwrap(), fixture::PNG);
        let mut target = fixture::load(&rig.package("T"));
        assert_eq!(at(fixture::titled(&mut target, "Moved"), "subnodes.0.note"), at(&note, "note"));
        assert_eq!(fixture::members(&rig.package("M")), ["contents.xml", "viewState.plist"]);
    }
}

#[test]
fn a_move_that_would_lose_something_is_refused() {
    let rig = Rig::new();
    fixture::write(&rig.package("Old"), Folder, fixture::sample(5));
    rig.put("M/Main/C/tags", "x");
    assert_eq!(
        [errno(rig.rename("M/Main/A", "Old/X")), errno(rig.rename("M/Main/C", "Old/X"))],
        [EPERM; 2]
    );
    assert_eq!([rig.shape("M"), rig.shape("Old")], [SHAPE; 2]);
    rig.rename("M/Main/A/A1", "Old/X").unwrap();
    assert!(
        at(fixture::titled(&mut fixture::load(&rig.package("Old")), "X"), "layoutStyle").is_some()
    );
}

#[test]
fn a_map_that_cannot_be_read_says_why_and_cannot_be_deleted() {
    let rig = Rig::new();
    let with = |key: &str, value: Value| {
        let mut document = fixture::sample(9);
        fixture::set(fixture::titled(&mut document, "B"), key, value);
        fixture::encode(&document)
    };
    let whole = fixture::encode(&fixture::sample(9));
    let deep = (0..51).fold(vec![], |below, _| vec![fixture::node("n", [0, 0], below)]);
    let cases: [(_, &str, Vec<u8>, &str); 9] = [
        (Folder, "contents.xml", whole[..whole.len() / 2].into(), "cut short"),
        (Folder, "contents.xml", vec![], "cut short"),
        (Folder, "contents.xml", with("subnodes", "text".into()), "subnodes is not a list"),
        (Folder, "contents.xml", with("title", 7.into()), "not a dictionary"),
        (
            Folder,
            "contents.xml",
            with("attachment", fixture::dict([("fileName", "../../x".into())])),
            "outside the package",
        ),
        (Folder, "contents.xml", fixture::encode(&fixture::document(9, deep, vec![])), "50 levels"),
        (
            Folder,
            "contents.xml",
            fixture::encode(&fixture::dict([("version", 12.into())])),
            "version 12",
        ),
        (Folder, "Contents.data", b"\x08\x01".into(), "MindNode Next"),
        (Zip, "Contents.data", b"\x08\x01".into(), "MindNode Next"),
    ];
    for (index, (kind, member, bytes, cause)) in cases.into_iter().enumerate() {
        let name = format!("Bad{index}");
        fixture::write_members(&rig.package(&name), kind, &[(member, &bytes)]);
        assert_eq!(rig.ls(&name), ["UNREADABLE.txt"]);
        let text = rig.read(&format!("{name}/UNREADABLE.txt"));
        assert!(text.contains(cause) && text.contains("What to do"), "{text}");
        assert_eq!(
            [
                errno(rig.remove_tree(&name)),
                errno(rig.paths().remove(&name)),
                errno(rig.paths().mkdir(&format!("{name}/x")))
            ],
            [EPERM; 3]
        );
    }
    fixture::write_members(
        &rig.package("Escapes"),
        Zip,
        &[("contents.xml", &whole), ("../evil", b"x")],
    );
    fs::write(rig.vfs.library().root().join(".Away.mindnode.icloud"), "").unwrap();
    assert!(
        rig.read("Escapes/UNREADABLE.txt").contains("outside the package")
            && rig.read("Away/UNREADABLE.txt").contains("iCloud")
    );
    let results = rig.column(".mindfs/search/a1", 1);
    assert_eq!((results.len(), results.iter().filter(|cell| *cell == "skipped").count()), (12, 11));
}

#[test]
fn a_read_only_library_refuses_everything_and_says_so() {
    let rig = Rig::new().again(Policy::ReadOnly);
    let paths = rig.paths();
    let refusals = [
        rig.echo("M/Main/note", "x"),
        rig.echo("M/Main/x.tmp", "x"),
        paths.mkdir("N"),
        paths.mkdir("M/X"),
        paths.remove("M/Main/text"),
        rig.rename("M", "N"),
        paths.symlink("../B", "M/Main/C/B"),
    ];
    assert_eq!(refusals.map(errno), [EROFS; 7]);
    assert_eq!(rig.read(".mindfs/errors").matches("--read-only").count(), 7);
}

#[test]
fn a_save_keeps_the_files_mode() {
    use std::os::unix::fs::PermissionsExt;
    for (kind, file) in [(Folder, "M.mindnode/contents.xml"), (Zip, "M.mindnode")] {
        let rig = Rig::with(kind, fixture::sample(9));
        let file = rig.vfs.library().root().join(file);
        fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
        rig.put("M/Main/note", "x");
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    }
}

#[test]
fn a_save_drops_the_stale_preview() {
    for kind in [Folder, Zip] {
        let rig = Rig::with(kind, fixture::sample(9));
        let has_preview = || fixture::member(&rig.package("M"), "QuickLook/Preview.jpg").is_some();
        assert!(has_preview());
        rig.put("M/Main/note", "x");
        assert!(!has_preview());
    }
}

#[test]
fn an_idle_map_is_dropped_and_comes_back_with_its_names_and_inodes() {
    let rig = Rig::new();
    rig.paths().mkdir("M/Main/b").unwrap();
    let ino = rig.ino("M/Main/b");
    rig.wait(601.0);
    assert!(rig.vfs.nodes_in_memory() == 0);
    fixture::edit(&rig.package("M"), "C", |node| fixture::set(node, "title", fixture::title("D")));
    assert_eq!(
        (rig.ls("M/Main"), rig.ino("M/Main/b")),
        (["A", "B", "D", "b"].map(String::from).into(), ino)
    );
}

#[test]
fn a_map_that_is_moved_under_its_listed_name_keeps_its_name_on_disk() {
    let rig = Rig::new();
    fs::create_dir(rig.vfs.library().root().join("Work")).unwrap();
    fixture::write(&rig.package("README.md"), Zip, fixture::sample(9));
    let listed = rig.ls(".").into_iter().find(|name| name.contains('~')).unwrap();
    rig.rename(&listed, &format!("Work/{listed}")).unwrap();
    assert!(rig.package("Work/README.md").exists());
}

#[test]
fn what_has_gone_or_is_past_is_forgotten() {
    let rig = Rig::new();
    rig.ls(".");
    let numbers = || rig.vfs.namespace.inodes.len();
    let with_the_map = numbers();
    (0..20).for_each(|n| rig.put("M/Main/note", n.to_string()));
    rig.ls("M/.mindfs/history");
    rig.wait(61.0);
    assert!(numbers() < with_the_map + 10, "{}", numbers());
    fs::remove_dir_all(rig.package("M")).unwrap();
    [1.0, 601.0].into_iter().for_each(|seconds| rig.wait(seconds));
    assert!(numbers() < with_the_map && rig.vfs.namespace.maps.visited().is_empty());
}

#[test]
fn a_panic_in_a_commit_leaves_its_map_usable() {
    let rig = Rig::new();
    let commit = || rig.map("M").apply::<Error>(|_| panic!("on purpose"));
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(commit)).is_err());
    fixture::edit(&rig.package("M"), "B", |node| {
        fixture::set(node, "note", fixture::note("theirs"))
    });
    rig.append("M/Main/B/note", "ours\n").unwrap();
    assert_eq!(rig.read("M/Main/B/note"), "theirs\nours\n");
}
