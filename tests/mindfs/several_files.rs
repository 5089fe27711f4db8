//! Faults and races in the saves of the formats that are not MindNode's, two of which are several files.

use crate::harness::Home;

const CALLS: [&str; 5] = ["write", "fsync", "renameat2", "unlink", "unlinkat"];
/// It changes one note, adds another and removes a third.
const SAVE: &str = "mindfs write $M/.mindfs/full.md < edited";
/// What the map's own files say to a reader that has no history and changes nothing.
const SAYS: &str = "rm -rf judge; mindfs --state judge --library copy cat $M/.mindfs/export.md";

fn home(map: &str) -> Home {
    let home = Home::new();
    home.sh(&format!(
        r"M={map}; mindfs mkdir $M; printf -- '- A\n  > one\n- B\n  > two\n' | mindfs write $M/map.md
        mindfs cat $M/.mindfs/full.md | sed 's/> one/> changed/; s/^- B.*/- C/; s/> two/> three/' > edited"
    ));
    home
}

fn says(home: &Home, map: &str) -> String {
    home.sh(&format!("M={map}; rm -rf copy; cp -R library copy; {SAYS}"))
}

#[test]
#[ignore = "needs strace"]
fn each_format_is_wholly_old_or_wholly_new_after_any_fault() {
    for map in ["P.monkeymap", "P.mindgraph", "P.opml", "P.monkeymap.json"] {
        let (clean, mut faults) = (home(map), 0);
        let (old, _, new) =
            (says(&clean, map), clean.sh(&format!("M={map}; {SAVE}")), says(&clean, map));
        assert!(new.contains("changed") && new.contains("three") && !new.contains("two"), "{new}");
        for (fault, call) in ["error=EIO", "signal=KILL"]
            .into_iter()
            .flat_map(|fault| CALLS.map(|call| (fault, call)))
        {
            for when in 1.. {
                let home = home(map);
                let status = home.run(&format!("M={map}; strace -f -o trace -e trace=?{call} -e inject=?{call}:{fault}:when={when} {SAVE}")).status;
                let trace = std::fs::read_to_string(home.path("trace")).unwrap();
                if !trace.contains("INJECTED") && !trace.contains("killed by SIGKILL") {
                    break;
                }
                let (found, context) =
                    (says(&home, map), format!("{map}, {fault} at {call} {when}, {status}"));
                let is_whole = match (status.success(), fault) {
                    (true, _) => found == new,
                    (false, "error=EIO") => found == old,
                    (false, _) => found == old || found == new,
                };
                assert!(is_whole, "{context}: {found}");
                let left = home.sh(&format!("mindfs ls > /dev/null; mindfs log {map} > log; find library -name '.mindfs-tmp*'; grep outside log || true"));
                assert_eq!((left.as_str(), says(&home, map)), ("", found.clone()), "{context}");
                if map == "P.monkeymap" {
                    let outline = home.sh("cat library/.P.monkeymap/map.md");
                    assert_eq!(outline.contains("- C"), found == new, "{context}");
                }
                if found == new {
                    home.sh(&format!("mindfs undo --one {map}"));
                    assert_eq!(says(&home, map), old, "{context}");
                }
                faults += 1;
            }
        }
        println!("{faults} faults: {map}");
        assert!(faults > 10);
    }
}

#[test]
#[ignore = "needs strace"]
fn a_save_by_the_app_between_two_files_is_not_lost() {
    for when in 1..=4 {
        let home = home("P.monkeymap");
        home.sh(&format!(
            r#"M=P.monkeymap; own=library/.$M; sed 's/"A"/"Theirs"/' $own/manifest.json > theirs
            strace -f -o trace -e trace=renameat2 -e inject=renameat2:delay_enter=500ms:when={when} {SAVE} &
            has_come() {{ [ $(grep -c renameat2 trace) -ge {when} ]; }}
            soon has_come; cat theirs > $own/manifest.json; wait $!; mindfs mkdir $M/Later"#
        ));
        let said = says(&home, "P.monkeymap");
        assert!(
            ["Theirs", "changed", "three"].iter().all(|word| said.matches(word).count() == 1),
            "{when}: {said}"
        );
    }
}
