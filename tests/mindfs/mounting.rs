//! Finding a library, and starting and ending mounts.

use rustix::process::Signal;

use crate::fixture::{self, Kind};
use crate::harness::Home;

#[test]
fn the_first_command_mounts_a_welcome_library_on_any_machine() {
    let said = Home::new().sh(r#"unset MINDNODE_DOCS_DIR MINDFS_STATE_DIR
        mindfs mount --background
        is "MindMaps/Welcome/Welcome to mindfs/Try it/task" todo
        (cd MindMaps/Welcome; mkdir Mine; mindfs undo .; test ! -e Mine)
        fails 'mounted already' mindfs mount
        mindfs unmount
        test -z "$(ls MindMaps)"
        fails 'not mounted' mindfs unmount"#);
    assert!(
        said.starts_with("Library: ") && said.lines().next().unwrap().ends_with("mindfs/library"),
        "{said}"
    );
}

#[test]
fn the_library_is_the_flags_then_the_variables_then_iclouds() {
    let home = Home::new();
    fixture::write(
        &home.path(
            "Library/Mobile Documents/W6L39UYL6Z~com~mindnode~MindNode/Documents/Cloud.mindnode",
        ),
        Kind::Zip,
        fixture::sample(7),
    );
    let listed = home.sh(
        "mindfs ls --library library/M.mindnode; mindfs ls; unset MINDNODE_DOCS_DIR; mindfs ls",
    );
    assert_eq!(
        listed.split_whitespace().collect::<Vec<_>>().join(" "),
        "README.md Main map.md map.svg README.md M README.md Cloud"
    );
}

#[test]
fn one_map_can_be_the_root() {
    let home = Home::with(Kind::Zip);
    home.mount(&["--library", "library/M.mindnode"])
        .sh("put Main/B/note x; mkdir Two; mindfs undo . --one");
    assert_eq!((home.note("B").as_str(), home.shape("M").as_str()), ("x", crate::harness::SHAPE));
}

#[test]
fn a_mount_point_that_is_in_use_or_overlaps_is_refused() {
    Home::new().sh(
        r#"refused() { fails "$2" mindfs mount --background "$1" 2> said; grep -q hint: said; }
        mkdir full; touch full/file
        refused full 'not empty'; refused library/inside 'overlaps the library'; refused . overlaps; refused state/x 'overlaps the state'
        test ! -e library/inside"#,
    );
}

#[test]
fn a_signal_unmounts_cleanly_and_keeps_what_was_stray() {
    for signal in [Signal::INT, Signal::TERM] {
        let home = Home::new();
        let mut mount = home.mount(&[]);
        mount.sh("put M/Main/note.tmp precious");
        let in_use = std::fs::File::open(mount.point.join("M/Main/text")).unwrap();
        assert!(mount.signal(signal).success());
        drop(in_use);
        assert_eq!(home.sh("ls mount; cat state/lost+found/*"), "precious\n");
    }
}

#[test]
fn a_mount_point_left_by_a_dead_process_is_recovered() {
    let home = Home::new();
    home.mount(&[]).signal(Signal::KILL);
    // A dead NFS server leaves a process behind that unmounts.
    home.sh(if cfg!(target_os = "macos") {
        "soon test ! -e mount/M"
    } else {
        "fails ENOTCONN ls mount/M"
    });
    home.mount(&[]).sh("is M/Main/text Main");
}

#[test]
fn the_flags_for_read_only_and_append_only_reach_the_tree() {
    let home = Home::new();
    home.mount(&["--read-only"])
        .sh("fails EROFS put M/Main/note x; fails EROFS mkdir N; grep -q read-only .mindfs/errors");
    home.mount(&["--append-only"]).sh(
        "cd M/Main; fails EPERM put A/note x; fails EPERM truncate -s 0 A/note; fails EPERM sed -i.bak s/plain/x/ A/note; fails EPERM rm -r B; fails EPERM mv C D; fails 'append-only' mindfs rm A/note
        echo more >> A/note; sed -i.bak s/more/much/ A/note; mkdir New",
    );
    assert_eq!(
        (home.note("A").as_str(), home.shape("M").as_str()),
        ("plain bold and link\nmuch", "Main(A(A1 A2) B C New)")
    );
}

#[test]
fn nothing_waits_for_ever_on_a_mount_or_an_umount_that_hangs() {
    let home = Home::new();
    let _mount = home.mount(&[]);
    home.sh(
        r#"pid=$(sed 's/.*"pid":\([0-9]*\).*/\1/' mount/.mindfs/.mount)
        mkdir bin; for tool in umount fusermount3; do printf '#!/bin/sh\nexec sleep 300\n' > bin/$tool; chmod +x bin/$tool; done
        trap 'kill -CONT $pid' EXIT; kill -STOP $pid
        fails 'does not answer' mindfs cat ~/mount/M/Main/text &
        fails 'does not answer' mindfs mount mount
        PATH=~/bin:$PATH fails 'did not finish' mindfs unmount --force mount
        wait $!"#,
    );
}
