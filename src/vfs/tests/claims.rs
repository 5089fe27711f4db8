use libc::EEXIST;

use super::*;

/// A rig with the same plan in a map of each writable format.
fn in_each_format(outline: &str, test: impl Fn(&Rig, &str)) {
    for map in ["P", "P.xmind", "P.mm", "P.monkeymap"] {
        let rig = Rig::new();
        rig.paths().mkdir(map).unwrap();
        rig.put(&format!("{map}/map.md"), outline);
        rig.wait(3.0);
        test(&rig, map);
    }
}

#[test]
fn a_claim_neither_reopens_a_task_nor_takes_it_over_and_each_hint_is_a_way_round() {
    in_each_format(
        "- R\n  - [x] Closed\n  - [ ] Given #@lead\n  - [/] Taken #@bob\n",
        |rig, map| {
            let ways = [
                ("Closed", "task", "todo", "write `todo`"),
                ("Given", ".mindfs/assignee", "cy", "write your name to its .mindfs/assignee"),
                ("Taken", "task", "todo", "write `todo`"),
            ];
            for (node, file, value, hint) in ways {
                let at = |file: &str| format!("{map}/R/{node}/{file}");
                let before = rig.read(&format!("{map}/map.md"));
                assert_eq!(errno(rig.echo(&at("task"), "doing @cy\n")), EEXIST, "{map} {node}");
                assert_eq!(
                    errno(rig.seat("cy", "").echo(&at("task"), "doing\n")),
                    EEXIST,
                    "{map} {node}"
                );
                assert_eq!(rig.read(&format!("{map}/map.md")), before);
                assert!(rig.column(".mindfs/errors", 3).last().unwrap().contains(hint));
                rig.put(&at(file), value);
                rig.seat("cy", "").put(&at("task"), "doing\n");
                rig.wait(3.0);
                assert_eq!([rig.read(&at("task")), rig.read(&at("tags"))], ["doing\n", "@cy\n"]);
            }
        },
    );
}

#[test]
fn todo_frees_a_claimed_task_and_leaves_an_assigned_one() {
    in_each_format("- R\n  - [/] A #@ana #keep\n  - [ ] B #@bob\n", |rig, map| {
        ["A", "B"].iter().for_each(|node| rig.put(&format!("{map}/R/{node}/task"), "todo\n"));
        assert_eq!(rig.column(&format!("{map}/.mindfs/ready"), 3), ["", "@bob"]);
        assert_eq!(rig.read(&format!("{map}/R/A/tags")), "keep\n");
    });
}

#[test]
fn the_subtasks_of_a_claim_are_its_claimants_whenever_and_however_they_come() {
    in_each_format("- R #@lead\n  - [/] A #@ana\n  - [ ] B\n", |rig, map| {
        let add = |path: &str, task: &str| {
            rig.paths().mkdir(&format!("{map}/R/{path}")).unwrap();
            rig.put(&format!("{map}/R/{path}/task"), task);
        };
        add("A/First", "doing\n");
        rig.put(&format!("{map}/R/A/First/task"), "done\n");
        add("A/Later", "todo\n");
        add("A/Later/Deeper", "todo\n");
        add("Beside", "todo\n");
        rig.append(&format!("{map}/R/A/.mindfs/map.md"), "  - [ ] Listed\n  - [ ] Given #@bob\n")
            .unwrap();
        let ready = format!("{map}/.mindfs/ready");
        let owners: Vec<_> = rig
            .column(&ready, 5)
            .into_iter()
            .zip(rig.column(&ready, 3))
            .map(|(task, who)| task + &who)
            .collect();
        assert_eq!(owners, ["Deeper@ana", "Listed@ana", "Given@bob", "B", "Beside"], "{map}");
        assert_eq!(errno(rig.echo(&format!("{map}/R/A/Listed/task"), "doing @bob\n")), EEXIST);
    });
}

#[test]
fn the_log_names_a_claim_and_the_json_dates_it_in_any_process() {
    let rig = Rig::planned("- R\n  - [ ] Lint\n");
    let claimed = |rig: &Rig| {
        let map: serde_json::Value =
            serde_json::from_str(&rig.read("P/R/Lint/.mindfs/map.json")).unwrap();
        map["nodes"][0]["claimed"].clone()
    };
    assert!(claimed(&rig).is_null());
    rig.seat("ana", "").put("P/R/Lint/task", "doing\n");
    assert_eq!(rig.column("P/.mindfs/log", 4)[0], r#"claimed "Lint" for @ana"#);
    rig.wait(60.0);
    rig.put("P/R/Lint/note", "Later.\n");
    assert_eq!([claimed(&rig), claimed(&rig.again(Policy::ReadOnly))], ["2027-01-15T12:00:03Z"; 2]);
    rig.put("P/R/Lint/task", "done\n");
    assert!(claimed(&rig).is_null());
}
