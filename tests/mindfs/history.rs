//! History as the command and a mount show it: migrated, recovered, searched by time, and damaged.

use crate::fixture::{self, Kind};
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

#[test]
fn a_nodes_fields_have_the_time_at_which_it_last_changed_also_after_a_remount() {
    let home = Home::new();
    let times =
        "perl -MTime::HiRes=stat -le 'print +(stat)[9] for @ARGV' M/Main/{A,B,C,New}/{text,note}";
    let mount = home.mount(&[]);
    mount.sh(
        "cat M/Main/*/text > /dev/null; sleep 0.05; touch ~/start; sleep 0.05; mkdir M/Main/New",
    );
    mount.sh("for n in $(seq 130); do echo $n > M/Main/B/note; done; sleep 0.05; touch ~/middle; sleep 0.05");
    fixture::edit(&home.package("M"), "C", |node| {
        fixture::set(node, "note", fixture::note("theirs"))
    });
    let newer = |than: &str| format!("find M -name tags -newer ~/{than} | sort | tr '\\n' ' '");
    let before = mount.sh(&format!("mindfs log M > /dev/null; {times}"));
    drop(mount);
    let mount = home.mount(&[]);
    assert_eq!(mount.sh(times), before);
    assert_eq!(mount.sh(&newer("start")), "M/Main/B/tags M/Main/C/tags M/Main/New/tags ");
    assert_eq!(mount.sh(&newer("middle")), "M/Main/C/tags ");
}

#[test]
fn an_outside_change_to_a_map_that_is_no_longer_watched_shows_on_the_next_access() {
    let home = Home::new();
    home.sh("for n in $(seq 400); do cp -R library/M.mindnode library/m$n.mindnode; done");
    let mount = home.mount(&[]);
    // The maps at either end of the glob get the long leases.
    // Both the listing and the field are in the kernel's cache, and the shell stays inside the map.
    let shown = mount.sh(
        "cat m*/Main/text > /dev/null; cd m250/Main; ls > /dev/null; cat B/note > /dev/null; sleep 7.5
        (cd /; mindfs --state ~/other mkdir m250/Main/Theirs; echo theirs | mindfs --state ~/other write m250/Main/B/note)
        echo T*; cat B/note",
    );
    assert_eq!(shown, "Theirs\ntheirs\n");
}

#[test]
fn a_one_file_map_keeps_its_extended_attributes() {
    let home = Home::with(Kind::Zip);
    xattr::set(home.package("M"), "user.tags", b"red").unwrap();
    home.sh("mindfs mkdir M/New");
    assert_eq!(xattr::get(home.package("M"), "user.tags").unwrap().unwrap(), b"red");
}

#[test]
fn a_mount_has_the_log_of_each_folder_and_reports_damage() {
    let home = Home::new();
    home.mount(&[]).sh(
        r#"mkdir -p Other/Root; cat .mindfs/log > /dev/null; echo x > M/Main/A/note; echo y > M/Main/B/note
        for folder in . M M/Main/A; do [ "$(cat $folder/.mindfs/log)" = "$(mindfs log $folder)" ]; done
        [ "$(cut -f1 .mindfs/log | sort -u | xargs)" = 'M Other' ]; [ "$(wc -l < M/Main/A/.mindfs/log)" -eq 1 ]
        perl -pi -e 's/note of/nose of/ if /"A/' ~/state/history/M-*/journal
        echo z > M/Main/B/note; grep -q 'history is damaged' M/.mindfs/errors"#,
    );
}

#[test]
fn a_history_in_format_2_opens_whole_and_its_stale_save_stays_as_it_was() {
    // Version 0.2.0 made the history, and printed `log` from it.
    Home::new().sh(&format!(
        r#"cp -R '{PROJECT}/tests/history-format-2/.' .
        mindfs --state probe log Old.xmind; mv state/history/Old* "state/history/$(ls probe/history)"
        mindfs log Old.xmind | diff - log
        mindfs doctor > report; lacks damaged report
        head -n 1 state/history/Old*/journal | grep -q '"version":3'
        mindfs mkdir Old.xmind/Main/Next; mindfs cat Old.xmind/map.md > outline; lacks Lost outline
        mindfs reapply Old.xmind "$(head -n 1 log | cut -f1)"; mindfs cat Old.xmind/Main/Lost/text
        mindfs restore Old.xmind "$(sed -n 100p log | cut -f1)"
        [ "$(mindfs cat Old.xmind/Main/note)" = 35 ]; mindfs cat Old.xmind/Main/image.png > /dev/null"#
    ));
}

#[test]
#[ignore = "needs strace"]
fn a_map_is_saved_where_a_lock_needs_a_file_that_is_open_for_writing_or_cannot_be_had() {
    for fault in ["error=EBADF:when=1", "error=ENOLCK", "error=EOPNOTSUPP"] {
        let home = Home::with(Kind::Zip);
        home.sh(&format!(
            r#"mindfs log M
            strace -f -o trace -P library/M.mindnode -e trace=flock -e inject=flock:{fault} mindfs mkdir M/New
            grep -q INJECTED trace; mindfs cat M/New/text"#
        ));
    }
}
