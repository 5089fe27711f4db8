use super::*;
use crate::document::{Edit, Task};
use crate::formats::MINDGRAPH;
use crate::formats::tests::{Editor, says, vault};

fn file(map: &Editor, name: &str) -> Option<String> {
    pieces::split(map.text().as_bytes()).unwrap().1.unwrap().remove(name)
}

#[test]
fn a_vault_is_read_as_main_nodes_with_their_tasks_and_edges() {
    let said = "Dig [ ] #@ana #due:2027-01-15 > Two spades deep.\nSow: \\\"early\\\" [ ] ~depends_on~ Dig ~relates_to~ old plan\nold plan [-] ~context_for~ Dig\n";
    assert_eq!(says(&Editor::new(MINDGRAPH, &vault()).0), said);
}

#[test]
fn an_edit_changes_only_its_own_lines() {
    let map = Editor::new(MINDGRAPH, &vault());
    let (dig, old) = (map.id("Dig"), file(&map, "dig.md").unwrap());
    let done = map.with(&[Edit::task(dig, Some(Task::Done))]).unwrap();
    assert_eq!(file(&done, "dig.md").unwrap(), old.replace("status: todo", "status: done"));
    let retitled = map.with(&[Edit::title(dig, "Notes!")]).unwrap();
    assert_eq!(file(&retitled, "notes-2.md").unwrap(), old.replace("title: Dig", "title: Notes!"));
    assert_eq!(
        (file(&retitled, "dig.md"), file(&retitled, "notes.md")),
        (None, file(&map, "notes.md"))
    );
    let removed = map.with(&[map.remove("Dig")]).unwrap();
    let sow = file(&map, "sow.md").unwrap().replace("  - 01ARZ3NDEKTSV4RRFFQ69G5FAV\r\n", "");
    assert_eq!(file(&removed, "sow.md").unwrap(), sow);
}

#[test]
fn what_a_vault_has_no_home_for_is_refused() {
    let map = Editor::new(MINDGRAPH, &vault());
    let (id, plan) = (map.id("Dig"), map.id("old plan"));
    map.refuses(&[map.add(Some("Dig"), "Child")], "a node below another");
    map.refuses(&[Edit::SetTags { id, names: vec!["soon".into()] }], "tags other than");
    map.refuses(&[Edit::task(id, None)], "a deadline on a node that is no task");
    map.refuses(&[Edit::Arrange { parent: None, order: vec![plan] }], "an order");
    let (ends, arrows) = (Ends { start: id, end: plan }, Arrows::FORWARD);
    map.refuses(&[Edit::Connect { old: None, ends, label: "see".into(), arrows }], "another kind");
    let linked = map.with(&[Edit::Connect { old: None, ends, label: String::new(), arrows }]);
    assert!(says(&linked.unwrap().0).contains("deep. ~relates_to~ old plan"));
}
