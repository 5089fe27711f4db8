//! The subcommands that need no mount.

use serde_json::{Value, json};

use crate::harness::Home;

#[test]
fn the_tree_can_be_read_and_changed_with_no_mount_beside_a_running_one() {
    let home = Home::new();
    let _mount = home.mount(&[]);
    let listed = home.sh(
        r#"mindfs new Work/Plan > /dev/null; mindfs mkdir -p Work/Plan/R/a Work/Plan/R/b
        echo one | mindfs write Work/Plan/R/a/note; echo two | mindfs write -a Work/Plan/R/a/note
        mindfs ln -s ../b Work/Plan/R/a/uses; mindfs mv Work/Plan/R/b Work/Plan/R/c; mindfs write Work/Plan/R/a/x.png < pixel.png
        mindfs rm -r M/Main/A; fails 'not empty' mindfs rm Work/Plan/R; fails 'inside a map' mindfs new M/Main/X; fails 'not a path' mindfs new ../Out
        fails 'not a task state' mindfs write M/Main/B/task <<< finished 2> said; grep -q 'hint: write todo' said
        fails 'no place for' mindfs write M/Main/note.tmp <<< x; fails 'no such file' mindfs cat M/Nothing; fails 'has no map' mindfs log Nothing
        fails 'does not end in a name' mindfs rm -r .
        fails 'cannot open the library' mindfs ls --library pixel.png 2> said; grep -q 'hint: pass --library' said
        soon is mount/Work/Plan/R/a/uses/text c
        mindfs cat Work/Plan/R/a/note; mindfs ls mount/Work/Plan/R/a"#,
    );
    assert_eq!(listed, "one\ntwo\ntext\nnote\ntask\ntags\nimage.png\nuses@c\n");
    assert_eq!([home.shape("Work/Plan"), home.shape("M")], ["R(a c)", "Main(B C)"]);
}

#[test]
fn inside_a_mount_a_path_means_what_the_mount_shows_there() {
    let home = Home::new();
    home.mount(&[]).sh(r#"cd M/Main; put A/text Archive; put B/text A
        [ "$(mindfs ls)" = "$(ls -f | grep -v '^[.]')" ]; [ "$(mindfs cat A/text)" = Archive ]
        mindfs mkdir -p B/Child; mindfs ln -s ../../A/A1 B/Child/uses; is B/Child/uses/text A1
        cd ../..; mindfs cat .mindfs/search/Child | grep -q '^M/Main/A~.*/Child' 
        mindfs rm -r M/Main/A"#);
    assert_eq!(home.shape("M"), "Main(A(Child) C)");
    // A new mount would give the plain name to the folder, not to the map.
    home.mount(&[]).sh(r#"ls > /dev/null; mkdir ~/library/M; soon sh -c 'test -d M~*'
        [ "$(mindfs cat M/Main/text)" = Main ]"#);
}

#[test]
fn inside_a_mount_given_names_last_and_a_maps_name_means_that_map() {
    let home = Home::new();
    home.mount(&[]).sh(
        r#"mkdir -p Other/R; cd M/Main; put B/text Zed; mindfs mv B Zed; is Zed/text Zed
        mindfs mkdir -p c/one; mindfs mkdir -p c/two; mindfs mv c/two C; mindfs mkdir c/three
        fails 'own branch' mindfs mv A/A1 A/A1/In 2> ~/said; grep -q 'hint: choose a parent' ~/said
        fails 'does not end in a name' mindfs mkdir -p ../../../outside; fails 'no such file' mindfs mkdir ~/outside; test ! -e ~/outside
        mindfs undo Other --one; mindfs undo M --one; fails 'has no map' mindfs undo Nothing"#,
    );
    assert_eq!([home.shape("M"), home.shape("Other")], ["Main(A(A1 A2) Zed C(two) c(one))", ""]);
}

#[test]
fn inside_a_mount_a_change_is_backed_up_in_the_state_folder_that_was_named() {
    let home = Home::new();
    home.mount(&[]).sh("export MINDFS_STATE_DIR=~/other; cd M/Main
        mindfs mkdir New; mindfs mv B Bee; mindfs undo M --one; mindfs undo M --one");
    assert_eq!(home.shape("M"), crate::harness::SHAPE);
}

#[test]
fn from_a_folder_that_was_retitled_or_removed_no_command_reaches_another_place() {
    for flags in crate::harness::BOTH_WAYS {
        let home = Home::new();
        home.mount(flags).sh(
            r#"mkdir M/Main/A/A1/M M/Main/A/A2/M; refused() { fails 'working folder' mindfs rm -r M; }
            cd M/Main/A/A2; rmdir M ../A2; refused
            cd ~/mount/M/Main/A/A1; mindfs write text <<< New; mindfs rm -r M || true; mindfs rm -r M || true"#,
        );
        assert!(home.shape("M").starts_with("Main(A(New"));
    }
}

#[test]
fn inside_a_mount_doctor_checks_that_mounts_library() {
    let said = Home::new().mount(&[]).sh(
        "unset MINDNODE_DOCS_DIR; echo bplist00 > ~/library/M.mindnode/contents.xml; fails '1 check failed' mindfs doctor",
    );
    assert!(said.contains("FAIL  M: the document is damaged") && !said.contains('{'), "{said}");
}

#[test]
fn log_diff_restore_and_undo_report_as_json() {
    let home = Home::new();
    home.sh("mindfs mv M/Main/A/A1 M/Main/C; mindfs mv M/Main/B M/Main/D; mindfs rm M/Main/A/A2; mindfs mkdir M/New; echo n | mindfs write M/Main/note");
    let report = |command: &str| {
        serde_json::from_str::<Value>(&home.sh(&format!("mindfs {command} --json"))).unwrap()
    };
    let log = report("log M");
    let first = log[5]["revision"].as_str().unwrap();
    assert_eq!(
        (&log[5]["kind"], &log[0]["by"], &log[0]["summary"]),
        (&json!("first"), &json!("ours"), &json!("changed the note of \"Main\""))
    );
    let changes = report(&format!("diff M {}", &first[..6]));
    let changes: Vec<_> = changes
        .as_array()
        .unwrap()
        .iter()
        .map(|change| format!("{} {}", change["change"], change["path"]).replace('"', ""))
        .collect();
    assert_eq!(
        changes,
        ["changed Main", "retitled Main/D", "moved Main/C/A1", "added New", "removed Main/A/A2"]
    );
    assert_eq!(report(&format!("restore M {first}"))["revision"], first);
    assert_eq!(report("undo M")["revision"], log[0]["revision"]);
}

#[test]
fn the_flag_for_the_cap_thins_the_history_and_wants_a_size() {
    let versions = |flag: &str| {
        Home::new().sh(&format!(
            "for n in 1 2 3 4 5 6; do mindfs {flag} write M/Main/note <<< $n; done; mindfs log M | cut -f4"
        ))
    };
    assert_eq!(versions("").lines().count(), 7);
    assert_eq!(versions("--history-cap 1B"), "change\nchange\nfirst\n");
    Home::new().sh("fails 'such as 200MB' mindfs ls --history-cap banana");
}

#[test]
fn doctor_says_when_the_cap_is_costing_versions() {
    Home::new().sh(
        "mindfs write M/Main/note <<< 0; mindfs doctor > report; lacks 'history cap' report
        for n in 1 2 3 4 5 6; do mindfs --history-cap 1B write M/Main/note <<< $n; done
        mindfs --history-cap 1B doctor > report; grep -q 'history cap' report",
    );
}

#[test]
#[ignore = "needs util-linux's script"]
fn doctor_shows_progress_on_a_terminal_only() {
    Home::new().sh(
        "TERM=xterm script -qec 'stty cols 80; mindfs doctor' shown > /dev/null; grep -q 'Reading maps' shown
        mindfs doctor &> piped; lacks 'Reading maps' piped",
    );
}

#[test]
fn a_history_in_format_1_opens_whole() {
    let home = Home::new();
    // Made by version 0.1.0 from a map at another path, with some versions still in the journal.
    let stored = home.sh(&format!(
        r#"cp -R '{}/tests/history-format-1/.' .
        mindfs log Old | cut -f4; mindfs undo Old > /dev/null; mindfs cat Old/Main/note
        mindfs undo Old > /dev/null; mindfs cat Old/Main/image.png | cmp - pixel.png"#,
        env!("CARGO_MANIFEST_DIR")
    ));
    assert_eq!(stored, "change\nundo\nchange\nchange\nchange\nchange\nchange\ncreated\none\n");
}

#[test]
fn doctor_tries_real_saves_and_names_a_remedy_for_each_failure() {
    let home = Home::new();
    let checks = |script: &str| serde_json::from_str::<Vec<Value>>(&home.sh(script)).unwrap();
    let healthy = checks("mindfs doctor --json");
    assert!(
        healthy.len() > 20 && healthy.iter().all(|check| check["status"] == "ok"),
        "{healthy:?}"
    );

    let broken = checks("mkdir library/Bad.mindnode; fails '1 check failed' mindfs doctor --json");
    let failed: Vec<_> = broken.iter().filter(|check| check["status"] == "failed").collect();
    assert!(
        failed.len() == 1 && failed[0]["check"] == "Bad" && failed[0]["remedy"].is_string(),
        "{failed:?}"
    );
    let next = home.sh("unset MINDNODE_DOCS_DIR; mkdir -p Library/Containers/com.ideasoncanvas.mindnode; mindfs doctor");
    assert!(next.contains("only MindNode Next") && next.contains("Markdown"), "{next}");
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "waits for a real launchd to mount")]
fn service_writes_a_definition_and_has_the_manager_start_and_stop_it() {
    let said = Home::new().sh(
        r#"mkdir bin; cat > bin/systemctl << 'END'
#!/bin/bash
echo "$@" >> ~/calls
case $2 in
    restart) eval "timeout 60 $(sed -n 's/^ExecStart=//p' ~/.config/systemd/user/mindfs.service)" &> /dev/null & echo $! > ~/pid ;;
    is-active) kill -0 "$(cat ~/pid)" ;;
    disable) mindfs unmount 'mount of mine' ;;
esac
END
        chmod +x bin/systemctl; PATH=~/bin:$PATH
        mindfs mount --background mount > /dev/null; fails 'not by the service' mindfs service install mount
        fails 'did not mount' mindfs service install bin > /dev/null
        definition=$(umask 027; mindfs service install --append-only 'mount of mine' | sed -n 's/^Wrote //p')
        is 'mount of mine/M/Main/text' Main; cat "$definition"; mindfs service remove; test ! -e "$definition"; cat calls"#,
    );
    let calls = ["--user enable mindfs.service", "--user disable --now"];
    assert!(
        ["/mount of mine", "--append-only", "--library", "UMask=0027", "PreventExitStatus=1"]
            .iter()
            .chain(&calls)
            .all(|part| said.contains(part)),
        "{said}"
    );
}

#[test]
fn the_skill_is_the_mounts_guide_and_installs_where_claude_code_looks() {
    let home = Home::new();
    let skill = home.sh("mindfs skill --install > /dev/null; mindfs skill | cmp - .claude/skills/mindfs/SKILL.md; mindfs skill");
    assert!(
        skill.starts_with("---\nname: mindfs\ndescription: ")
            && skill.ends_with(&home.sh("mindfs cat README.md"))
    );
}

#[test]
fn completions_and_the_man_page_know_every_command_and_a_closed_pipe_is_no_fault() {
    Home::new().sh("mindfs completions bash > completions; bash -n completions; mindfs man > page
        for word in reapply doctor append; do grep -q $word completions; grep -q $word page; done
        mindfs completions zsh | head -c 1 > /dev/null");
}

#[test]
fn with_another_state_folder_a_path_still_means_what_the_mount_shows() {
    let home = Home::new();
    home.mount(&[])
        .sh("cd M/Main; put A/text Archive; put B/text A; mindfs --state ~/other rm -r A");
    assert_eq!(home.shape("M"), "Main(A C)");
}

#[test]
fn a_plain_folder_is_never_taken_for_a_mount() {
    let home = Home::new();
    home.mount(&[]).sh("mkdir -p ~/plain/.mindfs; cat .mindfs/.mount > ~/plain/.mindfs/.mount; cd ~/plain; mindfs mkdir X; [ ! -e X ]");
    assert!(home.package("X").exists());
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "has Linux take on the habits of each back end")]
fn doctors_report_suits_a_bug_report() {
    let home = Home::new();
    for habits in ["macfuse", "nfs"] {
        // A `cp` that does nothing fails the three trials that use it.
        let report = home.sh(&format!(
            "mkdir -p bin; ln -sf $(type -P true) bin/cp; PATH=~/bin:$PATH MINDFS_HABITS={habits} fails '3 checks failed' mindfs doctor --json"
        ));
        for part in [r#""detail":"fuse""#, "Linux ", env!("CARGO_PKG_VERSION"), "shows at once"] {
            assert!(report.contains(part), "{part} in {report}");
        }
        assert!(!report.contains("A1") && !report.contains("plain"), "{report}");
    }
}
