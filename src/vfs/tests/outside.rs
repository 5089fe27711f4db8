//! Beside another program that saves the same maps.

use std::fs;

use libc::{EIO, ESTALE};

use super::*;

#[test]
fn our_write_builds_on_an_outside_save_that_has_not_been_noticed() {
    let rig = Rig::new();
    let file = rig.try_open("M/Main/B/note", TRUNCATE).unwrap();
    file.write(0, "ours").unwrap();
    fixture::edit(&rig.package("M"), "C", |node| {
        fixture::set(node, "title", fixture::title("Theirs"))
    });
    file.close().unwrap();
    assert_eq!(
        (rig.shape("M").as_str(), rig.stored_note("B").as_str()),
        ("Main(A(A1 A2) B Theirs)", "ours")
    );
    assert_eq!(rig.ls("M/Main"), ["A", "B", "Theirs"]);
}

#[test]
fn a_write_to_a_node_that_was_deleted_outside_is_stale_and_kept() {
    for is_noticed in [false, true] {
        let rig = Rig::new();
        let file = rig.try_open("M/Main/A/A1/note", TRUNCATE).unwrap();
        file.write(0, "precious").unwrap();
        fixture::edit(&rig.package("M"), "A", |node| {
            fixture::set(node, "subnodes", Vec::<Value>::new())
        });
        rig.pass(if is_noticed { 1.0 } else { 0.0 });
        assert_eq!(errno(file.close()), ESTALE);
        assert_eq!(rig.lost(), ["precious"]);
        assert_eq!(rig.column(".mindfs/errors", 0), ["M/Main/A/A1/note"]);
    }
}

#[test]
fn a_half_written_file_is_waited_for_and_never_replaced() {
    let rig = Rig::new();
    let (contents, whole) =
        (rig.package("M").join("contents.xml"), fixture::encode(&fixture::sample(9)));
    rig.put("M/Main/B/note", "first");
    fs::write(&contents, &whole[..100]).unwrap();
    rig.pass(1.0);
    assert_eq!(rig.read("M/Main/B/note"), "first");
    assert_eq!(errno(rig.echo("M/Main/B/note", "x")), EIO);
    assert_eq!(fs::read(&contents).unwrap(), whole[..100]);
    std::thread::scope(|scope| {
        scope.spawn(|| rig.put("M/Main/C/note", "waited"));
        std::thread::sleep(Duration::from_millis(100));
        fs::write(&contents, &whole).unwrap();
    });
    assert_eq!([rig.stored_note("B"), rig.stored_note("C")], ["", "waited"]);
}

#[test]
fn a_file_that_stays_damaged_becomes_unreadable_and_recovers() {
    let rig = Rig::new();
    let ino = rig.ino("M/Main");
    fs::write(rig.package("M").join("contents.xml"), "nonsense").unwrap();
    for _ in 0..2 {
        rig.pass(3.0);
        rig.ls("M");
    }
    assert_eq!(rig.ls("M"), ["UNREADABLE.txt"]);
    fixture::save(&rig.package("M"), &fixture::sample(9));
    rig.pass(1.0);
    assert_eq!(rig.ino("M/Main"), ino);
}

#[test]
fn the_kernel_is_told_what_an_outside_save_made_stale() {
    let rig = Rig::new();
    let told = Arc::new(Mutex::new(Stale::default()));
    let sink = told.clone();
    rig.vfs.on_stale(move |stale| {
        sink.lock().inodes.extend(stale.inodes);
        sink.lock().names.extend(stale.names);
    });
    let [main, sum, task, untouched] =
        ["M/Main", "M/Main/task", "M/Main/B/task", "M/Main/A/note"].map(|path| rig.ino(path));
    fixture::edit(&rig.package("M"), "B", |node| {
        fixture::set(node, "task", fixture::dict([("state", 2.into())]));
        fixture::set(node, "title", fixture::title("D"));
    });
    rig.pass(1.0);
    rig.ls("M");
    let told = told.lock();
    assert!(
        [main, sum, task].iter().all(|ino| told.inodes.contains(ino))
            && !told.inodes.contains(&untouched)
    );
    assert_eq!(told.names, [(main, "B".to_owned())]);
}
