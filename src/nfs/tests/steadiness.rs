//! Attributes, handles and listings.

use std::collections::HashMap;

use super::*;
use crate::cases;

const PATHS: [&str; 13] = [
    NOTE,
    "M/Main/B/text",
    "M/Main/B/tags",
    "M/Main/A/note",
    "M/Main/task",
    "M/Main/C/image.png",
    "M/map.md",
    "M/map.svg",
    "M/.mindfs/map.json",
    "M/Main/B/.mindfs/color",
    "M/.mindfs/search/x",
    ".mindfs/errors",
    "README.md",
];

#[test]
fn a_files_time_moves_forward_when_its_content_changes_and_at_no_other_time() {
    for seed in cases(6) {
        let (rig, mut random) = (Rig::new(), fastrand::Rng::with_seed(seed));
        let mut last = HashMap::new();
        for step in 0..25 {
            let text = format!("x{}\n", step % 10);
            let mut written = None;
            match random.usize(..6) {
                0 => written = rig.put(NOTE, &text).ok().map(|()| NOTE),
                1 => rig
                    .outside(|paths| paths.write("M/Main/A/note", text.as_bytes(), false))
                    .unwrap(),
                2 => written = rig.put("M/Main/B/tags", "b, a").ok().map(|()| "M/Main/B/tags"),
                3 => drop(rig.mkdir(&format!("M/Main/A/{}", step % 3))),
                _ => rig.wait([0.1, 3.0, 700.0][random.usize(..3)]),
            }
            for path in PATHS {
                let (file, content) = (rig.at(path), rig.export.transport.call(Caller::Unknown));
                let attr = rig.attr(&file);
                let content =
                    content.render(Ino(attr.fileid), true).unwrap().bytes().cloned().unwrap();
                let now = (attr.fileid, SystemTime::from(attr.mtime), content);
                assert_eq!(attr.size, now.2.len() as u64);
                let Some((id, time, content)) = last.insert(path, now.clone()) else { continue };
                let is_same = content == now.2 && written != Some(path);
                let is_right = if is_same { (id, time) == (now.0, now.1) } else { time < now.1 };
                assert!(is_right, "seed {seed}, step {step}: {path}");
            }
        }
    }
}

#[test]
fn a_folders_time_stays_until_its_names_change() {
    let rig = Rig::new();
    let times = || {
        ["", "M", "M/Main", "M/.mindfs", "M/.mindfs/id"].map(|path| rig.attr(&rig.at(path)).mtime)
    };
    times();
    let before = times();
    rig.wait(5.0);
    assert_eq!(times(), before);
    rig.outside(|paths| paths.mkdir("M/Main/New")).unwrap();
    assert_ne!(times()[2], before[2]);
}

#[test]
fn all_the_reads_of_a_file_are_of_the_text_whose_size_was_told() {
    let rig = Rig::new();
    let (file, text) = (rig.at("M/map.md"), rig.read("M/map.md"));
    let start = rig.read_part(&file, 0, 20);
    rig.outside(|paths| paths.mkdir("M/Main/A/New")).unwrap();
    assert_eq!(start + &rig.read_part(&file, 20, 9999), text);
    assert!(rig.read("M/map.md").contains("New"));
}

#[test]
fn a_handle_outlives_a_move_but_not_its_node_or_its_server() {
    let rig = Rig::new();
    let [note, gone] = ["M/Main/A/note", NOTE].map(|path| rig.at(path));
    rig.rename("M/Main/A", "M/Main/C/Moved").unwrap();
    rig.call::<wcc_data>(NFSPROC3_RMDIR, &[rig.name("M/Main/B")]).unwrap();
    assert_eq!(rig.read_part(&note, 0, 5), "plain");
    assert_eq!(rig.call::<fattr3>(NFSPROC3_GETATTR, &[gone]).err(), Some(NFS3ERR_STALE));
    assert_eq!(Rig::new().call::<fattr3>(NFSPROC3_GETATTR, &[note]).err(), Some(NFS3ERR_STALE));
    assert_eq!(rig.at("M/Main/C/Moved/.."), rig.at("M/Main/C"));
    assert_eq!(
        rig.call::<wcc_data>(NFSPROC3_REMOVE, &[rig.name("M/Main/C")]).err(),
        Some(NFS3ERR_ISDIR)
    );
}

#[test]
fn the_handles_of_replaced_files_are_forgotten() {
    let rig = Rig::new();
    let first = rig.save_by_rename(NOTE, "same\n");
    (0..1100).for_each(|_| drop(rig.save_by_rename(NOTE, "same\n")));
    assert!(rig.export.attributes.len() <= 1000);
    assert_eq!(rig.call::<fattr3>(NFSPROC3_GETATTR, &[first]).err(), Some(NFS3ERR_STALE));
    assert_eq!(rig.read(NOTE), "same\n");
}

#[test]
fn a_listing_comes_in_parts_and_draws_no_picture() {
    let rig = Rig::new();
    let lines: String = (0..300).map(|index| format!("- n{index}\n")).collect();
    rig.put("M/map.md", lines).unwrap();
    let (mut names, mut cookie, mut is_all) = (Vec::new(), 0u64, false);
    while !is_all {
        let arguments = [rig.at("M"), packed(&cookie), words(&[0, 0, 512, 4096])];
        let listed: READDIRPLUS3resok<'_> = rig.call(NFSPROC3_READDIRPLUS, &arguments).unwrap();
        assert!(packed(&listed).len() <= 4096);
        is_all = listed.reply.eof;
        for entry in listed.reply.entries.0 {
            assert_eq!(entry.name_attributes.is_none(), entry.name.as_ref().starts_with(b"map."));
            (cookie, _) = (entry.cookie, names.push(entry.name.0.to_vec()));
        }
    }
    assert_eq!(names.len(), 2 + 301 + 2);
}
