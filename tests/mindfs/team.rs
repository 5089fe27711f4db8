//! Named writers and drafts through real mounts and commands, with an app's stale saves and with kills.

use std::collections::HashMap;
use std::fs;

use rustix::process::Signal;
use serde_json::Value;

use crate::harness::Home;
use crate::soak::setting;

const NAMES: [&str; 3] = ["ana", "bob", "cy"];
const DRAFTS: [&str; 2] = ["red", "blue"];
const ROUNDS: usize = 4;
const TASKS: usize = 12;

/// A script that prints each word that it has added, and each task that it has won.
///
/// It appends with the program `echo`, since a shell's own does not notice when `close` fails.
fn script(writer: &str, round: usize, length: usize, random: &mut fastrand::Rng) -> String {
    let tree = if NAMES.contains(&writer) { "as" } else { "drafts" };
    let operation = |step: usize| {
        let (word, task) = (format!("x{writer}x{round}x{step}x"), random.usize(..TASKS));
        let own = format!("P/R/{writer}");
        let command = match random.u8(..6) {
            0 => {
                return format!(
                    "if echo doing > P/R/Tasks/T{task}/task; then echo T{task}={writer}; fi\n"
                );
            }
            1 => format!("env echo {word} >> P/R/note"),
            2 => format!(
                "{{ cat P/R/note && echo {word}; }} > {own}/note.tmp && mv {own}/note.tmp P/R/note"
            ),
            3 => format!("sed_i '/- {writer} /s/$/\\\n    - {word}/' P/map.md"),
            _ => format!("mkdir {own}/{word}"),
        };
        // In a draft, several writers could be at work, so there a note is only added to.
        let command = if tree == "drafts" && command.contains("mv ") {
            format!("env echo {word} >> {own}/note")
        } else {
            command
        };
        format!("if {command}; then echo {word}; fi\n")
    };
    format!(
        "cd ~/mount/.mindfs/{tree}/{writer} || exit\n{}",
        (0..length).map(operation).collect::<String>()
    )
}

/// The app reads the map, edits it a moment later, and saves it over whatever has happened meanwhile.
const APP: &str = r#"
    for save in 1 2; do
        rm -rf app; mkdir app; cp -R library/P.mindnode app/ || continue
        word=xappx${ROUND}x${save}x
        mindfs --library app --state app-state mkdir "P/R/app/$word"
        sleep 0.3
        mv app/P.mindnode/contents.xml library/P.mindnode/ && echo "$word"
        mindfs log P > /dev/null
    done"#;

fn json(home: &Home, command: &str) -> Value {
    serde_json::from_str(&home.sh(command)).unwrap()
}

/// `MINDFS_SOAK` sets the number of operations, and `MINDFS_SOAK_SEED` the mix.
#[test]
fn each_acknowledged_edit_is_kept_under_its_name_and_no_task_has_two_winners() {
    let writers: Vec<_> = NAMES.into_iter().chain(DRAFTS).collect();
    let (length, seed) =
        (setting("MINDFS_SOAK", 400) / writers.len() / ROUNDS, setting("MINDFS_SOAK_SEED", 1));
    let (home, mut random) = (Home::new(), fastrand::Rng::with_seed(seed as u64));
    home.sh(&format!(
        r"mindfs new P; {{ echo '- R'; printf '  - %s\n' app {} Tasks; printf '    - [ ] T%s\n' $(seq 0 {}); }} | mindfs write P/map.md",
        writers.join(" "),
        TASKS - 1
    ));
    let mut acknowledged = String::new();
    for round in 0..ROUNDS {
        for writer in &writers {
            fs::write(home.path(writer), script(writer, round, length, &mut random)).unwrap();
        }
        let mut mount = home.mount(&["--habits", ["linux", "macfuse"][round % 2]]);
        mount.sh(&format!("cd .mindfs/drafts; mkdir -p {}", DRAFTS.join(" ")));
        // The kill comes when a writer has got this far.
        let (last, kill_at) =
            (writers[random.usize(..writers.len())], random.usize(length / 2..length));
        let run = format!(
            "export -f sed_i; ROUND={round}; for writer in {}; do bash $writer > $writer.out 2> /dev/null & done
             {{ {APP}; }} > app.out; wait; cat ./*.out",
            writers.join(" ")
        );
        drop(fs::remove_file(home.path(&format!("{last}.out"))));
        std::thread::scope(|scope| {
            let running = scope.spawn(|| home.sh(&run));
            let done = || {
                fs::read_to_string(home.path(&format!("{last}.out")))
                    .unwrap_or_default()
                    .lines()
                    .count()
            };
            while !running.is_finished() && done() < kill_at * 2 / 3 {
                std::thread::sleep(std::time::Duration::from_millis(3));
            }
            mount.signal(Signal::KILL);
            acknowledged += &running.join().unwrap();
        });
        home.run(&format!(
            "mindfs unmount --force mount; mindfs draft accept {} --prefer draft",
            DRAFTS[round % 2]
        ));
    }

    let (wins, words): (Vec<_>, Vec<_>) = acknowledged.lines().partition(|line| line.contains('='));
    home.sh("mindfs mkdir P/R/end");
    let real = home.sh("mindfs cat P/.mindfs/full.md");
    let elsewhere = home.sh(&format!(
        "mindfs log P; for draft in {}; do mindfs cat --draft $draft P/.mindfs/full.md; done",
        DRAFTS.join(" ")
    ));
    let is_wrong = |word: &&&str| match real.matches(**word).count() {
        0 => !elsewhere.lines().any(|line| {
            line.contains(**word) && (!line.contains('\t') || line.contains("Warning"))
        }),
        count => count > 1,
    };
    assert_eq!(words.iter().filter(is_wrong).collect::<Vec<_>>(), [&""; 0], "seed {seed}");

    let mut winners = HashMap::new();
    for (task, writer) in wins.iter().filter_map(|win| win.split_once('=')) {
        assert_eq!(*winners.entry(task).or_insert(writer), writer, "seed {seed}: {task}");
    }
    let versions = json(&home, "mindfs log P --json");
    let mut checked = 0;
    for version in
        versions.as_array().unwrap().iter().filter(|version| version["author"].is_string())
    {
        let author = version["author"].as_str().unwrap();
        let shown = json(&home, &format!("mindfs show P {} --json", version["revision"]));
        for change in shown["changes"].as_array().unwrap() {
            let [old, new] = ["old", "new"].map(|side| change[side].as_str().unwrap_or_default());
            for line in
                new.lines().filter(|line| line.starts_with(['x', '@']) && !old.contains(line))
            {
                assert!(line.contains(author), "seed {seed}: {line} by {author}");
                checked += 1;
            }
        }
    }
    let is_nameless = |version: &&Value| version["kind"] == "change" && version["author"].is_null();
    assert_eq!(
        versions.as_array().unwrap().iter().filter(is_nameless).count(),
        2,
        "the first and the last"
    );
    println!(
        "{} additions and {} claims were acknowledged; {checked} had their author checked",
        words.len(),
        winners.len()
    );
    assert!(words.len() > length * ROUNDS && checked > length && !winners.is_empty());
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs strace"]
fn an_accept_that_is_killed_at_any_step_lands_whole_or_not_at_all() {
    let prepared = || {
        let home = Home::new();
        home.sh(
            "mindfs mkdir A A/a B.mm B.mm/b Gone Gone/g
             in_draft() { mindfs --draft tidy \"$@\"; }
             echo line | in_draft write -a M/Main/note; in_draft mkdir B.mm/b/new New.xmind New.xmind/n
             in_draft rm -r Gone; in_draft mv A Aside; in_draft mv M A; in_draft mv Aside M",
        );
        home
    };
    let state = |home: &Home| {
        home.sh(
            r#"mindfs draft list | cut -f1; for map in $(mindfs ls | grep /); do
                   echo "$map"; mindfs cat "$map/.mindfs/export.md"; mindfs log "$map" --by tidy | wc -l
               done"#,
        )
    };
    let clean = prepared();
    let (old, _, new) = (state(&clean), clean.sh("mindfs draft accept tidy"), state(&clean));
    let mut outcomes = [0; 2];
    for call in ["fsync", "fdatasync"] {
        for when in 1.. {
            let home = prepared();
            let kill = format!("-e trace={call} -e inject={call}:signal=KILL:when={when}");
            if home
                .run(&format!("strace -o trace {kill} mindfs draft accept tidy"))
                .status
                .success()
            {
                break;
            }
            let found = state(&home);
            assert!(found == old || found == new, "{call} {when}:\n{found}\nand not\n{new}");
            outcomes[usize::from(found == new)] += 1;
        }
    }
    println!("{outcomes:?} kills left the old and the new library");
    assert!(old != new && outcomes[0] > 0 && outcomes[1] > 10);
}

#[test]
fn a_whole_mount_can_be_a_draft_and_goes_on_after_an_accept() {
    let home = Home::new();
    let mount = home.mount(&["--draft", "tidy"]);
    mount.sh(r#"mkdir M/Main/One; mindfs mkdir M/Main/Two; mkdir .mindfs/as/ana/M/Main/Three
           real() { (cd; mindfs ls M/Main | grep -cE 'One|Two|Three|Four' || true); }
           [ "$(real)" = 0 ]; [ ! -e .mindfs/drafts ]
           (cd; mindfs mkdir M/Main/Meanwhile); soon test -d M/Main/Meanwhile
           (cd; mindfs draft accept tidy); [ "$(real)" = 3 ]
           mkdir M/Main/Four; [ "$(real)" = 3 ]
           [ "$(mindfs draft diff tidy | cut -f1)" = M/Main/Four ]"#);
}
