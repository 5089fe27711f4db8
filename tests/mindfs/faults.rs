//! Failing, and then killing, the real binary at each write, sync and rename of a commit in turn.

use std::fs;

use crate::fixture::{self, Kind};
use crate::harness::{Home, MINDFS, Mount, SHAPE};

const CALLS: [&str; 6] = ["write", "fsync", "fdatasync", "rename", "renameat", "renameat2"];
const PDF: &str = "%PDF-1.4 %%EOF";

/// A library with a second map, `T`, and with or without a history of the two.
fn home(kind: Kind, has_history: bool) -> Home {
    let home = Home::with(kind);
    fixture::write(&home.package("T"), kind, fixture::sample(7));
    fs::write(home.path("new.pdf"), PDF).unwrap();
    if has_history {
        home.sh("echo acknowledged | mindfs write M/Main/note; mindfs log T");
    }
    home
}

/// All that a package holds, with its images by their content, as their names are random.
fn state(home: &Home, name: &str) -> String {
    let package = home.package(name);
    if !package.exists() {
        return "absent".into();
    }
    let mut document = fixture::load(&package);
    let mut images = Vec::new();
    while let Some(node) =
        fixture::find(&mut document, &|node| fixture::at(node, "attachment").is_some())
    {
        let attachment = node.as_dictionary_mut().unwrap().remove("attachment").unwrap();
        let name = fixture::at(&attachment, "fileName").unwrap().as_string().unwrap();
        images.push(
            fixture::member(&package, &format!("resources/{name}"))
                .unwrap_or_else(|| panic!("{name} is missing"))
                .len(),
        );
    }
    let note = fixture::find(&mut document, &|node| fixture::at(node, "note").is_some())
        .map(|node| fixture::plain(fixture::at(node, "note")));
    format!("{} {note:?} {images:?}", fixture::shape(&package))
}

/// After the next run there is no temporary file and no orphan, and history can be read.
fn check_tidied(home: &Home, maps: &[&str], context: &str) {
    home.sh("mindfs ls; mindfs cat .mindfs/search/x");
    let files = fixture::members(&home.path("library"));
    assert!(files.iter().all(|name| !name.contains("mindfs-tmp")), "{context}: {files:?}");
    for map in maps.iter().filter(|map| home.package(map).exists()) {
        let stored = fixture::members(&home.package(map))
            .iter()
            .filter(|name| name.starts_with("resources/"))
            .count();
        let named = home
            .sh(&format!("mindfs log {map} > /dev/null; mindfs cat {map}/.mindfs/map.json"))
            .matches("\"image.")
            .count();
        assert_eq!(stored, named, "{context}: {files:?}");
    }
}

/// Runs a command with each fault, and gives how many there were. `between` is what the maps may be
/// after a kill, besides old and new.
fn try_every_fault(
    kind: Kind,
    command: &str,
    maps: &[&str],
    between: impl Fn(&[String], &[String]) -> Vec<String>,
) -> usize {
    let mut faults = 0;
    for has_history in [false, true] {
        let states = |home: &Home| maps.iter().map(|map| state(home, map)).collect::<Vec<_>>();
        let clean = home(kind, has_history);
        let (old, _, new) = (states(&clean), clean.sh(command), states(&clean));
        assert_ne!(old, new);
        for (fault, call) in ["error=EIO", "signal=KILL"]
            .into_iter()
            .flat_map(|fault| CALLS.map(|call| (fault, call)))
        {
            for when in 1.. {
                let home = home(kind, has_history);
                let status = home.run(&format!("strace -f -o trace -e trace=?{call} -e inject=?{call}:{fault}:when={when} {command}")).status;
                let trace = fs::read_to_string(home.path("trace")).unwrap();
                if !trace.contains("INJECTED") && !trace.contains("killed by SIGKILL") {
                    break;
                }
                let (found, context) = (
                    states(&home),
                    format!("{kind:?}, `{command}`, {fault} at {call} {when}, {status}"),
                );
                let is_whole = match (status.success(), fault) {
                    (true, _) => found == new,
                    (false, "error=EIO") => found == old,
                    (false, _) => found == old || found == new || found == between(&old, &new),
                };
                assert!(is_whole, "{context}: {found:?}");
                check_tidied(&home, maps, &context);
                assert_eq!(states(&home), found, "{context}");
                // Whatever landed can be taken back, so its backup was made first.
                for (index, map) in maps
                    .iter()
                    .enumerate()
                    .filter(|&(index, _)| found[index] != old[index] && old[index] != "absent")
                {
                    let first = if has_history && *map == "M" {
                        "mindfs undo --one M".into()
                    } else {
                        format!("mindfs undo {map}")
                    };
                    home.sh(&first);
                    assert_eq!(state(&home, map), old[index], "{context}");
                }
                faults += 1;
            }
        }
    }
    println!("{faults} faults: {kind:?}, `{command}`");
    faults
}

fn nothing(_: &[String], _: &[String]) -> Vec<String> {
    Vec::new()
}

#[test]
#[ignore = "needs strace"]
fn a_folder_is_wholly_old_or_wholly_new() {
    assert!(
        try_every_fault(Kind::Folder, "mindfs write M/Main/note < new.pdf", &["M"], nothing) > 20
    );
    assert!(
        try_every_fault(Kind::Folder, "mindfs write M/Main/C/image.pdf < new.pdf", &["M"], nothing)
            > 20
    );
}

#[test]
#[ignore = "needs strace"]
fn a_zip_is_wholly_old_or_wholly_new() {
    assert!(
        try_every_fault(Kind::Zip, "mindfs write M/Main/C/image.pdf < new.pdf", &["M"], nothing)
            > 20
    );
}

#[test]
#[ignore = "needs strace"]
fn a_branch_on_its_way_between_maps_is_in_one_or_both_and_never_in_neither() {
    let in_both = |old: &[String], new: &[String]| vec![old[0].clone(), new[1].clone()];
    assert!(
        try_every_fault(Kind::Folder, "mindfs mv M/Main/C T/Main/A", &["M", "T"], in_both) > 40
    );
}

#[test]
#[ignore = "needs strace"]
fn a_move_that_the_mount_left_half_done_fails_and_is_not_made_again() {
    let home = home(Kind::Folder, true);
    // The target is saved. Then saving the source fails, and so does taking the target back.
    let mut command = home.command("strace");
    command
        .args("-D -f -o trace -e trace=/^rename -e inject=/^rename:error=EIO:when=2+".split(' '));
    command.args([MINDFS, "mount", "mount"]);
    Mount::start(&home, "mount", command)
        .sh("fails 'Input/output error|cannot replace' mindfs mv M/Main/A/A1 T/D
        grep -q 'cannot replace.*M.mindnode' .mindfs/errors");
    assert_eq!([home.shape("M"), home.shape("T")], [SHAPE.into(), format!("{SHAPE} D")]);
}

/// Runs a command whose exchange of the files is held up until another program has saved a note on
/// `title`. With `is_killed`, it dies right after that exchange.
fn overtaken(kind: Kind, command: &str, title: &str, is_killed: bool) -> (Home, bool) {
    let home = home(kind, true);
    let mut theirs = fixture::load(&home.package("M"));
    fixture::set(fixture::titled(&mut theirs, title), "note", fixture::note("theirs"));
    fixture::write(&home.path("theirs"), kind, theirs);
    let file = if kind == Kind::Folder { "/contents.xml" } else { "" };
    let (pause, kill) = if is_killed {
        (":delay_exit=5s", "sleep 1; kill -9 $(cat /proc/$!/task/$!/children)")
    } else {
        ("", "")
    };
    let said = home.sh(&format!(
        "strace -f -o trace -e trace=renameat2 -e inject=renameat2:delay_enter=500ms{pause}:when=1 {command} &
         soon grep -q RENAME_EXCHANGE trace; mv theirs{file} library/M.mindnode{file}; {kill}
         wait $! && echo saved || true"
    ));
    check_tidied(&home, &["M"], command);
    let log = home.sh("mindfs log M");
    assert_eq!(log.matches("outside").count(), 1, "{log}{}", home.sh("cat trace"));
    (home, said == "saved\n")
}

#[test]
#[ignore = "needs strace"]
fn a_save_that_comes_between_the_last_check_and_the_exchange_is_not_lost() {
    for kind in [Kind::Folder, Kind::Zip] {
        let (home, saved) = overtaken(kind, "mindfs write M/Main/B/note <<< ours", "C", false);
        assert_eq!((saved, &*home.note("B"), &*home.note("C")), (true, "ours", "theirs"));
        let (home, saved) = overtaken(kind, "mindfs write -a M/Main/B/note <<< ours", "B", false);
        assert_eq!((saved, &*home.note("B")), (true, "theirs\nours"));
        let (home, saved) = overtaken(kind, "mindfs write M/Main/B/note <<< ours", "B", false);
        assert_eq!((saved, &*home.note("B")), (false, "theirs"));
        let (home, saved) = overtaken(kind, "mindfs write M/Main/B/note <<< ours", "C", true);
        assert_eq!((saved, &*home.note("B"), &*home.note("C")), (false, "", "theirs"));
    }
}

#[test]
#[ignore = "needs strace"]
fn where_files_cannot_be_exchanged_they_are_renamed() {
    let home = home(Kind::Folder, true);
    home.sh("strace -f -o trace -e trace=renameat2 -e inject=renameat2:error=EINVAL mindfs mkdir M/X; grep -q INJECTED trace");
    assert_eq!(home.shape("M"), format!("{SHAPE} X"));
}

#[test]
#[ignore = "needs strace"]
fn a_new_map_is_whole_or_absent() {
    assert!(try_every_fault(Kind::Folder, "mindfs mkdir N", &["N"], nothing) > 20);
}

#[test]
#[ignore = "needs strace"]
fn the_backup_is_synced_first_then_the_file_then_the_rename() {
    let steps = |kind: Kind, command: &str| {
        let home = home(kind, true);
        let trace = home.sh(&format!(
            "strace -f -y -o trace -e trace=fsync,fdatasync,/^rename {command}; cat trace"
        ));
        let step = |line: &str| {
            let (call, path) = (
                line.split_whitespace().nth(1)?.split_once('(')?.0,
                line.rsplit('/').next()?.split(['>', '"']).next()?,
            );
            let path = if path.starts_with(".mindfs-tmp") {
                "temporary"
            } else if path.ends_with(".gz") {
                "backup"
            } else if path.ends_with(".pdf") {
                "image"
            } else {
                path
            };
            Some(format!("{} {path}", if call.starts_with("rename") { "rename" } else { "sync" }))
        };
        trace.lines().filter_map(step).collect::<Vec<_>>().join(", ")
    };
    let plain = |map: &str| {
        format!("sync journal, sync temporary, rename contents.xml, sync {map}.mindnode")
    };
    assert_eq!(steps(Kind::Folder, "mindfs mkdir M/X"), plain("M"));
    assert_eq!(
        steps(Kind::Zip, "mindfs mkdir M/X"),
        "sync journal, sync temporary, rename M.mindnode, sync library"
    );
    // The target has only been seen so far, so its backup is first made sure of.
    assert_eq!(
        steps(Kind::Folder, "mindfs mv M/Main/A/A1 T"),
        format!("sync temporary, rename backup, sync objects, {}, {}", plain("T"), plain("M"))
    );
    let with_image =
        plain("M").replace("journal,", "journal, sync temporary, rename image, sync resources,");
    // The image and the new list of members.
    let backups = "sync temporary, rename backup, ".repeat(2);
    assert_eq!(
        steps(Kind::Folder, "mindfs write M/Main/x.pdf < new.pdf"),
        format!("{backups}sync objects, {with_image}")
    );
}

#[test]
#[ignore = "needs strace"]
fn a_volume_without_a_full_flush_gets_a_plain_one() {
    let home = home(Kind::Folder, true);
    home.sh("echo saved | strace -f -o trace -e inject=fdatasync:error=EOPNOTSUPP mindfs write M/Main/note; grep -q INJECTED trace");
    assert_eq!(home.note("Main"), "saved");
}
