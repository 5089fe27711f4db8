//! A shell and its usual tools, through the kernel.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::fixture::{self, Kind};
use crate::harness::{BOTH_WAYS, Home, SHAPE};

#[test]
fn a_change_shows_at_once_wherever_it_has_an_effect() {
    for flags in BOTH_WAYS {
        Home::new().mount(flags).sh(
            r#"cd M/Main; grep -r . .. > /dev/null
            for n in $(seq 15); do
                put B/task done; is task done; put B/task todo; is task todo
                mkdir C/x; ln -s ../../B C/x/uses; mv B D; [ "$(ls C/x | grep @)" = uses@D ]; is C/x/uses/text D; mv D B
                rm -r C/x; [ ! -e C/x ]
                echo '    - y' >> C/.mindfs/map.md; is C/y/text y; rmdir C/y
            done
            sed -i.bak 's/- A1 /- First /' ../map.md; [ ! -e A/A1 ]; ls A | grep -q First"#,
        );
    }
}

/// The two renames of `sed` each leave the kernel a stale name, in a folder that the next one locks.
#[test]
fn an_old_name_is_gone_as_soon_as_a_save_by_rename_returns() {
    Home::new().mount(&[]).sh(r#"cd M/Main; mkdir A/N0
        for n in $(seq 0 299); do
            [ -e A/N$n ]; sed -i.bak "s/- N$n /- N$((n + 1)) /" ../map.md; [ ! -e A/N$n ]
        done"#);
}

#[test]
fn echo_never_puts_an_empty_title_on_disk() {
    let (home, is_done) = (Home::new(), AtomicBool::new(false));
    let mount = home.mount(&[]);
    let seen = std::thread::scope(|scope| {
        let watcher = scope.spawn(|| {
            std::iter::from_fn(|| (!is_done.load(Ordering::Relaxed)).then(|| home.shape("M")))
                .collect::<BTreeSet<_>>()
        });
        let written = mount.home.run("for n in $(seq 50); do echo x > mount/M/Main/C/text && echo y > mount/M/Main/C/text || exit; done");
        is_done.store(true, Ordering::Relaxed);
        assert!(written.status.success());
        watcher.join().unwrap()
    });
    assert!(seen.len() > 1 && seen.iter().all(|shape| !shape.ends_with(" )")), "{seen:?}");
    assert_eq!(mount.sh("mindfs log M | grep -c retitled"), "100\n");
}

#[test]
fn redirections_of_every_shape_give_the_value() {
    for flags in BOTH_WAYS {
        let home = Home::new();
        let mount = home.mount(flags);
        mount.sh(
            r#"cd M/Main
            printf 'a\nb\n' > A/note
            { echo a; /bin/echo b; echo c; } > B/note
            put C/note old; : > C/note; is C/note ''; echo new >> C/note; printf x >> C/note; printf y >> C/note
            put note one; sed -i.bak s/one/two/ note; echo more >> note
            mv A/A1/note A/A2/note; echo x >> A/A2/note
            fails EINVAL put B/task finished; is B/task todo; grep -q 'todo, doing, done' .mindfs/errors
            fails EPERM put notes x; fails EPERM mkdir .git; fails EPERM ln text hard; fails EPERM mkfifo pipe
            touch text; chmod 644 text; chown "$(id -u)" text; df . > /dev/null"#,
        );
        assert_eq!(
            ["A", "B", "C", "Main", "A1", "A2"].map(|title| home.note(title)),
            ["a\nb", "a\nb\nc", "new\nxy", "two\nmore", "", "x"]
        );
    }
}

#[test]
fn cp_copies_a_branch_or_a_map_with_its_tasks_and_images() {
    for (flags, cp) in BOTH_WAYS.into_iter().zip(["cp -R", "cp -a"]) {
        let home = Home::new();
        home.mount(flags).sh(&format!(
            r#"cd M/Main; rm B/calls; mkdir A/A3 Later; put A/A1/task done; put A/A3/task doing; put A/A3/tags x; cp ~/pixel.png A/A2; ln -s ../A1 A/A3/uses
            {cp} A Later/; sleep 2.1; diff -r A Later/A
            cd ../..; {cp} M Copy; sleep 2.3; diff -r M/Main Copy/Main; is .mindfs/errors ''"#
        ));
        assert_eq!(
            [home.shape("M"), home.shape("Copy")],
            ["Main(A(A1 A2 A3) B C Later(A(A1 A2 A3)))"; 2]
        );
    }
}

#[test]
fn rm_r_finishes_and_one_undo_takes_it_back() {
    for (kind, flags) in [Kind::Folder, Kind::Zip].into_iter().zip(BOTH_WAYS) {
        let home = Home::with(kind);
        let original = fixture::load(&home.package("M"));
        home.mount(flags).sh(
            "mkdir M/Main/Z; ln -s Z M/Main/to; sleep 1.1
            rm -r M; [ ! -e ~/library/M.mindnode ]; mindfs undo M; soon cmp M/Main/C/image.png ~/pixel.png; is M/Main/to/text Z
            mindfs undo M",
        );
        assert_eq!(fixture::load(&home.package("M")), original);
    }
}

#[test]
fn mv_and_ln_restructure_within_and_between_maps() {
    let home = Home::new();
    home.mount(&[]).sh(
        r#"cd M/Main; ln -sfn ../C B/calls; ln -s "$PWD/A/A1" A/A2; ln -s ../B C/depends_on; ln -s ../A C/depends_on
        [ "$(echo */*@* A/*/*@*)" = 'B/calls@C C/depends_on@A C/depends_on@B A/A2/@A1' ]
        mindfs new ../../Work/Plan; soon test -d ../../Work/Plan; fails EPERM mv A ../../Work/Plan; rm C/depends_on@A
        cd A/A2; mv ../../A ~/mount/Work/Plan/; put note 'moved with my shell in it'; is @A1/text A1
        cd ~/mount; mv Work/Plan Plan; rmdir Work; is Plan/A/A2/note 'moved with my shell in it'
        put ~/file outside; mv ~/file Plan/A/note; is Plan/A/note outside"#,
    );
    assert_eq!([home.shape("M"), home.shape("Plan")], ["Main(B C)", "A(A1 A2)"]);
}

#[test]
fn an_outline_is_saved_by_every_route() {
    for flags in BOTH_WAYS {
        let home = Home::new();
        home.mount(flags).sh(
            r#"mkdir P; printf -- '- R\n  - a\n' > ~/outline; cat ~/outline > P/map.md
            printf -- '  - b\n    - c\n' >> P/map.md; sleep 2.1
            sed -i.bak 's/- a /- one /' P/map.md; sed -i.bak 's/- one /- two /' P/map.md; sleep 2.1
            grep -v -- '- c ' P/map.md > P/map.md.tmp; cp P/map.md ~/stale; mv P/map.md.tmp P/map.md
            mv P/R/b P/R/bee; sed 's/- b /- x /' ~/stale > ~/edited; fails ESTALE put P/map.md "$(cat ~/edited)"; grep -q 'line 3' .mindfs/errors"#,
        );
        assert_eq!(home.shape("P"), "R(two bee)");
    }
}

#[test]
fn reading_everything_changes_nothing_and_every_size_is_exact() {
    let home = Home::new();
    let before = home.sh("find library -type f -exec cksum {} +; ls -lR library");
    home.mount(&[]).sh(
        r#"find . .mindfs M/.mindfs M/Main/B/.mindfs -type f | while read -r file; do
            [ "$(ls -ln "$file" | awk '{print $5}')" -eq "$(cat "$file" | wc -c)" ]
        done"#,
    );
    assert_eq!(
        (
            home.sh("find library -type f -exec cksum {} +; ls -lR library"),
            home.shape("M").as_str()
        ),
        (before, SHAPE)
    );
}
