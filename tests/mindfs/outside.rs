//! A mount beside another program that changes the library.

use std::fs;
use std::time::Duration;

use crate::fixture::{self, Kind};
use crate::harness::{BOTH_WAYS, Home};

/// The time within which an outside change must show.
fn a_second() {
    std::thread::sleep(Duration::from_secs(1));
}

#[test]
fn outside_saves_show_within_a_second_and_our_next_write_builds_on_them() {
    for flags in BOTH_WAYS {
        let home = Home::new();
        let (mount, package) = (home.mount(flags), home.package("M"));
        mount.sh("grep -r . . > /dev/null");
        fixture::edit(&package, "A", |node| {
            fixture::set(node, "note", fixture::note("the same size, even"))
        });
        fixture::edit(&package, "C", |node| {
            fixture::set(node, "title", fixture::title("Cafe\u{301}"))
        });
        fixture::write(&home.package("Added"), Kind::Zip, fixture::sample(7));
        a_second();
        mount.sh("is M/Main/A/note 'the same size, even'; [ ! -e M/Main/C ]; ls M/Main/Cafe\u{301} M/Main/Caf\u{e9} | grep -c image | grep -q 2; is Added/Main/text Main");

        let mut whole = fixture::load(&package);
        fixture::set(
            fixture::titled(&mut whole, "A"),
            "subnodes",
            vec![fixture::node("Theirs", [400, 0], vec![])],
        );
        fixture::write(&home.path("staged"), Kind::Folder, whole);
        fs::rename(&package, home.path("old"))
            .and_then(|()| fs::rename(home.path("staged"), &package))
            .unwrap();
        fs::rename(home.package("Added"), home.package("Renamed")).unwrap();
        a_second();
        mount.sh("[ ! -e M/Main/A/A1 ]; [ ! -e Added ]; ls M/Main/A | grep -q Theirs; mkdir M/Main/A/Ours; is Renamed/Main/text Main");
        assert_eq!(home.shape("M"), "Main(A(Theirs Ours) B Cafe\u{301})");

        fs::remove_file(home.package("Renamed")).unwrap();
        a_second();
        assert_eq!(mount.sh("[ ! -e Renamed/Main ]; ls"), "M\nREADME.md\n");
    }
}

#[test]
fn a_map_whose_read_blocks_stalls_no_other() {
    let home = Home::new();
    fixture::write(&home.package("Slow"), Kind::Folder, fixture::sample(9));
    home.sh(
        "mv library/Slow.mindnode/contents.xml real.xml; mkfifo library/Slow.mindnode/contents.xml",
    );
    home.mount(&[]).sh(
        r#"ls -l . > /dev/null; cat .mindfs/overview.md > /dev/null
        for n in $(seq 24); do ls Slow/Main > ~/slow.$n 2>&1 & done
        sleep 0.3; put M/Main/note served; is M/Main/note served; mkdir New
        mindfs write M/Main/note <<< outside; soon is M/Main/note outside
        cat .mindfs/search/a1 > ~/found & sleep 3.5; grep -q ^Main/A/A1 M/.mindfs/search/a1
        [ "$(jobs -r | wc -l)" -eq 25 ]
        cd ~/library/Slow.mindnode; mv contents.xml ~/pipe; cp ~/real.xml contents.xml; cat ~/real.xml > ~/pipe; wait
        grep -q text ~/slow.24; grep -q ^Slow/Main/A/A1 ~/found"#,
    );
}

#[test]
fn watch_marks_each_change_and_all_three_warn_of_a_stale_save() {
    let home = Home::new();
    let mount = home.mount(&[]);
    let events = mount.sh(
        r#"cp ~/library/M.mindnode/contents.xml ~/stale.xml
        mindfs watch > ~/events 2> ~/said & trap "kill $!" EXIT
        seen() { soon grep -q "$1" ~/events; }
        soon grep -q Watching ~/said
        mkdir M/Main/Ours; seen Ours
        cp ~/stale.xml ~/library/M.mindnode/contents.xml; seen reapply; soon grep -q 'mindfs reapply M' M/.mindfs/errors; [ ! -e M/Main/Ours ]
        eval "$(mindfs log M | grep -o 'mindfs reapply M [0-9a-f]*')" > /dev/null; soon test -d M/Main/Ours; seen '"kind":"reapply'
        mkdir N; seen '"event":"added'; mkdir N/Once; seen Once; mv N O; seen '"from":"N'
        mv ~/library/O.mindnode ~/library/P.mindnode; seen '"from":"O'; rm -r ~/library/P.mindnode; seen '"event":"removed'
        cat ~/events"#,
    );
    let brief = |line: &str| {
        let event: serde_json::Value = serde_json::from_str(line).unwrap();
        ["map", "event", "by"].map(|key| event[key].as_str().unwrap()).join(" ")
    };
    let expected = [
        "M changed ours",
        "M changed outside",
        "M changed ours",
        "N added ours",
        "N changed ours",
        "O renamed ours",
        "P renamed outside",
        "P removed outside",
    ];
    assert_eq!(events.lines().map(brief).collect::<Vec<_>>(), expected);
}

#[test]
fn a_map_that_stays_locked_fails_echo_and_delays_no_other() {
    let home = Home::new();
    fixture::write(&home.package("Free"), Kind::Folder, fixture::sample(9));
    let mount = home.mount(&[]);
    mount.sh("grep -r . . > /dev/null");
    let lock = fs::File::open(home.package("M")).unwrap();
    lock.lock().unwrap();
    let busy =
        if cfg!(target_os = "macos") { "'[Rr]esource busy|Input/output error'" } else { "EBUSY" };
    mount.sh(&format!(
        "fails {busy} put M/Main/A/note lost & first=$!
         fails EBUSY truncate -s 0 M/Main/B/task & sleep 0.5
         mindfs --state ~/other write Free/Main/note <<< theirs; soon is Free/Main/note theirs
         put Free/Main/note ours; is M/Main/A/note 'plain bold and link'
         [ \"$(jobs -r | wc -l)\" -eq 2 ]; wait $first; wait $!"
    ));
    assert_eq!(fixture::load(&home.package("M")), fixture::sample(9));
}
