//! Four shells and another program on one map, in a seeded mix of ways to add to it.
//!
//! Each addition carries a word of its own. If its command exited 0, that word must be in the map
//! exactly once. `MINDFS_SOAK` sets the number of operations, and `MINDFS_SOAK_SEED` the mix.

use std::collections::HashMap;

use crate::fixture;
use crate::harness::Home;

const WRITERS: usize = 4;

pub fn setting(name: &str, default: usize) -> usize {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

/// A script that prints each word that it has added.
fn script(writer: usize, length: usize, random: &mut fastrand::Rng) -> String {
    let own = format!("M/Main/w{writer}");
    let below_own =
        |word: &str| format!("awk '1; $2 == \"w{writer}\" {{ print \"    - {word}\" }}' M/map.md");
    let mut movable = Vec::new();
    let operation = |step: usize| {
        let word = format!("x{writer}x{step}x");
        let command = match random.u8(..9) {
            0 => format!("echo {word} >> M/Main/note"),
            1 => format!("echo {word} >> {own}/note"),
            2 => format!("sed_i '1s/$/ {word}/' {own}/note"),
            3 => format!(
                "{{ cat {own}/note && echo {word}; }} > {own}/note.tmp && mv {own}/note.tmp {own}/note"
            ),
            4 => format!("echo '  - {word}' >> M/map.md"),
            5 => format!("sed_i '/- w{writer} /s/$/\\\n    - {word}/' M/map.md"),
            6 => format!(
                "{} > M/map.md.{writer}.tmp && mv M/map.md.{writer}.tmp M/map.md",
                below_own(&word)
            ),
            choice => match movable.pop().filter(|_| choice == 7) {
                Some(old) => {
                    format!("mv {own}/{old} 'M/Main/w{}/{old} {word}'", random.usize(..WRITERS))
                }
                None => format!("mkdir {own}/{word}"),
            },
        };
        if command.starts_with("mkdir") || command.contains("    - ") {
            movable.push(word.clone());
        }
        format!("if {command}; then echo {word}; fi\n")
    };
    (0..length).map(operation).collect()
}

#[test]
fn each_addition_that_exited_0_is_in_the_map_exactly_once() {
    let (length, seed) = (setting("MINDFS_SOAK", 400) / WRITERS, setting("MINDFS_SOAK_SEED", 1));
    let (home, mut random) = (Home::new(), fastrand::Rng::with_seed(seed as u64));
    let mount = home.mount(&[]);
    for writer in 0..WRITERS {
        mount.sh(&format!("mkdir M/Main/w{writer}; put M/Main/w{writer}/note start"));
        std::fs::write(home.path(&format!("writer{writer}")), script(writer, length, &mut random))
            .unwrap();
    }
    let added = mount.sh(&format!(
        r#"export -f sed_i
           for writer in $(seq 0 {}); do bash ~/writer$writer > ~/added$writer & writers+=($!); done
           n=0; cd ~
           while kill -0 "${{writers[@]}}" 2> /dev/null; do
               n=$((n + 1)); sleep 0.05
               mindfs --state other write -a M/Main/note <<< "xox${{n}}x" 2> /dev/null && echo "xox${{n}}x"
           done
           wait; cat added?"#,
        WRITERS - 1
    ));
    let mut stored = vec![home.shape("M"), home.note("Main")];
    stored.extend(
        (0..WRITERS).map(|writer| fixture::stored_note(&home.package("M"), &format!("w{writer}"))),
    );
    let mut counts = HashMap::<&str, usize>::new();
    stored
        .iter()
        .flat_map(|text| text.split(['(', ')', ' ', '\n']))
        .for_each(|word| *counts.entry(word).or_default() += 1);
    let wrong: Vec<_> = added
        .lines()
        .map(|word| (word, counts.get(word)))
        .filter(|(_, count)| *count != Some(&1))
        .collect();
    let ours = added.lines().filter(|word| !word.starts_with("xo")).count();
    println!(
        "{ours} of {} operations exited 0, beside {} outside",
        length * WRITERS,
        added.lines().count() - ours
    );
    assert!(wrong.is_empty() && 10 * ours >= 9 * length * WRITERS, "seed {seed}: {wrong:?}");
}
