//! What `close` or `fsync` has acknowledged is saved by the next start, if the process is killed.

use super::*;

const NOTE: &str = "M/Main/A/note";

/// Drops the tree without closing it, as a kill does, and starts another.
fn killed(rig: Rig, policy: Policy) -> Rig {
    let next = rig.again(policy);
    drop(rig);
    next.paths().finish_interrupted_saves();
    next
}

#[test]
fn an_emptied_field_is_saved_unless_its_new_value_has_begun_to_come() {
    for (written, expected) in [("", ""), ("ne", "plain bold and link")] {
        let rig = Rig::new();
        let file = rig.try_open(NOTE, TRUNCATE).unwrap();
        file.flush().unwrap();
        (!written.is_empty()).then(|| file.write(0, written).unwrap());
        assert_eq!(killed(rig, Policy::ReadWrite).stored_note("A"), expected);
    }
}

#[test]
fn an_unfinished_last_line_is_saved_once() {
    for appends in [false, true] {
        let rig = Rig::new();
        let file =
            rig.try_open("M/map.md", Opening { appends, truncates: !appends, ..TRUNCATE }).unwrap();
        for (offset, piece) in [(0, "- One\n- T"), (9, "wo")] {
            file.vfs
                .write(file.ino, file.fh, (!appends).then_some(offset), piece.as_bytes())
                .unwrap();
            file.sync().unwrap();
        }
        let rig = killed(killed(rig, Policy::ReadWrite), Policy::ReadWrite);
        assert_eq!(rig.shape("M"), format!("{SHAPE} One Two"));
    }
}

#[test]
fn a_living_process_keeps_its_record_and_a_read_only_one_saves_none() {
    let rig = Rig::new();
    rig.try_open(NOTE, TRUNCATE).unwrap().flush().unwrap();
    rig.again(Policy::ReadWrite).paths().finish_interrupted_saves();
    let rig = killed(rig, Policy::ReadOnly);
    assert_eq!(rig.stored_note("A"), "plain bold and link");
    assert_eq!(killed(rig, Policy::ReadWrite).stored_note("A"), "");
}

#[test]
fn a_record_never_replaces_a_newer_value_and_what_cannot_be_saved_is_kept() {
    let rig = Rig::new();
    rig.try_open(NOTE, TRUNCATE).unwrap().flush().unwrap();
    let file = rig.try_open("M/Main/B/note", TRUNCATE).unwrap();
    file.write(0, b"half \xe6").and(file.sync()).unwrap();
    rig.again(Policy::ReadWrite).put(NOTE, "newer");
    let rig = killed(rig, Policy::ReadWrite);
    assert_eq!((rig.stored_note("A"), rig.lost()), ("newer".into(), vec!["half \u{fffd}".into()]));
}

#[test]
fn a_finished_write_leaves_no_record() {
    let rig = Rig::new();
    rig.echo(NOTE, "x").and_then(|()| rig.echo(NOTE, "")).unwrap();
    let records = std::fs::read_dir(rig.vfs.library().state_folder().join("unsaved")).unwrap();
    assert_eq!(records.count(), 0);
}
