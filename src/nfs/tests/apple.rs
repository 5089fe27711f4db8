//! The sequences of Apple's client, as its source has them.

use super::*;

#[test]
fn a_write_is_saved_or_refused_when_it_returns_and_a_lone_truncation_soon_after() {
    let rig = Rig::new();
    rig.put(NOTE, "one\n").unwrap();
    assert_eq!(rig.stored(NOTE), "one\n");
    assert_eq!(rig.put("M/Main/B/task", "finished\n"), Err(NFS3ERR_INVAL));
    assert_eq!(rig.put("M/map.md", "- X\n  ~ -> Nowhere\n"), Err(NFS3ERR_INVAL));
    assert!(rig.read(".mindfs/errors").contains("Nowhere"));
    rig.truncate(&rig.at(NOTE), 0);
    assert_eq!([rig.read(NOTE), rig.stored(NOTE)], ["", "one\n"]);
    rig.wait(1.0);
    assert_eq!([rig.stored(NOTE), rig.stored("M/Main/B/task")], ["", "todo\n"]);
}

#[test]
fn a_command_may_take_any_time_between_its_truncation_and_its_writes() {
    let (rig, lines) = (Rig::new(), ["# Slow\n", "## Slower\n", "Some words.\n"]);
    let (file, mut offset) = (rig.at("M/map.md"), 0);
    rig.truncate(&file, 0);
    for line in lines {
        (0..3).for_each(|_| rig.wait(60.0));
        rig.write(&file, offset, line).unwrap();
        offset += line.len();
    }
    assert_eq!(rig.stored("M/Slow/Slower/note"), "Some words.\n");
}

#[test]
fn an_exclusive_file_is_judged_when_its_mode_comes_and_is_written_whatever_that_is() {
    let rig = Rig::new();
    let create = |name: &str| {
        rig.create(&format!("M/Main/B/{name}"), createhow3::EXCLUSIVE(createverf3([1; 8])))
    };
    let stray = create("MyNotes2").unwrap();
    assert_eq!(rig.set(&stray, with_mode(0o644)), Err(NFS3ERR_PERM));
    assert_eq!(rig.find("M/Main/B/MyNotes2"), Err(NFS3ERR_NOENT));
    assert_eq!([create("id_ed25519"), create("note")], [Err(NFS3ERR_PERM), Err(NFS3ERR_EXIST)]);
    let temporary = create("XXq7Zr2a").unwrap();
    rig.set(&temporary, with_mode(0o600)).and(rig.set(&temporary, with_mode(0o444))).unwrap();
    rig.write(&temporary, 0, "new\n").and(rig.rename("M/Main/B/XXq7Zr2a", NOTE)).unwrap();
    assert_eq!([rig.stored(NOTE), rig.read_part(&temporary, 0, 100)], ["new\n"; 2]);
}

#[test]
fn an_image_in_pieces_is_attached_with_its_last() {
    let rig = Rig::new();
    let image = [b"%PDF-1.4 ", &[b'x'; 70_000][..], b" %%EOF"].concat();
    let file = rig.create("M/Main/B/plan.pdf", createhow3::UNCHECKED(with_mode(0o644))).unwrap();
    rig.write(&file, 0, &image[..65_536]).and(rig.write(&file, 65_536, &image[65_536..])).unwrap();
    assert!(rig.stored("M/Main/B/image.pdf").as_bytes() == image);
}

#[test]
fn an_agent_that_reads_and_saves_by_rename_corrects_its_own_line() {
    let rig = Rig::new();
    for (old, new) in
        [("- Main", "- Frist\n- Main"), ("Frist", "First"), ("- First", "- [x] First")]
    {
        let text = rig.read("M/map.md").replace(old, new);
        let file = rig.save_by_rename("M/map.md", &text);
        assert_eq!(rig.attr(&file).size, text.len() as u64);
    }
    assert_eq!(rig.stored("M/First/task"), "done\n");
    assert_eq!(rig.find("M/Frist"), Err(NFS3ERR_NOENT));
}

#[test]
fn a_reader_that_sends_no_access_gets_one_text_and_the_next_gets_the_maps() {
    let rig = Rig::new();
    let file = rig.save_by_rename("M/map.md", "- New\n");
    assert_eq!(rig.read_part(&file, 0, rig.attr(&file).size), "- New\n");
    assert_eq!(rig.attr(&file).size, 6);
    rig.wait(0.5);
    assert!(rig.read_part(&file, 0, rig.attr(&file).size).contains("Main"));
}

#[test]
fn a_repeated_call_gets_its_reply_again_and_does_not_run_twice() {
    let rig = Rig::new();
    let mkdir = [rig.name("M/Main/New"), packed(&with_mode(0o755))].concat();
    let append = [rig.at(NOTE), packed(&0u64), words(&[2, 2]), counted("a\n")].concat();
    let rename = [rig.name("M/Main/A"), rig.name("M/Main/Z")].concat();
    for (procedure, arguments) in
        [(NFSPROC3_MKDIR, mkdir), (NFSPROC3_WRITE, append), (NFSPROC3_RENAME, rename)]
    {
        let [first, second] =
            [0, 1].map(|_| rig.export.answer(&record(900_000, procedure, &arguments)));
        assert!(first == second && first[28..32] == [0; 4]);
    }
    assert_eq!((rig.mkdir("M/Main/New"), rig.stored(NOTE)), (Err(NFS3ERR_EXIST), "a\n".into()));
}

#[test]
fn a_locked_map_has_its_writer_come_back_and_holds_up_no_one_else() {
    let rig = Rig::new();
    rig.mkdir("Other").unwrap();
    let lock = std::fs::File::open(rig.folder.path().join("library/M.mindnode")).unwrap();
    let file = rig.at(NOTE);
    lock.lock().unwrap();
    std::thread::scope(|scope| {
        let writer = scope.spawn(|| rig.write(&file, 0, "a\n"));
        rig.mkdir("Other/Main").unwrap();
        assert_eq!(rig.read("M/Main/B/text"), "B\n");
        assert_eq!(writer.join().unwrap(), Err(NFS3ERR_JUKEBOX));
    });
    *rig.elapsed.lock() += Duration::from_secs(31);
    assert_eq!(rig.write(&file, 0, "a\n"), Err(NFS3ERR_IO));
    drop(lock);
    rig.write(&file, 0, "b\n").unwrap();
    assert!(rig.stored(NOTE) == "b\n" && rig.read(".mindfs/errors").contains("lock"));
}
