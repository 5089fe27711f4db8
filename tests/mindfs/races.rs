//! Many processes at once, through one mount and through two.

use std::collections::BTreeSet;

use crate::harness::Home;

/// Runs a script with `${MOUNTS[n % 2]}` as one mount, and then as two with a state folder each.
fn with_one_mount_and_with_two(script: &str, check: impl Fn(&Home, String)) {
    for second in ["mount", "mount2"] {
        let home = Home::new();
        let _mounts = (
            home.mount(&[]),
            (second == "mount2").then(|| home.mount_at(second, &["--state", "state2"])),
        );
        check(&home, home.sh(&format!("MOUNTS=(mount {second})\n{script}")));
    }
}

#[test]
fn four_processes_add_two_hundred_nodes_and_lines_and_none_is_lost() {
    let script = r#"for p in 0 1 2 3; do
            (cd "${MOUNTS[p % 2]}/M/Main/C"; for n in $(seq 50); do mkdir "n$p.$n"; echo "n$p.$n" >> note; done) & pids+=($!)
        done
        for pid in "${pids[@]}"; do wait "$pid"; done"#;
    with_one_mount_and_with_two(script, |home, _| {
        let mut expected: Vec<_> =
            (0..4).flat_map(|p| (1..=50).map(move |n| format!("n{p}.{n}"))).collect();
        expected.sort();
        for found in [home.shape("M"), home.note("C")] {
            let mut found: Vec<_> =
                found.split(['(', ')', ' ', '\n']).filter(|word| word.starts_with('n')).collect();
            found.sort_unstable();
            assert_eq!(found, expected);
        }
    });
}

#[test]
fn of_eight_racing_claims_exactly_one_wins_in_each_of_a_hundred_rounds() {
    let script = r#"for round in $(seq 100); do
            for p in 0 1 2 3 4 5 6 7; do
                { echo "doing @p$p" > "${MOUNTS[p % 2]}/M/Main/B/task" && printf '@p%s ' $p; } 2> /dev/null &
            done
            wait; mindfs cat M/Main/B/tags 2> /dev/null; put mount/M/Main/B/task none
        done"#;
    with_one_mount_and_with_two(script, |_, rounds| {
        let is_sound = |round: &&str| {
            round.split(' ').count() == 2 && round.split(' ').collect::<BTreeSet<_>>().len() == 1
        };
        assert_eq!(
            rounds.lines().filter(is_sound).count(),
            100,
            "each line is the winners, then the stored owner:\n{rounds}"
        );
    });
}
