//! History as the command and a mount show it: migrated, recovered, searched by time, and damaged.

use crate::fixture::Kind;
use crate::harness::Home;

const PROJECT: &str = env!("CARGO_MANIFEST_DIR");

/// A home with the map `Old` and its history, as version 0.1.0 left them.
fn with_format_1() -> Home {
    let home = Home::new();
    // The folder of a history is named for the path of its map, which is another one here.
    home.sh(&format!(
        r#"cp -R '{PROJECT}/tests/history-format-1/.' .
        mindfs --state probe log Old; here=state/history/$(ls probe/history); mv state/history/Old-* "$here"
        echo '{{"map":{{"path":"'"$(pwd -P)"'/library/Old.mindnode","moved_by_us":true}}}}' >> "$here/journal""#
    ));
    home
}

/// The log of `Old`, and what each of its versions held.
fn everything(home: &Home) -> String {
    home.sh("mindfs log Old; for rev in $(mindfs log Old | cut -f1); do mindfs diff Old $rev; done")
}

#[test]
#[ignore = "needs strace"]
fn a_migration_that_fails_or_is_killed_at_any_step_loses_nothing() {
    let (expected, mut faults) = (everything(&with_format_1()), 0);
    for fault in ["error=EIO", "signal=KILL"] {
        for call in
            ["write", "fsync", "fdatasync", "rename", "renameat", "renameat2", "mkdir", "unlink"]
        {
            for when in 1.. {
                let home = with_format_1();
                home.run(&format!("strace -f -o trace -e trace=?{call} -e inject=?{call}:{fault}:when={when} mindfs log Old"));
                let trace = std::fs::read_to_string(home.path("trace")).unwrap();
                if !trace.contains("INJECTED") && !trace.contains("killed by SIGKILL") {
                    break;
                }
                assert_eq!(everything(&home), expected, "{fault} at {call} {when}");
                faults += 1;
            }
        }
    }
    println!("{faults} faults");
    assert!(faults > 20);
}

#[test]
fn a_damaged_size_in_a_journal_of_format_1_cuts_nothing_off() {
    let home = with_format_1();
    home.sh(r#"perl -0pi -e 's/"size":(\d)/"size":99$1/' state/history/Old-*/journal"#);
    assert_eq!(everything(&home), everything(&with_format_1()));
    home.sh("ls state/history/Old-*/damaged/*journal; mindfs doctor > report; grep -q 'history of Old.*set aside' report");
}

#[test]
fn the_script_recovers_each_version_byte_for_byte_even_without_the_first_object() {
    for kind in [Kind::Folder, Kind::Zip] {
        let home = Home::with(kind);
        let _mount = home.mount_at("mount", &[]);
        home.sh(&format!(
            r#"PATH+=':{PROJECT}/scripts'
            for n in $(seq 130); do echo $n >> mount/M/Main/note; done
            rm state/history/M-*/objects/$(mindfs log M | tail -n 1 | cut -f1)*
            [ "$(recover.py state/history/M-* | cut -f1)" = "$(mindfs log M | cut -f1)" ]
            for rev in $(mindfs log M | cut -f1 | sed -n '1p;60p;$p'); do
                recover.py state/history/M-* $rev $rev.mindnode
                [ "$(mindfs --state other log $rev.mindnode | cut -f1)" = $rev ]
                mindfs --state other --library $rev.mindnode cat Main/C/image.png > /dev/null
            done"#
        ));
    }
}

#[test]
fn log_and_diff_cover_the_library_a_branch_and_a_span_of_time() {
    let home = Home::new();
    let printed = home.sh(
        "mindfs mkdir M/Early; sleep 1.1; then=$(date -u +%FT%TZ)
        echo x | mindfs write M/Main/A/A1/note; mindfs new Gone > /dev/null; mindfs rm -r Gone; mindfs mkdir M/Late
        mindfs log --since $then | cut -f1,5-; echo
        mindfs log M/Main/A | cut -f4-; echo
        mindfs diff --since $then | cut -f1,3; echo
        mindfs diff --since 1h M/Main/A | cut -f1,3
        fails 'time ago' mindfs log --since soon; fails 'M/Main/Nope' mindfs log M/Main/Nope",
    );
    let expected = [
        "M\tchange\tadded \"Late\"",
        "Gone\tchange\tdeleted the map",
        "Gone\tcreated\tcreated the map",
        "M\tchange\tchanged the note of \"A1\"",
        "",
        "change\tchanged the note of \"A1\"",
        "",
        "M/Main/A/A1\tchanged note",
        "M/Late\tadded",
        "",
        "Main/A/A1\tchanged note",
    ];
    assert_eq!(printed.lines().collect::<Vec<_>>(), expected);
}

#[test]
#[ignore = "needs strace"]
fn the_log_of_a_library_opens_no_map() {
    Home::new().sh("mindfs mkdir M/X; strace -f -o trace -e trace=/^open mindfs log > log
        grep -q 'added \"X\"' log; grep -q journal trace; lacks contents.xml trace");
}

#[test]
#[ignore = "needs util-linux's script"]
fn on_a_terminal_a_diff_is_coloured_and_has_only_the_lines_that_changed() {
    let shown = Home::new().sh(
        r"printf 'same\nold\n' | mindfs write M/Main/note; sleep 1.1; printf 'same\nnew\033[2J\n' | mindfs write M/Main/note
        NO_COLOR= script -qec 'mindfs diff M' /dev/null",
    );
    assert!(
        shown.contains("\x1b[31m  - old\x1b[0m") && shown.contains("\x1b[32m  + new\\u{1b}[2J"),
        "{shown:?}"
    );
    assert!(!shown.contains("same"), "{shown:?}");
}
