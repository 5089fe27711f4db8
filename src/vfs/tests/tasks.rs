use libc::{EEXIST, EINVAL, ELOOP};

use super::*;
use crate::fixture::at;

#[test]
fn a_parent_sums_up_and_sets_the_tasks_below_it() {
    let rig = Rig::planned(
        "- R\n  - P\n    - [x] a\n    - [-] b\n    - [/] c\n    - plain\n  - Q\n    - d\n    - e\n",
    );
    let tasks = |names: &[&str]| {
        names
            .iter()
            .map(|name| rig.again(Policy::ReadOnly).read(&format!("P/R/{name}/task")))
            .collect::<String>()
    };
    assert_eq!(tasks(&["P", "Q"]), "todo\n");
    rig.put("P/R/P/task", "done\n");
    assert_eq!(tasks(&["P", "P/a", "P/b", "P/c", "P/plain"]), "done\ndone\ndropped\ndone\n");
    rig.put("P/R/Q/task", "todo\n");
    assert_eq!(tasks(&[".", "Q/d", "Q/e"]), "todo\ntodo\ntodo\n");
    assert_eq!(errno(rig.echo("P/R/Q/task", "doing\n")), EINVAL);
    rig.echo("P/R/task", "").unwrap();
    assert_eq!(tasks(&[".", "P/b", "Q/d"]), "");
}

#[test]
fn a_task_passes_to_the_first_child_and_comes_back_if_that_is_removed() {
    let rig = Rig::new();
    rig.paths().mkdir("M/Main/B/One").unwrap();
    rig.paths().mkdir("M/Main/B/Two").unwrap();
    assert_eq!(at(&rig.stored_node("B"), "task"), None);
    assert_eq!(at(&rig.stored_node("One"), "task.uuids.reminder"), Some(&"R".into()));
    assert_eq!(rig.read("M/Main/B/Two/task"), "todo\n");
    rig.remove_tree("M/Main/B/One").and(rig.remove_tree("M/Main/B/Two")).unwrap();
    assert_eq!(rig.stored(), fixture::sample(9));
}

#[test]
fn states_deadlines_and_assignees_are_tags_that_go_with_their_last_use() {
    let rig = Rig::new();
    rig.put("M/Main/B/task", "doing @ana\n");
    rig.append("M/Main/B/tags", "due:2027/1/5\nplain\n").unwrap();
    rig.wait(2.0);
    assert_eq!(
        [rig.read("M/Main/B/task"), rig.read("M/Main/B/tags")],
        ["doing\n", "@ana\ndue:2027-01-05\nplain\n"]
    );
    assert_eq!(rig.ls("M/.mindfs/tags"), ["@ana", "doing", "due:2027-01-05", "plain"]);
    for bad in ["due:soon", "due:2027-02-30", "due:1/2/2027"] {
        assert_eq!(errno(rig.echo("M/Main/B/tags", bad)), EINVAL);
    }
    rig.echo("M/Main/B/tags", "").unwrap();
    assert_eq!(
        (rig.read("M/Main/B/task").as_str(), rig.ls("M/.mindfs/tags")),
        ("doing\n", vec!["doing".into(), "plain".into()])
    );
}

#[test]
fn a_claim_wins_once_even_on_a_shared_handle_or_from_a_stale_view() {
    let rig = Rig::new();
    let other = rig.again(Policy::ReadWrite);
    assert_eq!(other.read("M/Main/B/task"), "todo\n");
    let shared = rig.try_open("M/Main/B/task", TRUNCATE).unwrap();
    shared.write(0, "doing @ana\n").unwrap();
    assert_eq!(errno(shared.write(0, "doing @bob\n")), EEXIST);
    shared.close().unwrap();
    assert_eq!(errno(other.echo("M/Main/B/task", "doing @bob\n")), EEXIST);
    assert_eq!(errno(other.echo("M/Main/B/task", "done @bob\n")), EEXIST);
    rig.echo("M/Main/B/task", "doing @Ana\n").and(rig.echo("M/Main/B/task", "todo\n")).unwrap();
    other.echo("M/Main/B/task", "doing @bob\n").unwrap();
    other.echo("M/Main/B/task", "done\n").unwrap();
    assert_eq!(errno(rig.echo("M/Main/B/task", "doing @cy\n")), EEXIST, "it is finished");
    assert_eq!(other.read("M/Main/B/tags"), "@bob\n");
}

#[test]
fn ready_is_in_the_designed_order_and_children_inherit_blockers() {
    let rig = Rig::planned(
        "- R\n  - [ ] plain\n  - [ ] far #due:2027-06-01\n  - [ ] needed #@ana\n  - [ ] soon #due:2027-01-17\n  - [ ] late #due:2027-01-01\n  - [/] taken\n  \
         - Later\n    ~ Depends On -> needed\n    - [ ] x\n    - [ ] y\n    - [x] z\n",
    );
    assert_eq!(
        rig.column("P/.mindfs/ready", 0),
        ["R/late", "R/soon", "R/needed", "R/far", "R/plain"]
    );
    let id = rig.column("P/.mindfs/search/needed", 1).remove(0);
    assert!(rig.read("P/R/.mindfs/ready").contains(&format!("needed\t{id}\t\t@ana\t2\tneeded\n")));
    assert_eq!(rig.column("P/R/Later/.mindfs/blocked", 6), vec![format!("../needed [{id}]"); 2]);
    assert_eq!(rig.column(".mindfs/ready", 0)[3..], ["P/R/far", "M/Main/B", "P/R/plain"]);
    rig.put("P/R/needed/task", "dropped\n");
    assert_eq!(
        (rig.read("P/.mindfs/blocked"), rig.column("P/R/Later/.mindfs/ready", 0)),
        (String::new(), vec!["x".into(), "y".into()])
    );
}

#[test]
fn a_deadlock_is_refused_and_spelled_out_on_every_route() {
    let rig = Rig::planned(
        "- R\n  - A\n    ~ depends_on -> B\n    - [ ] a\n  - B\n    - [ ] b\n  - [ ] C\n    ~ depends_on -> A\n",
    );
    let link = |target: &str, from: &str| {
        errno(rig.paths().symlink(target, &format!("P/R/{from}/depends_on")))
    };
    assert_eq!([link("../../A/a", "B/b"), link("..", "A/a"), link("a", "A")], [ELOOP; 3]);
    assert_eq!(
        rig.column("P/.mindfs/errors", 2)[0],
        r#"this dependency would deadlock: "b" depends on "a", which is part of "A", which depends on "B", which contains "b""#
    );
    assert_eq!(errno(rig.paths().rename("P/R/C", "P/R/B/C")), ELOOP);
    assert_eq!(errno(rig.append("P/R/B/.mindfs/map.md", "    ~ depends_on -> C\n")), ELOOP);
    rig.paths().symlink("../C", "P/R/B/see").unwrap();
    assert_eq!(errno(rig.rename("P/R/B/see@C", "P/R/B/depends_on@C")), ELOOP);
}

#[test]
fn a_cycle_drawn_in_the_app_shows_in_blocked_and_breaks_nothing() {
    let task = |title| {
        let mut node = fixture::node(title, [200, 0], vec![]);
        fixture::set(&mut node, "task", fixture::dict([("state", 1.into())]));
        node
    };
    let cycle = vec![
        fixture::connection(9, "X", "Y", "depends_on"),
        fixture::connection(9, "Y", "X", "depends on"),
    ];
    let rig = Rig::with(
        fixture::Kind::Folder,
        fixture::document(
            9,
            vec![fixture::node("Main", [0, 0], vec![task("X"), task("Y")])],
            cycle,
        ),
    );
    assert_eq!(rig.read("M/.mindfs/blocked").matches("(cycle)").count(), 2);
    rig.paths()
        .mkdir("M/Main/Z")
        .and_then(|()| rig.paths().symlink("../X", "M/Main/Z/depends_on"))
        .unwrap();
    rig.put("M/Main/X/task", "done");
    assert_eq!(rig.column("M/.mindfs/ready", 0), ["Main/Y", "Main/Z"]);
}
