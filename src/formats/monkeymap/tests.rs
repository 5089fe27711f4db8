use crate::document::Edit;
use crate::formats::MONKEY_MAP;
use crate::formats::tests::{Editor, GRAPH, NOTES, says};

#[test]
fn second_parents_cycles_and_sideways_edges_are_connections() {
    let expected =
        "Trip\n  Book > Leave on Friday. ~~ Tent\n  Pack\n    Tent ~~ Trip\nBudget ~limits~ Pack\n";
    assert_eq!(says(&Editor::new(MONKEY_MAP, GRAPH).0), expected);
}

#[test]
fn a_note_in_a_file_counts_only_if_its_node_says_so() {
    let said = says(&Editor::new(MONKEY_MAP, &format!("{GRAPH}\0{NOTES}")).0);
    assert!(said.contains("Pack > Light") && !said.contains("Stale"), "{said}");
}

#[test]
fn a_long_chain_goes_on_in_another_tree() {
    let nodes: Vec<_> = (0..120).map(|n| format!(r#"{{"id":"{n}"}}"#)).collect();
    let edges: Vec<_> =
        (1..120).map(|n| format!(r#"{{"source":"{}","target":"{n}"}}"#, n - 1)).collect();
    let map = Editor::new(
        MONKEY_MAP,
        &format!(r#"{{"nodes":[{}],"edges":[{}]}}"#, nodes.join(","), edges.join(",")),
    )
    .0;
    assert_eq!((map.node_count(), map.children(None).len(), map.connections().len()), (120, 3, 2));
}

fn manifest(map: &Editor) -> serde_json::Value {
    serde_json::from_str(map.text().split('\0').next().unwrap()).unwrap()
}

#[test]
fn a_new_map_is_written_as_the_app_writes_it_and_no_node_is_on_another() {
    let mut map = Editor(MONKEY_MAP.blank_named("trip").unwrap().into());
    let mut random = fastrand::Rng::with_seed(1);
    for number in 0..120 {
        let parent = (number > 1).then(|| random.usize(..number).to_string());
        let edit = map.add(parent.as_deref(), &number.to_string());
        let edited = map.0.edited(&[edit]).unwrap();
        let moved = map.0.children(None).last().filter(|_| number % 7 == 6).and_then(|&main| {
            let id = *edited.children(Some(main)).first()?;
            edited.edited(&[Edit::Move { id, parent: Some(edited.children(None)[0]) }]).ok()
        });
        map = Editor(moved.unwrap_or(edited).into());
    }
    let mut json = manifest(&map);
    json.sort_all_objects();
    assert_eq!(map.text(), format!("{json:#}\0"));
    let corner =
        |node: &serde_json::Value| ["x", "y"].map(|axis| node["position"][axis].as_f64().unwrap());
    let corners: Vec<_> = json["nodes"].as_array().unwrap().iter().map(corner).collect();
    for (index, [x, y]) in corners.iter().enumerate() {
        assert!(
            corners[..index]
                .iter()
                .all(|other| (other[0] - x).abs() >= 180.0 || (other[1] - y).abs() >= 44.0)
        );
    }
    assert!(
        json["edges"]
            .as_array()
            .unwrap()
            .iter()
            .all(|edge| edge["sourceHandle"] == "bottom" && edge["targetHandle"] == "top")
    );
}

#[test]
fn a_note_has_a_file_and_the_outline_follows() {
    let map = Editor::new(MONKEY_MAP, &format!("{GRAPH}\0"));
    let map = map.with(&[Edit::note(map.id("Book"), "Early"), map.add(None, "Alone")]).unwrap();
    assert!(
        map.text().ends_with("\0[\"book.md\",\"Early\"]\n") && !map.text().contains("\"details\"")
    );
    let outline = String::from_utf8(MONKEY_MAP.derived(&map.0).remove(0).1).unwrap();
    let tree =
        "- Trip [trip]\n  - Book [book]\n  - Pack [pack]\n    - Tent [tent]\n- Budget [cost]\n";
    assert!(
        outline.starts_with(&format!("# Untitled\n\n{tree}\n## Unlinked\n\n- Alone [")),
        "{outline}"
    );
}

#[test]
fn a_second_parent_stays_a_connection_when_the_first_goes() {
    let map = Editor::new(MONKEY_MAP, GRAPH);
    for parent in [None, Some("Budget")] {
        assert!(
            says(&map.with(&[map.move_to("Tent", parent)]).unwrap().0).contains("Friday. ~~ Tent")
        );
    }
}
